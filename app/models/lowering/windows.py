"""Padding that a file leaves to be worked out, and transposed convolution. Pairs are (before, after), per axis."""

from collections.abc import Sequence

from opmatrix.models.builder import Builder
from opmatrix.models.lowering.movement import Pairs, pad
from opmatrix.models.operation import Value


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
