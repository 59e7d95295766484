"""Compares a table with the supported combinations, and corrects only its wrong rows."""

from collections.abc import Collection, Iterable, Iterator

from opmatrix.generate.doxygen.edits import Edit
from opmatrix.generate.doxygen.list_edits import corrected_list
from opmatrix.generate.doxygen.table_layout import laid_out, realigned
from opmatrix.generate.doxygen.tables import DocTable, WrittenRow
from opmatrix.generate.doxygen.type_names import TypeNames
from opmatrix.matrix.model import Types

# More new rows than this give way to one row of "All", where that says the same.
_MOST_SPELLED_OUT = 4


def uncovered(combinations: Iterable[Types], rows: Collection[Types]) -> list[Types]:
    """The combinations that no row gives. A row also holds with its optional tensors absent."""
    known = set(rows)

    def is_covered(types: Types) -> bool:
        fits = (all(mine in (None, theirs) for mine, theirs in zip(types, row, strict=True)) for row in rows)
        return types in known or (None in types and any(fits))

    return [types for types in combinations if not is_covered(types)]


def table_edits(table: DocTable, raw: str, supported: list[Types], names: TypeNames) -> list[Edit]:
    return realigned(table, raw, list(_Corrector(table, raw, supported, names).edits()))


class _Corrector:
    """A note is about the types beside it. So a noted row may lose types, but gains none, and no new row has a note."""

    def __init__(self, table: DocTable, raw: str, supported: list[Types], names: TypeNames) -> None:
        self._rows, self._raw, self._supported, self._names = table.written, raw, supported, names
        self._refused = set(uncovered(table.rows, supported))
        self._stated = set(table.rows) - self._refused
        needed = uncovered(supported, self._stated)
        # One without an optional tensor is not worth a line beside one with it.
        self._needed = [types for types in needed if None not in types or uncovered([types], {*needed} - {types})]
        # The shortest row is the least likely to overflow its columns.
        self._model = min(self._rows, key=lambda row: (_is_noted(row), row.end - row.start))
        listing = (
            at for row in self._rows for at in _varying(row.combinations) if len(_varying(row.combinations)) == 1
        )
        self._list_column = max(listing, default=None)
        self._absent = next((raw[c.start : c.end] for row in self._rows for c in row.cells if not c.claim), "nullptr")

    def edits(self) -> Iterator[Edit]:
        rows, model = self._rows, self._model
        is_many = len(self._needed) > _MOST_SPELLED_OUT
        if is_many and not any(map(_is_noted, rows)) and (cells := self._as_all(self._supported)):
            yield Edit(rows[0].start, rows[-1].end, laid_out(cells, model, self._raw))
            return
        for row in rows:
            yield from self._corrected(row)
        # A new row follows the last that starts with the same type.
        by_first = {types[0]: row for row in rows for types in row.combinations}
        added: dict[WrittenRow, list[Types]] = {}
        for types in self._needed:
            added.setdefault(by_first.get(types[0], rows[-1]), []).append(types)
        for row, combinations in added.items():
            yield Edit(row.end, row.end, self._new_rows(combinations))

    def _corrected(self, row: WrittenRow) -> Iterator[Edit]:
        kept = [types for types in row.combinations if types not in self._refused]
        varying = _varying(row.combinations)
        column = varying[0] if len(varying) == 1 else len(row.cells) - 1
        first, gained = row.combinations[0], []
        # A row that is wrong altogether is most often a misprint of one with the same inputs.
        if len(varying) <= 1 and not _is_noted(row) and (not kept or column == self._list_column):
            gained = [types for types in self._needed if _varying([first, types]) == [column] and types[column]]
            if not varying and not kept and not gained:
                gained = self._misprinted(first)
            self._needed = [types for types in self._needed if types not in gained]
        if len(kept) == len(row.combinations) and not gained:
            return
        right, claim = [*kept, *gained], row.cells[column].claim
        cells = [self._raw[cell.start : cell.limit] for cell in row.cells]
        if right and claim and len(varying) <= 1 and (kept or column == self._list_column):
            wanted = frozenset(filter(None, (types[column] for types in right)))
            remark = self._raw[claim.end : row.cells[column].limit]
            cells[column] = corrected_list(claim, self._raw, wanted, self._names, in_table=True) + remark
            if self._raw[row.start] != "-" or column == len(cells) - 1:
                yield Edit(row.start, row.end, laid_out(cells, row, self._raw))
                return
        if whole := self._narrowed_all(row, kept):
            yield Edit(row.start, row.end, laid_out(whole, row, self._raw))
        else:
            notes = [self._raw[cell.end : cell.limit] for cell in row.cells]
            yield Edit(row.lead, row.end, self._new_rows(right, notes if kept else None))

    def _misprinted(self, wrong: Types) -> list[Types]:
        """A needed row that differs from it in one inner column, and so may take its place."""
        differences = ((types, _varying([wrong, types])) for types in self._needed)
        return [types for types, at in differences if len(at) == 1 and 0 < at[0] < len(wrong) - 1][:1]

    def _narrowed_all(self, row: WrittenRow, kept: list[Types]) -> list[str]:
        """The row with "All except U64, S64" in place of each "All", if that leaves just what is kept."""
        whole = [at for at, cell in enumerate(row.cells) if cell.is_whole]
        left = frozenset(filter(None, (types[at] for types in kept for at in whole)))
        if not kept or not whole or kept != [types for types in row.combinations if types[whole[0]] in left]:
            return []
        if not (words := self._names.spelled_as_all(left, ", ")) or len({kept[0][at] for at in whole}) > 1:
            return []
        return [
            words + self._raw[cell.end : cell.limit] if cell.is_whole else self._raw[cell.start : cell.limit]
            for cell in row.cells
        ]

    def _as_all(self, combinations: list[Types]) -> list[str]:
        """One row for them, if they differ only in one type, which may be any."""
        varying = _varying(combinations)
        is_tied = all(len({types[at] for at in varying}) == 1 for types in combinations)
        if not varying or not is_tied or {types[varying[0]] for types in combinations} != self._names.all:
            return []
        if self._raw[self._model.start] == "-":
            return []
        return ["All" if at in varying else dtype or self._absent for at, dtype in enumerate(combinations[0])]

    def _new_rows(self, combinations: list[Types], notes: list[str] | None = None) -> str:
        model, raw = self._model, self._raw
        rows = self._as_cells(combinations)
        noted = ([cell + note for cell, note in zip(cells, notes, strict=True)] if notes else cells for cells in rows)
        return "".join(raw[model.lead : model.start] + laid_out(cells, model, raw) for cells in noted)

    def _as_cells(self, combinations: list[Types]) -> Iterator[list[str]]:
        """With lists in the column where the table has them."""
        column = self._list_column
        if self._raw[self._model.start] == "-" and column != len(self._model.cells) - 1:
            column = None
        lists: dict[tuple[Types, bool], list[str]] = {}
        for types in combinations:
            if column is None or not (dtype := types[column]):
                lists[types, False] = []
            else:
                lists.setdefault(((*types[:column], None, *types[column + 1 :]), True), []).append(dtype)
        for (types, is_list), listed in lists.items():
            cells = [dtype or self._absent for dtype in types]
            if is_list and column is not None:
                cells[column] = ", ".join(self._names.in_groups(frozenset(listed)))
            yield cells


def _is_noted(row: WrittenRow) -> bool:
    return any(cell.is_noted for cell in row.cells)


def _varying(combinations: Iterable[Types]) -> list[int]:
    """The columns in which they differ."""
    return [at for at, types in enumerate(zip(*combinations, strict=True)) if len(set(types)) > 1]
