"""Launches the tiled product of cl/gemm.cl on packed operands."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from app.kernels.filters import bias_token, filter_scales
from app.kernels.packing import Slide, as_wide_as, in_whole_sectors, lanes_of
from app.kernels.plan import CHUNK_BYTES, Operand, Plan, Program, ceil_div
from app.kernels.source import source_constant
from app.kernels.tiles import Tile, best_tiling, tiles_for
from app.kernels.values import stored_token, writing, zero_point_of
from app.kernels.views import Strided, coalesced, view

_FILE = "gemm.cl"
_FILTER_TERMS_BYTES = 16
# A sum leaves one bit for the bias, which is added to it exactly.
_INT_ROOM = 2**30 - 1
_MMA_TYPES = {"uchar": "u8", "char": "s8", "f16": "f16", "bf16": "bf16"}


@dataclass(frozen=True, slots=True)
class Product:
    """`src` is packed as [..., height, width, groups, channels], and `weights` as [..., filters, taps, channels].

    `dst_rows` places the images, rows and columns of pixels in the result, and `dst_columns` its filters. Batches, or
    groups, run over `src_batches` (in chunks), `filter_batches` (in filters) and `dst_batches` (in elements) together.
    """

    src: Operand
    weights: Operand
    images: int
    down: Slide
    across: Slide
    dst_rows: Sequence[Strided]
    dst_columns: Strided
    groups: int = 1
    dst_base: int = 0
    src_batches: Sequence[Strided] = ()
    filter_batches: Sequence[Strided] = ()
    dst_batches: Sequence[Strided] = ()


def multiply(plan: Plan, dst: Operand, product: Product, bias: Operand | None, activation: str = "none") -> None:
    src, down, across = product.src, product.down, product.across
    weights, tap_chunks = as_wide_as(plan, product.weights, src), src.shape[-1] // lanes_of(src)
    rows, columns = product.images * down.pixels * across.pixels, product.dst_columns[0]
    chunks, batches = tap_chunks * down.taps * across.taps, prod(size for size, _ in product.dst_batches)
    filters = columns * prod(size for size, stride in product.filter_batches if stride)
    weights, filter_chunks = in_whole_sectors(plan, weights, filters) if chunks else (weights, 0)
    sums = _sum_token(src, chunks * lanes_of(src))
    programs = _programs(plan, src, weights, sums)
    plan.expect(programs.values())
    tile, parts = best_tiling(tuple(programs), plan.traits, rows, columns, chunks, batches, lanes_of(dst))
    tiles_down, tiles_across = ceil_div(rows, tile.rows), ceil_div(columns, tile.columns)
    tiles = tiles_down * tiles_across * batches
    extras, padding = bias.buffer if bias else None, None
    if src.type.is_quantized:
        extras = _filter_terms(plan, src, weights, extras, filters, filter_chunks, sums)
        if down.leaves_input or across.leaves_input:
            padding = plan.table(
                bytes([zero_point_of(src) % 256]) * CHUNK_BYTES * source_constant(_FILE, "PADDING_CHUNKS")
            )
    params = {
        **_geometry(product, tap_chunks, tile.run(lanes_of(dst))),
        "rows": rows,
        "columns": columns,
        "chunks": chunks,
        "filter_chunks": filter_chunks,
        "parts": parts,
        "part_chunks": ceil_div(chunks, parts * tile.depth) * tile.depth,
        "tiles_across": tiles_across,
        "tiles_down": tiles_down,
        "has_batches": batches > 1,
        "has_bias": bias is not None,
        "weights_zero_point": zero_point_of(weights),
        "writing": writing(dst, activation),
    }
    partials = plan.reserve(tiles * parts * tile.sums * (8 if sums == "long" else 4)) if parts > 1 else None
    for phase, groups in (
        [("WHOLE_DEPTH", tiles)] if parts == 1 else [("SUM_PART", tiles * parts), ("ADD_PARTS", tiles)]
    ):
        plan.launch(
            programs[tile],
            groups * tile.group_size,
            [dst.buffer, partials],
            [src.buffer, weights.buffer, extras, padding],
            {**params, "phase": source_constant(_FILE, phase)},
            group_size=tile.group_size,
        )


def _geometry(product: Product, tap_chunks: int, run: int) -> dict[str, Any]:
    """Where the kernel finds each row's window, and where it puts each result."""
    down, across, pixel_chunks = product.down, product.across, tap_chunks * product.groups
    (_, image_stride), (_, down_stride), (_, across_stride) = product.dst_rows
    dense_rows, (columns, column_stride) = coalesced(product.dst_rows), product.dst_columns

    def slide(along: Slide, chunk_stride: int, dst_stride: int) -> dict[str, int]:
        moves = {name: value for name, value in along._asdict().items() if name != "taps"}
        return {**moves, "chunk_stride": chunk_stride, "dst_stride": dst_stride}

    return {
        "is_pointwise": down.is_pointwise and across.is_pointwise,
        "is_dense": len(dense_rows) == 1,
        "pixel_chunks": pixel_chunks,
        "dst_base": product.dst_base,
        "row_stride": dense_rows[0][1],
        "column_stride": column_stride,
        "stores_runs": column_stride == 1 and columns % run == 0,
        "image_chunks": down.extent * across.extent * pixel_chunks,
        "image_stride": image_stride,
        "chunks_per_tap": tap_chunks,
        "taps_across": across.taps,
        "down": slide(down, across.extent * pixel_chunks, down_stride),
        "across": slide(across, pixel_chunks, across_stride),
        "src_batches": view(product.src_batches),
        "filter_batches": view(product.filter_batches),
        "dst_batches": view(product.dst_batches),
    }


