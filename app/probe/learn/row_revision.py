"""Corrects the rows of one target in a draft. A written row that is right stays as it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from opmatrix.matrix.document import Path
from opmatrix.matrix.model import Types
from opmatrix.matrix.rows import ROW_KEYS, expanded_row
from opmatrix.matrix.spec import Names, as_list
from opmatrix.probe.learn.clauses import is_supported
from opmatrix.probe.learn.draft import Entry, exclusion, put
from opmatrix.probe.learn.folding import folded
from opmatrix.probe.learn.lesson import Lesson
from opmatrix.probe.learn.revision import Revision
from opmatrix.probe.learn.row_table import Form
from opmatrix.probe.learn.wording import runs


class Claim(NamedTuple):
    """A refusal goes without saying, unless it is a crash."""

    label: str
    requires: tuple[str, ...] = ()
    is_crash: bool = False


Spot = tuple[Form, Types, int]
Claims = dict[Spot, Claim]


@dataclass(frozen=True, slots=True)
class _Written:
    """A row of the file, as one operator has it. `inherited` counts the targets that it comes through."""

    path: Path
    claims: Claims
    targets: tuple[str, ...]
    inherited: int


def revise_rows(revision: Revision, lessons: Mapping[str, Lesson]) -> None:
    written = {op: list(_written_rows(revision, op)) for op in revision.affected(lessons)}
    wanted = {op: _wanted(revision, _in_force(rows), lessons.get(op)) for op, rows in written.items()}
    for op, rows in written.items():
        _note_changes(revision, op, _in_force(rows), wanted[op])
    users: dict[Path, dict[str, _Written]] = {}
    for op, rows in written.items():
        for row in rows:
            users.setdefault(row.path, {})[op] = row
    for path, by_op in users.items():
        first = next(iter(by_op.values()))
        right = [
            {spot for spot, claim in row.claims.items() if _says(wanted[op], spot, claim, revision)}
            for op, row in by_op.items()
        ]
        if first.inherited or all(
            len(spots) == len(row.claims) for spots, row in zip(right, by_op.values(), strict=True)
        ):
            continue
        kept: Claims = {}
        if others := [each for row in by_op.values() for each in row.targets if each != revision.target]:
            exclusion(
                revision.draft.at(path),
                revision.target,
                list(dict.fromkeys([revision.target, *others])),
                revision.vocabulary,
            )
        else:
            kept = {spot: first.claims[spot] for spot in set.intersection(*right)}
            _rewrite(revision, next(iter(by_op)), path, kept)
        for row in by_op.values():
            row.claims.clear()
            row.claims.update(kept)
    for op, rows in written.items():
        _add(revision, op, rows, wanted[op], [row for row in rows if len(users[row.path]) == 1])


def _written_rows(revision: Revision, op: str) -> Iterator[_Written]:
    vocabulary, found = revision.vocabulary, dict[Path, _Written]()
    for form, operator, lineage in revision.versions(op):
        for path, cells, within in lineage.rows():
            options = {key: cell for key, cell in cells.items() if key not in operator.columns}
            targets = vocabulary.scoped(within, options.get("only"), options.get("except"), path, op)
            if revision.target in targets and lineage.holds(options.get("opsets"), path):
                inherited = sum(each in targets for each in vocabulary.likeness[revision.target][1:])
                claim = Claim(str(options.get("outcome", "native")), tuple(as_list(options.get("requires", []))))
                rows = expanded_row(cells, path, operator.operands, lineage, vocabulary)
                keys = [form.key(dict(zip(operator.columns, types, strict=True))) for types in rows]
                opsets = [each for each in form.opsets if not each or each in operator.opsets]
                claims = found.setdefault(path, _Written(path, {}, targets, inherited)).claims
                claims.update({(form, key, opset): claim for key in keys for opset in opsets})
    yield from found.values()


def _in_force(rows: Sequence[_Written]) -> Claims:
    """The nearest target's row wins, and then the first."""
    return {
        spot: claim for row in sorted(rows, key=lambda row: row.inherited)[::-1] for spot, claim in row.claims.items()
    }


def _wanted(revision: Revision, stated: Claims, lesson: Lesson | None) -> Claims:
    """What was measured, and what the file says of the rest."""
    measured = {
        (form, key, opset): label
        for form, rows in (lesson.rows if lesson else {}).items()
        for key, labels in rows.items()
        for opset, label in labels.items()
    }
    if not revision.vocabulary.dialect and not any(map(is_supported, measured.values())):
        # An operator needs a row, so a rule says that it is not there.
        return stated
    wanted = dict(stated)
    for form, key, opset in stated:
        narrower = (measured.get((form, each, opset), "native") for each in form.narrower(key))
        if (form, key, opset) not in measured and (refusals := [each for each in narrower if not is_supported(each)]):
            wanted[form, key, opset] = Claim(refusals[0])
    for spot, label in measured.items():
        wanted[spot] = Claim(label, stated[spot].requires if spot in stated and is_supported(label) else ())
        if lesson and not is_supported(label) and spot[1] in lesson.crashing and not spot[2]:
            wanted[spot] = Claim(label, is_crash=True)
    return wanted


def _says(claims: Claims, spot: Spot, claim: Claim, revision: Revision) -> bool:
    return claims.get(spot, Claim("" if claim.is_crash else revision.otherwise)).label == claim.label


def _implied(claims: Claims) -> Claims:
    """With what the rows say of configs that leave out optional tensors."""
    taken = ((spot, claim) for spot, claim in claims.items() if is_supported(claim.label))
    return claims | {(form, each, opset): claim for (form, key, opset), claim in taken for each in form.narrower(key)}


