"""The shipped surveys. Importing this hides the builder's own, from this process and from its children."""

import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

import fftatlas as fa
from fftatlas.records.rows import read_rows, table_path, to_frame
from fftatlas.sources.lookup import source_for
from fftatlas.sources.recorded import Recorded
from guide.page import Html, choose

_NO_SURVEYS = tempfile.TemporaryDirectory(prefix="fftatlas-book-")
os.environ["FFTATLAS_DATA"] = _NO_SURVEYS.name
os.environ["CUDA_VISIBLE_DEVICES"] = ""

EXAMPLE = "h200/cufft-12.0.0"
SHIPPED = sorted(fa.targets(), key=lambda target: target.name != EXAMPLE)
TARGETS = [target for target in SHIPPED if target.manifest.setup.library == "cufft"]
"""Every shipped cuFFT target, the running example's first."""
ROCFFT_TARGETS = [target for target in SHIPPED if target.manifest.setup.library == "rocfft"]
VKFFT_TARGETS = [target for target in SHIPPED if target.manifest.setup.library == "vkfft"]


def card_of(target: fa.TargetInfo) -> str:
    return target.name.partition("/")[0]


def label(target: fa.TargetInfo) -> str:
    """The `on` that names it by its toolkit, if that is enough."""
    on = f"{card_of(target)}/{target.manifest.setup.runtime}"
    namesakes = [each for each in TARGETS if f"{card_of(each)}/{each.manifest.setup.runtime}" == on]
    return on if target.manifest.setup.runtime and namesakes == [target] else target.name


TOOLKITS = {label(target): target for target in TARGETS}
CARDS: dict[str, fa.TargetInfo] = {}
"""One target a card: with the running example's library where there is that, so that only the card differs."""
for _target in sorted(TARGETS, key=lambda target: target.folder.name != TARGETS[0].folder.name):
    CARDS.setdefault(card_of(_target), _target)


def recorded(on: str) -> Recorded:
    """The survey that answers for `on`, with its model."""
    source = source_for(on)
    assert isinstance(source, Recorded)
    return source


def per_card(make: Callable[[fa.TargetInfo], Html]) -> Html:
    return choose(make, Card=CARDS)


def card_columns(transform: fa.Transform, cell: Callable[[fa.Cost], Html]) -> list[Html]:
    """A cell for each card, to go under the headers `list(CARDS)`."""
    return [cell(fa.cost(transform, target.name)) for target in CARDS.values()]


def cost(shape: Any, dtype: Any = None, axes: Any = None, on: str = EXAMPLE, **options: Any) -> fa.Cost:
    return fa.cost(fa.Transform(shape, dtype, axes, **options), on)


def rows(target: fa.TargetInfo, experiment: str) -> pd.DataFrame:
    """A survey's table, which is empty if that experiment was not run."""
    return _rows(table_path(target.folder, experiment))


def paired(first: fa.TargetInfo, second: fa.TargetInfo, experiment: str, column: str) -> pd.DataFrame:
    """The cases for which both measured `column`; the figures of each end in _x and _y."""
    frames = (rows(target, experiment).dropna(subset=column).query("sweep != 'copy'") for target in (first, second))
    left, right = (frame.assign(shape=frame["shape"].map(tuple), axes=frame["axes"].map(tuple)) for frame in frames)
    return left.merge(right, on=["sweep", "shape", "axes", "dtype", "kind", "inplace", "array_bytes"])


@cache
def _rows(path: Path) -> pd.DataFrame:
    return to_frame(read_rows(path) if path.exists() else [])
