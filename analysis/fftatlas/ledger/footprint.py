"""footprint, and the Ledger that it returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from fftatlas.errors import InputError
from fftatlas.ledger.front_ends import CUPY_THROUGH_NVMATH, FRONT_ENDS, FrontEnd
from fftatlas.ledger.outside import overhead, table_bytes
from fftatlas.ledger.run import MAX_GPUS, Run, parse_arrays, parse_entries
from fftatlas.ledger.trace import COPY, INPUT, OUTPUT, PROMOTED, CannotRunError, Trace
from fftatlas.parsing import count_in, one_of, parse_bytes, quoted, true_or_false
from fftatlas.sources.cost import Cost, Source, is_clearly_more, needs_more, weakest_basis
from fftatlas.sources.lookup import source_for
from fftatlas.sources.rules import rules_for
from fftatlas.sources.unsurveyed import Unsurveyed
from fftatlas.transform import Transform
from fftatlas.units import format_bytes

if TYPE_CHECKING:
    import pandas as pd

HOLES = "the allocator's holes and rounding"
_ROW_ORDER = {INPUT: 0, PROMOTED: 1, OUTPUT: 2, COPY: 3}


class LedgerRow(NamedTuple):
    """Something that holds memory: its `name`, its `bytes` and their `basis`."""

    name: str
    bytes: int | None
    basis: str | None
    in_peak: bool = True
    """False for what the front end's allocator does not count as in use."""


@dataclass
class Ledger:
    """What a run holds at its peak; over several cards, what the fullest holds. An unknown figure is None."""

    run: Run
    on: str | None
    target: str
    memory_bytes: int
    """What it must fit in."""
    status: str = "ok"
    """`ok`, `refused` or `unknown`; `reason` says why it is not `ok`."""
    reason: str | None = None
    rows: list[LedgerRow] = field(default_factory=list)
    plan_bytes: int | None = None
    """The work areas held: their sum, or the largest when shared."""
    plan_basis: str | None = None
    peak_bytes: int | None = None
    """Arrays and work areas, as the front end's allocator counts them."""
    needed_bytes: int | None = None
    """All the rows: the peak, and what lies outside it."""
    needed_basis: str | None = None
    """The weakest among all the rows."""
    fits: bool | None = None
    basis: str | None = None
    """The weakest among the rows of the peak."""
    seconds: float | None = None
    """One execution of each plan, without the front end's copies. Unknown where cards exchange data."""
    time_basis: str | None = None
    notes: tuple[str, ...] = ()
    plans: tuple[Cost, ...] = ()
    """What the front end asks the library for, on each card."""

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows, columns=LedgerRow._fields)


def _rows_at_peak(trace: Trace) -> list[LedgerRow]:
    """The input is held throughout, and comes first; work areas come last, even those of no size."""
    sizes: Counter[tuple[str, str]] = Counter()
    counts = Counter(block.name for block, _ in trace.pool.at_peak)
    for block, size in trace.pool.at_peak:
        name = block.name or ""
        plural = f" ({counts[name]} plans)" if name not in _ROW_ORDER and counts[name] > 1 else ""
        sizes[name + plural, block.basis] += size
    rows = [LedgerRow(name, size, basis) for (name, basis), size in sizes.items()]
    if not trace.plan_bytes:
        rows.append(LedgerRow("work areas", 0, weakest_basis(cost.work_basis for cost in trace.plans.values())))
    return sorted(rows, key=lambda row: _ROW_ORDER.get(row.name, len(_ROW_ORDER)))


