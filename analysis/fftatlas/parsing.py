"""Shapes, axes, dtypes and sizes as people write them."""

import math
import operator
import re
import reprlib
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from fftatlas.errors import InputError

MAX_DIMENSIONS = 8
MAX_ELEMENTS = 2**44
MAX_TEXT = 200
DTYPES = ("float16", "float32", "float64", "complex32", "complex64", "complex128")

_SHAPE_HINT = "write it like 600x768x768, (600, 768, 768) or 512^3"
_BYTE_UNITS = {"": 1, "b": 1} | {
    f"{prefix}{suffix}": base ** (power + 1)
    for power, prefix in enumerate("kmgt")
    for suffix, base in (("b", 1000), ("ib", 1024))
}


def quoted(value: object) -> str:
    """A user's value, short and on one line, for an error message."""
    try:
        return " ".join(reprlib.repr(value).split())
    except ValueError:  # Python will not print an integer of thousands of digits.
        return "a huge number"


def short(value: Any, what: str) -> Any:
    """The value, unless it is text too long to be worth parsing."""
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise InputError(f"{what} is over {MAX_TEXT} characters long, the limit; pass the value alone")
    return value


def whole_number(value: Any, what: str) -> int:
    """An int from a Python or NumPy integer, a whole float, or the text of one."""
    if type(value) is int:
        return value
    try:
        if not isinstance(value, bool):
            number: Any = float(value) if isinstance(value, str) else value
            return int(number) if isinstance(value, str | float) and number.is_integer() else operator.index(number)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be a whole number, not {quoted(value)}")


def count_in(value: Any, what: str, least: int, most: int) -> int:
    if not least <= (count := whole_number(value, what)) <= most:
        raise InputError(f"{what} must be from {least} to {most}, not {quoted(value)}")
    return count


def true_or_false(value: Any, what: str) -> bool:
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise InputError(f"{what} must be True or False, not {quoted(value)}")
    return bool(value)


def one_of(value: object, choices: Sequence[str], what: str) -> str:
    """The choice that `value` names, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.strip().lower() == choice.lower():
            return choice
    raise InputError(f"unknown {what} {quoted(value)}; use one of {', '.join(choices)}")


def _items(value: Any) -> list[Any]:
    """Enough of a sequence to tell whether it is too long, or a lone value as a list."""
    is_sequence = isinstance(value, Iterable) and not isinstance(value, bytes | dict) and getattr(value, "ndim", 1) > 0
    return list(islice(value, MAX_DIMENSIONS + 1)) if is_sequence else [value]


def _sides_in_text(text: str) -> list[Any]:
    body = short(text, "the shape").strip().lower().replace("**", "^").replace("²", "^2").replace("³", "^3")
    body = re.sub(r"\s*\^\s*", "^", body.strip("()[] ").rstrip(", "))
    terms = re.split(r"\s*[x×*]\s*" if re.search("[x×*]", body) else r"\s*,\s*|\s+", body)
    sides: list[Any] = []
    for term in terms:
        match = re.fullmatch(r"(-?\d[\d_]*(?:\.\d+)?(?:e\d+)?)(?:\^([1-9]\d?))?", term)
        if not match or re.match(r"0\d", term):
            raise InputError(f"cannot read the shape {quoted(text)}; {_SHAPE_HINT}, with no thousands separators")
        side, exponent = whole_number(match[1], "a side"), int(match[2] or 1)
        is_power = exponent > 3 and side <= 10  # 2^28 is one long side, and 512^3 is a cube.
        sides += [side * abs(side) ** (exponent - 1)] if is_power else [side] * exponent
    return sides


def parse_shape(shape: Any) -> tuple[int, ...]:
    if isinstance(shape, set | frozenset):
        raise InputError("a set has no order, so it cannot be a shape; use a tuple")
    items = _sides_in_text(shape) if isinstance(shape, str) else _items(shape)
    if not 1 <= len(items) <= MAX_DIMENSIONS:
        raise InputError(f"a shape has 1 to {MAX_DIMENSIONS} sides; merge neighbouring batch axes if it has more")
    sides = tuple([whole_number(side, "a side") for side in items])
    if min(sides) < 1:
        raise InputError(f"a side must be at least 1, not {quoted(min(sides))}")
    if math.prod(sides) > MAX_ELEMENTS:
        raise InputError("the shape has more than 2^44 elements, the limit; ask about the part that one card holds")
    return sides


def parse_axes(axes: Any, ndim: int, what: str = "axes") -> tuple[int, ...]:
    """Distinct axes counted from zero, in the order given."""
    items = re.findall(r"[^\s,()\[\]]+", short(axes, what)) if isinstance(axes, str) else _items(axes)
    found: list[int] = []
    for item in items:
        axis = whole_number(item, f"each of {what}")
        if not -ndim <= axis < ndim:
            raise InputError(f"{what} names axis {quoted(axis)} of a {ndim}-D shape; use {-ndim} to {ndim - 1}")
        if axis % ndim in found:
            raise InputError(f"{what} repeats axis {axis % ndim}; name each axis once")
        found.append(axis % ndim)
    return tuple(found)


def parse_dtype(dtype: Any) -> str:
    """The name of a floating-point dtype, from anything that NumPy takes, or a PyTorch dtype."""
    name = str(short(dtype, "dtype")).strip().lower().rpartition(".")[2]
    if name not in DTYPES:
        import numpy as np

        try:
            name = np.dtype(dtype).name
        except (TypeError, ValueError, SyntaxError):
            name = str(dtype)
    return one_of(name, DTYPES, "dtype")


def parse_bytes(size: Any, least: int = 1) -> int:
    """A number of bytes, or text such as `40GiB` or `1.5 TB`."""
    if isinstance(size, str):
        match = re.fullmatch(r"(\d{1,20}(?:\.\d{1,20})?)\s*([a-z]*)", size.strip().lower())
        if not (match and match[2] in _BYTE_UNITS):
            raise InputError(f"cannot read the memory size {quoted(size)}; write it like 40GiB or 80GB")
        count = round(float(match[1]) * _BYTE_UNITS[match[2]])
    elif isinstance(size, float) and 1024 < size < math.inf:  # A share of a card. A small one, as 1.5, lacks its unit.
        count = round(size)
    else:
        count = whole_number(size, "a memory size in bytes")
    if not least <= count <= MAX_ELEMENTS:
        raise InputError(f"a memory size must be from 1 byte to 16 TiB, not {quoted(size)}")
    return count
