"""The order of costs, and the sum of the plans over one array, on made-up figures."""

import pytest

from fftatlas import Cost, Transform
from fftatlas.advice.ranking import combine, rank, without_gambles
from fftatlas.sources.several import worst_of


def made_up(length=1000, **figures):
    """Its one array is 16 bytes an element."""
    return Cost(Transform(length, inplace=True), "card", **figures)


def test_within_3_percent_of_the_fastest_memory_decides():
    fastest, tied, slower = (made_up(seconds=s, work_bytes=w) for s, w in ((1.0, 900), (1.029, 500), (1.031, 0)))
    assert rank([slower, fastest, tied], "time") == [tied, fastest, slower]


def test_within_3_percent_of_the_leanest_time_decides():
    leanest, tied, larger = (made_up(seconds=s, work_bytes=w) for s, w in ((3.0, 0), (2.0, 479), (1.0, 481)))
    assert rank([larger, leanest, tied], "memory") == [tied, leanest, larger]


def test_largest_goes_by_size_then_time():
    small, slow, fast = made_up(10, seconds=1.0), made_up(20, seconds=9.0), made_up(20, seconds=8.0)
    assert rank([small, slow, fast], "largest") == [fast, slow, small]


def test_what_cannot_run_is_dropped_and_what_has_no_time_comes_last():
    timed, untimed = made_up(seconds=9.0, work_bytes=9000), made_up(work_bytes=0)
    assert rank([made_up(status="refused"), untimed, made_up(status="unknown"), timed], "time") == [timed, untimed]


def test_with_no_times_a_free_size_beats_a_slightly_smaller_one():
    costly, free = made_up(1000, work_bytes=16_000), made_up(1024, work_bytes=0)
    assert rank([costly, free], "time") == [free, costly]


def test_with_no_times_a_smooth_size_beats_a_slightly_smaller_prime():
    prime, smooth = made_up(701, work_bytes=0), made_up(720, work_bytes=0)
    assert rank([prime, smooth], "time") == [smooth, prime]


@pytest.mark.parametrize(("shared", "work_bytes"), [(False, 700), (True, 400)])
def test_plans_add_up_under_the_weakest_basis(shared, work_bytes):
    one = made_up(seconds=1.0, work_bytes=300, work_basis="measured", time_basis="modelled", plan_seconds=1.0)
    other = made_up(seconds=2.0, work_bytes=400, work_basis="bound", time_basis="measured")
    total = combine([one, other], shared)
    assert (total.seconds, total.work_bytes, total.plan_seconds) == (3.0, work_bytes, None)
    assert (total.work_basis, total.time_basis) == ("bound", "modelled")


def test_one_refused_plan_refuses_the_list():
    assert combine([made_up(seconds=1.0), made_up(status="refused", reason="no")], False).reason == "no"


def test_free_means_under_one_percent():
    assert [made_up(work_bytes=count).is_free for count in (0, 159, 160, None)] == [True, True, False, False]


def test_on_several_targets_the_best_trails_least_where_it_trails_most():
    def timed(*seconds):
        return worst_of([made_up(seconds=each, work_bytes=0) for each in seconds])

    best_on_one, best_on_other, fair = timed(1, 300), timed(1.9, 100), timed(1.5, 150)
    assert rank([best_on_one, best_on_other, fair], "time") == [fair, best_on_other, best_on_one]


@pytest.mark.parametrize(("seconds", "leads"), [(0.92, 420), (0.90, 408)])
def test_a_side_that_is_priced_from_its_neighbours_leads_only_by_a_tenth(seconds, leads):
    ranked = [made_up(408, seconds=seconds), made_up(420, seconds=1.0), made_up(437, seconds=1.5)]
    kept = without_gambles(ranked, lambda cost: cost.transform.shape, asked=(400,))
    assert (kept[0].transform.shape, kept[-2:]) == ((leads,), ranked[1:])
    assert without_gambles(ranked, lambda cost: cost.transform.shape, asked=(408,)) == ranked
