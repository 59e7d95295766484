"""The drift and the unchecked comments that a project knows of, so that CI fails only on new ones."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from opmatrix.formats.json_text import decode_json
from opmatrix.generate.doxygen.report import listed
from opmatrix.generate.doxygen.statement import Statement, Status
from opmatrix.validation.errors import ConfigError, converted


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """It has no line, which would change with any edit above it. `file` is relative to the baseline."""

    target: str
    file: str
    owner: str
    about: str
    status: Status
    promised: str = ""
    missing: str = ""


class _File(msgspec.Struct):
    format: Literal[1]
    comments: list[Entry]


class Baseline:
    """An entry stands for one statement, so a further copy of a known mistake is new."""

    def __init__(self, path: Path, target: str, entries: Iterable[Entry] = ()) -> None:
        self._path, self._target, self._left = path, target, Counter(entries)
        self._folder = path.resolve().parent

    @classmethod
    def read(cls, path: Path, target: str) -> "Baseline":
        try:
            content: _File = converted(decode_json(path.read_bytes()), _File)
        except ConfigError as error:
            raise ConfigError("", f"{path} is no baseline of `opmatrix doxygen`: {error}") from None
        return cls(path, target, content.comments)

    def knows(self, statement: Statement) -> bool:
        entry = self._entry(statement)
        self._left[entry] -= 1
        return self._left[entry] >= 0

    def outdated(self, files: Iterable[str]) -> int:
        """How many entries on these files nothing has matched."""
        return (+self._left).total() - len(self._apart_from(files))

    def write(self, statements: Iterable[Statement], files: Iterable[str]) -> None:
        """What it knows of other targets and of other files that exist stays. An entry takes one line."""
        entries = [each for each in self._apart_from(files) if (self._folder / each.file).exists()]
        entries += [self._entry(each) for each in statements if each.status not in ("right", "exempt")]
        lines = b",\n".join(sorted(map(msgspec.json.encode, entries)))
        self._path.write_bytes(b'{"format": 1, "comments": [\n%b\n]}\n' % lines)

    def _apart_from(self, files: Iterable[str]) -> list[Entry]:
        names = set(map(self._name, files))
        return [each for each in self._left.elements() if each.target != self._target or each.file not in names]

    def _name(self, file: str) -> str:
        return Path(os.path.relpath(os.path.realpath(file), self._folder)).as_posix()

    def _entry(self, statement: Statement) -> Entry:
        about = statement.parameter or statement.kind
        drift = listed(statement.promised_but_refused), listed(statement.supported_but_missing)
        return Entry(self._target, self._name(statement.file), statement.owner, about, statement.status, *drift)
