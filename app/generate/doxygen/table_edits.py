"""Compares a table with the supported combinations, and corrects only its wrong rows."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from opmatrix.generate.doxygen.claim_edits import Edit, corrected_list
from opmatrix.generate.doxygen.tables import ABSENT, DocTable, WrittenRow
from opmatrix.generate.doxygen.type_names import TypeNames
from opmatrix.matrix.model import Types

_DELIMITER = re.compile(r"\||->")


def uncovered(combinations: Iterable[Types], rows: Collection[Types]) -> list[Types]:
    """The combinations that no row gives. A row also holds with its optional tensors absent."""
    known = set(rows)

    def is_covered(types: Types) -> bool:
        fits = (all(mine in (None, theirs) for mine, theirs in zip(types, row, strict=True)) for row in rows)
        return types in known or (None in types and any(fits))

    return [types for types in combinations if not is_covered(types)]


def table_edits(table: DocTable, raw: str, supported: list[Types], names: TypeNames) -> Iterator[Edit]:
    """A wrong row gives way to the missing ones with its inputs; other missing rows go at the end."""
    refused = set(uncovered(table.rows, supported))
    right = {types for row in table.written if refused.isdisjoint(row.combinations) for types in row.combinations}
    needed = uncovered(supported, right)
    # The shortest row is the least likely to overflow its columns.
    model = min(table.written, key=lambda row: row.end - row.start)
    use_lists = any(len(row.combinations) > 1 for row in table.written)

    def new_rows(combinations: list[Types]) -> str:
        rows = _as_cells(combinations, use_lists, names)
        return "".join(raw[model.lead : model.start] + _laid_out(cells, model, raw).rstrip() for cells in rows)

    for row in table.written:
        inputs = {types[:-1] for types in row.combinations}
        is_wrong = not refused.isdisjoint(row.combinations)
        if not is_wrong and not (len(inputs) == 1 and use_lists):
            continue
        mine = [types for types in needed if types[:-1] in inputs]
        needed = [types for types in needed if types[:-1] not in inputs]
        results = {types[-1] for types in (*mine, *(() if is_wrong else row.combinations))}
        if mine and len(inputs) == 1 and None not in results and (claim := row.cells[-1].claim):
            wanted = frozenset(dtype for dtype in results if dtype)
            cells = [raw[cell.start : cell.end] for cell in row.cells[:-1]]
            cells.append(corrected_list(claim, raw, wanted, names, ", "))
            yield Edit(row.start, row.end, _laid_out(cells, row, raw, raw[row.cells[-1].end : row.end]))
        elif is_wrong:
            yield Edit(row.lead, row.end, new_rows(mine))
        else:
            needed += mine
    if needed:
        yield Edit(table.written[-1].end, table.written[-1].end, new_rows(needed))


def _as_cells(combinations: list[Types], use_lists: bool, names: TypeNames) -> list[list[str]]:
    if not use_lists:
        return [[dtype or ABSENT for dtype in types] for types in combinations]
    results: dict[tuple[Types, bool], list[str]] = {}
    for *inputs, result in combinations:
        results.setdefault((tuple(inputs), result is None), []).extend([result] if result else [])
    return [
        [*(dtype or ABSENT for dtype in inputs), names.spelled(types, ", ") or ABSENT]
        for (inputs, _), types in results.items()
    ]


def _laid_out(cells: Sequence[str], model: WrittenRow, raw: str, ending: str | None = None) -> str:
    """The cells between the model row's delimiters, each delimiter in the model's column if there is room."""
    line, position = "", model.start
    for text, cell in zip(cells, model.cells, strict=True):
        line = _aligned(line, raw[position : cell.start], position - model.start) + text
        position = cell.end
    if ending is None:
        ending = raw[position : model.end] if raw[model.end - 1] == "|" else ""
    return _aligned(line, ending, position - model.start)


def _aligned(line: str, gap: str, column: int) -> str:
    if not (delimiter := _DELIMITER.search(gap)):
        return line + gap
    before = gap[: delimiter.start()]
    padded = line + before.rstrip(" ") + " " * before.endswith(" ")
    return padded.ljust(column + len(before)) + gap[delimiter.start() :]
