"""shared_work_area."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fftatlas.libraries import open_library

_lock = threading.Lock()
_open_blocks: list[None] = []


@contextmanager
def shared_work_area() -> Iterator[None]:
    """CuPy plans made in this block hold one work area between them on each card, the size of the largest.

    It covers `cupy.fft`, `cupyx.scipy.fft` and explicit plans, in every thread. `cupy.fft` runs on CuPy's own
    plans here, not nvmath's, and results are bit for bit those of such plans. Transforms on different streams take
    turns with the area. Plans stay valid after the block, and the area is freed with the last of them. On entry,
    this thread's cached plans that hold an area of their own are dropped, to be planned again.
    """
    open_library("cufft")  # A clear error where there is no GPU.
    from fftatlas.gpu import plans

    plans.evict_private_areas()
    with _lock:
        _open_blocks.append(None)
        plans.install(sharing=True)
    try:
        yield
    finally:
        with _lock:
            _open_blocks.pop()
            if not _open_blocks:
                plans.install(sharing=False)
