"""Breaks the lines that corrections have made too long, under the start of the parameter's description."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from opmatrix.generate.doxygen.comments import NEWLINE, Comment
from opmatrix.generate.doxygen.edits import Edit, applied
from opmatrix.generate.doxygen.phrases import LABEL
from opmatrix.generate.doxygen.type_names import TypeNames

WIDTH = 120
# A comment that has longer lines follows no limit, so a line may outgrow those by a name or so.
_SLACK = 10
_CONDITION_AHEAD = re.compile(r"[\w/]++ (?:when|if|for)\b")
_RANKS = {"sentence": 4, "clause": 3, "alternative": 1}
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_HEAD = re.compile(
    r"(?P<margin>[ \t]*+(?:\*|//[/!]*+))[ \t]*+"
    r"(?:[@\\](?:param[ \t]*+(?:\[[^\]]{0,16}\])?[ \t]*+\w++|note)[ \t]*+)?"
)
# Only where the reader takes a line break for a space: notes end with their line.
_BREAK = re.compile(
    r"\([^()]*+\)|(?P<sentence>(?<=\.) ++(?=[A-Z][a-z]++ (?!as )))"
    r"|(?P<clause>(?<=,) ++)|(?P<alternative> (?=or ))|(?<=/)(?=\w)"
)


def wrapped(comment: Comment, edits: Iterable[Edit], names: TypeNames) -> Iterator[Edit]:
    """The first line is left alone, since code may stand before it."""
    raw, starts = comment.raw, (0, *comment.breaks)
    longest = max(map(len, re.split(NEWLINE, raw)))
    width = WIDTH if longest <= WIDTH else longest + _SLACK
    for index, grouped in groupby(sorted(edits), lambda edit: comment.line_at(edit.start) - comment.line):
        mine, start = list(grouped), starts[index]
        end = start + len(_REST_OF_LINE.findall(raw, start)[0])
        line = applied(raw[start:end], mine, start)
        if index and mine[-1].end <= end and len(line) > width and (head := _HEAD.match(line)):
            newline = re.findall(NEWLINE, raw[start - 2 : start])[-1]
            indent = head["margin"] + re.sub(r"[^\t]", " ", head[0][len(head["margin"]) :])
            yield Edit(start, end, newline.join(_lines(line, indent, mine[0].start - start, width, names)))
        else:
            yield from mine


def _lines(line: str, indent: str, first_change: int, width: int, names: TypeNames) -> Iterator[str]:
    while len(line) > width and (cut := _cut(line, len(indent), first_change, width, names)):
        yield line[: cut[0]].rstrip()
        line, first_change = indent + line[cut[1] :], len(indent) + max(first_change - cut[1], 1)
    yield line


def _cut(line: str, margin: int, first_change: int, width: int, names: TypeNames) -> tuple[int, int] | None:
    """The last place that fits: after the sentence, between its clauses, before its label, or else within it."""
    labels = (label.start() for label in LABEL.finditer(line, margin + 1))
    places = [(2, start, start) for start in labels if start <= first_change and line[margin:start].strip()]
    # The start of a sentence that goes on in the next line should not stand alone.
    ranks = _RANKS if line.rstrip().endswith((".", ")")) else _RANKS | {"sentence": 1}
    for gap in _BREAK.finditer(line, first_change):
        in_list = names.item_at(line, gap.end()) and not _CONDITION_AHEAD.match(line, gap.end())
        if gap.lastgroup or (in_list and not gap[0]):
            places.append((ranks[gap.lastgroup or ""] if gap["sentence"] or not in_list else 0, *gap.span()))
    best = max((place for place in places if place[1] <= width), default=None)
    return best and best[1:]
