"""A batch of 1-D convolutions by three routes: cuFFT around a multiply, cuFFT with a callback, and one fused kernel."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fftatlas.gpu import SpectralStep
from fftatlas.gpu.compiler import source
from fftatlas.gpu.tiles import C_TYPE
from fftatlas.libraries.cufft import Cufft
from fftatlas.libraries.timer import Timer
from fftatlas.records.studies import Record
from fftatlas.transform import Transform
from fftatlas.units import GIB

LENGTHS = (128, 512, 720, 1024, 3000, 4096)
DTYPES = ("complex64", "complex128")


def _with_callback(t: Transform, kernel: Any, x: Any) -> Callable[[], object]:
    """The inverse multiplies as it loads. CuPy links the callback into the plan that it caches."""
    import cupy

    code = f"#define REAL {C_TYPE[t.precision]}\n#define CALLBACK_LENGTH {t.shape[1]}\n{source()}"
    callback = {"cb_load": code, "cb_load_name": "load_product", "cb_load_data": kernel.data, "cb_ver": "jit"}
    cache = cupy.fft.config.get_plan_cache()
    cache.clear()
    with cupy.fft.config.set_cufft_callbacks(**callback):
        cupy.fft.ifft(x)
    ((_, cached),) = cache
    inverse = cached.plan
    forward = cupy.cuda.cufft.Plan1d(t.shape[1], inverse.fft_type, t.shape[0])
    cache.clear()

    def run() -> None:
        forward.fft(x, x, cupy.cuda.cufft.CUFFT_FORWARD)
        inverse.fft(x, x, cupy.cuda.cufft.CUFFT_INVERSE)

    return run


def _routes(timer: Timer, t: Transform) -> list[Record]:
    import cupy

    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(t.shape[1])).astype(t.dtype)
    x, kernel, records = cupy.empty(t.shape, t.dtype), cupy.array(phases), list[Record]()
    for route in ("plain", "callback", "fused"):
        timer.fill(x.reshape(-1).view("uint8"), t.precision)
        expected = np.fft.ifft(np.fft.fft(x[-8:].get().astype("complex128")) * phases)
        if route == "callback":
            try:
                run = _with_callback(t, kernel, x)
            except cupy.cuda.cufft.CuFFTError as refusal:  # A failure is a result.
                records.append({"route": route, "failure": str(refusal)})
                continue
        else:
            run = partial(SpectralStep(t.shape, t.dtype, kernel, t.axes, route), x)
        run()
        error = np.linalg.norm(x[-8:].get() - expected) / np.linalg.norm(expected)
        records.append({"route": route, "error": float(error), "samples_seconds": timer.sample(run, 7)})
    copy = partial(cupy.empty_like(x).data.copy_from_device_async, x.data, x.nbytes)
    return [*records, {"route": "copy", "samples_seconds": timer.sample(copy, 7)}]


def measure(device: int) -> list[Record]:
    library, records = Cufft(device), []
    timer = Timer(library)
    with library.device.current():
        for dtype in DTYPES:
            for length in LENGTHS:
                t = Transform((math.ceil(GIB / Transform(length, dtype).array_bytes), length), dtype, axes=1)
                case = {"dtype": dtype, "length": length, "batch": t.shape[0]}
                records += [case | each | {"contended": library.device.has_other_users()} for each in _routes(timer, t)]
    return records


def rates(rows: pd.DataFrame) -> pd.DataFrame:
    """A pass takes as long as a copy. The operations are those of two transforms, at 5 N log2 N each."""
    copies = rows.query("route == 'copy'").set_index(["dtype", "length"])["seconds"].rename("copy_seconds")
    ran = rows.query("route != 'copy'").dropna(subset="seconds").join(copies, on=["dtype", "length"])
    operations = 2 * 5 * ran["length"] * np.log2(ran["length"]) * ran["batch"]
    return ran.assign(passes=ran["seconds"] / ran["copy_seconds"], gflops=operations / ran["seconds"] / 1e9)
