"""Plans attention: one launch of cl/attention.cl, which reads its operands where they lie."""

from math import isqrt, nan, sqrt
from typing import Any, NamedTuple

from opmatrix.kernels.copies import copy_programs, copy_strided
from opmatrix.kernels.gemm import mma_types
from opmatrix.kernels.packing import in_whole_chunks
from opmatrix.kernels.plan import CHUNK_BYTES, LINK_GROUP_SIZE, Job, Operand, Plan, Program, ceil_div
from opmatrix.kernels.values import has_wide_range, stored_token
from opmatrix.kernels.views import view
from opmatrix.matrix.bounds import MAX_DIMENSION
from opmatrix.validation.views import Strided, View, coalesced

_FILE = "attention.cl"
_MOST_HEAD_AXES = 6
# Cutting the keys into parts costs about three blocks of them, and half a block for each part.
_LEAST_PART_BLOCKS = 3


class _Way(NamedTuple):
    """`head_chunks` is the longest head that tensor cores take, and 0 without them."""

    head_chunks: int
    items_per_row: int
    block_columns: int
    block_keys: int
    stages: int
    local_bytes: int


_ON_WARPGROUPS = (_Way(8, 2, 64, 64, 3, 56 << 10), _Way(16, 2, 128, 64, 3, 112 << 10))
_ON_TENSOR_CORES = (_Way(8, 2, 64, 64, 2, 32 << 10), _Way(16, 2, 128, 32, 2, 32 << 10))
_PLAIN = _Way(0, 4, 64, 64, 1, 19 << 10)


class _Matrices(NamedTuple):
    """`step` leads along a row."""

    buffer: str
    base: int
    batches: list[Strided]
    heads: list[Strided]
    row_stride: int
    step: int

    def are_rows_aligned(self, lanes: int) -> bool:
        """Whether each is dense, and starts on a multiple of so many elements."""
        strides = [stride for size, stride in coalesced(self.batches + self.heads) if size > 1]
        return self.step == 1 and not any(each % lanes for each in (self.base, self.row_stride, *strides))


def plan_attention(plan: Plan, job: Job) -> None:
    query, key, value, mask = (job.inputs.get(name) for name in ("query", "key", "value", "mask"))
    assert query and key and value
    batches, heads, queries, size = query.shape
    keys, columns = value.shape[2:]
    key_chunks, value_chunks = (ceil_div(each, query.lanes) for each in (size, columns))
    group_size, types = min(plan.traits.largest_group, LINK_GROUP_SIZE), mma_types(plan, query, key)
    fast_ways = _ON_WARPGROUPS if plan.traits.has_warpgroups else _ON_TENSOR_CORES
    programs = {
        way: Program.of(
            _FILE,
            STORED=stored_token(query.type),
            GROUP_SIZE=group_size,
            HAS_MASK=int(mask is not None),
            WIDE_RANGE=has_wide_range(query.type),
            MMA_TYPES=types if way.head_chunks else None,
            SUM="float",
            **{name.upper(): number for name, number in way._asdict().items()},
        )
        for way in (*(fast_ways if types else ()), _PLAIN)
    }
    plan.programs.update(programs.values(), copy_programs(plan, query))
    way = next((each for each in programs if max(key_chunks, value_chunks) <= each.head_chunks), _PLAIN)
    read = {name: _in_chunks(plan, job.inputs[name]) for name in ("query", "key", "value")}
    if mask:
        read["mask"] = _broadcast(plan, mask, (batches, heads, queries, keys))
    dst = _matrices(job.dst.buffer, job.dst.elements, job.dst.shape)
    assert dst and dst.step == 1, "the compiler moves only whole rows of the result"
    query_blocks, column_blocks = (
        ceil_div(queries, group_size // way.items_per_row),
        ceil_div(columns, way.block_columns),
    )
    groups, key_blocks = batches * heads * query_blocks * column_blocks, ceil_div(keys, way.block_keys)
    parts = min(plan.traits.compute_units // groups, isqrt(2 * key_blocks), key_blocks // _LEAST_PART_BLOCKS)
    part_blocks = ceil_div(key_blocks, max(parts, 1) if way.head_chunks else 1)
    parts = ceil_div(key_blocks, part_blocks)
    partials = plan.reserve(groups * parts * group_size * (way.head_chunks + 1) * CHUNK_BYTES) if parts > 1 else None
    arrivals = plan.table(bytes(4 * groups)) if parts > 1 else None
    params: dict[str, Any] = {
        "parts": parts,
        "part_keys": part_blocks * way.block_keys if parts > 1 else MAX_DIMENSION,
        "queries": queries,
        "keys": keys,
        "key_chunks": key_chunks,
        "value_chunks": value_chunks,
        "columns": columns,
        "past": job.attrs["past"] if job.attrs["causal"] else MAX_DIMENSION,
        "mask_step": mask and read["mask"].step,
        "reads_mask_pairs": mask and read["mask"].are_rows_aligned(2),
        "stores_pairs": columns % 2 == 0,
        "scale": 1 / sqrt(size) if job.attrs.get("scale") is None else job.attrs["scale"],
        "if_masked": 0.0 if job.attrs["if_masked"] == "zero" else nan,
        "query_blocks": query_blocks,
        "column_blocks": column_blocks,
    }
    for name, each in {**read, "dst": dst}.items():
        sharing = heads // key.shape[1] if name in ("key", "value") else 1
        params[name] = {
            "row_stride": each.row_stride,
            "heads": view([*each.batches, *each.heads, (sharing, 0)], each.base),
        }
    plan.launch(
        programs[way],
        groups * parts * group_size,
        [dst.buffer, partials, arrivals],
        [*(each.buffer for each in read.values()), *[None] * (mask is None)],
        params,
        group_size=group_size,
        local_bytes=way.local_bytes,
    )


def _matrices(buffer: str, elements: View, shape: tuple[int, ...]) -> _Matrices | None:
    """None unless one stride leads from row to row, and one along each."""
    match elements.by_axis(shape):
        case [batches, heads, [(_, row_stride)], [(length, step)]] if len(batches + heads) < _MOST_HEAD_AXES:
            return _Matrices(buffer, elements.base, batches, heads, row_stride, step if length > 1 else 1)
    return None


def _in_chunks(plan: Plan, operand: Operand) -> _Matrices:
    """With rows of whole chunks, in a copy if need be."""
    found = _matrices(operand.buffer, operand.elements, operand.shape)
    if found and found.are_rows_aligned(operand.lanes) and operand.shape[3] % operand.lanes == 0:
        return found
    return _in_chunks(plan, in_whole_chunks(plan, _dense(plan, operand)))


def _broadcast(plan: Plan, mask: Operand, shape: tuple[int, ...]) -> _Matrices:
    own = (1,) * (len(shape) - len(mask.shape)) + mask.shape
    spread = mask.elements.tiled(own, [size // each for size, each in zip(shape, own, strict=True)])
    return (spread and _matrices(mask.buffer, spread, shape)) or _broadcast(plan, _dense(plan, mask), shape)


def _dense(plan: Plan, operand: Operand) -> Operand:
    if operand.view is None:
        return operand
    copy = plan.temporary(operand.tensor)
    copy_strided(plan, copy, operand, operand.view.axes, operand.view.base)
    return copy
