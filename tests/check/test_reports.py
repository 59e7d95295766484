"""A report leads with the cause, leaves nothing unjudged that can be judged, and suggests what a file can state."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper

import opmatrix
from opmatrix.check.trace import trace
from opmatrix.formats.reading import read_model
from tests.formats.onnx_files import floats, node, onnx_file, onnx_model, onnxruntime_tensors
from tests.formats.tflite_files import Op, T, const, tflite_file

STRIDES = ("Conv2DOptions", {"StrideH": 1, "StrideW": 1})


def answers(report):
    return [each.supported for each in report.nodes]


def detector():
    """A custom operator ends it."""
    boxes, scores = T((1, 4), name="box logits"), T((1, 4), name="scores")
    src = T((1, 4), name="x")
    return tflite_file(
        Op("ABS", [src], [boxes]),
        Op("NEG", [src], [scores]),
        Op("CUSTOM", [boxes, scores, const([1.0], "float32")], [T((1, 2))], custom="TFLite_Detection_PostProcess"),
    )


def test_the_costliest_cause_is_first_however_few_its_nodes():
    layer = node("GRU", "x w r", hidden_size=8, activations=["Softsign", "Elu"])
    nodes = [node("Bernoulli", "s", "a"), node("Bernoulli", "a", "z"), layer]
    content = onnx_file(nodes, {"s": (2,), "x": (5, 1, 4)}, {"w": floats(1, 24, 4), "r": floats(1, 24, 8)}, "y z")
    report = opmatrix.check(content)
    assert [(each.source_op, each.multiply_adds) for each in report.causes] == [("GRU", 5 * 24 * 12), ("Bernoulli", 0)]
    assert (report.multiply_add_share, report.loads) == (0, False)


@pytest.mark.parametrize("target", ["default", "onnxruntime"])
def test_what_merely_follows_is_folded_under_its_cause(target):
    nodes = [node("mine:Op", "x", "a"), node("Relu", "a", "b"), node("Neg", "b")]
    report = opmatrix.check(onnx_file(nodes, {"x": (2,)}), target)
    assert [(each.source_op, each.nodes, each.followers) for each in report.causes] == [("mine:Op", [0], [1, 2])]
    assert "2 more follow from it" in str(report)


def test_a_size_that_the_model_computes_hides_nothing():
    nodes = [node("NonZero", "x", "a"), node("Cast", "a", "b", to=TensorProto.FLOAT), node("Add", "b three", "c")]
    content = onnx_file([*nodes, node("ArgMax", "c")], {"x": (5,)}, {"three": floats(3)})
    assert answers(opmatrix.check(content, "acl-52.3"))[2:] == [True, False]
    assert [bool(each.depends_on) for each in opmatrix.check(content).nodes] == [False, True, True, False]


def test_a_type_alone_is_enough_to_judge_what_follows_a_custom_operator():
    model = onnx_model([node("mine:Op", "x", "a"), node("Conv", "a w")], {"x": (5,)}, {"w": floats(2, 3, 1, 1)})
    model.graph.value_info.append(helper.make_tensor_value_info("a", TensorProto.FLOAT, None))
    report = opmatrix.check(model.SerializeToString())
    assert (answers(report), report.nodes[1].depends_on) == ([False, True], ["a"])


def test_open_sizes_take_numbers_that_fit_and_only_their_nodes_depend_on_them():
    nodes = [node("Conv", "x w", "a", group=2), node("Reshape", "v six", "b"), node("Relu", "s")]
    inputs, constants = {"x": ("n", "c", "h", "w"), "v": ("m",), "s": (3,)}, {"w": floats(4, 3, 3, 3), "six": [2, 3]}
    report = opmatrix.check(onnx_file(nodes, inputs, constants, "a b y"))
    assert (report.supported, [each.depends_on for each in report.nodes]) == (True, [[*"nchw"], ["m"], []])
    assert report.assumed_sizes["n"] == 1


def test_a_node_that_is_wrong_at_any_size_is_still_refused():
    report = opmatrix.check(onnx_file([node("MatMul", "x w")], {"x": ("n", 3)}, {"w": floats(4, 2)}))
    assert report.supported is False
    assert opmatrix.check(onnx_file([node("Exp", "x")], {"x": ("n", 1, 1, 1, 1, 1, 1)})).supported is False


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(["Add", "Sub", "Mul", "Div", "Min", "Max"]), max_size=4), st.integers(-9, 9).filter(bool)
)
def test_shape_arithmetic_has_the_runtimes_values(ops, operand):
    nodes = [node("Shape", "x", "v0"), *(node(op, f"v{at} k", f"v{at + 1}") for at, op in enumerate(ops))]
    nodes += [node("Slice", f"v{len(ops)} one last", "cut"), node("Concat", "cut one", axis=0)]
    content = onnx_file(nodes, {"x": (2, 7, 5)}, {"k": [operand], "one": [1], "last": [99]})
    expected = onnxruntime_tensors(content, {"x": floats(2, 7, 5)})["y"]
    assert trace(read_model(content), lambda _: {}).listed[-1].written[0].values.tolist() == expected.tolist()


def test_a_grouped_convolution_is_to_be_split_and_not_transposed(validator):
    content = tflite_file(Op("CONV_2D", [T((1, 5, 5, 4)), const(floats(6, 3, 3, 2), "float32")], [T()], STRIDES))
    report = opmatrix.check(content, "acl-52.3")
    (suggestion,) = report.nodes[0].suggestions
    assert "one convolution for each group" in suggestion.change == report.causes[0].suggestion
    assert suggestion.config["attrs"]["layout"] == "NHWC"
    assert validator.validate(suggestion.config).supported


def test_a_type_is_suggested_only_where_the_format_allows_it_and_never_another_library():
    arg_max = Op("ARG_MAX", [T((3,)), const(0)], [T((), "int64")], ("ArgMaxOptions", {"OutputType": 4}))
    assert "Use int32 for the output" in opmatrix.check(tflite_file(arg_max), "acl-52.3").causes[0].suggestion
    report = opmatrix.check(onnx_file([node("ArgMax", "x")], {"x": (3,)}), "acl-52.3")
    assert (report.supported, report.nodes[0].suggestions) == (False, [])
    assert "default" not in str(report)


def test_a_float_node_is_to_be_quantized_for_an_npu():
    content = tflite_file(Op("ADD", [T((1, 4)), T((1, 4))], [T((1, 4))], ("AddOptions", {})))
    assert "Use int8 for input1, input2 and output" in opmatrix.check(content, "ethos-u55").causes[0].suggestion


def test_a_custom_operator_is_named_and_the_nodes_before_it_run():
    report = opmatrix.check(detector())
    assert answers(report) == [True, True, False]
    assert "custom operator TFLite_Detection_PostProcess" in report.causes[0].message
    assert "--tensor 'box logits' --tensor scores`" in report.causes[0].suggestion
    with opmatrix.load(detector(), outputs=["box logits", "scores"]) as model:
        assert model.run({"x": np.float32([[1, -2, 3, -4]])})["scores"].tolist() == [[-1, 2, -3, 4]]
    with pytest.raises(opmatrix.UnsupportedModelError, match="--tensor"):
        opmatrix.load(detector())


def test_many_causes_fit_a_screen():
    ops = ["Hardmax", "Asin", "Acos", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh", "Tan", "Shrink", "Det", "Trilu"]
    nodes = [node(op, "x", op) for op in ops]
    lines = str(opmatrix.check(onnx_file(nodes, {"x": ("n", 2, 2)}, outputs=" ".join(ops)))).splitlines()
    assert len(lines) <= 24
    assert any("more, which --all shows" in line for line in lines)


def test_scales_on_an_axis_that_their_tensor_lacks_keep_only_some_runtimes_from_loading():
    weights = const(np.ones((2, 1, 1, 1)), "int8", scale=[0.5, 0.5])
    bias, src, dst = const([0, 0], scale=[0.25, 0.25], axis=3), T((1, 2, 2, 1), "int8", 0.5), T((1, 2, 2, 2), "int8", 1)
    reports = opmatrix.check(tflite_file(Op("CONV_2D", [src, weights, bias], [dst], STRIDES)), "all")
    assert [reports[each].loads for each in ("litert", "litert-xnnpack", "ethos-u55")] == [False, False, True]


def test_a_given_shape_reaches_every_node_of_a_tflite_file():
    src, middle = T((1, 4), name="x"), T((1, 4))
    content = tflite_file(
        Op("ABS", [src], [middle]), Op("FULLY_CONNECTED", [middle, const(floats(2, 4), "float32")], [T((1, 2))])
    )
    assert [opmatrix.check(content, "litert", shapes=each).multiply_adds for each in (None, {"x": (3, 4)})] == [8, 24]
