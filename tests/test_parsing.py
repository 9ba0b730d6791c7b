"""Shapes, axes, dtypes and sizes as people write them."""

import itertools
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fftatlas import InputError
from fftatlas.parsing import parse_axes, parse_bytes, parse_dtype, parse_shape
from fftatlas.units import GIB, MIB, format_bytes, format_seconds

SHAPES = st.lists(st.integers(1, 2000), min_size=1, max_size=4).map(tuple)


@pytest.mark.parametrize(
    ("written", "shape"),
    [
        ("600x768x768", (600, 768, 768)),
        ("600 × 768 × 768", (600, 768, 768)),
        ("(600, 768, 768)", (600, 768, 768)),
        (" [600,768,768] ", (600, 768, 768)),
        ("600 768 768", (600, 768, 768)),
        ("600X768*768", (600, 768, 768)),
        ("600x768^2", (600, 768, 768)),
        ("512^3", (512, 512, 512)),
        ("512**3", (512, 512, 512)),
        ("512³", (512, 512, 512)),
        ("10^3", (10, 10, 10)),
        ("2^28", (2**28,)),
        ("10 x 10^8", (10, 10**8)),
        ("1e6", (10**6,)),
        ("1_000_000", (10**6,)),
        ("(512,)", (512,)),
        (512, (512,)),
        (512.0, (512,)),
        (np.int16(512), (512,)),
        (np.array(512), (512,)),
        (np.array([60_000, 60_000], np.uint16), (60_000, 60_000)),
        ([np.int32(2**20), np.int32(2**20)], (2**20, 2**20)),
        (2**44, (2**44,)),
    ],
    ids=repr,
)
def test_shape_spellings(written, shape):
    parsed = parse_shape(written)
    assert parsed == shape
    assert {type(side) for side in parsed} == {int}


@given(SHAPES, st.sampled_from(["x", " x ", " × ", ",", ", ", " ", "*"]), st.sampled_from(["{}", "({})", "[{}]"]))
def test_any_shape_survives_being_written(shape, separator, brackets):
    assert parse_shape(brackets.format(separator.join(map(str, shape)))) == shape


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("600x0", "at least 1"),
        ((4, -4), "at least 1"),
        ("-2^28", "at least 1"),
        ("600x768.5", "whole number"),
        ((4, 2.5), "whole number"),
        ((True, 4), "whole number"),
        (float("nan"), "whole number"),
        ("1e999", "whole number"),
        (None, "whole number"),
        (np.ones((2, 2), int), "whole number"),
        (b"512", "whole number"),
        ({600, 768}, "no order"),
        ({600: 768}, "whole number"),
        ("", "cannot read"),
        ("600x", "cannot read"),
        ("512^0", "cannot read"),
        ("1,000,000", "thousands"),
        ("1,200x64", "thousands"),
        ((), "1 to 8 sides"),
        ("512^99", "1 to 8 sides"),
        pytest.param(itertools.count(1), "1 to 8 sides", id="endless"),
        (2**44 + 1, "2\\^44"),
        ("9^99", "2\\^44"),
        pytest.param(10**5000, "2\\^44", id="huge"),
        pytest.param([[10**5000]], "whole number", id="nested huge"),
        pytest.param("9" * 5000, "characters", id="long text"),
    ],
)
def test_absurd_shapes_are_refused_in_one_short_line(written, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parse_shape(written)
    assert "\n" not in str(caught.value)
    assert len(str(caught.value)) < 200


@pytest.mark.parametrize("parse", [parse_shape, parse_dtype, parse_bytes, lambda text: parse_axes(text, 3)])
@given(text=st.text(max_size=12) | st.text("0123456789x×^*,.()-_e ²GiB\n", max_size=12))
def test_any_text_is_read_or_refused(parse, text):
    with suppress(InputError):
        assert parse(text) is not None


@pytest.mark.parametrize("written", ["1,2", "-2,-1", "(1, 2)", "1 2", [1, -1], np.array([1, 2]), range(1, 3)], ids=repr)
def test_axes_spellings(written):
    assert parse_axes(written, 3) == (1, 2)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("1,1", "repeats axis 1"),
        ((2, -1), "repeats axis 2"),
        (3, "use -3 to 2"),
        (-4, "use -3 to 2"),
        ("1.5", "whole number"),
        ("last", "whole number"),
        pytest.param("0" + " " * 300 + "7", "200 characters", id="far apart"),
    ],
)
def test_bad_axes(written, cause):
    with pytest.raises(InputError, match=cause):
        parse_axes(written, 3)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Complex64", "complex64"),
        ("complex32", "complex32"),
        ("torch.float16", "float16"),
        ("double", "float64"),
        ("c8", "complex64"),
        (complex, "complex128"),
        (np.float32, "float32"),
        (np.dtype("complex128"), "complex128"),
    ],
)
def test_dtype_spellings(written, name):
    assert parse_dtype(written) == name


@pytest.mark.parametrize("written", ["int32", np.int64, "bfloat16", "complex256", "", 7, "f4,f4", {"names": 1}])
def test_an_unknown_dtype_lists_the_known(written):
    with pytest.raises(InputError, match=r"unknown dtype .*use one of float16.*complex128"):
        parse_dtype(written)


@pytest.mark.parametrize(
    ("written", "count"),
    [
        ("40GiB", 40 * GIB),
        ("40\N{NO-BREAK SPACE}GiB", 40 * GIB),
        ("1.5 tb", 1_500_000_000_000),
        ("4.1GB", 4_100_000_000),
        ("512", 512),
        (8e9, 8 * 10**9),
        (0.8 * GIB, 858_993_459),
    ],
)
def test_memory_sizes(written, count):
    assert parse_bytes(written) == count


@pytest.mark.parametrize("written", ["40G", "lots", "-1GiB", "0GiB", "17TiB", 0, 1.5, float("inf"), None])
def test_bad_memory_sizes(written):
    with pytest.raises(InputError, match="memory size"):
        parse_bytes(written)


def test_figures_are_printed_in_the_largest_unit_that_they_fill():
    assert [format_bytes(count) for count in (0, 1023, 1024, 3 * MIB // 2)] == ["0 B", "1023 B", "1.00 KiB", "1.50 MiB"]
    seconds = (12e-6, 0.0012, 0.1234, 0.9997, 1.0, 4321.0)
    assert list(map(format_seconds, seconds)) == ["12 us", "1.20 ms", "123 ms", "1.00 s", "1.00 s", "4321 s"]
