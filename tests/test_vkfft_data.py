"""The shipped survey of VkFFT, its model's rules, and the advice that sets it beside cuFFT."""

import json
import shutil
from dataclasses import replace
from itertools import product

import pytest

import fftatlas as fa
from fftatlas.advice.rivals import is_cheaper
from fftatlas.layout import layout_of
from fftatlas.lengths import smooth_between
from fftatlas.measure.scope import Scope
from fftatlas.measure.validation import advice_errors
from fftatlas.measure.vkfft_sweeps import time_cases
from fftatlas.records.catalog import match_targets
from fftatlas.records.manifest import write_manifest
from fftatlas.records.rows import Case, Row, read_rows, table_path, write_rows
from fftatlas.sources.accuracy import TimeAccuracy
from fftatlas.sources.model import fit
from fftatlas.sources.recorded import Recorded
from fftatlas.sources.vkfft_work import VkfftWorkModel
from fftatlas.transform import KINDS

ON, T = "h200/vkfft", fa.Transform
CUBE = T((600, 768, 768), inplace=True)


@pytest.fixture(scope="module")
def target():
    return match_targets(ON)[0]


@pytest.fixture(scope="module")
def tables(target):
    return {name: read_rows(table_path(target.folder, name)) for name in target.manifest.experiments}


def made_up_row(case):
    """Each axis takes one pass at 4 TB/s, and half as much again if 3 divides its length."""
    t = case.transform
    passes = sum(1.5 if t.shape[axis] % 3 == 0 else 1 for axis in t.axes)
    return Row(case, plan_seconds=0.1, samples_seconds=[passes * t.array_bytes / 2e12])


@pytest.fixture
def timed(target, user_data):
    """The shipped survey with a quick one's times, made up, in the user's folder."""
    folder = shutil.copytree(target.folder, user_data / "h200" / target.folder.name)
    rows = [made_up_row(case) for case in time_cases(Scope.of(target.manifest.setup, quick=True))]
    write_rows(table_path(folder, "times"), rows)
    experiments = target.manifest.experiments | {"times": {"rows": len(rows), "seconds": 0, "quick": True}}
    write_manifest(folder, replace(target.manifest, experiments=experiments, copy_bytes_per_second=4e12))


def test_the_rules_give_the_buffers_that_they_were_not_fitted_to(target, tables):
    model = fit(target, tables).work
    rows = [row for row in tables["validation"] + tables["times"] if row.work_bytes is not None]
    found = [(model.predict(layout_of(row.case.transform)), row.work_bytes) for row in rows]
    assert sum(bool(size) for _, size in found) > 100
    assert sum(work.bytes == size for work, size in found) > 0.99 * len(found)
    assert all(work.bytes is None or work.bytes >= size for work, size in found)


def test_every_smooth_length_is_timed(target, tables):
    found = fit(target, tables).time.tables
    roles = [*(f"contiguous {kind}" for kind in KINDS), "outer c2c", "outer dct2"]
    for role, precision in product(roles, ("single", "double")):
        assert found[f"{role} {precision} in"].keys() >= set(smooth_between(2, 8192))


def test_times_and_advice_hold_on_shapes_that_they_were_not_fitted_to(target, tables):
    model = fit(target, tables)
    assert model.time_accuracy["smooth and large"].shapes >= 200
    assert model.time_accuracy["smooth and large"].median <= 0.05
    assert model.time_accuracy["small or rough"].median <= 0.2
    assert advice_errors(Recorded(target, model))["over_next_fast_len"].max() <= 1.05


def test_a_sample_of_each_kind_agreed_with_numpy(tables):
    checked = [row for row in tables["times"] if row.check_error is not None]
    assert {(row.case.transform.kind, row.status) for row in checked} == {(kind, "ok") for kind in KINDS}


@pytest.mark.parametrize(
    "t",
    [
        T((600, 768, 640)),
        T((400, 500, 720), axes=(1, 2), kind="r2c"),
        T((400, 540, 512), axes=(1, 2), kind="dct2", inplace=True),
    ],
    ids=str,
)
def test_time_is_a_sum_over_axes(timed, t):
    assert fa.cost(t, ON).seconds == pytest.approx(made_up_row(Case("", t)).seconds, rel=0.02)


def test_between_the_thresholds_it_is_a_bound(tables):
    t = T((64, 10240), axes=1, kind="dct2")
    coarse = [row for row in tables["work_areas"] if not 8192 < max(row.case.transform.shape) < 16384]
    assert VkfftWorkModel.fit(coarse).predict(layout_of(t))[1:3] == (2 * t.array_bytes, True)
    assert fa.cost(t, ON).work_bytes == 0


def test_a_device_that_breaks_the_rules_gets_bounds_for_large_primes(tables):
    rows = tables["work_areas"]
    free = next(row for row in rows if row.case.sweep == "rough" and not row.work_bytes)
    model = VkfftWorkModel.fit([*rows, free._replace(work_bytes=free.case.transform.array_bytes)])
    assert model.predict(layout_of(T((64, 17 * 64), axes=1))).is_bound
    assert model.predict(layout_of(T((64, 16 * 64), axes=1)))[1:3] == (0, False)


