"""A report judges each node as the target would judge its config."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from opmatrix.check.report import Stretch
from opmatrix.compiler.pipeline import check_model
from opmatrix.matrix.loader import parse_matrix
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator
from tests.compiler.running import graph_of
from tests.formats.onnx_files import floats, node, onnx_file, onnx_model
from tests.formats.tflite_files import Op, T, const, tflite_file


@pytest.fixture
def check(validator):
    return lambda content, target="default": check_model(content, validator, target)


def answers(report):
    return [each.supported for each in report.nodes]


def q8(name=None):
    return T((1, 4), "int8", 0.1, -128, name=name)


def residual_blocks():
    tensors = [q8(name) for name in "abcdef"]
    relu = ("AddOptions", {"FusedActivationFunction": 1})
    kinds = [("MUL", ("", {})), ("ADD", relu), ("MUL", ("", {})), ("SUB", ("", {})), ("ADD", relu)]
    return tflite_file(
        *(
            Op(op, [src, src], [dst], options)
            for (op, options), src, dst in zip(kinds, tensors, tensors[1:], strict=False)
        )
    )


def test_nodes_are_grouped_by_cause_and_fall_into_stretches(check):
    report = check(residual_blocks(), "acl-52.3")
    assert (report.supported, answers(report)) == (False, [True, False, True, True, False])
    assert [(each.rule, each.source_op, each.nodes) for each in report.causes] == [
        ("activation-needs-float", "ADD", [1, 4])
    ]
    assert report.stretches == [Stretch(0, 0), Stretch(2, 3)]
    assert check(residual_blocks()).stretches == [Stretch(0, 4)]


def test_a_refused_node_has_its_name_and_a_suggestion_that_passes(check, validator):
    refused = check(residual_blocks(), "acl-52.3").nodes[1]
    assert (refused.name, refused.ops) == ("c", ["add"])
    assert validator.validate(refused.suggestions[0].config).supported


def test_a_target_judges_a_quantized_node_as_it_is_stated(check):
    content = tflite_file(Op("EXP", [q8()], [q8()]))
    assert check(content).nodes[0].ops == ["dequantize", "exp", "quantize"]
    assert "exp does not take src=QASYMM8_SIGNED" in check(content, "acl-52.3").nodes[0].failures[0].message


def test_a_target_judges_a_convolution_in_the_files_layout(check):
    planar = onnx_file([node("Conv", "x w", group=2)], {"x": (1, 4, 5, 5)}, {"w": floats(6, 2, 3, 3)})
    options = ("Conv2DOptions", {"StrideH": 1, "StrideW": 1})
    interleaved = tflite_file(Op("CONV_2D", [T((1, 5, 5, 4)), const(floats(6, 3, 3, 2), "float32")], [T()], options))
    assert check(planar, "acl-52.3").supported
    assert [each.rule for each in check(interleaved, "acl-52.3").causes] == ["groups-need-nchw"]


def test_a_target_without_data_gives_no_guess(check):
    report = check(onnx_file([node("Add", "x x", "a"), node("Exp", "a")], {"x": (3,)}), "acl-19.05")
    assert (report.supported, answers(report)) == (None, [True, None])
    assert [each.kind for each in report.causes] == ["no-data"]


def test_a_known_fault_is_a_warning_on_its_node(check):
    report = check(onnx_file([node("Less", "x x")], {"x": (3,)}), "acl-52.3")
    assert report.supported
    assert [(each.kind, each.rule) for each in report.causes] == [("warning", "true-is-255")]


@pytest.mark.parametrize(("target", "answer"), [("default", False), ("acl-52.3", None)])
def test_no_mapping_is_not_a_refusal_by_the_target(check, target, answer):
    src, middle = T((1, 4)), T((1, 2))
    report = check(tflite_file(Op("CUSTOM", [src], [middle], custom="Mine"), Op("RELU", [middle], [T()])), target)
    assert answers(report) == [answer, True]
    assert (report.nodes[0].source_op, report.causes[0].kind) == ("CUSTOM:Mine", "no-mapping")


def test_nodes_after_an_unmapped_one_are_checked_with_onnxs_inference(check):
    nodes = [node("Det", "x", "top"), node("Add", "top two"), node("Add", "top three", "z")]
    report = check(onnx_file(nodes, {"x": (2, 5, 5)}, {"two": floats(2), "three": floats(3)}, "y z"))
    assert answers(report) == [False, True, False]
    assert report.nodes[2].failures[0].rule == "shapes-broadcast"


def test_nodes_after_a_custom_one_are_checked_if_the_file_gives_its_shape(check):
    model = onnx_model([node("mine:Op", "x", "a"), node("Relu", "a")], {"x": (5,)})
    unknown = check(model.SerializeToString()).nodes[1]
    assert (unknown.supported, unknown.warnings[0].rule) == (None, "not-checked")
    model.graph.value_info.append(helper.make_tensor_value_info("a", TensorProto.FLOAT, (7,)))
    assert answers(check(model.SerializeToString())) == [False, True]


def test_what_only_an_unmapped_node_reads_is_still_checked(check):
    report = check(onnx_file([node("ArgMax", "x", "a"), node("mine:Op", "a")], {"x": (5,)}), "acl-52.3")
    assert answers(report) == [False, None]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (node("Reshape", "x x"), "no mapping for shape computed while the model runs"),
        (node("Reshape", "x seven"), "the shape [2, 3] cannot become [7]"),
        (node("Gather", "x seven"), "index is out of range"),
        (node("Relu", "x", slope=2), "Unrecognized attribute: slope"),
        (node("Cast", "x", to=TensorProto.DOUBLE), "the type float64"),
        (node("Cast", "seven", to=TensorProto.DOUBLE), "the type float64"),
    ],
)
def test_a_node_that_cannot_be_lowered_says_why(check, written, said):
    report = check(onnx_file([written], {"x": (2, 3)}, {"seven": [7]}))
    assert report.supported is False
    assert said in report.nodes[0].failures[0].message


def test_nodes_that_are_folded_or_absorbed_have_no_operators(check):
    nodes = [
        node("DequantizeLinear", "x scale", "real"),
        node("Add", "real real", "sum"),
        node("QuantizeLinear", "sum scale"),
    ]
    report = check(onnx_file(nodes, {"x": (np.uint8, (4,))}, {"scale": np.float32(0.5)}), "acl-19.05")
    assert (report.supported, [each.ops for each in report.nodes]) == (True, [[], ["add"], []])


def test_a_matrix_of_ones_own_has_no_data_on_what_it_lacks():
    matrix = b"""
