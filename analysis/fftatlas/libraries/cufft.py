"""cuFFT through ctypes, because CuPy's own plans always allocate their work area and are 32-bit."""

import ctypes
import itertools
import sys
from collections.abc import Callable, Hashable
from ctypes import byref, c_int, c_longlong, c_size_t, c_void_p
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fftatlas.errors import NoGpuError
from fftatlas.layout import Layout
from fftatlas.lengths import ROUGH, roughness
from fftatlas.libraries.cuda import CudaDevice
from fftatlas.libraries.cufft_files import load_cufft, toolkit_of
from fftatlas.libraries.cufft_limits import cufft_refusal
from fftatlas.libraries.protocol import Buffer, RefusedError
from fftatlas.records.manifest import Setup
from fftatlas.transform import REAL_BYTES, Transform

# cudaDataType, from library_types.h, and cufftResult, from cufft.h.
REAL_TYPE = {"half": 2, "single": 0, "double": 1}
COMPLEX_TYPE = {"half": 6, "single": 4, "double": 5}
_STATUS = {
    1: "CUFFT_INVALID_PLAN",
    2: "CUFFT_ALLOC_FAILED",
    3: "CUFFT_INVALID_TYPE",
    4: "CUFFT_INVALID_VALUE",
    5: "CUFFT_INTERNAL_ERROR",
    6: "CUFFT_EXEC_FAILED",
    7: "CUFFT_SETUP_FAILED",
    8: "CUFFT_INVALID_SIZE",
    14: "CUFFT_NOT_IMPLEMENTED",
    16: "CUFFT_NOT_SUPPORTED",
}
_NOT_IMPLEMENTED = 14
_FORWARD, _INVERSE = -1, 1
_WORKAREA_MINIMAL = 0
_LOAD_COMPLEX = {"single": 0, "double": 1}  # cufftXtCallbackType.


class Callback(NamedTuple):
    """A device function, in LTO-IR, that loads each complex element. cuFFT hands it `address`."""

    name: bytes
    code: bytes
    address: int


def check(status: int) -> None:
    if status:
        name = _STATUS.get(status, f"cuFFT status {status}")
        raise MemoryError(name) if name == "CUFFT_ALLOC_FAILED" else RefusedError(name)


def longs(values: list[int]) -> Any:
    return (c_longlong * len(values))(*values)


