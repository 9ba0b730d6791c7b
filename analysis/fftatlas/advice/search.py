"""Which shapes to price. The cost is nearly a sum over axes, so each is scanned alone before they are combined."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from fftatlas.advice.ranking import Sides, memory_of, rank
from fftatlas.lengths import next_smooth, previous_smooth, roughness, smooth_between
from fftatlas.sources.cost import Cost

Price = Callable[[Sides], Cost]

_LONGEST_13_SMOOTH = 8192
_MOST_EXHAUSTIVE = 300
_MOST_SIDES = 250
_SHORTLISTED = {2: 10, 3: 4}
_MOST_DESCENT = 24
_HARMLESS_SIDE = 16


@dataclass(frozen=True)
class Limits:
    max_growth: float
    shrink: bool
    objective: str
    memory_bytes: int | None

    def reach(self, side: int) -> int:
        """The furthest that a side may move to."""
        distance = math.floor(round(side * self.max_growth, 6))  # 90 * 0.7 is 62.99999999999999.
        return side - distance if self.shrink else side + distance

    def admits(self, cost: Cost) -> bool:
        return self.memory_bytes is None or memory_of(cost) <= self.memory_bytes


def _timed_sides(low: int, high: int) -> list[int]:
    """The lengths that a survey times."""
    short = smooth_between(low, min(high, _LONGEST_13_SMOOTH), 13)
    return short + smooth_between(max(low, _LONGEST_13_SMOOTH + 1), high)


def _choices(side: int, limits: Limits) -> list[int]:
    """The side itself first, then ever further from it."""
    reach = limits.reach(side)
    others = _timed_sides(reach, side - 1)[::-1] if limits.shrink else _timed_sides(side + 1, reach)
    return [side, *others[:_MOST_SIDES]]


def _with(sides: Sides, index: int, side: int) -> Sides:
    return (*sides[:index], side, *sides[index + 1 :])


def nearby(start: Sides, price: Price, limits: Limits) -> Iterator[Sides]:
    """Sides within `max_growth` of `start` that are worth pricing."""
    choices = [_choices(side, limits) for side in start]
    yield start
    if math.prod(map(len, choices)) <= _MOST_EXHAUSTIVE or len(start) == 1:
        yield from itertools.product(*choices)
        return
    count = _SHORTLISTED.get(len(start), 1)
    best = tuple(options[min(1, len(options) - 1)] for options in choices)
    shortlists: list[list[int]] = [[] for _ in start]
    for index in reversed(range(len(start))):  # Inner sides first: they set the strides of the outer ones.
        scan = {id(cost := price(_with(best, index, side))): (side, cost) for side in choices[index]}
        fastest = [scan[id(cost)][0] for cost in rank((cost for _, cost in scan.values()), "time")]
        # The work area is the most that any axis needs, so the other axes would hide what this one saves.
        alone = ((_HARMLESS_SIDE,) * len(start), index)
        free = (side for side in choices[index] if price(_with(*alone, side)).is_free)
        leanest = list(itertools.islice(free, 2 if limits.objective == "memory" else 1))
        shortlists[index] = list(dict.fromkeys(fastest[:count] + leanest + choices[index][:1] * (count > 4)))
        if limits.objective == "memory" or limits.memory_bytes:
            shortlists[index] = list(dict.fromkeys(shortlists[index] + choices[index][:2]))
        best = _with(best, index, fastest[0]) if fastest else best
    yield from itertools.product(*shortlists)


def descent(start: Sides, price: Price, limits: Limits) -> Iterator[Sides]:
    """A tenth of `nearby`'s work, for a second opinion: the best 7-smooth side of each group in turn."""
    choices = [[side, *(n for n in _choices(side, limits)[1:] if roughness(n) <= 7)] for side in start]
    best = tuple(options[min(1, len(options) - 1)] for options in choices)
    yield start
    for index in reversed(range(len(start))):
        scan = {id(price(sides)): sides for sides in (_with(best, index, n) for n in choices[index][:_MOST_DESCENT])}
        ranked = rank(map(price, scan.values()), limits.objective)
        best = scan[id(ranked[0])] if ranked else best
        yield from scan.values() if index == 0 else ()


def nearest_runnable(start: Sides, limits: Limits) -> Iterator[Sides]:
    """For when nothing nearby can run: the next smooth sides, then the next powers of two."""
    step = previous_smooth if limits.shrink else next_smooth
    for largest_prime in (7, 2):
        yield tuple(step(side, largest_prime) for side in start)


def largest(start: Sides, scale: float, price: Price) -> Iterator[Sides]:
    """Ever smaller sides in the proportions of `start`, from `scale` times it, where the arrays alone fill the memory.

    They depart from those proportions, by up to a quarter, only to be rid of the work area.
    """

    @cache
    def is_free(index: int, side: int) -> bool:
        return price(_with((_HARMLESS_SIDE,) * len(start), index, side)).is_free

    for first in reversed(_timed_sides(1, max(1, math.ceil(start[0] * scale * 1.1)))):
        targets = [max(1, side * first // start[0]) for side in start[1:]]
        options = [_timed_sides(target * 3 // 4, target)[::-1] or [previous_smooth(target)] for target in targets]
        yield (first, *(below[0] for below in options))
        if is_free(0, first):
            free = [next((side for side in below if is_free(index, side)), 0) for index, below in enumerate(options, 1)]
            if all(free):
                yield (first, *free)
