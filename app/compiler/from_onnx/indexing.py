"""ONNX's operators that read or write at places which tensors give, and those that follow an axis in order."""

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import indexing, movement
from opmatrix.compiler.lowering.elementwise import apply, cast, compare, select
from opmatrix.compiler.operation import FLOATS, Value, type_name
from opmatrix.formats.arrays import Array
from opmatrix.formats.onnx_file import type_of


def scatter(op: str, b: Builder, n: Operands) -> Value:
    along = {"axis": n.attrs.get("axis", 0)} if op == "scatter_elements" else {}
    if (reduction := n.attrs.get("reduction", "none")) != "mean":
        return indexing.scatter(b, op, n[0], n[1], n[2], reduction=reduction, **along)
    wide = "F32" if n[0].dtype in FLOATS else "U64" if n[0].dtype == "U64" else "S64"
    values, ones = (
        [cast(b, n[at], wide) for at in (0, 2)],
        [movement.expand(b, b.constant(1, wide), n[at].shape) for at in (0, 2)],
    )
    sums, counts = (indexing.scatter(b, op, old, n[1], new, reduction="add", **along) for old, new in (values, ones))
    return cast(b, apply(b, "div", sums, counts, **({} if wide == "F32" else {"rounding": "down"})), n[0].dtype)


def tensor_scatter(b: Builder, n: Operands) -> Value:
    axis, mode = movement.position(n.attrs.get("axis", -2), n[0].rank), n.attrs.get("mode", "linear")
    if axis == 0 or mode not in ("linear", "circular"):
        raise ValueError(f"its axis is {axis} and its mode is {mode!r}")
    places = indexing.iota(b, n[1].shape[axis], 1, 2)
    if starts := n.optional(2):
        places = apply(b, "add", places, starts.viewed((n[0].shape[0], 1)))
    if mode == "circular":
        places = apply(b, "mod", places, n[0].shape[axis], rounding="down")
    return indexing.write_rows(b, n[0], n[1], places, axis)


def cumulative(kind: str, b: Builder, n: Operands) -> Value:
    (axis,), flags = b.ints(n[1], "an axis"), {name: bool(n.attrs.get(name)) for name in ("exclusive", "reverse")}
    return b.emit("cumulative", n[0], kind=kind, axis=axis, **flags)


def top_k(b: Builder, n: Operands) -> list[Value]:
    (k,) = b.ints(n[1], "a count") if n.optional(1) else [n.attrs["k"]]
    order = "descending" if n.attrs.get("largest", 1) else "ascending"
    return indexing.top_k(b, n[0], k, n.attrs.get("axis", -1), order, "S64")


def one_hot(b: Builder, n: Operands) -> Value:
    (depth,), indices, (off, on) = b.ints(n[1], "a depth"), cast(b, n[0], "S64"), movement.split(b, n[2], 0, [1, 1])
    indices = select(b, compare(b, "less", indices, 0), apply(b, "add", indices, depth), indices)
    return indexing.one_hot(b, indices, depth, n.attrs.get("axis", -1), on, off)


def hardmax(b: Builder, n: Operands) -> Value:
    """Before operator set 13, all axes from `axis` on count as one."""
    src = n[0]
    axis = movement.position(n.attrs.get("axis", 1 if n.opset < 13 else -1), src.rank)
    flat = movement.reshape(b, src, (*src.shape[:axis], -1)) if n.opset < 13 else src
    winners, (off, on) = b.emit("arg_max", flat, dtype="S32", axis=axis), (b.constant(x, src.dtype) for x in (0, 1))
    return indexing.one_hot(b, winners, flat.shape[axis], axis, on, off).viewed(src.shape)


def trilu(b: Builder, n: Operands) -> Value:
    predicate, (*_, rows, columns) = "greater_equal" if n.attrs.get("upper", 1) else "less_equal", n[0].shape
    return select(b, indexing.diagonals(b, predicate, rows, columns, n.optional(1) or 0), n[0], 0)


def eye_like(b: Builder, n: Operands) -> Value:
    dtype, (rows, columns) = type_name(type_of(n.attrs["dtype"])) if "dtype" in n.attrs else n[0].dtype, n[0].shape
    return cast(b, indexing.diagonals(b, "equal", rows, columns, n.attrs.get("k", 0)), dtype)


def reverse_sequence(b: Builder, n: Operands) -> Value:
    return indexing.reverse_sequences(b, n[0], n[1], n.attrs.get("time_axis", 0), n.attrs.get("batch_axis", 1))


def compress(b: Builder, n: Operands) -> Value:
    src = n[0] if "axis" in n.attrs else n[0].viewed([n[0].tensor.size])
    axis, kept = movement.position(n.attrs.get("axis", 0), src.rank), np.flatnonzero(_deciding_shape(b, n[1]))
    return movement.pick(b, src, kept, axis)


def non_zero(b: Builder, n: Operands) -> Value:
    b.program.charge(8 * n[0].rank * n[0].tensor.size)
    return b.constant(np.nonzero(np.atleast_1d(_deciding_shape(b, n[0]))), "S64")


def _deciding_shape(b: Builder, value: Value) -> Array:
    if value.dtype == "string":
        raise no_mapping("the type string")
    return b.data(value, "a shape").astype(bool)
