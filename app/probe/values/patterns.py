"""Seeded operands: a tensor's quantization, and values that show faults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from numpy.random import Generator

from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType
from opmatrix.reference.numbers import stored
from opmatrix.validation.tensor import Tensor

# Gives a tensor's stored values, flat.
Pattern = Callable[[Generator, Tensor], Array]

# Past 6, so that every fused activation has something to clamp.
_QUANTIZED_REACH = 7.0
_NON_FINITE = (np.nan, np.inf, -np.inf)
_SMALL_EDGES = (0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, -1.5, 2.0, -2.0, 2.5, -2.5, 3.0, -3.0)


def spread(rng: Generator, tensor: Tensor) -> Array:
    """Floats around 3 in size; quantized values over the whole range; plain integers of every bit length."""
    dtype = STANDARD_TYPES[tensor.dtype]
    if dtype.is_float:
        # Off centre, so that long sums do not cancel to less than their own rounding errors.
        return rng.normal(0.25, 3, tensor.size)
    values = rng.integers(dtype.lowest, dtype.highest, tensor.size, NUMPY_TYPES[tensor.dtype], endpoint=True)
    if dtype.is_quantized:
        return values
    shifts = np.maximum(rng.integers(-dtype.bits // 3, dtype.bits, tensor.size), 0)
    return np.asarray(values >> shifts.astype(values.dtype))


def any_bits(rng: Generator, tensor: Tensor) -> Array:
    """Every bit at random, and among floats, many NaNs with payloads, denormals and negative zeros."""
    storage = NUMPY_TYPES[tensor.dtype]
    bits = rng.integers(0, 256, tensor.size * storage.itemsize, np.uint8).view(f"u{storage.itemsize}")
    if STANDARD_TYPES[tensor.dtype].is_float:
        exponent, sign = np.array([np.inf, -0.0], storage).view(bits.dtype)
        bits = np.choose(rng.integers(8, size=tensor.size), [bits | exponent, bits & sign, bits], mode="clip")
    return bits.view(storage)


def edges(rng: Generator, tensor: Tensor) -> Array:
    """The ends and middle of an integer range; for floats, zeros, ties and values that are not finite."""
    dtype = STANDARD_TYPES[tensor.dtype]
    return _each_of(rng, tensor, [*_SMALL_EDGES, *_NON_FINITE] if dtype.is_float else _integer_edges(dtype, tensor))


def extremes(rng: Generator, tensor: Tensor) -> Array:
    """Floats at the ends of their own range and of the integer types'. They widen the tolerance, so they come apart."""
    if not STANDARD_TYPES[tensor.dtype].is_float:
        return edges(rng, tensor)
    limits = ml_dtypes.finfo(NUMPY_TYPES[tensor.dtype])  # type: ignore[no-untyped-call]
    sizes = [float(limits.max), float(limits.tiny), 1, 127.5, 255.5, 300, 65520, *np.exp2([15, 24, 31, 32, 63, 64])]
    return _each_of(rng, tensor, [*sizes, *np.negative(sizes)])


def near_limit(rng: Generator, tensor: Tensor) -> Array:
    """Floats so large that the sum of two, or the square of one, overflows their type. Signs come in random order."""
    sizes = rng.uniform(0.5, 0.9, tensor.size) * greatest(STANDARD_TYPES[tensor.dtype])
    return np.where(rng.random(tensor.size) < 0.5, sizes, -sizes)


def greatest(dtype: DataType) -> float:
    return float(ml_dtypes.finfo(NUMPY_TYPES[dtype.name]).max)  # type: ignore[no-untyped-call]


def non_finite(rng: Generator, tensor: Tensor) -> Array:
    """So few NaNs and infinities that most windows and rows stay finite."""
    values = spread(rng, tensor)
    if STANDARD_TYPES[tensor.dtype].is_float:
        values[rng.integers(tensor.size, size=6)] = _NON_FINITE * 2
    return values


