"""ONNX's quantized operators. Each QOperator is what it stands for: dequantize, the float operator, quantize."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from opmatrix.compiler.builder import Builder, Lowering, Operands, no_mapping
from opmatrix.compiler.from_onnx import arithmetic, attention, blockwise, windows
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.elementwise import apply, cast, chained, clip, compare, scaled, select
from opmatrix.compiler.lowering.quantization import Quantization, dequantize, dequantize_bias, quantize
from opmatrix.compiler.operation import FLOATS, NARROW_INTEGERS, Value, type_name
from opmatrix.formats.onnx_file import type_of


def quantize_linear(b: Builder, n: Operands) -> Value:
    storage = n[2].dtype if n.optional(2) else _output_type(n, "U8")
    if storage not in NARROW_INTEGERS:
        raise no_mapping(f"the type {storage}")
    return quantize(b, n[0], _linear_quantization(b, n), storage)


def dequantize_linear(b: Builder, n: Operands) -> Value:
    dtype = _output_type(n, n[1].dtype)
    if dtype not in FLOATS:
        raise no_mapping(f"the type {dtype}")
    if block := n.attrs.get("block_size"):
        return cast(b, blockwise.dequantized(b, n[0], n[1], n.optional(2), n.attrs.get("axis", 1), block), dtype)
    return dequantize(b, n[0], _linear_quantization(b, n), dtype)


def dynamic_quantize_linear(b: Builder, n: Operands) -> list[Value]:
    everything = range(n[0].rank)
    low = apply(b, "min", reductions.reduce(b, "min", n[0], everything, False), 0)
    high = apply(b, "max", reductions.reduce(b, "max", n[0], everything, False), 0)
    half_span = apply(b, "sub", scaled(b, high, 0.5), scaled(b, low, 0.5))  # The whole may not fit.
    scale = select(b, compare(b, "equal", half_span, 0), 1, apply(b, "div", half_span, 255 / 2))
    zero_point = cast(b, clip(b, b.emit("round", apply(b, "div", b.emit("neg", low), scale)), 0, 255), "U8")
    return [quantize(b, n[0], Quantization(scale, zero_point), "U8"), scale, zero_point]


def qlinear(lowering: Lowering, *axes: int) -> Lowering:
    """The inputs are a tensor, scale and zero point for each of `axes`, then the output's scale and zero point."""

    def lower(b: Builder, n: Operands) -> Value:
        real = [_real(b, n, 3 * place, axis) for place, axis in enumerate(axes)]
        return _stored(b, n, _apply(lowering, b, n, real), 3 * len(axes), n[0])

    return lower


def qlinear_conv(b: Builder, n: Operands) -> Value:
    bias = n.optional(8)
    real = [_real(b, n, 0, 1), _real(b, n, 3, 0), bias and dequantize_bias(b, bias, _at(n, 1), _at(n, 4))]
    return _stored(b, n, windows.conv(b, replace(n, inputs=real)), 6, n[0])


def qgemm(b: Builder, n: Operands) -> Value:
    """The bias counts in the units of the product, before `alpha`."""
    bias = n.optional(6)
    real = [_real(b, n, 0, 0), _real(b, n, 3, 0 if n.attrs.get("transB") else 1)]
    real += [dequantize_bias(b, bias, _at(n, 1), _at(n, 4))] if bias else []
    dst = arithmetic.gemm(b, replace(n, inputs=real, attrs={**n.attrs, "beta": n.attrs.get("alpha", 1.0)}))
    return _stored(b, n, dst, 7, n[0]) if n.optional(7) else dst


def qlinear_concat(b: Builder, n: Operands) -> Value:
    parts = [_real(b, n, place, 0) for place in range(2, len(n.inputs), 3)]
    return _stored(b, n, movement.concatenate(b, parts, n.attrs["axis"]), 0, n[2])