format: 1
targets: {mine: {summary: My library.}}
operators:
  exp: {summary: Exponential., inputs: [src], outputs: {dst: {shape: src.shape}}, types: [{src: F32, dst: same}]}
"""
    model = onnx_file([node("Exp", "x", "a"), node("Log", "a")], {"x": (3,)})
    assert answers(check_model(model, Validator(parse_matrix(matrix)), None)) == [True, None]


def test_an_unknown_target_is_named(check):
    with pytest.raises(ConfigError, match=r"did you mean 'acl-52\.3'"):
        check(residual_blocks(), "acl-52")


def test_every_signature_is_checked_and_the_first_still_runs(check):
    other = [Op("RELU", [T((2,), name="x")], [middle := T((2,))]), Op("CUSTOM", [middle], [T((2,))], custom="Mine")]
    content = tflite_file(Op("RELU", [T((3,), name="x")], [T()]), signatures={"decode": other})
    report = check(content)
    assert [(each.graph, each.supported) for each in report.nodes] == [("", True), ("decode", True), ("decode", False)]
    assert (report.supported, report.stretches) == (False, [Stretch(0, 0), Stretch(1, 1)])
    assert graph_of(content).inputs["x"].shape == (3,)


def test_an_operator_set_newer_than_we_know_is_unknown(check):
    report = check(onnx_file([node("Relu", "x", "a"), node("Relu", "a")], {"x": (3,)}, opset=99))
    assert (report.supported, answers(report)) == (None, [None, None])
    assert "operator set 99 of ONNX is newer" in report.causes[0].message


def outcomes(report):
    return [each.outcome for each in report.nodes]


def test_each_node_has_an_outcome(check):
    nodes = [node("Shape", "x", "s"), node("Exp", "x", "a"), node("Ceil", "a", "b"), node("ArgMax", "b", "c")]
    report = check(onnx_file([*nodes, node("Bernoulli", "b")], {"x": (3,)}), "acl-52.3")
    assert outcomes(report) == ["emulated", "native", "composed", "refused", "unknown"]


def test_a_grouped_transposed_convolution_is_composed_and_the_table_shows_the_split(check):
    content = onnx_file([node("ConvTranspose", "x w", group=2)], {"x": (1, 4, 5, 5)}, {"w": floats(4, 2, 4, 4)})
    report = check(content, "acl-52.3")
    assert (report.supported, outcomes(report)) == (True, ["composed"])
    assert report.nodes[0].ops == ["split", "transpose_conv2d", "transpose_conv2d", "concatenate"]
    assert "yes, 1 composed" in str(report)
    assert "Composed of split, 2 transpose_conv2d, concatenate." in str(report)


@pytest.mark.parametrize(
    ("written", "dtype", "part"), [(node("Erf", "x"), np.float32, "activation"), (node("Div", "x x"), np.int16, "cast")]
)
def test_what_a_target_lacks_is_composed_of_what_it_has(check, written, dtype, part):
    content = onnx_file([written], {"x": (dtype, (3,))})
    (ours,), (theirs,) = check(content).nodes, check(content, "acl-52.3").nodes
    assert (ours.outcome, theirs.outcome, theirs.warnings) == ("native", "composed", [])
    assert part in theirs.ops


def test_a_fault_in_a_step_that_the_user_cannot_see_is_no_warning(check):
    (sign,) = check(onnx_file([node("Sign", "x")], {"x": (3,)}), "acl-52.3").nodes
    assert ("compare" in sign.ops, sign.warnings) == (True, [])


def test_a_fault_in_an_earlier_step_that_reaches_the_nodes_result_is_a_warning(check):
    content = onnx_file([node("Pad", "x pads")], {"x": (np.int64, (3,))}, {"pads": np.array([1, -1])})
    (pad,) = check(content, "acl-52.3").nodes
    assert (pad.ops, [each.rule for each in pad.warnings]) == (["pad", "strided_slice"], ["type-throws"])


def test_a_report_is_true_only_if_supported_and_is_short_at_a_prompt(check):
    ours, theirs = check(residual_blocks()), check(residual_blocks(), "acl-52.3")
    assert (bool(ours), bool(theirs)) == (True, False)
    assert repr(theirs) == "<ModelReport target='acl-52.3' supported=False nodes={'native': 3, 'refused': 2}>"
