"""Measuring in child processes, so that a hang or a crash costs one case and not the run."""

import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple

from fftatlas.errors import AtlasError
from fftatlas.libraries.protocol import Library
from fftatlas.libraries.timer import Timer
from fftatlas.records.files import user_cache
from fftatlas.records.rows import Case, Row

Opener = Callable[[], Library]
"""Opens the library in a child, so it must pickle."""

_CASES_A_MESSAGE = 16
_SHAPES_A_TURN = 64
_START_SECONDS = 120.0
_MOST_FAILURES_IN_A_ROW = 8


_Queue = deque[list[Case]]


class _Step(NamedTuple):
    """What a worker does with the cases of a message."""

    timed: bool = False
    holds: bool = False
    """It only plans them, and keeps the plans."""
    closes: bool = False
    """It frees all that it holds before its last answer."""


def kernel_cache() -> Path:
    """The driver's cache, through which planners and the timer share compiled kernels."""
    return Path(os.environ.get("CUDA_CACHE_PATH", user_cache() / "kernels"))


def _serve(connection: Connection, opener: Opener, processes: int) -> None:
    """Send None when ready, then a row for each case; or an error's text, and stop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    os.environ["CUDA_CACHE_PATH"] = str(kernel_cache())
    os.environ.setdefault("CUDA_CACHE_MAXSIZE", str(2**32 - 1))  # So that it holds them all.
    os.environ.setdefault("ROCFFT_RTC_CACHE_PATH", str(user_cache() / "rocfft-kernels.db"))
    try:
        library = opener()
        with library.device.current():
            timer = Timer(library, processes)
            connection.send(None)
            while True:
                cases, step = connection.recv()
                for case in cases:
                    row = timer.hold(case) if step.holds else timer.measure(case, step.timed)
                    if step.closes and case is cases[-1]:
                        timer.close()
                    connection.send(row)
    except Exception as error:
        with suppress(OSError):
            connection.send(" ".join(f"{type(error).__name__}: {error}".split())[:200])


class _Worker:
    def __init__(self, opener: Opener, processes: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, opener, processes), daemon=True)
        self._process.start()
        far_end.close()
        self.ready = False
        self.pending: deque[Case] = deque()
        self.queue: _Queue = deque()
        """Where the pending cases came from."""
        self.deadline = time.monotonic() + _START_SECONDS

    def receive(self) -> Row | str | None:
        try:
            message: Row | str | None = self.connection.recv()
        except (EOFError, OSError):
            self._process.join(5)
            return f"the process ended with exit code {self._process.exitcode}"
        return message

    def take(self, queue: _Queue, step: _Step) -> None:
        self.queue, self.pending = queue, deque(queue.popleft())
        with suppress(OSError):  # A dead child shows at the next receive.
            self.connection.send((list(self.pending), step))

    def stop(self) -> None:
        self._process.kill()
        self.connection.close()

    def join(self) -> None:
        self._process.join(30)


class _Pool:
    def __init__(self, opener: Opener, processes: int, patience_seconds: float) -> None:
        self._start = partial(_Worker, opener, processes)
        self._workers = [self._start() for _ in range(processes)]
        self._patience_seconds, self._failures = patience_seconds, 0

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        for worker in self._workers:
            worker.join()

    def run(self, step: _Step, queues: Sequence[Sequence[_Queue]], settle: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row, and which worker gave it. A worker takes from the first of its own `queues` that is not empty.

        With `settle`, it does not end while a worker is still starting.
        """
        workers = self._workers
        while True:
            for worker, mine in zip(workers, queues, strict=True):
                if worker.ready and not worker.pending and (queue := next(filter(None, mine), None)):
                    worker.take(queue, step)
                    worker.deadline = time.monotonic() + self._patience_seconds
            if not (any(map(any, queues)) or any(each.pending or (settle and not each.ready) for each in workers)):
                return
            patience = min(min(worker.deadline for worker in workers) - time.monotonic(), self._patience_seconds)
            heard = wait([worker.connection for worker in workers], max(0.0, patience))
            for index, worker in enumerate(workers):
                hung = worker.connection not in heard
                if (not hung or time.monotonic() >= worker.deadline) and (row := self._hear(index, hung)):
                    yield index, row

    def _hear(self, index: int, hung: bool) -> Row | None:
        worker = self._workers[index]
        message = f"no answer in {self._patience_seconds:g} s" if hung else worker.receive()
        if not isinstance(message, str):
            worker.ready = True
            if message is not None:
                worker.pending.popleft()
                self._failures = 0
            worker.deadline = time.monotonic() + self._patience_seconds if worker.pending else float("inf")
            return message
        self._failures += 1
        if not worker.ready or self._failures > _MOST_FAILURES_IN_A_ROW:
            raise AtlasError(f"cannot measure ({message}); fix that, then survey again to resume")
        worker.stop()
        worker.join()
        self._workers[index] = self._start()
        if not worker.pending:
            return None
        lost, *rest = worker.pending
        worker.queue.extendleft([rest] if rest else [])
        return Row(lost, "hung" if hung else "crashed", message)


