"""Expresses an operator by simpler ones."""

from collections.abc import Callable, Mapping
from functools import reduce
from math import inf, prod
from typing import Any

from opmatrix.rewriting.builder import Builder
from opmatrix.rewriting.rewrite import Effect, rewrite
from opmatrix.rewriting.rewrites.ranks import framed, reduced_axes
from opmatrix.rewriting.rewrites.types import real
from opmatrix.rewriting.values import Node, Value, one_scale, require

_Attrs = Mapping[str, Any]
# In narrower floats each step would round, so those are widened first.
_WIDE = ("float32", "float64")


def _clamped(b: Builder, x: Value, low: float, high: float) -> Value:
    if "min" in b.formals(b.native("Clip")):
        return b.emit("Clip", [x, b.constant(low, x.dtype), b.constant(high, x.dtype)], x.fresh())
    return b.apply("Min", b.apply("Max", x, low), high)


def _sloped(b: Builder, x: Value, slope: Value | float) -> Value:
    return b.apply("Sub", b.apply("Relu", x), b.apply("Mul", b.apply("Relu", b.apply("Neg", x)), slope))


def _exponential(b: Builder, x: Value, alpha: float, width: float = 1) -> Value:
    """By tanh, since exp(x) - 1 cancels near zero: it is 2 t / (1 - t) for t = tanh(x / 2)."""
    t = b.apply("Tanh", b.apply("Mul", b.apply("Relu", b.apply("Neg", x)), -0.5 / width))
    return b.apply("Add", b.apply("Relu", x), b.apply("Div", b.apply("Mul", t, 2 * alpha), b.apply("Sub", 1, t)))


def _softplus(b: Builder, x: Value) -> Value:
    return b.apply("Sub", b.apply("Relu", x), b.apply("Log", b.apply("Sigmoid", b.apply("Abs", x))))


def _hard_sigmoid(b: Builder, x: Value, alpha: float, beta: float) -> Value:
    return _clamped(b, b.apply("Add", b.apply("Mul", x, alpha), beta), 0, 1)


def _shrunk(b: Builder, x: Value, limit: float, bias: float) -> Value:
    above = b.apply("Where", b.apply("Greater", x, limit), b.apply("Sub", x, bias), 0)
    return b.apply("Where", b.apply("Less", x, -limit), b.apply("Add", x, bias), above)


