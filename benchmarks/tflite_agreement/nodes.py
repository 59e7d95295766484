"""Random well-formed TFLite nodes. They share nothing with the cases that `probe` draws and learns from."""

from collections.abc import Callable
from math import ceil, prod
from random import Random
from typing import Any

import numpy as np

from benchmarks.tflite_agreement.tensors import QUANTIZED, Draw, Node
from opmatrix.formats.graph import FileQuantization, FileTensor

Recipe = Callable[[Draw, str], Node]
_RECIPES: list[tuple[str, Recipe]] = []

# The scale and the int8 zero point that the format's quantization spec fixes for an output.
_FIXED = {
    "LOGISTIC": (1 / 256, -128),
    "SOFTMAX": (1 / 256, -128),
    "TANH": (1 / 128, 0),
    "L2_NORMALIZATION": (1 / 128, 0),
    "LOG_SOFTMAX": (16 / 256, 127),
}


def drawn_node(rng: Random) -> Node:
    op, recipe = rng.choice(_RECIPES)
    return recipe(Draw(rng), op)


def operators() -> set[str]:
    return {op for op, _ in _RECIPES}


def _draws(ops: str, times: int = 1) -> Callable[[Recipe], Recipe]:
    """Operators that models mostly use are drawn several `times` as often."""

    def register(recipe: Recipe) -> Recipe:
        _RECIPES.extend((op, recipe) for op in ops.split() * times)
        return recipe

    return register


@_draws("LOGISTIC TANH SOFTMAX SOFTMAX RELU LEAKY_RELU HARD_SWISH", 2)
@_draws("""ABS CEIL COS ELU EXP FLOOR GELU LOG LOG_SOFTMAX L2_NORMALIZATION NEG RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND
    RSQRT SIGN SIN SQRT SQUARE ZEROS_LIKE LOGICAL_NOT LOCAL_RESPONSE_NORMALIZATION""")
def _unary(draw: Draw, op: str) -> Node:
    if op == "LOGICAL_NOT" and draw.chance(0.8):
        draw.dtype = "bool"
    shape = draw.shape(rank=4) if op.startswith("LOCAL") else draw.shape("MAX" in op or "NORM" in op)
    source, result = draw.tensor(shape, constant=0.02), draw.tensor(shape)
    if op in _FIXED and result.quantization and draw.chance(0.8):
        scale, zero = (2.0**-15, 0) if draw.dtype == "int16" else _FIXED[op]
        zeros = np.array([zero + 128 * (draw.dtype == "uint8")], "int64")
        result = result._replace(quantization=FileQuantization(np.array([scale], "float32"), zeros, 0, False))
    attrs: dict[str, dict[str, Any]] = {
        "SOFTMAX": {"beta": draw.pick(1.0, 1.0, 1.0, 0.5, 2.0)},
        "LEAKY_RELU": {"alpha": draw.pick(0.01, 0.2, 0.2, 0.0, 1.5, -0.5)},
        "GELU": {"approximate": draw.chance()},
        "LOCAL_RESPONSE_NORMALIZATION": {"radius": draw.pick(1, 2, 5), "bias": 1.0, "alpha": 0.1, "beta": 0.75},
    }
    return Node(op, [source], [result], attrs.get(op, {}))


@_draws("QUANTIZE DEQUANTIZE CAST", 2)
def _conversion(draw: Draw, op: str) -> Node:
    to = {"QUANTIZE": draw.pick(*QUANTIZED, "int8"), "DEQUANTIZE": "float32"}.get(op) or draw.any_type()
    shape = draw.shape()
    source, result = draw.tensor(shape, constant=0.05), draw.tensor(shape, to)
    if op == "CAST" and draw.chance(0.7):
        source, result = source._replace(quantization=None), result._replace(quantization=None)
    return Node(op, [source], [result], {})


def _broadcast(draw: Draw, shape: list[int]) -> list[int]:
    """A shape that broadcasts to this one."""
    if draw.chance():
        return shape
    return [size if draw.chance(0.6) else 1 for size in shape][draw.pick(0, draw.rng.randint(0, len(shape))) :]


