"""Reductions and products."""

from collections.abc import Sequence
from math import prod, sqrt

import numpy as np

from opmatrix.compiler.builder import Builder, no_mapping
from opmatrix.compiler.lowering.elementwise import activate, apply, cast, chained, clip, scaled, widened
from opmatrix.compiler.lowering.movement import concatenate, counted, expand, permute, positions, split
from opmatrix.compiler.operation import FLOATS, Value
from opmatrix.matrix.attributes import FLOAT32_MAX
from opmatrix.validation.tensor import FLOAT32_LEAST_NORMAL

# F32 holds a sum of this many products of two bytes exactly.
EXACT_PRODUCTS = 2**24 // 255**2
# Rows that grow by this many values can still be read four at a time.
_EPSILON_COLUMNS = 4


def reduce(b: Builder, kind: str, src: Value, axes: Sequence[int], keep_dims: bool, **attrs: str) -> Value:
    """`kind` is mean or one of the operator's. That takes one axis, so the axes are brought together as one."""
    axes = positions(axes, src.rank)
    if kind == "mean" and axes:
        return b.emit("reduce_mean", src, axes=axes, keep_dims=keep_dims)
    if not axes:
        return b.emit("mul", src, src, **attrs) if kind == "sum_square" else src
    kept = [1 if axis in axes else size for axis, size in enumerate(src.shape) if keep_dims or axis not in axes]
    before, after = [axis for axis in range(axes[-1]) if axis not in axes], range(axes[-1] + 1, src.rank)
    perm = [*before, *axes, *after]
    together = src if perm == sorted(perm) else permute(b, src, perm)
    sizes, first, past = together.shape, len(before), axes[-1] + 1
    flat = together.viewed((*sizes[:first], prod(sizes[first:past]), *sizes[past:]))
    return b.emit("reduce", flat, kind=kind, axis=first, keep_dims=True, **attrs).viewed(kept)


def norm(b: Builder, src: Value, p: float, axes: Sequence[int], count: int = 1) -> Value:
    """The p-th root of the sum of the magnitudes' p-th powers over `count`. The axes are kept."""
    if src.dtype not in FLOATS:
        raise no_mapping(f"a norm of the type {src.dtype}")
    if p == count == 1:
        return reduce(b, "sum", b.emit("abs", src), axes, True)
    # In units of the largest magnitude, no power overflows and none that matters vanishes.
    sizes = b.emit("abs", widened(b, src))
    peak = clip(b, reduce(b, "max", sizes, axes, True), FLOAT32_LEAST_NORMAL, FLOAT32_MAX)
    shares = apply(b, "div", sizes, peak)
    total = reduce(b, "sum_square" if p == 2 else "sum", shares if p == 2 else apply(b, "pow", shares, p), axes, True)
    mean = total if count == 1 else apply(b, "div", total, count)
    root = activate(b, mean, "sqrt") if p == 2 else apply(b, "pow", mean, 1 / p)
    return cast(b, apply(b, "mul", root, peak), src.dtype)


def with_epsilon(b: Builder, rows: Value, epsilon: float) -> Value:
    """Lengthens each row by values that add `epsilon` to the mean of its own squares, which need never be formed."""
    filler = b.constant(sqrt(epsilon * rows.shape[1] / _EPSILON_COLUMNS), rows.dtype)
    return concatenate(b, [rows, expand(b, filler, (rows.shape[0], _EPSILON_COLUMNS))], 1)


def mean_of(b: Builder, values: Sequence[Value]) -> Value:
    return reduce(b, "mean", _as_rows(b, values), [0], False).viewed(_joint_shape(values))


def sum_of(b: Builder, values: Sequence[Value]) -> Value:
    """Floats are scaled down by a power of two meanwhile, so that no partial sum overflows."""
    if len(values) < 3 or values[0].dtype not in FLOATS:
        return chained(b, "add", values)
    headroom = 2 ** len(values).bit_length()
    total = reduce(b, "sum", scaled(b, widened(b, _as_rows(b, values)), 1 / headroom), [0], False)
    return cast(b, scaled(b, total, headroom), values[0].dtype).viewed(_joint_shape(values))


def _joint_shape(values: Sequence[Value]) -> tuple[int, ...]:
    return np.broadcast_shapes(*{value.shape for value in values})


def _as_rows(b: Builder, values: Sequence[Value]) -> Value:
    shape = _joint_shape(values)
    return concatenate(b, [expand(b, value, shape).viewed((1, prod(shape))) for value in values], 0)


def fully_connected(b: Builder, src: Value, weights: Value, bias: Value | None, activation: str = "none") -> Value:
    """Over the last axis of a tensor of any rank."""
    rows = src.viewed((prod(src.shape[:-1]), src.shape[-1]))
    dst = b.emit("fully_connected", rows, weights, bias, activation=activation)
    return dst.viewed((*src.shape[:-1], dst.shape[-1]))


def matmul(b: Builder, left: Value, right: Value, transpose0: bool = False, transpose1: bool = False) -> Value:
    """As numpy.matmul, vectors included. A constant matrix on the right is a layer's weights."""
    if right.constant and right.rank == 2 and not transpose0:
        return fully_connected(b, left, right if transpose1 else permute(b, right, (1, 0)), None)
    src0 = left.viewed((1, *left.shape)) if left.rank == 1 else left
    src1 = right.viewed((*right.shape, 1)) if right.rank == 1 else right
    dst = b.emit("matmul", src0, src1, transpose0=transpose0, transpose1=transpose1)
    *batches, rows, columns = dst.shape
    return dst.viewed([*batches, *[rows] * (left.rank > 1), *[columns] * (right.rank > 1)])


def matmul_of_bytes(b: Builder, left: Value, right: Value) -> Value:
    """The S32 product of F32 tensors that hold bytes less their zero points."""
    parts = exact_parts(b, left, -1, right, -min(right.rank, 2), EXACT_PRODUCTS)
    return chained(b, "add", [cast(b, matmul(b, *pair), "S32") for pair in parts])


def exact_parts(
    b: Builder, left: Value, left_axis: int, right: Value, right_axis: int, most: int
) -> list[tuple[Value, Value]]:
    """No operator writes S32 sums, so they are made in F32, in parts short enough to be exact."""
    depth = right.shape[right_axis]
    if depth <= most:
        return [(left, right)]
    sizes = np.minimum(depth - counted(b, -(-depth // most)) * most, most).tolist()
    return list(zip(split(b, left, left_axis, sizes), split(b, right, right_axis, sizes), strict=True))
