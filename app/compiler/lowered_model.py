"""A model in our own operators: lowered once, and then stated for each target."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from itertools import compress
from typing import Any

from opmatrix.check.judge import Judge, Part, StatedNode
from opmatrix.check.traced_model import TracedModel
from opmatrix.compiler.assumed_sizes import Assumed, assumed_tensors
from opmatrix.compiler.importer import Importer, Lowered
from opmatrix.compiler.operation import ALIAS, Operation
from opmatrix.compiler.passes.quantized import use_quantized_operators
from opmatrix.compiler.passes.substitutes import substitute
from opmatrix.compiler.program import Lasting, Program
from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor
from opmatrix.formats.limits import Allowance
from opmatrix.formats.reading import Shapes
from opmatrix.validation.validator import EXECUTED_TARGET


class LoweredModel:
    """`traced` gives the sizes that stand in for those that are open. Without it, the model must leave none so."""

    def __init__(
        self,
        model: FileModel,
        shapes: Shapes,
        traced: Callable[[], TracedModel] | None = None,
        lasting: Lasting | None = None,
    ) -> None:
        self._lasting = lasting or Lasting(model)
        self._model, self._shapes, self._traced = model, shapes, traced
        self._quantized: dict[bool, list[Lowered]] = {}
        self._configs: dict[Operation, dict[str, Any]] = {}

    def for_target(self, judge: Judge, target: str) -> tuple[list[Lowered], list[StatedNode]]:
        """Each graph as it is rewritten for the target, and the nodes of all. Raises ModelError."""
        if (as_stated := target != EXECUTED_TARGET) not in self._quantized:
            graphs = _copies(self._graphs)
            differences = [use_quantized_operators(graph.program, as_stated) for graph in graphs]
            self._quantized |= dict.fromkeys((as_stated, as_stated or not any(differences)), graphs)
        graphs = _copies(self._quantized[as_stated])
        return graphs, [
            StatedNode(node, each.source.name if place else "", parts, refusals)
            for place, each in enumerate(graphs)
            for node, parts, refusals in zip(each.source.nodes, self._parts(each, judge), each.refusals, strict=True)
        ]

    def for_running(self) -> Lowered:
        """The main graph as `for_target` gives it for our own, with no node judged. Raises ModelError."""
        graph = _copies(self._graphs)[0]
        use_quantized_operators(graph.program, as_stated=False)
        substitute(graph.program, graph.ends, lambda operation: bool(operation.call()))
        return graph

    def restated(self) -> FileModel:
        """The file, stating the sizes that lowering finds. Raises ModelError."""
        return self._model._replace(graphs=[*map(_restated, self._graphs)])

    def unlowered(self) -> list[list[FileNode]]:
        """The nodes of each graph whose results have only the sizes that the file states."""
        return [[*compress(each.source.nodes, each.refusals)] for each in self._graphs]

    @cached_property
    def _graphs(self) -> list[Lowered]:
        model, shapes = self._model, self._shapes
        allowance = Allowance(len(model.content) + model.data_files.size)
        assumed: dict[str, Assumed] = {}
        if self._traced and model.format == "onnx":
            traced = self._traced()
            assumed = assumed_tensors(traced.trace(), traced.sized, len(model.graphs[0].nodes))
            shapes = {name: assumed[name].shape for name in model.graphs[0].inputs if name in assumed}
        graphs = []
        for graph in model.graphs:
            allowance.add_nodes(len(graph.nodes))
            graphs.append(_importer(model.format)(graph, Program(allowance, self._lasting)).lowered(shapes, assumed))
        return graphs

    def _config(self, operation: Operation) -> dict[str, Any]:
        return self._configs.get(operation) or self._configs.setdefault(operation, operation.config())

    def _parts(self, lowered: Lowered, judge: Judge) -> list[list[Part]]:
        """Rewrites the program for the target, and gives each node's configs."""
        program = lowered.program
        substitute(program, lowered.ends, lambda operation: bool(judge.verdict(self._config(operation)).supported))
        # The tensors whose values reach one of the file's as numbers, and not just as true or false.
        visible = {value.id for value in lowered.tensors.values()}
        parts: list[list[Part]] = [[] for _ in lowered.refusals]
        for operation in reversed(program.needed(lowered.ends)):
            if operation.op != ALIAS:
                is_visible = any(each.id in visible for each in operation.outputs)
                parts[operation.node].append(Part(self._config(operation), is_visible))
                visible |= {value.id for value in operation.numeric_operands}
            elif operation.dst.id in visible:
                visible.add(operation.src.id)
        return [each[::-1] for each in parts]


def _copies(graphs: Sequence[Lowered]) -> list[Lowered]:
    allowance = copy(graphs[0].program.allowance)
    return [each._replace(program=each.program.copy(allowance)) for each in graphs]


def _restated(lowered: Lowered) -> FileGraph:
    tensors = dict(lowered.source.tensors)
    for name, value in lowered.tensors.items():
        if (stated := tensors.get(name)) and stated.dtype:
            tensors[name] = stated._replace(shape=value.shape, varying=())
        elif value.dtype in NUMPY_TYPES:
            tensors[name] = FileTensor(
                "bool" if name in lowered.booleans else str(NUMPY_TYPES[value.dtype]), value.shape
            )
    return lowered.source._replace(tensors=tensors)


def _importer(file_format: str) -> type[Importer]:
    """Either format's library is slow to load."""
    if file_format == "onnx":
        from opmatrix.compiler.from_onnx.importer import OnnxImporter

        return OnnxImporter
    from opmatrix.compiler.from_tflite.importer import TfliteImporter

    return TfliteImporter
