"""Expands the rows that a file writes, with their sets and `same`, into single combinations of types."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from math import prod
from operator import itemgetter

from opmatrix.matrix.document import Path
from opmatrix.matrix.lineage import Lineage
from opmatrix.matrix.model import DocFaults, InputOperand, OutputOperand, Row, Types
from opmatrix.matrix.spec import DocFaultsSpec, Names, as_list
from opmatrix.matrix.vocabulary import LABEL, Vocabulary
from opmatrix.spelling import unknown

MAX_OPERATOR_ROWS = 10_000
# What reading a written row takes, beside a term of an expression.
_ROW_COST = 20
ROW_KEYS = ("only", "except", "requires")


def rows_by_target(
    lineage: Lineage, operands: Sequence[InputOperand | OutputOperand], vocabulary: Vocabulary
) -> dict[str, tuple[Row, ...]]:
    """The first of equal rows is kept, and the others are noted in the vocabulary's `repeats`."""
    found: dict[str, dict[Types, Row]] = {
        target: {} for entry in lineage.entries if entry.states("types") for target in entry.targets
    }
    expanded = 0
    for path, cells, targets in lineage.rows():
        with vocabulary.recovering():
            rows = _rows(cells, path, operands, vocabulary)
            if (expanded := expanded + len(rows)) > MAX_OPERATOR_ROWS:
                raise vocabulary.error(path, f"the rows expand past the limit of {MAX_OPERATOR_ROWS}")
            for target in vocabulary.scoped(targets, cells.get("only"), cells.get("except"), path):
                vocabulary.rows.spend(len(rows) * (1 + len(as_list(cells.get("requires", [])))), path)
                by_type, kept = vocabulary.capabilities[target], found.setdefault(target, {})
                for row in rows:
                    if row.types in kept:
                        vocabulary.repeats.setdefault(path, (target, row, kept[row.types]))
                    else:
                        kept[row.types] = row if by_type.keys().isdisjoint(row.types) else _with_needs(row, by_type)
    return {target: tuple(found[target].values()) for target in vocabulary.targets if target in found}


def _rows(
    cells: dict[str, Names], path: Path, operands: Sequence[InputOperand | OutputOperand], vocabulary: Vocabulary
) -> list[Row]:
    stated = {vocabulary.checked_name(name, LABEL, path) for name in as_list(cells.get("requires", []))}
    vocabulary.reading.spend(len(stated), path)
    requires, place = tuple(sorted(stated)), vocabulary.files.place(path)
    return [Row(types, requires, place) for types in expand_row(cells, path, operands, vocabulary)]


def _with_needs(row: Row, by_type: Mapping[str, str]) -> Row:
    requires = {*row.requires, *(by_type[dtype] for dtype in row.types if dtype and dtype in by_type)}
    return Row(row.types, tuple(sorted(requires)), row.place)


def expand_row(
    cells: dict[str, Names], path: Path, operands: Sequence[InputOperand | OutputOperand], vocabulary: Vocabulary
) -> list[Types]:
    error = vocabulary.error
    columns = [operand.name for operand in operands]
    for key in cells:
        if key not in columns and key not in ROW_KEYS:
            raise error(path, unknown("tensor", key, [*columns, *ROW_KEYS]))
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
        elif isinstance(cell, str) and (cell == "same" or cell.startswith("same as ")):
            leader = columns[0] if cell == "same" else cell.removeprefix("same as ")
            if leader not in follows or None in free[follows[leader]]:
                raise error(path, f"{operand.name} can only be the same as an earlier tensor, which {leader!r} is not")
            follows[operand.name] = follows[leader]
        else:
            free[operand.name], follows[operand.name] = vocabulary.types(cell, path), operand.name
    if (count := prod(map(len, free.values()))) > MAX_OPERATOR_ROWS:
        raise error(path, f"the row expands past the limit of {MAX_OPERATOR_ROWS} combinations")
    vocabulary.reading.spend(_ROW_COST + 3 * count + len(columns), path)
    positions = [list(free).index(follows[column]) for column in columns]
    return list(map(itemgetter(*positions), product(*free.values())))


def build_doc_faults(
    stated: Mapping[str, tuple[Path, DocFaultsSpec]],
    operands: Sequence[InputOperand | OutputOperand],
    targets: Collection[str],
    vocabulary: Vocabulary,
) -> dict[str, DocFaults]:
    faults = {}
    for target, (path, entry) in stated.items():
        if target not in targets:
            raise vocabulary.error(path, unknown("target", target, targets))
        promised, missing = (
            tuple(types for cells in rows for types in expand_row(cells, path, operands, vocabulary))
            for rows in (entry.documented_only, entry.missing_from_table)
        )
        count, examples = 0, []
        if accepted := entry.accepted_only:
            if len(accepted.example) != len(operands):
                raise vocabulary.error(path, f"the example needs one type for each of {len(operands)} tensors")
            cells: dict[str, Names] = {each.name: cell for each, cell in zip(operands, accepted.example, strict=True)}
            count, examples = accepted.count, expand_row(cells, path, operands, vocabulary)
        faults[target] = DocFaults(promised, missing, count, examples[0] if examples else ())
    return faults
