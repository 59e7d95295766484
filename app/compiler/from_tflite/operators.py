"""TFLite's builtin operators. Besides its options, a node has its output's `dtype` and `is_boolean` as attributes.

`last_dtype` is that of its last output.
"""

from functools import partial

import numpy as np

from opmatrix.compiler.builder import Builder, Lowering, Operands, no_mapping, variants
from opmatrix.compiler.elementwise_nodes import TFLITE_ELEMENTWISE
from opmatrix.compiler.from_tflite import indexing, recurrent, stablehlo, windows
from opmatrix.compiler.lowering import elementwise, movement, reductions
from opmatrix.compiler.lowering.computed_slices import Bounds, is_known, take_from
from opmatrix.compiler.lowering.elementwise import activate, cast, fused_activation
from opmatrix.compiler.lowering.indexing import as_indices, element, update_slice
from opmatrix.compiler.operation import FLOATS, Value
from opmatrix.matrix.dtypes import STANDARD_TYPES

# LiteRT divides by max(norm, 1e-6).
_L2_EPSILON = 1e-12


def _cast(b: Builder, n: Operands) -> Value:
    return elementwise.compare(b, "not_equal", n[0], 0) if n.attrs["is_boolean"] else cast(b, n[0], n.attrs["dtype"])


def _right_shift(b: Builder, n: Operands) -> Value:
    """The amount is held within the type's width."""
    amount = elementwise.clip(b, n[1], 0, STANDARD_TYPES[n[0].dtype].bits - 1)
    return b.emit("bitwise", n[0], amount, function="shift_right")


def _batch_matmul(b: Builder, n: Operands) -> Value:
    """From int8 to int32, it gives the sums of the stored values' products, whatever the scales."""
    operands, flags = (n[0], n[1]), (bool(n.attrs.get("adj_x")), bool(n.attrs.get("adj_y")))
    if (n[0].dtype, n.attrs["dtype"]) != ("S8", "S32"):
        return reductions.matmul(b, *operands, *flags)
    left, right = (
        cast(b, movement.permute(b, each, (*range(each.rank - 2), -1, -2)) if flag else each, "F32")
        for each, flag in zip(operands, flags, strict=True)
    )
    return reductions.matmul_of_bytes(b, left, right)


def _select(b: Builder, n: Operands) -> Value:
    """In the first version, a vector of conditions picks whole rows."""
    condition = n[0].viewed((*n[0].shape, *[1] * (n[1].rank - 1))) if n[0].rank == 1 else n[0]
    return b.emit("select", condition, n[1], n[2])


