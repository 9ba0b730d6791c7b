"""The VkFFT chapter's tables and charts."""

from functools import cache, partial
from itertools import product

import altair as alt
import pandas as pd

import fftatlas as fa
from fftatlas import charts
from fftatlas.advice.rivals import MARGIN, is_faster
from fftatlas.layout import layout_of
from fftatlas.lengths import smooth_between
from fftatlas.measure import vkfft_sweeps
from fftatlas.measure.scope import Scope
from fftatlas.measure.validation import advice_errors
from fftatlas.records.rows import Row, read_rows, table_path
from fftatlas.sources.vkfft_work import LARGEST_RADIX, Route, VkfftWorkModel
from guide import sizes, surveys, words
from guide.cases import KINDS, LONGEST, PRECISIONS, RANKS, Case, costs_by_side, equal_sides, ms_a_gib
from guide.page import Html, chart, choose, table

EXAMPLE = "h200/vkfft"
_LIBRARIES = {"cuFFT": surveys.EXAMPLE, "VkFFT": EXAMPLE}
ALL_KINDS = KINDS | {"dct2": "dct2"}
CASES = [Case(*each) for each in product(PRECISIONS, ALL_KINDS, LONGEST)]
ALGORITHMS = {"radix": "primes to 13", "rader": "Rader's algorithm", "bluestein": "Bluestein's algorithm"}


SOURCE = surveys.recorded(EXAMPLE)
BASIS = SOURCE.setup.basis


def _routes(t: fa.Transform) -> list[Route]:
    model = SOURCE.model.work
    assert isinstance(model, VkfftWorkModel)
    return [route for _, route, _ in model.schedulers.axes(layout_of(t))]


@cache
def surveyed(*experiments: str) -> list[Row]:
    found = (row for name in experiments for row in read_rows(table_path(SOURCE.target.folder, name)))
    return [row for row in found if row.work_bytes is not None]


@cache
def lines() -> pd.DataFrame:
    """Every plan of the survey that is a batch of contiguous lines, with the buffer that it took."""
    plans = ((row.case.transform, row.work_bytes or 0) for row in surveyed(*SOURCE.target.manifest.experiments))
    return pd.DataFrame(
        {"kind": t.kind, "precision": t.precision, "length": t.shape[1], "arrays": size / t.array_bytes}
        | {"algorithm": _routes(t)[0].algorithm}
        for t, size in plans
        if t.axes == (1,) and len(t.shape) == 2
    )


def limits(kind: str, precision: str, role: str = "contiguous") -> tuple[int, int]:
    """The longest 13-smooth length that was free, and the shortest that was not."""
    model = SOURCE.model.work
    assert model
    took = model.tables[f"{role} {kind} {precision}"]
    return max(n for n in took if not took[n]), min(n for n in took if took[n] and (kind != "r2c" or n % 2 == 0))


def threshold_table() -> Html:
    body = []
    for kind, precision in product(("c2c", "r2c", "dct2"), PRECISIONS):
        pairs = limits(kind, precision), limits("c2c" if kind == "r2c" else kind, precision, "strided")
        name = "r2c, even" if kind == "r2c" else kind
        body.append([name, precision, *(f"{free:,} / {costly:,}" for free, costly in pairs)])
    caption = f"The longest free side and the shortest costly one, with primes to 13, on {SOURCE.name}."
    return table(["Kind", "Precision", "Contiguous axis", "Any other axis"], body, f"{caption} Basis: {BASIS}.")


def rule_table() -> Html:
    body = []
    dct = lines().query("kind == 'dct2'")
    for (algorithm, name), costly in product(ALGORITHMS.items(), (False, True)):
        found = dct[(dct["algorithm"] == algorithm) & ((dct["arrays"] > 0) == costly)]
        if len(found):
            span = " to ".join(dict.fromkeys(f"{each:.3g}" for each in found["arrays"].agg(["min", "max"])))
            rule = "4" if algorithm == "bluestein" else "2"
            lengths = f"{found['length'].min():,} to {found['length'].max():,}"
            body.append([name, lengths, len(found), rule if costly else "0", span])
    caption = f"The buffer of every batch of contiguous DCT-II lines in the survey, in arrays. Basis: {BASIS}."
    return table(["Runs by", "Lengths", "Plans", "The rule", "Found"], body, caption)


def rule_figure() -> Html:
    data = lines().query("kind == 'dct2' and precision == 'double' and 1000 <= length <= 300000")
    data = data.assign(algorithm=data["algorithm"].map(ALGORITHMS)).round(2).drop_duplicates()
    colours = alt.Scale(domain=list(ALGORITHMS.values()), range=[charts.FREE, charts.OTHER, charts.COSTLY])
    drawn = charts.points(
        data[["length", "arrays", "algorithm"]],
        alt.X(**charts.log_axis("length", "Length")),
        alt.Y("arrays:Q", title="Buffer, in arrays"),
        alt.Color("algorithm:N", scale=colours, legend=alt.Legend(orient="top", title=None, columns=1)),
        size=45,
    ).properties(height=220)
    return chart(drawn, f"The buffer of a float64 DCT-II on {SOURCE.name}.", basis=BASIS)


