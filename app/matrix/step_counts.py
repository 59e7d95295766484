"""Estimates the steps that an expression takes, so that no matrix makes an ordinary config slow to validate."""

from collections.abc import Mapping

from opmatrix.matrix import tree
from opmatrix.matrix.bounds import MAX_RANK
from opmatrix.matrix.tree import INT, Expr

# The longest range(), and so the most that any integer can make a loop do.
_LONGEST = 4096


def estimated_steps(node: Expr) -> int:
    """With no list of the config longer than a shape can be. 0 without a loop or a range, which is quick to see."""
    for each in tree.walk(node):
        match each:
            case tree.Comprehension() | tree.Apply(function="range"):
                return _measured(node, {})[0]
    return 0


def _measured(node: Expr, loops: Mapping[str, int]) -> tuple[int, int]:
    """The steps, and a size: the value of an integer, or the length of a list or of the lists in it."""
    if isinstance(node, tree.Comprehension):
        steps, length = _measured(node.source, loops)
        inner = {**loops, node.variable.name: length}
        element, size = _measured(node.element, inner)
        condition = _measured(node.condition, inner)[0] if node.condition else 0
        return steps + length * (element + condition), max(length, size if node.element.type.item else 0)
    parts = tree.children(node)
    measures = [_measured(part, loops) for part in parts]
    lengths = [size for part, (_, size) in zip(parts, measures, strict=True) if part.type.item]
    size = _size(node, [size for _, size in measures], lengths, loops)
    scans = isinstance(node, tree.Apply | tree.Binary | tree.Slice)
    own = sum(lengths) + size * bool(node.type.item) if scans else 0
    return 1 + own + sum(steps for steps, _ in measures), size if node.type.item else min(size, _LONGEST)


def _size(node: Expr, sizes: list[int], lengths: list[int], loops: Mapping[str, int]) -> int:
    match node:
        case tree.Literal(value=int(value)):
            return abs(value)
        case tree.Named() | tree.Part() | tree.Apply(function="range" | "len"):
            return sizes[0]
        case tree.Binary(operator="+" | "-"):
            return sum(sizes)
        case tree.Binary(operator="%") | tree.Conditional():
            return max(sizes[1:])
        case tree.ListOf():
            return len(sizes)
        case tree.Field(name="rank" | "trimmed_rank" | "axis"):
            return MAX_RANK
        case _ if node.type == INT:
            return _LONGEST
        case tree.Variable():
            return loops.get(node.name, 0)
    return max(lengths, default=MAX_RANK - 1) + 1
