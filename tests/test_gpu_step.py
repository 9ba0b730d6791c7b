"""SpectralStep on a card. The tests of the fused route need nvidia-mathdx too."""

import importlib.metadata
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from fftatlas import InputError, Transform, advise
from fftatlas.gpu import SpectralStep, compiler, routes
from fftatlas.gpu.routes import Pass
from fftatlas.libraries.protocol import RefusedError
from step_checks import assert_close, noise, one_tile_of_each_kind, stepped

pytestmark = pytest.mark.gpu
DTYPES = ("complex64", "complex128")
FUSABLE = [
    ((7, 720), (1,)),
    ((1024,), None),
    ((3, 60, 35), (1, 2)),
    ((60, 35, 3), (1, 0)),
    ((35, 3, 60), (0, 2)),
    ((5, 60, 3), (1,)),
    ((2, 60, 60, 35), (1, 2, 3)),
    ((60, 131, 35), None),
    ((2, 60, 3, 35, 2), (1, 3)),
    ((60, 1, 257), None),
]
UNFUSABLE = [((3, 131, 257), (1, 2)), ((2, 100003), (1,)), ((4, 1), (1,)), ((1,), None)]


@pytest.fixture
def cupy():
    import cupy

    return cupy


@pytest.fixture
def fused():
    if not any(importlib.metadata.distributions(name="nvidia-mathdx")):
        pytest.skip("needs nvidia-mathdx")
    return "fused"


@pytest.fixture(autouse=True)
def _without_vkfft(request, monkeypatch):
    if "vkfft" not in request.fixturenames:
        monkeypatch.setattr("fftatlas.gpu.tuning.find_vkfft", lambda: None)


@pytest.fixture
def vkfft(monkeypatch):
    """VkFFT's passes are timed, and then win."""
    from fftatlas.gpu import passes, tuning

    if not passes.find_vkfft():
        pytest.skip("needs pyvkfft with its CUDA backend")
    time_passes = tuning.time_passes

    def favouring(*given):
        seconds, note = time_passes(*given)
        return {each: time * (1e-3 if each.library == "VkFFT" else 1) for each, time in seconds.items()}, note

    monkeypatch.setattr(tuning, "time_passes", favouring)


@pytest.fixture(params=["plain", "fused"])
def route(request):
    return request.getfixturevalue("fused") if request.param == "fused" else "plain"


def check(cupy, step, kernel):
    """The array lies between two others, which must stay as they are."""
    t = step.transform
    x = noise(t.shape, t.dtype)
    padded = cupy.array(np.stack([x, x, x]))
    middle = padded[1]
    assert step(middle) is middle
    result = padded.get()
    assert_close(result[1], stepped(x, kernel, t.axes))
    assert (result[::2] == x).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "axes"), FUSABLE)
def test_each_route_matches_numpy(cupy, shape, axes, dtype, route):
    kernel = noise(shape, dtype, seed=1)
    step = SpectralStep(shape, dtype, cupy.array(kernel), axes, route=route)
    assert (step.route.name, step.note) == (route, None)
    check(cupy, step, kernel)


@pytest.mark.parametrize(("shape", "axes"), UNFUSABLE)
def test_a_size_with_no_fused_kernel_runs_and_says_why(cupy, shape, axes, fused):
    kernel = noise(shape[-1], "complex64", seed=1)
    step = SpectralStep(shape, "complex64", kernel, axes)
    assert step.route.name == "plain"
    assert "no side is a product" in step.note
    check(cupy, step, kernel)
    with pytest.raises(InputError, match="no fused route"):
        SpectralStep(shape, "complex64", kernel, axes, route=fused)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("rows", [False, True])
