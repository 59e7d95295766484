"""Values, and the operations between them. An operation is a config whose tensors have an identity."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, wraps
from itertools import zip_longest
from math import prod
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.matrix.model import Kind, Operator, Trait
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.tensor import Call, Tensor, flat_items
from opmatrix.validation.validator import EXECUTED_TARGET, builtin_validator
from opmatrix.validation.views import View

# Not an operator: the output is the input's bytes under another description.
ALIAS = "alias"
EMPTY = "an empty tensor"
FLOATS = ("F32", "F16", "BFLOAT16")
NARROW_INTEGERS = ("U8", "S8", "U16", "S16")
_PLAIN_TYPES = {dtype.storage: name for name, dtype in STANDARD_TYPES.items() if not dtype.is_quantized}
_STORED_TYPES = {name: _PLAIN_TYPES.get(dtype.storage, dtype.storage) for name, dtype in STANDARD_TYPES.items()}
_MOST_REMEMBERED = 1024
_Answer = TypeVar("_Answer")
_encode = msgspec.msgpack.Encoder(enc_hook=repr).encode


class Value(msgspec.Struct, frozen=True, gc=False):
    """Values with one `id` are views of the same bytes. A `constant` one can be computed on the host."""

    id: int
    tensor: Tensor
    constant: bool = False

    @property
    def dtype(self) -> str:
        return self.tensor.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tensor.shape

    @property
    def rank(self) -> int:
        return len(self.tensor.shape)

    def described(self, tensor: Tensor) -> "Value":
        return Value(self.id, tensor, self.constant)

    def viewed(self, shape: Sequence[int]) -> "Value":
        if (shape := tuple(shape)) == (own := self.tensor.shape):
            return self
        if prod(shape) != prod(own) or (shape and min(shape) < 0):
            raise ValueError(f"the shape {list(own)} cannot become {list(shape)}")
        return Value(self.id, replace(self.tensor, shape=shape), self.constant)

    def stored(self) -> "Value":
        """The stored values, without their quantization."""
        dtype = _STORED_TYPES.get(self.tensor.dtype)
        return self.described(Tensor(dtype, self.tensor.shape)) if dtype else self


# Never changed, but not frozen: that would make each of a model's thousands take three times as long to make.
@dataclass(slots=True, eq=False)
class Operation:
    """Operands are in the matrix's order, None where absent. `node` is the position of the node that it stands for.

    The last passes give it `views`, and make it stand for the `fused` operations, whose tail reads the `extras`.
    """

    op: str
    inputs: tuple[Value | None, ...]
    outputs: tuple[Value, ...]
    attrs: Mapping[str, Any]
    node: int
    views: tuple[tuple[str, View], ...] = ()
    fused: "tuple[Operation, ...]" = ()
    extras: tuple[Value, ...] = ()
    operands: list[Value] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.operands = [*filter(None, self.inputs), *self.extras]

    def replaced(
        self,
        inputs: tuple[Value | None, ...] | None = None,
        outputs: tuple[Value, ...] | None = None,
        attrs: Mapping[str, Any] | None = None,
        views: tuple[tuple[str, View], ...] | None = None,
    ) -> "Operation":
        """As `dataclasses.replace`, in a third of its time."""
        return Operation(
            self.op,
            self.inputs if inputs is None else inputs,
            self.outputs if outputs is None else outputs,
            self.attrs if attrs is None else attrs,
            self.node,
            self.views if views is None else views,
            self.fused,
            self.extras,
        )

    @property
    def src(self) -> Value:
        return self.operands[0]

    @property
    def dst(self) -> Value:
        return self.outputs[0]

    @property
    def operator(self) -> Operator:
        return _operator(self.op)

    def is_a(self, *words: Kind | Trait) -> bool:
        """Whether the matrix gives its operator one of these kinds or traits."""
        return not _words(self.op).isdisjoint(words)

    @property
    def has_weights(self) -> bool:
        return _has_weights(self.op)

    @property
    def numeric_operands(self) -> list[Value]:
        """All but those that are only true or false to it, which no row gives another type than U8."""
        types = [] if self.operator.inputs[0].variadic else fixed_types(self.op)
        return [value for value, dtype in zip_longest(self.inputs, types) if value and dtype != "U8"]

    def named_inputs(self) -> dict[str, Value]:
        """Under the flat names that a call gives them."""
        names = _flat_names(self.op, "inputs", len(self.inputs))
        return {names[at]: value for at, value in enumerate(self.inputs[: len(names)]) if value}

    def named_outputs(self) -> dict[str, Value]:
        return {name: self.outputs[at] for at, name in enumerate(_flat_names(self.op, "outputs", len(self.outputs)))}

    def config(self, target: str | None = None) -> dict[str, Any]:
        operator = self.operator
        inputs, outputs = _stated(operator.inputs, self.inputs), _stated(operator.outputs, self.outputs)
        config = {"op": self.op, "target": target, "inputs": inputs, "outputs": outputs, "attrs": self.attrs}
        return dict(msgspec.to_builtins(config))

    def config_key(self, *more: object) -> bytes:
        """The same for those with the same config, and the same `more`."""
        tensors = [each and each.tensor for each in (*self.inputs, *self.outputs)]
        return _encode((self.op, self.attrs, len(self.inputs), tensors, more))

    def call(self) -> Call | None:
        """None if our own target does not support the operation."""
        return _call(self)

    def inferred(self) -> Sequence[Tensor]:
        """The outputs as our own target completes them; none if it does not support the operation."""
        return tuple(call.outputs.values()) if (call := _call(self)) else ()


def _stated(operands: Sequence[Any], values: Sequence[Value | None]) -> dict[str, Tensor | list[Tensor]]:
    return {
        each.name: [part.tensor for part in values if part] if each.variadic else value.tensor
        for each, value in zip(operands, values, strict=False)
        if value
    }


def by_config(ask: Callable[..., _Answer]) -> Callable[..., _Answer]:
    """Remembers a function of an operation's config and other arguments, since layers repeat."""
    answers: dict[bytes, _Answer] = {}

    @wraps(ask)
    def remembered(operation: Operation, *arguments: object) -> _Answer:
        key = operation.config_key(arguments)
        try:
            return answers[key]
        except KeyError:
            if len(answers) >= _MOST_REMEMBERED:
                answers.clear()
        answer = answers[key] = ask(operation, *arguments)
        return answer

    return remembered


