"""States an ONNX model in another operator set.

ONNX's own converter lacks many steps down, and drops functions and metadata. This one goes by the schemas.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import onnx
from onnx import defs, helper

from opmatrix.check.trace import graphs_of
from opmatrix.formats.graph import FileGraph, FileModel, FileNode
from opmatrix.rewriting.judge import Grade, NodeJudge
from opmatrix.rewriting.onnx_builder import OnnxBuilder, schema_of
from opmatrix.rewriting.result import Change
from opmatrix.rewriting.search import UNFIT
from opmatrix.rewriting.values import Node, require
from opmatrix.rewriting.whole_file import Rewritten
from opmatrix.rewriting.working_graph import WorkingGraph
from opmatrix.validation.validator import Validator

# From this one on, every operator broadcasts as NumPy does.
_FIRST_SET = 7
# Each is checked as a whole model.
_MOST_TRIED, _MOST_SAMPLED = 3, 32
# The operator sets in which an operator's meaning changed in a way that its schema does not show.
_REDEFINED = {"Resize": 11, "RoiAlign": 16, "GridSample": 20, "DFT": 20, "GroupNormalization": 21, "Scan": 9}
_BY_ONE_AXIS = ("Softmax", "LogSoftmax", "Hardmax")
_RENAMED = {"k": "K", "value": "constant_value"}
# The IR version that each element type came with.
_TYPES_SINCE = {"float8": 9, "int4": 10, "uint4": 10, "float4": 11, "float8_e8m0": 12, "int2": 13, "uint2": 13}


def in_other_sets(
    model: FileModel, validator: Validator, target: str, failing: Sequence[int], is_whole: bool
) -> Iterator[Rewritten]:
    """The nearest operator sets in which the target takes more of the `failing` nodes, or the file as a whole."""
    own, graph = model.opsets.get("", 0), WorkingGraph(model, 0, validator)
    sample = [graph.nodes[at] for at in failing if at < len(graph.nodes) and graph.nodes[at] in graph.plain]
    sample = [*{(each.op, *(x.dtype for x in each.read)): each for each in sample}.values()][:_MOST_SAMPLED]
    ranked = []
    for version in range(_FIRST_SET, defs.onnx_opset_version() + 1) if own and (sample or is_whole) else ():
        ir_version = _ir_version(model, version, is_whole)
        judge = NodeJudge(model._replace(version=ir_version), validator, target)
        grades = [_grade(judge, each, version) for each in sample]
        ranked.append((sum(grades), abs(version - own), version, ir_version))
    least = next(
        (each[0] for each in ranked if each[2] == own and not is_whole), Grade.REFUSED * len(sample) + is_whole
    )
    found = (_restated(model, validator, *each[2:]) for each in sorted(ranked) if each[0] < least)
    yield from islice(filter(None, found), _MOST_TRIED)


def _grade(judge: NodeJudge, node: Node, version: int) -> Grade:
    try:
        verdict = judge.on_target(_in_set(node, version))
    except UNFIT:
        return Grade.REFUSED
    return Grade.of(verdict) if verdict and verdict.supported is not None else Grade.REFUSED


def _ir_version(model: FileModel, version: int, may_lower: bool) -> int:
    """Version 4 lets a run override the initializers that an earlier file lists as inputs, which harms nothing."""
    least: int = helper.find_min_ir_version_for([helper.make_opsetid("", version)])
    if not may_lower:
        return max(least, model.version)
    types = {each.dtype for each in model.graphs[0].tensors.values()}
    needed = [since for name, since in _TYPES_SINCE.items() if any(each.startswith(name) for each in types)]
    # Version 10 has all that a file may hold beside types: functions, their overloads, and metadata everywhere.
    return max(least, min(model.version, max([10, *needed])))


def _restated(model: FileModel, validator: Validator, version: int, ir_version: int) -> Rewritten | None:
    own, graph = model.opsets[""], WorkingGraph(model, 0, validator)
    try:
        require(version == own or not model.functions)
        for node in graph.nodes:
            assert node.source
            if not _means_the_same(node.source, version):
                require(node in graph.plain)
                graph.replace(node, [_in_set(node, version)])
    except UNFIT:
        return None
    result = graph.result()[0]
    graphs = [_numbered(result.graphs[0], version)]
    parts = [f"operator set from {own} to {version}"] * (own != version)
    parts += [f"IR version from {model.version} to {ir_version}"] * (model.version != ir_version)
    change = Change("operator-set", f"Changed the {' and the '.join(parts)}.", "", [], "exact")
    result = result._replace(graphs=graphs, version=ir_version, opsets={**model.opsets, "": version})
    return Rewritten(result, [change]) if parts else None


def _numbered(graph: FileGraph, version: int) -> FileGraph:
    def numbered(node: FileNode) -> FileNode:
        inner = {name: _numbered(each, version) for name, each in graphs_of(node).items()}
        return node._replace(version=node.version if node.domain else version, attrs={**node.attrs, **inner})

    return graph._replace(nodes=[*map(numbered, graph.nodes)])


def _means_the_same(node: FileNode, version: int) -> bool:
    """Whether it can stay as it is written, its inner graphs included."""
    if not all(_means_the_same(each, version) for graph in graphs_of(node).values() for each in graph.nodes):
        return False
    if node.domain or version == node.version:
        return True
    old, new = schema_of(node.op, node.version), schema_of(node.op, version)
    if old.since_version == new.since_version:
        return True
    if _crosses(node.version, version, 13 if node.op in _BY_ONE_AXIS else _REDEFINED.get(node.op, 0)):
        return False
    inputs = ([each.name for each in schema.inputs] for schema in (old, new))
    return next(inputs) == next(inputs) and _defaults(old) == _defaults(new) and len(old.outputs) == len(new.outputs)


def _in_set(node: Node, version: int) -> Node:
    """An attribute may become an input, or an input an attribute. What is left out keeps its old default."""
    old, new, b = schema_of(node.op, node.version), schema_of(node.op, version), OnnxBuilder(version)
    require(not _crosses(node.version, version, _REDEFINED.get(node.op, 0)) and len(node.outputs) <= new.max_output)
    require(node.op not in ("Dropout", "BatchNormalization") or len(node.outputs) == 1)
    was, now, formals = _defaults(old), _defaults(new), b.formals(node.op)
    named = {name: value for name, value in was.items() if value is not None} | dict(node.attrs)
    if node.op in _BY_ONE_AXIS and _crosses(node.version, version, 13):
        require(named["axis"] % node.x.rank == node.x.rank - 1)
    if "axis" in named and version < 11 and named["axis"] < 0:
        named["axis"] += node.x.rank
    inputs = [*node.inputs[: len(formals)]] if len(formals) < len(old.inputs) else [*node.inputs]
    for formal, each in zip(old.inputs[len(inputs) :], node.inputs[len(inputs) :], strict=False):
        if each:
            name = next((k for k, v in _RENAMED.items() if v == formal.name and k in now), formal.name)
            is_list = str(new.attributes[name].type).endswith("S")
            named[name] = each.numbers.ravel().tolist() if is_list else each.numbers.item()
    for name in [name for name in named if name not in now]:
        value, operand = named.pop(name), _RENAMED.get(name, name)
        if operand in formals:
            is_real = isinstance(value, float)
            require(not is_real or node.x.dtype != "float16" or abs(value) <= np.finfo(np.float16).max)
            named[operand] = b.constant(value, node.x.dtype) if is_real else np.atleast_1d(value)
        else:
            require(value == was[name] or name == "consumed_inputs")
    named = {
        name: value for name, value in named.items() if name in node.attrs or name not in now or value != now[name]
    }
    if "num_outputs" in now and not any(inputs[1:]) and "split" not in named:
        named["num_outputs"] = len(node.outputs)
    b.emit(node.op, inputs, [each.fresh() for each in node.outputs], **named)
    return b.finished(node, b.results)[0]


def _crosses(first: int, second: int, boundary: int) -> bool:
    return min(first, second) < boundary <= max(first, second)


def _defaults(schema: defs.OpSchema) -> dict[str, Any]:
    """Of each attribute; None where it has none."""
    found = {
        name: onnx.helper.get_attribute_value(each.default_value) if each.default_value.type else None
        for name, each in schema.attributes.items()
    }
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in found.items()}
