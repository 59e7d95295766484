"""A tensor's `data` in JSON, to and from an array of stored values."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from math import prod
from operator import mul
from typing import Any, NoReturn

import msgspec
import numpy as np

from opmatrix.formats.arrays import BOOL, NUMPY_TYPES, Array, shaped
from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType
from opmatrix.validation.errors import ConfigError

_NON_FINITE = ("NaN", "Infinity", "-Infinity")
_EXACT_IN_FLOAT = 2**53
_BEYOND_ANY_FLOAT = 2**200
# Long lists are written in pieces, to bound memory.
_PIECE = 1 << 16


def read_data(data: object, dtype: str, shape: Sequence[int], field: str) -> Array:
    """Flat or nested values as an array. Raises ConfigError, naming `field` and the first value at fault."""
    if data is None:
        raise ConfigError(field, "missing; a run needs each input's values")
    values, kinds = _flatten(data, shape, field)
    if not values:
        return shaped(np.empty(0, NUMPY_TYPES[dtype]), shape, field)
    if dtype == BOOL:
        if kinds != {bool} and not all(map(_is_truth, values)):
            _refuse(values, _is_truth, field, "BOOL takes true, false, 1 and 0")
        return np.array(values, bool).reshape(shape)
    if dtype == "U8" and kinds == {bool}:  # Operators hold truth values in U8.
        return np.array(values, np.uint8).reshape(shape)
    read = _floats if STANDARD_TYPES[dtype].is_float else _integers
    return read(values, kinds, STANDARD_TYPES[dtype], field).reshape(shape)


def write_data(array: Array) -> msgspec.Raw:
    """A flat JSON list."""
    flat = array.reshape(-1)
    if flat.size <= _PIECE:
        return msgspec.Raw(_written(flat))
    pieces = (_written(flat[start : start + _PIECE])[1:-1] for start in range(0, flat.size, _PIECE))
    return msgspec.Raw(b"[%b]" % b",".join(pieces))


def nesting(data: object) -> tuple[int, ...]:
    """The shape of nested lists, if they are not ragged."""
    sizes = []
    while isinstance(data, list):
        sizes.append(len(data))
        data = data[0] if data else None
    return tuple(sizes)


def arranges(given: Sequence[int], shape: Sequence[int]) -> bool:
    """Whether `given` is `shape` with neighbouring axes merged, or axes of 1 added. A transposed shape is not."""
    return prod(given) == prod(shape) and set(accumulate(given, mul)) <= {1, *accumulate(shape, mul)}


def _written(flat: Array) -> bytes:
    if flat.dtype.kind in "iub":
        return msgspec.json.encode(flat.tolist())
    reals = flat.astype(np.float32, copy=False)
    values = reals.tolist()
    for index in np.flatnonzero(~np.isfinite(reals)).tolist():
        values[index] = "Infinity" if values[index] > 0 else "-Infinity" if values[index] < 0 else "NaN"
    return msgspec.json.encode(values)


def _flatten(data: object, shape: Sequence[int], field: str) -> tuple[list[Any], set[type]]:
    values: list[Any] = data if isinstance(data, list) else [data]
    sizes = [len(values)]
    while list in (kinds := set(map(type, values))):
        if len(kinds) > 1 or len(set(map(len, values))) > 1:
            raise ConfigError(field, f"is ragged: its items at depth {len(sizes)} are not all lists of one length")
        sizes.append(len(values[0]))
        values = list(chain.from_iterable(values))
    if len(values) != prod(shape):
        raise ConfigError(field, f"has {len(values)} values, but the shape {list(shape)} holds {prod(shape)}")
    if len(sizes) > 1 and not arranges(sizes, shape):
        raise ConfigError(field, f"is nested as {sizes}, but the shape is {list(shape)}")
    return values, kinds


def _integers(values: list[Any], kinds: set[type], dtype: DataType, field: str) -> Array:
    if kinds != {int}:
        if not all(map(_is_whole, values)):
            _refuse(values, _is_whole, field, f"{dtype.name} stores whole numbers")
        values = list(map(int, values))
    try:
        return np.array(values, NUMPY_TYPES[dtype.name])
    except OverflowError:
        expected = f"{dtype.name} stores {dtype.lowest} to {dtype.highest}"
        _refuse(values, lambda value: dtype.lowest <= value <= dtype.highest, field, expected)


def _floats(values: list[Any], kinds: set[type], dtype: DataType, field: str) -> Array:
    if not kinds <= {int, float} and not all(map(_is_real, values)):
        _refuse(values, _is_real, field, f'{dtype.name} takes numbers, "NaN", "Infinity" and "-Infinity"')
    expected = f"that is beyond the range of {dtype.name}"
    try:
        exact = np.array(values, np.float64)
    except OverflowError:
        _refuse(values, lambda value: type(value) is not int or abs(value) < _BEYOND_ANY_FLOAT, field, expected)
    with np.errstate(over="ignore", invalid="ignore"):
        stored = exact.astype(NUMPY_TYPES[dtype.name])
        infinite = np.isinf(stored)
    if infinite.any() and (overflowed := np.flatnonzero(infinite & np.isfinite(exact))).size:
        raise _bad_value(values, int(overflowed[0]), field, expected)
    return stored


def _is_truth(value: object) -> bool:
    return value in (0, 1)


def _is_whole(value: object) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer() and abs(value) <= _EXACT_IN_FLOAT)


def _is_real(value: object) -> bool:
    return type(value) in (int, float) or value in _NON_FINITE


def _refuse(values: list[Any], is_valid: Callable[[Any], bool], field: str, expected: str) -> NoReturn:
    index = next(index for index, value in enumerate(values) if not is_valid(value))
    raise _bad_value(values, index, field, expected) from None


def _bad_value(values: list[Any], index: int, field: str, expected: str) -> ConfigError:
    seen = repr(values[index]) if type(values[index]) is float else msgspec.json.encode(values[index]).decode()
    return ConfigError(field, f"element {index} is {seen[:40]}; {expected}")
