"""A model, once read: its nodes, and the operations that they lower to."""

from collections.abc import Mapping
from dataclasses import dataclass

from opmatrix.models.operation import Value
from opmatrix.models.program import Program
from opmatrix.validation.verdict import Finding


@dataclass(frozen=True, slots=True)
class Node:
    """`refusals` say why the node has no operations, if it could not be lowered."""

    name: str
    source_op: str
    refusals: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True)
class Model:
    """`tensors` has the inputs and every node's outputs, by the file's names, where their shapes are known.

    `ends` are the values that no operation accounts for: outputs, unread tensors, and what refused nodes read.
    `others` are the file's further graphs, each with a `name`. They are checked, and not run.
    """

    format: str
    nodes: tuple[Node, ...]
    program: Program
    tensors: Mapping[str, Value]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    ends: tuple[Value, ...]
    booleans: frozenset[str]
    name: str = ""
    others: tuple["Model", ...] = ()
