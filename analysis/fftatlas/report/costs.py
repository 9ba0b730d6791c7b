"""Costs and advice as tables."""

from rich.console import Group, RenderableType
from rich.text import Text

from fftatlas.advice.result import Advice
from fftatlas.report.parts import add_row, based, new_table, time_error, time_text, work_error, work_text
from fftatlas.sources.cost import Cost
from fftatlas.transform import COMPLEX_DTYPE
from fftatlas.units import format_bytes, format_shape


def _heading(cost: Cost) -> list[Text]:
    t = cost.transform
    promoted = f", promoted to {COMPLEX_DTYPE[t.precision]}" if t.kind == "c2c" and t.dtype.startswith("float") else ""
    shapes = f"input {format_shape(t.input_shape)}{promoted}, output {format_shape(t.output_shape)}"
    return [
        Text(str(t), style="bold"),
        Text(f"{shapes}; axis {t.contiguous_axis} is contiguous"),
        Text(f"on {cost.target}\n"),
    ]


def _remarks(cost: Cost) -> list[Text]:
    lines = [f"Note: {note}." for note in cost.notes]
    if cost.time_accuracy:
        lines.append(f"Time model: {time_error(cost.time_accuracy)}.")
    if cost.work_accuracy:
        lines.append(f"Work-area model: {work_error(cost.work_accuracy)}.")
    return [Text(line, style="" if line.startswith("Note") else "dim") for line in lines]


def _figures(cost: Cost) -> list[str]:
    if cost.status != "ok":
        return [format_bytes(cost.transform.array_bytes), *[cost.status] * 3]
    multiple = f", {cost.work_arrays:.2f} x the array" if cost.work_bytes and not cost.is_free else ""
    return [
        format_bytes(cost.transform.array_bytes),
        based(work_text(cost) + multiple, cost.work_basis),
        based(time_text(cost.seconds), cost.time_basis),
        based(time_text(cost.plan_seconds), cost.time_basis if cost.plan_seconds else None),
    ]


def cost_view(cost: Cost) -> RenderableType:
    """Several targets stand side by side."""
    failure = [] if cost.status == "ok" else [Text(f"{cost.status.capitalize()}: {cost.reason}.")]
    if failure and not cost.each:
        return Group(*_heading(cost), *failure)
    table = new_table("", *([each.target for each in cost.each] or [""]))
    for row in zip(("array", "work area", "time", "planning"), *map(_figures, cost.each or [cost]), strict=True):
        add_row(table, *row)
    return Group(*_heading(cost), table, Text(), *failure, *_remarks(cost))


def _comparison(advice: Advice, label: str, other: Cost) -> Text:
    best, shape = advice[0], format_shape(other.transform.shape)
    if other.transform == best.transform:
        return Text(f"  {label}: the same")
    if other.status != "ok":
        return Text(f"  {label} ({shape}) is {other.status}: {other.reason}")
    speedup = advice.speedup_over(other)
    work = f"work area {work_text(best)} against {work_text(other)}"
    if speedup is None:
        return Text(f"  {label} ({shape}): {work if work_text(other) != work_text(best) else 'the same work area'}")
    speed = f"{speedup:.2f}x as fast as" if speedup >= 1 else f"{1 / speedup:.2f}x the time of"
    differs = other.work_bytes is not None and work_text(other) != work_text(best)
    return Text(f"  {speed} {label} ({shape})" + f"; {work}" * differs)


def _other_library(advice: Advice, other: Cost) -> Text:
    speedup = advice.speedup_over(other)
    timing = f" in {time_text(other.seconds)} ({other.time_basis})" if other.seconds else ""
    timing += f", {1 / speedup:.2f}x as fast" if speedup else ""
    return Text(
        f"Cheaper on {other.target}: {format_shape(other.transform.shape)}{timing}; "
        f"work area {work_text(other)} ({other.work_basis})",
        style="bold",
    )


def advice_view(advice: Advice, top: int) -> RenderableType:
    labels = {"asked": advice.asked, "next_fast_len": advice.next_fast_len}
    shown = {cost.transform: (str(place), cost) for place, cost in enumerate(advice[:top], 1)}
    for cost in labels.values():
        place = next((str(place) for place, other in enumerate(advice, 1) if other.transform == cost.transform), "")
        if cost.status == "ok":
            shown.setdefault(cost.transform, (place, cost))
    places = [f"\n{each.target}" for each in advice.asked.each] or [""]
    table = new_table("#", "shape", *(name + place for name in ("time", "work area") for place in places), "")
    for place, cost in shown.values():
        tags = [label for label, other in labels.items() if other.transform == cost.transform]
        tags += [f"axis order {','.join(map(str, cost.axis_order))}"] if cost.axis_order else []
        times = (based(time_text(each.seconds), each.time_basis) for each in cost.each or [cost])
        areas = (based(work_text(each), each.work_basis) for each in cost.each or [cost])
        shape = format_shape(cost.transform.shape)
        add_row(table, place, shape, *times, *areas, ", ".join(tags), style="bold" * (place == "1"))
    best = advice[0]
    memory = f", {format_bytes(best.memory_bytes)} with its arrays" if best.memory_bytes else ""
    is_by_rank = advice.objective == "time" and not best.seconds
    by = "" if is_by_rank else f" by {advice.objective.replace('largest', 'size')}"
    verdict = [Text(f"\nBest{by}: {format_shape(best.transform.shape)}{memory}", style="bold")]
    verdict += [
        _comparison(advice, label.replace("asked", "the shape asked"), other) for label, other in labels.items()
    ]
    verdict += [_other_library(advice, advice.other_library)] if advice.other_library else []
    verdict += [Text(f"Note: {note}.") for note in advice.notes]
    return Group(*_heading(advice.asked), table, *verdict, *_remarks(best))
