"""What rules may read of a tensor's data."""

import math
from itertools import chain, cycle
from typing import Literal

from opmatrix.matrix.attributes import MAX_LIST_LENGTH
from opmatrix.matrix.bounds import MAX_INTEGER
from opmatrix.validation.errors import ConfigError, converted
from opmatrix.validation.tensor import Tensor

_Value = int | float | bool | Literal["NaN", "Infinity", "-Infinity"]


def stored_values(tensor: Tensor) -> list[int | float]:
    """Flat, from data that may be nested."""
    items = tensor.data if isinstance(tensor.data, list | tuple) else [tensor.data]
    while items and all(isinstance(item, list | tuple) for item in items):
        items = list(chain.from_iterable(items))
    values = [float(value) if isinstance(value, str) else value for value in converted(items, list[_Value], "data")]
    if any(isinstance(value, int) and abs(value) > 2**64 for value in values):
        raise ConfigError("data", "has an integer of over 64 bits")
    if tensor.is_static and len(values) != tensor.size:
        raise ConfigError("data", f"has {len(values)} values, but the shape {list(tensor.shape)} holds {tensor.size}")
    return values


def whole_values(values: list[int | float]) -> tuple[int, ...] | None:
    """For `.values`, which holds a short list of the rule language's integers."""
    if len(values) > MAX_LIST_LENGTH or not all(isinstance(value, int) for value in values):
        return None
    return tuple(min(max(int(value), -MAX_INTEGER), MAX_INTEGER) for value in values)


def value_facts(tensor: Tensor, values: list[int | float]) -> dict[str, float]:
    """By the name of each field that the values decide."""
    if not values:
        return {"channel_sum": 0.0}
    if any(map(math.isnan, values)):
        return dict.fromkeys(("least", "greatest", "channel_sum"), math.nan)
    facts = {"least": float(min(values)), "greatest": float(max(values))}
    return facts | ({"channel_sum": max(_channel_sums(tensor, values))} if tensor.is_static else {})


def _channel_sums(tensor: Tensor, values: list[int | float]) -> list[float]:
    shape, axis = tensor.shape or (1,), tensor.axis or 0
    if not -len(shape) <= axis < len(shape):
        raise ConfigError("axis", f"{axis} is no axis of the shape {list(tensor.shape)}")
    run, sums = math.prod(shape[axis:][1:]), [0.0] * shape[axis]
    zero_points = tensor.zero_point if isinstance(tensor.zero_point, tuple) else (tensor.zero_point or 0,)
    for start, channel in zip(range(0, len(values), run), cycle(range(len(sums))), strict=False):
        zero = zero_points[channel % len(zero_points)]
        sums[channel] += sum([abs(value - zero) for value in values[start : start + run]])
    return sums
