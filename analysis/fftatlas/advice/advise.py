"""advise and next_cheap_len."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from fftatlas.advice.ranking import OBJECTIVES, Sides, combine, rank, without_gambles
from fftatlas.advice.result import Advice
from fftatlas.advice.rivals import is_cheaper, rivals_of
from fftatlas.advice.search import Limits, Price, descent, largest, nearby, nearest_runnable
from fftatlas.errors import InputError
from fftatlas.lengths import next_smooth
from fftatlas.parsing import one_of, parse_axes, parse_bytes, quoted, true_or_false, whole_number
from fftatlas.sources.cost import Cost, Source
from fftatlas.sources.lookup import source_for
from fftatlas.transform import Transform
from fftatlas.units import GIB, format_bytes

MAX_GROWTH = 4
MAX_PLANS = 32
WORKLOADS = ("transform", "step")
_TIMED_LIVE = 6
_MOST_LARGEST = 40


def _as_plans(transform: Transform | Sequence[Transform]) -> list[Transform]:
    plans = list(transform[: MAX_PLANS + 1]) if isinstance(transform, list | tuple) else [transform]
    if not 1 <= len(plans) <= MAX_PLANS or not all(isinstance(plan, Transform) for plan in plans):
        raise InputError(f"advise takes a Transform, or a list of 1 to {MAX_PLANS}; pass Transform(shape, dtype)")
    checked = [plan for plan in plans if isinstance(plan, Transform)]
    if len({(plan.shape, plan.order) for plan in checked}) > 1:
        raise InputError("the plans differ in shape or order; advise on the plans of one array at a time")
    return checked


def _free_groups(plans: list[Transform], equal: Any, fixed: Any) -> list[tuple[int, ...]]:
    """The sets of axes that change together, outermost first."""
    shape = plans[0].shape
    transformed = {axis for plan in plans for axis in plan.axes}
    tied, pinned = (
        set(parse_axes(() if axes is None else axes, len(shape), what))
        for axes, what in ((equal, "equal"), (fixed, "fixed"))
    )
    if tied - transformed:
        raise InputError(f"equal names axis {min(tied - transformed)}, which is batch; tie transformed axes only")
    if tied & pinned and len({shape[axis] for axis in tied}) > 1:
        raise InputError("equal ties a fixed axis to one of another length; drop it from equal or from fixed")
    groups = [tuple(sorted(tied))] * bool(tied) + [(axis,) for axis in transformed - tied]
    return sorted((group for group in groups if pinned.isdisjoint(group)), reverse=plans[0].order == "F")


def axis_orders(plans: list[Transform]) -> list[tuple[int, ...]]:
    """Every order of the transformed axes, with the batch outermost."""
    transformed = sorted({axis for plan in plans for axis in plan.axes})
    batch = tuple(axis for axis in range(len(plans[0].shape)) if axis not in transformed)
    orders = itertools.permutations(transformed) if len(transformed) <= 3 else [tuple(transformed)]
    return [batch + order if plans[0].order == "C" else order + batch for order in orders]


class _Problem:
    """The plans, with their free sides and their axis order left open."""

    def __init__(self, plans: list[Transform], groups: list[tuple[int, ...]], shared: bool) -> None:
        self._plans, self._groups, self._shared = plans, groups, shared

    def sides(self, pick: Callable[[list[int]], int]) -> Sides:
        return tuple(pick([self._plans[0].shape[axis] for axis in group]) for group in self._groups)

    def plans_at(self, sides: Sides | None, order: tuple[int, ...] | None) -> tuple[Transform, ...]:
        shape = list(self._plans[0].shape)
        for group, side in zip(self._groups, sides or (), strict=False):
            for axis in group:
                shape[axis] = side
        plans = [plan.reshaped(tuple(shape)) for plan in self._plans]
        return tuple([plan.transposed(order) for plan in plans] if order else plans)

    def price(self, ask: Callable[[Transform], Cost], sides: Sides | None, order: tuple[int, ...] | None) -> Cost:
        cost = combine([ask(plan) for plan in self.plans_at(sides, order)], self._shared)
        cost.axis_order = order
        return cost

    def largest_fitting(self, start: Sides, price: Price, limits: Limits, count: int) -> list[Sides]:
        room = (limits.memory_bytes or 0) / _unpadded_bytes(price(start).transform)
        descending = largest(start, room ** (1 / sum(map(len, self._groups))), price)
        fitting = (sides for sides in descending if price(sides).status == "ok" and limits.admits(price(sides)))
        return list(itertools.islice(fitting, count))

    def best_on(self, rival: Source, known: Sides, order: tuple[int, ...] | None, limits: Limits) -> Cost | None:
        """By a short search, which also tries the sides that are `known` to be good elsewhere."""
        start = self.sides(min if limits.shrink else max)
        price = cache(partial(self.price, rival.estimate, order=order))
        if limits.objective == "largest" and start:
            found = self.largest_fitting(start, price, limits, 2) if price(known).status == "ok" else []
        else:
            found = list(descent(start, price, limits))
        tried = {id(price(sides)): sides for sides in (known, *found)}
        ranked = rank(filter(limits.admits, map(price, tried.values())), limits.objective)
        return self.price(rival.cost, tried[id(ranked[0])], order) if ranked else None


def advise(
    transform: Transform | Sequence[Transform],
    on: str | Sequence[str] | None = None,
    *,
    equal: Any = None,
    fixed: Any = None,
    max_growth: float = 0.25,
    shrink: bool = False,
    reorder: bool = False,
    objective: str = "time",
    memory: int | str | None = None,
    shared: bool = False,
    workload: str = "transform",
) -> Advice:
    """The shape and its neighbours, best first; and in `other_library`, a cheaper way on the same card, if any.

    Args:
        transform: A transform, or a list of the plans that a program holds over one array.
        on: `card[/toolkit]`; by default this machine's card, which then times the best few. With a list of
            targets, a shape is judged where it trails the best by most, and by its largest work area.
        equal: Axes that must stay equal to each other.
        fixed: Axes that must not change.
        max_growth: How far each transformed axis may move, as a fraction. If nothing in reach can run,
            the nearest shape that can is given.
        shrink: Look at smaller sides instead of larger.
        reorder: Also try other axis orders; see `Cost.axis_order`.
        objective: `time` ranks by time, and within 3 % of the fastest by memory. `memory` turns that round.
            `largest` finds the biggest shape of these proportions that stays under `memory`.
            No survey times every side with a prime factor over 13, so a new shape that keeps one must win by 10 %.
        memory: The most that input, output and work areas may take: bytes, or text such as `"40GiB"`.
        shared: Whether a list's plans share one work area.
        workload: `step` prices a whole `gpu.SpectralStep`, in place, by the route that it would take. It times
            nothing, and needs the card's study: a shipped one, or one that step_passes.ipynb records.

    CuPy's `next_fast_len` pads 701 to 720, which is much slower than 729:

    >>> advice = advise(Transform((600, 701, 701), "complex128", axes=(1, 2)), on="h200", equal=(1, 2))
    >>> advice[0].transform.shape, advice.next_fast_len.transform.shape
    ((600, 729, 729), (600, 720, 720))
    """
    plans = _as_plans(transform)
    if not (isinstance(max_growth, numbers.Real) and 0 <= max_growth <= MAX_GROWTH):
        raise InputError(f"max_growth is a fraction from 0 to {MAX_GROWTH}, such as 0.25, not {quoted(max_growth)}")
    objective = one_of(objective, OBJECTIVES, "objective")
    if objective == "largest" and memory is None:
        raise InputError("the objective `largest` needs a limit; give memory, such as 40GiB")
    for name, flag in (("shrink", shrink), ("reorder", reorder), ("shared", shared)):
        true_or_false(flag, name)
    limits = Limits(float(max_growth), shrink, objective, None if memory is None else parse_bytes(memory))
    source, groups = source_for(on, limits.memory_bytes), _free_groups(plans, equal, fixed)
    if one_of(workload, WORKLOADS, "workload") == "step":
        from fftatlas.advice.step import as_step, steps_on

        return advise_from(steps_on(source), [as_step(plan) for plan in plans], groups, limits, reorder, shared)
    return advise_from(source, plans, groups, limits, reorder, shared, rivals_of(source))


def advise_from(
    source: Source,
    plans: list[Transform],
    groups: list[tuple[int, ...]],
    limits: Limits,
    reorder: bool = False,
    shared: bool = False,
    rivals: Sequence[Source] = (),
) -> Advice:
    problem = _Problem(plans, groups, shared)
    start = problem.sides(min if limits.shrink else max)
    usual = tuple(next_smooth(side) for side in problem.sides(max))
    estimate = cache(lambda sides, order: problem.price(source.estimate, sides, order))
    answer = cache(lambda sides, order: problem.price(source.cost, sides, order))
    unmoved = tuple(range(len(plans[0].shape)))
    orders = [None, *(order for order in (axis_orders(plans) if reorder else ()) if order != unmoved)]

    distinct: dict[tuple[Transform, ...], tuple[Sides, tuple[int, ...] | None]] = {}
    for order in orders:

        def price(sides: Sides, order: tuple[int, ...] | None = order) -> Cost:
            return estimate(sides, order)

        if limits.objective == "largest" and groups:
            candidates = problem.largest_fitting(start, price, limits, _MOST_LARGEST)
        else:
            candidates = list(nearby(start, price, limits))
            if not limits.shrink and all(a <= limits.reach(b) for a, b in zip(usual, start, strict=True)):
                candidates.append(usual)
            if not any(price(sides).status == "ok" for sides in candidates):
                candidates = [sides for sides in nearest_runnable(start, limits) if price(sides).status == "ok"][:1]
        for sides in candidates:
            distinct.setdefault(problem.plans_at(sides, order), (sides, order))

    found = distinct.values()
    keys = {id(estimate(*key)): key for key in found}
    ranked = rank(filter(limits.admits, (estimate(*key) for key in found)), limits.objective)
    if limits.objective == "time" and not source.is_live:
        ranked = without_gambles(ranked, lambda cost: keys[id(cost)][0], start)
    known = keys[id(ranked[0])] if ranked else (start, None)
    elsewhere = rank(filter(None, (problem.best_on(rival, *known, limits) for rival in rivals)), limits.objective)
    if not ranked:
        raise InputError(_why_nothing(answer(start, None), limits, elsewhere))
    searched = ranked[0]
    if source.is_live:  # Only those that were run are ranked, so that measured times meet no modelled ones.
        chosen = [keys[id(cost)] for cost in ranked[:_TIMED_LIVE]] + [
            key for key in ((start, None), (usual, None)) if key in found
        ]
        ranked = rank(filter(limits.admits, (answer(*key) for key in dict.fromkeys(chosen))), limits.objective)
    else:
        ranked = [answer(*keys[id(cost)]) for cost in ranked]
    asked = answer(start if problem.sides(min) == problem.sides(max) else None, None)
    if not ranked:
        raise InputError(_why_nothing(asked, limits, elsewhere))
    cheaper = next((cost for cost in elsewhere if is_cheaper(cost, ranked[0], limits.objective)), None)
    return Advice(ranked, asked, answer(usual, None), limits.objective, _how_ordered(ranked[0], searched), cheaper)


def _how_ordered(best: Cost, searched: Cost) -> tuple[str, ...]:
    return tuple(
        f"with no times for {shown.target}, the order follows "
        + (f"the times on {used.target}" if used.seconds else "size, prime factors and work area")
        for shown, used in zip(best.each or [best], searched.each or [searched], strict=True)
        if shown.seconds is None
    )


def _unpadded_bytes(transform: Transform) -> float:
    """What of the arrays grows in proportion to the sides. A halved axis stores up to two numbers more."""
    axis = transform.halved_axis
    return transform.data_bytes / (1 if axis is None else 1 + 2 / transform.shape[axis])


def _why_nothing(asked: Cost, limits: Limits, elsewhere: list[Cost]) -> str:
    other = f"; or ask {elsewhere[0].target}, where one does" if elsewhere else ""
    if asked.status != "ok":
        verb = "can run" if asked.status == "refused" else "is known to run"
        return f"no size within these limits {verb}: {asked.reason}{other}"
    return (
        f"no size within these limits takes under {format_bytes(limits.memory_bytes or 0)}; "
        f"allow more memory, or use shrink or the objective `largest`{other}"
    )


def next_cheap_len(
    length: int,
    on: str | Sequence[str] | None = None,
    *,
    dtype: Any = None,
    rank: int = 1,
    kind: str = "c2c",
    inplace: bool = False,
    max_growth: float = 0.25,
    objective: str = "time",
    workload: str = "transform",
) -> int:
    """`advise`'s first choice for `rank` equal sides of at least `length`, and a large batch.

    The answer depends on rank and precision, which `next_fast_len` never asks about:

    >>> [next_cheap_len(701, on="h200", dtype=dtype, rank=2) for dtype in ("complex64", "complex128")]
    [720, 729]
    """
    rank = whole_number(rank, "rank")
    if not 1 <= rank <= 3:
        raise InputError(f"rank must be 1, 2 or 3, not {quoted(rank)}")
    one = Transform((whole_number(length, "length"),) * rank, dtype, kind=kind, inplace=inplace)
    batch = GIB // one.array_bytes // 2 * 2 or 1
    axes = tuple(range(1, rank + 1))
    many = replace(one, shape=(batch, *one.shape), axes=axes)
    advice = advise(many, on, equal=axes, max_growth=max_growth, objective=objective, workload=workload)
    return advice[0].transform.shape[-1]
