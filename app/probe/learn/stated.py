"""The terms that a matrix's own rules give: whether each is broken, and the numbers that they bound."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from types import CodeType
from typing import Any

import msgspec

from opmatrix.matrix import tree
from opmatrix.matrix.bounds import with_one_meaning
from opmatrix.matrix.formula import formula
from opmatrix.matrix.model import Rule
from opmatrix.probe.definitions import numbers_in
from opmatrix.probe.knobs import Config
from opmatrix.probe.learn.clauses import WRONG, is_supported
from opmatrix.probe.learn.terms import Facts, Term, term
from opmatrix.probe.space import Space
from opmatrix.validation.python import load_prelude
from opmatrix.validation.python_expressions import PythonRenderer, completed_name
from opmatrix.validation.tensor import Tensor

_SUBJECT = "_tensor"


class StatedTerms:
    """`rules` holds a flag for each rule and warning, with the label that it gives.

    `numbers`, `moduli` and `equalities` tell what the limits among them ask for.
    """

    def __init__(self, spaces: Sequence[Space]) -> None:
        first, target = spaces[0], spaces[0].target
        rules = [rule for space in spaces for rule in space.operator.rules_for(target)]
        otherwise = first.validator.matrix.targets[target].otherwise
        labels: dict[str, str] = {rule.id: rule.outcome or otherwise for rule in rules}
        labels |= {each.id: WRONG for space in spaces for each in space.operator.warnings if target in each.targets}
        self.rules = [(Term(name, name, "flag", -0.2, rule=name), label) for name, label in labels.items()]
        limits = [rule for rule in rules if rule.id not in first.definitions]
        self.numbers = {number for rule in limits for number in numbers_in(rule) if isinstance(number, int)}
        nodes = [node for rule in limits for node in tree.walk(rule.require) if isinstance(node, tree.Binary)]
        divisors = (node.right for node in nodes if node.operator == "%")
        self.moduli = {int(each.value) for each in divisors if isinstance(each, tree.Literal) and each.value}
        equal = (node for node in nodes if node.operator == "==" and not isinstance(node.right, tree.Literal))
        self.equalities = list(dict.fromkeys(map(formula, equal)))
        self._bounded = {id(space): list(_bounded(space)) for space in spaces}
        self._prelude = load_prelude(first.validator.matrix) if any(self._bounded.values()) else {}

    def facts(self, space: Space, config: Config) -> Facts:
        facts: Facts = {}
        if self.rules:
            verdict = space.verdict(config)
            # A rule that refuses gives a warning only where it cannot be decided.
            found = {(each.rule, False) for each in verdict.failures} | {(each.rule, True) for each in verdict.warnings}
            facts = {flag: True for flag, label in self.rules if (flag.rule, is_supported(label)) in found}
        names = self._prelude | _names(space, config) if self._bounded[id(space)] else {}
        for bounded, code, each in self._bounded[id(space)]:
            tensors = [one for name in each if names[name] for one in _listed(names[name])]
            with suppress(LookupError, ArithmeticError, ValueError, TypeError, AttributeError):
                facts[bounded] = max(eval(code, names | {_SUBJECT: one}) for one in (tensors if each else [None]))
        return facts


def _bounded(space: Space) -> Iterator[tuple[Term, CodeType, tuple[str, ...]]]:
    """The lets, and what rules compare with a number, where a config's fields do not say that already."""
    operator = space.operator
    outputs = [each.name for each in operator.outputs]
    found: dict[tuple[tree.Expr, tuple[str, ...]], str] = {(each, ()): each.name for each in operator.lets}
    for rule in operator.rules_for(space.target):
        found |= {(side, rule.each): rule.id for side in _compared(rule) if rule.each or not _is_field(side)}
    for (node, each), name in found.items():
        if node.type == tree.INT:
            # Rendered from a type-checked tree, as validate() is.
            render = PythonRenderer(outputs, subject=_SUBJECT, sizes=operator.sizes)
            code = compile(render(with_one_meaning(node, outputs, operator.with_values)), "<term>", "eval")
            group = "tensors" if each == operator.columns else "outputs" if each == tuple(outputs) else "inputs"
            cost = 0.4 if node in operator.lets else -0.05
            yield term(formula(node), name, "int", cost, each=group * bool(each)), code, each


def _compared(rule: Rule) -> Iterator[tree.Expr]:
    """Under a `when`, a term may be undefined elsewhere."""
    waiting = [rule.require] * (rule.when is None)
    for node in waiting:
        if isinstance(node, tree.Binary) and node.operator == "and":
            waiting += [node.left, node.right]
        elif isinstance(node, tree.Binary) and node.operator in ("<", "<=", ">", ">="):
            sides = [side for side in (node.left, node.right) if not isinstance(side, tree.Literal)]
            yield from sides * (len(sides) == 1)


def _is_field(node: tree.Expr) -> bool:
    is_plain = isinstance(node, tree.Field) and node.name in ("rank", "size", "trimmed_rank", "zero_point")
    is_extreme = isinstance(node, tree.Apply) and node.function in ("max", "min", "len") and len(node.arguments) == 1
    return is_plain or is_extreme or isinstance(node, tree.Reference | tree.Part | tree.Item)


def _names(space: Space, config: Config) -> dict[str, Any]:
    def tensor(given: dict[str, Any]) -> Tensor:
        fields: Any = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
        return Tensor(fields.pop("dtype"), fields.pop("shape", None), **fields)

    operator, given = space.operator, config["inputs"] | config["outputs"]
    names: dict[str, Any] = {}
    for name, attribute in operator.attrs.items():
        value = config["attrs"].get(name, attribute.default)
        names[name] = msgspec.convert(value, tuple[Any, ...]) if isinstance(value, list) else value
    for name in operator.columns:
        value = given.get(name)
        names[name] = [*map(tensor, value)] if isinstance(value, list) else value and tensor(value)
        names[completed_name(name)] = names[name]
    return names


def _listed(operand: Tensor | list[Tensor]) -> list[Tensor]:
    return operand if isinstance(operand, list) else [operand]
