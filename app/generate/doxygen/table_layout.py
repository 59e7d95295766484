"""Keeps a table's columns aligned."""

import re
from collections.abc import Sequence

from opmatrix.generate.doxygen.comments import NEWLINE
from opmatrix.generate.doxygen.edits import Edit, applied
from opmatrix.generate.doxygen.tables import DocTable, WrittenRow

_DELIMITER = re.compile(r"\||->")
_RULE = re.compile(r"(\s*+:?-{2,}+)(:?\s*+)")


def laid_out(cells: Sequence[str], model: WrittenRow, raw: str) -> str:
    """The cells between the model row's delimiters, each delimiter in the model's column if there is room."""
    line, position = "", model.start
    for text, cell in zip(cells, model.cells, strict=True):
        line = _aligned(line, raw[position : cell.start], position - model.start) + text
        position = cell.limit
    return _aligned(line, raw[position : model.end], position - model.start)


def realigned(table: DocTable, raw: str, edits: list[Edit]) -> list[Edit]:
    """Where a new cell overflows a Markdown table that was aligned, its column grows in every line."""
    start, end = table.start, table.written[-1].end
    before, after = (_split(text) for text in (raw[start:end], applied(raw[start:end], edits, start)))
    if raw[start] != "|" or not _is_aligned(before[::2]) or _is_aligned(after[::2]):
        return edits
    lines = [line.split("|") for line in after[::2]]
    if len(set(map(len, lines))) > 1:
        return edits
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    after[::2] = ["|".join([line[0], *map(_padded, line[1:-1], widths[1:-1]), line[-1]]) for line in lines]
    return [Edit(start, end, "".join(after))]


def _split(text: str) -> list[str]:
    """The lines from their first bar, and between them the breaks and margins."""
    return re.split(rf"([ \t]*+{NEWLINE}[^|]*+)", text)


def _is_aligned(lines: list[str]) -> bool:
    return len({tuple(map(len, line.split("|"))) for line in lines}) == 1


def _padded(cell: str, width: int) -> str:
    if rule := _RULE.fullmatch(cell):
        return rule[1].ljust(width - len(rule[2]), "-") + rule[2]
    return cell.ljust(width)


def _aligned(line: str, gap: str, column: int) -> str:
    if not (delimiter := _DELIMITER.search(gap)):
        return line + gap
    before = gap[: delimiter.start()]
    padded = line + before.rstrip(" ") + " " * before.endswith(" ")
    return padded.ljust(column + len(before)) + gap[delimiter.start() :]
