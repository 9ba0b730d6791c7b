"""The map of cheap and costly sides. book/_static/picker.js lays its tiles out."""

from typing import Any

import fftatlas as fa
from guide import words
from guide.cases import KINDS, PRECISIONS, RANKS, Case, costs_by_side, file_name, ms_a_gib
from guide.page import Html, choose, tag
from guide.surveys import TOOLKITS

_SLOWDOWNS = (1.2, 1.5, 2.0)


def table_name(target: fa.TargetInfo, case: Case) -> str:
    return "-".join(map(str, (file_name(target), *case)))


def _tile(cost: fa.Cost, fast: float) -> dict[str, object]:
    rate = ms_a_gib(cost)
    if rate is None:
        css, figure = "plain" if not cost.is_free else "speed-0", words.arrays(cost.work_arrays).split()[0]
    else:
        css, figure = f"speed-{sum(rate > fast * step for step in _SLOWDOWNS)}", f"{rate:.2f}"
    return {
        "side": cost.transform.shape[-1],
        "figure": figure,
        "css": css + " area" * (not cost.is_free),
        "title": f"time {cost.time_basis or 'unknown'}; work area {words.arrays(cost.work_arrays)}, {cost.work_basis}",
    }


def tiles(target: fa.TargetInfo, case: Case) -> dict[str, Any]:
    """With the key and the caption. Where a survey has no times, a tile shows its work area instead."""
    costs = costs_by_side(target.name, case).values()
    if rates := sorted(filter(None, map(ms_a_gib, costs))):
        fast = rates[len(rates) // 10]  # Not the least: small squares and cubes can run several axes in one kernel.
        steps = [f"to {fast * step:.2f}" for step in _SLOWDOWNS] + ["slower"]
        key, shown = {f"speed-{index}": text for index, text in enumerate(steps)}, "its ms a GiB of array"
    else:
        fast, key, shown = 0.0, {"speed-0": "free"}, "its work area in arrays"
    return {
        "tiles": [_tile(cost, fast) for cost in costs],
        "key": key | {"plain area": "work area"},
        "caption": f"Under each side, {shown}, for a large batch. Basis: {words.cost_bases(costs)}.",
    }


def maps() -> Html:
    def place(target: fa.TargetInfo, precision: str, kind: str, rank: int) -> Html:
        return tag("div", css="guide-sides-map", data_table=table_name(target, Case(precision, kind, rank)))

    return choose(place, ["2-D"], Target=TOOLKITS, Precision=PRECISIONS, Kind=KINDS, Rank=RANKS)
