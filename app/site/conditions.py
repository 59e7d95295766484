"""What singles out a row: a capability, an outcome, a rule that other types or targets escape, or a known fault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opmatrix.matrix import english, tree
from opmatrix.matrix.model import Matrix, Operator, Rule, Types
from opmatrix.matrix.satisfiability import can_hold
from opmatrix.matrix.tree import Expr


@dataclass(frozen=True, slots=True)
class Condition:
    """`anchor` is its place on the operator's page."""

    anchor: str
    label: str
    text: str


def common_rule_ids(matrix: Matrix) -> frozenset[str]:
    """The rules that say what any well-formed tensor is. Every operator has them, so they are nobody's condition."""
    ids = [
        {rule.id for rule in operator.rules if rule.each and rule.targets[:1] == tuple(operator.rows)[:1]}
        for operator in matrix.operators.values()
        if matrix.default_target in operator.rows
    ]
    return frozenset(set.intersection(*ids)) if len(ids) > 1 else frozenset()


def row_conditions(
    matrix: Matrix, operator: Operator, target: str, common: frozenset[str]
) -> dict[Types, list[Condition]]:
    found = {
        row.types: [Condition("capabilities", f"needs {name}", f"Needs a device with {name}.") for name in row.requires]
        for row in operator.rows.get(target, ())
    }

    for row in operator.rows.get(target, ()):
        if row.outcome != "native":
            found[row.types].append(Condition("types", row.outcome, f"The target has no kernel: it is {row.outcome}."))

    def add(id_: str, text: str, causes: list[Expr], subjects: Sequence[str | None]) -> None:
        for types, conditions in found.items():
            quantized = any(matrix.data_types[name].is_quantized for name in types if name)
            claims = causes if quantized else [*causes, *_true_without_quantization(causes)]
            if any(can_hold(claims, operator, [types], subject) for subject in subjects):
                conditions.append(Condition(id_, id_, text))

    for rule in operator.rules_for(target):
        if rule.id not in common and (len(rule.targets) < len(operator.rows) or _reads_types(rule)):
            broken = tree.Unary(tree.BOOL, "not", rule.require)
            add(rule.id, english.rule_sentence(rule), [*filter(None, [rule.when]), broken], rule.each or [None])
    for fault in operator.warnings:
        if target in fault.targets:
            add(fault.id, f"Known fault: {english.warning_sentence(fault)}", [fault.when], [None])
    return found


def _reads_types(rule: Rule) -> bool:
    return any(isinstance(node, tree.Field) and node.name == "dtype" for node in tree.walk(rule.when, rule.require))


def _true_without_quantization(causes: list[Expr]) -> Iterator[Expr]:
    for node in tree.walk(*causes):
        match node:
            case tree.Field(name="zero_point"):
                yield tree.Binary(tree.BOOL, "==", node, tree.Literal(tree.INT, 0))
            case (
                tree.Apply(function="same_quantization")
                | tree.Apply(
                    function="all", arguments=(tree.Comprehension(element=tree.Apply(function="same_quantization")),)
                )
            ):
                yield node
