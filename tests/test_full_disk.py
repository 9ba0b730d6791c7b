"""A survey whose disk fills up, at each kind of write."""

import subprocess
import sys

import pytest

import fftatlas as fa
from fftatlas.measure import Settings, Survey
from fftatlas.measure import survey as survey_module
from fftatlas.measure.work_sweeps import work_cases
from toy_library import TINY, Toy

resource = pytest.importorskip("resource")


@pytest.mark.parametrize("room_bytes", [100, 3000])
def test_nothing_that_was_written_is_lost_and_the_survey_resumes(user_data, monkeypatch, room_bytes):
    survey, limits = Survey(Settings(), Toy, TINY), resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr(survey_module, "counted", lambda phase, rows, total: rows)  # Its output is a file too.
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, limits[1]))
    try:
        with pytest.raises(fa.DataError, match=r"cannot write in .* make room"):
            survey.work_areas()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    written = sum(path.read_bytes().count(b"\n") for path in survey.folder.glob("*.journal"))
    assert (written > 10) == (room_bytes > 1000)
    assert "toy/toy-1.0" not in [info.name for info in fa.targets()]

    asked, measure_cases = [], survey_module.measure_cases
    monkeypatch.setattr(
        survey_module, "measure_cases", lambda cases, *more: asked.extend(cases) or measure_cases(cases, *more)
    )
    assert len(Survey(Settings(), Toy, TINY).work_areas()) == len(work_cases(TINY))
    assert len(asked) == len(work_cases(TINY)) - written


def test_the_command_says_so_in_one_line_when_the_executed_notebook_does_not_fit(user_data):
    child = subprocess.run(
        [sys.executable, "-B", "-m", "fftatlas", "survey", "--library", "scipy", "--quick"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert child.returncode == 2
    assert child.stderr.splitlines()[-1].startswith("fftatlas: cannot write in ")
