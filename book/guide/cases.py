"""The cases that the book tabulates: equal sides, in each precision, kind and rank."""

import re
from itertools import product
from typing import NamedTuple

import fftatlas as fa
from fftatlas.lengths import smooth_between
from fftatlas.measure import shapes
from fftatlas.units import GIB
from guide.surveys import CARDS

TIMED_CARDS = {label: target for label, target in CARDS.items() if target.time_accuracy}
PRECISIONS = {"double": "double", "single": "single"}
KINDS = {kind: kind for kind in ("c2c", "r2c", "c2r")}
RANKS = {"1-D": 1, "2-D": 2, "3-D": 3}
SHORTEST = 32
LONGEST = {1: 8192, 2: 4096, 3: 1024}
ARRAY_BYTES = shapes.EQUAL_SIDES_BYTES


class Case(NamedTuple):
    precision: str
    kind: str
    rank: int


CASES = [Case(*each) for each in product(PRECISIONS, KINDS, LONGEST)]


def equal_sides(side: int, case: Case, inplace: bool = False) -> fa.Transform:
    """With the batch that a survey uses, so that the answer is a measured one where there is one."""
    return shapes.equal_sides(side, case.rank, case.precision, case.kind, inplace)


def costs_by_side(on: str, case: Case, inplace: bool = False, largest_prime: int = 7) -> dict[int, fa.Cost]:
    sides = smooth_between(SHORTEST, LONGEST[case.rank], largest_prime)
    return {side: fa.cost(equal_sides(side, case, inplace), on) for side in sides}


def ms_a_gib(cost: fa.Cost) -> float | None:
    return None if cost.seconds is None else 1e3 * cost.seconds * GIB / cost.transform.array_bytes


def file_name(target: fa.TargetInfo) -> str:
    return re.sub(r"[^\w.]", "-", target.name)
