"""The tiles of cl/gemm.cl that each kind of device builds, with what they cost."""

from typing import NamedTuple

from opmatrix.kernels.filter_terms import TERMS_BYTES
from opmatrix.kernels.plan import CHUNK_BYTES, Traits

_WARP = 32
# What one of Hopper's compute units holds. The driver keeps 1 KiB for each group, and aligning takes as much again.
_REGISTERS, _LOCAL_BYTES, _RESERVED_BYTES = 1 << 16, 228 << 10, 2 << 10


class Cost(NamedTuple):
    """Microseconds, fitted to an H100's times for the layers of ResNet-50 and MobileNet and for drawn shapes."""

    launch: float
    per_step: float
    per_group: float
    per_group_step: float
    cutting: float
    per_part: float


class Tile(NamedTuple):
    """`depth` is in chunks of 16 bytes. The others are described in the kernel, under their names in capitals."""

    rows: int
    columns: int
    warp_rows: int
    warp_columns: int
    depth: int
    stages: int
    cost: Cost
    team: int = 1
    registers: int = 0
    gathers: bool = False
    persists: bool = False
    turns: bool = False

    @property
    def group_size(self) -> int:
        return _WARP * (self.rows // self.warp_rows) * (self.columns // self.warp_columns)

    @property
    def local_bytes(self) -> int:
        """Teams keep eight rows of ones, and the columns' terms, behind the stages."""
        behind = 8 * self.depth * CHUNK_BYTES + self.columns * TERMS_BYTES if self.team > 1 else 0
        return (self.rows + self.columns) * self.stages * self.depth * CHUNK_BYTES + behind

    @property
    def groups_per_unit(self) -> int:
        return min(
            _REGISTERS // (self.registers * self.group_size), _LOCAL_BYTES // (self.local_bytes + _RESERVED_BYTES)
        )

    @property
    def sums(self) -> int:
        """How many a work-group holds, at most: each warp has a block of 8 columns more for the sums of its rows."""
        return self.rows * self.columns // self.warp_columns * (self.warp_columns + 8)

    @property
    def can_turn(self) -> bool:
        return self.team > 1 and self.depth == 8 and self.warp_columns >= 64 and not self.gathers


_WARPGROUP_TILES = (
    Tile(128, 256, 16, 256, 8, 4, Cost(2.08, 0.018, 3.87, 0.549, 3.58, 1.02), 4, 255, persists=True),
    Tile(128, 128, 16, 128, 8, 6, Cost(2.08, 0.03, 1.96, 0.355, 2.56, 0.422), 4, 255, persists=True),
    Tile(128, 64, 32, 64, 8, 3, Cost(2.57, 0.059, 0.667, 0.262, 1.85, 0.624), 4, 168, persists=True),
    Tile(128, 64, 32, 64, 4, 3, Cost(2.88, 0.033, 0.404, 0.164, 1.25, 0.785), 4, 128, persists=True),
    Tile(64, 128, 16, 128, 8, 4, Cost(2.68, 0, 0.967, 0.277, 1.27, 0.484), 4, 168, persists=True),
    Tile(64, 64, 16, 64, 8, 4, Cost(2.31, 0.024, 0.721, 0.189, 1.34, 0.219), 4, 128),
    Tile(64, 32, 16, 32, 8, 6, Cost(2.27, 0.028, 0.546, 0.15, 1.46, 0.082), 4, 128),
    Tile(128, 64, 32, 64, 4, 2, Cost(3.25, 0.291, 0.399, 0.33, 1.52, 0.635), 4, 128, gathers=True),
    Tile(64, 32, 16, 32, 8, 2, Cost(2.65, 0.249, 0.155, 0.271, 0.164, 0.261), 4, 96, gathers=True),
)
# A graph builds only what it launches, so more tiles that fit a chain cost nothing.
_WARPGROUP_LINK_TILES = (
    Tile(64, 32, 16, 32, 8, 3, Cost(2.68, 0.051, 0.319, 0.119, 1.29, 0.078), 4, 96),
    Tile(128, 32, 32, 32, 4, 3, Cost(2.71, 0.046, 0.481, 0.145, 1.31, 0.231), 4, 96),
    Tile(128, 32, 32, 32, 4, 2, Cost(2.75, 0.293, 0.447, 0.285, 1.98, 0.023), 4, 128, gathers=True),
)
_TENSOR_CORE_TILES = (
    Tile(128, 128, 64, 64, 4, 3, Cost(2.65, 0.105, 1.45, 0.265, 2.31, 0.669)),
    Tile(128, 64, 64, 32, 4, 4, Cost(2.67, 0.056, 0.89, 0.189, 1.48, 0.358)),
    Tile(64, 64, 32, 32, 8, 3, Cost(2.59, 0.083, 0.612, 0.189, 1.42, 0.151)),
    Tile(32, 32, 16, 16, 8, 5, Cost(2.61, 0.082, 0.294, 0.103, 1.17, 0.051)),
    Tile(64, 64, 32, 32, 4, 2, Cost(2.32, 0.352, 0.757, 0.137, 1.66, 0.076), gathers=True),
)
# These keep to the 32 KiB of local memory that every device has.
_GPU_TILES = (
    Tile(128, 64, 64, 32, 4, 2, Cost(2.56, 0.164, 1.32, 0.954, 1.31, 0.368)),
    Tile(64, 64, 32, 32, 4, 3, Cost(2.48, 0.266, 0.475, 0.485, 1.4, 0.188)),
    Tile(32, 32, 16, 16, 8, 3, Cost(2.43, 0.341, 0.148, 0.348, 1.19, 0.02)),
    Tile(16, 32, 16, 16, 8, 4, Cost(2.88, 0.216, 0.141, 0.177, 1.05, 0.02)),
    Tile(64, 64, 32, 32, 4, 2, Cost(3.65, 0.206, 0.169, 0.575, 1.4, 0.2), gathers=True),
    Tile(32, 32, 16, 16, 8, 2, Cost(3.55, 0.3, 0.15, 0.406, 1.2, 0.02), gathers=True),
)
# A CPU has few units to keep busy, so cutting the depth is priced out.
_CPU_TILES = (Tile(32, 32, 32, 32, 4, 2, Cost(0, 0, 1, 1, 1000, 100), gathers=True),)


def has_tensor_core_tiles(traits: Traits) -> bool:
    return traits.has_ptx and traits.largest_group >= 4 * _WARP


def tiles_for(traits: Traits, on_tensor_cores: bool) -> tuple[Tile, ...]:
    """Those that fit the device's work-groups. One of them gathers, since some products can use no other."""
    if not on_tensor_cores:
        tiles: tuple[Tile, ...] = _GPU_TILES if traits.is_gpu else _CPU_TILES
    elif traits.has_warpgroups:
        tiles = _WARPGROUP_TILES + _WARPGROUP_LINK_TILES * traits.chains
    else:
        tiles = _TENSOR_CORE_TILES
    fitting = tuple(tile for tile in tiles if tile.group_size <= traits.largest_group)
    return fitting if any(tile.gathers for tile in fitting) else fitting + _CPU_TILES
