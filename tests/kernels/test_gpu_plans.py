"""A GPU gets other tiles and another division of long axes. Any device can run those plans, and so check them."""

import numpy as np
import pytest

from opmatrix.kernels.plan import Traits
from opmatrix.kernels.planner import other_plans
from opmatrix.verify.proof import prove_row, rows_to_prove
from tests.kernels.running import accepted, config, tensor
from tests.runtime.guarded_buffers import guarded_buffers
from tests.runtime.other_devices import engine_with


@pytest.fixture(scope="module")
def planning_for_a_gpu():
    return engine_with(Traits(is_gpu=True, has_ptx=False, compute_units=132))


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        pytest.param("conv2d", "QASYMM8", marks=pytest.mark.exhaustive),
        ("matmul", "F32"),
        pytest.param("depthwise_conv2d", "F16", marks=pytest.mark.exhaustive),
        ("softmax", "F16"),
        ("arg_max", "QASYMM8"),
        ("permute", "U8"),
    ],
)
def test_plans_for_a_gpu_give_the_reference_result(matrix, validator, planning_for_a_gpu, op, dtype):
    row = next(row for row in rows_to_prove(matrix, [op]) if row[1][0] == dtype)
    with guarded_buffers(planning_for_a_gpu):
        assert prove_row(validator, planning_for_a_gpu.run_every_way, *row, seed=0).failure is None


def test_a_short_row_that_is_repeated_first_gives_the_same_sum(planning_for_a_gpu):
    many, row = np.random.default_rng(0).integers(0, 100, (2203, 63)), np.arange(63)
    call, inputs = accepted(config("add", {"src0": tensor("U8", many), "src1": tensor("U8", row)}))
    assert any(len(plan.launches) == 2 for plan in other_plans(call, planning_for_a_gpu.traits))
    assert all(
        np.array_equal(each.outputs["dst"], many + row) for each in planning_for_a_gpu.run_every_way(call, inputs)
    )
