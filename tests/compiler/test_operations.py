"""Substitutes compute what they stand for, and an operator may have several outputs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from opmatrix.compiler.builder import Builder, Operands
from opmatrix.compiler.elementwise_nodes import ONNX_ELEMENTWISE, TFLITE_ELEMENTWISE
from opmatrix.compiler.folding import fold
from opmatrix.compiler.lowering.reductions import reduce
from opmatrix.compiler.operation import ALIAS, type_name
from opmatrix.compiler.passes.substitutes import substitute
from opmatrix.compiler.program import Program
from opmatrix.formats.limits import Allowance
from opmatrix.matrix.loader import parse_matrix
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import Validator

LOWERINGS = {
    **ONNX_ELEMENTWISE,
    **TFLITE_ELEMENTWISE,
    "max of axis": lambda b, n: reduce(b, "max", n[0], [0], True),
    "arg_min": lambda b, n: b.emit("arg_min", n[0], dtype="S32", axis=0),
}


def computed(program, inputs, result):
    known = {value.id: array for value, array in inputs}
    for operation in program.needed([result]):
        operands = [program.data(each) if each.constant else known[each.id] for each in operation.operands]
        known[operation.dst.id] = fold(operation, operands)[0]
    return known[result.id]


@pytest.mark.parametrize(
    ("name", "dtype", "count"),
    [
        ("Erf", "float32", 1),
        ("Cos", "float32", 1),
        ("Div", "int16", 2),
        ("Div", "uint8", 2),
        ("Mul", "uint32", 2),
        ("Neg", "int16", 1),
        ("Abs", "int16", 1),
        ("Abs", "uint8", 1),
        ("max of axis", "uint8", 1),
        ("arg_min", "int16", 1),
    ],
)
@settings(max_examples=15)
@given(data=st.data())
def test_a_substitute_on_acl_gives_the_same_values(name, dtype, count, data, validator):
    elements = {"min_value": -5, "max_value": 5} if dtype == "float32" else {}
    drawn = [data.draw(arrays(dtype, 8, elements=elements)) for _ in range(count)]
    drawn[-1][(drawn[-1] == 0) | (drawn[-1] == -1)] = 1
    program = Program(Allowance(0))
    inputs = [(program.value(Tensor(type_name(dtype), array.shape)), array) for array in drawn]
    result = LOWERINGS[name](Builder(program, 0), Operands([value for value, _ in inputs], {}, 1))
    expected = computed(program, inputs, result)
    substitute(program, [result], lambda operation: validator.validate(operation.config("acl-52.3")).supported)
    assert program.producer(result).op == ALIAS
    assert np.abs(computed(program, inputs, result) - expected).max() <= (1e-6 if dtype == "float32" else 0)


def test_reading_what_is_made_from_weights_counts_as_reading_them():
    program = Program(Allowance(0))
    weights = program.constant(np.ones(100, np.float32))
    negated = Builder(program, 0).emit("neg", weights)
    assert weights.id not in program.consulted
    assert (program.data(negated) == -1).all() and weights.id in program.consulted


def test_an_operator_may_have_several_outputs(monkeypatch):
    matrix = b"""
format: 1
targets: {default: {summary: Ours.}}
operators:
  best:
    summary: The greatest values, and where they are.
    inputs: [src]
    outputs: {values: {shape: "[2]"}, places: {shape: "[2, 1]"}}
    types: [{src: [F32, F16], values: same, places: S32}]
"""
    validator = Validator(parse_matrix(matrix))
    for module in ("compiler.operation", "compiler.builder", "validation.validator"):
        monkeypatch.setattr(f"opmatrix.{module}.builtin_validator", lambda: validator)
    program = Program(Allowance(0))
    values, places = Builder(program, 0).emit_all("best", program.value(Tensor("F16", (5,))))
    assert [values.tensor, places.tensor] == [Tensor("F16", (2,)), Tensor("S32", (2, 1))]
    assert program.producer(places).inferred() == (values.tensor, places.tensor)
