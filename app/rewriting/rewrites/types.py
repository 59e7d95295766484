"""Computes a node in another type, between conversions."""

# ruff: noqa: SIM905

from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from opmatrix.formats.graph import FileQuantization
from opmatrix.matrix.dialects.tflite_tables import first_version
from opmatrix.rewriting.builder import CASTS, RESHAPES, Builder
from opmatrix.rewriting.rewrite import Effect, rewrite
from opmatrix.rewriting.values import FLOATS, Node, Value, one_scale, require

# Each of their results is one of the values that they read, whatever those mean.
MOVING = f"""{" ".join(RESHAPES)} Identity Transpose Concat Split Slice Gather GatherElements GatherND Tile Expand Pad
    Where Compress DepthToSpace SpaceToDepth Trilu ReverseSequence CenterCropPad OneHot Scatter ScatterElements
    ScatterND Resize Upsample TRANSPOSE CONCATENATION SPLIT SPLIT_V SLICE STRIDED_SLICE GATHER GATHER_ND TILE
    BROADCAST_TO PAD PADV2 MIRROR_PAD PACK UNPACK SELECT SELECT_V2 DEPTH_TO_SPACE SPACE_TO_DEPTH BATCH_TO_SPACE_ND
    SPACE_TO_BATCH_ND REVERSE_V2 RESIZE_NEAREST_NEIGHBOR DYNAMIC_UPDATE_SLICE FILL ZEROS_LIKE
    EMBEDDING_LOOKUP""".split()
# These choose by order, or tell of it.
_ORDERING = """Min Max Clip Relu ReduceMin ReduceMax MaxPool GlobalMaxPool TopK ArgMax ArgMin Unique
    NonZero Sign Equal Less LessOrEqual Greater GreaterOrEqual MINIMUM MAXIMUM REDUCE_MIN REDUCE_MAX
    MAX_POOL_2D TOPK_V2 ARG_MAX ARG_MIN RELU EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER
    GREATER_EQUAL""".split()
PICKING = (*MOVING, *_ORDERING)
# Their integer results are right modulo any power of two.
_MODULAR = """Add Sub Mul Neg MatMul Einsum CumSum CumProd BitwiseAnd BitwiseOr BitwiseXor
    BitwiseNot""".split()
_WHOLE = """Abs Div Mod Pow PRelu Gemm ReduceSum ReduceProd ReduceMean ReduceL1 ReduceSumSquare Col2Im
    ADD SUB MUL NEG ABS SUM REDUCE_PROD CUMSUM ADD_N FLOOR_DIV FLOOR_MOD SQUARED_DIFFERENCE SQUARE
    SIGN""".split()
# Of those, the ones whose integer results a float holds exactly, while it holds each term.
_IN_FLOATS = ("PRelu", "Gemm", "MatMul", "Einsum", "Col2Im", "SQUARE", "SIGN")
# Their results depend on the type itself, or on more than their inputs. Each stands for all that start so.
_BY_TYPE = (
    *CASTS,
    *("BitCast", "Constant", "EyeLike", "Range", "Bernoulli", "Multinomial", "Random", "Optional", "Sequence"),
    *("QuantizeLinear", "DequantizeLinear", "DynamicQuantize", "QLinear", "QUANTIZE", "DEQUANTIZE", "BITCAST"),
    *("RANGE", "CUSTOM", "BITWISE", "RIGHT_SHIFT", "LOGICAL", "REDUCE_ANY", "REDUCE_ALL", "SHAPE", "RANK"),
)
# LiteRT's kernels for these give the nearest step, or the next.
_WITHIN_A_STEP = """ADD SUB MUL CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV FULLY_CONNECTED BATCH_MATMUL
    AVERAGE_POOL_2D MEAN SUM RELU6 RELU_N1_TO_1 RELU_0_TO_1 LEAKY_RELU PRELU ABS""".split()
_BYTES_WITHIN_A_STEP = """LOGISTIC TANH SOFTMAX LOG_SOFTMAX EXP LOG SQRT ELU GELU HARD_SWISH
    L2_NORMALIZATION""".split()
