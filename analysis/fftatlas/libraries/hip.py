"""An AMD card. HIP itself describes it, and memory, streams and events go through CuPy's build for ROCm."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char, c_int, c_size_t

from fftatlas.errors import NoGpuError
from fftatlas.libraries.cuda import CudaDevice
from fftatlas.records.manifest import NO_CARD, Setup


class _Properties(ctypes.Structure):
    """The fields that we read of hipDeviceProp_tR0600, the form that HIP has kept since 6.0."""

    _fields_ = (
        ("name", c_char * 288),
        ("memory_bytes", c_size_t),
        ("", c_char * 92),
        ("multiprocessors", c_int),
        ("", c_char * 224),
        ("l2_bytes", c_int),
        ("", c_char * 540),
        ("architecture", c_char * 256),
        ("", c_char * 56),
    )


def _check(status: int) -> None:
    if status:
        raise NoGpuError(f"no AMD GPU can be used (HIP error {status})")


class HipDevice(CudaDevice):
    """CuPy gives HIP the names of CUDA. `runtime` is any loaded library that is linked to HIP's."""

    def __init__(self, runtime: ctypes.CDLL, index: int) -> None:
        if not hasattr(runtime, "hipGetDevicePropertiesR0600"):
            raise NoGpuError("this ROCm is too old; use 6.0 or later")
        count = c_int()
        _check(runtime.hipGetDeviceCount(byref(count)))
        if not 0 <= index < count.value:
            raise NoGpuError(f"there is no GPU {index}: this machine's are numbered 0 to {count.value - 1}")
        self._runtime, self._index = runtime, index
        self._is_double = hasattr(runtime, "hip_double_launches")  # tools/hip_double plans, but cannot run.
        if not self._is_double:
            super().__init__(index)
            if not self._cupy.cuda.runtime.is_hip:
                raise NoGpuError("this CuPy is for NVIDIA's cards; install its build for ROCm")

    def describe(self, library: str, version: str) -> Setup:
        card, hip = _Properties(), c_int()
        _check(self._runtime.hipGetDevicePropertiesR0600(byref(card), self._index))
        _check(self._runtime.hipRuntimeGetVersion(byref(hip)))
        return Setup(
            card=card.name.decode(),
            multiprocessors=card.multiprocessors,
            memory_bytes=card.memory_bytes,
            l2_bytes=card.l2_bytes,
            architecture=card.architecture.decode().partition(":")[0],
            driver=NO_CARD if self._is_double else None,
            runtime=f"rocm-{hip.value // 10**7}.{hip.value // 10**5 % 100}",
            library=library,
            library_version=version,
        )

    @contextmanager
    def current(self) -> Iterator[None]:
        """CuPy asks HIP for the current device, so it follows."""
        previous = c_int()
        _check(self._runtime.hipGetDevice(byref(previous)))
        _check(self._runtime.hipSetDevice(self._index))
        try:
            yield
        finally:
            self._runtime.hipSetDevice(previous)

    def has_other_users(self, own: int = 1) -> bool:
        """HIP cannot tell. The timer still flags samples that scatter."""
        return False
