"""Makes one product of the layers that project the same input to attention's queries, keys and values."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.movement import concatenate
from opmatrix.compiler.operation import FLOATS, Operation, Value
from opmatrix.compiler.program import Program

_id = attrgetter("id")


def merge_projections(program: Program, roots: Sequence[Value]) -> None:
    """Only where each result is read through a view, so that splitting them again costs nothing."""
    copied, siblings = {value.id for value in roots}, defaultdict[object, list[Operation]](list)
    for operation in reversed(program.needed(roots)):
        is_viewed = copied.isdisjoint(map(_id, operation.outputs))
        if not (is_viewed and operation.is_a("movement")) and not (
            operation.is_a("strided") and operation.is_a("product")
        ):
            copied.update(map(_id, operation.operands))
        is_layer = is_viewed and operation.op == "fully_connected" and operation.dst.dtype in FLOATS
        if is_layer and all(each.constant for each in operation.operands[1:]):
            siblings[operation.src, operation.attrs.get("activation")].insert(0, operation)
    for first, *others in siblings.values():
        if others:
            layers, b = [first, *others], Builder(program, first.node)
            weights = concatenate(b, [each.operands[1] for each in layers], 0)
            has_bias = any(len(each.operands) > 2 for each in layers)
            bias = [concatenate(b, [_bias(b, each) for each in layers], 0)] if has_bias else []
            whole = b.emit(first.op, first.src, weights, *bias, **first.attrs)
            attrs = {"axis": 1, "sizes": [each.dst.shape[1] for each in layers]}
            program.define(Operation("split", (whole,), tuple(each.dst for each in layers), attrs, first.node))


def _bias(b: Builder, layer: Operation) -> Value:
    return layer.operands[2] if len(layer.operands) > 2 else b.constant(np.zeros(layer.dst.shape[1]), layer.dst.dtype)
