"""Running the experiments into one target's folder."""

from __future__ import annotations

import datetime
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from fftatlas.errors import DataError, InputError, NoGpuError
from fftatlas.layout import layout_of
from fftatlas.lengths import ROUGH, roughness
from fftatlas.libraries import ANY_GPU, open_library
from fftatlas.libraries.timer import COPY_SWEEP
from fftatlas.measure.progress import counted
from fftatlas.measure.provenance import current_commit
from fftatlas.measure.sampled_times import SampledTimes, nearest_fully_timed
from fftatlas.measure.scope import Scope
from fftatlas.measure.settings import Settings
from fftatlas.measure.sweeps import sweeps_for
from fftatlas.measure.workers import Opener, kernel_cache, measure_cases, measure_in_turns
from fftatlas.records.catalog import SHIPPED_DATA, Target, folder_for, list_targets, name_of
from fftatlas.records.journal import Journal, open_journal
from fftatlas.records.manifest import MANIFEST, METHOD_VERSION, Manifest, read_manifest, write_manifest
from fftatlas.records.rows import CARRIED, Case, Row, table_path, to_frame
from fftatlas.sources.model import Model, refit
from fftatlas.sources.recorded import Recorded
from fftatlas.sources.rules import rules_for
from fftatlas.sources.work_model import LONGEST_FUSED
from fftatlas.units import MIB

if TYPE_CHECKING:
    import pandas as pd

_BYTES_A_PLANNER = 1024 * MIB
_CASES_A_PLANNER = 40
_ROUGH_SAMPLE = 61
_SETTLED = ("ok", "refused", "hung")
"""Other outcomes may come of the moment, so a later run tries them again."""
_MOST_PLANNERS = 15


def _unsettled(cases: Iterable[Case], journal: Journal, settled: tuple[str, ...] = _SETTLED) -> list[Case]:
    rows = ((case, journal.rows.get(case)) for case in dict.fromkeys(cases))
    return [case for case, row in rows if row is None or row.status not in settled or row.contended]


def _opener(settings: Settings) -> Opener:
    if settings.library != "auto":
        return partial(open_library, settings.library, settings.device)
    try:
        open_library(ANY_GPU)
    except NoGpuError:
        return partial(open_library, "scipy")
    return partial(open_library, ANY_GPU, settings.device)


