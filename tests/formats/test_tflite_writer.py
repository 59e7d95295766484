"""What is written is read back, and LiteRT reads it alike."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor
from opmatrix.formats.reading import read_model
from opmatrix.formats.tflite_writer import stored_bytes, write_tflite
from opmatrix.matrix.dialects import dialect
from tests.formats.tflite_files import litert

FLOATS = FileTensor("float32", (2,))


def file_of(op="RELU", attrs=None, x=FLOATS, y=FLOATS, title=""):
    node = FileNode("y", op, "", 3, ("x",), ("y",), attrs or {}, None)
    graph = FileGraph(title, [node], {"x": x, "y": y}, ["x"] if x.data is None else [], ["y"])
    return write_tflite(FileModel("tflite", b"", [graph], {}))


def test_every_option_of_every_operator_is_read_back():
    other = {"bool": lambda x: not x, "int": lambda x: 3, "float": lambda x: 0.5}
    for op in dialect("tflite").names:
        specs = dialect("tflite").signatures(op)[0].attrs
        attrs = {
            name: spec.one_of[-1] if spec.one_of else other.get(spec.type, lambda x: [1, 0])(spec.default)
            for name, spec in specs.items()
            if spec.type != "opaque"
        }
        (node,) = read_model(file_of(op, attrs)).graphs[0].nodes
        assert (node.op, node.version, {name: node.attrs[name] for name in attrs}) == (op, 3, attrs)


@settings(max_examples=40)
@given(st.lists(st.integers(-8, 7), min_size=1, max_size=9), st.sampled_from(["int4", "int8", "int64", "float16"]))
def test_data_and_quantization_are_read_back(values, dtype):
    data = np.array(values, "int8" if dtype == "int4" else dtype)
    stated = FileQuantization(np.arange(1.0, data.size + 1), np.array(values), 0, False)
    graph = read_model(file_of(x=FileTensor(dtype, data.shape, data, "dense", stated), title="main")).graphs[0]
    read = graph.tensors["x"]
    assert (graph.name, read.dtype, read.data.tolist()) == ("main", dtype, values)
    assert (read.quantization.scales.tolist(), read.quantization.zero_points.tolist()) == ([*stated.scales], values)


def test_variables_and_varying_axes_are_read_back():
    read = read_model(file_of(x=FileTensor("float32", (1, 2), None, "variable", None, (0,)))).graphs[0].tensors["x"]
    assert (read.form, read.shape, read.varying) == ("variable", (1, 2), (0,))


def test_two_bits_are_packed_lowest_first():
    assert stored_bytes("int2", np.array([1, -1, 0, -2, 1])).tolist() == [0b10_00_11_01, 0b01]


def test_litert_reads_the_strings():
    texts = FileTensor("string", (2,), np.array([b"ab", b"c"]))
    node = FileNode("y", "RESHAPE", "", 1, ("x",), ("y",), {"new_shape": [2]}, None)
    graph = FileGraph("", [node], {"x": texts, "y": texts._replace(data=None)}, [], ["y"])
    assert litert(write_tflite(FileModel("tflite", b"", [graph], {})), {})["y"].tolist() == [b"ab", b"c"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"op": "RELU7"}, "no operator RELU7"),
        ({"attrs": {"beta": 1}}, "RELU has no option beta"),
        ({"op": "MAX_POOL_2D", "attrs": {"padding": "FULL"}}, "no padding FULL"),
        ({"x": FileTensor("int3", (2,))}, "no type int3"),
        ({"x": FLOATS._replace(form="sparse")}, "'x' is sparse"),
    ],
)
def test_what_cannot_be_written_is_named(arguments, said):
    with pytest.raises(ModelError, match=said):
        file_of(**arguments)
