"""The command line: its tables, its JSON, its complaints, and what it leaves untouched."""

import json
import os
import re
import subprocess
import sys
from importlib import metadata

import pytest

import fftatlas as fa
from fftatlas.records.catalog import SHIPPED_DATA

HEADLINE = "advise 600x701x701 --dtype complex128 --axes 1,2 --equal 1,2 --on h200"
AUDITED = """
import os, sys

def audit(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        print("wrote", arguments[0], file=sys.stderr)
    if event == "import" and arguments[0] in ("cupy", "pynvml", "torch", "jax", "scipy", "papermill", "pandas"):
        print("imported", arguments[0], file=sys.stderr)

sys.addaudithook(audit)
from fftatlas.cli import main
main()
"""


def test_the_headline_is_a_ranked_table_with_a_basis_on_every_figure(command):
    status, out, err = command(HEADLINE)
    assert (status, err) == (0, "")
    rows = re.findall(r"^ *(\d+) +(600x\d+x\d+) +[\d.]+ ms \(\w+\) +(?:free|[\d.]+ GiB) \(\w+\)", out, re.MULTILINE)
    assert [int(place) for place, _ in rows[:8]] == list(range(1, 9))
    assert rows[0][1] == "600x729x729"
    for phrase in ("on h200/cufft-", "axis 2 is contiguous", "next_fast_len (600x720x720)", "held-out shapes"):
        assert phrase in out


def test_json_advice_is_the_functions(command):
    printed = json.loads(command(HEADLINE, "--top", 3, "--json").out)
    advice = fa.advise(fa.Transform("600x701x701", axes=(1, 2)), "h200", equal=(1, 2))
    assert [(tuple(cost["transform"]["shape"]), cost["seconds"], cost["work_bytes"]) for cost in printed["costs"]] == [
        (cost.transform.shape, cost.seconds, cost.work_bytes) for cost in advice[:3]
    ]
    assert printed["asked"]["transform"]["shape"] == [600, 701, 701]


@pytest.mark.parametrize(
    "shape", [["600x768x768"], ["600", "×", "768", "×", "768"], ["(600, 768, 768)"], ["600x768^2"]]
)
def test_shapes_quoted_or_not_and_negative_axes(command, shape):
    transform = json.loads(command("cost --axes -2,-1 --on H200 --json", *shape).out)["transform"]
    assert (transform["shape"], transform["axes"]) == ([600, 768, 768], [1, 2])


def test_cost_echoes_what_it_understood(command):
    assert "input 8x102, output 8x51" in command("cost 8x100 --kind r2c --inplace --on h200").out
    assert "promoted to complex64" in command("cost 8x100 --dtype float32 --on h200").out
    assert "axis 0 is contiguous" in command("cost 8x100 --order F --on h200").out
    assert "runs 30 times" in command("cost 30x512x64 --axes 1 --on h200").out


def test_a_refusal_is_an_answer_with_a_remedy(command):
    status, out, _ = command("cost 1000 --dtype complex32 --on h200")
    assert status == 0
    assert re.search(r"Refused: .*use 1024", out)


def test_next_cheap_len_prints_only_the_number(command):
    assert command("next-cheap-len 701 --rank 2 --on h200") == (0, "729\n", "")
    assert command("next-cheap-len 2^20 --on h200").out == f"{fa.next_cheap_len(2**20, 'h200')}\n"


def test_the_version_is_the_installed_one(command):
    assert command("--version") == (0, f"fftatlas {metadata.version('fftatlas')}\n", "")


def test_targets_lists_each_survey_with_its_error(command, shipped):
    assert shipped.name in command("targets").out
    info = next(info for info in json.loads(command("targets --json").out) if info["name"] == shipped.name)
    assert info["manifest"]["setup"]["card"] == shipped.manifest.setup.card
    assert info["work_accuracy"]["7-smooth sides"]["shapes"] > 0


