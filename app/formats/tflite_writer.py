"""Writes a .tflite file. Adapters import this in other environments, so it needs only NumPy and `tflite`."""

from collections.abc import Iterable, Mapping
from typing import Any

import flatbuffers
import numpy as np
import tflite
from numpy.typing import NDArray

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor
from opmatrix.matrix.dialects.tflite_tables import (
    CHOICES,
    OPERATORS,
    PACKED_BITS,
    TYPES,
    UNIONS,
    accessors,
    element_type,
    options_table,
)

_SCHEMA_VERSION = 3
_BUFFER_ALIGNMENT = 16
# The old field for an operator's number is one signed byte.
_LAST_OLD_CODE = 127


def write_tflite(model: FileModel) -> bytes:
    """A graph that has a name gets a signature of that name. Raises ModelError for what the format cannot state."""
    return Writer().file(model)


def stored_bytes(dtype: str, data: NDArray[Any]) -> NDArray[np.uint8]:
    """Narrow integers are packed, and strings follow their count and offsets. Other data has its type already."""
    if bits := PACKED_BITS.get(dtype):
        each_bit = np.unpackbits(data.astype(np.uint8).reshape(-1, 1), axis=1, count=bits, bitorder="little")
        return np.packbits(each_bit, bitorder="little")
    if dtype == "string":
        texts = [each if isinstance(each, bytes) else str(each).encode() for each in data.ravel().tolist()]
        offsets = np.cumsum([4 * (len(texts) + 2), *map(len, texts)])
        return np.frombuffer(np.array([len(texts), *offsets], "<i4").tobytes() + b"".join(texts), np.uint8)
    return np.frombuffer(data.tobytes(), np.uint8)


