"""How the sizes of a node's inputs must match, where ONNX's inference does not check it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

Shapes = Mapping[str, Sequence[int]]
Attributes = Mapping[str, Any]

_CHECKED_BY_ONNX = """Add And BitShift BitwiseAnd BitwiseOr BitwiseXor CastLike Concat Div Equal Gather Greater
    GreaterOrEqual Less LessOrEqual MatMul Max Mean Min Mod Mul Or Pow Sub Sum Where Xor"""
# Their one input must fit values or attributes, and so they too are tried only in the shapes of their samples.
TIED_TO_VALUES = ("AffineGrid", "CenterCropPad", "Col2Im", "MelWeightMatrix", "Scan", "STFT", "TfIdfVectorizer")


def _convolution(shapes: Shapes, attrs: Attributes, is_transposed: bool) -> bool:
    x, w, group = shapes["X"], shapes["W"], attrs.get("group", 1)
    if len(x) != len(w) or len(x) < 3 or group < 1 or 0 in w or w[0] % group:
        return False
    taken, given = (w[0], w[1] * group) if is_transposed else (w[1] * group, w[0])
    return x[1] == taken and [*shapes.get("B", [given])] == [given] and attrs.get("kernel_shape", w[2:]) == w[2:]


def _product(shapes: Shapes, attrs: Attributes) -> bool:
    a, b = (shapes[name][:: -1 if attrs.get(f"trans{name}") else 1] for name in "AB")
    return len(a) == len(b) == 2 and a[1] == b[0] and _stretches(shapes.get("C", ()), (a[0], b[1]))


def _stretches(shape: Sequence[int], full: Sequence[int]) -> bool:
    return len(shape) <= len(full) and all(a in (1, b) for a, b in zip(reversed(shape), reversed(full), strict=False))


# By operator. Any other with several inputs is tried only in the shapes of its samples.
SIZES_MATCH: dict[str, Callable[[Shapes, Attributes], bool]] = {
    **dict.fromkeys(_CHECKED_BY_ONNX.split(), lambda shapes, attrs: True),
    "Conv": lambda shapes, attrs: _convolution(shapes, attrs, is_transposed=False),
    "ConvTranspose": lambda shapes, attrs: _convolution(shapes, attrs, is_transposed=True),
    "Gemm": _product,
    "PRelu": lambda shapes, attrs: _stretches(shapes["slope"], shapes["X"]),
}
