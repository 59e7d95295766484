"""ONNX's element-wise operators and matrix products."""

import math

from onnx import TensorProto

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.lowering import elementwise, movement, reductions
from opmatrix.compiler.lowering.elementwise import activate, apply, cast, compare, in_f32, scaled, select, widened
from opmatrix.compiler.operation import FLOATS, Value, type_name
from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.formats.onnx_file import type_of


def power(b: Builder, n: Operands) -> Value:
    """The exponent may be of another type than the base, so both go to one that holds them."""
    base, exponent = n[0], n[1]
    if (number := b.scalar(exponent)) == 2 and exponent.rank <= base.rank:
        return activate(b, base, "square")
    if base.dtype not in FLOATS and exponent.dtype in FLOATS and (number is None or number < 0 or number % 1):
        raise no_mapping(f"a power of {base.dtype} with an exponent of {exponent.dtype}")
    common = base.dtype if base.dtype in (exponent.dtype, "float64") else "F32" if base.dtype in FLOATS else "S64"
    return cast(b, apply(b, "pow", cast(b, base, common), cast(b, exponent, common)), base.dtype)


def convert(b: Builder, n: Operands) -> Value:
    """Cast and CastLike. The first operator set names the type instead of numbering it."""
    to = n.attrs.get("to")
    to = TensorProto.DataType.Value(to) if isinstance(to, str) else to
    if to == TensorProto.BOOL:
        return compare(b, "not_equal", n[0], 0)
    dtype = n[1].dtype if to is None else type_name(type_of(to))
    if dtype not in (*NUMPY_TYPES, "float64") or n[0].dtype == "string":
        raise no_mapping(f"a cast from {n[0].dtype} to {dtype}")
    return cast(b, n[0], dtype)


def clip(b: Builder, n: Operands) -> Value:
    return elementwise.clip(b, n[0], n.attrs.get("min", n.optional(1)), n.attrs.get("max", n.optional(2)))


def prelu(b: Builder, n: Operands) -> Value:
    """Before operator set 7, a vector of slopes lies along the channels."""
    src, slope = n[0], n[1]
    if n.opset < 7 and slope.rank == 1 and slope.shape == src.shape[1:2]:
        slope = slope.viewed((*slope.shape, *[1] * (src.rank - 2)))
    return b.emit("prelu", src, slope)


@in_f32
def hard_sigmoid(b: Builder, n: Operands) -> Value:
    line = apply(b, "add", scaled(b, n[0], n.attrs.get("alpha", 0.2)), n.attrs.get("beta", 0.5))
    return elementwise.clip(b, line, 0, 1)


@in_f32
def selu(b: Builder, n: Operands) -> Value:
    alpha, gamma = n.attrs.get("alpha", 1.6732632423543772), n.attrs.get("gamma", 1.0507009873554805)
    return scaled(b, activate(b, n[0], "elu", alpha=alpha), gamma)


def celu(b: Builder, n: Operands) -> Value:
    alpha = n.attrs.get("alpha", 1.0)
    if alpha <= 0:
        raise no_mapping(f"Celu with an alpha of {alpha}")
    if alpha == 1:
        return activate(b, n[0], "elu", alpha=1.0)
    src = widened(b, n[0])
    below = activate(b, apply(b, "div", src, alpha), "elu", alpha=alpha)
    return cast(b, select(b, compare(b, "greater", src, 0), src, below), n[0].dtype)


@in_f32
def mish(b: Builder, n: Operands) -> Value:
    return apply(b, "mul", n[0], activate(b, activate(b, n[0], "soft_relu"), "tanh"))


@in_f32
def softsign(b: Builder, n: Operands) -> Value:
    return apply(b, "div", n[0], apply(b, "add", b.emit("abs", n[0]), 1))


@in_f32
def swish(b: Builder, n: Operands) -> Value:
    return apply(b, "mul", n[0], activate(b, scaled(b, n[0], n.attrs.get("alpha", 1.0)), "logistic"))


@in_f32
def thresholded_relu(b: Builder, n: Operands) -> Value:
    return select(b, compare(b, "greater", n[0], n.attrs.get("alpha", 1.0)), n[0], 0)


def is_inf(b: Builder, n: Operands) -> Value:
    signs = [sign for sign, name in ((1, "positive"), (-1, "negative")) if n.attrs.get(f"detect_{name}", 1)]
    src = b.emit("abs", n[0]) if len(signs) == 2 else n[0]
    return compare(b, "equal", src, signs[0] * math.inf if signs else math.nan)


def gemm(b: Builder, n: Operands) -> Value:
    left, right, alpha, beta = n[0], n[1], n.attrs.get("alpha", 1.0), n.attrs.get("beta", 1.0)
    if right.rank != 2:
        raise ValueError(f"B has rank {right.rank}")
    transpose0, transpose1 = bool(n.attrs.get("transA")) and left.rank > 1, bool(n.attrs.get("transB"))
    offsets, filters = n.optional(2) if beta else None, right.shape[0 if transpose1 else 1]
    is_bias = offsets and offsets.tensor.size == filters and offsets.shape[-1:] == (filters,) and not transpose0
    if alpha != 1 or (offsets and not (is_bias and beta == 1)):
        left, right, offsets = widened(b, left), widened(b, right), offsets and scaled(b, widened(b, offsets), beta)
    # A factor that shrinks is applied before the product, and one that grows after it.
    if abs(alpha) < 1:
        right, alpha = scaled(b, right, alpha), 1
    if offsets and is_bias and alpha == 1:
        weights = right if transpose1 else movement.permute(b, right, (1, 0))
        return cast(b, reductions.fully_connected(b, left, weights, offsets.viewed((filters,))), n[0].dtype)
    dst = scaled(b, reductions.matmul(b, left, right, transpose0, transpose1), alpha)
    return cast(b, apply(b, "add", dst, offsets) if offsets else dst, n[0].dtype)
