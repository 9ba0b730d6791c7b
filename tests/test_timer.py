"""How many samples the timer takes, on a clock that each run moves by a given time."""

import pytest

from fftatlas import Transform
from fftatlas.libraries.scipy_fft import Host, ScipyFft, ScipyPlan
from fftatlas.libraries.timer import Timer
from fftatlas.records.rows import Case

LARGE, MEDIUM, SMALL = 2**23, 2**21, 2**17


class Scripted(ScipyFft, Host, ScipyPlan):
    """A library, its device and its plan in one."""

    def __init__(self, milliseconds):
        self.device, self.left, self.now = self, list(milliseconds), 0.0

    def plan(self, layout, inplace=False):
        return self

    def bind(self, *arguments):
        def run():
            self.now += self.left.pop(0) / 1e3

        return run

    def mark(self):
        return self.now

    def has_other_users(self, own=1):
        return False


@pytest.mark.parametrize(
    ("length", "runs", "samples", "contended"),
    [
        (LARGE, [5.1, 5.0], [5.0], False),
        (LARGE, [9.0, 5.0, 5.1], [5.0, 5.1], False),
        (LARGE, [5.0, 9.0, 5.0, 5.0, 5.1], [5.1], False),
        (LARGE, [0.2, 0.2, 0.2], [0.2, 0.2], False),
        (LARGE, [5.0, 9.0, 5.0] * 3, [9.0, 5.0], True),
        (MEDIUM, [5.0, 5.0, 5.1], [5.0, 5.1], False),
        (SMALL, [9.0, *[5.0] * 5], [5.0] * 5, False),
    ],
)
def test_a_warm_up_is_never_a_sample_but_may_confirm_one(length, runs, samples, contended):
    library = Scripted(runs)
    row = Timer(library).measure(Case("contiguous", Transform((length,), "complex128", inplace=True)), timed=True)
    assert [1e3 * seconds for seconds in row.samples_seconds] == pytest.approx(samples)
    assert (row.contended, library.left) == (contended, [])
