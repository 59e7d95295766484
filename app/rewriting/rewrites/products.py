"""Products of matrices, biases, and activations that are fused into a node."""

from math import prod

import numpy as np

from opmatrix.rewriting.builder import Builder
from opmatrix.rewriting.rewrite import Effect, rewrite
from opmatrix.rewriting.rewrites.types import requantized
from opmatrix.rewriting.rewrites.windows import zero_bias
from opmatrix.rewriting.values import Node, Value, require

_WITH_BIAS = "CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV FULLY_CONNECTED"
_ACTIVATION = "fused_activation_function"


@rewrite(
    "Made its activation a node of its own",
    f"{_WITH_BIAS} CONV_3D ADD SUB MUL DIV CONCATENATION AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D",
)
def separate_activation(b: Builder, node: Node) -> Value:
    """Clamping and rounding commute, so the tensor between them has the result's scale."""
    activation, y = node.attrs[_ACTIVATION], node.y
    require(activation.startswith("RELU") or (activation == "TANH" and y.is_float))
    x = b.again(node, **{_ACTIVATION: "NONE"})
    if y.quantization:
        limits = np.iinfo(y.dtype)
        low, high = ((each - y.zero_point) * y.scale for each in (limits.min, limits.max))
        if activation in ("RELU", "RELU6") and low >= 0 and (activation == "RELU" or high <= 6):
            return x
    return b.emit(activation, [x], y.fresh())


@rewrite("Gave it a bias of zeros", _WITH_BIAS)
def bias_of_zeros(b: Builder, node: Node) -> Value:
    x, weights = b.operand(node, "input"), b.operand(node, "filter")
    assert x and weights
    require(not b.operand(node, "bias") and node.attrs.get("quantized_bias_type") != "INT32")
    return b.again(node, bias=zero_bias(b, x, weights, node.y.shape[-1]))


@rewrite("Added its bias with a node of its own", f"{_WITH_BIAS} Conv ConvTranspose", (False, True))
def separate_bias(b: Builder, node: Node, keeps_zeros: bool) -> Value:
    name = "B" if b.format == "onnx" else "bias"
    bias, x = b.operand(node, name), b.operand(node, "input") or node.x
    require(bias and bias.data is None and node.y.dtype == "float32" and node.attrs.get(_ACTIVATION, "NONE") == "NONE")
    assert bias
    b.rounds(node.y)
    y = b.again(node, **{name: zero_bias(b, x, bias, bias.size) if keeps_zeros else None})
    return b.apply("Add", y, b.reshape(bias, (bias.size, *[1] * (y.rank - 2))) if b.format == "onnx" else bias)


@rewrite("Stored its 4-bit weights as bytes", _WITH_BIAS)
def whole_bytes(b: Builder, node: Node) -> Value:
    weights = node.read[1]
    require(weights.dtype == "int4")
    wide = weights.typed("int8", weights.quantization).holding(weights.numbers)
    return b.emit(node.op, [node.x, wide, *node.inputs[2:]], node.y.fresh(), **node.attrs)


@rewrite("Widened its bias to 64 bits", _WITH_BIAS)
def wide_bias(b: Builder, node: Node) -> Value:
    bias = b.operand(node, "bias")
    require(bias and bias.dtype == "int32" and node.y.dtype == "int16")
    assert bias
    b.rounds(node.y)
    wide = bias.typed("int64", bias.quantization).holding(bias.numbers.astype(np.int64))
    return b.again(node, bias=wide, **{"quantized_bias_type": "INT64"} if "quantized_bias_type" in node.attrs else {})


@rewrite("Reshaped its input to rows", "FULLY_CONNECTED", ("rows", "convolution", "product"))
def product_of_rows(b: Builder, node: Node, how: str) -> Value:
    (x, weights), bias, y = node.read[:2], b.operand(node, "bias"), node.y
    require(node.attrs["weights_format"] == "DEFAULT")
    units, depth = weights.shape
    rows = prod(x.shape[:-1]) if x.shape[-1] == depth else x.size // depth
    if how == "rows":
        require(x.shape != (rows, depth))
        product = b.again(node, [b.reshape(x, (rows, depth))], y.shaped((rows, units)), keep_num_dims=False)
    elif how == "convolution":
        require(weights.data is not None and x.is_float == weights.is_float)
        kernel = weights.holding(weights.numbers.reshape(units, 1, 1, depth))
        inputs = [b.reshape(x, (1, 1, rows, depth)), kernel, bias or zero_bias(b, x, weights, units)]
        named = {"padding": "VALID", "stride_h": 1, "stride_w": 1, _ACTIVATION: node.attrs[_ACTIVATION]}
        product = b.emit("CONV_2D", inputs, y.shaped((1, 1, rows, units)), **named)
        b.effect |= Effect.ROUNDING if y.is_float else Effect.EXACT
    else:
        require(weights.data is None and weights.is_float and node.attrs[_ACTIVATION] == "NONE")
        product = b.emit("BATCH_MATMUL", [b.reshape(x, (rows, depth)), weights], y.shaped((rows, units)), adj_y=True)
        product = b.apply("Add", product, bias) if bias else product
        b.rounds(y)
    return b.reshape(product, y.shape)


def _swapped(b: Builder, x: Value) -> Value:
    return b.transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


@rewrite("Gave both matrices the same batch, in one axis", "BATCH_MATMUL MatMul")
def one_batch(b: Builder, node: Node) -> Value:
    batch = node.y.shape[:-2]
    require(min(x.rank for x in node.read) >= 2)
    inputs = [b.reshape(b.expand(x, batch + x.shape[-2:]), (prod(batch), *x.shape[-2:])) for x in node.read]
    require(inputs != node.read)
    return b.reshape(b.again(node, inputs, node.y.shaped((prod(batch), *node.y.shape[-2:]))), node.y.shape)


@rewrite("Replaced it by a FULLY_CONNECTED", "BATCH_MATMUL")
def product_with_weights(b: Builder, node: Node) -> Value:
    x, weights = node.read
    require(weights.data is not None and prod(weights.shape[:-2]) == 1 and x.is_float == weights.is_float)
    x, weights = _swapped(b, x) if node.attrs["adj_x"] else x, b.reshape(weights, weights.shape[-2:])
    weights, rows = weights if node.attrs["adj_y"] else _swapped(b, weights), prod(x.shape[:-1])
    if weights.dtype == "int16":
        require(np.abs(weights.numbers).max() < 128)
        weights = requantized(b, weights, weights.typed("int8", weights.quantization))
    b.rounds(node.y)
    inputs = [b.reshape(x, (rows, x.shape[-1])), weights, zero_bias(b, x, weights, weights.shape[0])]
    return b.reshape(b.emit("FULLY_CONNECTED", inputs, node.y.shaped((rows, weights.shape[0]))), node.y.shape)


@rewrite("Replaced it by a MatMul and an Add", "Gemm")
def plain_product(b: Builder, node: Node) -> Value:
    first, second = (
        _swapped(b, x) if node.attrs.get(f"trans{name}") else x for x, name in zip(node.read, "AB", strict=False)
    )
    alpha, beta = node.attrs.get("alpha", 1), node.attrs.get("beta", 1)
    require(node.y.is_float or alpha == beta == 1)
    b.rounds(node.y)
    y = b.emit("MatMul", [first, second], node.y.fresh())
    y = y if alpha == 1 else b.apply("Mul", y, alpha)
    for addend in node.read[2:] if beta else ():
        y = b.apply("Add", y, addend if beta == 1 else b.apply("Mul", addend, beta))
    return y
