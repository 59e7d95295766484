"""Cases for convolutions and matrix products."""

from collections.abc import Iterator
from dataclasses import replace
from math import frexp, inf, nan, prod, sqrt
from typing import Any

from opmatrix.probe.values.patterns import Values, among, greatest, high, non_finite, spread, uniform
from opmatrix.probe.values.recipes.outline import Outline, Recipe, Setting, Shape

_SAME = (1, 1, 1, 1)
_NON_FINITE = Values(non_finite)
# As far from the zero point as values get: their sums of products pass 2**24, and 2**31 with 16-bit activations.
_LARGEST = Values(high, zero_point=-128)


def _weighted(
    setting: Setting, src: Shape, weights: Shape, values: Values | None = None, *, bias: bool = True, **attrs: Any
) -> Outline:
    """Weights shrink with the depth of the sum, so that results lie where the fused activations bend."""
    filters = weights[-1] if len(weights) == 3 else weights[0]
    values, depth = values or Values(), prod(weights) // filters
    pattern, gain = (high, 0.02 / depth) if values.pattern is high else (spread, 0.3 / sqrt(depth))
    drawn = {"src": values, "weights": Values(pattern, gain, zero_point=values.zero_point)}
    if setting.first.is_quantized and "bias" in setting.types:
        # A stored bias counts products of one step of src and one step of weights.
        reach = min(2 ** (setting.first.bits + 2) / gain, setting.types["bias"].highest / 4)
        drawn["bias"] = Values(uniform(-reach, reach))
    return Outline({"src": src, "weights": weights} | ({"bias": (filters,)} if bias else {}), attrs, drawn)


def _overflowing(setting: Setting, *outlines: Outline) -> Iterator[Outline]:
    """The same with sums that leave a float type's range on the way. Many come back into it."""
    for outline in outlines if setting.first.is_float else ():
        first, second, *_ = outline.shapes
        values = {first: Values(among(-1, 0, 0, 1), gain=2.0 ** frexp(greatest(setting.first))[1] / 4)}
        yield replace(outline, values=values | {second: Values(among(-3, -1, 0, 1, 3))})


def _conv2d(setting: Setting) -> Iterator[Outline]:
    yield _weighted(setting, (1, 1, 1, 1), (1, 1, 1, 1))
    yield _weighted(setting, (1, 2, 3, 2), (3, 2, 2, 2), padding=(3, 0, 1, 4))
    yield _weighted(setting, (2, 9, 11, 3), (7, 3, 3, 3), stride=(2, 2), padding=_SAME)
    yield _weighted(setting, (1, 7, 8, 17), (33, 2, 3, 17), bias=False, dilation=(3, 2), padding=(2, 1, 0, 3))
    yield _weighted(setting, (2, 7, 6, 15), (6, 3, 2, 5), groups=3, stride=(1, 3), padding=(0, 1, 1, 0))
    yield _weighted(setting, (1, 6, 7, 32), (48, 3, 3, 16), groups=2, padding=_SAME)
    yield _weighted(setting, (1, 5, 5, 8), (16, 3, 3, 1), groups=8, bias=False, padding=_SAME)
    yield _weighted(setting, (1, 9, 9, 16), (8, 3, 3, 16), _NON_FINITE, padding=_SAME)
    yield _weighted(setting, (1, 9, 9, 5), (3, 2, 2, 5), _NON_FINITE, stride=(2, 1))
    yield _weighted(setting, (1, 4, 4, 160), (5, 3, 3, 160), _LARGEST, padding=_SAME)
    yield _weighted(setting, (2, 9, 8, 144), (72, 1, 1, 144), bias=False)
    yield _weighted(setting, (1, 13, 11, 64), (16, 1, 1, 64), stride=(2, 2))
    yield _weighted(setting, (2, 13, 11, 48), (131, 3, 3, 48), padding=_SAME)
    yield _weighted(setting, (1, 18, 17, 16), (264, 1, 1, 16), activation="relu")
    yield from _overflowing(
        setting,
        _weighted(setting, (2, 9, 11, 3), (7, 3, 3, 3), bias=False, stride=(2, 2), padding=_SAME),
        _weighted(setting, (1, 7, 6, 10), (6, 3, 2, 5), bias=False, groups=2, dilation=(1, 2), padding=_SAME),
    )
    # More tiles than a large GPU has compute units.
    channels = 32 // setting.first.size
    yield _weighted(setting, (1, 89, 93, channels), (61, 3, 3, channels), padding=_SAME, activation="relu6")


