"""Plans the operators that follow an axis in order: running totals, sorting and recurrent cells."""

from math import inf, prod
from typing import Any

from opmatrix.kernels.plan import Job, Operand, Plan, Program, ceil_div
from opmatrix.kernels.source import source_constant
from opmatrix.kernels.values import as_float32, stored_token
from opmatrix.validation.tensor import Tensor

_INFINITIES = {"F32": 0x7F800000, "F16": 0x7C00, "BFLOAT16": 0x7F80}


def plan_cumulative(plan: Plan, job: Job) -> None:
    dtype, attrs, span = job.src.type, job.attrs, source_constant("scan.cl", "SPAN")
    program = Program.of("scan.cl", STORED=stored_token(dtype), REAL=dtype.is_float)
    outer, whole, inner = _around(job.src.shape, attrs["axis"])

    def scan(dst: str, src: str, length: int, **how: Any) -> None:
        spans, carries = ceil_div(length, span), None
        count = outer * spans * inner
        params = {"count": count, "inner": inner, "spans": spans, "length": length, **how}
        params["multiplies"] = attrs["kind"] == "prod"
        if spans > 1:
            totals, carries = (plan.temporary(Tensor("U64", (count,))).buffer for _ in range(2))
            plan.launch(program, count, [totals], [src, None], {**params, "only_totals": True})
            scan(carries, totals, spans, is_exclusive=True, holds_totals=True)
        plan.launch(program, count, [dst], [src, carries], params)

    scan(job.dst.buffer, job.src.buffer, whole, is_exclusive=attrs["exclusive"], is_reversed=attrs["reverse"])


def plan_recurrent(plan: Plan, job: Job) -> None:
    (_, steps, batch, units), attrs = job.dst.shape, job.attrs
    params = {
        "gates": job.src.shape[2] // units,
        "steps": steps,
        "batch": batch,
        "units": units,
        **{name: inf if attrs[name] is None else as_float32(attrs[name]) for name in ("clip", "cell_clip")},
        **{name: source_constant("recurrent.cl", attrs[name].upper()) for name in attrs if "clip" not in name},
    }
    reads = [job.inputs[name].buffer if name in job.inputs else None for name in job.operator.columns[:-1]]
    writes, size = [job.dst.buffer, plan.temporary(Tensor("F32", (batch, units))).buffer], plan.traits.largest_group
    plan.launch(Program.of("recurrent.cl"), batch * size, writes, reads, params, group_size=size)


def plan_arg_top_k(plan: Plan, job: Job) -> None:
    sort_positions(plan, job.dst, job.src, job.attrs["axis"], job.attrs["order"] == "descending")


def sort_positions(plan: Plan, dst: Operand, src: Operand, axis: int, descends: bool) -> None:
    """Fills `dst` with as many of the first positions as it holds. Each pass drops those that cannot be among them."""
    (outer, extent, inner), dtype = _around(src.shape, axis), src.type
    ways, run, length, order = source_constant("merge.cl", "WAYS"), 1, extent, None
    values = {
        "sign": 1 << dtype.bits - 1 if dtype.is_float or dtype.lowest else 0,
        "infinity": _INFINITIES.get(dtype.name, 0),
        "bytes": dtype.size,
        "descends": descends,
        "extent": extent,
        "inner": inner,
        "dst_is_long": dst.type.bits == 64,
    }
    while order != dst.buffer:
        kept, (groups, rest) = min(run * ways, dst.shape[axis]), divmod(length, run * ways)
        left, is_last, count = groups * kept + min(rest, kept), length <= run * ways, outer * inner * length
        merged = dst if is_last else plan.temporary(Tensor("U32", (outer, inner, left)))
        params = {"count": count, "length": length, "run": run, "kept": kept, "next_length": left, "is_last": is_last}
        plan.launch(Program.of("merge.cl"), count, [merged.buffer], [src.buffer, order], {**values, **params})
        run, length, order = kept, left, merged.buffer


def _around(shape: tuple[int, ...], axis: int) -> tuple[int, int, int]:
    axis %= len(shape)
    return prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])
