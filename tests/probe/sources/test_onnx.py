"""Starting nodes for ONNX's operators."""

import pytest

from opmatrix.probe.sources.onnx import completed, starts


@pytest.fixture(scope="module")
def library(matrix):
    return matrix.library("onnxruntime")[0]


def test_an_input_becomes_the_attribute_that_it_was(library):
    first, *_ = starts(library.version("Slice", 9))
    assert (list(first["inputs"]), first["attrs"].keys() >= {"starts", "ends"}) == (["data"], True)
    assert starts(library.version("Slice", 13))[0]["inputs"]["starts"]["data"] == first["attrs"]["starts"]


def test_every_choice_of_the_node_cases_is_kept(library):
    assert {each["attrs"].get("mode") for each in starts(library.version("Pad", 19))} >= {"edge", "reflect", "wrap"}


@pytest.mark.parametrize("op", ["If", "Loop", "Scan", "RandomNormal", "QuantizeLinear", "com.microsoft:QGemm"])
def test_each_version_has_a_start(library, op):
    assert all(map(starts, library.versions(op)))


def test_completing_states_shapes_and_names_types():
    cast = {"op": "Cast", "opset": 13, "inputs": {"input": {"dtype": "float32", "shape": [2, 0]}}}
    whole = completed(cast | {"outputs": {"output": {"dtype": "int8", "shape": [5]}}})
    assert (whole["attrs"], whole["outputs"]["output"]["shape"]) == ({"to": "int8"}, [2, 0])
    assert completed(cast | {"outputs": {"output": {"dtype": "int4"}}}) is None
