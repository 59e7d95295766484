"""Expands the rows that a file writes, with their sets and `same`, into single combinations of types."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.document import Path
from opmatrix.matrix.lineage import Lineage
from opmatrix.matrix.model import SUPPORTED, DocFaults, InputOperand, Outcome, OutputOperand, Row, Types
from opmatrix.matrix.opsets import spelled
from opmatrix.matrix.spec import Cells, as_list
from opmatrix.matrix.vocabulary import LABEL, Vocabulary
from opmatrix.spelling import invalid_choice, unknown

MAX_OPERATOR_ROWS = 10_000
# What reading a written row takes, beside a term of an expression.
_ROW_COST = 20
ROW_KEYS = ("only", "except", "requires", "waives", "outcome", "opsets", "once_accepted")

Operands = Sequence[InputOperand | OutputOperand]
RowsByTarget = dict[str, tuple[Row, ...]]
# The types that each free cell may take, and the free cell that each tensor follows.
_Choices = tuple[dict[str, Sequence[str | None]], dict[str, str]]


def rows_by_target(lineage: Lineage, operands: Operands, vocabulary: Vocabulary) -> tuple[RowsByTarget, RowsByTarget]:
    """The supported rows, and the others.

    Of equal rows, one that a target adds beats one that it inherits. Otherwise the first is kept, and a second with
    its outcome is noted in the vocabulary's `repeats`.
    """
    version, columns = lineage.version, [operand.name for operand in operands]
    stating = (target for entry in lineage.entries if entry.states("types") for target in entry.targets)
    found: dict[str, dict[Types, tuple[int, Row]]] = {each: {} for each in (version.targets if version else stating)}
    expanded = 0
    for path, cells, within in lineage.rows():
        with vocabulary.recovering():
            # A file may be older than these keys, and name a tensor like one. The tensor then wins.
            options = {key: cell for key, cell in cells.items() if key not in columns}
            holds = lineage.holds(options.get("opsets"), path)
            rows = _rows(cells, options, path, operands, lineage, vocabulary) if holds else []
            if version:
                vocabulary.row_holds[path] = vocabulary.row_holds.get(path, False) or bool(rows)
            if (expanded := expanded + len(rows)) > MAX_OPERATOR_ROWS:
                raise vocabulary.error(path, f"the rows expand past the limit of {MAX_OPERATOR_ROWS}")
            targets = vocabulary.scoped(within, options.get("only"), options.get("except"), path, lineage.name)
            waived = {vocabulary.checked_name(name, LABEL, path) for name in as_list(options.get("waives", []))}
            for target in (each for each in targets if each in found or not version):
                vocabulary.rows.spend(len(rows) * (1 + len(as_list(options.get("requires", [])))), path)
                by_type = {dtype: need for dtype, need in vocabulary.capabilities[target].items() if need not in waived}
                kept = found.setdefault(target, {})
                inherited = sum(each in targets for each in vocabulary.likeness[target])
                for row in rows:
                    if (earlier := kept.get(row.types)) is None or inherited < earlier[0]:
                        needy = row if by_type.keys().isdisjoint(row.types) else _with_needs(row, by_type)
                        kept[row.types] = inherited, needy
                    elif earlier[1].outcome == row.outcome:
                        vocabulary.repeats.setdefault(path, (target, row, earlier[1]))
    supported, declined = (
        {
            target: tuple(row for _, row in found[target].values() if bool(SUPPORTED[row.outcome]) == wanted)
            for target in vocabulary.targets
            if target in found
        }
        for wanted in (True, False)
    )
    return supported, {target: rows for target, rows in declined.items() if rows}


def _rows(
    cells: Cells, options: Cells, path: Path, operands: Operands, lineage: Lineage, vocabulary: Vocabulary
) -> list[Row]:
    stated = {vocabulary.checked_name(name, LABEL, path) for name in as_list(options.get("requires", []))}
    vocabulary.reading.spend(len(stated), path)
    is_late = options.get("once_accepted") is True
    written = options.get("outcome", "refused" if is_late else "native")
    outcome: Outcome | None = next((each for each in SUPPORTED if each == written), None)
    if outcome is None:
        raise vocabulary.error(path, invalid_choice("outcome", str(written), SUPPORTED))
    requires, place = tuple(sorted(stated)), vocabulary.files.place(path)
    expanded = expanded_row(cells, path, operands, lineage, vocabulary)
    return [Row(types, requires, place, outcome, is_late) for types in expanded]


def _with_needs(row: Row, by_type: Mapping[str, str]) -> Row:
    requires = {*row.requires, *(by_type[dtype] for dtype in row.types if dtype and dtype in by_type)}
    return replace(row, requires=tuple(sorted(requires)))


def expanded_row(cells: Cells, path: Path, operands: Operands, lineage: Lineage, vocabulary: Vocabulary) -> list[Types]:
    version, columns = lineage.version, [operand.name for operand in operands]
    names = [*columns, *(version.signature.allowed if version else ()), *ROW_KEYS]
    for key in cells:
        if key not in names:
            what = f"tensor or type variable, in operator sets {spelled(version.opsets)}," if version else "tensor"
            raise vocabulary.error(path, unknown(what, key, names))
    if version:
        free, follows = _choices_within(version.signature, cells, path, vocabulary)
    else:
        free, follows = _choices(cells, path, operands, vocabulary)
    if (count := prod(map(len, free.values()))) > MAX_OPERATOR_ROWS:
        hint = "; a tensor that it leaves out may have any type" * bool(version)
        raise vocabulary.error(path, f"the row expands past the limit of {MAX_OPERATOR_ROWS} combinations{hint}")
    vocabulary.reading.spend(_ROW_COST + (1 if version else 3) * count + len(columns), path)
    positions = [list(free).index(follows[column]) for column in columns]
    return [tuple([types[at] for at in positions]) for types in product(*free.values())]


def plain_rows(cells: Cells, path: Path, operands: Operands, vocabulary: Vocabulary) -> list[Types]:
    """A row that stands outside any operator's entry, and so has only its tensors' cells."""
    columns = [operand.name for operand in operands]
    for key in cells:
        if key not in columns:
            raise vocabulary.error(path, unknown("tensor", key, columns))
    free, follows = _choices(cells, path, operands, vocabulary)
    vocabulary.reading.spend(_ROW_COST + 3 * prod(map(len, free.values())), path)
    positions = [list(free).index(follows[column]) for column in columns]
    return [tuple(types[at] for at in positions) for types in product(*free.values())]


def _leader(cell: object, first: str) -> str | None:
    """What a cell says that it is the same as."""
    if isinstance(cell, str) and (cell == "same" or cell.startswith("same as ")):
        return first if cell == "same" else cell.removeprefix("same as ")
    return None


def _choices(cells: Cells, path: Path, operands: Operands, vocabulary: Vocabulary) -> _Choices:
    error = vocabulary.error
    free: dict[str, Sequence[str | None]] = {}
    follows: dict[str, str] = {}
    for operand in operands:
        cell = cells.get(operand.name)
        if cell is None:
            raise error(path, f"the row gives no type for {operand.name}")
        if cell == "none":
            if not operand.optional:
                raise error(path, f"{operand.name} is not optional, so its type cannot be `none`")
            free[operand.name], follows[operand.name] = (None,), operand.name
        elif (leader := _leader(cell, operands[0].name)) is not None:
            if leader not in follows or None in free[follows[leader]]:
                raise error(path, f"{operand.name} can only be the same as an earlier tensor, which {leader!r} is not")
            follows[operand.name] = follows[leader]
        else:
            free[operand.name], follows[operand.name] = vocabulary.types(cell, path), operand.name
    return free, follows


def _choices_within(signature: Signature, cells: Cells, path: Path, vocabulary: Vocabulary) -> _Choices:
    """A cell narrows the types that the signature allows its variable."""
    formals = {each.name: each for each in signature.operands}
    variables = {name: name for name in signature.allowed} | {name: each.variable for name, each in formals.items()}
    free: dict[str, Sequence[str | None]] = dict(signature.allowed)
    absent = []
    for key, cell in cells.items():
        if key not in variables:
            continue
        own = variables[key]
        if cell == "none":
            if key not in formals or not formals[key].optional:
                raise vocabulary.error(path, f"{key} is no optional tensor, so its type cannot be `none`")
            absent.append(key)
        elif (leader := _leader(cell, next(iter(formals)))) is None:
            free[own] = [dtype for dtype in vocabulary.types(cell, path) if dtype in free[own]]
        elif leader not in variables:
            raise vocabulary.error(path, unknown("tensor or type variable", leader, variables))
        else:
            other = variables[leader]
            free[other] = [dtype for dtype in free[other] if dtype in free[own]]
            variables = {name: other if each == own else each for name, each in variables.items()}
    follows = {name: "" if name in absent else variables[name] for name in formals}
    return {each: free[each] if each else (None,) for each in follows.values()}, follows


def build_doc_faults(
    lineage: Lineage, operands: Operands, targets: Collection[str], vocabulary: Vocabulary
) -> dict[str, DocFaults]:
    faults, columns = {}, [operand.name for operand in operands]
    for target, (path, entry) in lineage.merged("doc_faults").items():
        if target not in (known := vocabulary.targets if lineage.version else targets):
            raise vocabulary.error(path, unknown("target", target, known))
        promised, missing, undocumented = (
            tuple(
                types
                for cells in rows
                if "opsets" in columns or lineage.holds(cells.get("opsets"), path)
                for types in expanded_row(cells, path, operands, lineage, vocabulary)
            )
            for rows in (entry.documented_only, entry.missing_from_table, entry.undocumented)
        )
        count, examples = 0, []
        if accepted := entry.accepted_only:
            if len(accepted.example) != len(operands) and not lineage.version:
                raise vocabulary.error(path, f"the example needs one type for each of {len(operands)} tensors")
            example: Cells = dict(zip(columns, accepted.example, strict=False))
            count, examples = accepted.count, expanded_row(example, path, operands, lineage, vocabulary)
        if target in targets and (promised or missing or undocumented or count or not lineage.version):
            faults[target] = DocFaults(promised, missing, count, examples[0] if examples else (), undocumented)
    return faults
