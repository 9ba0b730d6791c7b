"""The ways in which step.cu can run one axis, and which of them are worth timing. Nothing here needs a card."""

from __future__ import annotations

import hashlib
import itertools
import math
import operator
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

from fftatlas.lengths import prime_powers
from fftatlas.transform import REAL_BYTES
from fftatlas.units import KIB

C_TYPE = {"single": "float", "double": "double"}
_LONGEST = 32768
_MOST_THREADS, _RESIDENT_THREADS, _REGISTERS = 1024, 2048, 65536
_BANK_BYTES = 128
_RESERVED_BYTES = 1024  # Of shared memory, for each block.


class Chip(NamedTuple):
    """What cuFFTDx offers on one card, in one precision."""

    architecture: int
    precision: str
    shared_bytes: int
    ffts: Mapping[int, Mapping[int, int]]
    """By size, then by elements per thread: the shared memory that one transform needs."""


class Tile(NamedTuple):
    """One build of step.cu. A block of `threads` holds `columns` lines, and `blocks` fit a multiprocessor."""

    architecture: int
    precision: str
    rows: bool
    """The axis is the contiguous one."""
    fused: bool
    factors: tuple[int, ...]
    lanes: int
    """How many threads share a transform of the last factor over 1. Every other factor takes one thread."""
    scratch_bytes: int
    columns: int
    threads: int
    blocks: int = 1

    @property
    def length(self) -> int:
        return math.prod(self.factors)

    @property
    def element_bytes(self) -> int:
        return 2 * REAL_BYTES[self.precision]

    @property
    def data_bytes(self) -> int:
        return self.length * self.columns * self.element_bytes

    @property
    def block_factor(self) -> int:
        return [factor for factor in self.factors if factor > 1][-1] if self.lanes > 1 else 0

    def per_thread(self, factor: int) -> int:
        return factor // self.lanes if factor == self.block_factor else factor

    def rounds(self, factor: int) -> int:
        return -(-self.length * self.columns // (self.per_thread(factor) * self.threads))

    @property
    def pitch(self) -> int:
        """From one line to the next in shared memory, padded so that a warp's columns fall in different banks."""
        step = 1 if self.rows else max(1, _BANK_BYTES // self.element_bytes // self.columns)
        return self.length + (step - self.length) % (2 * step)

    @property
    def _tile_bytes(self) -> int:
        return -(-self.pitch * self.columns * self.element_bytes // 16) * 16 if len(self.factors) > 1 else 0

    @property
    def _scratch_at(self) -> int:
        """If one round takes the whole tile into registers, the block FFT can work in the tile's place."""
        return self._tile_bytes if self.lanes > 1 and self.rounds(self.block_factor) > 1 else 0

    @property
    def shared_bytes(self) -> int:
        return max(self._tile_bytes, self._scratch_at + self.scratch_bytes * self.threads // self.lanes)

    @property
    def function_name(self) -> str:
        return f"sweep_{hashlib.sha256(repr(self).encode()).hexdigest()[:16]}"

    def macros(self) -> dict[str, object]:
        return {
            "SWEEP": self.function_name,
            "REAL": C_TYPE[self.precision],
            "ARCHITECTURE": self.architecture,
            "ROWS": int(self.rows),
            "FUSED": int(self.fused),
            "FACTORS": ",".join(map(str, self.factors)),
            "INVERSES": ",".join(str(pow(self.length // factor, -1, factor)) for factor in self.factors),
            "BLOCK_FACTOR": self.block_factor,
            "LANES": self.lanes,
            "COLUMNS": self.columns,
            "THREADS": self.threads,
            "BLOCKS": self.blocks,
            "PITCH": self.pitch,
            "SCRATCH_AT": self._scratch_at,
            "SHARED_BYTES": self.shared_bytes,
        }

    def __str__(self) -> str:
        return f"{'x'.join(str(factor) for factor in self.factors if factor > 1)}, {self.columns} lines a block"


def alignment_of(stride: int, element_bytes: int) -> int:
    """Which of 64, 32 or only `element_bytes` divides a strided pass's stride. It is faster, the more does."""
    return next((each for each in (64, 32) if stride % each == 0), element_bytes)


def _coprime_splits(length: int) -> Iterator[tuple[int, ...]]:
    """Each way to write the length as a product of coprime factors, once."""
    if length == 1:
        yield ()
        return
    powers = prime_powers(length)[1:]
    whole = [power for power in powers if math.gcd(power, length // power) == 1]
    if math.prod(whole) != length:
        return
    for count in range(len(whole)):
        for others in itertools.combinations(whole[1:], count):
            factor = whole[0] * math.prod(others)
            yield from ((factor, *rest) for rest in _coprime_splits(length // factor))


def _stagings(chip: Chip, length: int, rows: bool) -> Iterator[tuple[tuple[int, ...], int, int]]:
    """Factors in the order of their stages, with the lanes and the scratch of the last one."""
    for split in _coprime_splits(length):
        for last in split:
            others = sorted((factor for factor in split if factor != last), key=lambda factor: (factor % 2, -factor))
            if not all(factor in chip.ffts.get(factor, ()) for factor in others):
                continue
            for per_thread, scratch in chip.ffts.get(last, {}).items():
                lanes, factors = last // per_thread, (*others, last)
                if rows:
                    if lanes > 1 or not others or last % 2:  # Otherwise its threads would meet in the same banks.
                        yield (factors if lanes > 1 and not others else (1, *factors, 1)), lanes, scratch
                elif lanes == 1:
                    for first in range(len(others) or 1):
                        yield (factors[first], *factors[:first], *factors[first + 1 :]), lanes, scratch
                else:  # The lanes of a block FFT lie along the axis, so they may be too far apart to reach the array.
                    for before, after in itertools.product([()] if others else [(), (1,)], [(), (1,)]):
                        yield (*before, *factors, *after), lanes, scratch


def _registers(tile: Tile) -> int:
    """Roughly what a thread needs so as not to spill."""
    held = max(*map(tile.per_thread, tile.factors), _BANK_BYTES // tile.element_bytes // 2)
    words = held * tile.element_bytes // 4
    return max(words + 40, min(words * (12 if tile.fused else 9) // 8 + (40 if tile.lanes > 1 else 28), 248))


def _thread_counts(base: Tile) -> list[int]:
    """Those that take some stage in a few full rounds, and those that give each of four schedulers as many warps."""
    unit = base.lanes * base.columns
    needs = {base.length * base.columns // base.per_thread(factor) for factor in base.factors if factor > 1}
    counts = {-(-need // (rounds * unit)) * unit for need in needs for rounds in (1, 2, 3, 4)}
    if base.lanes == 1 and not base.rows:
        counts |= {count for count in (128, 256, 384, 512) if count % unit == 0 and count < max(needs)}
    return sorted(count for count in counts if count <= _MOST_THREADS)


def every_tile(chip: Chip, length: int, rows: bool, fused: bool) -> Iterator[Tile]:
    """Those that fit a multiprocessor."""
    if not 1 < length <= _LONGEST:
        return
    for factors, lanes, scratch in _stagings(chip, length, rows):
        for columns in (1 << bits for bits in range(9)):
            base = Tile(chip.architecture, chip.precision, rows, fused, factors, lanes, scratch, columns, 0)
            if base.data_bytes > chip.shared_bytes and len(factors) > 1:
                break
            for threads in _thread_counts(base):
                tile, warps = base._replace(threads=threads), -(-threads // 32)
                registers = -(-_registers(tile) // 8) * 8
                blocks = min(
                    (chip.shared_bytes + _RESERVED_BYTES) // (tile.shared_bytes + _RESERVED_BYTES),
                    _REGISTERS // 4 // (32 * registers) * 4 // warps,  # Each of four schedulers has its own.
                    _RESIDENT_THREADS // 2 // (32 * warps),
                    8,
                )
                if blocks and registers < 256:
                    yield tile._replace(blocks=blocks)


def _memory_cost(tile: Tile) -> float:
    """Of reaching the array and the kernel in narrow pieces, and of waiting for each turn of loads."""

    def scattering(factor: int) -> float:
        """By how much fewer than 64 bytes a warp touches side by side."""
        if tile.rows:
            neighbours = tile.lanes if factor > 1 else tile.threads // tile.columns
        else:
            neighbours = min(tile.columns, max(1, 32 // tile.lanes) if factor == tile.block_factor else 32)
        return max(0, 64 / (tile.element_bytes * neighbours) - 1)

    def turns(factor: int) -> int:
        at_once = 1 if factor == tile.block_factor else max(1, _BANK_BYTES // tile.element_bytes // factor)
        return -(-tile.rounds(factor) // at_once)

    first, last = tile.factors[0], tile.factors[-1]
    narrow = 0 if tile.rows else 32 / (tile.element_bytes * tile.columns)
    shared_kib = tile.shared_bytes * tile.blocks / KIB  # It is taken from the L1 cache, which narrow loads need.
    cost = narrow * (0.222 * narrow + 0.192 * tile.fused + 0.461 * (shared_kib > 195)) + 0.109 * shared_kib / 200
    cost += 0.03 * (scattering(first) * (1 + tile.fused) + scattering(last))
    return cost + (0.047 * turns(first) + 0.041 * turns(last) * tile.fused) * 64 * KIB / (tile.data_bytes * tile.blocks)


def _transform_cost(tile: Tile) -> float:
    """Of the stages in one direction: their arithmetic, with idle threads, and their trips through shared memory."""
    warps = -(-tile.threads // 32)
    stages = (tile.rounds(f) * tile.per_thread(f) * (math.log2(f) + 1) for f in tile.factors)
    work = 32 * reduce(operator.add, stages) / tile.data_bytes  # `sum` rounds, and so breaks ties, by Python's version.
    cost = work * (0.054 * warps + 0.056 * -(-warps // 4) + 0.449 / tile.blocks)
    cost += 0.056 * (len(tile.factors) - 1) + 0.061 * tile.data_bytes / (64 * KIB) + 0.094 / tile.blocks**2
    if tile.lanes > 1:
        exchanges = math.ceil(math.log(tile.lanes, tile.per_thread(tile.block_factor)) - 1e-9)
        cost += 0.092 + 0.232 / tile.blocks + 0.053 * exchanges
    return cost


def _register_cost(tile: Tile) -> float:
    """Of spilling, and of lacking the room to hold both the last stage's numbers and the kernel's."""
    warps = -(-tile.threads // 32) * tile.blocks
    registers = min(255, _REGISTERS // 4 // 32 // -(-warps // 4) // 8 * 8)
    words = [tile.per_thread(factor) * tile.element_bytes // 4 for factor in tile.factors]
    spilling = 0.048 * (max(words) / 100) ** 2 + 0.644 * max(0, (max(words) + 20) / registers - 1)
    return spilling * (1 + tile.fused) + 0.218 * tile.fused * max(0, (2.5 * words[-1] + 30) / registers - 1)


def estimate(tile: Tile) -> float:
    """By weights fitted on an H100 and an H200. It only orders one length's tiles for timing, and is never shown."""
    return _memory_cost(tile) + _transform_cost(tile) * (1 + tile.fused) + _register_cost(tile)


def best_tiles(chip: Chip, length: int, rows: bool, fused: bool, count: int) -> list[Tile]:
    """The most promising, no two of them with the same stages, first stage and width."""
    unlike: dict[object, Tile] = {}
    for tile in sorted(every_tile(chip, length, rows, fused), key=estimate):
        unlike.setdefault((tile.factors[0], frozenset(tile.factors), tile.lanes, rows or tile.columns), tile)
    return list(unlike.values())[:count]
