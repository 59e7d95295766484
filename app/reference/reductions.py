"""Operators that combine the values along axes, and those that normalize by them."""

from collections.abc import Callable

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.reference.images import on_images
from opmatrix.reference.numbers import Formula, Operands, is_integer, past_64_bits, widened
from opmatrix.validation.tensor import Call


def _whole_product(left: int, right: int) -> int:
    return past_64_bits(left * right, left * right < 0) if abs(left * right) >> 64 else left * right


_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "sum": np.sum,
    "min": np.min,
    "max": np.max,
    "prod": lambda x, **along: (np.frompyfunc(_whole_product, 2, 1) if is_integer(x) else np.multiply).reduce(
        x, **along
    ),
    "sum_square": lambda x, **along: np.sum(widened(x * x), **along),
}


def _reduce(call: Call, operands: Operands) -> Array:
    axis = call.attrs["axis"]
    # A result of rank 0 would leave the array, and lose its type.
    kept = _REDUCTIONS[call.attrs["kind"]](widened(operands["src"]), axis=axis, keepdims=True)
    return kept if call.attrs["keep_dims"] else kept.squeeze(axis)


def _reduce_mean(call: Call, operands: Operands) -> Array:
    src, axes = widened(operands["src"]), tuple(call.attrs["axes"])
    sums = src.sum(axes, keepdims=True)
    count = src.size // sums.size
    kept: Array = np.sign(sums) * (abs(sums) // count) if is_integer(src) else sums / count
    return kept if call.attrs["keep_dims"] else kept.squeeze(axes)


def _log_softmax(call: Call, operands: Operands) -> Array:
    scaled, axis = operands["src"] * call.attrs["beta"], call.attrs["axis"]
    shifted = scaled - scaled.max(axis, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis, keepdims=True)))


def _l2_normalize(call: Call, operands: Operands) -> Array:
    squares = np.square(operands["src"]).sum(call.attrs["axis"], keepdims=True)
    return np.asarray(operands["src"] / np.sqrt(np.maximum(squares, call.attrs["epsilon"])))


def _batch_norm(call: Call, operands: Operands) -> Array:
    normalized = (operands["src"] - operands["mean"]) / np.sqrt(operands["variance"] + call.attrs["epsilon"])
    return np.asarray(normalized * operands.get("gamma", 1) + operands.get("beta", 0))


def _instance_norm(call: Call, operands: Operands) -> Array:
    src = operands["src"]
    mean, variance = src.mean((1, 2), keepdims=True), src.var((1, 2), keepdims=True)
    normalized = (src - mean) / np.sqrt(variance + call.attrs["epsilon"])
    return np.asarray(normalized * call.attrs["gamma"] + call.attrs["beta"])


def _row_norm(call: Call, operands: Operands) -> Array:
    src = operands["src"] - (operands["src"].mean(-1, keepdims=True) if call.op == "layer_norm" else 0)
    normalized = src / np.sqrt(np.square(src).mean(-1, keepdims=True) + call.attrs["epsilon"])
    return np.asarray(normalized * operands.get("gamma", 1) + operands.get("beta", 0))


FORMULAS: dict[str, Formula] = {
    "reduce": _reduce,
    "reduce_mean": _reduce_mean,
    "arg_max": lambda call, operands: np.argmax(operands["src"], call.attrs["axis"]),
    "arg_min": lambda call, operands: np.argmin(operands["src"], call.attrs["axis"]),
    "softmax": lambda call, operands: np.exp(_log_softmax(call, operands)),
    "log_softmax": _log_softmax,
    "l2_normalize": _l2_normalize,
    "layer_norm": _row_norm,
    "rms_norm": _row_norm,
    "batch_norm": on_images(_batch_norm),
    "instance_norm": on_images(_instance_norm),
}
