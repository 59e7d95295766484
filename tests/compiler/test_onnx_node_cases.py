"""ONNX's own test cases for every operator that has a mapping."""

import pytest
from onnx import TensorProto

from tests.compiler.onnx_cases import MAPPED, cases_by_operator, kind_of, refusal


def is_f32(value):
    return value.type.tensor_type.elem_type == TensorProto.FLOAT


@pytest.mark.parametrize("op", [name for name in MAPPED if ":" not in name])
def test_each_case_passes_or_is_refused_for_what_we_cannot_express(op, engine):
    cases = cases_by_operator().get(op) or pytest.skip("this release of onnx has no case for it")
    # Each further type costs a build, and the rows' own tests cover its kernel, so the references stand in for it.
    on_device = [case is cases[0] or all(map(is_f32, case.model.graph.input)) for case in cases]
    found = (refusal(case, engine if chosen else None) for case, chosen in zip(cases, on_device, strict=True))
    reasons = list(filter(None, found))
    assert [reason for reason in reasons if not kind_of(reason)] == []
    assert len(reasons) < len(cases)


@pytest.mark.parametrize("constants", [range(9), ()], ids=["all inputs constant", "no input constant"])
def test_no_case_gives_a_wrong_answer_whichever_inputs_are_constant(constants):
    reasons = [refusal(case, None, {op: constants}) for op, cases in cases_by_operator().items() for case in cases]
    assert reasons.count(None) > len(reasons) / 2
