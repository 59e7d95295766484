"""A model that is to be judged on several targets, with all that they can share."""

from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec

from opmatrix.check.configs import by_formal, config_of
from opmatrix.check.figures import Work, work_of
from opmatrix.check.trace import Site, Trace, Traced, trace
from opmatrix.formats.graph import FileGraph, FileModel, FileTensor
from opmatrix.formats.reading import Shapes, with_shapes
from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.model import Matrix
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Memo, Validator


class TracedModel:
    """`validator` is that of the whole matrix. Its targets give the types of operators that the format lacks."""

    def __init__(self, model: FileModel, shapes: Shapes, validator: Validator) -> None:
        self._model = model._replace(graphs=list(with_shapes(model.graphs, shapes)))
        self._validator, self._traces = validator, dict[frozenset[int], Trace]()
        self._varying = {axis for graph in self._model.graphs for x in graph.tensors.values() for axis in x.varying}
        self._configs: dict[tuple[object, ...], tuple[dict[str, Any], Memo]] = {}
        self._memos: dict[bytes, Memo] = {}
        self.format, self.version, self.opsets = model.format, model.version, model.opsets

    def trace(self, fixes_varying: str = "none") -> Trace:
        """With the sizes that the file states for the `first` or for `all` of the axes that it lets vary."""
        varying = frozenset(
            () if fixes_varying == "all" else self._varying - ({0} if fixes_varying == "first" else {*()})
        )
        if varying not in self._traces:
            graphs = self._model.graphs
            if varying != self._varying:
                graphs = [_varying_only(graph, varying) for graph in graphs]
            self._traces[varying] = trace(self._model._replace(graphs=graphs), self._types)
        return self._traces[varying]

    @cached_property
    def sized(self) -> Trace:
        """The trace in which every size has a number."""
        own = self.trace()
        is_open = any(not each.is_static for site in own.running for each in (*site.read, *site.written))
        return trace(self._model, self._types, own) if is_open else own

    @cached_property
    def scale_fault(self) -> str:
        """What is wrong with the first tensor whose scales lack their axis or their zero points, and the remedy."""
        for name, each in (item for graph in self._model.graphs for item in graph.tensors.items()):
            if not (stated := each.quantization) or not stated.scales.size:
                continue
            if not stated.zero_points.size:
                return f"a scale and no zero point, as {name!r} has. Instead: State a zero point for each scale."
            if each.shape and not 0 <= stated.axis < len(each.shape):
                said = f"scales along an axis that their tensor lacks, as {name!r} has on {stated.axis}."
                return f"{said} Instead: Set quantized_dimension to their axis."
        return ""

    @cached_property
    def work(self) -> list[Work]:
        """By position."""
        return [work_of(site, self.format) for site in self.sized.listed]

    def config(
        self, site: Site, signature: Signature | None, constants: Container[Traced]
    ) -> tuple[dict[str, Any], Memo]:
        """The node's, and what its verdicts share with those on other targets and on layers that repeat it."""
        key = (
            site,
            signature and (signature.inputs, signature.outputs),
            *(filter(constants.__contains__, site.inputs) if constants else ()),
        )
        if key not in self._configs:
            config = config_of(site, signature, constants)
            self._configs[key] = config, self._memos.setdefault(msgspec.json.encode(config), {})
        return self._configs[key]

    def _types(self, site: Site) -> Mapping[str, FileTensor]:
        for library, target in self._targets() if all(each.tensor.dtype for each in site.read) else ():
            if (signature := signature_of(library.matrix, site)) and site.op in library.matrix.operators:
                with suppress(ConfigError, ValueError):
                    config = config_of(site, signature) | {"target": target}
                    if outputs := library.validate(config, suggestions=False, falls_back=False).outputs:
                        return {
                            each.name: FileTensor(result.dtype, result.shape)
                            for formal, tensors in by_formal(signature.outputs, site.outputs)
                            for results in [outputs.get(formal.name, [])]
                            for each, result in zip(
                                tensors, results if isinstance(results, list) else [results], strict=False
                            )
                        }
        return {}

    def _targets(self) -> Iterator[tuple[Validator, str]]:
        outlines = self._validator.matrix.outlines.values()
        named = (each.name for each in outlines if each.dialect == self.format and not each.falls_back_to)
        return map(self._validator.library, reversed([*named]))


def signature_of(matrix: Matrix, site: Site) -> Signature | None:
    """The matrix's own, or else the format's."""
    assert matrix.dialect
    if site.op in matrix.operators and (operator := matrix.version(site.op, site.node.version)):
        return operator.signature
    earlier = [each for each in matrix.dialect.signatures(site.op) if each.since <= site.node.version]
    return earlier[-1] if earlier else None


def _varying_only(graph: FileGraph, axes: frozenset[int]) -> FileGraph:
    varied = ((name, each) for name, each in graph.tensors.items() if each.varying)
    fixed = {name: each._replace(varying=tuple(sorted(axes.intersection(each.varying)))) for name, each in varied}
    return graph._replace(tensors={**graph.tensors, **fixed})
