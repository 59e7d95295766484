"""Renders a typed tree as a Python expression over the names of python_prelude.

A matrix's own names never start with `_`, and each kind of name made here has a prefix of its own, so none collide.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from opmatrix.matrix import tree
from opmatrix.matrix.tree import Expr
from opmatrix.validation.source import Code, Precedence, Renderer

_FIELDS = {
    "dtype": "{0}.dtype",
    "lowest": "_LOWEST.get({0}.dtype, 0)",
    "highest": "_HIGHEST.get({0}.dtype, 0)",
    "shape": "{0}.shape",
    "rank": "_len({0}.shape)",
    "trimmed_rank": "_trimmed_rank({0})",
    "size": "_size({0}.shape)",
    "values": "({0}.data or ())",
    "scale": "_scale({0})",
    "greatest_scale": "_max(_scales({0}) or (0.0,))",
    "scale_count": "_len(_scales({0}))",
    "zero_point": "({0}.zero_point or 0)",
    "axis": "_axis({0})",
}
_CHECKED = {"checked_add": "+", "checked_subtract": "-", "checked_multiply": "*"}


@dataclass(frozen=True)
class PythonRenderer(Renderer):
    """`subject` is the code for `tensor`. `given` holds the optional names that are known to be present, and
    `decided` the conditions that an enclosing `if` has tested. `counted` are the tensors whose scales are counted."""

    outputs: Collection[str]
    counted: Collection[str] = ()
    subject: str = ""
    given: Collection[str] = ()
    decided: Mapping[Expr, bool] = field(default_factory=dict)

    def render(self, node: Expr) -> Code:
        match node:
            case tree.Named() | tree.Part():
                return self.render(node.body)
            case tree.Apply(function="present", arguments=(tree.Reference(name=name),)):
                return f"{name} is not None", Precedence.COMPARISON
            case tree.Unary(operand=tree.Apply(function="present", arguments=(tree.Reference(name=name),))):
                return f"{name} is None", Precedence.COMPARISON
            case tree.Unary(operator="not"):
                return f"not {self(node.operand, Precedence.ATOM)}", Precedence.NOT
            case tree.Unary():
                return f"-{self(node.operand, Precedence.ATOM)}", Precedence.SIGN
            case tree.Binary(operator="in" | "not in", right=right) if tree.is_type_set(right):
                return f"{self(node.left)} {node.operator} {type_set_name(right.name)}", Precedence.COMPARISON
            case tree.Binary():
                return self.infix(node, node.operator)
            case tree.Conditional() if node.condition in self.decided:
                return self.render(node.then if self.decided[node.condition] else node.otherwise)
            case tree.Conditional():
                then, condition = self(node.then, Precedence.OR), self(node.condition, Precedence.OR)
                return f"{then} if {condition} else {self(node.otherwise)}", Precedence.CONDITIONAL
        return self._atom(node), Precedence.ATOM

    def _atom(self, node: Expr) -> str:
        match node:
            case tree.Literal():
                return repr(node.value)
            case tree.Variable():
                # The prefix keeps a variable from capturing a name inside a `let` that is expanded in its loop.
                return self.subject if node == tree.EACH_TENSOR else f"_each_{node.name}"
            case tree.Reference():
                if node.name in self.outputs:
                    return completed_name(node.name)
                return f"_given({node.name})" if node.optional and node.name not in self.given else node.name
            case tree.Field(name="scale_count") if self(node.tensor) in self.counted:
                return scale_count_name(self(node.tensor))
            case tree.Field():
                return _FIELDS[node.name].format(self(node.tensor))
            case tree.Item():
                return f"{self(node.items, Precedence.ATOM)}[{self(node.index)}]"
            case tree.Slice():
                start, stop = (self(bound) if bound else "" for bound in (node.start, node.stop))
                return f"{self(node.items, Precedence.ATOM)}[{start}:{stop}]"
            case tree.ListOf():
                return f"({self.listed(node.items)}{',' * (len(node.items) == 1)})"
            case tree.Apply(arguments=(left, right)) if node.function in _CHECKED:
                return f"_checked({self(tree.Binary(node.type, _CHECKED[node.function], left, right))})"
            case tree.Apply(function="all" | "any" | "sum", arguments=(tree.Comprehension() as loop,)):
                return f"_{node.function}({self._loop(loop)})"
            case tree.Apply():
                return f"_{node.function}({self.listed(node.arguments)})"
        assert isinstance(node, tree.Comprehension), "render() takes every other kind"
        return f"_tuple([{self._loop(node)}])"

    def _loop(self, node: tree.Comprehension) -> str:
        condition = f" if {self(node.condition, Precedence.OR)}" if node.condition else ""
        return f"{self(node.element)} for {self(node.variable)} in {self(node.source, Precedence.OR)}{condition}"


def completed_name(output: str) -> str:
    return f"_inferred_{output}"


def scale_count_name(tensor: str) -> str:
    return f"_scales_of_{tensor}"


def type_set_name(name: str) -> str:
    return f"_Types_{name}"
