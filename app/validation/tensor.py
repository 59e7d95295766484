"""Tensor descriptions, and a validated call: everything that a launch plan is made from."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Annotated, Any

from msgspec import Meta, Struct

from opmatrix.matrix.attributes import FLOAT32_MAX, Int32
from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_RANK

FLOAT32_LEAST_NORMAL = 1.1754944e-38

Shape = Annotated[tuple[Annotated[int, Meta(ge=1, le=MAX_DIMENSION)], ...], Meta(max_length=MAX_RANK)]
_Scale = Annotated[float, Meta(ge=FLOAT32_LEAST_NORMAL, le=FLOAT32_MAX)]
Scale = _Scale | Annotated[tuple[_Scale, ...], Meta(min_length=1)] | None


class Tensor(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A quantized value means `scale * (stored - zero_point)`. `shape` is outermost first."""

    dtype: str
    shape: Shape
    scale: Scale = None
    zero_point: Int32 | None = None
    axis: Int32 | None = None
    data: Any = None

    @property
    def size(self) -> int:
        return prod(self.shape)

    def __str__(self) -> str:
        parts = [f"{self.dtype} {list(self.shape)}"]
        if isinstance(self.scale, tuple):
            parts.append(f"{len(self.scale)} scales on axis {self.axis}")
        elif self.scale:
            parts.append(f"scale {self.scale:g}")
        return ", ".join(parts + [f"zero point {self.zero_point}"] * bool(self.zero_point))


class Output(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a config states of an output; the rest is inferred."""

    dtype: str | None = None
    shape: Shape | None = None
    scale: Scale = None
    zero_point: Int32 | None = None
    axis: Int32 | None = None


UNSTATED = Output()


class Call(Struct, frozen=True):
    """A supported config without its data, with outputs inferred and defaults filled in. Equal calls share a plan.

    Tensors go by flat names: a variadic operand's are `src.0`, `src.1`, ... Absent ones are left out.
    """

    op: str
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
    attrs: Mapping[str, Any]

    def __hash__(self) -> int:
        return hash((self.op, *self.inputs.values(), *self.outputs.values(), *self.attrs.values()))


def flat_items(operands: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each present tensor under its flat name: a variadic operand's are `src.0`, `src.1`, ..."""
    for name, value in operands.items():
        if isinstance(value, list | tuple):
            yield from ((f"{name}.{index}", tensor) for index, tensor in enumerate(value))
        elif value is not None:
            yield name, value
