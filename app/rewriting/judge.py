"""Asks the matrix about one node at a time, so that a search takes no longer in a large model than in a small one."""

from collections.abc import Hashable
from enum import IntEnum
from typing import Any

import numpy as np

from opmatrix.check.report import NodeVerdict
from opmatrix.compiler.pipeline import node_verdicts
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileTensor
from opmatrix.formats.shape_arithmetic import LONGEST
from opmatrix.matrix.schedule import UNDECIDED
from opmatrix.rewriting.values import Node, Open, Value, open_axes
from opmatrix.rewriting.working_graph import builder_of
from opmatrix.validation.validator import Validator, builtin_validator

# Where the format's text leaves a choice, a model means what these compute.
_OWN_RUNTIMES = {"onnx": "onnxruntime", "tflite": "litert"}


class Grade(IntEnum):
    """How a node fares, the best first. One that is PENDING is not taken, but its readers may do without it."""

    TAKEN = 0
    PENDING = 1
    LEFT = 2
    REFUSED = 3

    @classmethod
    def of(cls, verdict: NodeVerdict) -> "Grade":
        return cls.TAKEN if verdict.supported else cls.REFUSED if verdict.outcome == "refused" else cls.LEFT


def has_warnings(verdict: NodeVerdict) -> bool:
    return any(each.outcome != UNDECIDED for each in verdict.warnings) and verdict.supported is True


class NodeJudge:
    """Of the nodes of one model, on the target and on the format's own runtime."""

    def __init__(self, model: FileModel, validator: Validator, target: str) -> None:
        self._model, self._builder = model._replace(functions={}), builder_of(model)
        self._target = validator, target
        self._runtime = builtin_validator(), builtin_validator().target(_OWN_RUNTIMES[model.format])
        self._verdicts: dict[tuple[Hashable, int, str], NodeVerdict | None] = {}
        library, name = validator.library(target)
        fallback = library.fallback(name)
        self._fallback = fallback and (validator, fallback[1])

    def on_target(self, node: Node) -> NodeVerdict | None:
        return self._verdict(node, *self._target)

    def on_own_runtime(self, node: Node) -> NodeVerdict | None:
        return self._verdict(node, *self._runtime)

    def can_fall_back(self, node: Node) -> bool:
        """Whether the CPU of the target's own release runs it too, if the target has one."""
        verdict = self._fallback and self._verdict(node, *self._fallback)
        return not verdict or verdict.supported is not False

    def _verdict(self, node: Node, validator: Validator, target: str) -> NodeVerdict | None:
        """None if the node is past a limit of the format."""
        if (key := (signature(node), id(validator), target)) not in self._verdicts:
            try:
                self._verdicts[key] = node_verdicts(self._alone(node), validator, target)[0]
            except (ModelError, TypeError, ValueError):
                self._verdicts[key] = None
        return self._verdicts[key]

    def _alone(self, node: Node) -> FileModel:
        names = {value: f"t{at}" for at, value in enumerate(dict.fromkeys((*node.read, *node.outputs)))}
        tensors = {name: self._tensor(value, value in node.outputs) for value, name in names.items()}
        inputs = [names[each] for each in dict.fromkeys(node.read) if tensors[names[each]].data is None]
        nodes, outputs = [self._builder.file_node(node, names, "")], [names[each] for each in node.outputs]
        opsets = {**self._model.opsets, "": node.version} if self._model.opsets else {}
        return self._model._replace(graphs=[FileGraph("", nodes, tensors, inputs, outputs)], opsets=opsets)

    def _tensor(self, value: Value, is_written: bool) -> FileTensor:
        tensor = self._builder.file_tensor(value)
        if is_written:
            return tensor._replace(data=None)
        if value.data is not None or not value.is_stored or value.sizes is None or open_axes(value.shape):
            return tensor
        # The target will have its values, and a verdict on weights hardly depends on them.
        ones = np.broadcast_to(np.ones((), value.dtype), value.shape) if value.dtype in np.sctypeDict else None
        return tensor._replace(data=ones if value.known is None else value.known)


def signature(node: Node) -> Hashable:
    """Equal for nodes that differ only in names, and in the values of long constants of floats."""
    attrs = repr({name: _digest(each) if isinstance(each, np.ndarray) else each for name, each in node.attrs.items()})
    tensors = (each and _described(each) for each in (*node.inputs, *node.outputs))
    return node.op, node.version, attrs, len(node.inputs), *tensors


def _described(value: Value) -> Hashable:
    stated, data = value.quantization, value.known if value.data is None and value.is_stored else value.data
    quantization = stated and (stated.scales.tobytes(), stated.zero_points.tobytes(), stated.axis)
    sizes = value.sizes and tuple((size.stated,) if isinstance(size, Open) else size for size in value.sizes)
    return value.dtype, sizes, quantization, value.is_stored, None if data is None else _digest(data)


def _digest(data: Any) -> Hashable:
    return data.dtype.str if data.size > LONGEST and data.dtype.kind == "f" else (data.dtype.str, hash(data.tobytes()))
