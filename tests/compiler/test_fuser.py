import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.models import random_inputs
from opmatrix.verify.graph_proof import wrong_steps
from tests.compiler.running import graph_of, launched, run
from tests.formats.onnx_files import node, onnx_file, worst_error

RNG = np.random.default_rng(0)
X = (2, 5, 16)


def weights(*shape):
    return RNG.uniform(-0.5, 0.5, shape).astype(np.float32)


CONSTANTS = {
    **{name: weights(16, 16) for name in ("w", "w1", "w2")},
    "b": weights(16),
    "g": weights(16),
    "places": weights(5, 16),
    "column": weights(5, 1),
    "filters": weights(8, 8, 3, 3),
    "planes": weights(8, 1, 3, 3),
    "one": np.float32(1),
    "two": np.float32(2),
    "three": np.float32(3),
    "epsilon": np.float32(0.1),
    "last": [-1],
    "heads": [2, 5, 2, 8],
    "halves": [8, 8],
    "flat": [2, 8, 35],
    "at0": [0],
    "at8": [8],
    "at16": [16],
}


def lines(text):
    """One node a line: its outputs, its operator and its inputs."""
    return [node(*right.split(maxsplit=1), left) for left, right in (line.split(" = ") for line in text.split("; "))]


RMS = lines("q = Pow c two; m = ReduceMean q last; e = Add m epsilon; r = Sqrt e")
CASES = {
    "an expression": (lines("p = Pow x three; a = Add p x; t = Tanh a; u = Add t one; y = Mul x u"), ["pow"]),
    "two branches": (lines("a = Mul x column; c = Mul x b; d = Sub c a; y = LeakyRelu d"), ["mul"]),
    "a layer": (lines("p = MatMul x w; a = Add p b; e = Gelu a; s = Mul e g; y = Add s x"), ["fully_connected"]),
    "a result read twice": (lines("p = MatMul x w; s = Sigmoid p; m = Mul p s; y = Add m places"), ["fully_connected"]),
    "a leaf that does not repeat": (lines("p = MatMul x w; y = Mul p column"), ["fully_connected", "mul"]),
    "a result read elsewhere": (
        lines("p = MatMul x w; s = Sigmoid p; q = MatMul s w1; y = Add q p"),
        ["fully_connected", "activation", "fully_connected"],
    ),
    "a mean": (lines("m = ReduceMean x last; s = Exp m; y = Neg s"), ["reduce_mean"]),
    "a norm": (lines("n = LayerNormalization x g b; a = Add n x; y = Relu a"), ["layer_norm"]),
    "a spelled norm": (
        [*lines("u = ReduceMean x last; c = Sub x u"), *RMS, *lines("n = Div c r; s = Mul n g; y = Add s b")],
        ["layer_norm"],
    ),
    "a spelled root mean square": (
        [*lines("c = Identity x"), *RMS, *lines("i = Reciprocal r; n = Mul c i; y = Mul g n")],
        ["rms_norm"],
    ),
    "a step": (lines("a = Mul x three; f = Floor a; y = Add f x"), ["mul", "floor", "add"]),
    "halves": (
        [node("Split", "x halves", "l r", axis=2), *lines("s = Sigmoid l; m = Mul s r; y = Sub m l")],
        ["activation"],
    ),
    "a half turn": (
        [
            *lines("l = Slice x at0 at8 last; r = Slice x at8 at16 last; n = Neg r"),
            node("Concat", "n l", "t", axis=-1),
            *lines("c = Mul x b; s = Mul t places; y = Add c s"),
        ],
        ["mul"],
    ),
    "a half turn of a split": (
        [node("Split", "x halves", "l r", axis=2), node("Neg", "r", "n"), node("Concat", "n l", axis=2)],
        ["mul"],
    ),
    "halves that are not turned": (
        [node("Split", "x halves", "l r", axis=2), node("Neg", "l", "n"), node("Concat", "n r", axis=2)],
        ["neg", "split", "concatenate"],
    ),
    "halves of two tensors": (
        [
            *lines("e = Exp x; l = Slice e at0 at8 last; r = Slice x at8 at16 last; n = Neg r"),
            node("Concat", "n l", axis=-1),
        ],
        ["neg", "exp", "strided_slice", "concatenate"],
    ),
}


def assert_right(content, engine, tolerance=2e-5):
    assert max(worst_error(content, engine), worst_error(content)) < tolerance


