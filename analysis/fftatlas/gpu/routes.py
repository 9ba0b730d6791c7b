"""A route is the passes over the array that make one step. Planning one needs no card; choosing one needs times."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from fftatlas.errors import InputError
from fftatlas.gpu.tiles import Chip, Tile, best_tiles
from fftatlas.layout import layout_of
from fftatlas.transform import Transform
from fftatlas.units import MIB

SAMPLE_BYTES = 128 * MIB
"""A pass is timed on this much: over twice the cache of any card that was tried."""
_MOST_SAMPLE_RUNS = 64
_LONGEST_VKFFT_STRIDE = 4096  # With more, VkFFT may take a work area that it does not take on a sample.
_TILES = {(False, True): 4, (False, False): 2, (True, True): 2, (True, False): 1}
"""How many are tried, by whether the axis is contiguous and the pass fused. Each takes half a second to compile."""
_AREA_HANDICAP = 1.1  # A pass with a work area must be this much faster to be chosen.


class Pass(NamedTuple):
    """A library's plan over some axes, a tile along one, or with no axes the multiplication alone."""

    axes: tuple[int, ...]
    tile: Tile | None = None
    library: str = "cuFFT"

    @property
    def multiplies(self) -> bool:
        return self.tile.fused if self.tile else not self.axes

    def __str__(self) -> str:
        if self.tile:
            return f"{'fused ' * self.tile.fused}cuFFTDx on axis {self.axes[0]} ({self.tile})"
        axes = f"ax{'ie'[len(self.axes) > 1]}s {','.join(map(str, self.axes))}"
        return f"{self.library} on {axes}" if self.axes else "multiply"


MULTIPLY = Pass(())


class Route(NamedTuple):
    """The outer passes run forward, then the centre multiplies, then the outer passes run back."""

    outer: tuple[Pass, ...]
    centre: Pass

    @property
    def name(self) -> str:
        return "fused" if self.centre.tile else "plain"

    def total(self, seconds: Mapping[Pass, float]) -> float:
        return seconds[self.centre] + 2 * sum(seconds[each] for each in self.outer)

    def __str__(self) -> str:
        return f"{self.name}: {'; '.join(map(str, (*self.outer, self.centre)))}{'; and back' * bool(self.outer)}"


def check_step(transform: Transform) -> None:
    if transform.kind != "c2c" or transform.dtype not in ("complex64", "complex128"):
        given = transform.dtype if transform.kind == "c2c" else transform.kind
        raise InputError(f"a step runs in place on complex data, not {given}; use complex64 or complex128")
    if len(transform.axes) > 3:
        raise InputError(f"a step transforms 1 to 3 axes, not {len(transform.axes)}; name them with axes=")
    if transform.order != "C":
        raise InputError("a step takes an array in C order; describe its transpose, with the sides reversed")


def stride_of(transform: Transform, axis: int = -1) -> int:
    """In bytes. That of the last axis is an element."""
    return transform.array_bytes // math.prod(transform.shape[: axis + 1 or None])


def _axes(transform: Transform) -> tuple[int, ...]:
    return tuple(sorted(axis for axis in transform.axes if transform.shape[axis] > 1))


def over(transform: Transform, axes: tuple[int, ...]) -> Transform:
    return Transform.trusted(transform.shape, transform.dtype, axes, "c2c", True)


def plain_routes(transform: Transform) -> list[Route]:
    """One plan and, since cuFFT refuses some large ones, a plan for each axis."""
    axes = _axes(transform)
    each = Route(tuple(Pass((axis,)) for axis in reversed(axes)), MULTIPLY)
    return [Route((Pass(axes),), MULTIPLY), each] if len(axes) > 1 else [each]


def tiles_to_time(chip: Chip, length: int, rows: bool) -> list[Tile]:
    return [tile for fused in (False, True) for tile in best_tiles(chip, length, rows, fused, _TILES[rows, fused])]


