"""`torch.fft`. An order is a tensor's axes as they lie in memory, outermost first."""

from collections.abc import Sequence

from fftatlas.ledger.pool import Block, PoolRules, round_up
from fftatlas.ledger.trace import COPY, INPUT, PROMOTED, Call, Trace
from fftatlas.units import MIB


def _segment_bytes(size: int) -> int:
    return 20 * MIB if MIB < size < 10 * MIB else round_up(size, 2 * MIB)


POOL = PoolRules(512, _segment_bytes, lambda size, hole: size <= MIB or hole - size > MIB)
_MOST_AXES = 3


def _execute(trace: Trace, call: Call, kind: str, axes: Sequence[int], order: list[int]) -> list[int]:
    """One plan, into an output that exists already. Returns the output's order, which has its batch outermost."""
    packed = [*(axis for axis in order if axis not in axes), *axes]
    lying = [axis for axis in order if call.shape[axis] > 1]
    batch = [place for place, axis in enumerate(lying) if axis not in axes]
    one_batch_axis = not batch or batch[-1] - batch[0] == len(batch) - 1
    in_order = [axis for axis in lying if axis in axes] == [axis for axis in axes if axis in lying]
    copies = not (one_batch_axis and in_order)
    size = call.real_bytes if kind == "r2c" else call.spectrum_bytes
    copy = trace.pool.allocate(size if copies else 0, COPY)
    # A c2c's first axis writes to the packed output, so the others are not strided by the batch.
    as_packed = copies or (kind == "c2c" and len(axes) > 1)
    trace.run_with_borrowed_area(trace.price(call.step(kind, axes, packed if as_packed else order)))
    trace.pool.free(copy)
    return packed


def _complex(trace: Trace, call: Call, axes: Sequence[int], order: list[int]) -> tuple[Block, list[int]]:
    """Up to three axes at a time, innermost first, between two buffers."""
    buffers: list[Block] = []
    while axes:
        buffers += [trace.pool.allocate(call.spectrum_bytes, COPY) for _ in range(len(buffers) < 2)]
        axes = sorted(axes, key=order.index)
        order, axes = _execute(trace, call, "c2c", axes[-_MOST_AXES:], order), axes[:-_MOST_AXES]
    for spare in buffers[:-1]:
        trace.pool.free(spare)
    return buffers[-1], order


def play(trace: Trace, call: Call) -> None:
    pool, axes = trace.pool, call.axes
    given = pool.allocate(call.input_bytes, INPUT)
    logical = list(range(len(call.shape)))
    order = call.memory_order
    one_plan = len(axes) <= _MOST_AXES and axes[:2] != (0, 1)
    if call.kind == "c2c":
        spare = pool.allocate(call.spectrum_bytes if call.promotes else 0, PROMOTED)
        result, _ = _complex(trace, call, axes, order)
    elif call.kind == "r2c":
        result = pool.allocate(call.spectrum_bytes, COPY)
        order = _execute(trace, call, "r2c", axes if one_plan else axes[-1:], order)
        spare = pool.allocate(0, COPY)
        if not one_plan:
            spare, (result, _) = result, _complex(trace, call, axes[:-1], order)
    else:
        result = pool.allocate(call.real_bytes, COPY)
        if one_plan:
            spare, order = pool.allocate(call.spectrum_bytes, COPY), logical
        else:
            spare, order = _complex(trace, call, axes[:-1], order)
        _execute(trace, call, "c2r", axes if one_plan else axes[-1:], order)
    pool.free(spare)
    trace.finish(given, result)
