"""Layouts and margins of batches of images."""

from collections.abc import Callable

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.reference.numbers import Formula, Operands
from opmatrix.validation.tensor import Call


def on_images(formula: Callable[[Call, Operands], Array]) -> Formula:
    """Lets a formula written for NHWC serve both layouts. Filters and depthwise planes change as images do."""

    def in_either_layout(call: Call, operands: Operands) -> Array:
        if call.attrs["layout"] == "NHWC":
            return formula(call, operands)
        arranged = {name: np.moveaxis(each, -3, -1) if each.ndim >= 3 else each for name, each in operands.items()}
        return np.moveaxis(formula(call, arranged), -1, -3)

    return in_either_layout


def padded(image: Array, padding: tuple[int, int, int, int], value: float = 0) -> Array:
    return np.pad(image, [(0, 0), padding[:2], padding[2:], (0, 0)], constant_values=value)


def cropped(image: Array, margins: tuple[int, int, int, int]) -> Array:
    top, bottom, left, right = margins
    return image[:, top : image.shape[1] - bottom, left : image.shape[2] - right]
