"""What the studies' tables show, for their notebooks and the book. Nothing here needs a card."""

from dataclasses import fields
from typing import Any

import pandas as pd

from fftatlas.advice.nufft import advise_nufft
from fftatlas.layout import layout_of
from fftatlas.ledger.footprint import Accountant, footprint, make_run
from fftatlas.ledger.front_ends import CUPY_THROUGH_NVMATH, FRONT_ENDS, NVMATH
from fftatlas.sources.accuracy import work_verdict
from fftatlas.transform import COMPLEX_DTYPE, Transform


def transform_of(row: Any) -> Transform:
    return Transform(**{field.name: getattr(row, field.name) for field in fields(Transform)})


def ledger_against_peaks(front_ends: pd.DataFrame) -> pd.DataFrame:
    """A row a call that ran: its measured peak, and the ledger's. The ledger's is missing where it refuses the call."""
    calls = front_ends[front_ends["peak_bytes"].notna()]
    results = []
    for row in calls.itertuples():
        t = transform_of(row)
        if row.front_end == NVMATH:  # CuPy falls back on its own plans, so `fits` goes by the larger of the two.
            accountant = Accountant(run := make_run(t, front_ends.attrs["on"], front_end="cupy"))
            routes = (accountant.ledger_in(run, route) for route in (FRONT_ENDS["cupy"], CUPY_THROUGH_NVMATH))
            ledger = max(routes, key=lambda each: each.peak_bytes or 0)
        else:
            ledger = footprint(t, front_ends.attrs["on"], front_end=row.front_end)
        results.append((row.front_end, str(t), row.peak_bytes, ledger.peak_bytes))
    frame = pd.DataFrame(results, columns=["front_end", "transform", "measured", "predicted"])
    return frame.assign(ratio=frame["predicted"].astype(float) / frame["measured"])


def ledger_accuracy(compared: pd.DataFrame) -> pd.DataFrame:
    """For each front end: the share of calls within 2 %, and the least and most of predicted over measured."""
    return compared.groupby("front_end")["ratio"].agg(
        calls="size", within=lambda ratio: ((ratio - 1).abs() <= 0.02).mean(), least="min", most="max"
    )


def minimal_against_default(minimal_area: pd.DataFrame) -> pd.DataFrame:
    """A row a transform: the minimal policy's status, the bytes that it saved, and its time over the default's."""
    default, minimal = (
        minimal_area[minimal_area["policy"] == policy].reset_index(drop=True) for policy in ("default", "minimal")
    )
    transforms = [transform_of(row) for row in default.itertuples()]
    return minimal[["kind", "dtype", "status", "reason", "check_error"]].assign(
        lengths=[tuple(t.shape[axis] for axis in t.axes) for t in transforms],
        array_bytes=[t.array_bytes for t in transforms],
        saved_bytes=(default["work_bytes"] - minimal["work_bytes"]).where(minimal["status"] == "ok"),
        slowdown=minimal["seconds"] / default["seconds"],
    )


def nufft_against_plans(nufft: pd.DataFrame) -> pd.DataFrame:
    """The trials that ran, with the package's `predicted` bytes, and whether it had the `same_grid` and kernel."""
    ran, said = nufft[nufft["reason"].isna()], []
    for row in ran.itertuples():
        options = {name: getattr(row, name) for name in ("eps", "upsampfac", "n_trans", "points")}
        dtype = COMPLEX_DTYPE[row.precision]
        plan = advise_nufft(row.modes, nufft.attrs["on"], dtype=dtype, max_growth=0, **options).asked
        same_grid = (plan.fine_grid, plan.kernel_width) == (tuple(row.fine_grid), row.kernel_width)
        said.append((plan.plan_bytes, plan.fft.transform.array_bytes, same_grid))
    frame = ran.join(pd.DataFrame(said, ran.index, ["predicted", "grid_bytes", "same_grid"]))
    seconds = frame["seconds"].mask(frame["contended"].eq(True))
    return frame.assign(
        ratio=frame["predicted"] / frame["plan_bytes"], seconds=seconds, share=frame["fft_seconds"] / seconds
    )


def xt_against_rule(gpus: pd.DataFrame) -> pd.DataFrame:
    """A row a plan: the fullest card's work area as `measured` and as `predicted`, and a `verdict` on the latter."""
    results = []
    for row in gpus[gpus["status"] != "out_of_memory"].itertuples():
        t = transform_of(row)
        layout, ledger = layout_of(t), footprint(t, gpus.attrs["on"], front_end="raw", gpus=row.gpus)
        measured, predicted = max(row.work_bytes) if row.status == "ok" else None, ledger.plan_bytes
        is_known = ledger.status != "unknown"
        verdict = work_verdict(ledger.status, predicted, row.status, measured) if is_known else "unknown"
        split = "a batch" if layout.batch > 1 else f"one {len(layout.lengths)}-D transform"
        results.append((row.part, t, split, row.gpus, t.array_bytes / row.gpus, measured, predicted, verdict))
    columns = ["part", "transform", "split", "gpus", "share_bytes", "measured", "predicted", "verdict"]
    return pd.DataFrame(results, columns=columns)
