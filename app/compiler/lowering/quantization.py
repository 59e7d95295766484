"""Quantized tensors of either format, as the matrix's types where it has one, and as arithmetic where not."""

import math
from dataclasses import dataclass

import numpy as np

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.elementwise import apply, cast
from opmatrix.compiler.operation import FLOATS, Value, along
from opmatrix.matrix.attributes import FLOAT32_MAX
from opmatrix.validation.tensor import FLOAT32_LEAST_NORMAL, Tensor

_PER_TENSOR = {"U8": "QASYMM8", "S8": "QASYMM8_SIGNED", "U16": "QASYMM16", "S16": "QSYMM16"}


@dataclass(frozen=True, slots=True)
class Quantization:
    """`scale` and `zero_point` have one element, one for each position along `axis`, or the tensor's shape."""

    scale: Value
    zero_point: Value | None
    axis: int = 0


def dequantize(b: Builder, src: Value, quantization: Quantization, dtype: str = "F32") -> Value:
    src = src.stored()
    if tensor := quantized_tensor(b, src.tensor, quantization):
        return b.convert("dequantize", src.described(tensor), Tensor(dtype, src.shape))
    scale, zero_point = _broadcastable(b, quantization, src.rank)
    real = cast(b, src, "F32")
    return cast(b, apply(b, "mul", apply(b, "sub", real, zero_point) if zero_point else real, scale), dtype)


def quantize(b: Builder, src: Value, quantization: Quantization, storage: str) -> Value:
    src = src if src.dtype in FLOATS else cast(b, src, "F32")
    if tensor := quantized_tensor(b, Tensor(storage, src.shape), quantization):
        return b.convert("quantize", src, tensor)
    scale, zero_point = _broadcastable(b, quantization, src.rank)
    steps = b.emit("round", apply(b, "div", cast(b, src, "F32"), scale))
    return cast(b, apply(b, "add", steps, zero_point) if zero_point else steps, storage)


def requantize_to_s32(b: Builder, src: Value, given: Quantization, wanted: Quantization) -> Value:
    """In integers: the ratio of the scales is a multiplier of 30 bits and a power of two."""
    (scale,), (unit,) = _scales(b, given.scale), _scales(b, wanted.scale)
    fraction, exponent = math.frexp(scale / unit)
    before, after = (b.scalar(each.zero_point) if each.zero_point else 0 for each in (given, wanted))
    centred, multiplier = apply(b, "sub", cast(b, src, "S32"), before), b.constant(round(fraction * 2**30), "S32")
    counts = b.emit("mul", centred, multiplier, scale=2.0 ** (exponent - 30), rounding="to_nearest_even")
    return b.emit("add", counts, b.constant(after, "S32")) if after else counts


def dequantize_bias(b: Builder, bias: Value, src: Quantization, weights: Quantization) -> Value:
    """An integer bias counts in units of the product of the two scales."""
    src_scale, weights_scale = (cast(b, each.scale, "F32") for each in (src, weights))
    if not (bias.constant and src_scale.constant and weights_scale.constant):
        return dequantize(b, bias, Quantization(apply(b, "mul", src_scale, weights_scale), None, -1))
    unit = math.prod(_scales(b, src_scale)) * np.broadcast_to(_scales(b, weights_scale), bias.tensor.size)
    # No operator takes this description: it is folded, or becomes the bias of a quantized operator.
    counted = bias.described(Tensor(bias.dtype, (bias.tensor.size,), tuple(unit.tolist()), None, 0))
    return b.convert("dequantize", counted, Tensor("F32", counted.shape))


def quantized_tensor(b: Builder, stored: Tensor, quantization: Quantization) -> Tensor | None:
    """None where the matrix has no type for it."""
    scale, zero_point = quantization.scale, quantization.zero_point
    if stored.dtype not in _PER_TENSOR or not scale.constant or (zero_point and not zero_point.constant):
        return None
    scales = _scales(b, scale)
    zeros = [*{*b.data(zero_point, "a zero point").ravel().tolist()}] if zero_point else [0]
    if not all(0 < each <= FLOAT32_MAX for each in scales) or len(zeros) != 1 or (scale.rank > 1 and len(scales) > 1):
        return None
    if len(scales) == 1 and stored.dtype != "S16":
        return Tensor(_PER_TENSOR[stored.dtype], stored.shape, float(scales[0]), int(zeros[0]))
    if zeros[0] != 0:
        return None
    if len(scales) == 1:
        return Tensor("QSYMM16", stored.shape, float(scales[0]))
    if stored.dtype != "S8" or stored.shape[quantization.axis] != len(scales):
        return None
    return Tensor("QSYMM8_PER_CHANNEL", stored.shape, tuple(scales), None, quantization.axis % len(stored.shape))


def as_quantized(value: Value) -> Value:
    """Plain bytes as quantized ones of scale 1, which more operators take."""
    if value.dtype not in ("U8", "S8"):
        return value
    return value.described(Tensor(_PER_TENSOR[value.dtype], value.shape, 1.0, 0))


def _scales(b: Builder, scale: Value) -> list[float]:
    """Converters give a channel of zeros a scale of zero, or nearly; the least normal number stands for it."""
    scales = map(float, b.data(scale, "a scale").ravel().tolist())
    return [FLOAT32_LEAST_NORMAL if 0 <= each < FLOAT32_LEAST_NORMAL else each for each in scales]


def _broadcastable(b: Builder, quantization: Quantization, rank: int) -> tuple[Value, Value | None]:
    def aligned(value: Value) -> Value:
        value = cast(b, value, "F32")
        if value.tensor.size == 1:
            return value.viewed(())
        if value.rank > 1:
            return value
        return value.viewed([value.shape[0] if size < 0 else 1 for size in along(range(rank)[quantization.axis], rank)])

    return aligned(quantization.scale), quantization.zero_point and aligned(quantization.zero_point)
