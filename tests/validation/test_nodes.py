"""Verdicts on the nodes of a format, for a matrix in a dialect."""

import pickle
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opmatrix.matrix.loader import load_matrix, parse_matrix
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator

RUNTIME = Validator(load_matrix(Path(__file__).parent.parent / "data/matrices/runtime.yaml"))
NPU = """
format: 1
dialect: tflite
targets: {npu-1: {otherwise: fallback}}
operators:
  CONV_2D:
    types: [{input: [int8, int16], filter: int8, bias: int32, output: same}]
    rules:
      - {id: stride, require: "stride_w <= 3 and dilation_w_factor == 1"}
      - {id: odd-padding, require: "padding == 'SAME'", outcome: unknown}
  ARG_MAX: {types: [{input: int8, axis: int32, output: int32}, {input: string, axis: int32, outcome: refused}]}
"""


def tensor(dtype, shape=(2,)):
    return {"dtype": dtype, "shape": list(shape)}


def node(op, opset, target="rt-1.9", attrs=None, outputs=None, **inputs):
    described = {
        name: [*map(tensor, each)] if isinstance(each, list) else tensor(each) if isinstance(each, str) else each
        for name, each in inputs.items()
    }
    return {"op": op, "opset": opset, "target": target, "inputs": described, "attrs": attrs, "outputs": outputs}


def said(verdict):
    return " ".join(each.message for each in verdict.failures or verdict.warnings)


@pytest.mark.parametrize(
    ("dtype", "opset", "target", "supported", "outcome"),
    [
        ("float", 7, "rt-1.9", True, "native"),
        ("F64", 21, "rt-1.9", True, "native"),
        ("float16", 14, "rt-1.9", True, "emulated"),
        ("float16", 14, "rt-1.10", True, "native"),
        ("int64", 17, "rt-1.9", False, "refused"),
        ("int64", 18, "rt-1.9", True, "emulated"),
        ("bfloat16", 14, "rt-1.9", None, "unknown"),
        ("float32", 6, "rt-1.9", None, "unknown"),
        ("float32", 22, "rt-1.9", False, "refused"),
        ("float32", 22, "rt-1.10", True, "native"),
        ("float32", None, "rt-1.9", True, "native"),
    ],
)
def test_a_node_has_the_outcome_of_its_row_in_its_operator_set(dtype, opset, target, supported, outcome):
    verdict = RUNTIME.validate(node("Relu", opset, target, X=dtype))
    assert (verdict.supported, verdict.outcome) == (supported, outcome)


def test_a_target_without_its_version_is_the_newest_by_number():
    assert RUNTIME.validate(node("Relu", 14, "rt", X="float32")).target == "rt-1.10"


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (node("Relu", 13, X="int32"), "ONNX does not allow int32 for the X of Relu before operator set 14."),
        (node("Relu", 14, X="uint8"), "ONNX does not allow uint8 for the X of Relu; it allows float16, float32"),
        (node("Add", 14, A="float32", B="int32"), "In ONNX, A and B have one type, but here float32 and int32."),
        (node("Mish", 17, X="float32"), "ONNX has no Mish before operator set 18"),
        (node("Gelu", 17, X="float32"), "ONNX has no Gelu before operator set 20"),
        (node("ReduceSum", 13, data="float32", attrs={"axes": [0]}), "axes is an attribute of ReduceSum in"),
        (node("Cast", 13, input="float32", attrs={"to": 7}, outputs={"output": tensor("float32")}), "is int64, not"),
    ],
)
def test_what_the_format_forbids_is_refused_as_that(config, reason):
    verdict = RUNTIME.validate(config)
    assert (verdict.outcome, [each.rule for each in verdict.failures]) == ("refused", ["format"])
    assert reason in said(verdict)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (node("Rellu", 14, X="float32"), "operator 'Rellu'; did you mean 'Relu'?"),
        (node("Relu", 14, X="flaot32"), "data type 'flaot32'; did you mean 'float32'?"),
        (node("Cast", 13, input="float32", attrs={"to": "int46"}), "data type 'int46'; did you mean"),
        (node("Tanh", 13, input="float32"), "no data on Tanh for rt-1.9."),
        (node("Relu", 6, X="float32"), "in operator set 6; it has in 7-21."),
        (node("QuickGelu", 1, X="float32") | {"domain": "com.microsoft"}, "no data on com.microsoft:QuickGelu"),
        (node("Relu", 14, X="float32") | {"domain": "my.own"}, "operator 'my.own:Relu'"),
        (node("com.microsoft:QuickGelu", 1, "rt", X="float32", attrs={"alhpa": 1.0}), "did you mean 'alpha'?"),
    ],
)
def test_what_the_file_lacks_is_unknown(config, reason):
    verdict = RUNTIME.validate(config)
    assert (verdict.supported, verdict.outcome, verdict.failures) == (None, "unknown", [])
    assert reason in said(verdict)


