"""The subgraphs of a .tflite file, as plain values. All reading of the flatbuffer happens here."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import Any

import numpy as np
import tflite
from flatbuffers.number_types import Int32Flags

from opmatrix.models.errors import ModelError
from opmatrix.models.importer import SourceNode, checked_shape, require_few_nodes
from opmatrix.models.operation import NARROW_INTEGERS, type_name
from opmatrix.models.program import OPERAND_BYTES
from opmatrix.runtime.arrays import NUMPY_TYPES, Array
from opmatrix.validation.tensor import Tensor


def _names_of(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if not name.startswith("_")}


_TYPES = _names_of(tflite.TensorType)
_OPERATORS = _names_of(tflite.BuiltinOperator)
_OPTIONS = _names_of(tflite.BuiltinOptions)
_BUILTIN_CODE_SLOT = 10


@dataclass(frozen=True, slots=True)
class FileTensor:
    """`scales` is empty for a plain tensor. `oddity` says why no operator of ours can read it, if none can."""

    stored: Tensor
    is_boolean: bool
    scales: Array
    zero_points: Array
    axis: int
    data: Array | None
    oddity: str


@dataclass(frozen=True, slots=True)
class Subgraph:
    """`name` is its signature's, if it has one. A node's `details` are its options, by their accessors' names."""

    name: str
    tensors: Mapping[str, FileTensor]
    nodes: list[SourceNode]
    inputs: list[str]
    outputs: list[str]


def read_file(content: bytes, charge: Callable[[int], None]) -> list[Subgraph]:
    """A flatbuffer's tables may share their parts, so whatever is copied out of it is charged for."""
    try:
        return _Reader(content, charge).subgraphs()
    except (struct.error, AttributeError, IndexError, OverflowError, TypeError, ValueError):
        raise ModelError("the .tflite file is truncated or damaged: it points outside itself") from None


