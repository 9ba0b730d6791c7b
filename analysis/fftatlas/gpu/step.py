"""SpectralStep."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from fftatlas.errors import AtlasError, InputError
from fftatlas.gpu.routes import Route, check_step, plain_routes, ranked_routes
from fftatlas.libraries import open_library
from fftatlas.libraries.protocol import RefusedError
from fftatlas.parsing import one_of
from fftatlas.transform import Transform
from fftatlas.units import format_bytes, format_shape

if TYPE_CHECKING:
    from fftatlas.libraries.cufft import Cufft


def kernel_strides(kernel: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The strides of the kernel when it is broadcast to the shape."""
    if kernel.dtype.kind not in "biufc":
        raise InputError(f"the kernel holds {kernel.dtype}, not numbers; give a CuPy or NumPy array, or one number")
    missing: int = len(shape) - kernel.ndim
    if missing < 0 or any(side not in (1, whole) for side, whole in zip(kernel.shape, shape[missing:], strict=True)):
        sides = f"a kernel of {format_shape(kernel.shape)} does not broadcast to {format_shape(shape)}"
        raise InputError(f"{sides}; counting from the last axis, each side must be the array's or 1")
    return (0,) * missing + tuple(step * (side > 1) for side, step in zip(kernel.shape, kernel.strides, strict=True))


def check_array(array: Any, transform: Transform) -> None:
    if (array.shape, array.dtype) != (transform.shape, transform.dtype):
        planned = f"{format_shape(transform.shape)} {transform.dtype}"
        given = f"{format_shape(array.shape) or 'a single'} {array.dtype}"
        raise InputError(f"this step is for {planned}, not {given}; make another step, or convert the array")
    if not array.flags.c_contiguous:
        raise InputError("the array is not contiguous in C order; pass cupy.ascontiguousarray(x) and keep the result")


