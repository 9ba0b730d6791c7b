"""Each kernel that a SpectralStep would try, timed by length, role, precision and alignment."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from fftatlas.gpu.compiler import compile_tiles
from fftatlas.gpu.routes import Pass, tiles_to_time
from fftatlas.gpu.tiles import Chip, Tile, alignment_of
from fftatlas.lengths import prime_powers, roughness, smooth_between
from fftatlas.libraries.cufft import Cufft
from fftatlas.libraries.timer import COPY_SWEEP, Timer
from fftatlas.records.rows import Case
from fftatlas.records.studies import Record
from fftatlas.transform import COMPLEX_DTYPE, Transform
from fftatlas.units import MIB

LENGTHS = tuple(n for n in smooth_between(64, 4096, 13) if roughness(n) <= 7 or max(prime_powers(n)) <= 32)
"""Every 7-smooth length, and those with 11 or 13 whose factors each fit one thread, which is when a tile is fast."""
ARRAY_BYTES = 256 * MIB
_ROW = 960
_REPEATS = 2


def tiles_of(chip: Chip, length: int) -> list[Tile]:
    return [tile for rows in (False, True) for tile in tiles_to_time(chip, length, rows)]


def samples_of(tile: Tile) -> dict[int, Transform]:
    """By alignment, which is 0 along the contiguous axis."""
    item, samples = tile.element_bytes, {}
    for row in (1,) if tile.rows else (_ROW + extra // item for extra in (item, 32, 64)):
        shape = (max(1, ARRAY_BYTES // (item * tile.length * row)), tile.length, row)
        samples[0 if tile.rows else alignment_of(row * item, item)] = Transform(shape, COMPLEX_DTYPE[tile.precision], 1)
    return samples


def measure(device: int, lengths: Sequence[int] = LENGTHS) -> list[Record]:
    from fftatlas.gpu.passes import load_tiles
    from fftatlas.gpu.tuning import PassTimer, current_chip

    library, records = Cufft(device), []
    with library.device.current():
        copy = Timer(library).measure(Case(COPY_SWEEP, Transform(ARRAY_BYTES // 8, "complex64")), timed=True)
        for precision in ("single", "double"):
            chip, timer = current_chip(library, precision), PassTimer(library, ARRAY_BYTES)
            groups = [tiles_of(chip, length) for length in lengths]
            with ThreadPoolExecutor(os.cpu_count()) as threads:
                list(threads.map(lambda tiles: len(compile_tiles(tiles)), groups))  # They wait in the cache.
            for tiles in groups:
                load_tiles(tiles)
                shared = {"copy_seconds_per_byte": min(copy.samples_seconds or ()) / ARRAY_BYTES}
                shared |= {"contended": library.device.has_other_users()}
                for tile in tiles:
                    samples = samples_of(tile)
                    rates = [timer.seconds(t, Pass((1,), tile), _REPEATS) / t.array_bytes for t in samples.values()]
                    records.append(tile._asdict() | {"alignments": list(samples), "seconds_per_byte": rates} | shared)
    return records


def best_passes(rows: pd.DataFrame) -> pd.DataFrame:
    """The fastest kernel of each kind, in passes. A pass takes as long as a copy."""
    each = rows.explode(["alignments", "seconds_per_byte"]).rename(columns={"alignments": "alignment"})
    each = each.assign(
        length=each["factors"].map(math.prod),
        passes=each["seconds_per_byte"].astype(float) / each["copy_seconds_per_byte"],
    )
    return each.groupby(["precision", "rows", "fused", "length", "alignment"], as_index=False)[["passes"]].min()
