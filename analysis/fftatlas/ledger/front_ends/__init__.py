"""What each front end allocates around the library, as its source shows and front_ends.ipynb checks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from fftatlas.ledger.front_ends import cupy, cupy_nvmath, heffte, jax, raw, torch
from fftatlas.ledger.pool import PoolRules
from fftatlas.ledger.trace import Call, CannotRunError, Trace
from fftatlas.transform import Transform


class FrontEnd(NamedTuple):
    play: Callable[[Trace, Sequence[Transform]], None]
    pool: PoolRules
    keeps_areas: bool = False
    """Whether plans hold their work areas, so that sharing one saves memory."""
    inplace_kinds: tuple[str, ...] = ()
    card_share: float = 1.0
    """How much of the card its allocator may take by default."""
    needs_gpus: bool = False
    """Whether it is only for several cards. It then calls the library directly, as `raw` does."""


def _calls(play: Callable[[Trace, Call], None], trace: Trace, entries: Sequence[Transform], half: bool = False) -> None:
    """Twice over, since the second round meets the plans and the holes that the first left."""
    for t in entries:
        if t.kind == "dct2":
            raise CannotRunError("only fftn, ifftn, rfftn and irfftn are known here; use the front end raw", "unknown")
        if t.precision == "half" and not half:
            raise CannotRunError("this front end has no half-precision FFT; convert to single precision first")
    for _ in range(2):
        trace.executed.clear()
        for t in entries:
            play(trace, Call.of(trace.part_of_batch(t)))


FRONT_ENDS = {
    "raw": FrontEnd(raw.play, raw.POOL, keeps_areas=True, inplace_kinds=("c2c", "r2c", "c2r", "dct2")),
    "cupy": FrontEnd(partial(_calls, cupy.play), cupy.POOL, keeps_areas=True, inplace_kinds=("c2c",)),
    "torch": FrontEnd(partial(_calls, torch.play, half=True), torch.POOL),
    "jax": FrontEnd(partial(_calls, jax.play), jax.POOL, card_share=jax.CARD_SHARE),
    "jax-jit": FrontEnd(partial(_calls, jax.play_jitted), jax.POOL, card_share=jax.CARD_SHARE),
    "heffte-slabs": FrontEnd(partial(heffte.play, slabs=True), raw.POOL, inplace_kinds=("c2c",), needs_gpus=True),
    "heffte-pencils": FrontEnd(partial(heffte.play, slabs=False), raw.POOL, inplace_kinds=("c2c",), needs_gpus=True),
}
CUPY_THROUGH_NVMATH = FrontEnd(partial(_calls, cupy_nvmath.play), cupy.POOL)
"""The other route that `cupy` may mean."""
NVMATH = "cupy-nvmath"
"""That route's name in a study."""
ONE_CARD = tuple(name for name, front_end in FRONT_ENDS.items() if not front_end.needs_gpus)
