"""Builds are slow, so a new shape or scale must never call for a new program."""

import pytest

from app.kernels.plan import Traits
from app.kernels.planner import plan_call
from app.matrix.loader import builtin_matrix
from app.runtime.engine import Engine
from app.verify.cases import cases

OPERATORS = builtin_matrix().operators
GPU_WITH_TENSOR_CORES = Traits(is_gpu=True, has_ptx=True, compute_units=132)
# The only attributes, other than choices, that select among programs.
SPECIALISED_BY = {"reduce_mean": ("axes",), "depthwise_conv2d": ("stride", "dilation")}


@pytest.mark.parametrize("op", OPERATORS)
def test_cases_of_the_same_types_and_choices_are_planned_with_the_same_programs(validator, op):
    operator = OPERATORS[op]
    for row in operator.rows["default"][:: 7 if op == "cast" else 1]:
        programs = {}
        for case in cases(operator, row.types, 0):
            call, _ = validator.accept(case.config)
            choices = tuple(call.attrs[name] for name, each in operator.attrs.items() if each.choices)
            present = tuple(each.name in call.inputs for each in operator.inputs)
            kind = (choices, present, *(call.attrs[name] for name in SPECIALISED_BY.get(op, ())))
            planned = plan_call(call, GPU_WITH_TENSOR_CORES).programs
            assert programs.setdefault(kind, planned) == planned, case.config


@pytest.mark.parametrize("traits", [GPU_WITH_TENSOR_CORES, GPU_WITH_TENSOR_CORES._replace(has_ptx=False)])
def test_verify_reaches_every_tile_of_a_large_gpu(validator, traits):
    for dtype, bias in [("F32", "F32"), ("F16", "F16"), ("QASYMM8", "S32")]:
        drawn = cases(OPERATORS["conv2d"], (dtype, dtype, bias, dtype), 0)
        plans = [plan_call(validator.accept(case.config)[0], traits) for case in drawn]
        tiles = {program for plan in plans for program in plan.programs if program.file == "gemm.cl"}
        assert len(tiles) > 1
        assert tiles <= {launch.program for plan in plans for launch in plan.launches}


def test_a_new_shape_or_scale_builds_no_new_program(validator, tmp_path):
    engine = Engine(cache_dir=tmp_path)
    built = [engine.stats().programs_built]
    for seed in (0, 1):
        for case in cases(OPERATORS["prelu"], ("QASYMM8",) * 3, seed):
            engine.run(validator.accept(case.config)[0], case.inputs)
            built.append(engine.stats().programs_built)
    assert built[0] < built[1] == built[-1]