@pytest.mark.parametrize("multiplies", [False, True])
def test_each_kind_of_tile_matches_numpy(cupy, fused, multiplies, rows, dtype):
    from fftatlas.gpu.passes import Operands, architecture, load_tiles, prepare

    t = Transform((3, 120) + (7,) * (not rows), dtype, axes=1)
    x, kernel = noise(t.shape, dtype), cupy.array(noise(t.shape, dtype, seed=1))
    chip = compiler.chip_of(architecture(), t.precision, 48 * 1024)
    load_tiles(tiles := one_tile_of_each_kind(chip, 120, rows, multiplies))
    for tile in tiles:
        prepared, array = prepare(None, t, Pass((1,), tile)), cupy.array(x)
        prepared.run(Operands(array, kernel, kernel.strides, None))
        assert_close(array.get(), stepped(x, kernel.get(), (1,)) if multiplies else np.fft.fft(x, axis=1))
        if not multiplies:
            prepared.run(Operands(array, kernel, kernel.strides, None), inverse=True)
            assert_close(array.get(), 120 * x)


def test_the_kernel_can_be_replaced_by_anything_that_broadcasts(cupy, route):
    shape = (3, 60, 35)
    step, whole = SpectralStep(shape, "complex64", 2, (1, 2), route=route), noise(shape, "complex64", seed=1)
    check(cupy, step, 2)
    views = [lambda k: k, lambda k: k[0], lambda k: k[0, 0], lambda k: k[:, :, :1], lambda k: k[:, :1, ::-1]]
    views += [lambda k: k.T.copy().T, lambda k: k.real, lambda k: k.real > 0, lambda k: k.astype("complex128")]
    for view in views:
        for source in (whole, cupy.array(whole)):
            step.kernel = view(source)
            check(cupy, step, view(whole))
    step.kernel = np.broadcast_to(whole[0].real, shape)
    assert step.kernel.shape == (1, 60, 35)
    step.kernel = held = cupy.array(whole)
    held *= 2
    check(cupy, step, 2 * whole)


def test_a_large_kernel_is_shared_by_a_batch_with_no_copy_or_area(cupy, fused):
    shape, pool = (3, 720, 1001), cupy.get_default_memory_pool()
    kernel = cupy.array(noise(shape[1:], "complex128", seed=1))
    before = pool.used_bytes()
    step = SpectralStep(shape, "complex128", kernel, (1, 2), route=fused)
    assert step.work_bytes == 0
    assert pool.used_bytes() <= before
    check(cupy, step, kernel.get())


