"""Reductions and products."""

from collections.abc import Sequence
from itertools import groupby
from math import prod

from opmatrix.models.builder import Builder
from opmatrix.models.lowering.elementwise import cast
from opmatrix.models.lowering.movement import permute, position, positions
from opmatrix.models.operation import NARROW_INTEGERS, Value


def reduce(b: Builder, kind: str, src: Value, axes: Sequence[int], keep_dims: bool) -> Value:
    """`kind` is mean or one of the operator's. That takes one axis, so neighbouring axes are viewed as one."""
    axes = positions(axes, src.rank)
    if kind == "mean" and axes:
        return b.emit("reduce_mean", src, axes=axes, keep_dims=keep_dims)
    if not axes:
        return b.emit("mul", src, src) if kind == "sum_square" else src
    result = _widened(b, src)
    for _, run in groupby(enumerate(axes), key=lambda pair: pair[1] - pair[0]):
        merged = [axis for _, axis in run]
        before, after = result.shape[: merged[0]], result.shape[merged[-1] + 1 :]
        flat = result.viewed((*before, prod(src.shape[axis] for axis in merged), *after))
        result = b.emit("reduce", flat, kind=kind, axis=merged[0], keep_dims=True)
        result, kind = result.viewed((*before, *[1] * len(merged), *after)), kind.removesuffix("_square")
    kept = [size for axis, size in enumerate(result.shape) if keep_dims or axis not in axes]
    return cast(b, result, src.dtype).viewed(kept)


def arg_extremum(b: Builder, op: str, src: Value, axis: int, dtype: str) -> Value:
    return b.emit(op, _widened(b, src), dtype=dtype, axis=position(axis, src.rank))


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


def _widened(b: Builder, src: Value) -> Value:
    return cast(b, src, "S32") if src.dtype in NARROW_INTEGERS else src
