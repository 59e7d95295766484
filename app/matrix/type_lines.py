"""The "Data types supported" line of each tensor, derived from an operator's rows."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial

from opmatrix.matrix.model import Matrix, Types

Spelling = Callable[[Collection[str]], str]
# A relation with more exceptions than this says less than the list of its types.
_MOST_EXCEPTIONS = 3


def spelled_types(matrix: Matrix, types: Collection[str]) -> str:
    """ "All", or the types in the matrix's order: "F16/F32"."""
    if len(types) > 1 and set(types) == set(matrix.type_sets["All"]):
        return "All"
    return "/".join(name for name in matrix.data_types if name in types)


def type_lines(matrix: Matrix, columns: Sequence[str], rows: Iterable[Types], mention: str = "{}") -> dict[str, str]:
    """A line per tensor: its types, or how they follow an earlier tensor's. `mention` is how that name is written."""
    table, spelled = list(rows), partial(spelled_types, matrix)
    lines = {}
    for index, name in enumerate(columns):
        types = {dtype for row in table if (dtype := row[index])}
        pairs = ((mention.format(columns[at]), [(row[at], row[index]) for row in table]) for at in range(index))
        relations = [_relation(*each, spelled) for each in pairs if len(types) > 1]
        best = min(filter(None, relations), key=lambda line: line.count(" when "), default=None)
        lines[name] = best or spelled(types) or "none"
    return lines


def _relation(leader: str, pairs: list[tuple[str | None, str | None]], spelled: Spelling) -> str | None:
    """ "same as src, S32 when src is QASYMM8". None where that would be untrue, or harder to read than a list."""
    taken: dict[str | None, set[str]] = {}
    for theirs, own in pairs:
        taken.setdefault(theirs, set()).update(filter(None, [own]))
    if taken.pop(None, None) or not all(taken.values()) or not any(own == {theirs} for theirs, own in taken.items()):
        return None
    left = {theirs: (frozenset(own - {theirs}), theirs in own) for theirs, own in taken.items() if theirs}
    others = {dtype for types, _ in left.values() for dtype in types}
    if others and others <= left.keys() and all(is_beside for _, is_beside in left.values()):
        return None  # The two only mix the same types.
    clauses = exception_clauses(left, leader, spelled)
    return None if clauses is None else f"same as {leader}{clauses}"


def exception_clauses(
    left: Mapping[str, tuple[frozenset[str], bool]], leader: str, spelled: Spelling, is_plain: bool = True
) -> str | None:
    """What follows "same as src", which `is_plain` if it has no condition yet. None if that takes too many clauses.

    `left` has, for each type of the leader, the types that are still to be named, and whether others are taken too.
    """
    text, everywhere = "", frozenset[str]()
    if is_plain and left and all(is_beside for _, is_beside in left.values()):
        everywhere = frozenset.intersection(*(types for types, _ in left.values()))
        text = f" or {spelled(everywhere)}" * bool(everywhere)
    groups: dict[tuple[frozenset[str], bool], list[str]] = {}
    for dtype, (types, is_beside) in left.items():
        if types - everywhere:
            groups.setdefault((types - everywhere, is_beside), []).append(dtype)
    for (types, is_beside), where in groups.items():
        joiner = "," if not is_beside else " or" if is_plain and not text else ", or"
        text += f"{joiner} {spelled(types)} when {leader} is {spelled(where)}"
    return text if len(groups) <= _MOST_EXCEPTIONS else None


def grouped_rows(matrix: Matrix, columns: Sequence[str], rows: Iterable[Types]) -> list[str]:
    """The rows in fewer lines, in which one tensor lists its types: "src=F16/F32, dst=same as src"."""
    table = list(rows)
    lead = max(range(len(columns)), key=lambda column: len({row[column] for row in table}))
    groups: dict[Types, list[Types]] = {}
    for row in table:
        groups.setdefault(tuple("same" if dtype == row[lead] else dtype for dtype in row), []).append(row)
    spelled = (type_lines(matrix, columns, group) for group in groups.values())
    return [", ".join(f"{name}={types}" for name, types in cells.items()) for cells in spelled]