def _sum_token(src: Operand, terms: int) -> str:
    """The type that holds any sum of so many products."""
    if src.type.is_float:
        return "float"
    return "int" if src.type.bits == 8 and terms * 255 * 255 <= _INT_ROOM else "long"


def _programs(plan: Plan, src: Operand, weights: Operand, sums: str) -> dict[Tile, Program]:
    a, b = stored_token(src.type), stored_token(weights.type)
    mma = None
    if plan.traits.has_ptx and sums != "long" and a in _MMA_TYPES:
        shape, total = ("m16n8k32", "s32") if sums == "int" else ("m16n8k16", "f32")
        mma = f"{shape}.row.col.{total}.{_MMA_TYPES[a]}.{_MMA_TYPES[b]}.{total}"
    return {
        tile: Program.of(
            _FILE,
            STORED=a,
            WEIGHTS=b,
            SUM=sums,
            MMA=mma,
            ALWAYS_UNROLLS=a == "float",
            QUANTIZED=src.type.is_quantized,
            SUMS_ROWS=int(weights.type.quantization == "asymmetric"),
            CHUNK_LANES=lanes_of(src),
            TILE_ROWS=tile.rows,
            TILE_COLUMNS=tile.columns,
            WARP_ROWS=tile.warp_rows,
            WARP_COLUMNS=tile.warp_columns,
            DEPTH=tile.depth,
            STAGES=tile.stages,
        )
        for tile in tiles_for(plan.traits, mma is not None)
    }


def _filter_terms(
    plan: Plan, src: Operand, weights: Operand, bias: str | None, filters: int, chunks: int, sums: str
) -> str:
    program = Program.of("filter_terms.cl", WEIGHTS=stored_token(weights.type), BIAS=bias_token(src), SUM=sums)
    scales, scale_stride = filter_scales(plan, src, weights)
    params: dict[str, Any] = {
        "chunks": chunks,
        "src_zero_point": zero_point_of(src),
        "weights_zero_point": zero_point_of(weights),
        "scale_stride": scale_stride,
        "has_bias": bias is not None,
    }
    terms, group_size = plan.reserve(filters * _FILTER_TERMS_BYTES), source_constant(program.file, "GROUP_SIZE")
    plan.launch(program, filters * group_size, [terms], [weights.buffer, bias, scales], params, group_size=group_size)
    return terms