@pytest.mark.parametrize(
    ("config", "field"),
    [
        (node("Relu", 14, x="float32"), "inputs.x"),
        (node("Relu", 0, X="float32"), "opset"),
        (node("Relu", "14", X="float32"), "opset"),
        (node("Cast", 13, input="float32"), "attrs.to"),
        (node(None, 13), "op"),
    ],
)
def test_a_mistake_in_a_config_is_named(config, field):
    with pytest.raises(ConfigError) as raised:
        RUNTIME.validate(config)
    assert raised.value.field == field


@pytest.mark.parametrize(
    ("config", "dtype"),
    [
        (node("Cast", 13, input="float32", attrs={"to": 7}), "int64"),
        (node("Cast", 13, input="float32", attrs={"to": "double"}), "float64"),
        (node("Cast", 13, input="float32", outputs={"output": {"dtype": "S64"}}), "int64"),
        (node("QuantizeLinear", 13, x="float32", y_scale="float32"), "uint8"),
        (node("QuantizeLinear", 21, x="float32", y_scale="float32", y_zero_point="int8"), "int8"),
        (node("QuantizeLinear", 21, x="float32", y_scale="float32", attrs={"output_dtype": 3}), "int8"),
        (node("Constant", 13, attrs={"value_ints": [1]}), "int64"),
        (node("Constant", 13, attrs={"value": tensor("bool")}), "bool"),
        (node("QuickGelu", 1, "rt", X="float32") | {"domain": "com.microsoft"}, "float32"),
    ],
)
def test_an_output_gets_its_type_and_no_guessed_shape(config, dtype):
    (output,) = RUNTIME.validate(config).outputs.values()
    assert (output.dtype, output.shape) == (dtype, None)


@pytest.mark.parametrize(
    ("carried", "supported"), [([], True), (["int64", "float32"], True), (["int64", "bool"], False)]
)
def test_the_values_that_a_loop_carries_may_differ_in_type(carried, supported):
    outputs = {"v_final_and_scan_outputs": [tensor("float32"), tensor("int64")]}
    verdict = RUNTIME.validate(node("Loop", 16, v_initial=carried, outputs=outputs, attrs={"body": {}}))
    assert verdict.supported is supported
    assert [each.dtype for each in verdict.outputs.get("v_final_and_scan_outputs", [])] == [
        "float32",
        "int64",
    ] * supported


def batch_normalization(opset):
    names = ("X", "scale", "B", "mean", "var")
    return node(
        "BatchNormalization", opset, attrs={"is_test": 1} if opset < 7 else {}, **dict.fromkeys(names, "float32")
    )


@pytest.mark.parametrize(
    ("config", "change"),
    [
        (node("Relu", 14, X="int16"), "Use int32 for X."),
        (node("Relu", 14, X="int64"), "Use operator set 18."),
        (node("Relu", 22, X="float32"), "Use operator set 21."),
        (batch_normalization(6), "Use operator set 7."),
        (node("Cast", 13, input="float32", attrs={"to": 6}), "Use int64 for output."),
    ],
)
def test_a_suggestion_is_in_the_formats_words(config, change):
    assert RUNTIME.validate(config).suggestions[0].change == change


