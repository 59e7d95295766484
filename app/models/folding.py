"""Operations on constants, which shape arithmetic and weights need done before the model runs."""

from math import prod

import numpy as np
from msgspec.structs import replace

from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.models.operation import ALIAS, Operation
from opmatrix.reference import FORMULAS, elementwise, exact_results, movement
from opmatrix.reference.numbers import scales, stored
from opmatrix.runtime.arrays import Array
from opmatrix.validation.tensor import Call, Tensor, flat_items

# A constant that repeats itself to more elements than this is left for the device to make.
_LARGEST_REPETITION = 1 << 20
_FOLDED = {ALIAS, "reduce", "reduce_mean", *elementwise.FORMULAS, *movement.FORMULAS} - {"space_to_batch"}


def can_fold(operation: Operation) -> bool:
    if operation.op not in _FOLDED or not all(value.constant for value in operation.operands):
        return False
    if operation.op == "pad" and operation.src.tensor.zero_point:
        return False
    if operation.op not in movement.FORMULAS and operation.src.dtype == "string":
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
        case "reduce" | "reduce_mean":
            return prod(max(size, 1) for size in src.shape)
        case op if op in movement.FORMULAS and op != "select":
            return sum(value.tensor.size for value in operation.operands)
    return prod(np.broadcast_shapes(*(value.shape for value in operation.operands)))


def fold(operation: Operation, arrays: list[Array]) -> list[Array]:
    """Only the type of the operation's output is read, so it can be folded before the shape is known."""
    if operation.op == ALIAS:
        return arrays
    operator, dst = builtin_matrix().operators[operation.op], operation.dst.tensor
    attrs = {name: each.default for name, each in operator.attrs.items()} | dict(operation.attrs)
    for name in operator.attrs.keys() - operation.attrs.keys():
        cases = operator.attrs[name].default_when
        attrs[name] = next((value for by, choice, value in cases if attrs[by] == choice), attrs[name])
    inputs = {name: _readable(value.tensor) for name, value in flat_items(operation.by_operand()[0])}
    call, operands = Call(operation.op, inputs, {"dst": _readable(dst)}, attrs), dict(zip(inputs, arrays, strict=True))
    if operation.op in movement.FORMULAS:
        moved = FORMULAS[call.op](call, operands)
        return moved if isinstance(moved, list) else [np.asarray(moved)]
    (result,) = exact_results(call, operands)
    if dst.dtype not in STANDARD_TYPES:
        return [result.astype(dst.dtype)]
    if dst.scale:
        # Runtimes round the quotient to F32 first, which decides the ties.
        with np.errstate(all="ignore"):
            result, dst = np.asarray(result / scales(dst), np.float32).astype(np.float64), replace(dst, scale=1.0)
    return [stored(dst, result, wrap=attrs.get("overflow") == "wrap")]


def _readable(tensor: Tensor) -> Tensor:
    """The references read any float in float64, and any quantized type by its scales, however they are stored."""
    if tensor.dtype not in STANDARD_TYPES:
        return replace(tensor, dtype="F32")
    return replace(tensor, dtype="QSYMM8_PER_CHANNEL") if tensor.scale and tensor.dtype in ("S32", "S64") else tensor
