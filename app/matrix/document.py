"""Reads YAML into plain data, and remembers the line that each part came from."""

import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from opmatrix.errors import OpmatrixError

MAX_BYTES = 4 << 20
MAX_DEPTH = 32
MAX_NODES = 200_000

Path = tuple[str | int, ...]

# YAML 1.2's core schema. PyYAML's own is 1.1, which reads `1e-5` as text and `no` as false.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Long text counts as several values, or aliases of it would be free.
_CHARACTERS_PER_NODE = 64


class Place(NamedTuple):
    source: str
    line: int

    def __str__(self) -> str:
        return f"{self.source}:{self.line}"


class MatrixError(OpmatrixError):
    """A mistake in a matrix file."""

    def __init__(self, source: str, line: int, problem: str, operator: str | None = None) -> None:
        super().__init__(f"{source}:{line}: " + (f"operator {operator}: " if operator else "") + problem)
        self.source, self.line, self.problem, self.operator = source, line, problem, operator

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.source, self.line, self.problem, self.operator)


class LimitError(MatrixError):
    """The matrix as a whole is too large, so no more of it can be read."""


@dataclass(frozen=True, slots=True)
class Document:
    """`nodes` counts its values and those of the files read before it, which share the limit."""

    source: str
    data: Any
    lines: dict[Path, int]
    content: bytes = b""
    nodes: int = 0

    def place(self, path: Path) -> Place:
        """The line of `path`, or of its nearest ancestor that the file spells out."""
        while path and path not in self.lines:
            path = path[:-1]
        return Place(self.source, self.lines.get(path, 1))

    def error(self, path: Path, problem: str) -> MatrixError:
        operator = str(path[1]) if len(path) > 1 and path[0] == "operators" else None
        return MatrixError(*self.place(path), problem, operator)


def read_document(content: bytes, source: str, nodes: int = 0, head: Container[str] | None = None) -> Document:
    """With `head`, it stops at the first top-level key that is not one of those."""
    if len(content) > MAX_BYTES:
        raise MatrixError(source, 1, f"the file is over the limit of {MAX_BYTES} bytes")
    reader = _Reader(content, source, nodes, head)
    try:
        return Document(source, reader.document(), reader.lines, content, reader.nodes)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise MatrixError(source, line, f"not valid YAML: {error.problem} {error.context or ''}".strip()) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise MatrixError(source, line, f"not UTF-8 text: {error.reason}") from None


class _Reader:
    """Builds from parser events, so that size and depth are refused before they cost anything."""

    def __init__(self, content: bytes, source: str, nodes: int, head: Container[str] | None) -> None:
        self.lines: dict[Path, int] = {}
        self._events = iter(yaml.CSafeLoader(content).get_event, None)
        self._source, self._head = source, head
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self.nodes = nodes
        self._deepest = 0

    def document(self) -> Any:
        next(self._events)
        if isinstance(next(self._events), yaml.StreamEndEvent):
            raise MatrixError(self._source, 1, "the file is empty")
        data = self._node(next(self._events), ())
        if self._head is not None:
            return data
        next(self._events)
        if not isinstance(event := next(self._events), yaml.StreamEndEvent):
            raise self._error(event, (), "expected one YAML document, found a second")
        return data

    def _error(self, event: Any, path: Path, problem: str) -> MatrixError:
        return Document(self._source, None, {path: event.start_mark.line + 1}).error(path, problem)

    def _node(self, event: Any, path: Path) -> Any:
        self.lines.setdefault(path, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, path, f"the alias *{event.anchor} has no finished anchor before it")
            value, size, height = self._anchors[event.anchor]
            self._count(size, height, event, path)
            return value
        if event.tag is not None:
            raise self._error(event, path, f"a matrix is plain data and takes no tag such as {event.tag}")
        before, deepest, self._deepest = self.nodes, self._deepest, 0
        self._count(1, 0, event, path)
        if isinstance(event, yaml.ScalarEvent):
            value = self._text(event, path) if event.style else _plain_scalar(self._text(event, path))
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._node(item, (*path, len(value))))
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = (value, self.nodes - before, self._deepest - len(path))
        self._deepest = max(deepest, self._deepest)
        return value

    def _text(self, event: Any, path: Path) -> str:
        if control := _CONTROL.search(text := str(event.value)):
            raise self._error(event, path, f"text cannot hold the control character {control[0]!r}")
        self.nodes += len(text) // _CHARACTERS_PER_NODE
        return text

    def _mapping(self, path: Path) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, path, "a key must be a name")
            if not path and self._head is not None and key.value not in self._head:
                break
            at = (*path, self._text(key, path))
            if key.value == "<<":
                raise self._error(key, at, "merge keys (<<) are not YAML 1.2; share parts through `families`")
            if key.value in mapping:
                raise self._error(key, at, f"{key.value!r} is already defined on line {self.lines[at]}")
            self.lines[at] = key.start_mark.line + 1 if key.start_mark else 1
            mapping[key.value] = self._node(next(self._events), at)
        return mapping

    def _count(self, nodes: int, height: int, event: Any, path: Path) -> None:
        self.nodes += nodes
        self._deepest = max(self._deepest, len(path) + height)
        if self._deepest > MAX_DEPTH:
            raise self._error(event, path, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if self.nodes > MAX_NODES:
            raise self._error(event, path, f"over the limit of {MAX_NODES} values, with aliases expanded")


def _plain_scalar(text: str) -> Any:
    if (word := text.lower()) in _WORDS:
        return _WORDS[word]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text
