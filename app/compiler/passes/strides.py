"""Lets `strided` operators read through the transposes, slices and repetitions before them, which then need not run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from opmatrix.compiler.operation import FLOATS, Operation, Value, by_config, same_meaning
from opmatrix.compiler.program import Program
from opmatrix.validation.tensor import flat_items
from opmatrix.validation.views import View

# As many as a kernel's view has.
_MOST_AXES = 6

# The value that holds the bytes, and where in them.
_Place = tuple[Value, View]


def use_strides(program: Program, roots: Sequence[Value]) -> None:
    """Only the fuser may follow, since other passes take a value for all of its bytes."""
    uses, places = program.uses(roots), dict[int, _Place]()
    for operation in program.needed(roots):
        if operation.is_a("strided"):
            program.define(_reading(operation, places))
        elif writing := _writing(program, operation) if uses[operation.src.id] == 1 else None:
            program.define(writing)
        else:
            places |= _moved(operation, places)


def _reading(operation: Operation, places: dict[int, _Place]) -> Operation:
    named = list(flat_items(operation.by_operand()[0]))
    places = {x.id: places[x.id] for _, x in named if x.id in places and _gains(operation, x, places[x.id][1])}
    views = tuple((name, places[value.id][1]) for name, value in named if value.id in places)
    inputs = (
        places[each.id][0].described(each.tensor) if each and each.id in places else each for each in operation.inputs
    )
    return replace(operation, inputs=tuple(inputs), views=views)


def _gains(operation: Operation, value: Value, view: View) -> bool:
    """An element-wise kernel is quick only where neighbours stay side by side."""
    is_whole = all(each.tensor.size == operation.dst.tensor.size for each in operation.operands if each.id == value.id)
    return operation.is_a("product") or (value.dtype in FLOATS and is_whole and view.axes[-1][1] == 1)


def _writing(program: Program, permute: Operation) -> Operation | None:
    """The product before a permute, putting its rows where the permute would."""
    product = program.writer(permute.src) if permute.op == "permute" else None
    if not (product and product.is_a("strided") and product.is_a("product")) or "dst" in dict(product.views):
        return None
    view = View.whole(permute.dst.tensor.size).permuted(permute.dst.shape, np.argsort(permute.attrs["perm"]).tolist())
    if not view or permute.attrs["perm"][-1] != permute.src.rank - 1:
        return None
    return replace(product, outputs=(permute.dst.viewed(product.dst.shape),), views=(*product.views, ("dst", view)))


def _moved(operation: Operation, places: dict[int, _Place]) -> dict[int, _Place]:
    """Where its results already lie: in the source of its input if strides can say so, and else in that input."""
    src, found = operation.src, {}
    if not operation.is_a("movement") or src.constant or src.tensor.axis is not None:
        return {}
    for holder, view in filter(None, [(src, View.whole(src.tensor.size)), places.get(src.id)]):
        for dst, moved in zip(operation.outputs, _views(operation, view), strict=False):
            if moved and len(moved.axes) <= _MOST_AXES and same_meaning(src.tensor, dst.tensor):
                found[dst.id] = holder, moved
    return found


@by_config
def _views(operation: Operation, view: View) -> list[View | None]:
    shape, attrs = operation.src.shape, operation.attrs
    match operation.op:
        case "permute":
            return [view.permuted(shape, attrs["perm"])]
        case "tile" if len(attrs["multiples"]) == len(shape):
            return [view.tiled(shape, attrs["multiples"])]
        case "strided_slice":
            return [view.sliced(shape, dict(enumerate(map(slice, attrs["starts"], attrs["ends"], attrs["strides"]))))]
        case "split":
            axis = attrs["axis"] % len(shape)
            ends = np.cumsum([0, *(part.shape[axis] for part in operation.outputs)]).tolist()
            return [view.sliced(shape, {axis: part}) for part in map(slice, ends, ends[1:])]
    return []
