"""Tables of cheap sides, and the CSV files behind them."""

from collections.abc import Sequence
from itertools import pairwise, product

import pandas as pd

import fftatlas as fa
from fftatlas import charts
from fftatlas.lengths import smooth_between
from guide import words
from guide.cases import (
    CASES,
    KINDS,
    LONGEST,
    PRECISIONS,
    RANKS,
    SHORTEST,
    TIMED_CARDS,
    Case,
    costs_by_side,
    equal_sides,
    file_name,
    ms_a_gib,
)
from guide.page import Html, chart, choose, join, table, tag
from guide.surveys import CARDS, EXAMPLE, TARGETS, TOOLKITS, label, paired

_BANDS = (SHORTEST - 1, 128, 256, 512, 1024, 2048, 4096, 8192)


def ladder(on: str, rank: int, precision: str, kind: str = "c2c") -> list[int]:
    """Each is `next_cheap_len` of one more than the last."""
    dtype, sides = equal_sides(SHORTEST, Case(precision, kind, rank)).dtype, [SHORTEST - 1]
    while sides[-1] < LONGEST[rank]:
        sides.append(fa.next_cheap_len(sides[-1] + 1, on, dtype=dtype, rank=rank, kind=kind))
    return [side for side in sides[1:] if side <= LONGEST[rank]]


def _marked(costs: dict[int, fa.Cost], low: int, high: int) -> Html:
    marked = [tag("b", side) if cost.is_free else f"{side}*" for side, cost in costs.items() if low < side <= high]
    return tag("span", join(*marked, separator=" "), css="guide-sides guide-costly") if marked else Html("none")


def ladder_table(target: fa.TargetInfo, precision: str, kind: str, rank: int) -> Html:
    timed = bool(target.time_accuracy)
    sides = ladder(target.name, rank, precision, kind) if timed else smooth_between(SHORTEST, LONGEST[rank], 13)
    costs = {side: fa.cost(equal_sides(side, Case(precision, kind, rank)), target.name) for side in sides}
    listed = {side: cost for side, cost in costs.items() if timed or cost.is_free}
    body = [[f"to\xa0{high}", _marked(listed, low, high)] for low, high in pairwise(_BANDS) if low < LONGEST[rank]]
    note = (
        "A star marks a side that takes a work area."
        if timed
        else "This survey has no times, so these are the sides with no work area and no prime factor over 13."
    )
    caption = f"{note} On {target.name}. Basis: {words.cost_bases(costs.values())}."
    return table(["Side", "Worth using"], body, caption)


def ladder_tables() -> Html:
    return choose(ladder_table, ["2-D"], Target=TOOLKITS, Precision=PRECISIONS, Kind=KINDS, Rank=RANKS)


def stems(costs: Sequence[fa.Cost], caption: str, labelled: tuple[int, ...]) -> Html:
    """Time by the last side."""
    frame = pd.DataFrame(
        {
            "side": cost.transform.shape[-1],
            "value": cost.seconds and round(1e3 * cost.seconds, 2),
            "work_arrays": cost.work_arrays,
            "basis": words.cost_bases([cost]),
        }
        for cost in costs
    )
    drawn = charts.cost_by_side(frame, "Time, ms", labelled).properties(height=220)
    return chart(drawn, f"{caption}, on {costs[0].target}.", basis=words.cost_bases(costs))


def example_stems() -> Html:
    costs = [fa.cost(fa.Transform((600, n, n), "complex128", axes=(1, 2)), EXAMPLE) for n in smooth_between(500, 1030)]
    caption = "600 transforms of N×N complex128, at each N that next_fast_len calls fast"
    return stems(costs, caption, labelled=(625, 720, 729, 900, 1024))


def gain_table() -> Html:
    """What `next_cheap_len` gains on `next_fast_len`, over evenly spaced requests."""

    def gains(target: fa.TargetInfo) -> Html:
        body = []
        for rank, precision in product(sorted(LONGEST), PRECISIONS):
            sides = range(101, LONGEST[rank] * 4 // 5, LONGEST[rank] // 64 + 1)
            asked = [equal_sides(side, Case(precision, "c2c", rank)) for side in sides]
            advice = [fa.advise(t, target.name, equal=t.axes) for t in asked]
            speedups = pd.Series([each.speedup_over(each.next_fast_len) for each in advice], dtype=float).dropna()
            figures = (speedups.prod() ** (1 / len(speedups)), speedups.max()) if len(speedups) else (None, None)
            basis = words.bases(each[0].time_basis for each in advice)
            request = f"{rank}-D {precision}, {sides[0]} to {sides[-1]}"
            body.append([request, *(words.ratio(figure, 1) for figure in figures), basis])
        caption = "The advised size's speed over next_fast_len's, for c2c at evenly spaced requested sides."
        return table(["Request", "Geometric mean", "Best", "Basis"], body, caption)

    return choose(gains, Card=TIMED_CARDS)


def same_areas(first: fa.TargetInfo, second: fa.TargetInfo) -> Html | str:
    areas = paired(first, second, "work_areas", "work_bytes")
    same = words.percent(1 - differs(areas).mean(), 2)
    return words.based(same, f"of {len(areas):,} {second.manifest.basis}") if len(areas) else words.UNKNOWN


def agreement(first: fa.TargetInfo, second: fa.TargetInfo) -> list[Html | str]:
    """Cells for the share of work areas that are the same, and for the second's times over the first's."""
    times = paired(first, second, "times", "seconds")
    low, middle, high = (times["seconds_y"] / times["seconds_x"]).quantile([0.05, 0.5, 0.95])
    spread = f"{middle:.2f}× ({low:.2f} to {high:.2f})"
    return [
        same_areas(first, second),
        words.based(spread, f"of {len(times):,} measured") if len(times) else words.UNKNOWN,
    ]


def differs(areas: pd.DataFrame) -> pd.Series:
    """By 1 % of the array or more, which is what sets a costly size apart from a free one."""
    return 100 * (areas["work_bytes_x"] - areas["work_bytes_y"]).abs() >= areas["array_bytes"]


AGREEMENT = (
    "Work areas are the same within 1 % of the array. The time is the median ratio, with its 5th and 95th percentiles."
)


def comparison() -> Html:
    """Each other card against the first, on the cases that both measured."""
    first, *others = CARDS.values()
    headers = ["Card", f"Same work area as {label(first)}", "Time, relative to it"]
    return table(headers, [[label(other), *agreement(first, other)] for other in others], AGREEMENT)


def csv_path(target: fa.TargetInfo) -> str:
    return f"tables/{file_name(target)}.csv"


def csv_frame(target: fa.TargetInfo, cases: Sequence[Case] = CASES) -> pd.DataFrame:
    records = []
    for case, inplace in product(cases, (False, True)):
        for side, cost in costs_by_side(target.name, case, inplace, 13).items():
            names = ("status", "work_bytes", "work_arrays", "work_basis", "seconds", "time_basis")
            records.append(
                case._asdict()
                | {"inplace": inplace, "side": side}
                | {"batch": cost.transform.shape[0], "array_bytes": cost.transform.array_bytes}
                | {name: getattr(cost, name) for name in names}
                | {"ms_per_gib": ms_a_gib(cost)}
            )
    return pd.DataFrame(records).astype({"work_bytes": "Int64"})


def downloads(targets: Sequence[fa.TargetInfo] = TARGETS) -> Html:
    links = (tag("a", csv_path(target).partition("/")[2], href=csv_path(target), download="") for target in targets)
    return tag("ul", *(tag("li", link) for link in links))