def test_no_arguments_prints_help(command):
    assert "advise" in command("").out


@pytest.mark.parametrize(
    ("words", "cause_and_remedy"),
    [
        ("cost 600x0x768 --on h200", "must be at least 1, not 0"),
        ("cost 600x76.8 --on h200", "must be a whole number, not '76.8'"),
        ("cost 600by768 --on h200", "cannot read the shape .*; write it like"),
        ("cost 100000^4 --on h200", r"more than 2\^44 .*; ask about"),
        ("cost 8x8 --axes 1,-1 --on h200", "repeats axis 1; name each axis once"),
        ("cost 8x8 --axes 2 --on h200", "axis 2 of a 2-D shape; use -2 to 1"),
        ("cost 512 512 --axes 0 1 --on h200", "not one shape; write .* --axes 1,2"),
        ("advise 512^3 --equal 1 2 --on h200", "not one shape; write .* with commas"),
        ("fit 512^3 --front-end raw --on h100 --on h200", "one target; give --on once"),
        ("next-cheap-len 701^2 --on h200", "one side.*; say .* --rank"),
        ("cost 8x8 --dtype int8 --on h200", "unknown dtype 'int8'; use one of .*complex64"),
        ("cost 8x8 --kind r2c --dtype complex64 --on h200", "not complex64; use float32"),
        ("cost 8x8 --on h20", "no survey of 'h20'; use one of .*h200, "),
        ("cost 8x8 --on h200/cuda-9", "no survey of .*; use one of .*h200/"),
        ("cost 8x8", "no GPU .*; set .*--on.*h200, "),
        ("advise 8x8 --on local:1", "no GPU .*; set .*--on.*h200, "),
        ("cost 8x8 --on h200 --data no-such-folder", "not a folder; give"),
        ("cost 8x8 --dtpe float32", "No such option.*; see --help"),
        ("cost", "Missing argument.*; see --help"),
        ("advise 8x8 --on h200 --axes 1 --equal 0,1", "axis 0, which is batch; tie"),
        ("advise 8x8 --on h200 --max-growth 25", "fraction from 0 to 4, such as 0.25"),
        ("advise 8x8 --on h200 --max-growth nan", "fraction from 0 to 4"),
        ("advise 8x8 --on h200 --objective speed", "unknown objective 'speed'; use one of time"),
        ("advise 8x8 --on h200 --objective largest", "needs a limit; give memory"),
        ("advise 8x8 --on h200 --memory 40G", "cannot read .*; write it like 40GiB"),
        ("advise 512^3 --on h200 --memory 1MiB", "under 1.00 MiB; allow more memory"),
        ("advise 8x8 --on h200 --kind dct2", "has no DCT; ask about"),
        ("next-cheap-len 0 --on h200", "must be at least 1"),
        ("next-cheap-len 9 --rank 4 --on h200", "must be 1, 2 or 3"),
        ("survey", "no GPU .*; survey .*--library scipy"),
        ("survey --library fftw", "unknown library 'fftw'; use one of"),
        ("survey --library scipy --no-timing", "times only"),
    ],
)
def test_bad_input_gets_one_line(command, words, cause_and_remedy):
    assert re.search(cause_and_remedy, command(words).complaint)


@pytest.mark.parametrize("words", [HEADLINE, "cost 512^3 --on h200 --json", "targets"])
def test_asking_writes_nothing_and_imports_nothing_heavy(tmp_path, words):
    before = {path: path.stat().st_mtime_ns for path in SHIPPED_DATA.rglob("*")}
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("FFTATLAS_", "XDG_"))}
    child = subprocess.run(
        [sys.executable, "-B", "-c", AUDITED, *words.split()],
        cwd=tmp_path,
        env=environment | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (child.returncode, child.stderr) == (0, "")
    assert not list(tmp_path.iterdir())
    assert before == {path: path.stat().st_mtime_ns for path in SHIPPED_DATA.rglob("*")}
