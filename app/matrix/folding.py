"""Folds the rows of an operator's versions back into a few lines, as a person would write them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache
from typing import TypeVar

from opmatrix.matrix.model import Matrix, Operator, Types
from opmatrix.matrix.opsets import spelled_together

_T = TypeVar("_T", bound=Hashable)
# Tensors and their types.
NamedRow = tuple[tuple[str, str | None], ...]


def named_row(operator: Operator, types: Types) -> NamedRow:
    """In a dialect, a row with every tensor leaves out those whose types follow from the others'."""
    if operator.signature is None or None in types:
        return tuple(zip(operator.columns, types, strict=True))
    return tuple([(name, types[at]) for at, name in operator.signature.deciding])


def with_opsets(found: Iterable[tuple[_T, range]]) -> dict[_T, str]:
    """Each thing once, with all the operator sets in which it was found."""
    ranges: dict[_T, list[range]] = {}
    for thing, opsets in found:
        ranges.setdefault(thing, []).append(opsets)
    spell = cache(spelled_together)
    return {thing: spell(tuple(each)) for thing, each in ranges.items()}


def folded(matrix: Matrix, rows: Iterable[NamedRow]) -> Iterator[Mapping[str, str]]:
    """Lines that stand for every combination of their cells: {"X": "float16/float32", "Y": "int8"}."""
    tables: dict[tuple[str, ...], list[tuple[frozenset[str | None], ...]]] = {}
    for row in rows:
        tables.setdefault(tuple(name for name, _ in row), []).append(tuple(frozenset([dtype]) for _, dtype in row))
    for columns, lines in tables.items():
        for at in reversed(range(len(columns))):
            merged: dict[tuple[frozenset[str | None], ...], set[str | None]] = {}
            for line in lines:
                merged.setdefault(line[:at] + line[at + 1 :], set()).update(line[at])
            lines = [(*others[:at], frozenset(cell), *others[at:]) for others, cell in merged.items()]
        for line in lines:
            cells = ("/".join(each or "none" for each in [*matrix.data_types, None] if each in cell) for cell in line)
            yield dict(zip(columns, cells, strict=True))


def folded_text(matrix: Matrix, rows: Iterable[NamedRow]) -> list[str]:
    return [", ".join(f"{name}={types}" for name, types in line.items()) for line in folded(matrix, rows)]
