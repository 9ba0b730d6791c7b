"""The cases of the work-area experiment. None is allocated or run, so they may be larger than the card."""

from collections.abc import Iterator
from itertools import count
from random import Random

from fftatlas.lengths import ROUGH, roughness, smooth_between
from fftatlas.measure.scope import Scope
from fftatlas.measure.shapes import KINDS, batched, log_uniform, random_transform
from fftatlas.records.rows import Case
from fftatlas.sources.work_model import FEW_LINES, NARROW_INDEX_LIMIT
from fftatlas.transform import REAL_BYTES
from fftatlas.units import GIB

_LINES = 4096
"""Enough lines that alignment padding vanishes from the bytes a line."""


def _every_length(scope: Scope) -> Iterator[Case]:
    """Each kind along a contiguous axis, and c2c along a strided one, as the outer axes of every kind are."""
    for length in scope.tabulated_lengths():
        for precision in scope.precisions(length):
            for kind in KINDS:
                yield Case("contiguous", batched(kind, precision, (length,), _LINES))
            yield Case("strided", batched("c2c", precision, (length,), FEW_LINES // 2, style="interleaved"))


def _other_layouts(scope: Scope) -> Iterator[Case]:
    """Elsewhere than at smooth and short lengths, these need what a contiguous or strided axis does."""
    smooth = scope.smooth_lengths()
    sampled = [*range(2, 128), *range(128, scope.longest, 37)] if scope.full else []
    for length in sorted({*smooth, *sampled}):
        for precision in scope.precisions(length):
            for kind in KINDS:
                yield Case("interleaved", batched(kind, precision, (length,), _LINES, style="interleaved"))
                if scope.full and roughness(length) <= 7:
                    yield Case("pitched", batched(kind, precision, (16, length), _LINES // 16, style="pitched"))


def _batches(scope: Scope) -> Iterator[Case]:
    """A real transform's area can depend on the batch: on whether it is odd, and on its prime factors."""
    random = Random("batches")
    for batch in [1, 2, 3, 25, 1021, 2039, 2048, 2053, 4093, 4096, 4099, 8191, 8192, 10000, 10007]:
        for lengths in ((500,), (512,), (1125,), (600, 500), (4099, 500), (log_uniform(random, 16, 4096),)):
            for precision in ("single", "double"):
                for kind in KINDS[1:]:
                    yield Case("batch", batched(kind, precision, lengths, batch))


def _wide_index(scope: Scope) -> Iterator[Case]:
    """Past 2^31 elements cuFFT has fewer kernels, and so other tables."""
    for length in smooth_between(2, scope.longest):
        lines = 1 << (NARROW_INDEX_LIMIT // length).bit_length()
        for precision in scope.precisions(length):
            for kind in KINDS:
                yield Case("wide contiguous", batched(kind, precision, (length,), lines))
            yield Case("wide strided", batched("c2c", precision, (length, 16), lines // 16))
    random = Random(f"wide shapes {scope.seed}")
    for index in range(8 * scope.random_shapes):
        yield Case("wide shape", random_transform(random, scope, index % 4 > 0, (8 * GIB, 64 * GIB), "contiguous"))


def _long_lengths(scope: Scope) -> Iterator[Case]:
    random = Random("long lengths")
    lengths = [log_uniform(random, scope.longest, 2**24) for _ in range(40)]
    lengths += [prime * random.choice(smooth_between(2**13, 2**24)) for prime in (1, 1, 11, 13, 61, 127) * 5]
    for length in lengths + [2**exponent for exponent in range(17, 34)] + [3**19, 10**9]:
        for precision in scope.precisions(length):
            for kind in KINDS:
                yield Case("long", batched(kind, precision, (length,), 2))


def _limits(scope: Scope) -> Iterator[Case]:
    """Ever longer rough lengths. Their plans fill real memory with tables, so a card's own size can stop them."""
    for start in [2**exponent for exponent in range(24, 32)] + [3 * 2**28, 1_060_000_000, 2**30 - 100]:
        length = next(length for length in count(start + 1, 2) if roughness(length) == ROUGH)
        for precision in ("single", "double"):
            if length * REAL_BYTES[precision] <= 2 * scope.largest_bytes:
                yield Case("limit", batched("c2c", precision, (length,), 1))


def work_cases(scope: Scope) -> list[Case]:
    sweeps = [_every_length, _other_layouts] + ([_batches, _wide_index, _long_lengths, _limits] if scope.full else [])
    return [case for sweep in sweeps for case in sweep(scope)]
