"""What a rewrite is: an equivalence for one node, which knows no target."""

from collections.abc import Callable, Sequence
from enum import IntFlag
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from opmatrix.rewriting.values import Value

if TYPE_CHECKING:
    from opmatrix.rewriting.builder import Builder
    from opmatrix.rewriting.values import Node

_Function = TypeVar("_Function", bound=Callable[..., Value | Sequence[Value]])


class Effect(IntFlag):
    """How a result may differ. ROUNDING is that of floats, and STEP one step of a quantized result."""

    EXACT = 0
    ROUNDING = 1
    STEP = 2
    VALUES = 4
    INTERFACE = 8


class Rewrite(NamedTuple):
    """`function` builds the node's results anew, or raises UnfitError. With no `ops`, it is tried on every node.

    One that `joins` also does the work of nodes before its own, and is tried before those are touched.
    """

    name: str
    description: str
    ops: frozenset[str]
    function: Callable[..., Value | Sequence[Value]]
    arguments: tuple[Any, ...]
    joins: bool

    def build(self, builder: "Builder", node: "Node") -> Sequence[Value]:
        results = self.function(builder, node, *self.arguments)
        return [results] if isinstance(results, Value) else results


REWRITES: list[Rewrite] = []


def rewrite(
    description: str, ops: str = "", choices: Sequence[Any] = (), *, joins: bool = False
) -> Callable[[_Function], _Function]:
    """Registers the function under its own name, once for each of the `choices` of a third argument."""

    def register(function: _Function) -> _Function:
        name, listed = function.__name__.replace("_", "-"), frozenset(ops.split())
        for arguments in [(each,) for each in choices] or [()]:
            REWRITES.append(Rewrite(name, description, listed, function, arguments, joins))
        return function

    return register
