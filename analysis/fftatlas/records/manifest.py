"""manifest.json: on what, and how, a survey was made."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from fftatlas.errors import DataError
from fftatlas.records.files import damaged, write_atomically
from fftatlas.units import GIB

FORMAT_VERSION = 1
METHOD_VERSION = 1
MANIFEST = "manifest.json"
EXPERIMENTS = ("work_areas", "times", "validation")
NO_CARD = "test double"
"""The `driver` of a setup in which the real library plans, but nothing runs."""


@dataclass(frozen=True)
class Setup:
    """A card, and the library loaded on it."""

    card: str
    multiprocessors: int
    memory_bytes: int
    l2_bytes: int | None
    architecture: str
    driver: str | None
    runtime: str | None
    library: str
    library_version: str

    @property
    def card_identity(self) -> tuple[str, int, int]:
        """Memory is rounded because drivers reserve slightly different amounts."""
        return self.card, self.multiprocessors, round(self.memory_bytes / GIB)

    @property
    def is_card(self) -> bool:
        """A CPU records no cache size."""
        return self.l2_bytes is not None

    @property
    def basis(self) -> str:
        """Of the library's own answers."""
        return "planned" if self.driver == NO_CARD else "measured"


@dataclass(frozen=True)
class Manifest:
    setup: Setup
    date: str
    commit: str | None
    experiments: dict[str, dict[str, Any]]
    """For each finished table: its `rows`, the `seconds` spent on it, and whether it is `quick`."""
    copy_bytes_per_second: float | int | None = None
    basis: str = "measured"
    method_version: int = METHOD_VERSION
    format_version: int = FORMAT_VERSION


def _check_types(record: Setup | Manifest) -> None:
    for field in fields(record):
        allowed: Any = dict if field.name == "experiments" else field.type
        if not isinstance(getattr(record, field.name), allowed):
            raise TypeError(f"{field.name} has the wrong type")


def check_format(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise DataError(
            f"{path} has format version {version}, and this fftatlas reads up to {FORMAT_VERSION}; upgrade fftatlas"
        )


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        stored = json.loads(path.read_bytes())
        check_format(path, stored["format_version"])
        manifest = Manifest(**stored | {"setup": Setup(**stored["setup"])})
        _check_types(manifest)
        _check_types(manifest.setup)
        for name, summary in manifest.experiments.items():
            if name not in EXPERIMENTS or not (type(summary["rows"]) is int and {"seconds", "quick"} < summary.keys()):
                raise ValueError("an entry of experiments is not understood")
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise damaged(path, error) from error
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, (json.dumps(asdict(manifest), indent=2) + "\n").encode())
