"""Builds are slow, so a new shape or scale must never call for a new program."""

from functools import cache

import pytest

from opmatrix.kernels.plan import Traits
from opmatrix.kernels.planner import other_plans, plan_call
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.probe.values.cases import cases
from opmatrix.runtime.engine import Engine
from tests.sampling import every_kind_of_row

OPERATORS = builtin_matrix().operators
AMPERE = Traits(is_gpu=True, has_ptx=True, compute_units=132)
HOPPER = AMPERE._replace(has_warpgroups=True)
OLDER = AMPERE, AMPERE._replace(has_ptx=False)
# The only attributes, other than choices, that select among programs.
SPECIALISED_BY = {"reduce_mean": ("axes",), "depthwise_conv2d": ("stride", "dilation"), "matmul": ("transpose1",)}
SPECIALISED_BY |= dict.fromkeys(("l2_normalize", "instance_norm", "layer_norm", "rms_norm"), ("epsilon",))


@every_kind_of_row
def test_cases_of_the_same_types_and_choices_are_planned_with_the_same_programs(validator, op, rows):
    operator = OPERATORS[op]
    for types in rows:
        programs = {}
        for case in cases(operator, types, 0):
            call, _ = validator.accept(case.config)
            choices = tuple(call.attrs[name] for name, each in operator.attrs.items() if each.choices)
            present = tuple(each.name in call.inputs for each in operator.inputs)
            kind = (choices, present, *(call.attrs[name] for name in SPECIALISED_BY.get(op, ())))
            planned = plan_call(call, HOPPER).programs
            assert programs.setdefault(kind, planned) == planned, case.config


@cache
def first_rows_calls(validator, op, dtype):
    types = next(row.types for row in OPERATORS[op].rows["default"] if row.types[0] == dtype)
    return [validator.accept(case.config)[0] for case in cases(OPERATORS[op], types, 0)]


@pytest.mark.parametrize("traits", [HOPPER, *(pytest.param(each, marks=pytest.mark.exhaustive) for each in OLDER)])
@pytest.mark.parametrize("dtype", ["F32", "F16", "QASYMM8"])
@pytest.mark.parametrize("op", ["conv2d", "matmul", "depthwise_conv2d"])
def test_verify_launches_every_product_that_a_gpu_builds(validator, op, dtype, traits):
    calls = first_rows_calls(validator, op, dtype)
    plans = [plan for call in calls for plan in (plan_call(call, traits), *other_plans(call, traits))]

    def variants(programs):
        shaping = ("TILE_ROWS", "TILE_COLUMNS", "DEPTH", "GATHERS", "TURNS", "PATCH_ROWS", "STRIDE")
        return {tuple(define for define in program.defines if define[0] in shaping) for program in programs}

    built = variants(program for plan in plans for program in plan.programs)
    assert len(built) > 3
    assert built == variants(launch.program for plan in plans for launch in plan.launches)


def test_a_new_shape_or_scale_builds_no_new_program(validator, tmp_path):
    engine = Engine(cache_dir=tmp_path)
    built = [engine.stats().programs_built]
    for seed in (0, 1):
        for case in cases(OPERATORS["prelu"], ("QASYMM8",) * 3, seed):
            engine.run(validator.accept(case.config)[0], case.inputs)
            built.append(engine.stats().programs_built)
    assert built[0] < built[1] == built[-1]
