"""SpectralStep with no card: its checks, its planning, and step.cu on the host. test_gpu_step.py uses a card."""

import math
import shutil
import sys
from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fftatlas import InputError, NoGpuError, Transform
from fftatlas.gpu import SpectralStep, cache, compiler, launches
from fftatlas.gpu.routes import MULTIPLY, SAMPLE_BYTES, Pass, passes_to_time, plain_routes, ranked_routes, samples_for
from fftatlas.gpu.step import check_array, kernel_strides
from fftatlas.gpu.tiles import Chip, best_tiles, every_tile
from fftatlas.layout import layout_of
from fftatlas.libraries.protocol import RefusedError
from fftatlas.measure.studies import stored
from fftatlas.measure.studies.convolution import rates
from step_checks import assert_close, launch_on_host, noise, one_tile_of_each_kind, stepped

FFTS = {size: {size: 0} for size in range(2, 33)} | {64: {8: 64 * 16}, 125: {25: 125 * 16}}
CHIP = Chip(900, "double", 227 * 1024, FFTS)
on_host = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("g++"), reason="needs Linux and g++")


def run_on_host(x, kernel, each, inverse=False):
    """The array lies between two others, which must stay as they are."""
    t = Transform(x.shape, x.dtype, each.axes or None)
    launch, padded = launches.launch_of(t, each, kernel_strides(kernel, x.shape)), np.stack([x, x, x])
    addresses = np.uint64(padded[1].ctypes.data), np.uint64(kernel.ctypes.data)
    arguments = (*addresses, *launch.arguments, launches.scale_of(t, each, inverse))
    launch_on_host(t.precision, each.tile, launch.grid, launch.block, arguments, launch.shared_bytes)
    assert (padded[::2] == x).all()
    return padded[1]


@on_host
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("rows", [False, True])
@pytest.mark.parametrize("length", [30, 64, 192])
def test_each_kind_of_tile_matches_numpy(length, rows, fused):
    x = noise((2, length) + (3,) * (not rows), "complex128")
    kernel, tiles = noise(x.shape, x.dtype, seed=1), one_tile_of_each_kind(CHIP, length, rows, fused)
    assert tiles
    for each in (Pass((1,), tile) for tile in tiles):
        if fused:
            assert_close(run_on_host(x, kernel, each), stepped(x, kernel, (1,)))
        else:
            assert_close(run_on_host(x, kernel, each), np.fft.fft(x, axis=1))
            assert_close(run_on_host(x, kernel, each, inverse=True), np.fft.ifft(x, axis=1, norm="forward"))


@on_host
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("factors", [(5, 7, 4), (7, 4, 5), (35, 4)])
def test_the_stages_may_come_in_any_order_and_leave_threads_idle(factors, fused):
    x, kernel = noise((2, 140, 9), "complex128"), noise((140, 9), "complex128", seed=1)
    chip = CHIP._replace(ffts=FFTS | {35: {35: 0}})
    tiles = [tile for tile in every_tile(chip, 140, False, fused) if (tile.factors, tile.threads) == (factors, 128)]
    expected = stepped(x, kernel, (1,)) if fused else np.fft.fft(x, axis=1)
    assert_close(run_on_host(x, kernel, Pass((1,), tiles[0])), expected)


@on_host
@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("sides", [(), (5,), (12, 1, 1), (12, 2, 5), (3, 1, 12, 1, 5), (2, 1, 2, 1), (3, 2, 12, 2, 5)])
def test_any_kernel_that_broadcasts_is_read_where_it_lies(sides, large, monkeypatch):
    if large:
        monkeypatch.setattr(launches, "_CACHED_BYTES", 0)
        monkeypatch.setattr(launches, "_NEIGHBOURS", 2)
    x, kernel = noise((3, 2, 12, 2, 5), "complex64"), np.flip(np.asarray(noise(sides[::-1], "complex64", seed=1))).T
    kernel = np.asarray(kernel)
    tile = next(tile for tile in every_tile(CHIP._replace(precision="single"), 12, False, True) if tile.columns == 4)
    assert_close(run_on_host(x, kernel, Pass((2,), tile)), stepped(x, kernel, (2,)))
    assert_close(run_on_host(x, kernel, MULTIPLY), x * kernel / x.size)


