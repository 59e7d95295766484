"""Parses and type-checks the rule language: a closed subset of Python's syntax that is never evaluated as written."""

import ast
import math
import re
import warnings
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field, replace

from opmatrix.matrix import tree
from opmatrix.matrix.bounds import constant
from opmatrix.matrix.step_counts import estimated_steps
from opmatrix.matrix.tree import BOOL, CHOICE, DTYPE, FIELDS, FLOAT, FUNCTIONS, INT, INTS, STRING, Expr, Type, list_of
from opmatrix.spelling import unknown

MAX_CHARACTERS = 2000
MAX_NODES = 2000
MAX_DEPTH = 40
MAX_LOOP_DEPTH = 2
MAX_STEPS = 1_000_000
MAX_LITERAL = 2**62

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.LShift: "<<", ast.BitAnd: "&",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.NotIn: "not in", ast.And: "and", ast.Or: "or",
}  # fmt: skip
_NUMBERS = (INT, FLOAT)
_NUMBER_LISTS = (INTS, tree.FLOATS)
_EQUATABLE = (BOOL, CHOICE, DTYPE, STRING, *_NUMBER_LISTS, tree.STRINGS)
_STRING = re.compile(r"[\w .,:/+-]{0,64}", re.ASCII)
_VARIABLE = re.compile(r"[a-z][a-z0-9_]*")


class ExpressionError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Scope:
    """What an expression may name. `parts` and `choices` are keyed by operand or attribute.

    `data_type` gives the type that some other name spells, if it does.
    """

    names: MutableMapping[str, Expr]
    parts: Mapping[str, Mapping[str, Expr]] = field(default_factory=dict)
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    data_type: Callable[[str], str | None] = lambda _: None

    def with_variable(self, variable: tree.Variable) -> "Scope":
        return replace(self, names=ChainMap({variable.name: variable}, self.names))


def parse(text: str, scope: Scope, expected: Type | None = None) -> Expr:
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"the expression is over the limit of {MAX_CHARACTERS} characters")
    if "#" in text:
        raise ExpressionError("an expression takes no comment; put it outside the quotes")
    try:
        with warnings.catch_warnings(action="ignore"):
            syntax = ast.parse(" ".join(text.split()), mode="eval").body
        _count_terms(node := _check(syntax, scope), 0, 0)
        if estimated_steps(node) > MAX_STEPS:
            raise ExpressionError(f"its loops can take more than the limit of {MAX_STEPS} steps")
        return _expect(node, expected, syntax) if expected else node
    except (SyntaxError, ValueError) as error:
        raise ExpressionError(f"cannot read the expression: {error.args[0]}") from None
    except (RecursionError, MemoryError):
        raise ExpressionError(f"the expression is nested deeper than {MAX_DEPTH} levels") from None


def _count_terms(node: Expr, depth: int, loops: int) -> int:
    loops += isinstance(node, tree.Comprehension)
    if depth > MAX_DEPTH or loops > MAX_LOOP_DEPTH:
        raise ExpressionError(f"the expression is nested deeper than {MAX_DEPTH} levels or {MAX_LOOP_DEPTH} loops")
    terms = 1
    for child in tree.children(node):
        if (terms := terms + _count_terms(child, depth + 1, loops)) > MAX_NODES:
            raise ExpressionError(f"the expression is over the limit of {MAX_NODES} terms, with each `let` expanded")
    return terms


def _expect(node: Expr, expected: Type, syntax: ast.expr) -> Expr:
    if node.type != expected:
        raise ExpressionError(f"expected {expected}, but `{ast.unparse(syntax)}` is {node.type}")
    return node


def _typed(syntax: ast.expr, scope: Scope, expected: Type) -> Expr:
    return _expect(_check(syntax, scope), expected, syntax)


def _list(syntax: ast.expr, scope: Scope) -> tuple[Expr, Type]:
    node = _check(syntax, scope)
    if node.type.item is None:
        raise ExpressionError(f"expected a list, but `{ast.unparse(syntax)}` is {node.type}")
    return node, node.type.item


