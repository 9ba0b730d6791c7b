"""Answers from a survey."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from fftatlas.layout import Layout, layout_of
from fftatlas.records.catalog import Target
from fftatlas.sources.accuracy import time_class, work_class
from fftatlas.sources.cost import Cost, older_notes
from fftatlas.sources.model import Model, fit, measured_key, stored_model
from fftatlas.sources.rules import rules_for
from fftatlas.sources.time_model import plan_family
from fftatlas.transform import Transform

_MOST_REMEMBERED = 1024


class Recorded:
    is_live = False

    def __init__(self, target: Target, model: Model | None = None, older: Sequence["Recorded"] = ()) -> None:
        self.target, self.name, self.setup, self.older = target, target.name, target.manifest.setup, older
        self._given_model = model
        self._rules = rules_for(self.setup.library)
        self._seconds = lru_cache(_MOST_REMEMBERED)(self._modelled_seconds)  # A search asks again for what it lists.

    @cached_property
    def model(self) -> Model:
        return self._given_model or stored_model(self.target) or fit(self.target)

    def estimate(self, transform: Transform) -> Cost:
        return self._figures(transform, layout_of(transform))

    plan = estimate

    def _modelled_seconds(self, layout: Layout, inplace: bool) -> float | None:
        return self.model.time.predict(layout, inplace) if self.model.time else None

    def _figures(self, transform: Transform, layout: Layout, with_time: bool = True) -> Cost:
        model, cost = self.model, Cost(transform, self.name)
        if self._rules.refusal and (reason := self._rules.refusal(transform, layout)):
            cost.status, cost.reason = "refused", reason
            return cost
        work_bytes, seconds, plan_seconds = model.measured.get(measured_key(layout, transform.inplace), (None,) * 3)
        if work_bytes is not None:
            cost.work_bytes, cost.work_basis = work_bytes, self.setup.basis
        elif model.work:
            cost.status, cost.work_bytes, is_bound, cost.reason = model.work.predict(layout, transform.inplace)
            if cost.status != "ok":
                return cost
            cost.work_basis = "bound" if is_bound else "modelled"
            cost.work_accuracy = None if is_bound else model.work_accuracy.get(work_class(layout))
        if seconds is not None:
            cost.seconds, cost.plan_seconds, cost.time_basis = seconds, plan_seconds, "measured"
        elif with_time and model.time and (seconds := self._seconds(layout, transform.inplace)):
            cost.seconds, cost.time_basis = seconds, "sampled" if model.times_from else "modelled"
            cost.plan_seconds = model.time.plan_seconds.get(plan_family(layout))
            cost.time_accuracy = model.time_accuracy.get(time_class(layout, transform.array_bytes, model.time))
        elif cost.work_bytes is None:
            cost.status, cost.reason = (
                "unknown",
                "this survey has nothing like it; run `fftatlas survey` in full",
            )
        return cost

    def cost(self, transform: Transform) -> Cost:
        layout = layout_of(transform)
        cost = self._figures(transform, layout)
        if cost.status != "ok":
            return cost
        notes = list(self._rules.explain(layout) if self._rules.refusal else ())
        if cost.work_basis == "bound":
            notes.append("the survey does not settle this work area, so the figure errs high")
        if cost.time_basis == "sampled":
            notes.append(f"this survey kept the times of {self.model.times_from} wherever a sample matched them")
        notes += older_notes(cost, ((each, each._figures(transform, layout, with_time=False)) for each in self.older))
        cost.notes = tuple(notes)
        return cost
