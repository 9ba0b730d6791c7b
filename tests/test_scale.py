"""Absurd input is refused at once, and other cards' surveys cost a question nothing."""

import shutil
import subprocess
import sys

import pytest

import fftatlas as fa
from effort import calls_made, peak_bytes
from fftatlas.records.catalog import SHIPPED_DATA

T = fa.Transform((8, 700, 700), axes=(1, 2))
LONG = "f4," * 10**7
ABSURD = {
    "rank": lambda: fa.Transform((2,) * 50),
    "side": lambda: fa.Transform(10**30),
    "shape": lambda: fa.Transform(LONG),
    "dtype": lambda: fa.Transform(8, LONG),
    "axes": lambda: fa.Transform(8, axes=LONG),
    "endless axes": lambda: fa.Transform(8, axes=range(10**15)),
    "on": lambda: fa.cost(T, LONG),
    "targets": lambda: fa.cost(T, ["h200"] * 10**6),
    "max_growth": lambda: fa.advise(T, "h200", max_growth=1e30),
    "plans": lambda: fa.advise([T] * 10**6, "h200"),
    "length": lambda: fa.next_cheap_len(10**30, "h200"),
    "memory": lambda: fa.max_batch(T, "h200", front_end="raw", memory=10**30),
    "gpus": lambda: fa.footprint(T, "h200", front_end="raw", gpus=10**30),
    "array": lambda: fa.footprint(T, "h200", front_end="raw", arrays=((8,), LONG)),
    "modes": lambda: fa.advise_nufft("100000^2", "h200"),
}
OPENS = """
import sys
sys.addaudithook(lambda event, arguments: event == "open" and print(arguments[0], file=sys.stderr))
from fftatlas.cli import main
main()
"""


@pytest.mark.parametrize("name", ABSURD)
def test_absurd_input_is_refused_without_going_through_it(name):
    def refuse():
        with pytest.raises(fa.InputError, match=r"^.{,200}$"):
            ABSURD[name]()

    fa.footprint(T, "h200", front_end="raw")  # Loads the survey.
    assert calls_made(refuse) < 500_000
    assert peak_bytes(refuse) < 2 * len(LONG)


def test_a_huge_run_file_is_refused_without_reading_it(command, tmp_path):
    with (tmp_path / "run.toml").open("wb") as file:
        file.truncate(2**28)

    def refuse():
        assert "the limit" in command("fit", tmp_path / "run.toml").complaint

    assert peak_bytes(refuse) < 2**25


@pytest.mark.parametrize("words", ["cost 700^2", "advise 700^2", "fit 700^2 --front-end cupy"])
def test_a_question_reads_nothing_of_other_cards(user_data, words):
    shutil.copytree(SHIPPED_DATA / "mi325x", user_data / "other")
    child = subprocess.run(
        [sys.executable, "-c", OPENS, *words.split(), "--on", "h200"], capture_output=True, text=True, check=True
    )
    assert "model.json.gz" in child.stderr
    assert str(user_data) not in child.stderr
