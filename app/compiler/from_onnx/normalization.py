"""ONNX's reductions, and the operators that normalize by one."""

import math
from collections.abc import Sequence
from math import prod

import numpy as np

from opmatrix.compiler.builder import Builder, Operands, no_mapping
from opmatrix.compiler.from_onnx.shapes import ints
from opmatrix.compiler.lowering import movement, reductions, windows
from opmatrix.compiler.lowering.elementwise import apply, cast, clip, compare, in_f32, scaled, select, widened
from opmatrix.compiler.operation import Value
from opmatrix.matrix.attributes import FLOAT32_MAX
from opmatrix.validation.tensor import FLOAT32_LEAST_NORMAL


def reduce(kind: str, b: Builder, n: Operands) -> Value:
    """Integers saturate, as onnxruntime's do."""
    src, axes = n[0], ints(b, n, 1, "axes")
    axes = movement.positions(axes or ([] if n.attrs.get("noop_with_empty_axes") else range(src.rank)), src.rank)
    keep_dims = bool(n.attrs.get("keepdims", 1))
    if kind == "l1":
        return reductions.reduce(b, "sum", b.emit("abs", src), axes, keep_dims)
    if kind == "l2":
        dst = reductions.norm(b, src, 2, axes)
    elif kind in ("log_sum", "log_sum_exp"):
        dst = cast(b, (_log_sum if kind == "log_sum" else _log_sum_exp)(b, widened(b, src), axes), src.dtype)
    else:
        return reductions.reduce(b, kind, src, axes, keep_dims)
    return dst.viewed([size for axis, size in enumerate(dst.shape) if keep_dims or axis not in axes])


