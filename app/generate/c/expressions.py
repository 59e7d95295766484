"""Renders a typed tree as a C expression. C has no lambdas, so each let, loop and built list becomes a function."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from opmatrix.generate.c.definitions import OWN_NAME, function_text
from opmatrix.generate.c.memory import FOLDS, cells_taken, is_written_out
from opmatrix.generate.c.names import Names
from opmatrix.generate.c.vocabulary import Vocabulary
from opmatrix.matrix import tree
from opmatrix.matrix.model import Operator
from opmatrix.matrix.tree import BOOL, INT, INTS, STRING, TENSOR, Expr
from opmatrix.validation.source import Code, Precedence, Renderer

# What the functions written here name, besides the matrix's own names.
OWN_NAMES = ("at", "call", "count", "is_kept", "items", "made", "mark", "source", "total", "value")

_FIELDS = {
    "dtype": "{0}->dtype",
    "lowest": "$lowest[{0}->dtype]",
    "highest": "$highest[{0}->dtype]",
    "bits": "(int64_t)$bits[{0}->dtype]",
    "shape": "{shaped}->shape",
    "rank": "(int64_t){shaped}->shape.count",
    "trimmed_rank": "$trimmed_rank({shaped})",
    "size": "$element_count({shaped})",
    "static": "$has_shape({0})",
    "values": "{valued}->values",
    "scale": "$first_scale({0})",
    "scales": "$all_scales(call, {0})",
    "scale_count": "(int64_t){0}->scale_count",
    "zero_point": "$first_zero_point({0})",
    "zero_points": "$all_zero_points({0})",
    "axis": "$channel_axis({shaped})",
    "constant": "(({0}->flags & $CONSTANT) != 0)",
    "has_shape": "$has_shape({0})",
    "has_values": "$has_values({0})",
    **{name: f"$fact(call, {{0}}->{name})" for name in tree.VALUE_FACTS},
    **{f"has_{name}": f"({{0}}->{name} != NULL)" for name in tree.VALUE_FACTS},
}
_OPERATORS = {"/": "divide", "//": "floor_divide", "%": "modulo"}
_SIGNS = {"and": "&&", "or": "||"}
_WORD = re.compile(r'"(?:\\.|[^"\\])*"|/\*.*?\*/|(?:->|[.$])?\w+')


@dataclass(frozen=True)
class CRenderer(Renderer):
    """Renders for one operator. `scope` has the declaration of each C name that a new function may be passed.

    `subject` is the code for `tensor`, `given` holds the optional names that are known to be present, and `loops` the
    C names of the enclosing loops' variables.
    """

    header: Vocabulary
    operator: Operator
    local: Names
    scope: Mapping[str, str]
    subject: str = ""
    given: Sequence[str] = ()
    loops: Sequence[tuple[str, str]] = ()

    def inferred(self, output: str) -> str:
        """The pointer to a completed output."""
        return self.local(f"inferred_{output}", "inferred")

    def presence(self, name: str) -> str:
        """An output is there if the caller asks for it."""
        if name in self.operator.attrs:
            return f"({self.local(name)} != NULL)"
        return f"({self.local(name)} != &$absent)" if self._is_output(name) else f"$is_present({self.local(name)})"

    def operand(self, name: str, variadic: bool) -> str:
        if not self._is_output(name):
            return self.local(name)
        return f"(*{self.inferred(name)})" if variadic else self.inferred(name)

    def lifted(self, hint: str, result: str, body: Sequence[str]) -> str:
        """The call of a function with this body, which takes the names that it reads."""
        words = names_in("\n".join(body))
        passed = [name for name in self.scope if name in words]
        text = function_text(result, OWN_NAME, [self.scope[name] for name in passed], body)
        return f"{self.header.shared(hint, text)}({', '.join(passed)})"

    def render(self, node: Expr) -> Code:
        match node:
            case tree.Unary(operator="-"):
                return f"-{self(node.operand, Precedence.ATOM)}", Precedence.SIGN
            case tree.Unary():
                return f"!{self(node.operand, Precedence.ATOM)}", Precedence.NOT
            case tree.Literal() if node.type != STRING:
                code = self.header.initializer(node.type, node.value)
                return code, Precedence.SIGN if code.startswith("-") else Precedence.ATOM
            case tree.Binary():
                return self._binary(node)
            case tree.Conditional():
                branches = f"{self(node.then, Precedence.OR)} : {self(node.otherwise)}"
                return f"{self(node.condition, Precedence.OR)} ? {branches}", Precedence.CONDITIONAL
        return self._atom(node), Precedence.ATOM

    def _is_output(self, name: str) -> bool:
        return any(output.name == name for output in self.operator.outputs)

    def _of(self, type_: tree.Type, function: str, *arguments: str) -> str:
        return f"${self.header.type_name(type_)}_{function}({', '.join(arguments)})"

    def _binary(self, node: tree.Binary) -> Code:
        left, right, sign = node.left, node.right, node.operator
        if sign == "not in" or (sign == "!=" and _is_view(left.type)):
            return self.render(tree.Unary(BOOL, "not", replace(node, operator="==" if sign == "!=" else "in")))
        if sign == "in":
            return self._membership(left, right)
        if sign == "==" and _is_view(left.type):
            return self._of(left.type, "equal", self(left), self(right)), Precedence.ATOM
        if sign in _OPERATORS or node.type == INTS:
            return f"${_OPERATORS.get(sign, 'joined')}(call, {self(left)}, {self(right)})", Precedence.ATOM
        if node.type == INT and _is_plain_int(left) and _is_plain_int(right):
            node = replace(node, left=tree.Apply(INT, "to_int", (left,)))
        return self.infix(node, _SIGNS.get(sign, sign))

    def _membership(self, value: Expr, options: Expr) -> Code:
        listed = options.body if tree.is_type_set(options) else options
        if (
            not isinstance(listed, tree.ListOf)
            or not listed.items
            or not is_written_out(listed)
            or value.type == STRING
        ):
            return f"{self._of(options.type, 'count', self(options), self(value))} > 0", Precedence.COMPARISON
        test = " || ".join(f"value == {self(item)}" for item in listed.items)
        text = function_text("bool", OWN_NAME, [self.header.declaration(value.type, "value")], [f"return {test};"])
        hint = f"is_{options.name.lower()}" if tree.is_type_set(options) else "is_one_of"
        return f"{self.header.shared(hint, text)}({self(value)})", Precedence.ATOM

    def _atom(self, node: Expr) -> str:
        match node:
            case tree.Literal():
                return self._constant(node.type, node.value)
            case tree.Variable():
                return dict(self.loops).get(node.name, self.subject)
            case tree.Reference():
                return self._reference(node)
            case tree.Named() | tree.Part():
                hint = node.name.lower() if isinstance(node, tree.Named) else f"{node.owner.name}_{node.name}"
                body = replace(self, given=(), loops=())(node.body)
                return self.lifted(hint, self.header.c_type(node.type), [f"return {body};"])
            case tree.Field():
                tensor, may_lack = self(node.tensor), self.operator.is_symbolic
                known = {how: f"${how}(call, {tensor})" if may_lack else tensor for how in ("shaped", "valued")}
                return _FIELDS[node.name].format(tensor, **known)
            case tree.Item(items=tree.Field(name="scales", tensor=owner)):
                return f"$indexed_scale(call, {self(owner)}, {self(node.index)})"
            case tree.Item():
                return self._of(node.items.type, "at", "call", self(node.items), self(node.index))
            case tree.Slice():
                bounds = self(node.start) if node.start else "0", self(node.stop) if node.stop else "INT64_MAX"
                return self._of(node.type, "slice", self(node.items), *bounds)
            case tree.ListOf() if is_written_out(node):
                return self._constant(
                    node.type, tuple(each.value for each in node.items if isinstance(each, tree.Literal))
                )
            case tree.ListOf():
                filling = [f"items[made.count++] = {self(item)};" for item in node.items]
                return self._built(node.type, str(len(filling)), [], filling)
            case tree.Apply():
                return self._call(node)
        assert isinstance(node, tree.Comprehension), "render() takes every other kind"
        start, loop = self._loop(node, "items[made.count++] = {};")
        return self._built(node.type, "count", start, loop)

    def _constant(self, type_: tree.Type, value: object) -> str:
        initializer = self.header.initializer(type_, value)
        return self.header.shared("constant", f"static const {self.header.c_type(type_)} {OWN_NAME} = {initializer};")

    def _reference(self, node: tree.Reference) -> str:
        name = self.operand(node.name, node.type == tree.TENSORS)
        if not node.optional:
            return name
        if node.type == TENSOR:
            return name if node.name in self.given else f"$given(call, {name}, {self.presence(node.name)})"
        if node.name in self.given:
            return f"(*{name})"
        return f"({name} ? *{name} : {self._of(node.type, 'undefined', 'call')})"

    def _call(self, node: tree.Apply) -> str:
        match node.function, node.arguments:
            case "present", (tree.Reference(name=name),):
                return self.presence(name)
            case "capable", (tree.Literal(value=str(name)),):
                return f"$is_capable(call, {self.header.capability(name)})"
            case "settled", (condition, _):
                # A shape here is known whole or not at all, so no condition meets a symbol.
                return self(condition, Precedence.ATOM)
            case "lenient", (condition, otherwise, is_reached):
                body = [
                    f"const bool is_kept = {self(is_reached, Precedence.NOT)} || call->undefined;",
                    f"const bool value = {self(condition)};",
                    f"return is_kept || !$was_undefined(call) ? value : {self(otherwise)};",
                ]
                return self.lifted("lenient", "bool", body)
            case "to_float" | "to_int", (value,):
                return f"({self.header.c_type(node.type)})({self(value)})"
            case "len", (items,):
                match items:
                    case tree.Field(name="scales"):
                        return self(replace(items, type=INT, name="scale_count"))
                    case tree.Apply(function="range"):
                        return f"(int64_t)$range_length(call, {self.listed(items.arguments)})"
                return f"(int64_t){self(items, Precedence.ATOM)}.count"
            case function, (items,) if function in FOLDS:
                return self._fold(node, items)
            case "abs" | "min" | "max", arguments:
                return self._of(node.type, node.function, self.listed(arguments))
            case "count", arguments:
                return self._of(arguments[0].type, "count", self.listed(arguments))
            case "broadcast", arguments:
                return f"$broadcast(call, {self.listed(arguments)}, {str(bool(self.operator.sizes)).lower()})"
        is_partial = node.function.startswith("checked_") or tree.FUNCTIONS[node.function].partial
        return f"${node.function}({'call, ' * is_partial}{self.listed(node.arguments)})"

    def _fold(self, node: tree.Apply, items: Expr) -> str:
        """These build no list, and all() and any() stop as early as Python's do."""
        if not isinstance(items, tree.Comprehension):
            item = tree.Variable(node.type, "item")
            items = tree.Comprehension(items.type, item, item, items, None)
        result, name = self.header.c_type(node.type), self.header.type_name(node.type)
        before, turn, end = {
            "all": ([], "if (!({})) return false;", "true"),
            "any": ([], "if ({}) return true;", "false"),
            "sum": (["int64_t total = 0;"], "total += {};", "total"),
        }.get(node.function) or (
            [f"{result} total = 0, value;", "bool made = false;"],
            f"value = {{}}, total = made ? ${name}_{node.function}(total, value) : value, made = true;",
            f"made ? total : ${name}_undefined(call)",
        )
        start, loop = self._loop(items, turn)
        return self.lifted(node.function, result, [*start, *before, *loop, f"return {end};"])

    def _loop(self, node: tree.Comprehension, turn: str) -> tuple[list[str], list[str]]:
        """The lines that find `count`, and the loop, in which `turn` is a format of the element."""
        source, variable = node.source, node.variable
        match source:
            case tree.Field(name="scales"):
                start = [f"const $tensor *source = {self(source.tensor)};", "const size_t count = source->scale_count;"]
                item = "$scale_at(source, at)"
            case tree.Apply(function="range"):
                start, item = (
                    [f"const size_t count = $range_length(call, {self.listed(source.arguments)});"],
                    "(int64_t)at",
                )
            case _:
                held = self.header.declaration(source.type, "source")
                start = [f"const {held} = {self(source)};", "const size_t count = source.count;"]
                item = "&" * (variable.type == TENSOR) + "source.items[at]"
        name = self.local(variable.name, ("loop", len(self.loops)))
        declared = self.header.declaration(variable.type, name)
        inner = replace(self, scope={**self.scope, name: declared}, loops=(*self.loops, (variable.name, name)))
        step = (f"if ({inner(node.condition)}) " if node.condition else "") + turn.format(inner(node.element))
        lines = [f"{declared} = {item};"] * (name in names_in(step)) + [step]
        if cells_taken(node.condition, node.element) and not node.element.type.item:
            lines = ["const size_t mark = call->used;", *lines, "call->used = mark;"]
        return start, ["for (size_t at = 0; at < count; ++at) {", *(f"    {line}" for line in lines), "}"]

    def _built(self, type_: tree.Type, count: str, start: Sequence[str], filling: Sequence[str]) -> str:
        item, result = self.header.c_type(type_.item or INT), self.header.c_type(type_)
        allocation = [
            f"{item} *items = ({item} *)$allocate(call, {count}, sizeof *items);",
            f"{result} made = {{items, 0}};",
            "if (!items) return made;",
        ]
        return self.lifted("list", result, [*start, *allocation, *filling, "return made;"])


def names_in(code: str) -> set[str]:
    """A member, and a word of a text or of a comment, is not among them."""
    return set(_WORD.findall(code))


def _is_view(type_: tree.Type) -> bool:
    return bool(type_.item) or type_ == STRING


def _is_plain_int(node: Expr) -> bool:
    """Whether C may give the expression the type `int`, in which arithmetic has only 32 bits, or 16."""
    match node:
        case tree.Conditional():
            return _is_plain_int(node.then) and _is_plain_int(node.otherwise)
        case tree.Unary():
            return _is_plain_int(node.operand)
    return isinstance(node, tree.Literal)
