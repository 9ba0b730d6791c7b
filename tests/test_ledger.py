"""footprint and max_batch."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fftatlas as fa
from fftatlas.ledger.front_ends import FRONT_ENDS, ONE_CARD
from fftatlas.ledger.outside import table_bytes
from fftatlas.ledger.pool import Pool
from fftatlas.measure.studies import stored
from fftatlas.measure.studies.findings import ledger_accuracy, ledger_against_peaks, transform_of
from fftatlas.records.catalog import match_targets
from fftatlas.transform import input_dtype
from fftatlas.units import GIB, MIB

front_ends = st.sampled_from(ONE_CARD)


@st.composite
def calls(draw):
    """With a leading batch axis."""
    shape = draw(st.lists(st.integers(2, 1500), min_size=2, max_size=3))
    kind, precision = draw(st.sampled_from(["c2c", "r2c", "c2r"])), draw(st.sampled_from(["single", "double"]))
    return fa.Transform(shape, input_dtype(kind, precision), range(1, len(shape)), kind)


def solprop(n, t=600, **options):
    plans = [fa.Transform((t, n, n), axes=axes, inplace=True) for axes in [(0, 1, 2), (1, 2)] * 2]
    return fa.footprint(plans, "h200", front_end="raw", **options)


def whole_run(n):
    """About three arrays and 1.5 GiB beside the plans; one of the three is the input."""
    return solprop(n, arrays=[((2, 600, n, n), "complex128"), "1.5GiB"], memory="46GiB")


@pytest.mark.parametrize(
    ("n", "plans", "run"),
    [(512, 4.69, 13.20), (640, 14.65, 27.14), (750, 10.06, 26.68), (768, 21.09, 38.46), (800, 11.45, 30.17)],
)
def test_solprops_reported_figures(n, plans, run):
    ledger = whole_run(n)
    assert ledger.plan_bytes / GIB == pytest.approx(plans, abs=0.01)
    assert ledger.peak_bytes / GIB == pytest.approx(run, rel=0.005)
    assert ledger.fits is True


def test_solprop_does_not_fit_at_864():
    assert whole_run(864).fits is False


def test_sharing_reverses_the_ranking_of_768_and_900():
    assert round(solprop(768, shared=True).plan_bytes / GIB, 2) == 5.27
    assert solprop(900).plan_bytes < solprop(768).plan_bytes
    assert solprop(900, shared=True).plan_bytes > solprop(768, shared=True).plan_bytes


@pytest.mark.parametrize("front_end", ["cupy", "torch", "jax", "jax-jit"])
def test_peaks_are_those_measured(front_end):
    accuracy = ledger_accuracy(ledger_against_peaks(stored("front_ends", "h200"))).loc[front_end]
    assert accuracy["calls"] > 50
    assert accuracy["within"] >= 0.95
    assert accuracy["least"] >= 0.98


def test_the_bound_for_nvmath_covers_the_peaks_measured():
    accuracy = ledger_accuracy(ledger_against_peaks(stored("front_ends", "h200"))).loc["cupy-nvmath"]
    assert accuracy["calls"] > 50
    assert accuracy["least"] >= 0.98


def test_plans_own_tables_cover_those_measured():
    plans = stored("front_ends", "h200").query("part == 'plan' and outside_bytes > 16 * @MIB")
    assert len(plans) >= 8
    for row in plans.itertuples():
        assert row.outside_bytes <= table_bytes(transform_of(row)) + 2 * MIB, row


@given(st.lists(calls(), min_size=1, max_size=4), front_ends)
def test_rows_add_up_and_sharing_never_holds_more(plans, front_end):
    private, shared = (fa.footprint(plans, "h200", front_end=front_end, shared=s, arrays=123) for s in (False, True))
    if private.status != "ok":
        assert private.reason
        assert not private.fits
        return
    assert sum(row.bytes for row in private.rows if row.in_peak) == private.peak_bytes
    assert sum(row.bytes for row in private.rows) == private.needed_bytes
    assert all(row.basis for row in private.rows)
    assert private.peak_bytes >= max(t.data_bytes for t in plans) + 123
    assert shared.plan_bytes <= private.plan_bytes


@given(st.sampled_from([each.pool for each in FRONT_ENDS.values()]), st.lists(st.integers(-5, 40), max_size=30))
def test_a_pool_holds_at_least_what_is_live(rules, steps):
    pool, live, most = Pool(rules), [], 0
    for step in steps:
        if step > 0:
            live.append((pool.allocate(step * MIB, "block"), step * MIB))
        elif live:
            pool.free(live.pop(step % len(live))[0])
        most = max(most, sum(size for _, size in live))
    assert most <= pool.peak_bytes <= pool.reserved_bytes


def test_cupy_keeps_one_plan_for_both_directions_and_sixteen_at_most():
    t = fa.Transform((8, 720, 720), axes=(1, 2))
    assert fa.footprint([t, t], "h200", front_end="raw").plan_bytes == 2 * t.array_bytes
    assert fa.footprint([t, t], "h200", front_end="cupy").plan_bytes == t.array_bytes
    many = [replace(t, shape=(batch, 720, 720)) for batch in range(100, 140)]
    held = fa.footprint(many, "h200", front_end="cupy").plan_bytes
    assert held == sum(each.array_bytes for each in many[-17:])  # A new plan is made before the oldest goes.


def test_a_real_input_is_promoted():
    rows = fa.footprint(fa.Transform((512, 512), "float32"), "h200", front_end="cupy").to_frame().set_index("name")
    assert list(rows["bytes"][["input", "real input promoted to complex", "output"]]) == [MIB, 2 * MIB, 2 * MIB]


def test_cupys_plans_are_32_bit():
    t = fa.Transform(2**31, "complex64")
    assert fa.footprint(t, "h200", front_end="raw").fits
    ledger = fa.footprint(t, "h200", front_end="cupy")
    assert (ledger.status, ledger.fits, ledger.peak_bytes) == ("refused", False, None)
    assert "32-bit" in ledger.reason
    assert fa.max_batch(fa.Transform((1, 2), "complex64", 1), "h200", front_end="cupy") < 2**31


def test_jax_takes_three_quarters_of_the_card_unless_told():
    t = fa.Transform((3800, 1024, 1024), "complex64", (1, 2))
    ledger = fa.footprint(t, "h200", front_end="jax")
    assert ledger.needed_bytes < ledger.memory_bytes
    assert ledger.fits is False
    assert "XLA_PYTHON_CLIENT_MEM_FRACTION" in ledger.notes[0]
    assert fa.footprint(t, "h200", front_end="jax", memory=ledger.memory_bytes).fits


@pytest.mark.parametrize(
    "arrays",
    [
        "8MiB",
        8 * MIB,
        np.zeros(MIB),
        ((1024, 1024), "int64"),
        {"a": "4MiB", "b": 4 * MIB},
        ("4MiB", "4MiB"),
        (np.zeros(MIB), np.int64(0)),
        [((MIB,), np.float32), (MIB, np.dtype("f4"))],
    ],
)
def test_other_arrays_however_they_are_given(arrays):
    bare, more = (fa.footprint(fa.Transform(64), "h200", front_end="raw", arrays=a) for a in (None, arrays))
    assert more.peak_bytes - bare.peak_bytes == 8 * MIB


def test_more_memory_than_the_card_has_is_remarked_on():
    small, large = (fa.footprint(fa.Transform((n,) * 3), "h100", front_end="raw", memory="1TiB") for n in (64, 2048))
    assert small.fits
    assert large.fits
    assert ["not this card's own" in " ".join(ledger.notes) for ledger in (small, large)] == [False, True]


def test_fits_is_unknown_where_the_context_is(toy):
    ledger = fa.footprint(fa.Transform((4, 16), axes=1), "toy", front_end="raw")
    assert (ledger.status, ledger.fits, ledger.needed_bytes) == ("ok", None, None)
    assert ledger.peak_bytes
    with pytest.raises(fa.InputError, match="not known"):
        fa.max_batch(fa.Transform((4, 16), axes=1), "toy", front_end="raw")


def test_on_rocfft_cupy_holds_hipffts_area_and_the_context_is_unknown():
    t = fa.Transform((4096, 2048), axes=1, kind="r2c", inplace=True)
    raw, cupy, jax = (fa.footprint(t, "mi325x", front_end=name) for name in ("raw", "cupy", "jax"))
    assert raw.plan_bytes == 0
    assert cupy.plan_bytes == pytest.approx(t.array_bytes, rel=0.01)
    assert (cupy.fits, jax.status) == (None, "unknown")
    plans = [fa.Transform((600, 768, 768), axes=axes, inplace=True) for axes in [None, (1, 2)] * 2]
    crowded = fa.footprint(plans, "mi325x", front_end="raw", memory="24GiB")
    assert (crowded.fits, fa.remedies(crowded)[0].kind) == (False, "share")


def test_another_cards_context_is_borrowed_and_says_so(user_data):
    source = match_targets("h200")[0].folder
    folder = user_data / "other" / source.name
    folder.mkdir(parents=True)
    for path in filter(lambda path: path.is_file(), source.iterdir()):
        (folder / path.name).write_bytes(path.read_bytes())
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["setup"]["card"] = "Other"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    rows = {row.name: row for row in fa.footprint(fa.Transform(64), "other", front_end="cupy").rows}
    assert rows["context"].basis == "borrowed"
    assert rows["context"].bytes > 400 * MIB


@given(calls(), front_ends, st.integers(1, 60))
def test_max_batch_fits_and_one_more_does_not(t, front_end, gibibytes):
    def fits(batch):
        sized = replace(t, shape=(batch, *t.shape[1:]))
        return fa.footprint(sized, "h200", front_end=front_end, memory=gibibytes * GIB).fits

    batch = fa.max_batch(t, "h200", front_end=front_end, memory=gibibytes * GIB)
    assert batch == 0 or fits(batch)
    assert not fits(batch + 1)


def test_max_batch_keeps_the_work_area_under_a_cap():
    t = fa.Transform((1, 720, 720), axes=(1, 2))
    assert fa.max_batch(t, "h200", front_end="torch", max_work="1GiB") == GIB // t.array_bytes
    assert fa.max_batch(t, "h200", front_end="torch", max_work=0) == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"front_end": "numpy"}, "front end"),
        ({"shared": "yes"}, "True or False"),
        ({"memory": "lots"}, "lots"),
        ({"arrays": ((4, 4), "text")}, "dtype"),
        ({"arrays": (600, 768, 768)}, "no dtype"),
        ({"arrays": {"field": (768, 768)}}, "no dtype"),
        ({"shared": np.ones(2)}, "True or False"),
        ({"arrays": [1] * 10**6}, "limit"),
        ({"transforms": []}, "Transform"),
        ({"transforms": [fa.Transform(8)] * 10**6}, "256"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(fa.InputError, match=cause):
        fa.footprint(**{"transforms": fa.Transform(8), "on": "h200", "front_end": "raw"} | options)


def test_max_batch_needs_a_batch_axis():
    with pytest.raises(fa.InputError, match="batch axis"):
        fa.max_batch(fa.Transform((8, 8)), "h200", front_end="raw")
