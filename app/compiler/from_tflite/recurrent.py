"""TFLite's recurrent layers over whole sequences. Their state starts from zeros at each run."""

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering.elementwise import fused_activation
from opmatrix.compiler.lowering.movement import concatenate, permute
from opmatrix.compiler.lowering.recurrence import Cell, states
from opmatrix.compiler.operation import Value

# The inputs that hold each operator's state.
STATES = {"UNIDIRECTIONAL_SEQUENCE_LSTM": (18, 19), "UNIDIRECTIONAL_SEQUENCE_RNN": (4,)}


def lstm(b: Builder, n: Operands) -> Value:
    """Weights and biases are in the order input, forget, cell, output; peepholes lack the third."""
    if n.optional(16) or any(n.inputs[20:]) or n.attrs.get("diagonal_recurrent_tensors"):
        raise no_mapping("an LSTM with a projection, layer normalization or diagonal weights")

    def stacked(first: int, *later: int) -> Value:
        # An input gate that is 1 less the forget gate is the same function of the negated sum.
        admit = n[first] if n.optional(1) else b.emit("neg", n[first + 1])
        return concatenate(b, [admit, *(n[first + each] for each in later)], 0)

    function, limit = _activation(n), n.attrs.get("cell_clip", 0)
    attrs = {"cell": "lstm", "cell_activation": function, "output_activation": function}
    attrs |= {"cell_clip": limit} if limit > 0 else {}
    weights, recurrence, bias = (stacked(first, 3, 1, 2) for first in (1, 5, 12))
    return _layer(b, n, Cell(weights, recurrence, bias, None, n.optional(10) and stacked(9, 2, 1), attrs), 18, 19)


def rnn(b: Builder, n: Operands) -> Value:
    return _layer(b, n, Cell(n[1], n[2], n[3], None, None, {"cell": "plain", "cell_activation": _activation(n)}), 4)


def _activation(n: Operands) -> str:
    if (function := fused_activation(n)) not in ("tanh", "relu"):
        raise no_mapping(f"a recurrent cell with the activation {function}")
    return function


def _layer(b: Builder, n: Operands, cell: Cell, *state: int) -> Value:
    if any(each and each.dtype != "F32" for each in (n[0], cell.weights, cell.bias)):
        raise no_mapping("a recurrent layer in integers")

    def steps_first(src: Value) -> Value:
        return src if n.attrs.get("time_major") else permute(b, src, (1, 0, 2))

    return steps_first(states(b, steps_first(n[0]), cell, [*map(n.optional, state)])[0])
