"""Transform: the one description of a problem."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from fftatlas.errors import InputError
from fftatlas.parsing import one_of, parse_axes, parse_dtype, parse_shape, true_or_false
from fftatlas.units import format_shape

KINDS = ("c2c", "r2c", "c2r", "dct2")
REAL_DTYPE = {"half": "float16", "single": "float32", "double": "float64"}
COMPLEX_DTYPE = {"half": "complex32", "single": "complex64", "double": "complex128"}
REAL_BYTES = {"half": 2, "single": 4, "double": 8}
_PRECISION = {dtype: name for table in (REAL_DTYPE, COMPLEX_DTYPE) for name, dtype in table.items()}


def input_dtype(kind: str, precision: str) -> str:
    return (REAL_DTYPE if kind in ("r2c", "dct2") else COMPLEX_DTYPE)[precision]


@dataclass(frozen=True, init=False)
class Transform:
    """An FFT over some axes of an array; the other axes are its batch.

    Args:
        shape: The whole array in real space, for `c2r` too: a sequence, or text such as `"512^3"`.
        dtype: The input's, with `complex32` for half precision. Double precision by default.
        axes: The transformed axes; all by default.
        kind: `c2c` (a real input is promoted, as `fftn` does), `r2c`, `c2r` or `dct2`.
        inplace: Whether the output overwrites the input.
        order: `C`, or `F` for Fortran and Julia.

    Real kinds halve the last of `axes` (the first with `order="F"`), and pad it when in place:

    >>> t = Transform("8x100", "float32", axes=-1, kind="r2c", inplace=True)
    >>> t.input_shape, t.output_shape
    ((8, 102), (8, 51))
    """

    shape: tuple[int, ...]
    dtype: str
    axes: tuple[int, ...]
    kind: str
    inplace: bool
    order: str

    def __init__(
        self,
        shape: Any,
        dtype: Any = None,
        axes: Any = None,
        kind: str = "c2c",
        inplace: bool = False,
        order: str = "C",
    ) -> None:
        shape = parse_shape(shape)
        kind = one_of(kind, KINDS, "kind")
        dtype = input_dtype(kind, "double") if dtype is None else parse_dtype(dtype)
        axes = tuple(range(len(shape))) if axes is None else parse_axes(axes, len(shape))
        if not axes:
            raise InputError("axes is empty; name at least one axis, or leave it out to transform all")
        if kind != "c2c" and dtype != (expected := input_dtype(kind, _PRECISION[dtype])):
            raise InputError(f"dtype is the input's, and the input of {kind} is not {dtype}; use {expected}")
        inplace, order = true_or_false(inplace, "inplace"), one_of(order, ("C", "F"), "order")
        vars(self).update(shape=shape, dtype=dtype, axes=axes, kind=kind, inplace=inplace, order=order)

    @classmethod
    def trusted(
        cls,
        shape: tuple[int, ...],
        dtype: str,
        axes: tuple[int, ...],
        kind: str,
        inplace: bool,
        order: str = "C",
    ) -> Transform:
        """Skip the checks, for values that are already in normal form."""
        made = object.__new__(cls)
        vars(made).update(shape=shape, dtype=dtype, axes=axes, kind=kind, inplace=inplace, order=order)
        return made

    def reshaped(self, shape: tuple[int, ...]) -> Transform:
        """The same transform of another array of as many axes."""
        return Transform.trusted(shape, self.dtype, self.axes, self.kind, self.inplace, self.order)

    def transposed(self, order: tuple[int, ...]) -> Transform:
        """The same transform of the array that `transpose(order)` and a copy would give."""
        shape, axes = tuple(self.shape[axis] for axis in order), tuple(map(order.index, self.axes))
        axes = tuple(sorted(axes)) if self.halved_axis is None else axes
        return Transform.trusted(shape, self.dtype, axes, self.kind, self.inplace, self.order)

    @property
    def precision(self) -> str:
        """`half`, `single` or `double`."""
        return _PRECISION[self.dtype]

    @property
    def contiguous_axis(self) -> int:
        return len(self.shape) - 1 if self.order == "C" else 0

    @property
    def halved_axis(self) -> int | None:
        if self.kind not in ("r2c", "c2r"):
            return None
        return self.axes[-1 if self.order == "C" else 0]

    def _stored_shape(self, real: bool) -> tuple[int, ...]:
        axis = self.halved_axis
        if axis is None or (real and not self.inplace):
            return self.shape
        half = self.shape[axis] // 2 + 1
        return (*self.shape[:axis], 2 * half if real else half, *self.shape[axis + 1 :])

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self._stored_shape(real=self.kind == "r2c")

    @property
    def output_shape(self) -> tuple[int, ...]:
        return self._stored_shape(real=self.kind == "c2r")

    @property
    def array_bytes(self) -> int:
        """The size of the spectrum, the larger of input and output. Work areas are told in multiples of it."""
        numbers = math.prod(self._stored_shape(real=False)) * (1 if self.kind == "dct2" else 2)
        return numbers * REAL_BYTES[self.precision]

    @property
    def data_bytes(self) -> int:
        """The arrays that the library reads and writes: one in place, or else two."""
        array_bytes = self.array_bytes
        if self.inplace:
            return array_bytes
        if self.halved_axis is None:
            return 2 * array_bytes
        return array_bytes + math.prod(self.shape) * REAL_BYTES[self.precision]

    def __str__(self) -> str:
        axes = ",".join(map(str, self.axes))
        place = "in place" if self.inplace else "out of place"
        order = ", Fortran order" if self.order == "F" else ""
        return f"{self.kind} of {format_shape(self.shape)} {self.dtype} over axes {axes}, {place}{order}"
