"""Operators that follow an axis in order."""

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.reference.numbers import Formula, Operands
from opmatrix.validation.tensor import Call


def _cumulative(call: Call, operands: Operands) -> Array:
    step, combine = -1 if call.attrs["reverse"] else 1, np.add if call.attrs["kind"] == "sum" else np.multiply
    terms = np.moveaxis(operands["src"], call.attrs["axis"], 0)[::step]
    if call.attrs["exclusive"]:
        terms = np.concatenate([np.full_like(terms[:1], combine.identity), terms[:-1]])
    return np.moveaxis(combine.accumulate(terms, dtype=terms.dtype)[::step], 0, call.attrs["axis"])


def _arg_top_k(call: Call, operands: Operands) -> Array:
    src, axis = operands["src"], call.attrs["axis"]
    if call.attrs["order"] == "ascending":
        order = np.argsort(src, axis, stable=True)
    else:
        order = src.shape[axis] - 1 - np.flip(np.argsort(np.flip(src, axis), axis, stable=True), axis)
    return np.take(order, range(call.attrs["k"]), axis)


FORMULAS: dict[str, Formula] = {"cumulative": _cumulative, "arg_top_k": _arg_top_k}
