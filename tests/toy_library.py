"""A library with made-up work areas and faults, for testing the survey's machinery with no GPU."""

import math
import os
import time
from dataclasses import replace

from fftatlas.lengths import roughness
from fftatlas.libraries.protocol import RefusedError
from fftatlas.libraries.scipy_fft import Host, ScipyFft, ScipyPlan
from fftatlas.measure.scope import Scope
from fftatlas.transform import REAL_BYTES
from fftatlas.units import KIB, MIB

TINY = Scope(probe_bytes=8 * KIB, largest_bytes=MIB, longest=12, full=False, random_shapes=1, seed="tiny")
HANGS, CRASHES, REFUSED, TOO_BIG, WRONG = 101, 103, 107, 109, 113


class _Backwards(ScipyPlan):
    def bind(self, *arguments):
        run = super().bind(*arguments)
        return lambda: run().conj()


class _Crowded(Host):
    def has_other_users(self, own=1):
        return True


class Toy(ScipyFft):
    """A length divisible by 3 takes one array. With `hidden`, so does every plan of rank 2 or more."""

    def __init__(self, card="Toy", crowded=False, hidden=False):
        self.device = _Crowded() if crowded else Host()
        self._card, self._hidden = card, hidden

    def describe(self):
        return replace(super().describe(), card=self._card, library="toy", library_version="1.0")

    def plan(self, layout, inplace=False):
        *outer, last = layout.lengths
        if last == HANGS:
            time.sleep(600)
        if last == CRASHES:
            os._exit(3)
        if last in (REFUSED, TOO_BIG):
            raise RefusedError("TOY_INVALID_SIZE") if last == REFUSED else MemoryError("TOY_ALLOC_FAILED")
        plan = _Backwards() if last == WRONG else ScipyPlan()
        costly = any(length % 3 == 0 for length in layout.lengths) or (self._hidden and bool(outer))
        reals = 2 * last if layout.kind == "c2c" else 2 * (last // 2 + 1)
        plan.work_bytes = costly * layout.batch * math.prod(outer) * reals * REAL_BYTES[layout.precision]
        return plan


class Clocked(ScipyFft, Host):
    """Its clock moves only by a law of each transform's size, times `slowness`, so no machine can disturb it."""

    def __init__(self, slowness=1.0, is_card=True):
        self.device, self._slowness, self._is_card, self._now = self, slowness, is_card, 0.0

    def describe(self):
        return replace(super().describe(), card="Clocked", l2_bytes=KIB if self._is_card else None)

    def mark(self):
        self._now += 1e-6 * self._slowness
        return self._now

    def plan(self, layout, inplace=False):
        return self

    work_bytes = None

    def bind(self, transform, *buffers):
        transformed = ScipyPlan().bind(transform, *buffers)
        passes = sum(math.log2(transform.shape[axis]) + roughness(transform.shape[axis]) for axis in transform.axes)

        def run():
            self._now += 1e-9 * transform.array_bytes * passes * self._slowness
            return transformed()

        return run

    def close(self):
        """It holds nothing."""


class Diarist(Toy):
    """Notes in a file which process plans, runs and closes each length. It crashes in running, not in planning."""

    def __init__(self, diary):
        super().__init__()
        self._diary = diary

    def plan(self, layout, inplace=False):
        def note(what):
            with self._diary.open("a") as file:
                print(os.getpid(), what, layout.lengths[-1], file=file)

        class Plan(ScipyPlan):
            work_bytes = 1

            def bind(self, *arguments):
                if layout.lengths[-1] == CRASHES:
                    os._exit(3)
                note("run")
                return super().bind(*arguments)

            def close(self):
                note("close")

        time.sleep(0.03)
        note("plan")
        return Plan()
