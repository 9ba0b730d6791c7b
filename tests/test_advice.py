"""`advise` and `next_cheap_len` on the shipped surveys."""

import itertools
import math
import statistics
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fftatlas as fa
from fftatlas.lengths import next_smooth, smooth_between
from fftatlas.units import GIB
from strategies import transforms

OPTICS = fa.Transform((600, 701, 701), "complex128", axes=(1, 2))
BOX = fa.Transform((601, 701, 333), "complex128")


def shapes(advice):
    return [cost.transform.shape for cost in advice]


@settings(max_examples=60)
@given(
    t=transforms(st.integers(2, 900), 3), growth=st.sampled_from([0, 0.1, 0.25]), shrink=st.booleans(), data=st.data()
)
def test_every_answer_keeps_to_the_limits_and_is_priced_as_cost_does(shipped, t, growth, shrink, data):
    assume(fa.cost(t, shipped.name).status == "ok")
    fixed = data.draw(st.sets(st.sampled_from(t.axes)))
    advice = fa.advise(t, shipped.name, fixed=sorted(fixed), max_growth=growth, shrink=shrink)
    assert t.shape in shapes(advice)
    assert len(set(shapes(advice))) == len(advice)
    for cost in advice:
        assert cost.transform == replace(t, shape=cost.transform.shape)
        for axis, (old, new) in enumerate(zip(t.shape, cost.transform.shape, strict=True)):
            allowed = growth * old if axis in t.axes and axis not in fixed else 0
            assert 0 <= (old - new if shrink else new - old) <= allowed + 1e-6
    for cost in (advice[0], advice[-1], advice.asked):
        assert cost == fa.cost(cost.transform, shipped.name)
    if "times" in shipped.manifest.experiments:
        assert advice[0].seconds <= 1.03 * min(cost.seconds for cost in advice)


def test_the_optics_case(cufft):
    advice = fa.advise(OPTICS, cufft.name, equal=(-2, -1))
    side = 750 if cufft.name.startswith("h100/cufft-12.") else 729  # As each survey timed them.
    assert (advice[0].transform.shape, advice[0].is_free) == ((600, side, side), True)
    assert advice.next_fast_len.transform.shape == (600, 720, 720)
    assert advice.speedup_over(advice.next_fast_len) > 1.2
    assert sorted(shapes(advice)) == [(600, side, side) for side in [701, *smooth_between(701, 876, 13)]]


def test_a_side_exactly_at_max_growth_is_in_reach(shipped):
    assert (126,) in shapes(fa.advise(fa.Transform(90), shipped.name, max_growth=0.4))
    assert (63,) in shapes(fa.advise(fa.Transform(210), shipped.name, max_growth=0.7, shrink=True))


@pytest.mark.parametrize("shrink", [False, True])
def test_equal_brings_unequal_sides_together(shipped, shrink):
    advice = fa.advise(fa.Transform((100, 500, 520), axes=(1, 2)), shipped.name, equal=(1, 2), shrink=shrink)
    assert all(y == x and (x <= 500 if shrink else x >= 520) for _, y, x in shapes(advice))
    assert advice.asked.transform.shape == (100, 500, 520)


def test_fixing_one_of_two_tied_axes_fixes_both(shipped):
    assert shapes(fa.advise(OPTICS, shipped.name, equal=(1, 2), fixed=1)) == [OPTICS.shape]


@pytest.mark.parametrize("order", "CF")
def test_reorder_moves_an_innermost_batch_out(timed, order):
    t = (
        fa.Transform((64, 32, 6000), axes=(0, 1))
        if order == "C"
        else fa.Transform((6000, 32, 64), axes=(1, 2), order="F")
    )
    advice = fa.advise(t, timed.name, max_growth=0, reorder=True)
    best = advice[0]
    assert best.transform.contiguous_axis in best.transform.axes
    assert np.broadcast_to(0, t.shape).transpose(best.axis_order).shape == best.transform.shape
    assert sorted(best.axis_order[axis] for axis in best.transform.axes) == list(t.axes)
    assert best.seconds < advice.asked.seconds


