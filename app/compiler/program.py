"""Where each value of a model comes from: an operation, a constant, or outside."""

import hashlib
from collections import ChainMap, Counter
from collections.abc import Callable, Container, Iterable, Mapping, MutableMapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from opmatrix.compiler.folding import can_fold, fold, folded_size
from opmatrix.compiler.operation import ALIAS, Operation, Value, type_name
from opmatrix.formats.arrays import NUMPY_TYPES, Array, bytes_of
from opmatrix.formats.errors import MissingDataError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode
from opmatrix.formats.limits import OPERAND_BYTES, Allowance
from opmatrix.formats.model_file import DataFiles
from opmatrix.validation.tensor import Tensor

# A constant of more values is taken for weights: what is made from it is computed only when it is read.
_MOST_AT_HAND = 64
_MOST_DERIVED = 4096


class Lasting:
    """What a model's programs share, whatever their shapes."""

    def __init__(self, model: FileModel | None = None) -> None:
        self.files, graphs = (model.data_files, model.graphs) if model else (DataFiles(), ())
        self.graphs = graphs
        stored = [each.data for graph in graphs for each in graph.tensors.values()]
        stored += [each for graph in graphs for node in graph.nodes for each in node.attrs.values()]
        # By `id`: arrays that need not be read to be known again. Holding them keeps their ids from other arrays.
        self.known = {id(each): each for each in stored if isinstance(each, np.ndarray)}
        self.derived: dict[object, Sequence[Array]] = {}
        # By the `id` of a node: a number that those which differ only in their tensors have too, and the node.
        self.node_kinds: dict[int, tuple[int, FileNode]] = {}
        # Of those nodes: the ones that have a lowering of their own, and the boolean outputs for some boolean inputs.
        self.plain_nodes: set[int] = set()
        self.booleans: dict[object, Sequence[str]] = {}
        # Those of the latest shape, by all that a lowering may depend on. A decoder's next step shares most of them.
        self.repeats: dict[object, Repeat] = {}
        self.functions = model.functions if model else {}
        # The graphs by which the format defines nodes, by their kind and types.
        self.definitions: dict[object, FileGraph] = {}


class Repeat(NamedTuple):
    """How a node was lowered that read the values with these `ids`. It holds for all that differ only in those.

    The rest is all that the program gained by it, when it had `start` values.
    """

    ids: Sequence[int]
    results: Sequence[Value]
    booleans: Sequence[bool]
    start: int
    values: int
    operations: Sequence[Operation]
    constants: Sequence[tuple[int, Array]]
    charged: int


