"""VkFFT through pyvkfft: its CUDA backend where CuPy finds a card, and its OpenCL backend elsewhere.

A plan compiles its own kernels, for both directions, and allocates its own work area.
"""

import math
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from fftatlas.errors import AtlasError, NoGpuError
from fftatlas.layout import Layout
from fftatlas.libraries.cuda import CudaDevice
from fftatlas.libraries.opencl import OpenclDevice
from fftatlas.libraries.protocol import Buffer, RefusedError
from fftatlas.libraries.vkfft_limits import beyond_pyvkfft, vkfft_refusal
from fftatlas.records.manifest import Setup
from fftatlas.transform import COMPLEX_DTYPE, Transform, input_dtype


@contextmanager
def _checked() -> Iterator[None]:
    """pyvkfft raises RuntimeError for everything, with VkFFT's status in the text."""
    try:
        yield
    except RuntimeError as error:
        status = re.search(r"VKFFT_\w+", str(error))
        reason = status[0] if status else str(error)
        raise (MemoryError if "ALLOC" in reason else RefusedError)(reason) from error


class _Cuda(CudaDevice):
    def view(self, buffer: Buffer, shape: tuple[int, ...], dtype: str) -> Buffer:
        return buffer[: math.prod(shape) * np.dtype(dtype).itemsize].view(dtype).reshape(shape)


class VkfftPlan:
    """On CUDA, it runs on the stream that was current when it was made."""

    def __init__(
        self, backend: Any, device: _Cuda | OpenclDevice, layout: Layout, inplace: bool, **options: Any
    ) -> None:
        self._device, self._inplace = device, inplace
        *outer, last = layout.dims
        halved, half = layout.kind in ("r2c", "c2r"), last // 2 + 1
        dtype = input_dtype("r2c" if halved else layout.kind, layout.precision)
        self._signal = (*outer, 2 * half if halved and inplace else last), dtype
        self._spectrum = ((*outer, half), COMPLEX_DTYPE[layout.precision]) if halved else self._signal
        queue = {"queue": device.queue} if isinstance(device, OpenclDevice) else {"stream": device.stream()}
        with _checked():
            self._app = backend.VkFFTApp(
                self._signal[0],
                np.dtype(dtype),
                axes=layout.axes,
                inplace=inplace,
                norm=0,
                r2c=halved,
                r2c_odd=halved and last % 2 == 1,
                dct=2 if layout.kind == "dct2" else False,
                **queue,
                **options,
            )
        self.work_bytes = int(self._app.tmp_buffer_nbytes)

    def bind(
        self, transform: Transform, source: Buffer, target: Buffer, work: Buffer, inverse: bool = False
    ) -> Callable[[], Buffer]:
        """`work` is not used, since pyvkfft cannot be given an area."""
        assert transform.inplace == self._inplace, "a VkFFT plan serves one placement"
        inverse = inverse or transform.kind == "c2r"
        read, written = (self._spectrum, self._signal) if inverse else (self._signal, self._spectrum)
        arrays = [self._device.view(source, *read)] + ([] if self._inplace else [self._device.view(target, *written)])

        def run() -> Buffer:
            with _checked():
                (self._app.ifft if inverse else self._app.fft)(*arrays)
            return target

        return run

    def close(self) -> None:
        self._app = None  # pyvkfft frees a plan with its last reference.


class Vkfft:
    """`options` go to pyvkfft's VkFFTApp."""

    def __init__(self, index: int, **options: Any) -> None:
        self._options = options
        self.device: _Cuda | OpenclDevice
        try:
            self.device, backend = _Cuda(index), "cuda"
        except NoGpuError as no_cuda:
            try:
                self.device, backend = OpenclDevice(index), "opencl"
            except NoGpuError as error:
                raise NoGpuError(f"{no_cuda}, and {error}") from error
        try:
            if backend == "cuda":  # pyvkfft links to NVRTC, which only CuPy knows how to find in a wheel.
                import_module("cupy.cuda").nvrtc.getVersion()
            self._backend = import_module(f"pyvkfft.{backend}")
        except (ImportError, OSError, RuntimeError) as error:
            raise AtlasError(
                f"pyvkfft's {backend} backend cannot be loaded ({' '.join(str(error).split())[-100:]}); "
                f"build it with: VKFFT_BACKEND={backend} pip install --no-cache-dir pyvkfft"
            ) from error

    def describe(self) -> Setup:
        return self.device.describe("vkfft", self._backend.vkfft_version())

    def refusal(self, transform: Transform, layout: Layout) -> str | None:
        return vkfft_refusal(transform, layout) or beyond_pyvkfft(layout)

    def plan_key(self, layout: Layout, inplace: bool) -> Hashable:
        return layout._replace(kind="r2c" if layout.kind == "c2r" else layout.kind), inplace

    def plan(self, layout: Layout, inplace: bool = False) -> VkfftPlan:
        return VkfftPlan(self._backend, self.device, layout, inplace, **self._options)
