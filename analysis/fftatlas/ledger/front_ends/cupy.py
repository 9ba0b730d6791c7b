"""`cupy.fft`, or in place `cupyx.scipy.fft` with `overwrite_x=True`."""

import math

from fftatlas.layout import layout_of
from fftatlas.ledger.pool import Block, PoolRules
from fftatlas.ledger.trace import COPY, INPUT, PROMOTED, Call, CannotRunError, Trace
from fftatlas.transform import Transform

POOL = PoolRules(512, lambda size: size, lambda size, hole: True)
CACHED_PLANS = 16
_INT_MAX = 2**31 - 1


def _plan(trace: Trace, t: Transform) -> None:
    layout = layout_of(t)
    distance = math.prod(layout.lengths) if len(layout.dims) > len(layout.lengths) else 1
    if max(*layout.lengths, layout.batch, distance if layout.style == "contiguous" else 1) > _INT_MAX:
        raise CannotRunError(
            "CuPy's plans are 32-bit: a side, the batch, and each member of a batch must be under 2^31 elements; "
            "split the array, or use another front end"
        )
    cost = trace.price(t)
    trace.keep_plan(layout, cost, CACHED_PLANS)
    trace.executed.append(cost)


def _has_one_plan(call: Call) -> bool:
    """Two or three neighbouring axes at either end of the array, with a halved one last."""
    axes = sorted(call.axes)
    if call.kind != "c2c" and (call.fortran or sum(side > 1 for side in call.shape) < 2 or call.axes[-1] != axes[-1]):
        return False
    return 1 < len(axes) == axes[-1] - axes[0] + 1 <= 3 and (axes[0] == 0 or axes[-1] == len(call.shape) - 1)


def _execute(trace: Trace, call: Call, t: Transform, array: Block, copies: bool) -> Block:
    """Returns the result, which may be `array` itself."""
    pool = trace.pool
    copies = copies or (t.kind == "c2r" and not call.overwrites)  # cuFFT's c2r overwrites its input.
    source = pool.allocate(call.real_bytes if t.kind == "r2c" else call.spectrum_bytes, COPY) if copies else array
    _plan(trace, t)
    if call.overwrites and t.kind == "c2c":
        return source
    result = pool.allocate(call.real_bytes if t.kind == "c2r" else call.spectrum_bytes, COPY)
    if copies:
        pool.free(source)
    return result


def _axis_by_axis(trace: Trace, call: Call, array: Block, owned: bool) -> Block:
    """Each axis is swapped to the end, which makes a view, and any view is copied."""
    last = len(call.shape) - 1
    loops = [[("c2c", axis) for axis in (call.axes if call.kind == "c2c" else call.axes[:-1])]]
    if call.kind != "c2c":
        loops.insert(call.kind == "c2r", [(call.kind, call.axes[-1])])
    is_view = call.fortran and sum(side > 1 for side in call.shape) > 1
    for steps in loops:
        first = array  # The caller of the loop holds this until the loop ends.
        for kind, axis in steps:
            result = _execute(trace, call, call.step(kind, [axis]), array, is_view or axis != last)
            if array is not first and array is not result:
                trace.pool.free(array)
            array, is_view = result, axis != last
        if array is not first:
            if owned:
                trace.pool.free(first)
            owned = True
    return array


def play(trace: Trace, call: Call) -> None:
    given = trace.pool.allocate(call.input_bytes, INPUT)
    array = trace.pool.allocate(call.spectrum_bytes, PROMOTED) if call.promotes else given
    if _has_one_plan(call):
        result = _execute(trace, call, call.step(call.kind, call.axes, call.memory_order), array, False)
        if array is not given and array is not result:
            trace.pool.free(array)
    else:
        result = _axis_by_axis(trace, call, array, owned=call.promotes)
    trace.finish(given, result)