class Writer:
    def __init__(self) -> None:
        self._builder = flatbuffers.Builder()
        self._buffers = [self._table("Buffer")]
        self._codes: dict[tuple[str, str, int], int] = {}
        self._first_code = 0

    def file(self, model: FileModel) -> bytes:
        graphs = list(map(self._graph, model.graphs))
        signatures = [self._signature(at, graph) for at, graph in enumerate(model.graphs) if graph.name]
        codes = [self._code(*each) for each in self._codes]
        tables = {"OperatorCodes": codes, "Subgraphs": graphs, "Buffers": self._buffers, "SignatureDefs": signatures}
        self._builder.Finish(self._table("Model", Version=_SCHEMA_VERSION, **tables), b"TFL3")
        return bytes(self._builder.Output())

    def _graph(self, graph: FileGraph) -> int:
        """A tensor loses the number that the reader gave it to tell it from its namesakes."""
        places = places_of(graph)
        return self._table(
            "SubGraph",
            Tensors=[
                self._tensor(name.removesuffix(f"#{at}"), x) for at, (name, x) in enumerate(graph.tensors.items())
            ],
            Inputs=_indices(graph.inputs, places),
            Outputs=_indices(graph.outputs, places),
            Operators=[self._node(node, places) for node in graph.nodes],
            Name=graph.name or None,
        )

    def _signature(self, index: int, graph: FileGraph) -> int:
        places = places_of(graph)
        inputs, outputs = (
            [self._table("TensorMap", Name=name, TensorIndex=places[name]) for name in names]
            for names in (graph.inputs, graph.outputs)
        )
        return self._table("SignatureDef", Inputs=inputs, Outputs=outputs, SignatureKey=graph.name, SubgraphIndex=index)

    def _tensor(self, name: str, tensor: FileTensor) -> int:
        shape, stated = np.array(tensor.shape, np.int32), tensor.quantization
        if tensor.form not in ("dense", "variable") or (stated and stated.is_custom):
            raise ModelError(f"tensor {name!r} is sparse or has a quantization of its own, which cannot be written")
        fields: dict[str, Any] = {"Type": type_number(tensor.dtype), "Shape": shape, "Name": name}
        if tensor.data is not None:
            fields["Buffer"] = len(self._buffers)
            self._buffers.append(self._table("Buffer", Data=stored_bytes(tensor.dtype, tensor.data)))
        fields |= {"ShapeSignature": shape_signature(tensor), "Quantization": stated and self._quantization(stated)}
        return self._table("Tensor", IsVariable=tensor.form == "variable", HasRank=True, **fields)

    def _quantization(self, stated: FileQuantization) -> int:
        return self._table(
            "QuantizationParameters",
            Scale=stated.scales.astype(np.float32),
            ZeroPoint=stated.zero_points.astype(np.int64),
            QuantizedDimension=stated.axis,
        )

    def _node(self, node: FileNode, places: Mapping[str, int]) -> int:
        return self._table(
            "Operator",
            OpcodeIndex=self._codes.setdefault(
                (node.op, node.domain, node.version), self._first_code + len(self._codes)
            ),
            Inputs=_indices(node.inputs, places),
            Outputs=_indices(node.outputs, places),
            Intermediates=_indices(node.intermediates, places) if node.intermediates else None,
            **self._options(node),
        )

    def _options(self, node: FileNode) -> dict[str, int]:
        """A node without attributes has no table. One that is None keeps its default."""
        kind, fields = options_table(node.full_op), {}
        for name, value in node.attrs.items():
            if not (accessor := kind and accessors(kind).get(name)):
                raise ModelError(f"{node.full_op} has no option {name}")
            if accessor.endswith("AsNumpy") and value is not None:
                value = np.asarray(value, element_type(kind, accessor)) if np.size(value) else None
            elif isinstance(value, str):
                value = _number(CHOICES.get(name, {}), value, name)
            fields[accessor.removesuffix("AsNumpy")] = value
        if not fields:
            return {}
        union = next(field for field, names in UNIONS.items() if kind.__name__ in names.values())
        number = _number(UNIONS[union], kind.__name__, "options")
        return {f"{union}Type": number, union: self._table(kind.__name__, **fields)}

    def _code(self, op: str, domain: str, version: int) -> int:
        number = _number(OPERATORS, domain or op, "operator")
        numbers = {"BuiltinCode": number, "DeprecatedBuiltinCode": min(number, _LAST_OLD_CODE)}
        return self._table("OperatorCode", Version=version, CustomCode=op if domain else None, **numbers)

    def _table(self, kind: str, **fields: Any) -> int:
        """A list is one of tables. A field that is None is left out."""
        written = {name: self._field(value) for name, value in fields.items() if value is not None}
        getattr(tflite, f"{kind}Start")(self._builder)
        for name, value in written.items():
            getattr(tflite, f"{kind}Add{name}")(self._builder, value)
        return int(getattr(tflite, f"{kind}End")(self._builder))

    def _field(self, value: Any) -> Any:
        builder = self._builder
        if isinstance(value, str):
            return builder.CreateString(value)
        if isinstance(value, np.ndarray):
            builder.Prep(_BUFFER_ALIGNMENT, value.nbytes)
            return builder.CreateNumpyVector(value)
        if isinstance(value, list):
            builder.StartVector(4, len(value), 4)
            for offset in reversed(value):
                builder.PrependUOffsetTRelative(offset)
            return builder.EndVector()
        return value


def type_number(dtype: str) -> int:
    return _number(TYPES, dtype, "type")


def shape_signature(tensor: FileTensor) -> NDArray[np.int32] | None:
    sizes = [-1 if axis in tensor.varying else size for axis, size in enumerate(tensor.shape or ())]
    return np.array(sizes, np.int32) if tensor.varying else None


def places_of(graph: FileGraph) -> dict[str, int]:
    return {"": -1} | {name: at for at, name in enumerate(graph.tensors)}


def _indices(names: Iterable[str], places: Mapping[str, int]) -> NDArray[np.int32]:
    return np.array([places[name] for name in names], np.int32)


def _number(names: Mapping[int, str], name: str, what: str) -> int:
    for number, each in names.items():
        if each.upper() == name.upper():
            return number
    raise ModelError(f"TFLite has no {what} {name}")
