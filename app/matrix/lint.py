"""Finds what is wrong or pointless in a matrix, with line numbers."""

import pathlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from opmatrix.matrix import tree
from opmatrix.matrix.bounds import has_values
from opmatrix.matrix.document import MatrixError, Path, Place, read_document
from opmatrix.matrix.files import MatrixFiles
from opmatrix.matrix.formula import formula
from opmatrix.matrix.lineage import Lineage
from opmatrix.matrix.loader import BUILTIN_PATH, build_matrix
from opmatrix.matrix.model import Matrix, Operator
from opmatrix.matrix.satisfiability import can_hold
from opmatrix.matrix.schedule import Check, negated, schedule
from opmatrix.matrix.vocabulary import Vocabulary

_DEFINITIONS = {
    "data_types": "data type",
    "targets": "target",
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

    file: str
    line: int
    kind: str
    message: str


def lint(
    content: bytes,
    source: str,
    location: pathlib.Path | None = None,
    further: Callable[[Matrix], Iterable[Problem]] = lambda matrix: (),
) -> list[Problem]:
    """Raises MatrixError only if the root is not a YAML document within the limits."""
    document = read_document(content, source)
    return sorted(_problems(partial(MatrixFiles, document, location), further))


def _problems(read: Callable[[], MatrixFiles], further: Callable[[Matrix], Iterable[Problem]]) -> set[Problem]:
    mistakes: list[MatrixError] = []
    problems: list[Problem] = []
    try:
        vocabulary = Vocabulary(files := read(), mistakes)
        matrix = build_matrix(vocabulary)
        operators = [version for name in matrix.operators for version in matrix.versions(name)]
        for library in files.libraries:
            if not library.is_shipped or files[0].location == BUILTIN_PATH:
                problems += _problems(library.read, further)
        problems += further(matrix)
        problems += _never_rows(vocabulary)
        problems += _unused(operators, vocabulary)
        problems += _duplicate_rows(vocabulary)
        problems += [problem for each in operators for problem in _empty_values(each)]
        problems += _dead_rules([each for each in operators if _has_all_rows(each, vocabulary, mistakes)])
    except MatrixError as mistake:
        mistakes.append(mistake)
    return {*problems, *map(_mistake, mistakes)}


def _mistake(error: MatrixError) -> Problem:
    kind = "unknown-name" if re.search(r"(^|: )unknown ", error.problem) else "mistake"
    return Problem(
        error.source, error.line, kind, f"operator {error.operator}: " * bool(error.operator) + error.problem
    )


def _has_all_rows(operator: Operator, vocabulary: Vocabulary, mistakes: list[MatrixError]) -> bool:
    written = (vocabulary.files.place(path) for path, _, _ in Lineage(operator.name, vocabulary).rows())
    return {(mistake.source, mistake.line) for mistake in mistakes}.isdisjoint(written)


def _duplicate_rows(vocabulary: Vocabulary) -> Iterator[Problem]:
    for target, row, earlier in vocabulary.repeats.values():
        types = ", ".join(dtype or "none" for dtype in row.types)
        where = f"on line {earlier.place.line}" if earlier.place.source == row.place.source else f"at {earlier.place}"
        yield Problem(*row.place, "duplicate-row", f"({types}) is already a row of {target}, {where}")


def _never_rows(vocabulary: Vocabulary) -> Iterator[Problem]:
    for path, holds in vocabulary.row_holds.items():
        if not holds:
            cause = "the format allows none of its types, or no target has data, in its operator sets"
            yield Problem(*vocabulary.files.place(path), "dead-row", f"the row never holds: {cause}")


def _unused(operators: list[Operator], vocabulary: Vocabulary) -> Iterator[Problem]:
    files, used = vocabulary.files, set(vocabulary.used)
    lets: dict[Path, bool] = {}
    for operator in operators:
        used.update(("targets", target) for target, rows in operator.rows.items() if rows)
        used.update(("data_types", each or "") for rows in operator.rows.values() for row in rows for each in row.types)
        roots = (root for root, _, _ in _expressions(operator))
        read = {node.name for node in tree.walk(*roots) if isinstance(node, tree.Named)}
        for name, (path, _) in Lineage(operator.name, vocabulary).merged("let").items():
            lets[path] = lets.get(path, False) or name in read
    unused = {path: "`let`" for path, is_read in lets.items() if not is_read}
    for section, what in _DEFINITIONS.items():
        unused |= {path: what for name, path, _ in files.entries(section) if (section, name) not in used}
    # A row or rule that was left out may be the one that uses a name.
    text = b" ".join(file.document.content for file in files if vocabulary.mistakes)
    words = Counter(re.findall(rb"\w[\w-]*(?:\.[\w-]+)*", text))
    for path, what in unused.items():
        if words[str(path[-1]).encode()] < 2:
            yield Problem(*files.place(path), "unused", f"the {what} {path[-1]} is never used")


def _expressions(operator: Operator) -> Iterator[tuple[tree.Expr | None, Place, tuple[str, ...]]]:
    """Each with its place, and the operands that `tensor` stands for in it."""
    for rule in operator.rules:
        yield from ((root, rule.place, rule.each) for root in (rule.when, rule.require))
    yield from ((fault.when, fault.place, ()) for fault in operator.warnings)
    for output in operator.outputs:
        kept = (output.keeps.source, output.keeps.when, output.keeps.channel_axis) if output.keeps else ()
        yield from ((root, operator.place, ()) for root in (output.shape, *kept))


def _empty_values(operator: Operator) -> Iterator[Problem]:
    for root, place, subjects in () if "symbolic" in operator.sizes else _expressions(operator):
        with_values = [*operator.with_values, *["tensor"] * any(name in operator.with_values for name in subjects)]
        for node in tree.walk(root):
            if isinstance(node, tree.Field) and node.name == "values" and not has_values(node.tensor, with_values):
                cause = "is always [], since only an input with `decides_shape: true` has values"
                yield Problem(*place, "empty-values", f"operator {operator.name}: {formula(node)} {cause}")


def _dead_rules(operators: list[Operator]) -> Iterator[Problem]:
    states: dict[tuple[Place, str, str], int] = {}
    for operator in operators:
        for rule in operator.rules:
            states.setdefault((rule.place, "rule", rule.id), _NO_TARGET)
        for target in operator.rows:
            if all(states[rule.place, "rule", rule.id] == _ALIVE for rule in operator.rules_for(target)):
                continue
            checks = [step for step in schedule(operator, target) if isinstance(step, Check)]
            for at, check in enumerate(checks):
                if states.get(key := (check.rule.place, "rule", check.rule.id), _ALIVE) != _ALIVE:
                    states[key] = max(states[key], _state(check, checks[:at], operator, target))
        for fault in operator.warnings:
            rows = [row.types for target in fault.targets for row in operator.rows[target]]
            state = _ALIVE if can_hold([fault.when], operator, rows) else _NEVER_APPLIES if rows else _NO_TARGET
            key = (fault.place, "warning", fault.id)
            states[key] = max(states.get(key, _NO_TARGET), state)
    for (place, what, name), state in states.items():
        if state != _ALIVE:
            yield Problem(*place, "dead-rule", f"the {what} {name} {_REASONS[state]}")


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
    # On types that no row has, a rule can still turn a fall-back into a refusal.
    is_beside_rows = not rows or any(map(_reads_type, tree.walk(check.broken)))
    if operator.signature and check.rule.outcome == "refused" and is_beside_rows:
        return _ALIVE
    if can_hold([check.broken, *assumed], operator, rows, subject):
        return _ALIVE
    applies = can_hold([*filter(None, [check.rule.when]), *assumed], operator, rows, subject)
    return _NEVER_FAILS if applies else _NEVER_APPLIES


def _reads_type(node: tree.Expr) -> bool:
    return isinstance(node, tree.Field) and node.name in ("dtype", "bits")
