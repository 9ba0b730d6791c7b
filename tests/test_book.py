"""The README's figures, the samples that the book does not run itself, and a build with one more card."""

import doctest
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer

import fftatlas as fa
from fftatlas.cli import app
from fftatlas.measure.studies import stored
from fftatlas.measure.studies.findings import ledger_against_peaks
from fftatlas.measure.validation import advice_errors
from fftatlas.records.catalog import match_targets
from fftatlas.sources.recorded import Recorded

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = {path.name: path.read_text(encoding="utf-8") for path in sorted((ROOT / "book").glob("*.md"))}
CARD_NAME = "<script>alert(1)</script> & *co*"


def fences(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


COMMANDS = [
    shlex.split(line, comments=True)
    for text in (README, *PAGES.values())
    for block in fences("bash", text)
    for line in block.replace("\\\n", "").splitlines()
]


def run(command, cwd=None, **environment):
    program, *arguments = command
    module = [] if program == "python" else ["-m", program]
    inherited = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    done = subprocess.run(
        [sys.executable, *module, *arguments],
        cwd=cwd,
        env=inherited | {"CUDA_VISIBLE_DEVICES": "", "PYTHONUTF8": "1"} | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=2400,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_readme_shows_what_its_commands_print():
    assert fences("console", README)
    for block in fences("console", README):
        typed, *shown = block.splitlines()
        assert shown == [line.rstrip() for line in run(shlex.split(typed.removeprefix("$ "))).splitlines()]


def test_readme_python_gives_what_it_shows():
    examples = doctest.DocTestParser().get_doctest("\n".join(fences("pycon", README)), {}, "README", None, 0)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted
    assert not result.failed


def test_readme_figures_are_those_of_the_data():
    source = Recorded(match_targets("h100/cuda-13.0")[0])
    work, time = source.model.work_accuracy, source.model.time_accuracy
    seconds = re.search(r"notebooks included \| (\d+) s", PAGES["method.md"])[1]
    shares = [
        work["7-smooth sides"].within,
        work["other sides"].within,
        time["smooth and large"].median,
        time["small or rough"].median,
        advice_errors(source)["over_best"].mean() - 1,
        time["batch not outermost"].p95,
    ]
    prose = re.sub(r"```.*?```", "", README, flags=re.DOTALL)
    assert f"takes {seconds} s" in prose
    ratios = ledger_against_peaks(stored("front_ends", "h200")).query("front_end != 'cupy-nvmath'")["ratio"]
    assert ratios.min() >= 0.98
    assert f"On {len(ratios)} random calls" in prose
    assert f"within 2 % on {(ratios <= 1.02).sum()}]" in prose
    assert re.findall(r"(\d+\.\d+) %", prose) == [f"{100 * share:.1f}" for share in shares]


@pytest.mark.parametrize("card", ["H100", "H200"])
def test_readme_speed_up_is_that_of_the_benchmark(card):
    rows = stored("step_speed", card.lower())
    requests = rows.groupby([rows["request"].map(tuple), rows["axes"].map(tuple), "dtype"])
    speedups = [
        runs.query("method in ('cupy', 'torch', 'jax')")["seconds"].min()
        / runs.query("size == 'advised' and method == 'step'")["seconds"].item()
        for _, runs in requests
    ]
    assert len(speedups) >= 26
    assert f"{statistics.geometric_mean(speedups):.1f} times as fast on an {card}" in README


NO_CALLBACK = """
from guide import step
for on in step.CARDS.values():
    rows = step.study("convolution", on)
    rows.loc[rows["route"] == "callback", "seconds"] = float("nan")
print(step.passes("callback"))
print(step.convolution()._repr_html_())
"""


def test_a_convolution_route_that_did_not_run_keeps_its_column():
    passes, page = run(["python", "-c", NO_CALLBACK], cwd=ROOT / "book").split("\n", 1)
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in re.findall(r"<tr>(<td.*?)</tr>", page)]
    assert {tuple(cell == "did not run" for cell in row[2:]) for row in rows} == {(False, True, False)}
    assert passes == "unknown and unknown"


def test_readme_and_contents_list_every_page():
    contents = re.findall(r"(?:root|file): (\w+)", (ROOT / "book" / "_toc.yml").read_text())
    assert sorted(f"{name}.md" for name in contents) == sorted(PAGES)
    assert re.findall(r"^\| \[.*\]\(book/(\w+)\.md\)", README, re.MULTILINE) == contents


@pytest.mark.parametrize("page", PAGES)
def test_cells_are_run_in_order(page):
    assert "remove-cell" not in PAGES[page], "a removed cell is not run before the prose after it; use remove-input"


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_commands_name_things_that_exist(command):
    """Some need a card or install packages, so they cannot all be run."""
    program, *arguments = command
    if program == "fftatlas":
        typer.main.get_group(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])
    elif program in ("python", "papermill"):
        assert (ROOT / arguments[0]).is_file()
    elif program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
    else:
        assert program in ("pip", "export")
        for extra in re.findall(r"\[(\w+)\]", " ".join(arguments)):
            assert f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text()


