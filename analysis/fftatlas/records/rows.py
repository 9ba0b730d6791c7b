"""A measured case, and the Parquet table that holds an experiment's."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fftatlas.parsing import DTYPES
from fftatlas.records.files import open_table, write_table
from fftatlas.transform import KINDS, Transform

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

CARRIED = "carried"
"""The status of a row whose samples were taken under another version of the library, which its reason names."""


class Case(NamedTuple):
    """Something to measure."""

    sweep: str
    """Why it is measured, which tells the model how to use it."""
    transform: Transform
    request: str | None = None
    """For a test of the advice: the question, as JSON, to which this is one possible answer."""


class Row(NamedTuple):
    """What came of a case. None is unmeasured, which differs from zero and from a failure."""

    case: Case
    status: str = "ok"
    """`ok`, `refused`, `out_of_memory`, `hung`, `crashed`, `wrong` if NumPy disagreed, or `carried`."""
    reason: str | None = None
    work_bytes: int | None = None
    plan_seconds: float | None = None
    samples_seconds: list[float] | None = None
    contended: bool = False
    check_error: float | None = None

    @property
    def seconds(self) -> float | None:
        """The median sample, if the samples can be trusted."""
        if not self.samples_seconds or self.contended or self.status != "ok":
            return None
        ordered = sorted(self.samples_seconds)
        return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def flatten(row: Row) -> tuple[Any, ...]:
    """The row's values in the order of the table's columns. Surveys are all in C order."""
    sweep, t, request = row.case
    return (sweep, request, t.shape, t.dtype, t.axes, t.kind, t.inplace, *row[1:])


def unflatten(values: Iterable[Any]) -> Row:
    sweep, request, shape, dtype, axes, kind, inplace, *outcome = values
    if not (dtype in DTYPES and kind in KINDS and min(shape) > 0 and 0 <= min(axes) <= max(axes) < len(shape)):
        raise ValueError("a row describes no possible transform")
    return Row(Case(sweep, Transform.trusted(tuple(shape), dtype, tuple(axes), kind, inplace), request), *outcome)


def _schema() -> pa.Schema:
    import pyarrow as pa

    return pa.schema(
        {
            "sweep": pa.string(),
            "request": pa.string(),
            "shape": pa.list_(pa.int64()),
            "dtype": pa.string(),
            "axes": pa.list_(pa.int8()),
            "kind": pa.string(),
            "inplace": pa.bool_(),
            "status": pa.string(),
            "reason": pa.string(),
            "work_bytes": pa.int64(),
            "plan_seconds": pa.float32(),
            "samples_seconds": pa.list_(pa.float32()),
            "contended": pa.bool_(),
            "check_error": pa.float32(),
        }
    )


def table_path(folder: Path, experiment: str) -> Path:
    return folder / f"{experiment}.parquet"


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    import pyarrow as pa

    schema = _schema()
    columns = list(zip(*map(flatten, rows), strict=True)) or [()] * len(schema)
    numbers = ("shape.list.element", "plan_seconds", "samples_seconds.list.element")
    write_table(
        path,
        pa.table(dict(zip(schema.names, columns, strict=True)), schema=schema),
        use_dictionary=["sweep", "request", "dtype", "kind", "status", "reason"],
        column_encoding=dict.fromkeys(numbers, "BYTE_STREAM_SPLIT"),
    )


def read_rows(path: Path) -> list[Row]:
    with open_table(path) as table:
        columns = table.select(_schema().names).cast(_schema()).to_pydict().values()
        return [unflatten(values) for values in zip(*columns, strict=True)]


def to_frame(rows: list[Row]) -> pd.DataFrame:
    """The table's columns, and the derived `precision`, `length` (first transformed), `array_bytes`, `seconds`."""
    import pandas as pd

    frame = pd.DataFrame(map(flatten, rows), columns=_schema().names)
    transforms = [row.case.transform for row in rows]
    return frame.assign(
        precision=[t.precision for t in transforms],
        length=[t.shape[t.axes[0]] for t in transforms],
        array_bytes=[t.array_bytes for t in transforms],
        work_bytes=frame["work_bytes"].astype(float),
        seconds=pd.Series([row.seconds for row in rows], dtype=float),
    )
