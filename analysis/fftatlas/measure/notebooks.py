"""`fftatlas survey`: the notebooks, run in order through papermill."""

import io
import logging
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from fftatlas.errors import AtlasError, DataError
from fftatlas.measure.progress import PROGRESS_LINE
from fftatlas.measure.survey import Survey
from fftatlas.records.files import SHIPPED_ROOT, user_cache
from fftatlas.records.manifest import EXPERIMENTS

OnProgress = Callable[[str, int, int], None]
_KERNEL_OPTIONS = [
    "--log-level=ERROR",
    "--HistoryManager.hist_file=:memory:",
    "--IPKernelApp.code_to_run=import gc; gc.set_threshold(100_000)",  # Or it scans 100,000 rows again and again.
]


class _ThisPython(AsyncKernelManager):
    """Ignores installed kernel specs, one of which may be named python3 and belong to another environment."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


class _ProgressReader(io.StringIO):
    def __init__(self, experiment: str, on_progress: OnProgress) -> None:
        super().__init__()
        self._experiment, self._on_progress = experiment, on_progress

    def write(self, text: str) -> int:
        for line in PROGRESS_LINE.finditer(text):
            self._on_progress(f"{self._experiment}: {line['phase']}", int(line["done"]), int(line["total"]))
        return len(text)


def run_notebooks(survey: Survey, on_progress: OnProgress) -> Path:
    """Returns the folder of the executed notebooks."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    executed = user_cache() / "notebooks" / survey.name
    try:
        executed.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"cannot write in {executed} ({error.strerror}); set FFTATLAS_CACHE to a folder") from error
    skipped = {"work_areas": not survey.has_work_areas, "times": not survey.settings.timing}
    for experiment in (name for name in EXPERIMENTS if not skipped.get(name)):
        output = executed / f"{experiment}.ipynb"
        try:
            papermill.execute_notebook(
                SHIPPED_ROOT / "notebooks" / output.name,
                output,
                parameters=asdict(survey.settings),
                kernel_name="python3",
                kernel_manager_class=_ThisPython,
                extra_arguments=list(_KERNEL_OPTIONS),
                shutdown_kernel="immediate",  # All is stored by then, and a graceful exit takes seconds.
                progress_bar=False,
                stdout_file=_ProgressReader(experiment, on_progress),
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == "KeyboardInterrupt":
                raise KeyboardInterrupt from error
            raise AtlasError(f"{' '.join(str(error.evalue).split()) or error.ename} (see {output})") from error
        except OSError as error:
            raise DataError(
                f"cannot write in {user_cache()} ({error.strerror}); "
                "make room or set FFTATLAS_CACHE, then survey again to resume"
            ) from error
    return executed
