"""Padding that a file leaves to be worked out, transposed convolution and resizing. Pairs are (before, after)."""

from collections.abc import Sequence

import numpy as np

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.elementwise import activate, apply, scaled
from opmatrix.compiler.lowering.movement import Pairs, counted, pad, permute, pick
from opmatrix.compiler.operation import Value
from opmatrix.formats.arrays import Array
from opmatrix.reference import FORMULAS
from opmatrix.validation.tensor import Call


def halves(total: int, extra_first: bool = False) -> tuple[int, int]:
    return (total - total // 2, total // 2) if extra_first else (total // 2, total - total // 2)


def same_padding(size: int, window: int, stride: int, extra_first: bool = False) -> tuple[int, int]:
    """What gives `ceil(size / stride)` positions. `window` includes its dilation."""
    if stride < 1:
        raise ValueError(f"its stride is {stride}")
    return halves(max((-(-size // stride) - 1) * stride + window - size, 0), extra_first)


def dilated(kernel: Sequence[int], dilation: Sequence[int]) -> list[int]:
    return [(size - 1) * step + 1 for size, step in zip(kernel, dilation, strict=True)]


def margins(padding: Pairs) -> list[int]:
    """As an operator's [top, bottom, left, right]."""
    return [each for pair in padding for each in pair]


def transpose_convolve(
    b: Builder, src: Value, weights: Value, bias: Value | None, layout: str, stride: Sequence[int], padding: Pairs
) -> Value:
    """Negative padding asks for more output than the filters reach, so they are lengthened with zeros."""
    growth = [[max(-each, 0) for each in pair] for pair in padding]
    if any(margins(growth)):
        weights = pad(b, weights, [(0, 0), *growth, (0, 0)] if layout == "NHWC" else [(0, 0), (0, 0), *growth])
    cropped = [max(each, 0) for each in margins(padding)]
    return b.emit("transpose_conv2d", src, weights, bias, layout=layout, stride=stride, padding=cropped)


def in_slabs(b: Builder, volumes: Value, kernel: int, stride: int, dilation: int, padding: Sequence[int]) -> Value:
    """NCDHW as NCHW images, one for each position of a window along the depth, whose planes join the channels."""
    batch, channels, depth, height, width = volumes.shape
    count = (depth + sum(padding) - (kernel - 1) * dilation - 1) // stride + 1
    taps = counted(b, count)[:, None] * stride + counted(b, kernel) * dilation
    b.program.charge(8 * taps.size)
    padded = pad(b, volumes, [(0, 0), (0, 0), padding, (0, 0), (0, 0)]) if any(padding) else volumes
    slabs = permute(b, pick(b, padded, taps, 2), (0, 2, 1, 3, 4, 5))
    return slabs.viewed((batch * count, channels * kernel, height, width))


def over_neighbours(b: Builder, src: Value, size: int, bias: float, alpha: float, beta: float) -> Value:
    """Local response normalization of [outer, channels, inner]. `alpha` weighs the mean square of `size` channels."""
    image = src.viewed((src.shape[0], 1, *src.shape[1:]))
    attrs = {"window": (size, 1), "padding": (*halves(size - 1), 0, 0), "exclude_padding": False}
    squares = b.emit("pool2d", activate(b, image, "square"), layout="NCHW", kind="average", **attrs)
    factors = apply(b, "pow", apply(b, "add", scaled(b, squares, alpha), bias), -beta)
    return apply(b, "mul", image, factors).viewed(src.shape)


def sampled_places(b: Builder, size: int, wanted: int, method: str, sampling: str) -> Array:
    """Where along an axis the operator `resize` reads, as its reference says."""
    b.program.charge(8 * size + 64 * wanted)
    call = Call("resize", {}, {}, {"layout": "NHWC", "size": (wanted, 1), "method": method, "sampling": sampling})
    return np.ravel(FORMULAS["resize"](call, {"src": np.arange(size).reshape(1, size, 1, 1)}))
