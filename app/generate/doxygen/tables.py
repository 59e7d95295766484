"""Reads tables of type combinations: "Valid data type configurations", and lists such as "- (U8,S16) -> S16"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod

from opmatrix.generate.doxygen.claims import Claim, UnreadableError, read_claim, types_in
from opmatrix.generate.doxygen.comments import NEWLINE, Comment, read_comments
from opmatrix.generate.doxygen.type_names import TypeNames
from opmatrix.matrix.model import Types

MAX_ROWS = 10_000
ABSENT = "none"
_ABSENT_WORDS = (ABSENT, "nullptr", "n/a", "-")
_HEADING = re.compile(
    r"valid\s++(?:data\s++type\s++configurations?[ \t]*+:?"
    r"|(?:configurations|conversions)(?P<columns>[ \t(),\w]{1,200}+->[ \t]*+\w++)[ \t]*+:?)",
    re.IGNORECASE,
)
_GAP = re.compile(rf"(?:[ \t]*+{NEWLINE}(?=[ \t]*+[\r\n]))*+")
_PIPE_LINE = re.compile(rf"[ \t]*+(?P<lead>{NEWLINE}[ \t]*+)(?P<row>\|[^\r\n]*+)")
_ARROW_LINE = re.compile(rf"[ \t]*+(?P<lead>{NEWLINE}[ \t]*+)(?P<row>-[ \t](?=[^\r\n]*?->)[^\r\n]*+)")
_PIPE_CELL = re.compile(r"\|[ \t]*+([^|]*[^|\s]|(?=\|))")
_ARROW_CELL = re.compile(r"(?:^-[ \t]*+\(?|,)[ \t]*+(\w[\w/]*+)")
_RULE = re.compile(r"[|:\s-]+")


@dataclass(frozen=True, slots=True)
class Cell:
    """`claim` is None for a tensor that is absent."""

    start: int
    end: int
    claim: Claim | None


@dataclass(frozen=True, slots=True)
class WrittenRow:
    """Offsets in the comment: the line break before the row starts at `lead`, and its text at `start`."""

    lead: int
    start: int
    end: int
    cells: tuple[Cell, ...]
    combinations: tuple[Types, ...]


@dataclass(frozen=True, slots=True)
class DocTable:
    """`problem` says why some row, which is then left out, or the whole table could not be read."""

    owner: str
    line: int
    columns: tuple[str, ...]
    written: tuple[WrittenRow, ...]
    problem: str = ""

    @property
    def rows(self) -> tuple[Types, ...]:
        """Single combinations of types, one type per column."""
        return tuple(dict.fromkeys(types for row in self.written for types in row.combinations))


def read_tables(text: str) -> list[DocTable]:
    """The tables in a source, read with the standard data types."""
    names = TypeNames()
    return [table for comment in read_comments(text) for table in tables_in(comment, names)]


def tables_in(comment: Comment, names: TypeNames) -> Iterator[DocTable]:
    for heading in _HEADING.finditer(comment.body):
        arrows = heading["columns"]
        lines = _lines(comment.body, heading.end(), _ARROW_LINE if arrows else _PIPE_LINE)
        header = arrows or (lines.pop(0)["row"] if lines else "")
        columns = tuple(re.findall(r"\w+" if arrows else r"[^|\s](?:[^|]*[^|\s])?", header.lower()))
        written: list[WrittenRow] = []
        problem, room = "", MAX_ROWS
        for line in (line for line in lines if not _RULE.fullmatch(line["row"])):
            try:
                written.append(_row(line, len(columns), room, names))
                room -= len(written[-1].combinations)
            except UnreadableError as error:
                problem = problem or f"line {comment.line_at(line.start('row'))}: {error}"
        problem = problem or ("" if written else "no rows follow the heading")
        yield DocTable(comment.owner, comment.line_at(heading.start()), columns, tuple(written), problem)


def _lines(body: str, position: int, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    lines = []
    position = gap.end() if (gap := _GAP.match(body, position)) else position
    while line := pattern.match(body, position):
        lines.append(line)
        position = line.end()
    return lines


def _row(line: re.Match[str], width: int, room: int, names: TypeNames) -> WrittenRow:
    start, text = line.start("row"), line["row"].rstrip()
    if text.startswith("|"):
        spans = [cell.span(1) for cell in _PIPE_CELL.finditer(text)]
    else:
        inputs, _, result = text.partition("->")
        spans = [
            *(cell.span(1) for cell in _ARROW_CELL.finditer(inputs)),
            (len(text) - len(result.lstrip()), len(text)),
        ]
    if len(spans) != width:
        raise UnreadableError(f"{len(spans)} cells under {width} columns")
    cells = tuple(_cell(line.string, start + first, start + last, names) for first, last in spans)
    return WrittenRow(line.start("lead"), start, start + len(text), cells, _combinations(cells, room, names))


def _cell(body: str, start: int, end: int, names: TypeNames) -> Cell:
    if body[start:end].lower() in _ABSENT_WORDS:
        return Cell(start, end, None)
    claim = read_claim(body, start, end, names)
    if claim is None or claim.references:
        raise UnreadableError(f"{body[start:end][:60]!r} names no data type")
    return Cell(start, claim.end, claim)


def _combinations(cells: tuple[Cell, ...], room: int, names: TypeNames) -> tuple[Types, ...]:
    """Lists multiply out, but "All" in several cells of a row stands for one and the same type."""
    choices: list[tuple[str | None, ...]] = []
    positions: list[int] = []
    tied: int | None = None
    for cell in cells:
        items = [item for term in cell.claim.terms for item in term.items] if cell.claim else []
        is_all = len(items) == 1 and items[0].types == names.all
        if is_all and tied is not None:
            positions.append(tied)
            continue
        tied = len(choices) if is_all else tied
        positions.append(len(choices))
        choices.append(names.in_order(types_in(*items)) if items else (None,))
    if not 0 < prod(map(len, choices)) <= room:
        raise UnreadableError(f"expected between 1 and {MAX_ROWS} combinations in the table")
    return tuple(tuple(chosen[position] for position in positions) for chosen in product(*choices))
