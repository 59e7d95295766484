"""Which tile of cl/gemm.cl serves a product best, and into how many parts its depth is cut."""

from typing import NamedTuple

from app.kernels.plan import Traits, ceil_div

_WARP = 32
_PARTS = (1, 2, 4, 8, 16)
# Tensor cores truncate as they add, so a sum of floats is kept to this depth.
_MOST_CHUNKS_PER_PART = 8192


class Cost(NamedTuple):
    """Microseconds, fitted to an H200's times for the layers of ResNet-50 and MobileNet and for drawn shapes."""

    launch: float
    per_step: float
    per_group: float
    per_group_step: float
    second_launch: float
    per_part: float


class Tile(NamedTuple):
    """`depth` is in chunks of 16 bytes."""

    rows: int
    columns: int
    warp_rows: int
    warp_columns: int
    depth: int
    stages: int
    cost: Cost

    @property
    def group_size(self) -> int:
        return _WARP * (self.rows // self.warp_rows) * (self.columns // self.warp_columns)

    @property
    def sums(self) -> int:
        """How many a work-group holds, at most: each warp has a block of 8 columns more for the sums of its rows."""
        return self.rows * self.columns // self.warp_columns * (self.warp_columns + 8)

    def run(self, lanes: int) -> int:
        """How many neighbouring results a work-item stores at once, where a chunk holds `lanes`."""
        return min(self.warp_columns // 4, lanes)


_TENSOR_CORE_TILES = (
    Tile(128, 128, 64, 64, 4, 3, Cost(3.26, 0.023, 1.75, 0.334, 4.3, 0.51)),
    Tile(128, 64, 64, 32, 4, 4, Cost(2.87, 0.044, 1.00, 0.194, 2.9, 0.36)),
    Tile(64, 64, 32, 32, 8, 3, Cost(3.08, 0.065, 0.64, 0.205, 2.3, 0.31)),
    Tile(32, 32, 16, 16, 8, 5, Cost(2.91, 0.043, 0.30, 0.105, 2.5, 0.07)),
)
# These keep to the 32 KiB of local memory that every device has.
_GPU_TILES = (
    Tile(128, 64, 64, 32, 4, 2, Cost(1.75, 0.228, 1.58, 0.888, 3.6, 0.36)),
    Tile(64, 64, 32, 32, 4, 3, Cost(2.86, 0.272, 0.47, 0.489, 2.8, 0.28)),
    Tile(32, 32, 16, 16, 8, 3, Cost(2.36, 0.304, 0.25, 0.353, 2.7, 0.01)),
)
# A CPU has few units to keep busy, so cutting the depth is priced out.
_CPU_TILES = (Tile(32, 32, 32, 32, 4, 2, Cost(0, 0, 1, 1, 1000, 100)),)


def tiles_for(traits: Traits, on_tensor_cores: bool) -> tuple[Tile, ...]:
    return _TENSOR_CORE_TILES if on_tensor_cores else _GPU_TILES if traits.is_gpu else _CPU_TILES


def best_tiling(
    tiles: tuple[Tile, ...], traits: Traits, rows: int, columns: int, chunks: int, batches: int, lanes: int
) -> tuple[Tile, int]:
    """The tile and the number of parts with which the busiest compute unit is done first."""

    def time(tiling: tuple[Tile, int]) -> float:
        (tile, parts), cost = tiling, tiling[0].cost
        steps = ceil_div(chunks, tile.depth * parts)
        groups = ceil_div(
            ceil_div(rows, tile.rows) * ceil_div(columns, tile.columns) * batches * parts, traits.compute_units
        )
        # Storing results one by one takes several times as long.
        per_group = cost.per_group * (4 if columns % tile.run(lanes) else 1)
        cut = cost.second_launch + cost.per_part * parts if parts > 1 else 0
        return cost.launch + steps * cost.per_step + groups * (per_group + steps * cost.per_group_step) + cut

    least = ceil_div(chunks, _MOST_CHUNKS_PER_PART)
    return min(((tile, max(parts, least)) for tile in tiles for parts in _PARTS), key=time)
