"""ONNX's own test cases for every operator that has a mapping, on the device."""

import pytest

from app.models.from_onnx.operators import LOWERINGS
from tests.models.onnx_cases import cases_by_operator, kind_of, refusal


@pytest.mark.parametrize("op", [name for name in LOWERINGS if ":" not in name])
def test_each_case_passes_or_is_refused_for_what_we_cannot_express(op, engine):
    cases = cases_by_operator().get(op) or pytest.skip("this release of onnx has no case for it")
    reasons = [reason for case in cases if (reason := refusal(case, engine))]
    assert [reason for reason in reasons if not kind_of(reason)] == []
    assert len(reasons) < len(cases)
