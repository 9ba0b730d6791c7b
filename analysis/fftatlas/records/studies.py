"""A study is a small experiment with a table of its own, in a target's studies/ folder.

Its provenance is in the table's metadata, so it need not be run with the survey beside it.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from fftatlas.records.catalog import SHIPPED_DATA, name_of
from fftatlas.records.files import open_table, user_data, write_table
from fftatlas.records.manifest import FORMAT_VERSION, check_format

Record = dict[str, Any]


class Study(NamedTuple):
    records: list[Record]
    provenance: dict[str, Any]
    """`setup`, `date`, `commit` and `format_version`, as in a manifest."""


def study_path(folder: Path, name: str) -> Path:
    return folder / "studies" / f"{name}.parquet"


def find_studies(name: str) -> dict[str, Path]:
    """By the name of the target. A user's study hides a shipped one."""
    paths = (path for root in (SHIPPED_DATA, user_data()) for path in sorted(root.glob(f"*/*/studies/{name}.parquet")))
    return {name_of(path.parents[1]): path for path in paths}


def write_study(path: Path, study: Study) -> None:
    import pyarrow as pa

    names = dict.fromkeys(name for record in study.records for name in record)
    columns = {name: [record.get(name) for record in study.records] for name in names}
    metadata = {"fftatlas": json.dumps(study.provenance | {"format_version": FORMAT_VERSION})}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(path, pa.table(columns, metadata=metadata))
    path.parents[3].touch()  # The folder of surveys, so that running programs read the studies again.


def read_study(path: Path) -> Study:
    with open_table(path) as table:
        provenance = json.loads(table.schema.metadata[b"fftatlas"])
        check_format(path, provenance["format_version"])
        return Study(table.to_pylist(), provenance)
