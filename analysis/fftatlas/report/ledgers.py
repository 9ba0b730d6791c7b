"""A ledger and its remedies as a table."""

from collections import Counter

from rich.console import Group, RenderableType
from rich.text import Text

from fftatlas.advice.remedies import Remedy
from fftatlas.ledger.footprint import Ledger, LedgerRow
from fftatlas.ledger.front_ends import FRONT_ENDS
from fftatlas.report.parts import add_row, based, new_table, size_text, sizes_table, time_text, work_text
from fftatlas.units import format_bytes, format_shape


def _rows(ledger: Ledger) -> RenderableType:
    peak = LedgerRow("peak", ledger.peak_bytes, ledger.basis)
    in_all = LedgerRow("in all", ledger.needed_bytes, ledger.needed_basis)
    inside, outside = ([row for row in ledger.rows if row.in_peak == in_peak] for in_peak in (True, False))
    return sizes_table([*inside, peak], [*outside, in_all])


def _local_plans(ledger: Ledger) -> RenderableType:
    table = new_table("local plan", "axes", "work area", "time")
    for cost in ledger.plans:
        t = cost.transform
        figures = based(work_text(cost), cost.work_basis), based(time_text(cost.seconds), cost.time_basis)
        add_row(table, f"{t.kind} of {format_shape(t.shape)}", ",".join(map(str, t.axes)), *figures)
    return table


def _verdict(ledger: Ledger) -> str:
    room = format_bytes(ledger.memory_bytes) + " a card" * (ledger.run.gpus > 1)
    if ledger.status != "ok":
        return f"{ledger.status.capitalize()}: {ledger.reason}."
    if ledger.fits is None:
        return f"Whether it fits in {room} is unknown."
    spare = ledger.memory_bytes - (ledger.needed_bytes or ledger.memory_bytes)
    if ledger.fits:
        return f"It fits in {room}, with {format_bytes(spare)} to spare."
    return (
        f"It does not fit in {room}: it is {format_bytes(-spare)} over." if spare < 0 else f"It does not fit in {room}."
    )


def _changes(ledger: Ledger, remedies: list[Remedy]) -> list[RenderableType]:
    if not remedies:
        return [] if ledger.fits is not False else [Text("No single change that was tried makes it fit.")]
    is_whole = all(remedy.ledger.needed_bytes for remedy in remedies)
    table = new_table("change", "work areas", "in all" if is_whole else "peak", "FFT time")
    unchanged = [Remedy("", "(as it is)", ledger)] if ledger.status == "ok" else []
    for _, change, after in [*unchanged, *remedies]:
        total, basis = (after.needed_bytes, after.needed_basis) if is_whole else (after.peak_bytes, after.basis)
        areas, time = (
            based(size_text(after.plan_bytes), after.plan_basis),
            based(time_text(after.seconds), after.time_basis),
        )
        add_row(table, change, areas, based(size_text(total), basis), time)
    newly_fits = not ledger.fits and all(remedy.ledger.fits for remedy in remedies)
    return [Text("\nEach of these fits:" if newly_fits else "\nEach of these takes less:"), table]


def ledger_view(ledger: Ledger, remedies: list[Remedy], largest: dict[str, int]) -> RenderableType:
    run = ledger.run
    parts: list[RenderableType] = [
        Text(f"The largest {name} that fits is {n}.\n" if n else f"No {name} fits, not even 1.\n", style="bold")
        for name, n in largest.items()
    ]
    for t, count in Counter(run.entries).items():
        parts.append(Text(f"{t}; axis {t.contiguous_axis} is contiguous" + f" ({count} times)" * (count > 1)))
    cards = f"each of {run.gpus} cards, " * (run.gpus > 1) + ledger.target
    parts.append(Text(f"on {cards}, front end {run.front_end}{', one shared work area' * run.shared}\n"))
    if ledger.status == "ok":
        parts += [_local_plans(ledger), Text()] if FRONT_ENDS[run.front_end].needs_gpus else []
        parts += [_rows(ledger), Text()]
    parts += [Text(_verdict(ledger), style="bold"), *(Text(f"Note: {note}.") for note in ledger.notes)]
    return Group(*parts, *_changes(ledger, remedies))
