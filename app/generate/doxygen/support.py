"""What the matrix says of a documented class or kernel: the types of each parameter, and their combinations."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import cache, cached_property
from itertools import product
from os.path import basename

from opmatrix.generate.doxygen.comments import Comment
from opmatrix.generate.doxygen.fixed_attributes import FixedAttributes
from opmatrix.matrix.model import Binding, Matrix, Operator, Types


class UnboundError(Exception):
    """Says why a phrase or a table is tied to no operator or tensor."""


class NoDataError(Exception):
    """The matrix holds no answer for this target."""


class Support:
    """One binding on one target."""

    def __init__(self, matrix: Matrix, binding: Binding, target: str) -> None:
        self.operators = binding.operators
        self._matrix, self._binding, self._target = matrix, binding, target
        self._operators = [matrix.operators[name] for name in binding.operators]
        self._tensors = {column for operator in self._operators for column in operator.columns}
        self._known = self._tensors | set(matrix.data_types)
        self._files, self._names = _any_of(binding.files), _any_of(binding.names)
        self.types = cache(self._types)

    def binds(self, comment: Comment, path: str) -> bool:
        names, method = self._names, f"{comment.class_name}::{comment.function}"
        is_named = names.match(comment.owner) or ("::" in names.pattern and names.match(method))
        return bool(is_named and self._files.match(basename(path)))

    def tensors(self, parameter: str) -> tuple[str, ...]:
        """The tensors, or fixed data types, that a parameter stands for; empty if it is unknown."""
        for names in (*self._binding.parameters, {parameter: (parameter,)}):
            if found := tuple(key for key in names.get(parameter, ()) if key in self._known):
                return found
        return ()

    def _types(self, parameter: str) -> frozenset[str]:
        if not (tensors := self.tensors(parameter)):
            raise UnboundError(f"the binding to {', '.join(self.operators)} ties no tensor to {parameter}")
        if not (types := frozenset(dtype for (dtype,) in self._projected([tensors]) if dtype)):
            raise NoDataError(f"{parameter} is always absent in {self._target}")
        return types

    def is_sometimes_barred(self, parameter: str, leader: str) -> bool:
        """Whether `leader` has a type with which the parameter must be absent."""
        pairs = self._projected([self.tensors(leader), self.tensors(parameter)])
        return bool({first for first, _ in pairs} - {first for first, second in pairs if second})

    def combinations(self, columns: Sequence[str]) -> list[Types]:
        """Columns are tensors by their own names, or else parameters, or else all the tensors in order."""
        by_parameter = [self.tensors(column) for column in columns]
        if self._tensors.issuperset(columns):
            return self._projected([(column,) for column in columns])
        is_whole = all(len(operator.columns) == len(columns) for operator in self._operators)
        if all(by_parameter) and (len(set(by_parameter)) == len(columns) or not is_whole):
            return self._projected(by_parameter)
        if is_whole:
            return list(dict.fromkeys(tuple(row.values()) for row in self._rows))
        raise UnboundError(f"the columns {', '.join(columns)} do not fit the tensors of {', '.join(self.operators)}")

    def _projected(self, columns: Sequence[tuple[str, ...]]) -> list[Types]:
        found: dict[Types, None] = {}
        for row in self._rows:
            cells = [[row.get(key, key) for key in keys if key in row or key not in self._tensors] for keys in columns]
            found.update(dict.fromkeys(product(*(cell or [None] for cell in cells))))
        return list(found)

    @cached_property
    def _rows(self) -> list[dict[str, str | None]]:
        if not (rows := [row for operator in self._operators for row in self._rows_of(operator)]):
            raise NoDataError(f"the binding keeps no row of {', '.join(self.operators)} in {self._target}")
        return rows

    def _rows_of(self, operator: Operator) -> Iterator[dict[str, str | None]]:
        if self._target not in operator.rows:
            raise NoDataError(f"{operator.name} has no data for {self._target}")
        rows = [row.types for row in operator.rows[self._target]]
        kept = self._binding.kept
        if self._binding.attrs:
            fixed = FixedAttributes(self._matrix, operator, self._target, self._binding.attrs)
            if fixed.undecided and not kept:
                raise UnboundError(
                    f"its `attrs` do not settle the rule {fixed.undecided[0]}; add a filter under `rows`"
                )
            rows = list(fixed.rows_left(rows))
        for types in rows:
            row = dict(zip(operator.columns, types, strict=True))
            if all(row[tensor] in allowed for tensor, allowed in kept.items() if tensor in row):
                yield row


def _any_of(patterns: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))
