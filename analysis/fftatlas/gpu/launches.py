"""The grids and arguments of step.cu's two kernels. Nothing here needs a card."""

import math
from typing import Any, NamedTuple

import numpy as np

from fftatlas.gpu.routes import Pass
from fftatlas.parsing import MAX_DIMENSIONS
from fftatlas.transform import REAL_DTYPE, Transform
from fftatlas.units import MIB

_WALK = np.dtype([("sides", "i8", MAX_DIMENSIONS), ("strides", "i8", MAX_DIMENSIONS)])
_CACHED_BYTES = 4 * MIB  # A kernel this small stays in the card's cache while the array streams by.
_NEIGHBOURS = 16  # Tiles that run side by side, so that memory is read in long runs.
_LONGEST_X, _LONGEST_YZ = 2**31 - 1, 2**16 - 1


class Launch(NamedTuple):
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared_bytes: int
    arguments: tuple[Any, ...]
    """Those between the two addresses and the scale."""


def _walk(sides: list[int], strides: list[int]) -> Any:
    """Neighbouring axes are merged where they can be, since each costs a division."""
    merged: list[list[int]] = []
    for side, stride in zip(reversed(sides), reversed(strides), strict=True):
        if merged and stride == merged[-1][0] * merged[-1][1]:
            merged[-1][0] *= side
        elif side > 1:
            merged.append([side, stride])
    walk = np.zeros(1, _WALK)
    for d, (side, stride) in enumerate(merged):
        walk["sides"][0, d], walk["strides"][0, d] = side * (d + 1 < len(merged)), stride
    return walk


def launch_of(transform: Transform, each: Pass, kernel_strides: tuple[int, ...]) -> Launch:
    """`kernel_strides` are in bytes, and 0 along an axis over which the kernel is broadcast."""
    sides, strides, tile = list(transform.shape), list(kernel_strides), each.tile
    if tile is None:
        size = math.prod(sides)
        return Launch(
            (min(-(-size // 1024), _LONGEST_X), 1, 1), (256, 1, 1), 0, (_walk(sides, strides), np.uint64(size))
        )
    axis = each.axes[0]
    repeats = 1
    if (
        tile.element_bytes * math.prod(side for side, stride in zip(sides, strides, strict=True) if stride)
        > _CACHED_BYTES
    ):
        shared = next((a for a in range(axis) if strides[a]), axis)
        repeats = min(math.prod(sides[:shared]), _LONGEST_YZ)
    del sides[axis]
    along, lines = strides.pop(axis), math.prod(sides)
    period = -(-lines // (tile.columns * repeats))
    across = min(period, _LONGEST_X if repeats == 1 else max(_NEIGHBOURS, -(-period // _LONGEST_YZ)))
    counts = map(np.uint64, (lines, math.prod(sides[axis:]), period))
    return Launch(
        (across, repeats, -(-period // across)),
        (tile.lanes, tile.threads // tile.lanes, 1),
        tile.shared_bytes,
        (_walk(sides, strides), np.int64(along), *counts),
    )


def scale_of(transform: Transform, each: Pass, inverse: bool) -> Any:
    """The pass that multiplies also normalises. To any other, the scale gives the direction."""
    length = math.prod(transform.shape[axis] for axis in transform.axes)
    return np.dtype(REAL_DTYPE[transform.precision]).type(1 / length if each.multiplies else -1 if inverse else 1)