@_draws("ADD MUL SUB", 5)
@_draws("MAXIMUM MINIMUM DIV SQUARED_DIFFERENCE PRELU", 2)
@_draws("""POW FLOOR_DIV FLOOR_MOD ATAN2 EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND LOGICAL_OR
    BITWISE_XOR RIGHT_SHIFT""")
def _binary(draw: Draw, op: str) -> Node:
    if op.startswith("LOGICAL") and draw.chance(0.8):
        draw.dtype = "bool"
    full = draw.shape(op == "PRELU")
    shapes = [full, _broadcast(draw, full)]
    if op != "PRELU" and draw.chance(0.25):
        shapes = [_broadcast(draw, full), draw.pick(*shapes)]
    first = draw.tensor(shapes[0], constant=0.05)
    shape = list(np.broadcast_shapes(*shapes))
    constant = 0.85 if op == "PRELU" else 0.35
    if op in ("MAXIMUM", "MINIMUM"):
        return Node(op, [first, draw.like(first, shapes[1], constant)], [draw.like(first, shape)], {})
    is_test = op.endswith(("EQUAL", "GREATER", "LESS"))
    attrs = draw.activation() if op in ("ADD", "MUL", "SUB", "DIV") else {}
    inputs = [first, draw.tensor(shapes[1], constant=constant)]
    return Node(op, inputs, [draw.tensor(shape, "bool" if is_test else "")], attrs)


@_draws("SELECT SELECT_V2")
def _selection(draw: Draw, op: str) -> Node:
    first = draw.tensor(shape := draw.shape())
    others = [_broadcast(draw, shape) if op == "SELECT_V2" else shape for _ in range(2)]
    inputs = [draw.tensor(others[0], "bool", 0.1), first, draw.like(first, others[1], 0.3)]
    return Node(op, inputs, [draw.like(first, shape)], {})


def _window(draw: Draw, dilates: bool) -> tuple[int, int, int, int]:
    """Along one axis: the input's size, the kernel's, the stride and the dilation."""
    kernel = draw.pick(9, 16, 33, 64, 65, 70, 260) if draw.chance(0.06) else draw.pick(1, 1, 2, 3, 3, 3, 4, 5, 7, 8)
    stride = draw.pick(1, 1, 1, 1, 1, 2, 2, 2, 3, 4, draw.rng.randint(1, 9))
    dilation = draw.pick(2, 2, 3, 4, 8) if dilates and draw.chance(0.2) else 1
    return (
        (kernel - 1) * dilation + draw.pick(1, draw.rng.randint(1, 12), draw.rng.randint(1, 12)),
        kernel,
        stride,
        dilation,
    )


def _windows(draw: Draw, axes: str, dilates: bool) -> tuple[list[int], list[int], list[int], dict[str, Any]]:
    """The sizes of the input, the kernel and the output, and the attributes. Half are square."""
    windows = [_window(draw, dilates) for _ in axes]
    if windows[0][0] < 40 and draw.chance():
        windows = windows[:1] * len(axes)
    if prod(window[0] for window in windows) > 20000:
        return _windows(draw, axes, dilates)
    attrs: dict[str, Any] = {"padding": draw.pick("SAME", "VALID"), **draw.activation()}
    results = []
    for axis, (size, kernel, stride, dilation) in zip(axes, windows, strict=True):
        attrs |= {f"stride_{axis}": stride} | ({f"dilation_{axis}_factor": dilation} if dilates else {})
        results.append(ceil((size - (kernel - 1) * dilation * (attrs["padding"] == "VALID")) / stride))
    return [each[0] for each in windows], [each[1] for each in windows], results, attrs


@_draws("CONV_2D CONV_2D DEPTHWISE_CONV_2D", 7)
@_draws("CONV_3D")
def _convolution(draw: Draw, op: str) -> Node:
    sizes, kernel, results, attrs = _windows(draw, "dhw" if op == "CONV_3D" else "hw", True)
    batch, channels, filters = draw.batch(), draw.pick(1, 2, 3, 4, 8, 16), draw.pick(1, 2, 4, 5, 8)
    if op == "DEPTHWISE_CONV_2D":
        attrs["depth_multiplier"] = draw.pick(1, 1, 1, 2, 3)
        weights = draw.weights([1, *kernel, filters := channels * attrs["depth_multiplier"]], 3)
    elif op == "CONV_3D":
        weights = draw.weights([*kernel, channels, filters], 4)
    else:
        groups = draw.pick(2, 4) if draw.chance(0.1) else 1
        weights = draw.weights([filters := filters * groups, *kernel, channels], 0)
        channels *= groups
    source = draw.tensor([batch, *sizes, channels])
    inputs = [source, weights, draw.bias(source, weights, filters)]
    return Node(op, inputs, [draw.tensor([batch, *results, filters])], attrs)


