"""Compiles a matrix's generated Python, one function per operator and target."""

from collections.abc import Callable
from typing import Any

from opmatrix.generate import python_prelude
from opmatrix.generate.python import operator_source, ranges_source
from opmatrix.matrix.model import Matrix
from opmatrix.validation.tensor import Output, Tensor

ValidateFunction = Callable[..., python_prelude.Result]


def compile_operator(matrix: Matrix, op: str, target: str, prelude: dict[str, Any]) -> dict[str, Any]:
    """The namespace that holds validate_<op>() and its rows.

    The source is rendered from type-checked trees, with every text as a literal: nothing runs as the file wrote it.
    """
    namespace = dict(prelude)
    exec(compile(operator_source(matrix, matrix.operators[op], target), f"<{op} on {target}>", "exec"), namespace)
    return namespace


def load_prelude(matrix: Matrix) -> dict[str, Any]:
    """A private copy of the prelude, whose tensors are the service's own structs with the same fields."""
    namespace: dict[str, Any] = {"__name__": python_prelude.__name__}
    assert python_prelude.__spec__ is not None
    loader: Any = python_prelude.__spec__.loader
    exec(loader.get_code(python_prelude.__name__), namespace)
    exec(ranges_source(matrix), namespace)
    namespace.update(Tensor=Tensor, Output=Output, _UNSTATED=Output())
    return namespace
