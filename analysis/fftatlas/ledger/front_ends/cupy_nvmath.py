"""`cupy.fft` from CuPy 14.3, which goes through nvmath. Modelled from their source, and from an H100's peaks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import batched

from fftatlas.ledger.front_ends import cupy
from fftatlas.ledger.trace import COPY, INPUT, Call, CannotRunError, Trace
from fftatlas.sources.cost import Cost

_SHORT_SIDE = 64  # The longest side at which a scaled plan was seen to take an area of its own is 51.


def _is_left_to_cupy(call: Call) -> bool:
    is_odd_c2r = call.kind == "c2r" and call.shape[call.axes[-1]] % 2 == 1
    return call.overwrites or is_odd_c2r or (call.kind != "c2c" and len(call.axes) > 3)


def needs_copy(call: Call, axes: Sequence[int]) -> bool:
    """A plan reaches the array as it lies if the batch has one stride, and a halved axis is the plan's innermost."""
    order = call.memory_order
    long = [axis for axis in order if call.shape[axis] > 1]
    batch = [at for at, axis in enumerate(long) if axis not in axes]
    is_split = bool(batch) and batch[-1] - batch[0] >= len(batch)
    return call.promotes or is_split or (call.kind != "c2c" and max(axes, key=order.index) != axes[-1])


def _price(trace: Trace, call: Call, axes: Sequence[int], copies: bool) -> Cost:
    """With no copy, nvmath reads strided and writes packed. No survey has such plans, so the costlier side counts."""
    costs = [trace.price(call.step(call.kind, axes))]
    if not copies:
        with suppress(CannotRunError):
            costs.append(trace.price(call.step(call.kind, axes, call.memory_order)))
    if call.kind != "r2c" and any(1 < call.shape[axis] < _SHORT_SIDE for axis in axes):
        # An inverse is scaled in a callback, with which a short side can take a whole complex array.
        costs.append(replace(costs[0], work_bytes=2 * call.real_bytes, work_basis="bound"))
    return max(costs, key=lambda cost: cost.work_bytes or 0)


def _steps(trace: Trace, call: Call) -> list[tuple[bool, Cost]]:
    """Three axes at a time, innermost first. nvmath chooses a result's layout, so a later step is taken to copy."""
    outward = sorted(call.axes, key=call.memory_order.index, reverse=True)
    first, *later = [chunk[::-1] for chunk in batched(outward, 3)] if call.kind == "c2c" else [call.axes]
    copies = needs_copy(call, first)
    return [(copies, _price(trace, call, first, copies)), *((True, _price(trace, call, axes, False)) for axes in later)]


def play(trace: Trace, call: Call) -> None:
    steps = []
    with suppress(CannotRunError):  # CuPy makes its own plans where nvmath cannot.
        steps = [] if _is_left_to_cupy(call) else _steps(trace, call)
    if not steps:
        return cupy.play(trace, call)
    pool = trace.pool
    given = array = pool.allocate(call.input_bytes, INPUT)
    for copies, cost in steps:
        # A c2c runs in place on its copy. A c2r overwrites its input, so it copies that once more.
        count = {"c2c": 0, "r2c": copies, "c2r": copies + 1}[call.kind]
        spent = [pool.allocate(call.input_bytes, COPY) for _ in range(count)]
        if array is not given:
            spent.append(array)
        array = pool.allocate(call.real_bytes if call.kind == "c2r" else call.spectrum_bytes, COPY)
        trace.run_with_borrowed_area(cost)
        for block in spent:
            pool.free(block)
    return trace.finish(given, array)