@pytest.mark.parametrize("case", CASES)
def test_element_wise_nodes_join_the_launch_before_them(case, engine):
    nodes, launches = CASES[case]
    content = onnx_file(nodes, {"x": X}, CONSTANTS)
    assert launched(graph_of(content)) == launches
    assert_right(content, engine)


@pytest.mark.parametrize(("filters", "groups", "op"), [("filters", 1, "conv2d"), ("planes", 8, "depthwise_conv2d")])
def test_a_convolution_takes_its_activation_and_its_residual(filters, groups, op, engine):
    nodes = [
        node("Conv", f"x {filters}", "c", pads=[1] * 4, group=groups),
        *lines("s = Sigmoid c; m = Mul c s; y = Add m x"),
    ]
    content = onnx_file(nodes, {"x": (2, 8, 5, 7)}, CONSTANTS)
    assert launched(graph_of(content)) == ["permute", op, "permute"]
    assert_right(content, engine)


@pytest.mark.parametrize(("perm", "moves"), [([0, 2, 1], []), ([2, 0, 1], ["permute", "permute"])])
def test_pixels_become_tokens_without_a_copy(perm, moves, engine):
    nodes = [node("Conv", "x filters", "c", pads=[1] * 4), *lines("f = Reshape c flat; e = Gelu f")]
    content = onnx_file([*nodes, node("Transpose", "e", perm=perm)], {"x": (2, 8, 5, 7)}, CONSTANTS)
    assert launched(graph_of(content)) == ["permute", "conv2d", *moves]
    assert_right(content, engine)
    assert worst_error(content, wanted=["f", "e"]) < 2e-5


def test_a_cast_still_rounds(engine):
    nodes = [node("Cast", "x", "h", to=10), node("Cast", "h", "f", to=1), node("Sub", "f x")]
    graph, x = graph_of(onnx_file(nodes, {"x": X})), weights(*X)
    assert launched(graph) == ["cast"]
    for found in (run(graph, {"x": x}, engine=engine), run(graph, {"x": x})):
        assert np.array_equal(found["y"], x.astype(np.float16).astype(np.float32) - x)


@pytest.mark.parametrize("steps", [{}, {"q": "Mul {}0 three", "k": "Identity {}0"}])
def test_queries_keys_and_values_come_from_one_product(steps, engine):
    """Also where one has no bias, and another is scaled before its heads are split."""
    nodes = []
    for name, matrix, perm in (("q", "w", [0, 2, 1, 3]), ("k", "w1", [0, 2, 3, 1]), ("v", "w2", [0, 2, 1, 3])):
        step = steps.get(name, "Add {}0 b").format(name)
        nodes += lines(f"{name}0 = MatMul x {matrix}; {name}1 = {step}; {name}2 = Reshape {name}1 heads")
        nodes.append(node("Transpose", f"{name}2", name, perm=perm))
    content = onnx_file(nodes + lines("s = MatMul q k; p = Softmax s; y = MatMul p v"), {"x": X}, CONSTANTS)
    assert launched(graph_of(content)) == ["fully_connected", "attention"]
    assert_right(content, engine)
    assert worst_error(content, wanted=["k0", "v1"]) < 2e-5


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.data())
def test_any_expression_keeps_its_values_and_its_names(data):
    names, nodes = ["x", "z"], []
    for at in range(data.draw(st.integers(2, 20))):
        op = data.draw(st.sampled_from(["Add", "Sub", "Mul", "Max", "Tanh", "Relu", "MatMul"]))
        other = "w" if op == "MatMul" else data.draw(st.sampled_from([*names, "b", "column", "places", "two"]))
        first = data.draw(st.sampled_from(names[-3:]))
        nodes.append(node(op, first if op in ("Tanh", "Relu") else f"{first} {other}", f"t{at}"))
        names.append(f"t{at}")
    content = onnx_file(nodes, {"x": X, "z": (5, 16)}, CONSTANTS, names[-1])
    assert max(worst_error(content), worst_error(content, wanted=names[2:])) < 1e-4


def test_a_fused_step_is_judged_like_any_other(engine):
    graph = graph_of(onnx_file(CASES["a layer"][0], {"x": X}, CONSTANTS)).giving(["y"])
    inputs = random_inputs(graph)
    computed = {**inputs, **run(graph, inputs, list(graph.tensors()), engine)}
    assert not list(wrong_steps(graph, computed))
    assert list(wrong_steps(graph, computed | {graph.steps[0].values["dst"]: computed["x"]}))
