"""Altair charts, shared by the notebooks and the book. Each takes a frame, and measures nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import altair as alt

from fftatlas.lengths import roughness

if TYPE_CHECKING:
    import pandas as pd

FREE, COSTLY, OTHER = "#16948b", "#d9571e", "#8a8f98"
_SIZE: dict[str, Any] = {"width": "container", "height": 280}
_LEGEND = alt.Legend(orient="top", title=None, labelLimit=300, columns=1, symbolOpacity=1)
SHAPE_LEGEND = alt.Legend(orient="top", title=None, columns=1, symbolFillColor=OTHER)  # Black is lost on a dark page.


def log_axis(field: str, title: str, **scale: Any) -> dict[str, Any]:
    return {
        "shorthand": f"{field}:Q",
        "title": title,
        "scale": alt.Scale(type="log", nice=False, padding=8, **scale),
    }


def points(data: pd.DataFrame, *channels: Any, size: int = 24) -> Any:
    """With every column in the tooltip."""
    return alt.Chart(data, **_SIZE).mark_circle(size=size, opacity=0.85).encode(*channels, tooltip=list(data))


def _area_colour() -> alt.Color:
    scale = alt.Scale(domain=["no work area", "work area", "area unknown"], range=[FREE, COSTLY, OTHER])
    return alt.Color(
        "area:N", scale=scale, legend=alt.Legend(orient="top", title=None, values=scale.domain[:2], symbolOpacity=1)
    )


def _with_area(frame: pd.DataFrame) -> pd.DataFrame:
    labels = (frame["work_arrays"] < 0.01).map({True: "no work area", False: "work area"})
    return frame.assign(area=labels.where(frame["work_arrays"].notna(), "area unknown"))


def work_by_length(rows: pd.DataFrame, sweep: str = "strided", precision: str = "double") -> Any:
    """The work area of a c2c axis at each surveyed length to 4096."""
    chosen = rows.query("sweep == @sweep and precision == @precision and kind == 'c2c' and length <= 4096")
    factors = [roughness(length) for length in chosen["length"]]
    data = chosen[["length"]].assign(
        arrays=(chosen["work_bytes"] / chosen["array_bytes"]).round(2),
        factors=["primes to 7" if p <= 7 else "primes to 127" if p <= 127 else "a larger prime" for p in factors],
    )
    data = data.sort_values("factors")  # Smooth lengths are the fewest, so they are drawn last, on top.
    colours = alt.Scale(domain=["primes to 7", "primes to 127", "a larger prime"], range=[FREE, OTHER, COSTLY])
    return points(
        data,
        alt.X("length:Q", title=f"Length of a {sweep} axis, {precision} precision", scale=alt.Scale(nice=False)),
        alt.Y("arrays:Q", title="Work area, in arrays, as the library asked"),
        alt.Color("factors:N", scale=colours, legend=_LEGEND),
    )


def time_by_length(rows: pd.DataFrame, sweep: str = "contiguous", precision: str = "double") -> Any:
    """The measured time of a c2c probe at each timed length to 8192."""
    chosen = rows.query("sweep == @sweep and precision == @precision and kind == 'c2c' and length <= 8192")
    chosen = chosen[~chosen["inplace"].astype(bool) & chosen["seconds"].notna()]
    data = chosen[["length"]].assign(
        ms_per_gib=(1e3 * 2**30 * chosen["seconds"] / chosen["array_bytes"]).round(3),
        work_arrays=chosen["work_bytes"] / chosen["array_bytes"],
    )
    return points(
        _with_area(data),
        alt.X(**log_axis("length", f"Length ({sweep}, {precision} precision)")),
        alt.Y("ms_per_gib:Q", title="ms a GiB (measured)"),
        _area_colour(),
    )


def cost_by_side(costs: pd.DataFrame, y_title: str, labelled: tuple[int, ...] = (), x_title: str = "Side") -> Any:
    """Stems of `value` by `side`, coloured by `work_arrays`; `basis` goes in the tooltip."""
    base = alt.Chart(_with_area(costs)).encode(
        alt.X("side:Q", title=x_title, scale=alt.Scale(zero=False, nice=False, padding=14)),
        alt.Y("value:Q", title=y_title),
        _area_colour(),
        tooltip=["side", alt.Tooltip("value:Q", format=".3g", title=y_title), "work_arrays", "basis"],
    )
    names = base.transform_filter(alt.FieldOneOfPredicate(field="side", oneOf=list(labelled)))
    return alt.layer(
        base.mark_rule(opacity=0.45),
        base.mark_circle(size=55, opacity=1),
        names.mark_text(dy=-11, fontWeight="bold", fontSize=12).encode(text="side:Q"),
    ).properties(**_SIZE)


def predicted_against_measured(held_out: pd.DataFrame) -> Any:
    """The frame of `held_out_frame`: the model's error at each held-out shape."""
    data = held_out.assign(ms=1e3 * held_out["measured"], ratio=held_out["predicted"] / held_out["measured"])
    return points(
        data[["transform", "shapes", "ms", "ratio"]].round(4),
        alt.X(**log_axis("ms", "Measured time, ms"), axis=alt.Axis(values=[0.01, 0.1, 1, 10, 100])),
        alt.Y(**log_axis("ratio", "Modelled over measured"), axis=alt.Axis(values=[0.25, 0.5, 0.8, 1, 1.25, 2, 4])),
        alt.Color("shapes:N", scale=alt.Scale(range=[COSTLY, OTHER, FREE]), legend=_LEGEND),
    )


