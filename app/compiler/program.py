"""Where each value of a model comes from: an operation, a constant, or outside."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from opmatrix.compiler.folding import can_fold, fold, folded_size
from opmatrix.compiler.operation import ALIAS, Operation, Value, type_name
from opmatrix.formats.arrays import Array
from opmatrix.formats.limits import OPERAND_BYTES, Allowance
from opmatrix.validation.tensor import Tensor


class Program:
    def __init__(self, allowance: Allowance) -> None:
        self.allowance, self.charge = allowance, allowance.charge
        self._producers: dict[int, Operation] = {}
        self._outputs: dict[int, Value] = {}
        self._constants: dict[int, Array] = {}
        self._count = 0

    def copy(self, allowance: Allowance) -> "Program":
        """One that can be rewritten apart."""
        other = Program(allowance)
        other._producers, other._outputs = dict(self._producers), dict(self._outputs)
        other._constants, other._count = dict(self._constants), self._count
        return other

    def value(self, tensor: Tensor, constant: bool = False) -> Value:
        self._count += 1
        return Value(self._count, tensor, constant)

    def constant(self, array: Array) -> Value:
        value = self.value(Tensor(type_name(array.dtype.name), array.shape), constant=True)
        self._constants[value.id] = array.view(np.uint8) if array.dtype == bool else array
        return value

    def add(self, operation: Operation, tensors: Sequence[Tensor]) -> tuple[Value, ...]:
        """Gives the operation new outputs. If they are constant, they are computed when first read."""
        constant = can_fold(operation)
        outputs = tuple(self.value(tensor, constant) for tensor in tensors)
        self.define(replace(operation, outputs=outputs))
        return outputs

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

    def uses(self, roots: Sequence[Value]) -> Mapping[int, int]:
        """How often each value is read on the way to the roots, by id. Being a root counts."""
        return Counter(value.id for value in (*roots, *(read for each in self.needed(roots) for read in each.operands)))

    def data(self, value: Value) -> Array:
        """The stored values of a constant."""
        for operation in () if value.id in self._constants else self._walk([value], self._constants, constant=True):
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
