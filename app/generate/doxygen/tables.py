"""Reads tables of type combinations: in Markdown, in HTML, and as lists such as "- (U8,S16) -> S16"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod

from opmatrix.generate.doxygen.claims import Claim, UnreadableError, read_claim, types_in
from opmatrix.generate.doxygen.comments import EXEMPTION, NEWLINE, Comment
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
# On a page, a table is about the class that a cell before it names.
_HTML_HEADING = re.compile(r"<td>[ \t]*+(?P<owner>[A-Za-z_]\w*+)(?:</td>)?[ \t]*+(?=[\r\n])|<table\b[^<>]*+>")
_GAP = re.compile(rf"(?:[ \t]*+{NEWLINE}(?=[ \t]*+[\r\n]))*+")
_PIPE_LINE = re.compile(rf"[ \t]*+(?P<lead>{NEWLINE}[ \t]*+)(?P<row>\|[^\r\n]*+)")
_ARROW_LINE = re.compile(rf"[ \t]*+(?P<lead>{NEWLINE}[ \t]*+)(?P<row>-[ \t](?=[^\r\n]*?->)[^\r\n]*+)")
_HTML_LINE = re.compile(rf"[ \t]*+(?P<lead>{NEWLINE}[ \t]*+)(?P<row><tr>[ \t]*+<t[dh]>[^\r\n]*+)")
_PIPE_CELL = re.compile(r"\|[ \t]*+([^|]*[^|\s]|(?=\|))")
_ARROW_CELL = re.compile(r"(?:^-[ \t]*+\(?|,)[ \t]*+(\w[\w/]*+)")
_HTML_CELL = re.compile(r"<t[dh]>[ \t]*+((?:[ \t]*+(?!</?t[dhr]>)\S)*+)")
_RULE = re.compile(r"[|:\s-]+")


@dataclass(frozen=True, slots=True)
class Cell:
    """`claim` is None for a tensor that is absent. It ends at `end`, and a remark after it at `limit`."""

    start: int
    end: int
    limit: int
    claim: Claim | None

    @property
    def is_whole(self) -> bool:
        return self.claim is not None and [item.whole for item in self.claim.items] == [True]

    @property
    def is_noted(self) -> bool:
        terms = self.claim.terms if self.claim else ()
        return self.limit > self.end or any(term.end > term.core_end for term in terms)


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
    """`problem` says why some row, which is then left out, or the whole table could not be read.

    Its first line, with the columns' names, is at the offset `start`.
    """

    owner: str
    line: int
    start: int
    columns: tuple[str, ...]
    written: tuple[WrittenRow, ...]
    problem: str = ""
    exempt: bool = False

    @property
    def rows(self) -> tuple[Types, ...]:
        """Single combinations of types, one type per column."""
        return tuple(dict.fromkeys(types for row in self.written for types in row.combinations))


def tables_in(comment: Comment, names: TypeNames) -> Iterator[DocTable]:
    body = comment.body
    for heading in _HEADING.finditer(body):
        arrows = heading["columns"]
        lines = _lines(body, heading.end(), _ARROW_LINE if arrows else _PIPE_LINE)
        start = lines[0].start("row") if lines else heading.end()
        header = arrows or (lines.pop(0)["row"] if lines else "")
        columns = re.findall(r"\w+" if arrows else r"[^|\s](?:[^|]*[^|\s])?", header)
        written, problem = _rows(comment, lines, len(columns), names)
        line = comment.line_at(heading.start())
        yield DocTable(comment.owner, line, start, _named(columns), written, problem, comment.exempt)
    if "<table" in body:
        yield from _html_tables(comment, names)


def _html_tables(comment: Comment, names: TypeNames) -> Iterator[DocTable]:
    """They need no heading, so one counts only if its cells start with types."""
    body, owner, since = comment.body, "", 0
    for heading in _HTML_HEADING.finditer(body):
        if heading["owner"]:
            owner = owner if names.item_at(body, heading.start("owner")) else heading["owner"]
            continue
        header, *lines = _lines(body, heading.end(), _HTML_LINE) or [heading]
        cells = [cell[1] for line in lines for cell in _HTML_CELL.finditer(line["row"])]
        if 2 * sum(names.item_at(cell, 0) is not None for cell in cells) > len(cells) and "<th>" in header["row"]:
            columns = _HTML_CELL.findall(header["row"])
            written, problem = _rows(comment, lines, len(columns), names)
            exempt = comment.exempt if comment.owner else bool(EXEMPTION.search(body, since, heading.start()))
            line, start = comment.line_at(heading.start()), header.start("row")
            yield DocTable(comment.owner or owner, line, start, _named(columns), written, problem, exempt)
            owner, since = "", heading.end()


def _named(columns: list[str]) -> tuple[str, ...]:
    """A range of tensors, however it is spaced, becomes `src0-src3`."""
    return tuple("-".join(part.strip() for part in column.lower().split("-")) for column in columns)


def _lines(body: str, position: int, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    lines = []
    position = gap.end() if (gap := _GAP.match(body, position)) else position
    while line := pattern.match(body, position):
        lines.append(line)
        position = line.end()
    return lines


def _rows(
    comment: Comment, lines: list[re.Match[str]], width: int, names: TypeNames
) -> tuple[tuple[WrittenRow, ...], str]:
    written: list[WrittenRow] = []
    problem, room = "", MAX_ROWS
    for line in (line for line in lines if not _RULE.fullmatch(line["row"])):
        try:
            written.append(_row(line, width, room, names))
            room -= len(written[-1].combinations)
        except UnreadableError as error:
            problem = problem or f"line {comment.line_at(line.start('row'))}: {error}"
    return tuple(written), problem or ("" if written else "no rows follow the heading")


def _row(line: re.Match[str], width: int, room: int, names: TypeNames) -> WrittenRow:
    start, text = line.start("row"), line["row"].rstrip()
    if text[0] in "|<":
        spans = [cell.span(1) for cell in (_PIPE_CELL if text[0] == "|" else _HTML_CELL).finditer(text)]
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
        return Cell(start, end, end, None)
    claim = read_claim(body, start, end, names)
    if claim is None or claim.references:
        raise UnreadableError(f"{body[start:end][:60]!r} names no data type")
    if any(term.is_conditional for term in claim.terms):
        raise UnreadableError(f"{body[start:end][:60]!r} has a condition on types, which takes rows of its own")
    return Cell(start, claim.end, end, claim)


def _combinations(cells: tuple[Cell, ...], room: int, names: TypeNames) -> tuple[Types, ...]:
    """Lists multiply out, but "All" in several cells of a row stands for one and the same type."""
    choices: list[tuple[str | None, ...]] = []
    positions: list[int] = []
    tied: dict[frozenset[str], int] = {}
    for cell in cells:
        types = types_in(*cell.claim.items) if cell.claim else frozenset()
        positions.append(tied.setdefault(types, len(choices)) if cell.is_whole else len(choices))
        if positions[-1] == len(choices):
            choices.append(names.in_order(types) if cell.claim else (None,))
    if not 0 < prod(map(len, choices)) <= room:
        raise UnreadableError(f"expected between 1 and {MAX_ROWS} combinations in the table")
    return tuple(tuple(chosen[position] for position in positions) for chosen in product(*choices))
