"""ONNX's reductions, and the operators that normalize by one."""

from collections.abc import Sequence
from math import prod

import numpy as np

from opmatrix.matrix.attributes import FLOAT32_MAX
from opmatrix.models.builder import Builder, Operands, no_mapping
from opmatrix.models.lowering import movement, reductions
from opmatrix.models.lowering.elementwise import activate, binary, cast, clip, compare, magnitude, scaled, select
from opmatrix.models.operation import FLOATS, Value
from opmatrix.validation.tensor import FLOAT32_LEAST_NORMAL


def reduce(kind: str, b: Builder, n: Operands) -> Value:
    src, keep_dims, given = n[0], bool(n.attrs.get("keepdims", 1)), n.optional(1)
    axes = b.ints(given, "axes") if given and given.tensor.size else n.attrs.get("axes", [])
    axes = axes or ([] if n.attrs.get("noop_with_empty_axes") else range(src.rank))
    if kind == "l1":
        return reductions.reduce(b, "sum", magnitude(b, src), axes, keep_dims)
    if kind not in ("l2", "log_sum", "log_sum_exp"):
        return reductions.reduce(b, kind, src, axes, keep_dims)
    # A sum may be too large for F16 where its root or logarithm is not.
    wide = cast(b, src, "F32") if src.dtype in FLOATS else src
    return cast(b, _of_sum(b, kind, wide, axes, keep_dims), src.dtype)


def _of_sum(b: Builder, kind: str, src: Value, axes: Sequence[int], keep_dims: bool) -> Value:
    if kind == "l2":
        return activate(b, reductions.reduce(b, "sum_square", src, axes, keep_dims), "sqrt")
    if kind == "log_sum":
        return b.emit("log", reductions.reduce(b, "sum", src, axes, keep_dims))
    peak = clip(b, reductions.reduce(b, "max", src, axes, True), -FLOAT32_MAX, FLOAT32_MAX)
    total = _of_sum(b, "log_sum", b.emit("exp", binary(b, "sub", src, peak)), axes, keep_dims)
    return binary(b, "add", total, peak.viewed(total.shape))


def arg_extremum(op: str, b: Builder, n: Operands) -> Value:
    src, axis = n[0], movement.position(n.attrs.get("axis", 0), n[0].rank)
    if n.attrs.get("select_last_index"):
        from_end = reductions.arg_extremum(b, op, movement.reverse(b, src, [axis]), axis, "S64")
        dst = binary(b, "sub", src.shape[axis] - 1, from_end)
    else:
        dst = reductions.arg_extremum(b, op, src, axis, "S64")
    return dst.viewed((*dst.shape[:axis], 1, *dst.shape[axis:])) if n.attrs.get("keepdims", 1) else dst


def softmax(op: str, b: Builder, n: Operands) -> Value:
    """Before operator set 13, all axes from `axis` on are normalized as one."""
    src = n[0]
    axis = movement.position(n.attrs.get("axis", min(1, src.rank - 1) if n.opset < 13 else -1), src.rank)
    flat = src.viewed((*src.shape[:axis], prod(src.shape[axis:]))) if n.opset < 13 else src
    return b.emit(op, flat, axis=axis).viewed(src.shape)


def lp_normalization(b: Builder, n: Operands) -> Value:
    src, axis, p = n[0], n.attrs.get("axis", -1), n.attrs.get("p", 2)
    if p == 2:
        return b.emit("l2_normalize", src, axis=axis, epsilon=FLOAT32_LEAST_NORMAL)
    if p != 1:
        raise ValueError(f"its p is {p}")
    norm = reductions.reduce(b, "sum", b.emit("abs", src), [axis], True)
    return binary(b, "div", src, select(b, compare(b, "equal", norm, 0), 1, norm))