_UNARY: dict[str, Callable[[Builder, Value, _Attrs], Value]] = {
    "SQUARE": lambda b, x, _: b.apply("Mul", x, x),
    "Neg NEG": lambda b, x, _: b.apply("Mul", x, -1),
    "Abs ABS": lambda b, x, _: b.apply("Max", x, b.apply("Neg", x)),
    "Relu RELU": lambda b, x, _: b.apply("Max", x, 0),
    "RELU6": lambda b, x, _: _clamped(b, x, 0, 6),
    "RELU_0_TO_1": lambda b, x, _: _clamped(b, x, 0, 1),
    "RELU_N1_TO_1": lambda b, x, _: _clamped(b, x, -1, 1),
    "LeakyRelu LEAKY_RELU": lambda b, x, attrs: _sloped(b, x, attrs.get("alpha", 0.01)),
    "Elu ELU": lambda b, x, attrs: _exponential(b, x, attrs.get("alpha", 1)),
    "Celu": lambda b, x, attrs: _exponential(b, x, attrs.get("alpha", 1), attrs.get("alpha", 1)),
    "Selu": lambda b, x, attrs: b.apply(
        "Mul", _exponential(b, x, attrs.get("alpha", 1.67326319)), attrs.get("gamma", 1.05070102)
    ),
    "HardSigmoid": lambda b, x, attrs: _hard_sigmoid(b, x, attrs.get("alpha", 0.2), attrs.get("beta", 0.5)),
    "HardSwish HARD_SWISH": lambda b, x, _: b.apply("Mul", x, _hard_sigmoid(b, x, 1 / 6, 0.5)),
    "Softplus": lambda b, x, _: _softplus(b, x),
    "Mish": lambda b, x, _: b.apply("Mul", x, b.apply("Tanh", _softplus(b, x))),
    "Swish": lambda b, x, attrs: b.apply("Mul", x, b.apply("Sigmoid", b.apply("Mul", x, attrs.get("alpha", 1)))),
    "Softsign": lambda b, x, _: b.apply("Div", x, b.apply("Add", b.apply("Abs", x), 1)),
    "Reciprocal": lambda b, x, _: b.apply("Div", 1, x),
    "RSQRT": lambda b, x, _: b.apply("Div", 1, b.apply("Sqrt", x)),
    "Ceil CEIL": lambda b, x, _: b.apply("Neg", b.apply("Floor", b.apply("Neg", x))),
    "Sign SIGN": lambda b, x, _: b.apply(
        "Where", b.apply("Greater", x, 0), 1, b.apply("Where", b.apply("Less", x, 0), -1, x)
    ),
    "Tan": lambda b, x, _: b.apply("Div", b.apply("Sin", x), b.apply("Cos", x)),
    "ThresholdedRelu": lambda b, x, attrs: b.apply("Where", b.apply("Greater", x, attrs.get("alpha", 1)), x, 0),
    "Shrink": lambda b, x, attrs: _shrunk(b, x, attrs.get("lambd", 0.5), attrs.get("bias", 0)),
    "IsNaN": lambda b, x, _: b.apply("Not", b.apply("Equal", x, x)),
    "IsInf": lambda b, x, attrs: b.apply(
        "Equal",
        b.apply("Abs", x) if attrs.get("detect_negative", 1) and attrs.get("detect_positive", 1) else x,
        inf if attrs.get("detect_positive", 1) else -inf if attrs.get("detect_negative", 1) else inf - inf,
    ),
}
_BY_OP = {op: formula for ops, formula in _UNARY.items() for op in ops.split()}


@rewrite("Replaced it by its formula", " ".join(_BY_OP))
def formula(b: Builder, node: Node) -> Value:
    require(node.x.dtype in _WIDE and (node.op != "Celu" or node.attrs.get("alpha", 1) > 0))
    b.rounds(node.y)
    return _BY_OP[node.op](b, node.x, node.attrs)


@rewrite("Replaced it by its formula", "PRelu PRELU SQUARED_DIFFERENCE ADD_N Sum Mean Clip Pow POW")
def formula_of_several(b: Builder, node: Node) -> Value:
    (x, *others), op = node.read, node.op.upper()
    require(x.dtype in _WIDE or (op == "ADD_N" and not x.quantization))
    b.rounds(node.y)
    if op == "PRELU":
        return _sloped(b, x, others[0])
    if op == "SQUARED_DIFFERENCE":
        return b.apply("Mul", difference := b.apply("Sub", x, others[0]), difference)
    if op == "POW":
        require(others[0].numbers.item() in (1, 2, 3, 4, 0.5))
        count = int(others[0].numbers.item())
        return reduce(lambda y, _: b.apply("Mul", y, x), range(count - 1), x) if count else b.apply("Sqrt", x)
    if op == "CLIP":
        for name, extreme in (("min", "Max"), ("max", "Min")):
            bound = b.operand(node, name) or node.attrs.get(name)
            x = x if bound is None else b.apply(extreme, x, bound)
        return x
    total = reduce(lambda y, each: b.apply("Add", y, each), others, x)
    return b.apply("Div", total, len(node.inputs)) if op == "MEAN" else total


@rewrite("Replaced it by comparisons and choices", "Min Max", (False, True))
def extreme_by_choice(b: Builder, node: Node, in_pairs: bool) -> Value:
    def extreme(first: Value, second: Value) -> Value:
        if in_pairs:
            return b.apply(node.op, first, second)
        # A NaN in either is the result.
        rest = b.apply("Where", b.apply("Equal", first, first), second, first) if first.is_float else second
        return b.apply("Where", b.apply("Less" if node.op == "Min" else "Greater", first, second), first, rest)

    require(not in_pairs or len(node.inputs) != 2)
    return reduce(extreme, node.read)


