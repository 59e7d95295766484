"""Makes one product of the layers that project the same input to attention's queries, keys and values."""

from collections import defaultdict
from collections.abc import Sequence

from opmatrix.compiler.builder import Builder
from opmatrix.compiler.lowering.movement import concatenate
from opmatrix.compiler.operation import FLOATS, Operation, Value
from opmatrix.compiler.program import Program


def merge_projections(program: Program, roots: Sequence[Value]) -> None:
    """Only where each result is read through a view, so that splitting them again costs nothing."""
    copied, siblings = {value.id for value in roots}, defaultdict[object, list[Operation]](list)
    for operation in reversed(program.needed(roots)):
        is_viewed = all(each.id not in copied for each in operation.outputs)
        if not (operation.is_a("movement") and is_viewed) and not (
            operation.is_a("strided") and operation.is_a("product")
        ):
            copied.update(each.id for each in operation.operands)
        is_layer = operation.op == "fully_connected" and all(each.constant for each in operation.operands[1:])
        if is_layer and is_viewed and operation.dst.dtype in FLOATS:
            siblings[operation.src, len(operation.operands), operation.attrs.get("activation")].insert(0, operation)
    for first, *others in siblings.values():
        if others:
            layers, b = [first, *others], Builder(program, first.node)
            stacked = (concatenate(b, parts, 0) for parts in zip(*(each.operands[1:] for each in layers), strict=True))
            whole = b.emit(first.op, first.src, *stacked, **first.attrs)
            attrs = {"axis": 1, "sizes": [each.dst.shape[1] for each in layers]}
            program.define(Operation("split", (whole,), tuple(each.dst for each in layers), attrs, first.node))
