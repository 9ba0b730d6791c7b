"""The portability chapter's tables: the same transforms, asked of each library."""

from functools import cache
from itertools import product

import fftatlas as fa
from guide import rocfft, vkfft, words
from guide.cases import KINDS, LONGEST, PRECISIONS, RANKS, SHORTEST, Case, costs_by_side
from guide.page import Html, choose, join, table, tag
from guide.surveys import EXAMPLE

LIBRARIES = {"cuFFT": EXAMPLE, "rocFFT": rocfft.EXAMPLE, "VkFFT": vkfft.EXAMPLE}
_TRIALS = {
    "729×729 complex128": fa.Transform((600, 729, 729), axes=(1, 2)),
    "768×768 complex128": fa.Transform((600, 768, 768), axes=(1, 2)),
    "512×512 complex128": fa.Transform((600, 512, 512), axes=(1, 2)),
    "r2c, odd: 729×729 float64": fa.Transform((600, 729, 729), axes=(1, 2), kind="r2c"),
    "A prime: lines of 4099 complex64": fa.Transform((8192, 4099), "complex64", 1),
    "Long: lines of 2^20 complex64": fa.Transform((64, 2**20), "complex64", 1),
    "Batch innermost: 512 by 100,000": fa.Transform((512, 100_000), "complex64", 0),
    "Half precision: lines of 1000": fa.Transform((2**16, 1000), "complex32", 1),
    "DCT-II: 1000×1000 float64": fa.Transform((64, 1000, 1000), axes=(1, 2), kind="dct2"),
}


def trial_table() -> Html:
    body = [
        [name, *(words.work_cell(fa.cost(t, on), True) for on in LIBRARIES.values())] for name, t in _TRIALS.items()
    ]
    targets = words.listed(fa.cost(fa.Transform(2), on).target for on in LIBRARIES.values())
    return table(["Transform", *LIBRARIES], body, f"The work area of a large batch, out of place, on {targets}.")


@cache
def costs(case: Case, library: str) -> dict[int, fa.Cost]:
    return costs_by_side(LIBRARIES[library], case, inplace=True)


def free(case: Case, *libraries: str) -> list[int]:
    """The 7-smooth sides that take no work area in any of these."""
    return [side for side in costs(case, "cuFFT") if all(costs(case, each)[side].is_free for each in libraries)]


def _bases(case: Case) -> str:
    return words.bases(cost.work_basis for library in LIBRARIES for cost in costs(case, library).values())


def _share_table(kind: str) -> Html:
    body = []
    for (name, rank), precision in product(RANKS.items(), PRECISIONS):
        case = Case(precision, kind, rank)
        counts = [len(free(case, library)) for library in LIBRARIES] + [len(free(case, *LIBRARIES))]
        body.append([f"{name} {precision}, to {LONGEST[rank]}", len(costs(case, "cuFFT")), *counts])
    caption = f"How many 7-smooth sides from {SHORTEST} take no work area, in place. Basis: {_bases(case)}."
    return table(["Equal sides", "Sides", *LIBRARIES, "All three"], body, caption)


def share_tables() -> Html:
    return choose(_share_table, Kind=KINDS)


def _common_table(kind: str) -> Html:
    body = []
    for (name, rank), precision in product(list(RANKS.items())[1:], PRECISIONS):
        case = Case(precision, kind, rank)
        sides = join(*free(case, *LIBRARIES), separator=" ") or "none"
        body.append([f"{name} {precision}", tag("span", sides, css="guide-sides guide-free")])
    return table(["Equal sides", "Free in all three"], body, f"In place. Basis: {_bases(case)}.")


def common_tables() -> Html:
    return choose(_common_table, Kind=KINDS)
