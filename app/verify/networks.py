"""Seeded graphs of many steps. They hold what no single call does: chains, reused buffers and work done at load."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec
import onnx
from numpy.random import Generator

from opmatrix.compiler.pipeline import compile_model
from opmatrix.compiler.steps import Graph, Step
from opmatrix.formats.arrays import Array
from opmatrix.probe.values.patterns import Values, among
from opmatrix.validation.tensor import Tensor, flat_items
from opmatrix.validation.validator import builtin_validator


class Network:
    """Collects steps. Each method that makes a value gives its name."""

    def __init__(self, rng: Generator, **inputs: Tensor) -> None:
        self.rng, self._inputs, self._tensors = rng, inputs, dict(inputs)
        self._steps: list[Step] = []
        self._constants: dict[str, Array] = {}

    def constant(self, tensor: Tensor, values: Values | None = None) -> str:
        self._tensors[name := f"constant{len(self._constants)}"] = tensor
        self._constants[name] = (values or Values()).draw(self.rng, tensor)
        return name

    def add(
        self, op: str, inputs: Mapping[str, str | list[str]], dst: Mapping[str, Any] | None = None, **attrs: Any
    ) -> str:
        operands = {
            name: [self._tensors[each] for each in value] if isinstance(value, list) else self._tensors[value]
            for name, value in inputs.items()
        }
        config = {"op": op, "inputs": operands, "attrs": attrs, "outputs": {"dst": dst} if dst else None}
        call, _ = builtin_validator().accept(msgspec.to_builtins(config))
        self._tensors[name := f"{op}{len(self._steps)}"] = call.outputs["dst"]
        self._steps.append(Step(call, dict(flat_items(inputs)) | {"dst": name}))
        return name

    def graph(self, *outputs: str) -> Graph:
        return Graph(tuple(self._steps), self._constants, self._inputs, {name: self._tensors[name] for name in outputs})


def _quantized(rng: Generator) -> Graph:
    """Two branches, a link of several turns, a depth cut into parts, and a launch too large to be a link."""

    def steps_of(scale: float, zero_point: int = 101) -> dict[str, Any]:
        return {"dtype": "QASYMM8", "scale": scale, "zero_point": zero_point}

    def weights(*shape: int) -> str:
        return net.constant(Tensor("QASYMM8", shape, 0.002, 128))

    net = Network(rng, x=Tensor("QASYMM8", (1, 30, 30, 6), 0.02, 101))
    first = net.add("conv2d", {"src": "x", "weights": weights(10, 3, 3, 6)}, steps_of(0.05))
    filtered = {"src": first, "weights": weights(3, 3, 10)}
    left = net.add("depthwise_conv2d", filtered, steps_of(0.02), dilation=[2, 2], padding=[2] * 4)
    right = net.add("pool2d", {"src": first}, kind="max", window=[3, 3], padding=[1] * 4)
    both = net.add("stack", {"src": [left, right]}, steps_of(0.06), axis=4)
    many = net.add("tile", {"src": both}, multiples=[160, 1, 1, 1, 1])
    mean = net.add("reduce_mean", {"src": many}, steps_of(0.06), axes=[0])
    flat = net.add("reshape", {"src": mean}, shape=[1, -1])
    logits = net.add("fully_connected", {"src": flat, "weights": weights(5, 28 * 28 * 20)}, steps_of(1.0))
    doubled = net.add("add", {"src0": logits, "src1": logits}, steps_of(2.0))
    return net.graph(net.add("softmax", {"src": doubled}, steps_of(1 / 256, 0), beta=0.02))


def _floats(rng: Generator) -> Graph:
    """Weights that steps compute at load, a residual branch, and products of two computed values."""
    net = Network(rng, x=Tensor("F16", (2, 9, 7, 16)))
    stored = net.constant(Tensor("F16", (16, 16, 3, 3)), Values(gain=0.03))
    weights, bias = net.add("permute", {"src": stored}, perm=[0, 2, 3, 1]), net.constant(Tensor("F16", (16,)))
    large = net.add("resize", {"src": "x"}, size=[18, 14], method="bilinear")
    padded = net.add("pad", {"src": large}, padding=[[0, 0], [1, 1], [1, 1], [0, 0]], mode="reflect")
    filtered = net.add("conv2d", {"src": padded, "weights": weights, "bias": bias})
    joined = net.add("concatenate", {"src": [net.add("add", {"src0": filtered, "src1": large}), large]}, axis=3)
    tokens = net.add("reshape", {"src": joined}, shape=[2, -1, 32])
    indices = net.constant(Tensor("S32", (40,)), Values(among(*range(0, 252, 5))))
    queries = net.add("gather", {"src": tokens, "indices": indices}, axis=1)
    scores = net.add("matmul", {"src0": queries, "src1": tokens}, transpose1=True)
    shares = net.add("softmax", {"src": scores}, beta=0.01)
    return net.graph(net.add("matmul", {"src0": shares, "src1": tokens}), filtered)


def _tangled(rng: Generator) -> Graph:
    """Each step reads any two earlier values, so that many run side by side, and buffers pass from hand to hand."""
    net, names = Network(rng, row=Tensor("F32", (1, 257)), block=Tensor("F32", (131, 257))), ["row", "block"]
    unread = {*names}
    for _ in range(48):
        left, right = map(str, rng.choice(names, 2, replace=False))
        names.append(net.add(str(rng.choice(["add", "sub"])), {"src0": left, "src1": right}))
        unread = unread - {left, right} | {names[-1]}
    return net.graph(*sorted(unread))


_LAYER = """<ir_version: 10, opset_import: ["": 21]>
layer (float16[1, TOKENS, 64] x, float16[TOKENS] mask) => (float16[1, TOKENS, 64] y)
<int64[3] sizes = {64, 64, 64}, int64[4] heads = {1, -1, 2, 32}, int64[3] joined = {1, -1, 64}> {
    normal = LayerNormalization(x, gamma, beta)  all = MatMul(normal, projection)  q, k, v = Split<axis = 2>(all, sizes)
    q1 = Reshape(q, heads)  q2 = Transpose<perm = [0, 2, 1, 3]>(q1)
    k1 = Reshape(k, heads)  k2 = Transpose<perm = [0, 2, 3, 1]>(k1)
    v1 = Reshape(v, heads)  v2 = Transpose<perm = [0, 2, 1, 3]>(v1)
    scores = MatMul(q2, k2)  masked = Add(scores, mask)  shares = Softmax(masked)  mixed = MatMul(shares, v2)
    m1 = Transpose<perm = [0, 2, 1, 3]>(mixed)  m2 = Reshape(m1, joined)
    hidden = MatMul(m2, weights)  bent = Gelu(hidden)  scaled = Mul(bent, gamma)  y = Add(scaled, x)
}"""


def _transformer(tokens: int, rng: Generator) -> Graph:
    """What only the compiler makes: views, and the tail of a product."""
    model = onnx.parser.parse_model(_LAYER.replace("TOKENS", str(tokens)))
    for name, shape in {"gamma": [64], "beta": [64], "projection": [64, 192], "weights": [64, 64]}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.uniform(-0.4, 0.4, shape).astype("f2"), name))
    graph = compile_model(model.SerializeToString(), builtin_validator())
    return graph.giving(graph.outputs)


NETWORKS: dict[str, Callable[[Generator], Graph]] = {
    "quantized": _quantized,
    "floats": _floats,
    "tangled": _tangled,
    "one token": partial(_transformer, 1),
    "tokens": partial(_transformer, 77),
}
