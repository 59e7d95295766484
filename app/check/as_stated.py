"""Judges a model's nodes as they stand, for a target in the dialect of its format."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from opmatrix.check.configs import Known, config_of, known, names_by_formal
from opmatrix.check.report import NOT_CHECKED, WHOLE_FILE, ModelReport, NodeVerdict, all_supported, report_on
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor
from opmatrix.formats.reading import Shapes, with_shapes
from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.model import SUPPORTED, Outcome
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator
from opmatrix.validation.verdict import Finding, Verdict

MAX_NESTING = 64
_NO_TYPE = FileTensor("", None)

Scope = MutableMapping[str, Known]


def judge_as_stated(model: FileModel, validator: Validator, target: str, shapes: Shapes) -> ModelReport:
    """`validator` is that of the target's own library. Nodes of inner graphs come last. Raises ModelError."""
    judge = _Judge(model, validator, target)
    nodes = [
        verdict
        for place, graph in enumerate(with_shapes(model.graphs, shapes))
        for verdict in judge.graph(graph, graph.name if place else "", ChainMap(), 0)
    ]
    return report_on(nodes + judge.inner, target, model.format)


class _Judge:
    def __init__(self, model: FileModel, validator: Validator, target: str) -> None:
        assert validator.matrix.dialect
        self._model, self._validator, self._dialect = model, validator, validator.matrix.dialect
        self._target = validator.matrix.targets[target]
        self._handling = self._target.graph
        self._whole_file = next(self._objections(), None)
        self._verdicts: dict[bytes, Verdict] = {}
        self.inner: list[NodeVerdict] = []

    def graph(self, graph: FileGraph, title: str, scope: Scope, depth: int) -> list[NodeVerdict]:
        """`scope` has what is known from outside the graph, and gains its tensors."""
        if depth > MAX_NESTING:
            raise ModelError(f"graphs and functions nest more than {MAX_NESTING} deep at {title!r}, or without end")
        written = {name for node in graph.nodes for name in node.outputs}
        given = {*graph.inputs}
        for name, tensor in graph.tensors.items():
            is_own = name in given or tensor.data is not None or tensor.form == "external"
            if name not in written and (is_own or name not in scope):
                scope[name] = known(tensor)
        read = _read(graph) if self._handling.drops_dead_nodes else written
        verdicts = []
        for node in graph.nodes:
            if self._whole_file:
                verdict = self._noted(node, *self._whole_file)
            elif node.outputs and read.isdisjoint(node.outputs):
                verdict = self._noted(node, "emulated")
            else:
                verdict = self._node(node, graph, scope, depth)
            verdicts.append(replace(verdict, graph=title))
        return verdicts

    def _objections(self) -> Iterator[tuple[Outcome, Finding]]:
        model, name, dialect = self._model, self._target.name, self._dialect
        if model.format != dialect.name:
            said = f"{name} reads .{dialect.name} files, and this is a .{model.format} file."
            yield "unknown", Finding(WHOLE_FILE, said, "/")
        if (newest := self._handling.newest_ir_version) and model.version > newest:
            said = f"The file has IR version {model.version}; {name} loads none past {newest}."
            yield "refused", Finding(WHOLE_FILE, said, "/")
        for domain, version in model.opsets.items():
            if version in (
                refused := self._target.refused_opsets.get(domain := domain or dialect.main_domain, range(0))
            ):
                said = f"The file has operator set {version} of {domain}; {name} loads none past {refused.start - 1}."
                yield "refused", Finding(WHOLE_FILE, said, "/")

    def _node(self, node: FileNode, graph: FileGraph, scope: Scope, depth: int) -> NodeVerdict:
        if missing := [name for name in node.inputs if name and name not in scope]:
            raise ModelError(f"node {node.name!r} reads {missing[0]!r}, which nothing gives a value")
        inputs = {name: scope[name] for name in node.inputs if name}
        stated = {name: graph.tensors.get(name, _NO_TYPE) for name in node.outputs if name}
        if node.full_op in self._model.functions:
            verdict, results = self._call(node, scope, depth)
            scope.update({name: results.get(name) or known(tensor) for name, tensor in stated.items()})
            return verdict
        signature, fault = self._signature(node), ""
        try:
            found = self._inferred(node, signature, inputs)
        except ValueError as error:
            found, fault = {}, " ".join(str(error).split())
        for body in self._bodies(node, inputs):
            found |= self._body(node, body, scope, depth)
        for name in found.keys() & stated.keys():
            if len(types := {found[name].dtype, stated[name].dtype}) > 1 and all(map(self._dialect.type_name, types)):
                fault = f"it gives {found[name].dtype}, but the file says that {name!r} is {stated[name].dtype}"
        outputs = {name: _merged(found.get(name, _NO_TYPE), tensor) for name, tensor in stated.items()}
        verdict = self._judged(node, signature, inputs, outputs)
        if fault and verdict.supported is not False:
            verdict = self._malformed(node, fault)
        is_folded = self._folds(node, inputs.values())
        scope.update({name: known(tensor, is_folded) for name, tensor in outputs.items()})
        return replace(verdict, outcome="emulated", ops=[]) if is_folded and verdict.supported else verdict

    def _signature(self, node: FileNode) -> Signature | None:
        matrix = self._validator.matrix
        operator = matrix.version(node.full_op, node.version) if node.full_op in matrix.operators else None
        earlier = [each for each in self._dialect.signatures(node.full_op) if each.since <= node.version]
        return operator.signature if operator else earlier[-1] if earlier else None

    def _inferred(
        self, node: FileNode, signature: Signature | None, inputs: Mapping[str, Known]
    ) -> dict[str, FileTensor]:
        """TFLite's files state every tensor. Raises ValueError for a malformed node."""
        if self._model.format != "onnx" or not signature or signature.deprecated:
            return {}
        from opmatrix.formats.onnx_schema import inferred_outputs, require_well_formed

        if not signature.is_stated and not _graphs_of(node):
            require_well_formed(node)
        tensors = {name: each.tensor for name, each in inputs.items()}
        try:
            return inferred_outputs(node, tensors) if all(each.dtype for each in tensors.values()) else {}
        except ValueError:
            if signature.is_stated:
                return {}
            raise

    def _judged(
        self, node: FileNode, signature: Signature | None, inputs: Mapping[str, Known], outputs: dict[str, FileTensor]
    ) -> NodeVerdict:
        """Gives `outputs` the types and shapes that only the matrix knows."""
        for name, each in inputs.items():
            if signature and not self._dialect.type_name(each.tensor.dtype):
                is_tensor = each.tensor.form in ("dense", "untyped")
                said = f"the type of {name!r} is not known" if is_tensor else f"{name!r} is a {each.tensor.form}"
                return self._unchecked(node, said)
        try:
            bare = {"op": node.full_op, "opset": node.version, "inputs": {}}
            verdict = self._verdict(config_of(node, signature, inputs, outputs) if signature else bare)
        except ConfigError as error:
            return self._unchecked(node, str(error))
        except ValueError as error:
            return self._malformed(node, str(error))
        for formal, names in names_by_formal(signature.outputs, node.outputs) if signature else ():
            results = verdict.outputs.get(formal.name, [])
            for name, result in zip(names, results if isinstance(results, list) else [results], strict=False):
                outputs[name] = _merged(outputs[name], FileTensor(result.dtype, result.shape))
        findings = verdict.failures, verdict.warnings, verdict.suggestions
        return NodeVerdict(node.name, node.full_op, verdict.supported, verdict.outcome, *findings, [node.full_op], "")

    def _verdict(self, config: dict[str, Any]) -> Verdict:
        """Layers repeat, and suggestions are slow to find."""
        if (key := msgspec.json.encode(config)) not in self._verdicts:
            self._verdicts[key] = self._validator.validate(config | {"target": self._target.name})
        return self._verdicts[key]

    def _folds(self, node: FileNode, inputs: Iterable[Known]) -> bool:
        is_folded = self._handling.folds(node.full_op)
        return is_folded and all(each.is_constant for each in inputs) and not _graphs_of(node)

    def _bodies(self, node: FileNode, inputs: Mapping[str, Known]) -> Iterable[FileGraph]:
        """Folding leaves an If on a constant with the branch that is taken."""
        graphs = _graphs_of(node)
        if self._handling.folds_constants and graphs.keys() == {"then_branch", "else_branch"}:
            match [each.stated.get("data") for each in inputs.values()]:
                case [[condition]]:
                    return [graphs["then_branch" if condition else "else_branch"]]
        return graphs.values()

    def _body(self, node: FileNode, body: FileGraph, outer: Scope, depth: int) -> dict[str, FileTensor]:
        """The types that it gives the node's outputs. Counted from the last, its operands match the node's."""
        tensors = dict(body.tensors)
        for name, theirs in zip(reversed(body.inputs), reversed(node.inputs), strict=False):
            if theirs and not tensors[name].dtype:
                tensors[name] = FileTensor(outer[theirs].tensor.dtype, None)
        scope = ChainMap({}, outer)
        self._add_inner(body._replace(tensors=tensors), body.name or node.name, scope, depth)
        pairs = zip(reversed(node.outputs), reversed(body.outputs), strict=False)
        return {name: FileTensor(scope[own].tensor.dtype, None) for name, own in pairs if own in scope}

    def _call(self, node: FileNode, outer: Scope, depth: int) -> tuple[NodeVerdict, dict[str, Known]]:
        """A local function is expanded at each call, whose verdict is that of its body."""
        body = self._model.functions[node.full_op](node)
        scope = {name: outer[theirs] for name, theirs in zip(body.inputs, node.inputs, strict=False) if theirs}
        verdicts = self._add_inner(body, node.name, scope, depth)
        results = {name: scope[own] for name, own in zip(node.outputs, body.outputs, strict=False) if own in scope}
        supported = all_supported([each.supported for each in verdicts])
        if supported:
            return self._noted(node, "emulated"), results
        cause = next(each for each in verdicts if each.supported is supported)
        return replace(cause, name=node.name, source_op=node.full_op, ops=[]), results

    def _add_inner(self, graph: FileGraph, title: str, scope: Scope, depth: int) -> Sequence[NodeVerdict]:
        verdicts = self.graph(graph, title, scope, depth + 1)
        self.inner += verdicts
        return verdicts

    def _unchecked(self, node: FileNode, cause: str) -> NodeVerdict:
        return self._noted(node, "unknown", Finding(NOT_CHECKED, f"Not checked: {cause.rstrip('.')}.", "/operators"))

    def _malformed(self, node: FileNode, fault: str) -> NodeVerdict:
        said = f"This {node.full_op} is ill formed: {fault.removesuffix('.')}."
        return self._noted(node, "refused", Finding("ill-formed", said, "/operators"))

    def _noted(self, node: FileNode, outcome: Outcome, *findings: Finding) -> NodeVerdict:
        failures, notes = (list(findings), []) if SUPPORTED[outcome] is False else ([], list(findings))
        return NodeVerdict(node.name, node.full_op, SUPPORTED[outcome], outcome, failures, notes, [], [], "")


def _merged(first: FileTensor, second: FileTensor) -> FileTensor:
    """The second fills in what the first leaves open."""
    if not first.dtype:
        return second if first.form in ("dense", "untyped") else first
    if first.shape is None or second.shape is None or len(first.shape) != len(second.shape):
        return first._replace(shape=second.shape) if first.shape is None else first
    sizes = zip(first.shape, second.shape, strict=True)
    return first._replace(shape=tuple(own if isinstance(own, int) or other is None else other for own, other in sizes))


def _graphs_of(node: FileNode) -> dict[str, FileGraph]:
    return {name: value for name, value in node.attrs.items() if isinstance(value, FileGraph)}


def _read(graph: FileGraph) -> set[str]:
    """The tensors that the graph's outputs depend on, its inner graphs' among them."""
    names = {*graph.outputs}
    for node in reversed(graph.nodes):
        if not names.isdisjoint(node.outputs):
            names.update(filter(None, node.inputs), *map(_read, _graphs_of(node).values()))
    return names
