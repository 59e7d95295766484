"""Writes a typed tree back in the rule language. Sentences quote arithmetic this way: words would only obscure it."""

from opmatrix.matrix import tree
from opmatrix.matrix.tree import Expr

_CHOICE, _NOT, _COMPARISON, _NEGATION, _POWER, _ATOM = 0, 3, 4, 9, 10, 11
_BINDING = {"or": 1, "and": 2, "&": 5, "<<": 6, "+": 7, "-": 7, "*": 8, "/": 8, "//": 8, "%": 8, "**": _POWER}


def formula(node: Expr, subject: str = "tensor") -> str:
    """`subject` is written for `tensor`."""

    def term(part: Expr | None, least: int = _CHOICE) -> str:
        if part is None:
            return ""
        return f"({formula(part, subject)})" if _binding(part) < least else formula(part, subject)

    match node:
        case tree.Literal(type=tree.STRING):
            return repr(node.value)
        case tree.Literal():
            return str(node.value).lower() if node.type == tree.BOOL else str(node.value)
        case tree.Variable(name="tensor"):
            return subject
        case tree.Reference() | tree.Variable() | tree.Named():
            return node.name
        case tree.Field(tensor=owner) | tree.Part(owner=owner):
            return f"{term(owner)}.{node.name}"
        case tree.Item():
            return f"{term(node.items, _ATOM)}[{term(node.index)}]"
        case tree.Slice():
            return f"{term(node.items, _ATOM)}[{term(node.start)}:{term(node.stop)}]"
        case tree.ListOf():
            return f"[{', '.join(map(term, node.items))}]"
        case tree.Apply(function="capable"):
            return f"{term(node.arguments[0])} in capabilities"
        case tree.Binary(operator="**"):
            return f"{term(node.left, _ATOM)} ** {term(node.right, _NEGATION)}"
        case tree.Apply():
            return f"{node.function}({', '.join(map(term, node.arguments))})"
        case tree.Unary():
            return ("not " if node.operator == "not" else "-") + term(node.operand, _binding(node))
        case tree.Conditional():
            return f"{term(node.then, _CHOICE + 1)} if {term(node.condition, _CHOICE + 1)} else {term(node.otherwise)}"
        case tree.Comprehension():
            condition = f" if {term(node.condition, _CHOICE + 1)}" if node.condition else ""
            return f"[{term(node.element)} for {node.variable.name} in {term(node.source, _CHOICE + 1)}{condition}]"
    binding = _binding(node)
    return f"{term(node.left, binding + (binding == _COMPARISON))} {node.operator} {term(node.right, binding + 1)}"


def _binding(node: Expr) -> int:
    match node:
        case tree.Literal(value=int() | float() as value) if str(value).startswith("-"):
            return _NEGATION
        case tree.Apply(function="capable"):
            return _COMPARISON
        case tree.Conditional():
            return _CHOICE
        case tree.Unary():
            return _NOT if node.operator == "not" else _NEGATION
        case tree.Binary():
            return _BINDING.get(node.operator, _COMPARISON)
    return _ATOM
