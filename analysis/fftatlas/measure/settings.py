"""Parameters, as the notebooks and the command line pass them."""

import ast
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from fftatlas.errors import InputError
from fftatlas.libraries import LIBRARIES
from fftatlas.libraries.cufft_files import find_cufft
from fftatlas.parsing import one_of, quoted, true_or_false, whole_number
from fftatlas.records.files import user_data

_INJECTED_CELL = "# Parameters\n"


@dataclass(frozen=True, kw_only=True)
class _Parameters:
    device: int = 0
    data: str | None = None
    """The folder of surveys to write in; the user's by default."""

    def __post_init__(self) -> None:
        vars(self).update(device=whole_number(self.device, "device"), data=self.data and str(self.data))

    @property
    def root(self) -> Path:
        return Path(self.data).expanduser().absolute() if self.data else user_data()

    @classmethod
    def from_notebook(cls, namespace: dict[str, Any]) -> Self:
        """Read a notebook's globals. papermill only warns of a misspelt parameter, so look at the cell it injected."""
        names = [field.name for field in fields(cls)]
        injected = [cell for cell in namespace.get("In", ()) if cell.startswith(_INJECTED_CELL)]
        for node in ast.walk(ast.parse("\n".join(injected))):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id not in names:
                raise InputError(f"unknown parameter {quoted(node.id)}; use one of {', '.join(names)}")
        return cls(**{name: namespace[name] for name in names})


@dataclass(frozen=True, kw_only=True)
class Settings(_Parameters):
    """A survey's."""

    library: str = "auto"
    """A library's name, the path of a cuFFT, or `auto`: the vendor's where there is a GPU, and else scipy.fft."""
    quick: bool = False
    timing: bool = True
    sample: bool = False
    """Time only what differs from a fully timed version of the library on this card, as a sample shows."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if re.search(r"[/\\.~]", str(self.library)):
            vars(self).update(library=str(find_cufft(Path(self.library).expanduser().absolute())))
        else:
            vars(self).update(library=one_of(self.library, ("auto", *LIBRARIES), "library"))
        for name in ("quick", "timing", "sample"):
            true_or_false(getattr(self, name), name)
        if self.sample and (self.quick or not self.timing):
            raise InputError("a sample shortens the timing of a full survey; leave out --quick and --no-timing")


@dataclass(frozen=True, kw_only=True)
class StudySettings(_Parameters):
    on: str | None = None
    """A target whose stored study to read, instead of measuring."""
