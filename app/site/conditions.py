"""What singles out a row: a capability, an outcome, a rule that it may break, or a known fault."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from opmatrix.matrix import english, tree
from opmatrix.matrix.model import KnownFault, Matrix, Operator, Rule, Types
from opmatrix.matrix.satisfiability import can_hold
from opmatrix.matrix.tree import Expr

# In the order in which a page lists them. A general rule is one that is checked on each tensor.
Kind = Literal["fault", "rule", "row", "general"]
_READINGS_KEPT = 4096
_OUTCOMES = {
    "emulated": "It has no kernel of its own, and is emulated.",
    "composed": "It has no kernel of its own, and must be composed of others.",
}


class Condition(NamedTuple):
    """`anchor` is its place on the operator's page."""

    anchor: str
    label: str
    text: str
    kind: Kind = "row"


def common_rule_ids(matrix: Matrix) -> frozenset[str]:
    """The rules that say what any well-formed tensor is. Every operator has them, so they are nobody's condition."""
    ids = [
        {rule.id for rule in operator.rules if rule.each and rule.targets[:1] == tuple(operator.rows)[:1]}
        for operator in (() if matrix.dialect else matrix.operators.values())
        if matrix.default_target in operator.rows
    ]
    return frozenset(set.intersection(*ids)) if len(ids) > 1 else frozenset()


class RowConditions:
    """Of one operator, with the choices in `attrs` made. Its targets share what is worked out."""

    def __init__(self, matrix: Matrix, operator: Operator, common: frozenset[str], attrs: Mapping[str, str]) -> None:
        self._operator = operator
        # Where a format lets some integers have a scale, any may.
        has_scales = bool(matrix.dialect and matrix.dialect.quantizations)
        self._quantized = {
            name for name, each in matrix.data_types.items() if each.is_quantized or (has_scales and each.is_integer)
        }
        # A rule of all targets that reads no type says what the operator is. In a dialect, the format says that.
        rules = [
            rule
            for rule in operator.rules
            if rule.id not in common
            and (matrix.dialect or len(rule.targets) < len(operator.rows) or _reads_types(rule))
        ]
        stated: list[Rule | KnownFault] = [*rules, *operator.warnings]
        self._checks = [_Check(operator, each, attrs) for each in stated if each.targets]

    def on(self, target: str) -> dict[Types, list[Condition]]:
        """Without the rows that the choices rule out."""
        checks, found = [each for each in self._checks if target in each.targets], {}
        for row in self._operator.rows.get(target, ()):
            is_quantized = not self._quantized.isdisjoint(row.types)
            met = [each for each in checks if each.may_strike(row.types, is_quantized)]
            if not any(each.rules_out(row.types) for each in met):
                own = [Condition("capabilities", f"needs {x}", f"Needs a device with {x}.") for x in row.requires]
                own += [Condition("types", row.outcome, _OUTCOMES[row.outcome])] if row.outcome in _OUTCOMES else []
                found[row.types] = own + [each.condition for each in met]
        return found


class _Check:
    """A rule or a known fault."""

    def __init__(self, operator: Operator, stated: Rule | KnownFault, attrs: Mapping[str, str]) -> None:
        self._operator, self.targets = operator, stated.targets
        self._subjects: Sequence[str | None] = [None]
        kind: Kind
        if isinstance(stated, Rule):
            self._causes = [*filter(None, [stated.when]), tree.Unary(tree.BOOL, "not", stated.require)]
            self._subjects = stated.each or [None]
            said, kind = english.rule_sentence(stated), "general" if stated.each else "rule"
        else:
            self._causes = [stated.when]
            said, kind = f"Known fault: {english.warning_sentence(stated)}", "fault"
            if stated.when == tree.Literal(tree.BOOL, True):
                said, kind = f"Warning: {stated.effect.rstrip('.')}.", "rule"
        self.condition = Condition(stated.id, stated.id, said, kind)
        shared = _reading(*self._causes)
        self._choices: list[Expr] = [
            tree.Binary(tree.BOOL, "==", shared.choices[name], tree.Literal(tree.CHOICE, value))
            for name, value in attrs.items()
            if name in shared.choices
        ]
        self._refuses = isinstance(stated, Rule) and stated.refuses and bool(self._choices)
        self._unquantized, columns = shared.unquantized, operator.columns
        self._is_narrowed = bool(shared.typed or self._choices or self._unquantized)
        self._places = {
            subject: [columns.index(each) for name in shared.typed if (each := name or subject or "") in columns]
            for subject in self._subjects
        }
        options = tuple((attrs.get(name), operator.attrs[name].choices) for name in shared.choices)
        self._answers = shared.answers.setdefault(options, {})

    def may_strike(self, types: Types, is_quantized: bool) -> bool:
        if not self._is_narrowed:
            return True
        is_plain = not is_quantized and bool(self._unquantized)
        for subject, places in self._places.items():
            key = is_plain, *[types[at] for at in places]
            if key not in self._answers:
                claims = [*self._causes, *self._choices, *(self._unquantized if is_plain else [])]
                self._answers[key] = can_hold(claims, self._operator, [types], subject)
            if self._answers[key]:
                return True
        return False

    def rules_out(self, types: Types) -> bool:
        """Whether every config of the row that makes the choices breaks it."""
        return self._refuses and not any(
            can_hold([tree.Unary(tree.BOOL, "not", cause), *self._choices], self._operator, [types])
            for cause in self._causes
        )


class _Reading(NamedTuple):
    """`typed` are the tensors whose type or presence is read, with "" for `tensor`. `answers` go by those alone."""

    typed: list[str]
    choices: dict[str, Expr]
    unquantized: list[Expr]
    answers: dict[object, dict[tuple[object, ...], bool]]


@lru_cache(_READINGS_KEPT)
def _reading(*causes: Expr) -> _Reading:
    """Kept, since many operators have a rule in common."""
    nodes, typed = list(tree.walk(*causes)), dict[str, None]()
    for node in nodes:
        match node:
            case tree.Field(name="dtype", tensor=tensor) | tree.Apply(function="present", arguments=(tensor,)):
                whole = tensor.items if isinstance(tensor, tree.Item) else tensor
                if whole == tree.EACH_TENSOR:
                    typed[""] = None
                elif isinstance(whole, tree.Reference):
                    typed[whole.name] = None
    choices: dict[str, Expr] = {x.name: x for x in nodes if isinstance(x, tree.Reference) and x.type == tree.CHOICE}
    return _Reading([*typed], choices, [*_true_without_quantization(nodes)], {})


def _reads_types(rule: Rule) -> bool:
    return any(isinstance(node, tree.Field) and node.name == "dtype" for node in tree.walk(rule.when, rule.require))


def _true_without_quantization(nodes: list[Expr]) -> Iterator[Expr]:
    for node in nodes:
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
