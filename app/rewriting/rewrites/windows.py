"""Convolutions and pools: their padding, strides, dilations, windows and groups."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from opmatrix.formats.tflite_editor import TRANSPOSED_WITH_BIAS
from opmatrix.rewriting.builder import Builder
from opmatrix.rewriting.rewrite import Effect, rewrite
from opmatrix.rewriting.rewrites.movement import picked
from opmatrix.rewriting.rewrites.ranks import framed
from opmatrix.rewriting.values import Node, Open, Shape, UnfitError, Value, one_scale, require, with_size

_CONVOLUTIONS = "Conv ConvInteger QLinearConv CONV_2D DEPTHWISE_CONV_2D"
_MAX_POOLS, _AVERAGE_POOLS = "MaxPool MAX_POOL_2D", "AveragePool AVERAGE_POOL_2D"
_WINDOWED = f"{_CONVOLUTIONS} {_MAX_POOLS} {_AVERAGE_POOLS}"
_LONG_STRIDE = 4


class Window(NamedTuple):
    """Each has an entry for each spatial axis."""

    kernel: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    pads: Sequence[tuple[int, int]]

    @property
    def spans(self) -> list[int]:
        return [(size - 1) * step + 1 for size, step in zip(self.kernel, self.dilations, strict=True)]

    @property
    def is_padded(self) -> bool:
        return bool(np.any(self.pads))

    def unpadded(self) -> "Window":
        return self._replace(pads=[(0, 0)] * len(self.kernel))

    def keeping_sizes(self, sizes: Shape, is_upper: bool = True) -> "Window":
        """With the padding that is called SAME."""
        totals = [
            max(span - (stride if stride == 1 else (size - 1) % stride + 1), 0)
            for size, span, stride in zip(sizes, self.spans, self.strides, strict=True)
        ]
        return self._replace(pads=[((n + 1 - is_upper) // 2, (n + is_upper) // 2) for n in totals])

    def results(self, sizes: Shape) -> list[Any]:
        steps = zip(sizes, self.spans, self.strides, self.pads, strict=True)
        reaches = [(size + (sum(pair) - span + stride), stride) for size, span, stride, pair in steps]
        return [reach if stride == 1 else reach // stride for reach, stride in reaches]


def spatial_axes(b: Builder, x: Value) -> range:
    return range(2, x.rank) if b.format == "onnx" else range(1, x.rank - 1)


def spatial(b: Builder, x: Value) -> Shape:
    return tuple(x.shape[axis] for axis in spatial_axes(b, x))


def resized(b: Builder, shape: Shape, sizes: Sequence[Any]) -> Shape:
    return (*shape[:2], *sizes) if b.format == "onnx" else (shape[0], *sizes, shape[-1])


def _weights(b: Builder, node: Node) -> Value | None:
    return b.operand(node, "filter") or b.operand(node, "W") or b.operand(node, "w")


def window_of(b: Builder, node: Node) -> Window:
    attrs, weights, count = node.attrs, _weights(b, node), node.y.rank - 2
    require(not attrs.get("ceil_mode") and len(node.outputs) == 1)
    if b.format == "onnx":
        pads, padding = attrs.get("pads", [0] * 2 * count), attrs.get("auto_pad", "NOTSET")
        steps = (attrs.get(name, [1] * count) for name in ("strides", "dilations"))
        kernel = weights.shape[2:] if weights else attrs["kernel_shape"]
        window = Window(kernel, next(steps), next(steps), [*zip(pads[:count], pads[count:], strict=True)])
    else:
        padding, axes = attrs["padding"], "dhw"[-count:]
        kernel = [attrs.get("filter_height", 0), attrs.get("filter_width", 0)]
        kernel = (weights.shape[1:3] if count == 2 else weights.shape[:3]) if weights else kernel
        dilations = [attrs.get(f"dilation_{axis}_factor", 1) for axis in axes]
        window = Window(kernel, [attrs[f"stride_{axis}"] for axis in axes], dilations, [(0, 0)] * count)
    if not padding.startswith("SAME"):
        return window
    # onnxruntime's pools leave the dilation out of this padding.
    require(weights or max(window.dilations) == 1)
    return window.keeping_sizes(spatial(b, node.y if node.op == "TRANSPOSE_CONV" else node.x), padding != "SAME_LOWER")


def _padded(b: Builder, op: str, x: Value, window: Window, counts_padding: bool = False) -> Value:
    """With what the operator takes to lie outside."""
    pairs = resized(b, ((0, 0),) * x.rank, window.pads)
    if not window.is_padded or op in ("Conv", "CONV_2D", "DEPTHWISE_CONV_2D") or counts_padding:
        return b.pad(x, pairs)
    require(op in _MAX_POOLS.split())
    return b.pad(x, pairs, np.array(np.finfo(x.dtype).min if x.is_float else np.iinfo(x.dtype).min, x.dtype))


def windowed(
    b: Builder, op: str, attrs: Mapping[str, Any], inputs: Sequence[Value | None], window: Window, like: Value
) -> Value:
    """The result has the type and the channels of `like`."""
    x, *rest = inputs
    assert x
    shape = resized(b, with_size(like.shape, 0, x.shape[0]), window.results(spatial(b, x)))
    if b.format == "onnx":
        named = {"auto_pad": None, "pads": np.transpose(window.pads).ravel().tolist(), "strides": list(window.strides)}
        named |= {"kernel_shape": list(window.kernel), "dilations": list(window.dilations)}
        named["dilations"] = named["dilations"] if max(window.dilations) > 1 else None
        return b.emit(op, inputs, like.shaped(shape), **{**attrs, **named})
    is_sized = max(window.strides) == 1 or not any(isinstance(size, Open) for size in spatial(b, x))
    is_same = window.is_padded and is_sized and list(window.pads) == window.keeping_sizes(spatial(b, x)).pads
    named = {"padding": "SAME" if is_same else "VALID", "stride_h": window.strides[0], "stride_w": window.strides[1]}
    if "POOL" in op:
        named |= {"filter_height": window.kernel[0], "filter_width": window.kernel[1]}
    else:
        named |= {"dilation_h_factor": window.dilations[0], "dilation_w_factor": window.dilations[1]}
    x = x if is_same else _padded(b, op, x, window)
    return b.emit(op, [x, *rest], like.shaped(shape), **{**attrs, **named})


def _again(b: Builder, node: Node, x: Value, window: Window, like: Value | None = None) -> Value:
    return windowed(b, node.op, node.attrs, [x, *node.inputs[1:]], window, like or node.y)


def _explicitly_padded(b: Builder, node: Node) -> tuple[Value, Window]:
    window = window_of(b, node)
    return _padded(b, node.op, node.x, window, bool(node.attrs.get("count_include_pad"))), window.unpadded()


@rewrite("Stated its padding", _WINDOWED, ("attribute", "node"))
def stated_padding(b: Builder, node: Node, where: str) -> Value:
    if where == "node":
        require(window_of(b, node).is_padded or node.attrs.get("padding") == "SAME")
        return _again(b, node, *_explicitly_padded(b, node))
    require(node.attrs.get("auto_pad", "NOTSET") != "NOTSET")
    return _again(b, node, node.x, window_of(b, node))


@rewrite("Split its stride into a shorter one and a slice", f"{_WINDOWED} LpPool L2_POOL_2D", ("factor", "one"))
def shorter_stride(b: Builder, node: Node, how: str) -> Value:
    window = window_of(b, node)
    if how == "one":
        shorter = window._replace(strides=[1] * len(window.strides))
        shorter = shorter.keeping_sizes(spatial(b, node.x)) if b.format == "tflite" and window.is_padded else shorter
    else:
        factors = ([n for n in range(1, _LONG_STRIDE) if stride % n == 0][-1] for stride in window.strides)
        shorter = window._replace(strides=list(factors))
    require(list(shorter.strides) != list(window.strides))
    cuts = {}
    for at, (axis, count) in enumerate(zip(spatial_axes(b, node.y), spatial(b, node.y), strict=True)):
        first, step = shorter.pads[at][0] - window.pads[at][0], window.strides[at] // shorter.strides[at]
        cuts[axis] = range(first, first + (count - 1) * step + 1, step)
    return b.slice(_again(b, node, node.x, shorter), cuts)


@rewrite("Split its window into two", f"{_MAX_POOLS} {_AVERAGE_POOLS}", ("halves", "axes"))
def smaller_windows(b: Builder, node: Node, how: str) -> Value:
    x, window = _explicitly_padded(b, node)
    kernel, strides, ones = window.kernel, window.strides, [1] * len(window.kernel)
    require(max(window.dilations) == 1)
    if how == "axes":
        first = window._replace(kernel=[kernel[0], *ones[1:]], strides=[strides[0], *ones[1:]])
        second = window._replace(kernel=[1, *kernel[1:]], strides=[1, *strides[1:]])
    elif node.op in _MAX_POOLS.split():
        first = window._replace(kernel=[size // 2 + 1 for size in kernel], strides=ones)
        second = window._replace(kernel=[size - size // 2 for size in kernel])
    else:
        # Tiles must fit both the window and its steps. One window takes no step.
        steps = [0 if count == 1 else stride for count, stride in zip(spatial(b, node.y), strides, strict=True)]
        tiles = [
            max(n for n in range(1, int(size**0.5) + 1) if size % n == step % n == 0)
            for size, step in zip(kernel, steps, strict=True)
        ]
        first = window._replace(kernel=tiles, strides=tiles)
        sizes = [size // tile for size, tile in zip(kernel, tiles, strict=True)]
        rest = [step // tile or stride for step, tile, stride in zip(steps, tiles, strides, strict=True)]
        second = window._replace(kernel=sizes, strides=rest)
    require(max(first.kernel) > 1 and max(second.kernel) > 1)
    if node.op in _AVERAGE_POOLS.split():
        b.rounds(node.y)
    plain = {name: each for name, each in node.attrs.items() if name != "fused_activation_function"}
    return _again(b, node, windowed(b, node.op, plain, [x], first, x), second)


@rewrite("Replaced it by a mean", _AVERAGE_POOLS + " GlobalAveragePool")
def pooled_by_mean(b: Builder, node: Node) -> Value:
    if node.op != "GlobalAveragePool":
        window = window_of(b, node)
        require(tuple(window.kernel) == spatial(b, node.x) and not window.is_padded and max(window.dilations) == 1)
    require(node.attrs.get("fused_activation_function", "NONE") == "NONE" and (node.x.is_float or node.x.quantization))
    b.rounds(node.y)
    return b.reduce("ReduceMean", node.x, spatial_axes(b, node.x))


@rewrite("Replaced it by a reduction", "GlobalMaxPool")
def pooled_by_maximum(b: Builder, node: Node) -> Value:
    return b.reduce("ReduceMax", node.x, spatial_axes(b, node.x))


def zero_bias(b: Builder, x: Value, weights: Value, count: int) -> Value:
    if not x.quantization or not weights.quantization:
        require(x.is_float)
        return b.constant(np.zeros(count), x.dtype)
    stated, dtype = weights.quantization, "int64" if x.dtype == "int16" else "int32"
    scaled = stated._replace(scales=stated.scales * np.float32(x.scale), zero_points=0 * stated.zero_points, axis=0)
    return Value(dtype, (count,), scaled, np.zeros(count, dtype))


def _summed(b: Builder, x: Value, window: Window, weight: float, like: Value, attrs: Mapping[str, Any]) -> Value:
    """Each window's sum, times the weight."""
    channels = x.shape[b.channel_axis]
    if b.format == "onnx":
        weights = b.filled(x, (channels, 1, *window.kernel), weight)
        return windowed(b, "Conv", {"group": channels}, [x, weights], window, like)
    unit = Value("uint8" if x.dtype == "uint8" else "int8", (), one_scale(weight)) if x.quantization else x
    weights = b.filled(unit, (1, *window.kernel, channels), 1 if x.quantization else weight)
    attrs = {"depth_multiplier": 1, "fused_activation_function": attrs.get("fused_activation_function", "NONE")}
    return windowed(b, "DEPTHWISE_CONV_2D", attrs, [x, weights, zero_bias(b, x, weights, channels)], window, like)


