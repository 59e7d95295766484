import pytest

from opmatrix.matrix.document import MatrixError
from opmatrix.matrix.loader import load_matrix, parse_matrix
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator

FILES = {
    "root": "include: [cpu.yaml, npu.yaml]",
    "cpu": """dialect: tflite
targets:
  rt-1.9: {unlisted: refused, graph: {dynamic_unless_constant: {RESHAPE: [shape]}}}
  rt-1.10: {like: rt-1.9}
operators:
  ABS: {types: [{input: [float32, int8], output: same}]}
  RESHAPE: {types: [{input: float32, shape: int32, output: same}]}
""",
    "npu": """dialect: tflite
targets:
  rt-npu-2.0: {falls_back_to: rt, unlisted: fallback, graph: {refuses_dynamic_tensors: true}}
  rt-npu-2.1: {like: rt-npu-2.0, graph: {refuses_dynamic_tensors: false}}
  loop: {falls_back_to: loop}
  stray: {falls_back_to: rt-19}
operators:
  ABS: {types: [{input: int8, output: same}]}
""",
}


@pytest.fixture(scope="module")
def validator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrix")
    for name, text in FILES.items():
        (folder / f"{name}.yaml").write_text(f"format: 1\n{text}")
    return Validator(load_matrix(folder / "root.yaml"))


def config(op, dtype, target="rt-npu", **inputs):
    return {"op": op, "target": target, "inputs": {"input": {"dtype": dtype, "shape": [2]}, **inputs}}


@pytest.mark.parametrize(("dtype", "outcome"), [("int8", "native"), ("float32", "fallback"), ("int64", "refused")])
def test_a_node_that_a_delegate_leaves_has_the_fate_that_its_fallback_gives_it(validator, dtype, outcome):
    verdict = validator.validate(config("ABS", dtype))
    assert verdict.outcome == outcome == validator.check_types("ABS", "rt-npu", {"input": dtype}).outcome
    assert f'"outcome":"{outcome}"'.encode() in validator.validate_to_json(config("ABS", dtype))
    assert any("On rt-1.10, where it falls back" in each.message for each in verdict.failures) == (outcome == "refused")


def test_a_name_without_its_version_stays_in_its_family(validator):
    assert [validator.target(name) for name in ("rt", "rt-npu")] == ["rt-1.10", "rt-npu-2.1"]


def test_an_unlisted_operator_has_the_stated_outcome_but_a_misspelt_one_is_unknown(validator):
    assert validator.validate(config("NEG", "float32", "rt")).outcome == "refused"
    assert "custom operator Mine" in validator.validate(config("CUSTOM:Mine", "float32")).failures[0].message
    assert validator.validate(config("ABZ", "float32")).outcome == "unknown"


@pytest.mark.parametrize(
    ("target", "constant", "outcome"),
    [("rt-npu-2.0", False, "refused"), ("rt-npu-2.0", True, "fallback"), ("rt-npu-2.1", False, "fallback")],
)
def test_a_delegate_may_refuse_a_result_of_dynamic_size(validator, target, constant, outcome):
    shape = {"dtype": "int32", "shape": [1], "constant": constant}
    assert validator.validate(config("RESHAPE", "float32", target, shape=shape)).outcome == outcome


def test_a_fallback_cannot_itself_fall_back(validator):
    with pytest.raises(ConfigError, match="itself falls back"):
        validator.validate(config("ABS", "float32", "loop"))


def test_a_misspelt_fallback_or_operator_is_named(validator):
    with pytest.raises(ConfigError, match="stray falls back to an unknown target 'rt-19'; did you mean"):
        validator.validate(config("ABS", "float32", "stray"))
    with pytest.raises(MatrixError, match="did you mean 'SHAPE'"):
        parse_matrix(b"format: 1\ndialect: tflite\ntargets: {npu: {graph: {folds_shapes: [SHAPES]}}}\noperators: {}")
