"""Reads a .tflite file. Options and their choices have the names that the schema gives them."""

import struct
from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any

import numpy as np
import tflite
from flatbuffers.number_types import Int32Flags
from flatbuffers.table import Table

from opmatrix.formats.arrays import Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor, in_running_order
from opmatrix.formats.limits import OPERAND_BYTES, Allowance, checked_shape
from opmatrix.formats.model_file import Content
from opmatrix.matrix.dialects.tflite_tables import CHOICES, OPERATORS, TYPES, UNIONS, accessors

_BUILTIN_CODE_SLOT = 10
_MOST_SLOTS = 64


def read_tflite(content: Content) -> FileModel:
    try:
        return FileModel("tflite", content, _Reader(content).graphs(), {})
    except (struct.error, AttributeError, IndexError, OverflowError, TypeError, ValueError):
        raise ModelError("the .tflite file is truncated or damaged: it points outside itself") from None


class _QuickTable(Table):  # type: ignore[misc]
    """The library's own takes a dozen calls to find each field, which is most of the time that reading takes."""

    __slots__ = ("_offsets",)

    def __init__(self, table: Any) -> None:
        super().__init__(table.Bytes, table.Pos)
        if (vtable := self.Pos - struct.unpack_from("<i", self.Bytes, self.Pos)[0]) < 0:
            raise IndexError(vtable)
        count = min(struct.unpack_from("<H", self.Bytes, vtable)[0] // 2, _MOST_SLOTS)
        self._offsets = struct.unpack_from(f"<{count}H", self.Bytes, vtable)

    def Offset(self, slot: int) -> int:
        return int(self._offsets[slot // 2]) if slot // 2 < len(self._offsets) else 0

    def GetVectorAsNumpy(self, flags: Any, offset: int) -> Array:
        start = self.Pos + offset + struct.unpack_from("<I", self.Bytes, self.Pos + offset)[0]
        return np.frombuffer(
            self.Bytes, flags.packer_type.format, struct.unpack_from("<I", self.Bytes, start)[0], start + 4
        )


def _quick(record: Any) -> Any:
    if record:
        record._tab = _QuickTable(record._tab)
    return record


class _Reader:
    """A flatbuffer's tables may share their parts, so whatever is copied out of it is charged for."""

    def __init__(self, content: Content) -> None:
        self._content, self._allowance = content, Allowance(len(content))
        self._model, self._charge = _quick(tflite.Model.GetRootAs(content)), self._allowance.charge
        self._names: list[str] = []

    def graphs(self) -> list[FileGraph]:
        """Each goes by the name of its signature, or else by its own."""
        model, codes = self._model, cache(self._operator)
        self._charge(8 * OPERAND_BYTES * (model.SubgraphsLength() + model.SignatureDefsLength()))
        signatures = map(model.SignatureDefs, range(model.SignatureDefsLength()))
        keys = {each.SubgraphIndex(): self._text(each.SignatureKey()) for each in signatures}
        return [
            self._graph(keys.get(index) or self._text(graph.Name()) or f"subgraph {index}", graph, codes)
            for index, graph in enumerate(map(_quick, map(model.Subgraphs, range(model.SubgraphsLength()))))
        ]

    def _graph(self, title: str, graph: Any, codes: Callable[[int], tuple[str, str, int]]) -> FileGraph:
        self._allowance.add_nodes(graph.OperatorsLength())
        self._charge(2 * OPERAND_BYTES * graph.TensorsLength())
        tensors: dict[str, FileTensor] = {}
        for index, table in enumerate(map(_quick, map(graph.Tensors, range(graph.TensorsLength())))):
            name = self._text(table.Name())
            while not name or name in tensors:
                name += f"#{index}"
            tensors[name] = self._tensor(name, table)
        self._names = list(tensors)
        nodes = [self._node(index, _quick(graph.Operators(index)), codes) for index in range(graph.OperatorsLength())]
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
        dtype = TYPES.get(code := table.Type(), f"number {code}").lower()
        shape = checked_shape(name, self._vector(table.ShapeAsNumpy()).tolist())
        varying = tuple(at for at, size in enumerate(self._vector(table.ShapeSignatureAsNumpy()).tolist()) if size < 0)
        form = "sparse" if table.Sparsity() else "variable" if table.IsVariable() else "dense"
        raw, quantization = self._buffer(name, table.Buffer()), None
        has_numbers = form == "dense" and dtype in np.sctypeDict and (raw.size or 0 in shape)
        if stated := _quick(table.Quantization()):
            scales, zero_points = self._vector(stated.ScaleAsNumpy()), self._vector(stated.ZeroPointAsNumpy())
            quantization = FileQuantization(scales, zero_points, stated.QuantizedDimension(), stated.DetailsType() > 0)
        data = self._data(name, dtype, shape, raw) if has_numbers else None
        return FileTensor(dtype, shape, data, form, quantization, varying)

    def _buffer(self, name: str, index: int) -> Array:
        if index == 0:
            return np.zeros(0, np.uint8)
        if index >= self._model.BuffersLength():
            raise ModelError(f"tensor {name!r} names buffer {index}, but the file has {self._model.BuffersLength()}")
        buffer = _quick(self._model.Buffers(index))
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
