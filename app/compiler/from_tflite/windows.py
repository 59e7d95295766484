"""TFLite's operators on images, which are always NHWC."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering.elementwise import activate, fused_activation
from opmatrix.compiler.lowering.movement import counted, permute, pick
from opmatrix.compiler.lowering.windows import (
    dilated,
    in_slabs,
    margins,
    over_neighbours,
    same_padding,
    sampled_places,
    transpose_convolve,
)
from opmatrix.compiler.operation import Value
from opmatrix.formats.arrays import Array


def conv_2d(b: Builder, n: Operands) -> Value:
    groups = max(n[0].shape[-1] // n[1].shape[-1], 1)
    return _convolve("conv2d", b, n, n[1], groups=groups)


def depthwise_conv_2d(b: Builder, n: Operands) -> Value:
    """The multiplier is taken from the shapes, as LiteRT takes it: some converters leave the option at 0."""
    weights, multiplier = n[1].viewed(n[1].shape[1:]), max(n[1].shape[-1] // n[0].shape[-1], 1)
    return _convolve("depthwise_conv2d", b, n, weights, depth_multiplier=multiplier)


def conv_3d(b: Builder, n: Operands) -> Value:
    """The weights are [depth, height, width, channels, filters]."""
    (kernel, *plane, channels, filters), batch = n[1].shape, n[0].shape[0]
    stride, dilation = n.attrs["stride_d"], n.attrs["dilation_d_factor"]
    padding = (
        same_padding(n[0].shape[1], (kernel - 1) * dilation + 1, stride) if n.attrs["padding"] == "SAME" else (0, 0)
    )
    slabs = in_slabs(b, permute(b, n[0], (0, 4, 1, 2, 3)), kernel, stride, dilation, padding)
    weights = permute(b, n[1], (4, 1, 2, 3, 0)).viewed((filters, *plane, channels * kernel))
    dst = conv_2d(b, replace(n, inputs=[permute(b, slabs, (0, 2, 3, 1)), weights, n.optional(2)]))
    return dst.viewed((batch, dst.shape[0] // batch, *dst.shape[1:]))


def local_response_normalization(b: Builder, n: Operands) -> Value:
    size, src = 2 * n.attrs["radius"] + 1, n[0].viewed((prod(n[0].shape[:-1]), n[0].shape[-1], 1))
    return over_neighbours(b, src, size, n.attrs["bias"], n.attrs["alpha"] * size, n.attrs["beta"]).viewed(n[0].shape)


def transpose_conv(b: Builder, n: Operands) -> Value:
    """The padding is that of the convolution which this is the transpose of."""
    weights, src, size = n[1], n[2], b.ints(n[0], "an output shape")[1:3]
    kernel = weights.shape[1:3]
    padding = [
        (before, (own - 1) * step + window - before - wanted)
        for (before, _), own, step, window, wanted in zip(
            _padding(n, size, kernel), src.shape[1:3], _stride(n), kernel, size, strict=True
        )
    ]
    dst = transpose_convolve(b, src, weights, n.optional(3), "NHWC", _stride(n), padding)
    return activate(b, dst, fused_activation(n))


def pool(kind: str, b: Builder, n: Operands) -> Value:
    window = n.attrs["filter_height"], n.attrs["filter_width"]
    padding = margins(_padding(n, n[0].shape[1:3], window))
    dst = b.emit("pool2d", n[0], layout="NHWC", kind=kind, window=window, stride=_stride(n), padding=padding)
    return activate(b, dst, fused_activation(n))


def resize(method: str, b: Builder, n: Operands) -> Value:
    corners, centres = n.attrs.get("align_corners"), n.attrs.get("half_pixel_centers")
    if corners and centres:
        raise no_mapping("align_corners together with half_pixel_centers")
    sampling = "align_corners" if corners else "half_pixel" if centres else "asymmetric"
    size = b.ints(n[1], "a size")
    dst = b.emit("resize", n[0], layout="NHWC", size=size, method=method, sampling=sampling)
    if method == "bilinear":
        return dst
    axes = list(zip(n[0].shape[1:3], size, strict=True))
    theirs = [_nearest(b, *axis, sampling) for axis in axes]
    if all(map(np.array_equal, theirs, (sampled_places(b, *axis, method, sampling) for axis in axes))):
        return dst
    return pick(b, pick(b, n[0], theirs[0], 1), theirs[1], 2)


def _nearest(b: Builder, size: int, wanted: int, sampling: str) -> Array:
    """The pixels that LiteRT picks. It works in F32, and the operator in exact fractions."""
    corners = sampling == "align_corners"
    before, after = (size - 1, wanted - 1) if corners and wanted > 1 else (size, wanted)
    places = (counted(b, wanted) + (sampling == "half_pixel") / 2).astype(np.float32) * np.float32(before / after)
    return np.minimum((places.astype(np.float64) + corners / 2).astype(np.int64), size - 1)


def move_blocks(op: str, margins_name: str, b: Builder, n: Operands) -> Value:
    """A tensor of rank 3 is an image of width 1."""
    src, block, edges = n[0], b.ints(n[1], "a block shape"), b.ints(n[2], margins_name)
    if src.rank != 3:
        return b.emit(op, src, layout="NHWC", block=block, **{margins_name: edges})
    image = src.viewed((*src.shape[:2], 1, src.shape[2]))
    dst = b.emit(op, image, layout="NHWC", block=[*block, 1], **{margins_name: [*edges, 0, 0]})
    return dst.viewed((*dst.shape[:2], dst.shape[3]))


def _stride(n: Operands) -> tuple[int, int]:
    return n.attrs["stride_h"], n.attrs["stride_w"]


def _padding(n: Operands, size: Sequence[int], window: Sequence[int]) -> list[tuple[int, int]]:
    if n.attrs["padding"] != "SAME":
        return [(0, 0), (0, 0)]
    return [same_padding(*along_axis) for along_axis in zip(size, window, _stride(n), strict=True)]


def _convolve(op: str, b: Builder, n: Operands, weights: Value, **attrs: Any) -> Value:
    dilation = n.attrs["dilation_h_factor"], n.attrs["dilation_w_factor"]
    padding = margins(_padding(n, n[0].shape[1:3], dilated(n[1].shape[1:3], dilation)))
    attrs |= {"layout": "NHWC", "stride": _stride(n), "padding": padding, "dilation": dilation}
    return b.emit(op, n[0], weights, n.optional(2), **attrs, activation=fused_activation(n))
