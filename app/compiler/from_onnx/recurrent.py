"""ONNX's LSTM, GRU and RNN."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import movement
from opmatrix.compiler.lowering.elementwise import apply, cast, compare, select, widened
from opmatrix.compiler.lowering.indexing import iota, reverse_sequences, tuples
from opmatrix.compiler.lowering.recurrence import Cell, states
from opmatrix.compiler.operation import Value

_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}
# What each of a cell's `activations` is to the operator, and the usual ones.
_ACTIVATIONS = {
    "lstm": {"gate_activation": "Sigmoid", "cell_activation": "Tanh", "output_activation": "Tanh"},
    "gru": {"gate_activation": "Sigmoid", "cell_activation": "Tanh"},
    "plain": {"cell_activation": "Tanh"},
}
_FUNCTIONS = {"sigmoid": "logistic", "hardsigmoid": "hard_sigmoid"}


def layer(kind: str, b: Builder, n: Operands) -> list[Value]:
    dtype, batch_first = n[0].dtype, n.attrs.get("layout")
    inputs = [each and widened(b, each) for each in n.inputs]
    for at in (0, 5, 6) if batch_first else ():
        if n.optional(at):
            inputs[at] = movement.permute(b, widened(b, n[at]), (1, 0, 2))
    n, directions = replace(n, inputs=inputs), _DIRECTIONS[n.attrs.get("direction", "forward")]
    if n[1].shape[0] != len(directions):
        raise ValueError(f"it has weights for {n[1].shape[0]} directions")
    each_way = [_one_way(kind, b, n, at, is_reversed) for at, is_reversed in enumerate(directions)]
    results = []
    for parts in zip(*each_way, strict=True):
        dst = b.emit("stack", *parts, axis=-3) if len(parts) > 1 else movement.unsqueeze(b, parts[0], [-3])
        if batch_first:
            dst = movement.permute(b, dst, (-2, *range(dst.rank - 2), -1))
        results.append(cast(b, dst, dtype))
    return results


def _one_way(kind: str, b: Builder, n: Operands, direction: int, is_reversed: bool) -> list[Value]:
    """The output at each step, then each part of the last state. What lies past a sequence's length is zeros."""

    def own(place: int) -> Value | None:
        given = n.optional(place)
        return given and movement.take_slices(b, given, {0: slice(direction, direction + 1)}).viewed(given.shape[1:])

    def in_order(src: Value) -> Value:
        if not is_reversed:
            return src
        return reverse_sequences(b, src, lengths, 0, 1) if lengths else movement.reverse(b, src, [0])

    (steps, batch, _), lengths, bias = n[0].shape, n.optional(4), own(3)
    if lengths and lengths.constant and {*b.data(lengths, "lengths").tolist()} == {steps}:
        lengths = None
    halves = movement.split(b, bias, 0, [bias.shape[0] // 2] * 2) if bias else [None, None]
    operands = [own(1), own(2), *halves, own(7)]
    if n.attrs.get("input_forget"):
        operands = [each and _coupled(b, each, n[2].shape[2]) for each in operands]
    cell = Cell(*operands, _attrs(kind, n, direction))  # type: ignore[arg-type, call-arg]
    parts = states(b, in_order(n[0]), cell, [own(5), own(6)] if kind == "lstm" else [own(5)])
    if not lengths:
        lasts = [movement.take_slices(b, each, {0: slice(-1, None)}).viewed(each.shape[1:]) for each in parts]
        return [in_order(parts[0]), *lasts]
    ends = cast(b, lengths, "S64")
    places, ends = tuples(b, [apply(b, "sub", ends, 1), iota(b, batch)], [batch]), ends.viewed((batch, 1))
    lasts = [select(b, compare(b, "greater", ends, 0), b.emit("gather_nd", each, places), 0) for each in parts]
    return [select(b, compare(b, "less", iota(b, steps, 0, 3), ends), in_order(parts[0]), 0), *lasts]


def _coupled(b: Builder, rows: Value, units: int) -> Value:
    """A forget gate that is 1 less the input gate is the same function of the negated sum."""
    admit, emit, _, *rest = movement.split(b, rows, 0, [units] * (rows.shape[0] // units))
    return movement.concatenate(b, [admit, emit, b.emit("neg", admit), *rest], 0)


def _attrs(kind: str, n: Operands, direction: int) -> dict[str, Any]:
    usual = _ACTIVATIONS[kind]
    names: Sequence[str] = n.attrs.get("activations", [*usual.values()] * 2)[direction * len(usual) :][: len(usual)]
    attrs = {role: _FUNCTIONS.get(name.lower(), name.lower()) for role, name in zip(usual, names, strict=True)}
    numbers = [(each, 0.2) for each in n.attrs.get("activation_alpha", ())]
    numbers += [(each, 0.5) for each in n.attrs.get("activation_beta", ())]
    for role, function in attrs.items():
        known = ("logistic", "hard_sigmoid") if role == "gate_activation" else ("tanh", "relu", "logistic")
        if function not in known or (function == "hard_sigmoid" and any(abs(x - y) > 1e-7 for x, y in numbers)):
            raise no_mapping(f"a recurrent cell with the activations {', '.join(names)[:200]}")
    cell = "gru_reset_after" if n.attrs.get("linear_before_reset") else kind
    return {"cell": cell, **attrs, **({"clip": n.attrs["clip"]} if "clip" in n.attrs else {})}
