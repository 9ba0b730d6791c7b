"""The commands, the data format and the map of the code, read from the package and from a shipped survey."""

from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

import pyarrow.parquet as pq
import typer

import fftatlas
from fftatlas.cli import app
from fftatlas.records.manifest import MANIFEST
from fftatlas.records.rows import table_path
from guide.page import Html, choose, shell, table, tag
from guide.surveys import TARGETS

COLUMNS = {
    "sweep": "Why the case was measured, which tells the model how to use it.",
    "request": "For a test of the advice: the question, as JSON, that this shape could answer.",
    "shape": "The whole array in real space, in C order.",
    "dtype": "The input's.",
    "axes": "The transformed axes.",
    "kind": "c2c, r2c or c2r.",
    "inplace": "Whether the output overwrote the input.",
    "status": "ok, refused, out_of_memory, hung, crashed, or wrong if NumPy disagreed.",
    "reason": "Why the status is not ok.",
    "work_bytes": "The work area that the library asked for.",
    "plan_seconds": "The time to make the plan.",
    "samples_seconds": "Each timed execution. The median is derived on reading.",
    "contended": "Something else was on the card, so the model ignores the samples.",
    "check_error": "The relative error against NumPy, where it was checked.",
}

PARTS = {
    "rocFFT": "*rocfft* libraries/hip.py",
    "VkFFT": "*vkfft* libraries/opencl.py",
    "Non-uniform FFTs": "*nufft.py",
    "Several GPUs": "*cufft_xt.py *heffte.py *gpus.py",
    "One shared work area": "gpu/sharing.py gpu/plans.py gpu/area.py",
    "SpectralStep": "gpu/*",
    "The studies, and charts": "*studies* charts.py",
    "Surveying, and the live card": "measure/* libraries/* *live.py *journal.py *time_fit.py",
    "The ledger: fit, max_batch, remedies": "ledger/* *remedies.py *ledgers.py",
    "Cards with no survey": "*unsurveyed.py *cards.py *solprop.py",
    "The command line": "cli.py report/*",
    "The core": "*",
}
"""A file belongs to the first part with a pattern that matches it."""


def lines_by_part() -> Counter[str]:
    root, lines = Path(fftatlas.__file__).parent, Counter[str]()
    for path in (*root.rglob("*.py"), *root.rglob("*.cu")):
        name = path.relative_to(root).as_posix()
        part = next(part for part, patterns in PARTS.items() if any(fnmatch(name, each) for each in patterns.split()))
        lines[part] += len(path.read_bytes().splitlines())
    return lines


def parts() -> Html:
    lines = lines_by_part()
    body = [[part, tag("code", patterns), f"{lines[part]:,}"] for part, patterns in reversed(PARTS.items())]
    body[0][1] = "the rest"
    return table(["Part", "Files", "Lines"], body, "A file counts in the lowest row that it matches.")


def commands() -> Html:
    names = typer.main.get_group(app).commands
    return choose(lambda name: shell(f"fftatlas {name} --help"), Command={name: name for name in names})


def columns() -> Html:
    """A column that has no description here fails the build."""
    schema = pq.read_schema(table_path(TARGETS[0].folder, "work_areas"))
    body = [
        [tag("code", field.name), str(field.type).replace("element: ", ""), COLUMNS[field.name]] for field in schema
    ]
    return table(["Column", "Type", "Meaning"], body)


def manifest() -> Html:
    text = (TARGETS[0].folder / MANIFEST).read_text(encoding="utf-8")
    summary = tag("summary", f"data/{TARGETS[0].name}/{MANIFEST}")
    return tag("details", summary, tag("pre", text), css="guide-shell")
