"""ONNX's own test cases for every operator that has a mapping, on the device."""

import pytest

from opmatrix.models.from_onnx.operators import LOWERINGS
from tests.models.onnx_cases import cases_by_operator, kind_of, refusal


@pytest.mark.parametrize("op", [name for name in LOWERINGS if ":" not in name])
def test_each_case_passes_or_is_refused_for_what_we_cannot_express(op, engine):
    cases = cases_by_operator().get(op) or pytest.skip("this release of onnx has no case for it")
    reasons = [reason for case in cases if (reason := refusal(case, engine))]
    assert [reason for reason in reasons if not kind_of(reason)] == []
    assert len(reasons) < len(cases)


@pytest.mark.parametrize("constants", [range(9), ()], ids=["all inputs constant", "no input constant"])
def test_no_case_gives_a_wrong_answer_whichever_inputs_are_constant(constants):
    reasons = [refusal(case, None, {op: constants}) for op, cases in cases_by_operator().items() for case in cases]
    assert reasons.count(None) > len(reasons) / 2