def bars(values: pd.Series, title: str) -> Any:
    """A labelled bar for each entry, in the order given."""
    data = values.rename("value").rename_axis("label").reset_index()
    base = alt.Chart(data).encode(
        alt.X("value:Q", title=title, scale=alt.Scale(domainMax=1.15 * float(values.max()))),
        alt.Y("label:N", sort=None, title=None, axis=alt.Axis(labelLimit=170)),
    )
    labels = base.mark_text(align="left", dx=4).encode(text=alt.Text("value:Q", format=".3~r"))
    return alt.layer(base.mark_bar(color=FREE), labels).properties(width="container", height=alt.Step(28))


def ledger_errors(compared: pd.DataFrame) -> Any:
    """The frame of `ledger_against_peaks`: the ledger's error at each call."""
    data = compared.assign(mib=compared["measured"] / 2**20, error=100 * (compared["ratio"] - 1)).round(2)
    reach = max(2.0, data["error"].abs().max())
    return points(
        data[["front_end", "transform", "mib", "error"]],
        alt.X(**log_axis("mib", "Measured peak, MiB")),
        alt.Y("error:Q", title="The ledger's error, %", scale=alt.Scale(domain=[-reach, reach])),
        alt.Color("front_end:N", legend=alt.Legend(orient="top", title=None)),
    )


def minimal_slowdown(compared: pd.DataFrame) -> Any:
    """The frame of `minimal_against_default`: the time that the policy costs on squares."""
    squares = compared[[len(sides) == 2 and sides[0] == sides[1] for sides in compared["lengths"]]]
    data = squares.assign(side=squares["lengths"].str[0], arrays_saved=squares["saved_bytes"] / squares["array_bytes"])
    return points(
        data[["side", "dtype", "slowdown", "arrays_saved"]].dropna().round(2),
        alt.X(**log_axis("side", "Side of the square"), axis=alt.Axis(values=[500, 720, 1000, 1500, 2000, 3000])),
        alt.Y("slowdown:Q", title="Time, over the default policy's"),
        alt.Color("dtype:N", scale=alt.Scale(range=[COSTLY, FREE]), legend=_LEGEND),
        size=70,
    )


def convolution_passes(rates: pd.DataFrame) -> Any:
    """The frame of `convolution.rates`: each route's time, in copies of the array."""
    colours = alt.Scale(domain=["plain", "callback", "fused"], range=[COSTLY, OTHER, FREE])
    return (
        alt.Chart(rates[["length", "dtype", "route", "passes"]].round(2), **_SIZE)
        .mark_point(size=70, filled=True, opacity=0.85)
        .encode(
            alt.X(**log_axis("length", "Length"), axis=alt.Axis(values=sorted(set(rates["length"])))),
            alt.Y("passes:Q", title="Time, in passes over memory"),
            alt.Color("route:N", scale=colours, legend=_LEGEND),
            alt.Shape("dtype:N", legend=SHAPE_LEGEND),
            tooltip=["length", "dtype", "route", "passes"],
        )
    )