def _missing(revision: Revision, present: Claims, wanted: Claims) -> Claims:
    implied = _implied(present)
    missing = {spot: claim for spot, claim in wanted.items() if not _says(present, spot, claim, revision)}
    return {
        spot: claim for spot, claim in missing.items() if spot in present or not _says(implied, spot, claim, revision)
    }


def _add(revision: Revision, op: str, rows: list[_Written], wanted: Claims, own: list[_Written]) -> None:
    missing = _missing(revision, _in_force(rows), wanted)
    for row in own:
        # A row of this target alone takes in what fits into it.
        if row.targets == (revision.target,) and row.claims and row.path[1] == "operators":
            alike = {spot: claim for spot, claim in missing.items() if claim in row.claims.values()}
            joined = row.claims | alike
            if alike and len(_rows(revision, op, joined)) <= len(_rows(revision, op, alike)):
                _rewrite(revision, op, row.path, joined)
                missing = {spot: claim for spot, claim in missing.items() if spot not in alike}
    if missing:
        entry, scope = revision.home(op, "types")
        added = [row | scope for row in _rows(revision, op, missing)]
        put(
            entry,
            "types",
            entry.get("types", []),
            ("family", "opsets", "summary", "formula", "inputs", "outputs", "attrs", "allowed", "let"),
        )
        revision.appended.append((entry["types"], added))


def _rewrite(revision: Revision, op: str, path: Path, claims: Claims) -> None:
    old = revision.draft.at(path)
    scope = {key: old[key] for key in ("only", "except", "waives", "once_accepted") if key in old}
    named = (
        revision.vocabulary.types(cell, path) for key, cell in old.items() if key not in ROW_KEYS and _lists_types(cell)
    )
    rows = [row | scope for row in _rows(revision, op, claims, [name for names in named for name in names])]
    for row in rows[:1]:
        for key, cell in row.items():
            if key not in ROW_KEYS and _lists_types(cell) and _lists_types(old.get(key, "none")):
                is_same = set(revision.vocabulary.types(cell, path)) == set(revision.vocabulary.types(old[key], path))
                row[key] = old[key] if is_same else _keeping_sets(revision, path, as_list(old[key]), cell)
    revision.replaced[path] = rows


def _keeping_sets(revision: Revision, path: Path, old: list[str], new: Names) -> Names:
    """A set that only this row names stays in it, less what is not taken."""
    vocabulary, text = revision.vocabulary, repr(revision.draft.data)
    wanted = vocabulary.types(new, path)
    kept = [
        name
        for name in old
        if not set(wanted).isdisjoint(vocabulary.type_sets.get(name, ())) and len(re.findall(rf"\b{name}\b", text)) == 2
    ]
    if set(kept) <= set(as_list(new)):
        return new
    listed = vocabulary.types(kept, path)
    return [
        *kept,
        *(f"-{each}" for each in listed if each not in wanted),
        *(each for each in wanted if each not in listed),
    ]


def _lists_types(cell: Any) -> bool:
    return isinstance(cell, list) or (cell != "none" and cell.split()[0] != "same")


def _rows(revision: Revision, op: str, claims: Claims, first: Sequence[str] = ()) -> list[Entry]:
    """Types are listed in the matrix's order, after those of `first`."""
    vocabulary, rows = revision.vocabulary, []
    order = list(dict.fromkeys([*first, *vocabulary.data_types]))
    forms = list(dict.fromkeys(form for form, _, _ in revision.versions(op)))
    for columns, alike in groupby(forms, key=lambda form: form.columns):
        era, spots = list(alike), dict[tuple[Claim, Types], set[int]]()
        for (form, key, opset), claim in claims.items():
            if form in era:
                spots.setdefault((claim, key), set()).add(opset)
        groups: dict[tuple[Any, ...], list[Types]] = {}
        for (claim, key), opsets in spots.items():
            for run in runs(opsets | _meaningless(era, key)):
                if opsets.intersection(run):
                    groups.setdefault(
                        (not is_supported(claim.label), claim.label != "native", run.start, -run.stop, claim), []
                    ).append(key)
        for (*_, start, stop, claim), keys in sorted(groups.items()):
            extras = {
                "opsets": revision.written_range(op, range(start, -stop), columns) if start else "",
                "outcome": claim.label * (claim.label != "native"),
                "requires": claim.requires[0] if len(claim.requires) == 1 else list(claim.requires),
            }
            for cells in folded(keys, columns, order, vocabulary.type_sets, ties=not vocabulary.dialect):
                rows.append(_by_operand(cells, era[-1]) | {key: value for key, value in extras.items() if value})
    return rows


def _meaningless(forms: Sequence[Form], key: Types) -> set[int]:
    """The operator sets in which the format has no such row, so that a range may as well include them."""
    fits = (
        all(dtype is None or dtype in allowed for dtype, allowed in zip(key, form.allowed, strict=False))
        for form in forms
    )
    return {opset for form, does in zip(forms, fits, strict=True) if not does for opset in form.opsets}


def _by_operand(cells: Entry, form: Form) -> Entry:
    """A type variable cannot be absent, but its tensors can."""
    named = zip(cells.items(), form.operands, strict=True)
    return {name: cell for (column, cell), operands in named for name in (operands if cell == "none" else [column])}


def _note_changes(revision: Revision, op: str, stated: Claims, wanted: Claims) -> None:
    missing = _missing(revision, stated, wanted)
    for verb, is_taken in (("takes", True), ("does not take", False)):
        chosen = {spot: Claim(claim.label) for spot, claim in missing.items() if is_supported(claim.label) == is_taken}
        for row in _rows(revision, op, chosen):
            revision.note(
                op, verb, {key: cell for key, cell in row.items() if (key, cell) != ("outcome", revision.otherwise)}
            )
