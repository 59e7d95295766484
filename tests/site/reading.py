"""Reads pages as a browser would, without one."""

from dataclasses import replace
from html.parser import HTMLParser

from opmatrix.matrix.loader import builtin_matrix
from opmatrix.site.site import Site
from opmatrix.validation.validator import Validator, builtin_validator


def site_of(matrix, reports=(), extension=".html"):
    return Site(builtin_validator() if matrix is builtin_matrix() else Validator(matrix), reports, extension)


def without_libraries(matrix):
    return replace(matrix, libraries={}, outlines={name: matrix.outlines[name] for name in matrix.targets})


class ReadPage(HTMLParser):
    """`rows` holds the text of each table row's cells, and `blocks` that of each <pre>."""

    def __init__(self, html):
        super().__init__()
        self.ids, self.links, self.tags, self.rows, self.blocks = [], [], set(), [], []
        self._text, self._open = [], None
        self.feed(html if isinstance(html, str) else html.decode())
        self.text = "".join(self._text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.ids += [value for name, value in attrs if name == "id"]
        self.links += [value for name, value in attrs if name in ("href", "src", "action")]
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th", "pre"):
            self._open = self.blocks if tag == "pre" else self.rows[-1]
            self._open.append("")

    def handle_endtag(self, tag):
        if tag in ("td", "th", "pre"):
            self._open = None

    def handle_data(self, data):
        self._text.append(data)
        if self._open is not None:
            self._open[-1] += data

    def row(self, *start):
        return next(row for row in self.rows if tuple(row[: len(start)]) == start)
