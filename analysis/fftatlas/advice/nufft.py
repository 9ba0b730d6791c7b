"""advise_nufft: the mode counts and upsampling factors that land on a cheap fine grid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any

from fftatlas.errors import InputError
from fftatlas.ledger.nufft import LEAST_EPS, MOST_ELEMENTS, STANDARD_FACTORS, NufftPlan, NufftPlanner, fine_side
from fftatlas.lengths import smooth_between
from fftatlas.parsing import count_in, one_of, parse_dtype, parse_shape, quoted
from fftatlas.sources.cost import Source, older_notes
from fftatlas.sources.lookup import source_for
from fftatlas.sources.unsurveyed import Unsurveyed
from fftatlas.units import format_shape

_WORTHWHILE = 0.97
_MOST_SIDES = 12  # Of an axis, where there are several to combine.
_FACTOR_STEPS = 1000


@dataclass(frozen=True)
class NufftAdvice:
    """The plan that was `asked` about, and the `cheaper` ones, with the least memory first."""

    asked: NufftPlan
    cheaper: tuple[NufftPlan, ...]
    notes: tuple[str, ...]


def _number(value: Any, what: str, least: float, most: float) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most):
        raise InputError(f"{what} must be a number from {least:.10g} to {most:.10g}, not {quoted(value)}")
    return float(value)


def _fine_sides(least: float, most: float) -> list[int]:
    return [2 * half for half in smooth_between(math.ceil(least / 2), int(most / 2), 5)]


def _grown(modes: tuple[int, ...], factor: float, growth: float) -> Iterator[tuple[int, ...]]:
    """The counts as they are, and the most that each larger grid holds. Equal counts stay equal."""
    counts, choices = list(dict.fromkeys(modes)), []
    for count in counts:
        sides = _fine_sides(fine_side(count, factor, 1) + 1, factor * count * (1 + growth))
        choices.append([count, *(int(side / factor) for side in sides[: _MOST_SIDES if counts[1:] else None])])
    for chosen in product(*choices):
        yield tuple(chosen[counts.index(count)] for count in modes)


def _other_factors(modes: tuple[int, ...], factor: float, growth: float) -> list[float]:
    """Those near `factor` that just fill a grid along some axis."""
    least, most = max(min(STANDARD_FACTORS), factor / (1 + growth)), factor * (1 + growth)
    fills = (_FACTOR_STEPS * side // count for count in modes for side in _fine_sides(least * count, most * count))
    return sorted({steps / _FACTOR_STEPS for steps in fills})


def _is_as_good(plan: NufftPlan, other: NufftPlan, modes: tuple[int, ...]) -> bool:
    """In every way that a user might care about, to within 3 %."""
    return (
        _WORTHWHILE * (plan.plan_bytes or math.inf) <= (other.plan_bytes or 0)
        and _WORTHWHILE * (plan.fft.seconds or 0) <= (other.fft.seconds or math.inf)
        and plan.kernel_width <= other.kernel_width
        and (plan.upsampfac in STANDARD_FACTORS or other.upsampfac not in STANDARD_FACTORS)
        and (plan.modes == modes or other.modes != modes)
    )


def _cheaper(planner: NufftPlanner, asked: NufftPlan, growth: float) -> Iterator[NufftPlan]:
    modes, kept = asked.modes, [asked]
    standard = dict.fromkeys((asked.upsampfac, *STANDARD_FACTORS))
    plans = [planner.plan(counts, factor) for factor in standard for counts in _grown(modes, factor, growth)]
    plans += [planner.plan(modes, factor) for factor in _other_factors(modes, asked.upsampfac, growth)]
    for plan in sorted((plan for plan in plans if plan.rows), key=lambda plan: (plan.plan_bytes, plan.kernel_width)):
        is_leaner = (plan.plan_bytes or 0) < _WORTHWHILE * (asked.plan_bytes or math.inf)
        is_faster = (plan.fft.seconds or math.inf) < _WORTHWHILE * (asked.fft.seconds or 0)
        is_cheap_grid = plan.fft.is_free or plan.upsampfac in standard
        if (is_leaner or is_faster) and is_cheap_grid and not any(_is_as_good(other, plan, modes) for other in kept):
            kept.append(plan)
            yield plan


def _notes(source: Source, plans: Sequence[NufftPlan]) -> Iterator[str]:
    asked = plans[0]
    if asked.rows and (room := tuple(int(side / asked.upsampfac) for side in asked.fine_grid)) != asked.modes:
        yield f"up to {format_shape(room)} modes land on the same fine grid as those asked about"
    if any(plan.upsampfac not in STANDARD_FACTORS for plan in plans):
        yield "an upsampfac other than 2 or 1.25 needs gpu_kerevalmeth=0"
    if any(plan.kernel_width > asked.kernel_width for plan in plans):
        yield "a wider kernel makes spreading slower, which matters most with many points"
    if source.setup.library != "cufft":
        yield "cuFINUFFT runs only on cuFFT; these are the figures of a port that keeps its grid and arrays"
    if isinstance(source, Unsurveyed):
        yield source.note
    for plan in (plan for plan in plans if plan.rows):
        for note in older_notes(plan.fft, ((older, older.plan(plan.fft.transform)) for older in source.older)):
            yield f"for the FFT of the fine grid {format_shape(plan.fine_grid)}, {note}"


def advise_nufft(
    modes: Any,
    on: str | Sequence[str] | None = None,
    *,
    dtype: Any = "complex128",
    eps: float = 1e-6,
    upsampfac: float = 2.0,
    n_trans: int = 1,
    points: int = 0,
    max_growth: float = 0.25,
) -> NufftAdvice:
    """What a cuFINUFFT plan of type 1 or 2 holds, and which mode counts and upsampling factors are cheaper.

    Args:
        modes: The number of modes along each of one to three axes, in C order.
        on: `card[/toolkit]`, or a list of them; by default this machine's card. With rocFFT, it is for a port.
        dtype: `complex64` or `complex128`.
        eps: The tolerance, which sets the kernel's width.
        upsampfac: The least by which the fine grid exceeds the modes.
        n_trans: How many transforms share the points. The plan holds a fine grid for each, up to eight.
        points: How many non-uniform points it sorts.
        max_growth: How far each count may grow, and `upsampfac` move, as a fraction.

    A plan is listed if it takes less memory or FFT time than the one asked about, and no other is as good in every
    way. More modes can take less memory:

    >>> advice = advise_nufft("384^3", on="h200")
    >>> grown = next(plan for plan in advice.cheaper if plan.upsampfac == 2)
    >>> grown.modes, grown.fine_grid, round((advice.asked.plan_bytes - grown.plan_bytes) / 1e9)
    ((400, 400, 400), (800, 800, 800), 6)
    """
    counts = parse_shape(modes)
    if len(counts) > 3 or math.prod(counts) > MOST_ELEMENTS:
        raise InputError("cuFINUFFT takes one to three axes, and under 2^31 modes in all; give a batch as n_trans")
    precision = (
        "single" if one_of(parse_dtype(dtype), ("complex64", "complex128"), "dtype") == "complex64" else "double"
    )
    planner = NufftPlanner(
        source_for(on),
        precision,
        _number(eps, f"eps in {precision} precision", LEAST_EPS[precision], 0.5),
        count_in(n_trans, "n_trans", 1, MOST_ELEMENTS),
        count_in(points, "points", 0, MOST_ELEMENTS),
    )
    asked = planner.plan(counts, _number(upsampfac, "upsampfac", 1.01, 4))
    cheaper = tuple(_cheaper(planner, asked, _number(max_growth, "max_growth", 0, 1)))
    return NufftAdvice(asked, cheaper, tuple(dict.fromkeys(_notes(planner.source, [asked, *cheaper]))))