@rewrite(
    "Replaced it by other logic",
    "Or Xor And Where LessOrEqual GreaterOrEqual LOGICAL_OR LOGICAL_AND NOT_EQUAL LESS GREATER",
)
def other_logic(b: Builder, node: Node) -> Value:
    def either(first: Value, second: Value) -> Value:
        return b.apply("Not", b.apply("And", b.apply("Not", first), b.apply("Not", second)))

    x, *others = node.read
    match node.op.removeprefix("LOGICAL_").upper():
        case "OR":
            return either(x, *others)
        case "AND":
            return b.apply("Not", b.apply("Or", b.apply("Not", x), b.apply("Not", *others)))
        case "XOR":
            return b.apply("And", either(x, *others), b.apply("Not", b.apply("And", x, *others)))
        case "WHERE":
            require(node.y.dtype == "bool")
            return either(b.apply("And", x, others[0]), b.apply("And", b.apply("Not", x), others[1]))
        case "NOT_EQUAL":
            return b.apply("Not", b.apply("Equal", x, *others))
        case "LESS" | "GREATER":
            return b.apply("Greater" if node.op == "LESS" else "Less", *others, x)
    return either(b.apply(node.op.removesuffix("OrEqual"), x, *others), b.apply("Equal", x, *others))


@rewrite(
    "Replaced it by an operator that does the same here", "SQUARE LEAKY_RELU ADD_N SELECT SELECT_V2 Dropout Scatter"
)
def equal_operator(b: Builder, node: Node) -> Value:
    x, y = node.x, node.y.fresh()
    if node.op == "SQUARE":
        b.rounds(y)
        return b.apply("Mul", x, x, y=y)
    if node.op == "ADD_N":
        require(len(node.inputs) == 2)
        b.rounds(y)
        return b.apply("Add", *node.read, y=y)
    if node.op == "LEAKY_RELU":
        require(node.attrs["alpha"] == 0)
        b.rounds(y)
        return b.apply("Relu", x, y=y)
    if node.op == "Dropout":
        require(len(node.outputs) == 1 and not any(b.parameter(node, "training_mode") or ()))
        return x
    if node.op == "Scatter":
        return b.emit("ScatterElements", node.inputs, y, **node.attrs)
    require(all(each.shape == y.shape for each in node.read))
    return b.emit("SELECT_V2" if node.op == "SELECT" else "SELECT", node.inputs, y)


@rewrite("Moved its factor beta out of it", "SOFTMAX")
def unit_beta(b: Builder, node: Node) -> Value:
    x, beta = node.x, node.attrs["beta"]
    require(beta != 1 and (x.dtype == "float32" or (x.quantization and beta > 0)))
    b.rounds(node.y)
    if x.is_float:
        return b.again(node, [b.apply("Mul", x, beta)], beta=1.0)
    # The same stored values, with a scale that is beta times as large.
    factor = b.filled(x.typed(x.dtype, one_scale(beta)), (1,), 1)
    scaled = b.apply("Mul", x, factor, y=x.typed(x.dtype, one_scale(x.scale * beta, x.zero_point)))
    return b.again(node, [scaled], beta=1.0)


@rewrite("Replaced it by the position of the maximum of its negation", "ARG_MIN ArgMin")
def minimum_by_maximum(b: Builder, node: Node) -> Value:
    x = node.x
    if x.quantization and x.dtype[-1] == "8":
        # Stored values are mirrored in their range, which the zero point's mirror image makes exact.
        mirrored = one_scale(x.scale, (255 if x.dtype == "uint8" else -1) - x.zero_point)
        negated = b.apply("Sub", b.filled(x, (1,), x.zero_point), x, y=x.typed(x.dtype, mirrored))
    else:
        negated = b.apply("Neg", x if x.is_float else real(b, x))
    return b.emit(
        node.op.replace("MIN", "MAX").replace("Min", "Max"), [negated, *node.inputs[1:]], node.y.fresh(), **node.attrs
    )