@by_config
def _call(operation: Operation) -> Call | None:
    try:
        return builtin_validator().accept(operation.config(), suggestions=False)[0]
    except (ConfigError, UnsupportedError):
        return None


@cache
def _operator(op: str) -> Operator:
    return builtin_validator().matrix.operators[op]


@cache
def _words(op: str) -> frozenset[str]:
    return frozenset(() if op == ALIAS else (str(_operator(op).kind), *_operator(op).traits))


@cache
def _has_weights(op: str) -> bool:
    return "product" in _words(op) and "weights" in _operator(op).columns


@lru_cache(_MOST_REMEMBERED)
def _flat_names(op: str, side: str, count: int) -> list[str]:
    stated = getattr(_operator(op), side)[:count]
    return [name for name, _ in flat_items({each.name: [each] * count if each.variadic else each for each in stated})]


@cache
def fixed_types(op: str) -> list[str | None]:
    """For each operand, its type if our own target takes no other."""
    rows = builtin_validator().matrix.operators[op].rows[EXECUTED_TARGET]
    return [types[0] if len({*types}) == 1 else None for types in zip(*(row.types for row in rows), strict=True)]


def type_name(numpy_name: str) -> str:
    """The matrix's name for a plain type. A type that it lacks keeps NumPy's."""
    return "U8" if numpy_name == "bool" else _PLAIN_TYPES.get(numpy_name, numpy_name)


def obstacle(tensor: Tensor) -> str | None:
    """What keeps a config from describing the tensor, if anything does."""
    if tensor.dtype not in STANDARD_TYPES:
        return f"the type {tensor.dtype}"
    return EMPTY if 0 in tensor.shape else None


def same_meaning(left: Tensor, right: Tensor) -> bool:
    """Whether a stored value means the same in both."""
    return (left.dtype, left.scale, left.zero_point or 0) == (right.dtype, right.scale, right.zero_point or 0)


def along(axis: int | None, rank: int) -> tuple[int, ...]:
    """The shape in which a vector broadcasts along one axis."""
    return tuple(-1 if each == axis else 1 for each in range(rank))


def permuted(tensor: Tensor, perm: Sequence[int]) -> Tensor:
    axis = None if tensor.axis is None else perm.index(tensor.axis)
    return replace(tensor, shape=tuple(map(tensor.shape.__getitem__, perm)), axis=axis)


def reshaped(tensor: Tensor, shape: tuple[int, ...]) -> Tensor | None:
    """None if the axis of per-channel scales does not come through whole."""
    if tensor.axis is None:
        return replace(tensor, shape=shape)
    channels = prod(tensor.shape[: tensor.axis]), tensor.shape[tensor.axis]
    axis = next((axis for axis, size in enumerate(shape) if (prod(shape[:axis]), size) == channels), None)
    return None if axis is None else replace(tensor, shape=shape, axis=axis)
