"""Cases for the operators that follow an axis in order. Lengths lie on either side of each further pass."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from numpy.random import Generator

from opmatrix.formats.arrays import Array
from opmatrix.probe.values.patterns import Values, among, edges, near_limit, non_finite, spread, ties, uniform
from opmatrix.probe.values.recipes.outline import Outline, Recipe, Setting, Shape, of_src
from opmatrix.validation.tensor import Tensor


def _cumulative(setting: Setting) -> Iterator[Outline]:
    usual = Values()
    if setting.choices["kind"] == "prod":
        # Odd factors never wrap to zero.
        usual = Values(uniform(0.99, 1.01) if setting.first.is_float else among(1, 3, 5, 127))
    shapes: list[tuple[Shape, int]] = [((1,), 0), ((3, 17), -1), ((2, 64, 5), 1), ((65, 3), 0), ((2, 3, 131, 2), -2)]
    ways = cycle([(False, False), (True, False), (False, True), (True, True), (False, False)])
    for (shape, axis), (exclusive, reverse) in zip([*shapes, ((4099,), 0), ((2, 4200), 1)], ways, strict=False):
        yield of_src(shape, usual, axis=axis, exclusive=exclusive, reverse=reverse)
    yield of_src((37, 3), Values(edges), axis=1)
    if setting.first.is_float and setting.choices["kind"] == "sum":
        yield of_src((9, 70), Values(non_finite), axis=1)
        yield of_src((3, 130), Values(near_limit), axis=1)


def _arg_top_k(setting: Setting) -> Iterator[Outline]:
    cases: list[tuple[Shape, int, int]] = [
        ((1,), 0, 1), ((3, 8), -1, 8), ((2, 9, 5), 1, 1), ((67, 3), 0, 5), ((2, 131), 1, 131), ((3, 1031), 1, 100),
        ((4200,), 0, 9),
    ]  # fmt: skip
    for shape, axis, k in cases:
        for values in (Values(), Values(ties), Values(edges)):
            yield of_src(shape, values, axis=axis, k=k)


def _recurrent(setting: Setting) -> Iterator[Outline]:
    cell = setting.choices["cell"]
    gates, parts = {"lstm": (4, 2), "plain": (1, 1)}.get(cell, (3, 1))
    if cell != "lstm" and setting.choices["output_activation"] != "tanh":
        return
    for steps, batch, units, has_options in [(1, 1, 1, False), (7, 3, 5, True), (33, 2, 32, False), (3, 2, 261, True)]:
        shapes: dict[str, Shape] = {
            "src": (steps, batch, gates * units),
            "recurrence": (units, gates * units),
            "state": (parts, batch, units),
        }
        if has_options:
            shapes |= {"bias": (gates * units,)} | ({"peepholes": (3 * units,)} if cell == "lstm" else {})
        # With larger weights, each step would magnify the rounding errors of the one before.
        values = {name: Values(gain=0.3 / units if name == "recurrence" else 0.3) for name in shapes}
        yield Outline(shapes, {"clip": 2.0, "cell_clip": 0.75} if has_options else {}, values)
        if steps == 7:
            yield Outline(shapes, {"clip": 2.0}, values | {"src": Values(_with_one_nan, gain=0.3)})


def _with_one_nan(rng: Generator, tensor: Tensor) -> Array:
    """It spreads to the later steps of its own sequence, and to no other."""
    values = spread(rng, tensor)
    values[tensor.size // 2] = np.nan
    return values


RECIPES: dict[str, Recipe] = {"recurrent": _recurrent, "cumulative": _cumulative, "arg_top_k": _arg_top_k}
