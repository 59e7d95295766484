"""From a validated call to its plan."""

from opmatrix.kernels import (
    attention,
    channel_scales,
    depthwise,
    elementwise,
    indexing,
    movement,
    products,
    reductions,
    sequences,
    windows,
)
from opmatrix.kernels.channel_scales import Planner, through_reals
from opmatrix.kernels.plan import Job, Operand, Plan, Traits
from opmatrix.matrix.model import Operator
from opmatrix.validation.tensor import Call

_FAMILIES = (
    attention,
    channel_scales,
    depthwise,
    elementwise,
    indexing,
    movement,
    products,
    reductions,
    sequences,
    windows,
)
_FUNCTIONS = {name: function for family in _FAMILIES for name, function in vars(family).items()}
_MANY_UNITS = 4096


def planner_of(operator: Operator) -> Planner | None:
    """The function `plan_<name>` of any family, or else `plan_<kind>`."""
    return _FUNCTIONS.get(f"plan_{operator.name}") or _FUNCTIONS.get(f"plan_{operator.kind}")


def plan_call(call: Call, traits: Traits) -> Plan:
    """Raises PlanTooLargeError."""
    views = dict(call.views)
    sides = (
        {name: Operand(name, each, views.get(name)) for name, each in side.items()}
        for side in (call.inputs, call.outputs)
    )
    plan, job = Plan(traits), Job(call, *sides)
    planner = planner_of(job.operator)
    assert planner, f"{call.op} has no kernel, as `opmatrix lint` would say"
    if call.terms and job.operator.kind == "elementwise":
        elementwise.plan_terms(plan, job)
    elif call.terms:
        own = {name: each for name, each in job.inputs.items() if name in job.operator.columns}
        leaves = {name: each for name, each in job.inputs.items() if name not in own}
        planner(plan, Job(call, own, {"dst": job.dst._replace(tail=(call.terms[1:], leaves))}))
    # These read per-channel scales themselves, or ignore them.
    elif job.operator.kind == "product" or "converts" in job.operator.traits:
        planner(plan, job)
    else:
        through_reals(planner, plan, job)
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
