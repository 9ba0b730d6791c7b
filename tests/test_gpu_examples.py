"""The guide's recipes, and the ledger beside what the front ends really hold, on a card."""

import importlib.util
import shutil
import subprocess
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import fftatlas as fa
from fftatlas.measure.studies import front_ends
from fftatlas.measure.studies.findings import ledger_against_peaks
from fftatlas.measure.studies.running import in_fresh_processes

pytestmark = pytest.mark.gpu
EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_cupy_recipe_holds_one_area():
    assert subprocess.check_output([sys.executable, EXAMPLES / "shared_area.py"]) == b"work areas: 1.00 arrays\n"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_c_recipe_holds_one_area(tmp_path):
    subprocess.run(["nvcc", EXAMPLES / "shared_area.c", "-lcufft", "-o", tmp_path / "recipe"], check=True)
    assert subprocess.check_output([tmp_path / "recipe"]) == b"work areas: 1.00 arrays\n"


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("count", [4, 20])
def test_the_ledger_knows_what_cupys_cache_holds(shared, count):
    import cupy

    plans = [fa.Transform((2 + index, 720, 500), axes=(1, 2)) for index in range(count)]
    pool, seen = cupy.get_default_memory_pool(), []

    class Watch(cupy.cuda.MemoryHook):
        def malloc_postprocess(self, **_):
            seen.append(pool.used_bytes())

    cupy.fft.config.get_plan_cache().clear()
    before = pool.used_bytes()
    with fa.gpu.shared_work_area() if shared else nullcontext(), Watch():
        for t in plans * 2:
            cupy.fft.fft2(cupy.zeros(t.shape, t.dtype))
    cupy.fft.config.get_plan_cache().clear()
    ledger = fa.footprint(plans, front_end="cupy", shared=shared)
    assert ledger.peak_bytes == pytest.approx(max(seen) - before, rel=0.02)


@pytest.mark.parametrize("name", ["cupy", "jax"])
def test_the_study_reads_each_calls_own_peak(name):
    """JAX's peak cannot be reset, so there a call's could be an earlier one's."""
    if not importlib.util.find_spec(name):
        pytest.skip(f"needs {name}")
    rows = pd.DataFrame(in_fresh_processes([partial(front_ends._peaks, name, 0, 8, "test")]))
    rows.attrs["on"] = "local"
    compared = ledger_against_peaks(rows)
    assert len(compared) == 8, rows.to_string()
    assert compared["ratio"].between(0.98, 1.02).all(), compared.to_string()
