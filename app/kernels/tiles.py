"""Which tile of cl/gemm.cl serves a product best."""

from typing import NamedTuple

from app.kernels.plan import Traits, ceil_div

_WARP = 32


class Tile(NamedTuple):
    """`depth` is in chunks of 16 bytes. `cost` is the time of one sum, relative to the other tiles of its table."""

    rows: int
    columns: int
    warp_rows: int
    warp_columns: int
    depth: int
    stages: int
    cost: float = 1.0

    @property
    def group_size(self) -> int:
        return _WARP * (self.rows // self.warp_rows) * (self.columns // self.warp_columns)


_TENSOR_CORE_TILES = (
    Tile(128, 128, 64, 64, 4, 2, 1.0),
    Tile(128, 64, 64, 32, 4, 3, 1.2),
    Tile(64, 64, 32, 32, 4, 4, 1.6),
    Tile(32, 32, 16, 16, 8, 4, 3.0),
)
# These keep to the 32 KiB of local memory that every device has.
_GPU_TILES = (Tile(128, 64, 64, 32, 4, 2, 1.0), Tile(64, 64, 32, 32, 4, 3, 1.3), Tile(32, 32, 16, 16, 8, 3, 2.2))
_CPU_TILES = (Tile(32, 32, 32, 32, 4, 2),)


def tiles_for(traits: Traits, on_tensor_cores: bool) -> tuple[Tile, ...]:
    return _TENSOR_CORE_TILES if on_tensor_cores else _GPU_TILES if traits.is_gpu else _CPU_TILES


def best_tile(tiles: tuple[Tile, ...], traits: Traits, rows: int, columns: int, batches: int) -> Tile:
    """The tile with which the busiest compute unit is done first."""

    def time(tile: Tile) -> float:
        groups = ceil_div(rows, tile.rows) * ceil_div(columns, tile.columns) * batches
        return ceil_div(groups, traits.compute_units) * tile.rows * tile.columns * tile.cost

    return min(tiles, key=time)
