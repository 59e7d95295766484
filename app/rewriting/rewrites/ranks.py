"""Computes a node on tensors of another rank, between reshapes, or without a broadcast."""

from collections.abc import Sequence
from itertools import groupby
from math import prod

from opmatrix.rewriting.builder import CASTS, RESHAPES, Builder
from opmatrix.rewriting.rewrite import Effect, rewrite
from opmatrix.rewriting.values import Node, Shape, Size, Value, open_axes, require, with_size

BINARY = """Add Sub Mul Div Pow Mod Min Max Sum Mean PRelu Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor
    Where BitwiseAnd BitwiseOr BitwiseXor ADD SUB MUL DIV POW MINIMUM MAXIMUM PRELU SQUARED_DIFFERENCE FLOOR_DIV
    FLOOR_MOD EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL LOGICAL_AND LOGICAL_OR BITWISE_XOR
    RIGHT_SHIFT SELECT_V2"""
_UNARY = f"""{" ".join(CASTS)} Abs Neg Relu LeakyRelu Sigmoid Tanh Exp Log Sqrt Reciprocal Erf Gelu Elu HardSwish
    HardSigmoid Floor Ceil Round Sign Sin Cos Not ABS NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 LEAKY_RELU LOGISTIC TANH
    EXP LOG SQRT RSQRT SQUARE GELU ELU HARD_SWISH FLOOR CEIL ROUND SIGN SIN COS LOGICAL_NOT QUANTIZE DEQUANTIZE ADD_N
    SELECT"""
_REDUCTIONS = """ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd SUM MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD
    REDUCE_ANY REDUCE_ALL"""
_ALONG_THE_LAST = ("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION", "TOPK_V2")
_SOFTMAXES = ("Softmax", "LogSoftmax", "Hardmax")
_ALONG_AN_AXIS = "ArgMax ArgMin CumSum TopK Concat Gather ARG_MAX ARG_MIN CUMSUM CONCATENATION GATHER"
# The rank that every accelerator has.
IMAGE_RANK = 4


def transposed(b: Builder, x: Value, shape: Sequence[Size], perm: Sequence[int], most: int = IMAGE_RANK) -> Value:
    """The values of `x`, taken to have the `shape`, in the order of `perm`, and in any shape.

    No tensor has more than the `most` axes: each step moves one axis to the front of those that remain.
    """
    shape, perm = _merged(shape, perm)
    while len(perm) > most:
        place = next(at for at, axis in enumerate(perm) if at != axis)
        axis = perm[place]
        blocks = prod(shape[:place]), prod(shape[place:axis]), shape[axis], prod(shape[axis + 1 :])
        x = b.transpose(b.reshape(x, blocks), [0, 2, 1, 3])
        order = [*range(place), axis, *range(place, axis), *range(axis + 1, len(shape))]
        shape, perm = _merged([shape[at] for at in order], [order.index(at) for at in perm])
    return b.transpose(b.reshape(x, shape), perm) if len(perm) > 1 else x


def _merged(shape: Sequence[Size], perm: Sequence[int]) -> tuple[list[Size], list[int]]:
    """Without axes of one, and with neighbours that stay so as one."""
    moved = [axis for axis in perm if shape[axis] != 1]
    groups: list[list[int]] = []
    for axis in moved:
        if groups and sorted(moved).index(axis) == sorted(moved).index(groups[-1][-1]) + 1:
            groups[-1].append(axis)
        else:
            groups.append([axis])
    return [prod(shape[axis] for axis in group) for group in sorted(groups)], [*map(sorted(groups).index, groups)]


def framed(b: Builder, x: Value, axis: int) -> Value:
    """As one image, whose width is this axis."""
    return b.reshape(x, (1, prod(x.shape[:axis]), x.shape[axis], prod(x.shape[axis + 1 :])))


@rewrite("Reshaped its tensors to fewer axes, or to equally many", f"{BINARY} {_UNARY}", (IMAGE_RANK, 0, 2))
def other_rank(b: Builder, node: Node, rank: int) -> Value:
    """Neighbouring axes become one where each operand has both or neither."""
    shapes = [(1,) * (node.y.rank - x.rank) + x.shape for x in node.read]
    require(node.op != "SELECT" or len({*shapes}) == 1)

    def kind(axis: int) -> object:
        sizes = [shape[axis] for shape in shapes]
        # An open size may turn out to be 1, and be broadcast.
        return axis if len({*sizes} - {1}) > 1 else [size == 1 for size in sizes]

    axes = (axis for axis in range(node.y.rank) if any(shape[axis] != 1 for shape in shapes))
    groups = [list(group) for _, group in groupby(axes, kind)]
    if node.op in ("PRELU", "PRelu") or (node.y.rank < rank == IMAGE_RANK):
        groups = groups if node.y.rank > IMAGE_RANK else [[axis] for axis in range(node.y.rank)]

    def regrouped(shape: Shape) -> Shape:
        return (1,) * (max(rank, 1) - len(groups)) + tuple(prod(shape[at] for at in group) for group in groups)

    inputs = [b.reshape(x, regrouped(shape)) for x, shape in zip(node.read, shapes, strict=True)]
    require(any(new.shape != old.shape for new, old in zip(inputs, node.read, strict=True)))
    return b.reshape(b.again(node, inputs, node.y.shaped(regrouped(node.y.shape))), node.y.shape)


