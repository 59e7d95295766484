import numpy as np
import pytest

from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.probe.values.cases import FUSED, cases
from opmatrix.reference import reference
from tests.sampling import every_kind_of_row


@every_kind_of_row
def test_a_row_is_tried_in_its_own_types_with_every_choice_and_optional_tensor(matrix, validator, op, rows):
    operator = matrix.operators[op]
    for row in rows:
        types = dict(zip(operator.columns, row, strict=True))
        calls = [validator.accept(case.config)[0] for case in cases(operator, row, 0)]
        seen = {
            (name.split(".")[0], each.dtype) for call in calls for name, each in (call.inputs | call.outputs).items()
        }
        assert seen == {(name, dtype) for name, dtype in types.items() if dtype}
        for name, attribute in operator.attrs.items():
            if attribute.choices and not (name == FUSED and STANDARD_TYPES[types["dst"]].is_plain_integer):
                assert {call.attrs[name] for call in calls} == set(attribute.choices)
            elif attribute.default is not None and name != FUSED:
                assert len({call.attrs[name] for call in calls}) > 1, name
        for operand in operator.inputs:
            if operand.optional and types[operand.name]:
                assert {operand.name in call.inputs for call in calls} == {True, False}


@pytest.mark.parametrize("op", ["add", "mul", "conv2d", "depthwise_conv2d", "matmul", "quantize", "log_softmax"])
def test_quantized_results_fill_their_range_and_a_few_saturate(matrix, validator, op):
    for row in matrix.operators[op].rows["default"]:
        dtype = STANDARD_TYPES[row.types[-1]]
        if dtype.is_quantized:
            drawn = cases(matrix.operators[op], row.types, 0)
            outputs = [reference(validator.accept(case.config)[0], case.inputs)["dst"] for case in drawn]
            large = [output.astype(int) for output in outputs if output.size > 100]
            assert np.median([np.ptp(output) / 2**dtype.bits for output in large]) > 0.4
            assert 0.01 < np.median([np.isin(output, (dtype.lowest, dtype.highest)).mean() for output in large]) < 0.3


def test_cases_depend_on_the_seed_alone(matrix):
    def drawn(seed):
        add = cases(matrix.operators["add"], ("QASYMM8",) * 3, seed)
        return [(case.config, case.inputs["src0"].tobytes()) for case in add]

    assert drawn(1) == drawn(1) != drawn(2)
