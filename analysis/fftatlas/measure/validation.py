"""A survey's held-out rows set beside its model's answers, for the validation notebook and the book."""

from __future__ import annotations

import json
import math
import operator
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from fftatlas.advice.advise import advise_from
from fftatlas.advice.search import Limits
from fftatlas.records.rows import Row, read_rows, table_path
from fftatlas.sources.accuracy import held_out_times, time_class
from fftatlas.sources.recorded import Recorded


def _held_out(source: Recorded) -> list[Row]:
    return read_rows(table_path(source.target.folder, "validation"))


def held_out_frame(source: Recorded) -> pd.DataFrame:
    """A row a timed shape: its class, and its measured and predicted seconds."""
    results = []
    if model := source.model.time:
        for row, layout, measured, predicted in held_out_times(model, _held_out(source)):
            t = row.case.transform
            results.append((str(t), time_class(layout, t.array_bytes, model), measured, predicted))
    return pd.DataFrame(results, columns=["transform", "shapes", "measured", "predicted"])


def advice_errors(source: Recorded) -> pd.DataFrame:
    """A row a request: the advised shape's measured time over the best's, and over `next_fast_len`'s.

    Only shapes within the request's `max_growth` count, so the second is NaN where `next_fast_len` goes beyond it.
    """
    requests: dict[tuple[str, str, str, bool], list[Row]] = defaultdict(list)
    for row in _held_out(source):
        if row.case.request:
            t = row.case.transform
            requests[row.case.request, t.kind, t.dtype, t.inplace].append(row)
    results = []
    for (text, *_), rows in requests.items():
        seconds = {row.case.transform.shape: row.seconds or 0.0 for row in rows}
        if not (all(seconds.values()) and source.model.time):
            continue
        request = json.loads(text)
        asked = replace(rows[0].case.transform, shape=request["shape"])
        groups: list[tuple[int, ...]] = [asked.axes] if request["equal"] else [(axis,) for axis in asked.axes]
        limits = Limits(request["max_growth"], False, "time", None)
        advice = advise_from(source, [asked], groups, limits)
        chosen, usual = advice[0].transform.shape, advice.next_fast_len.transform.shape
        if chosen in seconds and usual in seconds:  # On a small card, some were too large to time.
            reach = [limits.reach(side) for side in asked.shape]
            allowed = {shape: each for shape, each in seconds.items() if all(map(operator.le, shape, reach))}
            ratios = seconds[chosen] / min(allowed.values()), seconds[chosen] / allowed.get(usual, math.nan)
            results.append((str(asked), chosen, *ratios))
    return pd.DataFrame(results, columns=["request", "advised", "over_best", "over_next_fast_len"])
