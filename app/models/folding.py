"""Operations on constants, which shape arithmetic and weights need done before the model runs."""

from collections.abc import Callable
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np

from opmatrix.models.operation import ALIAS, Operation, along
from opmatrix.runtime.arrays import NUMPY_TYPES, Array
from opmatrix.validation.tensor import Tensor

# A constant that repeats itself to more elements than this is left for the device to make.
_LARGEST_REPETITION = 1 << 20


def _divide(left: Array, right: Array) -> Any:
    return (left - np.fmod(left, right)) // right if left.dtype.kind in "iu" else left / right


def _slice(src: Array, starts: list[int], ends: list[int], strides: list[int]) -> Array:
    return src[tuple(map(slice, starts, ends, strides))]


def _reduce(src: Array, kind: str, axis: int, keep_dims: bool) -> Any:
    reducer = getattr(np, kind.removesuffix("_square"))
    return reducer(src * src if kind == "sum_square" else src, axis=axis, keepdims=keep_dims).astype(src.dtype)


_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _divide,
    "pow": np.power,
    "max": np.maximum,
    "min": np.minimum,
    "floor_div": np.floor_divide,
    "floor_mod": np.mod,
    "truncated_mod": np.fmod,
    "neg": np.negative,
    "abs": np.abs,
    "floor": np.floor,
    "round": np.rint,
    "rsqrt": lambda src: 1 / np.sqrt(src),
    "sqrt": np.sqrt,
    "logical_and": np.logical_and,
    "logical_or": np.logical_or,
    "logical_not": np.logical_not,
    "select": np.where,
    **{name: getattr(np, name) for name in ("equal", "not_equal", "greater", "greater_equal", "less", "less_equal")},
}
_STRUCTURAL: dict[str, Callable[..., Any]] = {
    "reshape": lambda src, shape: src.reshape(shape),
    "permute": lambda src, perm: src.transpose(perm),
    "concatenate": lambda *parts, axis: np.concatenate(parts, axis),
    "stack": lambda *parts, axis: np.stack(parts, axis),
    "split": lambda src, axis, sizes: np.split(src, list(accumulate(sizes[:-1])), axis),
    "strided_slice": _slice,
    "gather": np.take,
    "tile": lambda src, multiples: np.tile(src, multiples),
    "pad": lambda src, padding, mode: np.pad(src, padding, mode),
    "reduce": _reduce,
}
_CONVERSIONS = (ALIAS, "cast", "quantize", "dequantize")


def can_fold(operation: Operation) -> bool:
    if not all(value.constant for value in operation.operands):
        return False
    if operation.op in _CONVERSIONS:
        return True
    if operation.op == "pad" and operation.src.tensor.zero_point:
        return False
    known = operation.op in _STRUCTURAL or _function(operation) in _ELEMENTWISE
    if not known or operation.attrs.get("activation", "none") != "none":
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
        case "reduce":
            return prod(max(size, 1) for size in src.shape)
        case op if op in _STRUCTURAL:
            return sum(value.tensor.size for value in operation.operands)
    return prod(np.broadcast_shapes(*(value.shape for value in operation.operands)))


def fold(operation: Operation, arrays: list[Array]) -> list[Array]:
    """Only a conversion reads the operation's outputs, so any other can be folded before they are known."""
    with np.errstate(all="ignore"):
        if operation.op in _CONVERSIONS:
            result = _converted(operation, arrays[0])
        elif operation.op in _STRUCTURAL:
            result = _STRUCTURAL[operation.op](*arrays, **operation.attrs)
        else:
            result = _ELEMENTWISE[_function(operation)](*arrays)
    return [np.asarray(each) for each in (result if isinstance(result, list) else [result])]


def scales_of(tensor: Tensor) -> Array:
    """The scales, in a shape that broadcasts against the tensor."""
    return np.asarray(tensor.scale, np.float64).reshape(along(tensor.axis, len(tensor.shape)))


def _function(operation: Operation) -> str:
    return str(operation.attrs.get("predicate") or operation.attrs.get("function") or operation.op)


def _converted(operation: Operation, array: Array) -> Array:
    src, dst = operation.src.tensor, operation.dst.tensor
    if operation.op == ALIAS:
        return array
    if operation.op != "cast" and src.scale is not None:
        array = (array.astype(np.float32) - (src.zero_point or 0)) * scales_of(src).astype(np.float32)
    if operation.op == "quantize":
        array = np.rint(array.astype(np.float32) / scales_of(dst).astype(np.float32)) + (dst.zero_point or 0)
    dtype = NUMPY_TYPES[dst.dtype] if dst.dtype in NUMPY_TYPES else np.dtype(dst.dtype)
    if dtype.kind in "iu" and array.dtype.kind not in "iu":
        limits = np.iinfo(dtype)
        array = np.nan_to_num(array.astype(np.float64)).clip(limits.min, np.nextafter(limits.max + 1.0, 0))
    return np.asarray(array).astype(dtype)
