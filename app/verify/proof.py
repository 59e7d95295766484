"""Runs a row's cases on a device and judges them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import msgspec

from app.matrix.loader import builtin_matrix
from app.matrix.model import Matrix, Types
from app.runtime.arrays import Array
from app.runtime.graph import Outcome
from app.validation.errors import ConfigError, UnsupportedError
from app.validation.tensor import Call
from app.validation.validator import EXECUTED_TARGET, Validator
from app.verify.cases import Case, cases
from app.verify.comparison import Comparison, compare, unit
from app.verify.references import reference
from app.verify.report import RowProof

# `Engine.run`.
Run = Callable[[Call, Mapping[str, Array]], Outcome]

_SCALES_SHOWN = 8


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


class _NotRunError(Exception):
    pass


def _accepted_cases(
    validator: Validator, op: str, row: Mapping[str, str | None], seed: int
) -> Iterator[tuple[Call, Case]]:
    """A user's matrix may take only some of the cases, and may lack attributes that are then left at their defaults."""
    shipped = builtin_matrix().operators.get(op)
    if shipped is None:
        raise _NotRunError(f"there is no kernel for {op}.")
    types = tuple(row.get(name) for name in shipped.columns)
    rows = shipped.rows[EXECUTED_TARGET]
    if not any(all(ours in (None, theirs) for ours, theirs in zip(types, each.types, strict=True)) for each in rows):
        raise _NotRunError(f"the kernels for {op} do not take these types.")
    required = [each.name for each in shipped.operands if not getattr(each, "optional", False)]
    if not all(row.get(name) for name in required) or any(row[name] for name in row.keys() - shipped.columns):
        raise _NotRunError(f"the kernels for {op} take the tensors {', '.join(shipped.columns)}.")
    known, refusal, accepted = validator.matrix.operators[op].attrs, None, False
    for case in cases(shipped, types, seed):
        unknown = [name for name in case.config["attrs"] if name not in known]
        if any(case.config["attrs"][name] != shipped.attrs[name].default for name in unknown):
            continue
        config = case.config | {
            "attrs": {name: case.config["attrs"][name] for name in case.config["attrs"] if name in known}
        }
        try:
            call, _ = validator.accept(config)
        except (ConfigError, UnsupportedError) as error:
            refusal = refusal or error
        else:
            accepted = True
            yield call, case
    if not accepted:
        raise _NotRunError(f"the matrix takes none of the cases for {op}. {refusal or ''}".strip())


def _judged(run: Run, call: Call, case: Case) -> Comparison:
    expected = reference(call, case.inputs)
    try:
        comparison = compare(call, run(call, case.inputs).outputs, expected)
    except (
        Exception
    ) as error:  # Whatever goes wrong in a planner or a driver is this row's failure, not the end of the run.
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
