"""The functions of angles that no operator computes, in forms that neither cancel near zero nor overflow early."""

import math
from collections.abc import Callable

from opmatrix.compiler.builder import Builder, Operands
from opmatrix.compiler.lowering.elementwise import activate, apply, compare, scaled, select
from opmatrix.compiler.operation import Value

# From here on, 1 is nothing beside a square.
_LARGE = 1e6


def _cosine(b: Builder, sine: Value) -> Value:
    return activate(b, apply(b, "mul", apply(b, "sub", 1, sine), apply(b, "add", 1, sine)), "sqrt")


def _odd(b: Builder, x: Value, of_magnitude: Value) -> Value:
    return select(b, compare(b, "less", x, 0), b.emit("neg", of_magnitude), of_magnitude)


def _cosh(b: Builder, n: Operands) -> Value:
    root = b.emit("exp", scaled(b, b.emit("abs", n[0]), 0.5))
    half = apply(b, "mul", scaled(b, root, 0.5), root)
    return apply(b, "add", half, apply(b, "div", 0.25, half))


def _logarithm(b: Builder, x: Value, excess: Value) -> Value:
    """log(1 + excess), which is log(2 * x) for a large x."""
    far = apply(b, "add", b.emit("log", x), math.log(2))
    return select(b, compare(b, "greater", x, _LARGE), far, b.emit("log1p", excess))


def _asinh(b: Builder, n: Operands) -> Value:
    x, square = b.emit("abs", n[0]), activate(b, n[0], "square")
    rest = apply(b, "div", square, apply(b, "add", activate(b, apply(b, "add", square, 1), "sqrt"), 1))
    return _odd(b, n[0], _logarithm(b, x, apply(b, "add", x, rest)))


def _acosh(b: Builder, n: Operands) -> Value:
    above, roots = apply(b, "sub", n[0], 1), [activate(b, apply(b, op, n[0], 1), "sqrt") for op in ("sub", "add")]
    return _logarithm(b, n[0], apply(b, "add", above, apply(b, "mul", *roots)))


LOWERINGS: dict[str, Callable[[Builder, Operands], Value]] = {
    "Tan": lambda b, n: apply(b, "div", b.emit("sin", n[0]), b.emit("cos", n[0])),
    "Asin": lambda b, n: apply(b, "atan2", n[0], _cosine(b, n[0])),
    "Acos": lambda b, n: apply(b, "atan2", _cosine(b, n[0]), n[0]),
    "Cosh": _cosh,
    "Sinh": lambda b, n: apply(b, "mul", activate(b, n[0], "tanh"), _cosh(b, n)),
    "Asinh": _asinh,
    "Acosh": _acosh,
    "Atanh": lambda b, n: scaled(b, apply(b, "sub", b.emit("log1p", n[0]), b.emit("log1p", b.emit("neg", n[0]))), 0.5),
}
