"""Conditions on what a config may leave open: symbolic sizes, whole shapes, and the values of a tensor.

Such a condition is rewritten to two plain ones: where it is surely true, and where it may be. These read the fields
has_shape, has_values, has_least and so on, and call `settled(condition, otherwise)` where a symbol may be compared.
`may_lack` is that of the operator.
`lenient(condition, otherwise, is_reached)` is for a condition that an undecided one may have kept from being evaluated:
if it is undefined, that counts only where `is_reached`.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from opmatrix.matrix import tree
from opmatrix.matrix.facts import can_be_undefined, operand_of
from opmatrix.matrix.tree import BOOL, TENSOR, TENSORS, VALUE_FACTS, Expr

_SIZES = ("shape", "size", "bytes", "trimmed_rank")
_OPEN_IF_SYMBOLIC = {"values": "values", **dict.fromkeys((*_SIZES, "rank", "axis"), "shape")}
_FALSE, _TRUE = tree.Literal(BOOL, False), tree.Literal(BOOL, True)


def open_parts(node: Expr, may_lack: frozenset[str]) -> list[tuple[Expr, str]]:
    """Each tensor, or list of them, with a part that the node reads and a config may leave out."""
    return list(dict.fromkeys(_open_parts(node, may_lack, {})))


def open_operands(node: Expr, may_lack: frozenset[str]) -> dict[str, list[str]]:
    """Their names, under "shape" and "values"."""
    names: dict[str, dict[str, None]] = {}
    for tensor, part in open_parts(node, may_lack):
        names.setdefault("shape" if part == "shape" else "values", {})[operand_of(tensor, {})] = None
    return {part: list(found) for part, found in names.items()}


def all_known(node: Expr, may_lack: frozenset[str]) -> Expr | None:
    """Whether the config has every part that the node reads. None if it always does."""
    tests = [_is_known(tensor, part) for tensor, part in open_parts(node, may_lack)]
    return reduce(_both, tests) if tests else None


def surely(node: Expr, may_lack: frozenset[str]) -> Expr:
    return _bound(node, False, may_lack) if open_parts(node, may_lack) else node


def possibly(node: Expr, may_lack: frozenset[str]) -> Expr:
    return _bound(node, True, may_lack)


def unless(broken: Expr, node: Expr) -> Expr:
    """The node, where another condition is neither true nor undefined."""
    return _both(tree.Apply(BOOL, "lenient", (_not(broken), _FALSE, _FALSE)), node)


def _open_parts(node: Expr, may_lack: frozenset[str], loops: dict[Expr, Expr]) -> Iterator[tuple[Expr, str]]:
    match node:
        case tree.Field() if node.name in VALUE_FACTS or _OPEN_IF_SYMBOLIC.get(node.name) in may_lack:
            # An item stands for its whole list, since its index may be out of range, or a loop's variable.
            tensor = node.tensor.items if isinstance(node.tensor, tree.Item) else loops.get(node.tensor, node.tensor)
            yield tensor, _OPEN_IF_SYMBOLIC.get(node.name, node.name)
        case tree.Comprehension() if node.source.type == TENSORS:
            loops = {**loops, node.variable: node.source}
    for child in tree.children(node):
        yield from _open_parts(child, may_lack, loops)


def _is_known(tensor: Expr, part: str) -> Expr:
    if tensor.type == TENSORS:
        each = tree.Variable(TENSOR, "each")
        return tree.Apply(BOOL, "all", (tree.Comprehension(tree.BOOLS, _is_known(each, part), each, tensor, None),))
    known = tree.Field(BOOL, tensor, part if part == "static" else f"has_{part}")
    is_optional = isinstance(tensor, tree.Reference) and tensor.optional
    return _either(_not(tree.Apply(BOOL, "present", (tensor,))), known) if is_optional else known


def _bound(node: Expr, undecided: bool, may_lack: frozenset[str], in_sizes: bool = False) -> Expr:
    """The condition, with the value `undecided` wherever it cannot be told. `in_sizes`: a loop may hold symbols."""
    if not in_sizes and not open_parts(node, may_lack):
        return node
    read: Expr = node
    match node:
        case tree.Named():
            return _bound(node.body, undecided, may_lack)
        case tree.Unary():
            return _not(_bound(node.operand, not undecided, may_lack, in_sizes))
        case tree.Binary(operator="and" | "or"):
            left, right = (_bound(side, undecided, may_lack, in_sizes) for side in (node.left, node.right))
            return replace(node, left=left, right=_following(node.left, node.right, right, undecided, may_lack))
        case tree.Apply(function="all" | "any", arguments=(tree.Comprehension() as loop,)):
            read, claim = loop.source, loop.element
            if loop.condition:
                claim = _either(_not(loop.condition), claim) if node.function == "all" else _both(loop.condition, claim)
            element = _bound(claim, undecided, may_lack, in_sizes or ("shape" in may_lack and _reads_sizes(read)))
            element = _following(node, claim, element, undecided, may_lack)
            node = replace(node, arguments=(replace(loop, element=element, condition=None),))
    if in_sizes or ("shape" in may_lack and _reads_sizes(read)):
        node = tree.Apply(BOOL, "settled", (node, _TRUE if undecided else _FALSE))
    if known := all_known(read, may_lack):
        return _either(_not(known), node) if undecided else _both(known, node)
    return node


def _following(earlier: Expr, condition: Expr, bound: Expr, undecided: bool, may_lack: frozenset[str]) -> Expr:
    """The `bound` of a condition that is evaluated only if an earlier one leaves the answer open."""
    parts = open_parts(earlier, may_lack)
    if not parts or not can_be_undefined(condition):
        return bound
    has_symbols = "shape" in may_lack and _reads_sizes(earlier)
    tests = (_is_known(tensor, "static" if part == "shape" and has_symbols else part) for tensor, part in parts)
    return tree.Apply(BOOL, "lenient", (bound, _TRUE if undecided else _FALSE, reduce(_both, tests)))


def _reads_sizes(node: Expr) -> bool:
    return any(isinstance(each, tree.Field) and each.name in _SIZES for each in tree.walk(node))


def _not(node: Expr) -> Expr:
    return tree.Unary(BOOL, "not", node)


def _both(left: Expr, right: Expr) -> Expr:
    return tree.Binary(BOOL, "and", left, right)


def _either(left: Expr, right: Expr) -> Expr:
    return tree.Binary(BOOL, "or", left, right)