def _depthwise_conv2d(setting: Setting) -> Iterator[Outline]:
    yield _weighted(setting, (1, 1, 1, 1), (1, 1, 1))
    yield _weighted(setting, (1, 2, 3, 2), (2, 2, 2), padding=(3, 0, 1, 4))
    yield _weighted(setting, (2, 7, 9, 17), (3, 3, 17), padding=_SAME)
    yield _weighted(setting, (1, 8, 7, 3), (2, 3, 9), bias=False, depth_multiplier=3, dilation=(3, 2), stride=(1, 2))
    yield _weighted(setting, (1, 6, 5, 16), (3, 3, 32), depth_multiplier=2, padding=(0, 2, 1, 0))
    yield _weighted(setting, (1, 11, 10, 7), (3, 3, 7), bias=False, stride=(2, 2), padding=_SAME)
    yield _weighted(setting, (1, 9, 8, 16), (3, 3, 16), dilation=(2, 2), stride=(1, 2))
    yield _weighted(setting, (1, 9, 9, 16), (3, 3, 16), _NON_FINITE, padding=_SAME)
    yield _weighted(setting, (1, 30, 29, 4), (29, 28, 4), _LARGEST, padding=_SAME)
    yield _weighted(setting, (1, 11, 13, 32), (5, 5, 32), bias=False, dilation=(1, 2), padding=(2, 2, 4, 4))
    yield _weighted(setting, (2, 9, 14, 8), (7, 7, 8), padding=(3, 3, 3, 3))
    yield _weighted(setting, (1, 12, 21, 12), (5, 5, 12), stride=(2, 2), padding=(1, 2, 1, 2))
    yield _weighted(setting, (2, 15, 19, 48), (3, 3, 48), stride=(2, 2), padding=(0, 1, 0, 1))
    yield _weighted(setting, (1, 13, 11, 24), (3, 3, 24), padding=_SAME)
    yield _weighted(setting, (1, 19, 9, 36), (3, 3, 36), dilation=(3, 5), padding=(3, 2, 1, 4))
    yield from _overflowing(setting, _weighted(setting, (2, 7, 9, 8), (3, 3, 8), bias=False, padding=_SAME))


def _transpose_conv2d(setting: Setting) -> Iterator[Outline]:
    yield _weighted(setting, (1, 1, 1, 1), (1, 1, 1, 1))
    # A stride past the filter's size leaves outputs that hold the bias alone.
    yield _weighted(setting, (1, 3, 2, 3), (5, 2, 1, 3), stride=(3, 4))
    yield _weighted(setting, (2, 5, 7, 17), (7, 3, 2, 17), bias=False, stride=(2, 3), padding=(1, 0, 0, 2))
    yield _weighted(setting, (1, 7, 6, 16), (33, 3, 3, 16), padding=(3, 1, 1, 4))
    yield _weighted(setting, (1, 7, 7, 16), (4, 3, 3, 16), _NON_FINITE, stride=(2, 2))
    yield _weighted(setting, (1, 4, 4, 160), (5, 3, 3, 160), _LARGEST, padding=_SAME)
    yield _weighted(setting, (2, 7, 6, 48), (72, 4, 4, 48), stride=(2, 2), padding=_SAME)
    yield from _overflowing(setting, _weighted(setting, (1, 4, 5, 5), (7, 3, 4, 5), bias=False, stride=(2, 2)))


# Rows, depth and columns.
_MATRIX_SIZES = [
    (1, 1, 1),
    (3, 17, 7),
    (1, 300, 37),
    (1, 256, 48),
    (33, 65, 1),
    (64, 128, 32),
    (131, 144, 136),
    (67, 131, 129),
    (150, 200, 264),
]


