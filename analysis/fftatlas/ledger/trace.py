"""Playing a front end's allocations through, with work areas from a source."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from fftatlas.ledger.pool import Block, Pool, PoolRules
from fftatlas.ledger.run import largest_part, slowest_first
from fftatlas.sources.cost import Cost, Source
from fftatlas.transform import COMPLEX_DTYPE, REAL_BYTES, Transform, input_dtype
from fftatlas.units import format_shape

INPUT, OUTPUT, PROMOTED, COPY = "input", "output", "real input promoted to complex", "the front end's copies"


class CannotRunError(Exception):
    """The front end or the library refuses a call, or its work area is not known."""

    def __init__(self, reason: str, status: str = "refused") -> None:
        super().__init__(reason)
        self.status = status


class Call(NamedTuple):
    """A transform as an array library sees it: out of place, with the halved axis named last."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    kind: str
    precision: str
    promotes: bool
    fortran: bool
    overwrites: bool

    @classmethod
    def of(cls, t: Transform) -> "Call":
        fortran, promotes = t.order == "F", t.kind == "c2c" and t.dtype != COMPLEX_DTYPE[t.precision]
        return cls(t.shape, t.axes[::-1] if fortran else t.axes, t.kind, t.precision, promotes, fortran, t.inplace)

    @property
    def memory_order(self) -> list[int]:
        """The input's axes, outermost first."""
        return sorted(range(len(self.shape)), reverse=self.fortran)

    @property
    def spectrum_shape(self) -> tuple[int, ...]:
        halved = None if self.kind == "c2c" else self.axes[-1]
        return tuple(side // 2 + 1 if axis == halved else side for axis, side in enumerate(self.shape))

    @property
    def real_bytes(self) -> int:
        return math.prod(self.shape) * REAL_BYTES[self.precision]

    @property
    def spectrum_bytes(self) -> int:
        return math.prod(self.spectrum_shape) * 2 * REAL_BYTES[self.precision]

    @property
    def input_bytes(self) -> int:
        return self.real_bytes if self.promotes or self.kind == "r2c" else self.spectrum_bytes

    def step(self, kind: str, axes: Sequence[int], memory_order: Sequence[int] | None = None) -> Transform:
        """One plan of the call, on an array whose axes lie in `memory_order`; by default, with its batch outermost."""
        shape = self.spectrum_shape if kind == "c2c" else self.shape
        order = memory_order or [*(axis for axis in range(len(shape)) if axis not in axes), *axes]
        moved = tuple(shape[axis] for axis in order), input_dtype(kind, self.precision)
        return Transform.trusted(*moved, tuple(sorted(map(order.index, axes))), kind, False)


def _area_name(t: Transform) -> str:
    lengths = [t.shape[axis] for axis in t.axes]
    batch = math.prod(t.shape) // math.prod(lengths)
    return f"work area of {t.kind} {format_shape(lengths)}" + (f", batch {batch}" if batch > 1 else "")


class Trace:
    """Of one card: the fullest, if there are several."""

    def __init__(
        self, ask: Callable[[Transform], Cost], source: Source, rules: PoolRules, shared: bool, gpus: int
    ) -> None:
        self.pool, self.target, self.setup, self.gpus = Pool(rules), source.name, source.setup, gpus
        self._ask, self._shared = ask, shared
        self._areas: dict[Hashable, Block] = {}
        self._kept: dict[Hashable, Cost] = {}
        self.plans: dict[Hashable, Cost] = {}
        """Every plan that was made."""
        self.executed: list[Cost] = []
        self.plan_bytes = 0
        self.notes: list[str] = []

    def part_of_batch(self, t: Transform) -> Transform:
        """What one card transforms, if each takes whole members of the batch."""
        if self.gpus == 1:
            return t
        batch_axes = [axis for axis in slowest_first(t) if axis not in t.axes]
        if not batch_axes:
            raise CannotRunError(
                "here only a batch can be shared among cards, and this transform has none; "
                "use the front end heffte-slabs or heffte-pencils, or on cuFFT raw",
                "unknown",
            )
        axis = next((axis for axis in batch_axes if t.shape[axis] > 1), batch_axes[0])
        self.notes.append(f"each card takes whole members of the batch, along axis {axis}")
        return t.reshaped(largest_part(t.shape, {axis: self.gpus}))

    def price(self, t: Transform) -> Cost:
        cost = self._ask(t)
        if cost.status != "ok":
            raise CannotRunError(cost.reason or cost.status, cost.status)
        if cost.work_bytes is None:
            raise CannotRunError(f"{cost.target} has no work areas; ask about a GPU", "unknown")
        return cost

    def _area(self, cost: Cost, prefix: str = "") -> Block:
        return self.pool.allocate(cost.work_bytes or 0, prefix + _area_name(cost.transform), cost.work_basis or "")

    def run_with_borrowed_area(self, cost: Cost, key: Hashable = None) -> None:
        """The area comes from the allocator for this one execution."""
        self.plans[key or cost.transform] = cost
        self.executed.append(cost)
        self.plan_bytes = max(self.plan_bytes, cost.work_bytes or 0)
        self.pool.free(self._area(cost))

    def keep_plan(self, key: Hashable, cost: Cost, most: int | None = None) -> None:
        """The plan holds its area until `most` others have been used since. A shared area only grows."""
        self._kept[key] = self.plans[key] = self._kept.pop(key, cost)
        size = cost.work_bytes or 0
        if not self._shared:
            if key not in self._areas:
                self._areas[key] = self._area(cost)
            size = sum(kept.work_bytes or 0 for kept in self._kept.values())
        elif size > self.plan_bytes:
            if self._areas:
                self.pool.free(self._areas["shared"])
            self._areas["shared"] = self._area(cost, "shared ")
        self.plan_bytes = max(self.plan_bytes, size)
        if most and len(self._kept) > most:
            del self._kept[oldest := next(iter(self._kept))]
            if not self._shared:
                self.pool.free(self._areas.pop(oldest))

    def finish(self, given: Block, result: Block) -> None:
        """Name the call's result, and drop it with the input."""
        if result is not given:
            result.name = OUTPUT
            self.pool.free(result)
        self.pool.free(given)
