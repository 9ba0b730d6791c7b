"""CuPy's plan classes, subclassed so that their work area is the card's shared one."""

import threading
import warnings
import weakref
from functools import partial
from typing import Any

import cupy
from cupy.cuda import cufft
from cupy.fft import _fft

from fftatlas.gpu.area import Area

_areas: weakref.WeakValueDictionary[int, Area] = weakref.WeakValueDictionary()
_areas_lock = threading.Lock()


def _current_area() -> Area:
    device = cupy.cuda.Device().id
    with _areas_lock:
        return _areas.get(device) or _areas.setdefault(device, Area(device))


def _sharing_class(original: Any) -> type:
    class LikeOriginal(type):
        def __instancecheck__(cls, instance: object) -> bool:
            """CuPy checks plans against the class that this one stands in for, older plans too."""
            return isinstance(instance, original)

    class SharingPlan(original, metaclass=LikeOriginal):  # type: ignore[misc]
        shared_area: Area | None = None
        own_area: Any = None

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            if kwargs.get("devices") is not None:  # A multi-GPU plan keeps its own areas.
                super().__init__(*args, **kwargs)
                return
            allocate, sizes = cupy.cuda.get_allocator(), []

            def note_size(size: int) -> Any:
                sizes.append(size)
                return allocate(min(size, 1))

            with cupy.cuda.using_allocator(note_size):
                super().__init__(*args, **kwargs)
            if any(sizes):
                area = _current_area()
                area.admit(self, max(sizes), allocate)
                self.shared_area = area

        @classmethod
        def _create(cls, *args: Any, **kwargs: Any) -> Any:
            """How CuPy plans from 14.3. Its own always makes the original class."""
            return cls(*args, **kwargs)

        @property
        def work_area(self) -> Any:
            if self.shared_area is None:
                return super().work_area
            return self.shared_area.memory if self.own_area is None else self.own_area

        def fft(self, a: Any, out: Any, direction: int) -> None:
            if self.shared_area is None:
                super().fft(a, out, direction)
            else:
                self.shared_area.run(self, partial(super().fft, a, out, direction))

    SharingPlan.__name__ = SharingPlan.__qualname__ = original.__name__
    return SharingPlan


_ORIGINAL = {name: getattr(cufft, name) for name in ("Plan1d", "PlanNd", "XtPlanNd")}
_SHARING = {name: _sharing_class(original) for name, original in _ORIGINAL.items()}
_USE_NVMATH = getattr(_fft, "_use_nvmath", None)


def install(sharing: bool) -> None:
    """CuPy looks these names up each time that it plans."""
    for name, plan_class in (_SHARING if sharing else _ORIGINAL).items():
        setattr(cufft, name, plan_class)
    # From CuPy 14.3, `cupy.fft` goes through nvmath, whose plans would take a second area.
    _fft._use_nvmath = (lambda: False) if sharing else _USE_NVMATH
    warnings.filterwarnings("ignore", "Direct instantiation", DeprecationWarning, __name__)  # Of our subclasses.


def evict_private_areas() -> None:
    """Drop this thread's cached plans on the current card that hold an area of their own."""
    cache = cupy.fft.config.get_plan_cache()
    private = [key for key, node in cache if node.memsize and getattr(node.plan, "shared_area", None) is None]
    if private:
        cupy.cuda.Device().synchronize()
    for key in private:
        del cache[key]
