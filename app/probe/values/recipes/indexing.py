"""Cases for gathering and scattering by tensors of indices. Many indices are negative, and many updates meet."""

from collections.abc import Iterator
from typing import Any

from opmatrix.probe.values.patterns import Values, any_bits, edges, uniform
from opmatrix.probe.values.recipes.outline import Outline, Recipe, Setting, Shape

# The shapes of src and indices, and the axis.
_ELEMENTS: list[tuple[Shape, Shape, int]] = [
    ((1,), (1,), 0),
    ((7, 17), (3, 17), 0),
    ((5, 37), (4, 67), -1),
    ((2, 3, 2, 5, 3, 4), (2, 2, 1, 9, 3, 3), 3),
    ((300,), (1031,), 0),
]
# The shapes of src and indices, and the batch axes that a gather has.
_TUPLES: list[tuple[Shape, Shape, int]] = [
    ((1,), (1,), 0),
    ((3, 5), (2,), 0),
    ((11, 32), (3, 5, 1), 0),
    ((3, 7, 5), (3, 67, 1), 1),
    ((2, 3, 4, 5, 3), (2, 3, 9, 2), 2),
    ((2, 3, 2, 5, 3, 4), (601, 6), 0),
]


def _within(*sizes: int) -> Values:
    return Values(lambda rng, tensor: rng.integers([-size for size in sizes], sizes, tensor.shape))


def _gathering(src: Shape, indices: Shape, sizes: Shape, **attrs: Any) -> Outline:
    return Outline({"src": src, "indices": indices}, attrs, {"src": Values(any_bits), "indices": _within(*sizes)})


def _scattering(
    setting: Setting, src: Shape, indices: Shape, updates: Shape, sizes: Shape, **attrs: Any
) -> Iterator[Outline]:
    reduction = setting.choices["reduction"]
    usual = Values(uniform(-1.2, 1.2)) if reduction == "mul" and setting.first.is_float else Values()
    for values in [Values(any_bits)] if reduction == "none" else [usual, Values(edges)]:
        shapes = {"src": src, "indices": indices, "updates": updates}
        yield Outline(shapes, attrs, {"src": values, "indices": _within(*sizes), "updates": values})


def _scatter_elements(setting: Setting) -> Iterator[Outline]:
    for src, indices, axis in _ELEMENTS:
        yield from _scattering(setting, src, indices, indices, (src[axis],), axis=axis)


def _scatter_nd(setting: Setting) -> Iterator[Outline]:
    for src, indices, _ in _TUPLES:
        yield from _scattering(setting, src, indices, indices[:-1] + src[indices[-1] :], src[: indices[-1]])


RECIPES: dict[str, Recipe] = {
    "gather_elements": lambda setting: (
        _gathering(src, indices, (src[axis],), axis=axis) for src, indices, axis in _ELEMENTS
    ),
    "gather_nd": lambda setting: (
        _gathering(src, indices, src[batches : batches + indices[-1]], batch_dims=batches)
        for src, indices, batches in _TUPLES
    ),
    "scatter_elements": _scatter_elements,
    "scatter_nd": _scatter_nd,
}