def _fully_connected(b: Builder, n: Operands) -> Value:
    if n.attrs.get("weights_format", "DEFAULT") != "DEFAULT":
        raise no_mapping("shuffled weights")
    features = n[1].shape[-1]
    src = n[0] if n.attrs.get("keep_num_dims") else n[0].viewed((n[0].tensor.size // features, features))
    bias = n.optional(2)
    return reductions.fully_connected(b, src, n[1], bias and bias.viewed([bias.tensor.size]), fused_activation(n))


def _reduce(kind: str, b: Builder, n: Operands) -> Value:
    wrapping = {"overflow": "wrap"} if n[0].dtype not in FLOATS and kind in ("sum", "prod") else {}
    return reductions.reduce(b, kind, n[0], b.ints(n[1], "axes"), bool(n.attrs.get("keep_dims")), **wrapping)


def _arg_extremum(op: str, b: Builder, n: Operands) -> Value:
    return b.emit(op, n[0], dtype=n.attrs["dtype"], axis=b.ints(n[1], "an axis")[0])


def _reshape(b: Builder, n: Operands) -> Value:
    given = n.optional(1)
    shape = b.ints(given, "a shape") if given and given.rank == 1 else n.attrs["new_shape"]
    # Early converters wrote a scalar's shape as [0].
    return movement.reshape(b, n[0], [] if shape == [0] and n[0].tensor.size == 1 else shape)


def _pad(b: Builder, n: Operands, mode: str = "constant") -> Value:
    flat = b.ints(n[1], "padding")
    return movement.pad(b, n[0], list(zip(flat[::2], flat[1::2], strict=True)), mode, n.optional(2))


def _slice(b: Builder, n: Operands) -> Value:
    src, slices, bounds = n[0], {}, Bounds(b)
    for axis, (start, size) in enumerate(zip(bounds.of(n[1]), bounds.of(n[2]), strict=True)):
        if is_known(start, size):
            slices[axis] = slice(start, None if size == -1 else start + size)
        else:
            src = take_from(b, src, axis, n[1], axis, src.shape[axis] - start if size == -1 else size)
    return movement.take_slices(b, src, slices)


def _strided_slice(b: Builder, n: Operands) -> Value:
    """The masks spell out a NumPy index; it is applied to a stand-in to learn the shape."""
    src, index, bounds = n[0], list[slice | int | None](), Bounds(b)
    spans = list(zip(bounds.of(n[1]), bounds.of(n[2]), b.ints(n[3], "a slice"), strict=True))
    kinds = ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    masks = [{name for name in kinds if n.attrs.get(f"{name}_mask", 0) >> at & 1} for at in range(len(spans))]
    for at, ((start, end, stride), mask) in enumerate(zip(spans, masks, strict=True)):
        axis = len(index) - index.count(None)
        if "ellipsis" in mask:
            index += [slice(None)] * (src.rank - sum(not each & {"ellipsis", "new_axis"} for each in masks))
        elif "new_axis" in mask:
            index.append(None)
        elif "shrink_axis" in mask:
            if "begin" not in mask and not is_known(start):
                src, start = movement.gather(b, src, element(b, n[1], at).viewed([1]), axis), 0
            index.append(0 if "begin" in mask else start)
        else:
            end += start if n.attrs.get("offset") else 0
            first, last = None if "begin" in mask else start, None if "end" in mask else end
            if is_known(first or 0, last or 0):
                index.append(slice(first, last, stride))
            else:
                src = take_from(b, src, axis, n[1], at, (last or 0) - (first or 0), stride)
                index.append(slice(None))
    shape = np.broadcast_to(False, src.shape)[tuple(index)].shape
    slices = [slice(each, each + 1 or None) if isinstance(each, int) else each for each in index if each is not None]
    return movement.take_slices(b, src, dict(enumerate(slices))).viewed(shape)


def _split(b: Builder, n: Operands) -> list[Value]:
    axis = b.ints(n[0], "an axis")[0]
    return movement.split(b, n[1], axis, [n[1].shape[axis] // n.output_count] * n.output_count)


def _split_v(b: Builder, n: Operands) -> list[Value]:
    sizes, axis = b.ints(n[1], "sizes"), b.ints(n[2], "an axis")[0]
    rest = n[0].shape[axis] - sum(size for size in sizes if size != -1)
    return movement.split(b, n[0], axis, [rest if size == -1 else size for size in sizes])


def _unpack(b: Builder, n: Operands) -> list[Value]:
    axis = movement.position(n.attrs.get("axis", 0), n[0].rank)
    shape = (*n[0].shape[:axis], *n[0].shape[axis + 1 :])
    return [part.viewed(shape) for part in movement.split(b, n[0], axis, [1] * n.output_count)]


LOWERINGS: dict[str, Lowering] = {
    **TFLITE_ELEMENTWISE,
    "RELU_0_TO_1": lambda b, n: elementwise.clip(b, n[0], 0, 1),
    "LEAKY_RELU": lambda b, n: activate(b, n[0], "leaky_relu", alpha=n.attrs.get("alpha", 0.0)),
    "SELECT": _select,
    "CAST": _cast,
    "BITWISE_XOR": lambda b, n: b.emit("bitwise", n[0], n[1], function="bit_xor"),
    "RIGHT_SHIFT": _right_shift,
    "QUANTIZE": lambda b, n: n[0],
    "DEQUANTIZE": lambda b, n: cast(b, n[0], n.attrs["dtype"]),

    "CONV_2D": windows.conv_2d,
    "DEPTHWISE_CONV_2D": windows.depthwise_conv_2d,
    "TRANSPOSE_CONV": windows.transpose_conv,
    **variants(windows.pool, AVERAGE_POOL_2D="average", MAX_POOL_2D="max", L2_POOL_2D="l2"),
    **variants(windows.resize, RESIZE_BILINEAR="bilinear", RESIZE_NEAREST_NEIGHBOR="nearest"),
    "FULLY_CONNECTED": _fully_connected,
    "BATCH_MATMUL": _batch_matmul,
    "CONV_3D": windows.conv_3d,
    "LOCAL_RESPONSE_NORMALIZATION": windows.local_response_normalization,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": recurrent.lstm,
    "UNIDIRECTIONAL_SEQUENCE_RNN": recurrent.rnn,

    **variants(
        _reduce,
        MEAN="mean", SUM="sum", REDUCE_PROD="prod", REDUCE_MAX="max", REDUCE_MIN="min", REDUCE_ANY="max",
        REDUCE_ALL="min",
    ),
    **variants(_arg_extremum, ARG_MAX="arg_max", ARG_MIN="arg_min"),
    "SOFTMAX": lambda b, n: b.emit("softmax", n[0], axis=-1, beta=n.attrs["beta"]),
    "LOG_SOFTMAX": lambda b, n: b.emit("log_softmax", n[0], axis=-1),
    "L2_NORMALIZATION": lambda b, n: activate(
        b, b.emit("l2_normalize", n[0], axis=-1, epsilon=_L2_EPSILON), fused_activation(n)
    ),

    "RESHAPE": _reshape,
    "SQUEEZE": lambda b, n: movement.squeeze(b, n[0], n.attrs.get("squeeze_dims", [])),
    "EXPAND_DIMS": lambda b, n: movement.unsqueeze(b, n[0], b.ints(n[1], "an axis")),
    "TRANSPOSE": lambda b, n: movement.permute(b, n[0], b.ints(n[1], "a permutation")),
    "CONCATENATION": lambda b, n: activate(
        b, movement.concatenate(b, n.all(), n.attrs.get("axis", 0)), fused_activation(n)
    ),
    "PACK": lambda b, n: b.emit("stack", *n.all(), axis=n.attrs.get("axis", 0)),
    "UNPACK": _unpack,
    "SPLIT": _split,
    "SPLIT_V": _split_v,
    "SLICE": _slice,
    "STRIDED_SLICE": _strided_slice,
    "REVERSE_V2": lambda b, n: movement.reverse(b, n[0], b.ints(n[1], "axes")),
    "PAD": _pad,
    "PADV2": _pad,
    "MIRROR_PAD": lambda b, n: _pad(b, n, "symmetric" if n.attrs.get("mode") == "SYMMETRIC" else "reflect"),
    "GATHER": indexing.gather,
    "GATHER_ND": lambda b, n: b.emit("gather_nd", n[0], as_indices(b, n[1])),
    "SCATTER_ND": indexing.scatter_nd,
    "SPARSE_TO_DENSE": indexing.sparse_to_dense,
    "DYNAMIC_UPDATE_SLICE": lambda b, n: update_slice(b, n[0], n[1], n[2]),
    **variants(
        indexing.segments,
        SEGMENT_SUM="add", UNSORTED_SEGMENT_SUM="add", UNSORTED_SEGMENT_PROD="mul", UNSORTED_SEGMENT_MAX="max",
        UNSORTED_SEGMENT_MIN="min",
    ),
    "STABLEHLO_GATHER": stablehlo.gather,
    "STABLEHLO_SCATTER": stablehlo.update,
    **variants(lambda op, b, n: elementwise.apply(b, op, n[0], n[1]), **stablehlo.REDUCTIONS),
    "ONE_HOT": indexing.one_hot,
    "CUMSUM": indexing.cumsum,
    "TOPK_V2": indexing.top_k,
    "REVERSE_SEQUENCE": indexing.reverse_sequence,
    "MATRIX_DIAG": indexing.set_diagonal,
    "MATRIX_SET_DIAG": indexing.set_diagonal,
    "EMBEDDING_LOOKUP": lambda b, n: movement.gather(b, n[1], n[0], 0),
    "TILE": lambda b, n: movement.tile(b, n[0], b.ints(n[1], "multiples")),
    "BROADCAST_TO": lambda b, n: movement.expand(b, n[0], b.ints(n[1], "a shape")),
    "BATCH_TO_SPACE_ND": partial(windows.move_blocks, "batch_to_space", "crops"),
    "SPACE_TO_BATCH_ND": partial(windows.move_blocks, "space_to_batch", "padding"),
    **variants(
        lambda op, b, n: b.emit(op, n[0], layout="NHWC", block=n.attrs["block_size"]),
        DEPTH_TO_SPACE="depth_to_space", SPACE_TO_DEPTH="space_to_depth",
    ),

    "SHAPE": lambda b, n: b.constant(n[0].shape, n.attrs["dtype"]),
    "RANK": lambda b, n: b.constant(n[0].rank, n.attrs["dtype"]),
    "BROADCAST_ARGS": lambda b, n: b.constant(
        np.broadcast_shapes(*(b.ints(shape, "a shape") for shape in n.all())), n.attrs["dtype"]
    ),
    "RANGE": lambda b, n: movement.arange(b, n[0], n[1], n[2], np.float32),
    "FILL": lambda b, n: movement.expand(b, n[1], b.ints(n[0], "a shape")),
    "ZEROS_LIKE": lambda b, n: movement.expand(b, b.constant(0, n[0].dtype), n[0].shape),
}  # fmt: skip