@pytest.mark.parametrize(
    ("t", "status", "remedy"),
    [
        (T(64, "complex32"), "unknown", "use single precision"),
        (T((2**21, 1024), axes=1), "unknown", "split the array"),
        (T(2**28), "unknown", "use a shorter side"),
        (T(2**24 + 43), "unknown", "use a shorter side, or 16796160"),
        (T((8, 8, 8, 8)), "unknown", "ask about three"),
        (T((8, 4), axes=0, kind="r2c"), "refused", "put the batch first"),
    ],
    ids=str,
)
def test_what_is_not_covered_has_no_figures(t, status, remedy):
    cost = fa.cost(t, ON)
    assert (cost.status, cost.work_bytes, cost.seconds) == (status, None, None)
    assert remedy in cost.reason


def test_a_length_with_no_timed_kin_has_no_time(timed):
    cost = fa.cost(T((64, 2**18), axes=1), ON)
    assert (cost.work_arrays, cost.seconds, cost.time_basis) == (1, None, None)


def test_a_middle_axis_is_one_plan():
    assert not any("runs 400 times" in note for note in fa.cost(T((400, 512, 320), axes=1), ON).notes)


def test_only_the_raw_front_end_calls_it():
    t = T((64, 2**16), axes=1)
    assert fa.footprint(t, ON, front_end="raw").peak_bytes == 3 * t.array_bytes
    assert "does not call VkFFT" in fa.footprint(t, ON, front_end="torch").reason


def test_a_bare_card_or_toolkit_still_means_cufft():
    assert all("/cufft-" in fa.cost(CUBE, on).target for on in ("h200", "h200/cuda-13.0"))


def test_advice_names_the_other_library_where_it_is_faster():
    advice = fa.advise(CUBE, "h200", max_growth=0)
    assert advice.other_library == fa.cost(CUBE, ON)
    assert advice.other_library.seconds < advice[0].seconds / 1.1
    assert "cheaper on h200/vkfft" in repr(advice)
    assert fa.advise(CUBE, ON, max_growth=0).other_library is None


def test_it_works_the_other_way_round():
    assert "/cufft-" in fa.advise(T((8000, 4374), axes=1), ON, max_growth=0).other_library.target


def test_with_no_times_it_is_named_only_for_memory(target, user_data):
    folder = shutil.copytree(target.folder, user_data / "h200" / target.folder.name)
    experiments = {name: done for name, done in target.manifest.experiments.items() if name != "times"}
    write_manifest(folder, replace(target.manifest, experiments=experiments))
    assert fa.advise(CUBE, "h200", max_growth=0).other_library is None
    assert fa.advise(CUBE, "h200", max_growth=0, objective="memory").other_library.is_free


def test_the_other_library_keeps_to_the_limits():
    other = fa.advise(T((600, 701, 701)), "h200", fixed=0, equal=(1, 2), max_growth=0.03).other_library
    first, second, third = other.transform.shape
    assert first == 600
    assert 701 <= second == third <= 722


def test_where_only_the_other_library_fits_the_error_says_so():
    for t, memory in ((CUBE, "6GiB"), (T((64, 1000), axes=1, kind="dct2"), None)):
        with pytest.raises(fa.InputError, match=r"or ask h200/vkfft-\S+, where one does"):
            fa.advise(t, "h200", max_growth=0, memory=memory)


@pytest.mark.parametrize("on", ["mi325x", "a40", ["h200", "mi325x"]], ids=str)
def test_no_other_library_is_named_off_that_card(on):
    assert fa.advise(CUBE, on, max_growth=0, objective="memory").other_library is None


@pytest.mark.parametrize(
    ("seconds", "arrays", "objective", "cheaper"),
    [
        (0.9, 1, "time", True),
        (0.95, 1, "time", False),
        (1.0, 0, "time", True),
        (1.05, 0, "time", False),
        (3.0, 0, "memory", True),
        (0.5, 2, "memory", False),
        (None, 0, "time", False),
    ],
)
def test_cheaper_means_by_a_tenth(seconds, arrays, objective, cheaper):
    best = fa.Cost(CUBE, "a", work_bytes=CUBE.array_bytes, work_basis="modelled", seconds=1.0)
    assert is_cheaper(replace(best, seconds=seconds, work_bytes=arrays * CUBE.array_bytes), best, objective) == cheaper


def test_a_gain_in_time_must_pass_the_errors_of_the_models():
    best = fa.Cost(
        CUBE, "a", work_bytes=0, work_basis="modelled", seconds=1.0, time_accuracy=TimeAccuracy(99, 0.1, 0.3)
    )
    assert [is_cheaper(replace(best, seconds=1 / gain), best, "time") for gain in (1.25, 1.35)] == [False, True]


def test_the_command_tells_it_in_words_and_json(command):
    words = "advise 600x768x768 --inplace --max-growth 0 --objective memory --on"
    assert "Cheaper on h200/vkfft" in command(f"{words} h200").out
    assert json.loads(command(f"{words} h200 --json").out)["other_library"]["work_bytes"] == 0
    assert json.loads(command(f"{words} {ON} --json").out)["other_library"] is None