class SpectralStep:
    """`x <- ifftn(fftn(x, axes) * kernel, axes)`, in place on a CuPy array, on the current stream.

    It belongs to the card that is current when it is made. The first step of a size compiles a few kernels and times
    them on a sample of its own; both are cached on disk.

    Args:
        shape: The whole array's. The size is never changed.
        dtype: `complex64` or `complex128`.
        kernel: Anything that broadcasts to `shape`, in the order of `fftn`'s output.
        axes: One to three transformed axes; all by default. The others are a batch.
        route: `fastest`, `fused`, or `plain`, which is cuFFT alone and times nothing. Where pyvkfft is installed,
            the first two also time VkFFT's plans.

    Attributes:
        route: `route.name` is `fused` or `plain`, and `str(route)` lists the passes.
        note: Why a route could not be tried, such as nvidia-mathdx missing; otherwise None.
        work_bytes: The one work area that its cuFFT plans share, taken from CuPy's pool for each call, and any that a
            VkFFT plan keeps. Usually 0.
    """

    def __init__(self, shape: Any, dtype: Any, kernel: Any, axes: Any = None, route: str = "fastest") -> None:
        self.transform = transform = Transform(shape, dtype, axes, inplace=True)
        check_step(transform)
        wanted = one_of(route, ("fastest", "fused", "plain"), "route")
        open_library("cufft")  # A clear error where there is no GPU.
        import cupy

        from fftatlas.libraries.cufft import Cufft

        self._device: int = cupy.cuda.Device().id
        library = Cufft(self._device)
        if transform.array_bytes > (memory := library.device.properties["totalGlobalMem"]):
            sizes = f"{format_bytes(transform.array_bytes)}, and the card has {format_bytes(memory)}"
            raise InputError(f"the array would take {sizes}; use a smaller batch")
        self._lock = threading.Lock()
        self._graph_areas: list[Any] = []
        self.kernel = kernel
        self.note: str | None = None
        with library.device.current():
            self.route = self._prepare(library, self._routes(library, wanted))
        self._area_bytes = max(each.work_bytes for each in self._passes)
        self.work_bytes: int = self._area_bytes + sum(each.own_bytes for each in self._passes)

    def _routes(self, library: Cufft, wanted: str) -> list[Route]:
        from fftatlas.gpu.tuning import time_passes

        if wanted == "plain":
            return plain_routes(self.transform)
        try:
            seconds, self.note = time_passes(library, self.transform)
        except MemoryError:
            seconds, self.note = {}, "the card has no room to time the routes; make the step before the arrays"
        routes = ranked_routes(self.transform, seconds)
        fused = [route for route in routes if route.name == "fused"]
        if not fused:
            self.note = self.note or "no side is a product of sizes that cuFFTDx has; pad one to a 7-smooth length"
        if wanted == "fused" and not fused:
            raise InputError(f"there is no fused route: {self.note}")
        return fused if wanted == "fused" else routes + plain_routes(self.transform)

    def _prepare(self, library: Cufft, routes: list[Route]) -> Route:
        """The first route whose every pass can be made."""
        from fftatlas.gpu.passes import prepare

        for route in routes:
            try:
                self._passes = [prepare(library, self.transform, each) for each in (*route.outer, route.centre)]
            except (RefusedError, MemoryError) as error:
                cause = error
            else:
                return route
        raise AtlasError(f"no route can run this step ({cause}); free some memory, or use a smaller batch")

    @property
    def kernel(self) -> Any:
        """Assign to it between calls. A CuPy array of the step's dtype is used where it lies, with no copy."""
        return self._kernel[0]

    @kernel.setter
    def kernel(self, kernel: Any) -> None:
        import cupy
        import numpy as np

        if isinstance(kernel, cupy.ndarray):
            self._check_place(kernel, "kernel")
        else:
            try:
                kernel = np.asarray(kernel)
            except (TypeError, ValueError) as error:
                raise InputError("the kernel is not an array; give a CuPy or NumPy array, or one number") from error
        kernel_strides(kernel, self.transform.shape)
        if not isinstance(kernel, cupy.ndarray) or kernel.dtype != self.transform.dtype:
            once = kernel[tuple(slice(None if stride else 1) for stride in kernel.strides)]  # Of a broadcast view.
            with cupy.cuda.Device(self._device):
                kernel = cupy.asarray(once, self.transform.dtype)
        self._kernel = kernel, kernel_strides(kernel, self.transform.shape)

    def _check_place(self, array: Any, what: str) -> None:
        if array.device.id != self._device:
            raise InputError(f"the {what} is on GPU {array.device.id} and the step on GPU {self._device}; move it")
        if any(offset % array.itemsize for offset in (array.data.ptr, *array.strides)):
            raise InputError(f"the {what} is not aligned to its {array.itemsize}-byte elements; pass a copy of it")

    def __call__(self, x: Any) -> Any:
        """Returns `x`. After an error about `x`, or for want of memory, `x` is as it was."""
        import cupy

        from fftatlas.gpu.passes import Operands

        if not isinstance(x, cupy.ndarray):
            raise InputError(f"a step works in place on a CuPy array, not {type(x).__name__}; use cupy.asarray(x)")
        check_array(x, self.transform)
        self._check_place(x, "array")
        kernel, strides = self._kernel
        if cupy.may_share_memory(x, kernel):
            raise InputError("the kernel shares memory with the array, which a step overwrites; give it a copy")
        with self._lock, cupy.cuda.Device(self._device):
            # The pool keeps each stream's memory apart, so calls on two streams never share an area.
            # cuFFT fails if its area is the array, even when it needs none.
            on = Operands(x, kernel, strides, cupy.empty(self._area_bytes or 1, "uint8"))
            if self._area_bytes and cupy.cuda.get_current_stream().is_capturing():
                self._graph_areas.append(on.work)  # A graph replays with the address baked in.
            for each in self._passes:
                each.run(on)
            for each in reversed(self._passes[:-1]):
                each.run(on, inverse=True)
        return x

    def __repr__(self) -> str:
        return f"<SpectralStep, {self.transform}; {self.route}{f' ({self.note})' if self.note else ''}>"