def batch_normalization(b: Builder, n: Operands) -> list[Value]:
    if n.attrs.get("spatial") == 0 or (n.output_count > 1 and n.opset < 14):
        raise no_mapping("BatchNormalization with statistics of each element, or with those saved for training")
    src, (gamma, beta, mean, variance) = _channels(n[0]), (cast(b, n[place], n[0].dtype) for place in range(1, 5))
    running = []
    if n.attrs.get("training_mode"):
        momentum, given = n.attrs.get("momentum", 0.9), (mean, variance)
        _, mean, variance = _moments(b, src, (0, 2, 3))
        mean, variance = mean.viewed(gamma.shape), variance.viewed(gamma.shape)
        running = [
            cast(b, binary(b, "add", scaled(b, old, momentum), scaled(b, new, 1 - momentum)), n[3].dtype)
            for old, new in zip(given, (mean, variance), strict=True)
        ]
    dst = b.emit("batch_norm", src, mean, variance, beta, gamma, layout="NCHW", epsilon=_epsilon(n))
    return [dst.viewed(n[0].shape), *running]


def instance_normalization(b: Builder, n: Operands) -> Value:
    src = _channels(n[0])
    uniform = [np.unique(b.data(each, "a scale")).tolist() for each in (n[1], n[2]) if each.constant]
    if [len(each) for each in uniform] == [1, 1]:
        attrs = {"gamma": float(uniform[0][0]), "beta": float(uniform[1][0]), "epsilon": _epsilon(n)}
        return b.emit("instance_norm", src, layout="NCHW", **attrs).viewed(n[0].shape)
    return _per_channel(b, n, b.emit("instance_norm", src, layout="NCHW", epsilon=_epsilon(n)))


def group_normalization(b: Builder, n: Operands) -> Value:
    batch, groups = n[0].shape[0], n.attrs["num_groups"]
    src = n[0].viewed((batch, groups, 1, prod(n[0].shape[1:]) // groups))
    dst = b.emit("instance_norm", src, layout="NCHW", epsilon=_epsilon(n))
    return _per_channel(b, n, dst.viewed(_channels(n[0]).shape))


def layer_normalization(b: Builder, n: Operands) -> list[Value]:
    centred, mean, variance = _moments(b, cast(b, n[0], "F32"), _trailing_axes(n))
    inverse = b.emit("rsqrt", binary(b, "add", variance, _epsilon(n)))
    dst = binary(b, "mul", cast(b, binary(b, "mul", centred, inverse), n[0].dtype), n[1])
    return [binary(b, "add", dst, n[2]) if n.optional(2) else dst, mean, inverse]


def rms_normalization(b: Builder, n: Operands) -> Value:
    src = cast(b, n[0], "F32")
    mean = reductions.reduce(b, "mean", activate(b, src, "square"), _trailing_axes(n), True)
    dst = binary(b, "mul", src, b.emit("rsqrt", binary(b, "add", mean, _epsilon(n))))
    return binary(b, "mul", cast(b, dst, n[1].dtype), n[1])


def _epsilon(n: Operands) -> float:
    return float(n.attrs.get("epsilon", 1e-5))


def _trailing_axes(n: Operands) -> range:
    return range(movement.position(n.attrs.get("axis", -1), n[0].rank), n[0].rank)


def _channels(src: Value) -> Value:
    """Any tensor with channels second, as an image."""
    return src if src.rank == 4 else src.viewed((src.shape[0], prod(src.shape[1:2]), 1, prod(src.shape[2:])))


def _per_channel(b: Builder, n: Operands, image: Value) -> Value:
    gamma, beta = (n[place].viewed((image.shape[1], 1, 1)) for place in (1, 2))
    return binary(b, "add", binary(b, "mul", image, gamma), beta).viewed(n[0].shape)


def _moments(b: Builder, src: Value, axes: Sequence[int]) -> tuple[Value, Value, Value]:
    """The values less their mean, the mean, and the variance."""
    mean = reductions.reduce(b, "mean", src, axes, True)
    centred = binary(b, "sub", src, mean)
    return centred, mean, reductions.reduce(b, "mean", activate(b, centred, "square"), axes, True)
