"""What is gained and lost between two targets, or between two matrix files."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from msgspec import Struct, field, structs

from opmatrix.matrix import english
from opmatrix.matrix.folding import NamedRow, named_row, with_opsets
from opmatrix.matrix.model import SUPPORTED, Matrix, Operator, Outcome, Row
from opmatrix.matrix.opsets import ENDLESS, EVERY_OPSET, spans, spelled
from opmatrix.matrix.tree import Expr
from opmatrix.matrix.type_lines import type_lines

# Besides tensors, a row may have the keys `outcome`, if that is not native, and in a dialect `opsets`.
NamedTypes = dict[str, str | None]
_REQUIRED = "is required"


class DialectsDifferError(Exception):
    pass


class Statement(Struct, frozen=True, omit_defaults=True):
    """A rule, a warning, a tensor or an attribute, in English."""

    id: str
    text: str
    opsets: str = ""
    outcome: str | None = None


class Change(Struct, frozen=True):
    before: str = field(name="from")
    after: str = field(name="to")


class CapabilityChange(Struct, frozen=True):
    """A row that both sides have, but on different devices."""

    types: NamedTypes
    before: tuple[str, ...] = field(name="from")
    after: tuple[str, ...] = field(name="to")


class OutcomeChange(Struct, frozen=True):
    """A row that is neither gained nor lost, but has another outcome."""

    types: NamedTypes
    before: Outcome = field(name="from")
    after: Outcome = field(name="to")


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
    outcomes: list[OutcomeChange]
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
        doubted = any(SUPPORTED[change.before] and not SUPPORTED[change.after] for change in self.outcomes)
        demands = any(each.text.endswith(f"{_REQUIRED}.") for each in self.parameters_gained)
        withdraws = any(not each.text.endswith(f"{_REQUIRED}.") for each in self.parameters_lost)
        limits = any(each.outcome not in ("emulated", "composed") for each in self.rules_gained)
        return bool(self.rows_lost) or limits or stricter or doubted or demands or withdraws


class OpsetsChange(Struct, frozen=True):
    """The operator sets of a domain that each side has data on, or the versions of an operator that it loads.

    It `narrows` if B refuses one that A loads.
    """

    domain: str
    to_target: str
    before: str = field(name="from")
    after: str = field(name="to")
    narrows: bool


class Diff(Struct, frozen=True):
    """`no_data` lists, by target, the operators that only the other target has data on: neither gained nor lost."""

    before: str = field(name="from")
    after: str = field(name="to")
    operators: list[OperatorDiff]
    no_data: dict[str, list[str]]
    opsets: list[OpsetsChange]

    @property
    def narrows(self) -> bool:
        return any(each.narrows for each in self.operators) or any(each.narrows for each in self.opsets)


@dataclass(frozen=True)
class Side:
    """One target of one matrix, and what a diff calls it. It can be compared with many others at the cost of one."""

    name: str
    matrix: Matrix
    target: str

    @cached_property
    def operators(self) -> dict[str, dict[range, "_Contents"]]:
        """The versions that it has data on."""
        known = {op: self.matrix.versions(op, self.target) for op in self.matrix.operators}
        return {
            op: {each.opsets: _Contents(self, each) for each in versions} for op, versions in known.items() if versions
        }

    def refused_opsets(self, op: str) -> range:
        dialect, target = self.matrix.dialect, self.matrix.targets.get(self.target)
        return target.refused_of(op, dialect.domain_of(op)) if dialect and target else range(0)


def side_of(matrix: Matrix, target: str, file: str = "") -> Side:
    """Raises LookupError."""
    library, name = matrix.library(target)
    return Side(file or name, library, name)


def diff_targets(matrix: Matrix, before: str, after: str) -> Diff:
    return diff_sides(side_of(matrix, before), side_of(matrix, after))


def diff_sides(old: Side, new: Side) -> Diff:
    """Two different targets are compared only where both have data. Raises DialectsDifferError."""
    _require_one_dialect(old, new)
    operators: list[OperatorDiff] = []
    no_data: dict[str, list[str]] = {}
    for op in dict.fromkeys([*old.matrix.operators, *new.matrix.operators]):
        pairs = list(_pairs(op, old, new))
        if difference := _operator_diff(op, old, new, pairs):
            operators.append(difference)
        elif not pairs and (op in old.operators) != (op in new.operators):
            no_data.setdefault(new.name if op in old.operators else old.name, []).append(op)
    return Diff(old.name, new.name, operators, no_data, list(_opsets_changes(old, new)))


def diff_matrices(old: Matrix, new: Matrix) -> Diff:
    """Every target of one file against the same target of the other."""
    _require_one_dialect(Side(old.source, old, ""), Side(new.source, new, ""))
    diffs = []
    for name in dict.fromkeys([*old.target_names, *new.target_names]):
        having = [each.library(name)[0] for each in (old, new) if name in each.target_names]
        if len(having) == 1 or having[0].digest != having[1].digest:
            matrices = having if len(having) == 2 else having * 2
            if len(having) == 1:
                matrices[name in old.target_names] = replace(having[0], operators={}, targets={})
            diffs.append(diff_sides(Side(old.source, matrices[0], name), Side(new.source, matrices[1], name)))
    operators = [each for diff in diffs for each in diff.operators]
    return Diff(old.source, new.source, operators, {}, [each for diff in diffs for each in diff.opsets])


def _require_one_dialect(old: Side, new: Side) -> None:
    if old.matrix.dialect is not new.matrix.dialect:
        words = [side.matrix.dialect.title if side.matrix.dialect else "opmatrix" for side in (old, new)]
        raise DialectsDifferError(
            f"{old.name} is about the operators of {words[0]}, and {new.name} about those of {words[1]}, so they "
            "cannot be compared; `opmatrix check` judges one model on either"
        )


def _opsets_changes(old: Side, new: Side) -> Iterator[OpsetsChange]:
    if (first := old.matrix.targets.get(old.target)) and (second := new.matrix.targets.get(new.target)):
        for domain in {**first.opsets, **second.opsets}:
            before, after = (
                each.opsets.get(domain, range(0) if each.opsets else EVERY_OPSET) for each in (first, second)
            )
            refused = second.refused_opsets.get(domain, range(0))
            if before != after:
                narrows = max(before.start, refused.start) < min(before.stop, refused.stop)
                yield OpsetsChange(domain, new.target, spelled(before) or "none", spelled(after) or "none", narrows)
        if dialect := new.matrix.dialect:
            for op in sorted({*first.refused_opsets, *second.refused_opsets} & {*dialect.names}):
                since = dialect.signatures(op)[0].since
                before, after = (range(since, each.refused_opsets(op).start or ENDLESS) for each in (old, new))
                if before != after:
                    yield OpsetsChange(op, new.target, spelled(before), spelled(after), after.stop < before.stop)


@dataclass(frozen=True)
class _Contents:
    """A version of an operator on one side, with everything keyed by its meaning and not by its name or place."""

    side: Side
    operator: Operator

    @cached_property
    def rows(self) -> dict[frozenset[tuple[str, str | None]], tuple[NamedRow, Row]]:
        operator, target = self.operator, self.side.target
        rows = (*operator.rows[target], *operator.declined.get(target, ()))
        columns = operator.columns
        return {frozenset(zip(columns, row.types, strict=True)): (named_row(operator, row.types), row) for row in rows}

    @property
    def supports_any(self) -> bool:
        return bool(self.operator.rows[self.side.target])

    @cached_property
    def claims(self) -> tuple[object, ...]:
        """Equal for two targets that one operator treats alike, and far quicker to compare than their meaning."""
        operator, target = self.operator, self.side.target
        checks = [target in each.targets for group in (operator.rules, operator.warnings) for each in group]
        otherwise = self.side.matrix.targets[target].otherwise
        return id(operator), checks, operator.rows[target], operator.declined.get(target), otherwise

    @cached_property
    def rules(self) -> Mapping[Hashable, Statement]:
        particulars = {rule.id: (rule.each, rule.outcome) for rule in self.operator.rules}
        return {
            (each.trees, particulars.get(each.id, each.id)): structs.replace(
                _statement(each.id, each.text, *each.trees), outcome=each.outcome
            )
            for each in english.sentences(self.operator)
            if self.side.target in each.targets
        }

    @cached_property
    def warnings(self) -> Mapping[Hashable, Statement]:
        return {
            (fault.when, fault.effect): _statement(fault.id, english.warning_sentence(fault), fault.when)
            for fault in self.operator.warnings
            if self.side.target in fault.targets
        }

    @cached_property
    def parameters(self) -> Mapping[Hashable, Statement]:
        return {statement: statement for statement in _parameters(self.operator)}


# Operator sets, what each side has in them, and which side, if any, does not load them.
_Pair = tuple[range, _Contents | None, _Contents | None, Side | None]


def _pairs(op: str, old: Side, new: Side) -> Iterator[_Pair]:
    """A side that does not load an operator set stands there with the last that it does, so only news is told."""
    versions = [side.operators.get(op, {}) for side in (old, new)]
    for span in spans([*versions[0], *versions[1], old.refused_opsets(op), new.refused_opsets(op)]):
        found = [next((each[opsets] for opsets in each if span.start in opsets), None) for each in versions]
        if all(found):
            yield span, found[0], found[1], None
        elif any(found):
            lacking = (old, new)[at := found.index(None)]
            if span.start in lacking.refused_opsets(op):
                found[at] = next(reversed(versions[at].values()), None)
                yield span, found[0], found[1], lacking
            elif old.target == new.target:
                yield span, found[0], found[1], None


def _statement(id_: str, text: str, *trees: Expr | None) -> Statement:
    """With its definitions, since an edit may lie in one of those alone."""
    meanings = {name: meaning.plain for name, meaning in english.definitions(*trees).items()}
    terms = "; ".join(english.equations(meanings, "is"))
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


def _row_changes(old: _Contents | None, new: _Contents | None) -> Iterator[tuple[str, Hashable]]:
    """Each with its field of OperatorDiff: a row's types, and what each side says of it."""
    rows = [each.rows if each else {} for each in (old, new)]
    for key, (types, _) in (rows[0] | rows[1]).items():
        stated = [each[key][1] if key in each else None for each in rows]
        if stated[0] is stated[1]:
            continue
        before, after = (
            row.outcome if row else each.side.matrix.targets[each.side.target].otherwise if each else "refused"
            for row, each in zip(stated, (old, new), strict=True)
        )
        match SUPPORTED[before], SUPPORTED[after]:
            case False, True:
                yield "rows_gained", (types, after)
            case True, False:
                yield "rows_lost", (types, before)
            case (True, _) | (_, True) | (False, False) if before != after:
                yield "outcomes", (types, before, after)
        if stated[0] and stated[1] and stated[0].requires != stated[1].requires:
            yield "capabilities", (types, stated[0].requires, stated[1].requires)


