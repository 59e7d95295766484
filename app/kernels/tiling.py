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
    cuts = [*dict.fromkeys(max(parts, least) for parts in PARTS)]
    times = [time for tile in tiles for time in microseconds(tile, cuts, traits, size)]
    tile, cut = divmod(times.index(min(times)), len(cuts))
    return tiles[tile], cuts[cut]


def microseconds(tile: Tile, cuts: Sequence[int], traits: Traits, size: Size) -> list[float]:
    """For each number of parts. Every new shape asks this of every tile, so the loop calls nothing."""
    launch, per_step, per_group, per_group_step, cutting, per_part = tile.cost
    count = ceil_div(size.rows, tile.rows) * ceil_div(size.columns, tile.columns) * size.batches
    # Storing results one by one takes longer.
    per_group *= 2 if size.piece == 1 else 1
    if traits.chains and not fits_a_chain(tile.group_size, tile.local_bytes, traits):
        launch += _LEAVING_A_CHAIN
    for copied in 0 if tile.gathers else size.padding_bytes, 0 if tile.turns else size.turning_bytes:
        launch += copied and _COPY_LAUNCH + copied / _COPY_RATE
    times, all_steps, units = [], ceil_div(size.chunks, tile.depth), traits.compute_units
    for parts in cuts:
        steps, groups = -(-all_steps // parts), -(-count * parts // units)
        time = launch + steps * per_step + groups * (per_group + steps * per_group_step)
        times.append(time + (cutting + per_part * parts) if parts > 1 else time)
    return times
