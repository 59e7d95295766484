"""Operators whose every output element comes from the input elements at its own position."""

import math
from collections.abc import Callable

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.reference.numbers import Formula, Operands, is_integer, past_64_bits, saturated, widened
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Call

# Scales are F32 on the device, so real values that are equal on paper can differ by this share there.
_QUANTIZED_EQUALITY = 2.0**-22

_erf = np.vectorize(math.erf, otypes=[np.float64])

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "relu1": lambda x: np.clip(x, -1, 1),
    "tanh": np.tanh,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "hard_swish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "gelu": lambda x: x * (1 + _erf(x / math.sqrt(2))) / 2,
    "soft_relu": lambda x: np.logaddexp(x, 0),
    "sqrt": np.sqrt,
    "square": np.square,
}

_PREDICATES: dict[str, np.ufunc] = {
    "equal": np.equal,
    "not_equal": np.not_equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
    "less": np.less,
    "less_equal": np.less_equal,
}

_BITWISE: dict[str, np.ufunc] = {
    "bit_and": np.bitwise_and,
    "bit_or": np.bitwise_or,
    "bit_xor": np.bitwise_xor,
    "shift_left": np.left_shift,
    "shift_right": np.right_shift,
}


def _of_elements(function: Callable[..., Array]) -> Callable[[Call, Operands], Array]:
    def formula(call: Call, operands: Operands) -> Array:
        shape = np.broadcast_shapes(*(each.shape for each in operands.values()))
        # At rank 0, arithmetic on Python integers would leave the array and lose its type.
        return function(*(widened(np.atleast_1d(each)) for each in operands.values())).reshape(shape)

    return formula


def _mul(call: Call, operands: Operands) -> Array:
    scale: float = call.attrs["scale"]
    numerator, denominator = scale.as_integer_ratio()

    def product(left: Array, right: Array) -> Array:
        if not is_integer(left):
            return np.asarray(left * right * scale)
        scaled = widened(left * right, numerator.bit_length() + denominator.bit_length()) * numerator
        whole, twice_rest = abs(scaled) // denominator, abs(scaled) % denominator * 2
        if call.attrs["rounding"] == "to_nearest_even":
            whole = whole + ((twice_rest > denominator) | ((twice_rest == denominator) & (whole % 2 == 1)))
        return np.where(scaled < 0, -whole, whole)

    return _of_elements(product)(call, operands)


def _div(call: Call, operands: Operands) -> Array:
    def quotient(left: Array, right: Array) -> Array:
        if not is_integer(left):
            return np.asarray(np.floor(left / right) if call.attrs["rounding"] == "down" else left / right)
        _refuse_division_by_zero(np.broadcast_arrays(left, right)[1] == 0)
        floor = left // right
        return np.asarray(floor + ((floor < 0) & (floor * right != left) & (call.attrs["rounding"] == "to_zero")))

    return _of_elements(quotient)(call, operands)


def _mod(call: Call, operands: Operands) -> Array:
    def remainder(left: Array, right: Array) -> Array:
        if is_integer(left):
            _refuse_division_by_zero(np.broadcast_arrays(left, right)[1] == 0)
        return np.asarray(
            left % right if call.attrs["rounding"] == "down" else np.sign(left) * (abs(left) % abs(right))
        )

    return _of_elements(remainder)(call, operands)


def _pow(call: Call, operands: Operands) -> Array:
    def whole_power(base: int, exponent: int) -> int:
        if abs(base) == 1 or 0 <= exponent <= 64:
            return int(base ** abs(exponent))
        if exponent < 0 or base == 0:
            return 0
        return past_64_bits(pow(base, exponent, 2**64), base < 0 and exponent % 2 == 1)

    def power(left: Array, right: Array) -> Array:
        if not is_integer(left):
            return np.asarray(np.float_power(left, right))
        _refuse_division_by_zero((left == 0) & (right < 0))
        return np.asarray(np.frompyfunc(whole_power, 2, 1)(left, right))

    return _of_elements(power)(call, operands)


def _refuse_division_by_zero(divides: Array) -> None:
    if divides.any():
        problem = f"the value at position {divides.argmax()} of the result is a division by zero"
        raise ConfigError("inputs.src1.data", problem)


def _compare(call: Call, operands: Operands) -> Array:
    left, right = operands["src0"], operands["src1"]
    if STANDARD_TYPES[call.inputs["src0"].dtype].is_quantized:
        equal = abs(left - right) <= _QUANTIZED_EQUALITY * np.maximum(abs(left), abs(right))
        right = np.where(equal, left, right)
    return np.asarray(_PREDICATES[call.attrs["predicate"]](left, right))


def _activation(call: Call, operands: Operands) -> Array:
    x, function, alpha = operands["src"], call.attrs["function"], call.attrs["alpha"]
    if function in ("leaky_relu", "elu"):
        return np.where(x >= 0, x, alpha * (np.expm1(x) if function == "elu" else x))
    return ACTIVATIONS[function](x)


def _cast(call: Call, operands: Operands) -> Array:
    src, dtype = operands["src"], STANDARD_TYPES[call.outputs["dst"].dtype]
    if dtype.is_float:
        return src.astype(np.float64)
    return src if is_integer(src) else saturated(dtype, np.trunc(np.nan_to_num(src.astype(np.float64))))


FORMULAS: dict[str, Formula] = {
    "add": _of_elements(np.add),
    "sub": _of_elements(np.subtract),
    "mul": _mul,
    "div": _div,
    "mod": _mod,
    "max": _of_elements(np.maximum),
    "min": _of_elements(np.minimum),
    "squared_diff": _of_elements(lambda left, right: widened(left - right) ** 2),
    "pow": _pow,
    "compare": _compare,
    "logical_and": _of_elements(np.logical_and),
    "logical_or": _of_elements(np.logical_or),
    "logical_not": _of_elements(np.logical_not),
    "bitwise": lambda call, operands: np.asarray(_BITWISE[call.attrs["function"]](*operands.values())),
    "rsqrt": _of_elements(lambda x: 1 / np.sqrt(x)),
    "exp": _of_elements(np.exp),
    "sin": _of_elements(np.sin),
    "cos": _of_elements(np.cos),
    "atan2": _of_elements(np.arctan2),
    "erf": _of_elements(_erf),
    "log": _of_elements(np.log),
    "log1p": _of_elements(np.log1p),
    "expm1": _of_elements(np.expm1),
    "round": _of_elements(np.rint),
    "floor": _of_elements(np.floor),
    "neg": _of_elements(np.negative),
    "abs": _of_elements(np.abs),
    "activation": _activation,
    "prelu": _of_elements(lambda x, alpha: np.where(x >= 0, x, x * alpha)),
    "cast": _cast,
    "quantize": lambda call, operands: operands["src"],
    "dequantize": lambda call, operands: operands["src"],
}
