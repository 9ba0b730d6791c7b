"""The one timer. Surveys and the live card both measure through it."""

import itertools
import statistics
import time
from collections import deque
from collections.abc import Callable, Hashable

import numpy as np

from fftatlas.layout import layout_of
from fftatlas.libraries.protocol import Buffer, Library, Plan, RefusedError
from fftatlas.libraries.reference import TOLERANCE, Reference
from fftatlas.records.rows import Case, Row
from fftatlas.transform import REAL_DTYPE, Transform
from fftatlas.units import MIB, format_bytes

COPY_SWEEP = "copy"
"""A case of this sweep times a plain copy of its array."""
_NOISE_NUMBERS = 1_000_003  # A prime, so that tiling it does not make a sparse spectrum.
_KEPT_PLANS = 64  # Open plans keep their kernels loaded, which makes the next plan quicker.
_LONGEST_KEPT = 2**16  # A longer plan can hold gigabytes of tables.
_CHECKED_BYTES = MIB
_ALIGNMENT = 4096
_USABLE_SHARE = 0.85
_STEADY_FROM_SECONDS = 1e-4
_STEADY_SPREAD, _DISTURBED_SPREAD = 1.03, 1.25  # Median over least sample: to time again, and to flag.
_LARGE_BYTES, _LONG_SECONDS = 128 * MIB, 4e-4


def _spread(samples: list[float]) -> float:
    return statistics.median(samples) / min(samples) if min(samples) > _STEADY_FROM_SECONDS else 1


