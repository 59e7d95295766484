"""Functions, control flow that constants decide, sequences, and casts through float64, beside onnxruntime."""

import numpy as np
import pytest
from onnx import AttributeProto, TensorProto, helper

import opmatrix
from opmatrix.check.report import UnsupportedModelError
from opmatrix.formats.errors import ModelError
from tests.compiler.running import error, graph_of, run
from tests.compiler.test_exported_onnx import distance, written
from tests.formats.onnx_files import floats, node, onnx_model, onnxruntime_tensors, worst_error

X, DOUBLE = {"x": floats(3, 4)}, TensorProto.DOUBLE


def inner(nodes, outputs, inputs=()):
    given = [helper.make_tensor_value_info(*each) for each in inputs]
    return helper.make_graph(nodes, "inner", given, [*map(helper.make_empty_tensor_value_info, outputs.split())])


def by_length():
    """Each branch reads a tensor that no input of the If names."""
    then, otherwise = inner([node("Relu", "a", "t")], "t"), inner([node("Mul", "a x", "e")], "e")
    nodes = [node("Neg", "x", "a"), node("Size", "x", "n"), node("Less", "n three", "c")]
    nodes.append(node("If", "c", then_branch=then, else_branch=otherwise))
    return onnx_model(nodes, {"x": ("length",)}, {"three": np.int64(3)}).SerializeToString()


def test_a_branch_is_chosen_for_each_shape_from_one_load(tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(by_length())
    assert opmatrix.check(path).supported
    model = opmatrix.load(path)
    for src in (floats(2), floats(5)):
        assert error(model.run({"x": src})["y"], onnxruntime_tensors(by_length(), {"x": src})["y"]) == 0


def test_a_branch_that_the_data_chooses_is_refused():
    branch = inner([node("Relu", "x", "t")], "t")
    with pytest.raises(UnsupportedModelError, match="a branch that is computed while the model runs"):
        graph_of(written([node("If", "c", then_branch=branch, else_branch=branch)], X | {"c": np.True_}))


def looping(trips):
    steps = [node("Gather", "x i", "row"), node("Add", "sum row", "next"), node("Identity", "go", "on")]
    inputs = [("i", TensorProto.INT64, ()), ("go", TensorProto.BOOL, ()), ("sum", TensorProto.FLOAT, (4,))]
    body = inner([*steps, node("Less", "row sum", "seen")], "on next seen", inputs)
    return [node("Loop", "trips - first", "y z", body=body)], X, {"trips": np.int64(trips), "first": floats(4)}, "y z"


def test_a_loop_of_constant_length_is_unrolled():
    assert distance(*looping(3)) < 1e-6
    with pytest.raises(UnsupportedModelError, match="a loop that runs more than"):
        graph_of(written(*looping(10**12)))


def with_functions(*bodies):
    model = onnx_model([node("own:F0", "x", "a", slope=0.3), node("own:F0", "a", slope=2.0)], {"x": (3, 4)})
    model.opset_import.append(helper.make_opsetid("own", 1))
    for at, nodes in enumerate(bodies):
        model.functions.append(
            helper.make_function("own", f"F{at}", ["x"], ["y"], nodes, model.opset_import, ["slope"])
        )
    return model.SerializeToString()


def test_local_functions_take_their_calls_attributes():
    leaky = node("LeakyRelu", "x", "a")
    leaky.attribute.append(AttributeProto(name="alpha", ref_attr_name="slope", type=AttributeProto.FLOAT))
    assert worst_error(with_functions([leaky, node("own:F1", "a")], [node("Neg", "x")])) < 1e-6


def test_a_function_that_calls_itself_is_refused():
    with pytest.raises(ModelError, match="without end"):
        graph_of(with_functions([node("own:F0", "x")]))


def test_sequences_are_split_picked_from_and_joined():
    nodes = [
        node("SplitToSequence", "x three", "parts", axis=1),
        node("SequenceAt", "parts last", "y"),
        node("SplitToSequence", "x", "rows", keepdims=0),
        node("SequenceAt", "rows last", "row"),
        node("SequenceInsert", "rows row zero", "more"),
        node("ConcatFromSequence", "more", "z", axis=-1, new_axis=1),
        node("SequenceLength", "more", "n"),
    ]
    assert distance(nodes, X, {"three": np.int64(3), "last": np.int64(-1), "zero": np.int64(0)}, "y z n") == 0


def test_a_cast_through_float64_keeps_integers_exact():
    nodes = [node("Cast", "x", "a", to=DOUBLE), node("Transpose", "a", "b"), node("Cast", "b", to=TensorProto.INT64)]
    inputs = {"x": np.int32([[2**31 - 1, -(2**24) - 1]])}
    assert run(graph_of(written(nodes, inputs)), inputs)["y"].tolist() == [[2**31 - 1], [-(2**24) - 1]]


@pytest.mark.parametrize("src", [floats(3, 4), floats(3, 4).astype(np.float16), np.int64([3, -7]), np.array([True])])
def test_arithmetic_between_casts_through_float64_is_done_in_f32(src):
    nodes = [
        node("Cast", "x", "a", to=DOUBLE),
        node("Div", "a three", "b"),
        node("Greater", "b a", "z"),
        node("Where", "z three minus", "c"),
        node("Mul", "b c", "d"),
        node("Cast", "d", to=TensorProto.FLOAT),
    ]
    assert distance(nodes, {"x": src}, {"three": 3.0, "minus": -1.5}, "y z") < 1e-6


def test_an_output_of_float64_is_refused():
    with pytest.raises(UnsupportedModelError, match="the type float64"):
        graph_of(written([node("Cast", "x", "a", to=DOUBLE), node("Neg", "a")], X))