class Survey:
    """One library on one card. Each experiment resumes where it stopped, and returns its whole table."""

    def __init__(self, settings: Settings, opener: Opener | None = None, scope: Scope | None = None) -> None:
        self.settings = settings
        self._opener = opener or _opener(settings)
        self.setup = self._opener().describe()
        self.scope = scope or Scope.of(self.setup, settings.quick)
        self.has_work_areas = self.setup.library != "scipy"
        if not (self.has_work_areas or settings.timing):
            raise InputError("scipy.fft gives times only, so there is nothing to survey without timing")
        if settings.timing and self.setup.basis == "planned":
            raise InputError("nothing runs under a test double, so survey with --no-timing")
        self.rules, self.sweeps = rules_for(self.setup.library), sweeps_for(self.setup.library)
        self.folder = folder_for(self.setup, settings.root)
        self.name = name_of(self.folder)
        self._model: Model | None = None
        self._manifest()  # Refuses a folder that holds an unlike run.
        known = list_targets(roots=(SHIPPED_DATA, settings.root)) if settings.sample else []
        self._fully_timed = nearest_fully_timed(self.setup, known) if settings.sample else None

    def work_areas(self) -> pd.DataFrame:
        return self._run("work_areas", self.sweeps.work(self.scope) if self.has_work_areas else [], [])

    def times(self) -> pd.DataFrame:
        if self._fully_timed:
            sampled = SampledTimes(self._fully_timed)
            return self._run("times", [], sampled.cases, sampled)
        return self._run("times", [], self.sweeps.times(self.scope) if self.settings.timing else [])

    def validation(self) -> pd.DataFrame:
        planned = self.sweeps.held_out_work(self.scope) if self.has_work_areas else []
        timed = self.sweeps.held_out_times(self.scope) if self.settings.timing else []
        if self.settings.sample:
            spared = set([case for case in timed if not case.request][1::2])
            timed = [case for case in timed if case not in spared]
        return self._run("validation", planned, timed)

    def source(self) -> Recorded:
        """What answers from this survey. The model is fitted anew after each experiment."""
        return Recorded(Target(self.folder, self._manifest(), shipped=False), self._model)

    def _manifest(self) -> Manifest:
        if not (self.folder / MANIFEST).exists():
            today = datetime.date.today().isoformat()
            return Manifest(self.setup, today, current_commit(), experiments={}, basis=self.setup.basis)
        manifest = read_manifest(self.folder)
        if manifest.setup != self.setup or manifest.method_version != METHOD_VERSION:
            raise DataError(
                f"{self.folder} holds a survey made with another driver, toolkit or method, and unlike runs "
                "are not merged; move that folder away, or choose another with --data"
            )
        return manifest

    @contextmanager
    def _sole_writer(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "survey.lock", timeout=2):
                yield
        except Timeout as error:
            raise DataError(f"another survey is writing {self.folder}; wait for it to end") from error
        except OSError as error:
            raise DataError(
                f"cannot write in {self.folder} ({error.strerror}); make room or choose another folder "
                "with --data, then survey again to resume"
            ) from error

    def _run(
        self, experiment: str, planned: list[Case], timed: list[Case], sampled: SampledTimes | None = None
    ) -> pd.DataFrame:
        start = time.monotonic()
        with self._sole_writer():
            manifest = self._manifest()
            write_manifest(self.folder, manifest)
            with open_journal(table_path(self.folder, experiment)) as journal:
                planned, timed = _unsettled(planned, journal), _unsettled(timed, journal)
                if sampled:
                    self._measure([], _unsettled(sampled.sample(), journal), journal)
                    for row in sampled.carried(journal.rows, self.source().model.work):
                        journal.append(row)
                    timed = _unsettled(timed, journal, (*_SETTLED, CARRIED))
                self._measure(planned, timed, journal)
            for case, row in journal.rows.items():
                if case.sweep == COPY_SWEEP and row.seconds:
                    manifest = replace(manifest, copy_bytes_per_second=2 * case.transform.array_bytes / row.seconds)
            earlier = manifest.experiments.get(experiment, {"seconds": 0, "quick": True})
            summary = {
                "rows": len(journal.rows),
                "seconds": round(earlier["seconds"] + time.monotonic() - start, 1),
                "quick": earlier["quick"] and (self.settings.quick or not (planned or timed)),
            }
            manifest = replace(manifest, experiments=manifest.experiments | {experiment: summary})
            write_manifest(self.folder, manifest)
            rows = list(journal.rows.values())
            self._model = refit(Target(self.folder, manifest, shipped=False), {experiment: rows})
            self.settings.root.touch()  # Tells running programs to list the targets again.
        return to_frame(rows)

    def _planners(self, cases: int, cases_each: int = _CASES_A_PLANNER) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        room = self.setup.memory_bytes // _BYTES_A_PLANNER
        return max(1, min(cores - 1, room, cases // cases_each, _MOST_PLANNERS))

    def _kept(self, row: Row) -> Row:
        """Under a test double, even the time to plan means nothing."""
        return row if self.setup.basis == "measured" else row._replace(plan_seconds=None)

    def _measure_in_turns(self, planned: list[Case], timed: list[Case], journal: Journal) -> None:
        """A timed row has its work area too, so no case is planned twice."""
        to_time, room = set(timed), self.setup.memory_bytes // 4
        untimed = [case for case in planned if case not in to_time]
        for phase, cases, timing in (("planning", untimed, False), ("timing", timed, True)):
            rows = measure_in_turns(cases, self._opener, timing, self._planners(len(cases), 2), room)
            for row in counted(phase, rows, len(cases)):
                journal.append(self._kept(row))

    def _measure(self, planned: list[Case], timed: list[Case], journal: Journal) -> None:
        """Plan in a pool, which also compiles the kernels that will be timed; then go on in one process."""
        if self.sweeps.compiles_each_plan:
            self._measure_in_turns(planned, timed, journal)
            return
        rough = [case for case in planned if _is_tabulated_rough(case)]
        for_one = {case: None for index, case in enumerate(rough) if index % _ROUGH_SAMPLE}
        pooled = [
            *rough[::_ROUGH_SAMPLE],
            *(case for case in planned if case.sweep != "limit" and not _is_tabulated_rough(case)),
        ]
        is_warm = table_path(self.folder, "work_areas").exists() and kernel_cache().exists()  # Not on a new node.
        compiled = self.scope.tabulated_lengths() if is_warm else []
        cases = [*pooled, *(_with_new_kernels(timed, set(compiled)) if self.has_work_areas else ())]
        rows = measure_cases(cases, self._opener, False, self._planners(len(cases)), list(for_one))
        wanted = set(planned)
        for row in counted("planning", rows, len(cases) + len(for_one)):
            if row.case in wanted and row.status in ("ok", "hung"):  # The pool itself may cause other failures.
                journal.append(self._kept(row))
        alone = _unsettled(planned, journal)
        for phase, cases, timing in (("planning alone", alone, False), ("timing", timed, True)):
            for row in counted(phase, measure_cases(cases, self._opener, timing), len(cases)):
                journal.append(self._kept(row))


def _is_tabulated_rough(case: Case) -> bool:
    """Compiling scales with the pool, but plans of rough lengths share a few kernels and mostly wait on the card.

    There, processes only contend; so the pool gets a sample, enough to compile those kernels, and one gets the rest.
    """
    t = case.transform
    return case.sweep in ("contiguous", "strided") and roughness(t.shape[t.axes[0]]) == ROUGH


def _with_new_kernels(cases: list[Case], compiled: set[int]) -> Iterator[Case]:
    """The cases that first use some length in some role. Long lengths share their kernels, so a sample serves."""
    seen: set[tuple[str, str, int]] = set()
    for case in cases:
        layout = layout_of(case.transform)
        roles = ["outer"] * (len(layout.lengths) - 1) + [f"{layout.style} {layout.kind}"]
        axes = {
            (role, layout.precision, length if length <= LONGEST_FUSED else -(length % 97))
            for role, length in zip(roles, layout.lengths, strict=True)
            if length not in compiled or case.sweep == "outer"
        }
        if not axes <= seen:
            seen |= axes
            yield case
