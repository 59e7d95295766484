"""What every generated Python module starts with. It needs only the standard library."""

import functools as _functools
import math as _math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

Shape = tuple[int, ...]
Scale = float | tuple[float, ...] | None
Types = tuple[str | None, ...]
# What a config states of a shape. In a module with symbolic sizes, each may be a string or None, and so may the whole.
Sizes = Shape


class Tensor(NamedTuple):
    """A tensor's description. `shape` is outermost first; `data` is what rules read as `.values`.

    `scale` is a tuple, with an `axis`, for per-channel types, and `zero_point` may be where rules read `.zero_points`.
    The last three fields are facts about a constant's values, or None where they are not known.
    """

    dtype: str
    shape: Sizes
    scale: Scale = None
    zero_point: Any = None
    axis: int | None = None
    data: Shape | None = None
    constant: bool = False
    least: float | None = None
    greatest: float | None = None
    channel_sum: float | None = None


class Output(NamedTuple):
    """What is stated of an output; the rest is inferred."""

    dtype: str | None = None
    shape: Sizes | None = None
    scale: Scale = None
    zero_point: Any = None
    axis: int | None = None


class Failure(NamedTuple):
    """A broken rule, or a warning. `field` is its place in a config.

    `outcome` is the one that the rule states, if any, or "undecided" in a warning that the config leaves it open.
    """

    rule: str
    message: str
    field: str
    outcome: str = ""


class Result(NamedTuple):
    """The config is supported when `failures` is empty; only then are `warnings` and `outputs` filled in."""

    failures: list[Failure]
    warnings: list[Failure]
    outputs: dict[str, Any]


_T = TypeVar("_T")
_Failures = list[Failure]
_Shapes = tuple[Shape, ...]
_UNSTATED = Output()
_UNDEFINED = (LookupError, ArithmeticError, ValueError)
_LONGEST_RANGE = 4096
_TYPES_KEPT = 64
_MOST_SHOWN = 32
_MAX_INTEGER = 2**63 - 1

# Operands and attributes may bear the names of built-ins, so generated code calls these instead.
_abs, _all, _any, _len, _max, _min, _sum = abs, all, any, len, max, min, sum
_isinstance, _size, _Tuple, _zip = isinstance, _math.prod, tuple, zip
# Makes a named tuple in half the time of its own constructor.
_new = tuple.__new__


def _tuple(items: Iterable[_T]) -> tuple[_T, ...]:
    return tuple(items)


def _range(limit: int) -> Shape:
    if limit > _LONGEST_RANGE:
        raise ValueError(limit)
    return tuple(range(limit))


def _to_float(value: int) -> float:
    return float(value)


def _checked(value: int) -> int:
    # A symbolic size is no int, and stays unknown.
    if isinstance(value, int) and not -_MAX_INTEGER <= value <= _MAX_INTEGER:
        raise OverflowError
    return value


def _checked_sum(items: Shape) -> int:
    total = 0
    for item in items:
        total = _checked(total + item)
    return total


def _checked_power(base: int, exponent: int) -> int:
    if exponent < 0 or (exponent > 63 and abs(base) > 1):
        raise OverflowError
    return _checked(int(base) ** int(exponent))


def _checked_shift(value: int, count: int) -> int:
    return _checked(int(value) << min(count, 64))


def _checked_and(left: int, right: int) -> int:
    return _checked(int(left) & int(right))


def _checked_real_power(base: float, exponent: int) -> float:
    """By squaring, which rounds alike in every language."""
    power = 1.0
    for bit in reversed(f"{abs(int(exponent)):b}"):
        power, base = power * base if bit == "1" else power, base * base
    return 1.0 / power if exponent < 0 else power


def _product(items: Shape) -> int:
    return _checked(_math.prod(items))


def _count(items: Shape, value: int) -> int:
    return items.count(value)


def _index(items: Shape, value: int) -> int:
    return items.index(value)


def _distinct(items: Shape) -> bool:
    return len(set(items)) == len(items)


def _broadcastable(left: Shape, right: Shape) -> bool:
    back = len(left) if len(left) < len(right) else len(right)
    while back and (left[-back] == right[-back] or left[-back] == 1 or right[-back] == 1):
        back -= 1
    return not back


def _broadcast(left: Shape, right: Shape) -> Shape:
    if len(left) < len(right):
        left, right = right, left
    extra = len(left) - len(right)
    return left if left[extra:] == right else left[:extra] + tuple(map(max, left[extra:], right))


def _replace(items: Shape, position: int, value: int) -> Shape:
    changed = list(items)
    changed[position] = value
    return tuple(changed)


def _remove(items: Shape, position: int) -> Shape:
    changed = list(items)
    del changed[position]
    return tuple(changed)


def _insert(items: Shape, position: int, value: int) -> Shape:
    if not 0 <= position <= len(items):
        raise IndexError(position)
    return (*items[:position], value, *items[position:])


def _slice_length(size: int, start: int, stop: int, step: int) -> int:
    return len(range(*slice(start, stop, step).indices(size)))


def _given(value: _T | None) -> _T:
    if value is None:
        raise LookupError
    return value


def _lenient(condition: Callable[[], object], otherwise: bool, is_reached: bool) -> bool:
    try:
        return bool(condition())
    except _UNDEFINED:
        if is_reached:
            raise
        return otherwise


def _trimmed_rank(shape: Shape) -> int:
    ones = next((axis for axis, size in enumerate(shape[:-1]) if size != 1), len(shape))
    return max(len(shape) - ones, 1)


def _scales(tensor: Tensor) -> tuple[float, ...]:
    scale = tensor.scale
    return () if scale is None else scale if isinstance(scale, tuple) else (scale,)


