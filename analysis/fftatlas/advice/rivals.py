"""The other libraries surveyed on a card, and whether one of them is the cheaper."""

from functools import lru_cache

from fftatlas.advice.ranking import memory_of
from fftatlas.records.catalog import list_targets
from fftatlas.sources.cost import Cost, Source
from fftatlas.sources.recorded import Recorded
from fftatlas.sources.several import Several

MARGIN = 1.1
"""A smaller gain is not worth a change of library."""


@lru_cache(maxsize=32)
def rivals_of(source: Source) -> list[Recorded]:
    """The newest survey of each other library on the very same card. Several targets have none."""
    if isinstance(source, Recorded):
        targets = list_targets(source.target.card)
    elif source.is_live and not isinstance(source, Several):
        targets = [t for t in list_targets() if t.manifest.setup.card_identity == source.setup.card_identity]
    else:
        return []
    newest = {target.manifest.setup.library: target for target in reversed(targets)}
    return [Recorded(target) for library, target in newest.items() if library != source.setup.library]


def is_faster(one: Cost, other: Cost) -> bool:
    """By the margin, beyond the median errors of the two times."""
    doubt = sum(cost.time_accuracy.median for cost in (one, other) if cost.time_accuracy)
    return bool(one.seconds and other.seconds and other.seconds / one.seconds >= MARGIN + doubt)


def is_cheaper(rival: Cost, best: Cost, objective: str) -> bool:
    """Clearly better by the objective; or no worse by it, and clearly better by the other measure."""
    speed = best.seconds / rival.seconds if best.seconds and rival.seconds else 0.0
    if not is_faster(rival, best):
        speed = min(speed, 1.0)
    lean = memory_of(best) / memory_of(rival) if rival.work_bytes is not None else 0.0
    if best.work_basis == "bound":  # Its true area may be as small as the rival's.
        lean = min(lean, 1.0)
    size = rival.transform.array_bytes / best.transform.array_bytes
    first, second = {"time": (speed, lean), "memory": (lean, speed), "largest": (size, speed)}[objective]
    return first >= MARGIN or (first >= 1 and second >= MARGIN)
