"""advise(workload="step"), on made-up studies whose answers are known."""

import itertools
import json
import random
import re
from dataclasses import asdict
from pathlib import Path

import pytest

import fftatlas as fa
from fftatlas.advice.step import Steps
from fftatlas.gpu.tiles import Tile
from fftatlas.lengths import smooth_between
from fftatlas.records.catalog import match_targets
from fftatlas.records.studies import Study, study_path, write_study
from fftatlas.sources.lookup import source_for

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "step_passes.ipynb"
ON = "h200/cufft-12.0.0"
RATE = 1e-13  # Seconds a byte: quicker than any real pass.


def price(shape, axes=(1, 2), on=ON, dtype="complex128"):
    return fa.advise(fa.Transform(shape, dtype, axes), on, max_growth=0, workload="step")[0]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("FFTATLAS_DATA", str(tmp_path))

    def write(records, on=ON):
        setup = asdict(match_targets(on)[0].manifest.setup)
        write_study(study_path(tmp_path / on, "step_passes"), Study(records, {"setup": setup}))

    return write


def record(length, rates, rows=False, fused=True, columns=4):
    tile = Tile(900, "double", rows, fused, (length,), 1, 0, columns, 64)
    return tile._asdict() | {"alignments": list(rates), "seconds_per_byte": [RATE * each for each in rates.values()]}


def test_a_step_is_its_best_tile_at_its_alignment_between_two_cufft_passes(store):
    store([record(720, {16: 9, 64: 1}), record(720, {16: 3, 64: 2}, columns=8)])
    for row, rate in ((1024, 1), (729, 3)):
        shape = (600, 720, row)
        rows = fa.cost(fa.Transform(shape, "complex128", 2, inplace=True), ON)
        step = price(shape)
        assert step.seconds == pytest.approx(2 * rows.seconds + rate * RATE * step.transform.array_bytes, rel=0.01)
        assert (step.work_bytes, step.time_basis, step.transform.inplace) == (0, "modelled", True)


def test_the_advice_follows_the_study_and_a_new_study_is_read_at_once(store):
    for length in (720, 750):
        store([record(length, dict.fromkeys((16, 32, 64), 1)), record(length, {0: 1}, rows=True, fused=False)])
        assert fa.next_cheap_len(701, ON, rank=2, workload="step") == length


def test_a_side_that_is_not_recorded_is_priced_with_cufft_and_named(store):
    store([record(750, {64: 1})])
    step = price((600, 720, 720))
    plain = fa.cost(step.transform, ON)
    assert 2 * plain.seconds < step.seconds < 3 * plain.seconds
    assert step.work_bytes == plain.work_bytes > 0
    assert "no pass is recorded at 720, so cuFFT is priced there" in step.notes


@pytest.mark.parametrize("shape", [(30, 5619, 1418), (30, 1695, 3981), (8, 5622, 1835)])
def test_where_nothing_fuses_the_area_is_that_of_the_one_plan_that_the_step_makes(store, shape):
    store([record(750, {64: 1})])
    step = price(shape, dtype="complex64")
    assert step.work_bytes == fa.cost(step.transform, ON).work_bytes >= step.transform.array_bytes


def test_a_route_with_a_work_area_counts_if_it_is_nearly_as_fast(store):
    t = fa.Transform((600, 720, 1024), "complex128", (1, 2), inplace=True)
    rows, whole = fa.cost(fa.Transform(t.shape, t.dtype, 2, inplace=True), ON), fa.cost(t, ON)
    assert rows.work_bytes == 0 < whole.work_bytes
    plain_seconds = 2 * whole.seconds + rows.seconds  # The multiplication is one pass, as the rows are.
    for share, area, basis in ((0.8, 0, "modelled"), (1, whole.work_bytes, "bound")):
        store([record(720, {64: (share * plain_seconds - 2 * rows.seconds) / t.array_bytes / RATE})])
        step = price(t.shape)
        assert step.seconds == pytest.approx(share * plain_seconds, rel=0.01)
        assert (step.work_bytes, step.work_basis) == (area, basis)


def test_a_damaged_study_is_named(store):
    store([{"length": 720}])
    with pytest.raises(fa.DataError, match="parquet is damaged"):
        price((600, 720, 720))


@pytest.mark.parametrize("on", ["a100", "v100", [ON, "a100"]])
def test_a_card_with_no_study_is_told_how_to_record_one(store, on):
    store([record(720, {64: 1})])
    with pytest.raises(fa.InputError, match=r"recorded for [av]100.*papermill") as refusal:
        price((60, 720, 720), on=on)
    assert Path(re.search(r"papermill (.*) out", str(refusal.value))[1]).samefile(NOTEBOOK)


