"""How large a survey is: sized to the card, and smaller when quick or on a CPU."""

from __future__ import annotations

from dataclasses import dataclass

from fftatlas.lengths import smooth_between
from fftatlas.records.manifest import Setup
from fftatlas.sources.work_model import LONGEST_FUSED
from fftatlas.units import MIB


@dataclass(frozen=True)
class Scope:
    probe_bytes: int
    """The array on which an axis is timed: much larger than the L2 cache."""
    largest_bytes: int
    """The largest array that is timed, leaving room for an output and a work area."""
    longest: int
    """Lengths up to this are tabulated."""
    full: bool
    """Whether rough, long, half-precision and over-2^31 cases are included."""
    random_shapes: int
    """The unit in which random shapes are counted."""
    seed: str
    """Differs between cards and libraries, so that each is tested on other shapes."""

    @classmethod
    def of(cls, setup: Setup, quick: bool) -> Scope:
        seed = f"{setup.card} {setup.multiprocessors} {setup.library} {setup.library_version}"
        if setup.l2_bytes is None:
            return cls(3 * MIB // 2, 8 * MIB, 16 if quick else 40, False, 3 if quick else 10, seed)
        largest = setup.memory_bytes * 2 // 9
        probe = min(max(256 * MIB, 4 * setup.l2_bytes), largest // 2)
        longest, random_shapes = (1024, 8) if quick else (8192, 100)
        return cls(probe, largest, longest, not quick, random_shapes, seed)

    def smooth_lengths(self) -> list[int]:
        return smooth_between(2, self.longest, 13 if self.full else 7)

    def tabulated_lengths(self) -> list[int]:
        """Those whose work area is asked in each role."""
        if not self.full:
            return self.smooth_lengths()
        return [*range(2, self.longest + 1), *smooth_between(self.longest + 1, LONGEST_FUSED)]

    def precisions(self, *lengths: int) -> tuple[str, ...]:
        has_half = self.full and not any(length & (length - 1) for length in lengths)
        return ("single", "double", "half") if has_half else ("single", "double")
