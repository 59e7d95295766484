"""Operators that combine the values along axes, and those that normalize by them."""

from collections.abc import Callable

import numpy as np

from opmatrix.reference.images import on_images
from opmatrix.reference.numbers import Formula, Operands, is_integer
from opmatrix.runtime.arrays import Array
from opmatrix.validation.tensor import Call

_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "sum": np.sum,
    "min": np.min,
    "max": np.max,
    # float64 holds these exactly for integers until long after they have saturated, as neither can shrink again.
    "prod": lambda x, **along: np.prod(x.astype(np.float64), **along),
    "sum_square": lambda x, **along: np.sum(x.astype(np.float64) ** 2, **along),
}


def _reduce(call: Call, operands: Operands) -> Array:
    src = operands["src"]
    src = src.astype(np.int64) if is_integer(src) else src
    return _REDUCTIONS[call.attrs["kind"]](src, axis=call.attrs["axis"], keepdims=call.attrs["keep_dims"])


def _reduce_mean(call: Call, operands: Operands) -> Array:
    return np.asarray(operands["src"].mean(tuple(call.attrs["axes"]), keepdims=call.attrs["keep_dims"]))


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


FORMULAS: dict[str, Formula] = {
    "reduce": _reduce,
    "reduce_mean": _reduce_mean,
    "arg_max": lambda call, operands: np.argmax(operands["src"], call.attrs["axis"]),
    "arg_min": lambda call, operands: np.argmin(operands["src"], call.attrs["axis"]),
    "softmax": lambda call, operands: np.exp(_log_softmax(call, operands)),
    "log_softmax": _log_softmax,
    "l2_normalize": _l2_normalize,
    "batch_norm": on_images(_batch_norm),
    "instance_norm": on_images(_instance_norm),
}
