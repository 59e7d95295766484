"""Launches the tiled product of cl/gemm.cl on packed operands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import gcd, prod
from typing import Any, NamedTuple

from opmatrix.kernels.copies import copy_programs
from opmatrix.kernels.filter_terms import filter_terms, turned_with_terms
from opmatrix.kernels.nvidia.hopper import TEAM
from opmatrix.kernels.packing import Slide, as_wide_as, by_rows, in_whole_chunks, in_whole_sectors, packed
from opmatrix.kernels.plan import CHUNK_BYTES, SECTOR_CHUNKS, Operand, Plan, Program, ceil_div, round_up
from opmatrix.kernels.source import source_constant
from opmatrix.kernels.tails import tail_of
from opmatrix.kernels.tiles import Tile, tiles_for
from opmatrix.kernels.tiling import Size, best_tiling
from opmatrix.kernels.values import has_wide_range, stored_token, stored_zero, with_tanh, writing, zero_point_of
from opmatrix.kernels.views import view
from opmatrix.matrix.bounds import MAX_DIMENSION
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.views import Strided, coalesced

_FILE = "gemm.cl"
# A sum leaves one bit for the bias, which is added to it exactly.
_INT_ROOM = 2**30 - 1
# With more rows, a product has other work to do while its weights arrive.
# Only a model's are likely to have left the cache.
_LEAST_PREFETCHED_BYTES, _MOST_PREFETCHING_ROWS, _MOST_PREFETCHING_ROWS_IN_A_MODEL = 256 << 10, 256, 2048
_MMA_TYPES = {"uchar": "u8", "char": "s8", "f16": "f16", "bf16": "bf16"}
# A tile's other fields are macros of the kernel, under their names in capitals.
_NOT_MACROS = ("rows", "columns", "cost")


@dataclass(frozen=True, slots=True)
class Product:
    """`src` is dense as [..., height, width, groups, channels], and `weights` packed as [..., filters, taps, channels].

    Turned weights are instead dense as [..., channels, filters]. A tap spans `tap_pixels` neighbouring pixels.
    `dst_rows` places the images, rows and columns of pixels in the result, and `dst_columns` its filters. Batches, or
    groups, run over `src_batches` (in runs of channels), `filter_batches` (in filters) and `dst_batches` (in elements)
    together.
    """

    src: Operand
    weights: Operand
    down: Slide
    across: Slide
    dst_rows: Sequence[Strided]
    dst_columns: Strided
    groups: int = 1
    tap_pixels: int = 1
    has_turned_weights: bool = False
    dst_base: int = 0
    src_batches: Sequence[Strided] = ()
    filter_batches: Sequence[Strided] = ()
    dst_batches: Sequence[Strided] = ()


def multiply(plan: Plan, dst: Operand, product: Product, bias: Operand | None, activation: str = "none") -> None:
    src, down, across, lanes = product.src, product.down, product.across, product.src.lanes
    weights, tap_chunks = as_wide_as(plan, product.weights, src), ceil_div(src.shape[-1] * product.tap_pixels, lanes)
    size = _size(dst, product, tap_chunks)
    sums = _sum_token(src, size.chunks * lanes)
    tail = tail_of(dst)
    programs = _programs(plan, src, weights, sums, activation, product.has_turned_weights, tail.defines)
    plan.programs.update(programs.values())
    can_turn, can_pad = size.columns % lanes == src.shape[-1] % lanes == 0, _can_pad(product)
    usable = [each for each in programs if (can_turn or not each.turns) and (can_pad or each.gathers)]
    tile, parts = best_tiling(usable, plan.traits, size)
    plan.choices.update(programs.values())
    is_built = plan.traits.is_built
    if is_built and not is_built(programs[tile]) and (built := [each for each in usable if is_built(programs[each])]):
        plan.faster.add(programs[tile])
        tile, parts = best_tiling(built, plan.traits, size)
    filters = _filters(plan, product, weights, bias, size, sums, tile)
    src, padding = src if tile.gathers else in_whole_chunks(plan, src), None
    if src.type.is_quantized and not tile.gathers and (down.leaves_input or across.leaves_input):
        padding = plan.table(bytes([stored_zero(src)]) * CHUNK_BYTES * source_constant(_FILE, "PADDING_CHUNKS"))
    tiles_down, tiles_across = ceil_div(size.rows, tile.rows), ceil_div(size.columns, tile.columns)
    if tile.persists and parts == size.batches == 1:
        tiles_down = min(tiles_down, max(plan.traits.compute_units * tile.groups_per_unit // tiles_across, 1))
    tiles = tiles_down * tiles_across * size.batches
    most_rows = _MOST_PREFETCHING_ROWS_IN_A_MODEL if plan.traits.fixes_params else _MOST_PREFETCHING_ROWS
    params = {
        **_geometry(product, src.shape[-1]),
        "rows": size.rows,
        "columns": size.columns,
        "chunks": size.chunks,
        "filter_chunks": filters.chunks,
        "chunks_per_tap": tap_chunks,
        "parts": parts,
        "part_chunks": ceil_div(size.chunks, parts * tile.depth) * tile.depth,
        "tiles_across": tiles_across,
        "tiles_down": tiles_down,
        "has_batches": size.batches > 1,
        "piece": size.piece,
        "padding": stored_zero(src) * (0xFFFFFFFF // (2**src.type.bits - 1)),
        "prefetches": size.rows <= most_rows and size.columns * size.chunks * CHUNK_BYTES >= _LEAST_PREFETCHED_BYTES,
        "has_bias": bias is not None,
        "weights_zero_point": zero_point_of(weights),
        "writing": writing(dst, activation),
        **tail.params,
    }
    partials = plan.reserve(tiles * parts * tile.sums * (8 if sums == "long" else 4)) if parts > 1 else None
    arrivals = plan.table(bytes(4 * tiles)) if parts > 1 else None
    plan.launch(
        programs[tile],
        tiles * parts * tile.group_size,
        [dst.buffer, partials, arrivals],
        [src.buffer, filters.weights, filters.extras, padding, *tail.reads],
        params,
        group_size=tile.group_size,
        local_bytes=tile.local_bytes,
    )


def _size(dst: Operand, product: Product, tap_chunks: int) -> Size:
    src, padded, (columns, column_stride) = product.src, _padded_size(product.src), product.dst_columns
    return Size(
        rows=prod(size for size, _ in product.dst_rows),
        columns=columns,
        chunks=tap_chunks * product.down.taps * product.across.taps,
        batches=prod(size for size, _ in product.dst_batches),
        piece=gcd(columns, dst.lanes) if column_stride == 1 else 1,
        padding_bytes=padded * src.type.size if padded > src.tensor.size else 0,
        turning_bytes=product.weights.tensor.size * product.weights.type.size * product.has_turned_weights,
    )


class _Filters(NamedTuple):
    """The buffer of weights, the chunks from one filter to the next, and the buffer of biases or terms."""

    weights: str
    chunks: int
    extras: str | None


def _filters(
    plan: Plan, product: Product, weights: Operand, bias: Operand | None, size: Size, sums: str, tile: Tile
) -> _Filters:
    src, extras = product.src, bias.buffer if bias else None
    plan.programs.update(copy_programs(plan, weights))
    if tile.turns:
        return _Filters(weights.buffer, size.chunks, extras)
    if product.has_turned_weights and sums == "int" and weights.shape[-1] % 4 == 0:
        weights, extras = turned_with_terms(plan, src, weights)
        return _Filters(weights.buffer, weights.shape[-1] // CHUNK_BYTES, extras)
    if product.has_turned_weights:
        weights = packed(plan, weights, *by_rows(weights, turn=True), SECTOR_CHUNKS * weights.lanes)
    count = size.columns * prod(length for length, stride in product.filter_batches if stride)
    weights, chunks = in_whole_sectors(plan, weights, count) if size.chunks else (weights, 0)
    if src.type.is_quantized:
        extras = filter_terms(plan, src, weights, extras, count, chunks, sums)
    return _Filters(weights.buffer, chunks, extras)


def _padded_size(src: Operand) -> int:
    """How many elements the input has once its channels are whole chunks."""
    return src.tensor.size // src.shape[-1] * round_up(src.shape[-1], src.lanes)


def _can_pad(product: Product) -> bool:
    return product.tap_pixels == 1 and _padded_size(product.src) <= MAX_DIMENSION


def _geometry(product: Product, channels: int) -> dict[str, Any]:
    """Where the kernel finds each row's window, and where it puts each result."""
    down, across, pixel = product.down, product.across, channels * product.groups
    (_, image_stride), (_, down_stride), (_, across_stride) = product.dst_rows
    dense_rows = coalesced(product.dst_rows)

    def slide(along: Slide, src_stride: int, dst_stride: int) -> dict[str, int]:
        moves = {name: value for name, value in along._asdict().items() if name != "taps"}
        return {**moves, "src_stride": src_stride, "dst_stride": dst_stride}

    return {
        "is_pointwise": down.is_pointwise and across.is_pointwise and product.tap_pixels == 1,
        "is_dense": len(dense_rows) == 1,
        "dst_base": product.dst_base,
        "row_stride": dense_rows[0][1],
        "column_stride": product.dst_columns[1],
        "channels": channels,
        "tap_pixels": product.tap_pixels,
        "src_image_stride": down.extent * across.extent * pixel,
        "dst_image_stride": image_stride,
        "taps_across": across.taps,
        "down": slide(down, across.extent * pixel, down_stride),
        "across": slide(across, pixel, across_stride),
        "src_batches": view((size, stride * channels) for size, stride in product.src_batches),
        "filter_batches": view(product.filter_batches),
        "dst_batches": view(product.dst_batches),
    }


