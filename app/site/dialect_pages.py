"""What the pages say of a target in a dialect, where an operator has versions and its rows are told in few lines."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, Literal

from opmatrix.matrix.english import Marked
from opmatrix.matrix.folding import NamedRow, folded_text, named_row, with_opsets
from opmatrix.matrix.model import DocFaults, Matrix, Operator, Types
from opmatrix.matrix.opsets import spelled_together
from opmatrix.site import operator_page
from opmatrix.site.operator_page import DocFaultEntry, RuleEntry


class DialectPages:
    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        # The targets of a matrix share most rules, and many tables of rows.
        self._entries = cache(self._rules_and_warnings)
        self._lines: dict[tuple[object, ...], list[tuple[str, str, str, str]]] = {}

    def known(self, target: str) -> list[Operator]:
        """Of each operator, the last version that the target takes, or else the last that it has data on."""
        return [
            ([x for x in versions if x.rows[target]] or versions)[-1] for versions in self._versions(target).values()
        ]

    def overview(self, target: str) -> dict[str, Any]:
        known = self._versions(target)
        return {
            "opsets": {op: spelled_together(x.opsets for x in each if x.rows[target]) for op, each in known.items()},
            "faults": [(op, fault) for op, each in known.items() for fault, _ in self._stated(each, target, 1)],
            "doc_faults": {
                op: found for op, each in known.items() if (found := _doc_faults(self._matrix, each, target))
            },
        }

    def operator(self, op: str, target: str) -> dict[str, Any]:
        matrix, versions = self._matrix, self._matrix.versions(op, target)
        signatures = with_opsets((_signature(each), each.opsets) for each in versions)
        doc_faults = _doc_faults(matrix, versions, target)
        return {
            "operator": versions[-1] if versions else matrix.operators[op],
            "opsets": spelled_together(each.opsets for each in versions),
            "signatures": [(opsets, *signature) for signature, opsets in signatures.items()],
            "rows": self._row_lines(versions, target),
            "rules": self._stated(versions, target, 0),
            "warnings": self._stated(versions, target, 1),
            "definitions": {
                name: text for each in versions for name, text in self._entries(op, each.opsets)[2].items()
            },
            "doc_faults": {target: doc_faults} if doc_faults else {},
        }

    def _row_lines(self, versions: Sequence[Operator], target: str) -> list[tuple[str, str, str, str]]:
        """The types, the operator sets, the outcome and the capabilities."""
        stated = [(each, (*each.rows[target], *each.declined.get(target, ()))) for each in versions]
        key = tuple((id(each), *map(id, rows)) for each, rows in stated)
        if key not in self._lines:
            found = (
                ((named_row(x, row.types), row.outcome, row.requires), x.opsets) for x, own in stated for row in own
            )
            groups: dict[tuple[str, str, str], list[NamedRow]] = {}
            for (types, outcome, requires), opsets in with_opsets(found).items():
                groups.setdefault((opsets, outcome, ", ".join(requires)), []).append(types)
            self._lines[key] = [(line, *x) for x, group in groups.items() for line in folded_text(self._matrix, group)]
        return self._lines[key]

    def _versions(self, target: str) -> dict[str, list[Operator]]:
        return {op: found for op in sorted(self._matrix.operators) if (found := self._matrix.versions(op, target))}

    def _rules_and_warnings(self, op: str, opsets: range) -> tuple[list[RuleEntry], list[RuleEntry], dict[str, Marked]]:
        """And the names that they use. A dialect infers no shapes, so it has no rules on those of outputs."""
        version = self._matrix.versioned[op][opsets]
        stated = {rule.id for rule in version.rules}
        rules = [each for each in operator_page.rules(version) if each.id in stated] if stated else []
        return rules, operator_page.warnings(version, []), operator_page.definitions(version)

    def _stated(self, versions: Sequence[Operator], target: str, part: Literal[0, 1]) -> list[tuple[RuleEntry, str]]:
        """The rules, or the warnings, each with its operator sets. Of several with one id, the first has the anchor."""
        found = with_opsets(
            (entry._replace(targets=()), each.opsets)
            for each in versions
            for entry in self._entries(each.name, each.opsets)[part]
            if target in entry.targets
        )
        first = {entry.id: entry for entry in reversed(found)}
        return [(entry._replace(anchored=entry is first[entry.id]), opsets) for entry, opsets in found.items()]


def _signature(version: Operator) -> tuple[str, str]:
    """Its tensors, and the names of its attributes."""
    assert version.signature
    allowed = version.signature.allowed
    inputs, outputs = (
        ", ".join(
            f"{each.name}{'...' * each.variadic}{'?' * each.optional}: "
            + (allowed[each.variable][0] if len(allowed[each.variable]) == 1 else each.variable)
            for each in formals
        )
        for formals in (version.signature.inputs, version.signature.outputs)
    )
    return f"({inputs}) -> ({outputs})", ", ".join(version.attrs)


def _doc_faults(matrix: Matrix, versions: Sequence[Operator], target: str) -> DocFaultEntry | None:
    if not (faulty := [(each, each.doc_faults[target]) for each in versions if target in each.doc_faults]):
        return None

    def lines(rows: Callable[[DocFaults], Iterable[Types]]) -> list[str]:
        groups: dict[str, list[NamedRow]] = {}
        found = ((named_row(each, types), each.opsets) for each, faults in faulty for types in rows(faults) if types)
        for types, opsets in with_opsets(found).items():
            groups.setdefault(opsets, []).append(types)
        return [f"{line} in opset {opsets}" for opsets, group in groups.items() for line in folded_text(matrix, group)]

    return DocFaultEntry(
        lines(lambda faults: faults.documented_only),
        lines(lambda faults: faults.missing_from_table),
        max(faults.accepted_only_count for _, faults in faulty),
        "".join(lines(lambda faults: [faults.accepted_only_example])[-1:]),
    )
