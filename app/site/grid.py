"""The overview's grid: whether an operator takes a data type on a target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from opmatrix.matrix import english
from opmatrix.matrix.model import Matrix, Operator, Types
from opmatrix.site.conditions import Condition

Support = Literal["yes", "conditional", "no", "unknown"]


@dataclass(frozen=True, slots=True)
class Cell:
    dtype: str
    support: Support
    conditions: tuple[Condition, ...] = ()


def cells(matrix: Matrix, operator: Operator, target: str, rows: Mapping[Types, list[Condition]]) -> list[Cell]:
    """A cell speaks of the operator's main input, in the row of that type with the fewest conditions."""
    if target not in operator.rows:
        return [Cell(dtype, "unknown") for dtype in matrix.data_types]
    main = _main_column(operator)
    freest: dict[str | None, list[Condition]] = {}
    elsewhere: dict[str | None, set[str]] = {}
    for types, conditions in rows.items():
        freest[types[main]] = min(freest.get(types[main], conditions), conditions, key=len)
        for name, dtype in zip(operator.columns, types, strict=True):
            elsewhere.setdefault(dtype, set()).add(name)
    open_types = {row.types[main] for row in operator.declined.get(target, ()) if row.outcome == "unknown"}

    def cell(dtype: str) -> Cell:
        if dtype in freest:
            return Cell(dtype, "conditional" if freest[dtype] else "yes", tuple(freest[dtype]))
        if dtype in elsewhere:
            only = f"Only for {english.listed([name for name in operator.columns if name in elsewhere[dtype]], 'or')}."
            return Cell(dtype, "conditional", (Condition("types", only, only),))
        return Cell(dtype, "unknown" if dtype in open_types else "no")

    return [cell(dtype) for dtype in matrix.data_types]


def _main_column(operator: Operator) -> int:
    """The first input that has a choice of types, which passes over the likes of select's condition."""
    rows = [row.types for rows in operator.rows.values() for row in rows]
    return next((at for at in range(len(operator.inputs)) if len({types[at] for types in rows}) > 1), 0)
