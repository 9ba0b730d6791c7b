"""What changed from each surveyed cuFFT to the next on one card."""

from collections import defaultdict
from itertools import pairwise

import pandas as pd

import fftatlas as fa
from fftatlas.lengths import smooth_between
from fftatlas.records.catalog import version_of
from fftatlas.units import format_shape
from guide import sizes, words
from guide.cases import KINDS, LONGEST, PRECISIONS, RANKS, SHORTEST, Case, costs_by_side, file_name
from guide.page import Html, choose, join, table, tag
from guide.surveys import TARGETS, card_of, label, paired, rows

Step = tuple[fa.TargetInfo, fa.TargetInfo]

OLDEST_FIRST = sorted(TARGETS, key=lambda target: (card_of(target), version_of(target.manifest.setup.library_version)))
STEPS = {
    f"{label(old)} to {label(new).partition('/')[2]}": (old, new)
    for old, new in pairwise(OLDEST_FIRST)
    if card_of(old) == card_of(new)
}


def overview() -> Html:
    body = [[name, *sizes.agreement(*step)] for name, step in STEPS.items()]
    return table(["Upgrade", "Same work area", "New time over old"], body, sizes.AGREEMENT)


def free_sides() -> Html:
    def make(rank: int) -> Html:
        cases, body, bases = [Case(precision, kind, rank) for precision in PRECISIONS for kind in KINDS], [], set()
        for target in OLDEST_FIRST:
            columns = [costs_by_side(target.name, case).values() for case in cases]
            bases |= {cost.work_basis for costs in columns for cost in costs}
            body.append(
                [
                    tag("span", label(target), css="guide-name"),
                    *(sum(cost.is_free for cost in costs) for costs in columns),
                ]
            )
        count = len(smooth_between(SHORTEST, LONGEST[rank]))
        caption = f"Of the {count} sides from {SHORTEST} to {LONGEST[rank]} that next_fast_len picks, those with no"
        headers = ["Target", *(f"{case.precision} {case.kind}" for case in cases)]
        return table(headers, body, f"{caption} work area. Basis: {words.bases(bases)}.")

    return choose(make, ["2-D"], Rank=RANKS)


def _changed_sides(step: Step, precision: str, kind: str, rank: int) -> Html:
    old, new = (costs_by_side(target.name, Case(precision, kind, rank)) for target in step)
    sides = defaultdict(list)
    for side in old:
        change = tuple(words.arrays(costs[side].work_arrays) for costs in (old, new))
        if change[0] != change[1]:
            sides[change].append(side)
    if not sides:
        return tag("p", "No such side changed its work area.")
    body = [[*change, tag("span", join(*found, separator=" "), css="guide-sides")] for change, found in sides.items()]
    basis = words.bases(cost.work_basis for costs in (old, new) for cost in costs.values())
    return table(["Before", "After", "Sides"], body, f"Equal 7-smooth sides whose work area changed. Basis: {basis}.")


def frees_the_same_sides(step: Step) -> bool:
    cases = [Case(precision, kind, rank) for precision in PRECISIONS for kind in KINDS for rank in RANKS.values()]
    old, new = ([c.is_free for case in cases for c in costs_by_side(each.name, case).values()] for each in step)
    return old == new


def changed_sides(start: str) -> Html:
    return choose(_changed_sides, [start, "r2c", "2-D"], Upgrade=STEPS, Precision=PRECISIONS, Kind=KINDS, Rank=RANKS)


def changes(step: Step) -> pd.DataFrame:
    """Every case that both planned, whose work area differs."""
    areas = paired(*step, "work_areas", "work_bytes")
    changed = areas[sizes.differs(areas)].astype({"work_bytes_x": int, "work_bytes_y": int})
    changed = changed.assign(shape=changed["shape"].map(format_shape), axes=changed["axes"].map(list))
    named = changed.rename(columns={"work_bytes_x": "old_work_bytes", "work_bytes_y": "new_work_bytes"})
    return named[["shape", "dtype", "axes", "kind", "inplace", "array_bytes", "old_work_bytes", "new_work_bytes"]]


def changes_path(step: Step) -> str:
    return f"tables/changes-{file_name(step[0])}-to-{step[1].manifest.setup.library_version}.csv"


def downloads() -> Html:
    links = (tag("a", name, href=changes_path(step), download="") for name, step in STEPS.items())
    return tag("ul", *(tag("li", link) for link in links))


def timing() -> Html:
    """How much of each survey was timed under its own version."""
    body = []
    for target in OLDEST_FIRST:
        times, tested = rows(target, "times"), target.time_accuracy.get("smooth and large")
        carried = times[times["status"] == "carried"]
        kept = f"{len(carried):,} of {carried['reason'].iloc[0]}" if len(carried) else "none"
        error = f"{words.percent(tested.median)}, {words.percent(tested.p95)}" if tested else words.UNKNOWN
        body.append(
            [label(target), f"{times['seconds'].count():,}", kept, words.based(error, tested and f"of {tested.shapes}")]
        )
    caption = (
        "The error is the median and 95th percentile, on held-out smooth and large shapes timed under that version."
    )
    return table(["Target", "Timed", "Kept", "Time error"], body, caption)


def versions() -> Html:
    setups = (target.manifest.setup for target in OLDEST_FIRST)
    names = {f"cufft-{setup.library_version}": setup.runtime or words.UNKNOWN for setup in setups}
    return table(
        ["Toolkit", "Its cuFFT"], [[tag("code", toolkit), tag("code", name)] for name, toolkit in names.items()]
    )
