"""The shapes that TFLite's operators give, which its schema does not state."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

Shape = list[int]
# One shape for each output, a list of them for a variadic one.
Shapes = tuple[Any, ...]
Inference = Callable[["Node"], Shape | Shapes]

_MOST_OUTPUTS = 32
_INFERENCES: dict[str, Inference] = {}


class Node:
    """A config's input shapes and options, as attributes. An input that is absent is None."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.op, self._inputs = config["op"], config["inputs"]
        shapes = {k: [x["shape"] for x in v] if isinstance(v, list) else v["shape"] for k, v in self._inputs.items()}
        self.__dict__.update(config["attrs"] | shapes)

    def __getattr__(self, name: str) -> Any:
        return None

    def data(self, name: str) -> list[Any]:
        return list(self._inputs[name]["data"])

    def pairs(self, name: str) -> list[tuple[int, int]]:
        return list(zip(self.data(name)[::2], self.data(name)[1::2], strict=True))


def output_shapes(config: dict[str, Any]) -> Shapes | None:
    """None if the node is malformed."""
    try:
        found = _INFERENCES[config["op"]](Node(config))
    except (ValueError, LookupError, ZeroDivisionError):
        return None
    return found if isinstance(found, tuple) else (found,)


def _infers(ops: str) -> Callable[[Inference], Inference]:
    def register(inference: Inference) -> Inference:
        _INFERENCES.update(dict.fromkeys(ops.split(), inference))
        return inference

    return register


def _given(condition: object, result: Any = None) -> Any:
    if not condition:
        raise ValueError
    return result


def _broadcast(*shapes: Shape) -> Shape:
    return list(np.broadcast_shapes(*shapes))


def _axis(axis: int, rank: int) -> int:
    return range(rank)[axis]


def _spliced(shape: Shape, at: int, *sizes: int) -> Shape:
    return [*shape[:at], *sizes, *shape[at + 1 :]]


