from opmatrix.probe.values.exchange import cases_with_data
from tests.probe.made_up import space_of

ADD = """
format: 1
operators:
  add:
    inputs: [a, b]
    outputs: {dst: {shape: "broadcast(a.shape, b.shape)"}}
    types: [{a: F32, b: same, dst: same}]
"""
EQUAL_SHAPES = '    rules: [{id: equal-shapes, require: "a.shape == b.shape", outcome: refused}]\n'


def shapes(matrix):
    return [[each["shape"] for each in config["inputs"].values()] for config in cases_with_data(space_of(matrix), 0)]


def test_a_library_that_does_not_broadcast_gets_the_same_cases_with_equal_shapes():
    broadcasting, equal = shapes(ADD), shapes(ADD + EQUAL_SHAPES)
    assert any(a != b for a, b in broadcasting)
    assert all(a == b for a, b in equal)
    assert len(equal) == len(broadcasting)
