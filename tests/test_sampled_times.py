"""Timing a sample against a fully timed version, on a library whose clock is made up."""

import math
from dataclasses import replace
from functools import partial

import pytest

import fftatlas as fa
from fftatlas.libraries.scipy_fft import Host
from fftatlas.measure import Settings, Survey
from toy_library import TINY, Toy

SCOPE = replace(TINY, longest=100, random_shapes=0)


class _Clock(Host):
    now = 0.0

    def mark(self):
        return self.now

    def seconds_between(self, start, end):
        return end - start + 1e-6


class Version(Toy):
    """A microsecond an element. `slow` names a kind that takes twice that, and `costly` a length with a new area."""

    def __init__(self, version, slow=None, costly=None):
        super().__init__()
        self.device, self._version, self._slow, self._costly = _Clock(), version, slow, costly

    def describe(self):
        return replace(super().describe(), library_version=self._version)

    def plan(self, layout, *placement):
        plan = super().plan(layout, *placement)
        bind, elements = plan.bind, math.prod(layout.dims)
        if self._costly in layout.lengths:
            plan.work_bytes = 16 * elements

        def timed_bind(*arguments):
            run = bind(*arguments)

            def timed_run():
                self.device.now += 1e-6 * elements * (2 if layout.kind == self._slow else 1)
                return run()

            return timed_run

        plan.bind = timed_bind
        return plan


def times_of(root, library, sample):
    survey = Survey(Settings(data=root, sample=sample), library, SCOPE)
    survey.work_areas()
    return survey.times()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("versions")
    times_of(folder, partial(Version, "1.0"), sample=False)
    return folder


@pytest.fixture(scope="module")
def second(root):
    return times_of(root, partial(Version, "2.0", slow="r2c", costly=50), sample=True)


def test_groups_that_agree_are_carried_and_the_others_timed(second):
    carried = second[second["status"] == "carried"]
    assert set(carried["kind"]) == {"c2c", "c2r"}
    assert set(carried["reason"]) == {"toy/toy-1.0"}
    assert carried["seconds"].isna().all()
    assert second.query("kind == 'r2c'")["seconds"].notna().all()


def test_a_length_whose_work_area_changed_is_timed(second):
    contiguous = second.query("sweep == 'contiguous' and kind == 'c2c'")
    assert set(contiguous.query("length == 50")["status"]) == {"ok"}
    assert (contiguous["status"] == "carried").mean() > 0.5


def test_the_basis_says_so_and_the_folder_stands_alone(root, second, user_data):
    (user_data / "toy").mkdir()
    (user_data / "toy" / "toy-2.0").symlink_to(root / "toy" / "toy-2.0")
    same, slower = (fa.cost(fa.Transform((999, 70), axes=1, kind=kind), on="toy") for kind in ("c2c", "r2c"))
    assert (same.time_basis, same.seconds) == ("sampled", pytest.approx(999 * 70e-6, rel=0.05))
    assert slower.seconds == pytest.approx(2 * same.seconds, rel=0.05)
    assert "toy/toy-1.0" in same.notes[0]
    assert [target.times_from for target in fa.targets() if not target.shipped] == ["toy/toy-1.0"]


def test_a_sample_is_never_judged_against_another_sample_and_a_full_survey_replaces_it(root, second):
    third = partial(Version, "2.1")
    assert set(times_of(root, third, sample=True)["reason"].dropna()) == {"toy/toy-1.0"}
    assert "carried" not in set(times_of(root, third, sample=False)["status"])
    assert Survey(Settings(data=root), third, SCOPE).source().model.times_from is None


def test_with_nothing_to_agree_with_it_is_refused_before_measuring(user_data):
    with pytest.raises(fa.InputError, match="survey without --sample"):
        Survey(Settings(sample=True), Toy, TINY)
    with pytest.raises(fa.InputError, match="leave out --quick"):
        Settings(sample=True, quick=True)
