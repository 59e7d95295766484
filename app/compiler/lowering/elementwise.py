"""Element-wise operations. A number stands for a constant of the other operand's type."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.operation import FLOATS, Value
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.validation.tensor import Tensor

CLAMPS = {"relu": (0, None), "relu6": (0, 6), "relu1": (-1, 1)}
_FUSED = {"NONE": "none", "RELU": "relu", "RELU_N1_TO_1": "relu1", "RELU6": "relu6", "TANH": "tanh"}


def apply(b: Builder, op: str, *operands: Value | float, activation: str = "none", **attrs: str) -> Value:
    """Integers wrap, as they do in both formats."""
    values = _typed(b, operands)
    if values[0].dtype not in FLOATS and "overflow" in builtin_matrix().operators[op].attrs:
        attrs["overflow"] = "wrap"
    elif activation != "none":
        attrs["activation"], activation = activation, "none"
    return activate(b, b.emit(op, *values, **attrs), activation)


def fused_activation(n: Operands) -> str:
    stated = n.attrs.get("fused_activation_function", "NONE")
    if stated not in _FUSED:
        raise no_mapping(f"the fused activation {stated}")
    return _FUSED[stated]


def widened(b: Builder, src: Value) -> Value:
    return cast(b, src, "F32") if src.dtype in FLOATS else src


def in_f32(lowering: Callable[[Builder, Operands], Value]) -> Callable[[Builder, Operands], Value]:
    """For a node of several steps, between which a narrower float would overflow or round."""

    def lower(b: Builder, n: Operands) -> Value:
        dst = lowering(b, replace(n, inputs=[value and widened(b, value) for value in n.inputs]))
        return cast(b, dst, n[0].dtype)

    return lower


def chained(b: Builder, op: str, values: Sequence[Value]) -> Value:
    return reduce(partial(apply, b, op), values)


def compare(b: Builder, predicate: str, left: Value | float, right: Value | float) -> Value:
    return apply(b, "compare", left, right, predicate=predicate)


def select(b: Builder, condition: Value, left: Value | float, right: Value | float) -> Value:
    return b.emit("select", condition, *_typed(b, (left, right)))


def cast(b: Builder, src: Value, dtype: str) -> Value:
    if src.dtype == dtype:
        return src
    return b.convert("cast", src, Tensor(dtype, src.shape), **({} if src.dtype in FLOATS else {"overflow": "wrap"}))


def activate(b: Builder, src: Value, function: str, **attrs: float) -> Value:
    if function == "none":
        return src
    if src.dtype not in FLOATS and function in CLAMPS:
        return clip(b, src, *CLAMPS[function])
    if src.dtype not in FLOATS and function == "square":
        return apply(b, "mul", src, src)
    return b.emit("activation", src, function=function, **attrs)


def clip(b: Builder, src: Value, low: Value | float | None, high: Value | float | None) -> Value:
    bounds = tuple(b.scalar(each) if isinstance(each, Value) and each.constant else each for each in (low, high))
    if src.dtype in FLOATS and (function := next((name for name, own in CLAMPS.items() if own == bounds), None)):
        return activate(b, src, function)
    src = src if low is None else apply(b, "max", src, low)
    return src if high is None else apply(b, "min", src, high)


def ceil(b: Builder, src: Value) -> Value:
    return b.emit("neg", b.emit("floor", b.emit("neg", src)))


def sign(b: Builder, src: Value) -> Value:
    return select(b, compare(b, "greater", src, 0), 1, select(b, compare(b, "less", src, 0), -1, src))


def gelu(b: Builder, src: Value, approximate: bool) -> Value:
    if not approximate:
        return activate(b, src, "gelu")
    # (1 + tanh(u)) / 2 is logistic(2 * u), which loses nothing where tanh(u) nears -1.
    real, factor = widened(b, src), 2 * math.sqrt(2 / math.pi)
    slope = apply(b, "add", apply(b, "mul", activate(b, real, "square"), 0.044715 * factor), factor)
    return cast(b, apply(b, "mul", real, activate(b, apply(b, "mul", real, slope), "logistic")), src.dtype)


def scaled(b: Builder, src: Value, factor: float) -> Value:
    return src if factor == 1 else apply(b, "mul", src, factor)


def _typed(b: Builder, operands: Sequence[Value | float]) -> list[Value]:
    dtype = next(each.dtype for each in operands if isinstance(each, Value))
    return [each if isinstance(each, Value) else b.constant(each, dtype) for each in operands]
