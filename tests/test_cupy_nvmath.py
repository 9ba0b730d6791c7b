"""The ledger under CuPy 14.3, whose `cupy.fft` goes through nvmath."""

import os
from dataclasses import asdict
from functools import partial

import pandas as pd
import pytest

import fftatlas as fa
from fftatlas.ledger.footprint import HOLES
from fftatlas.ledger.front_ends import NVMATH
from fftatlas.ledger.front_ends.cupy_nvmath import needs_copy
from fftatlas.ledger.trace import Call
from fftatlas.measure.studies import allocators
from fftatlas.measure.studies.findings import ledger_against_peaks
from fftatlas.records.catalog import match_targets
from fftatlas.records.studies import Study, study_path, write_study
from fftatlas.units import MIB

ON = "h200/cuda-13.0"
MIDDLE_C2R = fa.Transform((512, 256, 768), "complex64", axes=1, kind="c2r")


def nvmath_notes(ledger):
    return [note for note in ledger.notes if "nvmath" in note]


@pytest.mark.parametrize(
    ("shape", "dtype", "axes", "copies"),
    [
        ((4, 6, 8), "complex64", (0,), False),
        ((4, 6, 8), "complex64", (1,), True),
        ((1, 6, 8), "complex64", (1,), False),
        ((4, 6, 8), "complex64", (0, 1), False),
        ((4, 6, 8), "complex64", (0, 2), False),
        ((4, 6, 8), "float32", (1, 2), True),
    ],
)
def test_an_array_is_copied_where_cupy_14_3_and_nvmath_1_1_copy_it(shape, dtype, axes, copies):
    assert needs_copy(Call.of(fa.Transform(shape, dtype, axes, "c2c")), axes) == copies


def test_a_call_that_nvmath_copies_twice_fits_only_with_room_for_both():
    ledger = fa.footprint(MIDDLE_C2R, ON, front_end="cupy")
    assert ledger.peak_bytes == pytest.approx(3 * MIDDLE_C2R.array_bytes, rel=0.01)
    assert "1.51 GiB" in nvmath_notes(ledger)[0]
    rooms = (ledger.needed_bytes + int(arrays * MIDDLE_C2R.array_bytes) for arrays in (0.5, 1.1))
    assert [fa.footprint(MIDDLE_C2R, ON, front_end="cupy", memory=room).fits for room in rooms] == [False, True]


@pytest.mark.parametrize(
    ("shape", "dtype", "axes", "kind", "measured"),
    [
        ((261, 12, 12, 356), "complex64", (1, 2), "c2r", 294360064),
        ((1065, 14, 8, 20), "complex128", (1,), "c2r", 103603712),
        ((6462, 28, 14), "complex128", (2,), "c2r", 107115008),
        ((810, 405, 14), "complex64", (0, 1, 2), "c2r", 78733824),
        ((252, 14, 7, 292), "complex64", (0, 1), "c2c", 173070848),
        ((80, 3750, 14), "complex64", (0, 1, 2), "c2c", 100800512),
        ((177, 9, 17, 51), "complex128", (3,), "c2c", 66295808),
        ((29, 1563, 39), "complex128", (0, 1, 2), "c2c", 84853760),
    ],
)
def test_an_inverse_with_a_short_side_does_not_fit_in_less_than_it_took(shape, dtype, axes, kind, measured):
    """The peaks are an H100's, under CuPy 14.3 and CUDA 13.0."""
    ask = partial(fa.footprint, fa.Transform(shape, dtype, axes, kind), "h100/cuda-13.0", front_end="cupy")
    outside = sum(row.bytes for row in ask().rows if not row.in_peak and row.name != HOLES)
    assert [ask(memory=outside + room).fits for room in (measured - MIB, 2 * measured)] == [False, True]


def test_max_batch_leaves_room_for_both_copies():
    batch = fa.max_batch(MIDDLE_C2R, ON, front_end="cupy", memory="16GiB")
    assert 0.9 < 4 * MIDDLE_C2R.reshaped((batch, 256, 768)).array_bytes / 2**34 < 1


@pytest.mark.parametrize(
    ("t", "on", "shared"),
    [
        (MIDDLE_C2R, ON, True),
        (MIDDLE_C2R, "mi300x", False),
        (MIDDLE_C2R.reshaped((512, 243, 768)), ON, False),
        (fa.Transform((4099, 4096), "complex64", axes=0, inplace=True), ON, False),
    ],
)
def test_calls_that_stay_on_cupys_own_plans_are_not_held_to_it(t, on, shared):
    ledger = fa.footprint(t, on, front_end="cupy", shared=shared)
    assert (ledger.status, nvmath_notes(ledger)) == ("ok", [])


@pytest.mark.parametrize(("name", "accelerators"), [("cupy", "cub"), (NVMATH, "cub,nvmath")])
def test_the_study_chooses_the_route_before_it_opens_cupy(monkeypatch, name, accelerators):
    monkeypatch.setenv("CUPY_ACCELERATORS", "cutensor")
    monkeypatch.setattr(allocators, "Cupy", lambda *_: os.environ["CUPY_ACCELERATORS"])
    assert allocators.open_front_end(name, 0, None) == accelerators


def test_a_studied_call_is_compared_with_the_ledger_of_its_own_route():
    rows = pd.DataFrame(asdict(MIDDLE_C2R) | {"front_end": name, "peak_bytes": 1} for name in ("cupy", NVMATH))
    rows.attrs["on"] = ON
    arrays = ledger_against_peaks(rows)["predicted"] / MIDDLE_C2R.array_bytes
    assert list(arrays) == pytest.approx([3, 4], rel=0.01)


@pytest.mark.parametrize("larger", ["cupy", NVMATH])
def test_the_ledger_leaves_room_for_the_larger_routes_library(user_data, larger):
    records = [
        {"front_end": name, "part": part, "shape": [64], "outside_bytes": mib * MIB}
        for name in ("cupy", NVMATH)
        for part, mib in (("context", 500), ("call", 900 if name == larger else 600))
    ]
    (target,) = match_targets("h200/cufft-12.0.0")
    path = study_path(user_data / target.name, "front_ends")
    write_study(path, Study(records, {"setup": asdict(target.manifest.setup)}))
    rows = {row.name: row.bytes for row in fa.footprint(MIDDLE_C2R, ON, front_end="cupy").rows}
    assert (rows["context"], rows["library and kernels"]) == (500 * MIB, 400 * MIB)
