"""A file that is no model, or past a limit, gets a message that names the cause."""

import tracemalloc

import numpy as np
import pytest
from onnx import TensorProto, helper

from opmatrix.formats.errors import ModelError
from opmatrix.formats.limits import MAX_NODES
from opmatrix.formats.reading import parse_shapes, read_model
from tests.compiler.running import graph_of, launched
from tests.formats.onnx_files import floats, node, onnx_file, onnx_model
from tests.formats.tflite_files import Op, T, const, tflite_file

ONNX = onnx_file([node("Add", "x w")], {"x": (3,)}, {"w": floats(3)})
TFLITE = tflite_file(Op("ADD", [T((3,)), const(floats(3), "float32")], [T((3,))]))
SYMBOLIC = onnx_file([node("Add", "x z")], {"x": ("batch", 3), "z": ("batch", 1)})


@pytest.mark.parametrize(
    "content", [b"", b"hello\n", b"\x89PNG\r\n\x1a\n" + bytes(64), b'{"op": "add"}', b"PK\x03\x04"]
)
def test_a_foreign_file_is_refused(content):
    with pytest.raises(ModelError, match=r"neither a \.tflite file nor a whole \.onnx file"):
        read_model(content)


@pytest.mark.parametrize(
    "content", [ONNX[: ONNX.index(b"com.microsoft") - 4], TFLITE[: TFLITE.index(b"t0")]], ids=["onnx", "tflite"]
)
def test_a_file_cut_anywhere_is_refused(content):
    for length in range(len(content)):
        with pytest.raises(ModelError):
            read_model(content[:length])


def test_a_cycle_is_refused():
    first, second = T((3,), name="a"), T((3,), name="b")
    with pytest.raises(ModelError, match="cycle through node"):
        read_model(tflite_file(Op("RELU", [first], [second]), Op("RELU", [second], [first])))
    with pytest.raises(ModelError, match="cycle through node 'y'"):
        read_model(onnx_file([node("Add", "x y")], {"x": (3,)}))


def test_nodes_out_of_order_are_put_in_order():
    model = read_model(onnx_file([node("Exp", "a"), node("Log", "x", "a")], {"x": (3,)}))
    assert [each.op for each in model.graphs[0].nodes] == ["Log", "Exp"]


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ([node("Add", "x z")], "reads 'z', which nothing gives a value"),
        ([node("Exp", "x"), node("Log", "x")], "writes 'y', which already has a value"),
        ([node("Exp", "x", "z")], "nothing computes the model's output 'y'"),
    ],
)
def test_a_graph_that_does_not_connect_is_refused(nodes, said):
    with pytest.raises(ModelError, match=said):
        graph_of(onnx_file(nodes, {"x": (3,)}))


@pytest.mark.parametrize("shape", [(4,), (2**30, 2**30)])
def test_a_tensor_larger_than_its_buffer_is_refused(shape):
    with pytest.raises(ModelError, match=r"tensor 'w' .* its buffer has 12"):
        read_model(tflite_file(Op("RELU", [T(shape, data=floats(3), name="w")], [T()])))
    model = onnx_model([node("Relu", "w")], {}, {"w": floats(3)})
    model.graph.initializer[0].dims[:] = shape
    with pytest.raises(ModelError, match="the data of tensor 'w' is not"):
        read_model(model.SerializeToString())


@pytest.mark.parametrize("place", ["initializer", "attribute", "subgraph"])
def test_external_data_is_refused_though_the_path_exists(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").write_bytes(floats(3).tobytes())
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[3], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="weights.bin")
    branch = helper.make_graph([], "branch", [], [], [tensor])
    nodes = {
        "initializer": node("Relu", "w"),
        "attribute": node("Constant", "", value=tensor),
        "subgraph": node("If", "x", then_branch=branch, else_branch=branch),
    }
    model = onnx_model([nodes[place]], {"x": (np.bool_, ())})
    model.graph.initializer.extend([tensor] * (place == "initializer"))
    with pytest.raises(ModelError, match="tensor 'w' points to external data"):
        read_model(model.SerializeToString())


