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
    "bits": "_BITS.get({0}.dtype, 0)",
    "shape": "{shape}",
    "rank": "_len({shape})",
    "trimmed_rank": "_trimmed_rank({shape})",
    "size": "_size({shape})",
    "static": "({0}.shape is not None)",
    "values": "({0}.data or ())",
    "scale": "_scale({0})",
    "scales": "_scales({0})",
    "scale_count": "_len(_scales({0}))",
    "zero_point": "({0}.zero_point or 0)",
    "zero_points": "_zero_points({0})",
    "axis": "_axis({0}, {shape})",
    "constant": "{0}.constant",
    **{name: f"_given({{0}}.{name})" for name in tree.VALUE_FACTS},
    **{f"has_{name}": f"({{0}}.{name} is not None)" for name in ("shape", *tree.VALUE_FACTS)},
    "has_values": "(_data({0}) is not None)",
}
_SYMBOLIC_FIELDS = {"rank": "_len(_given({0}.shape))", "values": "_given(_data({0}))", "static": "_is_static({0})"}
_CHECKED = {"checked_add": "+", "checked_subtract": "-", "checked_multiply": "*"}


@dataclass(frozen=True)
class PythonRenderer(Renderer):
    """`subject` is the code for `tensor`. `given` holds the optional names that are known to be present, and
    `decided` the conditions that an enclosing `if` has tested. `counted` are the tensors whose scales are counted.
    `sizes` and `is_sized` are the operator's, and `lists_zero_points` says that a tensor may have several."""

    outputs: Collection[str]
    counted: Collection[str] = ()
    subject: str = ""
    given: Collection[str] = ()
    decided: Mapping[Expr, bool] = field(default_factory=dict)
    sizes: Collection[str] = ()
    lists_zero_points: bool = False
    is_sized: bool = False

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
            case tree.Binary(operator="==" | "!=") if self.sizes and not self.is_sized and node.left.type == tree.INTS:
                same = f"_same_sizes({self(node.left)}, {self(node.right)})"
                return (same, Precedence.ATOM) if node.operator == "==" else (f"not {same}", Precedence.NOT)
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
                    completed, is_there = completed_name(node.name), node.name in self.given or not node.optional
                    return completed if is_there else f"_given(None if {node.name} is None else {completed})"
                return f"_given({node.name})" if node.optional and node.name not in self.given else node.name
            case tree.Field(name="scale_count") if self(node.tensor) in self.counted:
                return scale_count_name(self(node.tensor))
            case tree.Field(name="zero_point") if self.lists_zero_points:
                return f"_zero_points({self(node.tensor)})[0]"
            case tree.Field() if "symbolic" in self.sizes and (not self.is_sized or node.name == "values"):
                form, tensor = _SYMBOLIC_FIELDS.get(node.name, _FIELDS[node.name]), self(node.tensor)
                return form.format(tensor, shape=f"_sizes({tensor})")
            case tree.Field():
                return _FIELDS[node.name].format(tensor := self(node.tensor), shape=f"{tensor}.shape")
            case tree.Item():
                return f"{self(node.items, Precedence.ATOM)}[{self(node.index)}]"
            case tree.Slice():
                start, stop = (self(bound) if bound else "" for bound in (node.start, node.stop))
                return f"{self(node.items, Precedence.ATOM)}[{start}:{stop}]"
            case tree.ListOf():
                return f"({self.listed(node.items)}{',' * (len(node.items) == 1)})"
            case tree.Apply(arguments=(left, right)) if node.function in _CHECKED:
                return f"_checked({self(tree.Binary(node.type, _CHECKED[node.function], left, right))})"
            case tree.Apply(function="capable", arguments=(name,)):
                return f"(capabilities is None or {self(name)} in capabilities)"
            case tree.Apply(function="settled" | "lenient"):
                return f"_{node.function}(lambda: {self.listed(node.arguments)})"
            case tree.Apply(function="broadcast" | "broadcastable") if self.sizes:
                return f"_{node.function}_sizes({self.listed(node.arguments)})"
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
