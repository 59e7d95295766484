"""Per-channel scales, for every operator but the products: a table of scales is one more broadcast input."""

from collections.abc import Callable
from dataclasses import replace

from opmatrix.kernels.elementwise import apply, floats
from opmatrix.kernels.plan import Job, Operand, Plan
from opmatrix.kernels.values import as_float32
from opmatrix.validation.tensor import Tensor

Planner = Callable[[Plan, Job], None]

_AS_IT_IS = {"alpha": 1.0}


def through_reals(planner: Planner, plan: Plan, job: Job) -> None:
    """Plans the job on F32 copies of its per-channel tensors. Values whose scale stays the same come back unchanged."""
    inputs, outputs = dict(job.inputs), dict(job.outputs)
    for name, operand in job.inputs.items():
        if _is_per_channel(operand):
            inputs[name] = plan.temporary(Tensor("F32", operand.shape))
            _dequantize(plan, inputs[name], operand)
    for name, operand in job.outputs.items():
        if _is_per_channel(operand):
            outputs[name] = plan.temporary(Tensor("F32", operand.shape))
    planner(plan, replace(job, inputs=inputs, outputs=outputs))
    for name, operand in job.outputs.items():
        if _is_per_channel(operand):
            _quantize(plan, operand, outputs[name])


def plan_quantize(plan: Plan, job: Job) -> None:
    """The same real values, stored otherwise: in one pass unless both sides are per channel."""
    if _is_per_channel(job.src) == _is_per_channel(job.dst):
        through_reals(lambda plan, job: apply(plan, "copy", job.dst, [job.src]), plan, job)
    elif _is_per_channel(job.src):
        _dequantize(plan, job.dst, job.src)
    else:
        _quantize(plan, job.dst, job.src)


plan_dequantize = plan_quantize


def _is_per_channel(operand: Operand) -> bool:
    return operand.type.quantization == "per_channel"


def _dequantize(plan: Plan, dst: Operand, src: Operand) -> None:
    apply(plan, "mul", dst, [_unscaled(src), _scales(plan, src, 1)], _AS_IT_IS)


def _quantize(plan: Plan, dst: Operand, src: Operand) -> None:
    apply(plan, "mul", _unscaled(dst), [src, _scales(plan, dst, -1)], _AS_IT_IS)


def _unscaled(operand: Operand) -> Operand:
    return Operand(operand.buffer, Tensor("QSYMM8", operand.shape, 1.0))


def _scales(plan: Plan, operand: Operand, power: int) -> Operand:
    scales, axis = operand.tensor.scale, operand.tensor.axis
    assert isinstance(scales, tuple) and axis is not None
    shape = (len(scales),) + (1,) * (len(operand.shape) - axis % len(operand.shape) - 1)
    return floats(plan, [as_float32(scale**power) for scale in scales], shape)
