"""The rocFFT chapter's tables, and the CSV files behind them."""

from bisect import bisect_right
from itertools import product
from typing import Any

import pandas as pd

import fftatlas as fa
from fftatlas import charts
from fftatlas.sources.rocfft_kernels import Kernels
from fftatlas.sources.rocfft_work import RocfftWorkModel
from fftatlas.units import GIB
from guide import sizes, words
from guide.cases import KINDS, RANKS, Case, costs_by_side
from guide.page import Html, chart, choose, join, table, tag
from guide.surveys import ROCFFT_TARGETS, cost, recorded

EXAMPLE = "mi325x"
PRECISIONS = {name: name for name in ("double", "single", "half")}
CASES = [Case(*each) for each in product(PRECISIONS, KINDS, RANKS.values())]
PLACEMENTS = {"out of place": False, "in place": True}
_BY_NAME = {target.name: target for target in ROCFFT_TARGETS}
_EDGES = (0.01, 1.01, 1.5, 2.5)
_BANDS = ("free", "to one array", "to 1.5 arrays", "to 2.5 arrays", "more")


def kernels(on: str = EXAMPLE, precision: str = "double") -> Kernels:
    model = recorded(on).model.work
    assert isinstance(model, RocfftWorkModel)
    return model.kernels[precision]


def free_sides(on: str, rank: int, precision: str, kind: str = "c2c") -> list[int]:
    return [side for side, each in costs_by_side(on, Case(precision, kind, rank)).items() if each.is_free]


def figure(low: int, high: int, labelled: tuple[int, ...]) -> Html:
    squares = costs_by_side(EXAMPLE, Case("double", "c2c", 2))
    found = {side: each for side, each in squares.items() if low <= side <= high}
    frame = pd.DataFrame(
        {"side": side, "work_arrays": round(each.work_arrays or 0, 3), "basis": each.work_basis}
        for side, each in found.items()
    )
    drawn = charts.cost_by_side(frame.assign(value=frame["work_arrays"]), "Work area, in arrays", labelled)
    caption = f"Batches of N×N complex128 on {recorded(EXAMPLE).name}, at each N that next_fast_len calls fast."
    return chart(drawn.properties(height=220), caption, basis=words.bases(frame["basis"]))


def _size_table(target: fa.TargetInfo, precision: str, kind: str, rank: int, inplace: bool) -> Html:
    found = costs_by_side(target.name, Case(precision, kind, rank), inplace)
    bands: list[list[int]] = [[] for _ in _BANDS]
    for side, each in found.items():
        if each.work_arrays is not None:
            bands[bisect_right(_EDGES, each.work_arrays)].append(side)
    body = [
        [name, tag("span", join(*sides, separator=" "), css="guide-sides" + " guide-free" * (name == "free"))]
        for name, sides in zip(_BANDS, bands, strict=True)
        if sides
    ]
    basis = words.bases(each.work_basis for each in found.values())
    return table(["Work area", "Sides"], body, f"On {target.name}. Basis: {basis}.")


def size_tables() -> Html:
    choices: dict[str, Any] = {"Precision": PRECISIONS, "Kind": KINDS, "Rank": RANKS, "Placement": PLACEMENTS}
    return choose(_size_table, [recorded(EXAMPLE).name, "2-D"], Target=_BY_NAME, **choices)


def four_plans(on: str = EXAMPLE) -> list[fa.Cost]:
    """solprop's: two over all axes, and two over the last two."""
    return [cost((600, 768, 768), "complex128", axes, on, inplace=True) for axes in [None, (1, 2)] * 2]


def reported_table() -> Html:
    plans, cube = four_plans(), cost("396^3", "float32", on=EXAMPLE, kind="r2c")
    total = sum(plan.work_bytes or 0 for plan in plans)
    body = [
        [
            "solprop issue 529: four plans over 600×768×768 complex128, on an MI325X",
            words.based(words.size(22.02 * GIB), "reported"),
            words.based(words.size(total), words.bases(plan.work_basis for plan in plans)),
        ],
        [
            "rocFFT issue 573: r2c of 396×396×396 float32",
            words.based("249,651,072\xa0B", "reported"),
            words.based(f"{cube.work_bytes:,}\xa0B", cube.work_basis),
        ],
    ]
    return table(["Report from a real card", "They saw", f"fftatlas, on {EXAMPLE}"], body)


def accuracy_table() -> Html:
    body = []
    for target in ROCFFT_TARGETS:
        scores = (
            f"{words.percent(each.within)} right, {words.percent(each.too_low)} low, of {each.shapes:,}"
            for each in target.work_accuracy.values()
        )
        body.append([target.name, *scores])
    caption = "On random shapes that the model is not fitted to. Right is within 1 % or 1 MiB of the planner."
    return table(["Target", *ROCFFT_TARGETS[0].work_accuracy], body, caption)


def target_table() -> Html:
    example, body = _BY_NAME[recorded(EXAMPLE).name], []
    for target in ROCFFT_TARGETS:
        setup = target.manifest.setup
        card = [setup.architecture, setup.multiprocessors, words.size(setup.memory_bytes)]
        body.append([target.name, setup.runtime, *card, sizes.same_areas(example, target)])
    caption = f"The last column is the share of surveyed plans with {example.name}'s area, within 1 % of the array."
    return table(["Target", "Runtime", "Chip", "Compute units", "Memory", "Same"], body, caption)
