"""What a recipe is told, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any

from opmatrix.matrix.dtypes import DataType
from opmatrix.probe.values.patterns import Values, greatest

Shape = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Setting:
    """A row's types, absent tensors left out, and one value for each choice attribute but the fused activation."""

    types: Mapping[str, DataType]
    choices: Mapping[str, str]

    @property
    def far_gains(self) -> tuple[float, ...]:
        """Gains that take floats near either end of their type's range, where their squares leave it."""
        return (greatest(self.first) / 100, 1000 / greatest(self.first)) if self.first.is_float else ()

    @property
    def first(self) -> DataType:
        return next(iter(self.types.values()))


@dataclass(frozen=True, slots=True)
class Outline:
    """One case, short of its types and choices. Images and filters are given as in NHWC, whatever the layout.

    An optional tensor without a shape is absent. A quantized output is fitted to the results, unless `output_scale`
    fixes it. With `shared`, all tensors of one type have one quantization. One that `may_fuse` is also run with a
    fused activation.
    """

    shapes: Mapping[str, Shape | list[Shape]]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    values: Mapping[str, Values] = field(default_factory=dict)
    output_scale: float | None = None
    shared: bool = False
    may_fuse: bool = True

    @property
    def most_elements(self) -> int:
        return max(
            prod(shape) for each in self.shapes.values() for shape in (each if isinstance(each, list) else [each])
        )


Recipe = Callable[[Setting], Iterable[Outline]]


def of_src(shape: Shape, values: Values | None = None, /, **attrs: Any) -> Outline:
    return Outline({"src": shape}, attrs, {"src": values or Values()})