def _averaged(b: Builder, x: Value, window: Window, like: Value, counts_padding: bool) -> Value:
    """In floats. Near the border a window has fewer values."""
    mean = _summed(b, x, window, 1 / prod(window.kernel), like, {})
    if counts_padding or not window.is_padded:
        return mean
    shares = np.ones(())
    for size, count, *each, (before, _) in zip(spatial(b, x), spatial(b, mean), *window, strict=True):
        kernel, stride, dilation = each
        places = np.add.outer(np.arange(count) * stride - before, np.arange(kernel) * dilation)
        shares = np.multiply.outer(shares, ((places >= 0) & (places < size)).mean(1))
    return b.apply("Mul", mean, b.constant(1 / shares.reshape(resized(b, (1,) * x.rank, shares.shape)), x.dtype))


@rewrite("Replaced it by a depthwise convolution", _AVERAGE_POOLS)
def pooled_by_convolution(b: Builder, node: Node) -> Value:
    window = window_of(b, node)
    b.rounds(node.y)
    if not window.is_padded:
        return _summed(b, node.x, window, 1 / prod(window.kernel), node.y, node.attrs)
    require(node.x.dtype == "float32" and node.attrs.get("fused_activation_function", "NONE") == "NONE")
    return _averaged(b, node.x, window, node.y, bool(node.attrs.get("count_include_pad")))


