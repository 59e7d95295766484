"""What the Python and C++ generators share: indented lines, sparing brackets, and the walk through a schedule."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum

from opmatrix.matrix import tree
from opmatrix.matrix.model import Operator
from opmatrix.matrix.schedule import Alert, Check, Inference, alerts, facts_tested, schedule
from opmatrix.matrix.tree import Expr

INDENT = "    "
LINE_WIDTH = 120


class Precedence(IntEnum):
    """How tightly an expression holds together. Both languages are safe with this order."""

    CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, ATOM = range(9)


Code = tuple[str, Precedence]
_PRECEDENCES = {
    "or": Precedence.OR, "and": Precedence.AND, "+": Precedence.SUM, "-": Precedence.SUM,
    "*": Precedence.PRODUCT, "/": Precedence.PRODUCT, "//": Precedence.PRODUCT, "%": Precedence.PRODUCT,
}  # fmt: skip


class Renderer(ABC):
    @abstractmethod
    def render(self, node: Expr) -> Code: ...

    def __call__(self, node: Expr, least: int = Precedence.CONDITIONAL) -> str:
        """The expression, in brackets if it binds less tightly than `least`."""
        code, precedence = self.render(node)
        return code if precedence >= least else f"({code})"

    def listed(self, nodes: Sequence[Expr]) -> str:
        return ", ".join(map(self, nodes))

    def infix(self, node: tree.Binary, sign: str) -> Code:
        precedence = _PRECEDENCES.get(node.operator, Precedence.COMPARISON)
        if precedence <= Precedence.AND:
            # `and` within `or` keeps its brackets, for the reader and for -Wparentheses.
            sides = (self.render(side) for side in (node.left, node.right))
            left, right = (code if own == precedence or own > Precedence.AND else f"({code})" for code, own in sides)
        else:
            left, right = self(node.left, max(precedence, Precedence.SUM)), self(node.right, precedence + 1)
        return f"{left} {sign} {right}", precedence


class Lines:
    """`block` opens with `header` and `opening`, and ends with `closing`. An empty header opens nothing."""

    def __init__(self, opening: str, closing: str) -> None:
        self._opening, self._closing = opening, closing
        self._lines: list[str] = []
        self._depth = 0

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)

    def add(self, *lines: str) -> None:
        self._lines += [INDENT * self._depth + line if line else "" for line in lines]

    def add_call(self, start: str, arguments: Sequence[str], end: str) -> None:
        """A call on one line, or with its arguments filled into further lines."""
        if self._fits(line := f"{start}{', '.join(arguments)}{end}"):
            self.add(line)
            return
        filled = [start + arguments[0]]
        for argument in arguments[1:]:
            if self._fits(f"{filled[-1]}, {argument}{end}"):
                filled[-1] += f", {argument}"
            else:
                filled[-1:] = [f"{filled[-1]},", INDENT + argument]
        self.add(*filled[:-1], filled[-1] + end)

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        if not header:
            yield
            return
        if self._closing and header.startswith("else"):
            self._lines[-1] += f" {header}{self._opening}"
        else:
            self.add(header + self._opening)
        with self.indented():
            yield
        if self._closing:
            self.add(self._closing)

    @contextmanager
    def indented(self) -> Iterator[None]:
        self._depth += 1
        yield
        self._depth -= 1

    def suite(self, header: str, lines: Sequence[str]) -> None:
        """A block of plain lines, or nothing if there are none."""
        with self.block(header if lines else ""):
            self.add(*lines)

    def _fits(self, line: str) -> bool:
        return len(INDENT) * self._depth + len(line) <= LINE_WIDTH


class StepWriter(ABC):
    """`_tested` holds the facts that take a flag."""

    def __init__(self, operator: Operator, target: str, out: Lines, made: dict[str, list[Check]] | None = None) -> None:
        self._operator, self._target, self._out = operator, target, out
        self._steps = schedule(operator, target, made)
        self._tested = facts_tested(self._steps)

    def _write_steps(self) -> None:
        self._types()
        for step in self._steps:
            if isinstance(step, Inference):
                self._infer(step)
            elif not step.warns:
                self._check(step)

    def _write_warnings(self) -> None:
        for step in self._steps:
            if isinstance(step, Check) and step.warns:
                self._check(step)
        for alert in alerts(self._operator, self._target):
            self._warn(alert)

    @abstractmethod
    def _types(self) -> None: ...

    @abstractmethod
    def _check(self, check: Check) -> None: ...

    @abstractmethod
    def _infer(self, step: Inference) -> None: ...

    @abstractmethod
    def _warn(self, alert: Alert) -> None: ...
