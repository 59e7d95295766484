"""Launches the tiled product of cl/gemm.cl, and packs its operands into the form that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

from msgspec.structs import replace

from app.kernels.copies import Axis, copy_programs, remap
from app.kernels.elementwise import apply, as_stored
from app.kernels.filters import bias_token, filter_scales, sum_token
from app.kernels.plan import CHUNK_BYTES, Operand, Plan, Program, ceil_div
from app.kernels.source import source_constant
from app.kernels.tiles import Tile, best_tile, tiles_for
from app.kernels.values import stored_token, writing, zero_point_of
from app.kernels.views import Strided, coalesced, view
from app.validation.tensor import Tensor

_FILTER_TERMS_BYTES = 16
_MMA_TYPES = {"uchar": "u8", "char": "s8", "f16": "f16", "bf16": "bf16"}


class Slide(NamedTuple):
    """How the window moves along one axis of an input of `extent` positions, to give `pixels` results."""

    extent: int
    pixels: int
    taps: int = 1
    stride: int = 1
    start: int = 0
    dilation: int = 1


@dataclass(frozen=True, slots=True)
class Product:
    """`src` is packed as [..., height, width, groups, channels], and `weights` as [..., filters, taps, channels].

    `dst_rows` places each image's pixels in the result, and `dst_columns` its filters. Batches, or groups, run over
    `src_batches` (in chunks), `filter_batches` (in filters) and `dst_batches` (in elements) together.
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
    src_batches: Sequence[Strided] = field(default=())
    filter_batches: Sequence[Strided] = field(default=())
    dst_batches: Sequence[Strided] = field(default=())


def packed(
    plan: Plan, operand: Operand, outer: Sequence[Strided], channels: Strided, lanes: int, base: int = 0
) -> Operand:
    """A view of the operand made dense, its channels padded with real zeros to a multiple of `lanes`."""
    count, stride = channels
    shape = (*(size for size, _ in outer), ceil_div(count, lanes) * lanes)
    described = replace(operand.tensor, shape=shape)
    plan.expect(copy_programs(operand))
    if base == 0 and shape[-1] == count and coalesced([*outer, channels]) == [(described.size, 1)]:
        return Operand(operand.buffer, described)
    # Values keep their scales, so the copy need not know them.
    src = Operand(operand.buffer, replace(operand.tensor, scale=None))
    dst = plan.temporary(replace(described, scale=None))
    remap(plan, dst, src, [*(Axis(*axis) for axis in outer), Axis(shape[-1], stride, extent=count)], base=base)
    return Operand(dst.buffer, described)


def lanes_of(src: Operand) -> int:
    return CHUNK_BYTES // src.type.size


def multiply(plan: Plan, dst: Operand, product: Product, bias: Operand | None, activation: str = "none") -> None:
    src, weights, down, across = (
        product.src,
        _as_wide_as(plan, product.weights, product.src),
        product.down,
        product.across,
    )
    tap_chunks = src.shape[-1] // lanes_of(src)
    pixel_chunks, chunks = tap_chunks * product.groups, tap_chunks * down.taps * across.taps
    rows, (columns, column_stride) = product.images * down.pixels * across.pixels, product.dst_columns
    batches = prod(size for size, _ in product.dst_batches)
    sums = sum_token(src, chunks * lanes_of(src))
    programs = _programs(plan, src, weights, sums)
    plan.expect(programs.values())
    tile = best_tile(tuple(programs), plan.traits, rows, columns, batches)
    run = min(tile.warp_columns // 4, lanes_of(dst))
    tiles_down, tiles_across = ceil_div(rows, tile.rows), ceil_div(columns, tile.columns)
    extras = bias.buffer if bias else None
    if src.type.is_quantized:
        filters = columns * prod(size for size, stride in product.filter_batches if stride)
        extras = _filter_terms(plan, src, weights, extras, filters, chunks, sums)
    params = {
        "rows": rows,
        "columns": columns,
        "chunks": chunks,
        "tiles_across": tiles_across,
        "tiles_down": tiles_down,
        "pixels_across": across.pixels,
        "pixels_down": down.pixels,
        "chunks_per_tap": tap_chunks,
        "taps_across": across.taps,
        "down": _slide(down, across.extent * pixel_chunks),
        "across": _slide(across, pixel_chunks),
        "image_chunks": down.extent * across.extent * pixel_chunks,
        "padding": zero_point_of(src) % 256 * 0x01010101,
        "weights_zero_point": zero_point_of(weights),
        "has_bias": bias is not None,
        "column_stride": column_stride,
        "stores_runs": column_stride == 1 and columns % run == 0,
        "writing": writing(dst, activation),
        "dst_rows": view(product.dst_rows, product.dst_base),
        "src_batches": view(product.src_batches),
        "filter_batches": view(product.filter_batches),
        "dst_batches": view(product.dst_batches),
    }
    items = tiles_down * tiles_across * batches * tile.group_size
    plan.launch(
        programs[tile], items, [dst.buffer], [src.buffer, weights.buffer, extras], params, group_size=tile.group_size
    )


def _slide(slide: Slide, chunk_stride: int) -> dict[str, int]:
    moves = {"stride": slide.stride, "start": slide.start, "dilation": slide.dilation}
    return {"extent": slide.extent, "chunk_stride": chunk_stride, **moves}


def _as_wide_as(plan: Plan, weights: Operand, src: Operand) -> Operand:
    """Both sides need as many elements in a chunk, so 8-bit weights are widened for 16-bit inputs."""
    if weights.type.size == src.type.size:
        return weights
    wide = plan.temporary(Tensor("S16", weights.shape))
    apply(plan, "copy", wide, [as_stored(weights)])
    return Operand(wide.buffer, replace(weights.tensor, dtype="QSYMM16"))


def _programs(plan: Plan, src: Operand, weights: Operand, sums: str) -> dict[Tile, Program]:
    a, b = stored_token(src.type), stored_token(weights.type)
    mma = None
    if plan.traits.has_ptx and sums != "long" and a in _MMA_TYPES:
        shape, total = ("m16n8k32", "s32") if sums == "int" else ("m16n8k16", "f32")
        mma = f"{shape}.row.col.{total}.{_MMA_TYPES[a]}.{_MMA_TYPES[b]}.{total}"
    return {
        tile: Program.of(
            "gemm.cl",
            STORED=a,
            WEIGHTS=b,
            SUM=sums,
            MMA=mma,
            CACHING='"ca"',
            QUANTIZED=src.type.is_quantized,
            OFFSET_WEIGHTS=int(weights.type.quantization == "asymmetric"),
            SHORT_VECTOR=lanes_of(src),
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
