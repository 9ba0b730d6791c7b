"""What each survey measured, and how its model did on shapes that it never saw."""

from functools import cache

import pandas as pd

import fftatlas as fa
from fftatlas import charts
from fftatlas.measure.validation import advice_errors, held_out_frame
from fftatlas.records.manifest import EXPERIMENTS
from guide import words
from guide.page import Html, chart, choose, join, table, tag
from guide.surveys import TARGETS, TOOLKITS, recorded, rows

SWEEPS = {
    "contiguous": "One axis, innermost, in each kind",
    "strided": "One c2c axis, as an outer axis is planned",
    "interleaved": "One axis with the batch innermost",
    "pitched": "Two axes with the batch between them",
    "batch": "Real transforms at odd and rough batches",
    "wide contiguous": "One innermost axis, past 2^31 elements",
    "wide strided": "One outer axis, past 2^31 elements",
    "wide shape": "Random shapes of many GiB",
    "long": "Very long single axes",
    "limit": "Ever longer rough lengths, until refused",
    "copy": "A plain copy, for bandwidth",
    "outer": "An outer axis over an inner one of known cost",
    "outer misaligned": "The same, at an odd stride",
    "outer far": "The same, at a long stride",
    "square": "Whole squares",
    "cube": "Whole cubes",
    "calibration": "Random shapes that the model is fitted to",
    "held-out work": "Random shapes, planned, never fitted",
    "held-out time": "Random shapes, timed, never fitted",
    "held-out advice": "Each answer to random requests for advice",
}


@cache
def _advice(name: str) -> pd.DataFrame:
    return advice_errors(recorded(name))


def surveys() -> Html:
    def column(target: fa.TargetInfo) -> dict[str, object]:
        manifest, setup = target.manifest, target.manifest.setup
        copy, done = manifest.copy_bytes_per_second, manifest.experiments
        spent = {name: f"{each['rows']:,} cases in {each['seconds']:.0f}\xa0s" for name, each in done.items()}
        cases, seconds = (sum(each[key] for each in done.values()) for key in ("rows", "seconds"))
        return {
            "Card": f"{setup.card}, {words.size(setup.memory_bytes)}",
            "Library": f"{setup.library} {setup.library_version}",
            "Runtime, driver": f"{setup.runtime or words.UNKNOWN}, {setup.driver or words.UNKNOWN}",
            "Date, basis": f"{manifest.date}, {manifest.basis}",
            "Copy bandwidth": f"{copy / 1e12:.2f} TB/s" if copy else words.UNKNOWN,
            **{name.replace("_", " ").capitalize(): spent.get(name, "not run") for name in EXPERIMENTS},
            "In all": tag("b", f"{cases:,} cases in {seconds:.0f}\xa0s"),
        }

    def make(target: fa.TargetInfo) -> Html:
        caption = "From the manifest. The durations leave out the notebooks' start and any run that was cut off."
        return table(["Survey", target.name], column(target).items(), caption)

    return choose(make, Target=TOOLKITS)


def sweeps() -> Html:
    def make(target: fa.TargetInfo) -> Html:
        every = pd.concat([rows(target, experiment) for experiment in EXPERIMENTS])
        body = [
            [join(tag("code", name), " ", SWEEPS.get(name, "")), f"{len(found):,}", f"{found['seconds'].count():,}"]
            for name in dict.fromkeys([*SWEEPS, *every["sweep"]])
            if len(found := every[every["sweep"] == name])
        ]
        outcomes = words.listed(f"{count:,} {status}" for status, count in every["status"].value_counts().items())
        checked, busy = every["check_error"].count(), int(every["contended"].sum())
        caption = f"Outcomes: {outcomes}. Checked against NumPy: {checked:,}. Timings flagged as disturbed: {busy:,}."
        return table(["Sweep", "Cases", "Timed"], body, caption)

    return choose(make, Target=TOOLKITS)


def _judged(value: float | None, goal: float | None, count: int, at_least: bool = False) -> Html:
    if value is None:
        return join(words.UNKNOWN)
    if goal is None:
        return words.based(words.percent(value), f"of {count:,}")
    met = value >= goal if at_least else value <= goal
    text = words.percent(value) + ("" if met else ", missed")
    return words.based(text, f"of {count:,}", "guide-free" if met else "guide-costly")


def _scores(target: fa.TargetInfo) -> dict[tuple[str, str], Html]:
    scores = {}

    def add(name: str, value: float | None, count: int, goal: float, at_least: bool = False) -> None:
        bound = f"{'≥' if at_least else '≤'}\xa0{100 * goal:g}\xa0%"
        scores[name, bound] = _judged(value, goal, count, at_least)

    for sides, goal in (("7-smooth sides", 0.995), ("other sides", 0.97)):
        tested = target.work_accuracy.get(sides)
        add(f"Work area right, {sides}", tested.within if tested else None, tested.shapes if tested else 0, goal, True)
    work = target.work_accuracy.values()
    count = sum(each.shapes for each in work)
    add("Work area too low", sum(each.too_low * each.shapes for each in work) / count if count else None, count, 0.005)
    for name, shapes, statistic, goal in (
        ("Median time error, smooth and large", "smooth and large", "median", 0.05),
        ("95th percentile, smooth and large", "smooth and large", "p95", 0.15),
        ("Median time error, small or rough", "small or rough", "median", 0.2),
    ):
        found = target.time_accuracy.get(shapes)
        add(name, getattr(found, statistic, None), found.shapes if found else 0, goal)
    advice = _advice(target.name)
    for name, ratios, statistic, goal in (
        ("Advice: slower than the best size, on average", advice["over_best"], "mean", 0.03),
        ("Advice: slower than next_fast_len, at worst", advice["over_next_fast_len"].dropna(), "max", 0.05),
    ):
        add(name, max(0.0, ratios.agg(statistic) - 1) if len(ratios) else None, len(ratios), goal)
    return scores


def scorecard() -> Html:
    def make(target: fa.TargetInfo) -> Html:
        caption = "Modelled figures against measured ones, with the number of held-out shapes or requests."
        return table(["Test", "Goal", "Result"], [[*key, score] for key, score in _scores(target).items()], caption)

    return choose(make, Target=TOOLKITS)


def errors_by_layout() -> Html:
    def make(target: fa.TargetInfo) -> Html:
        body = [
            [name.capitalize(), each.shapes, words.percent(each.median), words.percent(each.p95)]
            for name, each in sorted(target.time_accuracy.items(), key=lambda item: item[1].p95)
            if "batch" in name
        ]
        errors = table(["Shapes", "Count", "Median error", "95th percentile"], body or [[words.UNKNOWN] * 4])
        held_out = held_out_frame(recorded(target.name))
        if held_out.empty:
            return errors
        caption = f"Each point is a held-out shape on {target.name}; a perfect model puts it at 1."
        return join(errors, chart(charts.predicted_against_measured(held_out), caption, basis="modelled over measured"))

    return choose(make, Target=TOOLKITS)


def worst_error(shapes: str, statistic: str) -> str:
    """Over the shipped targets."""
    found = (getattr(target.time_accuracy[shapes], statistic) for target in TARGETS if shapes in target.time_accuracy)
    return words.percent(max(found, default=None))
