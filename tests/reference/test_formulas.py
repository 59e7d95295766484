from collections import defaultdict

import pytest

from opmatrix.probe.values.comparison import compare
from opmatrix.reference import FORMULAS, reference
from tests.acl_data import measured_results
from tests.kernels.decided import DECIDED, assert_exactly
from tests.kernels.running import accepted, stored_array
from tests.sampling import OWN_OPERATORS

MEASURED = defaultdict(list)
for _result in measured_results():
    MEASURED[_result["config"]["op"]].append(_result)


def test_every_operator_has_a_reference(matrix):
    assert set(FORMULAS) == set(OWN_OPERATORS)


@pytest.mark.parametrize("op", MEASURED)
def test_references_give_what_acl_was_measured_to_give(op):
    for measured in MEASURED[op]:
        call, inputs = accepted(measured["config"])
        pairs = zip(call.outputs.items(), measured["expected"], strict=True)
        expected = {name: stored_array(tensor, data) for (name, tensor), data in pairs}
        assert compare(call, reference(call, inputs), expected).mismatch is None, call


@pytest.mark.parametrize("statement", DECIDED)
def test_references_give_what_was_worked_out_on_paper(statement):
    described, expected = DECIDED[statement]
    assert_exactly(reference(*accepted(described))["dst"], expected)
