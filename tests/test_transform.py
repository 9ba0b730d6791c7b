"""Transform: its defaults, its sizes and what it refuses."""

import math
import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fftatlas import InputError, Transform
from strategies import transforms

SMALL = transforms(st.integers(1, 7))


def test_the_default_is_a_double_c2c_over_all_axes():
    assert Transform("4x6") == Transform((4, 6), "complex128", (0, 1), "c2c", False, "C")
    assert Transform("4x6", kind="r2c").dtype == "float64"


def test_spellings_of_one_problem_are_equal_and_hash_alike():
    plain = Transform((600, 768, 768), "complex64", (1, 2), "c2c", True, "C")
    numpy = Transform(np.array([600, 768, 768]), np.complex64, (np.int8(-2), -1), "C2C", np.True_, "c")
    assert {plain} == {numpy}
    assert repr(plain) == repr(numpy)


@given(SMALL)
def test_it_survives_pickling_and_replace(t):
    assert pickle.loads(pickle.dumps(t)) == replace(t) == t


def test_it_is_frozen_and_replace_checks_again():
    t = Transform(8)
    with pytest.raises(FrozenInstanceError):
        t.shape = (9,)
    with pytest.raises(InputError):
        replace(t, shape=(0,))


@given(SMALL)
def test_out_of_place_sizes_are_numpys(t):
    t = replace(t, inplace=False)
    real_space = np.ones(t.shape, t.dtype if t.kind != "c2r" else np.zeros(1, t.dtype).real.dtype)
    forward = np.fft.fftn if t.kind == "c2c" else np.fft.rfftn
    spectrum = forward(real_space, axes=t.axes if t.order == "C" else t.axes[::-1])
    given_array, result = (spectrum, real_space) if t.kind == "c2r" else (real_space, spectrum)
    assert (t.input_shape, t.output_shape) == (given_array.shape, result.shape)
    assert (t.array_bytes, t.data_bytes) == (spectrum.nbytes, spectrum.nbytes + real_space.nbytes)


@given(SMALL)
def test_in_place_the_input_fills_the_one_array(t):
    t = replace(t, inplace=True)
    assert math.prod(t.input_shape) * np.dtype(t.dtype).itemsize == t.array_bytes == t.data_bytes


@pytest.mark.parametrize(("side", "padded"), [(1, 2), (2, 4), (7, 8), (8, 10)])
def test_in_place_padding(side, padded):
    assert Transform((3, side), kind="r2c", inplace=True).input_shape == (3, padded)
    assert Transform((side, 3), kind="c2r", inplace=True, order="F").output_shape == (padded, 3)


def test_a_real_input_is_promoted_and_half_precision_is_four_bytes():
    assert Transform(100, "float32").array_bytes == 800
    assert Transform(128, "complex32").array_bytes == 512
    assert Transform(100, "float64", kind="dct2").array_bytes == 800


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axes": ()}, "axes is empty"),
        ({"kind": "fft"}, "use one of c2c, r2c, c2r, dct2"),
        ({"kind": "r2c", "dtype": "complex64"}, "use float32"),
        ({"kind": "c2r", "dtype": "float64"}, "use complex128"),
        ({"order": "K"}, "use one of C, F"),
        ({"inplace": "no"}, "True or False"),
        ({"inplace": np.ones(2, bool)}, "True or False"),
    ],
)
def test_refusals_name_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        Transform((4, 6), **options)


def test_it_prints_as_it_was_understood():
    t = Transform("512^2", "float32", -1, "r2c", True, "F")
    assert str(t) == "r2c of 512x512 float32 over axes 1, in place, Fortran order"
    assert t.contiguous_axis == 0
