"""Nothing between a node's inputs and its output overflows where the output fits."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tests.compiler.running import graph_of, run
from tests.formats.onnx_files import node, onnx_file

F16, F32 = np.float16, np.float32
TOLERANCES = {F32: 2e-5, F16: 2e-3, bfloat16: 1.6e-2}
HUGE = 3e38


def filled(shape, value, dtype=F16):
    return np.full(shape, value, dtype)


def case(op, operands, expected, outputs="y", **attrs):
    names = "abcde"[: len(operands)]
    written = node(op, " ".join(names), outputs, **attrs)
    return pytest.param(written, dict(zip(names, operands, strict=True)), expected, id=f"{op}-{operands[0].dtype}")


ONES, ZEROS = F32([1, 1]), F32([0, 0])
CASES = [
    case("Gemm", [filled((1, 64), 40), filled((64, 1), 40)], 1600, alpha=1 / 64),
    case("Gemm", [filled((2, 64), 40), filled((64, 2), 40), filled((2, 2), -60000)], 42400),
    case("Gemm", [filled((1, 64), 40), filled((64, 1), 40), filled(1, -45000)], 12400, beta=2.0),
    case("Gemm", [F32([[1e25]]), F32([[1e25]])], 1e30, alpha=1e-20),
    case("LpNormalization", [filled(768, 100)], 1 / 768, p=1),
    case("LpNormalization", [F32([HUGE, -HUGE])], [0.5, -0.5], p=1),
    case("LpNormalization", [F32([3e20, 4e20])], [0.6, 0.8]),
    case("GlobalLpPool", [filled((1, 1, 16, 16), 30)], 480),
    case("GlobalLpPool", [filled((1, 1, 2, 4), 1e20, F32)], 2e20, p=3),
    case("LpPool", [filled((1, 1, 2, 4), 300)], 600, kernel_shape=[2, 4], p=3),
    case("LpPool", [filled((1, 1, 2, 4), 1e20, F32)], 2e20, kernel_shape=[2, 4], p=3),
    case("LpPool", [filled((1, 1, 2, 2), 1e20, F32)], 2e20, kernel_shape=[2, 2]),
    case("AveragePool", [filled((1, 1, 3, 3), HUGE, F32)], HUGE, kernel_shape=[2, 2], dilations=[2, 2]),
    case("BatchNormalization", [filled((1, 2), 300), ONES, ZEROS, ZEROS, 90000 * ONES], 1),
    case(
        "BatchNormalization",
        [F32([[3e19, 3e19], [-3e19, -3e19]]), ONES, ZEROS, ZEROS, ONES],
        9e37,
        outputs="out mean y",
        training_mode=1,
    ),
    case("LayerNormalization", [F32([3e20, 4e20]), ONES, ZEROS], [-1, 1]),
    case("LayerNormalization", [F32([-HUGE, HUGE]), ONES], [-1, 1]),
    case("LayerNormalization", [F32([3e20, 4e20]), ONES], 2e-20, outputs="out mean y"),
    case("LayerNormalization", [F16([0] * 4 + [5]), F16([0] * 4 + [5e4]), F16([0] * 4 + [-6e4])], [0] * 4 + [4e4]),
    case("LayerNormalization", [np.array([3e20, 4e20], bfloat16), np.ones(2, bfloat16)], [-1, 1]),
    case("RMSNormalization", [F32([3e20, 4e20]), ONES], [0.6 * 2**0.5, 0.8 * 2**0.5]),
    case("InstanceNormalization", [F16([[[0] * 4 + [5]]]), F16([5e4]), F16([-4e4])], [-65000] * 4 + [6e4]),
    case("GroupNormalization", [F32([[[3e20], [4e20]]]), ONES, ZEROS], [-1, 1], num_groups=1),
    case("ReduceL2", [F32([3e20, 4e20])], 5e20),
    case("ReduceL2", [F32([3e-30, 4e-30])], 5e-30),
    case("ReduceL2", [F32([0, 0])], 0),
    case("ReduceL2", [F32([math.inf, 1])], math.inf),
    case("ReduceLogSum", [F32([HUGE, HUGE])], math.log(2 * HUGE)),
    case("ReduceMean", [F32([HUGE, HUGE])], HUGE),
    case("ReduceMean", [filled((4096, 2), 60000)], 60000),
    case("ReduceSum", [F16([[[6e4, -6e4]], [[6e4, -5e4]]]), np.array([0, 2])], 10016),
    case("ReduceSum", [np.ones((1000, 2), bfloat16), np.array([0])], 1000),
    case("ReduceProd", [F16([[[1e3, 2**-10]], [[1e3, 2**-10]]]), np.array([0, 2])], 1e6 / 2**20),
    case("Sum", [F16([6e4]), F16([6e4]), F16([-6e4])], 6e4),
    case("Sum", [F32([HUGE]), F32([HUGE]), F32([-HUGE])], HUGE),
    case("Mean", [F16([6e4]), F16([6e4])], 6e4),
    case("Mean", [F32([HUGE]), F32([HUGE])], HUGE),
    case("Celu", [F32([HUGE])], HUGE, alpha=0.5),
    case("Celu", [F16([6e4])], 6e4, alpha=0.5),
    case("Selu", [F16([-20])], -1e3, alpha=1e5, gamma=0.01),
    case("HardSigmoid", [F16([1000.5])], 0.35, alpha=0.7, beta=-700.0),
    case("Pow", [F16([1.0009765625]), F32([-7e4 / 8])], 1.0009765625 ** (-7e4 / 8)),
    case("DynamicQuantizeLinear", [F32([HUGE, -HUGE])], 2 * HUGE / 255, outputs="q y zero"),
]


@pytest.mark.parametrize(("written", "operands", "expected"), CASES)
@pytest.mark.parametrize("folded", [False, True], ids=["run", "constant"])
def test_a_result_that_fits_is_right(written, operands, expected, folded, engine):
    given = {name: each for name, each in operands.items() if not folded and each.dtype.kind != "i"}
    constants = {name: each for name, each in operands.items() if name not in given}
    inputs = {name: (each.dtype.type, each.shape) for name, each in given.items()}
    actual = run(graph_of(onnx_file([written], inputs, constants, opset=23)), given, engine=engine)["y"]
    assert actual.dtype == operands["a"].dtype
    values = actual.astype(np.float64).ravel()
    np.testing.assert_allclose(values, np.broadcast_to(expected, values.shape), TOLERANCES[actual.dtype.type])


def test_a_scale_is_not_fused_into_weights_that_it_would_flush_to_zero():
    nodes = [node("MatMul", "x w", "sums"), node("Mul", "sums factor")]
    content = onnx_file(nodes, {"x": (1, 1)}, {"w": F32([[1e-25]]), "factor": F32(1e-25)})
    assert run(graph_of(content), {"x": [1e30]})["y"].item() == pytest.approx(1e-20, rel=1e-5, abs=0)
