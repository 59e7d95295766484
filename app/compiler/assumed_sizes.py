"""Numbers for the sizes that a file leaves open, so that its nodes can be lowered and judged."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from opmatrix.check.trace import Trace

Shape = tuple[int, ...]


class Assumed(NamedTuple):
    """A tensor in the file's words. `open_axes` are those whose sizes are assumed, and None if its rank is too."""

    dtype: str
    shape: Shape
    open_axes: tuple[int, ...] | None


def assumed_tensors(own: Trace, sized: Trace, nodes: int) -> dict[str, Assumed]:
    """The inputs, and what the first `nodes` write, as far as they have a type."""
    stated, numbered = (
        [*each.inputs, *(x for site in each.listed[:nodes] for x in site.written)] for each in (own, sized)
    )
    names = [
        *(each.name for each in own.inputs),
        *(name for site in own.listed[:nodes] for name in site.node.outputs if name),
    ]
    found = {}
    for name, one, other in zip(names, stated, numbered, strict=True):
        if one.tensor.dtype:
            shape: Any = other.tensor.shape
            sizes = one.tensor.shape
            axes = None if sizes is None else tuple(at for at, size in enumerate(sizes) if not isinstance(size, int))
            found[name] = Assumed(one.tensor.dtype, shape, axes)
    return found


def other_shapes(
    shapes: Mapping[str, Shape], assumed: Mapping[str, Assumed], numbers: Sequence[int]
) -> Iterator[dict[str, Shape]]:
    """For a node's inputs that do not fit together: those that the open ones might have instead.

    `numbers` are the node's own, such as its groups.
    """
    open_axes = {name: assumed[name].open_axes for name in shapes if name in assumed and assumed[name].open_axes != ()}
    sizes = [*dict.fromkeys([1, *(size for shape in shapes.values() for size in shape), *numbers])]
    sizes += [size * number for size in sizes for number in numbers if size * number not in sizes]
    sizes = [size for size in dict.fromkeys([*sizes, prod(numbers)]) if size > 0]

    def resized(name: str, axes: Sequence[int], size: int) -> Shape:
        return tuple(size if axis in axes else own for axis, own in enumerate(shapes[name]))

    if open_axes:
        yield {name: resized(name, axes or (), 1) for name, axes in open_axes.items()}
    for name, axes in open_axes.items():
        if axes is None:
            yield from ({name: each} for other in shapes.values() for each in (other, other[::-1]))
            yield from ({name: (1,) * rank} for rank in range(2, 6))
        else:
            yield from ({name: resized(name, (axis,), size)} for size in sizes for axis in axes)
