"""Reads a .tflite file. Options and their choices have the names that the schema gives them."""

import struct
from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any

import numpy as np
import tflite
from flatbuffers.number_types import Int32Flags

from opmatrix.formats.arrays import Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor, in_running_order
from opmatrix.formats.limits import OPERAND_BYTES, Allowance, checked_shape
from opmatrix.matrix.dialects.tflite_tables import CHOICES, OPERATORS, TYPES, UNIONS, accessors

_BUILTIN_CODE_SLOT = 10


def read_tflite(content: bytes) -> FileModel:
    try:
        return FileModel("tflite", content, _Reader(content).graphs(), {})
    except (struct.error, AttributeError, IndexError, OverflowError, TypeError, ValueError):
        raise ModelError("the .tflite file is truncated or damaged: it points outside itself") from None


class _Reader:
    """A flatbuffer's tables may share their parts, so whatever is copied out of it is charged for."""

    def __init__(self, content: bytes) -> None:
        self._content, self._allowance = content, Allowance(len(content))
        self._model, self._charge = tflite.Model.GetRootAs(content), self._allowance.charge
        self._names: list[str] = []

    def graphs(self) -> list[FileGraph]:
        """Each goes by the name of its signature, or else by its own."""
        model, codes = self._model, cache(self._operator)
        self._charge(8 * OPERAND_BYTES * (model.SubgraphsLength() + model.SignatureDefsLength()))
        signatures = map(model.SignatureDefs, range(model.SignatureDefsLength()))
        keys = {each.SubgraphIndex(): self._text(each.SignatureKey()) for each in signatures}
        return [
            self._graph(keys.get(index) or self._text(graph.Name()) or f"subgraph {index}", graph, codes)
            for index, graph in enumerate(map(model.Subgraphs, range(model.SubgraphsLength())))
        ]

    def _graph(self, title: str, graph: Any, codes: Callable[[int], tuple[str, str, int]]) -> FileGraph:
        self._allowance.add_nodes(graph.OperatorsLength())
        self._charge(2 * OPERAND_BYTES * graph.TensorsLength())
        tensors: dict[str, FileTensor] = {}
        for index, table in enumerate(map(graph.Tensors, range(graph.TensorsLength()))):
            name = self._text(table.Name())
            while not name or name in tensors:
                name += f"#{index}"
            tensors[name] = self._tensor(name, table)
        self._names = list(tensors)
        nodes = [self._node(index, graph.Operators(index), codes) for index in range(graph.OperatorsLength())]
        inputs, outputs = (
            [name for name in dict.fromkeys(self._named(indices)) if name]
            for indices in (graph.InputsAsNumpy(), graph.OutputsAsNumpy())
        )
        return FileGraph(title, in_running_order(nodes, {*inputs}), tensors, inputs, outputs)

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
        dtype = TYPES.get(table.Type(), f"number {table.Type()}").lower()
        shape = checked_shape(name, self._vector(table.ShapeAsNumpy()).tolist())
        varying = tuple(np.flatnonzero(self._vector(table.ShapeSignatureAsNumpy()) < 0).tolist())
        form = "sparse" if table.Sparsity() else "variable" if table.IsVariable() else "dense"
        raw, quantization = self._buffer(name, table.Buffer()), None
        has_numbers = form == "dense" and dtype in np.sctypeDict and (raw.size or 0 in shape)
        if stated := table.Quantization():
            scales, zero_points = self._vector(stated.ScaleAsNumpy()), self._vector(stated.ZeroPointAsNumpy())
            quantization = FileQuantization(scales, zero_points, stated.QuantizedDimension(), stated.DetailsType() > 0)
        data = self._data(name, dtype, shape, raw) if has_numbers else None
        return FileTensor(dtype, shape, data, form, quantization, varying)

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

    def _data(self, name: str, dtype: str, shape: tuple[int, ...], raw: Array) -> Array:
        """Values of four bits are unpacked into bytes."""
        nibbles = dtype == "int4"
        size = (prod(shape) + 1) // 2 if nibbles else prod(shape) * np.dtype(dtype).itemsize
        if raw.size < size:
            raise ModelError(f"tensor {name!r} of shape {list(shape)} needs {size} bytes; its buffer has {raw.size}")
        self._charge(size)
        if nibbles:
            raw = np.stack([raw[:size] << 4, raw[:size]], axis=1).view(np.int8).ravel() >> 4
        return np.frombuffer(raw, "int8" if nibbles else dtype, prod(shape)).reshape(shape)

    def _operator(self, index: int) -> tuple[str, str, int]:
        """Its name, domain and version."""
        if index >= (count := self._model.OperatorCodesLength()):
            raise ModelError(f"a node names operator code {index}, but the file has {count}")
        code = self._model.OperatorCodes(index)
        # A writer may set either field alone, and the package's accessor reads only the old one for a code under 127.
        number = max(code._tab.GetSlot(_BUILTIN_CODE_SLOT, 0, Int32Flags), code.DeprecatedBuiltinCode())
        op = OPERATORS.get(number, f"BUILTIN_{number}")
        return (self._text(code.CustomCode()), op, code.Version()) if op == "CUSTOM" else (op, "", code.Version())

    def _node(self, index: int, table: Any, codes: Callable[[int], tuple[str, str, int]]) -> FileNode:
        """Nodes have no names in this format, so each goes by that of its first output."""
        op, domain, version = codes(table.OpcodeIndex())
        inputs, outputs = self._named(table.InputsAsNumpy()), self._named(table.OutputsAsNumpy())
        name = next(filter(None, outputs), f"#{index}")
        self._charge(len(op) + len(name))
        intermediates = self._named(table.IntermediatesAsNumpy())
        return FileNode(name, op, domain, version, inputs, outputs, self._options(table), table, intermediates)

    def _options(self, table: Any) -> dict[str, Any]:
        field = "BuiltinOptions" if table.BuiltinOptionsType() else "BuiltinOptions2"
        kind = getattr(tflite, UNIONS[field].get(getattr(table, f"{field}Type")(), ""), None)
        if kind is None or (union := getattr(table, field)()) is None:
            return {}
        options, attrs = kind(), {}
        options.Init(union.Bytes, union.Pos)
        for name, accessor in accessors(kind).items():
            value = getattr(options, accessor)()
            is_vector = accessor.endswith("AsNumpy")
            attrs[name] = self._vector(value).tolist() if is_vector else CHOICES.get(name, {}).get(value, value)
        return attrs