def _softmax_axes(node: Node) -> list[int]:
    if node.op.isupper() or node.version >= 13:
        return [node.attrs.get("axis", -1) % node.x.rank]
    return list(range(node.attrs.get("axis", 1) % node.x.rank, node.x.rank))


@rewrite("Replaced it by reductions", "LogSoftmax LOG_SOFTMAX Softmax L2_NORMALIZATION LpNormalization")
def normalized_by_reductions(b: Builder, node: Node) -> Value:
    x = node.x
    require(x.dtype in _WIDE and node.attrs.get("fused_activation_function", "NONE") == "NONE")
    b.rounds(node.y)
    if "soft" not in node.op.lower():
        axes, is_l1 = [node.attrs.get("axis", -1) % x.rank], node.attrs.get("p") == 1
        total = b.reduce("ReduceSum", b.apply("Abs", x) if is_l1 else b.apply("Mul", x, x), axes)
        # LiteRT divides by no less than this, and onnxruntime gives zeros for zeros.
        least = 1e-6 if b.format == "tflite" else 1e-37
        return b.apply("Div", x, b.apply("Max", total if is_l1 else b.apply("Sqrt", total), least))
    shifted = b.apply("Sub", x, b.reduce("ReduceMax", x, _softmax_axes(node)))
    total = b.reduce("ReduceSum", powers := b.apply("Exp", shifted), _softmax_axes(node))
    return b.apply("Div", powers, total) if node.op == "Softmax" else b.apply("Sub", shifted, b.apply("Log", total))


@rewrite("Replaced it by a comparison with the position of the maximum", "Hardmax")
def hardmax_by_positions(b: Builder, node: Node) -> Value:
    """Of equal maxima the first counts, which is the one whose distance from the end is the largest."""
    x, axes = node.x, _softmax_axes(node)
    shape = [size if axis in axes else 1 for axis, size in enumerate(x.shape)]
    require(x.dtype in _WIDE and prod(shape) < 1 << 22)
    distances = b.reshape(b.constant(range(prod(shape), 0, -1), x.dtype), shape)
    marked = b.apply("Where", b.apply("Less", x, b.reduce("ReduceMax", x, axes)), 0, distances)
    return b.cast(b.apply("Equal", marked, b.reduce("ReduceMax", marked, axes)), x.dtype)


@rewrite("Replaced it by a sum", "ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp ReduceMean MEAN")
def reduced_by_sum(b: Builder, node: Node) -> Value:
    x, axes, kind = node.x, reduced_axes(b, node), node.op.removeprefix("Reduce").title()
    require(x.dtype in _WIDE and 0 not in x.shape)
    b.rounds(node.y)
    if kind == "Logsumexp":
        # The shift is kept finite, so that infinities give what they should.
        shift = _clamped(b, b.reduce("ReduceMax", x, axes), -1e38, 1e38)
        total = b.reduce("ReduceSum", b.apply("Exp", b.apply("Sub", x, shift)), axes)
        return b.reshape(b.apply("Add", b.apply("Log", total), shift), node.y.shape)
    terms = b.apply("Abs", x) if kind == "L1" else b.apply("Mul", x, x) if kind in ("L2", "Sumsquare") else x
    y = b.reduce("ReduceSum", terms, axes)
    y = b.apply("Sqrt", y) if kind == "L2" else b.apply("Log", y) if kind == "Logsum" else y
    return b.reshape(b.apply("Div", y, prod(x.shape[at] for at in axes)) if kind == "Mean" else y, node.y.shape)


