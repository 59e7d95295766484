"""The tiles of cl/gemm.cl that each kind of device builds, with what they cost. tiles.csv lists them."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from opmatrix.kernels.filter_terms import TERMS_BYTES
from opmatrix.kernels.plan import CHUNK_BYTES, LINK_GROUP_SIZE, Traits

TABLE = Path(__file__).with_suffix(".csv")
_WARP = 32
# What one of Hopper's compute units holds. The driver keeps 1 KiB for each group, and aligning takes as much again.
_REGISTERS, _LOCAL_BYTES, _RESERVED_BYTES = 1 << 16, 228 << 10, 2 << 10


class Cost(NamedTuple):
    """Microseconds on an H100. `python -m benchmarks.gpu.tile_costs` measures and fits them.

    A product takes `launch`, and `per_step` for each step through its depth. Each work-group on the busiest compute
    unit adds `per_group`, and `per_group_step` a step. Cutting the depth adds `cutting`, and `per_part` for each part.
    """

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
    team: int
    registers: int
    gathers: int
    persists: int
    turns: int = 0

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

    def has_runs_of(self, lanes: int) -> bool:
        """Whether the columns of one work-item, a quarter of its warp's, are whole chunks or a part of one."""
        return max(self.warp_columns // 4, lanes) % lanes == 0

    @property
    def can_turn(self) -> bool:
        return self.team > 1 and self.depth == 8 and self.warp_columns % 64 == 0 and not self.gathers


def _families() -> dict[str, tuple[Tile, ...]]:
    families: dict[str, tuple[Tile, ...]] = defaultdict(tuple)
    for row in csv.DictReader(TABLE.read_text().splitlines(), skipinitialspace=True):
        cost = Cost(*(float(row.pop(name)) for name in Cost._fields))
        family = row.pop("family")
        families[family] += (Tile(cost=cost, **{name: int(value) for name, value in row.items()}),)
    return dict(families)


# `warpgroup_link` fit a chain, and are timed as its links.
# `gpu` keep to the 32 KiB of local memory that every device has.
# `cpu` is not measured: a CPU has few units to keep busy, so cutting the depth is priced out.
FAMILIES = _families()


def tiles_for(traits: Traits, on_tensor_cores: bool) -> tuple[Tile, ...]:
    """Those that fit the device's work-groups. One of them gathers, since some products can use no other."""
    if not on_tensor_cores:
        tiles = FAMILIES["gpu" if traits.is_gpu else "cpu"]
    elif traits.has_warpgroups:
        tiles = FAMILIES["warpgroup"]
        if traits.chains:
            tiles = (*(each for each in tiles if each.group_size > LINK_GROUP_SIZE), *FAMILIES["warpgroup_link"])
    else:
        tiles = FAMILIES["tensor_core"]
    fitting = tuple(tile for tile in tiles if tile.group_size <= traits.largest_group)
    return fitting if any(tile.gathers for tile in fitting) else fitting + FAMILIES["cpu"]
