"""Cases for reductions and normalizations."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np
from numpy.random import Generator

from opmatrix.formats.arrays import Array
from opmatrix.probe.values.patterns import Values, edges, high, near_limit, non_finite, reals, ties, uniform
from opmatrix.probe.values.recipes.outline import Outline, Recipe, Setting, Shape, of_src

# A shape and an axis: innermost, then outer, then so long that it has to be shared out.
_AXES: list[tuple[Shape, int]] = [
    ((1,), 0),
    ((37, 1), 1),
    ((67, 3), -1),
    ((19, 17), 1),
    ((5, 7, 64), 2),
    ((9, 1031), -1),
    ((4, 4096), 1),
    ((7, 37), 0),
    ((3, 33, 32), -2),
    ((2, 3, 5, 2, 3, 2), 2),
    ((1031, 5), 0),
    ((2311, 36), 1),
    ((5, 9, 2052), 1),
    ((2, 70001), 1),
    ((20011, 3), 0),
]
# For each of those three ways, one to hold special values.
_SPECIAL_AXES: list[tuple[Shape, int]] = [((23, 19), 1), ((19, 32), 0), ((8, 9001), 1)]
# With long tails, so that the greatest and least of a long row are single elements, anywhere in it.
_PEAKED = Values(reals(lambda rng, size: rng.laplace(0, 1, size)), gain=2)


def _along(values: Values, axes: list[tuple[Shape, int]], **attrs: float) -> Iterator[Outline]:
    return (of_src(shape, values, axis=axis, **attrs) for shape, axis in axes)


def _factors(length: int, whole: bool) -> Values:
    """Ones of either sign, and in each row a few other factors, so that products neither vanish nor all overflow."""

    def draw(rng: Generator, size: int) -> Array:
        others = rng.integers(2, 300, size) if whole else rng.uniform(0.5, 1.6, size)
        return np.asarray(np.where(rng.random(size) < 4 / length, others, 1.0) * rng.choice([-1, 1], size))

    return Values(reals(draw), scale=1 / 32)


def _reduce(setting: Setting) -> Iterator[Outline]:
    kind, whole = setting.choices["kind"], setting.first.is_plain_integer
    for index, (shape, axis) in enumerate(_AXES):
        values = Values()
        if kind == "prod":
            values = _factors(shape[axis], whole)
        elif kind in ("min", "max"):
            values = values if whole else _PEAKED
        elif whole:
            # Some sums fit and others saturate.
            span = 2.0**setting.first.bits
            reach = span / shape[axis] ** 0.5 if kind == "sum" else (1.5 * span / shape[axis]) ** 0.5
            values = Values(uniform(-max(reach, 1), max(reach, 1)))
        elif kind == "sum_square":
            values = Values(gain=0.25)  # F16 holds the longest of these sums.
        yield of_src(shape, values, axis=axis, keep_dims=index % 2 == 1)
    yield of_src((67, 3), Values(edges), axis=1)
    if kind != "prod":
        yield from _along(Values(non_finite), _SPECIAL_AXES)
    if kind == "sum" and setting.first.is_float:
        yield from _along(Values(near_limit), [((67, 3), 1), ((8, 67), 0), ((67, 8), 1)])


def _reduce_mean(setting: Setting) -> Iterator[Outline]:
    for index, (shape, axis) in enumerate(_AXES):
        yield of_src(shape, axes=[axis], keep_dims=index % 2 == 1)
    yield of_src((2, 7, 7, 48), axes=[1, 2], keep_dims=False)
    yield of_src((2, 17, 5, 7), axes=[-1, -2])
    yield of_src((3, 5, 7), axes=[0, 1, 2], keep_dims=False)
    yield of_src((3, 17, 4, 5), axes=[2, 0])
    yield of_src((2, 3, 2, 5, 3, 4), axes=[1, 3, 5], keep_dims=False)
    yield of_src((3, 70001), Values(high), axes=[1])
    if setting.first.is_float:
        yield from (of_src(shape, Values(near_limit), axes=[axis]) for shape, axis in _SPECIAL_AXES[:2])
    yield from (of_src(shape, Values(non_finite), axes=[axis]) for shape, axis in _SPECIAL_AXES)


def _arg_extremum(setting: Setting) -> Iterator[Outline]:
    yield from _along(_PEAKED if setting.first.is_quantized else Values(), _AXES)
    yield from _along(Values(ties), [((67, 3), 1), *_SPECIAL_AXES])
    if setting.first.is_float:
        yield from _along(Values(non_finite), _SPECIAL_AXES)
        yield from _along(Values(edges), _SPECIAL_AXES)


def _softmax(setting: Setting) -> Iterator[Outline]:
    yield from _along(Values(), _AXES)
    yield from _along(Values(), _SPECIAL_AXES[:2], beta=0.3)
    yield from _along(Values(), _SPECIAL_AXES[:2], beta=-2)
    if setting.first.is_float:
        # Their exponentials overflow, or all vanish, unless the greatest is subtracted first.
        yield from _along(Values(uniform(95, 110)), _SPECIAL_AXES)
        yield from _along(Values(near_limit), _SPECIAL_AXES[:2], beta=0.25)
        yield from _along(Values(uniform(-120, -110)), _SPECIAL_AXES)
        yield from _along(Values(non_finite), _SPECIAL_AXES)


def _l2_normalize(setting: Setting) -> Iterator[Outline]:
    yield from _along(Values(), _AXES)
    yield from _along(Values(non_finite), _SPECIAL_AXES)
    yield from _along(Values(), _SPECIAL_AXES[:2], epsilon=170)
    yield from _along(Values(gain=300), _SPECIAL_AXES[:2])
    yield from _along(Values(gain=0), _SPECIAL_AXES[:2])
    yield from _along(Values(near_limit), _SPECIAL_AXES)
    for gain in setting.far_gains:
        yield from _along(Values(gain=gain), _SPECIAL_AXES, epsilon=0)


_IMAGES: list[Shape] = [(1, 1, 1, 1), (2, 3, 5, 17), (3, 4, 8, 32), (1, 1, 37, 3), (2, 33, 31, 5)]


def _batch_norm(setting: Setting) -> Iterator[Outline]:
    values = {"variance": Values(uniform(0.3, 4)), "gamma": Values(gain=0.3)}
    optionals = [("beta", "gamma"), ("gamma",), ("beta", "gamma"), ("beta",), ()]
    for shape, present in zip(_IMAGES, optionals, strict=True):
        outline = Outline({"src": shape} | dict.fromkeys(("mean", "variance", *present), shape[3:]), values=values)
        yield outline
        yield replace(outline, attrs={"epsilon": 0.5}, values=values | {"src": Values(non_finite)})
    large = {"src": Values(near_limit), "mean": Values(near_limit), "variance": Values(uniform(100, 200))}
    yield Outline({"src": _IMAGES[1], "mean": (17,), "variance": (17,)}, values=large, may_fuse=False)


def _instance_norm(setting: Setting) -> Iterator[Outline]:
    yield from (of_src(shape) for shape in _IMAGES)
    yield of_src((2, 5, 7, 16), Values(non_finite), gamma=-1.5, beta=0.75, epsilon=2.0)
    # A mean far from zero ruins a variance taken as the mean square less the squared mean.
    yield of_src((1, 9, 11, 4), Values(uniform(58, 62)))
    yield of_src((1, 151, 149, 2))
    for shape in [(2, 5, 8, 4), (1, 151, 149, 2)]:
        yield of_src(shape, Values(near_limit))
        yield from (of_src(shape, Values(gain=gain), epsilon=0) for gain in setting.far_gains)


def _row_norm(setting: Setting) -> Iterator[Outline]:
    optionals = cycle([("gamma", "beta"), ("gamma",), (), ("beta",)])
    for shape in [shape for shape, axis in _AXES if axis % len(shape) == len(shape) - 1] + [(70, 96), (9, 768)]:
        yield Outline({"src": shape} | dict.fromkeys(next(optionals), shape[-1:]))
    yield of_src((23, 32), Values(non_finite), epsilon=2.0)
    yield of_src((5, 104), Values(uniform(58, 62)))
    for shape in [(5, 40), (2, 9001)]:
        yield of_src(shape, Values(near_limit))
        yield from (of_src(shape, Values(gain=gain), epsilon=0) for gain in setting.far_gains)


RECIPES: dict[str, Recipe] = {
    "reduce": _reduce,
    "reduce_mean": _reduce_mean,
    "arg_max": _arg_extremum,
    "arg_min": _arg_extremum,
    "softmax": _softmax,
    "log_softmax": _softmax,
    "l2_normalize": _l2_normalize,
    "layer_norm": _row_norm,
    "rms_norm": _row_norm,
    "batch_norm": _batch_norm,
    "instance_norm": _instance_norm,
}
