"""SpectralStep beside plain CuPy, PyTorch and jitted JAX, on random requests. It needs a card of 80 GB or more.

The peers run each request at CuPy's `next_fast_len`. SpectralStep runs it there, and at the size that `advise` gives
for a step, so run step_passes.ipynb first on a card that has no such study.
The study `step_speed` is stored again after each request, so a run that is killed keeps what it has.

With --rough, each request runs at its own sides instead, beside CuPy alone, and the study is `step_rough`.
With --requests 0, only the two of 600 x 768 x 768 run, and the study is `step_example`.
"""

import argparse
import math
import os
import random
import secrets
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import fftatlas as fa
from fftatlas.lengths import next_smooth
from fftatlas.libraries import open_library
from fftatlas.measure.studies import StudySettings, run_study
from fftatlas.units import MIB

SIDES = {2: (300, 3000), 3: (200, 800)}
SAMPLES, SAMPLE_SECONDS = 3, 0.01


def requests(seed, count):
    """Ranks and precisions take turns, so that any first few are a fair share."""
    draw = random.Random(seed)
    yield from (fa.Transform((600, 768, 768), "complex128", axes, inplace=True) for axes in ((1, 2), (0, 1, 2)))
    for index in range(count):
        rank, dtype = 2 + index % 2, ("complex64", "complex128")[index // 2 % 2]
        sides = [draw.randint(*SIDES[rank]) for _ in range(rank)]
        batch = math.ceil(256 * MIB * 4 ** draw.random() / fa.Transform(sides, dtype).array_bytes)
        yield fa.Transform((batch, *sides), dtype, range(1, rank + 1), inplace=True)


def sizes(request, on, rough):
    if rough:
        return {"asked": request}
    smooth = tuple(next_smooth(side) if axis in request.axes else side for axis, side in enumerate(request.shape))
    return {"peers": request.reshaped(smooth), "advised": fa.advise(request, on=on, workload="step")[0].transform}


class Problem:
    """Noise, and a kernel that shifts it along every transformed axis. So the exact answer is known."""

    def __init__(self, t):
        import cupy

        self.t, self.shifts = t, [t.shape[axis] // 3 + 1 for axis in t.axes]
        whole = math.prod(t.shape[axis] for axis in t.axes)
        turns = cupy.ix_(
            *(cupy.arange(t.shape[a]) * (s * whole // t.shape[a]) for a, s in zip(t.axes, self.shifts, strict=True))
        )
        body = (
            "double s, c; sincospi(2.0 * (whole / 2 - (i0 + i1 + i2 + whole / 2) % whole) / whole, &s, &c); k = T(c, s)"
        )
        self.kernel = cupy.empty([t.shape[axis] for axis in t.axes], t.dtype)
        phase = cupy.ElementwiseKernel("int64 i0, int64 i1, int64 i2, int64 whole", "T k", body)
        phase(*(*turns, 0)[:3], whole, self.kernel)
        real = self.kernel.real.dtype
        self.x = cupy.random.standard_normal(2 * math.prod(t.shape), dtype=real).view(t.dtype).reshape(t.shape)
        self.exact = cupy.roll(self.x, self.shifts, t.axes)

    def error(self, result):
        import cupy

        squares = cupy.ElementwiseKernel(
            "T a, T b", "float64 d", "T e = a - b; d = e.real() * e.real() + e.imag() * e.imag()"
        )
        return math.sqrt(float(squares(result, self.exact).sum() / squares(self.exact, self.exact.dtype.type(0)).sum()))


def samples_of(run, wait):
    """By the wall clock, which is the same for every library, over calls that follow each other with no wait."""

    def seconds(calls):
        start = time.perf_counter()
        for _ in range(calls - 1):
            run()
        wait(run())
        return (time.perf_counter() - start) / calls

    calls = math.ceil(SAMPLE_SECONDS / seconds(1))
    return [seconds(calls) for _ in range(SAMPLES)]


def synchronize(_=None):
    import cupy

    cupy.cuda.Device().synchronize()


def release():
    """The card's free bytes, once CuPy has given back what it can."""
    import cupy

    cupy.fft.config.get_plan_cache().clear()
    cupy.get_default_memory_pool().free_all_blocks()
    return cupy.cuda.runtime.memGetInfo()[0]


def with_cupy(p):
    import cupy

    def run():
        return cupy.fft.ifftn(cupy.fft.fftn(p.x, axes=p.t.axes) * p.kernel, axes=p.t.axes)

    pool = cupy.get_default_memory_pool()
    before = pool.total_bytes()
    result = run()
    found = {"extra_bytes": pool.total_bytes() - before, "error": p.error(result)}
    del result
    return found | {"version": cupy.__version__, "samples_seconds": samples_of(run, synchronize)}


def with_torch(p):
    import cupy
    import torch

    x, kernel = torch.from_dlpack(p.x), torch.from_dlpack(p.kernel)

    def run():
        return torch.fft.ifftn(torch.fft.fftn(x, dim=p.t.axes) * kernel, dim=p.t.axes)

    try:
        torch.cuda.reset_peak_memory_stats()
        found = {"error": p.error(cupy.from_dlpack(run())), "extra_bytes": torch.cuda.max_memory_allocated()}
        return found | {"version": str(torch.__version__), "samples_seconds": samples_of(run, synchronize)}
    finally:
        torch.cuda.empty_cache()


def compile_jax(t):
    import jax

    def step(x, kernel):
        return jax.numpy.fft.ifftn(jax.numpy.fft.fftn(x, axes=t.axes) * kernel, axes=t.axes)

    shapes = t.shape, tuple(t.shape[axis] for axis in t.axes)
    return jax.jit(step).lower(*(jax.ShapeDtypeStruct(shape, t.dtype) for shape in shapes)).compile()


def with_jax(compiled, p):
    import cupy
    import jax

    run = partial(compiled.result(), jax.dlpack.from_dlpack(p.x), jax.dlpack.from_dlpack(p.kernel))
    error = p.error(cupy.from_dlpack(run().block_until_ready()))
    return {"error": error, "version": jax.__version__, "samples_seconds": samples_of(run, jax.block_until_ready)}


def with_step(route, p):
    """Its extra bytes are all that the card lost to it, with every kernel that was tried and cuFFT's tables."""
    x = p.x.copy()
    free, start = release(), time.perf_counter()
    step = fa.gpu.SpectralStep(p.t.shape, p.t.dtype, p.kernel, p.t.axes, route=route)
    found = {"setup_seconds": time.perf_counter() - start, "route": str(step.route), "note": step.note}
    synchronize(step(x))
    found |= {"work_bytes": step.work_bytes, "extra_bytes": free - open_library("cufft").device.free_bytes()}
    return found | {"error": p.error(x), "samples_seconds": samples_of(partial(step, x), synchronize)}


def with_copy(p):
    return {
        "samples_seconds": samples_of(partial(p.exact.data.copy_from_device_async, p.x.data, p.x.nbytes), synchronize)
    }


def measure(request, chosen, jitted, device):
    step = {"step": partial(with_step, "fastest")}
    steps = {"plain": partial(with_step, "plain")} | step
    peers = {"cupy": with_cupy, "torch": with_torch, "jax": partial(with_jax, jitted)}
    methods = {"peers": peers | steps, "advised": step, "asked": {"cupy": with_cupy} | steps}
    for size, t in chosen.items():
        release()  # Or the new arrays would split the pool's old blocks, whose rest would then hide a peer's memory.
        problem = Problem(t)
        for method, run in (methods[size] | {"copy": with_copy}).items():  # The copy spoils the exact answer.
            record = {"request": request.shape, "axes": t.axes, "dtype": t.dtype, "size": size, "shape": t.shape}
            synchronize(release())
            try:
                record |= run(problem)
            except Exception as error:  # A failure is a result.
                record["failure"] = f"{type(error).__name__}: {error}"[:300]
            yield record | {"method": method, "array_bytes": t.array_bytes, "contended": device.has_other_users()}
        del problem


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbits(31), help="fresh by default")
    parser.add_argument("--requests", type=int, default=24, help="beside the two of 600 x 768 x 768")
    parser.add_argument("--on", help="the target that advises the sizes; this card by default")
    parser.add_argument("--rough", action="store_true", help="pad nothing; install pyvkfft to have it tried")
    options = parser.parse_args()
    device = open_library("cufft").device
    os.environ.update(JAX_ENABLE_X64="1", XLA_PYTHON_CLIENT_MEM_FRACTION="0.33")  # JAX never gives its pool back.
    asked = list(requests(options.seed, options.requests))[2 * options.rough :]  # The first two are smooth.
    cases = [(request, sizes(request, options.on, options.rough)) for request in asked]
    jitted = [None] * len(cases)
    if not options.rough:
        with ThreadPoolExecutor(8) as threads:
            threads.submit(__import__, "jax").exception()
            jitted = [threads.submit(compile_jax, chosen["peers"]) for _, chosen in cases]
    name, records = "step_rough" if options.rough else "step_speed" if options.requests else "step_example", []
    for (request, chosen), compiled in zip(cases, jitted, strict=True):
        found = [record | {"seed": options.seed} for record in measure(request, chosen, compiled, device)]
        records += found
        run_study(name, StudySettings(), lambda _: records)  # noqa: B023
        times = (
            f"{each['method']} {each.get('failure') or format(1e3 * statistics.median(each['samples_seconds']), '.2f')}"
            for each in found
        )
        print(f"{request}, in ms: {', '.join(times)}", flush=True)


if __name__ == "__main__":
    main()
