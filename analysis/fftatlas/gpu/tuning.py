"""Timing each pass that a route could use, on a sample of its own."""

from contextlib import suppress
from functools import partial

import cupy

from fftatlas.gpu.cache import recall, remember
from fftatlas.gpu.compiler import chip_of, source
from fftatlas.gpu.passes import Operands, architecture, find_vkfft, load_tiles, prepare
from fftatlas.gpu.routes import SAMPLE_BYTES, Pass, handicapped, passes_to_time, samples_for, stride_of
from fftatlas.gpu.tiles import Chip
from fftatlas.libraries.cufft import Cufft
from fftatlas.libraries.protocol import RefusedError
from fftatlas.libraries.timer import Timer
from fftatlas.transform import Transform

_KERNEL_PITCH = 256
_REPEATS = 4


def current_chip(library: Cufft, precision: str) -> Chip:
    return chip_of(architecture(), precision, library.device.properties["sharedMemPerBlockOptin"])


class PassTimer:
    """For samples of one precision. Those of up to `array_bytes` share an array."""

    def __init__(self, library: Cufft, array_bytes: int) -> None:
        self._library, self._timer = library, Timer(library)
        self._array, self._kernel = library.device.allocate(array_bytes), library.device.allocate(1)

    def seconds(self, sample: Transform, each: Pass, repeats: int = _REPEATS) -> float:
        """The kernel's rows overlap, so that it is small but is read as a real one would be."""
        prepared, allocate = prepare(self._library, sample, each), self._library.device.allocate
        item, strides, row = stride_of(sample), [0] * len(sample.shape), sample.shape[-1]
        if each.tile and each.multiplies:
            strides[-1] = item
            strides[each.axes[0]] = item * (1 if each.tile.rows else min(row, _KERNEL_PITCH + row % 16))
        extent = item + sum((side - 1) * stride for side, stride in zip(sample.shape, strides, strict=True))
        if extent > self._kernel.size:
            self._kernel = allocate(extent)
            self._timer.fill(self._kernel, sample.precision)
        size = sample.array_bytes
        array = self._array[:size] if size <= self._array.size else allocate(size)
        self._timer.fill(array, sample.precision)
        work = allocate(prepared.work_bytes) if prepared.work_bytes else self._kernel
        run = partial(prepared.run, Operands(array, self._kernel, tuple(strides), work))
        return handicapped(min(self._timer.sample(run, repeats)), prepared.work_bytes + prepared.own_bytes)


def time_passes(library: Cufft, transform: Transform) -> tuple[dict[Pass, float], str | None]:
    """The seconds that each pass would take on the whole array, and why the first that failed did."""
    try:
        chip, failure = current_chip(library, transform.precision), None
    except RefusedError as error:
        chip, failure = None, str(error)
    setups, seconds = {"cuFFT": library.describe()}, {}
    if vkfft := find_vkfft():
        setups["VkFFT"] = vkfft.describe()
    wanted: dict[Pass, tuple[Transform, object]] = {}
    for each, sample in samples_for(transform, passes_to_time(transform, chip, "VkFFT" in setups)).items():
        if sample:
            key: object = (setups[each.library], source(), sample, each.tile and each.tile.macros())
            if known := recall(key):
                seconds[each] = float(known) * transform.array_bytes
            else:
                wanted[each] = sample, key
        elif each == Pass(each.axes[:1]):
            seconds[each] = 0.0  # So long an axis is left to cuFFT, so every route pays the same for it.
    if not wanted:
        return seconds, failure
    with suppress(RefusedError):  # Each is then compiled alone, which tells whose fault it is.
        load_tiles(each.tile for each in wanted if each.tile)
    timer = PassTimer(library, min(SAMPLE_BYTES, transform.array_bytes))
    for each, (sample, key) in wanted.items():
        try:
            per_byte = timer.seconds(sample, each._replace(axes=sample.axes)) / sample.array_bytes
        except (RefusedError, MemoryError, cupy.cuda.driver.CUDADriverError) as error:
            failure = failure or f"{each} did not run: {error}"
            continue
        seconds[each] = per_byte * transform.array_bytes
        if not library.device.has_other_users():
            remember(key, repr(per_byte).encode())
    return seconds, failure