class Timer:
    """Measures cases one after another, inside `library.device.current()`, reusing one block of memory.

    `processes` is how many take turns to measure on the device. Any more make a time contended.
    """

    def __init__(self, library: Library, processes: int = 1) -> None:
        self._library, self._device, self._processes = library, library.device, processes
        self._arena: Buffer = None
        self._noise: dict[str, Buffer] = {}
        self._plans: deque[tuple[Hashable, Plan, float]] = deque()
        self._held: dict[Hashable, tuple[Plan, float]] = {}

    def close(self) -> None:
        self._close_plans(keep=0)
        while self._held:
            self._held.popitem()[1][0].close()
        self._arena = None
        self._noise.clear()

    def measure(self, case: Case, timed: bool) -> Row:
        """Plan the case and, if `timed`, run it. A failure is a row too."""
        row = Row(case)
        try:
            if case.sweep == COPY_SWEEP:
                return self._copy(row)
            plan, plan_seconds = self._plan(case.transform, keep=0 if timed else _KEPT_PLANS)
            row = Row(case, work_bytes=plan.work_bytes, plan_seconds=plan_seconds)
            return self._run(row, plan) if timed else row
        except RefusedError as error:
            return row._replace(status="refused", reason=str(error))
        except MemoryError as error:
            return row._replace(status="out_of_memory", reason=str(error))

    def hold(self, case: Case) -> Row:
        """Plan the case, and keep its plan for `measure` until `close`."""
        row = Row(case) if case.sweep == COPY_SWEEP else self.measure(case, timed=False)
        if self._plans:
            key, plan, seconds = self._plans.pop()
            self._held[key] = plan, seconds
        return row

    def _copy(self, row: Row) -> Row:
        source, target = self._buffers([row.case.transform.array_bytes] * 2)
        self.fill(source, "single")

        def copy() -> None:
            target[:] = source

        return row._replace(samples_seconds=self.sample(copy, 15), contended=self._is_crowded())

    def _is_crowded(self) -> bool:
        return self._device.has_other_users(self._processes)

    def _plan(self, transform: Transform, keep: int) -> tuple[Plan, float]:
        """The last plan again if it serves, or a new one that leaves `keep` older ones open."""
        layout = layout_of(transform)
        if reason := self._library.refusal(transform, layout):
            raise RefusedError(reason)
        key = self._library.plan_key(layout, transform.inplace)
        if key in self._held:
            return self._held[key]
        if not self._plans or self._plans[-1][0] != key:
            self._close_plans(keep if max(layout.lengths) <= _LONGEST_KEPT else 0)
            start = time.perf_counter()
            self._plans.append((key, self._library.plan(layout, transform.inplace), time.perf_counter() - start))
        return self._plans[-1][1:]

    def _close_plans(self, keep: int) -> None:
        while len(self._plans) > keep:
            self._plans.popleft()[1].close()

    def _run(self, row: Row, plan: Plan) -> Row:
        transform = row.case.transform
        size = transform.array_bytes
        source, target, work = self._buffers([size, 0 if transform.inplace else size, plan.work_bytes or 1])
        run = plan.bind(transform, source, source if transform.inplace else target, work)

        def refill() -> None:
            self.fill(source, transform.precision)

        # A run that overwrites its input scales it by sqrt(N), which only half precision cannot bear.
        overflows = transform.precision == "half" and (transform.inplace or transform.kind == "c2r")
        crowded = self._is_crowded()
        for _attempt in range(3):
            refill()
            if size >= _LARGE_BYTES and not overflows:
                samples = self._sample_large(run, refill)
            else:
                samples = self.sample(run, 5 if size < 32 * MIB else 2, refill if overflows else None)
            if _spread(samples) < _STEADY_SPREAD:
                break
        contended = crowded or _spread(samples) > _DISTURBED_SPREAD or self._is_crowded()
        row = row._replace(samples_seconds=samples, contended=contended)
        if size > _CHECKED_BYTES or transform.order != "C":
            return row
        reference = Reference(transform)
        self._device.upload(source[: reference.input.size], reference.input)
        error = reference.relative_error(self._device.download(run()))
        if error < TOLERANCE[transform.precision]:
            return row._replace(check_error=error)
        return row._replace(check_error=error, status="wrong", reason="the output differs from NumPy's")

    def _span(self, run: Callable[[], object]) -> tuple[object, object]:
        start = self._device.mark()
        run()
        return start, self._device.mark()

    def sample(self, run: Callable[[], object], repeats: int, before: Callable[[], None] | None = None) -> list[float]:
        """Seconds of runs that follow a warm-up back to back."""
        mark = self._device.mark
        run()
        if before is None:
            marks = [mark()]
            for _ in range(repeats):
                run()
                marks.append(mark())
            spans = list(itertools.pairwise(marks))
        else:
            spans = []
            for _ in range(repeats):
                before()
                spans.append(self._span(run))
        return [self._device.seconds_between(*span) for span in spans]

    def _sample_large(self, run: Callable[[], object], refill: Callable[[], None]) -> list[float]:
        """Two samples after a warm-up, or one if the run is long and its warm-up took the same."""
        seconds = self._device.seconds_between
        warm_up, first = self._span(run), self._span(run)
        if seconds(*warm_up) >= _LONG_SECONDS:  # Known while the first sample is still running.
            if _spread([seconds(*warm_up), seconds(*first)]) < _STEADY_SPREAD:
                return [seconds(*first)]
            refill()  # Keeps the card busy, so that the wait for a launch is not timed.
        second = self._span(run)
        return [seconds(*first), seconds(*second)]

    def _buffers(self, sizes: list[int]) -> list[Buffer]:
        edges = [0, *itertools.accumulate(-(-size // _ALIGNMENT) * _ALIGNMENT for size in sizes)]
        held = 0 if self._arena is None else self._arena.size
        if edges[-1] > held:
            usable = int((self._device.free_bytes() + held) * _USABLE_SHARE)
            if edges[-1] > usable:
                raise MemoryError(f"timing needs {format_bytes(edges[-1])}, and {format_bytes(usable)} can be used")
            self._arena = None  # Freed before its successor is made.
            self._arena = self._device.allocate(min(max(edges[-1], 2 * held), usable))
        return [self._arena[start:end] for start, end in itertools.pairwise(edges)]

    def fill(self, buffer: Buffer, precision: str) -> None:
        """Random numbers: one block, doubled until the buffer is full."""
        if precision not in self._noise:
            numbers = np.random.default_rng(0).standard_normal(_NOISE_NUMBERS) / 64
            content = numbers.astype(REAL_DTYPE[precision]).view(np.uint8)
            self._noise[precision] = self._device.allocate(content.size)
            self._device.upload(self._noise[precision], content)
        noise = self._noise[precision]
        filled = min(noise.size, buffer.size)
        buffer[:filled] = noise[:filled]
        while filled < buffer.size:
            count = min(filled, buffer.size - filled)
            buffer[filled : filled + count] = buffer[:count]
            filled += count
