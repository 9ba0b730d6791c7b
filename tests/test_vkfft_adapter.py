"""The VkFFT adapter against the real library: on a card through CUDA, and with none through OpenCL on PoCL."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import fftatlas as fa
from fftatlas.errors import AtlasError, NoGpuError
from fftatlas.layout import layout_of
from fftatlas.libraries import open_library
from fftatlas.libraries.reference import TOLERANCE, Reference
from fftatlas.libraries.timer import Timer
from fftatlas.records.rows import Case, read_rows

T = fa.Transform


@pytest.fixture(scope="module")
def pocl(tmp_path_factory):
    """Hides any card from this process and its children."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", None)
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        patch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.mktemp("pocl")))
        patch.setenv("PYOPENCL_NO_CACHE", "1")
        try:
            library = open_library("vkfft")
        except AtlasError as error:
            (pytest.fail if os.environ.get("FFTATLAS_NEEDS_POCL") else pytest.skip)(f"needs `make vkfft`: {error}")
    return library


@pytest.fixture(scope="module", params=["opencl", pytest.param("cuda", marks=pytest.mark.gpu)])
def library(request):
    if request.param == "cuda":
        pytest.importorskip("pyvkfft")
    library = request.getfixturevalue("pocl") if request.param == "opencl" else open_library("vkfft")
    assert library.describe().runtime.startswith(request.param)
    with library.device.current():
        yield library


def measure(library, t, timed=True):
    with closing(Timer(library)) as timer:
        return timer.measure(Case("test", t), timed)


@pytest.mark.parametrize(
    "t",
    [
        T((3, 12, 10), "complex64", (1, 2)),
        T((5, 4, 6), "complex128", inplace=True),
        T((2, 103), "complex128", 1),
        T((3, 8, 5), "complex64", 1, inplace=True),
        T((3, 10, 12), "float64", (1, 2), "r2c"),
        T((3, 6, 15), "float32", (1, 2), "r2c", inplace=True),
        T((6, 3, 8), "float32", (0, 2), "r2c", inplace=True),
        T((3, 6, 9), "complex128", (1, 2), "c2r"),
        T((3, 14), "complex64", 1, "c2r", inplace=True),
        T((3, 12, 9), "float64", (1, 2), "dct2"),
        T((16, 1, 5), "float32", (0, 1), "dct2", inplace=True),
        T((32768, 2), "complex128"),
    ],
    ids=str,
)
def test_output_is_numpys(library, t):
    row = measure(library, t)
    assert (row.status, row.reason) == ("ok", None)
    assert row.check_error < TOLERANCE[t.precision]
    assert min(row.samples_seconds) > 0
    assert row.work_bytes == (t.array_bytes if t.shape[0] == 32768 else 0)


def test_many_plans_alive_at_once(library):
    """All are made, then all are bound, then all run in another order; those with buffers too."""
    on_card = library.describe().runtime.startswith("cuda")
    lengths = [2, 3, 4, 5, 6, 8] * (8 if on_card else 3) + [2**18] * 2
    transforms = [T((index % 5 + 1, n), axes=1, inplace=index % 2 == 0) for index, n in enumerate(lengths)]
    device, plans, runs = library.device, [library.plan(layout_of(t), t.inplace) for t in transforms], []
    assert plans[-1].work_bytes
    for t, plan in zip(transforms, plans, strict=True):
        reference, source = Reference(t), device.allocate(t.array_bytes)
        device.upload(source, reference.input)
        runs.append((reference, plan.bind(t, source, source if t.inplace else device.allocate(t.array_bytes), None)))
    plans[0].close()
    outputs = [(reference, run()) for reference, run in runs[:0:-1]]
    assert max(reference.relative_error(device.download(out)) for reference, out in outputs) < TOLERANCE["double"]


def test_r2c_and_c2r_share_a_plan_but_placements_do_not(library):
    with closing(Timer(library)) as timer:
        forms = [("r2c", False), ("c2r", False), ("c2r", True)]
        rows = [timer.measure(Case("test", T((3, 10), None, 1, *form)), True) for form in forms]
    assert [row.status for row in rows] == ["ok"] * 3
    assert rows[0].plan_seconds == rows[1].plan_seconds != rows[2].plan_seconds


@pytest.mark.parametrize(
    ("t", "remedy"),
    [
        (T((8, 4), axes=0, kind="r2c"), "put the batch first"),
        (T((8, 1), axes=1), "skip the transform"),
        (T(64, "complex32"), "use single precision"),
        (T((2**21, 1024), axes=1), "split the array"),
    ],
    ids=str,
)
def test_refusals_name_a_remedy(library, t, remedy):
    row = measure(library, t)
    assert row.status == "refused"
    assert remedy in row.reason


def test_a_missing_device_or_backend_is_one_line(pocl, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(NoGpuError, match="CuPy is not installed, and there is no OpenCL device 99"):
        open_library("vkfft", 99)
    monkeypatch.setitem(sys.modules, "pyvkfft.opencl", None)
    with pytest.raises(AtlasError, match="VKFFT_BACKEND=opencl pip install"):
        open_library("vkfft")


@pytest.fixture
def jitter_allowed(tmp_path, monkeypatch):
    """PoCL's threads spread the samples of random cases, which would then have no time. So no child flags a spread."""
    (tmp_path / "sitecustomize.py").write_text(
        "from fftatlas.libraries import timer\ntimer._DISTURBED_SPREAD *= float('inf')\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_the_notebooks_survey_it(pocl, jitter_allowed, command, user_data, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("POCL_CACHE_DIR", f"{os.environ['FFTATLAS_CACHE']}/pocl")
    survey = command("survey --library vkfft --quick")
    assert survey.status == 0, survey.err
    (info,) = (info for info in fa.targets() if not info.shipped)
    assert not any(row.contended for row in read_rows(next(user_data.glob("*/*/times.parquet"))))
    assert info.work_accuracy["7-smooth sides"].within > 0.8
    assert not any(accuracy.too_low for accuracy in info.work_accuracy.values())
    assert info.time_accuracy["smooth and large"].shapes > 0
    on = f"{info.name.partition('/')[0]}/vkfft"
    small, long = (fa.cost(T((999, n), kind="dct2", axes=1), on) for n in (16, 2**18))
    assert (small.work_bytes, small.time_basis, long.work_arrays) == (0, "modelled", 2)
    assert measure(pocl, T((2, 2**18), kind="dct2", axes=1), timed=False).work_bytes == long.work_bytes // 999 * 2


@pytest.mark.gpu
def test_plans_share_a_buffer_from_c(tmp_path):
    if not (headers := os.environ.get("VKFFT_INCLUDE")):
        pytest.skip("set VKFFT_INCLUDE to the folder that holds vkFFT.h")
    example = Path(__file__).parents[1] / "examples" / "shared_area_vkfft.cu"
    subprocess.run(["nvcc", "-w", "-I", headers, example, "-o", tmp_path / "run", "-lnvrtc", "-lcuda"], check=True)
    assert "two plans ran in one area" in subprocess.check_output([tmp_path / "run"], text=True)