@_draws("TRANSPOSE_CONV", 4)
def _transposed_convolution(draw: Draw, op: str) -> Node:
    results, kernel, sizes, attrs = _windows(draw, "hw", False)
    if draw.chance(0.85):
        ends = zip(sizes, kernel, (attrs["stride_h"], attrs["stride_w"]), strict=True)
        results = [n * s + max(k - s, 0) * (attrs["padding"] == "VALID") for n, k, s in ends]
    batch, channels, filters = draw.batch(), draw.pick(1, 3, 4, 8), draw.pick(1, 2, 4, 8)
    source, weights = draw.tensor([batch, *sizes, channels]), draw.weights([filters, *kernel, channels], 0)
    shape, bias = [batch, *results, filters], draw.bias(source, weights, filters)
    inputs = [draw.parameter(shape, wide=0), weights, source, *filter(None, [bias])]
    return Node(op, inputs, [draw.tensor(shape)], attrs)


@_draws("AVERAGE_POOL_2D MAX_POOL_2D", 5)
@_draws("L2_POOL_2D")
def _pool(draw: Draw, op: str) -> Node:
    sizes, kernel, results, attrs = _windows(draw, "hw", False)
    batch, channels = draw.batch(), draw.pick(1, 3, 4, 8)
    source = draw.tensor([batch, *sizes, channels])
    attrs |= {"filter_height": kernel[0], "filter_width": kernel[1]}
    return Node(op, [source], [draw.like(source, [batch, *results, channels])], attrs)


@_draws("FULLY_CONNECTED", 7)
def _fully_connected(draw: Draw, op: str) -> Node:
    source, units, keeps = draw.tensor(shape := draw.shape(1)), draw.pick(1, 2, 4, 7, 16), draw.chance(0.4)
    weights = draw.weights([units, shape[-1]], 0)
    result = draw.tensor([*shape[:-1], units] if keeps else [prod(shape[:-1]), units])
    inputs = [source, weights, draw.bias(source, weights, units)]
    return Node(op, inputs, [result], {"keep_num_dims": keeps, **draw.activation()})


@_draws("BATCH_MATMUL", 3)
def _product(draw: Draw, op: str) -> Node:
    *batch, rows, depth = draw.shape(2)
    columns, turned = draw.pick(1, 3, 4, 8), [draw.chance(0.25), draw.chance(0.3)]
    left = draw.tensor([*batch, *([depth, rows] if turned[0] else [rows, depth])])
    shape = [*_broadcast(draw, batch), *([columns, depth] if turned[1] else [depth, columns])]
    attrs = {"adj_x": turned[0], "adj_y": turned[1]}
    return Node(op, [left, draw.tensor(shape, constant=0.4)], [draw.tensor([*batch, rows, columns])], attrs)


@_draws("MEAN MEAN SUM REDUCE_MAX", 2)
@_draws("MEAN REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL")
def _reduction(draw: Draw, op: str) -> Node:
    if op.startswith("REDUCE_A") and draw.chance(0.8):
        draw.dtype = "bool"
    source, keeps = draw.tensor(shape := draw.shape(1)), draw.chance()
    rank = len(shape)
    axes = sorted(draw.rng.sample(range(rank), draw.pick(1, draw.rng.randint(1, rank))))
    axes = [1, 2] if rank == 4 and draw.chance(0.35) else axes
    reduced = [1 if at in axes else size for at, size in enumerate(shape) if keeps or at not in axes]
    stated = [axis - rank for axis in axes] if draw.chance(0.2) else axes
    result = draw.like(source, reduced) if "_M" in op else draw.tensor(reduced)
    is_scalar = len(axes) == 1 and draw.chance(0.3)
    return Node(
        op, [source, draw.parameter(stated[0] if is_scalar else stated, wide=0.01)], [result], {"keep_dims": keeps}
    )


