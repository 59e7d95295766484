"""What is gained and lost between two targets, or between two matrix files."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct, field

from opmatrix.matrix import english
from opmatrix.matrix.model import Matrix, Operator, Row, Types
from opmatrix.matrix.tree import Expr
from opmatrix.matrix.type_lines import type_lines

NamedTypes = dict[str, str | None]
_REQUIRED = "is required"


class Statement(Struct, frozen=True):
    """A rule, a warning, a tensor or an attribute, in English."""

    id: str
    text: str


class Change(Struct, frozen=True):
    before: str = field(name="from")
    after: str = field(name="to")


class CapabilityChange(Struct, frozen=True):
    """A row that both sides have, but on different devices."""

    types: NamedTypes
    before: tuple[str, ...] = field(name="from")
    after: tuple[str, ...] = field(name="to")


class OperatorDiff(Struct, frozen=True):
    """`types` holds the "Data types supported" lines that changed. Whatever was edited is both lost and gained."""

    op: str
    from_target: str
    to_target: str
    status: str
    types: dict[str, Change]
    rows_gained: list[NamedTypes]
    rows_lost: list[NamedTypes]
    capabilities: list[CapabilityChange]
    rules_gained: list[Statement]
    rules_lost: list[Statement]
    warnings_gained: list[Statement]
    warnings_lost: list[Statement]
    parameters_gained: list[Statement]
    parameters_lost: list[Statement]

    @property
    def narrows(self) -> bool:
        """Whether a config that was supported may no longer be."""
        stricter = any(set(change.after) - set(change.before) for change in self.capabilities)
        demands = any(each.text.endswith(f"{_REQUIRED}.") for each in self.parameters_gained)
        withdraws = any(not each.text.endswith(f"{_REQUIRED}.") for each in self.parameters_lost)
        return bool(self.rows_lost or self.rules_gained) or stricter or demands or withdraws


class Diff(Struct, frozen=True):
    """`no_data` lists, by target, the operators that only the other target has data on: neither gained nor lost."""

    before: str = field(name="from")
    after: str = field(name="to")
    operators: list[OperatorDiff]
    no_data: dict[str, list[str]]


@dataclass(frozen=True)
class Side:
    """One target of one matrix, and what a diff calls it. It can be compared with many others at the cost of one."""

    name: str
    matrix: Matrix
    target: str

    @cached_property
    def operators(self) -> dict[str, "_Contents"]:
        known = (each for each in self.matrix.operators.values() if self.target in each.rows)
        return {each.name: _contents(self, each) for each in known}


def diff_targets(matrix: Matrix, before: str, after: str) -> Diff:
    return diff_sides(Side(before, matrix, before), Side(after, matrix, after))


def diff_sides(old: Side, new: Side) -> Diff:
    """Two different targets are compared only where both have data."""
    operators: list[OperatorDiff] = []
    no_data: dict[str, list[str]] = {}
    for op in {**old.matrix.operators, **new.matrix.operators}:
        lacking = [side.name for side in (old, new) if op not in side.operators]
        if len(lacking) == 1 and old.target != new.target:
            no_data.setdefault(lacking[0], []).append(op)
        elif len(lacking) < 2 and (difference := _operator_diff(op, old, new)):
            operators.append(difference)
    return Diff(old.name, new.name, operators, no_data)


def diff_matrices(old: Matrix, new: Matrix) -> Diff:
    """Every target of one file against the same target of the other."""
    sides = [(Side(old.source, old, name), Side(new.source, new, name)) for name in {**old.targets, **new.targets}]
    return Diff(old.source, new.source, [each for pair in sides for each in diff_sides(*pair).operators], {})


@dataclass(frozen=True, slots=True)
class _Contents:
    """An operator on one side, with everything keyed by its meaning and not by its name or place."""

    lines: Mapping[str, str]
    rows: Mapping[frozenset[tuple[str, str | None]], tuple[NamedTypes, Row]]
    rules: Mapping[Hashable, Statement]
    warnings: Mapping[Hashable, Statement]
    parameters: Mapping[Hashable, Statement]


_ABSENT = _Contents({}, {}, {}, {}, {})


def _contents(side: Side, operator: Operator) -> _Contents:
    columns, rows = operator.columns, operator.rows[side.target]
    subjects = {rule.id: rule.each for rule in operator.rules}

    def named(types: Types) -> NamedTypes:
        return dict(zip(columns, types, strict=True))

    return _Contents(
        lines=type_lines(side.matrix, columns, [row.types for row in rows]),
        rows={frozenset(named(row.types).items()): (named(row.types), row) for row in rows},
        rules={
            (each.trees, each.outcome, subjects.get(each.id, each.id)): _statement(each.id, each.text, *each.trees)
            for each in english.sentences(operator)
            if side.target in each.targets
        },
        warnings={
            (fault.when, fault.effect): _statement(fault.id, english.warning_sentence(fault), fault.when)
            for fault in operator.warnings
            if side.target in fault.targets
        },
        parameters={statement: statement for statement in _parameters(operator)},
    )


def _statement(id_: str, text: str, *trees: Expr | None) -> Statement:
    """With its definitions, since an edit may lie in one of those alone."""
    terms = "; ".join(f"{name} is {meaning.plain}" for name, meaning in english.definitions(*trees).items())
    return Statement(id_, f"{text} Here {terms}." if terms else text)


def _parameters(operator: Operator) -> list[Statement]:
    """Each choice stands alone, so that one more of them is a gain and no loss."""
    facts = [(each.name, f"is {english.operand_kind(each)}") for each in operator.operands]
    facts += [(each.name, "may be left out") for each in operator.inputs if each.optional]
    for name, attribute in operator.attrs.items():
        kinds = [f"may be {choice}" for choice in attribute.choices]
        facts += [(name, kind) for kind in kinds or [f"is {english.attribute_values(attribute).plain}"]]
        if attribute.required:
            facts.append((name, _REQUIRED))
        else:
            default = english.attribute_default(attribute).plain
            facts.append((name, "may be left out" if attribute.optional else f"defaults to {default}"))
    return [Statement(name, f"{name} {fact}.") for name, fact in facts]


def _operator_diff(op: str, old_side: Side, new_side: Side) -> OperatorDiff | None:
    old, new = old_side.operators.get(op, _ABSENT), new_side.operators.get(op, _ABSENT)
    status = "added" if old is _ABSENT else "removed" if new is _ABSENT else "changed"

    def only(these: Mapping[Hashable, Statement], others: Mapping[Hashable, Statement]) -> list[Statement]:
        # An operator that comes or goes whole is told by its rows.
        return [each for key, each in these.items() if key not in others] if status == "changed" else []

    lines = {
        name: Change(old.lines.get(name, "none"), new.lines.get(name, "none")) for name in {**old.lines, **new.lines}
    }
    gained, lost = (
        [types for key, (types, _) in a.rows.items() if key not in b.rows] for a, b in ((new, old), (old, new))
    )
    capabilities = [
        CapabilityChange(types, row.requires, new.rows[key][1].requires)
        for key, (types, row) in old.rows.items()
        if key in new.rows and row.requires != new.rows[key][1].requires
    ]
    statements = [
        only(*sides)
        for pair in ((new.rules, old.rules), (new.warnings, old.warnings), (new.parameters, old.parameters))
        for sides in (pair, pair[::-1])
    ]
    if status == "changed" and not any([gained, lost, capabilities, *statements]):
        return None
    types = {name: change for name, change in lines.items() if change.before != change.after}
    return OperatorDiff(op, old_side.target, new_side.target, status, types, gained, lost, capabilities, *statements)
