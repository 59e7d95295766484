"""ACL's Neon back end, and the operators that only ACL has, against what the real library answered."""

import re
from itertools import islice
from pathlib import Path

import pytest

from benchmarks.acl_agreement.configs import drawn_configs
from opmatrix.validation.examples import example_config
from tests.acl_data import accepted_rows, measured_verdicts
from tests.sampling import OWN_OPERATORS

NEON, OPENCL = "acl-cpu-52.3", "acl-52.3"
both = pytest.mark.parametrize("target", [NEON, OPENCL])


def tensor(dtype, *shape):
    return {"dtype": dtype, "shape": list(shape)}


def rules(verdict):
    return [failure.rule for failure in verdict.failures]


@both
def test_the_real_library_took_every_row_and_the_faults_of_its_docs_are_real(matrix, target):
    measured = accepted_rows(target)
    claimed = {name for name, operator in matrix.operators.items() if operator.rows.get(target)}
    assert set(measured) == (claimed if target == NEON else claimed - set(OWN_OPERATORS))
    for name, accepted in measured.items():
        operator = matrix.operators[name]
        rows = {row.types for row in operator.rows[target]}
        assert rows <= accepted, name
        if faults := operator.doc_faults.get(target):
            assert not set(faults.documented_only) & accepted, name
            assert set(faults.missing_from_table) <= rows and set(faults.undocumented) <= accepted - rows, name


def test_rows_that_neon_takes_and_no_doc_names_are_counted(matrix):
    for name in accepted_rows(NEON).keys() & OWN_OPERATORS.keys():
        operator = matrix.operators[name]
        whole = {types for types in accepted_rows(NEON)[name] if None not in types}
        faults = operator.doc_faults.get(NEON)
        unnamed = whole - {row.types for row in operator.rows[NEON]}
        assert len(unnamed) == (faults.accepted_only_count if faults else 0), name


def test_neons_verdicts_agree(validator):
    for case in measured_verdicts(NEON):
        verdict = validator.validate(case["config"], suggestions=False)
        if case["case"] == "shape":
            assert verdict.supported is False, case
        elif "types" not in rules(verdict):
            assert verdict.supported == case["accepted"], case


@pytest.mark.parametrize(("op", "needs_fp16"), [("exp", True), ("reshape", False)])
def test_f16_needs_its_capability_only_to_be_computed_with(validator, op, needs_fp16):
    config = {"op": op, "target": "acl-cpu", "inputs": {"src": tensor("F16", 4)}}
    config["attrs"] = {} if needs_fp16 else {"shape": [2, 2]}
    assert validator.validate(config | {"capabilities": ["fp16"]}).supported
    assert rules(validator.validate(config | {"capabilities": ["dot", "sve"]})) == ["capabilities"] * needs_fp16


def test_a_padded_pointwise_convolution_is_refused_in_nhwc_alone(validator):
    inputs = {"src": tensor("F32", 1, 1, 4, 1), "weights": tensor("F32", 2, 1, 1, 1)}
    config = {"op": "conv2d", "target": NEON, "inputs": inputs}
    for layout, broken in (("NHWC", ["pointwise-is-not-padded"]), ("NCHW", [])):
        assert rules(validator.validate(config | {"attrs": {"layout": layout, "padding": [1, 0, 0, 0]}})) == broken


@pytest.mark.parametrize(
    ("op", "has", "lacks"), [("cos", "default", NEON), ("crop", OPENCL, NEON), ("reorder", NEON, OPENCL)]
)
def test_what_a_back_end_lacks_is_refused_and_not_unknown(matrix, validator, op, has, lacks):
    config = example_config(matrix, matrix.operators[op], has)
    assert validator.validate(config).supported and validator.validate(config | {"target": lacks}).supported is False


@both
def test_a_yes_on_a_function_says_that_only_types_were_measured_and_default_claims_nothing(validator, target):
    config = {"op": "gemm", "target": target, "inputs": {"a": tensor("F32", 2, 3), "b": tensor("F32", 3, 4)}}
    verdict = validator.validate(config)
    assert verdict.supported and verdict.outputs["output"].shape == (2, 4)
    assert verdict.warnings[0].message.startswith("For every config, only the types")
    assert validator.validate(config | {"target": "default"}).supported is None


def test_a_functions_tensors_must_be_well_formed_like_ours(validator):
    config = {"op": "copy", "target": NEON, "inputs": {"input": tensor("QASYMM8", 2)}}
    assert "has-scale" in rules(validator.validate(config))


def test_the_adapter_knows_every_operator_of_both_targets(matrix):
    sources = " ".join(path.read_text() for path in (Path(__file__).parents[2] / "adapters" / "acl").glob("*.cpp"))
    known = set(re.findall(r'(?:ASK\(|NARY\(|FILTER\(|\{)"(\w+)",', sources))
    assert {name for name, operator in matrix.operators.items() if {NEON, OPENCL} & operator.rows.keys()} <= known


def test_the_benchmarks_well_formed_configs_have_the_shapes_that_we_infer(matrix, validator):
    names = [name for name, operator in OWN_OPERATORS.items() if operator.rows.get(NEON)]
    for case, config in islice(drawn_configs(matrix, NEON, names, 0), 600):
        if case != "types":
            broken = rules(validator.validate(config | {"target": "default"}, suggestions=False))
            assert ("dst-shape" in broken) == (case == "shape") or "types" in broken, config
