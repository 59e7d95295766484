"""Lets `strided` operators read through the transposes, slices and repetitions before them, which then need not run."""

from collections.abc import Sequence

import numpy as np

from opmatrix.compiler.operation import FLOATS, Operation, Value, by_config, same_meaning
from opmatrix.compiler.program import Program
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
            if reading := _reading(operation, places):
                program.define(reading)
        elif writing := _writing(program, operation) if uses[operation.src.id] == 1 else None:
            program.define(writing)
        elif operation.is_a("movement"):
            places |= _moved(operation, places)


def _reading(operation: Operation, places: dict[int, _Place]) -> Operation | None:
    places = {
        x.id: places[x.id] for x in operation.operands if x.id in places and _gains(operation, x, places[x.id][1])
    }
    if not places:
        return None
    views = [(name, places[value.id][1]) for name, value in operation.named_inputs().items() if value.id in places]
    inputs = [places[x.id][0].described(x.tensor) if x and x.id in places else x for x in operation.inputs]
    return operation.replaced(tuple(inputs), views=tuple(views))


def _gains(operation: Operation, value: Value, view: View) -> bool:
    """An element-wise kernel is quick only where neighbours stay side by side."""
    if operation.is_a("product"):
        return True
    is_whole = all(each.tensor.size == operation.dst.tensor.size for each in operation.operands if each.id == value.id)
    return value.dtype in FLOATS and is_whole and view.axes[-1][1] == 1


def _writing(program: Program, permute: Operation) -> Operation | None:
    """The product before a permute, putting its rows where the permute would."""
    product = program.writer(permute.src) if permute.op == "permute" else None
    if not (product and product.is_a("strided") and product.is_a("product")) or "dst" in dict(product.views):
        return None
    if not (view := _written_through(permute)):
        return None
    return product.replaced(outputs=(permute.dst.viewed(product.dst.shape),), views=(*product.views, ("dst", view)))


@by_config
def _written_through(permute: Operation) -> View | None:
    view = View.whole(permute.dst.tensor.size).permuted(permute.dst.shape, np.argsort(permute.attrs["perm"]).tolist())
    return view if view and permute.attrs["perm"][-1] == permute.src.rank - 1 else None


def _moved(operation: Operation, places: dict[int, _Place]) -> dict[int, _Place]:
    """Where its results already lie: in the source of its input if strides can say so, and else in that input."""
    src, found = operation.src, {}
    if src.constant or src.tensor.axis is not None:
        return {}
    holder, held = places.get(src.id) or (src, None)
    for at, is_held, view in _results(operation, held):
        found[operation.outputs[at].id] = holder if is_held else src, view
    return found


@by_config
def _results(operation: Operation, held: View | None) -> list[tuple[int, bool, View]]:
    """Views of the outputs, by their places: within the input, and then within what it is `held` in."""
    src = operation.src.tensor
    return [
        (at, view is held, moved)
        for view in filter(None, (View.whole(src.size), held))
        for at, moved in enumerate(moved_views(operation, view))
        if moved and len(moved.axes) <= _MOST_AXES and same_meaning(src, operation.outputs[at].tensor)
    ]


def moved_views(operation: Operation, view: View) -> list[View | None]:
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
