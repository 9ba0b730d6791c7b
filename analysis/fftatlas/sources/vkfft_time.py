"""VkFFT's time for any shape. One plan reaches every axis, and an axis is either contiguous or strided."""

import math
from collections.abc import Hashable
from functools import cached_property, partial

from fftatlas.layout import Layout
from fftatlas.lengths import roughness
from fftatlas.sources.length_table import LengthTable
from fftatlas.sources.time_model import TableKey, TimeModel, farness, misalignment, table_name
from fftatlas.sources.vkfft_work import LARGEST_RADIX, Route, Schedulers
from fftatlas.transform import REAL_BYTES

_LONGEST_IN_TWO = 2**22
_LARGE_RADIX_COST = 1.1
"""Timed lengths with a factor of 11 or 13 mostly took 0.95 to 1.25 times what their neighbours did."""


def _families(length: int, route: Route) -> list[Hashable]:
    """From the closest kin to the most distant. A length with none of them has no time."""
    kernels = route.split + (route.length > _LONGEST_IN_TWO)
    way = route.algorithm, kernels, route.halved
    return [(*way, roughness(length) > LARGEST_RADIX), way, (route.algorithm, route.split)]


class _Table(LengthTable):
    def _estimate(self, length: int) -> float:
        return super()._estimate(length) * (_LARGE_RADIX_COST if 7 < roughness(length) <= LARGEST_RADIX else 1)


class VkfftTimeModel(TimeModel):
    times_axes_alone = True

    @cached_property
    def _schedulers(self) -> Schedulers:
        return Schedulers(self.work_tables)

    def table(self, key: TableKey) -> LengthTable:
        if key not in self._lookups:
            role, kind, precision, _ = key
            scheduler = self._schedulers[kind == "dct2", precision]
            route = partial(scheduler.route, strided=role != "contiguous", real=kind in ("r2c", "c2r"))
            self._lookups[key] = _Table(
                self.tables.get(table_name(key), {}),
                families=lambda length: _families(length, route(length)),
                size=lambda length: route(length).length * (1 + route(length).halved),
            )
        return self._lookups[key]

    def axis_seconds(self, layout: Layout, inplace: bool) -> list[float]:
        kind, precision, dims = layout.kind, layout.precision, layout.dims
        outer_kind = "dct2" if kind == "dct2" else "c2c"
        element = REAL_BYTES[precision] * (1 if kind == "dct2" else 2)
        strides, seconds = layout.strides(real=False), []
        for axis, route, lines in self._schedulers.axes(layout):
            if axis not in layout.axes:
                continue
            if axis == len(dims) - 1:
                rate = self.table(("contiguous", kind, precision, inplace))[dims[axis]]
            else:
                rate, stride = self.table(("outer", outer_kind, precision, True))[dims[axis]], strides[axis] * element
                for role, weight in (
                    ("outer misaligned", misalignment(stride, element)),
                    ("outer far", farness(stride)),
                ):
                    if weight:
                        rate *= (self.table((role, outer_kind, precision, True))[route.length] or 1) ** weight
            seconds.append(lines * dims[axis] * rate / layout.loops)
        return seconds if all(seconds) else [0.0]

    def residual_inputs(self, layout: Layout, inplace: bool, summed: float) -> tuple[str, float, list[float]]:
        element = REAL_BYTES[layout.precision] * (2 if layout.kind == "c2c" else 1)
        size, rank = math.prod(layout.dims) * element, len(layout.lengths)
        if not summed or (layout.style == "contiguous" and size >= self.probe_bytes):
            return "", summed, []
        smallness = max(0.0, math.log2(self.probe_bytes / size))
        passes = summed / (2 * size * self.copy_seconds_per_byte)
        point = [
            0.06 * smallness,
            0.13 * math.log2(passes + 0.1),
            0.08 * rank,
            0.06 * (layout.kind == "dct2"),
            0.06 * (layout.precision == "double"),
            0.05 * min(7, math.log2(layout.dims[-1] * element)),
        ]
        family = "contiguous" if layout.style == "contiguous" else "strided"
        return family, summed + self.launch_seconds * rank * min(1.0, smallness), point
