"""onnxruntime's WebGPU provider, as it was measured. Nothing here needs it installed."""

from pathlib import Path

import onnx
import pytest

import opmatrix

TARGET = "onnxruntime-webgpu-1.27"
MODELS = Path(__file__).parents[3] / "shared" / "models"


def verdict(op, opset, attrs=None, capabilities=None, **inputs):
    config = {"op": op, "opset": opset, "inputs": inputs, "attrs": attrs or {}, "capabilities": capabilities}
    return opmatrix.validate(config, target="onnxruntime-webgpu")


def tensor(*shape, dtype="float32", **more):
    return {"dtype": dtype, "shape": list(shape), **more}


@pytest.mark.parametrize(("dtype", "outcome"), [("float32", "native"), ("int32", "fallback"), ("int64", "refused")])
def test_what_it_does_not_take_falls_back_only_if_the_cpu_runs_it(dtype, outcome):
    found = verdict("Relu", 14, X=tensor(2, dtype=dtype))
    assert (found.target, found.outcome) == (TARGET, outcome)


def test_a_later_version_of_an_operator_falls_back():
    assert [verdict("Sin", opset, input=tensor(2)).outcome for opset in (21, 22)] == ["native", "fallback"]


def test_float16_fails_on_a_device_without_it_unless_no_shader_reads_it():
    half = tensor(2, dtype="float16")
    assert [verdict("Relu", 14, None, each, X=half).outcome for each in (["fp16"], [])] == ["native", "refused"]
    assert verdict("Identity", 14, None, [], input=half).supported


@pytest.mark.parametrize(("dtype", "outcome"), [("float32", "refused"), ("float64", "fallback")])
def test_only_a_node_that_it_takes_can_fail_on_it(dtype, outcome):
    assert verdict("MatMul", 13, A=tensor(3, 8, dtype=dtype), B=tensor(8, dtype=dtype)).outcome == outcome


@pytest.mark.parametrize(
    ("shape", "opset", "runs"), [((2, 4, 3), 12, False), ((2, 3, 4), 12, True), ((2, 4, 3), 13, True)]
)
def test_early_softmax_packs_along_the_wrong_axis(shape, opset, runs):
    assert verdict("Softmax", opset, {"axis": 1}, input=tensor(*shape)).supported is runs


@pytest.mark.parametrize(("op", "operands"), [("Add", "AB"), ("Less", "BA"), ("Pow", "XY")])
@pytest.mark.parametrize(
    ("long", "short", "runs"),
    [
        ((3, 1, 1, 2, 1, 2), (2, 1, 2), False),
        ((3, 1, 2, 2), (2, 2), False),
        ((3, 1, 2, 2), (1, 2, 2), True),
        ((3, 2, 2, 2), (2, 2), True),
        ((3, 1, 2, 4), (2, 4), True),
        ((3, 1, 2, 3), (2, 3), True),
        ((0, 1, 2, 2), (2, 2), True),
    ],
)
def test_shared_axes_are_counted_past_the_shorter_input(op, operands, long, short, runs):
    assert verdict(op, 14, **{operands[0]: tensor(*long), operands[1]: tensor(*short)}).supported is runs


@pytest.mark.parametrize("other", [(8,), (8, 1, 1), ("H", "W"), ("N", 8, "H", "W")])
def test_sizes_that_vary_leave_a_usual_broadcast_decided(other):
    found = verdict("Add", 14, A=tensor("N", 8, "H", "W"), B=tensor(*other))
    assert (found.supported, [each for each in found.warnings if each.rule == "shared-axes"]) == (True, [])


def test_wrong_values_are_a_warning():
    found = verdict("ConvTranspose", 11, {"group": 2}, X=tensor(1, 4, 5, 5), W=tensor(4, 1, 3, 3))
    assert (found.supported, [each.rule for each in found.warnings]) == (True, ["one-filter-per-group"])


@pytest.mark.parametrize(("constant", "outcome"), [(True, "emulated"), (False, "fallback")])
def test_a_node_of_constants_is_folded_by_the_cpu(constant, outcome):
    operand = tensor(2, dtype="int64", constant=constant)
    assert verdict("Add", 14, A=operand, B=operand).outcome == outcome


def test_sizes_that_vary_leave_a_convolution_decided():
    found = verdict("Conv", 11, X=tensor("batch", 3, "height", "width"), W=tensor(4, 3, 3, 3))
    assert (found.supported, found.warnings) == (True, [])


@pytest.mark.skipif(not MODELS.is_dir(), reason="the public models are not here")
@pytest.mark.parametrize(
    ("name", "on_cpu"),
    [("mnist_float", 0), ("ultraface_rfb320", 0), ("resnet8_int8_qdq", 15), ("yunet_n_dynamic", 36)],
)
def test_public_models_leave_these_nodes_to_the_cpu(name, on_cpu):
    report = opmatrix.check(MODELS / f"{name}.onnx", TARGET)
    assert (report.loads, sum(not each.supported for each in report.nodes)) == (True, on_cpu)


@pytest.mark.parametrize(("axis", "rest", "on_cpu"), [(0, "-1, 2", 0), (1, "3, 2", 0), (1, "-1, 2", 3)])
def test_a_new_shape_is_folded_unless_it_leaves_two_sizes_open(axis, rest, on_cpu):
    text = f"""<ir_version: 7, opset_import: ["": 11]> g (float[N, M, 6] x) => (float[?, ?, ?] y)
        <int64 at = {{{axis}}}, int64[2] rest = {{{rest}}}>
        {{s = Shape(x) n = Gather(s, at) u = Unsqueeze<axes = [0]>(n)
          c = Concat<axis = 0>(u, rest) y = Reshape(x, c)}}"""
    report = opmatrix.check(onnx.parser.parse_model(text).SerializeToString(), TARGET)
    assert sum(each.outcome == "fallback" for each in report.nodes) == on_cpu
