"""A GPU gets other tiles and another division of long axes. Any device can run those plans, and so check them."""

import pytest

from app.kernels.plan import Traits
from app.runtime.devices import Device
from app.runtime.engine import Engine
from app.verify.proof import prove_row, rows_to_prove


@pytest.fixture(scope="module")
def planning_for_a_gpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Device, "traits", Traits(is_gpu=True, has_ptx=False, compute_units=132))
        return Engine()


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        ("conv2d", "QASYMM8"),
        ("matmul", "F32"),
        ("depthwise_conv2d", "F16"),
        ("softmax", "F16"),
        ("arg_max", "QASYMM8"),
        ("permute", "U8"),
    ],
)
def test_plans_for_a_gpu_give_the_reference_result(matrix, validator, planning_for_a_gpu, op, dtype):
    row = next(row for row in rows_to_prove(matrix, [op]) if row[1][0] == dtype)
    assert prove_row(validator, planning_for_a_gpu.run, *row, seed=0).failure is None
