"""Plans reductions, and the normalizations that are a reduction followed by a map."""

import math
from collections.abc import Mapping
from itertools import groupby
from math import prod
from typing import Any

from opmatrix.kernels.copies import copy_strided
from opmatrix.kernels.plan import CHUNK_BYTES, SECTOR_CHUNKS, Job, Operand, Plan, Program, ceil_div
from opmatrix.kernels.tails import tail_of, with_first_term
from opmatrix.kernels.values import as_float32, has_wide_range, reading, scale_of, stored_token, writing
from opmatrix.kernels.views import by_name
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.views import dense

_FILE = "reduce.cl"
_MOST_LANES_ACROSS, _MOST_LANES_ALONG = 4, 8
_STATE_BYTES = 16
_WARP = 32
_ITEMS_PER_UNIT, _ITEMS_PER_UNIT_IN_A_CHAIN = 1024, 256
_PART_READS = 8
# How many chunks a work-item reads: no more than it can hold where it needs them again, and never so many that a sum
# of floats drifts.
_READS_BEFORE_MAPPING, _READS, _MOST_READS = 4, 16, 256
_ROOT_THAT_HIDES_UNDERFLOW = 2.0**-36

Extents = tuple[int, int, int]


def plan_reduce(plan: Plan, job: Job) -> None:
    extents, constants = _around(job.src.shape, job.attrs["axis"]), {"wraps": job.attrs.get("overflow") == "wrap"}
    reduce_axis(plan, job.attrs.get("kind", job.call.op), job.dst, job.src, extents, constants)


plan_arg_max = plan_arg_min = plan_reduce


