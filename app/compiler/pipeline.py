"""From a model file to a report, or to steps that run: read, lower, judge. Needs no device."""

from collections.abc import Iterable, Iterator
from typing import Any

from opmatrix.check.as_stated import judge_as_stated
from opmatrix.check.judge import Part, StatedNode, judge, verdict_on
from opmatrix.check.report import ModelReport, UnsupportedModelError
from opmatrix.compiler.building import build_graph
from opmatrix.compiler.importer import Importer, Lowered
from opmatrix.compiler.operation import ALIAS, Operation
from opmatrix.compiler.passes.quantized import use_quantized_operators
from opmatrix.compiler.passes.substitutes import substitute
from opmatrix.compiler.program import Program
from opmatrix.compiler.steps import Graph
from opmatrix.formats.graph import FileModel
from opmatrix.formats.limits import Allowance
from opmatrix.formats.reading import Shapes, read_model, require_inputs
from opmatrix.validation.validator import EXECUTED_TARGET, Validator, builtin_validator


def check_model(
    content: bytes, validator: Validator, target: str | None = None, shapes: Shapes | None = None
) -> ModelReport:
    """`shapes` gives inputs their sizes by name. Raises ModelError, or ConfigError for an unknown target."""
    validator, target = validator.library(target)
    if validator.matrix.dialect:
        return judge_as_stated(read_model(content, needs_weights=False), validator, target, shapes or {})
    model = read_model(content)
    return _judged(model, _lowered(model, shapes or {}), validator, target)


def compile_model(
    content: bytes, validator: Validator, target: str | None = None, shapes: Shapes | None = None
) -> Graph:
    """The main graph must be supported on the target, and on our kernels. Also raises UnsupportedModelError."""
    (validator, target), model, ours = validator.library(target), read_model(content), builtin_validator()
    if validator.matrix.dialect:
        if not (report := judge_as_stated(model, validator, target, shapes or {})):
            raise UnsupportedModelError(report)
        validator, target = ours, EXECUTED_TARGET
    is_ours = (validator.matrix.digest, target) == (ours.matrix.digest, EXECUTED_TARGET)
    for asked in [(validator, target), (ours, EXECUTED_TARGET)][is_ours:]:
        main = next(_lowered(model, shapes or {}))
        if not (report := _judged(model, [main], *asked)).supported:
            raise UnsupportedModelError(report)
    return build_graph(main)


def _lowered(model: FileModel, shapes: Shapes) -> Iterator[Lowered]:
    require_inputs(model.graphs, shapes)
    allowance = Allowance(len(model.content))
    for graph in model.graphs:
        allowance.add_nodes(len(graph.nodes))
        yield _importer(model.format)(graph, Program(allowance)).lowered(shapes)


def _importer(file_format: str) -> type[Importer]:
    """Either format's library is slow to load."""
    if file_format == "onnx":
        from opmatrix.compiler.from_onnx.importer import OnnxImporter

        return OnnxImporter
    from opmatrix.compiler.from_tflite.importer import TfliteImporter

    return TfliteImporter


def _judged(model: FileModel, graphs: Iterable[Lowered], validator: Validator, target: str) -> ModelReport:
    nodes = (
        StatedNode(node, each.source.name if place else "", parts, refusals)
        for place, each in enumerate(graphs)
        for node, parts, refusals in zip(each.source.nodes, _parts(each, validator, target), each.refusals, strict=True)
    )
    return judge(nodes, model.format, validator, target)


def _parts(lowered: Lowered, validator: Validator, target: str) -> list[list[Part]]:
    """Rewrites the program for the target, and gives each node's configs."""

    def config(operation: Operation) -> dict[str, Any]:
        stated, theirs = operation.config(target), validator.matrix.operators.get(operation.op)
        # A matrix that offers no choice of overflow is not asked for one.
        if theirs and "overflow" not in theirs.attrs:
            stated["attrs"].pop("overflow", None)
        return stated

    program = lowered.program
    use_quantized_operators(program, as_stated=target != EXECUTED_TARGET)
    substitute(program, lowered.ends, lambda operation: bool(verdict_on(config(operation), validator).supported))
    # The tensors whose values reach one of the file's as numbers, and not just as true or false.
    visible = {value.id for value in lowered.tensors.values()}
    parts: list[list[Part]] = [[] for _ in lowered.refusals]
    for operation in reversed(program.needed(lowered.ends)):
        if operation.op != ALIAS:
            parts[operation.node].append(Part(config(operation), any(each.id in visible for each in operation.outputs)))
            visible |= {value.id for value in operation.numeric_operands}
        elif operation.dst.id in visible:
            visible.add(operation.src.id)
    return [each[::-1] for each in parts]
