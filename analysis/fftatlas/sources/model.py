"""All that is derived from a survey's tables, kept beside them so that a question need not refit it.

model.json.gz is only a cache. If it is missing, or was made from other tables or by another version of
the model, the model is fitted again in memory.
"""

from __future__ import annotations

import gzip
import json
import zlib
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from fftatlas.layout import Layout, layout_of
from fftatlas.records.catalog import Target
from fftatlas.records.files import damaged, write_atomically
from fftatlas.records.rows import CARRIED, Row, read_rows, table_path
from fftatlas.sources.accuracy import TimeAccuracy, WorkAccuracy, WorkPredictor, time_accuracy, work_accuracy
from fftatlas.sources.residual import Residual
from fftatlas.sources.rules import rules_for
from fftatlas.sources.time_model import TimeModel

MODEL_VERSION = 2
MODEL_FILE = "model.json.gz"
_WHOLE_SHAPE_SWEEPS = ("line", "square", "cube", "calibration", "batch", "wide shape", "long", "limit")


def measured_key(layout: Layout, inplace: bool) -> str:
    return f"{layout.kind} {layout.precision} {layout.dims} {layout.axes} {inplace}"


@dataclass
class Model:
    work: WorkPredictor | None
    time: TimeModel | None
    measured: dict[str, tuple[int | None, float | None, float | None]]
    """Work bytes, seconds and planning seconds of the whole shapes that were surveyed, by `measured_key`."""
    work_accuracy: dict[str, WorkAccuracy]
    time_accuracy: dict[str, TimeAccuracy]
    times_from: str | None = None
    """The target whose times were carried over, where a sample agreed with them."""


def fit(target: Target, loaded: dict[str, list[Row]] | None = None) -> Model:
    """Fit to the work_areas and times tables, and test on the validation table."""
    from fftatlas.sources.time_fit import fit_time_model

    tables = dict(loaded or {})
    for name in target.manifest.experiments.keys() - tables.keys():
        path, listed = table_path(target.folder, name), target.manifest.experiments[name]["rows"]
        tables[name] = read_rows(path)
        if len(tables[name]) < listed:  # It may have more, since a table is written before its manifest.
            raise damaged(path, ValueError(f"{len(tables[name])} rows, where the manifest lists {listed}"))
    planned, timed, held_out = (tables.get(name, []) for name in ("work_areas", "times", "validation"))
    rules = rules_for(target.manifest.setup.library)
    work = rules.work_model.fit(planned) if planned else None
    times_from = next((row.reason for row in timed if row.status == CARRIED), None)
    usable = [row._replace(status="ok") if row.status == CARRIED else row for row in timed]
    time = fit_time_model(usable, target.manifest.copy_bytes_per_second, work.tables if work else {}, rules.time_model)
    tested = work_accuracy(work, held_out) if work else {}
    if work and any(accuracy.too_low > rules.most_too_low for accuracy in tested.values()):
        work.cautious = True
        tested = work_accuracy(work, held_out)
    measured = {
        measured_key(layout_of(row.case.transform), row.case.transform.inplace): (
            row.work_bytes,
            row.seconds,
            row.plan_seconds,
        )
        for row in planned + timed
        if row.case.sweep in _WHOLE_SHAPE_SWEEPS and row.status == "ok"
    }
    return Model(work, time, measured, tested, time_accuracy(time, held_out) if time else {}, times_from)


def _fingerprint(target: Target) -> list[int]:
    checksums = [MODEL_VERSION]
    for experiment in sorted(target.manifest.experiments):
        path = table_path(target.folder, experiment)
        try:
            checksums.append(zlib.crc32(path.read_bytes()))
        except OSError as error:
            raise damaged(path, error) from error
    return checksums


def _encode(value: Any) -> dict[str, Any]:
    assert is_dataclass(value)
    stored = {field.name: getattr(value, field.name) for field in fields(value) if field.metadata.get("stored", True)}
    if "tables" in stored:  # JSON has no integer keys.
        stored["tables"] = {name: [list(table), list(table.values())] for name, table in stored["tables"].items()}
    return stored


def _decode(stored: dict[str, Any], library: str) -> Model:
    for part in filter(None, (stored["work"], stored["time"])):
        part["tables"] = {name: dict(zip(*columns, strict=True)) for name, columns in part["tables"].items()}
    rules = rules_for(library)
    work = rules.work_model(**stored["work"]) if stored["work"] else None
    time = rules.time_model(**stored["time"], work_tables=work.tables if work else {}) if stored["time"] else None
    if time:
        time.residuals = {family: Residual(**values) for family, values in stored["time"]["residuals"].items()}
    return Model(
        work,
        time,
        stored["measured"],
        {name: WorkAccuracy(*values) for name, values in stored["work_accuracy"].items()},
        {name: TimeAccuracy(*values) for name, values in stored["time_accuracy"].items()},
        stored.get("times_from"),
    )


def refit(target: Target, loaded: dict[str, list[Row]] | None = None) -> Model:
    """Fit, and store the result. `loaded` spares reading tables that the caller holds."""
    model = fit(target, loaded)
    text = json.dumps({"fingerprint": _fingerprint(target), "model": model}, default=_encode, separators=(",", ":"))
    write_atomically(target.folder / MODEL_FILE, gzip.compress(text.encode(), 6, mtime=0))
    return model


def stored_model(target: Target) -> Model | None:
    path = target.folder / MODEL_FILE
    if not path.exists():
        return None
    try:
        stored = json.loads(gzip.decompress(path.read_bytes()))
        is_current = stored["fingerprint"] == _fingerprint(target)
        return _decode(stored["model"], target.manifest.setup.library) if is_current else None
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError) as error:
        raise damaged(path, error, "restore it, or delete it: it is only a cache of the tables beside it") from error
