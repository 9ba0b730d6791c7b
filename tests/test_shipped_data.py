"""What no shipped survey may hold; and the accuracy and coverage of cuFFT's. rocFFT's are in test_rocfft_data.py."""

import gzip
import json
import re

import pytest

from fftatlas.lengths import smooth_between
from fftatlas.measure.validation import advice_errors
from fftatlas.records.catalog import SHIPPED_DATA
from fftatlas.records.manifest import EXPERIMENTS
from fftatlas.records.rows import read_rows, table_path
from fftatlas.sources.model import MODEL_FILE, fit, stored_model
from fftatlas.sources.recorded import Recorded
from fftatlas.units import MIB


@pytest.fixture(scope="module")
def tables(cufft):
    return {name: read_rows(table_path(cufft.folder, name)) for name in EXPERIMENTS}


@pytest.fixture(scope="module")
def model(cufft, tables):
    """Fitted now, so that the figures below are those of today's code."""
    return fit(cufft, tables)


def test_work_areas_of_smooth_sides(model):
    accuracy = model.work_accuracy["7-smooth sides"]
    assert accuracy.shapes >= 1000
    assert accuracy.within >= 0.995


def test_work_areas_of_any_sides(model):
    accuracy = model.work_accuracy["other sides"]
    assert accuracy.shapes >= 1000
    assert accuracy.within >= 0.97
    assert accuracy.too_low <= 0.005


def test_times_of_smooth_sides_and_large_arrays(model):
    accuracy = model.time_accuracy["smooth and large"]
    assert model.time.probe_bytes == 256 * MIB
    assert accuracy.shapes >= (350 if model.times_from else 500)
    assert accuracy.median <= 0.05
    assert accuracy.p95 <= 0.15


def test_times_of_small_arrays_or_any_sides(model):
    accuracy = model.time_accuracy["small or rough"]
    assert accuracy.shapes >= (250 if model.times_from else 300)
    assert accuracy.median <= 0.20


def test_advice_is_near_the_best_and_never_much_worse_than_next_fast_len(cufft, model):
    errors = advice_errors(Recorded(cufft, model))
    assert len(errors) >= 30
    assert errors["over_best"].mean() <= 1.03
    assert errors["over_next_fast_len"].max() <= 1.05


def test_a_quirk_is_kept_only_where_the_survey_shows_it(cufft, model):
    quirks = dict.fromkeys(("11.3.3", "12.0.0", "12.1.0"), (True, True, True))
    quirks |= {"10.9.0": (True, False, True), "12.5.0": (False, False, False)}
    if (version := cufft.manifest.setup.library_version) not in quirks:
        pytest.skip("this version's quirks are not listed")
    assert (model.work.minds_rough_batch, model.work.keeps_c2r_buffer, model.work.refuses_wide_rough) == quirks[version]


def test_held_out_times_do_not_shape_the_model(cufft, tables, model):
    assert fit(cufft, tables | {"validation": []}).time.tables == model.time.tables


def test_the_stored_work_model_equals_a_refit(shipped):
    stored, model = stored_model(shipped), fit(shipped)
    assert stored, f"{MODEL_FILE} is stale; run fftatlas.sources.model.refit"
    assert stored.work == model.work
    assert stored.work_accuracy == model.work_accuracy
    assert {key: tuple(figures) for key, figures in stored.measured.items()} == model.measured


def test_the_stored_time_model_equals_a_refit(cufft, model):
    stored = stored_model(cufft)
    assert stored.time.plan_seconds == model.time.plan_seconds
    # Least squares may differ in its last digits from one linear-algebra library to another.
    assert stored.time.tables == {name: pytest.approx(t, rel=1e-3, abs=1e-16) for name, t in model.time.tables.items()}
    assert {name: fitted.weights for name, fitted in stored.time.residuals.items()} == {
        name: pytest.approx(fitted.weights, abs=0.01) for name, fitted in model.time.residuals.items()
    }
    assert stored.time_accuracy == {name: pytest.approx(a, abs=1e-3) for name, a in model.time_accuracy.items()}


@pytest.mark.parametrize("precision", ["single", "double"])
def test_every_length_is_covered(model, precision):
    for role in ("contiguous c2c", "contiguous r2c", "contiguous c2r", "strided c2c"):
        assert model.work.tables[f"{role} {precision}"].keys() >= set(range(2, 8193))
    for role in ("contiguous c2c", "contiguous r2c", "contiguous c2r", "outer c2c"):
        assert model.time.tables[f"{role} {precision} in"].keys() >= set(smooth_between(2, 8192, 13))


def test_a_sample_agreed_with_numpy(tables):
    checked = [row for row in tables["times"] if row.check_error is not None]
    assert {row.status for row in checked} == {"ok"}
    assert len({(row.case.transform.kind, row.case.transform.precision) for row in checked}) == 9


def test_nothing_identifies_the_machine(shipped):
    tables = [read_rows(table_path(shipped.folder, name)) for name in shipped.manifest.experiments]
    manifest = (shipped.folder / "manifest.json").read_text()
    assert json.loads(manifest)["setup"].keys() == {
        *("card", "multiprocessors", "memory_bytes", "l2_bytes", "architecture"),
        *("driver", "runtime", "library", "library_version"),
    }
    reasons = {row.reason or "" for rows in tables for row in rows}
    text = " ".join([manifest, *reasons, gzip.decompress((shipped.folder / MODEL_FILE).read_bytes()).decode()])
    assert not re.search(r"(?i)host|uuid|GPU-[0-9a-f]{8}|/(home|root|tmp|users)/", text)


def test_shipped_data_stays_under_15_mb():
    assert sum(path.stat().st_size for path in SHIPPED_DATA.rglob("*")) < 15_000_000
