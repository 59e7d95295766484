"""A graph launches little, and still gives every tensor of the file."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opmatrix.check.report import UnsupportedModelError
from opmatrix.compiler.pipeline import ModelCompiler
from opmatrix.validation.validator import builtin_validator
from tests.compiler.running import graph_of, launched, run
from tests.formats.onnx_files import floats, integers, node, onnx_file, worst_error

F32 = np.float32
IMAGE = (1, 4, 6, 6)
CONSTANTS = {
    "w": floats(4, 4, 3, 3) / 4,
    "planes": floats(4, 1, 3, 3) / 2,
    "vector": floats(4),
    "positive": floats(4) ** 2 + 0.1,
    "channels": floats(4, 1, 1),
    "row": floats(6),
    "zero": F32(0),
    "six": F32(6),
    "pads": [0, 0, 1, 0, 0, 0, 1, 2],
    "halves": [1, 2, 2, 6, 6],
    "whole": IMAGE,
    "last": [-1],
    "before": [-9],
    "second": [1],
    "scale": F32(0.25),
    "point": np.int8(-5),
    "w8": integers(np.int8, 4, 4, 3, 3),
    "scales": F32([0.002, 0.003, 0.001, 0.004]),
    "points": np.zeros(4, np.int8),
}
SAME = {"pads": [1, 1, 1, 1]}


def model(nodes, outputs="y"):
    return onnx_file(nodes, {"x": IMAGE}, CONSTANTS, outputs)


def written(nodes):
    return [name for each in nodes for name in each.output]


def without_transposing(content):
    """The steps between the one that leaves NCHW and the one that returns to it."""
    ops = launched(graph_of(content))
    assert ops.count("permute") <= 2
    return [op for op in ops if op != "permute"]


def test_padding_normalization_and_activation_fuse_into_a_convolution(engine):
    nodes = [
        node("Pad", "x pads", "padded"),
        node("Conv", "padded w", "sums"),
        node("BatchNormalization", "sums vector vector vector positive", "normal"),
        node("Mul", "channels normal", "scaled"),
        node("Add", "scaled channels", "shifted"),
        node("Clip", "shifted zero six"),
    ]
    assert without_transposing(model(nodes)) == ["conv2d"]
    assert worst_error(model(nodes), engine, written(nodes)) < 1e-5


def test_a_tensor_that_is_read_twice_is_computed_once():
    nodes = [node("Conv", "x w", "sums"), node("Relu", "sums", "active"), node("Add", "sums active")]
    assert without_transposing(model(nodes)) == ["conv2d"]


def test_a_qdq_convolution_runs_quantized_and_its_float_tensors_can_still_be_had(engine):
    nodes = [
        node("QuantizeLinear", "x scale point", "q"),
        node("DequantizeLinear", "q scale point", "real"),
        node("DequantizeLinear", "w8 scales points", "filters", axis=0),
        node("Conv", "real filters vector", "sums"),
        node("Relu", "sums", "active"),
        node("QuantizeLinear", "active scale point"),
    ]
    assert without_transposing(model(nodes)) == ["quantize", "conv2d"]
    assert worst_error(model(nodes), engine) <= 1
    assert worst_error(model(nodes), engine, ["real", "filters", "sums", "active"]) < 1e-5


def test_joining_and_shuffling_channels_is_one_step():
    nodes = [
        node("Conv", "x w", "sums", **SAME),
        node("Split", "sums", "left right", axis=1, num_outputs=2),
        node("Concat", "right left", "joined", axis=1),
        node("Reshape", "joined halves", "groups"),
        node("Transpose", "groups", "swapped", perm=[0, 2, 1, 3, 4]),
        node("Reshape", "swapped whole"),
    ]
    assert without_transposing(model(nodes)) == ["conv2d", "split", "stack"]
    assert worst_error(model(nodes), wanted=written(nodes)) < 1e-5


@pytest.mark.parametrize(("read", "passed"), [("left", "right"), ("right", "left")])
def test_a_quantized_pointwise_convolution_picks_its_own_channels(read, passed):
    nodes = [
        node("QLinearConv", "x scale zero8 w8 scales points scale zero8", "sums"),
        node("Split", "sums", "left right", axis=1, num_outputs=2),
        node("QLinearConv", f"{read} scale zero8 pointwise small middle scale zero8", "mixed"),
        node("Concat", f"{passed} mixed", axis=1),
    ]
    own = {
        "zero8": np.uint8(90),
        "pointwise": integers(np.uint8, 2, 2, 1, 1),
        "small": F32(0.01),
        "middle": np.uint8(30),
    }
    content = onnx_file(nodes, {"x": (np.uint8, IMAGE)}, CONSTANTS | own)
    assert without_transposing(content) == ["conv2d", "strided_slice", "conv2d", "concatenate"]
    assert worst_error(content, wanted=written(nodes)) <= 1


def test_a_model_that_transposes_around_its_convolutions_transposes_nothing():
    nodes = [
        node("Transpose", "x", "planar", perm=[0, 3, 1, 2]),
        node("Abs", "planar", "size"),
        node("Conv", "size w", "sums"),
        node("Transpose", "sums", perm=[0, 2, 3, 1]),
    ]
    assert launched(graph_of(onnx_file(nodes, {"x": (1, 6, 6, 4)}, CONSTANTS))) == ["abs", "conv2d"]


# Each keeps the shape. `{0}` is the last tensor, `{1}` any earlier one, and `{2}` the output.
LAYERS = [
    [("Conv", "{0} w vector", SAME)],
    [("Conv", "{0} planes", {"group": 4, **SAME})],
    [("Pad", "{0} pads", {}), ("Conv", "{2}0 w", {})],
    [("ConvTranspose", "{0} w", SAME)],
    [("BatchNormalization", "{0} vector vector vector positive", {})],
    [("MaxPool", "{0}", {"kernel_shape": [3, 3], **SAME})],
    [("GlobalAveragePool", "{1}", {}), ("Mul", "{0} {2}0", {})],
    [("ReduceMax", "{1} second", {}), ("Sub", "{0} {2}0", {})],
    [("Add", "{0} {1}", {})],
    [("Add", "{0} channels", {})],
    [("Mul", "row {0}", {})],
    [("PRelu", "{0} channels", {})],
    [("Relu", "{0}", {})],
    [("Tanh", "{0}", {})],
    [("Identity", "{0}", {})],
    [("Softmax", "{0}", {"axis": 1})],
    [("Slice", "{0} last before second last", {})],
    [("Transpose", "{0}", {"perm": [0, 1, 3, 2]})],
    [("Transpose", "{0}", {"perm": [0, 2, 3, 1]}), ("Reshape", "{2}0 whole", {})],
    [("Transpose", "{0}", {"perm": [0, 3, 1, 2]}), ("Relu", "{2}0", {}), ("Reshape", "{2}1 whole", {})],
    [("Reshape", "{0} halves", {}), ("Transpose", "{2}0", {"perm": [0, 2, 1, 3, 4]}), ("Reshape", "{2}1 whole", {})],
]


def layered(layers):
    """A file, and the names that it writes."""
    names, nodes = ["x"], []
    for layer, earlier in layers:
        dst = f"t{len(names)}_"
        for place, (op, inputs, attrs) in enumerate(layer):
            output = dst if place == len(layer) - 1 else f"{dst}{place}"
            nodes.append(node(op, inputs.format(names[-1], names[earlier % len(names)], dst), output, **attrs))
        names.append(dst)
    return model(nodes, names[-1]), written(nodes)


@settings(max_examples=120)
@given(st.lists(st.tuples(st.sampled_from(LAYERS), st.integers(0, 9)), min_size=1, max_size=7))
def test_no_rewrite_changes_any_tensor(layers):
    content, names = layered(layers)
    assert worst_error(content, wanted=names) < 1e-4


def test_the_steps_that_the_outputs_need_come_first():
    graph = graph_of(model([node("Conv", "x w", "sums"), node("Relu", "sums")]))
    needed = graph.giving(graph.outputs).steps
    assert graph.steps[: len(needed)] == needed != graph.steps


def test_an_output_may_be_an_input_a_constant_or_another_output(engine):
    graph = graph_of(model([node("Relu", "x", "a"), node("Identity", "a", "b")], "x vector a b"))
    outputs = run(graph, {"x": floats(*IMAGE)}, engine=engine)
    assert (outputs["x"] == floats(*IMAGE)).all()
    assert (outputs["vector"] == CONSTANTS["vector"]).all()
    assert (outputs["a"] == floats(*IMAGE).clip(0)).all()
    assert (outputs["b"] == outputs["a"]).all()


def test_a_files_names_never_meet_ours():
    names = [f"#{count}" for count in range(40)]
    nodes = [node("Ceil", src, dst) for src, dst in zip(["x", *names], names, strict=False)]
    assert worst_error(model(nodes, names[-1]), wanted=names) == 0


def test_a_model_with_a_refused_node_is_not_built():
    with pytest.raises(UnsupportedModelError, match="node 'y': There is no mapping for Bernoulli") as refused:
        graph_of(model([node("Relu", "x", "a"), node("Bernoulli", "a")]))
    assert [each.supported for each in refused.value.report.nodes] == [True, False]


def test_booleans_are_bool_at_the_boundary(engine):
    nodes = [node("Not", "mask", "other"), node("Where", "other x x", "z"), node("Identity", "other")]
    graph = graph_of(onnx_file(nodes, {"mask": (np.bool_, (2,)), "x": (2,)}, outputs="y z"))
    assert {name: graph.tensors()[name].dtype for name in ("mask", "other", "y", "z")} == {
        "mask": "BOOL",
        "other": "BOOL",
        "y": "BOOL",
        "z": "F32",
    }
    for name, array in run(graph, {"mask": [True, False], "x": [1, 2]}, ["y", "other"], engine).items():
        assert (array.dtype, array.tolist()) == (bool, [False, True]), name


def test_a_shape_gets_the_same_steps_whichever_came_before_it():
    nodes = [
        node("Shape", "past", "sizes"),
        node("Expand", "one sizes", "ones"),
        node("Add", "past ones", "grown"),
        node("Relu", "x", "new"),
        node("Concat", "grown new", axis=0),
    ]
    content = onnx_file(nodes, {"x": ("n", 3), "past": ("m", 3)}, {"one": F32(1)})
    used = ModelCompiler(content, builtin_validator())
    for new, past in (1, 2), (1, 3), (3, 3), (3, 0), (1, 2):
        inputs = {"x": floats(new, 3), "past": floats(past, 3)}
        shapes = {name: each.shape for name, each in inputs.items()}
        graph = used.graph(shapes, ["y"])
        assert graph.steps == ModelCompiler(content, builtin_validator()).graph(shapes, ["y"]).steps
        assert np.array_equal(run(graph, inputs)["y"], np.concatenate([inputs["past"] + 1, inputs["x"].clip(0)]))
