"""A batch of 1-D convolutions by three routes: cuFFT around a multiply, cuFFT with a callback, and one fused kernel."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fftatlas.gpu import SpectralStep
from fftatlas.gpu.compiler import compile_callback
from fftatlas.layout import layout_of
from fftatlas.libraries.cufft import Callback, Cufft
from fftatlas.libraries.protocol import RefusedError
from fftatlas.libraries.timer import Timer
from fftatlas.records.studies import Record
from fftatlas.transform import Transform
from fftatlas.units import GIB

LENGTHS = (128, 512, 720, 1024, 3000, 4096)
DTYPES = ("complex64", "complex128")


def _with_callback(library: Cufft, t: Transform, kernel: Any, x: Any, plans: ExitStack) -> Callable[[], object]:
    """The inverse multiplies as it loads."""
    from fftatlas.gpu.passes import architecture

    load = Callback(b"load_product", compile_callback(architecture(), t.precision, t.shape[1]), kernel.data.ptr)
    forward, inverse = (plans.enter_context(closing(library.plan(layout_of(t), load=each))) for each in (None, load))
    work = library.device.allocate(max(forward.work_bytes, inverse.work_bytes, 1))
    return lambda: (forward.bind(t, x, x, work)(), inverse.bind(t, x, x, work, inverse=True)())


def _routes(library: Cufft, timer: Timer, t: Transform, plans: ExitStack) -> list[Record]:
    import cupy

    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(t.shape[1])).astype(t.dtype)
    x, kernel, records = cupy.empty(t.shape, t.dtype), cupy.array(phases), list[Record]()
    for route in ("plain", "callback", "fused"):
        timer.fill(x.reshape(-1).view("uint8"), t.precision)
        expected = np.fft.ifft(np.fft.fft(x[-8:].get().astype("complex128")) * phases)
        if route == "callback":
            try:
                run = _with_callback(library, t, kernel, x, plans)
            except RefusedError as refusal:  # A failure is a result.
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
                with ExitStack() as plans:
                    found = _routes(library, timer, t, plans)
                records += [case | each | {"contended": library.device.has_other_users()} for each in found]
    return records


def rates(rows: pd.DataFrame) -> pd.DataFrame:
    """A pass takes as long as a copy. The operations are those of two transforms, at 5 N log2 N each."""
    copies = rows.query("route == 'copy'").set_index(["dtype", "length"])["seconds"].rename("copy_seconds")
    ran = rows.query("route != 'copy'").dropna(subset="seconds").join(copies, on=["dtype", "length"])
    operations = 2 * 5 * ran["length"] * np.log2(ran["length"]) * ran["batch"]
    return ran.assign(passes=ran["seconds"] / ran["copy_seconds"], gflops=operations / ran["seconds"] / 1e9)