@_draws("ARG_MAX ARG_MAX ARG_MIN CUMSUM REVERSE_V2 EXPAND_DIMS")
def _along_axis(draw: Draw, op: str) -> Node:
    source = draw.tensor(shape := draw.shape(1))
    rank = len(shape) + (op == "EXPAND_DIMS")
    axis = draw.pick(rank - 1, draw.axis(rank))
    before, after = shape[: axis % rank], shape[axis % rank :]
    if op.startswith("ARG"):
        result = draw.tensor(before + after[1:], draw.pick("int32", "int32", "int64"))
        return Node(
            op, [source, draw.parameter(draw.pick(axis, [axis]))], [result], {"output_type": result.dtype.upper()}
        )
    attrs = {"exclusive": draw.chance(0.3), "reverse": draw.chance(0.3)} if op == "CUMSUM" else {}
    result = draw.like(source, [*before, 1, *after] if op == "EXPAND_DIMS" else shape)
    return Node(op, [source, draw.parameter([axis] if op == "REVERSE_V2" else axis, wide=0.01)], [result], attrs)


@_draws("CONCATENATION CONCATENATION CONCATENATION CONCATENATION PACK PACK ADD_N")
def _join(draw: Draw, op: str) -> Node:
    first, count = draw.tensor(shape := draw.shape(op != "PACK")), draw.pick(1 + (op == "ADD_N"), 2, 2, 2, 3, 5)
    axis = draw.axis(len(shape) + (op == "PACK"))
    if op != "CONCATENATION":
        inputs = [first, *(draw.like(first, shape, 0.1) for _ in range(count - 1))]
        if op == "ADD_N":
            return Node(op, inputs, [draw.like(first, shape)], {})
        packed = np.insert(np.array(shape, int), axis % (len(shape) + 1), count).tolist()
        return Node(op, inputs, [draw.like(first, packed)], {"axis": axis, "values_count": count})
    sizes = [draw.pick(1, 2, 4, 5) for _ in range(count - 1)]
    inputs = [first, *(draw.like(first, _with(shape, axis, size), 0.1) for size in sizes)]
    attrs = {"axis": axis, **(draw.activation() if draw.chance(0.2) else {})}
    return Node(op, inputs, [draw.like(first, _with(shape, axis, shape[axis] + sum(sizes)))], attrs)


def _with(shape: list[int], axis: int, size: int) -> list[int]:
    return [size if at == axis % len(shape) else own for at, own in enumerate(shape)]


@_draws("SPLIT SPLIT SPLIT_V UNPACK")
def _division(draw: Draw, op: str) -> Node:
    shape, count = draw.shape(1), draw.pick(1, 2, 2, 3, 4)
    axis = draw.axis(len(shape))
    sizes = [draw.pick(1, 2, 4) if op == "SPLIT_V" else 1 if op == "UNPACK" else shape[axis] for _ in range(count)]
    source = draw.tensor(_with(shape, axis, sum(sizes)))
    if op == "UNPACK":
        rest = np.delete(shape, axis).tolist()
        return Node(op, [source], [draw.like(source, rest)] * count, {"num": count, "axis": axis})
    first = draw.like(source, shape)
    outputs = [first._replace(shape=tuple(_with(shape, axis, size))) for size in sizes]
    stated, along = draw.parameter([*sizes[:-1], draw.pick(-1, sizes[-1], sizes[-1])]), draw.parameter(axis, wide=0)
    return Node(op, [along, source] if op == "SPLIT" else [source, stated, along], outputs, {"num_splits": count})


