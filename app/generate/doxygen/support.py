"""What the matrix says of a documented class or kernel: the types of each parameter, and their combinations."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product

from opmatrix.generate.doxygen.claims import INPUTS
from opmatrix.generate.doxygen.fixed_attributes import FixedAttributes
from opmatrix.matrix.model import Binding, Matrix, Operator, Types

# What stands for a parameter: tensors, data types, or one of INPUTS.
Keys = tuple[str, ...]
# Words that a condition uses for the first input, whatever its name.
_FIRST_INPUT = ("input", "inputs", "src", "source")
LAYOUT = "layout"


class UnboundError(Exception):
    """Says why a phrase or a table is tied to no operator or tensor."""


class NoDataError(Exception):
    """The matrix holds no answer for this target."""


class Support:
    """One binding on one target, with the undocumented rows that the library takes too."""

    def __init__(self, matrix: Matrix, binding: Binding, target: str) -> None:
        self.operators = binding.operators
        self._matrix, self._binding, self._target = matrix, binding, target
        self._operators = [matrix.operators[name] for name in binding.operators]
        self._tensors = {column for operator in self._operators for column in operator.columns}
        self._known = self._tensors | set(matrix.data_types)
        self._projected = cache(self._project)

    def tensors(self, parameter: str) -> Keys:
        """The tensors, or fixed data types, that a parameter stands for; empty if it is unknown."""
        for names in (*self._binding.parameters, {parameter: (parameter,)}):
            if found := tuple(key for key in names.get(parameter, ()) if key in self._known):
                return found
        return ()

    def subject(self, name: str) -> Keys:
        """The same for a parameter that a claim mentions."""
        if name in INPUTS or (name in _FIRST_INPUT and not self.tensors(name)):
            at = INPUTS.index(name) if name in INPUTS else 0
            return tuple(dict.fromkeys(each.columns[min(at, max(len(each.inputs) - 1, 0))] for each in self._operators))
        return self._bound(name)

    def types(self, parameter: str) -> frozenset[str]:
        if not (types := frozenset(dtype for (dtype,) in self._projected((self._bound(parameter),)) if dtype)):
            raise NoDataError(f"{parameter} is always absent in {self._target}")
        return types

    def projection(self, parameter: str, mentioned: Sequence[str]) -> dict[Types, bool]:
        return self._projected((self._bound(parameter), *map(self.subject, mentioned)))

    def combinations(self, columns: Sequence[str]) -> dict[Types, bool]:
        """Columns are tensors by their own names, or else parameters, or else all the tensors in order."""
        if self._tensors.issuperset(columns):
            return self._projected(tuple((column,) for column in columns))
        by_parameter = tuple(map(self.tensors, columns))
        by_either = tuple((column,) if column in self._tensors else self.tensors(column) for column in columns)
        for keys in (by_parameter, by_either):
            if all(keys) and len(set(keys)) == len(columns):
                return self._projected(keys)
        if all(len(operator.columns) == len(columns) for operator in self._operators):
            found: dict[Types, bool] = {}
            for row, is_documented in self._rows:
                types = tuple(row.values())
                found[types] = is_documented or found.get(types, False)
            return found
        if all(by_parameter):
            return self._projected(by_parameter)
        raise UnboundError(f"the columns {', '.join(columns)} do not fit the tensors of {', '.join(self.operators)}")

    @cached_property
    def layouts(self) -> dict[str, bool]:
        """Each choice of `layout`, and whether some row is taken with it. Empty unless every operator has one."""
        if not all(LAYOUT in each.attrs and self._target in each.rows for each in self._operators):
            return {}
        found: dict[str, bool] = {}
        for operator in self._operators:
            for layout in operator.attrs[LAYOUT].choices:
                attrs = {LAYOUT: layout} | dict(self._binding.attrs)
                rows = self._kept(operator, (row.types for row in operator.rows[self._target]))
                left = FixedAttributes(self._matrix, operator, self._target, attrs).rows_left(rows)
                found[layout] = found.get(layout, False) or (attrs[LAYOUT] == layout and any(left))
        return found if any(found.values()) else {}

    def _bound(self, parameter: str) -> Keys:
        if not (tensors := self.tensors(parameter)):
            raise UnboundError(f"the binding to {', '.join(self.operators)} ties no tensor to {parameter}")
        return tensors

    def _project(self, columns: tuple[Keys, ...]) -> dict[Types, bool]:
        """The combinations of their types, and whether a documented row gives each."""
        distinct = list(dict.fromkeys(columns))
        positions = [distinct.index(keys) for keys in columns]
        found: dict[Types, bool] = {}
        for row, is_documented in self._rows:
            cells = [[row.get(key, key) for key in keys if key in row or key not in self._tensors] for keys in distinct]
            for chosen in product(*(cell or [None] for cell in cells)):
                types = tuple(chosen[at] for at in positions)
                found[types] = is_documented or found.get(types, False)
        return found

    @cached_property
    def _rows(self) -> list[tuple[dict[str, str | None], bool]]:
        if not (rows := [row for operator in self._operators for row in self._rows_of(operator)]):
            raise NoDataError(f"the binding keeps no row of {', '.join(self.operators)} in {self._target}")
        columns = self._operators[0].columns
        return rows + [(dict(zip(columns, types, strict=True)), True) for types in self._binding.also]

    def _rows_of(self, operator: Operator) -> Iterator[tuple[dict[str, str | None], bool]]:
        if self._target not in operator.rows:
            raise NoDataError(f"{operator.name} has no data for {self._target}")
        faults, kept, fixed = operator.doc_faults.get(self._target), self._binding.kept, None
        if self._binding.attrs:
            fixed = FixedAttributes(self._matrix, operator, self._target, self._binding.attrs)
            if fixed.undecided and not kept:
                raise UnboundError(
                    f"its `attrs` do not settle the rule {fixed.undecided[0]}; add a filter under `rows`"
                )
        documented = [row.types for row in operator.rows[self._target]]
        for rows, is_documented in ((documented, True), (faults.undocumented if faults else (), False)):
            for types in self._kept(operator, fixed.rows_left(rows) if fixed else rows):
                yield dict(zip(operator.columns, types, strict=True)), is_documented

    def _kept(self, operator: Operator, rows: Iterable[Types]) -> Iterator[Types]:
        kept = self._binding.kept
        for types in rows:
            if all(dtype in kept[name] for name, dtype in zip(operator.columns, types, strict=True) if name in kept):
                yield types
