"""Renders a typed tree as a C++ expression over the functions of cpp_language.hpp."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from opmatrix.generate.cpp_names import HeaderNames, Names, string_literal
from opmatrix.matrix import tree
from opmatrix.matrix.bounds import MAX_INTEGER
from opmatrix.matrix.tree import INT, INTS, Expr
from opmatrix.validation.source import Code, Precedence, Renderer

_TYPES = {
    INT: "Int", tree.FLOAT: "double", tree.BOOL: "bool", tree.CHOICE: "Choice", tree.DTYPE: "DataType",
    tree.TENSOR: "Tensor", INTS: "Ints", tree.STRING: "std::string_view", tree.OPAQUE: "std::string_view",
}  # fmt: skip
_FIELDS = {
    "dtype": "{0}.dtype",
    "lowest": "lowest({0})",
    "highest": "highest({0})",
    "bits": "bits_of({0})",
    "shape": "{shaped}.shape",
    "rank": "{shaped}.shape.size()",
    "trimmed_rank": "trimmed_rank({shaped})",
    "size": "element_count({shaped})",
    "static": "{0}.has_shape",
    "values": "{valued}.values",
    "scale": "first_scale({0})",
    "scales": "scales_of({0})",
    "scale_count": "{0}.scale.size()",
    "zero_point": "first_zero_point({0})",
    "zero_points": "zero_points_of({0})",
    "axis": "channel_axis({shaped})",
    "constant": "{0}.constant",
    "has_shape": "{0}.has_shape",
    "has_values": "holds_values({0})",
    **{name: f"check.given({{0}}.{name})" for name in tree.VALUE_FACTS},
    **{f"has_{name}": f"present({{0}}.{name})" for name in tree.VALUE_FACTS},
}
_FUNCTIONS = {
    "abs": "magnitude", "min": "lesser", "max": "greater", "count": "occurrences", "to_float": "static_cast<double>",
    "checked_add": "check.add", "checked_subtract": "check.subtract", "checked_multiply": "check.multiply",
    "checked_sum": "check.checked_sum", "/": "check.divide", "//": "check.floor_divide", "%": "check.modulo",
    "checked_power": "check.power", "checked_shift": "check.shift", "checked_and": "check.common_bits",
    "checked_real_power": "check.real_power", "capable": "capabilities.has",
    **{name: f"check.{name}" for name, function in tree.FUNCTIONS.items() if function.partial},
}  # fmt: skip
_SIGNS = {"and": "&&", "or": "||"}


def cpp_type(type_: tree.Type) -> str:
    return _TYPES.get(type_) or f"List<{cpp_type(type_.item or INT)}>"


def cpp_value(value: object, header: HeaderNames, type_: tree.Type = tree.CHOICE) -> str:
    """A number, a truth value, a text, or a tuple of such. `type_` says what a text is."""
    if isinstance(value, tuple):
        return f"{{{', '.join(cpp_value(item, header, type_.item or type_) for item in value)}}}"
    if not isinstance(value, str):
        return repr(max(value, -MAX_INTEGER) if isinstance(value, int) else value).lower()
    if type_ == tree.STRING:
        return f"std::string_view({string_literal(value)}, {len(value.encode())})"
    return header.choice(value) if type_ == tree.CHOICE else header.data_type(value)


def prelude(name: str) -> str:
    return (Path(__file__).parent / f"cpp_{name}.hpp").read_text(encoding="utf-8")


@cache
def prelude_functions() -> frozenset[str]:
    """The free functions that a generated body calls, which its own names must not hide."""
    text = prelude("language") + prelude("checker")
    return frozenset(re.findall(r"^(?!template|struct|class)[a-zA-Z][^(\n]* ([a-z_]+)\(", text, re.MULTILINE))


@dataclass(frozen=True)
class CppRenderer(Renderer):
    """Renders for one function. `definitions` gathers the lambdas that stand for its lets and named axes, each after
    those that it calls. `subject` is the code for `tensor`; `given` holds the optional names known to be present."""

    header: HeaderNames
    local: Names
    outputs: Collection[str]
    definitions: dict[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    subject: str = ""
    given: Collection[str] = ()
    sizes: Collection[str] = ()

    def presence(self, name: str) -> str:
        """An output is there if the caller asks for it."""
        self.used.add(name)
        return f"present({self.local(name)})"

    def operand(self, name: str) -> str:
        self.used.add(name)
        return f"result.{self.local(name)}" if name in self.outputs else self.local(name)

    def render(self, node: Expr) -> Code:
        match node:
            case tree.Unary():
                return f"{'-' if node.operator == '-' else '!'}{self(node.operand, Precedence.ATOM)}", Precedence.SIGN
            case tree.Literal(value=int() | float() as value):
                code = cpp_value(value, self.header)
                return code, Precedence.SIGN if code.startswith("-") else Precedence.ATOM
            case tree.Binary():
                return self._binary(node)
            case tree.Conditional():
                branches = f"{self(node.then, Precedence.OR)} : {self(node.otherwise)}"
                return f"{self(node.condition, Precedence.OR)} ? {branches}", Precedence.CONDITIONAL
            case tree.Reference(optional=True) if node.type != tree.TENSOR and node.name in self.given:
                return f"*{self.operand(node.name)}", Precedence.SIGN
        return self._atom(node), Precedence.ATOM

    def _binary(self, node: tree.Binary) -> Code:
        left, right = node.left, node.right
        if node.operator == "not in":
            return self.render(tree.Unary(node.type, "not", replace(node, operator="in")))
        if node.operator == "in":
            if tree.is_type_set(right):
                return f"is_{right.name}({self(left)})", Precedence.ATOM
            if isinstance(right, tree.ListOf):
                return f"is_one_of({self.listed([left, *right.items])})", Precedence.ATOM
            return f"occurrences({self(right)}, {self(left)}) > 0", Precedence.COMPARISON
        if node.operator in _FUNCTIONS or node.type == INTS:
            return f"{_FUNCTIONS.get(node.operator, 'joined')}({self(left)}, {self(right)})", Precedence.ATOM
        if node.type == INT and _is_plain_int(left) and _is_plain_int(right):
            node = replace(node, left=tree.Apply(INT, "Int", (left,)))
        return self.infix(node, _SIGNS.get(node.operator, node.operator))

    def _atom(self, node: Expr) -> str:
        match node:
            case tree.Literal(value=str(value)):
                return cpp_value(value, self.header, node.type)
            case tree.Variable():
                return self.subject if node == tree.EACH_TENSOR else self.local(node.name, "loop")
            case tree.Reference():
                name = self.operand(node.name)
                if not node.optional or node.name in self.given:
                    return name
                return f"check.given({name}{f', {self.presence(node.name)}' * (node.name in self.outputs)})"
            case tree.Named():
                return self(node.body) if tree.is_type_set(node) else self._defined(node.name, node.name, node)
            case tree.Part():
                return self._defined(f"{node.owner.name}_{node.name}", (node.owner.name, node.name), node)
            case tree.Field():
                tensor, may_lack = self(node.tensor), "symbolic" in self.sizes
                known = {how: f"check.{how}({tensor})" if may_lack else tensor for how in ("shaped", "valued")}
                return _FIELDS[node.name].format(tensor, **known)
            case tree.Item():
                return f"check.at({self(node.items)}, {self(node.index)})"
            case tree.Slice():
                bounds = [node.start or tree.Literal(INT, 0), *filter(None, [node.stop])]
                return f"slice({self.listed([node.items, *bounds])})"
            case tree.ListOf():
                return f"{cpp_type(node.type)}{{{self.listed(node.items)}}}"
            case tree.Apply():
                return self._call(node)
        assert isinstance(node, tree.Comprehension), "render() takes every other kind"
        lambdas = [self._lambda(node.variable, part) for part in (node.element, node.condition) if part]
        return f"collect({', '.join([self(node.source), *lambdas])})"

    def _call(self, node: tree.Apply) -> str:
        match node.function, node.arguments:
            case "present", (tree.Reference(name=name),):
                return self.presence(name)
            case "settled", (condition, _):
                # A shape here is known whole or not at all, so no condition meets a symbol.
                return self(condition, Precedence.ATOM)
            case "lenient", (condition, *rest):
                return f"check.lenient([&]() -> bool {{ return {self(condition)}; }}, {self.listed(rest)})"
            case "min" | "max", (items,):
                return f"check.extreme({self._items(items)}, {str(node.function == 'max').lower()})"
            case "abs" | "min" | "max", arguments if node.type == tree.FLOAT:
                return f"real_{_FUNCTIONS[node.function]}({self.listed(arguments)})"
            case "broadcast", arguments if self.sizes:
                return f"broadcast_sizes({self.listed(arguments)})"
            case "len", (items,):
                return f"{self(items, Precedence.ATOM)}.size()"
            case "all" | "any" | "sum", (tree.Comprehension() as loop,):
                # These build no list, and all() and any() stop as early as Python's do.
                term = loop.element
                if loop.condition:
                    neutral = tree.Literal(term.type, 0 if node.function == "sum" else node.function == "all")
                    term = tree.Conditional(term.type, loop.condition, term, neutral)
                function = "sum" if node.function == "sum" else f"{node.function}_of"
                source = self(loop.source) if node.function == "sum" else self._items(loop.source)
                return f"{function}({source}, {self._lambda(loop.variable, term)})"
            case "all" | "any", (items,):
                return f"{node.function}_of({self(items)}, [](bool item) {{ return item; }})"
        return f"{_FUNCTIONS.get(node.function, node.function)}({self.listed(node.arguments)})"

    def _items(self, node: Expr) -> str:
        """A list that is only read through, for which scales need no copy."""
        return f"{self(node.tensor)}.scale" if isinstance(node, tree.Field) and node.name == "scales" else self(node)

    def _lambda(self, variable: tree.Variable, body: Expr) -> str:
        kind = cpp_type(variable.type)
        parameter = f"const {kind}&" if variable.type.item or variable.type == tree.TENSOR else kind
        if variable in tree.walk(body):
            parameter = f"{'[[maybe_unused]] ' * _is_hidden(variable, body)}{parameter} {self(variable)}"
        return f"[&]({parameter}) -> {cpp_type(body.type)} {{ return {self(body)}; }}"

    def _defined(self, wanted: str, thing: object, node: tree.Named | tree.Part) -> str:
        name = self.local(wanted, ("definition", thing))
        if name not in self.definitions:
            body = replace(self, given=())(node.body)
            self.definitions[name] = f"const auto {name} = [&]() -> {cpp_type(node.type)} {{ return {body}; }};"
        return f"{name}()"


def _is_hidden(variable: tree.Variable, body: Expr) -> bool:
    return any(isinstance(node, tree.Comprehension) and node.variable == variable for node in tree.walk(body))


def _is_plain_int(node: Expr) -> bool:
    """Whether C++ may give the expression the type `int`, in which arithmetic has only 32 bits."""
    match node:
        case tree.Conditional():
            return _is_plain_int(node.then) and _is_plain_int(node.otherwise)
        case tree.Unary():
            return _is_plain_int(node.operand)
    return isinstance(node, tree.Literal)
