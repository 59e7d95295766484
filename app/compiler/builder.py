"""What a node's lowering works with: the node's operands, and a builder of operations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle
from math import inf
from typing import Any

import numpy as np
from msgspec import structs

from opmatrix.check.report import NO_MAPPING
from opmatrix.compiler.folding import can_fold
from opmatrix.compiler.operation import EMPTY, Operation, Value, by_config, fixed_types, obstacle
from opmatrix.compiler.program import Program
from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.formats.graph import FileNode
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.validation.tensor import Tensor, flat_items
from opmatrix.validation.validator import EXECUTED_TARGET, builtin_validator
from opmatrix.validation.verdict import Finding

LONGEST_LIST = 4096


class RefusedNodeError(Exception):
    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings


def no_mapping(what: str) -> RefusedNodeError:
    return RefusedNodeError(Finding(NO_MAPPING, f"There is no mapping for {what}.", "/operators"))


def unknown_operator(node: FileNode) -> RefusedNodeError:
    if not node.domain:
        return no_mapping(node.op)
    return no_mapping(f"the custom operator {node.op}" + f" of {node.domain}" * (node.domain != "CUSTOM"))


@dataclass(frozen=True, slots=True)
class Operands:
    """A node's inputs, None where absent, and its attributes under the format's own names."""

    inputs: Sequence[Value | None]
    attrs: Mapping[str, Any]
    output_count: int
    opset: int = 0

    def __getitem__(self, position: int) -> Value:
        value = self.optional(position)
        if value is None:
            raise ValueError(f"input {position} is missing")
        return value

    def optional(self, position: int) -> Value | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def all(self) -> list[Value]:
        return [self[position] for position in range(max(len(self.inputs), 1))]


class Builder:
    """Adds one node's operations to the program. Those on constants are folded; the matrix gives the others' shapes."""

    def __init__(self, program: Program, node: int) -> None:
        self.program, self.node = program, node

    def emit(self, op: str, *inputs: Value | None, **attrs: Any) -> Value:
        return self.emit_all(op, *inputs, **attrs)[0]

    def emit_all(self, op: str, *inputs: Value | None, dtype: str | None = None, **attrs: Any) -> list[Value]:
        """An output is of the only type that it can be, or `dtype`, or else like the first input that may vary."""
        operation, fixed = Operation(op, inputs, (), attrs, self.node), fixed_types(op)
        own = Tensor(dtype, ()) if dtype else operation.operands[fixed.index(None) if None in fixed else 0].tensor
        likes = [Tensor(each, ()) if each else own for each in fixed[len(operation.operator.inputs) :]]
        folds = can_fold(operation)
        if not (folds and operation.is_a("movement")) and any(0 in each.tensor.shape for each in operation.operands):
            return self._of_nothing(operation, likes)
        try:
            # What comes from a quantized constant waits, for a quantized operator may yet take it as it is.
            if not folds or not self._are_at_hand(operation):
                tensors = [structs.replace(like, shape=shape) for shape, like in zip(_shapes(operation), cycle(likes))]
                return list(self.program.add(operation, tensors, folds))
        except RefusedNodeError:
            if not folds:
                raise
        arrays = self.program.folded(operation.replaced(outputs=tuple(Value(0, like) for like in likes)))
        return [
            value.described(structs.replace(like, shape=value.shape)) if like.scale else value
            for value, like in zip(map(self.program.constant, arrays), cycle(likes))
        ]

    def convert(self, op: str, src: Value, dst: Tensor, **attrs: Any) -> Value:
        """A cast, quantize or dequantize."""
        operation = Operation(op, (src,), (Value(0, dst),), attrs, self.node)
        if 0 in src.shape:
            return self.program.value(dst)
        if not src.constant:
            require_expressible([src.tensor, dst])
        elif op == "cast" and self._are_at_hand(operation):
            return self.program.constant(self.program.folded(operation)[0])
        return self.program.add(operation, [dst])[0]

    def _are_at_hand(self, operation: Operation) -> bool:
        return all(self.program.at_hand(value) is not None for value in operation.operands)

    def _of_nothing(self, operation: Operation, likes: Sequence[Tensor]) -> list[Value]:
        """No config has an axis of size 0, but a size that grows in step with that axis is 0 too."""

        def shapes_with(size: int) -> Sequence[tuple[int, ...]]:
            filled = (
                x and x.described(structs.replace(x.tensor, shape=tuple(each or size for each in x.shape)))
                for x in operation.inputs
            )
            return _shapes(operation.replaced(tuple(filled)))

        results = []
        for one, other, like in zip(shapes_with(2), shapes_with(4), cycle(likes)):
            shape = tuple(0 if 2 * size == twice else size for size, twice in zip(one, other, strict=True))
            if 0 in shape:
                results.append(self.program.value(structs.replace(like, shape=shape)))
            elif one == other and not like.scale and (number := _over_nothing(operation, like.dtype)) is not None:
                results.append(
                    self.emit("tile", self.constant(number, like.dtype).viewed([1] * len(shape)), multiples=shape)
                )
            else:
                raise no_mapping(EMPTY)
        return results

    def constant(self, values: Any, dtype: str) -> Value:
        require_expressible([Tensor(dtype, ())])
        with np.errstate(over="ignore"):
            array = np.asarray(values).astype(NUMPY_TYPES[dtype])
        self.program.charge(array.nbytes)
        return self.program.constant(array)

    def data(self, value: Value, what: str) -> Array:
        if not value.constant:
            raise no_mapping(f"{what} computed while the model runs")
        self.program.charge(8 * value.tensor.size)
        return self.program.data(value)

    def numbers(self, value: Value, what: str) -> list[Any]:
        """A short constant, such as a shape, as a flat list."""
        if value.tensor.size > LONGEST_LIST:
            raise ValueError(f"{value.tensor.size} values are too many for {what}")
        data = self.data(value, what).ravel()
        return list((data if data.dtype.kind in "iu" else data.astype(np.float64)).tolist())

    def ints(self, value: Value, what: str) -> list[int]:
        return [int(number) for number in self.numbers(value, what)]

    def scalar(self, value: Value) -> Any:
        """The number that a one-element constant holds, else None."""
        return self.numbers(value, "a scalar")[0] if value.constant and value.tensor.size == 1 else None


Lowering = Callable[[Builder, Operands], Value | Sequence[Value]]


def variants(
    lowering: Callable[[str, Builder, Operands], Value | Sequence[Value]], **firsts: str
) -> dict[str, Lowering]:
    """Lowerings, by the format's names for them, that differ only in their first argument."""
    return {name: partial(lowering, first) for name, first in firsts.items()}