def ties(rng: Generator, tensor: Tensor) -> Array:
    """A few values, each many times over, the ends of an integer range among them."""
    dtype = STANDARD_TYPES[tensor.dtype]
    few = [-np.inf, -1, -0.0, 0, 1, np.inf] if dtype.is_float else [dtype.lowest, 0, 1, dtype.highest]
    return _each_of(rng, tensor, few)


def high(rng: Generator, tensor: Tensor) -> Array:
    """The top eighth of the range: sums of these overflow an accumulator that is too narrow."""
    dtype = STANDARD_TYPES[tensor.dtype]
    if dtype.is_float:
        return rng.uniform(5, 7, tensor.size)
    return rng.integers(
        dtype.highest - 2**dtype.bits // 8 + 1, dtype.highest + 1, tensor.size, NUMPY_TYPES[tensor.dtype]
    )


def nonzero(pattern: Pattern) -> Pattern:
    def with_ones(rng: Generator, tensor: Tensor) -> Array:
        values = pattern(rng, tensor)
        return np.where(values == 0, np.ones_like(values), values)

    return with_ones


def reals(draw: Callable[[Generator, int], Array]) -> Pattern:
    """The stored values nearest to drawn real ones."""
    return lambda rng, tensor: stored(tensor, draw(rng, tensor.size).reshape(tensor.shape))


def uniform(low: float, high: float) -> Pattern:
    return reals(lambda rng, size: rng.uniform(low, high, size))


def among(*choices: float) -> Pattern:
    """These stored values."""
    return lambda rng, tensor: _each_of(rng, tensor, choices)


def exactly(*values: int) -> Pattern:
    return lambda rng, tensor: np.array(values)


@dataclass(frozen=True, slots=True)
class Values:
    """`gain` multiplies the real values. A `scale` or `zero_point` that is left out is drawn."""

    pattern: Pattern = spread
    gain: float = 1.0
    scale: float | None = None
    zero_point: int | None = None

    def describe(self, rng: Generator, dtype: DataType, shape: tuple[int, ...], channel_axis: int) -> Tensor:
        if not dtype.is_quantized:
            return Tensor(dtype.name, shape)
        half = 2 ** (dtype.bits - 1)
        scale = self.scale or self.gain * _QUANTIZED_REACH / half * rng.uniform(0.8, 1.25)
        zero_point = self.zero_point
        if zero_point is None:
            zero_point = dtype.lowest + half + int(rng.integers(-half // 4, half // 4))
        return quantized(rng, dtype, shape, channel_axis, scale, zero_point)

    def draw(self, rng: Generator, tensor: Tensor) -> Array:
        with np.errstate(all="ignore"):
            values = self.pattern(rng, tensor)
            if self.gain != 1 and STANDARD_TYPES[tensor.dtype].is_float:
                values = values * self.gain
            return values.astype(NUMPY_TYPES[tensor.dtype]).reshape(tensor.shape)


def quantized(
    rng: Generator, dtype: DataType, shape: tuple[int, ...], channel_axis: int, scale: float, zero_point: int
) -> Tensor:
    """Each channel gets a scale of its own near `scale`, and only an asymmetric type takes the zero point."""
    if dtype.quantization == "per_channel":
        distinct = scale * rng.uniform(0.5, 1.5, shape[channel_axis])
        return Tensor(dtype.name, shape, tuple(distinct.tolist()), axis=channel_axis % len(shape))
    zero_point = min(max(zero_point, dtype.lowest), dtype.highest)
    return Tensor(dtype.name, shape, float(scale), zero_point if dtype.quantization == "asymmetric" else None)


def _integer_edges(dtype: DataType, tensor: Tensor) -> list[int]:
    centres = (dtype.lowest, tensor.zero_point or 0, 1 << dtype.bits // 2, dtype.highest // 2, dtype.highest)
    return sorted({near for at in centres for near in (at - 1, at, at + 1) if dtype.lowest <= near <= dtype.highest})


def _each_of(rng: Generator, tensor: Tensor, choices: Sequence[float]) -> Array:
    """Shuffled, and with every choice present if there is room."""
    return rng.permutation(np.resize(rng.permutation(np.array(choices, NUMPY_TYPES[tensor.dtype])), tensor.size))
