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
from guide import words
from guide.page import Html, chart, choose, join, table, tag
from guide.studies import basis, sides, study

CARDS = {"H100": "h100/cufft-12.0.0", "H200": "h200/cufft-12.0.0"}
PEERS = {"cupy": "CuPy", "torch": "PyTorch", "jax": "JAX"}
SIZES = {"peers": "at the peers' size", "advised": "at a transform's advised size"}


@cache
def compared(name: str = "step_speed") -> pd.DataFrame:
    """A row for each request and size of SpectralStep, beside the request's fastest peer."""
    rows, found = study(name), []
    for _, runs in rows.groupby([rows["request"].map(sides), rows["axes"].map(sides), "dtype"], sort=False):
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
            )
    return pd.DataFrame(found)


def at(size: str) -> pd.DataFrame:
    return compared()[compared()["size"] == size]


def gain(speedups: Iterable[float]) -> str:
    return words.ratio(statistics.geometric_mean(speedups), 1)


def summary() -> Html:
    figures: dict[str, Callable[[pd.DataFrame], str]] = {
        "Speed-up, geometric mean": lambda f: gain(f["speedup"]),
        "… in 2-D": lambda f: gain(f.query("rank == 2")["speedup"]),
        "… in 3-D": lambda f: gain(f.query("rank == 3")["speedup"]),
        "… the worst request": lambda f: words.ratio(f["speedup"].min(), 1),
        "Share of the pass limit, median": lambda f: words.percent(f["share"].median(), 0),
        "Requests with a work area": lambda f: f"{(f['work_bytes'] > 0).sum()} of {len(f)}",
        "Memory beyond array and kernel, at most": lambda f: f"{words.percent(f['extra'].max())} of the array",
        "Error over plain CuPy's, at most": lambda f: words.ratio(f["error_ratio"].max(), 1),
    }
    body = [[name, *(figure(at(size)) for size in SIZES)] for name, figure in figures.items()]
    caption = f"Against the fastest peer of each request. Basis: {basis(study('step_speed'))}."
    return table(["", *(label.capitalize() for label in SIZES.values())], body, caption)


def speedups() -> Html:
    frame = compared()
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
    return chart(drawn, "Each request, at both sizes. A point's tip names its route.", basis=basis(study("step_speed")))


def every_request() -> Html:
    body = [
        [
            sides(row.shape),
            f"{row.rank}-D {row.dtype}",
            f"{words.duration(row.peer_seconds)} {row.peer}" if row.size == "peers" else "advised",
            words.duration(row.seconds),
            words.ratio(row.speedup, 1),
            words.percent(row.share, 0),
        ]
        for row in compared().itertuples()
    ]
    headers = ["Shape", "Kind", "Fastest peer", "Step", "Speed-up", "Of the limit"]
    return tag(
        "details", tag("summary", "Every request"), table(headers, body, f"Basis: {basis(study('step_speed'))}.")
    )


def example() -> Html:
    """The running example at the peers' size and at the step's advised one, beside the model."""
    rows, body = study("step_example"), []
    for row in compared("step_example").itertuples():
        step = fa.Transform(row.shape, row.dtype, row.axes)
        (modelled,) = fa.advise(step, rows.attrs["on"], max_growth=0, workload="step")
        shape = f"{sides(row.shape)}, {row.rank}-D" + ", advised" * (row.size == "advised")
        figures = words.duration(row.seconds), words.ratio(row.speedup, 1), words.percent(row.share, 0)
        body.append([shape, *figures, words.duration(modelled.seconds)])
    caption = "In complex128, with pyvkfft installed. The speed-up is over the fastest peer at 600×768×768. "
    caption += f"Basis: {basis(rows)}; the last column is modelled."
    return table(["Shape", "Step", "Speed-up", "Of the limit", "Model"], body, caption)


def _fused_passes(on: str, precision: str) -> Html:
    rows = study("step_passes", on)
    caption = "The fastest fused pass along a strided axis, by its length and by how the rows are aligned."
    return chart(charts.step_passes(best_passes(rows), precision), caption, basis=basis(rows))


def fused_passes() -> Html:
    return choose(_fused_passes, Card=CARDS, Precision={"single": "single", "double": "double"})


def passes(route: str) -> str:
    """The median on each card."""
    ran = (rates(study("convolution", on)) for on in CARDS.values())
    return words.listed(f"{each.loc[each['route'] == route, 'passes'].median():.1f}" for each in ran)


def _convolution(on: str) -> Html:
    rows = study("convolution", on)
    body = [
        [length, dtype, *(f"{words.duration(row.seconds)}, {row.gflops:,.0f}" for row in runs.itertuples())]
        for (dtype, length), runs in rates(rows).groupby(["dtype", "length"], sort=False)
    ]
    caption = f"Time and GFLOP/s, counting 5 N log₂ N for each transform. Basis: {basis(rows)}."
    times = table(["Length", "Type", "Plain", "Callback", "Fused"], body, caption)
    drawn = chart(charts.convolution_passes(rates(rows)), "A batch of 1 GiB.", basis=basis(rows))
    return join(drawn, tag("details", tag("summary", "Times and rates"), times))


def convolution() -> Html:
    return choose(_convolution, Card=CARDS)
