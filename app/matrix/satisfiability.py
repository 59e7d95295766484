"""Whether a condition can hold. "No" is certain; whatever is not understood is taken to be possible."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from opmatrix.matrix import tree
from opmatrix.matrix.model import Operator, Types
from opmatrix.matrix.tree import BOOL, FLOAT, INT, Expr

_MOST_STEPS = 5000
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "in": lambda item, items: item in items, "not in": lambda item, items: item not in items,
}  # fmt: skip

Values = dict[Expr, Any]


def can_hold(conditions: Sequence[Expr], op: Operator, rows: Sequence[Types], subject: str | None = None) -> bool:
    """Whether all can be true at once for one of the rows. `subject` is the operand that `tensor` stands for."""
    domains: dict[Expr, set[Any]] = {}
    for condition in conditions:
        _gather(condition, op, domains)
    by_row = {node: column for node in tree.walk(*conditions) if (column := _column(node, op, subject)) is not None}
    steps_left = _MOST_STEPS
    for types in dict.fromkeys(tuple(row[column] for column in by_row.values()) for row in rows):
        values: Values = {}
        for node, dtype in zip(by_row, types, strict=True):
            # A row fixes a type, or else that the tensor is absent.
            if (dtype is None) == (node.type == BOOL):
                values[node] = dtype or False
        free = [(node, domain) for node, domain in domains.items() if node not in values]
        # An unknown such as `a < b` stays so until it is chosen, whatever the samples of `a` and `b` are.
        outcomes = list(islice(_search(conditions, free, dict.fromkeys(domains) | values), steps_left))
        if any(outcomes) or not (steps_left := steps_left - len(outcomes)):
            return True
    return False


def _column(node: Expr, op: Operator, subject: str | None) -> int | None:
    """The operand whose type or presence a node reads."""
    match node:
        case tree.Field(name="dtype", tensor=tensor) | tree.Apply(function="present", arguments=(tensor,)):
            whole = tensor.items if isinstance(tensor, tree.Item) else tensor
            name = subject if whole == tree.EACH_TENSOR else whole.name if isinstance(whole, tree.Reference) else None
            return op.columns.index(name) if name and name in op.columns else None
    return None


def _gather(node: Expr, op: Operator, domains: dict[Expr, set[Any]]) -> None:
    """Finds the unknowns: choices, numbers that are compared with constants, and conditions with no known parts."""
    match node:
        case tree.Reference() if node.type == tree.CHOICE:
            domains[node] = set(op.attrs[node.name].choices)
        case tree.Named() | tree.Unary(operator="not"):
            _gather(tree.children(node)[0], op, domains)
        case tree.Binary() if node.type == BOOL and node.left.type not in (INT, FLOAT, tree.INTS):
            _gather(node.left, op, domains)
            _gather(node.right, op, domains)
        case tree.Binary() if node.type == BOOL and node.left.type != tree.INTS and (found := _compared(node)):
            term, constants = found
            domains.setdefault(term, set()).update(near for each in constants for near in _around(each, term.type))
        case _ if node.type == BOOL and _value(node, {}) is None:
            domains[node] = {False, True}


def _compared(node: tree.Binary) -> tuple[Expr, Sequence[float]] | None:
    for term, other in ((node.left, node.right), (node.right, node.left)):
        if term.type in (INT, FLOAT) and _value(term, {}) is None and (constant := _value(other, {})) is not None:
            return term, (constant or (0,)) if isinstance(constant, tuple) else (constant,)
    return None


def _around(constant: float, type_: tree.Type) -> Sequence[float]:
    if type_ == INT:
        return range(math.floor(constant) - 1, math.floor(constant) + 2)
    return math.nextafter(constant, -math.inf), constant, math.nextafter(constant, math.inf)


def _search(conditions: Sequence[Expr], free: Sequence[tuple[Expr, set[Any]]], values: Values) -> Iterator[bool]:
    """A False for each dead end, up to a True if there is one."""
    pending = [(0, values)]
    while pending:
        depth, chosen = pending.pop()
        outcomes = [_value(condition, chosen) for condition in conditions]
        if False not in outcomes and (None not in outcomes or depth == len(free)):
            yield True
            return
        yield False
        if False not in outcomes:
            pending += [(depth + 1, {**chosen, free[depth][0]: value}) for value in free[depth][1]]


def _value(node: Expr, values: Mapping[Expr, Any]) -> Any:
    """None where it is unknown."""
    if node in values:
        return values[node]
    match node:
        case tree.Literal():
            return node.value
        case tree.Named():
            return _value(node.body, values)
        case tree.ListOf():
            items = tuple(_value(item, values) for item in node.items)
            return None if None in items else items
        case tree.Unary(operator="not"):
            return None if (operand := _value(node.operand, values)) is None else not operand
        case tree.Binary() if node.type == BOOL:
            sides = _value(node.left, values), _value(node.right, values)
            if node.operator in _COMPARISONS:
                return None if None in sides else _COMPARISONS[node.operator](*sides)
            decisive = node.operator == "or"
            return decisive if decisive in sides else None if None in sides else not decisive
    return None
