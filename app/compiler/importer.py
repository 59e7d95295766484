"""What lowering either format comes to: each node on its own, so that one's failure spoils no other."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from opmatrix.check.report import NO_MAPPING, NOT_CHECKED, UNCHECKED
from opmatrix.compiler.assumed_sizes import Assumed, other_shapes
from opmatrix.compiler.builder import Builder, RefusedNodeError, require_expressible
from opmatrix.compiler.operation import Value, type_name
from opmatrix.compiler.program import Program
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileNode
from opmatrix.formats.reading import Shapes
from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_RANK
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.verdict import Finding

# How a lowering fails on operands or attributes that its format does not allow.
_ILL_FORMED = (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError, ConfigError)
_ATTEMPTS_FOR_A_NODE, _ATTEMPTS_IN_A_GRAPH = 64, 4096


class Lowered(NamedTuple):
    """`refusals` say, for each node, why it has no operations if it could not be lowered.

    `tensors` has the inputs and every node's outputs, by the file's names, where their shapes are known.
    `ends` are the values that no operation accounts for: outputs, unread tensors, and what refused nodes read.
    """

    source: FileGraph
    refusals: Sequence[Sequence[Finding]]
    program: Program
    tensors: Mapping[str, Value]
    ends: Sequence[Value]
    booleans: frozenset[str]


class Importer(ABC):
    def __init__(self, graph: FileGraph, program: Program) -> None:
        self.graph, self.program = graph, program
        self.booleans = {name for name, tensor in graph.tensors.items() if tensor.dtype == "bool"}
        # None: the tensor exists, but its shape cannot be known.
        self.values: dict[str, Value | None] = {
            name: program.constant(tensor.data) for name, tensor in graph.tensors.items() if tensor.data is not None
        }
        for name, tensor in graph.tensors.items():
            if tensor.form == "external":
                sizes: Any = tensor.shape
                self.values[name] = program.missing(name, Tensor(type_name(tensor.dtype), sizes))

    @abstractmethod
    def given(self, shapes: Shapes) -> Mapping[str, Tensor]:
        """The tensors that have a value before any node runs, and are no constants."""

    @abstractmethod
    def lower(self, builder: Builder, node: FileNode) -> Sequence[Value]:
        """One value for each of the node's outputs."""

    @abstractmethod
    def declared_outputs(self, node: FileNode, unmapped: bool) -> Mapping[str, Tensor]:
        """What is known of the outputs of a node that is ill formed, or only has no mapping."""

    def inputs_of(self, node: FileNode) -> list[Value | None]:
        inputs: list[Value | None] = []
        for name in node.inputs:
            inputs.append(value := self.values[name] if name else None)
            if value is None and name:
                message = f"Not checked: nothing is known of {name[:200]!r}, as an earlier node was refused."
                raise RefusedNodeError(Finding(NOT_CHECKED, message, "/operators"))
        return inputs

    def lowered(self, shapes: Shapes, assumed: Mapping[str, Assumed]) -> Lowered:
        """`assumed` stands in for what cannot be known of the outputs of a node that is refused."""
        self._assumed, self._attempts_left = assumed, _ATTEMPTS_IN_A_GRAPH
        self._replaced: list[Value] = []
        self.values |= {name: self.program.value(tensor) for name, tensor in self.given(shapes).items()}
        nodes, outputs, results = self.graph.nodes, self.graph.outputs, set(self.graph.outputs)
        refusals = [self._refusals(position, node, results) for position, node in enumerate(nodes)]
        for name in outputs:
            if name not in self.values:
                raise ModelError(f"nothing computes the model's output {name!r}")
        written = [name for node in nodes for name in node.outputs if name]
        read = {name for node in nodes for name in node.inputs}
        ends = [*outputs, *(name for name in written if name not in read)]
        ends += [name for node, refused in zip(nodes, refusals, strict=True) if refused for name in node.inputs]
        tensors = {name: value for name in (*self.graph.inputs, *outputs, *written) if (value := self.values[name])}
        end_values = [value for name in ends if (value := self.values.get(name))] + self._replaced
        return Lowered(self.graph, refusals, self.program, tensors, end_values, frozenset(self.booleans))

    def _refusals(self, position: int, node: FileNode, model_outputs: set[str]) -> Sequence[Finding]:
        """Lowers the node, or says why not."""
        if not (findings := self._attempt(position, node, model_outputs)):
            return ()
        for name in node.inputs:
            if name and name not in self.values:
                raise ModelError(f"node {node.name!r} reads {name!r}, which nothing gives a value")
        if findings[0].rule not in (NO_MAPPING, *UNCHECKED) and self._fits_other_sizes(position, node, model_outputs):
            return ()
        declared = dict(self.declared_outputs(node, findings[0].rule == NO_MAPPING))
        for name in filter(None, node.outputs):
            if name not in declared and (assumed := self._assumed.get(name)):
                declared[name] = Tensor(type_name(assumed.dtype), assumed.shape)
                self.booleans.update([name] * (assumed.dtype == "bool"))
            self.values[name] = self.program.value(declared[name]) if name in declared else None
        return findings

    def _fits_other_sizes(self, position: int, node: FileNode, model_outputs: set[str]) -> bool:
        """Lowers the node if it was only the numbers assumed for its inputs that did not fit."""
        given = {name: value for name in node.inputs if (value := self.values.get(name))} if self._assumed else {}
        numbers = [each for each in node.attrs.values() if isinstance(each, int)]
        for value in given.values():
            if value.constant and value.dtype == "S64" and value.tensor.size <= MAX_RANK:
                numbers += self.program.data(value).ravel().tolist()
        numbers = [each for each in numbers if 1 < each <= MAX_DIMENSION][:MAX_RANK]
        choices = other_shapes({name: value.shape for name, value in given.items()}, self._assumed, numbers)
        for shapes in islice(choices, min(_ATTEMPTS_FOR_A_NODE, self._attempts_left)):
            self._attempts_left -= 1
            tensors = {name: replace(given[name].tensor, shape=shape) for name, shape in shapes.items()}
            self.values |= {name: self.program.value(tensor) for name, tensor in tensors.items()}
            fits = not self._attempt(position, node, model_outputs)
            self.values |= given
            if fits:
                self._replaced += given.values()
                return True
        return False

    def _attempt(self, position: int, node: FileNode, model_outputs: set[str]) -> Sequence[Finding]:
        try:
            results = self.lower(Builder(self.program, position), node)
            if len(results) < len(node.outputs):
                raise ValueError(f"it has {len(node.outputs)} outputs, but gives {len(results)}")
            if not model_outputs.isdisjoint(node.outputs):
                pairs = zip(node.outputs, results, strict=False)
                require_expressible(
                    value.tensor for name, value in pairs if name in model_outputs and value.tensor.size
                )
            for at, name in enumerate(node.outputs):
                if name:
                    self.values[name] = results[at]
            return ()
        except RefusedNodeError as refusal:
            return refusal.findings
        except _ILL_FORMED as error:
            said = f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0].rstrip(".")
            return (Finding("ill-formed", f"This {node.full_op} is ill formed: {said}.", "/operators"),)
