"""rocFFT through ctypes. CuPy's own plans go through hipFFT, which holds the area of the costlier placement.

Planning is tested against the real library. Execution follows rocfft.h, and has not yet run on a card.
"""

import ctypes
import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from ctypes import byref, c_size_t, c_void_p
from functools import cache
from importlib import import_module
from typing import Any

from fftatlas.errors import NoGpuError
from fftatlas.layout import Layout
from fftatlas.libraries.cufft import loop_offsets
from fftatlas.libraries.hip import HipDevice
from fftatlas.libraries.limits import rocfft_refusal
from fftatlas.libraries.protocol import Buffer, RefusedError
from fftatlas.records.manifest import Setup
from fftatlas.transform import Transform

# The enumerations of rocfft.h.
_TRANSFORM_TYPE = {"c2c": 0, "r2c": 2, "c2r": 3}
_ARRAY_TYPES = {"c2c": (0, 0), "r2c": (2, 3), "c2r": (3, 2)}
_PRECISION = {"single": 0, "double": 1, "half": 2}
_IN_PLACE, _NOT_IN_PLACE = 0, 1
_STATUS = {
    1: "failure",
    2: "invalid_arg_value",
    3: "invalid_dimensions",
    4: "invalid_array_type",
    5: "invalid_strides",
    6: "invalid_distance",
    7: "invalid_offset",
    8: "invalid_work_buffer",
}


def _check(status: int) -> None:
    """rocFFT has no status for running out of memory: that is `failure` too."""
    if status:
        raise RefusedError(f"rocfft_status_{_STATUS.get(status, status)}".upper())


def _sizes(values: list[int]) -> Any:
    return (c_size_t * len(values))(*values)


@cache
def _load() -> ctypes.CDLL:
    """The rocFFT that CuPy loads, or else the system's. It is set up once, and left so, since CuPy may share it."""
    with suppress(ImportError, RuntimeError):
        import_module("cupy.cuda.cufft")
    for folder in ("", f"{os.environ.get('ROCM_PATH', '/opt/rocm')}/lib/"):
        with suppress(OSError):
            api = ctypes.CDLL(f"{folder}librocfft.so.0")
            _check(api.rocfft_setup())
            return api
    raise NoGpuError("rocFFT cannot be loaded; install ROCm, or set ROCM_PATH to its folder")


def data_layout(layout: Layout, real: bool) -> tuple[c_size_t, Any, c_size_t]:
    """The rank, strides (innermost first) and distance of the real array or the spectrum."""
    strides = layout.strides(real)
    distance = strides[layout.batch_axes[-1]]
    return c_size_t(len(layout.axes)), _sizes([strides[axis] for axis in reversed(layout.axes)]), c_size_t(distance)


class RocfftPlan:
    def __init__(self, api: ctypes.CDLL, device: HipDevice, layout: Layout, inplace: bool) -> None:
        self._api, self._device, self._inplace = api, device, inplace
        self._layout = layout
        self._handle, self._info = c_void_p(), c_void_p()
        description, size = c_void_p(), c_size_t()
        try:
            if layout.style != "contiguous":  # With no description, rocFFT packs the batch and pads in place.
                _check(api.rocfft_plan_description_create(byref(description)))
                sides = (*data_layout(layout, layout.kind == "r2c"), *data_layout(layout, layout.kind == "c2r"))
                types = _ARRAY_TYPES[layout.kind]
                _check(api.rocfft_plan_description_set_data_layout(description, *types, None, None, *sides))
            status = api.rocfft_plan_create(
                byref(self._handle),
                _IN_PLACE if inplace else _NOT_IN_PLACE,
                _TRANSFORM_TYPE[layout.kind],
                _PRECISION[layout.precision],
                c_size_t(len(layout.lengths)),
                _sizes(list(reversed(layout.lengths))),
                c_size_t(layout.batch),
                description,
            )
            _check(status or api.rocfft_plan_get_work_buffer_size(self._handle, byref(size)))
            _check(api.rocfft_execution_info_create(byref(self._info)))
        except RefusedError:
            self.close()  # A plan that failed still has a handle.
            raise
        finally:
            if description:
                api.rocfft_plan_description_destroy(description)
        self.work_bytes: int = size.value

    def bind(self, transform: Transform, source: Buffer, target: Buffer, work: Buffer) -> Callable[[], Buffer]:
        """Plans that run one after another may be given the same `work`."""
        assert transform.inplace == self._inplace, "a rocFFT plan serves one placement"
        api, layout, handle, info = self._api, self._layout, self._handle, self._info
        _check(api.rocfft_execution_info_set_stream(info, c_void_p(self._device.stream())))
        if self.work_bytes:  # With none set, each execution would allocate its own.
            _check(api.rocfft_execution_info_set_work_buffer(info, c_void_p(work.data.ptr), c_size_t(work.size)))
        inputs = [c_void_p(source.data.ptr + offset) for offset in loop_offsets(layout, layout.kind == "r2c")]
        outputs = [c_void_p(target.data.ptr + offset) for offset in loop_offsets(layout, layout.kind == "c2r")]
        calls = [(byref(read), byref(write)) for read, write in zip(inputs, outputs, strict=True)]

        def run() -> Buffer:
            for read, write in calls:  # Each is an array of one pointer.
                _check(api.rocfft_execute(handle, read, write, info))
            return target

        return run

    def close(self) -> None:
        if self._info:
            self._api.rocfft_execution_info_destroy(self._info)
        if self._handle:
            self._api.rocfft_plan_destroy(self._handle)
        self._handle.value = self._info.value = None


class Rocfft:
    def __init__(self, index: int) -> None:
        self._api = _load()
        self.device = HipDevice(self._api, index)

    def describe(self) -> Setup:
        version = ctypes.create_string_buffer(256)
        _check(self._api.rocfft_get_version_string(version, c_size_t(len(version))))
        return self.device.describe("rocfft", ".".join(version.value.decode().split(".")[:3]))  # A commit may follow.

    def refusal(self, transform: Transform, layout: Layout) -> str | None:
        return rocfft_refusal(transform, layout)

    def plan_key(self, layout: Layout, inplace: bool) -> Hashable:
        return layout, inplace

    def plan(self, layout: Layout, inplace: bool = False) -> RocfftPlan:
        return RocfftPlan(self._api, self.device, layout, inplace)
