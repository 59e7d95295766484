"""Tensor descriptions, and a validated call: everything that a launch plan is made from."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from msgspec import Meta, Struct, defstruct, structs

from opmatrix.matrix.attributes import FLOAT32_MAX, Int32
from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_RANK
from opmatrix.validation.views import View

FLOAT32_LEAST_NORMAL = 1.1754944e-38

Shape = Annotated[tuple[Annotated[int, Meta(ge=1, le=MAX_DIMENSION)], ...], Meta(max_length=MAX_RANK)]
_Scale = Annotated[float, Meta(ge=FLOAT32_LEAST_NORMAL, le=FLOAT32_MAX)]
Scale = _Scale | Annotated[tuple[_Scale, ...], Meta(min_length=1)] | None


class Tensor(Struct, frozen=True, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True):
    """A quantized value means `scale * (stored - zero_point)`. `shape` is outermost first.

    The last three fields are facts about a constant's values, for rules to read where `data` is left out.
    """

    dtype: str
    shape: Shape
    scale: Scale = None
    zero_point: Int32 | None = None
    axis: Int32 | None = None
    data: Any = None
    constant: bool = False
    least: float | None = None
    greatest: float | None = None
    channel_sum: Annotated[float, Meta(ge=0)] | None = None

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_static(self) -> bool:
        """False only where the matrix allows symbolic sizes, as `OpenTensor` describes."""
        return self.shape is not None and all(isinstance(size, int) for size in self.shape)

    def __str__(self) -> str:
        sizes = None if self.shape is None else ", ".join("?" if size is None else str(size) for size in self.shape)
        parts = [f"{self.dtype} {'of unknown shape' if sizes is None else f'[{sizes}]'}"]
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

_OpenSize = Annotated[int, Meta(ge=0, le=MAX_DIMENSION)] | Annotated[str, Meta(max_length=256)] | None
_OpenShape = Annotated[tuple[_OpenSize, ...], Meta(max_length=MAX_RANK)] | None
_OpenScale = Annotated[float, Meta(ge=0, le=FLOAT32_MAX)]
_OPEN_FIELDS: list[Any] = [
    ("shape", _OpenShape, None),
    ("scale", _OpenScale | Annotated[tuple[_OpenScale, ...], Meta(min_length=1)] | None, None),
    ("zero_point", Int32 | Annotated[tuple[Int32, ...], Meta(min_length=1)] | None, None),
]
# For operators that take more than ours do. A size may be 0, a symbol or null, the shape may be null, a scale as small
# as files have it, and the zero point a list.
OpenTensor, OpenOutput = (
    defstruct(f"Open{base.__name__}", _OPEN_FIELDS, bases=(base,), module=__name__) for base in (Tensor, Output)
)

# What a model's tensor may be. A size that a run chooses is a symbol, or None; with no sizes it chooses the rank too.
Sizes = tuple[int | str | None, ...] | None
# Those of an array, which may be empty.
ArrayShape = Annotated[tuple[Annotated[int, Meta(ge=0, le=MAX_DIMENSION)], ...], Meta(max_length=MAX_RANK)]
# For schemas and decoding: a Tensor with such sizes.
if TYPE_CHECKING:
    OpenlySized = Tensor
else:
    OpenlySized = OpenTensor


def as_tensor(decoded: Tensor) -> Tensor:
    return Tensor(*structs.astuple(decoded))


class Call(Struct, frozen=True):
    """A supported config without its data, with outputs inferred and defaults filled in. Equal calls share a plan.

    Tensors go by flat names: a variadic operand's are `src.0`, `src.1`, ... Absent ones are left out.
    In a model, `views` place the tensors of a `strided` operator that do not fill their buffers in order.
    One that is fused has `terms`: itself, then its tail, whose last gives `dst`. What they read is among the inputs.
    """

    op: str
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
    attrs: Mapping[str, Any]
    views: tuple[tuple[str, View], ...] = ()
    terms: "tuple[Term, ...]" = ()

    def __hash__(self) -> int:
        return hash(
            (self.op, *self.inputs.values(), *self.outputs.values(), *self.attrs.values(), self.views, self.terms)
        )


class Term(NamedTuple):
    """A part of a fused call. Each of its inputs is a number, or the name of an input or of an earlier result."""

    call: Call
    sources: tuple[str | float, ...]


def result_name(position: int) -> str:
    return f"result{position}"


def flat_items(operands: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each present tensor under its flat name: a variadic operand's are `src.0`, `src.1`, ..."""
    for name, value in operands.items():
        if isinstance(value, (list, tuple)):
            yield from ((f"{name}.{index}", tensor) for index, tensor in enumerate(value))
        elif value is not None:
            yield name, value
