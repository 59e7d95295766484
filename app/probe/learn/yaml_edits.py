"""Makes a YAML text say new data, by edits at the places that differ, so that its comments and layout stay."""

import json
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, cast

import yaml

from opmatrix.matrix.document import read_document

_INDENT, _WIDEST = 2, 100
_PLAIN = re.compile(r"[A-Za-z][\w.:/-]*(?<!:)( as \w+)?|\d+(-\d+|\+)|-[A-Za-z]\w*", re.ASCII)
_DASH = re.compile(r"#.*|&\S+|-")
_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off")
_ALWAYS_QUOTED = ("when", "require")
# The keys whose value takes a line for each of its parts, and those whose parts do so in turn.
_BLOCKS = ("types", "rules", "warnings", "type_sets", "rule_sets")
_BLOCKS_OF_BLOCKS = ("operators", "targets")
_ABSENT = object()


@dataclass(slots=True)
class _Node:
    """`parts` holds a sequence's items, or a mapping's keys and values in turn."""

    event: Any
    start: int
    end: int
    parts: list["_Node"] = field(default_factory=list)


def rewritten(text: str, new: dict[str, Any]) -> str:
    """An empty text gives a new file."""
    if not text:
        return "\n".join(_block(new, 0, ())) + "\n"
    return _Editor(text).edited(read_document(text.encode(), "matrix").data, new)


def _outgrows(node: _Node, new: Any) -> bool:
    """Whether what is written in braces would no longer fit a line."""
    return bool(getattr(node.event, "flow_style", False)) and len(in_one_line(new)) > _WIDEST


class _Editor:
    def __init__(self, text: str) -> None:
        self._mark, text = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._text = text if text.endswith("\n") else text + self._newline
        self._edits: list[tuple[int, int, str]] = []
        self._anchored: dict[str | None, Any] = {}

    def edited(self, old: Any, new: Any) -> str:
        events = yaml.parse(self._text, Loader=yaml.CSafeLoader)
        next(events), next(events)
        self._update(self._node(next(events), events), old, new, ())
        pieces, done = [self._mark], 0
        for start, end, replacement in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self._text[done:start], replacement.replace("\n", self._newline)]
            done = max(done, end)
        return "".join(pieces) + self._text[done:]

    def _node(self, event: Any, events: Any) -> _Node:
        node = _Node(event, event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.CollectionStartEvent):
            while not isinstance(part := next(events), yaml.CollectionEndEvent):
                node.parts.append(self._node(part, events))
            node.end = cast(Any, part).end_mark.index if event.flow_style else node.parts[-1].end
        elif getattr(event, "style", None) in ("|", ">"):
            node.end = len(self._text[: node.end].rstrip())
        return node

    def _update(self, node: _Node, old: Any, new: Any, path: tuple[str, ...]) -> None:
        if isinstance(node.event, yaml.AliasEvent):
            if self._anchored.get(node.event.anchor, _ABSENT) != new:
                self._replace(node, new, path)
        elif old == new and not node.parts:
            self._anchored[node.event.anchor] = new
        elif type(old) is type(new) and node.parts and new:
            self._anchored[node.event.anchor] = new
            self._update_parts(node, old, new, path)
        else:
            self._replace(node, new, path)

    def _replace(self, node: _Node, new: Any, path: tuple[str, ...]) -> None:
        written = in_one_line(new, path[-1] if path else "")
        if node.parts and not node.event.flow_style:
            # A sequence may stand level with its key, which a value in brackets may not.
            written = " " * _INDENT + written
        elif isinstance(new, str) and getattr(node.event, "style", None) in ("'", '"'):
            written = json.dumps(new, ensure_ascii=False)
        self._edits.append((node.start, node.end, " " * (node.start == node.end) + written))

    def _update_parts(self, node: _Node, old: Any, new: Any, path: tuple[str, ...]) -> None:
        is_mapping = isinstance(old, dict)
        values = node.parts[1::2] if is_mapping else node.parts
        starts = [part.start for part in (node.parts[::2] if is_mapping else node.parts)]
        spans = [(start, value.end) for start, value in zip(starts, values, strict=True)]
        kept, added = _matched_keys(old, new) if is_mapping else _matched_items(old, new)
        for (at, value), key in zip(enumerate(values), old if is_mapping else range(len(old)), strict=True):
            is_filled = key in _BLOCKS and kept.get(at) and not old[key]
            is_grown = path == ("operators",) and kept.get(at, old[key]) != old[key] and _outgrows(value, kept[at])
            if (is_filled or is_grown) and not node.event.flow_style:
                self._fill(spans[at][0], value, {key: kept[at]}, path)
            elif at in kept:
                self._update(value, old[key], kept[at], (*path, str(key)) if is_mapping else path)
        if node.event.flow_style:
            self._edit_flow(spans, kept, added, is_mapping)
        else:
            if not is_mapping:
                gaps = zip([node.start, *(end for _, end in spans)], spans, strict=False)
                spans = [(self._next_dash(after), end) for after, (_, end) in gaps]
            self._edit_block(spans, kept, added, path)

    def _fill(self, start: int, empty: _Node, entry: dict[Any, Any], path: tuple[str, ...]) -> None:
        """What was `[]`, or an operator in one line, takes a line for each item."""
        head, *lines = _block(entry, start - self._line_start(start), path)
        self._edits.append((start, empty.end, head.lstrip()))
        position = self._text.index("\n", empty.end) + 1
        self._edits.append((position, position, "".join(f"{line}\n" for line in lines)))

    def _edit_flow(
        self, spans: list[tuple[int, int]], kept: dict[int, Any], added: dict[int, Any], keyed: bool
    ) -> None:
        for at, (start, end) in enumerate(spans):
            if at not in kept:
                # It takes one comma with it: the next, or for the last ones the one before.
                gone = (
                    (start, spans[at + 1][0])
                    if at < max(kept, default=-1)
                    else (spans[at - 1][1] if at else start, end)
                )
                comments = re.findall(r"\s#.*\n\s*", self._text[end : gone[1]] + self._text[gone[0] : start])
                self._edits.append((*gone, "".join(comments).replace("\r", "")))
        for after, parts in added.items():
            before = max((at for at in kept if at <= after), default=None)
            written = in_one_line(parts)[1:-1]
            position = spans[0][0] if before is None else spans[before][1]
            self._edits.append((position, position, written + ", " * bool(kept) if before is None else ", " + written))

    def _edit_block(
        self, spans: list[tuple[int, int]], kept: dict[int, Any], added: dict[int, Any], path: tuple[str, ...]
    ) -> None:
        text, level = self._text, spans[0][0] - self._line_start(spans[0][0])
        for at, (start, end) in enumerate(spans):
            if at not in kept:
                begin, finish = self._line_start(start), text.index("\n", end) + 1
                comments = re.findall(r"(?m)(?:^ *|^[^'\"#\n]* )(#.*?)\r?$", text[start:end] + "\n" + text[end:finish])
                # A first key may share its line with the dash of its item.
                lead = text[begin:start].rstrip() and text[begin:start].rstrip() + "\n"
                self._edits.append((begin, finish, lead + "".join(f"{' ' * level}{each}\n" for each in comments)))
        for after, parts in added.items():
            lines = "".join(f"{line}\n" for line in _block(parts, level, path))
            if after < 0 and 0 in kept:
                self._edits.append((spans[0][0], spans[0][0], lines.lstrip() + " " * level))
            else:
                position = text.index("\n", spans[max(after, 0)][1]) + 1
                self._edits.append((position, position, lines))

    def _line_start(self, position: int) -> int:
        return self._text.rfind("\n", 0, position) + 1

    def _next_dash(self, position: int) -> int:
        return next(each.start() for each in _DASH.finditer(self._text, position) if each[0] == "-")


