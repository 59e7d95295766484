"""Nodes that stand for a graph, which is lowered in their place: functions, and control flow that constants decide."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from opmatrix.compiler.builder import Builder, no_mapping
from opmatrix.compiler.operation import Value
from opmatrix.formats.graph import FileGraph, FileNode

# ONNX defines these as functions, and exporters seldom write them.
DEFINED = (
    "AffineGrid", "BlackmanWindow", "CenterCropPad", "GeGLU", "HammingWindow", "HannWindow",
    "MeanVarianceNormalization", "Shrink", "SwiGLU",
)  # fmt: skip
_MOST_UNROLLED_NODES = 20_000


class Typed(NamedTuple):
    """A value, and its type in the file where that is `bool` or `float64`, which values do not have."""

    value: Value
    stated: str = ""


# Lowers one of a node's graphs on the given inputs.
Inliner = Callable[[FileGraph, Sequence[Typed | None]], list[Typed]]
Control = Callable[[Builder, FileNode, Sequence[Typed | None], Inliner], list[Typed]]


def _if(b: Builder, node: FileNode, inputs: Sequence[Typed | None], inlined: Inliner) -> list[Typed]:
    return inlined(node.attrs["then_branch" if _number(b, inputs[0], "a branch that is") else "else_branch"], [])


def _loop(b: Builder, node: FileNode, inputs: Sequence[Typed | None], inlined: Inliner) -> list[Typed]:
    """The body gives a condition, the values that it carries, and others that are stacked."""
    body, (trips, condition, *carried) = node.attrs["body"], inputs
    last, stacks = trips and _number(b, trips, "a number of trips that is"), []
    goes_on = condition or Typed(b.constant(1, "U8"), "bool")
    for trip in count():
        if (last is not None and trip >= last) or (condition and not _number(b, goes_on, "an end of a loop that is")):
            break
        if max(trip, 0 if condition else last or 0) * (len(body.nodes) + 1) > _MOST_UNROLLED_NODES:
            raise no_mapping(f"a loop that runs more than {_MOST_UNROLLED_NODES} nodes")
        goes_on, *results = inlined(body, [Typed(b.constant(trip, "S64")), goes_on, *carried])
        stacks.append(results[len(carried) :])
        carried = [*results[: len(carried)]]
    if not stacks and len(node.outputs) > len(carried):
        raise no_mapping("stacking the results of a loop that never runs")
    stacked = [
        Typed(b.emit("stack", *(x.value for x in each), axis=0), each[0].stated) for each in zip(*stacks, strict=True)
    ]
    return [*filter(None, carried), *stacked]


def _number(b: Builder, given: Typed | None, what: str) -> int:
    if not given:
        raise ValueError("its condition is missing")
    (number,) = b.ints(given.value, what)
    return number


CONTROL: Mapping[str, Control] = {"If": _if, "Loop": _loop}
