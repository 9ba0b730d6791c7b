"""The rocFFT adapter: under the HIP test double, which `make hip-double` sets up, and its addresses in NumPy."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import fftatlas as fa
from fftatlas.layout import layout_of
from fftatlas.libraries.limits import rocfft_refusal
from fftatlas.libraries.rocfft import data_layout
from fftatlas.measure import Settings, Survey
from strategies import transforms
from toy_library import TINY, Toy

TESTS = Path(__file__).parent


def under_double(target, *arguments):
    card, _, version = target.partition("/rocfft-")
    python = TESTS.parent / "tools" / "hip_double" / "build" / version / "python"
    if not python.exists():
        stop = pytest.fail if os.environ.get("FFTATLAS_NEEDS_DOUBLE") else pytest.skip
        stop("needs the HIP test double: `make hip-double`, on Debian for x86-64")
    chosen = {"HIP_DOUBLE_PYTHON": sys.executable, "HIP_DOUBLE_CARD": card, "ROCFFT_TARGET": target}
    child = subprocess.run([python, *arguments], env=os.environ | chosen, capture_output=True, text=True, timeout=600)
    assert child.returncode == 0, child.stdout + child.stderr
    return child.stdout


@pytest.mark.parametrize("target", ["mi325x/rocfft-1.0.36", "mi250x/rocfft-1.0.32"])
def test_against_the_real_library(target):
    under_double(target, "-m", "pytest", "-q", "-p", "no:cacheprovider", TESTS / "rocfft_checks.py")


def test_the_notebooks_survey_it(user_data):
    target = "mi300x/rocfft-1.0.36"
    t = fa.Transform((600, 768, 768), axes=(1, 2))
    shipped = fa.cost(t, target)
    words = "-m fftatlas survey --library rocfft --no-timing --quick --json"
    (info,) = json.loads(under_double(target, *words.split()))
    assert (info["name"], info["shipped"], info["manifest"]["basis"]) == (target, False, "planned")
    assert min(accuracy["within"] for accuracy in info["work_accuracy"].values()) > 0.9
    assert fa.cost(t, target).work_bytes == shipped.work_bytes
    assert fa.cost(replace(t, dtype="complex32"), target).status == "unknown"


class ToyRocfft(Toy):
    def describe(self):
        return replace(super().describe(), library="rocfft")


def test_a_survey_with_times_fits_both_models(user_data):
    survey = Survey(Settings(), ToyRocfft, TINY)
    survey.work_areas()
    survey.times()
    cost = fa.cost(fa.Transform((999, 10, 12), axes=(1, 2)), survey.name)
    assert cost.work_bytes is not None
    assert (cost.time_basis, cost.seconds > 0) == ("modelled", True)


@given(transforms(st.integers(2, 6), 3), st.booleans())
def test_strides_and_distance_are_numpys(t, is_input):
    layout = layout_of(t)
    assume(t.order == "C" and layout.style != "contiguous" and layout.dims == t.shape)
    assume(not rocfft_refusal(t, layout))
    array = np.empty(t.input_shape if is_input else t.output_shape, np.uint8)
    _, strides, distance = data_layout(layout, real=t.kind == ("r2c" if is_input else "c2r"))
    assert list(strides) == [array.strides[axis] for axis in reversed(t.axes)]
    assert distance.value == array.strides[max(set(range(array.ndim)) - set(t.axes))]
