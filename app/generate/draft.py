"""Drafts a matrix from the tables of data types in a library's comments."""

import json
import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opmatrix.generate.doxygen.tables import DocTable
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.matrix.model import Types
from opmatrix.matrix.namespace import RESERVED
from opmatrix.matrix.operators import MAX_OPERANDS

_HEADER = """\
# Drafted from doc tables, so it says what they promise. Check the rows against the code, then add shapes and rules.
format: 1

operators:"""
_OUTPUT = re.compile(r"(dst|dest|destination|out|output|result)(\d|_|$)")
_LONGEST_NAME = 50


class _Entry(NamedTuple):
    columns: tuple[str, ...]
    rows: dict[Types, None]


@dataclass(frozen=True, slots=True)
class Draft:
    """`text` is empty if no table was usable. `skipped` says what was left out, where it is and why."""

    text: str
    skipped: list[str]


def draft_matrix(tables: Iterable[tuple[str, DocTable]]) -> Draft:
    """Takes each table with its file's name. A class's tables with as many columns make one operator."""
    entries: dict[tuple[str, int], _Entry] = {}
    skipped = []
    for file, table in tables:
        usable = 2 <= len(table.columns) <= MAX_OPERANDS and bool(table.owner)
        key = (table.owner, len(table.columns))
        entry = entries.get(key) or _Entry(_unique(table.columns, RESERVED), {})
        rows = [row for row in table.rows if all(row[at] for at in _outputs(entry.columns))] if usable else []
        if rows:
            entries.setdefault(key, entry).rows.update(dict.fromkeys(rows))
        if table.problem or len(rows) < len(table.rows):
            cause = "a row has no output" if usable else f"expected 2 to {MAX_OPERANDS} columns, on a class or function"
            skipped.append(f"{file}:{table.line}: {table.problem or cause}")
    operators, bindings = [_HEADER], ["bindings:", "  drafted:", "    entries:"]
    for name, ((owner, _), entry) in zip(_unique([owner for owner, _ in entries]), entries.items(), strict=True):
        operators += _operator(name, entry)
        bindings.append(f"      - {{names: {json.dumps(owner)}, operators: {name}, rows: all}}")
    return Draft("\n".join([*operators, *bindings, ""]) if entries else "", skipped)


def _unique(texts: Sequence[str], reserved: Iterable[str] = ()) -> tuple[str, ...]:
    """A name of the rule language for each text: `CLArgMinMax` becomes `cl_arg_min_max`."""
    names: dict[str, None] = {}
    taken = {*reserved, *keyword.kwlist, "true", "false", "null"}
    for text in texts:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", text).lower()
        name = stem = re.sub(r"^(?![a-z])", "t", "_".join(re.findall(r"[a-z0-9]+", words)))[:_LONGEST_NAME]
        number = 1
        while name in names or name in taken:
            name = f"{stem}_{(number := number + 1)}"
        names[name] = None
    return tuple(names)


def _outputs(columns: Sequence[str]) -> range:
    """The columns from the first that is named like an output, or else the last."""
    first = next((at for at, name in enumerate(columns) if at and _OUTPUT.match(name)), len(columns) - 1)
    return range(first, len(columns))


def _operator(name: str, entry: _Entry) -> Iterator[str]:
    columns, first_output = entry.columns, _outputs(entry.columns).start
    inputs = {column: any(row[at] is None for row in entry.rows) for at, column in enumerate(columns[:first_output])}
    described = ", ".join(f"{column}: {{{'optional: true' * optional}}}" for column, optional in inputs.items())
    yield f"  {name}:"
    yield f"    inputs: {{{described}}}" if any(inputs.values()) else f"    inputs: [{', '.join(inputs)}]"
    yield f"    outputs: [{', '.join(columns[first_output:])}]"
    yield "    types:"
    for cells in _merged(entry.rows):
        yield f"      - {{{', '.join(f'{column}: {cell}' for column, cell in zip(columns, cells, strict=True))}}}"
    yield ""


def _merged(rows: Iterable[Types]) -> Iterator[list[str]]:
    """Rows that differ only in the first tensor's type, which others may follow, become one."""
    groups: dict[tuple[bool, tuple[str, ...]], list[str]] = {}
    for first, *others in rows:
        rest = tuple("none" if dtype is None else "same" if dtype == first else dtype for dtype in others)
        groups.setdefault((first is None, rest), []).append(first or "none")
    for (_, rest), types in groups.items():
        yield [
            "All" if len(types) == len(STANDARD_TYPES) else f"[{', '.join(types)}]" if types[1:] else types[0],
            *rest,
        ]
