"""The small experiments: sharing, the minimal work area, and plans and caches."""

from functools import cache
from typing import Any

import pandas as pd

from fftatlas import charts
from fftatlas.measure.studies import stored
from fftatlas.measure.studies.findings import minimal_against_default
from guide import words
from guide.page import Html, chart, table, tag
from guide.surveys import EXAMPLE

_STREAMS = {
    "private": "Two plans, each with its own area",
    "one buffer": "Two plans given one buffer by hand",
    "one plan": "One plan, from CuPy's cache",
    "shared": "Two plans in shared_work_area()",
}


@cache
def study(name: str, on: str = EXAMPLE) -> pd.DataFrame:
    return stored(name, on)


def sides(lengths: Any) -> str:
    return "×".join(map(str, lengths))


def basis(*frames: pd.DataFrame) -> str:
    return f"measured on {words.listed(frame.attrs['on'] for frame in frames)}"


def four_plans() -> Html:
    rows = study("sharing")
    body = []
    for mode, runs in rows.query("trial == 'four plans'").groupby("mode"):
        samples = 1e3 * runs["samples_seconds"].explode().astype(float)
        time = f"{samples.median():.1f} ms ({samples.min():.1f} to {samples.max():.1f})"
        body.append([mode, words.size(runs["work_bytes"].max()), time, f"{runs['error'].max():.1e}"])
    caption = "A forward and an inverse of rank 3, then of rank 2, in place in complex128. The time is one round's "
    caption += f"median and range; the error is relative, after all the rounds. Basis: {basis(rows)}."
    return table(["Areas", "Held", "Time", "Round-trip error"], body, caption)


def two_streams() -> Html:
    rows = study("sharing")
    body = [
        [_STREAMS[row.mode], f"{row.wrong:.0f} of {row.runs:.0f}", f"{row.error:.2g}"]
        for row in rows.query("trial == 'two streams'").itertuples()
    ]
    return table(["On two streams", "Wrong results", "Worst relative error"], body, f"Basis: {basis(rows)}.")


def minimal() -> pd.DataFrame:
    return minimal_against_default(study("minimal_area"))


def minimal_chart() -> Html:
    caption = "What the policy costs on batched squares. Points near 1 had no area to save."
    return chart(charts.minimal_slowdown(minimal()), caption, basis=basis(study("minimal_area")))


def minimal_table() -> Html:
    body = [
        [sides(row.lengths), f"{row.kind} {row.dtype}"]
        + (
            [f"{words.size(row.saved_bytes)} of {words.size(row.array_bytes)}", words.ratio(row.slowdown, 1)]
            if row.status == "ok"
            else [row.status, row.reason]
        )
        for row in minimal().itertuples()
    ]
    everything = table(
        ["Sides", "Kind", "Saved, of the array", "Time"], body, f"Basis: {basis(study('minimal_area'))}."
    )
    return tag("details", tag("summary", "Every transform that was tried"), everything)


def planning() -> Html:
    rows = study("plan_caches")
    chosen = rows.query("trial == 'planning'")
    seconds = chosen.groupby([chosen["shape"].map(sides), "mode"], sort=False)["seconds"].median().unstack(sort=False)
    modes = ["never compiled", "compiled on disk", "planned before in this process"]
    body = [[shape, *(words.duration(row[mode]) for mode in modes)] for shape, row in seconds.iterrows()]
    headers = ["Shape", *(mode.capitalize() for mode in modes)]
    return table(headers, body, f"Making one complex128 plan. Basis: {basis(rows)}.")


def calls() -> Html:
    rows = study("plan_caches")
    body = [
        [
            sides(row.shape),
            f"{'fftn' if row.kind == 'c2c' else 'rfftn'}, {row.mode}",
            words.duration(row.seconds),
            words.size(row.peak_bytes),
        ]
        for row in rows.query("trial == 'calls'").itertuples()
    ]
    caption = f"Whole CuPy calls on float32, each waited for; the median by the wall clock. Basis: {basis(rows)}."
    return table(["Shape", "Call", "Time", "Peak"], body, caption)


def cache_chart() -> Html:
    rows = study("plan_caches")
    caption = "Calls of fft2 on a few complex128 squares, each time with another side from 600 to 1200."
    return chart(charts.held_by_cache(rows.query("trial == 'changing shapes'")), caption, basis=basis(rows))
