"""The bookkeeping of shared_work_area on two make-believe cards. test_gpu_sharing.py runs it on a real one."""

import sys
import warnings
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

import fftatlas.gpu


class Cards:
    """As much of CuPy 14.3 as sharing touches. `areas` maps each plan to the memory that cuFFT was told of."""

    def __init__(self):
        self.current, self.areas, self.allocator = 0, {}, self.allocate
        cards = self

        class Plan:
            def __init__(self, size):
                warnings.warn("Direct instantiation is deprecated", DeprecationWarning, stacklevel=2)
                self._init(size)

            @staticmethod
            def _create(size):
                plan = Plan.__new__(Plan)
                plan._init(size)
                return plan

            def _init(self, size):
                self.handle = object()
                cards.allocator(size)

            def fft(self, a, out, direction):
                out.append(cards.areas[self.handle])

        quiet = SimpleNamespace(record=lambda *_: None, synchronize=lambda: None)
        self.cuda = SimpleNamespace(
            cufft=SimpleNamespace(Plan1d=Plan, PlanNd=Plan, XtPlanNd=Plan),
            Device=lambda: SimpleNamespace(id=self.current),
            Event=lambda **_: quiet,
            alloc=self.allocate,
            get_allocator=lambda: self.allocator,
            using_allocator=self.using_allocator,
            get_current_stream=lambda: SimpleNamespace(is_capturing=lambda: False, wait_event=lambda _: None),
        )
        self.fft = SimpleNamespace(
            config=SimpleNamespace(get_plan_cache=list), _fft=SimpleNamespace(_use_nvmath=lambda: True)
        )

    def allocate(self, size):
        return SimpleNamespace(ptr=(self.current, size))

    @contextmanager
    def using_allocator(self, allocator):
        before, self.allocator = self.allocator, allocator
        yield
        self.allocator = before


@pytest.fixture
def cards(monkeypatch):
    cards = Cards()
    monkeypatch.setitem(sys.modules, "cupy", cards)
    monkeypatch.setitem(sys.modules, "cupy.cuda", cards.cuda)
    monkeypatch.setitem(sys.modules, "cupy.fft", cards.fft)
    monkeypatch.setattr("fftatlas.gpu.sharing.open_library", lambda name: None)
    monkeypatch.setattr(
        "fftatlas.libraries.cufft.Cufft", lambda _: SimpleNamespace(set_work_area=cards.areas.__setitem__)
    )

    def forget():
        for name in ("area", "plans"):
            sys.modules.pop(f"fftatlas.gpu.{name}", None)
            vars(fftatlas.gpu).pop(name, None)

    forget()
    yield cards
    forget()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("is_cupys_own", [False, True])
def test_each_card_has_an_area_the_size_of_its_own_largest_plan(cards, is_cupys_own):
    plans, used = [], []
    with fftatlas.gpu.shared_work_area():
        plan_class = cards.cuda.cufft.PlanNd
        for cards.current, size in ((0, 100), (1, 50), (0, 300), (1, 70), (0, 200)):
            plans.append(plan_class._create(size) if is_cupys_own else plan_class(size))
    for plan in plans:
        plan.fft(None, used, 1)
    assert used == [(0, 300), (1, 70), (0, 300), (1, 70), (0, 300)]


def test_nvmath_is_off_until_the_last_block_ends(cards):
    with fftatlas.gpu.shared_work_area():
        with fftatlas.gpu.shared_work_area():
            pass
        assert not cards.fft._fft._use_nvmath()
    assert cards.fft._fft._use_nvmath()


def test_cupy_is_left_as_it_was_when_the_block_fails(cards):
    original = cards.cuda.cufft.PlanNd
    with pytest.raises(KeyError), fftatlas.gpu.shared_work_area():
        raise KeyError
    assert cards.cuda.cufft.PlanNd is original


def test_with_no_gpu_the_block_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(fftatlas.NoGpuError, match="CuPy"), fftatlas.gpu.shared_work_area():
        pass
