"""The tables and phrases that reports are made of."""

from rich import box
from rich.table import Table
from rich.text import Text

from fftatlas.ledger.footprint import LedgerRow
from fftatlas.sources.accuracy import TimeAccuracy, WorkAccuracy
from fftatlas.sources.cost import Cost
from fftatlas.units import format_bytes, format_seconds


def new_table(*headers: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, show_header=any(headers))
    for header in headers:
        table.add_column(Text(header), overflow="fold")
    return table


def add_row(table: Table, *cells: str, style: str = "") -> None:
    table.add_row(*map(Text, cells), style=style)  # Text, so that brackets in a name are not markup.


def sizes_table(*sections: list[LedgerRow]) -> Table:
    """Each section ends with its total."""
    table = new_table("", "size", "basis")
    table.columns[1].justify = "right"
    for rows in sections:
        for row in rows:
            add_row(table, row.name, size_text(row.bytes), row.basis or "", style="bold" * (row is rows[-1]))
    return table


def size_text(count: int | None) -> str:
    return "unknown" if count is None else format_bytes(count)


def work_text(cost: Cost) -> str:
    return "free" if cost.is_free else size_text(cost.work_bytes)


def time_text(seconds: float | None) -> str:
    return "unknown" if seconds is None else format_seconds(seconds)


def based(figure: str, basis: str | None) -> str:
    return f"{figure} ({basis})" if basis else figure


def work_error(accuracy: WorkAccuracy) -> str:
    return f"{accuracy.within:.1%} right, {accuracy.too_low:.1%} too low, of {accuracy.shapes} held-out shapes"


def time_error(accuracy: TimeAccuracy) -> str:
    return (
        f"median error {accuracy.median:.1%}, 95th percentile {accuracy.p95:.1%}, on {accuracy.shapes} held-out shapes"
    )
