"""What the pages say of a target in a dialect, where an operator has versions and its rows are told in few lines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from opmatrix.matrix.folding import NamedRow, folded_text, named_row, with_opsets
from opmatrix.matrix.model import DocFaults, Matrix, Operator, Types
from opmatrix.matrix.opsets import spelled_together
from opmatrix.site import operator_page
from opmatrix.site.operator_page import DocFaultEntry, RuleEntry


@dataclass(frozen=True, slots=True)
class Listing:
    """An operator's line in the overview. The types are its main input's, in the newest operator set."""

    name: str
    opsets: str
    native: str
    emulated: str
    rule_count: int


def overview(matrix: Matrix, target: str) -> dict[str, Any]:
    known = {op: versions for op in sorted(matrix.operators) if (versions := matrix.versions(op, target))}
    return {
        "listings": [_listing(matrix, versions, target) for versions in known.values()],
        "known_count": len(known),
        "faults": [(op, fault) for op, versions in known.items() for fault, _ in _warnings(versions, target)],
        "doc_faults": {op: entry for op, versions in known.items() if (entry := _doc_faults(matrix, versions, target))},
    }


def operator(matrix: Matrix, op: str, target: str) -> dict[str, Any]:
    versions = matrix.versions(op, target)
    rows = with_opsets(
        ((named_row(each, row.types), row.outcome, row.requires), each.opsets)
        for each in versions
        for row in (*each.rows[target], *each.declined.get(target, ()))
    )
    groups: dict[tuple[str, str, str], list[NamedRow]] = {}
    for (types, outcome, requires), opsets in rows.items():
        groups.setdefault((opsets, outcome, ", ".join(requires)), []).append(types)
    signatures = with_opsets((_signature(each), each.opsets) for each in versions)
    doc_faults = _doc_faults(matrix, versions, target)
    return {
        "operator": versions[-1] if versions else matrix.operators[op],
        "opsets": spelled_together(each.opsets for each in versions),
        "signatures": [(opsets, *signature) for signature, opsets in signatures.items()],
        "rows": [(line, *key) for key, group in groups.items() for line in folded_text(matrix, group)],
        "rules": _stated(versions, target, _rules),
        "warnings": _warnings(versions, target),
        "definitions": {name: text for each in versions for name, text in operator_page.definitions(each).items()},
        "doc_faults": {target: doc_faults} if doc_faults else {},
    }


def _listing(matrix: Matrix, versions: Sequence[Operator], target: str) -> Listing:
    supporting = [each for each in versions if each.rows[target]]
    newest = (supporting or versions)[-1]
    firsts = {(dtype, row.outcome) for row in newest.rows[target] for _, dtype in named_row(newest, row.types)[:1]}
    native = {dtype for dtype, outcome in firsts if outcome == "native"}
    others = {dtype for dtype, _ in firsts} - native
    own, emulated = ("/".join(name for name in matrix.data_types if name in types) for types in (native, others))
    rules = {rule.id for each in versions for rule in each.rules_for(target)}
    return Listing(newest.name, spelled_together(each.opsets for each in supporting), own, emulated, len(rules))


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


def _rules(version: Operator) -> list[RuleEntry]:
    """Not those on the shapes of outputs, which a dialect does not infer."""
    return [each for each in operator_page.rules(version) if any(rule.id == each.id for rule in version.rules)]


def _warnings(versions: Sequence[Operator], target: str) -> list[tuple[RuleEntry, str]]:
    return _stated(versions, target, lambda version: operator_page.warnings(version, []))


def _stated(
    versions: Sequence[Operator], target: str, entries: Callable[[Operator], list[RuleEntry]]
) -> list[tuple[RuleEntry, str]]:
    """Each with its operator sets. Of several with one id, the first has the anchor."""
    found = with_opsets(
        (replace(entry, targets=()), each.opsets)
        for each in versions
        if each.rules or each.warnings
        for entry in entries(each)
        if target in entry.targets
    )
    first = {entry.id: entry for entry in reversed(found)}
    return [(replace(entry, anchored=entry is first[entry.id]), opsets) for entry, opsets in found.items()]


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
