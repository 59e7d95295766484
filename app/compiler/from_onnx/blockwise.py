"""Weights of a few bits with a scale for each block. They become floats once, when the model is read."""

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.elementwise import cast
from opmatrix.compiler.operation import FLOATS, Value
from opmatrix.formats.arrays import NUMPY_TYPES, Array


def matmul_n_bits(b: Builder, n: Operands) -> Value:
    if n.attrs.get("weight_prepacked"):
        raise no_mapping("weights that are packed for one device")
    (filters, features, block), bits = (n.attrs[name] for name in ("N", "K", "block_size")), n.attrs.get("bits", 4)
    rows = [each and each.viewed((filters, each.tensor.size // filters)) for each in (n[2], n.optional(3))]
    packed = n[1].viewed((filters, n[1].tensor.size // filters))
    weights = dequantized(b, packed, rows[0] or n[2], rows[1], 1, block, bits, features, n.optional(4))
    return reductions.fully_connected(b, n[0], cast(b, weights, n[0].dtype), n.optional(5))


def gather_block_quantized(b: Builder, n: Operands) -> Value:
    axis, block = n.attrs.get("quantize_axis", 1), n.attrs.get("block_size", 128)
    bits = n.attrs.get("bits", 4) if n[0].dtype == "U8" else None
    table = dequantized(b, n[0], n[2], n.optional(3), axis, block, bits)
    return movement.gather(b, table, n[1], n.attrs.get("gather_axis", 0))


def dequantized(
    b: Builder,
    src: Value,
    scales: Value,
    zero_points: Value | None,
    axis: int,
    block: int,
    bits: int | None = None,
    length: int | None = None,
    groups: Value | None = None,
) -> Value:
    """With `bits`, bytes pack values along the last axis, lowest first, and the zero point is mid-range unless given.

    The first `length` values along `axis` are kept. `groups` names each one's block, where they are not in order.
    """
    given, axis = [each for each in (src, scales, zero_points, groups) if each], movement.position(axis, src.rank)
    if not all(each.constant for each in given):
        raise no_mapping("quantized weights that are computed while the model runs")
    if bits not in (None, 2, 4, 8) or scales.dtype not in FLOATS or block < 1:
        raise no_mapping(f"blocks of {block} values of {bits} bits, with scales of the type {scales.dtype}")

    def numbers(value: Value) -> Array:
        stored = b.program.data(value)
        if bits and value.dtype == "U8":
            parts = stored[..., None] >> np.arange(0, 8, bits, dtype=np.uint8) & (1 << bits) - 1
            stored = parts.reshape(*stored.shape[:-1], -1)
        return stored.astype(np.float32)

    def make() -> list[Array]:
        b.program.charge(4 * src.tensor.size * 8 // (bits or 8))
        values, factors = numbers(src)[(slice(None),) * axis + (slice(length),)], numbers(scales)
        blocks = b.program.data(groups) if groups else np.arange(values.shape[axis]) // block
        if zero_points:
            values -= numbers(zero_points)[tuple(map(slice, factors.shape))].take(blocks, axis)
        elif bits:
            values -= 1 << bits - 1
        values *= factors.take(blocks, axis)
        return [values.astype(NUMPY_TYPES[scales.dtype], order="C", copy=False)]

    return b.program.constant(make()[0])