def test_symbolic_dimensions_ask_for_a_shape():
    with pytest.raises(ModelError, match=r"input 'x' has symbolic dimensions, \[batch, 3\].*--shape x=N,3"):
        graph_of(SYMBOLIC)


def test_a_shape_gives_its_symbols_to_the_other_inputs():
    assert graph_of(SYMBOLIC, {"z": (5, 1)}).outputs["y"].shape == (5, 3)


@pytest.mark.parametrize(
    ("content", "shapes", "said"),
    [
        (SYMBOLIC, {"X": (1, 3)}, "unknown input or symbol 'X'; did you mean 'x'"),
        (SYMBOLIC, {"x": (1, 4)}, r"is \[batch, 3\] in the file, so it cannot be \[1, 4\]"),
        (TFLITE, {"t0": (1, 3)}, "needs 1 sizes"),
    ],
    ids=["name", "size", "rank"],
)
def test_a_shape_that_does_not_fit_is_refused(content, shapes, said):
    with pytest.raises(ModelError, match=said):
        graph_of(content, shapes)


@pytest.mark.parametrize("text", ["in:0=1,3,320", "in:0=1x3x320", "in:0 = [1, 3, 320]", "in:0=(1,3,320)"])
def test_a_shape_is_read_as_people_write_it(text):
    assert parse_shapes([text]) == {"in:0": (1, 3, 320)}


@pytest.mark.parametrize("texts", [["1,3"], ["x="], ["x=1,-1"], ["x=N,3"], ["x=" + "9" * 5000], ["x=1", "x=2"]])
def test_what_is_no_shape_is_refused(texts):
    with pytest.raises(ModelError, match="shape"):
        parse_shapes(texts)


def test_a_long_chain_is_read_and_too_many_nodes_are_refused():
    def chain(count):
        return onnx_file(
            [node("Identity", f"t{at}", f"t{at + 1}") for at in range(count)], {"t0": (3,)}, outputs=f"t{count}"
        )

    assert len(read_model(chain(MAX_NODES // 10)).graphs[0].nodes) == MAX_NODES // 10
    with pytest.raises(ModelError, match=f"the limit is {MAX_NODES}"):
        read_model(chain(MAX_NODES + 1))


DOUBLING = [node("Concat", f"t{at} t{at}", f"t{at + 1}", axis=0) for at in range(60)]


@pytest.mark.parametrize(
    "content",
    [
        onnx_file(DOUBLING, {}, {"t0": floats(3)}, "t60"),
        onnx_file([node("Range", "zero many one")], {}, {"zero": 0, "many": 2**50, "one": 1}),
        onnx_file([node("Resize", "x - - sizes")], {"x": (1, 1, 2, 2)}, {"sizes": [1, 1, 2**40, 2]}),
        onnx_file([node("Pad", "x pads", mode="edge")], {"x": (2,)}, {"pads": [2**40, 0]}),
    ],
    ids=["doubling", "range", "resize", "pad"],
)
def test_a_small_file_cannot_ask_for_much_memory(content):
    tracemalloc.start()
    try:
        with pytest.raises(ModelError, match="need more than 64 MiB"):
            graph_of(content)
        assert tracemalloc.get_traced_memory()[1] < 100 << 20
    finally:
        tracemalloc.stop()


def test_a_large_repeated_constant_is_left_to_the_device():
    graph = graph_of(onnx_file([node("ConstantOfShape", "shape")], {}, {"shape": [30_000, 30_000]}))
    assert launched(graph) == ["tile"]
    assert sum(each.nbytes for each in graph.constants.values()) == 4


def test_ordinary_nodes_pay_for_themselves_however_many(monkeypatch):
    monkeypatch.setattr("opmatrix.formats.limits.BASE_ALLOWANCE", 16 << 10)
    nodes = [node("Add", f"t{at} w", f"t{at + 1}") for at in range(300)]
    assert len(graph_of(onnx_file(nodes, {"t0": (3,)}, {"w": floats(3)}, "t300")).steps) == 300
