"""Gives arithmetic one meaning in every generated language: integers have 64 bits, and overflow is undefined.

A config's numbers are far smaller, so most arithmetic provably fits and is left as it is.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from opmatrix.matrix import tree
from opmatrix.matrix.dtypes import DataType
from opmatrix.matrix.tree import FLOAT, INT, INTS, Expr

MAX_RANK = 32
MAX_DIMENSION = 2**31 - 1
MAX_ELEMENTS = 2**48
# The range is symmetric, so that negating and dividing cannot overflow.
MAX_INTEGER = 2**63 - 1

_SMALL = 2**31
_CHECKED = {"+": "checked_add", "-": "checked_subtract", "*": "checked_multiply"}
_ALWAYS_CHECKED = {"**": "checked_power", "<<": "checked_shift", "&": "checked_and"}
_WIDEST_TYPE = 128


def stored_ranges(data_types: Iterable[DataType]) -> dict[str, tuple[int, int]]:
    """The values of `.lowest` and `.highest`, by integer type."""
    integers = (dtype for dtype in data_types if dtype.is_integer or dtype.encoding == "bool")
    return {each.name: (max(each.lowest, -MAX_INTEGER), min(each.highest, MAX_INTEGER)) for each in integers}


def with_one_meaning(node: Expr, unbounded: Collection[str], with_values: Collection[str]) -> Expr:
    """Puts calls of checked_add, checked_power and their like where a value may overflow, and of to_float where an
    integer meets a float. The attributes named in `unbounded`, and the sizes of those tensors, can be any integer.
    `.values` is empty but for the tensors named in `with_values`, whatever data a caller passes."""

    def rewritten(node: Expr, loops: Mapping[str, int]) -> tuple[Expr, int]:
        """The node, and the greatest magnitude of its value, of its items or of its sizes."""
        match node:
            case tree.Literal():
                return node, abs(node.value) if isinstance(node.value, int) else 0
            case tree.Variable() if node.name in loops:
                return node, loops[node.name]
            case tree.Reference() | tree.Variable():
                return node, MAX_INTEGER if node.name in unbounded else _SMALL
            case tree.Field(name="values") if not has_values(node.tensor, with_values):
                # Not [], since this is undefined wherever the tensor is.
                shape = rewritten(tree.Field(INTS, node.tensor, "shape"), loops)[0]
                return tree.Slice(INTS, shape, None, tree.Literal(INT, 0)), 0
            case tree.Field(name="bytes"):
                size, bits = (tree.Field(INT, node.tensor, name) for name in ("size", "bits"))
                padded = tree.Binary(INT, "+", tree.Binary(INT, "*", size, bits), tree.Literal(INT, 7))
                return rewritten(tree.Binary(INT, "//", padded, tree.Literal(INT, 8)), loops)
            case tree.Comprehension():
                source, items = rewritten(node.source, loops)
                inner = {**loops, node.variable.name: items}
                element, magnitude = rewritten(node.element, inner)
                condition = rewritten(node.condition, inner)[0] if node.condition else None
                return tree.Comprehension(node.type, element, node.variable, source, condition), magnitude
        magnitudes: list[int] = []

        def rewrite(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(rewrite, value))
            if not isinstance(value, Expr):
                return value
            child, magnitude = rewritten(value, loops)
            magnitudes.append(magnitude)
            return child

        parts = {name: rewrite(getattr(node, name)) for name in node.__match_args__ if name != "owner"}
        return _checked(replace(node, **parts), magnitudes)

    return rewritten(node, {})[0]


def has_values(tensor: Expr, with_values: Collection[str]) -> bool:
    """A loop's variable may bear an input's name, but is an item of a list, which has no values."""
    if isinstance(tensor, tree.Reference):
        return tensor.name in with_values
    return tensor == tree.EACH_TENSOR and tree.EACH_TENSOR.name in with_values


def constant(node: Expr) -> int | None:
    """The value of an integer that is written out, or as a power or a shift of such, unless it overflows."""
    match node:
        case tree.Literal(type=tree.INT):
            return int(node.value)
        case tree.Binary(type=tree.INT, operator="**" | "<<"):
            left, right = constant(node.left), constant(node.right)
            if left is not None and right is not None and 0 <= right < 64:
                value: int = left**right if node.operator == "**" else left << right
                return value if abs(value) <= MAX_INTEGER else None
    return None


def _checked(node: Expr, magnitudes: list[int]) -> tuple[Expr, int]:
    greatest = max(magnitudes, default=0)
    match node:
        case tree.Binary(type=tree.FLOAT, operator="**"):
            return tree.Apply(FLOAT, "checked_real_power", (_as_float(node.left), node.right)), 0
        case tree.Binary() if node.operator in _ALWAYS_CHECKED:
            if (value := constant(node)) is not None:
                return tree.Literal(INT, value), abs(value)
            return tree.Apply(INT, _ALWAYS_CHECKED[node.operator], (node.left, node.right)), MAX_INTEGER
        case tree.Apply(type=tree.FLOAT, function="min" | "max", arguments=(left, right)):
            return replace(node, arguments=(_as_float(left), _as_float(right))), 0
        case tree.Binary() if FLOAT in (node.type, node.left.type, node.right.type):
            return replace(node, left=_as_float(node.left), right=_as_float(node.right)), 0
        case tree.Binary() if node.type == INT and node.operator in _CHECKED:
            magnitude = magnitudes[0] * magnitudes[1] if node.operator == "*" else sum(magnitudes)
            if magnitude > MAX_INTEGER:
                return tree.Apply(INT, _CHECKED[node.operator], (node.left, node.right)), MAX_INTEGER
            return node, magnitude
        case tree.Apply(function="sum") if greatest * _SMALL > MAX_INTEGER:
            return replace(node, function="checked_sum"), MAX_INTEGER
        case tree.Apply(function="sum"):
            return node, greatest * _SMALL
        case tree.Field(name="size") if greatest > _SMALL:
            return tree.Apply(INT, "product", (tree.Field(INTS, node.tensor, "shape"),)), MAX_INTEGER
        case tree.Field(name="size"):
            return node, MAX_ELEMENTS
        case tree.Apply(function="product") | tree.Field(name="lowest" | "highest" | "values"):
            return node, MAX_INTEGER
        case tree.Field(name="bits"):
            return node, _WIDEST_TYPE
        case tree.Field(name="shape" | "axis"):
            return node, greatest
        case tree.Field() | tree.Apply(function="len" | "count" | "index" | "range"):
            return node, _SMALL
    # Any other value is one of its operands, or no greater.
    return node, greatest


def _as_float(node: Expr) -> Expr:
    if node.type == FLOAT:
        return node
    if isinstance(node, tree.Literal):
        return tree.Literal(FLOAT, float(node.value))
    return tree.Apply(FLOAT, "to_float", (node,))
