"""Changes that make a run fit, or take less."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from fftatlas.advice.advise import MAX_PLANS, advise_from, axis_orders
from fftatlas.advice.search import Limits
from fftatlas.errors import InputError
from fftatlas.ledger.footprint import Accountant, Ledger
from fftatlas.ledger.front_ends import FRONT_ENDS
from fftatlas.ledger.run import MAX_GPUS, Run
from fftatlas.ledger.sizing import batch_axis, largest_side, with_batch
from fftatlas.lengths import previous_smooth, smooth_between
from fftatlas.parsing import quoted
from fftatlas.transform import REAL_DTYPE, Transform
from fftatlas.units import format_shape

_MAX_GROWTH = 0.25
_WORTHWHILE = 0.97
_SIZES_TRIED = 12


class Remedy(NamedTuple):
    """One `change` to a run, in words, with its `kind` and the `ledger` after it."""

    kind: str
    """`share`, `inplace`, `r2c`, `combined`, `reorder`, `grow`, `gpus`, `batch` or `shrink`."""
    change: str
    ledger: Ledger
    """Of the changed run."""


def _may_fit(ledger: Ledger) -> bool:
    """Where the context is unknown, the rest must fit."""
    return ledger.status == "ok" and ledger.fits is not False


def _shared(run: Run) -> Run:
    return replace(run, shared=run.shared or FRONT_ENDS[run.front_end].keeps_areas)


def _in_place(run: Run) -> Run:
    kinds = FRONT_ENDS[run.front_end].inplace_kinds
    return replace(run, entries=tuple(replace(t, inplace=t.inplace or t.kind in kinds) for t in run.entries))


def _halved(run: Run) -> Run:
    def halve(t: Transform) -> Transform:
        promoted = t.kind == "c2c" and t.dtype == REAL_DTYPE[t.precision]
        return replace(t, kind="r2c", axes=tuple(sorted(t.axes))) if promoted else t

    return replace(run, entries=tuple(map(halve, run.entries)))


_SAME_SHAPE: dict[str, tuple[str, Callable[[Run], Run]]] = {
    "share": ("share one work area", _shared),
    "inplace": ("transform in place", _in_place),
    "r2c": ("use r2c on the real input", _halved),
}


class _Search:
    """Sizes and axis orders are changed for the largest array, in every plan over it."""

    def __init__(self, ledger: Ledger) -> None:
        self._before, self._run = ledger, ledger.run
        self._accountant = Accountant(ledger.run)
        self._main = max(self._run.entries, key=lambda t: t.array_bytes)
        over_main = (t for t in self._run.entries if (t.shape, t.order) == (self._main.shape, self._main.order))
        self._plans = list(over_main)[:MAX_PLANS]
        self._axes = sorted({axis for t in self._plans for axis in t.axes})

    def _helpful(self, kind: str, changes: Iterable[tuple[str, Run]]) -> Iterator[Remedy]:
        for change, run in changes:
            if run != self._run and _may_fit(ledger := self._accountant.ledger(run)):
                saves = (ledger.peak_bytes or 0) < _WORTHWHILE * (self._before.peak_bytes or 0)
                if saves or not _may_fit(self._before):
                    yield Remedy(kind, change, ledger)

    def _leanest(self, kind: str, changes: Iterable[tuple[str, Run]]) -> list[Remedy]:
        return sorted(self._helpful(kind, changes), key=lambda remedy: remedy.ledger.peak_bytes or 0)[:1]

    def same_shape(self) -> list[Remedy]:
        """Each alone; or if none is enough, as few together as are."""
        found, run, names, together = list[Remedy](), self._run, list[str](), []
        for kind, (change, apply) in _SAME_SHAPE.items():
            found += self._helpful(kind, [(change, apply(self._run))])
            if apply(run) != run:
                run, names = apply(run), [*names, change]
                together.append((", and ".join(names), run))
        return found or list(self._helpful("combined", together[1:]))[:1]

    def reordered(self) -> list[Remedy]:
        def change(order: tuple[int, ...]) -> tuple[str, Run]:
            entries = tuple(t.transposed(order) if t in self._plans else t for t in self._run.entries)
            shape = format_shape(self._main.shape[axis] for axis in order)
            return f"store it as {shape} (axis order {','.join(map(str, order))})", replace(self._run, entries=entries)

        return self._leanest("reorder", map(change, axis_orders(self._plans)))

    def _leaner_shapes(self) -> list[tuple[int, ...]]:
        """Larger ones, leanest first. Transformed sides that are equal stay equal."""
        shape, axes = self._main.shape, self._axes
        groups = list(dict.fromkeys(tuple(other for other in axes if shape[other] == shape[axis]) for axis in axes))
        shared = self._run.shared or not FRONT_ENDS[self._run.front_end].keeps_areas
        limits = Limits(_MAX_GROWTH, False, "memory", None)
        try:
            advice = advise_from(self._accountant.source, self._plans, groups, limits, shared=shared)
        except InputError:  # No size can run.
            return []
        return [cost.transform.shape for cost in advice[:_SIZES_TRIED]]

    def _smaller_shapes(self) -> Iterator[tuple[int, ...]]:
        """Ever smaller, with the transformed sides 7-smooth and about in proportion, from where the array fits."""
        old = self._main.shape
        longest = max(old[axis] for axis in self._axes)

        def scaled(side: int) -> tuple[int, ...]:
            new = {axis: previous_smooth(max(1, old[axis] * side // longest)) for axis in self._axes}
            return tuple(new.get(axis, length) for axis, length in enumerate(old))

        sides, memory = smooth_between(1, longest), self._before.memory_bytes
        end = bisect_right(sides, memory, key=lambda side: self._run.resized(old, scaled(side)).least_bytes)
        return map(scaled, reversed(sides[:end]))

    def _resizings(self, verb: str, shapes: Iterable[tuple[int, ...]]) -> Iterator[tuple[str, Run]]:
        return ((f"{verb} to {format_shape(new)}", self._run.resized(self._main.shape, new)) for new in shapes)

    def grown(self) -> list[Remedy]:
        return self._leanest("grow", self._resizings("pad", self._leaner_shapes()))

    def more_cards(self) -> list[Remedy]:
        """For a run that is over several already: the next power of two that is enough."""
        gpus = self._run.gpus
        counts = smooth_between(gpus + 1, MAX_GPUS, 2) if gpus > 1 else []
        return list(islice(self._helpful("gpus", ((f"use {n} cards", replace(self._run, gpus=n)) for n in counts)), 1))

    def smaller_batch(self) -> list[Remedy]:
        axis = batch_axis(self._main)
        if axis is None or axis in self._axes:
            return []
        if not self._accountant.ledger(with_batch(self._run, self._main, self._run.gpus)).fits:
            return []
        batch = largest_side(lambda n: with_batch(self._run, self._main, n), self._accountant, self._main.shape[axis])
        return self._leanest("batch", [(f"cut axis {axis} to {batch}", with_batch(self._run, self._main, batch))])

    def shrunk(self) -> list[Remedy]:
        least = 2 if self._run.gpus == 1 else max(64, self._run.gpus)
        tiny = tuple(min(least, side) if axis in self._axes else side for axis, side in enumerate(self._main.shape))
        if not _may_fit(self._accountant.ledger(self._run.resized(self._main.shape, tiny))):
            return []
        return list(islice(self._helpful("shrink", self._resizings("shrink", self._smaller_shapes())), 1))


def remedies(ledger: Ledger) -> list[Remedy]:
    """Changes after which the run fits, the least disruptive first. For a run that fits, those that save memory.

    Arrays with a shape follow a change of size; those given in bytes are taken to stay as they are.

    Padding can save more than it adds:

    >>> from fftatlas import Transform, footprint
    >>> plans = [Transform((600, 768, 768), axes=axes, inplace=True) for axes in [(0, 1, 2), (1, 2)] * 2]
    >>> found = {remedy.kind: remedy for remedy in remedies(footprint(plans, on="h200", front_end="raw"))}
    >>> found["grow"].change, found["grow"].ledger.plan_bytes
    ('pad to 625x800x800', 0)
    """
    if not isinstance(ledger, Ledger):
        raise InputError(f"remedies takes the ledger that footprint returns, not {quoted(ledger)}")
    search = _Search(ledger)
    found = search.same_shape() + search.reordered() + search.grown()
    return found if _may_fit(ledger) else found + search.more_cards() + search.smaller_batch() + search.shrunk()