@_draws("RESHAPE RESHAPE RESHAPE SQUEEZE TRANSPOSE TRANSPOSE TRANSPOSE TILE BROADCAST_TO")
def _rearrangement(draw: Draw, op: str) -> Node:
    source = draw.tensor(shape := draw.shape(1))
    order = draw.rng.sample(range(len(shape)), len(shape))
    if op == "SQUEEZE":
        axes = [at for at, size in enumerate(shape) if size == 1 and draw.chance(0.7)]
        kept = [size for at, size in enumerate(shape) if (at not in axes if axes else size != 1)]
        return Node(op, [source], [draw.like(source, kept)], {"squeeze_dims": axes})
    if op == "BROADCAST_TO":
        return Node(op, [draw.like(source, _broadcast(draw, shape)), draw.parameter(shape)], [source], {})
    if op == "TILE":
        stated = [draw.pick(1, 1, 2, 3) for _ in shape]
        result = np.multiply(shape, stated).tolist()
    elif op == "TRANSPOSE":
        stated, result = order, [shape[at] for at in order]
    else:
        cut = draw.rng.randint(0, len(shape))
        result = [1] * draw.pick(0, 0, 1) + [prod(shape[at] for at in order[:cut]), *(shape[at] for at in order[cut:])]
        stated = [*result[:-1], draw.pick(-1, result[-1], result[-1])]
        if draw.chance(0.2):
            return Node(op, [source], [draw.like(source, result)], {"new_shape": stated})
    return Node(op, [source, draw.parameter(stated, wide=0.06 * (op == "TILE"))], [draw.like(source, result)], {})


@_draws("PAD PAD PAD PADV2 MIRROR_PAD MIRROR_PAD")
def _padding(draw: Draw, op: str) -> Node:
    source, mode = draw.tensor(shape := draw.shape(1)), draw.pick("REFLECT", "SYMMETRIC")
    most = [min(size - (mode == "REFLECT"), 3) if op == "MIRROR_PAD" else 3 for size in shape]
    only_middle = len(shape) > 2 and draw.chance()
    pads = [
        [0, 0]
        if draw.chance(0.3) or (only_middle and at in (0, len(shape) - 1))
        else draw.numbers.integers(0, n + 1, 2)
        for at, n in enumerate(most)
    ]
    inputs = [source, draw.parameter(pads), *([draw.like(source, draw.pick([], [1]), 0.85)] * (op == "PADV2"))]
    result = draw.like(source, np.add(shape, [sum(pair) for pair in pads]).tolist())
    return Node(op, inputs, [result], {"mode": mode} if op == "MIRROR_PAD" else {})


@_draws("SLICE SLICE STRIDED_SLICE STRIDED_SLICE STRIDED_SLICE")
def _slice(draw: Draw, op: str) -> Node:
    source = draw.tensor(shape := draw.shape(1))
    begins = [draw.pick(0, draw.rng.randrange(size)) for size in shape]
    ends = [draw.pick(size, draw.rng.randint(begin + 1, size)) for begin, size in zip(begins, shape, strict=True)]
    constant = float(draw.chance(0.88))
    if op == "SLICE":
        sizes, wide = np.subtract(ends, begins).tolist(), float(draw.chance(0.06))
        stated = [
            -1 if end == size and draw.chance(0.2) else n for n, end, size in zip(sizes, ends, shape, strict=True)
        ]
        inputs = [source, draw.parameter(begins, constant, wide), draw.parameter(stated, constant, wide)]
        return Node(op, inputs, [draw.like(source, sizes)], {})
    strides = [draw.pick(1, 1, 2, 3, -1) if draw.chance(0.35) else 1 for _ in shape]
    masks = {f"{name}_mask": draw.rng.getrandbits(len(shape)) * draw.chance(0.3) for name in ("begin", "end")}
    masks["shrink_axis_mask"] = (1 << draw.rng.randrange(len(shape))) * draw.chance(0.2)
    sizes = []
    for at, size in enumerate(shape):
        if masks["shrink_axis_mask"] >> at & 1:
            ends[at], strides[at], masks["begin_mask"] = begins[at] + 1, 1, masks["begin_mask"] & ~(1 << at)
            continue
        if strides[at] < 0:
            begins[at], ends[at] = ends[at] - 1, begins[at] - 1 - size
        bounds = [None if masks[f"{name}_mask"] >> at & 1 else x[at] for name, x in (("begin", begins), ("end", ends))]
        sizes.append(len(range(size)[bounds[0] : bounds[1] : strides[at]]))
    inputs = [source, *(draw.parameter(each, constant, 0) for each in (begins, ends, strides))]
    return Node(op, inputs, [draw.like(source, sizes)], masks)