def channels_anywhere(pool: Lowering) -> Lowering:
    """onnxruntime's pooling operators may be told that their tensors have channels last."""

    def lower(b: Builder, n: Operands) -> Value:
        rank = n[0].rank
        if not n.attrs.get("channels_last"):
            return _apply(pool, b, n, [n[0]])
        dst = _apply(pool, b, n, [movement.permute(b, n[0], (0, rank - 1, *range(1, rank - 1)))])
        return movement.permute(b, dst, (0, *range(2, rank), 1))

    return lower


def matmul_integer(b: Builder, n: Operands) -> Value:
    return reductions.matmul_of_bytes(b, _centred(b, n, 0, -2), _centred(b, n, 1, -1))


def matmul_integer_to_float(b: Builder, n: Operands) -> Value:
    left, right = (
        dequantize(b, n[at], Quantization(b.constant(1, "F32"), n.optional(4 + at), at - 2)) for at in (0, 1)
    )
    left_scale, right_scale = cast(b, n[2], "F32"), cast(b, n[3], "F32")
    if left_scale.rank == 1 < left_scale.tensor.size:
        raise no_mapping("a vector of scales for the left of a product")
    scales = [each.viewed(()) if each.tensor.size == 1 else each for each in (left_scale, right_scale)]
    dst = apply(b, "mul", reductions.matmul(b, left, right), apply(b, "mul", *scales))
    return cast(b, apply(b, "add", dst, cast(b, n[6], "F32")) if n.optional(6) else dst, n[2].dtype)


def dynamic_quantize_matmul(b: Builder, n: Operands) -> Value:
    src, scale, zero_point = dynamic_quantize_linear(b, n)
    return matmul_integer_to_float(b, replace(n, inputs=[src, n[1], scale, n[2], zero_point, *n.inputs[3:]]))


def qattention(b: Builder, n: Operands) -> list[Value]:
    rows = matmul_integer_to_float(b, replace(n, inputs=[*map(n.optional, (0, 1, 3, 4, 6, 7, 2))]))
    return attention.of_projections(b, n, rows, n.optional(5), n.optional(8), None)


def conv_integer(b: Builder, n: Operands) -> Value:
    src, weights = _centred(b, n, 0, 1), _centred(b, n, 1, 0)
    most = reductions.EXACT_PRODUCTS // prod(weights.shape[2:])
    if most == 0 or (n.attrs.get("group", 1) > 1 and weights.shape[1] > most):
        raise no_mapping("ConvInteger with sums that F32 cannot hold exactly")
    parts = reductions.exact_parts(b, src, 1, weights, 1, most)
    return chained(b, "add", [cast(b, windows.conv(b, replace(n, inputs=pair)), "S32") for pair in parts])


def _output_type(n: Operands, default: str) -> str:
    return type_name(type_of(n.attrs["output_dtype"])) if n.attrs.get("output_dtype") else default


def _centred(b: Builder, n: Operands, place: int, axis: int) -> Value:
    return dequantize(b, n[place], Quantization(b.constant(1, "F32"), n.optional(place + 2), axis))


def _linear_quantization(b: Builder, n: Operands) -> Quantization:
    axis, block = n.attrs.get("axis", 1), n.attrs.get("block_size", 0)
    if not block:
        return _at(n, 1, axis)
    blocks = movement.counted(b, n[0].shape[axis]) // block
    scale, zero_point = (
        each and movement.pick(b, cast(b, each, "F32"), blocks, axis) for each in (n[1], n.optional(2))
    )
    return Quantization(scale or n[1], zero_point, axis)


def _at(n: Operands, place: int, axis: int = 0) -> Quantization:
    return Quantization(n[place], n.optional(place + 1), axis)


def _real(b: Builder, n: Operands, place: int, axis: int) -> Value:
    return dequantize(b, n[place], _at(n, place + 1, axis))


def _stored(b: Builder, n: Operands, real: Value, place: int, like: Value) -> Value:
    return quantize(b, real, _at(n, place), (n.optional(place + 1) or like).dtype)


def _apply(lowering: Lowering, b: Builder, n: Operands, inputs: Sequence[Value]) -> Value:
    result = lowering(b, replace(n, inputs=inputs, opset=n.attrs.get("opset", n.opset)))
    return result if isinstance(result, Value) else result[0]