class Program:
    """`consulted` gathers the ids of the values whose data or producer is asked for."""

    def __init__(self, allowance: Allowance, lasting: Lasting | None = None) -> None:
        self.allowance, self.charge, self.lasting = allowance, allowance.charge, lasting or Lasting()
        self.consulted: set[int] = set()
        self.count = 0
        self._producers: dict[int, Operation] = {}
        self._outputs: dict[int, Value] = {}
        self._constants: dict[int, Array] = {}
        self._missing: dict[int, str] = {}
        self._identities: dict[int, bytes] = {}
        self._needed: tuple[list[int], list[Operation]] | None = None

    def copy(self, allowance: Allowance) -> "Program":
        """One that can be rewritten apart."""
        other = Program(allowance, self.lasting)
        other._producers, other._outputs = dict(self._producers), dict(self._outputs)
        other._constants, other._missing, other.count = dict(self._constants), self._missing, self.count
        return other

    def value(self, tensor: Tensor, constant: bool = False) -> Value:
        """An empty one is a constant, since there is nothing to learn of it."""
        self.count += 1
        if 0 in tensor.shape:
            self._constants[self.count] = np.empty(0, _storage(tensor.dtype))
            return Value(self.count, tensor, True)
        return Value(self.count, tensor, constant)

    def constant(self, array: Array) -> Value:
        self.count += 1
        self._constants[self.count] = array.view(np.uint8) if array.dtype == bool else array
        return Value(self.count, _tensor_of(array.dtype, array.shape), True)

    def missing(self, name: str, tensor: Tensor) -> Value:
        """A constant in external data that did not come with the model, which serves until its values are read."""
        value = self.value(tensor, constant=True)
        self._missing[value.id] = name
        return value

    def derived(self, name: str, values: Sequence[Value], make: Callable[[], Sequence[Array]]) -> list[Value]:
        """Constants that follow from these constants alone, in the way that `name` stands for: made once a model."""
        lasting, key = self.lasting, (name, *((self.identity(each), each.tensor) for each in values))
        if (arrays := lasting.derived.get(key)) is None:
            arrays = make()
            if len(lasting.derived) < _MOST_DERIVED and all(each.tensor.size > _MOST_AT_HAND for each in values[:1]):
                arrays = lasting.derived.setdefault(key, arrays)
                lasting.known |= {id(each): each for each in arrays}
        return [self.constant(each) for each in arrays]

    def add(self, operation: Operation, tensors: Sequence[Tensor], folds: bool | None = None) -> tuple[Value, ...]:
        """Gives the operation new outputs. If it `folds`, they are constant, and computed when first read."""
        constant = can_fold(operation) if folds is None else folds
        outputs = tuple([self.value(tensor, constant) for tensor in tensors])
        self.define(Operation(operation.op, operation.inputs, outputs, operation.attrs, operation.node))
        return outputs

    def define(self, operation: Operation) -> None:
        """Makes the operation the producer of its outputs, in place of any other."""
        values, self._needed = (*operation.operands, *operation.outputs), None
        size = OPERAND_BYTES * len(values)
        for value in values:
            if type(value.tensor.scale) is tuple:
                size += 8 * len(value.tensor.scale)
        self.charge(size)
        for value in operation.outputs:
            self._producers[value.id], self._outputs[value.id] = operation, value

    def additions(self, start: int, spent: int) -> tuple[int, int, list[Operation], list[tuple[int, Array]], int]:
        """Since it had `start` values, and had spent so much. Nothing earlier may have been defined again."""
        new, operations, constants = range(start + 1, self.count + 1), dict[Operation, None](), []
        for each in new:
            if each in self._producers:
                operations[self._producers[each]] = None
            if each in self._constants:
                constants.append((each, self._constants[each]))
        return start, len(new), [*operations], constants, self.allowance.spent - spent

    def repeat(self, repeat: Repeat, ids: Sequence[int], node: int) -> Sequence[Value]:
        """Adds the same again, reading the values with these `ids`. Gives what stands for its results."""
        read, results, _, start, count, operations, constants, charged = repeat
        shift = self.count - start

        def moved(values: Iterable[Any]) -> tuple[Any, ...]:
            found = []
            for x in values:
                found.append(x and Value(x.id + shift if x.id > start else ids[read.index(x.id)], x.tensor, x.constant))
            return tuple(found)

        self.charge(charged)
        self.count += count
        for old, array in constants:
            self._constants[old + shift] = array
        for each in operations:
            operation = Operation(each.op, moved(each.inputs), moved(each.outputs), each.attrs, node)
            for value in operation.outputs:
                self._producers[value.id], self._outputs[value.id] = operation, value
        return moved(results)

    def alias(self, value: Value, source: Value, node: int) -> None:
        self.define(Operation(ALIAS, (source,), (value,), {}, node))

    def at_hand(self, value: Value) -> Array | None:
        """The values of a small constant that no operation stands behind."""
        array = None if value.id in self._producers else self._constants.get(value.id)
        return array if array is not None and array.size <= _MOST_AT_HAND else None

    def producer(self, value: Value) -> Operation | None:
        self.consulted.add(value.id)
        return self._producers.get(value.id)

    def writer(self, value: Value) -> Operation | None:
        """The producer, if it describes the value just so."""
        self.consulted.add(value.id)
        return self._producers.get(value.id) if self._outputs.get(value.id) == value else None

    def operations(self) -> list[Operation]:
        """Every operation, in the order in which its value was first defined."""
        return list(dict.fromkeys(self._producers.values()))

    def needed(self, roots: Iterable[Value], known: Container[int] = ()) -> list[Operation]:
        """What the device must run to have the roots, given the `known` ids, in an order that runs."""
        if known:
            return self._walk(roots, known, constant=False)
        # Most passes find nothing to change.
        computed = {each.id: each for each in roots if not each.constant}
        if self._needed is None or self._needed[0] != [*computed]:
            self._needed = [*computed], self._walk(computed.values(), known, constant=False)
        return list(self._needed[1])

    def uses(self, roots: Sequence[Value]) -> Mapping[int, int]:
        """How often each value is read on the way to the roots, by id. Being a root counts."""
        return Counter([x.id for x in roots] + [read.id for each in self.needed(roots) for read in each.operands])

    def data(self, value: Value, keeps: bool = True) -> Array:
        """The stored values of a constant. Unless it `keeps` them, a second call computes them again."""
        self.consulted.add(value.id)
        if (array := self.at_hand(value)) is not None:
            return array.reshape(value.shape)
        self.lasting.files.require_unchanged()
        arrays: MutableMapping[int, Array] = self._constants if keeps else ChainMap({}, self._constants)
        for operation in self._walk([value], arrays, constant=True):
            self.consulted.update(each.id for each in operation.operands)
            results = self._folded(operation, [self._stored(each, arrays) for each in operation.operands])
            arrays.update(zip((output.id for output in operation.outputs), results, strict=True))
        return self._stored(value, arrays)

    def folded(self, operation: Operation) -> list[Array]:
        return self._folded(operation, [self.data(value) for value in operation.operands])

    def identity(self, value: Value) -> bytes:
        """The same for constants of the same bytes, made in the same way, in any program of this model."""
        self.consulted.add(value.id)
        if value.id in self._producers:
            for operation in self._walk([value], self._identities, constant=True):
                self.consulted.update([each.id for each in operation.operands])
                making = _digest(operation.config_key(*map(self._identity, operation.operands)))
                for at, each in enumerate(operation.outputs):
                    self._identities[each.id] = making + b"%d" % at
        return self._identity(value)

    def _identity(self, value: Value) -> bytes:
        if value.id not in self._identities:
            array = self._constants.get(value.id)
            if array is None or id(array) in self.lasting.known:
                self._identities[value.id] = b"missing %d" % value.id if array is None else b"at %d" % id(array)
            else:
                self._identities[value.id] = _digest(bytes_of(np.ascontiguousarray(array)))
        return self._identities[value.id]

    def _stored(self, value: Value, arrays: Mapping[int, Array]) -> Array:
        if value.id in self._missing:
            raise missing_data(f"tensor {self._missing[value.id]!r}", self.lasting)
        return arrays[value.id].reshape(value.shape)

    def _folded(self, operation: Operation, arrays: list[Array]) -> list[Array]:
        self.charge(OPERAND_BYTES + folded_size(operation) * max(4, *(array.itemsize for array in arrays)))
        return fold(operation, arrays)

    def _walk(self, roots: Iterable[Value], known: Container[int], constant: bool) -> list[Operation]:
        order: list[Operation] = []
        entered: set[Operation] = set()
        stack: list[Any] = [*roots][::-1]
        producer = self._producers.get
        while stack:
            if type(top := stack.pop()) is Operation:
                order.append(top)
            elif top.constant is constant and top.id not in known:
                operation = producer(top.id)
                if operation and operation not in entered:
                    entered.add(operation)
                    stack.append(operation)
                    stack += operation.operands[::-1]
        return order


def missing_data(what: str, lasting: Lasting) -> MissingDataError:
    return MissingDataError(f"the values of {what} are needed, and lie in external data {lasting.files.absence}")


def _storage(dtype: str) -> np.dtype[Any]:
    """One that the matrix lacks is never computed with."""
    return NUMPY_TYPES.get(dtype, np.dtype(np.float64))


@lru_cache(1024)
def _tensor_of(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Tensor:
    return Tensor(_type_of(dtype), shape)


@cache
def _type_of(dtype: np.dtype[Any]) -> str:
    return type_name(dtype.name)


def _digest(content: Any) -> bytes:
    return hashlib.sha256(content).digest()