def test_a_tensor_that_was_only_renamed_goes_by_either_name():
    assert RUNTIME.validate(batch_normalization(15)).supported


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.data())
def test_any_node_gets_a_verdict_that_its_rows_explain_and_suggestions_that_pass(data):
    matrix = RUNTIME.matrix
    op = data.draw(st.sampled_from([op for op in matrix.operators if op not in ("Cast", "Constant", "Conv")]))
    version, target = data.draw(st.sampled_from(matrix.versions(op))), data.draw(st.sampled_from(list(matrix.targets)))
    types = st.sampled_from(["float32", "float32", "float32", "float16", "int64", "int8", "string"])
    drawn = {each.name: data.draw(types) for each in version.inputs}
    inputs = {each.name: [drawn[each.name]] if each.variadic else drawn[each.name] for each in version.inputs}
    verdict = RUNTIME.validate(node(op, version.opsets.start, target, **inputs))
    rows = [row.types[: len(drawn)] for row in version.rows.get(target, ())]
    assert bool(verdict) == (tuple(drawn.values()) in rows)
    assert all(RUNTIME.validate(each.config) for each in verdict.suggestions)


def test_types_alone_are_judged_in_an_operator_set():
    outcomes = [RUNTIME.check_types("Relu", "rt-1.9", {"X": "int64"}, opset=each).outcome for each in (6, 14, 18)]
    assert outcomes == ["unknown", "refused", "emulated"]


def test_a_node_is_not_run():
    with pytest.raises(ConfigError, match=r"rt-1\.9 answers for ONNX nodes and runs nothing"):
        RUNTIME.accept(node("Relu", 14, X="float32"))


def test_a_matrix_in_a_dialect_reaches_another_process():
    assert Validator(pickle.loads(pickle.dumps(RUNTIME.matrix))).validate(node("Relu", 14, X="float32"))


@pytest.mark.parametrize(
    ("dtype", "attrs", "outcome", "rules"),
    [
        ("int8", {"stride_w": 2}, "native", []),
        ("QASYMM8_SIGNED", {}, "native", []),
        ("float32", {}, "fallback", ["types"]),
        ("int8", {"stride_w": 4}, "fallback", ["stride"]),
        ("int8", {"padding": "VALID"}, "unknown", ["odd-padding"]),
        ("int8", {"padding": "VALID", "stride_w": 4}, "fallback", ["stride"]),
        ("int8", {"padding": "SAM"}, "unknown", ["no-data"]),
    ],
)
def test_a_tflite_node_has_the_options_of_its_table(dtype, attrs, outcome, rules):
    config = node("CONV_2D", 1, "npu", attrs, input=tensor(dtype) | {"scale": 0.5}, filter="int8")
    verdict = Validator(parse_matrix(NPU.encode())).validate(config)
    assert (verdict.outcome, [each.rule for each in verdict.failures or verdict.warnings]) == (outcome, rules)


def test_a_row_may_be_refused_where_the_rest_falls_back():
    validator = Validator(parse_matrix(NPU.encode()))
    configs = [
        node("ARG_MAX", 1, "npu", {"output_type": output}, input=dtype, axis="int32")
        for dtype, output in [("int8", "INT32"), ("int8", "INT64"), ("string", "INT32")]
    ]
    assert [validator.validate(each).outcome for each in configs] == ["native", "fallback", "refused"]


def test_a_real_type_that_our_matrix_lacks_is_unknown_and_a_misspelt_one_is_a_mistake(validator):
    verdict = validator.validate({"op": "neg", "inputs": {"src": tensor("float64")}})
    assert (verdict.supported, verdict.warnings[0].field) == (None, "inputs.src.dtype")
    with pytest.raises(ConfigError, match="did you mean 'F32'"):
        validator.validate({"op": "neg", "inputs": {"src": tensor("F23")}})
