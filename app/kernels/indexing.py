"""Plans gathering and scattering by tensors of indices, which are first checked and made into flat places."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from opmatrix.kernels.copies import copy_strided, launch_move
from opmatrix.kernels.plan import Job, Operand, Plan, Program
from opmatrix.kernels.sequences import sort_positions
from opmatrix.kernels.source import source_constant
from opmatrix.kernels.values import stored_token
from opmatrix.kernels.views import view
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.views import Strided, dense


class _Rows(NamedTuple):
    """The input is taken as rows of `inner` elements, and `places` names one for each pick."""

    places: Operand
    inner: int
    fault: str


def plan_gather_nd(plan: Plan, job: Job) -> None:
    _gather(plan, job, _of_tuples(plan, job, job.attrs["batch_dims"]))


def plan_gather_elements(plan: Plan, job: Job) -> None:
    _gather(plan, job, _of_elements(plan, job))


def plan_scatter_nd(plan: Plan, job: Job) -> None:
    _scatter(plan, job, _of_tuples(plan, job, 0))


def plan_scatter_elements(plan: Plan, job: Job) -> None:
    _scatter(plan, job, _of_elements(plan, job))


def _of_tuples(plan: Plan, job: Job, batch_dims: int) -> _Rows:
    shape, (*picks, depth) = job.src.shape, job.inputs["indices"].shape
    axes = dense(shape[: batch_dims + depth])
    starts = [*axes[:batch_dims], (prod(picks[batch_dims:]), 0)]
    return _located(plan, job, starts, axes[batch_dims:], prod(shape[len(axes) :]))


def _of_elements(plan: Plan, job: Job) -> _Rows:
    axes, axis = dense(job.src.shape), job.attrs["axis"] % len(job.src.shape)
    starts = [(size, 0 if at == axis else axes[at][1]) for at, size in enumerate(job.inputs["indices"].shape)]
    return _located(plan, job, starts, [axes[axis]], 1)


def _located(plan: Plan, job: Job, starts: Sequence[Strided], indexed: Sequence[Strided], inner: int) -> _Rows:
    indices, (extents, strides) = job.inputs["indices"], zip(*indexed, strict=True)
    places = plan.temporary(Tensor("U32", (indices.tensor.size // len(indexed),)))
    axes = f"an axis of {extents[0]}" if len(extents) == 1 else f"axes of {list(extents)}"
    fault = plan.fault("indices", f"is out of range for {axes}")
    params = {
        "count": places.tensor.size,
        "depth": len(indexed),
        "indices_are_long": indices.type.bits == 64,
        "extents": extents,
        "strides": strides,
        "starts": view(starts),
    }
    plan.launch(Program.of("locate.cl"), places.tensor.size, [places.buffer, fault], [indices.buffer], params)
    return _Rows(places, inner, fault)


def _gather(plan: Plan, job: Job, rows: _Rows) -> None:
    params = {"inner": rows.inner, "picks": rows.places.tensor.size, "extent": job.src.tensor.size // rows.inner}
    launch_move(plan, "gather", job.dst, job.src, params, [rows.fault], [rows.places.buffer])


def _scatter(plan: Plan, job: Job, rows: _Rows) -> None:
    dst, updates, order = job.dst, job.inputs["updates"], plan.temporary(rows.places.tensor)
    sort_positions(plan, order, rows.places, 0, descends=False)
    copy_strided(plan, dst, job.src, dense(job.src.shape))
    params = {
        "count": updates.tensor.size,
        "inner": rows.inner,
        "picks": order.tensor.size,
        "reduction": source_constant("scatter.cl", job.attrs["reduction"].upper()),
    }
    program = Program.of("scatter.cl", STORED=stored_token(dst.type), REAL=dst.type.is_float)
    plan.launch(program, updates.tensor.size, [dst.buffer], [updates.buffer, rows.places.buffer, order.buffer], params)
