"""From `on` to a source, and the public questions that need nothing more."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fftatlas.errors import InputError, NoGpuError
from fftatlas.libraries import ANY_GPU, open_library
from fftatlas.parsing import quoted
from fftatlas.records.catalog import (
    Target,
    list_targets,
    match_targets,
    split_on,
    surveys_of,
    target_names,
    with_toolkit,
)
from fftatlas.records.files import user_data_stamp
from fftatlas.records.manifest import Manifest
from fftatlas.sources.accuracy import TimeAccuracy, WorkAccuracy
from fftatlas.sources.cards import Card, donors_for, find_card
from fftatlas.sources.cost import Cost, Source
from fftatlas.sources.recorded import Recorded
from fftatlas.sources.several import Several
from fftatlas.sources.unsurveyed import Unsurveyed
from fftatlas.transform import Transform
from fftatlas.units import GIB

MAX_TARGETS = 16
_OTHER_MAKERS = re.compile(r"\b(mi ?\d|amd|radeon|instinct|rx ?\d|gfx|intel|arc|apple|cpu|local)")
_MOST_MULTIPROCESSORS = 192


def source_for(on: str | Sequence[str] | None, memory_bytes: int | None = None) -> Source:
    """With `memory_bytes`, a name that is not known is taken as an NVIDIA card of that size."""
    if isinstance(on, list | tuple) and 1 <= len(on) <= MAX_TARGETS and all(isinstance(each, str) for each in on):
        sources = list({source.name: source for source in (source_for(each, memory_bytes) for each in on)}.values())
        return Several(sources) if sources[1:] else sources[0]
    if not isinstance(on, str | None):
        raise InputError(f"`on` must be text such as 'h200', or a list of 1 to {MAX_TARGETS}, not {quoted(on)}")
    on = "local" if on is None else on.strip().lower()
    if source := _source(on, user_data_stamp()):
        return source
    name, toolkit = split_on(on)
    if memory_bytes and re.fullmatch(r"[a-z0-9][\w .-]{0,59}", name) and not _OTHER_MAKERS.search(name):
        return _unsurveyed(Card(name, memory_bytes / GIB, "unknown", _MOST_MULTIPROCESSORS), toolkit)
    raise InputError(
        f"no survey of {quoted(on)}; use one of {target_names()}, or another that `fftatlas targets` lists; "
        "or run `fftatlas survey` on it; or give an NVIDIA card's memory to advise or fit"
    )


@lru_cache(maxsize=32)
def _source(on: str, stamp: object) -> Source | None:
    """`stamp` only keys the cache."""
    if local := re.fullmatch(r"local(?::(\d{1,4}))?", on):
        try:
            library = open_library(ANY_GPU, int(local[1] or 0))
        except NoGpuError as error:
            raise NoGpuError(f"{error}; set `on` (--on) to a surveyed card: {target_names()}") from error
        from fftatlas.sources.live import Live

        return Live(library, on)
    name, toolkit = split_on(on)
    surveys, card = surveys_of(name), find_card(name)
    if card and not surveys:  # A survey's folder has the board's whole name.
        surveys = [t for t in list_targets() if card.is_surveyed_by(t.manifest.setup, any_memory=not t.shipped)]
    if card and not with_toolkit(surveys, toolkit):
        return _unsurveyed(card, toolkit)
    if not surveys:
        return None
    best, *others = with_toolkit(surveys, toolkit) or match_targets(on)  # Which then says what there is.
    kin = best.card, best.manifest.setup.library
    return Recorded(best, older=[Recorded(t) for t in others if (t.card, t.manifest.setup.library) == kin])


def _unsurveyed(card: Card, toolkit: str) -> Unsurveyed:
    def lean_on(target: Target, older: Sequence[Target] = ()) -> Unsurveyed:
        donor = source_for(target.name)
        assert isinstance(donor, Recorded)
        return Unsurveyed(card, donor, [lean_on(other) for other in older])

    donors = donors_for(card)
    if matching := with_toolkit(donors, toolkit):
        return lean_on(matching[0], matching[1:])
    known = ", ".join(f"{card.name}/{donor.manifest.setup.runtime or donor.folder.name}" for donor in donors)
    raise InputError(
        f"no survey of {card.name} or any other card has {quoted(toolkit)}; "
        f"use one of {known}, or run `fftatlas survey` on it"
    )


def cost(transform: Transform, on: str | Sequence[str] | None = None) -> Cost:
    """The work area and time of a transform on `card[/toolkit]`, or by default on this machine's card.

    For a list of targets it is the worst of them, with each one's in `each`.

    A slightly larger size can be far cheaper:

    >>> from fftatlas import Transform
    >>> small, large = (cost(Transform((600, n, n), "complex128", axes=(1, 2)), on="h200") for n in (720, 729))
    >>> small.work_arrays, large.work_arrays, large.seconds < small.seconds
    (1.0, 0.0, True)
    """
    if not isinstance(transform, Transform):
        raise InputError(f"cost takes a Transform, not {quoted(transform)}; pass Transform(shape, dtype)")
    return source_for(on).cost(transform)


@dataclass(frozen=True)
class TargetInfo:
    """Something that `on` can name, and the evidence behind its answers."""

    name: str
    folder: Path
    shipped: bool
    manifest: Manifest
    work_accuracy: dict[str, WorkAccuracy]
    time_accuracy: dict[str, TimeAccuracy]
    times_from: str | None = None
    """The target whose times were kept wherever a sample matched them, or None if it timed every case itself."""


def targets() -> list[TargetInfo]:
    """Every survey, shipped or the user's, with its model's error on held-out shapes."""
    models = ((target, Recorded(target).model) for target in list_targets())
    return [
        TargetInfo(
            target.name,
            target.folder,
            target.shipped,
            target.manifest,
            model.work_accuracy,
            model.time_accuracy,
            model.times_from,
        )
        for target, model in models
    ]