class _Reader:
    def __init__(self, content: bytes, charge: Callable[[int], None]) -> None:
        self._content, self._charge = content, charge
        self._model = tflite.Model.GetRootAs(content)
        self._names: list[str] = []

    def subgraphs(self) -> list[Subgraph]:
        model = self._model
        if not model.SubgraphsLength():
            raise ModelError("the .tflite file has no graph")
        self._charge(8 * OPERAND_BYTES * (model.SubgraphsLength() + model.SignatureDefsLength()))
        graphs = [model.Subgraphs(index) for index in range(model.SubgraphsLength())]
        require_few_nodes(sum(graph.OperatorsLength() for graph in graphs))
        signatures = map(model.SignatureDefs, range(model.SignatureDefsLength()))
        keys = {each.SubgraphIndex(): self._text(each.SignatureKey()) for each in signatures}
        return [
            self._subgraph(keys.get(index) or self._text(graph.Name()) or f"subgraph {index}", graph)
            for index, graph in enumerate(graphs)
        ]

    def _subgraph(self, title: str, graph: Any) -> Subgraph:
        self._names = []
        self._charge(2 * OPERAND_BYTES * graph.TensorsLength())
        tensors: dict[str, FileTensor] = {}
        for index in range(graph.TensorsLength()):
            table = graph.Tensors(index)
            name = self._text(table.Name())
            while not name or name in tensors:
                name += f"#{index}"
            self._names.append(name)
            tensors[name] = self._tensor(name, table)
        codes = cache(self._operator_name)
        nodes = [self._node(index, graph.Operators(index), codes) for index in range(graph.OperatorsLength())]
        inputs, outputs = (
            [name for name in dict.fromkeys(self._named(indices)) if name]
            for indices in (graph.InputsAsNumpy(), graph.OutputsAsNumpy())
        )
        return Subgraph(title, tensors, nodes, inputs, outputs)

    def _text(self, raw: bytes | None) -> str:
        self._charge(len(raw or b""))
        return (raw or b"").decode(errors="replace")

    def _vector(self, vector: Array | int, cost: int = 8) -> Array:
        """The accessors give 0 for a vector that is absent."""
        array = np.zeros(0, np.int32) if isinstance(vector, int) else vector
        self._charge(cost * array.size)
        return array

    def _named(self, indices: Array | int) -> tuple[str, ...]:
        listed = self._vector(indices, OPERAND_BYTES).tolist()
        if wrong := [index for index in listed if not -1 <= index < len(self._names)]:
            raise ModelError(f"the file names tensor {wrong[0]}, but has only {len(self._names)}")
        return tuple(self._names[index] if index >= 0 else "" for index in listed)

    def _tensor(self, name: str, table: Any) -> FileTensor:
        kind = _TYPES.get(table.Type(), f"number {table.Type()}").lower()
        shape = checked_shape(name, self._vector(table.ShapeAsNumpy()).tolist())
        stored = Tensor(type_name("int8" if kind == "int4" else kind), shape)
        oddity = "a sparse tensor" if table.Sparsity() else "a variable tensor" if table.IsVariable() else ""
        raw = self._buffer(name, table.Buffer())
        if stored.dtype not in NUMPY_TYPES or (kind == "int4" and not raw.size):
            oddity = f"the type {kind}"
        data = None if oddity or (stored.size and not raw.size) else self._data(name, stored, raw, kind == "int4")
        scales, zero_points, axis = np.zeros(0), np.zeros(0), 0
        if (quantization := table.Quantization()) and stored.dtype in NARROW_INTEGERS and kind != "bool":
            scales, zero_points = (
                self._vector(quantization.ScaleAsNumpy()),
                self._vector(quantization.ZeroPointAsNumpy()),
            )
            axis = quantization.QuantizedDimension() if len(shape) > 1 else 0
            oddity = oddity or ("a custom or blockwise quantization" if quantization.DetailsType() else "")
            if scales.size > 1 and (not 0 <= axis < len(shape) or shape[axis] != scales.size):
                raise ModelError(f"tensor {name!r} of shape {list(shape)} has {scales.size} scales along axis {axis}")
        elif quantization and stored.dtype == "S32" and quantization.ScaleLength() == 1:
            scales, zero_points = quantization.ScaleAsNumpy(), self._vector(quantization.ZeroPointAsNumpy())[:1]
        return FileTensor(
            stored, kind == "bool", scales if scales.any() else scales[:0], zero_points, axis, data, oddity
        )

    def _buffer(self, name: str, index: int) -> Array:
        if index == 0:
            return np.zeros(0, np.uint8)
        if index >= self._model.BuffersLength():
            raise ModelError(f"tensor {name!r} names buffer {index}, but the file has {self._model.BuffersLength()}")
        buffer = self._model.Buffers(index)
        # A large model keeps its weights after the flatbuffer; an offset of 1 is a placeholder.
        if buffer.Offset() > 1:
            return np.frombuffer(self._content, np.uint8, buffer.Size(), buffer.Offset())
        return self._vector(buffer.DataAsNumpy(), cost=0)

    def _data(self, name: str, stored: Tensor, raw: Array, nibbles: bool) -> Array:
        dtype = NUMPY_TYPES[stored.dtype]
        size = (stored.size + 1) // 2 if nibbles else prod(stored.shape) * dtype.itemsize
        if raw.size < size:
            raise ModelError(
                f"tensor {name!r} of shape {list(stored.shape)} needs {size} bytes; its buffer has {raw.size}"
            )
        self._charge(size)
        if nibbles:
            raw = np.stack([raw[:size] << 4, raw[:size]], axis=1).view(np.int8).ravel() >> 4
        return np.frombuffer(raw, dtype, stored.size).reshape(stored.shape)

    def _operator_name(self, index: int) -> str:
        if index >= self._model.OperatorCodesLength():
            raise ModelError(
                f"a node names operator code {index}, but the file has {self._model.OperatorCodesLength()}"
            )
        code = self._model.OperatorCodes(index)
        # A writer may set either field alone, and the package's accessor reads only the old one for a code under 127.
        raw = code._tab.GetSlot(_BUILTIN_CODE_SLOT, 0, Int32Flags)
        number = max(raw, code.DeprecatedBuiltinCode())
        name = _OPERATORS.get(number, f"BUILTIN_{number}")
        return f"CUSTOM:{self._text(code.CustomCode())}" if name == "CUSTOM" else name

    def _node(self, index: int, table: Any, codes: Callable[[int], str]) -> SourceNode:
        """Nodes have no names in this format, so each goes by that of its first output."""
        op = codes(table.OpcodeIndex())
        inputs, outputs = self._named(table.InputsAsNumpy()), self._named(table.OutputsAsNumpy())
        name = next(filter(None, outputs), f"#{index}")
        self._charge(len(op) + len(name))
        return SourceNode(name, op, inputs, outputs, self._options(table))

    def _options(self, table: Any) -> dict[str, Any]:
        kind = getattr(tflite, _OPTIONS.get(table.BuiltinOptionsType(), ""), None)
        if kind is None or (union := table.BuiltinOptions()) is None:
            return {}
        options = kind()
        options.Init(union.Bytes, union.Pos)
        read = {name: getattr(options, name)() for name in _accessors(kind)}
        return {
            name: self._vector(value).tolist() if name.endswith("AsNumpy") else value for name, value in read.items()
        }


@cache
def _accessors(kind: type) -> list[str]:
    """Those of an options table that read a number or a vector of numbers."""
    codes = {name: member.__code__ for name, member in vars(kind).items() if hasattr(member, "__code__")}
    return [name for name, code in codes.items() if code.co_argcount == 1 and "String" not in code.co_names]
