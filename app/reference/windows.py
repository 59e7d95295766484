"""Pooling and resizing."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from opmatrix.formats.arrays import Array
from opmatrix.reference.images import on_images, padded
from opmatrix.reference.numbers import Formula, Operands
from opmatrix.validation.tensor import Call


def _pool2d(call: Call, operands: Operands) -> Array:
    src, kind, (down, across) = operands["src"], call.attrs["kind"], call.attrs["stride"]

    def windows(image: Array, padding: float = 0) -> Array:
        image = padded(image, call.attrs["padding"], padding)
        return sliding_window_view(image, call.attrs["window"], (1, 2))[:, ::down, ::across]

    pixels = windows(np.ones((1, *src.shape[1:3], 1))).sum((4, 5))
    if kind == "max":
        return np.where(pixels > 0, windows(src, -np.inf).max((4, 5)), 0)
    counted = np.maximum(pixels, 1) if call.attrs["exclude_padding"] else np.prod(call.attrs["window"])
    mean = windows(src**2 if kind == "l2" else src).sum((4, 5)) / counted
    return np.asarray(np.sqrt(mean) if kind == "l2" else mean)


def _positions(sampling: str, source: int, size: int) -> tuple[Array, int]:
    """Where each output position samples the source, as exact fractions: numerators, and their denominator."""
    steps = np.arange(size)
    if sampling == "half_pixel":
        return (2 * steps + 1) * source - size, 2 * size
    return (steps * source, size) if sampling == "asymmetric" else (steps * (source - 1), max(size - 1, 1))


def _resize(call: Call, operands: Operands) -> Array:
    image, sampling = operands["src"], call.attrs["sampling"]
    for axis, size in enumerate(call.attrs["size"], start=1):
        numerators, denominator = _positions(sampling, image.shape[axis], size)
        below, rest = np.divmod(numerators, denominator)
        if call.attrs["method"] == "nearest":
            image = image.take(below + ((2 * rest >= denominator) & (sampling != "asymmetric")), axis, mode="clip")
        else:
            share = (rest / denominator).reshape(-1, *[1] * (3 - axis))
            image = (
                image.take(below, axis, mode="clip") * (1 - share) + image.take(below + 1, axis, mode="clip") * share
            )
    return image


FORMULAS: dict[str, Formula] = {"pool2d": on_images(_pool2d), "resize": on_images(_resize)}