_CURVES = ("TANH", "SIGN_BIT")
_UNBOUNDED = ("LOG", "EXP", "SQRT", "RSQRT", "DIV", "POW", "FLOOR_DIV", "FLOOR_MOD", "REDUCE_PROD")
_OTHER_TYPES = ("int32", "float32", "int64", "float64", "uint8", "int8")
# These know the narrow types too, and have no annotations.
_IINFO: Any = ml_dtypes.iinfo
_FINFO: Any = ml_dtypes.finfo
_INDICES = ("ARG_MAX", "ARG_MIN", "SHAPE")


def holds(wide: str, narrow: str) -> bool:
    """Whether every value of the second type is one of the first."""
    if wide == narrow or narrow == "bool":
        return wide == narrow or "int" in wide or wide in FLOATS
    if "int" in narrow and "int" in wide:
        inner, outer = _IINFO(narrow), _IINFO(wide)
        return bool(outer.min <= inner.min and inner.max <= outer.max)
    if "int" in narrow:
        return wide in FLOATS and bool(_IINFO(narrow).bits <= _FINFO(wide).nmant + 1)
    return narrow in FLOATS and (wide == "float64" or (wide == "float32" and narrow != "float64"))


def _source(x: Value) -> Value:
    """What it was before casts that changed no value."""
    while x.writer and x.writer.op in CASTS and not x.quantization and not (earlier := x.writer.x).quantization:
        if not holds(x.dtype, earlier.dtype):
            break
        x = earlier
    return x


def _fits(x: Value, dtype: str) -> bool:
    if x.data is not None and x.dtype != "string":
        with np.errstate(all="ignore"):
            there = x.data.astype(dtype)
            is_negative = x.data.astype(np.float64) < 0
            return np.array_equal(there.astype(x.dtype), x.data) and np.array_equal(there < 0, is_negative)
    return holds(dtype, _source(x).dtype)


def _only_picks(node: Node) -> bool:
    is_combined = node.attrs.get("reduction", "none") != "none" or node.attrs.get("mode") in ("linear", "cubic")
    return node.op in PICKING and not is_combined and node.attrs.get("fused_activation_function") not in _CURVES


def is_ambiguous(b: Builder, node: Node) -> bool:
    """Whether LiteRT's kernel computes something else than the node states, so that runtimes differ on it.

    It copies stored values whatever their scales, ignores most fused activations and the zero points of signed
    filters, quantizes floats for integer weights, gives zeros where only some tensors have a scale, and does not
    broadcast for ATAN2.
    """
    if b.format != "tflite" or not (data := [x for at in b.data_places(node) if (x := node.inputs[at])]):
        return False
    if node.op in (*MOVING, "TOPK_V2") and (node.op, node.y.dtype) != ("CONCATENATION", "uint8"):
        scaled = [each for each in (*data, *node.outputs) if each.quantization]
        return not all(each.is_like(scaled[0]) for each in scaled)
    is_hybrid = node.y.is_float and any(x.is_float for x in data) and any(x.quantization for x in data)
    if "CONV" in node.op and (weights := b.operand(node, "filter")):
        stated = weights.quantization
        if stated and weights.dtype != "uint8" and stated.zero_points.any():
            return True
    is_unscaled = len({not each.quantization for each in (*data, node.y) if each.dtype == data[0].dtype}) > 1
    is_ignored = node.attrs.get("fused_activation_function") in _CURVES
    return is_hybrid or is_unscaled or is_ignored or (node.op == "ATAN2" and data[0].sizes != data[1].sizes)


def _converted(
    b: Builder,
    node: Node,
    places: Sequence[int],
    before: Callable[[Value], Value],
    inside: Callable[[Value], Value | None],
    after: Callable[[Value, Value], Value],
) -> list[Value]:
    """`inside` gives the tensor that the node writes in place of an output, if any."""
    done = {x: before(x) for x in dict.fromkeys(node.inputs[at] for at in places) if x}
    inputs = [done[x] if x and at in places else x for at, x in enumerate(node.inputs)]
    inner = [inside(y) for y in node.outputs]
    b.again(node, inputs, [own or y.fresh() for own, y in zip(inner, node.outputs, strict=True)])
    return [after(x, y) if own else x for x, own, y in zip(b.results, inner, node.outputs, strict=True)]