@_draws("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", 4)
def _resize(draw: Draw, op: str) -> Node:
    source, mode = draw.tensor(shape := draw.shape(rank=4)), draw.pick("", "align_corners", "half_pixel_centers")
    factor, corners = draw.pick(1, 2, 2, 3, 4, 8, 16, 0, 0, 0), mode == "align_corners" and draw.chance(0.7)
    if prod(shape) * factor * factor > 1e6:
        factor = 1
    sizes = [(size - corners) * factor + corners if factor else draw.rng.randint(1, 24) for size in shape[1:3]]
    inputs = [source, draw.parameter(sizes, wide=0)]
    return Node(op, inputs, [draw.like(source, [shape[0], *sizes, shape[3]])], {mode or "align_corners": bool(mode)})


@_draws("SPACE_TO_DEPTH DEPTH_TO_SPACE SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND")
def _blocks(draw: Draw, op: str) -> Node:
    (batch, height, width, channels), block = draw.shape(rank=4), draw.pick(2, 2, 2, 3, 4)
    if "DEPTH" in op:
        spread, packed = [batch, height * block, width * block, channels], [batch, height, width, channels * block**2]
        stated, attrs = [], {"block_size": block}
    else:
        pads = [[draw.pick(0, 0, 1), 0], [0, draw.pick(0, 0, 1)]]
        spread = [batch, height * block - sum(pads[0]), width * block - sum(pads[1]), channels]
        packed = [batch * block**2, height, width, channels]
        stated, attrs = [draw.parameter(each, 0.94, 0) for each in ([block, block], pads)], {}
    before, after = (spread, packed) if op.startswith("SPACE") else (packed, spread)
    source = draw.tensor(before)
    return Node(op, [source, *stated], [draw.like(source, after)], attrs)


@_draws("GATHER GATHER GATHER_ND EMBEDDING_LOOKUP")
def _gather(draw: Draw, op: str) -> Node:
    source = draw.tensor(shape := draw.shape(1 + (op == "EMBEDDING_LOOKUP")), constant=0.25)
    picked = [draw.pick(1, 2, 3) for _ in range(1 if op == "EMBEDDING_LOOKUP" else draw.pick(0, 1, 1, 1, 2))]
    axis = draw.axis(len(shape)) if op == "GATHER" else 0
    depth = draw.rng.randint(1, len(shape)) if op == "GATHER_ND" else 1
    values = np.zeros([*picked, depth] if op == "GATHER_ND" else picked)
    indices = draw.parameter(values, 0.5, 0.15 * (op != "EMBEDDING_LOOKUP"))
    result = draw.like(source, shape[: axis % len(shape)] + picked + shape[axis % len(shape) + depth :])
    inputs = [indices, source] if op == "EMBEDDING_LOOKUP" else [source, indices]
    return Node(op, inputs, [result], {"axis": axis} if op == "GATHER" else {})


@_draws("SHAPE RANK FILL TOPK_V2 ONE_HOT SCATTER_ND DYNAMIC_UPDATE_SLICE")
def _indexing(draw: Draw, op: str) -> Node:
    source = draw.tensor(shape := draw.shape(1))
    count = draw.rng.randint(1, min(shape[-1], 8))
    if op in ("SHAPE", "RANK"):
        result = draw.tensor([len(shape)] * (op == "SHAPE"), "int64" if op == "SHAPE" and draw.chance(0.2) else "int32")
        return Node(op, [source], [result], {"out_type": result.dtype.upper()} if op == "SHAPE" else {})
    if op == "TOPK_V2":
        top = [*shape[:-1], count]
        return Node(
            op, [source, draw.parameter(count, wide=0)], [draw.like(source, top), draw.tensor(top, "int32")], {}
        )
    inputs: list[FileTensor]
    if op == "FILL":
        inputs = [draw.parameter(shape), draw.like(source, [], 0.6)]
    elif op == "ONE_HOT":
        values = [draw.like(source, [], 0.9) for _ in range(2)]
        inputs = [draw.parameter(np.zeros(shape[:-1]), 0.05), draw.parameter(shape[-1], wide=0), *values]
    elif op == "SCATTER_ND":
        updates = draw.like(source, [1, *shape[1:]])
        inputs = [draw.parameter([[0]], 0.5, 0), updates, draw.parameter(shape, wide=0)]
    else:
        inputs = [source, draw.like(source, [*shape[:-1], count]), draw.parameter([0] * len(shape), 0.5)]
    return Node(op, inputs, [draw.like(source, shape)], {"axis": -1} if op == "ONE_HOT" else {})
