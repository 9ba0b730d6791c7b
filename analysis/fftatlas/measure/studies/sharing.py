"""Four plans over one array, with private work areas and with one shared; and two streams on one area."""

import zlib
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from fftatlas.gpu import shared_work_area
from fftatlas.measure.studies.running import in_fresh_processes
from fftatlas.records.studies import Record

_SIDE = 768
_ROUNDS = 10


def _block(mode: str) -> AbstractContextManager[None]:
    return shared_work_area() if mode == "shared" else nullcontext()


def _noise(shape: tuple[int, ...], seed: int) -> Any:
    import cupy

    return cupy.random.default_rng(seed).standard_normal((*shape[:-1], 2 * shape[-1])).view("complex128")


def _four_plans(mode: str, shape: tuple[int, ...]) -> Record:
    """A round is a forward and an inverse of rank 3, then of rank 2, in place, as solprop runs them."""
    import cupy
    from cupy.cuda import cufft
    from cupyx.scipy.fft import get_fft_plan

    pool, x = cupy.get_default_memory_pool(), _noise(shape, 0)
    original, before = x[::50].copy(), pool.used_bytes()
    with _block(mode):
        plans = [get_fft_plan(x, axes=axes) for axes in ((0, 1, 2), (0, 1, 2), (1, 2), (1, 2))]
        held = pool.used_bytes() - before
        samples = []
        for _ in range(1 + _ROUNDS):
            start, end = cupy.cuda.Event(), cupy.cuda.Event()
            start.record()
            for plan, direction in zip(plans, (cufft.CUFFT_FORWARD, cufft.CUFFT_INVERSE) * 2, strict=True):
                plan.fft(x, x, direction)
            end.record()
            x /= x.size * x[0].size
            end.synchronize()
            samples.append(cupy.cuda.get_elapsed_time(start, end) / 1e3)
    return {
        "trial": "four plans",
        "mode": mode,
        "shape": shape,
        "work_bytes": held,
        "samples_seconds": samples[1:],
        "error": float(cupy.linalg.norm((x[::50] - original).ravel()) / cupy.linalg.norm(original.ravel())),
        "checksum": zlib.crc32(x[::50].get().tobytes()),
    }


def _two_streams(mode: str) -> Record:
    """`one buffer` hands two plans the same memory; `one plan` is what CuPy 14.2's cache gives two streams."""
    import cupy
    from cupy.cuda import cufft
    from cupyx.scipy.fft import fft2, get_fft_plan

    shape = (8, _SIDE, _SIDE)
    inputs = [_noise(shape, seed) for seed in (1, 2)]
    expected = [fft2(x) for x in inputs]
    outputs = [[cupy.zeros_like(x) for x in inputs] for _ in range(_ROUNDS)]
    buffer = cupy.cuda.alloc(2 * inputs[0].nbytes)
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in inputs]
    if mode != "one plan":
        cupy.fft.config.get_plan_cache().clear()
    with _block(mode):
        with cupy.cuda.using_allocator((lambda size: buffer) if mode == "one buffer" else cupy.cuda.get_allocator()):
            plans = [get_fft_plan(x, axes=(1, 2)) for x in inputs]
        cupy.cuda.Device().synchronize()
        for pair in outputs:
            for stream, plan, x, out in zip(streams, plans, inputs, pair, strict=True):
                with stream:
                    plan.fft(x, out, cufft.CUFFT_FORWARD)
        cupy.cuda.Device().synchronize()
    errors = [
        float(cupy.linalg.norm((out - right).ravel()) / cupy.linalg.norm(right.ravel()))
        for pair in outputs
        for out, right in zip(pair, expected, strict=True)
    ]
    wrong = sum(error != 0 for error in errors)
    return {
        "trial": "two streams",
        "mode": mode,
        "shape": shape,
        "error": max(errors),
        "wrong": wrong,
        "runs": len(errors),
    }


def _measure(device: int) -> list[Record]:
    import cupy

    cupy.cuda.Device(device).use()
    depth = next(depth for depth in (600, 120, 24) if 7 * depth * _SIDE**2 * 16 < cupy.cuda.Device().mem_info[0])
    records = []
    for mode in ("private", "shared") * 2:
        records.append(_four_plans(mode, (depth, _SIDE, _SIDE)))
        cupy.get_default_memory_pool().free_all_blocks()
    return records + [_two_streams(mode) for mode in ("private", "one buffer", "one plan", "shared")]


def measure(device: int) -> list[Record]:
    return in_fresh_processes([partial(_measure, device)])