@rewrite("Computed it in another type, between casts", choices=_OTHER_TYPES)
def other_type(b: Builder, node: Node, dtype: str) -> list[Value]:
    require(node.inputs and not node.op.startswith(_BY_TYPE) and not any(x.quantization for x in node.read))
    places = b.data_places(node)
    own = (data := [x for at in places if (x := node.inputs[at])])[0].dtype
    require(own != dtype and all(x.dtype == own for x in data) and not any(y.quantization for y in node.outputs))
    require((own in (*FLOATS, "bool") or "int" in own) and (node.op != "NonZero" or node.x.rank))
    is_held, is_pick = all(_fits(x, dtype) for x in data), _only_picks(node)
    if own in FLOATS:
        # onnxruntime reads a mask of integers in another way for each type.
        require(dtype in FLOATS and not (node.op == "Attention" and any("int" in x.dtype for x in node.read[3:4])))
        places = [at for at, x in enumerate(node.inputs) if x and x.dtype == own]
        b.effect |= Effect.EXACT if is_pick and is_held else Effect.ROUNDING if holds(dtype, own) else Effect.VALUES
    elif is_pick:
        # ONNX's casts between integers wrap, so bits that are only moved come back as they were.
        is_reread = own.lstrip("u") == dtype.lstrip("u") and node.op in MOVING
        require((is_held or is_reread or (own[-2:], dtype) in (("64", "int32"), ("32", "int32"))) or dtype == "int64")
        require(own != "bool" or node.op in (*MOVING, "Equal", "ReduceMin", "ReduceMax"))
        b.effect |= Effect.EXACT if is_held or is_reread else Effect.VALUES
    else:
        require(own != "bool" and node.op in (*_MODULAR, *_WHOLE) and dtype[-1] != "8")
        b.effect |= _integer_effect(b, node, own, dtype)
    # An index is of the same type as the values only by chance.
    typed = [] if node.op.lower().startswith(("arg", "nonzero")) else node.outputs[: None if node.op in MOVING else 1]
    typed = node.outputs if own in FLOATS else typed
    return _converted(
        b,
        node,
        places,
        lambda x: b.cast(_source(x), dtype),
        lambda y: (
            y.typed(dtype) if y.dtype == own and y in typed and not (own == "bool" and node.op == "Equal") else None
        ),
        lambda x, y: b.cast(x, y.dtype),
    )


def _integer_effect(b: Builder, node: Node, own: str, dtype: str) -> Effect:
    if dtype in FLOATS:
        require(node.op in _IN_FLOATS and dtype == ("float64" if b.format == "onnx" else "float32"))
        return Effect.EXACT if node.op in ("SIGN", "PRelu") and holds(dtype, own) else Effect.VALUES
    if b.format == "onnx" and node.op in _MODULAR and np.dtype(dtype).itemsize >= np.dtype(own).itemsize:
        return Effect.EXACT
    if node.op in ("ReduceProd", "ReduceSumSquare", "Pow"):
        return Effect.VALUES  # These overflow the wider type too, where onnxruntime does not wrap.
    # TFLite's narrow kernels may saturate where a cast wraps.
    return Effect.EXACT if holds(dtype, own) and (b.format == "onnx" or not b.has_baseline) else Effect.VALUES


@rewrite("Left out a cast that changes no value", " ".join(CASTS))
def merged_casts(b: Builder, node: Node) -> Value:
    require(_source(node.x) is not node.x and node.attrs.get("saturate", 1))
    return b.cast(_source(node.x), node.y.dtype)


@rewrite("Left out an attribute that means nothing for these types", "Cast")
def plain_cast(b: Builder, node: Node) -> Value:
    require(len(node.attrs) > 1 and "float8" not in node.y.dtype and node.x.dtype != node.y.dtype)
    return b.cast(node.x, node.y.dtype)