@rewrite("Replaced it by powers and their sums", "LpPool GlobalLpPool L2_POOL_2D")
def pooled_by_powers(b: Builder, node: Node) -> Value:
    x, power = node.x, node.attrs.get("p", 2)
    require(x.dtype in ("float32", "float64") and node.attrs.get("fused_activation_function", "NONE") == "NONE")
    b.rounds(node.y)
    terms = b.apply("Mul", x, x) if power == 2 else b.apply("Pow", b.apply("Abs", x), power)
    if node.op == "GlobalLpPool":
        total = b.reduce("ReduceSum", terms, spatial_axes(b, x))
    elif node.op == "LpPool":
        total = _summed(b, terms, window_of(b, node), 1, node.y, {})
    else:
        total = b.emit("AVERAGE_POOL_2D", [terms], node.y.fresh(), **node.attrs)
    return b.apply("Sqrt", total) if power == 2 else b.apply("Pow", total, 1 / power)


@rewrite("Put zeros between its weights, in place of the dilation", "Conv CONV_2D DEPTHWISE_CONV_2D")
def undilated(b: Builder, node: Node) -> Value:
    window, weights = window_of(b, node), node.read[1]
    require(max(window.dilations) > 1 and weights.data is not None)
    zero = weights.quantization.zero_points if weights.quantization else np.zeros(1)
    require(len({*zero.tolist()}) == 1 and weights.dtype != "int4")
    wide = b.filled(weights.typed(weights.dtype), resized(b, weights.shape, window.spans), zero[0]).numbers
    wide[resized(b, (slice(None),) * wide.ndim, [slice(None, None, n) for n in window.dilations])] = weights.data
    window = window._replace(kernel=window.spans, dilations=[1] * len(window.kernel))
    return windowed(b, node.op, node.attrs, [node.x, weights.holding(wide), *node.inputs[2:]], window, node.y)


