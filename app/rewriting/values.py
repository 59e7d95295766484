"""Tensors and nodes as rewrites see them, in either format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.formats.graph import FileNode, FileQuantization

# A number, or an Open.
Size = Any
Shape = tuple[Size, ...]
FLOATS = ("float32", "float64", "float16", "bfloat16")


class UnfitError(ValueError):
    """The rewrite does not apply to this node."""


def require(condition: object) -> None:
    if not condition:
        raise UnfitError


@dataclass(frozen=True, slots=True)
class Open:
    """A size that the file leaves open, with the number that TFLite states for it.

    It is no number itself, so a rewrite that needs one fails, and never builds the stated one into the model.
    """

    symbol: object
    stated: int = 1

    def __mul__(self, other: Size) -> "Open":
        return self if other == 1 else Open((self.symbol, "*", other), self.stated * stated_size(other))

    def __add__(self, other: Size) -> "Open":
        return self if other == 0 else Open((self.symbol, "+", other), self.stated + stated_size(other))

    __rmul__, __radd__ = __mul__, __add__


def stated_size(size: Size) -> int:
    return size.stated if isinstance(size, Open) else int(size)


def open_axes(shape: Sequence[Size]) -> tuple[int, ...]:
    return tuple(axis for axis, size in enumerate(shape) if isinstance(size, Open))


def with_size(shape: Sequence[Size], axis: int, size: Size) -> Shape:
    return tuple(size if at == axis else own for at, own in enumerate(shape))


@dataclass(eq=False, slots=True)
class Value:
    """A tensor. One that a rewrite makes has no name yet. `sizes` is None if its rank is unknown.

    `data` is that of a constant, and `known` that of a short tensor which is computed from constants and sizes.
    The target takes one that `is_stored` for a constant.
    """

    dtype: str
    sizes: Shape | None
    quantization: FileQuantization | None = None
    data: Array | None = None
    name: str = ""
    writer: "Node | None" = None
    known: Array | None = None
    is_stored: bool = False

    @property
    def shape(self) -> Shape:
        if self.sizes is None:
            raise UnfitError
        return self.sizes

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Size:
        return prod(self.shape)

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def numbers(self) -> Array:
        if (found := self.known if self.data is None else self.data) is None:
            raise UnfitError
        return found

    @property
    def scale(self) -> float:
        return float(self._only().scales[0])

    @property
    def zero_point(self) -> int:
        return int(self._only().zero_points[0]) if self.quantization else 0

    def shaped(self, shape: Sequence[Size]) -> "Value":
        """A new tensor of the same type."""
        if self.quantization:
            self._only()
        return Value(self.dtype, tuple(shape), self.quantization)

    def typed(self, dtype: str, quantization: FileQuantization | None = None) -> "Value":
        """A new tensor of the same shape."""
        return Value(dtype, self.sizes, quantization)

    def fresh(self) -> "Value":
        return self.typed(self.dtype, self.quantization)

    def holding(self, data: Array, quantization: FileQuantization | None = None) -> "Value":
        return Value(self.dtype, data.shape, quantization or self.quantization, np.asarray(data, order="C"))

    def is_like(self, other: "Value") -> bool:
        """Whether a stored value means the same in both."""
        ours, theirs = self.quantization, other.quantization
        if not ours or not theirs:
            return self.dtype == other.dtype and ours is theirs
        return self.dtype == other.dtype and all(map(np.array_equal, ours[:2], theirs[:2]))

    def _only(self) -> FileQuantization:
        if not self.quantization or self.quantization.scales.size != 1:
            raise UnfitError
        return self.quantization


def one_scale(scale: float, zero_point: int = 0) -> FileQuantization:
    return FileQuantization(np.array([scale], np.float32), np.array([zero_point], np.int64), 0, False)


@dataclass(eq=False, slots=True)
class Node:
    """`op` is in the format's words. `source` is the file's own node, unless a rewrite made this one."""

    op: str
    version: int
    inputs: tuple[Value | None, ...]
    outputs: tuple[Value, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    source: FileNode | None = None

    @property
    def read(self) -> list[Value]:
        return [each for each in self.inputs if each]

    @property
    def x(self) -> Value:
        if not (first := self.inputs[0]):
            raise UnfitError
        return first

    @property
    def y(self) -> Value:
        return self.outputs[0]

    def substituted(self, others: Mapping[Value, Value]) -> "Node":
        inputs = tuple(each and others.get(each, each) for each in self.inputs)
        return replace(self, inputs=inputs, outputs=tuple(others.get(each, each) for each in self.outputs))
