"""What onnxruntime's optimizer makes of several nodes. Each is lowered as those were, and fused again later."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from opmatrix.compiler.builder import Builder, Lowering, Operands, no_mapping
from opmatrix.compiler.elementwise_nodes import ONNX_ELEMENTWISE
from opmatrix.compiler.from_onnx import arithmetic, normalization, windows
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.elementwise import cast, chained, compare, gelu, scaled
from opmatrix.compiler.lowering.indexing import iota
from opmatrix.compiler.operation import Value

# Each activation's lowering, and the attributes that its parameters stand for.
_ACTIVATIONS: dict[str, tuple[Lowering, Sequence[str]]] = {
    **{name: (ONNX_ELEMENTWISE[name], ["alpha"]) for name in ("LeakyRelu", "Elu")},
    **{name: (ONNX_ELEMENTWISE[name], []) for name in ("Relu", "Tanh", "Sigmoid", "Softplus", "HardSwish")},
    "Clip": (arithmetic.clip, ["min", "max"]),
    "HardSigmoid": (arithmetic.hard_sigmoid, ["alpha", "beta"]),
    "Selu": (arithmetic.selu, ["alpha", "gamma"]),
    "Softsign": (arithmetic.softsign, []),
    "ThresholdedRelu": (arithmetic.thresholded_relu, ["alpha"]),
}


def bias_gelu(approximate: bool, b: Builder, n: Operands) -> Value:
    return gelu(b, _sum(b, *n.inputs), approximate)


def quick_gelu(b: Builder, n: Operands) -> Value:
    return arithmetic.swish(b, replace(n, attrs={"alpha": 1.702, **n.attrs}))


def skip_norm(op: str, b: Builder, n: Operands) -> list[Value]:
    """The last output is the sum that is normalized."""
    vectors, bias = (n.inputs[2:4], n.optional(4)) if op == "layer_norm" else (n.inputs[2:3], n.optional(3))
    total = _sum(b, n[0], bias, n[1])
    norm = replace(n, inputs=[total, *vectors], attrs={"epsilon": n.attrs.get("epsilon", 1e-12)})
    if op == "layer_norm":
        return [*normalization.layer_normalization(b, norm), total]
    dst, *inverse = normalization.rms_normalization(b, norm)
    return [dst, *(movement.expand(b, b.constant(0, "F32"), each.shape) for each in inverse), *inverse, total]


def embed_layer_normalization(b: Builder, n: Operands) -> list[Value]:
    """The second output counts the tokens of each batch that its mask keeps."""
    batch, length = n[0].shape
    lookups = [(n[2], n[0]), (n[3], n.optional(8) or iota(b, length)), (n.optional(4), n.optional(1))]
    total = _sum(b, *(movement.gather(b, table, ids, 0) for table, ids in lookups if table and ids))
    dst = b.emit("layer_norm", total, n[5], n[6], epsilon=n.attrs.get("epsilon", 1e-12))
    if not n.optional(7):
        return [dst, movement.expand(b, b.constant(0, "S32"), [batch]), total]
    return [dst, reductions.reduce(b, "sum", cast(b, compare(b, "equal", n[7], 1), "S32"), [1], False), total]


def fused_matmul(b: Builder, n: Operands) -> Value:
    left, right = (
        movement.permute(b, each, (*range(1, each.rank - 1), 0, -1)) if n.attrs.get(f"transBatch{name}") else each
        for name, each in zip("AB", (n[0], n[1]), strict=True)
    )
    flags = (
        bool(n.attrs.get(f"trans{name}")) and each.rank > 1 for name, each in zip("AB", (left, right), strict=True)
    )
    # A factor that shrinks is applied before the product, and one that grows after it.
    alpha = n.attrs.get("alpha", 1.0)
    before, after = (alpha, 1) if abs(alpha) < 1 else (1, alpha)
    return scaled(b, reductions.matmul(b, scaled(b, left, before), right, *flags), after)


def fused_conv(b: Builder, n: Operands) -> Value:
    names = _ACTIVATIONS.get(n.attrs.get("activation", ""), (None, ()))[1]
    attrs = dict(zip(names, n.attrs.get("activation_params", ()), strict=False))
    return _activated(b, n, _sum(b, windows.conv(b, n), n.optional(3)), attrs)


def fused_gemm(b: Builder, n: Operands) -> Value:
    attrs = {name.removeprefix("activation_"): each for name, each in n.attrs.items() if name.startswith("activation_")}
    return _activated(b, n, arithmetic.gemm(b, n), attrs)


def _activated(b: Builder, n: Operands, src: Value, attrs: Mapping[str, Any]) -> Value:
    if not (name := n.attrs.get("activation")):
        return src
    if name not in _ACTIVATIONS:
        raise no_mapping(f"the fused activation {name[:200]}")
    dst = _ACTIVATIONS[name][0](b, Operands([src], attrs, 1))
    return dst if isinstance(dst, Value) else dst[0]


def _sum(b: Builder, *values: Value | None) -> Value:
    return chained(b, "add", [each for each in values if each])
