"""Where each value of a model comes from: an operation, a constant, or outside."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from opmatrix.models.errors import ModelError
from opmatrix.models.folding import can_fold, fold, folded_size
from opmatrix.models.operation import ALIAS, Operation, Value, describe
from opmatrix.runtime.arrays import Array
from opmatrix.validation.tensor import Tensor

BASE_ALLOWANCE = 64 << 20
ALLOWANCE_PER_FILE_BYTE = 32
ALLOWANCE_PER_NODE = 8 << 10
OPERAND_BYTES = 512


class Program:
    """A small file can describe any amount of work, so all that is made from it is charged to one allowance."""

    def __init__(self, file_bytes: int) -> None:
        self._producers: dict[int, Operation] = {}
        self._outputs: dict[int, Value] = {}
        self._constants: dict[int, Array] = {}
        self._count = 0
        self._allowance = self._left = BASE_ALLOWANCE + ALLOWANCE_PER_FILE_BYTE * file_bytes

    def copy(self) -> "Program":
        other = copy(self)
        other._producers, other._constants, other._left = dict(self._producers), dict(self._constants), self._allowance
        other._outputs = dict(self._outputs)
        return other

    def sibling(self) -> "Program":
        """An empty one with what is left of the allowance, for the file's next graph."""
        other = copy(self)
        other._producers, other._outputs, other._constants = {}, {}, {}
        return other

    def expect_nodes(self, count: int) -> None:
        self._allowance += ALLOWANCE_PER_NODE * count
        self._left += ALLOWANCE_PER_NODE * count

    def charge(self, size: int) -> None:
        self._left -= max(size, 0)
        if self._left < 0:
            raise ModelError(
                f"the model's nodes and folded constants need more than {self._allowance >> 20} MiB, "
                "which is the limit for a file of this size"
            )

    def value(self, tensor: Tensor, constant: bool = False) -> Value:
        self._count += 1
        return Value(self._count, tensor, constant)

    def constant(self, array: Array) -> Value:
        value = self.value(describe(array), constant=True)
        self._constants[value.id] = array.view(np.uint8) if array.dtype == bool else array
        return value

    def add(self, operation: Operation, tensors: Sequence[Tensor]) -> tuple[Value, ...]:
        """Gives the operation new outputs. If they are constant, they are computed when first read."""
        constant = can_fold(operation)
        outputs = tuple(self.value(tensor, constant) for tensor in tensors)
        self.define(replace(operation, outputs=outputs))
        return outputs

    def derive(self, op: str, src: Value, tensor: Tensor, node: int, **attrs: Any) -> Value:
        return self.add(Operation(op, (src,), (), attrs, node), [tensor])[0]

    def define(self, operation: Operation) -> None:
        """Makes the operation the producer of its outputs, in place of any other."""
        scales = [value.tensor.scale for value in (*operation.operands, *operation.outputs)]
        self.charge(sum(OPERAND_BYTES + (8 * len(scale) if isinstance(scale, tuple) else 0) for scale in scales))
        self._producers.update({value.id: operation for value in operation.outputs})
        self._outputs.update({value.id: value for value in operation.outputs})

    def alias(self, value: Value, source: Value, node: int) -> None:
        self.define(Operation(ALIAS, (source,), (value,), {}, node))

    def producer(self, value: Value) -> Operation | None:
        return self._producers.get(value.id)

    def writer(self, value: Value) -> Operation | None:
        """The producer, if it describes the value just so."""
        return self._producers.get(value.id) if self._outputs.get(value.id) == value else None

    def operations(self) -> list[Operation]:
        """Every operation, in the order in which its value was first defined."""
        return list(dict.fromkeys(self._producers.values()))

    def needed(self, roots: Iterable[Value], known: Container[int] = ()) -> list[Operation]:
        """What the device must run to have the roots, given the `known` ids, in an order that runs."""
        return self._walk(roots, known, constant=False)

    def uses(self, roots: Iterable[Value]) -> Mapping[int, int]:
        """How often each value is read on the way to the roots, by id. Being a root counts."""
        roots = list(roots)
        return Counter(value.id for value in (*roots, *(read for each in self.needed(roots) for read in each.operands)))

    def data(self, value: Value) -> Array:
        """The stored values of a constant."""
        for operation in self._walk([value], self._constants, constant=True):
            for output, array in zip(operation.outputs, self.folded(operation), strict=True):
                self._constants[output.id] = array
        return self._constants[value.id].reshape(value.shape)

    def folded(self, operation: Operation) -> list[Array]:
        arrays = [self.data(value) for value in operation.operands]
        self.charge(OPERAND_BYTES + folded_size(operation) * max(4, *(array.itemsize for array in arrays)))
        return fold(operation, arrays)

    def _walk(self, roots: Iterable[Value], known: Container[int], constant: bool) -> list[Operation]:
        order: list[Operation] = []
        entered: set[Operation] = set()
        stack: list[Value | Operation] = [*reversed(list(roots))]
        while stack:
            top = stack.pop()
            if isinstance(top, Operation):
                order.append(top)
            elif top.constant == constant and top.id not in known:
                operation = self._producers.get(top.id)
                if operation and operation not in entered:
                    entered.add(operation)
                    stack += [operation, *reversed(operation.operands)]
        return order
