"""What an operator's page says, for one target. Anchors are the ids that verdicts link to."""

from collections.abc import Mapping
from dataclasses import dataclass

from opmatrix.matrix import english
from opmatrix.matrix.english import Marked
from opmatrix.matrix.facts import capabilities_read
from opmatrix.matrix.model import InputOperand, Matrix, Operator, OutputOperand, Types
from opmatrix.matrix.type_lines import grouped_rows, type_lines
from opmatrix.site.conditions import Condition
from opmatrix.site.grid import Support


@dataclass(frozen=True, slots=True)
class TensorEntry:
    name: str
    kind: str
    types: str
    notes: list[Marked]


@dataclass(frozen=True, slots=True)
class RowEntry:
    """`targets` are those that have the row, each with its conditions; `conditions` are the page's own target's."""

    types: Types
    targets: dict[str, list[Condition]]
    conditions: list[Condition]

    def support(self, operator: Operator, target: str) -> Support:
        if target not in self.targets:
            is_open = any(
                row.types == self.types and row.outcome == "unknown" for row in operator.declined.get(target, ())
            )
            return "no" if target in operator.rows and not is_open else "unknown"
        return "conditional" if self.targets[target] else "yes"


@dataclass(frozen=True, slots=True)
class RuleEntry:
    """`effect` follows the sentence, as the matrix wrote it. `anchored` is false for an id that is already taken."""

    id: str
    sentence: Marked
    targets: tuple[str, ...]
    effect: str = ""
    anchored: bool = True


@dataclass(frozen=True, slots=True)
class DocFaultEntry:
    documented_only: list[str]
    missing_from_table: list[str]
    accepted_only_count: int
    accepted_only_example: str


def tensors(matrix: Matrix, operator: Operator, target: str) -> list[TensorEntry]:
    rows = operator.rows.get(target)
    lines = type_lines(matrix, operator.columns, (row.types for row in rows)) if rows is not None else {}
    entries = []
    for at, operand in enumerate(operator.operands):
        notes = [Marked(f"{layout or 'Axes'}: `[{', '.join(axes)}]`.") for layout, axes in operand.dims.items()]
        quantized = any(matrix.data_types[dtype].is_quantized for row in rows or () if (dtype := row.types[at]))
        if isinstance(operand, OutputOperand) and quantized:
            notes.append(english.quantization_sentence(operand))
        if isinstance(operand, InputOperand) and operand.decides_shape:
            notes.append(Marked("Its `data` decides a shape, so validation reads it."))
        kind = "optional " * operand.optional + english.operand_kind(operand).partition(" ")[2]
        entries.append(TensorEntry(operand.name, kind, lines.get(operand.name, "no data"), notes))
    return entries


def type_rows(conditions: Mapping[str, Mapping[Types, list[Condition]]], target: str) -> list[RowEntry]:
    """The rows of every target, starting with those of the page's own."""
    rows = {types: None for each in (conditions.get(target, {}), *conditions.values()) for types in each}
    by_target = {types: {name: each[types] for name, each in conditions.items() if types in each} for types in rows}
    return [RowEntry(types, found, found.get(target, [])) for types, found in by_target.items()]


def capabilities(operator: Operator) -> dict[str, list[str]]:
    """Each capability that a row needs or a rule asks about, with the targets on which it does."""
    found: dict[str, list[str]] = {}
    for target, rows in operator.rows.items():
        conditions = [root for rule in operator.rules_for(target) for root in (rule.when, rule.require)]
        for name in sorted({*(name for row in rows for name in row.requires), *capabilities_read(*conditions)}):
            found.setdefault(name, []).append(target)
    return found


def rules(operator: Operator) -> list[RuleEntry]:
    return [RuleEntry(each.id, each.marked, each.targets, each.advice) for each in english.sentences(operator)]


def warnings(operator: Operator, rule_entries: list[RuleEntry]) -> list[RuleEntry]:
    taken, entries = {"types", "capabilities", *(each.id for each in rule_entries)}, []
    for fault in operator.warnings:
        if fault.targets:
            effect = f"{fault.effect.rstrip('.')}."
            entries.append(
                RuleEntry(fault.id, english.warning_condition(fault), fault.targets, effect, fault.id not in taken)
            )
            taken.add(fault.id)
    return entries


def definitions(operator: Operator) -> dict[str, Marked]:
    trees = [root for rule in operator.rules if rule.targets for root in (rule.when, rule.require)]
    trees += [fault.when for fault in operator.warnings]
    trees += [root for each in operator.outputs for root in (each.shape, each.keeps.when if each.keeps else None)]
    return english.definitions(*trees)


def doc_faults(matrix: Matrix, operator: Operator) -> dict[str, DocFaultEntry]:
    def lines(*rows: Types) -> list[str]:
        return grouped_rows(matrix, operator.columns, rows)

    return {
        target: DocFaultEntry(
            lines(*faults.documented_only),
            lines(*faults.missing_from_table),
            faults.accepted_only_count,
            "".join(lines(faults.accepted_only_example)) if faults.accepted_only_example else "",
        )
        for target in matrix.targets
        if (faults := operator.doc_faults.get(target))
    }