def advanced_layout(layout: Layout, real: bool) -> tuple[list[int] | None, int, int]:
    """cuFFT's `embed`, `stride` and `dist` for the real array or the spectrum."""
    if layout.style == "contiguous":
        return None, 1, 1  # With no embed, cuFFT ignores the others and plans for both placements.
    strides = layout.strides(real)
    pitches = [strides[outer] // strides[inner] for outer, inner in itertools.pairwise(layout.axes)]
    return [layout.lengths[0], *pitches], strides[layout.axes[-1]], strides[layout.batch_axes[-1]]


def loop_offsets(layout: Layout, real: bool) -> list[int]:
    """The byte at which each execution starts."""
    strides, element = layout.strides(real), REAL_BYTES[layout.precision] * (1 if real else 2)
    steps = [[i * strides[axis] * element for i in range(layout.dims[axis])] for axis in layout.batch_axes[:-1]]
    return [sum(offsets) for offsets in itertools.product(*steps)]


def _set_callback(api: ctypes.CDLL, handle: c_int, load: Callback, precision: str) -> int:
    set_callback = getattr(api, "cufftXtSetJITCallback", None) or getattr(api, "__cufftXtSetJITCallback_12_7", None)
    if not set_callback:
        return _NOT_IMPLEMENTED
    size, address = c_size_t(len(load.code)), c_void_p(load.address)
    return int(set_callback(handle, load.name, load.code, size, _LOAD_COMPLEX[precision], byref(address)))


class CufftPlan:
    def __init__(
        self, api: ctypes.CDLL, device: CudaDevice, layout: Layout, minimal_area: bool, load: Callback | None
    ) -> None:
        self._api, self._device, self._layout = api, device, layout
        self._handle = c_int()
        sides: list[Any] = []
        for real in (layout.kind == "r2c", layout.kind == "c2r"):
            embed, stride, distance = advanced_layout(layout, real)
            data_type = (REAL_TYPE if real else COMPLEX_TYPE)[layout.precision]
            sides += [embed and longs(embed), c_longlong(stride), c_longlong(distance), data_type]
        size = c_size_t()
        check(api.cufftCreate(byref(self._handle)))
        status = api.cufftSetAutoAllocation(self._handle, int(minimal_area))
        if load and not status:
            status = _set_callback(api, self._handle, load, layout.precision)
        status = status or api.cufftXtMakePlanMany(
            self._handle,
            len(layout.lengths),
            longs(list(layout.lengths)),
            *sides,
            c_longlong(layout.batch),
            byref(size),
            COMPLEX_TYPE[layout.precision],
        )
        if minimal_area and not status:
            status = api.cufftXtSetWorkAreaPolicy(self._handle, _WORKAREA_MINIMAL, byref(size))
            status = status or api.cufftGetSize(self._handle, byref(size))
        if status:
            self.close()
        check(status)
        if not size.value and any(length > 2**16 and roughness(length) == ROUGH for length in layout.lengths):
            self.close()  # Seen from cuFFT 12.0 near 2^30, although Bluestein's algorithm must have an area.
            raise RefusedError("cuFFT gave an impossible plan with no work area; use a 7-smooth length")
        self.work_bytes: int = size.value
        self._takes_area = not minimal_area  # A minimal plan manages its own.

    def bind(
        self, transform: Transform, source: Buffer, target: Buffer, work: Buffer, inverse: bool = False
    ) -> Callable[[], Buffer]:
        layout, handle, execute = self._layout, self._handle, self._api.cufftXtExec
        check(self._api.cufftSetStream(handle, c_void_p(self._device.stream())))
        if self._takes_area:
            check(self._api.cufftSetWorkArea(handle, c_void_p(work.data.ptr)))
        inputs = [c_void_p(source.data.ptr + offset) for offset in loop_offsets(layout, layout.kind == "r2c")]
        outputs = [c_void_p(target.data.ptr + offset) for offset in loop_offsets(layout, layout.kind == "c2r")]
        calls = list(zip(inputs, outputs, strict=True))
        direction = _INVERSE if inverse or layout.kind == "c2r" else _FORWARD

        def run() -> Buffer:
            for read, write in calls:
                check(execute(handle, read, write, direction))
            return target

        return run

    def close(self) -> None:
        self._api.cufftDestroy(self._handle)


def _cupys_cufft() -> ctypes.CDLL:
    try:
        from cupy.cuda import cufft

        # The loader hands back the copy that CuPy has just loaded under this name.
        major = cufft.getVersion() // 1000
        return ctypes.CDLL(f"cufft64_{major}.dll" if sys.platform == "win32" else f"libcufft.so.{major}")
    except (ImportError, OSError) as error:
        raise NoGpuError(f"CuPy cannot load cuFFT ({' '.join(str(error).split())[:100]})") from error


class Cufft:
    """The cuFFT in `file`, or else the one that CuPy loads."""

    def __init__(self, index: int, minimal_area: bool = False, file: Path | None = None) -> None:
        self._minimal_area, self._file = minimal_area, file
        named = load_cufft(file) if file else None  # Before CuPy can load another toolkit's compilers.
        self.device = CudaDevice(index)
        self._api = named or _cupys_cufft()

    def describe(self) -> Setup:
        parts = [c_int(), c_int(), c_int()]
        for which, part in enumerate(parts):
            check(self._api.cufftGetProperty(which, byref(part)))
        version = ".".join(str(part.value) for part in parts)
        setup = self.device.describe("cufft", version)
        return replace(setup, runtime=toolkit_of(version)) if self._file else setup

    def refusal(self, transform: Transform, layout: Layout) -> str | None:
        return cufft_refusal(transform, layout)

    def plan_key(self, layout: Layout, inplace: bool) -> Hashable:
        """One plan serves both placements."""
        return layout

    def plan(self, layout: Layout, inplace: bool = False, load: Callback | None = None) -> CufftPlan:
        return CufftPlan(self._api, self.device, layout, self._minimal_area, load)

    def set_work_area(self, handle: int, address: int) -> None:
        """For a plan that CuPy made."""
        check(self._api.cufftSetWorkArea(c_int(handle), c_void_p(address)))