def _fully_connected(setting: Setting) -> Iterator[Outline]:
    for rows, depth, columns in _MATRIX_SIZES:
        yield _weighted(setting, (rows, depth), (columns, depth), bias=columns not in (7, 32))
    yield _weighted(setting, (19, 23), (5, 23), _NON_FINITE)
    yield _weighted(setting, (5, 4112), (9, 4112), _LARGEST)
    yield from _overflowing(setting, _weighted(setting, (19, 23), (37, 23), bias=False))


def _matmul(setting: Setting) -> Iterator[Outline]:
    def outline(left: Shape, right: Shape, transposed: tuple[bool, bool], values: Values) -> Outline:
        shapes = {
            f"src{n}": (*shape[:-2], shape[-1], shape[-2]) if transposed[n] else shape
            for n, shape in enumerate((left, right))
        }
        attrs = {"transpose0": transposed[0], "transpose1": transposed[1]}
        return Outline(shapes, attrs, dict.fromkeys(shapes, values))

    for transposed in [(False, False), (False, True), (True, False), (True, True)]:
        for rows, depth, columns in _MATRIX_SIZES:
            yield outline((rows, depth), (depth, columns), transposed, Values())
        yield outline((3, 5, 32), (3, 32, 16), transposed, Values())
        yield outline((2, 1, 3, 1, 5, 7), (2, 1, 3, 7, 3), transposed, Values())
        yield outline((4, 9, 19), (19, 17), transposed, Values())
    yield outline((19, 23), (23, 21), (False, False), _NON_FINITE)
    yield outline((5, 4112), (4112, 9), (False, True), replace(_LARGEST, gain=0.1))
    yield from _overflowing(setting, outline((2, 19, 16), (2, 16, 72), (False, False), Values()))


def _attention(setting: Setting) -> Iterator[Outline]:
    def outline(query: Shape, value: Shape, mask: Shape | None = None, hidden: float = -inf, **attrs: Any) -> Outline:
        shapes = {"query": query, "key": (*value[:3], query[3]), "value": value}
        values = dict.fromkeys(("query", "key"), Values(uniform(-2, 2))) | {"mask": Values(among(0, -1.5, hidden))}
        return Outline(shapes | ({} if mask is None else {"mask": mask}), attrs, values)

    yield outline((1, 1, 1, 1), (1, 1, 1, 1))
    # With so few keys, some queries see none.
    yield outline((2, 2, 9, 3), (2, 1, 2, 5), (9, 2), scale=-0.7)
    if setting.choices["if_masked"] == "nan":
        return
    yield outline((2, 3, 17, 32), (2, 3, 33, 32), (2, 1, 1, 33), -greatest(setting.first))
    yield outline((1, 6, 1, 64), (1, 2, 300, 64), (1, 6, 1, 300))
    # So many keys that tensor cores take them in parts, of which the first queries see only one.
    yield outline((1, 2, 3, 16), (1, 1, 770, 16), (3, 770))
    yield outline((1, 1, 70, 16), (1, 1, 400, 72), causal=True, past=160)
    yield outline((1, 2, 131, 64), (1, 2, 131, 64), causal=True)
    yield outline((2, 4, 70, 80), (2, 2, 139, 128), (2, 1, 70, 139), causal=True, past=69)
    yield outline((1, 1, 67, 40), (1, 1, 65, 23), (67, 1), -9.0, scale=1.0)
    yield outline((1, 2, 5, 136), (1, 2, 37, 150))
    small = outline((1, 2, 19, 16), (1, 2, 21, 24))
    yield replace(small, values={**small.values, "value": _NON_FINITE})
    yield replace(small, values={**small.values, "query": Values(among(*[1, -1] * 20, nan))})
    far = Values(among(-1, 0, 1), gain=2.0 ** frexp(greatest(setting.first))[1] / 4)
    yield replace(small, attrs={"scale": 1.0}, values={"query": far, "key": Values(among(-3, -1, 0, 1, 3))})
    yield replace(small, values={"query": Values(among(0)), "value": far})


RECIPES: dict[str, Recipe] = {
    "conv2d": _conv2d,
    "depthwise_conv2d": _depthwise_conv2d,
    "transpose_conv2d": _transpose_conv2d,
    "fully_connected": _fully_connected,
    "matmul": _matmul,
    "attention": _attention,
}
