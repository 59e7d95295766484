"""Unrolls ONNX's recurrent layers over a sequence of fixed length."""

from opmatrix.rewriting.builder import Builder
from opmatrix.rewriting.rewrite import rewrite
from opmatrix.rewriting.values import Node, Value, require

_ACTIVATIONS = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}


@rewrite("Unrolled it into products, one step after the other", "RNN GRU LSTM")
def unrolled(b: Builder, node: Node) -> list[Value]:
    attrs, direction = node.attrs, node.attrs.get("direction", "forward")
    require(node.x.dtype in ("float32", "float64") and not any(map(attrs.get, ("layout", "clip", "input_forget"))))
    require(not b.operand(node, "sequence_lens") and not b.operand(node, "P"))
    backwards = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[direction]
    usual = _ACTIVATIONS[node.op] * len(backwards)
    require(attrs.get("activations", usual)[: len(usual)] == usual)
    b.rounds(node.y)
    ways = [_one_way(b, node, way, is_backwards) for way, is_backwards in enumerate(backwards)]
    joined = zip((1, 0, 0), *ways, strict=False)
    return [b.concat(parts, axis) for _, (axis, *parts) in zip(node.outputs, joined, strict=False)]


def _one_way(b: Builder, node: Node, way: int, is_backwards: bool) -> list[Value]:
    """All the hidden states, and then the last states, each with an axis for the way."""

    def own(name: str) -> Value | None:
        given = b.operand(node, name)
        return given and b.reshape(b.slice(given, {0: range(way, way + 1)}), given.shape[1:])

    def product(x: Value, weights: Value, bias: Value | None) -> Value:
        y = b.emit("MatMul", [x, weights], x.shaped((*x.shape[:-1], weights.shape[1])))
        return b.apply("Add", y, bias) if bias else y

    def gate(x: Value, place: int) -> Value:
        return b.slice(x, {x.rank - 1: range(place * hidden, (place + 1) * hidden)})

    weights, recurrent = (b.transpose(each, [1, 0]) for name in "WR" if (each := own(name)))
    (steps, batch, _), (hidden, width), biases = node.x.shape, recurrent.shape, own("B")
    given_bias, bias = (biases and b.slice(biases, {0: range(at, at + width)}) for at in (0, width))
    h, c = (own(name) or b.filled(node.x, (batch, hidden), 0) for name in ("initial_h", "initial_c"))
    projected, states = product(node.x, weights, given_bias), {}
    for step in range(steps)[:: -1 if is_backwards else 1]:
        x, again = (
            b.reshape(b.slice(projected, {0: range(step, step + 1)}), (batch, width)),
            product(h, recurrent, bias),
        )
        total = b.apply("Add", x, again)
        if node.op == "RNN":
            h = b.apply("Tanh", total)
        elif node.op == "LSTM":
            taken, shown, kept = (b.apply("Sigmoid", gate(total, at)) for at in range(3))
            c = b.apply("Add", b.apply("Mul", kept, c), b.apply("Mul", taken, b.apply("Tanh", gate(total, 3))))
            h = b.apply("Mul", shown, b.apply("Tanh", c))
        else:
            kept, reset = (b.apply("Sigmoid", gate(total, at)) for at in range(2))
            if node.attrs.get("linear_before_reset"):
                recalled = b.apply("Mul", reset, gate(again, 2))
            else:
                recalled = product(b.apply("Mul", reset, h), gate(recurrent, 2), bias and gate(bias, 2))
            new = b.apply("Tanh", b.apply("Add", gate(x, 2), recalled))
            h = b.apply("Add", new, b.apply("Mul", kept, b.apply("Sub", h, new)))
        states[step] = b.reshape(h, (1, 1, batch, hidden))
    every = b.concat([states[step] for step in range(steps)], 0)
    return [every, *(b.reshape(each, (1, batch, hidden)) for each in (h, c))]