def test_an_array_of_more_than_2_to_the_32_elements(cupy, route):
    shape = (2**32 // (60 * 35) + 9, 60, 35)
    if cupy.cuda.runtime.memGetInfo()[0] < 70 * 2**30:
        pytest.skip("needs 70 GiB")
    ends, kernel = noise((2, 60, 35), "complex64"), noise((60, 35), "complex64", seed=1)
    step, x = SpectralStep(shape, "complex64", kernel, (1, 2), route=route), cupy.zeros(shape, "complex64")
    x[0].set(ends[0])
    x[-1].set(ends[1])
    step(x)
    assert_close(np.stack([x[0].get(), x[-1].get()]), stepped(ends, kernel, (1, 2)))
    del x
    cupy.get_default_memory_pool().free_all_blocks()


@pytest.fixture
def problem(cupy, route):
    """Its plain route needs a work area."""
    x, kernel = noise((2, 720, 60), "complex128"), noise((720, 60), "complex128", seed=1)
    step = SpectralStep(x.shape, x.dtype, kernel, (1, 2), route=route)
    assert step.work_bytes or route == "fused"
    cupy.cuda.Device().synchronize()
    return step, x, stepped(x, kernel, (1, 2))


def check_in_a_graph(cupy, step, x, expected):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        array = cupy.array(x)
        stream.begin_capture()
        try:
            step(array)
        finally:
            graph = stream.end_capture()
        assert (array.get() == x).all()
        bystander = cupy.zeros(step.work_bytes, "uint8")
        graph.launch()
        assert_close(array.get(), expected)
        assert not bystander.get().any()


def check_in_threads(cupy, step, x, expected):
    def work(scale):
        with cupy.cuda.Stream(non_blocking=True):
            arrays = [cupy.array(scale * x) for _ in range(10)]
            return [array.get() / scale for array in [step(array) for array in arrays]]

    with ThreadPoolExecutor(4) as threads:
        for results in threads.map(work, (1, 2, 4, 8)):
            for result in results:
                assert_close(result, expected)


def test_all_of_a_step_is_on_the_current_stream_so_a_graph_can_hold_it(cupy, problem):
    check_in_a_graph(cupy, *problem)


def test_threads_on_their_own_streams_can_share_a_step(cupy, problem):
    check_in_threads(cupy, *problem)


@pytest.mark.parametrize("dtype", DTYPES)
def test_vkfft_runs_a_pass_on_any_stream(cupy, vkfft, dtype):
    shape, axes = (2, 131, 60), (1, 2)
    x, kernel = noise(shape, dtype), noise(shape[1:], dtype, seed=1)
    step = SpectralStep(shape, dtype, kernel, axes)
    assert "VkFFT" in str(step.route)
    check(cupy, step, kernel)
    check_in_threads(cupy, step, x, stepped(x, kernel, axes))
    check_in_a_graph(cupy, step, x, stepped(x, kernel, axes))
    check(cupy, step, kernel)


def test_vkfft_counts_its_own_area_and_errs_at_most_three_times_as_much_as_cufft(cupy, vkfft):
    x, kernel = noise((2, 100003), "complex64"), noise(100003, "complex64", seed=1)
    steps = [SpectralStep(x.shape, x.dtype, kernel, 1, route) for route in ("fastest", "plain")]
    errors = [np.linalg.norm(step(cupy.array(x)).get() - stepped(x, kernel, (1,))) for step in steps]
    assert "VkFFT" in str(steps[0].route)
    assert steps[0].work_bytes > x.nbytes
    assert errors[0] < 3 * errors[1]


def test_a_plan_that_vkfft_refuses_is_left_to_cufft(cupy, vkfft, monkeypatch):
    monkeypatch.setattr("fftatlas.libraries.vkfft.Vkfft.refusal", lambda *_: "too large")
    step = SpectralStep((3, 131), "complex64", 2, axes=1)
    assert str(step.route) == "plain: cuFFT on axis 1; multiply; and back"
    check(cupy, step, 2)


def test_the_study_of_the_passes_is_what_advice_reads(fused, monkeypatch, tmp_path):
    from fftatlas.measure.studies import StudySettings, run_study, step_passes

    monkeypatch.setenv("FFTATLAS_DATA", str(tmp_path))
    rows = run_study("step_passes", StudySettings(), lambda device: step_passes.measure(device, [60]))
    assert len(step_passes.best_passes(rows)) == 2 * 2 * (1 + 3)  # Precisions, plain or fused, and alignments.
    (cost,) = advise(Transform((9000, 60, 64), "complex64", (1, 2)), max_growth=0, workload="step")
    assert "no pass is recorded at 64, so cuFFT is priced there" in cost.notes


def test_an_error_leaves_the_array_and_the_kernel_as_they_were(cupy, problem):
    step, x, expected = problem
    array, kernel = cupy.array(x), step.kernel
    askew = cupy.ndarray(x.shape, x.dtype, cupy.cuda.alloc(x.nbytes + 8) + 8)
    for wrong in (x, array[:1], array.view("complex64")[..., :60], array[::-1], askew):
        with pytest.raises(InputError):
            step(wrong)
    for wrong in (array[0, :5], "text", None, [[1], [1, 2]], askew):
        with pytest.raises(InputError, match="kernel"):
            step.kernel = wrong
    assert step.kernel is kernel
    step.kernel = array[1]
    with pytest.raises(InputError, match="shares memory"):
        step(array)
    assert (array.get() == x).all()
    step.kernel = kernel
    assert_close(step(array).get(), expected)


def test_an_array_larger_than_the_card_is_refused():
    with pytest.raises(InputError, match="smaller batch"):
        SpectralStep("16384^3", "complex128", 1)


def refuse(error):
    def refusing(*arguments, **keywords):
        raise error

    return refusing


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("importlib.metadata.distribution", importlib.metadata.PackageNotFoundError(), "mathdx is not installed"),
        ("fftatlas.gpu.compiler._include_folders", None, "NVRTC cannot compile"),
        ("fftatlas.libraries.cuda.CudaDevice.allocate", MemoryError(), "no room to time"),
    ],
)
def test_where_fusing_fails_the_plain_route_runs_and_says_so(cupy, fused, monkeypatch, tmp_path, name, error, words):
    monkeypatch.setenv("FFTATLAS_CACHE", str(tmp_path))
    monkeypatch.setitem(routes._TILES, (True, True), 1)
    monkeypatch.setattr(name, refuse(error) if error else list)
    step = SpectralStep((5, 18), "complex64", 3, axes=1)
    assert step.route.name == "plain"
    assert words in step.note
    assert words in repr(step)
    check(cupy, step, 3)