def _windows(n: Node, sizes: Shape, kernel: Sequence[int], is_transposed: bool = False) -> Shape:
    found = []
    for size, taps, axis in list(zip(sizes, kernel, "dhw"[-len(kernel) :], strict=True)):
        stride, dilation = getattr(n, f"stride_{axis}"), n.__dict__.get(f"dilation_{axis}_factor", 1)
        _given(min(stride, dilation, taps) > 0)
        reach = (taps - 1) * dilation + 1
        if is_transposed:
            found.append((size - 1) * stride + reach if n.padding == "VALID" else size * stride)
        else:
            found.append((size - (reach if n.padding == "VALID" else 1)) // stride + 1)
    return found


def _channels(n: Node, count: int) -> int:
    return int(_given(n.bias in (None, [count]), count))


@_infers("""ABS CAST CEIL COMPLEX_ABS COS DEQUANTIZE ELU EXP FLOOR GELU HARD_SWISH IMAG LEAKY_RELU LOG
    LOGICAL_NOT LOGISTIC NEG QUANTIZE REAL RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND RSQRT SIGN SIN SQRT SQUARE TANH
    ZEROS_LIKE BITCAST""")
def _each(n: Node) -> Any:
    return n.input


@_infers("""ADD BITWISE_XOR DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND LOGICAL_OR
    MAXIMUM MINIMUM MUL NOT_EQUAL POW RIGHT_SHIFT SQUARED_DIFFERENCE SUB SELECT_V2""")
def _each_pair(n: Node) -> Shape:
    return _broadcast(n.input1, n.input2, n.condition or [])


@_infers("""STABLEHLO_ABS STABLEHLO_CBRT STABLEHLO_CONVERT STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR
    STABLEHLO_LOG STABLEHLO_LOGISTIC STABLEHLO_NEGATE STABLEHLO_RESHAPE STABLEHLO_RSQRT STABLEHLO_TANH STABLEHLO_ADD
    STABLEHLO_DIVIDE STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY STABLEHLO_POWER STABLEHLO_REMAINDER
    STABLEHLO_SUBTRACT STABLEHLO_AND STABLEHLO_OR STABLEHLO_SHIFT_LEFT""")
def _each_without_broadcast(n: Node) -> Any:
    return _given(n.lhs == n.rhs, n.lhs if n.operand is None else n.operand)


@_infers("CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV")
def _convolution(n: Node) -> Shape:
    (batch, *image, channels), (filters, *kernel, depth) = _given(len(n.input) == 4, n.input), n.filter
    if n.op == "DEPTHWISE_CONV_2D":
        filters = _given(filters == 1 and depth % channels == 0, depth)
    else:
        _given(channels == depth or (n.op == "CONV_2D" and channels % depth == filters % (channels // depth) == 0))
    return [batch, *_windows(n, image, kernel, n.op == "TRANSPOSE_CONV"), _channels(n, filters)]


@_infers("CONV_3D CONV_3D_TRANSPOSE")
def _convolution_3d(n: Node) -> Shape:
    (batch, *volume, channels), is_transposed = _given(len(n.input) == 5, n.input), n.op != "CONV_3D"
    taken, filters = n.filter[3:][:: -1 if is_transposed else 1]
    return [batch, *_windows(n, volume, n.filter[:3], is_transposed), _channels(n, _given(taken == channels, filters))]


@_infers("AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D")
def _pool(n: Node) -> Shape:
    return [n.input[0], *_windows(n, n.input[1:-1], (n.filter_height, n.filter_width)), n.input[-1]]


@_infers("FULLY_CONNECTED")
def _fully_connected(n: Node) -> Shape:
    units, depth = n.filter
    _given(n.input[-1] == depth or (prod(n.input[1:]) == depth and not n.keep_num_dims))
    return [*(n.input[:-1] if n.keep_num_dims else [prod(n.input) // depth]), _channels(n, units)]


@_infers("BATCH_MATMUL")
def _matrix_product(n: Node) -> Shape:
    (rows, inner), (other, columns) = n.input1[-2:][:: -1 if n.adj_x else 1], n.input2[-2:][:: -1 if n.adj_y else 1]
    return [*_broadcast(n.input1[:-2], n.input2[:-2]), rows, _given(inner == other, columns)]


@_infers("MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM ARG_MAX ARG_MIN")
def _reduction(n: Node) -> Shape:
    axes = {_axis(each, len(n.input)) for each in n.data("axis")}
    return [1 if at in axes else size for at, size in enumerate(n.input) if n.keep_dims or at not in axes]


@_infers("CUMSUM REVERSE_V2")
def _along_axes(n: Node) -> Any:
    return _given(len({_axis(each, len(n.input)) for each in n.data("axis")}) == len(n.data("axis")), n.input)


@_infers("RESHAPE")
def _reshape(n: Node) -> Any:
    sizes = n.data("shape") if n.shape else _given(n.new_shape, n.new_shape)
    shape = [prod(n.input) // -prod(sizes) if size == -1 else size for size in sizes]
    _given(n.new_shape in (None, sizes))
    return _given(prod(shape) == prod(n.input) and sizes.count(-1) < 2, shape)


@_infers("SQUEEZE")
def _squeeze(n: Node) -> Shape:
    axes = {_axis(each, len(n.input)) for each in n.squeeze_dims or ()}
    _given(all(n.input[at] == 1 for at in axes))
    return [size for at, size in enumerate(n.input) if (at not in axes if axes else size != 1)]


@_infers("EXPAND_DIMS PACK ONE_HOT")
def _new_axis(n: Node) -> Shape:
    if n.op == "PACK":
        shape, axis, size = _given(all(each == n.inputs[0] for each in n.inputs), n.inputs[0]), n.axis, len(n.inputs)
    elif n.op == "ONE_HOT":
        shape, axis, size = (
            _given(n.on_value == n.off_value == [] and n.axis >= -1, n.indices),
            n.axis,
            n.data("depth")[0],
        )
    else:
        shape, axis, size = n.input, n.data("axis")[0], 1
    at = _axis(axis, len(shape) + 1)
    return [*shape[:at], size, *shape[at:]]


@_infers("PAD PADV2 MIRROR_PAD")
def _pad(n: Node) -> Shape:
    axes = list(zip(n.input, n.pairs("paddings"), strict=True))
    _given(min(n.data("paddings")) >= 0 and prod(n.constant_values or []) == 1)
    _given(n.op != "MIRROR_PAD" or all(max(pads) <= size - (n.mode != "SYMMETRIC") for size, pads in axes))
    return [size + sum(pads) for size, pads in axes]


@_infers("SLICE")
def _slice(n: Node) -> Shape:
    axes = zip(n.input, n.data("begin"), n.data("size"), strict=True)
    return [_given(0 <= at <= whole - size, whole - at if size == -1 else size) for whole, at, size in axes]


@_infers("STRIDED_SLICE")
def _strided_slice(n: Node) -> Shape:
    masks = n.begin_mask, n.end_mask, n.ellipsis_mask, n.new_axis_mask, n.shrink_axis_mask
    items = list(zip(n.data("begin"), n.data("end"), n.data("strides"), strict=True))
    _given(all(0 <= mask < 1 << len(items) for mask in masks))
    # With `offset`, no runtime clamps the end.
    spans = zip(items, n.input, strict=False)
    _given(not n.offset or (not any(masks) and all(0 <= at <= size - length for (at, length, _), size in spans)))
    index: list[Any] = []
    for at, (begin, end, stride) in enumerate(items):
        from_start, to_end, is_ellipsis, is_new, shrinks = (mask >> at & 1 for mask in masks)
        _given(stride and is_ellipsis + is_new + shrinks < 2 and not (shrinks and (stride != 1 or from_start)))
        span = slice(None if from_start else begin, None if to_end else end + begin * n.offset, stride)
        index.append(... if is_ellipsis else None if is_new else begin if shrinks else span)
    return list(np.shape(np.broadcast_to(0, n.input)[tuple(index)]))


@_infers("CONCATENATION")
def _concatenation(n: Node) -> Shape:
    at = _axis(n.axis, len(n.inputs[0]))
    _given(all(_spliced(each, at, 0) == _spliced(n.inputs[0], at, 0) for each in n.inputs))
    return _spliced(n.inputs[0], at, sum(each[at] for each in n.inputs))


@_infers("SPLIT SPLIT_V UNPACK")
def _parts(n: Node) -> Shapes:
    at = _axis(n.axis if n.op == "UNPACK" else n.data("axis")[0], len(n.input))
    whole = n.input[at]
    if n.op == "UNPACK":
        return ([_spliced(n.input, at)] * _given(whole <= _MOST_OUTPUTS, whole),)
    if n.op == "SPLIT":
        sizes = [whole // n.num_splits] * _given(n.num_splits <= _MOST_OUTPUTS, n.num_splits)
    else:
        sizes = [whole - sum(n.data("size_splits")) - 1 if size == -1 else size for size in n.data("size_splits")]
    return ([_spliced(n.input, at, size) for size in _given(sum(sizes) == whole, sizes)],)


@_infers("DEPTH_TO_SPACE SPACE_TO_DEPTH")
def _blocks(n: Node) -> Any:
    (batch, height, width, depth), block = n.input, _given(n.block_size > 0, n.block_size)
    if n.op == "DEPTH_TO_SPACE":
        return _given(depth % block**2 == 0, [batch, height * block, width * block, depth // block**2])
    return _given(height % block == width % block == 0, [batch, height // block, width // block, depth * block**2])


@_infers("BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND")
def _batches(n: Node) -> Shape:
    edges, blocks = n.pairs("crops" if n.crops else "paddings"), n.data("block_shape")
    axes = list(zip(n.input[1:-1], blocks, map(sum, edges), strict=True))
    _given(min(blocks) > 0 <= min(map(min, edges)))
    if n.crops:
        batch = _given(n.input[0] % prod(blocks) == 0, n.input[0] // prod(blocks))
        return [batch, *(size * block - crop for size, block, crop in axes), n.input[-1]]
    sizes = (_given((size + pad) % block == 0, (size + pad) // block) for size, block, pad in axes)
    return [n.input[0] * prod(blocks), *sizes, n.input[-1]]


@_infers("GATHER")
def _gather(n: Node) -> Shape:
    at, shared = _axis(n.axis, len(n.input)), n.batch_dims
    _given(0 <= shared <= min(at, len(n.indices)) and n.input[:shared] == n.indices[:shared])
    _given(all(0 <= each < n.input[at] for each in n._inputs["indices"].get("data", ())))
    return _spliced(n.input, at, *n.indices[shared:])


@_infers("SCATTER_ND SPARSE_TO_DENSE")
def _scatter(n: Node) -> Any:
    shape, (count, depth) = n.data("shape" if n.shape else "output_shape"), n.indices
    _given(all(0 <= index < shape[at % depth] for at, index in enumerate(n.data("indices"))))
    is_whole = n.updates == [count, *shape[depth:]] if n.shape else n.values in ([], [count]) and n.default_value == []
    return _given(is_whole, shape)


@_infers("SEGMENT_SUM UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM")
def _segments(n: Node) -> Any:
    ids, is_sorted = n.data("segment_ids"), n.num_segments is None
    count = ids[-1] + 1 if is_sorted else n.data("num_segments")[0]
    _given(not is_sorted or (ids == sorted(ids) and len({*ids}) == count))
    return _given(n.input[0] == len(ids) and 0 <= min(ids) <= max(ids) < count, [count, *n.input[1:]])


@_infers("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5")
def _suppression(n: Node) -> Shapes:
    most = _given(len(n.scores) == 1 and n.boxes == [*n.scores, 4], n.data("max_output_size"))
    return (most, []) if n.soft_nms_sigma is None else (most, most, [])


@_infers("""RNN SVDF LSTM UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN UNIDIRECTIONAL_SEQUENCE_LSTM
    BIDIRECTIONAL_SEQUENCE_LSTM""")
def _recurrent(n: Node) -> Shapes:
    """Its other operands are fitted to these."""
    units = (n.bias or n.fw_bias or n.cell_gate_bias or n.fw_cell_gate_bias or n.weights_time)[0]
    _given(len(n.input) == 2 + ("SEQUENCE" in n.op) and n.rank in (None, 1) and n.kernel_type in (None, "FULL"))
    _given(min(n.cell_clip or 0, n.proj_clip or 0) >= 0)
    shape = [*n.input[:-1], units * (1 + bool(n.merge_outputs))]
    return (shape, shape) if n.merge_outputs is False else (shape,)


@_infers("REDUCE_WINDOW")
def _reduce_window(n: Node) -> Shape:
    axes = zip(n.input, *map(n.data, ("window_shape", "window_strides", "window_dilations")), strict=True)
    _given(n.init_value == [] and n.reduce_function != "UNSUPPORTED")
    return [
        _given(min(taps, step, gap) > 0, (size - (taps - 1) * gap - 1) // step + 1) for size, taps, step, gap in axes
    ]


@_infers("STABLEHLO_PAD")
def _stablehlo_pad(n: Node) -> Shape:
    axes = zip(n.operand, n.edge_padding_low, n.edge_padding_high, n.interior_padding, strict=True)
    _given(n.padding_value == [])
    return [_given(min(low, high, gap) >= 0, low + high + size + (size - 1) * gap) for size, low, high, gap in axes]


@_infers("STABLEHLO_GATHER")
def _rows(n: Node) -> Any:
    """Only whole rows of a matrix."""
    axes = n.offset_dims, n.collapsed_slice_dims, n.start_index_map, n.index_vector_dim, n.slice_sizes
    _given(all(0 <= each < n.operand[0] for each in n.data("start_indices")))
    return _given(axes == ([1], [0], [0], 1, [1, *n.operand[1:]]), [n.start_indices[0], n.operand[1]])


_SHORT: dict[str, Inference] = {
    "L2_NORMALIZATION LOG_SOFTMAX SOFTMAX": lambda n: _given(n.input and (n.beta is None or n.beta > 0), n.input),
    "LOCAL_RESPONSE_NORMALIZATION": lambda n: _given(len(n.input) == 4 and n.radius >= 0, n.input),
    "FAKE_QUANT": lambda n: _given(n.min <= 0 < n.max and 2 <= n.num_bits <= 16, n.input),
    "BUCKETIZE": lambda n: _given(n.boundaries == sorted(n.boundaries), n.input),
    "ATAN2": lambda n: _given(n.input1 == n.input2, n.input1),
    "PRELU": lambda n: _given(_broadcast(n.input, n.alpha) == n.input, n.input),
    "SELECT": lambda n: _given(n.input1 == n.input2 and n.condition in ([], n.input1[:1], n.input1), n.input1),
    "ADD_N": lambda n: _given(all(each == n.inputs[0] for each in n.inputs), n.inputs[0]),
    "RANK": lambda n: [],
    "SHAPE": lambda n: [len(n.input)],
    "WHERE": lambda n: [prod(n.condition), len(n.condition)],
    "UNIQUE": lambda n: _given(len(n.input) == 1, (n.input, n.input)),
    "SKIP_GRAM": lambda n: _given(n.input == [1] and n.ngram_size > 0 <= n.max_skip_size, [1]),
    "TOPK_V2": lambda n: _given(n.data("k")[0] <= n.input[-1], (n.input[:-1] + n.data("k"),) * 2),
    "MATRIX_DIAG": lambda n: [*n.input, n.input[-1]],
    "MATRIX_SET_DIAG": lambda n: _given(len(n.input) > 1 and n.diagonal == [*n.input[:-2], min(n.input[-2:])], n.input),
    "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR": lambda n: _given(
        len(n.input) == 4, [n.input[0], *n.data("size"), n.input[-1]]
    ),
    "TRANSPOSE": lambda n: _given(
        sorted(n.data("perm")) == [*range(len(n.input))], [n.input[at] for at in n.data("perm")]
    ),
    "BROADCAST_TO": lambda n: _given(_broadcast(n.input, n.data("shape")) == n.data("shape"), n.data("shape")),
    "BROADCAST_ARGS": lambda n: [len(_broadcast(n.data("input1"), n.data("input2")))],
    "TILE": lambda n: [size * times for size, times in zip(n.input, n.data("multiples"), strict=True)],
    "DILATE": lambda n: [
        _given(gap > 0 and n.padding_value == [], (size - 1) * gap + 1)
        for size, gap in zip(n.input, n.data("dilations"), strict=True)
    ],
    "DYNAMIC_UPDATE_SLICE": lambda n: [
        _given(part <= size, size) for size, part, _ in zip(n.input, n.update, n.data("start_indices"), strict=True)
    ],
    "REVERSE_SEQUENCE": lambda n: _given(
        0 <= n.seq_dim != n.batch_dim >= 0
        and n.seq_lengths == [n.input[n.batch_dim]]
        and all(0 <= each <= n.input[n.seq_dim] for each in n.data("seq_lengths")),
        n.input,
    ),
    "GATHER_ND": lambda n: _given(n.indices[-1] <= len(n.input), n.indices[:-1] + n.input[n.indices[-1] :]),
    "EMBEDDING_LOOKUP": lambda n: _given(len(n.lookup) == 1 < len(n.value), n.lookup + n.value[1:]),
    "EMBEDDING_LOOKUP_SPARSE": lambda n: _given(
        n.weights == n.lookup
        and len(n.value) > 1
        and (n.data("lookup"), n.data("indices"), n.data("dense_shape")) == ([0, 1], [0, 0, 1, 0], [2, 2])
        and n.value[0] > 1,
        [2, *n.value[1:]],
    ),
    "HASHTABLE_LOOKUP": lambda n: _given(
        len(n.lookup) == 1 and n.keys == n.values[:1], (n.lookup + n.values[1:], n.lookup)
    ),
    "LSH_PROJECTION": lambda n: _given(
        len(n.hash) == 2 and n.input and n.weight in (None, n.input[:1]) and n.type != "UNKNOWN",
        [prod(n.hash) if n.type == "DENSE" else n.hash[0]],
    ),
    "FILL": lambda n: _given(n.value == [], n.data("dims")),
    "RANGE": lambda n: [len(range(*n.data("start"), *n.data("limit"), *n.data("delta")))],
    "RANDOM_STANDARD_NORMAL RANDOM_UNIFORM": lambda n: n.data("shape"),
    "MULTINOMIAL": lambda n: _given(len(n.logits) == 2, n.logits[:1] + n.data("num_samples")),
    "RFFT2D": lambda n: _given(
        len(n.input) > 1 and n.data("fft_length")[1] > 0,
        [*n.input[:-2], n.data("fft_length")[0], n.data("fft_length")[1] // 2 + 1],
    ),
    "STABLEHLO_RNG_BIT_GENERATOR": lambda n: _given(n.seed == [2] and 0 <= n.algorithm <= 2, (n.seed, [4])),
}
_INFERENCES.update({op: inference for ops, inference in _SHORT.items() for op in ops.split()})
