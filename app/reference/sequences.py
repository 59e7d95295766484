"""Operators that follow an axis in order."""

from collections.abc import Callable

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.reference.elementwise import ACTIVATIONS
from opmatrix.reference.numbers import Formula, Operands
from opmatrix.validation.tensor import Call

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    **ACTIVATIONS,
    "hard_sigmoid": lambda x: np.clip(0.2 * x + 0.5, 0, 1),
}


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


def _recurrent(call: Call, operands: Operands) -> Array:
    attrs, (state, *cells), recurrence = call.attrs, operands["state"], operands["recurrence"]
    units, states = len(recurrence), []
    bias = operands.get("bias", np.zeros(recurrence.shape[1]))
    peepholes = operands["peepholes"].reshape(3, units) if "peepholes" in operands else None

    def within(name: str, values: Array) -> Array:
        return values if attrs[name] is None else np.clip(values, -attrs[name], attrs[name])

    def gate(at: int, kind: str = "gate", reads: Array | float = 1, scale: Array | float = 1) -> Array:
        own = slice(at * units, (at + 1) * units)
        total = step[:, own] + scale * (reads * state @ recurrence[:, own] + bias[own])
        if peepholes is not None and kind == "gate":
            total += peepholes[at] * cells[0]
        return _ACTIVATIONS[attrs[f"{kind}_activation"]](within("clip", total))

    for step in operands["src"]:  # noqa: B007
        if attrs["cell"] == "lstm":
            cells = [within("cell_clip", gate(2) * cells[0] + gate(0) * gate(3, "cell"))]
            state = gate(1) * _ACTIVATIONS[attrs["output_activation"]](cells[0])
        elif attrs["cell"] == "plain":
            state = gate(0, "cell")
        else:
            fresh = gate(2, "cell", reads=gate(1)) if attrs["cell"] == "gru" else gate(2, "cell", scale=gate(1))
            state = (1 - gate(0)) * fresh + gate(0) * state
        states.append([state, *cells])
    return np.swapaxes(states, 0, 1)


FORMULAS: dict[str, Formula] = {"recurrent": _recurrent, "cumulative": _cumulative, "arg_top_k": _arg_top_k}
