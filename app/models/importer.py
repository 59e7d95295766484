"""What reading either format comes to: ordering the nodes, and lowering each so that one's failure spoils no other."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any, ClassVar

from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_RANK
from opmatrix.models.builder import Builder, RefusedNodeError, require_expressible
from opmatrix.models.errors import ModelError
from opmatrix.models.model import Model, Node
from opmatrix.models.operation import Value
from opmatrix.models.program import OPERAND_BYTES, Program
from opmatrix.models.report import NO_MAPPING, NOT_CHECKED
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.verdict import Finding

MAX_NODES = 50_000
Shapes = Mapping[str, tuple[int, ...]]
# How a lowering fails on operands or attributes that its format does not allow.
_ILL_FORMED = (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError, ConfigError)


@dataclass(frozen=True, slots=True)
class SourceNode:
    """A node as the file has it. An absent input or output has the empty name."""

    name: str
    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    details: Any


class Importer(ABC):
    format: ClassVar[str]

    def __init__(self, program: Program) -> None:
        self.program = program
        # None: the tensor exists, but its shape cannot be known.
        self.values: dict[str, Value | None] = {}
        self.booleans: set[str] = set()

    @abstractmethod
    def read(self, shapes: Shapes) -> Model: ...

    @abstractmethod
    def lower(self, builder: Builder, node: SourceNode) -> Sequence[Value]:
        """One value for each of the node's outputs."""

    @abstractmethod
    def declared_outputs(self, node: SourceNode, unmapped: bool) -> Mapping[str, Tensor]:
        """What is known of the outputs of a node that is ill formed, or only has no mapping."""

    def inputs_of(self, node: SourceNode) -> list[Value | None]:
        for name in node.inputs:
            if name and self.values[name] is None:
                message = f"Not checked: the shape of {name[:200]!r} is unknown, as an earlier node was refused."
                raise RefusedNodeError(Finding(NOT_CHECKED, message, "/operators"))
        return [self.values[name] if name else None for name in node.inputs]

    def lowered(self, sources: Sequence[SourceNode], inputs: Sequence[str], outputs: Sequence[str]) -> Model:
        """`values` must hold the inputs and the constants by now."""
        sources = self._ordered(sources)
        results = set(outputs)
        nodes = tuple(self._node(position, source, results) for position, source in enumerate(sources))
        for name in outputs:
            if name not in self.values:
                raise ModelError(f"nothing computes the model's output {name!r}")
        written = [name for source in sources for name in source.outputs if name]
        read = {name for source in sources for name in source.inputs}
        ends = [*outputs, *(name for name in written if name not in read)]
        ends += [name for node, source in zip(nodes, sources, strict=True) if node.refusals for name in source.inputs]
        tensors = {name: value for name in (*inputs, *outputs, *written) if (value := self.values[name])}
        end_values = tuple(value for name in ends if (value := self.values.get(name)))
        booleans = frozenset(self.booleans)
        return Model(self.format, nodes, self.program, tensors, tuple(inputs), tuple(outputs), end_values, booleans)

    def _node(self, position: int, source: SourceNode, model_outputs: set[str]) -> Node:
        try:
            results = self.lower(Builder(self.program, position), source)
            if len(results) < len(source.outputs):
                raise ValueError(f"it has {len(source.outputs)} outputs, but gives {len(results)}")
            named = {name: value for name, value in zip(source.outputs, results, strict=False) if name}
            require_expressible(value.tensor for name, value in named.items() if name in model_outputs)
            self.values.update(named)
            return Node(source.name, source.op)
        except RefusedNodeError as refusal:
            findings = refusal.findings
        except _ILL_FORMED as error:
            problem = (
                f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0].rstrip(".")
            )
            findings = (Finding("ill-formed", f"This {source.op} is ill formed: {problem}.", "/operators"),)
        declared = self.declared_outputs(source, findings[0].rule == NO_MAPPING)
        for name in filter(None, source.outputs):
            self.values[name] = self.program.value(declared[name]) if name in declared else None
        return Node(source.name, source.op, findings)

    def _ordered(self, nodes: Sequence[SourceNode]) -> list[SourceNode]:
        """The file's order, unless it has a node before one that it reads from."""
        writers: dict[str, int] = {}
        for position, node in enumerate(nodes):
            self.program.charge(OPERAND_BYTES * len(node.outputs))
            for name in filter(None, node.outputs):
                if name in writers or name in self.values:
                    raise ModelError(f"node {node.name!r} writes {name!r}, which already has a value")
                writers[name] = position
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for position, node in enumerate(nodes):
            for name in filter(None, node.inputs):
                if name not in writers and name not in self.values:
                    raise ModelError(f"node {node.name!r} reads {name!r}, which nothing gives a value")
            sorter.add(position, *(writers[name] for name in node.inputs if name in writers))
        try:
            sorter.prepare()
        except CycleError as error:
            raise ModelError(f"the graph has a cycle through node {nodes[error.args[1][0]].name!r}") from None
        ready: list[int] = []
        order = []
        while sorter.is_active():
            for position in sorter.get_ready():
                heapq.heappush(ready, position)
            order.append(heapq.heappop(ready))
            sorter.done(order[-1])
        return [nodes[position] for position in order]


def require_few_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise ModelError(f"the model has {count} nodes; the limit is {MAX_NODES}")


def require_known_inputs(shapes: Shapes, inputs: Sequence[str]) -> None:
    for name in shapes:
        if name not in inputs:
            raise ModelError(f"a shape is given for an {unknown('input', name, inputs)}")


def checked_shape(name: str, sizes: Sequence[int]) -> tuple[int, ...]:
    if len(sizes) > MAX_RANK:
        raise ModelError(f"tensor {name!r} has {len(sizes)} dimensions; the limit is {MAX_RANK}")
    if not all(0 <= size <= MAX_DIMENSION for size in sizes):
        raise ModelError(f"tensor {name!r} has the impossible shape {list(sizes)}")
    return tuple(sizes)
