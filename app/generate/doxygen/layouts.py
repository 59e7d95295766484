"""Reads and corrects lists of data layouts, such as "Data layouts supported: NCHW/NHWC"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opmatrix.generate.doxygen.comments import EXEMPTION, Comment
from opmatrix.generate.doxygen.edits import Edit

ALL = "All"
_NAME = rf"\b(?:(?=[A-Z]{{0,4}}C)N[CDHW]{{2,4}}\b|{ALL}(?=[ \t]*+(?:[.<\r\n]|\Z)))"
_NAMES = rf"(?P<names>(?:(?:[\s,/-]|<li>|\bor\b|\band\b)*+{_NAME})++)"
_LABELLED = re.compile(
    rf"(?i:(?:(?P<heading>valid)|supported)\s++(?:data\s++)?layouts?|layouts?\s++supported)\s*+:{_NAMES}"
)
# On a page, the list is in the cell after the class's name.
_ON_A_PAGE = re.compile(rf"<td>[ \t]*+(?P<owner>[A-Za-z_]\w*+)\s*+(?:</td>\s*+)?<td>\s*+(?P<heading><ul>){_NAMES}")
_BULLET = re.compile(r"(?:\r\n|\r|\n)[^\r\n]*(?:-|<li>)[ \t]*+\Z")


@dataclass(frozen=True, slots=True)
class LayoutList:
    """One that `is_whole` stands under a heading and speaks of its class; any other, of one tensor or kernel."""

    owner: str
    start: int
    end: int
    names: tuple[str, ...]
    separator: str
    is_whole: bool
    exempt: bool

    def edit(self, names: Sequence[str]) -> Edit:
        return Edit(self.start, self.end, self.separator.join(names))


def layout_lists_in(comment: Comment) -> Iterator[LayoutList]:
    body, raw = comment.body, comment.raw
    for found in _LABELLED.finditer(body):
        yield _listed(found, raw, comment.owner, comment.exempt)
    for found in _ON_A_PAGE.finditer(body) if "<ul>" in body else ():
        since = body.rfind("</table>", 0, found.start()) + 1
        exempt = comment.exempt if comment.owner else bool(EXEMPTION.search(body, since, found.start()))
        yield _listed(found, raw, comment.owner or found["owner"], exempt)


def _listed(found: re.Match[str], raw: str, owner: str, exempt: bool) -> LayoutList:
    names = list(re.compile(_NAME).finditer(found.string, *found.span("names")))
    start, end = names[0].start(), names[-1].end()
    bullet = _BULLET.search(raw, found.start("names"), start)
    separator = bullet[0] if bullet else raw[names[0].end() : names[1].start()] if names[1:] else "/"
    return LayoutList(owner, start, end, tuple(each[0] for each in names), separator, bool(found["heading"]), exempt)
