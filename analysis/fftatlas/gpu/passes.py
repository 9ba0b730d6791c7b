"""A pass made ready on the current card."""

import weakref
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import cupy
import numpy as np

from fftatlas.errors import AtlasError
from fftatlas.gpu.compiler import compile_multiply, compile_tiles
from fftatlas.gpu.launches import launch_of, scale_of
from fftatlas.gpu.routes import Pass, over
from fftatlas.gpu.tiles import Tile
from fftatlas.layout import layout_of
from fftatlas.libraries.cufft import Cufft
from fftatlas.libraries.protocol import Buffer, RefusedError
from fftatlas.libraries.vkfft import Vkfft
from fftatlas.transform import Transform


class Operands(NamedTuple):
    array: Buffer
    kernel: Buffer
    kernel_strides: tuple[int, ...]
    work: Buffer


def architecture() -> int:
    return int(cupy.cuda.Device().compute_capability) * 10


def find_vkfft() -> Vkfft | None:
    """None unless pyvkfft is installed with a CUDA backend that loads. Tables make single precision more exact."""
    try:
        return Vkfft(cupy.cuda.Device().id, useLUT=1) if find_spec("pyvkfft") else None
    except AtlasError:
        return None


_functions: dict[tuple[int, Tile | str], Any] = {}
"""By card, and tile or precision. They stay loaded, since a queue or a graph may hold one when its step is gone."""


def _load(cubins: Mapping[Any, bytes]) -> None:
    driver, modules = cupy.cuda.driver, {cubin: cupy.cuda.Module() for cubin in set(cubins.values())}
    try:
        for cubin, module in modules.items():
            module.load(cubin)
        for what, cubin in cubins.items():
            function = modules[cubin].get_function(what.function_name if isinstance(what, Tile) else "multiply")
            if isinstance(what, Tile):
                limit = driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                driver.funcSetAttribute(function.ptr, limit, what.shared_bytes)
            _functions.setdefault((cupy.cuda.Device().id, what), function)
    except driver.CUDADriverError as error:
        raise RefusedError(f"the driver cannot load step.cu ({error})") from error


def load_tiles(tiles: Iterable[Tile]) -> None:
    """Far quicker than preparing them one by one."""
    _load(compile_tiles(tile for tile in tiles if (cupy.cuda.Device().id, tile) not in _functions))


def _function(precision: str, tile: Tile | None) -> Any:
    key = cupy.cuda.Device().id, tile or precision
    if key not in _functions:
        _load(compile_tiles([tile]) if tile else {precision: compile_multiply(architecture(), precision)})
    return _functions[key]


class _OwnPass:
    work_bytes = own_bytes = 0

    def __init__(self, transform: Transform, each: Pass) -> None:
        self._function = _function(transform.precision, each.tile)
        self._launch = cache(lambda strides: launch_of(transform, each, strides))
        self._scales = [scale_of(transform, each, inverse) for inverse in (False, True)]
        self._multiplies = each.multiplies

    def run(self, on: Operands, inverse: bool = False) -> None:
        launch = self._launch(on.kernel_strides if self._multiplies else (0,) * len(on.kernel_strides))
        addresses = np.uint64(on.array.data.ptr), np.uint64(on.kernel.data.ptr)
        arguments = (*addresses, *launch.arguments, self._scales[inverse])
        self._function(launch.grid, launch.block, arguments, launch.shared_bytes)


class _CufftPass:
    own_bytes = 0

    def __init__(self, library: Cufft, transform: Transform) -> None:
        self._transform, self._plan = transform, library.plan(layout_of(transform))
        self.work_bytes = self._plan.work_bytes
        weakref.finalize(self, self._plan.close).atexit = False

    def run(self, on: Operands, inverse: bool = False) -> None:
        self._plan.bind(self._transform, on.array, on.array, on.work, inverse)()


class _VkfftPass:
    """A plan is tied to one stream and owns its work area. So it gets a stream, which the current one waits for."""

    work_bytes = 0

    def __init__(self, transform: Transform) -> None:
        library, layout = find_vkfft(), layout_of(transform)
        assert library
        if reason := library.refusal(transform, layout):
            raise RefusedError(reason)
        self._stream = cupy.cuda.Stream(non_blocking=True)
        with self._stream:
            self._transform, self._plan = transform, library.plan(layout, inplace=True)
        cupy.cuda.Stream.null.synchronize()  # Its tables are copied there.
        self.own_bytes = self._plan.work_bytes

    def run(self, on: Operands, inverse: bool = False) -> None:
        current, array = cupy.cuda.get_current_stream(), on.array.reshape(-1).view("uint8")
        self._stream.wait_event(current.record())
        self._plan.bind(self._transform, array, array, on.work, inverse)()
        current.wait_event(self._stream.record())


Prepared = _OwnPass | _CufftPass | _VkfftPass
"""Each needs `work_bytes` in its operands, and holds `own_bytes` itself."""


def prepare(library: Cufft, transform: Transform, each: Pass) -> Prepared:
    if each.tile or not each.axes:
        return _OwnPass(transform, each)
    part = over(transform, each.axes)
    return _VkfftPass(part) if each.library == "VkFFT" else _CufftPass(library, part)
