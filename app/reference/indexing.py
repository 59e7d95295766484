"""Gathering and scattering by tensors of indices."""

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.reference.numbers import Formula, Operands
from opmatrix.validation.tensor import Call

_REDUCTIONS: dict[str, np.ufunc] = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}


def _index(call: Call, indices: Array) -> tuple[Array, ...]:
    """The NumPy index of what is read or updated."""
    if "axis" in call.attrs:
        index: list[Array] = list(np.indices(indices.shape, sparse=True))
        index[call.attrs["axis"]] = indices
        return tuple(index)
    batches = np.indices(indices.shape[:-1], sparse=True)[: call.attrs.get("batch_dims", 0)]
    return (*batches, *np.moveaxis(indices, -1, 0))


def _gather(call: Call, operands: Operands) -> Array:
    return np.asarray(operands["src"][_index(call, operands["indices"])])


def _scatter(call: Call, operands: Operands) -> Array:
    dst, index = operands["src"].copy(), _index(call, operands["indices"])
    if call.attrs["reduction"] != "none":
        _REDUCTIONS[call.attrs["reduction"]].at(dst, index, operands["updates"])
        return dst
    # NumPy does not promise which of the updates that meet stays.
    last = np.full(dst.shape, -1)
    np.maximum.at(last, index, np.arange(operands["updates"].size).reshape(operands["updates"].shape))
    dst[last >= 0] = operands["updates"].ravel()[last[last >= 0]]
    return dst


FORMULAS: dict[str, Formula] = {
    "gather_nd": _gather,
    "gather_elements": _gather,
    "scatter_nd": _scatter,
    "scatter_elements": _scatter,
}