def step_passes(best: pd.DataFrame, precision: str = "single") -> Any:
    """The frame of `step_passes.best_passes`: a fused pass along a strided axis, at the best and worst alignment."""
    fused = best.query("fused and not rows and precision == @precision")
    names = {fused["alignment"].min(): "rows of odd length", fused["alignment"].max(): "rows of a multiple of 64 bytes"}
    data = fused[["length", "passes"]].round(2).assign(stride=fused["alignment"].map(names)).dropna()
    return points(
        data,
        alt.X(**log_axis("length", "Length"), axis=alt.Axis(values=[64, 256, 1024, 4096])),
        alt.Y("passes:Q", title="Time, in passes over memory"),
        alt.Color("stride:N", scale=alt.Scale(domain=list(names.values()), range=[COSTLY, FREE]), legend=_LEGEND),
        size=30,
    )


def held_by_cache(calls: pd.DataFrame) -> Any:
    """The memory that CuPy's plan cache holds after each call."""
    data = calls[["call", "mode", "plans"]].assign(mib=(calls["held_bytes"] / 2**20).round())
    return (
        alt.Chart(data, **_SIZE)
        .mark_line(point=True)
        .encode(
            alt.X("call:Q", title="Call, each with a new shape"),
            alt.Y("mib:Q", title="Held by cached plans, MiB"),
            alt.Color("mode:N", scale=alt.Scale(range=[COSTLY, FREE]), legend=_LEGEND),
            tooltip=["call", "mode", "plans", "mib"],
        )
    )


def nufft_by_side(trials: pd.DataFrame, column: str, y_title: str, unit: float) -> Any:
    """The frame of `nufft_against_plans`: a column of the cubes at the default factor, by their modes a side."""
    cubes = trials.query("part == 'sides' and upsampfac == 2")
    data = cubes.assign(side=cubes["modes"].str[0], value=cubes[column] / unit, basis="measured")
    data = data.assign(work_arrays=(data["fft_work_bytes"] / data["grid_bytes"]).round(2))
    return cost_by_side(data[["side", "value", "work_arrays", "basis"]], y_title, (384, 400), "Modes a side")


def fft_share(trials: pd.DataFrame) -> Any:
    """The frame of `nufft_against_plans`: the FFT's share of the time, as the points grow."""
    rows = trials.query("part == 'points' and upsampfac in (2, 1.25)")
    problems = [f"{row.modes[0]}^{len(row.modes)} modes, upsampfac {row.upsampfac:g}" for row in rows.itertuples()]
    data = rows[["points", "share"]].round(3).assign(problem=problems, type=[f"type {n}" for n in rows["type"]])
    return (
        alt.Chart(data, **_SIZE)
        .mark_line()
        .encode(
            alt.X(**log_axis("points", "Non-uniform points"), axis=alt.Axis(values=[1e4, 1e5, 1e6, 1e7], format="~s")),
            alt.Y("share:Q", title="The FFT's share of the time", axis=alt.Axis(format="%")),
            alt.Color("problem:N", scale=alt.Scale(range=[COSTLY, FREE, OTHER]), legend=_LEGEND),
            alt.StrokeDash("type:N", legend=alt.Legend(orient="top", title=None, columns=1, symbolStrokeColor=OTHER)),
            tooltip=["problem", "type", "points", "share"],
        )
    )


def work_by_share(compared: pd.DataFrame) -> Any:
    """The frame of `xt_against_rule`: each card's work area, in multiples of its share of the array."""
    large = compared.query("share_bytes >= 2**22 and gpus in (2, 4, 8)").dropna(subset="measured")
    data = large.assign(mib=large["share_bytes"] / 2**20, shares=large["measured"] / large["share_bytes"])
    data = data.assign(transform=data["transform"].map(str), split=data["split"].str.replace(r" .-D", "", regex=True))
    return points(
        data[["transform", "split", "gpus", "mib", "shares"]].round(2),
        alt.X(**log_axis("mib", "A card's share of the array, MiB"), axis=alt.Axis(values=[10, 100, 1e3, 1e4, 1e5])),
        alt.Y("shares:Q", title="Its work area, in shares"),
        alt.Color("split:N", scale=alt.Scale(range=[FREE, COSTLY]), legend=_LEGEND),
    )
