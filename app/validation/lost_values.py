"""Which values of one data type another cannot hold."""

from opmatrix.matrix.dtypes import DataType

# The bits of precision and of exponent. A matrix does not state them for a float of its own, such as one of 8 bits.
_FLOAT_BITS = {"float16": (11, 5), "bfloat16": (8, 8), "float32": (24, 8), "float64": (53, 11)}
_ROUNDED = "by rounding or overflow"


def lost_values(have: DataType, want: DataType) -> str:
    """Completes "which changes values ...". Empty if `want` holds them all, quantized as a repair would."""
    if have == want:
        return ""
    if not all(each.is_float or each.is_integer for each in (have, want)):
        holds_truth = have.encoding == "bool" and (want.is_float or want.is_plain_integer)
        return "" if holds_truth else "to another kind"
    if want.is_quantized:
        return _lost_by_requantizing(have, want) if have.is_quantized else "by quantizing them"
    if want.is_float:
        return _lost_in_float(have, want)
    if not have.is_plain_integer:
        return "to whole numbers"
    fits = want.lowest <= have.lowest and have.highest <= want.highest
    return "" if fits else f"outside {want.lowest} to {want.highest}"


def _lost_by_requantizing(have: DataType, want: DataType) -> str:
    if want.bits < have.bits or have.quantization == "per_channel" != want.quantization:
        return "to coarser steps"
    drops_zero_point = have.quantization == "asymmetric" != want.quantization
    return "that need the zero point" if drops_zero_point and want.bits == have.bits else ""


def _lost_in_float(have: DataType, want: DataType) -> str:
    if want.storage not in _FLOAT_BITS:
        return _ROUNDED
    precision, exponent = _FLOAT_BITS[want.storage]
    if have.is_plain_integer:
        return "" if max(-have.lowest, have.highest) <= 1 << precision else f"past 2^{precision}"
    if have.is_quantized:
        # Its real values are defined in F32.
        return "" if want.bits >= 32 and have.bits <= precision else _ROUNDED
    own_precision, own_exponent = _FLOAT_BITS.get(have.storage, (have.bits - 1, have.bits - 1))
    return "" if own_precision <= precision and own_exponent <= exponent else _ROUNDED
