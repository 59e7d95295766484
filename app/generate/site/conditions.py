"""What singles out a row: a capability, a rule that other types or other targets escape, or a known fault."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from app.matrix import english, tree
from app.matrix.dtypes import DataType
from app.matrix.model import Matrix, Operator, Rule, Types
from app.matrix.tree import Expr

_Operands = Mapping[str, DataType | None]


@dataclass(frozen=True, slots=True)
class Condition:
    """`anchor` is its place on the operator's page."""

    anchor: str
    label: str
    text: str


def common_rule_ids(matrix: Matrix) -> frozenset[str]:
    """The rules that say what any well-formed tensor is. They hold everywhere, so they are nobody's condition."""
    ids = [
        {rule.id for rule in operator.rules if rule.each and len(rule.targets) == len(operator.rows)}
        for operator in matrix.operators.values()
    ]
    return frozenset(set.intersection(*ids)) if len(ids) > 1 else frozenset()


def row_conditions(
    matrix: Matrix, operator: Operator, target: str, common: frozenset[str]
) -> dict[Types, list[Condition]]:
    rows = operator.rows.get(target, ())
    found = {
        row.types: [Condition("capabilities", f"needs {name}", f"Needs a device with {name}.") for name in row.requires]
        for row in rows
    }
    operands = {
        types: {name: matrix.data_types.get(dtype or "") for name, dtype in zip(operator.columns, types, strict=True)}
        for types in found
    }
    for rule in operator.rules_for(target):
        if rule.id not in common and (len(rule.targets) < len(operator.rows) or _reads_types(rule)):
            condition = Condition(rule.id, rule.id, english.rule_sentence(rule))
            for types in found:
                if _can_break(rule, operands[types]):
                    found[types].append(condition)
    for fault in operator.warnings:
        if target in fault.targets:
            condition = Condition(fault.id, fault.id, f"Known fault: {english.warning_sentence(fault)}")
            for types in found:
                if _settled(fault.when, operands[types]) is not False:
                    found[types].append(condition)
    return found


def _reads_types(rule: Rule) -> bool:
    return any(isinstance(node, tree.Field) and node.name == "dtype" for node in tree.walk(rule.when, rule.require))


def _can_break(rule: Rule, operands: _Operands) -> bool:
    scopes = (
        [{**operands, "tensor": operands[name]} for name in rule.each if operands[name]] if rule.each else [operands]
    )
    return any(
        (rule.when is None or _settled(rule.when, scope) is not False) and _settled(rule.require, scope) is not True
        for scope in scopes
    )


def _settled(node: Expr, operands: _Operands) -> object:
    """The value of an expression if the types alone decide it, and otherwise None."""
    value = partial(_settled, operands=operands)
    match node:
        case tree.Literal():
            return node.value
        case tree.Named():
            return value(node.body)
        case tree.ListOf():
            items = [value(item) for item in node.items]
            return None if None in items else items
        case tree.Field():
            dtype = _type_of(node.tensor, operands)
            if dtype and node.name == "dtype":
                return dtype.name
            return 0 if dtype and node.name == "zero_point" and dtype.quantization != "asymmetric" else None
        case tree.Call(function="same_quantization"):
            dtypes = [_type_of(tensor, operands) for tensor in node.arguments]
            return None if any(dtype is None or dtype.is_quantized for dtype in dtypes) else True
        case tree.Call(function="all" | "any", arguments=(tree.Comprehension() as loop,)):
            members = _type_of(loop.source, operands) if loop.source.type == tree.TENSORS else None
            each = _settled(loop.element, {**operands, loop.variable.name: members})
            # The list may be empty, so only the answer that an empty one would give is certain.
            return each if each is (node.function == "all") else None
        case tree.Unary(operator="not"):
            return None if (operand := value(node.operand)) is None else not operand
        case tree.Binary():
            return _combined(node.operator, value(node.left), value(node.right))
    return None


def _type_of(tensor: Expr, operands: _Operands) -> DataType | None:
    named = tensor.items if isinstance(tensor, tree.Item) else tensor
    return operands.get(named.name) if isinstance(named, tree.Reference | tree.Variable) else None


def _combined(operator: str, left: object, right: object) -> bool | None:
    if operator in ("and", "or") and (decisive := operator == "or") in (left, right):
        return decisive
    if left is None or right is None:
        return None
    if operator in ("in", "not in") and isinstance(right, list):
        return (left in right) == (operator == "in")
    return {"and": True, "or": False, "==": left == right, "!=": left != right}.get(operator)
