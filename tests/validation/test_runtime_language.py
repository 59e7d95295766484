"""What a matrix can say of a real runtime: types, attributes, optional outputs and outcomes."""

import ml_dtypes
import msgspec
import numpy as np
import pytest
from onnx import TensorProto, helper

from opmatrix.matrix.dtypes import STANDARD_TYPES, type_named
from opmatrix.matrix.lint import lint
from opmatrix.site.operator_page import capabilities, rules
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator, load_validator
from opmatrix.validation.verdict import Verdict
from tests.matrix.small_matrices import FOLDER, loaded, refusal

PATH = FOLDER / "open.yaml"


@pytest.fixture(scope="module")
def dense():
    validator = load_validator(PATH)

    def judge(src=(), weights=(), **more):
        inputs = {
            "src": {"dtype": "float", "shape": ["N", 3], **dict(src)},
            "weights": {"dtype": "int4", "shape": [4, 3], "constant": True, "channel_sum": 9, **dict(weights)},
        }
        return validator.validate({"op": "dense", "inputs": inputs, **more})

    return judge


def one_operator(row, **top):
    operator = {"inputs": ["x"], "outputs": {"y": {"shape": "x.shape"}}, "types": [{"x": row, "y": "same"}]}
    return {"format": 1, "operators": {"op": operator}, **top}


def test_every_type_of_onnx_is_known_by_both_its_names_with_its_width():
    for name, code in TensorProto.DataType.items():
        if name not in ("UNDEFINED", "STRING"):
            numpy = helper.tensor_dtype_to_np_dtype(code)
            dtype = type_named(name)
            assert dtype == type_named(numpy.name) and dtype.storage == numpy.name
            info = ml_dtypes.iinfo if dtype.is_integer else ml_dtypes.finfo if dtype.is_float else None
            assert dtype.bits == (info(numpy).bits if info else np.dtype(numpy).itemsize * 8)


def test_all_stays_the_17_although_a_file_may_name_other_types():
    assert loaded(one_operator("All")).data_types == STANDARD_TYPES
    matrix = loaded(one_operator(["All", "F64", "bool"]))
    assert matrix.type_sets["All"] == tuple(STANDARD_TYPES)
    assert list(matrix.data_types) == [*STANDARD_TYPES, "F64", "BOOL"]


@pytest.mark.parametrize(
    ("row", "top", "read_as"),
    [
        ("All", {}, "U8"),
        ("BOOL", {}, "BOOL"),
        ("BOOL", {"type_sets": {"BOOL": ["U8"]}}, "U8"),
        ("BOOL", {"data_types": {"BOOL": {"encoding": "uint", "bits": 1}}}, "BOOL"),
    ],
)
def test_a_file_of_format_1_keeps_what_it_meant_by_a_newer_name(row, top, read_as):
    config = {"op": "op", "inputs": {"x": {"dtype": "bool", "shape": [1]}}}
    assert Validator(loaded(one_operator(row, **top))).validate(config).outputs["y"].dtype == read_as


def test_a_file_with_data_types_has_only_those():
    assert "unknown data type" in refusal(one_operator("F64", data_types={"F32": None})).problem


def test_lint_finds_every_rule_alive():
    assert lint(PATH.read_bytes(), "open.yaml") == []


@pytest.mark.parametrize(
    ("change", "outcome", "rule"),
    [
        ({}, "native", None),
        ({"src": {"dtype": "float16"}}, "emulated", "half"),
        ({"attrs": {"to": "half"}}, "emulated", "half"),
        ({"weights": {"constant": False}}, "fallback", "constant-weights"),
        ({"attrs": {"mode": "nearest"}}, "unknown", "modes"),
        ({"attrs": {"mode": "nearest", "body": {"node": []}}}, "native", None),
        ({"attrs": {"mode": "nearest", "end": 2**63 - 1}}, "refused", "even-end"),
        ({"attrs": {"gains": [1, 2.5]}}, "refused", "gains-range"),
        ({"weights": {"scale": [1, 1, 1, 1], "zero_point": [0, 0, 1, 0]}}, "refused", "symmetric"),
        ({"weights": {"channel_sum": 1e7}}, "native", None),
        ({"weights": {"channel_sum": 1e7}, "capabilities": []}, "refused", "sums"),
        ({"weights": {"shape": [2**21, 2**20]}}, "refused", "small"),
        ({"weights": {"shape": [2**21 - 1, 2**20]}}, "native", None),
    ],
)
def test_a_broken_rule_gives_its_outcome(dense, change, outcome, rule):
    verdict = dense(**change)
    causes = [each.rule for each in verdict.failures + verdict.warnings if "depends on" not in each.message]
    assert (verdict.outcome, causes) == (outcome, [rule] * bool(rule))


def test_why_and_what_to_do_are_in_the_message_and_on_the_page(dense):
    verdict = dense(weights={"constant": False})
    assert verdict.failures[0].message == (
        "dense: weights must be constant, or else the operator falls back; weights.constant is false. "
        "Why: they are packed ahead of time."
    )
    assert verdict.suggestions[0].change == "Make weights a constant."
    operator = load_validator(PATH).matrix.operators["dense"]
    assert {each.id: each.effect for each in rules(operator)}["sums"] == "Instead: split the channels."
    assert capabilities(operator) == {"wide": ["default"]}


def test_an_optional_output_is_there_only_if_the_config_names_it(dense):
    assert list(dense().outputs) == ["dst", "parts"]
    assert str(dense(outputs={"mask": {}}).outputs["mask"]) == "BOOL [N, 3]"
    whole = {"dtype": "int8"}
    assert dense(whole, whole) and dense(whole, whole, outputs={"mask": {}}).failures[0].rule == "types"


def test_a_verdict_with_open_shapes_is_the_same_after_json(dense):
    verdict = dense(outputs={"parts": [{}, {"shape": [0, None]}]})
    assert [each.shape for each in verdict.outputs["parts"]] == [None, (0, None)]
    assert Verdict.from_json(msgspec.json.encode(verdict)) == verdict


@pytest.mark.parametrize("attrs", [{"to": "flaot"}, {"end": 2**63}, {"gains": ["a"]}, {"mode": 1}, {"names": "a"}])
def test_a_value_of_the_wrong_kind_is_no_config(dense, attrs):
    with pytest.raises(ConfigError, match=f"attrs.{next(iter(attrs))}"):
        dense(attrs=attrs)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("present(body)", "body == 1", "only present() reads it"),
        ("'cubic'", "'a`b'", "a string in a rule"),
        ("'wide' in capabilities", "len(capabilities) > 0", "`capabilities` is read only as in"),
        ("2 ** 40", "2 ** 64", "no integer within"),
        ("2 ** 40", "2 ** 0.5", "`**` does not take"),
        ("outcome: emulated", "outcome: emulated, guards: to", "remove `guards`"),
        ("outcome: emulated", "outcome: native", "expected refused, fallback, unknown, emulated, composed"),
        ("min: 0.5", "min: 3", "a `min` above its `max`"),
        ("default: linear", "default: linear, max: 3", "no number"),
        ("default: float}", "default: flaot32}", "unknown data type"),
    ],
)
def test_a_mistake_in_the_file_says_what_is_wrong(old, new, problem):
    assert problem in refusal(PATH.read_text().replace(old, new)).problem
