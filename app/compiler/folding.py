"""Operations on constants, which shape arithmetic and weights need done before the model runs."""

from math import prod

import numpy as np
from msgspec.structs import replace

from opmatrix.compiler.operation import ALIAS, Operation
from opmatrix.formats.arrays import Array
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.reference import FORMULAS, exact_results
from opmatrix.reference.numbers import scales, stored
from opmatrix.validation.tensor import Call, Tensor

# A constant that repeats itself to more elements than this is left for the device to make.
_LARGEST_REPETITION = 1 << 20


def can_fold(operation: Operation) -> bool:
    for value in operation.operands:
        if not value.constant:
            return False
    if operation.is_a("movement"):
        # Stored values are moved as they are, so padding would not be a real zero.
        if "padding" in operation.attrs and (operation.src.tensor.zero_point or "layout" in operation.attrs):
            return False
    elif operation.src.dtype == "string" or not (operation.op == ALIAS or operation.is_a("elementwise", "reduction")):
        return False
    return folded_size(operation) <= max(_LARGEST_REPETITION, 4 * sum(each.tensor.size for each in operation.operands))


def folded_size(operation: Operation) -> int:
    """No fewer elements than the result has, known before it is made."""
    src, attrs = operation.src, operation.attrs
    match operation.op:
        case "tile":
            return src.tensor.size * int(prod(attrs["multiples"]))
        case "pad":
            return prod(size + sum(pair) for size, pair in zip(src.shape, attrs["padding"], strict=True))
        case "gather":
            return src.tensor.size // max(int(src.shape[attrs["axis"]]), 1) * operation.operands[1].tensor.size
        case "gather_nd":
            *picks, depth = operation.operands[1].shape
            return prod(picks) * prod(src.shape[attrs.get("batch_dims", 0) + depth :])
        case _ if not operation.is_a("elementwise"):
            return sum(prod(max(size, 1) for size in value.shape) for value in operation.operands)
    return prod(np.broadcast_shapes(*(value.shape for value in operation.operands)))


def fold(operation: Operation, arrays: list[Array]) -> list[Array]:
    """Only the type of the operation's output is read, so it can be folded before the shape is known."""
    if operation.op == ALIAS:
        return arrays
    operator, sides = operation.operator, (operation.named_inputs(), operation.named_outputs())
    attrs = {name: each.default for name, each in operator.attrs.items()} | dict(operation.attrs)
    for name in operator.attrs.keys() - operation.attrs.keys():
        cases = operator.attrs[name].default_when
        attrs[name] = next((value for by, choice, value in cases if attrs[by] == choice), attrs[name])
    inputs, outputs = ({name: _readable(each.tensor) for name, each in side.items()} for side in sides)
    call, operands = Call(operation.op, inputs, outputs, attrs), dict(zip(inputs, arrays, strict=True))
    if operation.is_a("movement") or operation.op == "select":
        moved = FORMULAS[call.op](call, operands)
        return moved if isinstance(moved, list) else [np.asarray(moved)]
    results = zip(operation.outputs, exact_results(call, operands), strict=True)
    return [_stored(value.tensor, result, attrs.get("overflow") == "wrap") for value, result in results]


def _stored(dst: Tensor, result: Array, wrap: bool) -> Array:
    if dst.dtype not in STANDARD_TYPES:
        return result.astype(dst.dtype)
    if dst.scale:
        # Runtimes round the quotient to F32 first, which decides the ties.
        with np.errstate(all="ignore"):
            result, dst = np.asarray(result / scales(dst), np.float32).astype(np.float64), replace(dst, scale=1.0)
    return stored(dst, result, wrap=wrap)


def _readable(tensor: Tensor) -> Tensor:
    """The references read any float in float64, and any quantized type by its scales, however they are stored."""
    if tensor.dtype not in STANDARD_TYPES:
        return replace(tensor, dtype="F32")
    return replace(tensor, dtype="QSYMM8_PER_CHANNEL") if tensor.scale and tensor.dtype in ("S32", "S64") else tensor