def _free_table(precision: str, kind: str) -> Html:
    """A square has a contiguous axis and another, as a cube does."""
    body = []
    for name, rank in (("1-D", 1), ("2-D and 3-D", 2)):
        sides = smooth_between(2, 2**17 if rank == 1 else 2**14, LARGEST_RADIX)
        costs = {side: fa.cost(equal_sides(side, Case(precision, kind, rank)), EXAMPLE) for side in sides}
        parities = {"": (0, 1)} if kind in ("c2c", "dct2") or rank > 1 else {", even": (0,), ", odd": (1,)}
        for label, kept in parities.items():
            chosen = {side: cost for side, cost in costs.items() if side % 2 in kept}
            beyond = [cost.work_arrays or 0 for cost in chosen.values() if not cost.is_free]
            last = max(side for side, cost in chosen.items() if cost.is_free)
            assert all(cost.is_free for side, cost in chosen.items() if side < last)
            span = " to ".join(dict.fromkeys(words.arrays(round(pick(beyond), 1)) for pick in (min, max)))
            body.append([name + label, f"{last:,}", span])
    caption = f"For equal sides with no prime factor over {LARGEST_RADIX}, on {SOURCE.name}. Basis: modelled."
    return table(["Shape", "Every side is free to", "Longer ones take"], body, caption)


def ladder_tables() -> Html:
    make = partial(sizes.ladder_table, surveys.VKFFT_TARGETS[0])
    return choose(make, ["2-D"], Precision=PRECISIONS, Kind=ALL_KINDS, Rank=RANKS)


@cache
def _costs(case: Case) -> dict[str, dict[int, fa.Cost]]:
    return {name: costs_by_side(on, case, inplace=True) for name, on in _LIBRARIES.items()}


def speeds(case: Case) -> pd.DataFrame:
    """Each library's ms a GiB, by 7-smooth side, in place."""
    times = {name: {side: ms_a_gib(cost) for side, cost in costs.items()} for name, costs in _costs(case).items()}
    return pd.DataFrame(times, dtype=float).dropna()


def speed_basis(*cases: Case) -> str:
    return words.bases(cost.time_basis for case in cases for costs in _costs(case).values() for cost in costs.values())


def speedups(case: Case) -> pd.Series:
    """VkFFT's speed over cuFFT's, by side."""
    return speeds(case)["cuFFT"] / speeds(case)["VkFFT"]


def _speed_figure(precision: str, kind: str, rank: int) -> Html:
    case = Case(precision, kind, rank)
    data = speeds(case).round(3).rename_axis("side").reset_index().melt("side", var_name="library", value_name="ms")
    colours = alt.Scale(domain=list(_LIBRARIES), range=[charts.OTHER, charts.FREE])
    drawn = charts.points(
        data,
        alt.X(**charts.log_axis("side", "Side")),
        alt.Y("ms:Q", title="ms a GiB"),
        alt.Color("library:N", scale=colours, legend=alt.Legend(orient="top", title=None)),
    ).properties(height=220)
    ratios = speedups(case)
    counts = f"VkFFT is a tenth faster at {(ratios >= MARGIN).sum()}, and cuFFT at {(ratios <= 1 / MARGIN).sum()}"
    return chart(drawn, f"Of {len(ratios)} equal 7-smooth sides, in place, {counts}.", basis=speed_basis(case))


def speed_figures() -> Html:
    return choose(_speed_figure, ["2-D"], Precision=PRECISIONS, Kind=KINDS, Rank=RANKS)


def verdicts() -> tuple[int, int]:
    """The held-out shapes on which `advise` would call one library faster, and on how many VkFFT's time agrees."""
    agreed = []
    for row in surveyed("validation"):
        theirs, ours = (fa.cost(row.case.transform, on) for on in _LIBRARIES.values())
        if not row.case.request and (is_faster(ours, theirs) or is_faster(theirs, ours)):
            agreed.append(is_faster(ours, theirs) == ((row.seconds or 0) < (theirs.seconds or 0)))
    return len(agreed), sum(agreed)


def coverage() -> tuple[int, int]:
    """How many cases were timed, and how many a whole survey has."""
    timed = SOURCE.target.manifest.experiments["times"]["rows"]
    return timed, len(vkfft_sweeps.time_cases(Scope.of(SOURCE.setup, quick=False)))


def free_tables() -> Html:
    return choose(_free_table, Precision=PRECISIONS, Kind=ALL_KINDS)


def accuracy_table() -> Html:
    model = SOURCE.model
    body = [
        [f"Work area, {name}", each.shapes, f"{words.percent(each.within)} right, {words.percent(each.too_low)} low"]
        for name, each in model.work_accuracy.items()
    ]
    body += [
        [f"Time, {name}", each.shapes, f"median error {words.percent(each.median)}, p95 {words.percent(each.p95)}"]
        for name, each in model.time_accuracy.items()
        if ", batch" not in name
    ]
    advice = advice_errors(SOURCE)
    mean, worst = (words.percent(each - 1) for each in advice["over_best"].agg(["mean", "max"]))
    body.append(["Advice, in requests", len(advice), f"{mean} slower than the best size, {worst} at worst"])
    caption = "On random shapes that the model is not fitted to. Right is within 1 % or 1 MiB."
    return table(["Figure", "Shapes", "Result"], body, caption)
