"""The largest batch, or the largest side, that fits."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from fftatlas.errors import InputError
from fftatlas.ledger.footprint import Accountant, make_run
from fftatlas.ledger.run import Run
from fftatlas.lengths import smooth_between
from fftatlas.transform import Transform

_LOOK_AHEAD = 32
_SPLITTABLE = (2, 64, 1024)  # A side of 1 may be too short to share among cards.


def _last_true(values: Sequence[int], holds: Callable[[int], bool], default: int) -> int:
    at = bisect_left(values, True, key=lambda value: not holds(value))
    return values[at - 1] if at else default


def _largest_batch(fits: Callable[[int], bool], most: int) -> int:
    """Zero if none fits. An odd or rough batch can need more than a larger one, so bisect among the others first."""
    friendly = [2 * half for half in smooth_between(1, most // 2)]
    best = _last_true(friendly, fits, 0)
    best = _last_true(range(best + 1, next((b for b in friendly if b > best), most + 1)), fits, best)
    while larger := [batch for batch in range(best + 1, min(best + _LOOK_AHEAD, most) + 1) if fits(batch)]:
        best = larger[-1]
    return best


def largest_side(run_at: Callable[[int], Run], accountant: Accountant, most: int | None = None) -> int:
    """Zero if none fits. Along a transformed axis, only sides with no prime factor over 7 are tried."""
    smallest = run_at(1)
    ledgers = (accountant.ledger(run_at(side)) for side in (_SPLITTABLE if smallest.gpus > 1 else ()))
    least = next((ledger for ledger in ledgers if ledger.status == "ok"), None) or accountant.ledger(smallest)
    if least.status != "ok":
        raise InputError(f"even the smallest size is {least.status}: {least.reason}")
    if least.fits is None:
        raise InputError(f"the size of a context on {least.target} is not known; size by footprint's peak_bytes")
    memory = least.memory_bytes

    def may_fit(side: int) -> bool:
        try:
            return run_at(side).least_bytes <= memory
        except InputError:  # Past the limit on a shape's elements.
            return False

    def fits(side: int) -> bool:
        return bool(accountant.ledger(run_at(side)).fits)

    most = _last_true(range(1, (most or memory) + 1), may_fit, 0)
    pairs = zip(smallest.entries, run_at(2).entries, strict=True)
    if all(one.shape[axis] == two.shape[axis] for one, two in pairs for axis in one.axes):
        return _largest_batch(fits, most)
    return next(filter(fits, reversed(smooth_between(1, most))), 0)


def batch_axis(t: Transform) -> int | None:
    return next((axis for axis in range(len(t.shape)) if axis not in t.axes), None)


def with_batch(run: Run, t: Transform, batch: int) -> Run:
    return run.resized(t.shape, tuple(batch if axis == batch_axis(t) else side for axis, side in enumerate(t.shape)))


def max_batch(
    transform: Transform,
    on: str | None = None,
    *,
    front_end: str,
    memory: int | str | None = None,
    max_work: int | str | None = None,
    arrays: Any = None,
    gpus: int = 1,
) -> int:
    """How long the first batch axis can be and still fit, or 0 if even one member does not.

    Args:
        transform: Its first axis that is not transformed is grown or shrunk.
        on: `card[/toolkit]`; by default this machine's card.
        front_end: As for `footprint`. Its own limits count too.
        memory: What the process may take, context included; by default the whole card.
        max_work: The most that the work areas may take, for callers that cap them.
        arrays: As for `footprint`. They keep their size.
        gpus: As for `footprint`. The answer is the whole batch, over all the cards.

    A last, shorter batch is another plan, which CuPy keeps beside the first: give both to `footprint`.
    A larger side can leave room for more:

    >>> [max_batch(Transform((1, n, n), axes=(1, 2)), on="h200", front_end="raw", memory="40GiB") for n in (720, 729)]
    [1703, 2492]
    """
    if not isinstance(transform, Transform) or batch_axis(transform) is None:
        raise InputError(
            "max_batch takes one Transform with a batch axis; add a leading side, and leave it out of axes"
        )
    run = make_run(transform, on, front_end=front_end, arrays=arrays, memory=memory, max_work=max_work, gpus=gpus)
    return largest_side(lambda batch: replace(with_batch(run, transform, batch), arrays=run.arrays), Accountant(run))
