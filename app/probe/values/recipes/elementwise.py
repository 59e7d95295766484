"""Cases for the element-wise operators."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from opmatrix.probe.values.patterns import Values, among, edges, extremes, nonzero, reals, spread, ties, uniform
from opmatrix.probe.values.recipes.outline import Outline, Recipe, Setting, Shape, of_src

_SHAPES: list[Shape] = [(), (1,), (17,), (3, 5, 7), (4, 64), (2, 1, 3, 2, 5, 3), (5, 1031)]
_SHAPE_PAIRS: list[tuple[Shape, Shape]] = [
    ((), ()),
    ((17,), (17,)),
    ((1,), (37,)),
    ((3, 33), ()),
    ((5, 32), (32,)),
    ((7, 1), (7, 48)),
    ((2, 13, 1), (3,)),
    ((2, 5, 3, 3), (5, 1, 1)),
    ((2, 1, 3, 1, 5, 1), (1, 3, 1, 2, 1, 7)),
    ((3, 1031), (3, 1031)),
]
# Room for every edge value of one operand to meet every one of the other.
_CROSS: tuple[Shape, Shape] = ((26, 1), (32,))
# Channels draw up to half as much again.
_GREATEST_SCALE = 6e29
_GAINS = (1e-9, 1e-5, 1e-2, 3e3)
_POSITIVE = Values(uniform(0.05, 8))
# Powers of two round exactly; the others include a scale that F32 cannot hold, and one that shifts left.
_MUL_SCALES = (0.5, 1 / 255, 2.0**-15, 0.0, 3.0, 0.25, 0.3, 4.0, 2.0**-7)


def _unary(values: Values | None = None) -> Recipe:
    def recipe(setting: Setting) -> Iterator[Outline]:
        yield from (of_src(shape, values) for shape in _SHAPES)
        yield of_src((67,), Values(edges))
        yield replace(of_src((67,), Values(extremes)), output_scale=0.5)
        # Each size on its own, since the largest result sets the tolerance.
        yield from (of_src((67,), Values(gain=gain)) for gain in _GAINS if setting.first.is_float)

    return recipe


def _of_two(shapes: tuple[Shape, Shape], *values: Values, names: tuple[str, str] = ("src0", "src1")) -> Outline:
    return Outline(dict(zip(names, shapes, strict=True)), values=dict(zip(names, values, strict=True)))


def _binary(
    left: Values | None = None, right: Values | None = None, names: tuple[str, str] = ("src0", "src1")
) -> Recipe:
    outline = partial(_of_two, names=names)

    def recipe(setting: Setting) -> Iterator[Outline]:
        yield from (outline(shapes, left or Values(), right or Values()) for shapes in _SHAPE_PAIRS)
        yield outline(_CROSS, Values(edges), Values(edges))
        yield outline(((1024,), (1024,)), Values(edges), Values(edges))
        if setting.first.is_float:
            yield outline(_CROSS, Values(extremes), Values(extremes))
        if setting.first.is_quantized:
            yield replace(outline(((9, 29), (9, 29)), Values(), Values()), shared=True)
            ends = (Values(zero_point=setting.first.lowest), Values(gain=0.1, zero_point=setting.first.highest))
            yield outline(((9, 29), (29,)), *ends)
            largest = outline(((9, 29), (29,)), Values(scale=_GREATEST_SCALE), Values(scale=_GREATEST_SCALE / 3.7))
            yield replace(largest, may_fuse=False)

    return recipe


def _mul(setting: Setting) -> Iterator[Outline]:
    yield from _binary()(setting)
    values = {"src0": Values(edges)}
    for scale in _MUL_SCALES:
        yield Outline({"src0": (7, 37), "src1": (7, 37)}, {"scale": scale})
        yield Outline({"src0": (15, 1), "src1": (19,)}, {"scale": scale}, values)


def _div(setting: Setting) -> Iterator[Outline]:
    if setting.first.is_float:
        yield from _binary(right=_AWAY_FROM_ZERO)(setting)
        # Exact quotients, which a floor or a cast would show to be one off.
        yield _of_two(((128, 1), (128,)), *[Values(among(*range(1, 129)))] * 2)
    else:
        yield from (_of_two(shapes, Values(), Values(nonzero(spread))) for shapes in _SHAPE_PAIRS)
        yield _of_two(_CROSS, Values(edges), Values(nonzero(edges)))


def _pow(setting: Setting) -> Iterator[Outline]:
    if setting.first.is_float:
        yield from _binary(Values(uniform(0.3, 3)), Values(uniform(-2, 2)))(setting)
    else:
        exponents = Values(uniform(-2, setting.first.bits / 2))
        yield from (_of_two(shapes, Values(nonzero(uniform(-9, 9))), exponents) for shapes in _SHAPE_PAIRS)
        yield _of_two(_CROSS, Values(nonzero(edges)), Values(edges))
        yield _of_two(_CROSS, Values(edges), Values(among(0, 1, 2, 3, 64, 65)))


def _compare(setting: Setting) -> Iterator[Outline]:
    yield from _binary()(setting)
    shapes = {"src0": (7, 37), "src1": (7, 37)}
    yield Outline(shapes, values=dict.fromkeys(shapes, Values(ties)), shared=True)
    if setting.first.is_quantized:
        # Equal on paper, but not in binary.
        tenths = (
            Values(among(0, 3, 6, 9, 21), scale=0.1, zero_point=0),
            Values(among(0, 1, 2, 3, 7), scale=0.3, zero_point=0),
        )
        yield Outline(shapes, values=dict(zip(shapes, tenths, strict=True)))


def _activation(setting: Setting) -> Iterator[Outline]:
    yield from _unary()(setting)
    yield of_src((259,), alpha=0.3)
    yield of_src((259,), alpha=-1.7)
    yield of_src((259,), Values(gain=12))
    yield of_src((259,), Values(gain=0.01))


def _cast(setting: Setting) -> Iterator[Outline]:
    yield from (of_src(shape) for shape in [(), (17,), (2, 1, 3, 2, 5, 3), (2, 1031)])
    yield of_src((67,), Values(edges))
    # Small integers on their own, as large ones widen the tolerance of a float output.
    yield of_src((4, 64), Values(among(*range(100))))
    if setting.first.is_float:
        yield of_src((259,), Values(gain=100))
        yield of_src((67,), Values(extremes))


def _quantize(setting: Setting) -> Iterator[Outline]:
    yield from _unary()(setting)
    yield replace(of_src((7, 37)), shared=True)


def _bitwise(setting: Setting) -> Iterable[Outline]:
    shifts = setting.choices["function"].startswith("shift")
    return _binary(right=Values(among(*range(setting.first.bits + 2))) if shifts else None)(setting)


_TRUTHS = Values(among(0, 0, 0, 0, 1, 2, 128, 255))
_AWAY_FROM_ZERO = Values(reals(lambda rng, size: rng.uniform(0.25, 4, size) * rng.choice([-1, 1], size)))

ORDINARY: dict[tuple[str, ...], Recipe] = {("src",): _unary(), ("src0", "src1"): _binary()}
RECIPES: dict[str, Recipe] = {
    **dict.fromkeys(("logical_and", "logical_or"), _binary(_TRUTHS, _TRUTHS)),
    **dict.fromkeys(("rsqrt", "log"), _unary(_POSITIVE)),
    "bitwise": _bitwise,
    "mul": _mul,
    **dict.fromkeys(("div", "mod"), _div),
    "pow": _pow,
    "prelu": _binary(right=Values(gain=0.2), names=("src", "alpha")),
    "compare": _compare,
    "logical_not": _unary(_TRUTHS),
    "exp": _unary(Values(uniform(-4, 3))),
    **dict.fromkeys(("sin", "cos"), _unary(Values(gain=20))),
    "activation": _activation,
    "cast": _cast,
    "quantize": _quantize,
}
