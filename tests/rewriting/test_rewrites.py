"""Each rewrite is an equivalence, whether or not a target would want it."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import strategies as st

from benchmarks.fix_values import NO_ORIGINAL, fault_of
from benchmarks.onnxruntime_agreement import files as onnx_files
from benchmarks.onnxruntime_agreement.own_nodes import Draws
from benchmarks.tflite_agreement.files import drawn_files
from opmatrix.formats.reading import read_model
from opmatrix.rewriting.fixing import _written
from opmatrix.rewriting.judge import NodeJudge, has_warnings
from opmatrix.rewriting.rewrite import Effect
from opmatrix.rewriting.rewrites import REWRITES
from opmatrix.rewriting.rewrites.types import is_ambiguous
from opmatrix.rewriting.search import UNFIT
from opmatrix.rewriting.working_graph import WorkingGraph
from opmatrix.validation.validator import builtin_validator
from tests.formats.onnx_files import floats, node
from tests.rewriting.twins import ints, onnx, tensor, tflite
from tests.sampling import given_in_two_parts

pytest.importorskip("ai_edge_litert")


def held(content, feeds, only=""):
    """The names of the rewrites that apply to the file's node, once each is seen to keep its values."""
    model, names = read_model(content), set()
    graph, judge = WorkingGraph(model, 0, builtin_validator()), NodeJudge(model, builtin_validator(), "default")
    (old,) = graph.nodes

    def runs(each):
        verdict = judge.on_own_runtime(each)
        return verdict and verdict.supported and not has_warnings(verdict) and not is_ambiguous(graph.builder(1), each)

    for rewrite in REWRITES if old in graph.plain and runs(old) else ():
        if old.op in (rewrite.ops or [old.op]) and only in ("", rewrite.name):
            builder = graph.builder(graph.version)
            try:
                nodes = builder.finished(old, rewrite.build(builder, old))
            except UNFIT:
                continue
            if builder.effect < Effect.VALUES and all(map(runs, nodes)):
                graph.replace(old, nodes)
                assert fault_of(content, _written(model, graph.result()[0]), feeds) in ("", NO_ORIGINAL), rewrite
                names.add(rewrite.name)
    return names


@given_in_two_parts(st.integers(0, 99_999), sample=30, rest=100)
def test_on_drawn_tflite_nodes(seed):
    file = next(drawn_files(seed))
    held(file.content, file.feeds)


@given_in_two_parts(st.integers(0, 99_999), st.integers(9, 22), sample=25, rest=80)
def test_on_drawn_onnx_nodes(seed, opset):
    if file := onnx_files._file("own", Draws(rng := Random(seed), opset).node(), opset, rng, 0.7):
        held(file.content, {name: x for name, x in file.feeds.items() if x.dtype != np.float32 or name != "x0"})


def _recurrent(op, gates, outputs, **attrs):
    constants = {"w": floats(2, 3 * gates, 4), "r": floats(2, 3 * gates, 3), "b": floats(2, 6 * gates)}
    layer = node(op, "x w r b", outputs, hidden_size=3, direction="bidirectional", **attrs)
    return onnx([layer], {"x": [3, 2, 4]}, constants, outputs)


def _moved(step, x, y, **numbers):
    return tflite([step], x=tensor(x), y=tensor(y), **{name: ints(each) for name, each in numbers.items()})


def _resized(size, **attrs):
    sizes = {"sizes": [1, 2, size, size]}
    return onnx([node("Resize", "x - - sizes", **attrs)], {"x": [1, 2, 3, 3]}, sizes)


CASES = [
    ("gathered-by-slices", lambda: _moved(("GATHER x at -> y", {"axis": 1}), (2, 5), (2, 5), at=[3, 4, 0, 0, 2])),
    ("looked-up-by-gather", lambda: _moved("GATHER_ND x at -> y", (3, 4, 2), (2, 2), at=[[2, 1], [0, 3]])),
    ("unrolled", lambda: _recurrent("RNN", 1, "y h")),
    ("unrolled", lambda: _recurrent("GRU", 3, "y h")),
    ("unrolled", lambda: _recurrent("GRU", 3, "y", linear_before_reset=1)),
    ("unrolled", lambda: _recurrent("LSTM", 4, "y h c")),
    ("resized-in-steps", lambda: _resized(12)),
    ("resized-in-steps", lambda: _resized(9, mode="linear", coordinate_transformation_mode="align_corners")),
    ("normalized-by-neighbours", lambda: onnx([node("LRN", "x", size=3, alpha=0.5)], {"x": [1, 5, 2, 2]})),
    (
        "accumulated-by-shifts",
        lambda: onnx([node("CumSum", "x k", reverse=1, exclusive=1)], {"x": [2, 7]}, {"k": np.int64(1)}),
    ),
    (
        "updated-by-joining",
        lambda: tflite(
            ["DYNAMIC_UPDATE_SLICE x u at -> y"],
            "x u",
            x=tensor((4, 5, 3)),
            u=tensor((2, 2, 1)),
            at=ints([1, 9, 1]),
            y=tensor((4, 5, 3)),
        ),
    ),
]


@pytest.mark.parametrize(("name", "model"), CASES, ids=[name for name, _ in CASES])
def test_on_what_is_seldom_drawn(name, model):
    assert held(model(), {}, name) == {name}


def test_the_page_lists_every_rewrite():
    page = (Path(__file__).parents[2] / "docs" / "fix.md").read_text()
    assert [each.name for each in REWRITES if f"`{each.name}`" not in page] == []
