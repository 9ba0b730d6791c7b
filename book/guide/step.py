"""SpectralStep beside its peers, and one-dimensional convolution by three routes."""

import math
import statistics
from collections.abc import Callable, Iterable
from functools import cache

import altair as alt
import pandas as pd

import fftatlas as fa
from fftatlas import charts
from fftatlas.measure.studies.convolution import rates
from fftatlas.measure.studies.step_passes import best_passes
from fftatlas.records.studies import find_studies
from guide import words
from guide.page import Html, chart, choose, join, table, tag
from guide.studies import basis, sides, study

CARDS = {"H100": "h100/cufft-12.0.0", "H200": "h200/cufft-12.0.0"}
PEERS = {"cupy": "CuPy", "torch": "PyTorch", "jax": "JAX"}
SIZES = {"peers": "peers' size", "advised": "advised size"}
Figures = dict[str, Callable[[pd.DataFrame], str]]


def _requests(rows: pd.DataFrame) -> Iterable[pd.DataFrame]:
    keys = [rows["request"].map(sides), rows["axes"].map(sides), "dtype"]
    return (runs for _, runs in rows.groupby(keys, sort=False))


@cache
def compared(on: str) -> pd.DataFrame:
    """A row for each request and size of SpectralStep, beside the request's fastest peer."""
    found = []
    for runs in _requests(study("step_speed", on)):
        run = {(row.size, row.method): row for row in runs.itertuples()}
        peers = runs[runs["method"].isin(PEERS)].dropna(subset="seconds")
        peer, cupy, torch = peers.loc[peers["seconds"].idxmin()], run["peers", "cupy"], run["peers", "torch"]
        for size in SIZES:
            step, rank = run[size, "step"], len(cupy.axes)
            found.append(
                step._asdict()
                | {"rank": rank, "peer": PEERS[peer["method"]], "peer_seconds": peer["seconds"]}
                | {"speedup": peer["seconds"] / step.seconds, "error_ratio": step.error / cupy.error}
                | {"share": (2 * rank - 1) * run[size, "copy"].seconds / step.seconds}
                | {"extra": step.extra_bytes / step.array_bytes, "torch_extra": torch.extra_bytes / torch.array_bytes}
                | {"plain_speedup": peer["seconds"] / run["peers", "plain"].seconds}
                | {"advice_gain": run["peers", "step"].seconds / run["advised", "step"].seconds}
            )
    return pd.DataFrame(found)


def at(size: str, on: str) -> pd.DataFrame:
    return compared(on)[compared(on)["size"] == size]


def _studies(name: str) -> dict[str, pd.DataFrame]:
    """By card, for those that have the study."""
    return {card: study(name, on) for card, on in CARDS.items() if on in find_studies(name)}


def versions() -> str:
    rows = pd.concat(_studies("step_speed").values()).dropna(subset="version")
    ran = dict.fromkeys(f"{PEERS[row.method]} {row.version.partition('+')[0]}" for row in rows.itertuples())
    return words.listed(ran)


def gain(speedups: Iterable[float]) -> str:
    return words.ratio(statistics.geometric_mean(speedups), 1)


def _side_by_side(figures: Figures, frames: dict[str, pd.DataFrame], caption: str, study_name: str) -> Html:
    body = [[name, *map(figure, frames.values())] for name, figure in figures.items()]
    return table(["", *frames], body, f"{caption} Basis: {basis(*_studies(study_name).values())}.")


def summary() -> Html:
    figures: Figures = {
        "Speed-up, geometric mean": lambda f: gain(f["speedup"]),
        "… in 2-D": lambda f: gain(f.query("rank == 2")["speedup"]),
        "… in 3-D": lambda f: gain(f.query("rank == 3")["speedup"]),
        "… the worst request": lambda f: words.ratio(f["speedup"].min(), 1),
        "Share of the pass limit, median": lambda f: words.percent(f["share"].median(), 0),
        "Requests with a work area": lambda f: f"{(f['work_bytes'] > 0).sum()} of {len(f)}",
        "Memory beyond array and kernel, at most": lambda f: words.percent(f["extra"].max()),
        "Error over plain CuPy's, at most": lambda f: words.ratio(f["error_ratio"].max(), 1),
    }
    frames = {f"{card}, {label}": at(size, on) for card, on in CARDS.items() for size, label in SIZES.items()}
    caption = "Against the fastest peer of each request. Memory is a share of the array."
    return _side_by_side(figures, frames, caption, "step_speed")


def _model_error(run: pd.Series, on: str) -> float:
    step = fa.Transform(run["shape"], run["dtype"], run["axes"])
    (modelled,) = fa.advise(step, on, max_growth=0, workload="step")
    return float(abs((modelled.seconds or math.nan) / run["seconds"] - 1))


def advice() -> Html:
    figures: Figures = {
        "Advised size over the peers' size, geometric mean": lambda f: gain(f["advice_gain"]),
        "… the best request": lambda f: words.ratio(f["advice_gain"].max(), 1),
        "… the worst request": lambda f: words.ratio(f["advice_gain"].min(), 1),
        "Error of the modelled time, median": lambda f: words.percent(f["model_error"].median()),
        "… at most": lambda f: words.percent(f["model_error"].max()),
    }
    caption = "The benchmark's steps at both sizes. The model is fitted to none of them."
    frames = {
        card: compared(on).assign(model_error=compared(on).apply(_model_error, axis=1, on=on))
        for card, on in CARDS.items()
    }
    return _side_by_side(figures, frames, caption, "step_speed")