@rewrite("Split it into one convolution for each group", "Conv ConvTranspose ConvInteger QLinearConv CONV_2D")
def one_group(b: Builder, node: Node) -> Value:
    x, weights, axis = node.x, _weights(b, node), b.channel_axis % node.x.rank
    assert weights
    groups = node.attrs.get("group", 1) if b.format == "onnx" else x.shape[-1] // weights.shape[-1]
    require(groups > 1)
    filters, parts = node.y.shape[axis], []

    def share(each: Value, along: int, group: int) -> Value:
        size = each.shape[along] // groups
        return b.slice(each, {along: range(group * size, (group + 1) * size)})

    for group in range(groups):
        # The weights, and whatever else has a value for each filter.
        rest = [
            share(each, 0, group) if each and (each is weights or each.shape == (filters,)) else each
            for each in node.inputs[1:]
        ]
        y = node.y.shaped(with_size(node.y.shape, axis, filters // groups))
        parts.append(b.again(node, [share(x, axis, group), *rest], y, **({"group": 1} if b.format == "onnx" else {})))
    return b.concat(parts, axis)


@rewrite("Repeated its input's channels, in place of the multiplier", "DEPTHWISE_CONV_2D")
def multiplier_of_one(b: Builder, node: Node) -> Value:
    channels, times = node.x.shape[3], node.y.shape[3] // node.x.shape[3]
    require(times > 1 or node.attrs["depth_multiplier"] != 1)
    return b.again(node, [picked(b, node.x, 3, [at // times for at in range(channels * times)])], depth_multiplier=1)


@rewrite("Folded SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND into a dilation", "BATCH_TO_SPACE_ND", joins=True)
def dilation(b: Builder, node: Node) -> Value:
    """A convolution along one axis has reshapes around it, which give it a height of 1."""
    conv = _writer(_writer(node.x).x) if node.x.rank == 3 else _writer(node.x)
    require(conv.op in ("CONV_2D", "DEPTHWISE_CONV_2D"))
    first = _writer(_writer(conv.x).x) if node.x.rank == 3 else _writer(conv.x)
    require(first.op == "SPACE_TO_BATCH_ND" and first.x.is_like(conv.x) and conv.y.is_like(node.y))
    blocks, window, x = b.parameter(node, "block_shape"), window_of(b, conv), first.x
    require(blocks == b.parameter(first, "block_shape") and len(blocks) == x.rank - 2 and max(window.strides) == 1)
    pads = np.subtract(b.parameter(first, "paddings"), b.parameter(node, "crops")).reshape(-1, 2)
    if x.rank == 3:
        require(all(_writer(each).op in ("RESHAPE", "EXPAND_DIMS", "SQUEEZE") for each in (conv.x, node.x)))
        require(conv.x.shape[1:] == (1, *first.y.shape[1:]) and conv.y.shape[1:] == (1, *node.x.shape[1:]))
        x, blocks, pads = b.reshape(x, (x.shape[0], 1, *x.shape[1:])), [1, *blocks], np.pad(pads, [(1, 0), (0, 0)])
    # What the convolution pads in each block is that many times as much in the image.
    pads += np.array(window.pads) * np.array(blocks)[:, None]
    window = window._replace(
        dilations=np.multiply(window.dilations, blocks).tolist(), pads=[*map(tuple, pads.tolist())]
    )
    return b.reshape(_again(b, conv, x, window), node.y.shape)


def _writer(x: Value) -> Node:
    if not x.writer:
        raise UnfitError
    return x.writer


@rewrite("Replaced it by a convolution of its input with zeros between", "TRANSPOSE_CONV ConvTranspose")
def transposed_by_convolution(b: Builder, node: Node) -> Value:
    if b.format == "onnx":
        require(node.attrs.get("auto_pad", "NOTSET") in ("NOTSET", "VALID") and "output_shape" not in node.attrs)
        x, weights, bias = (*node.inputs, None)[:3]
    else:
        require(node.x.numbers.tolist()[1:] == list(node.y.shape[1:]))
        weights, x, bias = (*node.inputs[1:], None)[:3]
    assert x and weights
    window, attrs = window_of(b, node), {}
    for axis in spatial_axes(b, weights):
        weights = b.take(weights, axis, range(weights.shape[axis])[::-1])
    if b.format == "onnx":
        attrs["group"] = groups = node.attrs.get("group", 1)
        taken, given, *kernel = weights.shape
        weights = b.transpose(b.reshape(weights, (groups, taken // groups, given, prod(kernel))), [0, 2, 1, 3])
        weights = b.reshape(weights, (groups * given, taken // groups, *kernel))
    else:
        require(x.is_float == weights.is_float)
        attrs = {name: node.attrs[name] for name in ("fused_activation_function", "quantized_bias_type")}
        bias = bias or zero_bias(b, x, weights, weights.shape[0])
    for axis, stride in zip(spatial_axes(b, x), window.strides, strict=True):
        if stride > 1:
            shape, (_, outer, size, inner) = x.shape, framed(b, x, axis).shape
            spread = b.pad(b.reshape(x, (1, outer * size, 1, inner)), [(0, 0), (0, 0), (0, stride - 1), (0, 0)])
            x = b.reshape(spread, with_size(shape, axis, size * stride))
    sides = zip(window.spans, window.pads, spatial(b, x), spatial(b, node.y), strict=True)
    pads = [(span - 1 - before, wanted - size + before) for span, (before, _), size, wanted in sides]
    x = b.pad(x, resized(b, ((0, 0),) * x.rank, pads))
    b.effect |= Effect.ROUNDING if x.is_float else Effect.EXACT
    window = window.unpadded()._replace(strides=[1] * len(pads))
    return windowed(b, "Conv" if b.format == "onnx" else "CONV_2D", attrs, [x, weights, bias], window, node.y)


@rewrite("Replaced MediaPipe's operator by TRANSPOSE_CONV", TRANSPOSED_WITH_BIAS)
def builtin_transposed_convolution(b: Builder, node: Node) -> Value:
    """Its options are three numbers of C: the padding, and the strides of the width and of the height."""
    assert node.source
    x, weights, bias = node.read
    _, *strides = np.frombuffer(node.source.record.CustomOptionsAsNumpy()[:12].tobytes(), "<i4").tolist()
    # Only then is there no padding, which it computes in a way of its own.
    require(
        list(weights.shape[2:0:-1]) == strides and spatial(b, node.y) == tuple(np.multiply(x.shape[1:3], strides[::-1]))
    )
    b.rounds(node.y)
    named = {"padding": "VALID", "stride_w": strides[0], "stride_h": strides[1]}
    return b.emit("TRANSPOSE_CONV", [b.constant(node.y.shape, "int32"), weights, x, bias], node.y.fresh(), **named)


@rewrite("Replaced it by one convolution of images for each depth of its kernel", "CONV_3D")
def convolved_by_planes(b: Builder, node: Node) -> Value:
    window, (x, weights), bias = window_of(b, node), node.read[:2], b.operand(node, "bias")
    require(x.dtype == "float32" and node.attrs["fused_activation_function"] == "NONE")
    (batch, _, *image), (_, depth, *result) = x.shape, node.y.shape
    planes, total = b.pad(framed(b, x, 1), [(0, 0), (0, 0), window.pads[0], (0, 0)]), None
    b.rounds(node.y)
    for at in range(window.kernel[0]):
        first, step = at * window.dilations[0], window.strides[0]
        part = b.slice(planes, {2: range(first, first + (depth - 1) * step + 1, step)})
        kernel = b.reshape(b.slice(weights, {0: range(at, at + 1)}), weights.shape[1:])
        own_bias = bias if bias and not at else zero_bias(b, x, weights, result[-1])
        inputs = [b.reshape(part, (batch * depth, *image)), b.transpose(kernel, [3, 0, 1, 2]), own_bias]
        term = windowed(b, "CONV_2D", {}, inputs, Window(*(each[1:] for each in window)), x.shaped((1, *result)))  # type: ignore[arg-type]
        total = b.apply("Add", total, term) if total else term
    assert total
    return b.reshape(total, node.y.shape)