def _statement_changes(old: _Contents | None, new: _Contents | None) -> Iterator[tuple[str, Hashable]]:
    # An operator that comes or goes whole is told by its rows.
    if old and new and (not old.operator.signature or (old.supports_any and new.supports_any)):
        for kind in () if old.claims[:2] == new.claims[:2] else ("rules", "warnings", "parameters"):
            had, has = getattr(old, kind), getattr(new, kind)
            yield from ((f"{kind}_gained", each) for key, each in has.items() if key not in had)
            yield from ((f"{kind}_lost", each) for key, each in had.items() if key not in has)


def _operator_diff(op: str, old: Side, new: Side, pairs: list[_Pair]) -> OperatorDiff | None:
    dialect = new.matrix.dialect
    changes = (
        (change, span)
        for span, before, after, refusing in pairs
        if not (before and after and before.claims == after.claims)
        for change in (*_row_changes(before, after), *(() if refusing else _statement_changes(before, after)))
        if refusing is None or change[0] == ("rows_gained" if refusing is old else "rows_lost")
    )
    found: dict[str, list[Any]] = {name: [] for name in OperatorDiff.__struct_fields__[5:]}
    for (name, what), opsets in with_opsets(changes).items():
        found[name].append(_entry(name, what, opsets if dialect else ""))
    has_before, has_after = (
        any(each.supports_any or not dialect for each in side.operators.get(op, {}).values()) for side in (old, new)
    )
    status = "changed" if has_before == has_after else "added" if has_after else "removed"
    if not any(found.values()) and (status == "changed" or not pairs or dialect):
        return None
    return OperatorDiff(op, old.target, new.target, status, {} if dialect else _changed_lines(*pairs[0][1:3]), **found)


def _entry(name: str, what: Any, opsets: str) -> object:
    if isinstance(what, Statement):
        return structs.replace(what, opsets=opsets)
    types: NamedTypes = dict(what[0]) | ({"opsets": opsets} if opsets else {})
    if name.startswith("rows"):
        return types if what[1] == "native" else types | {"outcome": what[1]}
    return (OutcomeChange if name == "outcomes" else CapabilityChange)(types, *what[1:])


def _changed_lines(old: _Contents | None, new: _Contents | None) -> dict[str, Change]:
    before, after = (
        type_lines(each.side.matrix, each.operator.columns, [row.types for row in each.operator.rows[each.side.target]])
        if each
        else {}
        for each in (old, new)
    )
    changes = {name: Change(before.get(name, "none"), after.get(name, "none")) for name in before | after}
    return {name: change for name, change in changes.items() if change.before != change.after}