@rewrite("Expanded what it broadcasts", BINARY, ("all", "first", "second"))
def expanded_broadcast(b: Builder, node: Node, which: str) -> Value:
    chosen = {"all": node.read, "first": node.read[:1], "second": node.read[1:2]}[which]
    require(any(x.shape != node.y.shape for x in chosen))
    return b.again(node, [b.expand(x, node.y.shape) if x in chosen else x for x in node.read])


@rewrite("Gave it one slope for each channel", "PRELU")
def slope_for_each_channel(b: Builder, node: Node) -> Value:
    x, alpha = node.read
    require(alpha.size == 1 and alpha.shape != x.shape[-1:])
    return b.again(node, [x, b.expand(b.reshape(alpha, (1,)), x.shape[-1:])])


@rewrite("Replaced it by one reshape to constant sizes", " ".join(RESHAPES))
def plain_reshape(b: Builder, node: Node) -> Value:
    """A shape that a run gives need not be the one that the file states."""
    require(all(each.data is not None or each.known is not None for each in node.read[1:]))
    return b.reshape(node.x, node.y.shape)


@rewrite("Merged its axes, or moved one at a time", "Transpose TRANSPOSE", (IMAGE_RANK, 8))
def transposed_in_fewer_axes(b: Builder, node: Node, most: int) -> Value:
    perm = [axis % node.x.rank for axis in b.parameter(node, "perm") or reversed(range(node.x.rank))]
    return b.reshape(transposed(b, node.x, node.x.shape, perm, most), node.y.shape)


@rewrite(
    "Reshaped its tensors so that its axis lies elsewhere",
    " ".join((*_ALONG_THE_LAST, *_SOFTMAXES, _ALONG_AN_AXIS)),
    (2, 3, 0),
)
def other_axis(b: Builder, node: Node, place: int) -> list[Value]:
    """Its axis becomes the width of one image, its channels, or the first of three axes."""
    x, is_gather = node.x, node.op.lower() == "gather"
    stated = b.parameter(node, "axis")
    is_flattened = node.op in _SOFTMAXES and node.version < 13
    default = 1 if is_flattened else -1 if node.op in (*_ALONG_THE_LAST, *_SOFTMAXES, "TopK") else 0
    axis = (default if stated is None else stated[0] if isinstance(stated, list) else stated) % x.rank
    require(not node.attrs.get("batch_dims") and (place == 3 or not (node.op in _ALONG_THE_LAST or is_flattened)))
    outer, inner = prod(x.shape[:axis]), 1 if is_flattened else prod(x.shape[axis + 1 :])
    perm = {2: [0, 1, 2], 3: [0, 2, 1], 0: [1, 0, 2]}[place]

    def laid_out(length: Size) -> Shape:
        return (1,) * bool(place) + tuple((outer, length, inner)[at] for at in perm)

    def moved(each: Value) -> Value:
        length = prod(each.shape[axis:]) if is_flattened else each.shape[axis]
        return b.reshape(transposed(b, each, (outer, length, inner), perm), laid_out(length))

    if node.op.lower().startswith("concat"):
        inputs, length = [*map(moved, node.read)], node.y.shape[axis]
    elif is_gather:
        inputs, length = [moved(x), b.reshape(node.read[1], (node.read[1].size,))], node.read[1].size
    else:
        length = 1 if node.op.lower().startswith("arg") else node.y.shape[axis]
        inputs, length = [moved(x)], prod(x.shape[axis:]) if is_flattened else length
    shape = laid_out(length)
    if node.op.startswith("ARG") or not node.attrs.get("keepdims", 1):
        shape = shape[:place] + shape[place + 1 :]
    given = b.operand(node, "axis")
    named = {} if node.op in _ALONG_THE_LAST else {"axis": b.constant(place, b.index_type) if given else place}
    b.again(node, inputs, [y.shaped(shape) for y in node.outputs], **named)
    back = laid_out(length)[bool(place) :]
    return [b.reshape(transposed(b, x, back, perm), y.shape) for x, y in zip(b.results, node.outputs, strict=True)]


def reduced_axes(b: Builder, node: Node) -> list[int]:
    stated = b.parameter(node, "axes" if b.format == "onnx" else "axis")
    require(stated or (b.format == "onnx" and not node.attrs.get("noop_with_empty_axes")))
    return sorted({axis % node.x.rank for axis in stated or range(node.x.rank)})


