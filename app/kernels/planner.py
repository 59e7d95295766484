"""From a validated call to its plan."""

from functools import partial

from opmatrix.kernels import depthwise, elementwise, movement, products, reductions, windows
from opmatrix.kernels.channel_scales import Planner, plan_requantize, through_reals
from opmatrix.kernels.plan import Job, Plan, Traits
from opmatrix.validation.tensor import Call

# These read per-channel scales themselves, or ignore them.
_WHOLE_PLANNERS: dict[str, Planner] = {
    "cast": elementwise.plan_cast,
    "quantize": plan_requantize,
    "dequantize": plan_requantize,
    "conv2d": products.plan_conv2d,
    "transpose_conv2d": products.plan_transpose_conv2d,
    "fully_connected": products.plan_fully_connected,
    "matmul": products.plan_matmul,
    "depthwise_conv2d": depthwise.plan_depthwise,
}
# An operator that neither table names is element-wise.
_PLANNERS: dict[str, Planner] = {
    "select": elementwise.plan_select,
    "batch_norm": elementwise.plan_batch_norm,
    "reshape": movement.plan_reshape,
    "permute": movement.plan_permute,
    "strided_slice": movement.plan_strided_slice,
    "split": movement.plan_split,
    "concatenate": movement.plan_join,
    "stack": movement.plan_join,
    "tile": movement.plan_tile,
    "pad": movement.plan_pad,
    "gather": movement.plan_gather,
    "weights_reshape": movement.plan_weights_reshape,
    "channel_shuffle": movement.plan_channel_shuffle,
    "depth_to_space": movement.plan_depth_to_space,
    "space_to_depth": movement.plan_space_to_depth,
    "batch_to_space": movement.plan_batch_to_space,
    "space_to_batch": movement.plan_space_to_batch,
    "reduce": reductions.plan_reduce,
    "arg_max": reductions.plan_reduce,
    "arg_min": reductions.plan_reduce,
    "reduce_mean": reductions.plan_reduce_mean,
    "softmax": reductions.plan_softmax,
    "log_softmax": reductions.plan_softmax,
    "l2_normalize": reductions.plan_l2_normalize,
    "instance_norm": reductions.plan_instance_norm,
    "pool2d": windows.plan_pool,
    "resize": windows.plan_resize,
}
_MANY_UNITS = 4096


def plan_call(call: Call, traits: Traits) -> Plan:
    """Raises PlanTooLargeError."""
    plan, job = Plan(traits), Job.of(call)
    if call.op in _WHOLE_PLANNERS:
        _WHOLE_PLANNERS[call.op](plan, job)
    elif call.op == "compare":
        through_reals(partial(elementwise.plan_compare, is_quantized=job.inputs["src0"].type.is_quantized), plan, job)
    else:
        through_reals(_PLANNERS.get(call.op, elementwise.plan_elementwise), plan, job)
    return plan


def other_plans(call: Call, traits: Traits) -> list[Plan]:
    """How a GPU would compute the call if it were far larger or far smaller, and with each tile of a product."""
    if not traits.is_gpu:
        return []
    usual = plan_call(call, traits)
    tiles = [None, *range(sum(program.file == "gemm.cl" for program in usual.programs))]
    ways = (traits._replace(compute_units=units, only_tile=tile) for units in (1, _MANY_UNITS) for tile in tiles)
    plans = {tuple(plan.launches): plan for plan in (plan_call(call, way) for way in ways)}
    return [plan for plan in plans.values() if plan.launches != usual.launches]