def fused_passes() -> Html:
    def panel(on: str, precision: str) -> Html:
        rows = study("step_passes", on)
        caption = "The fastest fused pass along a strided axis, by its length and by how the rows are aligned."
        return chart(charts.step_passes(best_passes(rows), precision), caption, basis=basis(rows))

    return choose(panel, Card=CARDS, Precision={"single": "single", "double": "double"})


def _speedups(on: str) -> Html:
    frame = compared(on)
    data = frame[["speedup", "dtype", "route"]].assign(
        shape=frame["shape"].map(sides),
        size=frame["size"].map(SIZES),
        side=[round(math.prod(row.request[a] for a in row.axes) ** (1 / row.rank)) for row in frame.itertuples()],
        rank=frame["rank"].map("{}-D".format),
    )
    drawn = (
        alt.Chart(data.round(2), **charts._SIZE)
        .mark_point(size=70, filled=True, opacity=0.85)
        .encode(
            alt.X(**charts.log_axis("side", "Mean side asked for"), axis=alt.Axis(values=[300, 500, 1000, 2000])),
            alt.Y("speedup:Q", title="Speed-up over the fastest peer"),
            alt.Color("size:N", scale=alt.Scale(range=[charts.FREE, charts.COSTLY]), legend=charts._LEGEND),
            alt.Shape("rank:N", legend=charts.SHAPE_LEGEND),
            tooltip=["shape", "dtype", "speedup", "route"],
        )
    )
    caption = "Each request, at both sizes. A point's tip names its route."
    return chart(drawn, caption, basis=basis(study("step_speed", on)))


def _every_request(on: str) -> Html:
    body = [
        [
            sides(row.shape),
            f"{row.rank}-D {row.dtype}",
            f"{words.duration(row.peer_seconds)} {row.peer}" if row.size == "peers" else "advised",
            words.duration(row.seconds),
            words.ratio(row.speedup, 1),
            words.percent(row.share, 0),
        ]
        for row in compared(on).itertuples()
    ]
    headers = ["Shape", "Kind", "Fastest peer", "Step", "Speed-up", "Of the limit"]
    caption = f"Basis: {basis(study('step_speed', on))}."
    return tag("details", tag("summary", "Every request"), table(headers, body, caption))


def speedups() -> Html:
    return choose(lambda on: join(_speedups(on), _every_request(on)), Card=CARDS)


def _rough(rows: pd.DataFrame) -> pd.DataFrame:
    runs = (runs.set_index("method") for runs in _requests(rows))
    return pd.DataFrame(
        run.loc["step"].to_dict()
        | {method: run["seconds"][method] / run["seconds"]["step"] for method in ("cupy", "plain")}
        | {"error_ratio": run["error"]["step"] / run["error"]["cupy"]}
        for run in runs
    )


def rough() -> Html:
    figures: Figures = {
        "Requests whose route uses VkFFT": lambda f: f"{f['route'].str.contains('VkFFT').sum()} of {len(f)}",
        "Speed-up over CuPy, geometric mean": lambda f: gain(f["cupy"]),
        "Speed-up over the plain cuFFT route": lambda f: gain(f["plain"]),
        "… the worst request": lambda f: words.ratio(f["plain"].min(), 1),
        "Largest work area": lambda f: words.arrays((f["work_bytes"] / f["array_bytes"]).max()),
        "Error over plain CuPy's, at most": lambda f: words.ratio(f["error_ratio"].max(), 1),
    }
    caption = "Requests at their own random sides, with pyvkfft installed."
    frames = {card: _rough(rows) for card, rows in _studies("step_rough").items()}
    return _side_by_side(figures, frames, caption, "step_rough")


def passes(route: str) -> str:
    """The median on each card."""
    ran = map(rates, _studies("convolution").values())
    counts = (each.loc[each["route"] == route, "passes"] for each in ran)
    return words.listed("unknown" if each.empty else f"{each.median():.1f}" for each in counts)


def _route_cells(runs: pd.DataFrame) -> list[str]:
    cells = {row.route: f"{words.duration(row.seconds)}, {row.gflops:,.0f}" for row in runs.itertuples()}
    return [cells.get(route, "did not run") for route in ("plain", "callback", "fused")]


def _convolution(on: str) -> Html:
    rows = study("convolution", on)
    body = [
        [length, dtype, *_route_cells(runs)]
        for (dtype, length), runs in rates(rows).groupby(["dtype", "length"], sort=False)
    ]
    caption = f"Time and GFLOP/s, counting 5 N log₂ N for each transform. Basis: {basis(rows)}."
    times = table(["Length", "Type", "Plain", "Callback", "Fused"], body, caption)
    drawn = chart(charts.convolution_passes(rates(rows)), "A batch of 1 GiB.", basis=basis(rows))
    return join(drawn, tag("details", tag("summary", "Times and rates"), times))


def convolution() -> Html:
    return choose(_convolution, Card=CARDS)