def require_expressible(tensors: Iterable[Tensor]) -> None:
    if found := next(filter(None, map(obstacle, tensors)), None):
        raise no_mapping(found)


def _over_nothing(operation: Operation, dtype: str) -> float | None:
    """What a product or a reduction of no terms is, where both formats say."""
    if operation.is_a("product") and len(operation.operands) == 2:
        return 0
    stored = STANDARD_TYPES[dtype]
    lowest, highest = (-inf, inf) if stored.is_float else (stored.lowest, stored.highest)
    results = {"sum": 0, "sum_square": 0, "prod": 1, "max": lowest, "min": highest}
    return results.get(operation.attrs.get("kind", "")) if operation.is_a("reduction") else None


@cache
def _plain_row(op: str) -> tuple[str | None, ...]:
    rows = builtin_validator().matrix.operators[op].rows[EXECUTED_TARGET]
    return next(row.types for row in rows if {*row.types} <= {"F32", "S32", "U8"})


@by_config
def _shapes(operation: Operation) -> Sequence[tuple[int, ...]]:
    """Asks in types that are sure to be supported: whether the real ones are is a question for each target."""
    validator, operator = builtin_validator(), operation.operator
    require_expressible([value.tensor for value in operation.operands])
    row = _plain_row(operation.op)
    types = row[:1] * len(operation.inputs) if operator.inputs[0].variadic else row
    inputs = tuple(
        value and value.described(Tensor(str(dtype), value.shape))
        for value, dtype in zip(operation.inputs, types, strict=False)
    )
    attrs = {name: value for name, value in operation.attrs.items() if name != "activation"}
    verdict = validator.validate(operation.replaced(inputs, attrs=attrs).config(), suggestions=False)
    if any(failure.rule == "not-empty" for failure in verdict.failures):
        raise no_mapping(EMPTY)
    if not verdict.supported:
        raise RefusedNodeError(*verdict.failures)
    return [tensor.shape for _, tensor in flat_items(verdict.outputs)]
