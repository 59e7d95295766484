"""Expands the rows that a file writes, with their sets and `same`, into single combinations of types."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

from app.matrix.document import Path
from app.matrix.model import Input, Output, Row, Types
from app.matrix.spec import Names, as_list
from app.matrix.vocabulary import LABEL, Vocabulary
from app.spelling import unknown

MAX_ROWS = 10_000
ROW_KEYS = ("only", "except", "requires")

WrittenRow = tuple[Path, dict[str, Names]]


def rows_by_target(
    written: Iterable[WrittenRow], operands: Sequence[Input | Output], targets: Sequence[str], vocabulary: Vocabulary
) -> dict[str, tuple[Row, ...]]:
    found: dict[str, dict[Types, Row]] = {target: {} for target in targets}
    expanded = 0
    for path, cells in written:
        combinations = expand_row(cells, path, operands, vocabulary)
        if (expanded := expanded + len(combinations)) > MAX_ROWS:
            raise vocabulary.document.error(path, f"the rows expand past the limit of {MAX_ROWS} combinations")
        stated = [vocabulary.checked_name(name, LABEL, path) for name in as_list(cells.get("requires", []))]
        line = vocabulary.document.line(path)
        for target in vocabulary.scoped(targets, cells.get("only"), cells.get("except"), path):
            by_type = vocabulary.capabilities[target]
            for types in combinations:
                requires = {*stated, *(by_type[dtype] for dtype in types if dtype in by_type)}
                found[target].setdefault(types, Row(types, tuple(sorted(requires)), line))
    return {target: tuple(rows.values()) for target, rows in found.items()}


def expand_row(
    cells: dict[str, Names], path: Path, operands: Sequence[Input | Output], vocabulary: Vocabulary
) -> list[Types]:
    error = vocabulary.document.error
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
            if not (isinstance(operand, Input) and operand.optional):
                raise error(path, f"{operand.name} is not optional, so its type cannot be `none`")
            free[operand.name], follows[operand.name] = (None,), operand.name
        elif isinstance(cell, str) and (cell == "same" or cell.startswith("same as ")):
            leader = columns[0] if cell == "same" else cell.removeprefix("same as ")
            if leader not in follows or None in free[follows[leader]]:
                raise error(path, f"{operand.name} can only be the same as an earlier tensor, which {leader!r} is not")
            follows[operand.name] = follows[leader]
        else:
            free[operand.name], follows[operand.name] = vocabulary.types(cell, path), operand.name
    if prod(map(len, free.values())) > MAX_ROWS:
        raise error(path, f"the row expands past the limit of {MAX_ROWS} combinations")
    positions = [list(free).index(follows[column]) for column in columns]
    return [tuple(chosen[position] for position in positions) for chosen in product(*free.values())]
