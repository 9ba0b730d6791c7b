"""What a SpectralStep costs, with no card: its own passes from the study `step_passes`, and cuFFT's from the survey."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from fftatlas.errors import InputError
from fftatlas.gpu.routes import (
    MULTIPLY,
    Pass,
    Route,
    check_step,
    handicapped,
    over,
    passes_with,
    plain_routes,
    ranked_routes,
    stride_of,
)
from fftatlas.gpu.tiles import Tile, alignment_of
from fftatlas.records.files import SHIPPED_ROOT, damaged, user_data_stamp
from fftatlas.records.manifest import Setup
from fftatlas.records.studies import find_studies, read_study
from fftatlas.sources.cost import Cost, Source, older_notes, weakest_basis
from fftatlas.sources.several import Several
from fftatlas.transform import Transform
from fftatlas.units import MIB, format_bytes

_LEAST_BYTES = 64 * MIB
_ONE_PASS_LENGTH = 64
_QUICKEST_SHARE = 0.85  # Of its modelled time, the least that a plan is expected to take.

Rates = dict[tuple[str, int, int], dict[Tile, float]]
"""The seconds a byte of the best plain and fused tile, by precision, length and alignment, which is 0 for rows."""


def as_step(transform: Transform) -> Transform:
    check_step(transform)
    return replace(transform, inplace=True)


@lru_cache(maxsize=16)
def _read(path: Path, stamp: object) -> tuple[Setup, Rates]:
    """`stamp` only keys the cache."""
    study = read_study(path)
    best: dict[tuple[str, int, int, bool], tuple[float, Tile]] = {}
    try:
        for record in study.records:
            tile = Tile(*(record[name] for name in Tile._fields))._replace(factors=tuple(record["factors"]))
            for alignment, rate in zip(record["alignments"], record["seconds_per_byte"], strict=True):
                key = tile.precision, tile.length, alignment, tile.fused
                best[key] = min(best.get(key, (rate, tile)), (rate, tile))
        setup = Setup(**study.provenance["setup"])
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from error
    rates: Rates = defaultdict(dict)
    for key, (rate, tile) in best.items():
        rates[key[:3]][tile] = rate
    return setup, dict(rates)


def _contenders(t: Transform, seconds: dict[Pass, float], areas: dict[Pass, int]) -> list[Route]:
    """The route that SpectralStep should choose, then those that its own timings could make it choose."""
    judged = {each: handicapped(time, areas.get(each)) for each, time in seconds.items()}
    routes = ranked_routes(t, judged)
    if not any(each.tile for each in seconds):  # With nothing to fuse it times nothing, and takes a plain route.
        return [route for route in plain_routes(t) if route in routes] + routes
    hopeful = judged | {each: _QUICKEST_SHARE * judged[each] for each, area in areas.items() if area}
    limit = routes[0].total(judged) if routes else 0
    return [route for route in routes if route.total(hopeful) <= limit]


class Steps:
    """A source of whole steps. The tiles hold nothing of cuFFT's, so a card's study serves all its toolkits."""

    is_live = False

    def __init__(self, source: Source) -> None:
        if source.setup.library != "cufft":
            raise InputError(f"a step needs an NVIDIA card with cuFFT, not {source.name}; name one, such as h200")
        self.name, self.setup = source.name, source.setup
        self._ask, self._priced = cache(source.estimate), cache(self._price)
        studies = (_read(path, user_data_stamp()) for path in reversed(find_studies("step_passes").values()))
        self._rates = next((rates for setup, rates in studies if setup.card_identity == self.setup.card_identity), {})
        if not self._rates:
            raise InputError(
                f"no study of the step's passes is recorded for {source.name}; on that card, once it is surveyed, run "
                f"`papermill {SHIPPED_ROOT / 'notebooks' / 'step_passes.ipynb'} out.ipynb`"
            )
        self.older = [Steps(each) for each in source.older]

    def _tiles(self, transform: Transform, length: int, stride: int) -> dict[Tile, float]:
        item = stride_of(transform)
        return self._rates.get((transform.precision, length, 0 if stride == item else alignment_of(stride, item)), {})

    def _price(self, transform: Transform) -> Cost:
        """By the route that SpectralStep would choose. The kernel is taken to span the transformed axes."""
        t, size, ask = transform, math.prod(transform.shape), self._ask
        unknown = Cost(t, self.name, "unknown", reason="a step is priced from cuFFT's times; run `fftatlas survey`")
        short_rows = Transform.trusted((-(-size // _ONE_PASS_LENGTH), _ONE_PASS_LENGTH), t.dtype, (1,), "c2c", True)
        if not (one_pass := ask(short_rows).seconds):
            return unknown
        seconds, plans = {MULTIPLY: one_pass}, {}
        for each in passes_with(t, lambda length, stride: self._tiles(t, length, stride)):
            if each.tile:
                seconds[each] = self._tiles(t, each.tile.length, stride_of(t, *each.axes))[each.tile] * t.array_bytes
            elif each.axes and (plan := ask(over(t, each.axes))).status == "ok" and plan.seconds:
                seconds[each], plans[each] = plan.seconds, plan
        areas = {each: plan.work_bytes or 0 for each, plan in plans.items()}
        if not (routes := _contenders(t, seconds, areas)):
            return unknown if (whole := ask(t)).status == "ok" else whole
        used = [plans[each] for each in routes[0].outer if each in plans]
        work_bytes = max((areas.get(each, 0) for route in routes for each in route.outer), default=0)
        is_likely = work_bytes == max((plan.work_bytes or 0 for plan in used), default=0)
        reading_the_kernel = one_pass / 2 * math.prod(t.shape[axis] for axis in t.axes) / size
        return Cost(
            t,
            self.name,
            work_bytes=work_bytes,
            work_basis=weakest_basis(["modelled" if is_likely else "bound", *(plan.work_basis for plan in used)]),
            seconds=routes[0].total(seconds) + reading_the_kernel,
            time_basis=weakest_basis(["modelled", *(plan.time_basis for plan in used)]),
        )

    def estimate(self, transform: Transform) -> Cost:
        return replace(self._priced(transform))  # A copy, since the search marks it.

    plan = estimate

    def cost(self, transform: Transform) -> Cost:
        t = transform
        notes = ["the figures are those of a whole step: transform, multiply and transform back"]
        sides = {t.shape[axis] for axis in t.axes if t.shape[axis] > 1}
        if missing := sorted(side for side in sides if not self._tiles(t, side, stride=64)):
            notes.append(f"no pass is recorded at {', '.join(map(str, missing))}, so cuFFT is priced there")
        if t.array_bytes < _LEAST_BYTES:
            notes.append(f"the study timed large arrays, and is a poor guide under {format_bytes(_LEAST_BYTES)}")
        notes += older_notes(self._priced(t), ((each, each._priced(t)) for each in self.older))
        return replace(self._priced(t), notes=tuple(notes))


def steps_on(source: Source) -> Source:
    return Several([Steps(each) for each in source.sources]) if isinstance(source, Several) else Steps(source)
