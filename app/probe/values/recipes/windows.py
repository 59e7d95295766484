"""Cases for pooling and resizing."""

from collections.abc import Iterator

from opmatrix.probe.values.patterns import Values, any_bits, near_limit, non_finite, uniform
from opmatrix.probe.values.recipes.outline import Outline, Recipe, Setting, of_src


def _pool2d(setting: Setting) -> Iterator[Outline]:
    yield of_src((1, 1, 1, 1), window=(1, 1))
    yield of_src((2, 7, 9, 17), window=(2, 2), stride=(2, 2))
    for exclude in (True, False):
        # Some windows hold only padding.
        yield of_src((1, 3, 2, 3), window=(2, 2), padding=(3, 0, 1, 4), exclude_padding=exclude)
        # Padding that counted would be the maximum.
        negative = Values(uniform(-5, -1))
        yield of_src((1, 5, 6, 16), negative, window=(3, 3), padding=(1, 1, 1, 1), exclude_padding=exclude)
        yield of_src((2, 13, 19, 32), window=(3, 2), stride=(2, 3), padding=(0, 2, 1, 0), exclude_padding=exclude)
    yield of_src((1, 9, 9, 16), Values(non_finite), window=(3, 3), stride=(1, 2))
    yield of_src((2, 7, 7, 48), window=(7, 7))
    yield of_src((1, 37, 41, 5), window=(37, 41))
    if setting.first.is_float:
        for values in (Values(near_limit), *(Values(gain=gain) for gain in setting.far_gains)):
            yield of_src((1, 9, 9, 16), values, window=(5, 3), stride=(1, 2))


def _resize(setting: Setting) -> Iterator[Outline]:
    values = Values(any_bits) if setting.choices["method"] == "nearest" else Values()
    yield of_src((1, 1, 1, 1), values, size=(3, 2))
    yield of_src((2, 5, 4, 3), values, size=(1, 1))
    yield of_src((1, 3, 5, 17), values, size=(3, 5))
    # Ratios whose positions fall on whole and half pixels, where inexact arithmetic picks the wrong side.
    yield of_src((1, 14, 6, 2), values, size=(21, 20))
    yield of_src((1, 8, 22, 1), values, size=(15, 33))
    yield of_src((2, 4, 7, 32), values, size=(8, 14))
    yield of_src((1, 23, 18, 16), values, size=(7, 9))
    # Far along an axis, F32 has too few digits left for the fraction of a position.
    yield of_src((1, 1, 1999, 1), values, size=(2, 3001))


RECIPES: dict[str, Recipe] = {"pool2d": _pool2d, "resize": _resize}
