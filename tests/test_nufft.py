"""advise_nufft and `fftatlas nufft`."""

import json
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fftatlas as fa
from effort import calls_made
from fftatlas.ledger.nufft import fine_side
from fftatlas.lengths import roughness
from fftatlas.measure.studies import stored
from fftatlas.measure.studies.findings import nufft_against_plans
from fftatlas.records.catalog import match_targets
from fftatlas.sources.lookup import source_for
from fftatlas.sources.recorded import Recorded

STUDIED = "h200/cufft-12.0.0"


@given(st.integers(1, 20000), st.sampled_from([1.25, 1.953, 2.0]), st.integers(2, 16))
def test_the_fine_side_is_the_first_even_five_smooth_one(modes, factor, width):
    side = max(math.ceil(factor * modes), 2 * width)
    while side % 2 or roughness(side) > 5:
        side += 1
    assert fine_side(modes, factor, width) == side


def test_400_cubed_takes_6_gb_less_than_384_cubed():
    advice = fa.advise_nufft("384^3", STUDIED)
    (grown,) = (plan for plan in advice.cheaper if plan.modes == (400, 400, 400))
    assert round((advice.asked.plan_bytes - grown.plan_bytes) / 1e9) == 6
    assert (grown.fft.is_free, advice.asked.fft.is_free) == (True, False)


@settings(max_examples=30)
@given(
    st.lists(st.integers(1, 600), min_size=1, max_size=3),
    st.sampled_from(["complex64", "complex128"]),
    st.sampled_from([2.0, 1.25, 1.5]),
    st.sampled_from(["h200", "mi300x", "a100"]),
)
def test_each_listed_plan_is_cheaper_and_is_what_asking_for_it_gives(modes, dtype, factor, on):
    advice = fa.advise_nufft(modes, on, dtype=dtype, upsampfac=factor)
    sizes = [plan.plan_bytes for plan in advice.cheaper]
    assert sizes == sorted(sizes)
    for plan in advice.cheaper:
        assert plan.plan_bytes < advice.asked.plan_bytes or plan.fft.seconds < advice.asked.fft.seconds
        assert all(old <= new <= 1.25 * old for old, new in zip(modes, plan.modes, strict=True))
        assert len(set(zip(modes, plan.modes, strict=True))) == len(set(modes)), "equal counts stay equal"
        assert fa.advise_nufft(plan.modes, on, dtype=dtype, upsampfac=plan.upsampfac, max_growth=0).asked == plan


def test_a_plan_holds_up_to_eight_grids_and_two_indices_a_point():
    def held(**options):
        return fa.advise_nufft("256^3", "h200", **options).asked.plan_bytes

    assert held(n_trans=8) == held(n_trans=100) == pytest.approx(8 * held(), rel=0.02)
    assert held(points=10**9) - held() == pytest.approx(8e9, rel=0.01)


def test_a_tolerance_out_of_reach_rules_out_the_low_factor():
    assert all(plan.upsampfac != 1.25 for plan in fa.advise_nufft("384^3", "h200", eps=1e-12).cheaper)
    advice = fa.advise_nufft("384^3", "h200", eps=1e-12, upsampfac=1.25)
    assert (advice.asked.plan_bytes, advice.asked.fft.status) == (None, "refused")
    assert 2.0 in [plan.upsampfac for plan in advice.cheaper]


def test_a_grid_past_32_bits_is_refused_and_told_what_runs(command):
    shown = command("nufft 700^3 --on h200").out
    assert "Refused: cuFINUFFT counts" in shown
    assert "900x900x900" in shown.partition("Each of these runs")[2]


def test_every_target_answers_with_its_own_work_area(shipped):
    advice = fa.advise_nufft("384^3", shipped.name)
    cost = fa.cost(fa.Transform("768^3", inplace=True), shipped.name)
    assert (advice.asked.fft.work_bytes, advice.asked.fft.seconds) == (cost.work_bytes, cost.seconds)
    assert any("port" in note for note in advice.notes) == (shipped.manifest.setup.library != "cufft")


def test_an_older_library_that_needs_more_is_named(monkeypatch):
    newest = Recorded(match_targets(STUDIED)[0], older=[source_for("mi300x")])
    monkeypatch.setattr("fftatlas.advice.nufft.source_for", lambda on: newest)
    (note,) = (note for note in fa.advise_nufft("400^3", max_growth=0).notes if "800x800x800" in note)
    assert re.search("the older mi300x/.* needs more", note)


def test_an_unsurveyed_card_gets_a_bound_and_no_time():
    asked = fa.advise_nufft("400^3", "rtx-4090").asked
    assert (asked.basis, asked.fft.seconds) == ("bound", None)


def test_the_command_gives_what_the_function_does(command):
    shown = json.loads(
        command("nufft 300 x 384 --dtype complex64 --eps 1e-4 --n-trans 3 --points 1e8 --on h200 --json").out
    )
    advice = fa.advise_nufft((300, 384), "h200", dtype="complex64", eps=1e-4, n_trans=3, points=10**8)
    assert [each["plan_bytes"] for each in (shown["asked"], *shown["cheaper"])] == [
        plan.plan_bytes for plan in (advice.asked, *advice.cheaper)
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("8x8x8x8", "three axes"),
        ("2000^3", "2^31"),
        ("0", "at least 1"),
        ("64 --dtype float32", "complex64"),
        ("64 --eps 0", "eps"),
        ("64 --eps nan", "eps"),
        ("64 --eps 1e-9 --dtype complex64", "single precision"),
        ("64 --upsampfac 1", "upsampfac"),
        ("64 --n-trans 0", "n_trans"),
        ("64 --points 1e30", "points"),
        ("64 --points 1.5", "whole number"),
        ("64 --max-growth 1e9", "max_growth"),
    ],
)
def test_bad_input_gets_one_line_with_the_cause(command, words, cause):
    assert cause in command(f"nufft {words} --on h200").complaint


@pytest.mark.parametrize("modes", ["2147483647", "500x510x520", "20000x30000", "200x3001x1002"])
def test_the_widest_search_is_bounded(modes):
    assert calls_made(lambda: fa.advise_nufft(modes, "h200", upsampfac=1.5, max_growth=1)) < 3_000_000


@pytest.mark.gpu
def test_a_real_plan_has_the_fine_grid_and_size_that_are_said():
    from fftatlas.libraries.cufft import Cufft
    from fftatlas.measure.studies.nufft import Trial, run_trial

    library = Cufft(0)
    pytest.importorskip("cufinufft", exc_type=ImportError)
    with library.device.current():
        _, found = (run_trial(library, 0, Trial("held-out", (150, 181, 199), type=1, points=1000)) for _ in range(2))
    said = fa.advise_nufft((150, 181, 199), "local", points=1000, max_growth=0).asked
    assert (found["fine_grid"], found["kernel_width"]) == (said.fine_grid, said.kernel_width)
    assert found["plan_bytes"] == pytest.approx(said.plan_bytes, rel=0.05)


def test_the_figure_matches_the_measured_plans():
    trials = nufft_against_plans(stored("nufft", STUDIED))
    held_out = trials.query("part == 'held-out'")
    assert len(held_out) >= 30
    assert trials["same_grid"].all()
    assert held_out["ratio"].min() > 0.98
    assert ((held_out["ratio"] - 1).abs() <= 0.02).mean() >= 0.9
