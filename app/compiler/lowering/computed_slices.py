"""Slices that start at a place which the model computes. Their sizes must follow from constants all the same."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from opmatrix.compiler.builder import Builder, no_mapping
from opmatrix.compiler.folding import fold
from opmatrix.compiler.lowering.elementwise import apply, cast, compare, select
from opmatrix.compiler.lowering.indexing import element, iota
from opmatrix.compiler.lowering.movement import gather
from opmatrix.compiler.operation import FLOATS, Value
from opmatrix.formats.arrays import Array

# Each unknown number stands as a power of this. Sums of them then cancel just where they would for any values.
_UNKNOWN = 1 << 256
_MOST_VALUES, _MOST_STEPS = 32, 64


class Bounds:
    """Follows the sums that give the bounds of a node's slices."""

    def __init__(self, b: Builder) -> None:
        self._b, self._powers = b, count(1)
        self._found: dict[int, Array] = {}
        self._steps = 0

    def of(self, vector: Value) -> list[int]:
        """Numbers whose differences are those of the vector's, wherever these are known."""
        if vector.tensor.size > _MOST_VALUES:
            raise ValueError(f"{vector.tensor.size} values are too many for a slice")
        return list(self._sums(vector).ravel().tolist())

    def _sums(self, value: Value) -> Array:
        if value.id not in self._found:
            self._found[value.id] = np.asarray(self._computed(value), object)
        return self._found[value.id].reshape(value.shape)

    def _computed(self, value: Value) -> Array:
        if value.constant:
            return self._b.data(value, "a slice").astype(object)
        operation, self._steps = self._b.program.producer(value), self._steps + 1
        if operation and self._steps < _MOST_STEPS:
            operands = operation.operands
            if all(each.dtype not in FLOATS and each.tensor.size <= _MOST_VALUES for each in operands):
                if operation.op == "cast" and {value.dtype, operation.src.dtype} <= {"S32", "S64"}:
                    return self._sums(operation.src)
                is_linear = operation.op == "mul" and any(each.constant for each in operands)
                if (is_linear or operation.op in ("add", "sub")) and operation.attrs == {"overflow": "wrap"}:
                    combine = {"add": np.add, "sub": np.subtract, "mul": np.multiply}[operation.op]
                    return np.asarray(combine(*map(self._sums, operands)), object)
                if operation.op == "gather" and operands[1].constant:
                    return fold(operation, [self._sums(operands[0]), self._b.data(operands[1], "indices")])[0]
                if operation.is_a("movement") and "indices" not in operation.operator.columns:
                    ids = [each.id for each in operation.outputs]
                    return fold(operation, [*map(self._sums, operands)])[ids.index(value.id)]
        return np.array([_UNKNOWN ** next(self._powers) for _ in range(value.tensor.size)], object)


def is_known(*numbers: int) -> bool:
    return all(number * number < _UNKNOWN for number in numbers)


def take_from(b: Builder, src: Value, axis: int, starts: Value, at: int, distance: int, step: int = 1) -> Value:
    """From `starts[at]` on. Where a format would cut the slice short, which changes its size, the run is an error."""
    if not is_known(distance):
        raise no_mapping("a slice whose size is computed while the model runs")
    size, start = src.shape[axis], cast(b, element(b, starts, at), "S64")
    offsets: Sequence[int] = range(0, distance, step)
    if offsets[size:]:
        raise no_mapping("a slice whose size is computed while the model runs")
    signs = [compare(b, "less", each, 0) for each in (start, apply(b, "add", start, distance))]
    places = apply(b, "add", apply(b, "mul", iota(b, len(offsets)), step), start)
    return gather(b, src, select(b, compare(b, "equal", *signs), places, size), axis)
