"""Cost: the answer to one question. Source: whatever gives it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from fftatlas.records.manifest import Setup
from fftatlas.sources.accuracy import TimeAccuracy, WorkAccuracy
from fftatlas.transform import Transform
from fftatlas.units import format_bytes

_BASES = ("measured", "planned", "reported", "modelled", "sampled", "borrowed", "bound", None)


def weakest_basis(bases: Iterable[str | None]) -> str | None:
    """The basis of a figure that is made from figures of these."""
    return max(bases, key=_BASES.index)


@dataclass(slots=True)
class Cost:
    """What a transform costs on a target. A figure that is not known is None."""

    transform: Transform
    target: str
    status: str = "ok"
    """`ok`, `refused` or `unknown`; `reason` says why it is not `ok`, and what would work."""
    work_bytes: int | None = None
    work_basis: str | None = None
    """`measured`, `planned`, `reported`, `modelled`, `borrowed`, or `bound` for "at most"."""
    seconds: float | None = None
    """One execution of the whole batch."""
    plan_seconds: float | None = None
    """Making the plan, once its kernels are compiled; for VkFFT, with compiling them. It shares `time_basis`."""
    time_basis: str | None = None
    """`measured`, `modelled`, or `sampled` if modelled from another version's times that a sample matched."""
    reason: str | None = None
    notes: tuple[str, ...] = ()
    work_accuracy: WorkAccuracy | None = None
    """For a modelled figure: how the model did on held-out shapes like this one."""
    time_accuracy: TimeAccuracy | None = None
    axis_order: tuple[int, ...] | None = None
    """From `advise(reorder=True)`: the argument of `transpose` that turns the array asked about into this one."""
    each: tuple["Cost", ...] = ()
    """Where `on` lists several targets: the cost on each. The figures above are then the worst of these."""

    @property
    def work_arrays(self) -> float | None:
        """The work area as a multiple of the array."""
        return None if self.work_bytes is None else self.work_bytes / self.transform.array_bytes

    @property
    def is_free(self) -> bool:
        """Whether the work area is under 1 % of the array."""
        return self.work_bytes is not None and 100 * self.work_bytes < self.transform.array_bytes

    @property
    def memory_bytes(self) -> int | None:
        """Input, output and work area, as the library alone needs them."""
        return None if self.work_bytes is None else self.transform.data_bytes + self.work_bytes


class Source(Protocol):
    @property
    def is_live(self) -> bool:
        """Whether `cost` runs the transform, and so knows more than `estimate`."""

    @property
    def name(self) -> str: ...

    @property
    def setup(self) -> Setup: ...

    @property
    def older(self) -> Sequence["Source"]:
        """The other versions of the library that the user may have meant."""

    def estimate(self, transform: Transform) -> Cost:
        """The figures alone, cheaply enough to search with."""

    def plan(self, transform: Transform) -> Cost:
        """The surest work area that can be had without running anything."""

    def cost(self, transform: Transform) -> Cost:
        """The best answer, with its notes."""


def _older(source: Source) -> str:
    return f"the older {source.name}" + (f" ({source.setup.runtime})" if source.setup.runtime else "")


def is_clearly_more(size: int, than: int | None) -> bool:
    return size > 1.01 * (than or 0)


def needs_more(older: Source, size: int | None, basis: str | None, than: int | None) -> str | None:
    """A note, if an older version of the library needs over 1 % more."""
    if size and is_clearly_more(size, than):
        return f"{_older(older)} needs more: {format_bytes(size)} ({basis})"
    return None


def older_notes(cost: Cost, older: Iterable[tuple[Source, Cost]]) -> Iterator[str]:
    """Which older versions of the library refuse the transform, or need a larger work area."""
    for source, other in older:
        if other.status == "refused":
            yield f"{_older(source)} refuses it"
        elif not other.is_free and (note := needs_more(source, other.work_bytes, other.work_basis, cost.work_bytes)):
            yield note