@rewrite("Stated its indices and sizes in 32 bits")
def narrow_indices(b: Builder, node: Node) -> list[Value]:
    """No tensor has an axis that is longer."""
    require(node.inputs and b.format == "tflite")
    data = b.data_places(node)
    places = [at for at, x in enumerate(node.inputs) if x and x.dtype == "int64" and at not in data]
    wide = [x for at in places if (x := node.inputs[at])]
    require(all(x.data is None or _fits(x, "int32") for x in wide) and data and node.op != "SPARSE_TO_DENSE")
    if node.op in _INDICES and node.y.dtype == "int64":
        named = {"out_type" if node.op == "SHAPE" else "output_type": "INT32"}
        inputs = [x and (b.cast(x, "int32") if x in wide else x) for x in node.inputs]
        return [b.cast(b.again(node, inputs, node.y.typed("int32"), **named), "int64")]
    require(places)
    return _converted(b, node, places, lambda x: b.cast(_source(x), "int32"), lambda y: None, lambda x, y: x)


def real(b: Builder, x: Value) -> Value:
    """In float32."""
    if not (stated := x.quantization):
        require(x.is_float)
        return b.cast(x, "float32")
    if x.data is None:
        return b.emit("DEQUANTIZE", [x], x.typed("float32"))
    axis = stated.axis if x.rank > 1 else 0
    along = [-1 if at == axis and stated.scales.size > 1 else 1 for at in range(x.rank)]
    return b.constant((x.data - stated.zero_points.reshape(along)) * stated.scales.reshape(along), "float32")


def requantized(b: Builder, x: Value, like: Value) -> Value:
    y = x.typed(like.dtype, like.quantization)
    if x.is_like(y):
        return x
    if x.data is None:
        return b.emit("QUANTIZE", [x], y)
    limits = np.iinfo(y.dtype)
    steps = np.rint(real(b, x).numbers / y.scale) + y.zero_point
    return y.holding(np.clip(steps, limits.min, limits.max).astype(y.dtype))


@rewrite("Computed it in floats, between DEQUANTIZE and QUANTIZE")
def dequantized(b: Builder, node: Node) -> list[Value]:
    require(b.format == "tflite" and node.inputs and not node.op.startswith(_BY_TYPE))
    data = [x for at in b.data_places(node) if (x := node.inputs[at])]
    require(any(x.quantization for x in data) and all(x.quantization or x.is_float for x in data))
    require(node.y.quantization or node.y.dtype in ("float32", "bool") or node.op in _INDICES)
    is_alike = all(x.is_like(data[0]) for x in (*data, *(y for y in node.outputs if y.quantization)))
    if not (_only_picks(node) and is_alike and node.y.dtype != "bool"):
        is_near = node.op in (*_WITHIN_A_STEP, *PICKING) or (node.op in _BYTES_WITHIN_A_STEP and "8" in node.y.dtype)
        # With float inputs, LiteRT quantizes those too.
        is_near = is_near and bool(node.y.quantization) and not data[0].is_float
        b.effect |= Effect.STEP if is_near or not b.has_baseline else Effect.VALUES
    if "quantized_bias_type" in node.attrs:
        node = Node(node.op, 1, node.inputs, node.outputs, {**node.attrs, "quantized_bias_type": "FLOAT32"})
    return _converted(
        b,
        Node(node.op, first_version(node.op), node.inputs, node.outputs, node.attrs),
        b.data_places(node),
        lambda x: real(b, x),
        lambda y: y.typed("float32") if y.quantization else None,
        lambda x, y: requantized(b, _within(b, x, y) if node.op in _UNBOUNDED else x, y),
    )


def _within(b: Builder, x: Value, like: Value) -> Value:
    """QUANTIZE is undefined on what does not fit 32 bits."""
    limits = np.iinfo(like.dtype)
    low, high = ((each - like.zero_point) * like.scale for each in (limits.min, limits.max))
    return b.apply("Min", b.apply("Max", x, low), high)