def _matched_keys(old: dict[str, Any], new: dict[str, Any]) -> tuple[dict[int, Any], dict[int, Any]]:
    """The new values of the parts that stay, and the parts to add, each by the position of the one before."""
    positions, after = {key: at for at, key in enumerate(old)}, 0
    added: dict[int, Any] = {}
    for key, value in new.items():
        if key in old:
            after = positions[key]
        else:
            added.setdefault(after, {})[key] = value
    return {positions[key]: value for key, value in new.items() if key in old}, added


def _matched_items(old: list[Any], new: list[Any]) -> tuple[dict[int, Any], dict[int, Any]]:
    """As `_matched_keys`. A rule is known by its id."""
    before, now = (
        [repr(each.get("id", each) if isinstance(each, dict) else each) for each in side] for side in (old, new)
    )
    kept: dict[int, Any] = {}
    added: dict[int, Any] = {}
    for _, first, last, first_new, last_new in SequenceMatcher(None, before, now, autojunk=False).get_opcodes():
        for at, at_new in zip_longest(range(first, last), range(first_new, last_new)):
            if at_new is None:
                continue
            if at is not None and (before[at] == now[at_new] or not isinstance(old[at], dict) or "id" not in old[at]):
                kept[at] = new[at_new]
            else:
                added.setdefault(last - 1 if at is None else at, []).append(new[at_new])
    return kept, added


def _block(value: Any, level: int, path: tuple[str, ...]) -> list[str]:
    margin = " " * level
    if isinstance(value, list):
        return [f"{margin}- {in_one_line(item)}" for item in value]
    lines = []
    for key, part in value.items():
        spread = (
            key in _BLOCKS
            or (not path and key in _BLOCKS_OF_BLOCKS)
            or (len(path) == 1 and path[0] in _BLOCKS_OF_BLOCKS)
        )
        if spread and part and isinstance(part, list | dict):
            lines += [f"{margin}{in_one_line(key)}:", *_block(part, level + _INDENT, (*path, key))]
        else:
            lines.append(f"{margin}{in_one_line(key)}: {in_one_line(part, key)}")
    return lines


def in_one_line(value: Any, key: str = "") -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{in_one_line(name)}: {in_one_line(part, name)}" for name, part in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(in_one_line, value))}]"
    if (
        isinstance(value, str)
        and _PLAIN.fullmatch(value)
        and value.lower() not in _NOT_TEXT
        and key not in _ALWAYS_QUOTED
    ):
        return value
    return json.dumps(value, ensure_ascii=False)
