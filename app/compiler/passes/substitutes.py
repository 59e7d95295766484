"""Composes, from operators that a target has, an operation that it lacks."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.elementwise import activate, apply, cast, clip, compare, scaled, select, widened
from opmatrix.compiler.lowering.movement import take_slices
from opmatrix.compiler.lowering.reductions import with_epsilon
from opmatrix.compiler.operation import FLOATS, NARROW_INTEGERS, Operation, Value
from opmatrix.compiler.program import Program

Supports = Callable[[Operation], bool]
_Composer = Callable[[Builder, Operation], Value | None]
# Beyond this, erf is 1 to within F32's precision; below the other, it is 0 to within F16's.
_ERF_SATURATES, _ERF_VANISHES = 4.0, 1e-20


def substitute(program: Program, roots: Sequence[Value], supports: Supports) -> None:
    for operation in program.needed(roots):
        if _composer(operation):
            _made_supported(program, operation, supports)


def _composer(operation: Operation) -> _Composer | None:
    return partial(_in_s32, NARROW_INTEGERS) if operation.is_a("reduction") else _SUBSTITUTES.get(operation.op)


def _made_supported(program: Program, operation: Operation, supports: Supports) -> bool:
    """An operation stays as it is unless the target has every step of its substitute."""
    if supports(operation):
        return True
    compose, plain = _composer(operation), operation.src.stored().dtype
    if not compose or any(value.dtype != plain for value in operation.operands):
        return False
    result = compose(Builder(program, operation.node), operation)
    if result is None:
        return False
    steps = program.needed([result], known={value.id for value in operation.operands})
    if is_whole := all(_made_supported(program, step, supports) for step in steps):
        program.alias(operation.dst, result, operation.node)
    return is_whole


def _cos(b: Builder, cos: Operation) -> Value | None:
    """By the half angle: halving is exact, where adding a quarter turn to a large angle is not."""
    half = b.emit("sin", apply(b, "mul", widened(b, cos.src), 0.5))
    return cast(b, apply(b, "sub", 1, apply(b, "mul", activate(b, half, "square"), 2)), cos.src.dtype)


def _erf(b: Builder, erf: Operation) -> Value | None:
    """From gelu(z) = z * (1 + erf(z / sqrt(2))) / 2, on the magnitude."""
    real = widened(b, erf.src)
    z = apply(b, "mul", clip(b, b.emit("abs", real), _ERF_VANISHES, _ERF_SATURATES), math.sqrt(2))
    size = apply(b, "sub", apply(b, "mul", apply(b, "div", activate(b, z, "gelu"), z), 2), 1)
    return cast(b, select(b, compare(b, "less", real, 0), b.emit("neg", size), size), erf.src.dtype)


def _div(b: Builder, div: Operation) -> Value | None:
    if div.attrs.get("rounding") == "down":
        return b.emit("floor", b.emit("div", *div.operands)) if div.src.dtype in FLOATS else None
    if div.src.dtype not in NARROW_INTEGERS:
        return None
    # Half a unit more keeps a whole quotient whole however the division rounds, and reaches no further one.
    dividend, divisor = (cast(b, value, "F32") for value in div.operands)
    return cast(b, apply(b, "div", apply(b, "add", dividend, clip(b, dividend, -0.5, 0.5)), divisor), div.src.dtype)


def _abs(b: Builder, magnitude: Operation) -> Value | None:
    src = magnitude.src
    if src.dtype in FLOATS:
        return None
    return src if src.dtype.startswith("U") else apply(b, "max", src, b.emit("neg", src, **magnitude.attrs))


def _in_s32(dtypes: Sequence[str], b: Builder, operation: Operation) -> Value | None:
    if operation.src.dtype not in dtypes:
        return None
    dst = b.emit(operation.op, *(cast(b, value, "S32") for value in operation.operands), **operation.attrs)
    return cast(b, dst, operation.dst.dtype)


def _row_norm(b: Builder, norm: Operation) -> Value | None:
    src, *vectors = (each and widened(b, each) for each in norm.inputs)
    assert src
    length, epsilon = src.shape[-1], norm.attrs["epsilon"]
    rows = src.viewed((src.tensor.size // length, length))
    if norm.op == "layer_norm":
        dst = b.emit("instance_norm", rows.viewed((rows.shape[0], 1, length, 1)), layout="NHWC", epsilon=epsilon)
    else:
        unit = b.emit("l2_normalize", with_epsilon(b, rows, epsilon), axis=1, epsilon=0.0)
        dst = scaled(b, take_slices(b, unit, {1: slice(length)}), math.sqrt(length))
    dst = dst.viewed(src.shape)
    for op, vector in zip(("mul", "add"), vectors, strict=False):
        dst = apply(b, op, dst, vector) if vector else dst
    return cast(b, dst, norm.dst.dtype)


_SUBSTITUTES: dict[str, _Composer] = {
    "layer_norm": _row_norm,
    "rms_norm": _row_norm,
    "cos": _cos,
    "erf": _erf,
    "div": _div,
    "abs": _abs,
    "neg": lambda b, neg: None if neg.src.dtype in FLOATS else apply(b, "sub", 0, neg.src),
    "mul": partial(_in_s32, ["U32"]),
}
