"""The command line."""

import os
import re
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console, RenderableType

import fftatlas
from fftatlas.errors import AtlasError, InputError, NoGpuError
from fftatlas.ledger.footprint import Accountant, make_run
from fftatlas.ledger.run_file import RunFile
from fftatlas.ledger.sizing import largest_side
from fftatlas.parsing import parse_shape, quoted
from fftatlas.report.as_json import members, to_json
from fftatlas.report.costs import advice_view, cost_view
from fftatlas.report.ledgers import ledger_view
from fftatlas.report.nufft import nufft_view
from fftatlas.report.targets import targets_view

app = typer.Typer(
    help="What an FFT costs on a GPU in memory and time, and which size is cheaper.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Shape = Annotated[list[str], typer.Argument(help="The whole array in real space: 600x768x768, 512^3 or 2^28.")]
Dtype = Annotated[str | None, typer.Option(help="The input's; complex32 is half precision. Default: double.")]
Axes = Annotated[str | None, typer.Option(help="The transformed axes, such as 1,2 or -2,-1. Default: all.")]
Kind = Annotated[str, typer.Option(help="c2c, r2c, c2r or dct2.")]
Inplace = Annotated[bool, typer.Option("--inplace", help="The output overwrites the input.")]
Order = Annotated[str, typer.Option(help="C, or F for Fortran and Julia.")]
On = Annotated[
    list[str] | None, typer.Option(help="card[/toolkit], or local[:N], the default. Repeat it for several targets.")
]
Data = Annotated[Path | None, typer.Option(help="Your folder of surveys. Default: FFTATLAS_DATA, or your data folder.")]
Workload = Annotated[str, typer.Option(help="transform, or step where the card has that study.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _use_data(folder: Path | None) -> None:
    if folder is not None:
        if not folder.expanduser().is_dir():
            raise InputError(
                f"--data {str(folder)!r} is not a folder; give the one that `fftatlas survey --data` wrote"
            )
        os.environ["FFTATLAS_DATA"] = str(folder)


def _shape(words: list[str]) -> str:
    """A shape may be typed with spaces, so a word that strays from an option would pass for one more side."""
    text = " ".join(words)
    if text not in " ".join(sys.argv):
        raise InputError(f"the words {quoted(words)} are not one shape; write an option's list with commas: --axes 1,2")
    return text


def _show(view: RenderableType, answer: object, as_json: bool) -> None:
    if as_json:
        print(to_json(answer))
    else:
        Console(width=None if sys.stdout.isatty() else 160).print(view)


@app.callback(invoke_without_command=True)
def _version(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        from importlib import metadata

        print("fftatlas", metadata.version("fftatlas"))
        raise typer.Exit


@app.command()
def cost(
    shape: Shape,
    dtype: Dtype = None,
    axes: Axes = None,
    kind: Kind = "c2c",
    inplace: Inplace = False,
    order: Order = "C",
    on: On = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """The work area and time of one transform."""
    _use_data(data)
    answer = fftatlas.cost(fftatlas.Transform(_shape(shape), dtype, axes, kind, inplace, order), on)
    _show(cost_view(answer), answer, as_json)


@app.command()
def advise(
    shape: Shape,
    dtype: Dtype = None,
    axes: Axes = None,
    kind: Kind = "c2c",
    inplace: Inplace = False,
    order: Order = "C",
    on: On = None,
    equal: Annotated[str | None, typer.Option(help="Axes that must stay equal to each other.")] = None,
    fixed: Annotated[str | None, typer.Option(help="Axes that must not change.")] = None,
    max_growth: Annotated[float, typer.Option(help="How far each side may move, as a fraction.")] = 0.25,
    shrink: Annotated[bool, typer.Option("--shrink", help="Look at smaller sides instead of larger.")] = False,
    reorder: Annotated[bool, typer.Option("--reorder", help="Also try other axis orders.")] = False,
    objective: Annotated[str, typer.Option(help="time, memory, or largest (under --memory).")] = "time",
    memory: Annotated[str | None, typer.Option(help="The most for arrays and work area, such as 40GiB.")] = None,
    workload: Workload = "transform",
    top: Annotated[int, typer.Option(min=1, help="How many shapes to show.")] = 8,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Nearby sizes, cheapest first."""
    _use_data(data)
    advice = fftatlas.advise(
        fftatlas.Transform(_shape(shape), dtype, axes, kind, inplace, order),
        on,
        equal=equal,
        fixed=fixed,
        max_growth=max_growth,
        shrink=shrink,
        reorder=reorder,
        objective=objective,
        memory=memory,
        workload=workload,
    )
    _show(advice_view(advice, top), members(advice) | {"costs": advice[:top]}, as_json)


@app.command()
def next_cheap_len(
    length: Annotated[str, typer.Argument(help="The least side that will do: 701, 1e6 or 2^20.")],
    dtype: Dtype = None,
    rank: Annotated[int, typer.Option(help="How many equal sides: 1, 2 or 3.")] = 1,
    kind: Kind = "c2c",
    inplace: Inplace = False,
    on: On = None,
    workload: Workload = "transform",
    data: Data = None,
) -> None:
    """Print only the cheapest side, for scripts."""
    _use_data(data)
    side, *others = parse_shape(length)
    if others:
        raise InputError(f"give one side, not {quoted(length)}; say how many are equal with --rank, or use advise")
    print(fftatlas.next_cheap_len(side, on, dtype=dtype, rank=rank, kind=kind, inplace=inplace, workload=workload))


@app.command()
def fit(
    shape: Annotated[list[str], typer.Argument(help="A shape, or a TOML file of plans and arrays.")],
    front_end: Annotated[
        str | None,
        typer.Option(help="raw, cupy, torch, jax, jax-jit, heffte-slabs or heffte-pencils. There is no default."),
    ] = None,
    dtype: Dtype = None,
    axes: Axes = None,
    kind: Kind = "c2c",
    inplace: Inplace = False,
    order: Order = "C",
    on: Annotated[list[str] | None, typer.Option(help="One target. Default: the file's, or local.")] = None,
    shared: Annotated[bool | None, typer.Option("--shared/--private", help="One work area for all plans.")] = None,
    arrays: Annotated[list[str] | None, typer.Option(help="Other memory that you hold, such as 1.5GiB.")] = None,
    memory: Annotated[str | None, typer.Option(help="What the process may take. Default: the whole card.")] = None,
    max_work: Annotated[str | None, typer.Option(help="The most that the work areas may take.")] = None,
    gpus: Annotated[int | None, typer.Option(help="How many cards share the run. Sizes are then for one.")] = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """What holds the memory, and how to make it fit."""
    _use_data(data)
    text, largest = _shape(shape), {}
    if on and on[1:]:
        raise InputError("a ledger is for one target; give --on once, and run fit again for each other")
    options = {"front_end": front_end, "shared": shared, "memory": memory, "max_work": max_work, "gpus": gpus}
    settings = {name: value for name, value in (options | {"on": on[0] if on else None}).items() if value is not None}
    if text.lower().endswith(".toml") or os.path.exists(text) or re.search(r"[/\\]", text):  # noqa: PTH110
        if (dtype, axes, kind, inplace, order, arrays) != (None, None, "c2c", False, "C", None):
            raise InputError("a file gives its own plans and arrays; put dtype, axes, kind and the like in it")
        file = RunFile(Path(text), **settings)
        run = file.run()
        if file.free_side:
            side = largest_side(file.run, Accountant(run))
            run, largest = file.run(side or 1), {file.free_side: side}
    else:
        t = fftatlas.Transform(text, dtype, axes, kind, inplace, order)
        if front_end is None:
            raise InputError("the peak depends on the front end; give --front-end raw, cupy, torch, jax or jax-jit")
        run = make_run(t, arrays=arrays, **settings)
    ledger = Accountant(run).ledger(run)
    remedies = fftatlas.remedies(ledger)
    _show(ledger_view(ledger, remedies, largest), members(ledger) | {"largest": largest, "remedies": remedies}, as_json)


@app.command()
def nufft(
    modes: Annotated[list[str], typer.Argument(help="The modes along each of one to three axes: 384^3.")],
    dtype: Annotated[str, typer.Option(help="complex64 or complex128.")] = "complex128",
    eps: Annotated[float, typer.Option(help="The tolerance.")] = 1e-6,
    upsampfac: Annotated[float, typer.Option(help="The least by which the fine grid exceeds the modes.")] = 2.0,
    n_trans: Annotated[int, typer.Option(help="How many transforms share the points.")] = 1,
    points: Annotated[float, typer.Option(help="How many non-uniform points, such as 1e8.")] = 0,
    max_growth: Annotated[float, typer.Option(help="How far counts and upsampfac may move, as a fraction.")] = 0.25,
    on: On = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """What a cuFINUFFT plan holds, and cheaper plans."""
    _use_data(data)
    options: dict[str, Any] = {"eps": eps, "upsampfac": upsampfac, "n_trans": n_trans, "points": points}
    advice = fftatlas.advise_nufft(_shape(modes), on, dtype=dtype, max_growth=max_growth, **options)
    _show(nufft_view(advice), advice, as_json)


@app.command()
def targets(data: Data = None, as_json: Json = False) -> None:
    """What --on can name, and on what evidence."""
    _use_data(data)
    infos = fftatlas.targets()
    _show(targets_view(infos), infos, as_json)


@app.command()
def survey(
    quick: Annotated[bool, typer.Option("--quick", help="Only 7-smooth lengths up to 1024.")] = False,
    timing: Annotated[bool, typer.Option(help="With --no-timing, survey work areas alone.")] = True,
    sample: Annotated[bool, typer.Option("--sample", help="Time only what differs from another version.")] = False,
    device: Annotated[int, typer.Option(min=0, help="Which GPU.")] = 0,
    library: Annotated[str, typer.Option(help="cufft, rocfft, vkfft, scipy for the CPU, or a cuFFT's path.")] = "cufft",
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Measure this machine's card. Run it again to resume."""
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    try:
        from fftatlas.measure import Settings, Survey
        from fftatlas.measure.notebooks import run_notebooks

        folder = str(data) if data else None
        job = Survey(Settings(library=library, device=device, quick=quick, timing=timing, sample=sample, data=folder))
    except ModuleNotFoundError as error:
        raise AtlasError(
            f"surveying needs {error.name}; install fftatlas with its cuda12, cuda13 or survey extra"
        ) from error
    except NoGpuError as error:
        raise NoGpuError(
            f"{error}; survey a GPU with the cuda12 or cuda13 extra, or the CPU with --library scipy"
        ) from error

    start, bars = time.monotonic(), dict[str, TaskID]()
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    console.print(f"Surveying {job.setup.card} into {job.folder}")
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:

        def on_progress(phase: str, done: int, total: int) -> None:
            if phase not in bars:
                bars[phase] = progress.add_task(phase, total=total)
            progress.update(bars[phase], completed=done)

        executed = run_notebooks(job, on_progress)
    console.print(f"Done in {time.monotonic() - start:.0f} s. The executed notebooks are in {executed}")
    console.print(f"Ask it with --on {job.name}" + (f" --data {data}" if data else ""))
    _use_data(data)
    infos = [info for info in fftatlas.targets() if info.name == job.name]
    _show(targets_view(infos), infos, as_json)


def main() -> None:
    """Any mistake of the user's, in usage too, is one line and exit status 2."""
    try:
        sys.exit(app(args=sys.argv[1:] or ["--help"], prog_name="fftatlas", standalone_mode=False))
    except AtlasError as error:
        message = str(error)
    except typer.Abort:
        sys.exit(130)
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public base class.
            raise
        message = f"{error.format_message().rstrip('.?')}; see --help"
    print("fftatlas:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
