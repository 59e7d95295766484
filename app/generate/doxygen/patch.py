"""Writes edits as a unified diff. Headers repeat themselves so much that difflib pairs the wrong lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from opmatrix.generate.doxygen.edits import Edit, applied

_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass(slots=True)
class _Change:
    """The edits within the lines from `first` up to `stop`."""

    first: int
    stop: int
    edits: list[Edit]


def patch(path: str, text: str, edits: list[Edit]) -> Iterator[str]:
    lines = _LINE.findall(text)
    starts = [0, *accumulate(map(len, lines))]
    yield f"--- {_header_name(path)}\n+++ {_header_name(path)}\n"
    shift = 0
    for hunk in _hunks(edits, starts[:-1]):
        first, stop = max(hunk[0].first - _CONTEXT, 0), min(hunk[-1].stop + _CONTEXT, len(lines))
        body, position = [], first
        for change in hunk:
            old = lines[change.first : change.stop]
            new = _LINE.findall(applied("".join(old), change.edits, starts[change.first]))
            # A row is added or removed together with the line break before it, so that line is often untouched.
            same = int(old[0] == new[0])
            body += [" " + line for line in lines[position : change.first + same]]
            body += [*("-" + line for line in old[same:]), *("+" + line for line in new[same:])]
            position = change.stop
        body += [" " + line for line in lines[position:stop]]
        # patch(1) takes more context before a change than after it to mean the end of the file.
        if all(line[0] == " " for line in body[: _CONTEXT + 1]):
            first, body = first + 1, body[1:]
        length = sum(line[0] != "-" for line in body)
        yield f"@@ -{first + 1},{stop - first} +{first + 1 + shift},{length} @@\n"
        yield from (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in body)
        shift += length - (stop - first)


def _header_name(path: str) -> str:
    """As Git writes it: patch(1) ends a name at a space unless a tab follows, and reads C's escapes within quotes."""
    escaped = re.sub(r'[\x00-\x1f\x7f"\\]', lambda special: f"\\{ord(special[0]):03o}", path)
    if escaped != path or path != path.strip():
        return f'"{escaped}"'
    return f"{path}\t" if " " in path else path


def _hunks(edits: list[Edit], starts: list[int]) -> list[list[_Change]]:
    hunks: list[list[_Change]] = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        change = _Change(bisect_right(starts, edit.start) - 1, bisect_right(starts, edit.end), [edit])
        if not hunks or change.first > hunks[-1][-1].stop + 2 * _CONTEXT:
            hunks.append([change])
        elif change.first >= (previous := hunks[-1][-1]).stop:
            hunks[-1].append(change)
        else:
            previous.stop = change.stop
            previous.edits.append(edit)
    return hunks
