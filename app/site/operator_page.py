"""What an operator's page says, for one target. Anchors are the ids that verdicts link to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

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


class RowEntry(NamedTuple):
    """`support` and `conditions` are those of the page's own target, and `elsewhere` has the other targets'."""

    types: Types
    support: Support
    conditions: list[Condition]
    elsewhere: list[Support]


class RuleEntry(NamedTuple):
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


def type_rows(
    operator: Operator, conditions: Mapping[str, Mapping[Types, list[Condition]]], target: str, targets: list[str]
) -> list[RowEntry]:
    """The rows of every target, starting with those of the page's own."""
    own, others = conditions.get(target, {}), [name for name in targets if name != target]
    open_rows = {(x, row.types) for x, rows in operator.declined.items() for row in rows if row.outcome == "unknown"}
    # What all of a target's rows have in common sets none apart.
    shared = {
        name: {each for each in next(iter(rows.values()), ()) if each.kind != "row"}.intersection(*rows.values())
        for name, rows in conditions.items()
    }

    def particular(name: str, types: Types) -> list[Condition]:
        return [each for each in conditions[name][types] if each not in shared[name]]

    def support(name: str, types: Types) -> Support:
        if types in conditions.get(name, ()):
            return "conditional" if particular(name, types) else "yes"
        return "no" if name in conditions and (name, types) not in open_rows else "unknown"

    return [
        RowEntry(
            types,
            support(target, types),
            particular(target, types) if types in own else [],
            [support(name, types) for name in others],
        )
        for types in {types: None for each in (own, *conditions.values()) for types in each}
    ]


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
