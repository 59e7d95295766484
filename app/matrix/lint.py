"""Finds what is wrong or pointless in a matrix, with line numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from opmatrix.matrix import tree
from opmatrix.matrix.bindings import build_bindings
from opmatrix.matrix.bounds import has_values
from opmatrix.matrix.document import Document, MatrixError, read_document
from opmatrix.matrix.formula import formula
from opmatrix.matrix.lineage import Lineage
from opmatrix.matrix.model import Operator
from opmatrix.matrix.operators import OperatorBuilder
from opmatrix.matrix.satisfiability import can_hold
from opmatrix.matrix.schedule import Check, negated, schedule
from opmatrix.matrix.spec import MatrixSpec, read_spec
from opmatrix.matrix.vocabulary import Vocabulary

_DEFINITIONS = {
    "type_sets": "type set",
    "target_sets": "target set",
    "dimensions": "entry of `dimensions`",
    "rule_sets": "rule set",
    "families": "family",
}
# Why a rule is dead, from the most basic reason on. Among the operators that share a rule, the last one found counts.
_NO_TARGET, _NEVER_APPLIES, _NEVER_FAILS, _ALIVE = range(4)
_REASONS = (
    "can never apply: `only` and `except` leave it no target",
    "can never apply: its `when` is false for every row and every value allowed",
    "can never fail: its `require` is true wherever it applies",
)


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    """`kind` is unknown-name, mistake (either stops the file from loading), or one of the others in docs/matrix.md."""

    line: int
    kind: str
    message: str


def lint(content: bytes, source: str) -> list[Problem]:
    """Raises MatrixError only for what is not a YAML document within the limits."""
    document = read_document(content, source)
    mistakes: list[MatrixError] = []
    problems: list[Problem] = []
    try:
        spec = read_spec(document)
        vocabulary = Vocabulary(document, spec, mistakes)
        operators = {}
        for name in spec.operators:
            with vocabulary.recovering():
                operators[name] = OperatorBuilder(name, spec, vocabulary).build()
        if not mistakes:
            build_bindings(spec.bindings, operators, vocabulary)
        # A row or rule that was left out may be the one that uses a name.
        words = Counter(re.findall(rb"\w[\w-]*(?:\.[\w-]+)*", content) if mistakes else [])
        problems += [problem for name, problem in _unused(spec, operators, vocabulary) if words[name.encode()] < 2]
        problems += _duplicate_rows(vocabulary)
        problems += [problem for each in operators.values() for problem in _empty_values(each)]
        problems += _dead_rules(
            [each for each in operators.values() if _has_all_rows(each, spec, vocabulary, mistakes)]
        )
    except MatrixError as mistake:
        mistakes.append(mistake)
    return sorted({*problems, *map(_mistake, mistakes)})


def _mistake(error: MatrixError) -> Problem:
    kind = "unknown-name" if re.search(r"(^|: )unknown ", error.problem) else "mistake"
    return Problem(error.line, kind, f"operator {error.operator}: {error.problem}" if error.operator else error.problem)


def _has_all_rows(operator: Operator, spec: MatrixSpec, vocabulary: Vocabulary, mistakes: list[MatrixError]) -> bool:
    written = Lineage(operator.name, spec, vocabulary).appended("types")
    return {mistake.line for mistake in mistakes}.isdisjoint(vocabulary.document.line(path) for path, _ in written)


def _duplicate_rows(vocabulary: Vocabulary) -> Iterator[Problem]:
    for target, row, earlier in vocabulary.repeats.values():
        types = ", ".join(dtype or "none" for dtype in row.types)
        yield Problem(row.line, "duplicate-row", f"({types}) is already a row of {target}, on line {earlier.line}")


def _unused(spec: MatrixSpec, operators: dict[str, Operator], vocabulary: Vocabulary) -> Iterator[tuple[str, Problem]]:
    document = vocabulary.document
    for section, what in _DEFINITIONS.items():
        for name in getattr(spec, section):
            if (section, name) not in vocabulary.used:
                yield name, _never_used(document, (section, name), what)
    rows = [(target, row) for each in operators.values() for target, rows in each.rows.items() for row in rows]
    types, targets = {dtype for _, row in rows for dtype in row.types}, {target for target, _ in rows}
    yield from ((name, _never_used(document, ("data_types", name), "data type")) for name in {*spec.data_types} - types)
    yield from ((name, _never_used(document, ("targets", name), "target")) for name in {*spec.targets} - targets)
    lets: dict[tuple[str | int, ...], bool] = {}
    for operator in operators.values():
        read = {
            node.name
            for node in tree.walk(*(root for root, _, _ in _expressions(operator)))
            if isinstance(node, tree.Named)
        }
        for name, (path, _) in Lineage(operator.name, spec, vocabulary).merged("let").items():
            lets[path] = lets.get(path, False) or name in read
    yield from ((str(path[-1]), _never_used(document, path, "`let`")) for path, read in lets.items() if not read)


def _never_used(document: Document, path: tuple[str | int, ...], what: str) -> Problem:
    return Problem(document.line(path), "unused", f"the {what} {path[-1]} is never used")


def _expressions(operator: Operator) -> Iterator[tuple[tree.Expr | None, int, tuple[str, ...]]]:
    """Each with its line, and the operands that `tensor` stands for in it."""
    for rule in operator.rules:
        yield from ((root, rule.line, rule.each) for root in (rule.when, rule.require))
    yield from ((fault.when, fault.line, ()) for fault in operator.warnings)
    for output in operator.outputs:
        kept = (output.keeps.source, output.keeps.when, output.keeps.channel_axis) if output.keeps else ()
        yield from ((root, operator.line, ()) for root in (output.shape, *kept))


def _empty_values(operator: Operator) -> Iterator[Problem]:
    for root, line, subjects in _expressions(operator):
        with_values = [*operator.with_values, *["tensor"] * any(name in operator.with_values for name in subjects)]
        for node in tree.walk(root):
            if isinstance(node, tree.Field) and node.name == "values" and not has_values(node.tensor, with_values):
                cause = "is always [], since only an input with `decides_shape: true` has values"
                yield Problem(line, "empty-values", f"operator {operator.name}: {formula(node)} {cause}")


def _dead_rules(operators: list[Operator]) -> Iterator[Problem]:
    states: dict[tuple[int, str, str], int] = {}
    for operator in operators:
        for rule in operator.rules:
            states.setdefault((rule.line, "rule", rule.id), _NO_TARGET)
        for target in operator.rows:
            if all(states[rule.line, "rule", rule.id] == _ALIVE for rule in operator.rules_for(target)):
                continue
            checks = [step for step in schedule(operator, target) if isinstance(step, Check)]
            for at, check in enumerate(checks):
                if states.get(key := (check.rule.line, "rule", check.rule.id), _ALIVE) != _ALIVE:
                    states[key] = max(states[key], _state(check, checks[:at], operator, target))
        for fault in operator.warnings:
            rows = [row.types for target in fault.targets for row in operator.rows[target]]
            state = _ALIVE if can_hold([fault.when], operator, rows) else _NEVER_APPLIES if rows else _NO_TARGET
            key = (fault.line, "warning", fault.id)
            states[key] = max(states.get(key, _NO_TARGET), state)
    for (line, what, name), state in states.items():
        if state != _ALIVE:
            yield Problem(line, "dead-rule", f"the {what} {name} {_REASONS[state]}")


def _state(check: Check, earlier: list[Check], operator: Operator, target: str) -> int:
    given = [operator.columns.index(name) for name in check.given if name in operator.columns]
    rows = [row.types for row in operator.rows[target] if all(row.types[column] for column in given)]
    # A rule is silent once one that guards what it reads is broken, so those can be taken to hold.
    assumed = [
        negated(other.broken)
        for other in earlier
        if not other.subject and set(other.guards) & set(check.needs) and set(other.given) <= set(check.given)
    ]
    subject = check.subject.name if check.subject else None
    if can_hold([check.broken, *assumed], operator, rows, subject):
        return _ALIVE
    applies = can_hold([*filter(None, [check.rule.when]), *assumed], operator, rows, subject)
    return _NEVER_FAILS if applies else _NEVER_APPLIES
