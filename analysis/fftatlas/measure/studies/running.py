"""Measuring a study and storing it, or reading a stored one."""

import datetime
import multiprocessing
import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import pandas as pd

from fftatlas.errors import DataError, NoGpuError
from fftatlas.libraries import open_library
from fftatlas.measure.provenance import current_commit
from fftatlas.measure.settings import StudySettings
from fftatlas.records.catalog import folder_for, list_targets, match_targets, name_of
from fftatlas.records.studies import Record, Study, find_studies, read_study, study_path, write_study

Job = Callable[[], list[Record]]


def _in_fresh_process(job: Job) -> list[Record]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(job).result()


def in_fresh_processes(jobs: Sequence[Job], at_once: int = 1) -> list[Record]:
    """Each job gets a CUDA context, allocators and caches of its own, and gives them back when it ends."""
    with ThreadPoolExecutor(at_once) as threads:
        return [record for records in threads.map(_in_fresh_process, jobs) for record in records]


def _frame(study: Study, on: str) -> pd.DataFrame:
    """With `seconds`, the median sample. Its `attrs` hold the provenance, and the target to compare it with."""
    frame = pd.DataFrame(study.records)
    samples = (record.get("samples_seconds") for record in study.records)
    frame["seconds"] = pd.Series([statistics.median(each) if each else None for each in samples], dtype=float)
    frame.attrs.update(study.provenance, on=on)
    return frame


def stored(name: str, on: str | None = None) -> pd.DataFrame:
    """A target's study, or by default the first that there is."""
    paths = find_studies(name)
    for target in [target.name for target in match_targets(on)] if on else paths:
        if target in paths:
            return _frame(read_study(paths[target]), target)
    raise DataError(f"there is no {name} study of {on or 'any card'}; run {name}.ipynb on the card")


def run_study(name: str, settings: StudySettings, measure: Callable[[int], list[Record]]) -> pd.DataFrame:
    """`measure` is given the card's number. With `on`, or with no GPU, a stored study is read instead."""
    if settings.on:
        return stored(name, settings.on)
    try:
        open_library("cufft")
    except NoGpuError:
        return stored(name)
    setup = open_library("cufft", settings.device).describe()
    provenance: dict[str, Any] = {
        "setup": asdict(setup),
        "date": datetime.date.today().isoformat(),
        "commit": current_commit(),
    }
    study = Study(measure(settings.device), provenance)
    folder = folder_for(setup, settings.root)
    write_study(study_path(folder, name), study)
    target = name_of(folder)
    return _frame(study, target if target in (each.name for each in list_targets()) else f"local:{settings.device}")