def test_reorder_finds_solprops_free_order(cufft):
    best = fa.advise(fa.Transform((600, 800, 800)), cufft.name, max_growth=0, reorder=True, objective="memory")[0]
    assert (best.transform.shape, best.is_free) == ((800, 800, 600), True)


def test_reorder_lists_no_transform_twice_and_moves_nothing_in_vain(shipped):
    plain, reordered = (fa.advise(OPTICS, shipped.name, equal=(1, 2), reorder=flag) for flag in (False, True))
    assert list(reordered) == list(plain)


def test_reorder_keeps_the_halved_axis(shipped):
    advice = fa.advise(fa.Transform((30, 50, 70), kind="r2c"), shipped.name, max_growth=0, reorder=True)
    assert sorted(cost.transform.output_shape for cost in advice) == [(30, 50, 36), (50, 30, 36)]


def test_memory_as_objective_and_as_limit(shipped):
    fast, lean = (fa.advise(BOX, shipped.name, objective=objective) for objective in ("time", "memory"))
    assert lean[0].memory_bytes <= 1.03 * min(cost.memory_bytes for cost in [*fast, *lean])
    limit = int(lean[0].memory_bytes * 1.05)
    limited = fa.advise(BOX, shipped.name, memory=limit)
    assert max(cost.memory_bytes for cost in limited) <= limit
    if "times" in shipped.manifest.experiments:
        assert limited[0].seconds <= 1.03 * lean[0].seconds


@pytest.mark.parametrize("gibibytes", [1, 40, 140])
def test_largest_is_the_biggest_side_that_fits(shipped, gibibytes):
    best = fa.advise(OPTICS, shipped.name, equal=(1, 2), objective="largest", memory=f"{gibibytes}GiB")[0]
    costs = (fa.cost(replace(OPTICS, shape=(600, side, side)), shipped.name) for side in smooth_between(1, 4000, 13))
    fitting = [cost for cost in costs if cost.status == "ok" and cost.memory_bytes <= gibibytes * GIB]
    assert best == fitting[-1]


def test_largest_keeps_the_proportions(shipped):
    best = fa.advise(fa.Transform((100, 200, 400)), shipped.name, objective="largest", memory="40GiB")[0]
    z, y, x = best.transform.shape
    assert (y / z, x / z) == pytest.approx((2, 4), rel=0.3)
    assert 30 * GIB < best.memory_bytes <= 40 * GIB


def test_largest_bends_the_proportions_only_to_be_free(shipped):
    advice = fa.advise(fa.Transform("512^3"), shipped.name, objective="largest", memory="80GB")
    assert all(cost.is_free or len(set(cost.transform.shape)) == 1 for cost in advice)


def test_largest_from_a_tiny_real_side(shipped):
    t = fa.Transform((2**16, 4), axes=1, kind="r2c", inplace=True)
    memory = fa.cost(t.reshaped((2**16, 1024)), shipped.name).memory_bytes
    best = fa.advise(t, shipped.name, objective="largest", memory=memory)[0]
    assert best.transform.shape == (2**16, 1024)


def test_largest_when_work_areas_take_most_of_the_memory(cufft):
    best = fa.advise([fa.Transform(10**6, inplace=True)] * 7, cufft.name, objective="largest", memory="64GiB")[0]
    assert (best.transform.shape, best.work_arrays) == ((2**29,), 7)


def test_a_list_adds_its_plans_and_sharing_changes_the_ranking(cufft):
    t = fa.Transform((600, 760, 760), inplace=True)
    plans = [t, t, replace(t, axes=(1, 2)), replace(t, axes=(1, 2))]
    private, shared = (
        fa.advise(plans, cufft.name, equal=(1, 2), fixed=0, objective="memory", shared=flag) for flag in (False, True)
    )
    parts = [fa.cost(plan, cufft.name) for plan in plans]
    assert private.asked.seconds == pytest.approx(sum(part.seconds for part in parts))
    assert private.asked.work_bytes == sum(part.work_bytes for part in parts)
    assert shared.asked.work_bytes == max(part.work_bytes for part in parts)
    assert shapes(private).index((600, 800, 800)) < shapes(private).index((600, 768, 768))
    assert shapes(shared).index((600, 768, 768)) < shapes(shared).index((600, 800, 800))


