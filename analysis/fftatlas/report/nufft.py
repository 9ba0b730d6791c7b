"""Advice on a non-uniform FFT as tables."""

from rich.console import Group, RenderableType
from rich.text import Text

from fftatlas.advice.nufft import NufftAdvice
from fftatlas.ledger.footprint import LedgerRow
from fftatlas.ledger.nufft import NufftPlan
from fftatlas.report.parts import add_row, based, new_table, size_text, sizes_table, time_text
from fftatlas.units import format_shape


def _holdings(plan: NufftPlan) -> RenderableType:
    if not plan.rows:
        return Text(f"{plan.fft.status.capitalize()}: {plan.fft.reason}.", style="bold")
    return sizes_table([*plan.rows, LedgerRow("the plan", plan.plan_bytes, plan.basis)])


def _choices(advice: NufftAdvice) -> list[RenderableType]:
    if not advice.cheaper:
        return [Text("No nearby mode count or upsampling factor " + ("is cheaper." if advice.asked.rows else "runs."))]
    table = new_table("modes", "upsampfac", "kernel", "fine grid", "plan", "FFT time")
    for plan in (each for each in (advice.asked, *advice.cheaper) if each.rows):
        choice = format_shape(plan.modes), f"{plan.upsampfac:g}", str(plan.kernel_width), format_shape(plan.fine_grid)
        size, time = size_text(plan.plan_bytes), time_text(plan.fft.seconds)
        add_row(table, *choice, based(size, plan.basis), based(time, plan.fft.time_basis))
    return [Text("As asked, then the cheaper plans:" if advice.asked.rows else "Each of these runs:"), table]


def nufft_view(advice: NufftAdvice) -> RenderableType:
    asked = advice.asked
    heading = f"{format_shape(asked.modes)} modes in {asked.fft.transform.dtype}, upsampfac {asked.upsampfac:g}"
    return Group(
        Text(f"{heading}: a fine grid of {format_shape(asked.fine_grid)}", style="bold"),
        Text(f"on {asked.fft.target}\n"),
        _holdings(asked),
        Text(),
        *_choices(advice),
        *(Text(f"Note: {note}.") for note in advice.notes),
    )