def _sum_token(src: Operand, terms: int) -> str:
    """The type that holds any sum of so many products."""
    if src.type.is_float:
        return "float"
    return "int" if src.type.bits == 8 and terms * 255 * 255 <= _INT_ROOM else "long"


def mma_types(plan: Plan, left: Operand, right: Operand) -> str | None:
    """What cl/mma.h calls their types, if the device's tensor cores multiply them."""
    a, b = (_MMA_TYPES.get(stored_token(each.type)) for each in (left, right))
    return f"{a}.{b}" if a and plan.traits.has_ptx and plan.traits.largest_group >= TEAM else None


def _programs(
    plan: Plan, src: Operand, weights: Operand, sums: str, activation: str, may_turn: bool, tail: Mapping[str, object]
) -> dict[Tile, Program]:
    types = None if sums == "long" else mma_types(plan, src, weights)
    macros = ("SUM", sums), ("MMA_TYPES", types), ("WITH_TANH", with_tanh(plan, activation)), *tail.items()
    tiles = tiles_for(plan.traits, on_tensor_cores=bool(types))
    return _tiles_programs(tiles, src.tensor.dtype, weights.tensor.dtype, may_turn, macros)


@lru_cache(256)
def _tiles_programs(
    tiles: tuple[Tile, ...], src_type: str, weights_type: str, may_turn: bool, macros: tuple[tuple[str, object], ...]
) -> dict[Tile, Program]:
    src, weights = STANDARD_TYPES[src_type], STANDARD_TYPES[weights_type]
    tiles = tuple(tile for tile in tiles if tile.has_runs_of(CHUNK_BYTES // src.size))
    if may_turn and src.is_float:
        tiles += tuple(tile._replace(turns=1) for tile in tiles if tile.can_turn)
    return {
        tile: Program.of(
            _FILE,
            STORED=stored_token(src),
            WEIGHTS=stored_token(weights),
            ALWAYS_UNROLLS=stored_token(src) == "float",
            QUANTIZED=src.is_quantized,
            WIDE_RANGE=has_wide_range(src),
            SUMS_ROWS=int(weights.quantization == "asymmetric"),
            CHUNK_LANES=CHUNK_BYTES // src.size,
            TILE_ROWS=tile.rows,
            TILE_COLUMNS=tile.columns,
            **dict(macros),
            **{name.upper(): value for name, value in tile._asdict().items() if name not in _NOT_MACROS},
        )
        for tile in tiles
    }
