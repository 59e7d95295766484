"""Whether a target takes each data type as an operator's main input, and on what conditions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from opmatrix.matrix import english
from opmatrix.matrix.model import Matrix, Operator, Types
from opmatrix.site.conditions import Condition, Kind

Support = Literal["yes", "conditional", "no", "unknown"]
# A condition, and the types that it holds for. With none, it holds for all that are taken.
Note = tuple[Condition, tuple[str, ...]]

_INDICES = {"int32", "int64", "bool"}


class Cell(NamedTuple):
    """Its `conditions` are those that some other type escapes."""

    support: Support
    conditions: tuple[Condition, ...] = ()

    @property
    def is_taken(self) -> bool:
        return self.support in ("yes", "conditional")


NO, UNKNOWN = Cell("no"), Cell("unknown")


class Standing(NamedTuple):
    """`cells` are by the type of the tensor `main`. `limits` hold for every type, and so single out none."""

    main: str
    cells: Mapping[str, Cell]
    limits: tuple[Condition, ...] = ()

    def notes(self) -> list[Note]:
        """Faults first, and then from the particular to the general."""
        typed: dict[Condition, list[str]] = {}
        for dtype, cell in self.cells.items():
            for condition in cell.conditions:
                typed.setdefault(condition, []).append(dtype)
        notes = [*((each, ()) for each in self.limits), *((each, tuple(types)) for each, types in typed.items())]
        return sorted(notes, key=lambda note: get_args(Kind).index(note[0].kind))


def standing(matrix: Matrix, operator: Operator, target: str, rows: Mapping[Types, list[Condition]]) -> Standing:
    """A cell speaks of the row of its type with the fewest conditions."""
    if target not in operator.rows:
        return Standing("", dict.fromkeys(matrix.data_types, UNKNOWN))
    if not operator.columns:
        untyped = Condition("types", "no tensors", "It has no tensors, so types play no part.")
        return Standing("", dict.fromkeys(matrix.data_types, Cell("yes") if rows else NO), (untyped,))
    main = main_column(operator)
    freest: dict[str | None, list[Condition]] = {}
    for types, conditions in rows.items():
        freest[types[main]] = min(freest.get(types[main], conditions), conditions, key=len)
    limits = tuple(each for each in next(iter(freest.values()), ()) if all(each in own for own in freest.values()))
    limits = tuple(each for each in limits if each.kind != "row")
    open_types = {row.types[main] for row in operator.declined.get(target, ()) if row.outcome == "unknown"}

    def cell(dtype: str) -> Cell:
        if dtype in freest:
            return _taken(each for each in freest[dtype] if each not in limits)
        # Only weights have a scale for each channel, so nobody who looks for that type means the main input.
        if matrix.data_types[dtype].quantization == "per_channel":
            inputs = [each.name for at, each in enumerate(operator.inputs) if any(row[at] == dtype for row in rows)]
            if inputs:
                only = f"Only for {english.listed(inputs, 'or')}."
                return _taken([Condition("types", only, only)])
        return UNKNOWN if dtype in open_types else NO

    return Standing(operator.columns[main], {dtype: cell(dtype) for dtype in matrix.data_types}, limits)


def with_needs_apart(standings: Sequence[Standing]) -> tuple[list[Standing], dict[str, list[Condition]]]:
    """A capability that a type needs in every operator is said once, of the type."""
    needs: dict[str, list[Condition]] = {}
    for dtype in standings[0].cells if standings else ():
        taken = [each.cells[dtype].conditions for each in standings if each.cells[dtype].is_taken]
        shared = [each for each in (taken[0] if taken[1:] else ()) if each.anchor == "capabilities"]
        if shared := [each for each in shared if all(each in own for own in taken)]:
            needs[dtype] = shared

    def apart(dtype: str, cell: Cell) -> Cell:
        return _taken(x for x in cell.conditions if x not in needs[dtype]) if dtype in needs and cell.is_taken else cell

    return [each._replace(cells={x: apart(x, cell) for x, cell in each.cells.items()}) for each in standings], needs


def _taken(conditions: Iterable[Condition]) -> Cell:
    own = tuple(conditions)
    return Cell("conditional" if own else "yes", own)


def main_column(operator: Operator) -> int:
    """The first input that holds the values, which passes over the likes of a condition, an axis or a shape."""
    names = [each.name for each in operator.inputs]
    if operator.signature and "input" in names:
        return names.index("input")
    for at in range(len(names)):
        types = {row.types[at] for rows in operator.rows.values() for row in rows}
        if types - _INDICES if operator.signature else len(types) > 1:
            return at
    return 0
