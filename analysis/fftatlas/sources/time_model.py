"""The time of any shape: a launch cost plus a sum over axes, each at its length's measured rate in its role."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import ClassVar

from fftatlas.layout import Layout
from fftatlas.lengths import ROUGH, roughness
from fftatlas.sources.length_table import CufftLengthTable, LengthTable
from fftatlas.sources.residual import Residual
from fftatlas.sources.work_model import NARROW_INDEX_LIMIT
from fftatlas.transform import REAL_BYTES

LONGEST_DIRECT = 8192
"""Beyond this, a real axis is its complex half plus an extra, since only c2c is timed at every length."""
STEPS = "steps of "
"""Before a table's name: the seconds that each prime power adds."""
_NEAR_BITS, _FAR_BITS = 11.5, 19.5
_UNPAIRED_EXTRA = 0.7
"""Odd real lines run in pairs across the batch, and a member with no partner costs this much more."""
_UNTIMED_FAR_EXTRA = 0.12
"""A length with a factor of 11 or 13 is not timed at a far stride, where it loses more than its neighbours do."""
_MISALIGNMENT = {4: 1.0, 8: 1.0, 16: 0.7, 32: 0.05}


def farness(stride_bytes: int) -> float:
    """From 0 where an axis's elements share pages of memory, to 1 where each has its own."""
    return min(1.0, max(0.0, (math.log2(stride_bytes) - _NEAR_BITS) / (_FAR_BITS - _NEAR_BITS)))


def misalignment(stride_bytes: int, element_bytes: int) -> float:
    """From 0 where rows start on whole memory sectors, to 1 where the stride is an odd number of elements."""
    alignment = stride_bytes & -stride_bytes
    return 1.0 if alignment == element_bytes and alignment < 32 else _MISALIGNMENT.get(alignment, 0.0)


