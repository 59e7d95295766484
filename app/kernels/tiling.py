"""Which tile serves a product best, and into how many parts its depth is cut."""

from collections.abc import Sequence
from typing import NamedTuple

from opmatrix.kernels.nvidia.chains import fits_a_chain
from opmatrix.kernels.plan import Traits, ceil_div
from opmatrix.kernels.tiles import Tile

PARTS = (1, 2, 3, 4, 6, 8, 16)
# Tensor cores truncate as they add, so a sum of floats is kept to this depth.
_MOST_CHUNKS_PER_PART = 8192
# Copying an operand in a launch of its own: microseconds, and bytes a microsecond.
_COPY_LAUNCH, _COPY_RATE = 2.8, 1e6
_LEAVING_A_CHAIN = 6


class Size(NamedTuple):
    """A product, of which `piece` neighbouring results can be stored at once.

    First a tile that does not gather needs `padding_bytes` copied, and one that does not turn `turning_bytes`.
    """

    rows: int
    columns: int
    chunks: int
    batches: int
    piece: int
    padding_bytes: int
    turning_bytes: int


def best_tiling(tiles: Sequence[Tile], traits: Traits, size: Size) -> tuple[Tile, int]:
    """The tile and the number of parts with which the busiest compute unit is done first."""
    least = ceil_div(size.chunks, _MOST_CHUNKS_PER_PART)
    tiles = tiles if traits.only_tile is None else [tiles[traits.only_tile % len(tiles)]]
    tilings = ((tile, max(parts, least)) for tile in tiles for parts in PARTS)
    return min(tilings, key=lambda tiling: microseconds(tiling[0], tiling[1], traits, size))


def microseconds(tile: Tile, parts: int, traits: Traits, size: Size) -> float:
    cost, steps = tile.cost, ceil_div(size.chunks, tile.depth * parts)
    count = ceil_div(size.rows, tile.rows) * ceil_div(size.columns, tile.columns) * size.batches * parts
    # Storing results one by one takes longer.
    per_group = cost.per_group * (2 if size.piece == 1 else 1) + steps * cost.per_group_step
    time = cost.launch + steps * cost.per_step + ceil_div(count, traits.compute_units) * per_group
    if parts > 1:
        time += cost.cutting + cost.per_part * parts
    if traits.chains and not fits_a_chain(tile.group_size, tile.local_bytes, traits):
        time += _LEAVING_A_CHAIN
    copied = (0 if tile.gathers else size.padding_bytes, 0 if tile.turns else size.turning_bytes)
    return time + sum(_COPY_LAUNCH + each / _COPY_RATE for each in copied if each)
