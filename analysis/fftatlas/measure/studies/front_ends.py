"""The real peak of one call in CuPy, PyTorch and JAX, and the memory that lies outside their allocators."""

import datetime
import importlib.util
import math
import os
from dataclasses import asdict
from functools import partial
from random import Random

from fftatlas.layout import layout_of
from fftatlas.ledger.footprint import HOLES, footprint
from fftatlas.ledger.front_ends import NVMATH
from fftatlas.ledger.sizing import batch_axis, max_batch
from fftatlas.lengths import next_smooth
from fftatlas.libraries import open_library
from fftatlas.libraries.cuda import CudaDevice
from fftatlas.libraries.timer import Timer
from fftatlas.measure.shapes import batched, log_uniform
from fftatlas.measure.studies.allocators import open_front_end
from fftatlas.measure.studies.running import Job, in_fresh_processes
from fftatlas.records.catalog import list_targets
from fftatlas.records.rows import Case
from fftatlas.records.studies import Record
from fftatlas.transform import REAL_DTYPE, Transform, input_dtype
from fftatlas.units import GIB, MIB

# Processes, and calls in each. JAX and nvmath compile for each shape, so they get more processes.
_SHARES = {"cupy": (2, 100), NVMATH: (4, 50), "torch": (2, 120), "jax": (6, 22), "jax-jit": (4, 24)}
_MODULES = {NVMATH: "cupy.fft._fft_nvmath", "jax-jit": "jax"}
_BYTES_A_PROCESS = 5 * GIB
_SIZED_CALLS = 8


def random_call(random: Random, front_end: str) -> Transform:
    """Any function over any axes of a 1-D to 4-D array of 16 to 64 MiB."""
    kind, precision = random.choice(("c2c", "c2c", "r2c", "c2r")), random.choice(("single", "double"))
    dtype = REAL_DTYPE[precision] if kind == "c2c" and random.random() < 0.3 else input_dtype(kind, precision)
    ndim = random.choice((1, 2, 2, 3, 3, 3, 3, 4, 4))
    axes = random.sample(range(ndim), random.randint(1, ndim))
    if random.random() < 0.85:
        axes = sorted(axes) if random.random() < 0.6 else list(range(ndim - len(axes), ndim))
    inplace = front_end == "cupy" and random.random() < 0.2
    order = "F" if front_end in ("cupy", NVMATH, "torch") and random.random() < 0.1 else "C"
    smooth = random.random() < 0.7
    while True:
        sides = [log_uniform(random, 4, 2**23 if ndim == 1 else 8192) for _ in range(ndim)]
        sides = [next_smooth(side) if smooth and axis in axes else side for axis, side in enumerate(sides)]
        if math.prod(sides) <= 2**24:
            t = Transform(sides, dtype, axes, kind, inplace, order)
            if 16 * MIB <= t.array_bytes <= 64 * MIB:
                return t