def _scale(tensor: Tensor) -> float:
    return (_scales(tensor) or (0.0,))[0]


def _zero_points(tensor: Tensor) -> tuple[int, ...]:
    return tensor.zero_point if isinstance(tensor.zero_point, tuple) else (tensor.zero_point or 0,)


def _axis(tensor: Tensor, shape: Shape) -> int:
    axis = tensor.axis or 0
    return axis + len(shape) if axis < 0 else axis


def _same_quantization(left: Tensor, right: Tensor) -> bool:
    return _scales(left) == _scales(right) and _zero_points(left) == _zero_points(right)


def _show(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_show, value[:_MOST_SHOWN]))}{', ...' * (len(value) > _MOST_SHOWN)}]"
    if isinstance(value, bool):
        return "true" if value else "false"
    return f"{value:.9g}" if isinstance(value, float) else "?" if value is None else str(value)


def _broken(
    rule: str, sentence: str, field: str, *seen: tuple[str, object], outcome: str = "", advice: str = ""
) -> Failure:
    values = ", ".join([f"{label} is {_show(value)}" for label, value in seen])
    return Failure(rule, f"{sentence}; {values}.{advice}" if values else f"{sentence}.{advice}", field, outcome)


def _stated_shapes(stated: Sequence[Output], inferred: tuple[Shape, ...]) -> tuple[Shape, ...] | None:
    """The shapes of a list of outputs, with the inferred one wherever none is stated."""
    filled = (*inferred, *[()] * len(stated))
    return tuple(filled[at] if each.shape is None else each.shape for at, each in enumerate(stated)) or None


def _common_type(tensors: Iterable[Tensor | Output]) -> str | None:
    """The type that a list of tensors states. Differing ones are joined by "/", which no row holds."""
    return "/".join(dict.fromkeys(tensor.dtype for tensor in tensors if tensor.dtype is not None)) or None


def _is_one_type(stated: str | None) -> bool:
    return stated is not None and stated != "" and "/" not in stated


def _complete(stated: Output, dtype: str, shape: Shape, source: Tensor | None = None, axis: int = -1) -> Tensor:
    """An output, which takes the quantization of `source` if it states none. Per-channel scales need `axis`."""
    if stated.scale is None and source is not None and source.dtype == dtype:
        zero_point = source.zero_point if stated.zero_point is None else stated.zero_point
        if not isinstance(source.scale, tuple):
            return Tensor(dtype, shape, source.scale, zero_point)
        if axis >= 0 and stated.axis in (None, axis, axis - len(shape or ())):
            return Tensor(dtype, shape, source.scale, zero_point or stated.zero_point, axis)
    return Tensor(dtype, shape, stated.scale, stated.zero_point, stated.axis)


class _Rows:
    """An operator's type rows on one target.

    `rows` gives the capabilities that each needs, and `elsewhere` the other target that has a row which this one
    lacks. `matches` remembers all that `find` has found. Refused types are countless, so only the latest are kept.
    """

    def __init__(
        self,
        operator: str,
        target: str,
        columns: Sequence[str],
        omittable: Collection[str],
        rows: Mapping[Types, tuple[str, ...]],
        elsewhere: Mapping[Types, str],
    ) -> None:
        self.operator, self.target, self.columns, self.rows, self.elsewhere = operator, target, columns, rows, elsewhere
        self.omittable = omittable
        self.matches: dict[Types, Types] = {}
        self.find = _functools.lru_cache(_TYPES_KEPT)(self._find)
        self.refusal = _functools.lru_cache(_TYPES_KEPT)(self._refusal)

    def _find(self, types: Types) -> Types | None:
        """The row for a config's types, which hold None for an absent tensor and for an output's unstated type.

        An optional output that is wanted in any type has "".
        """
        fitting = list(self.rows)
        for column, dtype in enumerate(types):
            if dtype == "":
                fitting = [row for row in fitting if row[column]]
            elif dtype is not None or self.columns[column] not in self.omittable:
                fitting = [row for row in fitting if row[column] == dtype]
        if not fitting:
            return None
        # Where several rows match, an output takes its first input's type if it can.
        return self.matches.setdefault(types, next((row for row in fitting if row[-1:] == row[:1]), fitting[0]))

    def _refusal(self, types: Types) -> Failure:
        stated = [column for column, dtype in enumerate(types) if dtype]

        def agreement(row: Types) -> int:
            return len([column for column in stated if row[column] == types[column]])

        message = f"{self.operator} does not take {self.spelled(types)} in {self.target}"
        nearest = max(self.rows, key=agreement, default=())
        if where := next((where for row, where in self.elsewhere.items() if agreement(row) == len(stated)), None):
            message += f"; it does {where}"
        if nearest and agreement(nearest):
            message += f". The nearest row is {self.spelled(nearest)}"
        return Failure("types", f"{message}.", "")

    def odd_type(self, column: str, tensors: Iterable[Tensor | Output]) -> str | None:
        """What stands for a list whose types may differ: one of them that no row has, or else the first."""
        at, types = self.columns.index(column), [tensor.dtype for tensor in tensors if tensor.dtype]
        taken = {row[at] for row in self.rows}
        return next((dtype for dtype in types if dtype not in taken), types[0] if types else None)

    def lacking(self, row: Types, capabilities: Collection[str]) -> list[Failure]:
        needed = f"{self.operator} takes {self.spelled(row)} in {self.target} only on a device with"
        missing = [name for name in self.rows[row] if name not in capabilities]
        return [Failure("capabilities", f"{needed} {', '.join(missing)}.", "capabilities")] if missing else []

    def spelled(self, types: Types) -> str:
        return ", ".join(f"{name}={dtype}" for name, dtype in zip(self.columns, types, strict=True) if dtype)
