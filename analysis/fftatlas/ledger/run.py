"""Run: the transforms and arrays that a ledger is drawn up for."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

from fftatlas.errors import InputError
from fftatlas.parsing import parse_bytes, parse_shape, quoted, short
from fftatlas.transform import Transform
from fftatlas.units import MIB

MAX_ENTRIES = 256
MAX_GPUS = 2**16
Shape = tuple[int, ...]


class Array(NamedTuple):
    """One of the user's other arrays. One given only by its size has no shape."""

    name: str
    shape: Shape
    element_bytes: int

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.element_bytes


def element_bytes(dtype: Any) -> int:
    import numpy as np

    name = str(short(dtype, "dtype")).strip().lower().removeprefix("torch.")
    if name in ("complex32", "bfloat16"):
        return 4 if name == "complex32" else 2
    try:
        found = np.dtype(dtype if isinstance(dtype, type) else name)
    except (TypeError, ValueError, SyntaxError):
        found = np.dtype(object)
    if found.kind not in "biufc":
        raise InputError(f"unknown dtype {quoted(dtype)}; use a NumPy name, such as float32 or int64")
    return found.itemsize


def largest_part(shape: Shape, parts: Mapping[int, int]) -> Shape:
    """When some axes are each cut into so many parts, as evenly as can be."""
    return tuple(-(-side // parts.get(axis, 1)) for axis, side in enumerate(shape))


def slowest_first(t: Transform) -> range:
    return range(len(t.shape))[:: 1 if t.order == "C" else -1]


def _is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and isinstance(getattr(value, "shape", None), tuple) and len(value.shape) > 0


def _is_shape_and_dtype(value: Any) -> bool:
    """Rather than two arrays or sizes."""
    if not (isinstance(value, tuple | list) and len(value) == 2):
        return False
    second = value[1].strip() if isinstance(value[1], str) else value[1]
    is_size = isinstance(second, Real) or (isinstance(second, str) and not second[:1].isalpha())
    return not (is_size or _is_array(second) or isinstance(second, tuple | list))


def _is_bare_shape(value: Any) -> bool:
    """Rather than a tuple of sizes in bytes, which nobody counts when they are all so small."""
    return isinstance(value, tuple) and bool(value) and all(isinstance(n, Integral) and int(n) < MIB for n in value)


def _array(name: str, value: Any) -> Array:
    if _is_array(value):
        value = tuple(value.shape), value.dtype
    if _is_shape_and_dtype(value):
        return Array(name, parse_shape(value[0]), element_bytes(value[1]))
    if _is_bare_shape(value):
        raise InputError(f"the array {quoted(value)} has no dtype; give (shape, dtype), or a size such as '1.5GiB'")
    return Array(name, (), parse_bytes(value, least=0))


def parse_arrays(arrays: Any) -> tuple[Array, ...]:
    """One, a list or a dict by name; each a size, an array, or a `(shape, dtype)` pair."""
    if arrays is None:
        return ()
    if _is_shape_and_dtype(arrays) or _is_bare_shape(arrays) or not isinstance(arrays, Mapping | list | tuple):
        arrays = {"other arrays": arrays}
    if len(arrays) > MAX_ENTRIES:
        raise InputError(f"there are over {MAX_ENTRIES} arrays, the limit; give the total size of the small ones")
    named = arrays.items() if isinstance(arrays, Mapping) else ((f"array {n}", v) for n, v in enumerate(arrays, 1))
    return tuple(_array(str(name), value) for name, value in named)


def parse_entries(transforms: Any) -> tuple[Transform, ...]:
    entries = tuple(transforms[: MAX_ENTRIES + 1]) if isinstance(transforms, list | tuple) else (transforms,)
    if not 1 <= len(entries) <= MAX_ENTRIES or not all(isinstance(entry, Transform) for entry in entries):
        raise InputError(f"give a Transform, or a list of 1 to {MAX_ENTRIES}; pass Transform(shape, dtype)")
    return entries


@dataclass(frozen=True)
class Run:
    """The entries run one after another, again and again, while the arrays stay."""

    entries: tuple[Transform, ...]
    on: str | None
    front_end: str
    shared: bool
    arrays: tuple[Array, ...]
    memory_bytes: int | None
    """What the process may take; by default, the whole card."""
    max_work_bytes: int | None
    """A caller's cap on the work areas."""
    gpus: int
    """How many cards share it. The two limits above are each card's."""

    def held_bytes(self, array: Array) -> int:
        """On one card. An array shaped like a transform's is cut along its slowest axis; any other is held whole."""
        for t in self.entries if self.gpus > 1 else ():
            if array.shape in (t.shape, t.input_shape, t.output_shape):
                slowest = next((axis for axis in slowest_first(t) if t.shape[axis] > 1), 0)
                return array._replace(shape=largest_part(array.shape, {slowest: self.gpus})).bytes
        return array.bytes

    @property
    def least_bytes(self) -> int:
        """What it holds in any front end: the largest transform's array, and the others."""
        return max(t.array_bytes for t in self.entries) // self.gpus + sum(map(self.held_bytes, self.arrays))

    def resized(self, old: Shape, new: Shape) -> Run:
        """Whatever has the old shape takes the new. Other arrays follow those sides that plainly changed."""
        pairs = set(zip(old, new, strict=True))
        sides = {before: after for before, after in pairs if [side for side, _ in pairs].count(before) == 1}
        entries = tuple(t.reshaped(new) if t.shape == old else t for t in self.entries)
        arrays = tuple(
            array._replace(shape=new if array.shape == old else tuple(sides.get(side, side) for side in array.shape))
            for array in self.arrays
        )
        return replace(self, entries=entries, arrays=arrays)
