"""Putting costs in order, and adding up the plans over one array."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace

from fftatlas.lengths import roughness
from fftatlas.sources.cost import Cost, weakest_basis
from fftatlas.sources.several import worst_of

Sides = tuple[int, ...]
"""One side for each group of tied axes."""
OBJECTIVES = ("time", "memory", "largest")
_TIE = 1.03
_UNTIMED_MARGIN = 1.1


def memory_of(cost: Cost) -> float:
    return cost.transform.data_bytes + (cost.work_bytes or 0)


def _traffic(cost: Cost) -> float:
    """Orders costs with no time: each axis is a pass over the array, and a work area or a large prime adds more."""
    t = cost.transform
    passes = sum(1 if roughness(t.shape[axis]) <= 13 else 2.5 for axis in t.axes)
    return t.array_bytes * passes + 1.5 * (cost.work_bytes or 0)


def _banded(costs: list[Cost], first: Callable[[Cost], float], second: Callable[[Cost], float]) -> list[Cost]:
    """By `first`; but those within 3 % of the best that remains, by `second`."""
    ordered = sorted(costs, key=first)
    keys = [first(cost) for cost in ordered]
    start = 0
    while start < len(ordered):
        end = bisect_right(keys, keys[start] * _TIE, start + 1)
        ordered[start:end] = sorted(ordered[start:end], key=second)
        start = end
    return ordered


def _slowness(costs: list[Cost]) -> Callable[[Cost], float]:
    """On several targets, it is the most by which a cost trails the best of `costs` on any one."""
    if not (costs and costs[0].each):
        return (lambda cost: cost.seconds or math.inf) if any(cost.seconds for cost in costs) else _traffic
    columns = [list(column) for column in zip(*(cost.each for cost in costs), strict=True)]
    measures = [(measure := _slowness(column), min(map(measure, column))) for column in columns]
    return lambda cost: max(measure(part) / best for (measure, best), part in zip(measures, cost.each, strict=True))


def rank(costs: Iterable[Cost], objective: str) -> list[Cost]:
    """Those that can run, best first."""
    runnable = [cost for cost in costs if cost.status == "ok"]
    slowness = _slowness(runnable)
    if objective == "largest":
        return sorted(runnable, key=lambda cost: (-math.prod(cost.transform.shape), slowness(cost)))
    return _banded(runnable, slowness, memory_of) if objective == "time" else _banded(runnable, memory_of, slowness)


def without_gambles(ranked: list[Cost], sides_of: Callable[[Cost], Sides], asked: Sides) -> list[Cost]:
    """A side with a prime factor over 13 is priced from its neighbours, and can be far slower than they are.

    So a new shape that keeps one may lead only if it beats the best that keeps none by a tenth.
    """
    sure = (at for at, cost in enumerate(ranked) if all(roughness(side) <= 13 for side in sides_of(cost)))
    if not (first := next(sure, 0)):
        return ranked
    slowness = _slowness(ranked)
    limit = slowness(ranked[first]) / _UNTIMED_MARGIN
    return [cost for cost in ranked[:first] if sides_of(cost) == asked or slowness(cost) < limit] + ranked[first:]


def combine(costs: list[Cost], shared: bool) -> Cost:
    """One execution of each plan, under the transform with the largest arrays and the weakest basis."""
    if len(costs) == 1:
        return costs[0]
    if costs[0].each:
        columns = zip(*(cost.each for cost in costs), strict=True)
        return worst_of([combine(list(column), shared) for column in columns])
    for cost in costs:
        if cost.status != "ok":
            return cost

    def total(name: str) -> float | None:
        values = [getattr(cost, name) for cost in costs]
        return None if None in values else max(values) if shared and name == "work_bytes" else sum(values)

    work_bytes = total("work_bytes")
    return replace(
        max(costs, key=lambda cost: cost.transform.data_bytes),
        work_bytes=None if work_bytes is None else int(work_bytes),
        seconds=total("seconds"),
        plan_seconds=total("plan_seconds"),
        work_basis=weakest_basis(cost.work_basis for cost in costs),
        time_basis=weakest_basis(cost.time_basis for cost in costs),
        time_accuracy=max(filter(None, (cost.time_accuracy for cost in costs)), key=lambda a: a.p95, default=None),
        notes=tuple(dict.fromkeys(note for cost in costs for note in cost.notes)),
    )
