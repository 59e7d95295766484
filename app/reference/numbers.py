"""Between a tensor's stored values and the numbers that they mean."""

from collections.abc import Callable, Mapping

import numpy as np

from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType
from opmatrix.validation.tensor import Call, Tensor

Operands = Mapping[str, Array]
# A list where the output is variadic.
Formula = Callable[[Call, Operands], Array | list[Array]]


def scales(tensor: Tensor) -> Array:
    """The scale of each element, in a shape that broadcasts to the tensor's."""
    if not isinstance(tensor.scale, tuple):
        return np.array(tensor.scale)
    return np.reshape(tensor.scale, [-1 if axis == tensor.axis else 1 for axis in range(len(tensor.shape))])


def meaning(tensor: Tensor, array: Array) -> Array:
    """Plain integers as they are, and the real values of the other types in float64."""
    dtype = STANDARD_TYPES[tensor.dtype]
    if dtype.is_quantized:
        return np.asarray((array.astype(np.float64) - (tensor.zero_point or 0)) * scales(tensor))
    return array.astype(np.float64) if dtype.is_float else array


def stored(tensor: Tensor, result: Array, *, wrap: bool = False) -> Array:
    """Rounds a result into a tensor's type. Integers are stored values already, and only they may wrap."""
    dtype, storage = STANDARD_TYPES[tensor.dtype], NUMPY_TYPES[tensor.dtype]
    with np.errstate(all="ignore"):
        if dtype.is_float or result.dtype == storage:
            return np.asarray(result, storage, order="C")
        if is_integer(result):
            whole = widened(result, dtype.bits)
            if wrap:
                whole = (whole - dtype.lowest) % (1 << dtype.bits) + dtype.lowest
            return np.asarray(np.clip(np.ravel(whole), dtype.lowest, dtype.highest), storage).reshape(result.shape)
        steps = np.rint(result / scales(tensor) if dtype.is_quantized else result)
        return saturated(dtype, np.where(np.isnan(steps), 0, steps) + (tensor.zero_point or 0))


def saturated(dtype: DataType, whole: Array) -> Array:
    """Whole float64 values in an integer type, whose greatest value float64 may be unable to hold."""
    beyond = whole >= float(dtype.highest)
    result = np.array(np.where(beyond, 0, np.maximum(whole, dtype.lowest)), dtype.storage, order="C")
    result[beyond] = dtype.highest
    return result


def past_64_bits(value: int, is_negative: bool) -> int:
    """Stands in for a huge integer, with its sign and its lowest 64 bits: all that saturating or wrapping reads."""
    return value % 2**64 + (-(2**65) if is_negative else 2**64)


def is_integer(array: Array) -> bool:
    return array.dtype.kind in "biuO"


def widened(array: Array, bits: int = 0) -> Array:
    """Integers in a type where one sum or product with integers of `bits` cannot overflow. Floats are unchanged."""
    if not is_integer(array):
        return array
    largest = max(int(array.max(initial=0)), -int(array.min(initial=0)))
    return array.astype(np.int64 if largest < 2**31 and bits <= 32 else object)