def _in_messages(cases: Sequence[Case]) -> _Queue:
    return deque(list(cases[start : start + _CASES_A_MESSAGE]) for start in range(0, len(cases), _CASES_A_MESSAGE))


def measure_cases(
    cases: Sequence[Case],
    opener: Opener,
    timed: bool,
    processes: int = 1,
    for_one: Sequence[Case] = (),
    patience_seconds: float = 60.0,
) -> Iterator[Row]:
    """One row a case, each as soon as it is known. One process takes all of `for_one`, beside the others."""
    shared, reserved = _in_messages(cases), _in_messages(for_one)
    processes = min(processes, -(-(len(cases) + len(for_one)) // _CASES_A_MESSAGE))
    queues = [(shared,) if index else (reserved, shared) for index in range(processes)]
    with closing(_Pool(opener, processes, patience_seconds)) as pool:
        yield from (row for _, row in pool.run(_Step(timed), queues))


def _by_shape(cases: Iterable[Case]) -> _Queue:
    """Neighbours of one shape stay together, since they may share a plan."""
    groups = groupby(cases, lambda case: (case.transform.shape, case.transform.precision))
    return deque(list(group) for _, group in groups)


def measure_in_turns(
    cases: Sequence[Case], opener: Opener, timed: bool, processes: int, room_bytes: int, patience_seconds: float = 60.0
) -> Iterator[Row]:
    """For plans that are slow to compile. All processes plan at once; then each times its own while the others wait.

    A round of planning ends early once the plans hold work areas of `room_bytes`.
    """
    waiting = _by_shape(cases)
    processes = min(processes, len(waiting))
    with closing(_Pool(opener, processes, patience_seconds)) as pool:
        while waiting:
            batch = deque(waiting.popleft() for _ in range(min(len(waiting), _SHAPES_A_TURN * processes)))
            held: list[list[Case]] = [[] for _ in range(processes)]
            held_bytes = 0
            for index, row in pool.run(_Step(holds=True), [[batch]] * processes, settle=True):
                if row.status in ("ok", "out_of_memory"):  # A turn leaves more memory.
                    held[index].append(row.case)
                else:
                    if row.status != "refused":  # The worker was lost, with its plans.
                        waiting.extendleft(reversed(_by_shape(held[index])))
                        held[index].clear()
                    yield row
                held_bytes += row.work_bytes or 0
                while batch and held_bytes > room_bytes:
                    waiting.appendleft(batch.pop())
            for index in (index for index in range(processes) if held[index]):
                turn = deque([held[index]])
                queues = [[turn] * (other == index) for other in range(processes)]
                for _, row in pool.run(_Step(timed, closes=True), queues, settle=True):
                    if turn:  # Likewise.
                        waiting.extendleft(reversed(_by_shape(turn.pop())))
                    yield row