def passes_with(
    transform: Transform, tiles_for: Callable[[int, int], Iterable[Tile]], vkfft: bool = False
) -> list[Pass]:
    """All that a route could use. `tiles_for` is given an axis's length, and its stride in bytes."""
    axes = _axes(transform)
    tiled = [
        Pass((axis,), tile)
        for axis in axes
        if (stride := stride_of(transform, axis)) < 2**32  # step.cu's stride has 32 bits.
        for tile in tiles_for(transform.shape[axis], stride)
        if tile.fused or len(axes) > 1
    ]
    alone = [(axis,) for axis in axes if axis == axes[0] or all(each.axes != (axis,) for each in tiled)]
    groups = dict.fromkeys([*alone, *(axes[first:] for first in range(len(axes)))])
    near = [group for group in groups if math.prod(transform.shape[group[-1] + 1 :]) <= _LONGEST_VKFFT_STRIDE]
    return [*tiled, *map(Pass, groups), *(Pass(group, library="VkFFT") for group in near if vkfft), MULTIPLY]


def passes_to_time(transform: Transform, chip: Chip | None, vkfft: bool = False) -> list[Pass]:
    """Nothing if there is no choice: no axis can be fused, and there is only cuFFT."""
    item = stride_of(transform)
    passes = passes_with(transform, lambda n, stride: tiles_to_time(chip, n, stride == item) if chip else (), vkfft)
    return passes if vkfft or passes[0].tile else []


def handicapped(seconds: float, work_bytes: int | None) -> float:
    return seconds * _AREA_HANDICAP if work_bytes else seconds


def _sample(transform: Transform, each: Pass, room: int) -> Transform | None:
    """A pass's transform with a smaller batch and rows aligned alike. None if a member has over `room` elements."""
    if not each.axes:
        return over(transform.reshaped((min(room, math.prod(transform.shape)),)), ())
    layout = layout_of(over(transform, each.axes))
    most_runs = (
        room if each.tile or each.library != "cuFFT" else _MOST_SAMPLE_RUNS
    )  # cuFFT reaches a middle axis in a loop.
    dims = list(layout.dims)
    for axis in layout.batch_axes:
        side = min(dims[axis], max(1, room * dims[axis] // math.prod(dims)))
        if axis != layout.batch_axes[-1]:
            side = min(side, most_runs // math.prod(dims[outer] for outer in layout.batch_axes if outer < axis))
        elif axis and side > 32:
            side -= (side - dims[axis]) % 16
        dims[axis] = side
    return over(transform.reshaped(tuple(dims)), layout.axes) if math.prod(dims) <= room else None


def samples_for(transform: Transform, passes: list[Pass]) -> dict[Pass, Transform | None]:
    """Where no tile has the first axis, one plan of all the axes can win. So it gets a member, however large."""
    axes, room = _axes(transform), SAMPLE_BYTES // stride_of(transform)
    may_win = len(axes) > 1 and not any(each.tile and each.axes == axes[:1] for each in passes)
    member = may_win * math.prod(transform.shape[axis] for axis in axes)
    return {each: _sample(transform, each, max(room, member * (each.axes == axes))) for each in passes}


def _covers(axes: Collection[int], passes: list[Pass]) -> Iterator[tuple[Pass, ...]]:
    if not axes:
        yield ()
    for each in passes:
        if set(each.axes) <= set(axes) and max(axes) in each.axes:
            yield from ((each, *rest) for rest in _covers(set(axes) - set(each.axes), passes))


def ranked_routes(transform: Transform, seconds: Mapping[Pass, float]) -> list[Route]:
    """Every route that these passes make, fastest first. A plain route uses no tile."""
    routes = []
    for centre in (each for each in seconds if each.multiplies):
        usable = [each for each in seconds if not each.multiplies and (centre.tile or not each.tile)]
        routes += [Route(outer, centre) for outer in _covers(set(_axes(transform)) - set(centre.axes), usable)]
    return sorted(routes, key=lambda route: route.total(seconds))