def _gathered(b: Builder, node: Node) -> Value:
    """The input as one image, whose width is all that is reduced."""
    x, axes = node.x, reduced_axes(b, node)
    last = max((axis for axis in axes if x.shape[axis] != 1), default=axes[-1])
    before, after = ([axis for axis in side if axis not in axes] for side in (range(last), range(last, x.rank)))
    sizes = (prod(x.shape[axis] for axis in each) for each in (before, axes, after))
    return b.reshape(transposed(b, x, x.shape, [*before, *axes, *after]), (1, *sizes))


def _reduced(b: Builder, node: Node, x: Value, axes: Sequence[int], like: Value) -> Value:
    y = like.shaped([1 if axis in axes else size for axis, size in enumerate(x.shape)])
    return b.again(node, [x], y, **b.reducing(axes))


def _only_picks(node: Node) -> bool:
    return not any(word in node.op.lower() for word in ("sum", "mean", "prod"))


@rewrite("Reshaped its input so that it reduces one axis of an image", _REDUCTIONS, ("width", "first"))
def one_reduced_axis(b: Builder, node: Node, where: str) -> Value:
    x = _gathered(b, node)
    if where == "first":
        x = b.reshape(transposed(b, x, x.shape[1:], [1, 0, 2]), (x.shape[2], x.shape[1] * x.shape[3]))
    if not _only_picks(node):
        b.rounds(node.y)
    return b.reshape(_reduced(b, node, x, [2 if where == "width" else 0], node.y), node.y.shape)


@rewrite("Split the reduction into steps", _REDUCTIONS, ("two axes", "halves", "each axis"))
def reduced_in_steps(b: Builder, node: Node, how: str) -> Value:
    if not _only_picks(node):
        b.rounds(node.y)
        # A partial result must neither saturate nor be coarser than the whole.
        is_mean = node.op in ("MEAN", "ReduceMean")
        require(
            how == "two axes" or node.x.is_float or (is_mean == bool(node.x.quantization) and "PROD" not in node.op)
        )
        is_coarse = how != "two axes" and node.x.quantization and (node.x.scale > node.y.scale or how == "each axis")
        b.effect |= Effect.VALUES if is_coarse or node.x.dtype in ("float16", "bfloat16") else Effect.EXACT
    if how == "each axis":
        (*earlier, last), x = reduced_axes(b, node), node.x
        require(earlier)
        for axis in earlier:
            x = _reduced(b, node, x, [axis], x)
        return b.reshape(_reduced(b, node, x, [last], node.y), node.y.shape)
    _, outer, length, inner = (x := _gathered(b, node)).shape
    first = next((factor for factor in range(int(length**0.5), 1, -1) if length % factor == 0), 0)
    require(first)
    if how == "two axes":
        x = b.reshape(x, (outer, first, length // first, inner))
        return b.reshape(_reduced(b, node, x, [1, 2], node.y), node.y.shape)
    x = _reduced(b, node, b.reshape(x, (1, outer * first, length // first, inner)), [2], x)
    return b.reshape(_reduced(b, node, b.reshape(x, (1, outer, first, inner)), [2], node.y), node.y.shape)


@rewrite(
    "Split it into one node for each item of the batch",
    """RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR CONV_2D DEPTHWISE_CONV_2D AVERAGE_POOL_2D MAX_POOL_2D Conv ConvTranspose
    AveragePool MaxPool""",
)
def batch_of_one(b: Builder, node: Node) -> Value:
    require(not open_axes(node.x.shape[:1]) and node.x.shape[0] > 1 and len(node.outputs) == 1)
    items = (b.slice(node.x, {0: range(at, at + 1)}) for at in range(node.x.shape[0]))
    return b.concat([b.again(node, [each], node.y.shaped(with_size(node.y.shape, 0, 1))) for each in items], 0)


@rewrite("Transposed the batch and time axes around it", "RNN GRU LSTM")
def time_first(b: Builder, node: Node) -> list[Value]:
    require(node.attrs.get("layout"))
    turned = [b.operand(node, name) for name in ("X", "initial_h", "initial_c")]
    inputs = [x and (b.transpose(x, [1, 0, 2]) if x in turned else x) for x in node.inputs]
    perms = [[2, 0, 1, 3], [1, 0, 2], [1, 0, 2]][: len(node.outputs)]
    shapes = [[y.shape[perm.index(at)] for at in range(len(perm))] for y, perm in zip(node.outputs, perms, strict=True)]
    b.again(node, inputs, [node.y.shaped(each) for each in shapes], layout=0)
    return [b.transpose(x, perm) for x, perm in zip(b.results, perms, strict=True)]