def test_when_nothing_in_reach_can_run_the_nearest_that_can_is_given(cufft):
    t = fa.Transform((64, 700), "complex32", axes=1)
    advice = fa.advise(t, cufft.name)
    assert (advice.asked.status, shapes(advice)) == ("refused", [(64, 1024)])
    assert shapes(fa.advise(t, cufft.name, shrink=True)) == [(64, 512)]
    with pytest.raises(fa.InputError, match=r"no size .* can run: .*powers of two"):
        fa.advise(t, cufft.name, fixed=1)


def test_to_frame_is_the_ranking(timed):
    advice = fa.advise(OPTICS, timed.name, equal=(1, 2))
    frame = advice.to_frame()
    assert frame["shape"].tolist() == shapes(advice)
    assert frame["work_bytes"].tolist() == [cost.work_bytes for cost in advice]
    assert frame["speedup_over_asked"].tolist() == [advice.asked.seconds / cost.seconds for cost in advice]
    assert frame[["time_basis", "work_basis"]].notna().all(axis=None)


def test_notes_reach_the_last_answer(vendor):
    advice = fa.advise(fa.Transform((701, 701, 64), axes=(0, 1)), vendor.name)
    assert len(advice) > 50
    assert all("batch is innermost" in cost.notes[0] for cost in advice)


@pytest.mark.parametrize(("rank", "length"), [(1, 701), (1, 5001), (2, 701), (2, 1030), (3, 257)])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_next_cheap_len_is_advises_first_choice(shipped, rank, length, dtype):
    axes = range(1, rank + 1)
    t = fa.Transform((2**28 // length**rank, *[length] * rank), dtype, axes)
    chosen = fa.next_cheap_len(np.int64(length), shipped.name, dtype=dtype, rank=rank)
    assert (type(chosen), chosen) == (int, fa.advise(t, shipped.name, equal=axes)[0].transform.shape[1])


@pytest.mark.parametrize(
    ("transform", "options", "message"),
    [
        ((600, 701), {}, "takes a Transform"),
        ([], {}, "takes a Transform"),
        ([BOX, OPTICS], {}, "differ in shape"),
        (BOX, {"equal": (0, 1), "fixed": 0}, "ties a fixed axis"),
        (BOX, {"max_growth": -0.1}, "fraction"),
        (BOX, {"shrink": "no"}, "shrink must be True or False"),
        (BOX, {"max_growth": "25%"}, "fraction"),
        (BOX, {"objective": "largest", "memory": 1}, "allow more memory"),
    ],
)
def test_bad_requests(transform, options, message):
    with pytest.raises(fa.InputError, match=message):
        fa.advise(transform, "h200", **options)


@pytest.mark.parametrize(("objective", "figure"), [("time", "seconds"), ("memory", "memory_bytes")])
def test_the_search_is_nearly_as_good_as_trying_every_shape(timed, objective, figure):
    random, losses = Random(0), []
    for index in range(12):
        sides = [random.randint(150, 500) for _ in range(3)] if index % 2 else [2, *random.sample(range(900, 4000), 2)]
        t = fa.Transform(sides, axes=range(1 - index % 2, 3), kind=random.choice(["c2c", "r2c", "c2r"]))
        options = [
            {side, *smooth_between(side, math.floor(1.25 * side), 13)} if axis in t.axes else {side}
            for axis, side in enumerate(sides)
        ]
        every = (fa.cost(replace(t, shape=shape), timed.name) for shape in itertools.product(*options))
        advice = fa.advise(t, timed.name, objective=objective)
        losses.append(min(getattr(cost, figure) for cost in advice) / min(getattr(cost, figure) for cost in every))
        assert tuple(next_smooth(side) for side in sides) in shapes(advice)
    assert statistics.mean(losses) <= 1.01
    assert max(losses) <= 1.05
