"""Element-wise operations. A number stands for a constant of the other operand's type."""

import math
from collections.abc import Sequence
from functools import partial, reduce

from opmatrix.models.builder import Builder
from opmatrix.models.operation import FLOATS, NARROW_INTEGERS, Value
from opmatrix.validation.tensor import Tensor

_CLAMPS = {(0, None): "relu", (0, 6): "relu6", (-1, 1): "relu1"}
_WRAPPING = ("add", "sub", "mul")
# Beyond this, erf is 1 to within F32's precision; below the other, it is 0 to within F16's.
_ERF_SATURATES, _ERF_VANISHES = 4.0, 1e-20


def binary(b: Builder, op: str, left: Value | float, right: Value | float, activation: str = "none") -> Value:
    """Integers wrap, as they do in both formats."""
    src0, src1 = _paired(b, left, right)
    if src0.dtype in FLOATS:
        return b.emit(op, src0, src1, **({} if activation == "none" else {"activation": activation}))
    return activate(b, _of_integers(b, op, src0, src1), activation)


def chained(b: Builder, op: str, values: Sequence[Value]) -> Value:
    return reduce(partial(binary, b, op), values)


def compare(b: Builder, predicate: str, left: Value | float, right: Value | float) -> Value:
    return b.emit("compare", *_paired(b, left, right), dtype="U8", predicate=predicate)


def select(b: Builder, condition: Value, left: Value | float, right: Value | float) -> Value:
    return b.emit("select", condition, *_paired(b, left, right))


def cast(b: Builder, src: Value, dtype: str) -> Value:
    if src.dtype == dtype:
        return src
    return b.convert("cast", src, Tensor(dtype, src.shape), **({} if src.dtype in FLOATS else {"overflow": "wrap"}))


def activate(b: Builder, src: Value, function: str, **attrs: float) -> Value:
    if function == "none":
        return src
    if src.dtype not in FLOATS:
        for (low, high), name in _CLAMPS.items():
            if name == function:
                return clip(b, src, low, high)
        if function == "square":
            return binary(b, "mul", src, src)
    return b.emit("activation", src, function=function, **attrs)


def clip(b: Builder, src: Value, low: Value | float | None, high: Value | float | None) -> Value:
    bounds = tuple(b.scalar(each) if isinstance(each, Value) and each.constant else each for each in (low, high))
    if src.dtype in FLOATS and bounds in _CLAMPS:
        return activate(b, src, _CLAMPS[bounds])
    src = src if low is None else binary(b, "max", src, low)
    return src if high is None else binary(b, "min", src, high)


def ceil(b: Builder, src: Value) -> Value:
    return b.emit("neg", b.emit("floor", b.emit("neg", src)))


def negate(b: Builder, src: Value) -> Value:
    return b.emit("neg", src) if src.dtype in (*FLOATS, "S32") else binary(b, "sub", 0, src)


def magnitude(b: Builder, src: Value) -> Value:
    if src.dtype in (*FLOATS, "S32"):
        return b.emit("abs", src)
    return src if src.dtype.startswith("U") else binary(b, "max", src, negate(b, src))


def sign(b: Builder, src: Value) -> Value:
    return select(b, compare(b, "greater", src, 0), 1, select(b, compare(b, "less", src, 0), -1, src))


def cos(b: Builder, src: Value) -> Value:
    """By the half angle: halving is exact, where adding a quarter turn to a large angle is not."""
    half = b.emit("sin", binary(b, "mul", cast(b, src, "F32"), 0.5))
    return cast(b, binary(b, "sub", 1, binary(b, "mul", activate(b, half, "square"), 2)), src.dtype)


def erf(b: Builder, src: Value) -> Value:
    """From gelu(z) = z * (1 + erf(z / sqrt(2))) / 2, on the magnitude."""
    real = cast(b, src, "F32")
    z = binary(b, "mul", clip(b, b.emit("abs", real), _ERF_VANISHES, _ERF_SATURATES), math.sqrt(2))
    size = binary(b, "sub", binary(b, "mul", binary(b, "div", activate(b, z, "gelu"), z), 2), 1)
    return cast(b, select(b, compare(b, "less", real, 0), b.emit("neg", size), size), src.dtype)


def gelu(b: Builder, src: Value, approximate: bool) -> Value:
    if not approximate:
        return activate(b, src, "gelu")
    # (1 + tanh(u)) / 2 is logistic(2 * u), which loses nothing where tanh(u) nears -1.
    factor = 2 * math.sqrt(2 / math.pi)
    slope = binary(b, "add", binary(b, "mul", activate(b, src, "square"), 0.044715 * factor), factor)
    return binary(b, "mul", src, activate(b, binary(b, "mul", src, slope), "logistic"))


def scaled(b: Builder, src: Value, factor: float) -> Value:
    return src if factor == 1 else binary(b, "mul", src, factor)


def _of_integers(b: Builder, op: str, src0: Value, src1: Value) -> Value:
    if op == "div" and src0.dtype == src1.dtype and src0.dtype in NARROW_INTEGERS:
        # Half a unit more keeps a whole quotient whole however the division rounds, and reaches no further one.
        dividend = cast(b, src0, "F32")
        nudged = binary(b, "add", dividend, clip(b, dividend, -0.5, 0.5))
        return cast(b, binary(b, "div", nudged, cast(b, src1, "F32")), src0.dtype)
    if op == "mul" and src0.dtype == src1.dtype == "U32":
        return cast(b, _of_integers(b, op, cast(b, src0, "S32"), cast(b, src1, "S32")), "U32")
    return b.emit(op, src0, src1, **({"overflow": "wrap"} if op in _WRAPPING else {}))


def _paired(b: Builder, left: Value | float, right: Value | float) -> tuple[Value, Value]:
    dtype = next(each.dtype for each in (left, right) if isinstance(each, Value))
    first, second = (each if isinstance(each, Value) else b.constant(each, dtype) for each in (left, right))
    return first, second
