"""Runs a row's cases on a device and judges them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import msgspec

from opmatrix.formats.arrays import Array
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.matrix.model import Matrix, Operator, Types
from opmatrix.probe.values.cases import Case, cases
from opmatrix.probe.values.comparison import Comparison, compare, unit
from opmatrix.reference import reference
from opmatrix.runtime.results import Outcome
from opmatrix.site.report import RowProof
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.tensor import Call
from opmatrix.validation.validator import EXECUTED_TARGET, Validator

# `Engine.run_every_way`.
Run = Callable[[Call, Mapping[str, Array]], Iterable[Outcome]]
# The type of each tensor; None where it must be absent.
Row = Mapping[str, str | None]

_SCALES_SHOWN = 8


class _NotRunError(Exception):
    """Why no case of a row can run."""


def rows_to_prove(matrix: Matrix, ops: Iterable[str] | None = None) -> list[tuple[str, Types]]:
    """The rows of the matrix's first target, which is the one that a config without a target asks about."""
    operators = [matrix.operators[op] for op in dict.fromkeys(ops or matrix.operators)]
    return [(each.name, row.types) for each in operators for row in each.rows.get(matrix.default_target, ())]


def prove_row(validator: Validator, run: Run, op: str, types: Types, seed: int) -> RowProof:
    """Stops at the row's first failure. A row of which no case could run has none, and has not passed."""
    row = dict(zip(validator.matrix.operators[op].columns, types, strict=True))
    comparisons: list[Comparison] = []
    try:
        for call, case in _accepted_cases(validator, op, row, seed):
            comparisons.append(_judged(run, call, case))
            if not comparisons[-1].passed:
                break
        failure = comparisons[-1].mismatch
    except _NotRunError as reason:
        failure = f"Not run: {reason}"
    # JSON has no infinity.
    worst = min(max((each.error for each in comparisons), default=0), sys.float_info.max)
    allowed = max((each.tolerance for each in comparisons), default=0)
    measure = unit(validator.matrix.data_types[types[-1] or ""])
    return RowProof(op, row, len(comparisons), failure is None, worst, allowed, measure, failure)


def _accepted_cases(validator: Validator, op: str, row: Row, seed: int) -> Iterator[tuple[Call, Case]]:
    """A user's matrix may take only some of the cases."""
    shipped = _with_kernels(op, row)
    # It may also lack attributes, which does no harm to the cases that hold their defaults.
    lacking = [(name, each.default) for name, each in shipped.attrs.items() if name not in validator.operator(op).attrs]
    refusal, any_accepted = None, False
    for case in cases(shipped, tuple(row.get(name) for name in shipped.columns), seed):
        attrs = {name: value for name, value in case.config["attrs"].items() if (name, value) not in lacking}
        try:
            call, _ = validator.accept(case.config | {"attrs": attrs})
        except (ConfigError, UnsupportedError) as error:
            refusal = refusal or error
        else:
            any_accepted = True
            yield call, case
    if not any_accepted:
        raise _NotRunError(f"the matrix takes none of the cases for {op}. The first: {refusal}")


def _with_kernels(op: str, row: Row) -> Operator:
    """The shipped operator whose kernels compute a row."""
    shipped = builtin_matrix().operators.get(op)
    if shipped is None:
        raise _NotRunError(f"there is no kernel for {op}.")
    present = {name: dtype for name, dtype in row.items() if dtype}
    required = set(shipped.columns) - {each.name for each in shipped.inputs if each.optional}
    if not required <= present.keys() <= set(shipped.columns):
        raise _NotRunError(f"the kernels for {op} take the tensors {', '.join(shipped.columns)}.")
    rows = (dict(zip(shipped.columns, each.types, strict=True)) for each in shipped.rows[EXECUTED_TARGET])
    if not any(present.items() <= each.items() for each in rows):
        raise _NotRunError(f"the kernels for {op} do not take these types.")
    return shipped


def _judged(run: Run, call: Call, case: Case) -> Comparison:
    expected = reference(call, case.inputs)
    try:
        comparisons = [compare(call, outcome.outputs, expected, case.inputs) for outcome in run(call, case.inputs)]
        comparison = max(comparisons, key=lambda each: (not each.passed, each.error))
    except Exception as error:
        # Whatever goes wrong in a planner or a driver is this row's failure, not the end of the run.
        comparison = Comparison(float("inf"), 0, f"{type(error).__name__}: {error}")
    if comparison.passed:
        return comparison
    config = msgspec.json.encode(_abridged(case.config)).decode()
    return Comparison(comparison.error, comparison.tolerance, f"{comparison.mismatch}, in {config}")


def _abridged(value: Any) -> Any:
    if isinstance(value, dict):
        scale = value.get("scale")
        if isinstance(scale, list | tuple) and len(scale) > _SCALES_SHOWN:
            return value | {"scale": f"{len(scale)} scales"}
        return {name: _abridged(each) for name, each in value.items()}
    return [_abridged(each) for each in value] if isinstance(value, list) else value