def _log_sum(b: Builder, src: Value, axes: Sequence[int]) -> Value:
    """Where the sum overflows, the mean does not."""
    direct, of_mean = (b.emit("log", reductions.reduce(b, kind, src, axes, True)) for kind in ("sum", "mean"))
    indirect = apply(b, "add", of_mean, math.log(src.tensor.size // direct.tensor.size))
    return select(b, compare(b, "less", direct, math.inf), direct, indirect)


def _log_sum_exp(b: Builder, src: Value, axes: Sequence[int]) -> Value:
    peak = clip(b, reductions.reduce(b, "max", src, axes, True), -FLOAT32_MAX, FLOAT32_MAX)
    total = reductions.reduce(b, "sum", b.emit("exp", apply(b, "sub", src, peak)), axes, True)
    return apply(b, "add", b.emit("log", total), peak)


def arg_extremum(op: str, b: Builder, n: Operands) -> Value:
    src, axis = n[0], movement.position(n.attrs.get("axis", 0), n[0].rank)
    if n.attrs.get("select_last_index"):
        from_end = b.emit(op, movement.reverse(b, src, [axis]), dtype="S64", axis=axis)
        dst = apply(b, "sub", src.shape[axis] - 1, from_end)
    else:
        dst = b.emit(op, src, dtype="S64", axis=axis)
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
    # The mean of the magnitudes fits where their sum may not.
    real = widened(b, src)
    mean = reductions.reduce(b, "mean", b.emit("abs", real), [axis], True)
    shares = apply(b, "div", real, select(b, compare(b, "equal", mean, 0), 1, mean))
    return cast(b, apply(b, "div", shares, src.shape[axis]), src.dtype)


def batch_normalization(b: Builder, n: Operands) -> list[Value]:
    if n.attrs.get("spatial") == 0 or (n.output_count > 1 and n.opset < 14):
        raise no_mapping("BatchNormalization with statistics of each element, or with those saved for training")
    training, operands = n.attrs.get("training_mode"), [_channels(n[0]), n[1], n[2], n[3], n[4]]
    if training or len({each.dtype for each in operands}) > 1:
        operands = [widened(b, each) for each in operands]
    src, gamma, beta, mean, variance = operands
    if not training:
        dst = b.emit("batch_norm", src, mean, variance, beta, gamma, layout="NCHW", epsilon=_epsilon(n))
        return [cast(b, dst, n[0].dtype).viewed(n[0].shape)]
    rows = movement.permute(b, src, (1, 0, 2, 3))
    flat, momentum = rows.viewed((rows.shape[0], prod(rows.shape[1:]))), n.attrs.get("momentum", 0.9)
    standard = movement.permute(b, _standardized(b, n, flat).viewed(rows.shape), (1, 0, 2, 3))
    own_mean, deviation = (each.viewed(mean.shape) for each in _moments(b, flat, 0))
    updates = scaled(b, own_mean, 1 - momentum), apply(b, "mul", scaled(b, deviation, 1 - momentum), deviation)
    running = [
        apply(b, "add", scaled(b, old, momentum), new) for old, new in zip((mean, variance), updates, strict=True)
    ]
    dst = cast(b, _affine(b, standard, gamma, beta, "NCHW"), n[0].dtype)
    return [dst.viewed(n[0].shape), *(cast(b, each, n[3].dtype) for each in running)]


def instance_normalization(b: Builder, n: Operands) -> Value:
    uniform = [np.unique(b.data(each, "a scale")).tolist() for each in (n[1], n[2]) if each.constant]
    if [len(each) for each in uniform] != [1, 1]:
        return _per_channel(b, n)
    attrs = {"gamma": float(uniform[0][0]), "beta": float(uniform[1][0]), "epsilon": _epsilon(n)}
    return b.emit("instance_norm", _channels(n[0]), layout="NCHW", **attrs).viewed(n[0].shape)


@in_f32
def _per_channel(b: Builder, n: Operands) -> Value:
    standard = b.emit("instance_norm", _channels(n[0]), layout="NCHW", epsilon=_epsilon(n))
    return _affine(b, standard, n[1], n[2], "NCHW").viewed(n[0].shape)


@in_f32
def group_normalization(b: Builder, n: Operands) -> Value:
    """Before operator set 21, the scale and the bias have a value for each group, and not for each channel."""
    batch, groups = n[0].shape[0], n.attrs["num_groups"]
    grouped = n[0].viewed((batch, groups, 1, prod(n[0].shape[1:]) // groups))
    standard = b.emit("instance_norm", grouped, layout="NCHW", epsilon=_epsilon(n))
    per_group = n.opset < 21 and n[1].tensor.size == groups
    image = standard if per_group else standard.viewed(_channels(n[0]).shape)
    return _affine(b, image, n[1], n[2], "NCHW").viewed(n[0].shape)


def layer_normalization(b: Builder, n: Operands) -> list[Value]:
    results = [_row_norm("layer_norm", b, n)]
    if n.output_count > 1:
        rows, outer = _rows(n)
        mean, deviation = _moments(b, widened(b, rows), _epsilon(n))
        kept = (*outer, *[1] * (n[0].rank - len(outer)))
        results += [each.viewed(kept) for each in (mean, apply(b, "div", 1, deviation))]
    return results


def rms_normalization(b: Builder, n: Operands) -> list[Value]:
    """onnxruntime's form may also give the inverse of what it divides by."""
    results = [_row_norm("rms_norm", b, n)]
    if n.output_count > 1:
        rows, outer = _rows(n)
        root = reductions.norm(b, reductions.with_epsilon(b, widened(b, rows), _epsilon(n)), 2, [1], rows.shape[1])
        results.append(apply(b, "div", 1, root).viewed((*outer, *[1] * (n[0].rank - len(outer)))))
    return results


@in_f32
def local_response_normalization(b: Builder, n: Operands) -> Value:
    size, src = n.attrs["size"], n[0].viewed((*n[0].shape[:2], prod(n[0].shape[2:])))
    numbers = n.attrs.get("bias", 1.0), n.attrs.get("alpha", 1e-4), n.attrs.get("beta", 0.75)
    return windows.over_neighbours(b, src, size, *numbers).viewed(n[0].shape)


def _row_norm(op: str, b: Builder, n: Operands) -> Value:
    """A scale or an offset that is no plain row of the input's type is applied afterwards, in F32."""
    (rows, outer), vectors = _rows(n), [each for each in n.inputs[1:3] if each]
    if all((each.dtype, each.shape) == (rows.dtype, n[0].shape[len(outer) :]) for each in vectors):
        return b.emit(op, rows, *(each.viewed(rows.shape[1:]) for each in vectors), epsilon=_epsilon(n)).viewed(
            n[0].shape
        )
    dst = b.emit(op, widened(b, rows), epsilon=_epsilon(n)).viewed(n[0].shape)
    for step, vector in zip(("mul", "add"), vectors, strict=False):
        dst = apply(b, step, dst, widened(b, vector))
    return cast(b, dst, n[1].dtype)


def _epsilon(n: Operands) -> float:
    return float(n.attrs.get("epsilon", 1e-5))


def _rows(n: Operands) -> tuple[Value, tuple[int, ...]]:
    """The first input, with the axes from `axis` on as one row; and the sizes before them."""
    axis = movement.position(n.attrs.get("axis", -1), n[0].rank)
    outer, inner = n[0].shape[:axis], n[0].shape[axis:]
    return n[0].viewed((prod(outer), prod(inner))), outer


def _channels(src: Value) -> Value:
    """Any tensor with channels second, as an image."""
    return src if src.rank == 4 else src.viewed((src.shape[0], prod(src.shape[1:2]), 1, prod(src.shape[2:])))


def _standardized(b: Builder, n: Operands, rows: Value) -> Value:
    image = rows.viewed((rows.shape[0], 1, rows.shape[1], 1))
    return b.emit("instance_norm", image, layout="NHWC", epsilon=_epsilon(n))


def _affine(b: Builder, image: Value, gamma: Value, beta: Value, layout: str) -> Value:
    """A scale and an offset for each channel, in one step."""
    channels = (gamma.tensor.size,)
    mean, variance = (movement.expand(b, b.constant(each, image.dtype), channels) for each in (0, 1))
    vectors = mean, variance, beta.viewed(channels), gamma.viewed(channels)
    return b.emit("batch_norm", image, *vectors, layout=layout, epsilon=0.0)


def _moments(b: Builder, rows: Value, epsilon: float) -> tuple[Value, Value]:
    """Each row's mean, and the root of its variance plus `epsilon`. Halves keep the differences from overflowing."""
    mean = reductions.reduce(b, "mean", rows, [1], True)
    halves = reductions.with_epsilon(b, apply(b, "sub", scaled(b, rows, 0.5), scaled(b, mean, 0.5)), epsilon / 4)
    return mean, scaled(b, reductions.norm(b, halves, 2, [1], rows.shape[1]), 2)
