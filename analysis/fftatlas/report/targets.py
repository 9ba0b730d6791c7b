"""Targets as a list."""

from rich.console import Group, RenderableType
from rich.text import Text

from fftatlas.report.parts import add_row, new_table, time_error, work_error
from fftatlas.sources.cards import CARDS
from fftatlas.sources.lookup import TargetInfo
from fftatlas.units import format_bytes


def targets_view(infos: list[TargetInfo]) -> RenderableType:
    parts: list[RenderableType] = []
    for info in infos:
        manifest, setup, table = info.manifest, info.manifest.setup, new_table("", "")
        rows = sum(summary["rows"] for summary in manifest.experiments.values())
        quick = ", quick" if any(summary["quick"] for summary in manifest.experiments.values()) else ""
        where = "shipped" if info.shipped else info.folder
        platform = setup.runtime or setup.architecture
        add_row(table, "card", f"{setup.card}, {format_bytes(setup.memory_bytes)}, {platform}")
        add_row(table, "evidence", f"{rows:,} cases {manifest.basis} on {manifest.date}{quick}; {where}")
        if info.times_from:
            add_row(table, "", f"that counts the times kept from {info.times_from}, where a sample matched")
        for name, work in info.work_accuracy.items():
            add_row(table, f"work area, {name}", work_error(work))
        if manifest.basis == "planned":
            add_row(table, "time", "unknown: the library planned with no card")
        for name in ("smooth and large", "small or rough") if manifest.basis == "measured" else ():
            tested = info.time_accuracy.get(name)
            add_row(table, f"time, {name}", time_error(tested) if tested else "unknown")
        parts += [Text(info.name, style="bold"), table, Text()]
    parts.append(Text(f"Known by name even with no survey: {', '.join(card.name for card in CARDS)}."))
    return Group(*parts, Text("`local` asks the card in this machine, and `fftatlas survey` adds it to this list."))
