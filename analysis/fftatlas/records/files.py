"""Where files live, how one is replaced safely, and Parquet with checksums."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fftatlas.errors import DataError

if TYPE_CHECKING:
    import pyarrow as pa

_PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED_ROOT = _PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parents[1]
"""Holds data/ and notebooks/: the package itself when installed, or else the checkout."""


@cache
def _default_folder(kind: str) -> Path:
    import platformdirs

    locate = platformdirs.user_data_path if kind == "DATA" else platformdirs.user_cache_path
    return locate("fftatlas", appauthor=False)


def _user_folder(kind: str) -> Path:
    chosen = os.environ.get(f"FFTATLAS_{kind}")
    return Path(chosen).expanduser().absolute() if chosen else _default_folder(kind)


def user_data() -> Path:
    return _user_folder("DATA")


def user_data_stamp() -> tuple[Path, int]:
    """A key for caches of what the user's folder holds. Whatever writes there touches the folder when it ends."""
    root = user_data()
    try:
        return root, root.stat().st_mtime_ns
    except OSError:
        return root, 0


def user_cache() -> Path:
    return _user_folder("CACHE")


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash, `path` holds its old content or its new, never a part."""
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def damaged(
    path: Path, error: Exception, remedy: str = "restore it, or remove its folder and survey again"
) -> DataError:
    cause = f"{type(error).__name__}: {' '.join(str(error).split())[:120]}"
    return DataError(f"{path} is damaged ({cause}); {remedy}")


def write_table(path: Path, table: pa.Table, **options: Any) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True, **options)
    write_atomically(path, sink.getvalue().to_pybytes())


@contextmanager
def open_table(path: Path) -> Iterator[pa.Table]:
    """Whatever the block fails to understand in the table is reported as damage."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file.read()
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise damaged(path, error) from error