def _peaks(name: str, device: int, calls: int, seed: str) -> list[Record]:
    front_end = open_front_end(name, device, _BYTES_A_PROCESS * 9 // 10 if name.startswith("jax") else None)
    card = CudaDevice(device)

    def outside_bytes() -> int | None:
        held = card.process_bytes()
        return None if held is None else held - front_end.reserved_bytes()

    common: Record = {"front_end": name, "version": front_end.version}
    records = [common | {"part": "context", "outside_bytes": outside_bytes()}]
    random = Random(seed)
    for _ in range(calls):
        t, inverse = random_call(random, name), random.random() < 0.5
        try:
            outcome: Record = {"peak_bytes": front_end.peak_bytes(t, inverse), "outside_bytes": outside_bytes()}
            outcome["reserved_bytes"] = front_end.reserved_bytes()
        except Exception as error:  # Each front end has its own ways to fail, and a failure is a result.
            outcome = {"reason": f"{type(error).__name__}: {error}"[:200]}
        records.append(common | {"part": "call", "inverse": inverse} | asdict(t) | outcome)
    return records


def _raw(device: int) -> list[Record]:
    """Alone on the card, so that its free memory tells what the context, the library and each plan take."""
    library, card = open_library("cufft", device), CudaDevice(device)
    common: Record = {"front_end": "raw", "version": library.describe().library_version}
    with card.current():

        def used() -> int:
            return int(card.properties["totalGlobalMem"]) - card.free_bytes()

        records = [common | {"part": "context", "outside_bytes": card.process_bytes()}]
        records.append(common | {"part": "card", "outside_bytes": used()})
        plans, shapes = [], [(512,), (720,), (701,), (8191,), (1000, 1000), (600, 768, 768), (2623, 2271), (2**20,)]
        shapes += [(10**7,), (2**26,), (3**16,), (100_003,), (1_000_003,), (10_000_019,), (20_000_038,)]
        for lengths in shapes:
            for kind, precision in (("c2c", "single"), ("c2c", "double"), ("r2c", "double"), ("c2r", "single")):
                t, before = batched(kind, precision, lengths, 2), used()
                plans.append(library.plan(layout_of(t)))
                records.append(common | {"part": "plan", "outside_bytes": used() - before} | asdict(t))
                if max(lengths) > 8192:
                    plans.pop().close()
        for plan in plans:
            plan.close()
        timer, random = Timer(library), Random("raw")
        for _ in range(40):
            t = random_call(random, "raw")
            timer.measure(Case("raw", t), timed=True)
            timer.close()
            records.append(common | {"part": "call", "outside_bytes": card.process_bytes()} | asdict(t))
    return records


def _sized_call(name: str, device: int, t: Transform, on: str, limit_bytes: int) -> list[Record]:
    """Runs a call that `max_batch` sized, with the allocator capped at what the ledger leaves for it."""
    front_end = open_front_end(name, device, limit_bytes)
    record: Record = {"front_end": name, "version": front_end.version, "part": "sized", "on": on} | asdict(t)
    try:
        record["peak_bytes"] = front_end.peak_bytes(t)
    except Exception as error:
        record["reason"] = f"{type(error).__name__}: {error}"[:200]
    return [record | {"limit_bytes": _BYTES_A_PROCESS, "process_bytes": CudaDevice(device).process_bytes()}]


def _sized_calls(device: int, on: str, names: list[str], seed: str) -> list[Job]:
    random, jobs = Random(seed), list[Job]()
    for name in names * _SIZED_CALLS:
        while batch_axis(t := random_call(random, name)) is None:
            pass
        asked = "cupy" if name == NVMATH else name
        batch = max_batch(t, on, front_end=asked, memory=_BYTES_A_PROCESS)
        t = t.reshaped(tuple(batch if axis == batch_axis(t) else side for axis, side in enumerate(t.shape)))
        rows = footprint(t, on, front_end=asked).rows
        limit = _BYTES_A_PROCESS - sum(row.bytes or 0 for row in rows if not row.in_peak and row.name != HOLES)
        jobs.append(partial(_sized_call, name, device, t, on, limit))
    return jobs


def measure(device: int) -> list[Record]:
    """Front ends that are not installed are left out, and so are the sized calls on a card with no survey."""
    setup = open_library("cufft", device).describe()
    names = [name for name in _SHARES if importlib.util.find_spec(_MODULES.get(name, name))]
    seed = f"{setup.card} {datetime.datetime.now().isoformat()}"  # No run repeats the calls of another.
    jobs: list[Job] = [
        partial(_peaks, name, device, _SHARES[name][1], f"{name} {index} {seed}")
        for name in names
        for index in range(_SHARES[name][0])
    ]
    for target in [target for target in list_targets() if target.manifest.setup == setup][:1]:
        jobs += _sized_calls(device, target.name, names, seed)
    at_once = max(1, min(os.cpu_count() or 1, setup.memory_bytes // (_BYTES_A_PROCESS + GIB // 2), 16))
    return in_fresh_processes([partial(_raw, device)]) + in_fresh_processes(jobs, at_once)
