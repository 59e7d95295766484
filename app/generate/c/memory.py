"""Bounds the memory that an expression's lists take, so that a call needs no heap.

An amount counts cells of 8 bytes by the power of n that they come with, where no list has over n items.
"""

from collections import Counter

from opmatrix.matrix import tree
from opmatrix.matrix.tree import Expr

Cells = Counter[int]
# With pointers of 64 bits.
TENSOR_CELLS, VIEW_CELLS = 14, 2
_COPYING = ("broadcast", "insert", "range", "remove", "replace")
FOLDS = ("all", "any", "sum", "min", "max")


def cells_taken(*nodes: Expr | None) -> Cells:
    total = Cells()
    for node in filter(None, nodes):
        total += _taken(node)
    return total


def is_counted_through(node: Expr) -> bool:
    """Whether a loop goes through the list without building it."""
    return (isinstance(node, tree.Field) and node.name == "scales") or (
        isinstance(node, tree.Apply) and node.function == "range"
    )


def is_written_out(node: tree.ListOf) -> bool:
    return all(isinstance(item, tree.Literal) for item in node.items)


def spelled(cells: Cells, n: str) -> str:
    return " + ".join(" * ".join([str(count), *[n] * power]) for power, count in sorted(cells.items()))


def _taken(node: Expr) -> Cells:
    item = node.type.item
    width = VIEW_CELLS if item and (item.item or item == tree.STRING) else 1
    match node:
        case tree.Apply(arguments=(tree.Comprehension() as loop,)) if node.function in FOLDS:
            return _read_through(loop.source) + cells_taken(loop.condition, loop.element)
        case tree.Apply(arguments=(items,)) if node.function in (*FOLDS, "len"):
            return _read_through(items)
        case tree.Item(items=tree.Field() as items):
            return _read_through(items) + _taken(node.index)
        case tree.Comprehension():
            # A turn's memory is taken back, unless the item that it makes lies there.
            turn = cells_taken(node.condition, node.element)
            kept = Cells({power + bool(node.element.type.item): count for power, count in turn.items()})
            return _read_through(node.source) + kept + Cells({1: width})
        case tree.ListOf() if not is_written_out(node):
            return cells_taken(*node.items) + Cells({0: width * len(node.items)})
        case tree.Conditional():
            return _taken(node.condition) + (_taken(node.then) | _taken(node.otherwise))
    copies = (isinstance(node, tree.Apply) and node.function in _COPYING) or (isinstance(node, tree.Binary) and item)
    return cells_taken(*tree.children(node)) + Cells({1: int(bool(copies) or is_counted_through(node))})


def _read_through(node: Expr) -> Cells:
    return cells_taken(*tree.children(node)) if is_counted_through(node) else _taken(node)
