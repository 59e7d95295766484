"""What a quantized product or depthwise convolution adds to, and multiplies into, the sums of each filter."""

from math import prod
from typing import Any

from msgspec.structs import replace

from opmatrix.kernels.elementwise import floats
from opmatrix.kernels.plan import CHUNK_BYTES, SECTOR_CHUNKS, Operand, Plan, Program, ceil_div
from opmatrix.kernels.source import source_constant
from opmatrix.kernels.values import as_float32, scale_of, stored_token, zero_point_of

_FILE = "filter_terms.cl"
TERMS_BYTES = 16


def bias_token(src: Operand) -> str:
    return stored_token(src.type) if src.type.is_float else "int" if src.type.bits == 8 else "long"


def filter_scales(plan: Plan, src: Operand, weights: Operand) -> tuple[str, int]:
    """The table of what one step of each filter's sum is worth, and its stride: 0 if all filters share one."""
    scales = weights.tensor.scale if isinstance(weights.tensor.scale, tuple) else (scale_of(weights),)
    return floats(plan, [as_float32(scale_of(src) * scale) for scale in scales], (len(scales),)).buffer, len(scales) > 1


def filter_terms(
    plan: Plan, src: Operand, weights: Operand, bias: str | None, filters: int, chunks: int, sums: str
) -> str:
    """The buffer of terms, for `filters` that lie `chunks` apart."""
    scales, params = _common(plan, src, weights, chunks)
    terms, group_size = plan.reserve(filters * TERMS_BYTES), source_constant(_FILE, "GROUP_SIZE")
    reads, params = [weights.buffer, bias, scales], params | {"has_bias": bias is not None}
    plan.launch(_program(plan, src, weights, sums), filters * group_size, [terms], reads, params, group_size=group_size)
    return terms


def turned_with_terms(plan: Plan, src: Operand, matrices: Operand) -> tuple[Operand, str]:
    """The matrices' columns as filters in whole sectors, and the buffer of their terms. Sums must fit an int."""
    *batches, depth, columns = matrices.shape
    chunks = ceil_div(depth, SECTOR_CHUNKS * CHUNK_BYTES) * SECTOR_CHUNKS
    filters = plan.temporary(replace(matrices.tensor, shape=(*batches, columns, chunks * CHUNK_BYTES)))
    terms = plan.reserve(prod(batches) * columns * TERMS_BYTES)
    scales, common = _common(plan, src, matrices, chunks)
    strips, group_size = ceil_div(columns, source_constant(_FILE, "STRIP")), plan.traits.largest_group
    plan.launch(
        _program(plan, src, matrices, "int"),
        prod(batches) * strips * group_size,
        [terms, filters.buffer],
        [matrices.buffer, scales],
        {"terms": common, "depth": depth, "columns": columns, "strips": strips},
        kernel="turn_filters",
        group_size=group_size,
    )
    return filters, terms


def _program(plan: Plan, src: Operand, weights: Operand, sums: str) -> Program:
    types = {"WEIGHTS": stored_token(weights.type), "BIAS": bias_token(src), "SUM": sums}
    return Program.of(_FILE, TURNING_GROUP_SIZE=plan.traits.largest_group, **types)


def _common(plan: Plan, src: Operand, weights: Operand, chunks: int) -> tuple[str, dict[str, Any]]:
    scales, scale_stride = filter_scales(plan, src, weights)
    zero_points = {"src_zero_point": zero_point_of(src), "weights_zero_point": zero_point_of(weights)}
    return scales, {"chunks": chunks, "scale_stride": scale_stride, **zero_points}
