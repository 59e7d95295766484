"""Finds the operators of `default` that cannot be run or proven, before a compiler or a missing key does."""

from collections.abc import Iterator

from opmatrix.kernels.elementwise import missing_operations, plan_elementwise
from opmatrix.kernels.planner import planner_of
from opmatrix.matrix.lint import Problem
from opmatrix.matrix.model import Matrix, Operator
from opmatrix.probe.values.recipes import recipe_of
from opmatrix.reference import FORMULAS
from opmatrix.validation.validator import EXECUTED_TARGET


def not_implemented(matrix: Matrix) -> Iterator[Problem]:
    for operator in matrix.operators.values():
        if operator.rows.get(EXECUTED_TARGET) and (lacks := list(_lacks(operator))):
            message = f"operator {operator.name} has rows for {EXECUTED_TARGET}, but {', and '.join(lacks)}"
            yield Problem(*operator.place, "not-implemented", message)


def _lacks(operator: Operator) -> Iterator[str]:
    planner = planner_of(operator)
    if planner is None:
        yield f"no kernel: write plan_{operator.name} in kernels/"
    elif planner is plan_elementwise and (macros := missing_operations(operator)):
        yield f"no kernel: define {' and '.join(macros)}"
    if operator.name not in FORMULAS:
        yield "no reference: add it to FORMULAS in reference/"
    if recipe_of(operator) is None:
        yield "no cases: add it to RECIPES in probe/values/recipes/"