def spectrum_elements(layout: Layout) -> int:
    *outer, last = layout.lengths
    return layout.batch * math.prod(outer) * (last if layout.kind == "c2c" else last // 2 + 1)


def plan_family(layout: Layout) -> str:
    return f"{layout.kind} {len(layout.lengths)} {max(map(roughness, layout.lengths)) == ROUGH}"


TableKey = tuple[str, str, str, bool]
"""Role, kind, precision, in place."""


def table_name(key: TableKey) -> str:
    return f"{key[0]} {key[1]} {key[2]} {'in' if key[3] else 'out'}"


@dataclass
class TimeModel:
    times_axes_alone: ClassVar[bool] = False
    """Whether the survey times an outer axis with no inner one. Its misaligned and far tables then hold factors."""
    tables: dict[str, dict[int, float]]
    """By `table_name` and length: seconds an element, or for squares and cubes measured over summed time."""
    launch_seconds: float
    copy_seconds_per_byte: float
    probe_bytes: int
    plan_seconds: dict[str, float]
    residuals: dict[str, Residual]
    work_tables: dict[str, dict[int, int]] = field(default_factory=dict, metadata={"stored": False})
    _lookups: dict[TableKey, LengthTable] = field(default_factory=dict, init=False, metadata={"stored": False})

    def table(self, key: TableKey) -> LengthTable:
        if key not in self._lookups:
            role, kind, precision, _ = key
            work_role = "contiguous" if role in ("contiguous", "real extra") else "strided"
            work = self.work_tables.get(f"{work_role} {kind} {precision}", {})
            values, steps = (self.tables.get(prefix + table_name(key), {}) for prefix in ("", STEPS))
            self._lookups[key] = CufftLengthTable(values, steps, work, by_parity=kind != "c2c")
        return self._lookups[key]

    def forget_lookups(self) -> None:
        """Call after changing `tables`."""
        self._lookups.clear()

    def complex_half_rate(self, precision: str, length: int) -> float:
        """Seconds a real element of the complex transform inside a real one."""
        return self.table(("contiguous", "c2c", precision, False))[length if length % 2 else length // 2] / 2

    def _contiguous_rate(self, kind: str, precision: str, inplace: bool, length: int) -> float:
        if kind != "c2c" and length > LONGEST_DIRECT:
            return (
                self.complex_half_rate(precision, length) + self.table(("real extra", kind, precision, inplace))[length]
            )
        return self.table(("contiguous", kind, precision, inplace))[length]

    def _outer_rate(self, precision: str, inplace: bool, length: int, stride: int) -> float:
        element = 2 * REAL_BYTES[precision]
        rate = self.table(("outer", "c2c", precision, inplace))[length]
        floor = rate / 2
        if weight := farness(stride * element):
            rate += weight * self.table(("outer far", "c2c", precision, inplace))[length]
            if precision == "single" and 7 < roughness(length) <= 13:
                rate *= 1 + _UNTIMED_FAR_EXTRA * weight
        if weight := misalignment(stride * element, element):
            rate += weight * self.table(("outer misaligned", "c2c", precision, inplace))[length]
        return max(rate, floor)

    def _is_fused(self, role: str, kind: str, precision: str, length: int) -> bool:
        return self.work_tables.get(f"{role} {kind} {precision}", {}).get(length) == 0

    def _interleaved_rate(self, layout: Layout, inplace: bool) -> float:
        kind, precision, length = layout.kind, layout.precision, layout.lengths[-1]
        if kind != "c2c" and length > LONGEST_DIRECT:
            half = self.table(("interleaved", "c2c", precision, False))[length if length % 2 else length // 2]
            return half / 2 + self.table(("real extra", kind, precision, False))[length]
        if kind == "c2c" and self._is_fused("strided", kind, precision, length):
            return self._outer_rate(precision, inplace, length, layout.batch)
        return self.table(("interleaved", kind, precision, False))[length]

    def axis_seconds(self, layout: Layout, inplace: bool) -> list[float]:
        """For each transformed axis, outermost first, in one execution."""
        kind, precision, (*outer, last) = layout.kind, layout.precision, layout.lengths
        spectrum, strides = spectrum_elements(layout), layout.strides(real=False)
        seconds = []
        moves = kind == "c2c" and not inplace  # Only the first axis of a c2c writes to the other array.
        for length, axis in zip(outer, layout.axes, strict=False):
            seconds.append(spectrum * self._outer_rate(precision, not moves, length, strides[axis]))
            moves = False
        inplace = inplace if kind != "c2c" else not moves
        rate = self._contiguous_rate(kind, precision, inplace, last)
        if layout.style == "interleaved":
            rate = self._interleaved_rate(layout, inplace) or rate
        elif layout.style == "pitched" and kind == "c2c" and not self._is_fused("pitched", kind, precision, last):
            rate = max(rate, self.table(("outer", kind, precision, True))[last])
        elif kind != "c2c" and last % 2 and not self._is_fused("contiguous", kind, precision, last):
            rate *= 1 + _UNPAIRED_EXTRA * (layout.batch % 2) / layout.batch
        return [*seconds, layout.batch * math.prod(layout.lengths) * rate]

    def summed_seconds(self, layout: Layout, inplace: bool) -> float:
        """Before the residual."""
        seconds, lengths = sum(self.axis_seconds(layout, inplace)), layout.lengths
        if len(lengths) > 1 and min(lengths) == max(lengths) and layout.style == "contiguous":
            name = table_name(("square" if len(lengths) == 2 else "cube", layout.kind, layout.precision, inplace))
            seconds *= self.tables.get(name, {}).get(lengths[0], 1.0)
        return layout.loops * seconds

    def residual_inputs(self, layout: Layout, inplace: bool, summed: float) -> tuple[str, float, list[float]]:
        """The layout's family, its time before the residual, and its place among the family's shapes."""
        element = 2 * REAL_BYTES[layout.precision]
        size, rank = spectrum_elements(layout) * element, len(layout.lengths)
        if layout.style == "contiguous" and size >= self.probe_bytes:
            return "", summed, []
        passes = summed / (2 * size * layout.loops * self.copy_seconds_per_byte)
        smallness = max(0.0, math.log2(self.probe_bytes / size))
        *outer, last = layout.lengths
        fused = self._is_fused(layout.style, layout.kind, layout.precision, last) and all(
            self._is_fused("strided", "c2c", layout.precision, length) for length in outer
        )
        # Each feature is scaled by how much it matters, so that distance means unlikeness.
        point = [
            0.06 * smallness,
            0.13 * math.log2(passes + 0.1),
            0.08 * rank,
            0.06 * (layout.kind != "c2c"),
            0.02 * (layout.kind == "c2r"),
            0.06 * (element == 16),
            0.03 * inplace,
            0.015 * math.log2(last),
            0.2 * (max(map(roughness, layout.lengths)) > 7),
            0.2 * fused,
        ]
        family = layout.style if layout.style != "interleaved" or rank > 1 else "strided"
        if layout.style != "contiguous":
            row_bits = math.log2(layout.batch * element)
            point += [
                0.05 * min(7, row_bits) + 0.015 * min(12, row_bits),
                0.025 * min(26, math.log2(size / layout.batch)),
                0.02 * misalignment(layout.batch * element, element),
                0.03 * (layout.loops > 1),
            ]
        floor = layout.loops * self.launch_seconds * rank * min(1.0, smallness)
        return family, summed + floor, point

    def _runs_untimed_kernels(self, layout: Layout) -> bool:
        """A rough length that was timed as one kernel takes several past 2^31 elements, if it can be planned there."""
        if spectrum_elements(layout) <= NARROW_INDEX_LIMIT:
            return False
        *outer, last = layout.lengths
        lengths = (*outer, last if layout.kind == "c2c" or last % 2 else last // 2)
        return any(roughness(n) == ROUGH and self._is_fused("contiguous", "c2c", layout.precision, n) for n in lengths)

    def predict(self, layout: Layout, inplace: bool) -> float | None:
        is_timed = table_name(("contiguous", layout.kind, layout.precision, inplace)) in self.tables
        if not is_timed or self._runs_untimed_kernels(layout):
            return None
        family, seconds, point = self.residual_inputs(layout, inplace, self.summed_seconds(layout, inplace))
        residual = self.residuals.get(family)
        return seconds * math.exp(residual(point)) if residual else seconds
