"""The cases of the timing experiment: single axes in each role, squares, cubes, and shapes for calibration."""

from collections.abc import Iterator
from random import Random

from fftatlas.lengths import ROUGH, SMALL_PRIMES, roughness, smooth_between
from fftatlas.measure.scope import Scope
from fftatlas.measure.shapes import KINDS, STYLES, batch_to_fill, batched, copy_case, log_uniform, random_transform
from fftatlas.records.rows import Case
from fftatlas.units import KIB

BOTH_PLACEMENTS = (False, True)


def _probes(
    scope: Scope,
    sweep: str,
    lengths: tuple[int, ...],
    kinds: tuple[str, ...] = ("c2c",),
    placements: tuple[bool, ...] = BOTH_PLACEMENTS,
) -> Iterator[Case]:
    for precision in scope.precisions(*lengths):
        for kind in kinds:
            batch, style = batch_to_fill(scope.probe_bytes, kind, precision, lengths), "contiguous"
            if sweep == "interleaved":
                batch, style = -(-batch // 16) * 16, sweep
            for inplace in placements if scope.full else placements[:1]:
                yield Case(sweep, batched(kind, precision, lengths, batch, inplace, style))


def _copy(scope: Scope) -> Iterator[Case]:
    yield copy_case(scope)


def _smooth_axes(scope: Scope) -> Iterator[Case]:
    """An outer axis is timed with inner axes of known cost, chosen to give it a near, odd or far stride.

    It mostly runs in place, so in the rarer roles that placement serves for both.
    """
    even, odd = (256, 243) if scope.longest >= 256 else (16, 15)
    for length in scope.smooth_lengths():
        yield from _probes(scope, "contiguous", (length,), KINDS)
        if roughness(length) > 7:
            yield from _probes(scope, "outer", (length, even), placements=(True,))
            continue
        yield from _probes(scope, "outer", (length, even))
        yield from _probes(scope, "outer misaligned", (length, odd))
        if scope.full or length % 4 == 0:
            middle = odd if length <= 640 else 81 if length <= 2048 else 27
            yield from _probes(scope, "outer far", (length, middle, even), placements=(True,))
            yield from _probes(scope, "interleaved", (length,), KINDS, (False,))


def _rough_axes(scope: Scope) -> Iterator[Case]:
    """A sample of each largest prime factor, and of the lengths that need Bluestein's algorithm."""
    random = Random("rough lengths")
    lengths = []
    for prime in [p for p in SMALL_PRIMES if p > 13] if scope.full else (11, 13, 17, 31, 61, 127):
        multiples = [n for n in range(prime, scope.longest + 1, prime) if roughness(n) == prime]
        lengths += multiples[:1] + random.sample(multiples, min(len(multiples), 4 if scope.full else 1))
    drawn = (log_uniform(random, ROUGH, max(ROUGH, scope.longest)) for _ in range(scope.random_shapes))
    lengths += [length for length in drawn if roughness(length) == ROUGH]
    for length in sorted(set(lengths)):
        yield from _probes(scope, "contiguous", (length,), KINDS, (False,))
        if scope.longest >= 256:
            yield from _probes(scope, "outer", (length, 256), placements=(True,))


def _long_axes(scope: Scope) -> Iterator[Case]:
    """A sample is enough, since a long length's time is nearly a sum over its prime powers."""
    random = Random("long times")
    for length in smooth_between(scope.longest + 1, 2**28):
        power_of_two, draw = roughness(length) == 2, random.random()
        share = 1 if length <= 2**16 else 0.25 if length <= 2**23 else 0.1 if length <= 2**26 else 0.015
        if draw < min(share, 0.25) / 7 or (power_of_two and length <= 2**26):
            yield from _probes(scope, "contiguous", (length,), KINDS)
        elif draw < share or power_of_two:
            yield from _probes(scope, "contiguous", (length,), placements=(False,))
        if draw < share / 8 and length <= 2**21:
            yield from _probes(scope, "interleaved", (length,), placements=(False,))
        if length <= 2**14 or (power_of_two and length <= 2**17):
            yield from _probes(scope, "outer", (length, 256))
    for index in range(60):
        length = log_uniform(random, scope.longest, 2**25)
        if index % 2:
            prime = random.choice(SMALL_PRIMES[4:])
            length = prime * smooth_between(length // prime, length)[0]
        yield from _probes(scope, "contiguous", (length,), ("c2c", "r2c"), (False,))


def _squares_and_cubes(scope: Scope) -> Iterator[Case]:
    """Where one placement is timed, to save time, the other takes the same correction."""
    for side in smooth_between(16, scope.longest):
        for sweep, rank, longest in (("square", 2, scope.longest), ("cube", 3, 1024)):
            popular = roughness(side) <= 2 or (roughness(side) <= 5 and side**rank <= 2**25)
            real_kinds = KINDS[1:] if popular or side**rank <= 2**28 else KINDS[1:2]
            if side <= longest:
                yield from _probes(scope, sweep, (side,) * rank, placements=BOTH_PLACEMENTS if popular else (True,))
                yield from _probes(scope, sweep, (side,) * rank, real_kinds, BOTH_PLACEMENTS if popular else (False,))


def _calibration(scope: Scope) -> Iterator[Case]:
    """Whole shapes, from which the model learns launch costs and what the sum over axes leaves out."""
    random = Random(f"calibration {scope.seed}")
    large = scope.probe_bytes, min(2 * scope.probe_bytes, scope.largest_bytes)
    for style, units in zip(STYLES, (2, 4, 2, 3), strict=True):
        for _ in range(scope.random_shapes * units):
            yield Case("calibration", random_transform(random, scope, True, large, style))
        for index in range(scope.random_shapes * (6 if style == "contiguous" else 1)):
            yield Case("calibration", random_transform(random, scope, index % 3 > 0, (KIB, large[0]), style))
    for kind in KINDS:  # Small enough to be checked against NumPy, in every precision.
        for precision in scope.precisions(16):
            for inplace in BOTH_PLACEMENTS:
                yield Case("calibration", batched(kind, precision, (16, 64), 6, inplace))


def time_cases(scope: Scope) -> list[Case]:
    sweeps = [_copy, _smooth_axes, _rough_axes, _calibration] + ([_squares_and_cubes, _long_axes] if scope.full else [])
    return [case for sweep in sweeps for case in sweep(scope) if case.transform.array_bytes <= scope.largest_bytes]