def test_a_plan_that_cufft_refuses_is_run_one_axis_at_a_time(cupy, monkeypatch):
    from fftatlas.libraries.cufft import Cufft

    plan = Cufft.plan
    refusing = refuse(RefusedError("CUFFT_INVALID_SIZE"))
    monkeypatch.setattr(Cufft, "plan", lambda *given: (refusing if len(given[1].lengths) > 1 else plan)(*given))
    kernel = noise((6, 131, 35), "complex128", seed=1)
    step = SpectralStep(kernel.shape, kernel.dtype, kernel, route="plain")
    assert len(step.route.outer) == 3
    check(cupy, step, kernel)


def test_a_second_step_of_a_size_compiles_and_times_nothing(cupy, fused, monkeypatch, tmp_path):
    from fftatlas.gpu import passes

    monkeypatch.setenv("FFTATLAS_CACHE", str(tmp_path))
    monkeypatch.setattr("fftatlas.libraries.cuda.CudaDevice.has_other_users", lambda *_: False)
    monkeypatch.setitem(routes._TILES, (True, True), 1)
    first = SpectralStep((9, 384), "complex64", 3, axes=1, route=fused)
    monkeypatch.setattr(passes, "_functions", {})
    monkeypatch.setattr("fftatlas.gpu.compiler._trimmed_headers", refuse(AssertionError("compiled again")))
    monkeypatch.setattr("fftatlas.gpu.tuning.PassTimer.seconds", refuse(AssertionError("timed again")))
    second = SpectralStep((9, 384), "complex64", 3, axes=1, route=fused)
    assert second.route == first.route
    check(cupy, second, 3)


def test_an_axis_too_long_to_sample_is_still_transformed(cupy, fused, monkeypatch):
    monkeypatch.setattr("fftatlas.gpu.routes.SAMPLE_BYTES", 2**11)
    kernel = noise((60, 257), "complex64", seed=1)
    check(cupy, SpectralStep(kernel.shape, kernel.dtype, kernel, route=fused), kernel)


@pytest.mark.parametrize("has_room", [True, False])
def test_a_plan_of_all_axes_that_outgrows_the_sample_is_timed_if_there_is_room(fused, monkeypatch, tmp_path, has_room):
    from fftatlas.gpu.tuning import time_passes
    from fftatlas.libraries.cufft import Cufft

    monkeypatch.setenv("FFTATLAS_CACHE", str(tmp_path))
    t, library = Transform((531, 526, 60), "complex128"), Cufft(0)
    if not has_room:
        allocate, refusing = library.device.allocate, refuse(MemoryError())
        monkeypatch.setattr(library.device, "allocate", lambda n: (allocate if n < t.array_bytes else refusing)(n))
    seconds, note = time_passes(library, t)
    assert (Pass(t.axes) in seconds, note is None) == (has_room, has_room)
    assert any(each.tile for each in seconds)


def test_each_route_of_the_convolution_study_runs_and_is_right(fused, monkeypatch):
    from fftatlas.measure.studies import convolution

    monkeypatch.setattr(convolution, "LENGTHS", (720,))
    ran = [record for record in convolution.measure(0) if record["route"] != "copy"]
    assert [record["route"] for record in ran] == ["plain", "callback", "fused"] * 2
    assert all(record["error"] < 10 * np.finfo(record["dtype"]).eps for record in ran)


def test_the_example_of_the_guide_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "spectral_step.py"))
    assert capsys.readouterr().out.startswith(("fused: ", "plain: "))
