"""Making one call in a front end, and reading its peak from that front end's own allocator.

`peak_bytes` is the most that the allocator held during the call, input included, with no plan cached before it.
`reserved_bytes` is what it has taken from the card, in use or not.
"""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from fftatlas.ledger.front_ends import NVMATH
from fftatlas.transform import Transform

_BALLAST_BYTES = 2**23


def call_of(t: Transform, inverse: bool = False) -> tuple[str, tuple[int, ...], list[int] | None]:
    """The function's name, its axes, and its `s`. Array libraries halve the last axis named, in any order."""
    axes = t.axes if t.order == "C" else t.axes[::-1]
    name = {"c2c": "ifftn" if inverse else "fftn", "r2c": "rfftn", "c2r": "irfftn"}[t.kind]
    return name, axes, [t.shape[axis] for axis in axes] if t.kind == "c2r" else None


class Cupy:
    def __init__(self, device: int, limit_bytes: int | None = None) -> None:
        import cupy

        cupy.cuda.Device(device).use()
        self._cupy, self._pool = cupy, cupy.get_default_memory_pool()
        self._pool.set_limit(size=limit_bytes or 0)
        self.version: str = cupy.__version__
        cupy.zeros(1)

    def peak_bytes(self, t: Transform, inverse: bool = False) -> int:
        import cupyx.scipy.fft

        cupy, pool, seen = self._cupy, self._pool, [0]

        class Watch(cupy.cuda.MemoryHook):  # type: ignore[name-defined, misc]
            name = "fftatlas"

            def malloc_postprocess(self, **_: Any) -> None:
                seen.append(pool.used_bytes())

        cupy.fft.config.get_plan_cache().clear()
        pool.free_all_blocks()
        name, axes, lengths = call_of(t, inverse)
        function = partial(getattr(cupyx.scipy.fft, name), overwrite_x=True) if t.inplace else getattr(cupy.fft, name)
        before = pool.used_bytes()
        with Watch():
            x = cupy.zeros(replace(t, inplace=False).input_shape, t.dtype, order=t.order)
            function(x, s=lengths, axes=axes)
        cupy.cuda.Device().synchronize()
        return int(max(seen) - before)

    def reserved_bytes(self) -> int:
        return int(self._pool.total_bytes())


class Torch:
    def __init__(self, device: int, limit_bytes: int | None = None) -> None:
        import torch

        torch.cuda.set_device(device)
        if limit_bytes:
            torch.cuda.set_per_process_memory_fraction(limit_bytes / torch.cuda.mem_get_info()[1])
        self._torch = torch
        self.version: str = str(torch.__version__)
        torch.zeros(1, device="cuda")

    def peak_bytes(self, t: Transform, inverse: bool = False) -> int:
        torch = self._torch
        torch.backends.cuda.cufft_plan_cache.clear()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        name, axes, lengths = call_of(t, inverse)
        shape = t.input_shape if t.order == "C" else t.input_shape[::-1]
        x = torch.zeros(shape, dtype=getattr(torch, t.dtype), device="cuda")
        x = x if t.order == "C" else x.permute(*reversed(range(x.ndim)))
        getattr(torch.fft, name)(x, s=lengths, dim=axes)
        torch.cuda.synchronize()
        return int(torch.cuda.max_memory_allocated() - before)

    def reserved_bytes(self) -> int:
        return int(self._torch.cuda.memory_reserved())


class Jax:
    def __init__(self, device: int, limit_bytes: int | None = None, jit: bool = False) -> None:
        if limit_bytes:
            from fftatlas.libraries.cuda import CudaDevice

            share = limit_bytes / CudaDevice(device).properties["totalGlobalMem"]
            os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = str(share)
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "true"
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cuda_visible_devices", str(device))
        self._jax, self._jit = jax, jit
        self._ballast = [jax.numpy.zeros(1).block_until_ready()]
        self.version: str = jax.__version__

    def _stat(self, name: str) -> int:
        return int(self._jax.devices()[0].memory_stats()[name])

    def peak_bytes(self, t: Transform, inverse: bool = False) -> int:
        """JAX's peak cannot be reset, so ballast first raises the floor to where this call must set a new one."""
        numpy = self._jax.numpy
        self._jax.clear_caches()  # Compiled programs keep their plans.
        while self._stat("bytes_in_use") + t.array_bytes < self._stat("peak_bytes_in_use"):
            self._ballast.append(numpy.zeros(_BALLAST_BYTES, "uint8").block_until_ready())
        before = self._stat("bytes_in_use")
        name, axes, lengths = call_of(t, inverse)
        function = partial(getattr(numpy.fft, name), s=lengths, axes=axes)
        x = numpy.zeros(t.input_shape, t.dtype).block_until_ready()
        (self._jax.jit(function) if self._jit else function)(x).block_until_ready()
        return self._stat("peak_bytes_in_use") - before

    def reserved_bytes(self) -> int:
        return self._stat("bytes_limit")  # All of it is taken at the start.


def open_front_end(name: str, device: int, limit_bytes: int | None) -> Cupy | Torch | Jax:
    """Once a process, before it imports CuPy. `limit_bytes` caps the allocator."""
    os.environ["CUPY_ACCELERATORS"] = "cub,nvmath" if name == NVMATH else "cub"
    if name.startswith("jax"):
        return Jax(device, limit_bytes, jit=name == "jax-jit")
    return Torch(device, limit_bytes) if name == "torch" else Cupy(device, limit_bytes)
