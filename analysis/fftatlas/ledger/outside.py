"""What a process holds on the card outside its allocator: the context, the library, and each plan's tables."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fftatlas.layout import layout_of
from fftatlas.ledger.front_ends import NVMATH
from fftatlas.ledger.pool import round_up
from fftatlas.lengths import ROUGH, bluestein_length, roughness
from fftatlas.records.files import user_data_stamp
from fftatlas.records.manifest import Setup
from fftatlas.records.studies import find_studies, read_study
from fftatlas.transform import REAL_BYTES, Transform
from fftatlas.units import MIB

_PAGE = 2 * MIB


class Overhead(NamedTuple):
    context_bytes: int
    library_bytes: int
    basis: str


def table_bytes(t: Transform) -> int:
    """A page for twiddle factors; and for Bluestein's algorithm two padded lines, or four on a real axis."""
    layout, total = layout_of(t), _PAGE
    for length in layout.lengths:
        if roughness(length) == ROUGH:
            real = layout.kind != "c2c" and length == layout.lengths[-1]
            padded = bluestein_length(length // 2 if real and length % 2 == 0 else length)
            total += (4 if real else 2) * round_up(padded * 2 * REAL_BYTES[layout.precision], _PAGE)
    return total


def _studied(path: Path) -> tuple[Setup, dict[str, Overhead]]:
    """The library's share is the most seen after a call whose plans had no large tables."""
    records, provenance = read_study(path)
    seen: dict[tuple[str, str], int] = {}
    for record in records:
        short = record["part"] != "call" or max(record["shape"]) <= 8192
        if record["outside_bytes"] is not None and short:
            key = "cupy" if record["front_end"] == NVMATH else record["front_end"], record["part"]
            seen[key] = max(seen.get(key, 0), record["outside_bytes"])
    driver = max(0, seen.get(("raw", "card"), 0) - seen.get(("raw", "context"), 2**62))
    return Setup(**provenance["setup"]), {
        name: Overhead(context + driver, seen[name, "call"] - context, "measured")
        for (name, part), context in seen.items()
        if part == "context" and (name, "call") in seen
    }


@lru_cache(maxsize=4)
def _every_study(stamp: object) -> list[tuple[Setup, dict[str, Overhead]]]:
    """`stamp` only keys the cache."""
    return [_studied(path) for path in find_studies("front_ends").values()]


def overhead(setup: Setup, front_end: str) -> Overhead | None:
    """From this card's front_ends study; or else the largest of another's, scaled up if this card is larger."""
    borrowed = []
    for studied, overheads in _every_study(user_data_stamp()):
        if studied.library == setup.library and (found := overheads.get(front_end)):
            if (studied.card_identity, studied.library_version) == (setup.card_identity, setup.library_version):
                return found
            scale = max(1.0, setup.multiprocessors / studied.multiprocessors)
            borrowed.append(Overhead(int(found.context_bytes * scale), found.library_bytes, "borrowed"))
    return max(borrowed, default=None)
