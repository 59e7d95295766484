"""Removes the operations that move no bytes."""

from collections.abc import Sequence

from opmatrix.compiler.operation import ALIAS, Operation, Value, same_meaning
from opmatrix.compiler.program import Program
from opmatrix.validation.views import View


def resolved(program: Program, value: Value) -> Value:
    """The same view, of the value that really holds the bytes."""
    source = value
    while (producer := program.producer(source)) and producer.op == ALIAS:
        source = producer.src
    return value if source is value else source.described(value.tensor)


def simplify_views(program: Program, roots: Sequence[Value]) -> None:
    """Afterwards no operation that the roots need reads an alias."""
    holders: dict[int, Value] = {}
    for original in program.needed(roots):
        operation = original
        for value in original.operands:
            if value.id in holders:
                inputs = [x and (holders[x.id].described(x.tensor) if x.id in holders else x) for x in original.inputs]
                operation = original.replaced(tuple(inputs))
                break
        if operation.op == "permute":
            operation = _composed(program, operation)
        if operation.op == ALIAS:
            holders[operation.dst.id] = operation.src
        if _keeps_bytes(operation):
            holders[operation.dst.id] = operation.src
            program.alias(operation.dst, operation.src, operation.node)
        elif operation is not original:
            program.define(operation)


def _composed(program: Program, outer: Operation) -> Operation:
    """One operation for two permutes, if there is no reshape between them or the second undoes the first."""
    inner = program.producer(outer.src)
    if not inner or inner.op != "permute" or outer.src.constant or not same_meaning(inner.src.tensor, inner.dst.tensor):
        return outer
    if inner.dst == outer.src:
        return outer.replaced(inner.inputs, attrs={"perm": [inner.attrs["perm"][x] for x in outer.attrs["perm"]]})
    whole = View.whole(outer.src.tensor.size)
    between = whole.permuted(inner.src.shape, inner.attrs["perm"])
    is_undone = between and between.permuted(outer.src.shape, outer.attrs["perm"]) == whole
    if is_undone and outer.src.tensor.axis is None and same_meaning(outer.src.tensor, outer.dst.tensor):
        return Operation("reshape", (inner.src.described(outer.dst.tensor),), outer.outputs, {}, outer.node)
    return outer


def _keeps_bytes(operation: Operation) -> bool:
    if operation.op not in ("permute", "strided_slice") and not operation.is_a("keeps_order"):
        return False
    src, dst = operation.src.tensor, operation.dst.tensor
    if not same_meaning(src, dst) or src.size != dst.size:
        return False
    if operation.op == "permute":
        moved = [axis for axis in operation.attrs["perm"] if src.shape[axis] > 1]
        return moved == sorted(moved)
    return operation.op != "strided_slice" or min(operation.attrs["strides"], default=1) > 0
