"""Recurrent layers: one product weighs the inputs of all steps, and `recurrent` follows them in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.movement import concatenate, expand, permute, split
from opmatrix.compiler.lowering.reductions import fully_connected
from opmatrix.compiler.operation import Value


@dataclass(frozen=True, slots=True)
class Cell:
    """In F32. The matrices have a row for each unit of each gate. Their order and `attrs` are the operator's."""

    weights: Value
    recurrence: Value
    bias: Value | None
    recurrent_bias: Value | None
    peepholes: Value | None
    attrs: Mapping[str, Any]


def states(b: Builder, src: Value, cell: Cell, initial: Sequence[Value | None]) -> list[Value]:
    """Each part of the state after each step. It and `src` are [steps, batch, features]; an absent state is zeros."""
    shape = (1, src.shape[1], cell.recurrence.shape[1])
    first = [each.viewed(shape) if each else expand(b, b.constant(0, "F32"), shape) for each in initial]
    gates, recurrence = fully_connected(b, src, cell.weights, cell.bias), permute(b, cell.recurrence, (1, 0))
    operands = gates, recurrence, concatenate(b, first, 0), cell.recurrent_bias, cell.peepholes
    dst = b.emit("recurrent", *operands, **cell.attrs)
    return [each.viewed(dst.shape[1:]) for each in split(b, dst, 0, [1] * len(initial))]
