"""Compiles the generated validate() of an operator when it is first asked for."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from types import CodeType
from typing import Any, NamedTuple

from opmatrix.matrix.model import Matrix, Operator, Outcome, Types
from opmatrix.matrix.schedule import Check
from opmatrix.validation.python import function_source, load_prelude, rows_arguments, rows_name
from opmatrix.validation.python_prelude import Result
from opmatrix.validation.repairs import Repairs


class Compiled(NamedTuple):
    """`outcomes` has the supported rows that are not native. Targets with one `likeness` accept the same configs."""

    validate: Callable[..., Result]
    rows: Any
    repairs: Repairs
    outcomes: Mapping[Types, Outcome]
    likeness: object


class Compiler:
    """Of one matrix. Its targets share the work on the rules that they share."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix, self._prelude = matrix, load_prelude(matrix)
        self._compiled: dict[tuple[str, range, bool, str], Compiled] = {}
        self._checks: dict[tuple[str, range, bool], dict[str, list[Check]]] = {}
        self._code: dict[tuple[object, ...], CodeType] = {}
        self._likenesses: dict[tuple[object, ...], object] = {}

    def compiled(self, operator: Operator, target: str, is_sized: bool = False) -> Compiled:
        """If `is_sized`, only for configs that state every size as a number."""
        if compiled := self._compiled.get((operator.name, operator.opsets, is_sized, target)):
            return compiled
        version = operator.name, operator.opsets, is_sized
        warnings = (each.id for each in operator.warnings if target in each.targets)
        checks = (*version, *(each.id for each in operator.rules_for(target)), *warnings)
        if checks not in self._code:
            source = function_source(replace(operator, is_sized=is_sized), target, self._checks.setdefault(version, {}))
            # Rendered from type-checked trees, with every text as a literal: nothing runs as the file wrote it.
            self._code[checks] = compile(source, f"<{operator.name}>", "exec")
        rows = self._prelude["_Rows"](*rows_arguments(self._matrix, operator, target))
        exec(self._code[checks], names := self._prelude | {rows_name(operator): rows})
        compiled = Compiled(
            names[f"validate_{operator.identifier}"],
            rows,
            Repairs(self._matrix, operator, target),
            {row.types: row.outcome for row in operator.rows[target] if row.outcome != "native"},
            self._likenesses.setdefault((checks, *rows.rows.items()), object()),
        )
        return self._compiled.setdefault((*version, target), compiled)
