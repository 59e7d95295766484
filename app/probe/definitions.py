"""Tells the rules that define an operator from those that limit a library.

A config that breaks a definition, as by shapes that do not broadcast, means nothing, so no answer to it says what a
library supports. A matrix writes both sorts alike, so they are told apart by their form, which docs/probe.md lists.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce

from opmatrix.matrix import tree
from opmatrix.matrix.facts import facts_read
from opmatrix.matrix.model import Operator, Rule
from opmatrix.matrix.tree import Expr

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def definitions(operator: Operator, target: str) -> list[Rule]:
    """Of a rule such as `1 <= stride <= 4`, only the part that defines."""
    found = []
    for rule in operator.rules_for(target):
        aspects = {fact.partition(".")[2] for fact in facts_read(rule.when, rule.require)}
        if aspects <= {"", "shape"} and len(rule.targets) == len(operator.rows) and not rule.outcome:
            parts = [part for part in _parts(rule.require) if _defines(part, rule, operator)]
            if parts:
                found.append(replace(rule, require=reduce(partial(tree.Binary, tree.BOOL, "and"), parts)))
    return found


def numbers_in(rule: Rule) -> list[float]:
    literals = (node for node in tree.walk(rule.require, rule.when) if isinstance(node, tree.Literal))
    return list(dict.fromkeys(each.value for each in literals if type(each.value) in (int, float)))  # type: ignore[misc]


def _parts(node: Expr) -> Iterator[Expr]:
    match node:
        case tree.Binary(operator="and"):
            yield from (*_parts(node.left), *_parts(node.right))
        case tree.Apply(function="all", arguments=(tree.Comprehension() as loop,)):
            yield from (replace(node, arguments=(replace(loop, element=part),)) for part in _parts(loop.element))
        case _:
            yield node


def _defines(part: Expr, rule: Rule, operator: Operator) -> bool:
    test = part
    while isinstance(test, tree.Apply) and test.function == "all" and isinstance(test.arguments[0], tree.Comprehension):
        test = test.arguments[0].element
    relation, bound = _against_constant(test)
    if relation in ("<", "<="):
        return False
    is_small = isinstance(bound, tree.Literal) and bound.value in ((0,) if relation == ">" else (0, 1))
    if rule.guards or (relation in (">", ">=", "!=") and is_small and (relation != "!=" or _is_zero(bound))):
        return True
    nodes = list(tree.walk(part))
    tensors = {node.name for node in nodes if isinstance(node, tree.Reference) and node.name in operator.columns}
    attrs = {node.name for node in nodes if isinstance(node, tree.Reference) and node.type != tree.CHOICE} - tensors
    if any(node.type == tree.TENSORS for node in nodes) or getattr(test, "function", "") == "distinct":
        return relation is None
    # Such as `axis == src.rank - 1`, which picks one of the axes that make sense.
    picks_axis = (
        len(tensors) == 1
        and all(operator.attrs[name].type == tree.INT for name in attrs)
        and {node.name for node in nodes if isinstance(node, tree.Field)} == {"rank"}
        and getattr(test, "operator", "") in ("==", "!=", "in", "not in", "or")
    )
    return bool(tensors) and len(tensors | attrs) > 1 and not picks_axis


def _against_constant(test: Expr) -> tuple[str | None, Expr | None]:
    """A comparison's operator, as if its constant side were on the right, and that side."""
    if isinstance(test, tree.Binary) and test.operator != "or":
        for side, relation in ((test.right, test.operator), (test.left, _MIRRORED.get(test.operator, test.operator))):
            if not any(isinstance(node, tree.Reference | tree.Variable) for node in tree.walk(side)):
                return relation, side
    return None, None


def _is_zero(node: Expr | None) -> bool:
    return isinstance(node, tree.Literal) and node.value == 0
