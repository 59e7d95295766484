"""A replacement of a span of text."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str

    def moved(self, distance: int) -> "Edit":
        return Edit(self.start + distance, self.end + distance, self.text)


def applied(text: str, edits: Iterable[Edit], offset: int = 0) -> str:
    """`text` starts at `offset` of the source that the edits were made for."""
    parts, position = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[position : start - offset], replacement]
        position = end - offset
    return "".join([*parts, text[position:]])
