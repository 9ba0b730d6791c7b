"""Runs over several cards: a shared batch, heFFTe, and cuFFT Xt."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fftatlas as fa
from effort import calls_made
from fftatlas.layout import layout_of
from fftatlas.ledger.front_ends import FRONT_ENDS, ONE_CARD, cufft_xt
from fftatlas.ledger.front_ends.heffte import WORKSPACE
from fftatlas.lengths import smooth_between
from fftatlas.measure.studies import stored
from fftatlas.measure.studies.findings import transform_of, xt_against_rule
from fftatlas.transform import input_dtype
from fftatlas.units import GIB

STUDIED = "h200/cufft-12.0.0"
SOLPROP = Path(__file__).parents[1] / "examples" / "solprop.toml"


def spread(shape, gpus, front_end="raw", on=STUDIED, **options):
    return fa.footprint(fa.Transform(shape, **{"inplace": True} | options), on, front_end=front_end, gpus=gpus)


def local_plans(ledger):
    return [(cost.transform.kind, cost.transform.shape, cost.transform.axes) for cost in ledger.plans]


def size_of(ledger, name):
    return next(row.bytes for row in ledger.rows if row.name == name)


@pytest.mark.parametrize("front_end", [name for name in ONE_CARD if name != "raw"])
def test_an_array_library_gives_each_card_whole_members_of_the_batch(front_end):
    whole = spread((601, 720, 720), 4, front_end, axes=(1, 2))
    assert whole.rows == spread((151, 720, 720), 1, front_end, axes=(1, 2)).rows
    single = spread("720^3", 4, front_end)
    assert (single.status, single.fits) == ("unknown", None)
    assert "heffte-slabs" in single.reason


def test_only_arrays_of_a_transforms_shape_are_cut():
    t = fa.Transform((600, 720, 720), axes=(1, 2))
    arrays = {"field": (t.shape, "float32"), "kernel": ((720, 720), "float32"), "other": "1GiB"}
    ledger = fa.footprint(t, "h200", front_end="torch", gpus=4, arrays=arrays)
    assert [size_of(ledger, name) for name in arrays] == [150 * 720**2 * 4, 720**2 * 4, GIB]


@pytest.mark.parametrize("front_end", ["torch", "raw", "heffte-slabs"])
def test_max_batch_over_several_cards_is_the_last_that_fits(front_end):
    def at(batch):
        return fa.Transform((batch, 720, 720), axes=(1, 2))

    options = {"front_end": front_end, "gpus": 4, "memory": "10GiB"}
    batch = fa.max_batch(at(1), STUDIED, **options)
    assert [fa.footprint(at(n), STUDIED, **options).fits for n in (batch, batch + 1)] == [True, False]


def test_heffte_slabs_are_a_2d_plan_and_a_strided_one():
    ledger = spread((600, 768, 800), 8, "heffte-slabs")
    assert local_plans(ledger) == [("c2c", (75, 768, 800), (1, 2)), ("c2c", (600, 192, 400), (0,))]
    assert size_of(ledger, WORKSPACE) == 3 * size_of(ledger, "input")
    assert ledger.plan_bytes == sum(fa.cost(cost.transform, STUDIED).work_bytes for cost in ledger.plans)
    assert (ledger.seconds, ledger.basis) == (None, "modelled")


def test_heffte_pencils_halve_the_contiguous_axis_first():
    assert local_plans(spread((600, 768, 800), 6, "heffte-pencils", dtype="float32", kind="r2c", inplace=False)) == [
        ("r2c", (200, 384, 800), (2,)),
        ("c2c", (200, 768, 201), (1,)),
        ("c2c", (600, 256, 201), (0,)),
    ]


def test_heffte_pencils_on_a_prime_number_of_cards_are_slabs():
    assert spread("700^3", 7, "heffte-pencils").rows == spread("700^3", 7, "heffte-slabs").rows


def test_heffte_makes_each_axis_contiguous_for_rocfft():
    ledger = spread((600, 768, 800), 8, "heffte-slabs", "mi300x")
    assert [(shape[-1], axes) for _, shape, axes in local_plans(ledger)] == [(800, (2,)), (768, (2,)), (600, (2,))]
    assert ledger.fits is None


def test_heffte_keeps_one_set_of_plans_for_both_directions():
    t = fa.Transform("720^3", inplace=True)
    once, twice = (fa.footprint([t] * n, "h200", front_end="heffte-slabs", gpus=4) for n in (1, 2))
    assert once.plan_bytes == twice.plan_bytes > 0


@pytest.mark.parametrize(
    ("shape", "gpus", "status", "remedy"),
    [("2048^3", 4, "refused", "more cards"), ("64^3", 128, "unknown", "pencils"), ("2^30", 4, "unknown", "raw")],
)
def test_what_heffte_cannot_do_names_what_would_work(shape, gpus, status, remedy):
    ledger = spread(shape, gpus, "heffte-slabs")
    assert ledger.status == status
    assert remedy in ledger.reason


@given(
    st.lists(st.integers(1, 900), min_size=1, max_size=4),
    st.data(),
    st.sampled_from(["c2c", "r2c", "c2r"]),
    st.sampled_from(list(FRONT_ENDS)),
    st.integers(2, 20),
    st.sampled_from(["h200", "mi300x", "a100"]),
)
def test_the_cards_together_hold_the_array_in_either_order(shape, data, kind, front_end, gpus, on):
    axes = sorted(data.draw(st.sets(st.integers(0, len(shape) - 1), min_size=1)))
    options = {"dtype": input_dtype(kind, "single"), "kind": kind, "inplace": data.draw(st.booleans())}
    ledger = spread(shape, gpus, front_end, on, axes=axes, **options)
    assert ledger.reason or gpus * ledger.peak_bytes >= ledger.run.entries[0].array_bytes
    if front_end == "raw" or FRONT_ENDS[front_end].needs_gpus:
        turned = [len(shape) - 1 - axis for axis in reversed(axes)]
        assert (
            spread(shape[::-1], gpus, front_end, on, axes=turned, order="F", **options).peak_bytes == ledger.peak_bytes
        )


def test_a_run_that_does_not_fit_is_told_how_many_cards_would_do():
    found = {remedy.kind: remedy for remedy in fa.remedies(spread("2000^3", 4, "heffte-slabs", "a100-80gb"))}
    assert (found["gpus"].change, found["gpus"].ledger.fits) == ("use 16 cards", True)
    assert spread("2000^3", 8, "heffte-slabs", "a100-80gb").fits is False


def test_the_command_answers_for_one_card(command):
    words = "fit 1000^3 --front-end heffte-pencils --gpus 4 --on h200"
    shown = json.loads(command(words, "--json").out)
    assert (shown["gpus"], len(shown["plans"])) == (4, 3)
    assert shown["peak_bytes"] == spread("1000^3", 4, "heffte-pencils", "h200", inplace=False).peak_bytes
    assert "each of 4 cards" in command(words).out


def test_a_file_gives_its_own_count_unless_the_option_does(command, tmp_path):
    path = tmp_path / "run.toml"
    path.write_text("gpus = 2\n" + SOLPROP.read_text(encoding="utf-8"), encoding="utf-8")
    two, four = (json.loads(command("fit --json", path, *more).out) for more in ([], ["--gpus", 4]))
    assert (two["gpus"], four["gpus"]) == (2, 4)
    assert four["peak_bytes"] < two["peak_bytes"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [("raw --gpus 0", "from 1 to"), ("raw --gpus 100000000000", "from 1 to"), ("heffte-slabs", "--gpus")],
)
def test_a_bad_count_gets_one_line(command, words, cause):
    assert cause in command(f"fit 512^3 --on h200 --front-end {words}").complaint


@pytest.mark.parametrize("front_end", ["raw", "heffte-pencils"])
@pytest.mark.parametrize("gpus", [2, 65536])
def test_an_absurd_run_is_answered_with_little_work(command, front_end, gpus):
    def answer():
        assert command(f"fit 25000^3 --on h200/cufft-12.0.0 --front-end {front_end} --gpus {gpus}").status == 0

    assert calls_made(answer) < 1_000_000


@pytest.mark.parametrize(("side", "shares"), [(768, 2), (800, 1)])
@pytest.mark.parametrize("gpus", [2, 4, 8])
def test_xt_holds_a_buffer_beside_the_local_area(side, shares, gpus):
    ledger = spread((128, side, side), gpus)
    assert ledger.plan_bytes == shares * size_of(ledger, "input") == shares * 128 * side**2 * 16 // gpus
    assert (ledger.plan_basis, ledger.seconds) == ("modelled", None)
    assert any("nothing was run" in note for note in ledger.notes)


def test_xt_cuts_all_the_batch_axes_as_one():
    assert spread((2, 300, 800, 800), 8, axes=(2, 3)).peak_bytes == 75 * 800**2 * 16


@pytest.mark.parametrize("on", ["h100/cufft-12.0.0", STUDIED])
def test_the_rule_matches_the_planner(on):
    """The H100's plans are those that the rule was found on, and the H200's are held out."""
    rows = stored("gpus", on)
    assert (rows.attrs["setup"]["library_version"], rows.attrs["setup"]["architecture"]) == cufft_xt.STUDIED
    verdicts = xt_against_rule(rows)["verdict"]
    assert (verdicts == "right").mean() >= 0.95
    assert (verdicts == "low").mean() <= 0.005
    for row in rows.dropna(subset="array_bytes").itertuples():
        ledger = fa.footprint(transform_of(row), on, front_end="raw", gpus=row.gpus)
        assert size_of(ledger, "input") == max(row.array_bytes)


def test_another_version_or_architecture_only_borrows_the_rule(cufft):
    is_studied = cufft.manifest.setup.library_version == cufft_xt.STUDIED[0]
    assert spread("512^3", 4, on=cufft.name).plan_basis in (("modelled",) if is_studied else ("borrowed", "bound"))
    assert spread("2^30", 4, on="a100").plan_basis == "borrowed"


@pytest.mark.parametrize(
    ("shape", "gpus", "options", "remedy", "mended"),
    [
        ("512^3", 4, {"inplace": False}, "inplace", ("512^3", 4)),
        ("512^3", 32, {}, "at most 16", ("512^3", 16)),
        ("512x31x512", 4, {}, "at least 32", ("512x32x512", 4)),
        ("3000000", 4, {}, "use 4194304", (4194304, 4)),
        ("2^20", 6, {}, "use 4", ("2^20", 4)),
        ("2^20", 2, {"kind": "r2c"}, "c2c", ("2^20", 2)),
        ("512^3", 2, {"dtype": "complex32"}, "use single", ("512^3", 2)),
        ("1348x1488x3239", 2, {}, "use 1350x1488x3239, or more cards", ("1350x1488x3239", 2)),
        ("1348x1488x3239", 2, {}, "more cards", ("1348x1488x3239", 4)),
    ],
)
def test_a_refusal_names_what_would_work(shape, gpus, options, remedy, mended):
    ledger = spread(shape, gpus, **options)
    assert (ledger.status, ledger.fits) == ("refused", False)
    assert remedy in ledger.reason
    assert spread(*mended).status == "ok"


def test_a_free_side_is_found_though_xt_refuses_the_smallest(command, tmp_path):
    path = tmp_path / "run.toml"
    path.write_text('front_end = "raw"\ngpus = 8\nsides.N = "free"\n[[plans]]\nshape = "N^3"\ninplace = true')
    side = json.loads(command(f"fit --json --on {STUDIED}", path).out)["largest"]["N"]
    fitting = [n for n in smooth_between(side, 4500) if spread((n,) * 3, 8).fits]
    assert fitting == [side]


@pytest.mark.gpu
def test_the_live_planner_follows_the_rule():
    from fftatlas.libraries.cufft_xt import CufftXt

    library, t = CufftXt(0), fa.Transform((128, 768, 768), inplace=True)
    with library.device.current():
        work, _ = library.sizes(layout_of(t), 4, with_array=False)
    assert max(work) == pytest.approx(fa.footprint(t, "local", front_end="raw", gpus=4).plan_bytes, rel=0.01)
