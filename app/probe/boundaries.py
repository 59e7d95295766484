"""Finds the exact value of a knob at which an answer changes."""

import math
from collections.abc import Callable
from typing import Any

from opmatrix.probe.knobs import Config, Knob
from opmatrix.probe.space import Space

# Floats are searched on the numbers of three digits, which a person would have written.
_PER_DECADE = 900
_LEAST_EXPONENT = -38


def boundary(
    space: Space, config: Config, knob: Knob, good: Any, is_bad: Callable[[Config], bool], step: int = 1
) -> tuple[Any, Any]:
    """The last value that is not bad and the first that is, on the way from `good` to the config's own, bad one.

    It gallops before it bisects: bad cases may be the slow ones, and the nearest of several boundaries is wanted.
    Of integers, it tries the multiples of `step`.
    """
    bad = space.value_of(config, knob)
    number: Callable[[int], Any] = _float_at if isinstance(bad, float) else step.__mul__
    near, far = (_position_of(each) if isinstance(bad, float) else each // step for each in (good, bad))
    sign, stride = (1 if far > near else -1), 1
    while abs(far - near) > 1:
        position = near + sign * min(stride, abs(far - near) // 2)
        case = space.changed(config, knob, number(position))
        if case is not None and is_bad(case):
            far, bad = position, number(position)
        else:
            near, good, stride = position, good if case is None else number(position), stride * 4
    return good, bad


def _position_of(value: float) -> int:
    if abs(value) < 10.0**_LEAST_EXPONENT:
        return 0
    digits, exponent = f"{abs(value):.2e}".split("e")
    position = (int(exponent) - _LEAST_EXPONENT) * _PER_DECADE + int(digits.replace(".", "")) - 99
    return position if value > 0 else -position


def _float_at(position: int) -> float:
    decade, step = divmod(abs(position) - 1, _PER_DECADE)
    return math.copysign(float(f"{100 + step}e{decade + _LEAST_EXPONENT - 2}"), position) if position else 0.0