class Accountant:
    """Draws up ledgers for runs with one target, front end and memory, remembering the plans that it has priced."""

    def __init__(self, run: Run, source: Source | None = None) -> None:
        self.source = source = source or source_for(run.on, run.memory_bytes)
        self._older = [Accountant(run, each) for each in source.older]
        front_end = "raw" if FRONT_ENDS[run.front_end].needs_gpus else run.front_end
        through_hipfft = partial(rules_for(source.setup.library).cupy_cost, source.plan)
        self._ask = cache(source.plan if front_end == "raw" else through_hipfft)
        self._is_cufft = source.setup.library == "cufft"
        self._overhead = overhead(source.setup, front_end)

    def ledger(self, run: Run) -> Ledger:
        """That of the newest toolkit that `on` may mean. It fits only if the older ones' do too, on every route."""
        ledger = self.ledger_in(run, FRONT_ENDS[run.front_end])
        if ledger.status != "ok":
            return ledger
        others = []
        for accountant in self._older:
            others.append(older := accountant.ledger_in(run, FRONT_ENDS[run.front_end]))
            if older.status != "ok":
                ledger.notes += (f"on the older {older.target} it is {older.status}: {older.reason}",)
            elif more := needs_more(accountant.source, older.peak_bytes, older.basis, than=ledger.peak_bytes):
                ledger.notes += (f"{more} at its peak, which must fit too",)
        if run.front_end == "cupy" and self._is_cufft and not run.shared:
            routed = [each.ledger_in(run, CUPY_THROUGH_NVMATH) for each in (self, *self._older)]
            most = max(each.peak_bytes or 0 for each in routed)
            if is_clearly_more(most, than=max(each.peak_bytes or 0 for each in (ledger, *others))):
                ledger.notes += (
                    f"through nvmath, the default from CuPy 14.3, it may need {format_bytes(most)} at its peak "
                    "(modelled), which must fit too",
                )
                others += routed
        ledger.fits = min((each.fits for each in (ledger, *others)), key=(False, None, True).index)
        return ledger

    def ledger_in(self, run: Run, front_end: FrontEnd) -> Ledger:
        """Under this toolkit alone, and on one route."""
        card_bytes = self.source.setup.memory_bytes
        ledger = Ledger(run, run.on, self.source.name, run.memory_bytes or card_bytes)
        trace = Trace(self._ask, self.source, front_end.pool, run.shared and front_end.keeps_areas, run.gpus)
        try:
            if run.front_end.startswith("jax") and not self._is_cufft:
                raise CannotRunError(
                    "JAX plans otherwise off cuFFT; use the front end raw for the library alone", "unknown"
                )
            if run.front_end != "raw" and self.source.setup.library == "vkfft":
                raise CannotRunError(
                    f"{run.front_end} does not call VkFFT; use the front end raw for pyvkfft", "unknown"
                )
            front_end.play(trace, run.entries)
        except CannotRunError as error:
            ledger.status, ledger.reason = error.status, str(error)
            ledger.fits = False if error.status == "refused" else None
            return ledger
        pool, held = trace.pool, sum(map(run.held_bytes, run.arrays))
        rows = _rows_at_peak(trace)
        ledger.plans = tuple(trace.plans.values())
        ledger.plan_basis = weakest_basis(cost.work_basis for cost in ledger.plans)
        ledger.basis = weakest_basis(["modelled", ledger.plan_basis])
        rows += [LedgerRow(array.name, run.held_bytes(array), "reported") for array in run.arrays]
        ledger.rows = rows + self._outside(trace)
        ledger.plan_bytes, ledger.peak_bytes = trace.plan_bytes, pool.peak_bytes + held
        known = sum(row.bytes or 0 for row in ledger.rows)
        if self._overhead:
            ledger.needed_bytes, ledger.needed_basis = known, weakest_basis([ledger.basis, self._overhead.basis])
        ledger.fits = False if known > ledger.memory_bytes else True if self._overhead else None
        allowed = int(front_end.card_share * card_bytes)
        if ledger.fits is not False and not run.memory_bytes and pool.reserved_bytes + held > allowed:
            ledger.fits = False
            ledger.notes += (
                f"by default JAX takes only {format_bytes(allowed)}; "
                "raise XLA_PYTHON_CLIENT_MEM_FRACTION, and give that much as memory",
            )
        if ledger.fits and known > card_bytes:
            ledger.notes += (f"it fits the memory given, but not this card's own {format_bytes(card_bytes)}",)
        if run.max_work_bytes is not None and trace.plan_bytes > run.max_work_bytes:
            ledger.fits = False
            ledger.notes += (f"the work areas are over the cap of {format_bytes(run.max_work_bytes)}",)
        if not front_end.needs_gpus and all(seconds := [cost.seconds or 0.0 for cost in trace.executed]):
            ledger.seconds, ledger.time_basis = sum(seconds), weakest_basis(c.time_basis for c in trace.executed)
        ledger.notes += (*dict.fromkeys(trace.notes), *self._caveats(run))
        return ledger

    def _outside(self, trace: Trace) -> list[LedgerRow]:
        context, library, basis = self._overhead or (None, None, None)
        tables = sum(table_bytes(cost.transform) for cost in trace.plans.values()) if self._is_cufft else None
        return [
            LedgerRow(HOLES, trace.pool.reserved_bytes - trace.pool.peak_bytes, "modelled", False),
            LedgerRow("context", context, basis, False),
            LedgerRow("library and kernels", library, basis, False),
            LedgerRow("plans' own tables", tables, "modelled" if tables else None, False),
        ]

    def _caveats(self, run: Run) -> Iterator[str]:
        front_end = FRONT_ENDS[run.front_end]
        if run.shared and front_end.needs_gpus:
            yield "heFFTe has no setting to share work areas, so `shared` changes nothing"
        if run.gpus > 1 and any(run.held_bytes(array) == array.bytes for array in run.arrays):
            yield "other arrays are counted whole on each card, unless they have a transform's shape"
        if any(t.inplace and t.kind not in front_end.inplace_kinds for t in run.entries):
            yield f"{run.front_end} cannot run this kind in place, so it has an output of its own"
        if run.front_end != "raw" and not front_end.needs_gpus and not self._is_cufft:
            yield f"{run.front_end}'s copies are taken to be those that it makes on cuFFT"
        if isinstance(self.source, Unsurveyed):
            yield self.source.note
        elif self._overhead and self._overhead.basis == "borrowed":
            yield "the context is another card's or toolkit's; front_ends.ipynb measures this one's"


