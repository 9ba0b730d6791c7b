"""A model's error on the held-out shapes of its own survey."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol, Self

from fftatlas.layout import Layout, layout_of
from fftatlas.lengths import roughness
from fftatlas.records.rows import Row
from fftatlas.sources.time_model import TimeModel
from fftatlas.sources.work_model import Work
from fftatlas.units import MIB


class WorkPredictor(Protocol):
    """A library's work model: a dataclass, stored field by field."""

    tables: dict[str, dict[int, int]]
    cautious: bool

    @classmethod
    def fit(cls, rows: Iterable[Row]) -> Self: ...

    def predict(self, layout: Layout, inplace: bool = False) -> Work: ...


class WorkAccuracy(NamedTuple):
    shapes: int
    within: float
    """The share within 1 % or 1 MiB, or rightly said to be refused."""
    too_low: float
    """The share that was lower than that, or said to run when it was refused."""


class TimeAccuracy(NamedTuple):
    shapes: int
    median: float
    p95: float


def is_smooth(layout: Layout) -> bool:
    return max(map(roughness, layout.lengths)) <= 7


def work_class(layout: Layout) -> str:
    return "7-smooth sides" if is_smooth(layout) else "other sides"


def _size_class(layout: Layout, array_bytes: int, model: TimeModel) -> str:
    return "smooth and large" if is_smooth(layout) and array_bytes >= model.probe_bytes else "small or rough"


def time_class(layout: Layout, array_bytes: int, model: TimeModel) -> str:
    if layout.style != "contiguous":
        return "batch not outermost"
    return f"{_size_class(layout, array_bytes, model)}, batch outermost"


def work_verdict(status: str, predicted: int | None, true_status: str, measured: int | None) -> str:
    """`right` within 1 % or 1 MiB, or if both refuse; else `high`, or `low`, as is a refused plan said to run."""
    if predicted is None:
        return "right" if status == true_status else "high"
    if measured is None:
        return "low"
    if abs(predicted - measured) <= max(MIB, measured / 100):
        return "right"
    return "high" if predicted > measured else "low"


def work_accuracy(model: WorkPredictor, rows: Iterable[Row]) -> dict[str, WorkAccuracy]:
    verdicts: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if row.case.sweep in ("held-out work", "held-out") and row.status in ("ok", "refused"):
            layout = layout_of(row.case.transform)
            said = model.predict(layout, row.case.transform.inplace)
            verdicts[work_class(layout)].append(work_verdict(said.status, said.bytes, row.status, row.work_bytes))
    return {
        name: WorkAccuracy(len(found), found.count("right") / len(found), found.count("low") / len(found))
        for name, found in sorted(verdicts.items())
    }


def held_out_times(model: TimeModel, rows: Iterable[Row]) -> Iterator[tuple[Row, Layout, float, float]]:
    """Each held-out row that was timed, with its layout, and its measured and predicted seconds."""
    for row in rows:
        if row.case.sweep in ("held-out time", "held-out") and (measured := row.seconds):
            layout = layout_of(row.case.transform)
            if predicted := model.predict(layout, row.case.transform.inplace):
                yield row, layout, measured, predicted


def time_accuracy(model: TimeModel, rows: Iterable[Row]) -> dict[str, TimeAccuracy]:
    """For each `time_class`, and for the two classes of size over all layouts."""
    errors: dict[str, list[float]] = defaultdict(list)
    for row, layout, measured, predicted in held_out_times(model, rows):
        for classify in (time_class, _size_class):
            errors[classify(layout, row.case.transform.array_bytes, model)].append(abs(predicted / measured - 1))
    return {
        name: TimeAccuracy(len(found), *(round(sorted(found)[math.ceil(q * len(found)) - 1], 4) for q in (0.5, 0.95)))
        for name, found in sorted(errors.items())
    }