def plan_reduce_mean(plan: Plan, job: Job) -> None:
    """Averages each run of neighbouring axes in turn, innermost first."""
    shape, src = list(job.src.shape), job.src
    reduced = {axis % len(shape) for axis in job.attrs["axes"]}
    runs = [list(axes) for is_reduced, axes in groupby(range(len(shape)), reduced.__contains__) if is_reduced]
    if len(runs) > 1 and src.type.is_plain_integer:
        # A mean of truncated means is not exact, so the axes are brought together first.
        axes, gathered = dense(shape), plan.temporary(src.tensor)
        copy_strided(plan, gathered, src, [axes[axis] for axis in sorted(range(len(shape)), key=reduced.__contains__)])
        reduce_axis(plan, "mean", job.dst, gathered, (job.dst.tensor.size, src.tensor.size // job.dst.tensor.size, 1))
        return
    for run in reversed(runs):
        first, past = run[0], run[-1] + 1
        extents = (prod(shape[:first]), prod(shape[first:past]), prod(shape[past:]))
        del shape[first:past]
        dst = job.dst if run is runs[0] else plan.temporary(Tensor("F32", tuple(shape)))
        reduce_axis(plan, "mean", dst, src, extents)
        src = dst


def plan_softmax(plan: Plan, job: Job) -> None:
    beta = job.attrs["beta"]
    constants = {
        "factor": as_float32(2 * abs(beta) * scale_of(job.src)),
        "beta": math.copysign(0.5, beta) if beta else 0,
    }
    reduce_axis(plan, job.call.op, job.dst, job.src, _around(job.src.shape, job.attrs["axis"]), constants)


plan_log_softmax = plan_softmax


def plan_l2_normalize(plan: Plan, job: Job) -> None:
    extents = _around(job.src.shape, job.attrs["axis"])
    reduce_axis(plan, job.call.op, job.dst, job.src, extents, _epsilon(job))


def plan_instance_norm(plan: Plan, job: Job) -> None:
    constants = {"factor": job.attrs["gamma"], "beta": job.attrs["beta"], **_epsilon(job)}
    reduce_axis(plan, job.call.op, job.dst, job.src, over_pixels(job.src, job.attrs["layout"]), constants)


def plan_layer_norm(plan: Plan, job: Job) -> None:
    dst, length = job.dst, job.src.shape[-1]
    for op, name in (("add", "beta"), ("mul", "gamma")):
        if name in job.inputs:
            dst = with_first_term(dst, op, name, job.inputs[name])
    constants = {"factor": 1.0, "count": length, **_epsilon(job)}
    reduce_axis(plan, job.call.op, dst, job.src, _around(job.src.shape, -1), constants)


plan_rms_norm = plan_layer_norm


def _epsilon(job: Job) -> dict[str, float]:
    return {"root_of_epsilon": math.copysign(math.sqrt(abs(job.attrs["epsilon"])), job.attrs["epsilon"])}


def over_pixels(image: Operand, layout: str) -> Extents:
    batch, height, width, channels = by_name(image.shape, layout)
    return (batch, height * width, channels) if layout == "NHWC" else (batch * channels, height * width, 1)


def reduce_programs(plan: Plan, kind: str, dst: Operand, src: Operand, root_of_epsilon: float = 0) -> list[Program]:
    """The programs that read one element at a time, several across the axis, and several along it."""
    kind = "sum" if kind == "mean" and not src.type.is_float else kind
    is_whole = src.type.is_plain_integer or (src.type.is_quantized and kind != "prod" and not _maps(kind))
    return [
        Program.of(
            _FILE,
            REDUCTION=kind.upper(),
            SRC=stored_token(src.type),
            DST=stored_token(dst.type),
            GROUP_SIZE=plan.traits.group_size,
            LANES=lanes,
            FOLDS=folds,
            WHOLE=is_whole and ("int" if src.type.bits < 32 else stored_token(src.type)),
            # A CPU slows to a crawl on the numbers that vanish in this quicker way.
            SMALL_SQUARES_MAY_VANISH=plan.traits.is_gpu and root_of_epsilon > _ROOT_THAT_HIDES_UNDERFLOW,
            PLAIN=src.type.is_plain_integer,
            WIDE_RANGE=has_wide_range(src.type),
            FLOAT_RESULT=dst.type.is_float,
            REAL_RESULT=not dst.type.is_plain_integer,
            **tail_of(dst).defines,
        )
        for lanes, folds in zip((1, *_lanes(src)), (False, False, True), strict=True)
    ]


def _maps(kind: str) -> bool:
    operator = builtin_matrix().operators.get(kind)
    return operator is not None and operator.kind == "normalization"


def _lanes(src: Operand) -> tuple[int, int]:
    """How many elements are read at once across the axis, and along it."""
    return min(src.lanes, _MOST_LANES_ACROSS), min(src.lanes, _MOST_LANES_ALONG)


def reduce_axis(
    plan: Plan, kind: str, dst: Operand, src: Operand, extents: Extents, constants: Mapping[str, float] | None = None
) -> None:
    """Reduces the middle one of `extents`."""
    (outer, length, inner), constants = extents, constants or {}
    # Quantized values are summarised in stored steps; only a product needs its factors' real values.
    count = length if kind == "mean" else 1
    weight = scale_of(src) ** (2 if kind == "sum_square" else kind != "prod") / count
    program, reads_across, reads_along = programs = reduce_programs(
        plan, kind, dst, src, constants.get("root_of_epsilon", 0)
    )
    plan.programs.update(programs)
    lanes_across, lanes_along = _lanes(src)
    if inner == 1 and length % lanes_along == 0:
        program, length = reads_along, length // lanes_along
    elif inner % lanes_across == 0:
        program, inner = reads_across, inner // lanes_across
    columns, maps = outer * inner, _maps(kind)
    reads, read_bytes = _READS_BEFORE_MAPPING if maps else _READS, src.tensor.size * src.type.size // (columns * length)
    across, along, parts = _division(plan, columns, length, inner, reads, read_bytes)
    tail = tail_of(dst)
    params: dict[str, Any] = {
        **tail.params,
        "columns": columns,
        "length": length,
        "part_length": ceil_div(length, parts),
        "across_bits": across.bit_length() - 1,
        "along_bits": along.bit_length() - 1,
        "inner": inner,
        "constants": {"count": count, **constants},
        "reading": reading(src),
        "writing": None
        if dst.type.is_plain_integer
        else writing(dst, unit=1.0 if maps or src.type.is_float else weight),
    }
    group_size = plan.traits.group_size
    column_groups = ceil_div(columns, group_size // along)
    summaries = plan.reserve((parts + 1) * columns * _MOST_LANES_ACROSS * _STATE_BYTES) if parts > 1 else None
    arrivals = plan.table(bytes(4 * column_groups)) if parts > 1 else None
    for has_summaries in (False, True) if maps and parts > 1 else (False,):
        plan.launch(
            program,
            column_groups * parts * group_size,
            [dst.buffer, summaries, arrivals],
            [src.buffer, *tail.reads],
            params | {"has_summaries": has_summaries, "groups": column_groups * parts, "parts": parts},
            local_bytes=_MOST_LANES_ACROSS * _STATE_BYTES * group_size,
        )


def _division(plan: Plan, columns: int, length: int, inner: int, reads: int, read_bytes: int) -> tuple[int, int, int]:
    """How wide and how deep a work-group is, and into how many parts the axis is cut."""
    group_size, per_unit = plan.traits.group_size, _ITEMS_PER_UNIT_IN_A_CHAIN if plan.traits.chains else _ITEMS_PER_UNIT
    wanted_items = plan.traits.compute_units * per_unit
    across = min(_power_of_two(inner), _WARP)
    # Deep enough that a warp reads whole sectors of memory, and deeper still where there is too little else to do.
    coalescing = min(_WARP // (4 * across), length * read_bytes // (SECTOR_CHUNKS * CHUNK_BYTES))
    least = max(coalescing, wanted_items // (4 * columns), 1)
    along = min(_power_of_two(max(ceil_div(length, reads), min(least, length))), group_size // across)
    groups = ceil_div(columns, group_size // along)
    to_fill = min(wanted_items // (groups * group_size), length // (along * _PART_READS))
    parts = max(to_fill, min(ceil_div(length, along * _MOST_READS), along * _MOST_READS), 1)
    return across, along, ceil_div(length, ceil_div(length, parts))


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


def _around(shape: tuple[int, ...], axis: int) -> Extents:
    axis %= len(shape)
    return prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])
