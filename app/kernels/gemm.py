"""Launches the tiled product of cl/gemm.cl, and packs its operands into the form that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

from msgspec.structs import replace

from app.kernels.copies import copy_padded, copy_programs, copy_windows
from app.kernels.elementwise import apply, as_stored
from app.kernels.filters import bias_token, filter_scales
from app.kernels.plan import CHUNK_BYTES, Operand, Plan, Program, ceil_div
from app.kernels.source import source_constant
from app.kernels.tiles import Tile, best_tiling, tiles_for
from app.kernels.values import stored_token, writing, zero_point_of
from app.kernels.views import Strided, coalesced, view
from app.validation.tensor import Tensor

# Memory comes in sectors of this many chunks, and rows that straddle them load far more slowly.
SECTOR_CHUNKS = 2

_FILE = "gemm.cl"
_FILTER_TERMS_BYTES = 16
# A sum leaves one bit for the bias, which is added to it exactly.
_INT_ROOM = 2**30 - 1
_MMA_TYPES = {"uchar": "u8", "char": "s8", "f16": "f16", "bf16": "bf16"}


class Slide(NamedTuple):
    """How the window moves along one axis of an input of `extent` positions, to give `pixels` results."""

    extent: int
    pixels: int
    taps: int = 1
    stride: int = 1
    start: int = 0
    dilation: int = 1

    @property
    def is_pointwise(self) -> bool:
        return self.pixels == self.extent and (self.taps, self.stride, self.start) == (1, 1, 0)

    @property
    def leaves_input(self) -> bool:
        reach = (self.taps - 1) * self.dilation
        last = self.start + (self.pixels - 1) * self.stride
        return self.start + min(reach, 0) < 0 or last + max(reach, 0) >= self.extent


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
    src_batches: Sequence[Strided] = field(default=())
    filter_batches: Sequence[Strided] = field(default=())
    dst_batches: Sequence[Strided] = field(default=())


def packed(
    plan: Plan, operand: Operand, outer: Sequence[Strided], channels: Strided, lanes: int, base: int = 0
) -> Operand:
    """A view of the operand made dense, its channels padded with real zeros to a multiple of `lanes`."""
    count = channels[0]
    shape = (*(size for size, _ in outer), ceil_div(count, lanes) * lanes)
    described = replace(operand.tensor, shape=shape)
    plan.expect(copy_programs(operand))
    if base == 0 and shape[-1] == count and coalesced([*outer, channels]) == [(described.size, 1)]:
        return Operand(operand.buffer, described)
    # Values keep their scales, so the copy need not know them.
    src = Operand(operand.buffer, replace(operand.tensor, scale=None))
    dst = plan.temporary(replace(described, scale=None))
    copy_padded(plan, dst, src, outer, channels, base)
    return Operand(dst.buffer, described)


def lanes_of(src: Operand) -> int:
    return CHUNK_BYTES // src.type.size


def packed_windows(plan: Plan, src: Operand, across: Slide, lanes: int) -> Operand:
    """An NHWC image with each window's row of taps gathered into one pixel, padded to a multiple of `lanes`."""
    batch, height, width, channels = src.shape
    window = across.taps * channels
    rows = Operand(src.buffer, replace(src.tensor, shape=(batch * height, width * channels)))
    dst = plan.temporary(replace(src.tensor, shape=(batch * height, across.pixels, ceil_div(window, lanes) * lanes)))
    plan.expect(copy_programs(src))
    copy_windows(plan, dst, rows, window, across.stride * channels, across.start * channels)
    return dst


def multiply(plan: Plan, dst: Operand, product: Product, bias: Operand | None, activation: str = "none") -> None:
    src, down, across = product.src, product.down, product.across
    weights, tap_chunks = _as_wide_as(plan, product.weights, src), src.shape[-1] // lanes_of(src)
    rows, columns = product.images * down.pixels * across.pixels, product.dst_columns[0]
    chunks, batches = tap_chunks * down.taps * across.taps, prod(size for size, _ in product.dst_batches)
    filters = columns * prod(size for size, stride in product.filter_batches if stride)
    weights, filter_chunks = _in_whole_sectors(plan, weights, filters) if chunks else (weights, 0)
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


def _in_whole_sectors(plan: Plan, weights: Operand, filters: int) -> tuple[Operand, int]:
    """The weights with each filter starting on a sector, and the chunks from one to the next."""
    length, lanes = weights.tensor.size // filters, lanes_of(weights)
    if length > lanes:
        weights = packed(plan, weights, [(filters, length)], (length, 1), SECTOR_CHUNKS * lanes)
    return weights, weights.tensor.size // filters // lanes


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
