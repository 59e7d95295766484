from collections import defaultdict

import numpy as np
import pytest

from app.runtime.arrays import NUMPY_TYPES
from app.validation.config import flat_items
from app.verify.comparison import compare
from app.verify.references import FORMULAS, reference
from tests.acl_data import measured_results

MEASURED = defaultdict(list)
for _result in measured_results():
    MEASURED[_result["config"]["op"]].append(_result)


def array_of(tensor, data):
    return np.array(data, NUMPY_TYPES[tensor.dtype]).reshape(tensor.shape)


def test_every_operator_has_a_reference(matrix):
    assert set(FORMULAS) == set(matrix.operators)


@pytest.mark.parametrize("op", MEASURED)
def test_references_give_what_acl_was_measured_to_give(validator, op):
    for measured in MEASURED[op]:
        call, _ = validator.accept(measured["config"])
        given = dict(flat_items(measured["config"]["inputs"]))
        inputs = {name: array_of(tensor, given[name]["data"]) for name, tensor in call.inputs.items()}
        pairs = zip(call.outputs.items(), measured["expected"], strict=True)
        expected = {name: array_of(tensor, data) for (name, tensor), data in pairs}
        assert compare(call, reference(call, inputs), expected).mismatch is None, call
