"""The element-wise operators of both formats. A new one is one line of the table here."""

from types import EllipsisType

from opmatrix.compiler.builder import Builder, Lowering, Operands
from opmatrix.compiler.lowering.elementwise import activate, apply, ceil, chained, fused_activation, gelu, sign
from opmatrix.compiler.lowering.reductions import sum_of
from opmatrix.compiler.operation import Value


def _operator(op: str, *operands: float | EllipsisType, **attrs: str) -> Lowering:
    """One operator of the matrix, on the node's inputs; or on `operands`, where `...` stands for those."""

    def lower(b: Builder, n: Operands) -> Value:
        inputs = [value for each in operands or [...] for value in (n.all() if each is ... else [each])]
        return apply(b, op, *inputs, **{"activation": fused_activation(n), **attrs})

    return lower


def _activation(function: str) -> Lowering:
    """The operator's defaults for `alpha` are ONNX's."""
    return lambda b, n: activate(b, n[0], function, **({"alpha": n.attrs["alpha"]} if "alpha" in n.attrs else {}))


# ONNX's name, TFLite's name, and the lowering.
_NODES: list[tuple[str | None, str | None, Lowering]] = [
    ("Add", "ADD", _operator("add")),
    ("Sub", "SUB", _operator("sub")),
    ("Mul", "MUL", _operator("mul")),
    ("Div", "DIV", _operator("div")),
    ("Reciprocal", None, _operator("div", 1, ...)),
    (None, "FLOOR_DIV", _operator("div", rounding="down")),
    (None, "FLOOR_MOD", _operator("mod", rounding="down")),
    (None, "POW", _operator("pow")),
    (None, "SQUARED_DIFFERENCE", _operator("squared_diff")),
    (None, "PRELU", _operator("prelu")),
    ("Abs", "ABS", _operator("abs")),
    ("Neg", "NEG", _operator("neg")),
    ("Exp", "EXP", _operator("exp")),
    ("Log", "LOG", _operator("log")),
    ("Log1p", None, _operator("log1p")),
    ("Expm1", None, _operator("expm1")),
    ("Sin", "SIN", _operator("sin")),
    ("Cos", "COS", _operator("cos")),
    (None, "ATAN2", _operator("atan2")),
    ("Atan", None, _operator("atan2", ..., 1)),
    ("Erf", None, _operator("erf")),
    (None, "RSQRT", _operator("rsqrt")),
    ("Floor", "FLOOR", _operator("floor")),
    ("Round", "ROUND", _operator("round")),
    ("Where", "SELECT_V2", _operator("select")),
    ("And", "LOGICAL_AND", _operator("logical_and")),
    ("Or", "LOGICAL_OR", _operator("logical_or")),
    ("Not", "LOGICAL_NOT", _operator("logical_not")),
    ("Xor", "NOT_EQUAL", _operator("compare", predicate="not_equal")),
    ("BitwiseAnd", None, _operator("bitwise", function="bit_and")),
    ("BitwiseOr", None, _operator("bitwise", function="bit_or")),
    ("BitwiseXor", None, _operator("bitwise", function="bit_xor")),
    ("BitwiseNot", None, _operator("bitwise", ..., -1, function="bit_xor")),
    ("IsNaN", None, _operator("compare", ..., ..., predicate="not_equal")),
    ("Equal", "EQUAL", _operator("compare", predicate="equal")),
    ("Greater", "GREATER", _operator("compare", predicate="greater")),
    ("GreaterOrEqual", "GREATER_EQUAL", _operator("compare", predicate="greater_equal")),
    ("Less", "LESS", _operator("compare", predicate="less")),
    ("LessOrEqual", "LESS_EQUAL", _operator("compare", predicate="less_equal")),
    ("Relu", "RELU", _activation("relu")),
    (None, "RELU6", _activation("relu6")),
    (None, "RELU_N1_TO_1", _activation("relu1")),
    ("LeakyRelu", None, _activation("leaky_relu")),
    ("Elu", "ELU", _activation("elu")),
    ("Tanh", "TANH", _activation("tanh")),
    ("Sigmoid", "LOGISTIC", _activation("logistic")),
    ("HardSwish", "HARD_SWISH", _activation("hard_swish")),
    ("Softplus", None, _activation("soft_relu")),
    ("Sqrt", "SQRT", _activation("sqrt")),
    (None, "SQUARE", _activation("square")),
    ("Max", "MAXIMUM", lambda b, n: chained(b, "max", n.all())),
    ("Min", "MINIMUM", lambda b, n: chained(b, "min", n.all())),
    ("Sum", "ADD_N", lambda b, n: sum_of(b, n.all())),
    ("Ceil", "CEIL", lambda b, n: ceil(b, n[0])),
    ("Sign", "SIGN", lambda b, n: sign(b, n[0])),
    ("Gelu", "GELU", lambda b, n: gelu(b, n[0], n.attrs.get("approximate") in ("tanh", True))),
]
ONNX_ELEMENTWISE = {name: lowering for name, _, lowering in _NODES if name}
TFLITE_ELEMENTWISE = {name: lowering for _, name, lowering in _NODES if name}
