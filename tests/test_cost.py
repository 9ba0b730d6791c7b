"""`cost` on the shipped surveys: what holds of every answer, and the limits."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fftatlas as fa
from fftatlas.lengths import next_smooth
from fftatlas.measure.shapes import batched
from fftatlas.records.rows import Case, read_rows, table_path
from strategies import transforms

SIDES = st.integers(1, 2000) | st.integers(1, 2000).map(next_smooth) | st.sampled_from([1, 2, 16, 256])
LONG = st.integers(1, 44).flatmap(lambda bits: st.integers(2 ** (bits - 1), 2**bits))
PRECISIONS = ("single", "double", "half")


@settings(max_examples=400)
@given(transforms(SIDES, 4, PRECISIONS) | transforms(LONG | LONG.map(next_smooth), 1, PRECISIONS))
def test_an_answer_has_figures_with_a_basis_or_a_reason_with_a_remedy(shipped, t):
    cost = fa.cost(t, shipped.name)
    assert (cost.transform, cost.target) == (t, shipped.name)
    if cost.status != "ok":
        assert (cost.work_bytes, cost.seconds, cost.work_basis, cost.time_basis) == (None,) * 4
        assert "; " in cost.reason
        return
    assert type(cost.work_bytes) is int
    assert cost.work_bytes >= 0
    assert cost.work_basis in (shipped.manifest.basis, "modelled", "bound")
    assert (cost.work_basis == "bound") == any("errs high" in note for note in cost.notes)
    assert (cost.seconds is None) == (cost.time_basis is None)
    if cost.seconds is not None:
        assert 1e-6 < cost.seconds < math.inf
    if cost.seconds is not None and t.array_bytes > 2**28 and max(t.shape[axis] for axis in t.axes) > 2:
        assert cost.seconds > t.array_bytes / shipped.manifest.copy_bytes_per_second, "twice as fast as a copy"


@given(transforms(SIDES))
def test_fortran_order_costs_what_its_mirror_does(shipped, t):
    axes = sorted(len(t.shape) - 1 - axis for axis in t.axes)
    mirror = replace(t, shape=t.shape[::-1], axes=axes, order="F" if t.order == "C" else "C")
    one, other = fa.cost(t, shipped.name), fa.cost(mirror, shipped.name)
    assert (one.status, one.work_bytes, one.seconds) == (other.status, other.work_bytes, other.seconds)


@pytest.mark.parametrize("kind", ["c2c", "r2c", "c2r"])
def test_a_length_of_one_is_priced_like_the_shortest_that_was_timed(cufft, kind):
    one, two = (fa.cost(fa.Transform((2**26, n), axes=1, kind=kind), cufft.name) for n in (1, 2))
    assert one.work_arrays == (cufft.manifest.setup.runtime < "cuda-13")  # Those ask for an element a batch member.
    assert two.seconds / 4 < one.seconds < two.seconds
    assert fa.next_cheap_len(1, cufft.name, kind=kind) == 1


def test_a_large_batch_scales_both_figures(timed):
    one, two = (fa.cost(fa.Transform((batch, 720, 720), axes=(1, 2)), timed.name) for batch in (300, 600))
    assert (two.work_bytes, two.seconds) == pytest.approx((2 * one.work_bytes, 2 * one.seconds))


def test_a_surveyed_cube_is_measured_and_its_neighbour_modelled(cufft):
    cube, box = (fa.cost(fa.Transform(shape, inplace=True), cufft.name) for shape in ("512^3", "512x512x500"))
    rows = read_rows(table_path(cufft.folder, "times"))
    row = next(row for row in rows if row.case == Case("cube", batched("c2c", "double", (512,) * 3, 1, True)))
    if row.status == "carried":
        assert (cube.time_basis, cube.seconds) == ("sampled", pytest.approx(row.samples_seconds[0], rel=0.02))
    else:
        assert (cube.work_basis, cube.time_basis, cube.time_accuracy) == ("measured", "measured", None)
    is_sampled = any(row.status == "carried" for row in rows)
    assert (box.work_basis, box.time_basis) == ("modelled", "sampled" if is_sampled else "modelled")
    assert min(box.time_accuracy.shapes, box.work_accuracy.shapes) > 100


def test_a_middle_axis_holds_one_runs_area_and_takes_the_whole_loops_time(cufft):
    one, many = (fa.cost(fa.Transform((loops, 5000, 4096), axes=1), cufft.name) for loops in (1, 30))
    assert many.work_bytes == one.work_bytes > 0
    assert many.seconds == pytest.approx(30 * one.seconds, rel=0.3)


@pytest.mark.parametrize(
    ("t", "remedy"),
    [
        (fa.Transform("16^4"), "transform three"),
        (fa.Transform(512, kind="dct2"), "r2c"),
        (fa.Transform((8, 8), kind="r2c", axes=(1, 0)), "rising order"),
        (fa.Transform((8, 8), kind="r2c", axes=0, inplace=True), "out of place"),
    ],
    ids=str,
)
def test_a_refusal_says_what_would_work(vendor, t, remedy):
    cost = fa.cost(t, vendor.name)
    assert cost.status == "refused"
    assert remedy in cost.reason


def test_cuffts_half_precision_needs_powers_of_two(cufft):
    cost = fa.cost(fa.Transform((8, 1000), "complex32", axes=1), cufft.name)
    assert (cost.status, "use 1024" in cost.reason) == ("refused", True)


def test_changing_an_answer_does_not_change_the_next(shipped):
    t = fa.Transform("512^3")
    fa.cost(t, shipped.name).work_bytes = -1
    assert fa.cost(t, shipped.name).work_bytes >= 0


def test_a_bare_shape_is_refused():
    with pytest.raises(fa.InputError, match=r"pass Transform\("):
        fa.cost((512, 512), "h200")


def test_a_rough_side_past_2_to_the_31_elements_plans_only_under_the_newest_toolkit():
    t = fa.Transform((8192, 701, 701), "complex64", axes=(1, 2))
    new = fa.cost(t, "h100")
    assert (new.status, new.seconds) == ("ok", None)
    assert new.work_arrays == pytest.approx(2 * 2048 / 701)
    assert "the older h100/cufft-12.1.0 (cuda-13.1) refuses it" in new.notes
    fits = [fa.footprint(t, on, front_end="raw", memory="400GiB").fits for on in ("h100", "h100/cuda-13.5")]
    assert fits == [False, True]