@rewrite(
    "Replaced it by means and products",
    " ".join(f"{kind}Normalization" for kind in ("Batch", "Instance", "Group", "Layer", "RMS", "MeanVariance")),
)
def normalized_by_means(b: Builder, node: Node) -> Value:
    (x, *others), kind, attrs = node.read, node.op.removesuffix("Normalization"), node.attrs
    require(all(each.dtype == "float32" for each in node.read) and len(node.outputs) == 1)
    require(not attrs.get("training_mode") and attrs.get("spatial", 1))
    b.effect |= Effect.ROUNDING
    axes = list(range(attrs.get("axis", -1) % x.rank if kind in ("Layer", "RMS") else 2, x.rank))
    axes = attrs.get("axes", [0, 2, 3]) if kind == "MeanVariance" else axes
    if kind == "Group":
        groups = attrs["num_groups"]
        x, axes = b.reshape(x, (x.shape[0], groups, x.shape[1] // groups * prod(x.shape[2:]))), [2]
    # Before operator set 21, a scale is one for each group.
    is_by_groups = kind == "Group" and node.version < 21
    if kind in ("Batch", "Instance", "Group"):
        others = [b.reshape(each, (each.size, *[1] * ((x if is_by_groups else node.x).rank - 2))) for each in others]
    x = x if kind == "RMS" else b.apply("Sub", x, others[2] if kind == "Batch" else b.reduce("ReduceMean", x, axes))
    variance = others[3] if kind == "Batch" else b.reduce("ReduceMean", b.apply("Mul", x, x), axes)
    if kind == "MeanVariance":
        return b.apply("Div", x, b.apply("Sqrt", variance))
    y = b.apply("Div", x, b.apply("Sqrt", b.apply("Add", variance, attrs.get("epsilon", 1e-5))))
    y = y if is_by_groups else b.reshape(y, node.y.shape)
    for op, each in zip(("Mul", "Add"), others, strict=False):
        y = b.apply(op, y, each)
    return b.reshape(y, node.y.shape)


@rewrite("Replaced it by sums of shifted copies", "CumSum CUMSUM")
def accumulated_by_shifts(b: Builder, node: Node) -> Value:
    """Each step doubles how far a sum reaches."""
    require(node.x.dtype in (*_WIDE, "int32", "int64"))
    x = framed(b, node.x, b.parameter(node, "axis")[0] % node.x.rank)
    b.rounds(node.y)

    def shifted(x: Value, by: int) -> Value:
        return b.pad(x, [(0, 0), (0, 0), (-by, by) if node.attrs.get("reverse") else (by, -by), (0, 0)])

    x = shifted(x, 1) if node.attrs.get("exclusive") else x
    for power in range((x.shape[2] - 1).bit_length()):
        x = b.apply("Add", x, shifted(x, 1 << power))
    return b.reshape(x, node.y.shape)


@rewrite("Replaced it by sums of squares over its channels", "LRN")
def normalized_by_neighbours(b: Builder, node: Node) -> Value:
    """LiteRT's two kernels for its own operator disagree on where the window ends."""
    attrs, x, size = node.attrs, framed(b, node.x, 1), node.attrs["size"]
    alpha, bias = attrs.get("alpha", 1e-4) / size, attrs.get("bias", 1)
    require(x.dtype in _WIDE and bias > 0 and alpha >= 0 and size <= 64)
    b.rounds(node.y)
    squares = b.pad(b.apply("Mul", x, x), [(0, 0), (0, 0), ((size - 1) // 2, size // 2), (0, 0)])
    terms = (b.slice(squares, {2: range(at, at + x.shape[2])}) for at in range(size))
    base = b.apply("Add", b.apply("Mul", reduce(lambda y, each: b.apply("Add", y, each), terms), alpha), bias)
    factor = b.apply("Exp", b.apply("Mul", b.apply("Log", base), -attrs.get("beta", 0.75)))
    return b.reshape(b.apply("Mul", x, factor), node.y.shape)