@rewrite("Computed it in bytes of the other signedness, between QUANTIZE nodes")
def other_signedness(b: Builder, node: Node) -> list[Value]:
    """A zero point that moves by 128 keeps every real value."""
    require(b.format == "tflite" and node.inputs and (node.op == "QUANTIZE" or not node.op.startswith(_BY_TYPE)))
    data = [(at, x) for at in b.data_places(node) if (x := node.inputs[at]) and x.dtype[-1] == "8"]
    own = data[0][1].dtype if data else ""
    require(own and all(x.dtype == own and x.quantization for _, x in data) and not node.x.is_float)
    dtype, shift = ("uint8", 128) if own == "int8" else ("int8", -128)
    if not _only_picks(node) and node.op not in ("FULLY_CONNECTED", "BATCH_MATMUL", "CONV_2D", "DEPTHWISE_CONV_2D"):
        require(
            node.op in (*_WITHIN_A_STEP, *_BYTES_WITHIN_A_STEP, "SQUARED_DIFFERENCE", "RSQRT") or not b.has_baseline
        )
        b.effect |= Effect.STEP

    def shifted(x: Value) -> Value:
        return x.typed(dtype, one_scale(x.scale, x.zero_point + shift))

    return _converted(
        b,
        Node(node.op, first_version(node.op), node.inputs, node.outputs, node.attrs),
        [at for at, _ in data],
        lambda x: requantized(b, x, shifted(x)),
        lambda y: shifted(y) if y.dtype == own else None,
        lambda x, y: requantized(b, x, y),
    )


@rewrite("Gave its tensors one scale, with QUANTIZE nodes around it", " ".join(PICKING), ("input", "output"))
def one_quantization(b: Builder, node: Node, side: str) -> list[Value]:
    require(b.format == "tflite" and node.y.quantization)
    data = [x for at in b.data_places(node) if (x := node.inputs[at])]
    like = data[0] if side == "input" else node.y
    require(all(x.quantization for x in data) and (side == "output" or all(x.is_like(like) for x in data)))
    require(not all(x.is_like(like) for x in (*data, *(y for y in node.outputs if y.quantization))))
    require(side == "input" or len(node.outputs) == 1)
    b.effect |= Effect.STEP
    return _converted(
        b,
        node,
        b.data_places(node),
        lambda x: requantized(b, x, like),
        lambda y: y.typed(like.dtype, like.quantization) if y.quantization else None,
        lambda x, y: requantized(b, x, y),
    )


@rewrite("Requantized it in two steps", "QUANTIZE", ("int8", "float32"))
def requantized_in_steps(b: Builder, node: Node, dtype: str) -> Value:
    x, y = node.x, node.y
    if dtype == "float32":
        require(x.dtype != dtype)
        b.effect |= Effect.STEP
        return requantized(b, real(b, x), y)
    unsigned = x if x.dtype == "uint8" else y
    require(unsigned.dtype == "uint8" and "int16" in (x.dtype, y.dtype))
    signed: FileQuantization = one_scale(unsigned.scale, unsigned.zero_point - 128)
    return requantized(b, requantized(b, x, x.typed(dtype, signed)), y)


@rewrite("Stated the operator's first version, which has all that this node uses")
def first_operator_version(b: Builder, node: Node) -> list[Value]:
    """A version that LiteRT itself lacks might mean anything."""
    require(b.format == "tflite" and b.has_baseline and node.inputs and "CUSTOM" not in node.op)
    b.emit(node.op, node.inputs, [y.fresh() for y in node.outputs], **node.attrs)
    require(b.nodes[-1].version < node.version)
    return b.results


@rewrite(
    "Left the conversion to the caller", " ".join((*CASTS, "QUANTIZE", "DEQUANTIZE", *RESHAPES)), ("input", "output")
)
def converted_by_caller(b: Builder, node: Node, side: str) -> Value:
    """The model's input or output keeps its name, and takes the type and the shape of the conversion's other side."""
    edge, other = (node.x, node.y) if side == "input" else (node.y, node.x)
    require(edge in b.edges and node.x.data is None and (edge.dtype, edge.sizes) != (other.dtype, other.sizes))
    # A cast that drops values is part of what the model computes.
    require(node.op not in CASTS or holds(edge.dtype, other.dtype) or holds(other.dtype, edge.dtype))
    require(node.op not in CASTS or side == "input" or holds(edge.dtype, other.dtype))
    b.effect |= Effect.INTERFACE
    renamed = other.shaped(other.shape)
    renamed.name = edge.name
    return b.copy(renamed, node.y.fresh()) if side == "input" else b.copy(node.x, renamed)