def _check(syntax: ast.expr, scope: Scope) -> Expr:
    match syntax:
        case ast.Constant(value=bool(value)):
            return tree.Literal(BOOL, value)
        case ast.Constant(value=int(value)) if value <= MAX_LITERAL:
            return tree.Literal(INT, value)
        case ast.Constant(value=float(value)) if math.isfinite(value):
            return tree.Literal(FLOAT, value)
        case ast.Constant(value=str(value)):
            if any(value in choices for choices in scope.choices.values()):
                return tree.Literal(CHOICE, value)
            if not any(each.type in (STRING, tree.STRINGS) for each in scope.names.values()):
                raise ExpressionError(unknown("choice", value, [c for each in scope.choices.values() for c in each]))
            return _string(value)
        case ast.Name(id=name):
            if (named := _named(name, scope)).type == tree.OPAQUE:
                raise ExpressionError(f"{name} is opaque, so only present() reads it")
            return named
        case ast.Attribute():
            return _member(syntax, scope)
        case ast.Subscript(slice=ast.Slice(lower=start, upper=stop, step=None)):
            bounds = [_typed(bound, scope, INT) if bound else None for bound in (start, stop)]
            items = _check(syntax.value, scope)
            return tree.Slice(
                items.type, items if items.type == tree.FLOATS else _expect(items, INTS, syntax.value), *bounds
            )
        case ast.Subscript():
            items, item = _list(syntax.value, scope)
            return tree.Item(item, items, _typed(syntax.slice, scope, INT))
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            nodes = [_check(element, scope) for element in elements]
            nodes = [*map(_as_string, nodes)] if any(node.type == STRING for node in nodes) else nodes
            item = nodes[0].type if nodes else INT
            if item.item or item == tree.TENSOR:
                raise ExpressionError(f"a written list cannot hold a {item}")
            return tree.ListOf(list_of(item), tuple(_expect(n, item, e) for n, e in zip(nodes, elements, strict=True)))
        case ast.UnaryOp(op=ast.Not()):
            return tree.Unary(BOOL, "not", _typed(syntax.operand, scope, BOOL))
        case ast.UnaryOp(op=ast.USub()):
            operand = _check(syntax.operand, scope)
            if isinstance(operand, tree.Literal) and operand.type in _NUMBERS and not isinstance(operand.value, str):
                return tree.Literal(operand.type, -operand.value)
            return tree.Unary(operand.type, "-", operand if operand.type == FLOAT else _expect(operand, INT, syntax))
        case ast.BinOp() if type(syntax.op) in _OPERATORS:
            return _arithmetic(syntax, scope)
        case ast.BoolOp():
            return _joined(_OPERATORS[type(syntax.op)], [_typed(value, scope, BOOL) for value in syntax.values])
        case ast.Compare(
            left=ast.Constant(value=str(name)), ops=[ast.In() | ast.NotIn()], comparators=[ast.Name(id="capabilities")]
        ):
            capable = tree.Apply(BOOL, "capable", (_string(name),))
            return capable if isinstance(syntax.ops[0], ast.In) else tree.Unary(BOOL, "not", capable)
        case ast.Compare() if all(type(op) in _OPERATORS for op in syntax.ops):
            sides = [_check(side, scope) for side in (syntax.left, *syntax.comparators)]
            links = zip(syntax.ops, sides, sides[1:], strict=False)
            return _joined("and", [_comparison(_OPERATORS[type(op)], left, right, scope) for op, left, right in links])
        case ast.IfExp():
            then = _check(syntax.body, scope)
            if then.type not in (INT, FLOAT, BOOL, INTS):
                raise ExpressionError(f"`if` and `else` cannot choose a {then.type}")
            condition = _typed(syntax.test, scope, BOOL)
            return tree.Conditional(then.type, condition, then, _typed(syntax.orelse, scope, then.type))
        case ast.ListComp() | ast.GeneratorExp():
            return _comprehension(syntax, scope)
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            return _call(name, syntax.args, scope)
    raise ExpressionError(f"`{ast.unparse(syntax)}` is not part of the rule language")


def _named(name: str, scope: Scope) -> Expr:
    if name in scope.names:
        return scope.names[name]
    if dtype := scope.data_type(name):
        return tree.Literal(DTYPE, dtype)
    if name == "capabilities":
        raise ExpressionError("`capabilities` is read only as in `'fp16' in capabilities`")
    raise ExpressionError(unknown("name", name, scope.names))


def _string(value: str) -> Expr:
    if not _STRING.fullmatch(value):
        raise ExpressionError("a string in a rule has up to 64 letters, digits, spaces and the marks _ . , : / + -")
    return tree.Literal(STRING, value)


def _as_string(node: Expr) -> Expr:
    """Quoted text is read as a choice if some attribute has that choice, until it meets a string."""
    if isinstance(node, tree.ListOf) and all(isinstance(item, tree.Literal) for item in node.items):
        return tree.ListOf(tree.STRINGS, tuple(map(_as_string, node.items))) if node.type.item == CHOICE else node
    return replace(node, type=STRING) if isinstance(node, tree.Literal) and node.type == CHOICE else node


def _joined(operator: str, terms: list[Expr]) -> Expr:
    joined = terms[0]
    for term in terms[1:]:
        joined = tree.Binary(BOOL, operator, joined, term)
    return joined


def _member(syntax: ast.Attribute, scope: Scope) -> Expr:
    owner = _check(syntax.value, scope)
    parts = scope.parts.get(owner.name, {}) if isinstance(owner, tree.Reference) else {}
    if syntax.attr in parts:
        return parts[syntax.attr]
    fields = FIELDS if owner.type == tree.TENSOR else {}
    if syntax.attr not in fields:
        raise ExpressionError(unknown(f"field of {ast.unparse(syntax.value)}", syntax.attr, [*parts, *fields]))
    return tree.Field(fields[syntax.attr].type, owner, syntax.attr)


