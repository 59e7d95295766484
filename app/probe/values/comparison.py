"""Whether outputs are the expected ones, within the tolerance that the operator and its types are promised."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType
from opmatrix.reference import FORMULAS, only_moves, products
from opmatrix.reference.numbers import meaning, scales
from opmatrix.validation.tensor import FLOAT32_LEAST_NORMAL, Call, Tensor

FLOAT_TOLERANCES = {"F32": 2e-5, "F16": 2e-3, "BFLOAT16": 1.6e-2}


@dataclass(frozen=True, slots=True)
class Comparison:
    """`error` and `tolerance` are in the output type's `unit`. `mismatch` describes the worst element out of bounds."""

    error: float
    tolerance: float
    mismatch: str | None = None

    @property
    def passed(self) -> bool:
        return self.mismatch is None


def unit(dtype: DataType) -> str:
    """Floats err by a share of the largest finite output or term; the rest by steps of the stored value."""
    return "share" if dtype.is_float else "steps"


def compare(
    call: Call, actual: Mapping[str, Array], expected: Mapping[str, Array], inputs: Mapping[str, Array] | None = None
) -> Comparison:
    """Compares stored values, in each output's own type and shape. The result is that of the worst output.

    With the `inputs`, a sum whose terms cancel may err by a share of the largest of them.
    """
    allowed, term = tolerance(call), _largest_term(call, inputs) if inputs else 0.0
    results = [_compare_output(call, name, actual[name], expected[name], allowed, term) for name in call.outputs]
    return max(results, key=lambda result: (not result.passed, result.error))


def tolerance(call: Call) -> float:
    dtype = STANDARD_TYPES[next(iter(call.outputs.values())).dtype]
    if call.terms:
        return max(FLOAT_TOLERANCES[term.call.outputs["dst"].dtype] for term in call.terms)
    if (only_moves(call) or _only_picks(call)) and (not dtype.is_quantized or _keeps_quantization(call, dtype)):
        return 0
    if dtype.is_float:
        return 0 if _only_divides(call) else FLOAT_TOLERANCES[dtype.name]
    if dtype.is_quantized:
        return 0 if call.op == "cast" else 1
    inexact_scale = call.op == "mul" and math.frexp(call.attrs["scale"])[0] not in (0, 0.5)
    return 1 if inexact_scale or call.op == "resize" else 0


def _largest_term(call: Call, inputs: Mapping[str, Array]) -> float:
    if not STANDARD_TYPES[next(iter(call.outputs.values())).dtype].is_float:
        return 0.0
    with np.errstate(invalid="ignore"):
        largest = {name: _largest(meaning(call.inputs[name], array)) for name, array in inputs.items()}
    first, *others = (largest[name] for name in call.inputs)
    if "value" in largest:
        return largest["value"] / call.inputs["value"].shape[2]
    if call.op in products.FORMULAS:
        return max(first * others[0], largest.get("bias", 0.0))
    if call.op == "reduce_mean":
        return first * call.outputs["dst"].size / call.inputs["src"].size
    if call.attrs.get("kind") == "average":
        return first / math.prod(call.attrs["window"])
    if (
        call.attrs.get("kind") == "sum"
        or call.attrs.get("method") == "bilinear"
        or call.attrs.get("function") == "gelu"
    ):
        return first
    return largest.get("beta", 0.0)


def _largest(values: Array) -> float:
    return float(np.max(np.abs(values), where=np.isfinite(values), initial=0))


def _only_divides(call: Call) -> bool:
    return call.op == "div" and call.attrs.get("rounding") != "down" and call.attrs["activation"] != "tanh"


def _only_picks(call: Call) -> bool:
    return call.attrs.get("kind", call.op) in ("max", "min") and call.attrs.get("activation", "none") == "none"


def _keeps_quantization(call: Call, dtype: DataType) -> bool:
    sources = {name: tensor for name, tensor in call.inputs.items() if tensor.dtype == dtype.name}
    if len({(each.scale, each.zero_point or 0) for each in (*sources.values(), *call.outputs.values())}) > 1:
        return False
    if dtype.quantization != "per_channel":
        return True
    # The same list of scales is not enough: each value must also land under the scale that it came from.
    for choice in (0, -1):  # Either side of a select, and either end of a gather.
        operands = {
            name: np.broadcast_to(scales(tensor) if name in sources else choice, tensor.shape)
            for name, tensor in call.inputs.items()
        }
        moved = FORMULAS[call.op](call, operands)
        pairs = zip(moved if isinstance(moved, list) else [moved], call.outputs.values(), strict=True)
        if not all(np.all((landed == scales(output)) | (landed == 0)) for landed, output in pairs):
            return False
    return True


def _compare_output(call: Call, name: str, actual: Array, expected: Array, allowed: float, term: float) -> Comparison:
    tensor = call.outputs[name]
    if not _fits(tensor, actual) or not _fits(tensor, expected):
        seen, wanted = (f"{each.dtype}{list(each.shape)}" for each in (actual, expected))
        described = f"{tensor.dtype}{list(tensor.shape)}"
        return Comparison(math.inf, allowed, f"{name} is {seen}, expected {wanted}, and described as {described}")
    actual, expected = actual.ravel(), expected.ravel()
    is_float = STANDARD_TYPES[tensor.dtype].is_float
    errors = _shares(actual, expected, term) if is_float else _steps(actual, expected, _may_wrap(call))
    wrong = errors > allowed
    if is_float and only_moves(call):
        wrong = actual.view(f"u{actual.itemsize}") != expected.view(f"u{actual.itemsize}")
    error = float(errors.max())
    if not wrong.any():
        return Comparison(error, allowed)
    worst = int(np.argmax(errors if error else wrong))
    place = [int(index) for index in np.unravel_index(worst, tensor.shape)]
    found = f"{name}{place} is {actual[worst]!s}, expected {expected[worst]!s}{'' if error else ' in other bits'}"
    return Comparison(error, allowed, f"{found}; {wrong.sum()} of {wrong.size} values are wrong")


def _fits(tensor: Tensor, array: Array) -> bool:
    return array.shape == tensor.shape and array.dtype == NUMPY_TYPES[tensor.dtype]


def _may_wrap(call: Call) -> bool:
    return call.attrs.get("overflow") == "wrap" and STANDARD_TYPES[call.outputs["dst"].dtype].is_plain_integer


def _shares(actual: Array, expected: Array, term: float) -> Array:
    """Infinite where either value is not finite and the other is not the same."""
    least_normal = float(ml_dtypes.finfo(expected.dtype).tiny)  # type: ignore[no-untyped-call]
    with np.errstate(invalid="ignore"):
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        # Below its least normal number, a type has fewer digits than the tolerance asks for.
        largest = max(_largest(expected), term, least_normal)
        shares = np.nan_to_num(np.abs(actual - expected) / largest, nan=np.inf, posinf=np.inf)
        # OpenCL lets a device take F32's denormal numbers for zero.
        are_flushed = np.maximum(np.abs(actual), np.abs(expected)) < FLOAT32_LEAST_NORMAL
    return np.where((actual == expected) | (np.isnan(actual) & np.isnan(expected)) | are_flushed, 0, shares)


def _steps(actual: Array, expected: Array, wraps: bool) -> Array:
    """Exact for 64 bits too. Where results wrap, the ends of the range are one step apart."""
    distance: Array = (np.maximum(actual, expected) - np.minimum(actual, expected)).view(f"u{actual.itemsize}")
    return np.minimum(distance, -distance) if wraps else distance