def needs_no_card(command):
    if command[0] == "fftatlas":
        return command[1] == "targets" or "scipy" in command or "--on" in command
    return command[0] == "papermill" or command == ["python", "benchmarks/answer_speed.py"]


def test_commands_that_need_no_card_run(tmp_path):
    for folder in ("notebooks", "benchmarks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    printed = [run(command, tmp_path) for command in COMMANDS if needs_no_card(command)]
    assert any("/scipy-" in text for text in printed)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The book of a checkout with a contributed card that has no times, built by someone with a damaged survey."""
    copy = tmp_path_factory.mktemp("checkout")
    for folder in ("analysis", "book", "examples", "notebooks"):
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "_config.yml", copy)
    example = match_targets("h200/cufft-12.0.0")[0].folder
    shutil.copytree(ROOT / "data", copy / "data")
    shutil.copytree(example, copy / "data" / "newcard" / example.name)
    contributed = copy / "data" / "newcard" / example.name
    manifest = json.loads((contributed / "manifest.json").read_text())
    manifest["setup"]["card"], manifest["copy_bytes_per_second"] = CARD_NAME, None
    del manifest["experiments"]["times"]
    (contributed / "times.parquet").unlink()
    (contributed / "manifest.json").write_text(json.dumps(manifest))
    run(["python", "-c", _REFIT], PYTHONPATH=str(copy / "analysis"))
    own = copy / "own" / "h200" / example.name
    own.mkdir(parents=True)
    (own / "manifest.json").write_text("damaged")
    build = "from jupyter_book.cli.main import main; main()"
    arguments = ["build", "book", "--config", "_config.yml", "--path-output", ".", "-W", "-q"]
    run(["python", "-c", build, *arguments], copy, PYTHONPATH=str(copy / "analysis"), FFTATLAS_DATA=str(copy / "own"))
    return copy / "_build" / "html"


_REFIT = """
from fftatlas.records.catalog import match_targets
from fftatlas.sources.model import refit
refit(match_targets("newcard")[0])
"""


def test_a_new_card_appears_with_no_edit(built):
    sizes, method = ((built / f"{name}.html").read_text(encoding="utf-8") for name in ("sizes", "method"))
    assert re.search(">newcard/cuda-13.0</(button|option)>", sizes)
    assert "Same work area as h200" in sizes
    assert "&lt;script&gt;alert(1)" in method
    assert "newcard/" in (built / "index.html").read_text(encoding="utf-8")
    assert not any(CARD_NAME in page.read_text(encoding="utf-8") for page in built.glob("*.html"))


def test_a_docstring_with_a_colon_is_not_split(built):
    reference = (built / "reference.html").read_text(encoding="utf-8")
    assert "reads and writes: one in place" in reference


def test_unknown_times_stay_unknown(built):
    (path,) = built.glob("tables/newcard-*.csv")
    table = pd.read_csv(path)
    assert table["seconds"].isna().all()
    assert table["work_bytes"].notna().all()


def test_csv_holds_the_package_answers(built):
    (path,) = built.glob("tables/h200-cufft-12.0.0.csv")
    for row in pd.read_csv(path).query("kind == 'c2c' and precision == 'double'").iloc[::97].itertuples():
        shape = (row.batch, *[row.side] * row.rank)
        cost = fa.cost(fa.Transform(shape, axes=range(1, row.rank + 1), inplace=row.inplace), "h200/cufft-12.0.0")
        assert (row.work_bytes, row.time_basis) == (cost.work_bytes, cost.time_basis)
        assert row.seconds == pytest.approx(cost.seconds, rel=1e-3)


def test_pages_load_only_their_own_files(built):
    for page in built.glob("*.html"):
        text = page.read_text(encoding="utf-8")
        assert "\x1b" not in text
        for address in re.findall(r'<(?:script|link|img|iframe)\b[^>]*?(?:src|href)="([^"?#]+)', text):
            assert (built / address).is_file(), f"{page.name} loads {address}"
    assert (built / "_static" / "vega.js").is_file()