def _arithmetic(syntax: ast.BinOp, scope: Scope) -> Expr:
    operator, left, right = _OPERATORS[type(syntax.op)], _check(syntax.left, scope), _check(syntax.right, scope)
    if (
        operator == "**"
        and right.type == INT
        and (left.type == FLOAT or (left.type == INT and (constant(right) or 0) < 0))
    ):
        return tree.Binary(FLOAT, operator, left, right)
    if left.type == right.type == INT and operator != "/":
        node = tree.Binary(INT, operator, left, right)
        if operator in ("**", "<<") and None not in (constant(left), constant(right)) and constant(node) is None:
            raise ExpressionError(f"`{ast.unparse(syntax)}` is no integer within 2 ** 63 - 1 of zero")
        return node
    if left.type == right.type == INTS and operator == "+":
        return tree.Binary(INTS, operator, left, right)
    if left.type in _NUMBERS and right.type in _NUMBERS and operator in ("+", "-", "*", "/"):
        return tree.Binary(FLOAT, operator, left, right)
    raise ExpressionError(f"`{operator}` does not take {left.type} and {right.type}")


def _comparison(operator: str, left: Expr, right: Expr, scope: Scope) -> Expr:
    for attribute, other in ((left, right), (right, left)):
        if isinstance(attribute, tree.Reference) and attribute.type == CHOICE:
            for value in other.items if isinstance(other, tree.ListOf) else (other,):
                is_quoted = value.type in (CHOICE, STRING)
                if isinstance(value, tree.Literal) and is_quoted and value.value not in scope.choices[attribute.name]:
                    raise ExpressionError(unknown(attribute.name, str(value.value), scope.choices[attribute.name]))
    if {left.type, right.type} & {STRING, tree.STRINGS}:
        left, right = _as_string(left), _as_string(right)
    if operator in ("in", "not in"):
        fits = left.type in (INT, CHOICE, DTYPE, STRING) and right.type.item == left.type
    else:
        comparable = operator in ("==", "!=") and left.type == right.type and left.type in _EQUATABLE
        fits = comparable or (left.type in _NUMBERS and right.type in _NUMBERS)
    if not fits:
        hint = "; write a data type without quotes" if DTYPE in (left.type, right.type) else ""
        raise ExpressionError(f"`{operator}` does not compare {left.type} with {right.type}{hint}")
    return tree.Binary(BOOL, operator, left, right)


def _comprehension(syntax: ast.ListComp | ast.GeneratorExp, scope: Scope) -> Expr:
    match syntax.generators:
        case [ast.comprehension(target=ast.Name(id=name), iter=iterated, ifs=[] | [_] as conditions, is_async=0)]:
            if not _VARIABLE.fullmatch(name) or name == tree.EACH_TENSOR.name:
                raise ExpressionError(f"the variable {name!r} must be a lower-case name other than `tensor`")
            source, item = _list(iterated, scope)
            variable = tree.Variable(item, name)
            inner = scope.with_variable(variable)
            element = _check(syntax.elt, inner)
            if element.type not in (INT, FLOAT, BOOL, INTS):
                raise ExpressionError(f"a comprehension cannot make a list of {element.type}")
            condition = _typed(conditions[0], inner, BOOL) if conditions else None
            return tree.Comprehension(list_of(element.type), element, variable, source, condition)
    raise ExpressionError("a comprehension takes one `for` with one name, and at most one `if`")


def _call(name: str, arguments: list[ast.expr], scope: Scope) -> Expr:
    if name not in FUNCTIONS:
        raise ExpressionError(unknown("function", name, FUNCTIONS))
    function = FUNCTIONS[name]
    if name in ("min", "max") and len(arguments) == 1:
        items, item = _list(arguments[0], scope)
        return tree.Apply(item, name, (items if items.type == tree.FLOATS else _expect(items, INTS, arguments[0]),))
    if len(arguments) != len(function.parameters):
        raise ExpressionError(f"{name}() takes {len(function.parameters)} argument(s), not {len(arguments)}")
    if name == "len":
        return tree.Apply(INT, name, (_list(arguments[0], scope)[0],))
    if name == "present":
        subject = _named(arguments[0].id, scope) if isinstance(arguments[0], ast.Name) else None
        if not (isinstance(subject, tree.Reference) and subject.optional):
            raise ExpressionError("present() takes an optional operand or attribute")
        return tree.Apply(BOOL, name, (subject,))
    if name in ("abs", "min", "max"):
        numbers = [(_check(argument, scope), argument) for argument in arguments]
        checked = tuple(node if node.type == FLOAT else _expect(node, INT, syntax) for node, syntax in numbers)
        return tree.Apply(FLOAT if any(node.type == FLOAT for node in checked) else INT, name, checked)
    pairs = zip(arguments, function.parameters, strict=True)
    return tree.Apply(function.result, name, tuple(_typed(argument, scope, type_) for argument, type_ in pairs))
