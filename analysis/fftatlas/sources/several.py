"""Several targets as one, for code that must run on them all."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fftatlas.sources.cost import Cost, Source, weakest_basis
from fftatlas.transform import Transform


def worst_of(costs: Sequence[Cost]) -> Cost:
    """The largest work area and the longest time, each known only if it is on every target."""
    worst = Cost(costs[0].transform, " and ".join(cost.target for cost in costs), each=tuple(costs))
    for cost in sorted(costs, key=lambda cost: cost.status != "refused"):
        if cost.status != "ok":
            return replace(worst, status=cost.status, reason=f"on {cost.target}, {cost.reason}")
    if all(cost.work_bytes is not None for cost in costs):
        worst.work_bytes = max(cost.work_bytes or 0 for cost in costs)
        worst.work_basis = weakest_basis(cost.work_basis for cost in costs)
    if all(cost.seconds for cost in costs):
        worst.seconds = max(cost.seconds or 0 for cost in costs)
        worst.time_basis = weakest_basis(cost.time_basis for cost in costs)
    notes = dict.fromkeys(note for cost in costs for note in cost.notes)
    for note in notes:
        where = [cost.target for cost in costs if note in cost.notes]
        worst.notes += (note if len(where) == len(costs) else f"on {' and '.join(where)}, {note}",)
    return worst


class Several:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.name = " and ".join(source.name for source in sources)
        self.is_live = any(source.is_live for source in sources)
        self.setup = min((source.setup for source in sources), key=lambda setup: setup.memory_bytes)
        self.older: Sequence[Source] = ()

    def _ask(self, ask: Callable[[Source], Cost]) -> Cost:
        return worst_of([ask(source) for source in self.sources])

    def estimate(self, transform: Transform) -> Cost:
        return self._ask(lambda source: source.estimate(transform))

    def plan(self, transform: Transform) -> Cost:
        return self._ask(lambda source: source.plan(transform))

    def cost(self, transform: Transform) -> Cost:
        return self._ask(lambda source: source.cost(transform))
