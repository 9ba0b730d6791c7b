"""Tests and notebooks never touch the user's own surveys or cache."""

import importlib.util
import os
import subprocess
import sys
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")


def pytest_configure(config):
    scratch = tempfile.TemporaryDirectory(prefix="fftatlas-")
    config.add_cleanup(scratch.cleanup)
    os.environ["FFTATLAS_DATA"] = f"{scratch.name}/data"
    os.environ["FFTATLAS_CACHE"] = f"{scratch.name}/cache"
    os.environ.setdefault("CUPY_ACCELERATORS", "cub")  # The GPU tests are of CuPy's own plans, not nvmath's.


def _has_gpu():
    probe = [sys.executable, "-c", "import cupy; cupy.cuda.runtime.getDeviceCount()"]
    return importlib.util.find_spec("cupy") and subprocess.run(probe, capture_output=True).returncode == 0


def pytest_collection_modifyitems(items):
    marked = [item for item in items if item.get_closest_marker("gpu")]
    if marked and not _has_gpu():
        for item in marked:
            item.add_marker(pytest.mark.skip(reason="needs an NVIDIA card and CuPy"))
    # Validation tests the model that the other two notebooks make.
    items.sort(key=lambda item: item.path.name == "validation.ipynb")
