"""Weights of a few bits with a scale for each block. Constant ones become floats once, when they are first needed."""

from math import prod

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.elementwise import apply, cast
from opmatrix.compiler.operation import FLOATS, Value


def matmul_n_bits(b: Builder, n: Operands) -> Value:
    if n.attrs.get("weight_prepacked"):
        raise no_mapping("weights that are packed for one device")
    filters, features, block = (n.attrs[name] for name in ("N", "K", "block_size"))
    rows = [each and each.viewed((filters, each.tensor.size // filters)) for each in map(n.optional, (1, 2, 3))]
    values, scales, zero_points = _unpacked(b, Operands(rows, n.attrs, 1))
    if groups := n.optional(4):
        block, values = 1, _first(b, values, 1, features)
        scales = movement.gather(b, scales, _first(b, groups, 0, features), 1)
        zero_points = zero_points and movement.gather(b, zero_points, _first(b, groups, 0, features), 1)
    weights = _first(b, dequantized(b, values, scales, zero_points, 1, block), 1, features)
    return reductions.fully_connected(b, n[0], cast(b, weights, n[0].dtype), n.optional(5))


def gather_block_quantized(b: Builder, n: Operands) -> Value:
    given = n[0], n[2], n.optional(3)
    values, scales, zero_points = _unpacked(b, Operands(given, n.attrs, 1)) if n[0].dtype == "U8" else given
    axis, block = n.attrs.get("quantize_axis", 1), n.attrs.get("block_size", 128)
    table = dequantized(b, values, scales, zero_points, axis, block)
    return movement.gather(b, table, n[1], n.attrs.get("gather_axis", 0))


def dequantized(b: Builder, src: Value, scales: Value, zero_points: Value | None, axis: int, block: int) -> Value:
    """In the type of the scales. The last block may be short."""
    axis, dtype = movement.position(axis, src.rank), scales.dtype
    if dtype not in FLOATS:
        raise no_mapping(f"the type {dtype}")
    length, outer, inner = src.shape[axis], prod(src.shape[:axis]), prod(src.shape[axis + 1 :])
    block, count = min(block, length), -(-length // block)
    exact = dtype if src.dtype not in ("U16", "S16", "S32") else "F32"
    values = cast(b, src, exact).viewed((outer, length, inner))
    values = movement.pad(b, values, [(0, 0), (0, -length % block), (0, 0)]) if length % block else values
    values = values.viewed((outer, count, block, inner))
    for op, each in (("sub", zero_points), ("mul", scales)):
        values = apply(b, op, values, cast(b, each, exact).viewed((outer, count, 1, inner))) if each else values
    return cast(b, _first(b, values.viewed((outer, count * block, inner)), 1, length), dtype).viewed(src.shape)


def _unpacked(b: Builder, n: Operands) -> tuple[Value, Value, Value | None]:
    """Values, scales and zero points. Bytes pack them along the last axis, lowest first; no zero point is mid-range."""
    bits, scales, zero_points = n.attrs.get("bits", 4), n[1], n.optional(2)
    if bits not in (2, 4, 8):
        raise no_mapping(f"weights of {bits} bits")
    fields = np.arange(256)[:, None] >> np.arange(0, 8, bits) & (1 << bits) - 1
    table = b.constant(fields - (0 if zero_points else 1 << bits - 1), scales.dtype)

    def looked_up(packed: Value) -> Value:
        values = b.emit("gather", table, cast(b, packed, "S32"), axis=0)
        return values.viewed((*packed.shape[:-1], prod(values.shape[-2:])))

    if zero_points and zero_points.dtype == "U8":
        zero_points = _first(b, looked_up(zero_points), scales.rank - 1, scales.shape[-1])
    return looked_up(n[0]), scales, zero_points


def _first(b: Builder, src: Value, axis: int, count: int) -> Value:
    return src if src.shape[axis] == count else movement.take_slices(b, src, {axis: slice(count)})