def make_run(
    transforms: Any,
    on: Any = None,
    *,
    front_end: Any,
    shared: Any = False,
    arrays: Any = None,
    memory: Any = None,
    max_work: Any = None,
    gpus: Any = 1,
) -> Run:
    """From arguments as `footprint` and `max_batch` take them."""
    if not isinstance(on, str | None):
        raise InputError(f"a ledger is for one target, such as 'h200', not {quoted(on)}")
    run = Run(
        parse_entries(transforms),
        on,
        one_of(front_end, tuple(FRONT_ENDS), "front end"),
        true_or_false(shared, "shared"),
        parse_arrays(arrays),
        None if memory is None else parse_bytes(memory),
        None if max_work is None else parse_bytes(max_work, least=0),
        count_in(gpus, "gpus", 1, MAX_GPUS),
    )
    if FRONT_ENDS[run.front_end].needs_gpus and run.gpus == 1:
        raise InputError(f"{run.front_end} is for several cards; say how many with gpus (--gpus), or use raw")
    return run


def footprint(
    transforms: Transform | Sequence[Transform],
    on: str | None = None,
    *,
    front_end: str,
    shared: bool = False,
    arrays: Any = None,
    memory: int | str | None = None,
    gpus: int = 1,
) -> Ledger:
    """What one transform, or several run one after another, hold at their peak; and whether that fits.

    Args:
        transforms: Each has its input and output while it runs. Name any that outlive it in `arrays`.
        on: `card[/toolkit]`; by default this machine's card.
        front_end: `raw` (the library alone, one plan an entry), `cupy`, `torch`, `jax`, or `jax-jit` for a
            call under `jax.jit`. Over several cards, also `heffte-slabs` or `heffte-pencils`.
        shared: Whether the plans share one work area, as those of PyTorch and JAX always do.
        arrays: Your other arrays: one, a list, or a dict by name. Each is a size such as `"1.5GiB"`, an array,
            or a `(shape, dtype)` pair.
        memory: What the process may take, context included; by default the whole card.
        gpus: How many cards share the run. Every figure, and `memory`, is then for one card. With `raw` on
            cuFFT that is a cuFFT Xt plan; CuPy, PyTorch and JAX give each card a part of the batch.

    The same call can take twice as much in one front end as in another:

    >>> t = Transform((64, 1024, 1024), "complex64", axes=(1, 2))
    >>> [footprint(t, on="h200", front_end=name).peak_bytes / t.array_bytes for name in ("cupy", "jax")]
    [2.0, 4.0]
    """
    run = make_run(transforms, on, front_end=front_end, shared=shared, arrays=arrays, memory=memory, gpus=gpus)
    return Accountant(run).ledger(run)
