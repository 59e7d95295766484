"""Operators that only move values."""

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.reference.images import cropped, on_images, padded
from opmatrix.reference.numbers import Formula, Operands
from opmatrix.validation.tensor import Call


def _weights_reshape(call: Call, operands: Operands) -> Array:
    weights, groups = operands["weights"], call.attrs["groups"]
    filters = weights.reshape(len(weights), -1)
    if "bias" in operands:
        filters = np.column_stack([filters, operands["bias"]])
    return filters.T if groups == 1 else filters.reshape(groups, len(filters) // groups, -1).transpose(0, 2, 1)


def _batch_to_space(call: Call, operands: Operands) -> Array:
    down, across = call.attrs["block"] or call.inputs["block_shape"].data
    _, height, width, channels = operands["src"].shape
    blocks = operands["src"].reshape(down, across, -1, height, width, channels).transpose(2, 3, 0, 4, 1, 5)
    return cropped(blocks.reshape(-1, height * down, width * across, channels), call.attrs["crops"])


def _in_blocks(image: Array, down: int, across: int) -> Array:
    """With the axes [n, y, i, x, j, c]."""
    batch, height, width, channels = image.shape
    return image.reshape(batch, height // down, down, width // across, across, channels)


def _space_to_batch(call: Call, operands: Operands) -> Array:
    blocks = _in_blocks(padded(operands["src"], call.attrs["padding"]), *call.attrs["block"])
    moved = blocks.transpose(2, 4, 0, 1, 3, 5)
    return moved.reshape(-1, *moved.shape[3:])


def _space_to_depth(call: Call, operands: Operands) -> Array:
    moved = _in_blocks(operands["src"], call.attrs["block"], call.attrs["block"]).swapaxes(2, 3)
    return moved.reshape(*moved.shape[:3], -1)


def _depth_to_space(call: Call, operands: Operands) -> Array:
    (batch, height, width, _), block = operands["src"].shape, call.attrs["block"]
    moved = operands["src"].reshape(batch, height, width, block, block, -1).swapaxes(2, 3)
    return moved.reshape(batch, height * block, width * block, -1)


def _channel_shuffle(call: Call, operands: Operands) -> Array:
    src = operands["src"]
    return src.reshape(*src.shape[:3], call.attrs["groups"], -1).swapaxes(3, 4).reshape(src.shape)


def _split(call: Call, operands: Operands) -> list[Array]:
    return np.split(operands["src"], np.cumsum(call.attrs["sizes"])[:-1], call.attrs["axis"])


def _pad(call: Call, operands: Operands) -> Array:
    src = operands["src"]
    return np.pad(src, call.attrs["padding"], call.attrs["mode"]) if src.ndim else src


def _strided_slice(call: Call, operands: Operands) -> Array:
    slices = map(slice, call.attrs["starts"], call.attrs["ends"], call.attrs["strides"])
    return np.asarray(operands["src"][tuple(slices)])


FORMULAS: dict[str, Formula] = {
    "weights_reshape": _weights_reshape,
    "batch_to_space": on_images(_batch_to_space),
    "space_to_batch": on_images(_space_to_batch),
    "space_to_depth": on_images(_space_to_depth),
    "depth_to_space": on_images(_depth_to_space),
    "channel_shuffle": on_images(_channel_shuffle),
    "concatenate": lambda call, operands: np.concatenate(list(operands.values()), call.attrs["axis"]),
    "stack": lambda call, operands: np.stack(list(operands.values()), call.attrs["axis"]),
    "split": _split,
    "reshape": lambda call, operands: operands["src"].reshape(call.attrs["shape"]),
    "permute": lambda call, operands: operands["src"].transpose(call.attrs["perm"]),
    "pad": _pad,
    "strided_slice": _strided_slice,
    "gather": lambda call, operands: np.take(operands["src"], operands["indices"], call.attrs["axis"]),
    "tile": lambda call, operands: np.tile(operands["src"], call.attrs["multiples"]),
    "select": lambda call, operands: np.where(operands["condition"] != 0, operands["src0"], operands["src1"]),
}
