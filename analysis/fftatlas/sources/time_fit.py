"""Deriving the time model from the rows of the timing experiment."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from fftatlas.layout import Layout, layout_of
from fftatlas.lengths import ROUGH, prime_powers, roughness
from fftatlas.records.rows import Row
from fftatlas.sources.residual import Residual
from fftatlas.sources.time_model import (
    LONGEST_DIRECT,
    STEPS,
    TableKey,
    TimeModel,
    farness,
    plan_family,
    spectrum_elements,
    table_name,
)
from fftatlas.transform import REAL_BYTES

_STEP_RIDGE = 0.01


class _Timing(NamedTuple):
    layout: Layout
    inplace: bool
    seconds: float


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")


def _tabulate(
    role: str, timings: Iterable[_Timing], value: Callable[[_Timing], float]
) -> dict[TableKey, dict[int, float]]:
    """A length timed in one placement serves for the other too, unless that was timed as well."""
    tables: dict[TableKey, dict[int, float]] = defaultdict(dict)
    for timing in timings:
        layout, rounded = timing.layout, _rounded(value(timing))
        tables[role, layout.kind, layout.precision, timing.inplace][layout.lengths[0]] = rounded
        tables[role, layout.kind, layout.precision, not timing.inplace].setdefault(layout.lengths[0], rounded)
    return tables


def _fit_steps(model: TimeModel, role: str) -> None:
    """Least squares, over the c2c lengths of a role that take several kernels."""
    for precision, inplace in itertools.product(REAL_BYTES, (False, True)):
        name = table_name((role, "c2c", precision, inplace))
        work = model.work_tables.get(f"{role if role == 'contiguous' else 'strided'} c2c {precision}", {})
        rates = {n: rate for n, rate in model.tables.get(name, {}).items() if roughness(n) < ROUGH and work.get(n) != 0}
        powers = sorted({power for length in rates for power in prime_powers(length)})
        if work and len(rates) > 2 * len(powers) > 0:
            divides = np.array(list(rates))[:, None] % np.array(powers) == 0
            normal = divides.T.astype(float) @ divides + _STEP_RIDGE * np.eye(len(powers))
            steps = np.linalg.solve(normal, divides.T @ np.array(list(rates.values())))
            model.tables[STEPS + name] = dict(zip(powers, map(_rounded, steps), strict=True))


def _fit_axes(model: TimeModel, sweeps: dict[str, list[_Timing]]) -> None:
    """Each step subtracts what the steps before it explain."""

    def rate(timing: _Timing) -> float:
        return timing.seconds / math.prod(timing.layout.dims)

    def real_extra(timing: _Timing) -> float:
        return rate(timing) - model.complex_half_rate(timing.layout.precision, timing.layout.lengths[0])

    def unexplained(timing: _Timing) -> float:
        return (timing.seconds - model.summed_seconds(timing.layout, timing.inplace)) / spectrum_elements(timing.layout)

    def outer_rate(timing: _Timing) -> float:
        inner = model.axis_seconds(timing.layout, timing.inplace)[-1]
        return max(timing.seconds - inner, timing.seconds / 20) / spectrum_elements(timing.layout)

    def far_extra(timing: _Timing) -> float:
        stride = timing.layout.strides(real=False)[timing.layout.axes[0]] * 2 * REAL_BYTES[timing.layout.precision]
        return unexplained(timing) / max(0.5, farness(stride))

    def ratio(timing: _Timing) -> float:
        return timing.seconds / model.summed_seconds(timing.layout, timing.inplace)

    sweeps["real extra"] = [
        timing
        for timing in sweeps["contiguous"]
        if timing.layout.kind != "c2c" and timing.layout.lengths[0] > LONGEST_DIRECT
    ]
    steps = {
        "contiguous": rate,
        "interleaved": rate,
        "real extra": real_extra,
        "outer": outer_rate,
        "outer misaligned": unexplained,
        "outer far": far_extra,
        "square": ratio,
        "cube": ratio,
    }
    if model.times_axes_alone:
        factors = dict.fromkeys(("outer misaligned", "outer far", "square", "cube"), ratio)
        steps = {"contiguous": rate, "outer": rate, **factors}
    for role, value in steps.items():
        timings = [each for each in sweeps[role] if value is not ratio or model.summed_seconds(*each[:2])]
        model.tables |= {table_name(key): table for key, table in _tabulate(role, timings, value).items()}
        if role in ("contiguous", "interleaved", "outer") and not model.times_axes_alone:
            _fit_steps(model, role)
        model.forget_lookups()


def _fit_residuals(model: TimeModel, timings: list[_Timing]) -> None:
    families: dict[str, list[tuple[list[float], float]]] = defaultdict(list)
    for layout, inplace, seconds in timings:
        family, expected, point = model.residual_inputs(layout, inplace, model.summed_seconds(layout, inplace))
        if family and expected > 0:
            families[family].append((point, math.log(seconds / expected)))
    for family, samples in families.items():
        model.residuals[family] = Residual.fit([point for point, _ in samples], [value for _, value in samples])


def fit_time_model(
    rows: list[Row],
    copy_bytes_per_second: float | None,
    work_tables: dict[str, dict[int, int]],
    model_type: type[TimeModel] = TimeModel,
) -> TimeModel | None:
    """None if too little was timed on a quiet card."""
    sweeps: dict[str, list[_Timing]] = defaultdict(list)
    planning: dict[str, list[float]] = defaultdict(list)
    probes = []
    for row in rows:
        if seconds := row.seconds:
            layout = layout_of(row.case.transform)
            sweeps[row.case.sweep].append(_Timing(layout, row.case.transform.inplace, seconds))
            planning[plan_family(layout)].append(row.plan_seconds or 0.0)
            if row.case.sweep == "contiguous":
                probes.append(row.case.transform.array_bytes)
    if not (copy_bytes_per_second and probes and sweeps["outer"] and sweeps["calibration"]):
        return None
    model = model_type(
        tables={},
        launch_seconds=min(timing.seconds for timing in sweeps["calibration"]),
        copy_seconds_per_byte=1 / copy_bytes_per_second,
        probe_bytes=min(probes),
        plan_seconds={family: statistics.median(seconds) for family, seconds in planning.items()},
        residuals={},
        work_tables=work_tables,
    )
    _fit_axes(model, sweeps)
    _fit_residuals(model, sweeps["calibration"])
    return model
