"""cuFFT's work area for any shape, from tables of single axes.

A plan runs one axis at a time in one area, so it needs the most that any axis does. An axis needs
nothing (one kernel), one array (several kernels), or two padded arrays (Bluestein's algorithm).
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from fftatlas.layout import Layout, layout_of
from fftatlas.lengths import ROUGH, bluestein_length, next_smooth, roughness
from fftatlas.libraries.cufft_limits import loop_refusal
from fftatlas.records.rows import Row
from fftatlas.transform import REAL_BYTES
from fftatlas.units import format_shape

NARROW_INDEX_LIMIT = 2**31
"""Past this many elements cuFFT has only its 64-bit kernels."""
FEW_LINES = 128
"""With fewer interleaved lines than this, cuFFT plans an axis as it does an outer one."""
LONGEST_FUSED = 2**16
"""No longer axis runs in one kernel."""
_ALIGNMENT_SLACK = 4096
_ROLES = ("contiguous", "strided", "interleaved", "pitched", "wide contiguous", "wide strided")


class Work(NamedTuple):
    status: str
    bytes: int | None = None
    is_bound: bool = False
    reason: str | None = None


def _unfused_reals(kind: str, length: int) -> int:
    """Real numbers of work area a line, for an axis that no single kernel does."""
    inner = length if kind == "c2c" or length % 2 else length // 2
    padded = 4 * bluestein_length(inner) if roughness(length) == ROUGH else 0
    if kind == "c2c":
        return padded or 2 * length
    if length % 2:  # Two real lines make one complex line.
        return length + max(length, padded // 2)
    return length + 2 + padded


def _without_floor(tables: dict[str, dict[int, int]], name: str) -> dict[int, int]:
    """The table, with zero for the lengths that run as one kernel and so show only the floor.

    Several kernels need as much for some even real lengths. Those need it past 2^31 elements too, where none is fused.
    """
    role, kind, precision = name.rsplit(" ", 2)
    wide = tables.get(f"wide contiguous {kind} {precision}", {})

    def is_floor(length: int, reals: int) -> bool:
        if kind == "c2c":
            return reals <= 2
        if length % 2:
            return reals == length + 1
        return reals == length + 2 and wide.get(length) == length and role != "pitched"

    return {length: 0 if is_floor(length, reals) else reals for length, reals in tables[name].items()}


@dataclass
class WorkModel:
    tables: dict[str, dict[int, int]]
    """For each "role kind precision": real numbers of work area a line, by length."""
    limits: dict[str, list[int]]
    """For each precision: the longest padded length that planned, and the shortest that did not (or 0)."""
    margin: float
    """The most by which a long length exceeded the rule for lengths outside the tables."""
    cautious: bool = False
    """Set when held-out shapes showed too many low answers. Then no axis is taken to be free."""
    has_floor: bool = False
    """Before CUDA 13, a plan in one kernel still asks for an element a batch member, or if real for its spectrum."""
    minds_rough_batch: bool = True
    """In CUDA 11.8 to 13.1, a real plan can take an array more if its batch has a prime factor over 127."""
    keeps_c2r_buffer: bool = True
    """In CUDA 12.8 to 13.1, Bluestein's algorithm on an outer axis of a c2r does not reuse the last axis's buffer.

    In 13.5 that holds only where the last axis is odd.
    """
    refuses_wide_rough: bool = True
    """In CUDA 11.8 to 13.1, a rough length that one kernel does cannot be planned past 2^31 elements."""

    @classmethod
    def fit(cls, rows: Iterable[Row]) -> Self:
        tables: dict[str, dict[int, int]] = defaultdict(dict)
        ladder: dict[tuple[str, bool], list[int]] = defaultdict(list)
        margin, whole_shapes, any_refused = 1.0, [], False
        for row in rows:
            sweep, t, _ = row.case
            length = t.shape[t.axes[-1 if sweep == "pitched" else 0]]
            if sweep == "limit":
                ladder[t.precision, row.status == "ok"].append(bluestein_length(length))
            any_refused |= sweep == "wide shape" and row.status == "refused" and t.precision != "half"
            if row.work_bytes is None:
                continue
            reals = row.work_bytes / (math.prod(t.shape) // length * REAL_BYTES[t.precision])
            if sweep in _ROLES:
                tables[f"{sweep} {t.kind} {t.precision}"][length] = round(reals)
            elif sweep == "long":
                margin = max(margin, round(reals / _unfused_reals(t.kind, length), 1))
            elif sweep in ("batch", "wide shape"):
                whole_shapes.append((layout_of(t), row.work_bytes))
        limits = {
            precision: [max(ladder[precision, True], default=2**14), min(ladder[precision, False], default=0)]
            for precision in REAL_BYTES
        }
        has_floor = min(tables.get("contiguous c2c single", {}).values(), default=0) == 2
        if has_floor:
            tables = {name: _without_floor(tables, name) for name in tables}
        model = cls(dict(tables), limits, margin, has_floor=has_floor)
        if not any_refused and any(model.predict(layout).status == "refused" for layout, _ in whole_shapes):
            model = replace(model, refuses_wide_rough=False)
        if (leaner := replace(model, minds_rough_batch=False))._improves_on(model, whole_shapes):
            model = leaner
        if (leaner := replace(model, keeps_c2r_buffer=False))._improves_on(model, whole_shapes):
            model = leaner
        return model

    def _improves_on(self, other: WorkModel, measured: list[tuple[Layout, int]]) -> bool:
        """Whether it lowers some of the other's answers, and none to below what was measured."""
        answers = [(self.predict(each).bytes or 0, other.predict(each).bytes or 0, size) for each, size in measured]
        lowered = [ours >= 0.99 * size for ours, theirs, size in answers if ours < theirs]
        return bool(lowered) and all(lowered)

    def _line(self, roles: tuple[str, ...], kind: str, precision: str, length: int) -> tuple[int, bool]:
        """Real numbers a line, from the first of `roles` that has the length, and whether that is only a bound."""
        if length == 1:
            return 0, False
        for role in roles:
            reals = self.tables.get(f"{role} {kind} {precision}", {}).get(length)
            # Another role's table shows what an axis needs, but not that it needs nothing.
            if reals is not None and (reals or role == roles[0] or roughness(length) == ROUGH):
                if self.cautious:
                    return max(reals, _unfused_reals(kind, length)), True
                return reals, False
        reals = math.ceil(_unfused_reals(kind, length) * self.margin)
        certain = length > (8192 if roughness(length) == ROUGH else LONGEST_FUSED)
        return reals, self.cautious or self.margin > 1 or not certain

    def _takes_bluestein_area(self, batch: int, precision: str) -> tuple[bool, bool]:
        """cuFFT asks this of the batch as of any length, though it transforms nothing along it. Also: is it a guess?"""
        if not self.minds_rough_batch or roughness(batch) < ROUGH:
            return False, False
        reals, bound = self._line(("contiguous",), "c2c", precision, batch)
        return reals > 0, bound

    def _refusal(self, layout: Layout, length: int, elements: int) -> Work | None:
        """Whether a rough axis of this complex length, in an array of this many elements, is past a limit."""
        planned, refused = self.limits[layout.precision]
        padded = bluestein_length(length)
        one_kernel = self.tables.get(f"contiguous c2c {layout.precision}", {}).get(length)
        is_wide = elements > NARROW_INDEX_LIMIT and self.refuses_wide_rough
        if padded <= planned and (not is_wide or one_kernel or length > 8192):
            return None
        sides = format_shape(next_smooth(side) if roughness(side) == ROUGH else side for side in layout.lengths)
        if padded > planned:
            certain, cause, remedy = 0 < refused <= padded, "at so great a length", f"use {sides}"
        else:
            certain, cause = one_kernel == 0, "past 2^31 elements"
            remedy = f"use {sides}" + (", or split the batch" if layout.batch > 1 else "")
        verb = "cannot" if certain else "may not"
        return Work(
            "refused" if certain else "unknown",
            reason=f"cuFFT {verb} plan a prime factor over 127 {cause}; {remedy}",
        )

    def _leaves_tables(self, length: int, elements: int) -> bool:
        """Where a rough length can be planned past 2^31 elements, no single kernel does it."""
        return not self.refuses_wide_rough and elements > NARROW_INDEX_LIMIT and roughness(length) == ROUGH

    def predict(self, layout: Layout, inplace: bool = False) -> Work:
        """One plan serves both placements."""
        if reason := loop_refusal(layout):
            return Work("refused", reason=reason)
        kind, precision, batch = layout.kind, layout.precision, layout.batch
        *outer, last = layout.lengths
        lines = math.prod(outer) * batch
        spectrum = lines * (last if kind == "c2c" else last // 2 + 1)
        tabulated = layout.style == "contiguous" and not outer and last <= 8192
        if precision == "half" and lines * last >= NARROW_INDEX_LIMIT and not tabulated:
            return Work("unknown", reason="cuFFT refuses some half-precision plans from 2^31 elements; split the batch")
        wide = lines * last > NARROW_INDEX_LIMIT - (kind != "c2c")
        if kind != "c2c" and last % 2:  # Odd real lines are paired across the batch.
            lines += lines // batch * (batch % 2)

        packed = lines * last // (1 if kind == "c2c" else 2)
        inner = last if kind == "c2c" or last % 2 else last // 2
        for length, elements in ((inner, packed), *((length, spectrum) for length in outer)):
            if roughness(length) == ROUGH and (refusal := self._refusal(layout, length, elements)):
                return refusal

        roles = () if self._leaves_tables(inner, packed) else _last_axis_roles(layout, lines, wide)
        last_reals, bound = self._line(roles, kind, precision, last)
        # A real transform with no fused kernel repacks into a buffer, which the other steps can mostly reuse.
        buffer = lines * last if kind != "c2c" and last_reals else 0
        rough_batch, unsure = self._takes_bluestein_area(batch, precision) if buffer else (False, False)
        stacked = buffer if rough_batch and last % 2 == 0 and last_reals < 2 * last else 0
        if wide and (not self.has_floor or (kind == "c2r" and last % 2)):
            stacked += 2 * lines if stacked else 0
            stacked += lines if buffer and last % 2 else 0  # Some such plans store a line as its spectrum.
        floor = 2 * (batch if kind == "c2c" else spectrum) * self.has_floor
        needs = [(lines * last_reals + stacked or floor, bound or unsure)]
        if buffer and outer and spectrum > NARROW_INDEX_LIMIT:
            floor = 2 * spectrum  # An outer axis that the tables show to be free may take an array here.
        for length in outer:
            roles = ("wide strided", "strided") if spectrum > NARROW_INDEX_LIMIT else ("strided",)
            reals, bound = self._line(() if self._leaves_tables(length, spectrum) else roles, "c2c", precision, length)
            if kind == "c2r" and reals > 4 * length:
                kept = self.keeps_c2r_buffer or (last % 2 == 1 and not self.has_floor)
            elif kind == "c2r":
                kept = rough_batch or last % 2 == 1
            else:
                kept = rough_batch and spectrum > NARROW_INDEX_LIMIT and reals <= 4 * length
            needs.append((max(spectrum // length * reals, floor) + (buffer if kept else 0), bound or unsure))
        reals, bound = max(needs, key=lambda need: (need[0], not need[1]))
        slack = _ALIGNMENT_SLACK if kind != "c2c" and reals > 3 * spectrum else 0
        return Work("ok", reals * REAL_BYTES[precision] + slack, bound)


def _last_axis_roles(layout: Layout, lines: int, wide: bool) -> tuple[str, ...]:
    """The innermost axis's own table, then those that can stand in for it."""
    strided = "strided" if layout.kind == "c2c" else "contiguous"
    if layout.style == "contiguous":
        return ("wide contiguous", "contiguous") if wide else ("contiguous",)
    if wide:
        return ("wide strided", strided)
    if layout.style == "interleaved" and layout.kind == "c2c" and lines < FEW_LINES:
        return (strided,)
    return (layout.style, strided if layout.style == "interleaved" else "contiguous")