@pytest.mark.parametrize(
    ("transform", "on", "workload", "words"),
    [
        (fa.Transform((64, 64), "float32", kind="r2c"), ON, "step", "complex data, not r2c"),
        (fa.Transform((64, 64), "float32"), ON, "step", "complex data, not float32"),
        (fa.Transform((64, 64), order="F"), ON, "step", "C order"),
        (fa.Transform((8, 8, 8, 8)), ON, "step", "1 to 3 axes"),
        (fa.Transform((64, 64)), "mi300x", "step", "needs an NVIDIA card"),
        (fa.Transform((64, 64)), "h200/vkfft", "step", "with cuFFT, not h200/vkfft"),
        (fa.Transform((64, 64)), ON, "steps", "transform, step"),
    ],
)
def test_what_is_no_step_is_refused(store, transform, on, workload, words):
    store([record(720, {64: 1})])
    with pytest.raises(fa.InputError, match=words):
        fa.advise(transform, on, workload=workload)


def test_a_study_serves_each_toolkit_of_its_card_and_each_target_has_its_own(store):
    store([record(720, {64: 1})])
    store([record(720, {64: 2})], "h100/cufft-12.0.0")
    targets = ["h100/cufft-11.3.3", "h100/cufft-12.0.0", ON]
    for step, rate in zip(price((600, 720, 1024), on=targets).each, (2, 2, 1), strict=True):
        rows = fa.cost(fa.Transform((600, 720, 1024), "complex128", 2, inplace=True), step.target)
        assert step.seconds == pytest.approx(2 * rows.seconds + rate * RATE * step.transform.array_bytes, rel=0.01)


def test_a_card_alone_names_an_older_toolkit_under_which_the_step_needs_more(store):
    store([record(750, {64: 1})], "h100/cufft-12.0.0")
    newest, oldest = (price((8000, 8400), 1, on) for on in ("h100", "h100/cuda-11.8"))
    assert (newest.is_free, oldest.work_arrays) == (True, 1)
    assert any(note.startswith(f"the older {oldest.target} (cuda-11.8) needs more") for note in newest.notes)
    for step in (price((8000, 8400), 1, "h100/cuda-13.5"), price((8000, 1024), 1, "h100")):
        assert not any("older" in note for note in step.notes)


def uneven_study(seed):
    """Passes of 1 to 3 copies of an H200, and up to a third more where they are not aligned."""
    draw, records = random.Random(seed), []
    for length, fused in itertools.product(smooth_between(64, 4096), (False, True)):
        rate = 5 * draw.uniform(1, 1.5) * (1 + fused * draw.random())
        records.append(record(length, {64: rate, 32: 1.05 * rate, 16: draw.uniform(1.1, 1.3) * rate}, fused=fused))
    return records


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [(30, 2336, 709), (1, 403, 510, 680), (2, 246, 543, 385)])
def test_the_search_comes_near_the_best_7_smooth_shape(store, shape, seed):
    store(uneven_study(seed))
    t, steps = fa.Transform(shape, "complex128", range(1, len(shape)), inplace=True), Steps(source_for(ON))
    every = itertools.product(*(smooth_between(side, side * 5 // 4) for side in shape[1:]))
    best = min(steps.estimate(t.reshaped((shape[0], *sides))).seconds for sides in every)
    assert fa.advise(t, ON, workload="step")[0].seconds < 1.04 * best


def test_the_notebook_reads_a_stored_study(store):
    store([each | {"copy_seconds_per_byte": 5 * RATE, "contended": False} for each in uneven_study(0)])
    names = {}
    for cell in json.loads(NOTEBOOK.read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
            names["on"] = ON
    assert names["best"]["passes"].between(1, 4).all()
    assert names["charts"].step_passes(names["best"], "double").to_dict()["datasets"]


def test_the_commands_take_the_workload(store, command, tmp_path):
    store([record(750, dict.fromkeys((16, 32, 64), 1)), record(750, {0: 1}, rows=True, fused=False)])
    assert command(f"next-cheap-len 701 --rank 2 --on {ON} --workload step --data {tmp_path}") == (0, "750\n", "")
    _, found, _ = command(f"advise 600x701x701 --axes 1,2 --json --on {ON} --workload step --data {tmp_path}")
    assert json.loads(found)["costs"][0]["transform"]["shape"] == [600, 750, 750]
    status, _, error = command("next-cheap-len 701 --on a100 --workload step")
    assert (status, "papermill" in error) == (2, True)
