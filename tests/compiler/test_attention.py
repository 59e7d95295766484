import numpy as np
import pytest

from tests.compiler.running import graph_of, launched
from tests.formats.onnx_files import node, onnx_file, worst_error

HEADS = {"q": (2, 4, 5, 8), "k": (2, 4, 7, 8), "v": (2, 4, 7, 8)}
TURN = node("Transpose", "k", "kt", perm=[0, 1, 3, 2])
CONSTANTS = {
    "half": np.float32(0.5),
    "zero": np.float32(0),
    "hidden": np.float32(-np.inf),
    "causal": np.where(np.tri(5, 7, 2), 0, np.finfo(np.float32).min).astype(np.float32),
    "banded": np.where(np.tri(5, 7, 2) - np.tri(5, 7, -2), 0, -np.inf).astype(np.float32),
    "seen": np.tri(5, 7, -1, bool),
}


def attended(scores="s"):
    return [node("Softmax", scores, "p"), node("MatMul", "p v")]


def attention_of(content):
    (call,) = (step.call for step in graph_of(content).giving(["y"]).steps if step.call.op == "attention")
    return call


FORMS = {
    "bare": [node("MatMul", "q kt", "s"), *attended()],
    "divided": [node("MatMul", "q kt", "r"), node("Div", "r half", "s"), *attended()],
    "scaled first": [node("Mul", "half q", "a"), node("Mul", "kt half", "b"), node("MatMul", "a b", "s"), *attended()],
    "mask first": [node("MatMul", "q kt", "r"), node("Add", "banded r", "s"), *attended()],
    "guarded": [
        *(node("MatMul", "q kt", "r"), node("Where", "seen r hidden", "s"), node("Softmax", "s", "n")),
        *(node("IsNaN", "n", "bad"), node("Where", "bad zero n", "p"), node("MatMul", "p v")),
    ],
    "unguarded": [node("MatMul", "q kt", "r"), node("Where", "seen r hidden", "s"), *attended()],
}


@pytest.mark.parametrize("form", FORMS)
def test_an_exported_attention_is_one_launch(form, engine):
    content = onnx_file([TURN, *FORMS[form]], HEADS, CONSTANTS)
    assert launched(graph_of(content)) == ["attention"]
    assert worst_error(content, engine) < 2e-5


@pytest.mark.parametrize(
    "nodes",
    [
        [node("MatMul", "q kt", "s"), node("Softmax", "s", "p", axis=2), node("MatMul", "p v")],
        [node("MatMul", "q kt", "r"), node("Where", "seen r half", "s"), *attended()],
        [node("MatMul", "q kt", "r"), node("Div", "half r", "s"), *attended()],
        [node("MatMul", "q kt", "r"), node("Add", "r banded", "m"), node("Mul", "m half", "s"), *attended()],
    ],
)
def test_what_only_looks_like_attention_keeps_its_meaning(nodes):
    assert worst_error(onnx_file([TURN, *nodes], HEADS, CONSTANTS)) < 2e-4


def test_a_constant_causal_mask_is_not_read(engine):
    content = onnx_file(
        [TURN, node("MatMul", "q kt", "r"), node("Add", "r causal", "s"), *attended()], HEADS, CONSTANTS
    )
    call = attention_of(content)
    assert ("mask" in call.inputs, call.attrs["causal"], call.attrs["past"]) == (False, True, 2)
    assert worst_error(content, engine) < 2e-5


@pytest.mark.parametrize("depth", [8, 3])
def test_heads_are_split_shared_and_joined_without_a_copy(depth, engine):
    shapes = {"qs": [2, 5, 4, depth], "ks": [2, 5, 2, 1, depth], "wide": [2, 2, 2, 5, depth], "heads": [2, 4, 5, depth]}
    nodes = [node("Split", "x sizes", "q0 k0 v0", axis=2), node("Reshape", "q0 qs", "q1")]
    nodes += [node("Transpose", "q1", "q", perm=[0, 2, 1, 3])]
    for x in "kv":
        nodes += [node("Reshape", f"{x}0 ks", f"{x}1"), node("Transpose", f"{x}1", f"{x}2", perm=[0, 2, 3, 1, 4])]
        nodes += [node("Expand", f"{x}2 wide", f"{x}3"), node("Reshape", f"{x}3 heads", x)]
    nodes += [TURN, node("MatMul", "q kt", "s"), node("Softmax", "s", "p"), node("MatMul", "p v", "o")]
    nodes += [node("Transpose", "o", perm=[0, 2, 1, 3])]
    content = onnx_file(nodes, {"x": (2, 5, 8 * depth)}, shapes | {"sizes": [4 * depth, 2 * depth, 2 * depth]})
    assert launched(graph_of(content)) == ["attention"]
    assert max(worst_error(content, engine), worst_error(content), worst_error(content, wanted=["o", "p", "k"])) < 2e-5
