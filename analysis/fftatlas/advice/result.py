"""Advice: what `advise` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, overload

from fftatlas.sources.cost import Cost
from fftatlas.units import format_shape

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = (
    "seconds",
    "time_basis",
    "work_bytes",
    "work_arrays",
    "work_basis",
    "memory_bytes",
    "axis_order",
    "target",
)


@dataclass(frozen=True, repr=False)
class Advice(Sequence[Cost]):
    """A sequence of the costs of shapes that can run, best first."""

    costs: list[Cost]
    asked: Cost
    """The shape that was asked about."""
    next_fast_len: Cost
    """The shape that CuPy's `next_fast_len` gives."""
    objective: str
    notes: tuple[str, ...] = ()
    """How the shapes were ordered where a target has no times."""
    other_library: Cost | None = None
    """The best shape of another library surveyed on this card, if that clearly saves time or memory."""

    @overload
    def __getitem__(self, index: int) -> Cost: ...
    @overload
    def __getitem__(self, index: slice) -> list[Cost]: ...
    def __getitem__(self, index: int | slice) -> Cost | list[Cost]:
        return self.costs[index]

    def __len__(self) -> int:
        return len(self.costs)

    def __repr__(self) -> str:
        shapes = ", ".join(format_shape(cost.transform.shape) for cost in self.costs[:3])
        if other := self.other_library:
            shapes += f"; cheaper on {other.target}: {format_shape(other.transform.shape)}"
        return f"<Advice on {self.asked.target}, {len(self)} shapes by {self.objective}: {shapes}>"

    def speedup_over(self, other: Cost, index: int = 0) -> float | None:
        """How many times faster than `other` the best shape is, or the one at `index`."""
        seconds = self.costs[index].seconds
        return other.seconds / seconds if other.seconds and seconds else None

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(
            {"shape": cost.transform.shape, "axes": cost.transform.axes}
            | {name: getattr(cost, name) for name in _COLUMNS}
            | {
                "speedup_over_asked": self.speedup_over(self.asked, index),
                "speedup_over_next_fast_len": self.speedup_over(self.next_fast_len, index),
            }
            for index, cost in enumerate(self.costs)
        )