@given(st.integers(1, 5000), st.booleans())
def test_a_tile_fits_the_card_and_its_factors_are_coprime(length, rows):
    for tile in best_tiles(CHIP, length, rows, True, 5):
        assert math.prod(tile.factors) == math.lcm(*tile.factors) == length
        assert tile.threads <= 1024
        assert tile.threads % (tile.lanes * tile.columns) == 0
        assert tile.shared_bytes * tile.blocks <= CHIP.shared_bytes


@pytest.mark.parametrize(("length", "found"), [(720, True), (1000, True), (701, False), (256, False), (8000, False)])
def test_a_length_needs_a_kernel_for_each_factor_and_at_most_one_block_fft(length, found):
    assert bool(best_tiles(CHIP, length, False, True, 1)) == found


@st.composite
def steps(draw):
    shape = draw(st.lists(st.sampled_from([1, 2, 37, 60, 600, 701]), min_size=1, max_size=4))
    return Transform(shape, axes=draw(st.lists(st.integers(0, len(shape) - 1), min_size=1, max_size=3, unique=True)))


@given(steps())
def test_every_route_transforms_each_axis_once_and_is_timed_on_a_small_sample(t):
    samples = {each: sample for each, sample in samples_for(t, passes_to_time(t, CHIP)).items() if sample}
    routes = ranked_routes(t, dict.fromkeys(samples, 1.0))
    assert {route.name for route in routes} == ({"fused", "plain"} if samples else set())
    for route in routes + plain_routes(t):
        covered = [axis for each in (*route.outer, route.centre) for axis in each.axes]
        assert sorted(covered) == sorted(axis for axis in t.axes if t.shape[axis] > 1)
        assert [each.multiplies for each in (*route.outer, route.centre)] == [False] * len(route.outer) + [True]
    for each, sample in samples.items():
        assert sample.array_bytes <= t.array_bytes
        if sample.array_bytes > SAMPLE_BYTES:  # Only one member, of a plan of all the axes whose first has no tile.
            assert len(each.axes) > 1
            assert math.prod(sample.shape) == math.prod(t.shape[axis] for axis in t.axes)
            assert not any(other.tile and other.axes == each.axes[:1] for other in samples)
        assert [sample.shape[axis] for axis in sample.axes] == [t.shape[axis] for axis in each.axes]
        assert each.tile or not each.axes or layout_of(sample).loops <= 64


@pytest.mark.parametrize("library", ["cuFFT", "VkFFT"])
@pytest.mark.parametrize(("first", "is_timed"), [(531, True), (540, False)])
def test_a_large_plan_of_all_axes_is_timed_only_where_no_tile_has_the_first(first, is_timed, library):
    t = Transform((3, first, 526, 450), axes=(1, 2, 3))
    samples = samples_for(t, passes_to_time(t, CHIP, vkfft=True))
    sample = samples.pop(Pass(t.axes, library=library))
    assert (sample and math.prod(sample.shape)) == (first * 526 * 450 if is_timed else None)
    assert all(sample.array_bytes <= SAMPLE_BYTES for each, sample in samples.items() if each.axes != t.axes)


def test_the_fastest_route_counts_an_outer_pass_twice():
    t = Transform((8, 60, 701), axes=(1, 2))
    fused = next(each for each in passes_to_time(t, CHIP) if each.multiplies)
    seconds = {Pass((2,)): 1.0, Pass((1, 2)): 2.0, MULTIPLY: 1.0}
    best = ranked_routes(t, seconds | {fused: 2.9})[0]
    assert str(best) == f"fused: cuFFT on axis 2; fused cuFFTDx on axis 1 ({fused.tile}); and back"
    assert str(ranked_routes(t, seconds | {fused: 3.1})[0]) == "plain: cuFFT on axes 1,2; multiply; and back"


def test_a_second_library_is_timed_even_where_nothing_fuses():
    t = Transform((8, 131, 701), axes=(1, 2))
    assert passes_to_time(t, CHIP) == passes_to_time(t.reshaped((8, 60, 60)), None) == []
    assert Pass((1,), library="VkFFT") not in passes_to_time(t.reshaped((8, 131, 7001)), CHIP, vkfft=True)
    seconds = dict.fromkeys(passes_to_time(t, CHIP, vkfft=True), 3.0)
    seconds |= {Pass((2,)): 1.0, Pass((1,), library="VkFFT"): 1.0}
    assert str(ranked_routes(t, seconds)[0]) == "plain: cuFFT on axis 2; VkFFT on axis 1; multiply; and back"


