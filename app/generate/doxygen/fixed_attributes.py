"""The rows that an operator's rules leave once a binding fixes some of its attributes."""

from collections.abc import Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from opmatrix.matrix.bounds import with_one_meaning
from opmatrix.matrix.facts import facts_read, optionals_assumed
from opmatrix.matrix.model import Matrix, Operator, Rule, Types
from opmatrix.matrix.tree import Expr
from opmatrix.validation import python_prelude
from opmatrix.validation.python import load_prelude
from opmatrix.validation.python_expressions import PythonRenderer


class FixedAttributes:
    def __init__(self, matrix: Matrix, operator: Operator, target: str, attrs: Mapping[str, Any]) -> None:
        self._operator = operator
        self._namespace = load_prelude(matrix) | dict(attrs)
        dtypes = {f"{column}.dtype" for column in operator.columns}
        self._rules: list[tuple[list[str], str]] = []
        # Rules that tie types to the attributes, but only together with shapes or other attributes.
        self.undecided: list[str] = []
        for rule in operator.rules_for(target):
            facts = set(facts_read(rule.when, rule.require))
            if not rule.refuses:
                continue
            if facts <= dtypes | set(attrs):
                self._rules.append((optionals_assumed(rule.when, rule.require), _python(rule)))
            elif facts & dtypes and facts & set(attrs):
                self.undecided.append(rule.id)

    def rows_left(self, rows: Iterable[Types]) -> Iterator[Types]:
        """A row that is refused whole may still hold without its optional tensors."""
        optional = {operand.name for operand in self._operator.inputs if operand.optional}
        for row in rows:
            bare = tuple(
                None if name in optional else dtype for name, dtype in zip(self._operator.columns, row, strict=True)
            )
            yield from [each for each in (row, bare) if self._allows(each)][:1]

    def _allows(self, row: Types) -> bool:
        for name, dtype in zip(self._operator.columns, row, strict=True):
            self._namespace[name] = SimpleNamespace(dtype=dtype) if dtype else None
        applying = (code for needs, code in self._rules if all(self._namespace[name] is not None for name in needs))
        try:
            # Rendered from a type-checked tree, as the validators are: nothing runs as the file wrote it.
            return all(eval(code, self._namespace) for code in applying)
        except python_prelude._UNDEFINED:
            return False


def _python(rule: Rule) -> str:
    def render(node: Expr) -> str:
        return PythonRenderer(outputs=())(with_one_meaning(node, (), ()))

    return f"not ({render(rule.when)}) or ({render(rule.require)})" if rule.when else render(rule.require)
