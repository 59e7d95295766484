"""Convolutions and matrix products."""

from collections.abc import Iterator

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.reference.images import cropped, on_images, padded
from opmatrix.reference.numbers import Formula, Operands, scales
from opmatrix.validation.tensor import Call


def _biased(call: Call, operands: Operands, sums: Array) -> Array:
    """Adds the bias, if any, along the last axis."""
    bias, src = operands.get("bias", np.zeros(1)), call.inputs["src"]
    if STANDARD_TYPES[src.dtype].is_quantized:
        bias = bias * scales(src) * scales(call.inputs["weights"]).ravel()
    return np.add(sums, bias)


def _taps(call: Call, src: Array, height: int, width: int) -> Iterator[tuple[int, int, Array]]:
    """For each position in a filter, the pixels that it meets."""
    image = padded(src, call.attrs["padding"])
    (step_down, step_across), (gap_down, gap_across) = call.attrs["stride"], call.attrs["dilation"]
    for i, j in np.ndindex(height, width):
        margins = (i * gap_down, (height - 1 - i) * gap_down, j * gap_across, (width - 1 - j) * gap_across)
        yield i, j, cropped(image, margins)[:, ::step_down, ::step_across]


def _conv2d(call: Call, operands: Operands) -> Array:
    groups, (filters, height, width, channels) = call.attrs["groups"], operands["weights"].shape
    # [i, j, group, c, o], contiguous so that each product goes to BLAS.
    weights = operands["weights"].reshape(groups, -1, height, width, channels).transpose(2, 3, 0, 4, 1).copy()
    sums = np.zeros(())
    for i, j, pixels in _taps(call, operands["src"], height, width):
        sums = sums + pixels.reshape(-1, groups, channels).swapaxes(0, 1).copy() @ weights[i, j]
    return _biased(call, operands, sums.swapaxes(0, 1).reshape(*pixels.shape[:3], filters))


def _depthwise_conv2d(call: Call, operands: Operands) -> Array:
    src, weights = operands["src"].repeat(call.attrs["depth_multiplier"], axis=3), operands["weights"]
    products = (pixels * weights[i, j] for i, j, pixels in _taps(call, src, *weights.shape[:2]))
    return _biased(call, operands, sum(products, np.zeros(())))


def _transpose_conv2d(call: Call, operands: Operands) -> Array:
    src, weights, (down, across) = operands["src"], operands["weights"], call.attrs["stride"]
    (batch, height, width, channels), (filters, *window, _) = src.shape, weights.shape
    rows, columns = (height - 1) * down + 1, (width - 1) * across + 1
    sums = np.zeros((batch, rows + window[0] - 1, columns + window[1] - 1, filters))
    pixels = src.reshape(-1, channels)
    for i, j in np.ndindex(*window):
        products = pixels @ weights[:, i, j].T.copy()
        sums[:, i : i + rows : down, j : j + columns : across] += products.reshape(batch, height, width, filters)
    return _biased(call, operands, cropped(sums, call.attrs["padding"]))


def _matmul(call: Call, operands: Operands) -> Array:
    left, right = (operands[f"src{n}"].mT if call.attrs[f"transpose{n}"] else operands[f"src{n}"] for n in (0, 1))
    return left @ right


def _attention(call: Call, operands: Operands) -> Array:
    query, attrs = operands["query"], call.attrs
    key, value = (operands[name].repeat(query.shape[1] // operands[name].shape[1], 1) for name in ("key", "value"))
    scale = query.shape[3] ** -0.5 if attrs.get("scale") is None else attrs["scale"]
    scores = query @ key.mT * scale + operands.get("mask", 0)
    if attrs["causal"]:
        scores = np.where(np.tri(query.shape[2], key.shape[2], min(attrs["past"], key.shape[2])), scores, -np.inf)
    greatest = scores.max(3, keepdims=True)
    weights = np.exp(scores - greatest)
    return np.where(
        greatest == -np.inf,
        {"zero": 0, "nan": np.nan}[attrs["if_masked"]],
        weights / weights.sum(3, keepdims=True) @ value,
    )


FORMULAS: dict[str, Formula] = {
    "conv2d": on_images(_conv2d),
    "depthwise_conv2d": on_images(_depthwise_conv2d),
    "transpose_conv2d": on_images(_transpose_conv2d),
    "fully_connected": lambda call, operands: _biased(call, operands, operands["src"] @ operands["weights"].T),
    "matmul": _matmul,
    "attention": _attention,
}