def test_tiles_share_a_program_and_only_those_not_in_the_cache_are_compiled(tmp_path, monkeypatch):
    monkeypatch.setenv("FFTATLAS_CACHE", str(tmp_path))
    monkeypatch.setattr(compiler, "_key", lambda *given: given)
    monkeypatch.setattr(compiler, "_trimmed_headers", lambda tiles: {})
    monkeypatch.setattr(compiler, "_compile", lambda architecture, text, headers: text.encode())
    a, b, c = best_tiles(CHIP, 60, False, True, 3)

    def company(tiles):
        cubins = compiler.compile_tiles(tiles)
        return [[each for each in (a, b, c) if each.function_name.encode() in cubins[tile]] for tile in tiles]

    assert company([a, b]) == [[a, b], [a, b]]
    assert company([b, c]) == [[a, b], [c]]
    max(tmp_path.glob("step/*"), key=lambda path: path.stat().st_size).unlink()
    assert company([b, c]) == [[b], [c]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (((8, 8), "float32", 1), "use complex64 or complex128"),
        (((8, 8), "complex32", 1), "use complex64 or complex128"),
        (((8, 8, 8, 8), "complex64", 1), "1 to 3 axes, not 4"),
        (((8, 0), "complex64", 1), "0"),
        (((8, 8), "complex64", 1, (0, 0)), "axes"),
        (((8, 8), "complex64", 1, None, "quick"), "fastest, fused, plain"),
    ],
)
def test_a_wrong_description_is_refused_before_a_card_is_needed(arguments, words):
    with pytest.raises(InputError, match=words):
        SpectralStep(*arguments)


def test_with_no_gpu_the_error_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(NoGpuError, match="CuPy is not installed"):
        SpectralStep((8, 8), "complex64", 1)


@pytest.mark.parametrize("kernel", [np.ones(3), np.ones((1, 4, 6)), np.ones((0, 6)), np.array("text"), np.array(None)])
def test_a_wrong_kernel_is_refused(kernel):
    with pytest.raises(InputError, match="kernel"):
        kernel_strides(kernel, (4, 6))


@pytest.mark.parametrize("x", [np.ones((6, 4), "F"), np.ones((4, 6), "D"), np.ones((6, 4), "F").T, np.ones((), "F")])
def test_a_wrong_array_is_refused(x):
    check_array(np.ones((4, 6), "F"), Transform((4, 6), "complex64"))
    with pytest.raises(InputError, match="array"):
        check_array(x, Transform((4, 6), "complex64"))


@pytest.mark.parametrize(("version", "words"), [(None, "not installed"), ("24.8.0", "at version 24.8.0")])
def test_mathdx_that_is_missing_or_unknown_is_named_with_the_remedy(version, words, monkeypatch):
    def distribution(name):
        if version is None:
            raise metadata.PackageNotFoundError(name)
        return SimpleNamespace(version=version)

    monkeypatch.setattr(metadata, "distribution", distribution)
    with pytest.raises(RefusedError, match=f"{words}; pip install"):
        compiler.chip_of(900, "single", 2**16)


def test_a_cache_that_is_damaged_or_cannot_be_written_is_only_empty(tmp_path, monkeypatch):
    monkeypatch.setenv("FFTATLAS_CACHE", str(tmp_path))
    cache.remember("key", b"content")
    assert (cache.recall("key"), cache.recall("another")) == (b"content", None)
    (path,) = tmp_path.glob("step/*")
    path.write_bytes(path.read_bytes()[:-1])
    assert cache.recall("key") is None
    monkeypatch.setenv("FFTATLAS_CACHE", str(path))
    cache.remember("key", b"content")
    assert cache.recall("key") is None


def test_a_convolution_route_that_did_not_run_has_no_rate():
    rows = stored("convolution", "h100")
    rows.loc[rows["route"] == "callback", "seconds"] = math.nan
    assert set(rates(rows)["route"]) == {"plain", "fused"}
