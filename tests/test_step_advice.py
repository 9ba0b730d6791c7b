"""advise(workload="step"), on a made-up study whose answers are known, and on the shipped ones."""

import itertools
import json
from dataclasses import asdict

import pytest
from typer.testing import CliRunner

import fftatlas as fa
from fftatlas.cli import app
from fftatlas.gpu.tiles import Tile
from fftatlas.lengths import smooth_between
from fftatlas.records.catalog import match_targets
from fftatlas.records.studies import Study, study_path, write_study

ON = "h200/cufft-12.0.0"
RATE = 1e-13  # Seconds a byte: quicker than any real pass.


def price(shape, axes=(1, 2), on=ON, dtype="complex128"):
    return fa.advise(fa.Transform(shape, dtype, axes), on, max_growth=0, workload="step")[0]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("FFTATLAS_DATA", str(tmp_path))

    def write(records):
        setup = asdict(match_targets(ON)[0].manifest.setup)
        write_study(study_path(tmp_path / ON, "step_passes"), Study(records, {"setup": setup}))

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


def test_a_damaged_study_is_named(store):
    store([{"length": 720}])
    with pytest.raises(fa.DataError, match="step_passes.parquet is damaged"):
        price((600, 720, 720))


def test_a_card_with_no_study_says_so_and_shows_no_borrowed_time():
    step = price((60, 720, 720), on="a100")
    assert step.seconds is None
    assert any("no study of the step" in note for note in step.notes)
    assert fa.next_cheap_len(701, "a100", rank=2, workload="step") in smooth_between(701, 876, 13)


@pytest.mark.parametrize(
    ("transform", "on", "workload", "words"),
    [
        (fa.Transform((64, 64), "float32", kind="r2c"), ON, "step", "complex data, not r2c"),
        (fa.Transform((64, 64), "float32"), ON, "step", "complex data, not float32"),
        (fa.Transform((64, 64), order="F"), ON, "step", "C order"),
        (fa.Transform((8, 8, 8, 8)), ON, "step", "1 to 3 axes"),
        (fa.Transform((64, 64)), "mi300x", "step", "needs an NVIDIA card"),
        (fa.Transform((64, 64)), ON, "steps", "transform, step"),
    ],
)
def test_what_is_no_step_is_refused(transform, on, workload, words):
    with pytest.raises(fa.InputError, match=words):
        fa.advise(transform, on, workload=workload)


@pytest.mark.parametrize("on", ["h100/cufft-11.3.3", "h100/cufft-12.0.0", ON])
def test_a_shipped_study_serves_each_toolkit_of_its_card(on):
    step = price((600, 720, 720), on=on)
    assert len(step.notes) == 1
    assert step.work_bytes == 0
    assert step.seconds < 2 * fa.cost(step.transform, on).seconds


def test_several_targets_are_each_priced_as_a_step():
    both = price((600, 720, 720), on=["h100/cufft-12.0.0", ON])
    assert [each.seconds for each in both.each] == [price((600, 720, 720), on=e.target).seconds for e in both.each]


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("shape", [(30, 2336, 709), (1, 403, 510, 680), (2, 246, 543, 385)])
def test_the_search_comes_near_the_best_7_smooth_shape(shape, dtype):
    axes = range(1, len(shape))
    every = itertools.product(*(smooth_between(side, side * 9 // 8) for side in shape[1:]))
    best = min(price((shape[0], *sides), axes, dtype=dtype).seconds for sides in every)
    assert fa.advise(fa.Transform(shape, dtype, axes), ON, workload="step")[0].seconds < 1.04 * best


def test_the_commands_take_the_workload(store):
    store([record(750, dict.fromkeys((16, 32, 64), 1)), record(750, {0: 1}, rows=True, fused=False)])
    options = ["--on", ON, "--workload", "step"]
    assert CliRunner().invoke(app, ["next-cheap-len", "701", "--rank", "2", *options]).output == "750\n"
    found = CliRunner().invoke(app, ["advise", "600x701x701", "--axes", "1,2", "--json", *options]).output
    assert json.loads(found)["costs"][0]["transform"]["shape"] == [600, 750, 750]
