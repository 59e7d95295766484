"""Writes a changed model into its own .tflite file, so that all which the reader skips is kept.

A flatbuffer points only forwards. So new tables go before the whole old file, and point into it for all that stays.
Every tensor keeps its index, by which signatures and programs know it. Weights that lost their readers are cut out.
"""

import io
import struct
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import flatbuffers
import numpy as np
import tflite

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor
from opmatrix.formats.model_file import Content
from opmatrix.formats.tflite_offsets import ALIGNMENT, Cut, known_fields, set_fields
from opmatrix.formats.tflite_writer import Writer, places_of, shape_signature, stored_bytes, type_number
from opmatrix.matrix.dialects.tflite_tables import operands, options_table

# The fields of each table that is copied, in the schema's order: a scalar's format, or * for an offset.
_FIELDS = {
    "Model": "I*********",
    "SubGraph": "*****i",
    "Tensor": "*bI**b**b*I",
    "QuantizationParameters": "****B*i",
}
# Metadata that lists tensors or operators by their places.
_POSITIONAL = {
    "OfflineMemoryAllocation": "a memory plan for TFLite Micro",
    "model_control_dependencies": "an order of its operators",
    "COMPRESSION_METADATA": "compressed tensors for TFLite Micro",
}
# These run other graphs, or keep or draw values, so their operands do not tell all that they do.
_WITH_EFFECTS = ("IF", "WHILE", "CALL", "STABLEHLO", "VAR_", "READ_VAR", "HASHTABLE", "RANDOM", "MULTINOMIAL")
TRANSPOSED_WITH_BIAS = "CUSTOM:Convolution2DTransposeBias"
_DIRECTORY_ENTRY, _DIRECTORY_END = b"PK\x01\x02", b"PK\x05\x06"


def edited_tflite(original: FileModel, model: FileModel) -> bytes:
    """`original` is as it was read, and `model` has other nodes or tensors. Raises ModelError."""
    try:
        return _Editor(original).edited(model)
    except (struct.error, IndexError, TypeError, zipfile.BadZipFile):
        raise ModelError("a part of the .tflite file that would have to be kept is damaged") from None


def is_understood(node: FileNode) -> bool:
    """Whether the reader has seen all that the node states, so that other nodes may stand in for it."""
    if node.op.startswith(_WITH_EFFECTS) or node.full_op not in (*operands(), TRANSPOSED_WITH_BIAS):
        return False
    if node.record is None:
        return True
    options, kind = node.record.BuiltinOptions(), options_table(node.full_op)
    is_known = not options or all(kind and slot in known_fields(kind) for slot, _ in set_fields(options))
    return is_known and all(slot in known_fields(tflite.Operator) for slot, _ in set_fields(node.record._tab))


class _Editor(Writer):
    def __init__(self, original: FileModel) -> None:
        super().__init__()
        self._original, self._model = original, tflite.Model.GetRootAs(original.content)
        self._builder = flatbuffers.Builder(len(original.content) + ALIGNMENT)  # Nothing may follow the old file.
        self._builder.Prep(ALIGNMENT, len(original.content))
        self._end = self._builder.CreateByteVector(bytes(original.content)) - 4
        self._padding = self._end - len(original.content)
        self._buffers = [*map(self._kept, self._listed(self._model, "Buffers"))] or [self._table("Buffer")]
        self._first_code = self._model.OperatorCodesLength()
        # The old buffers that tensors gave up, and those that something still has.
        self._released, self._held = set[int](), {*self._listed(self._model, "MetadataBuffer")}

    def edited(self, model: FileModel) -> bytes:
        for each in self._listed(self._model, "Metadata"):
            self._held.add(each.Buffer())
            if what := _POSITIONAL.get(name := (each.Name() or b"").decode(errors="replace")):
                raise ModelError(
                    f"its metadata {name} holds {what}, which would not fit; fix the model before that step"
                )
        triples = zip(self._listed(self._model, "Subgraphs"), self._original.graphs, model.graphs, strict=True)
        graphs = [self._edited_graph(*each) for each in triples]
        codes = [*map(self._kept, self._listed(self._model, "OperatorCodes")), *(self._code(*x) for x in self._codes)]
        for index in (unused := self._released - self._held - {0}):
            self._buffers[index] = self._table("Buffer")
        self._builder.Finish(self._copy("Model", self._model, {1: codes, 2: graphs, 4: self._buffers}), b"TFL3")
        content = bytearray(self._builder.Output())
        del content[len(content) - self._padding :]
        shift = len(content) - len(self._original.content)
        spans = dict(enumerate(_span(each, shift) for each in self._listed(self._model, "Buffers")))
        cut = Cut(content, [spans.pop(index) for index in unused], spans.values())
        self._move_positions(content, shift, cut)
        return cut.rest()

    def _edited_graph(self, table: Any, old: FileGraph, new: FileGraph) -> int:
        tables, places = dict(zip(old.tensors, self._listed(table, "Tensors"), strict=True)), places_of(new)
        # What no node ever read may be named by something that the reader skips, such as the scales of blocks.
        unread, tensors = (_used(old) | (new.tensors.keys() - tables)) - _used(new), []
        for name, each in new.tensors.items():
            each = FileTensor(each.dtype, (0,)) if name in unread and each.data is not None else each
            is_old = name in tables
            tensors.append(
                self._edited_tensor(tables[name], old.tensors[name], each) if is_old else self._tensor(name, each)
            )
        nodes = [self._kept(node.record) if node.record else self._node(node, places) for node in new.nodes]
        return self._copy("SubGraph", table, {0: tensors, 3: nodes})

    def _edited_tensor(self, table: Any, old: FileTensor, new: FileTensor) -> int:
        changes: dict[int, Any] = {}
        if (new.shape, new.varying) != (old.shape, old.varying):
            changes |= {0: np.array(new.shape, np.int32), 7: shape_signature(new)}
        if new.data is None and old.data is not None:
            changes |= {2: None, 4: None}
        elif new.data is not None and new.data is not old.data:
            changes[2] = len(self._buffers)
            self._buffers.append(self._table("Buffer", Data=stored_bytes(new.dtype, new.data)))
        (self._released if 2 in changes else self._held).add(table.Buffer())
        before, after = old.quantization, new.quantization
        if new.dtype != old.dtype or (after and (not before or after.scales is not before.scales)):
            changes |= {1: type_number(new.dtype), 4: after and self._quantization(after)}
        elif before and after and after.axis != before.axis:
            changes[4] = self._copy("QuantizationParameters", table.Quantization(), {6: after.axis})
        return self._copy("Tensor", table, changes) if changes else self._kept(table)

    def _copy(self, kind: str, record: Any, changes: Mapping[int, Any]) -> int:
        """`changes` are by slot, and None leaves a field out."""
        formats, fields, content = _FIELDS[kind], dict[int, Any](), self._original.content
        for slot, position in set_fields(record._tab):
            if slot >= len(formats):
                raise ModelError(f"a {kind} in the file has a field that is newer than this release, and would be lost")
            number = struct.unpack_from(f"<{formats[slot].replace('*', 'I')}", content, position)[0]
            fields[slot] = self._end - position - number if formats[slot] == "*" else number
        fields |= {slot: self._field(value) for slot, value in changes.items()}
        builder = self._builder
        builder.StartObject(len(formats))
        for slot, value in fields.items():
            if value is not None:
                prepend = {"*": "UOffsetTRelative", "I": "Uint32", "i": "Int32", "b": "Int8", "B": "Uint8"}
                getattr(builder, f"Prepend{prepend[formats[slot]]}Slot")(slot, value, None)
        return int(builder.EndObject())

    def _kept(self, record: Any) -> int:
        """A builder counts offsets from the end."""
        return int(self._end - record._tab.Pos)

    @staticmethod
    def _listed(record: Any, field: str) -> list[Any]:
        return [*map(getattr(record, field), range(getattr(record, f"{field}Length")()))]

    def _move_positions(self, content: bytearray, shift: int, cut: Cut) -> None:
        """What lies after the flatbuffer is found by its position in the file: large weights and options, and the zip
        of associated files. An offset of 1 is a placeholder."""
        graphs, old = self._listed(self._model, "Subgraphs"), self._original.content
        holders = [(each, 1) for each in self._listed(self._model, "Buffers")]
        holders += [(each, 9) for graph in graphs for each in self._listed(graph, "Operators")]
        for position in {at for each, wanted in holders for slot, at in set_fields(each._tab) if slot == wanted}:
            if (offset := struct.unpack_from("<Q", old, position)[0]) > 1:
                struct.pack_into("<Q", content, shift + position, cut.moved(offset + shift))
        for position in _zip_offsets(old):
            offset = struct.unpack_from("<I", old, position)[0]
            struct.pack_into("<I", content, shift + position, cut.moved(offset + shift))


def _used(graph: FileGraph) -> set[str]:
    operands = (name for node in graph.nodes for name in (*node.inputs, *node.outputs, *node.intermediates))
    return {*graph.inputs, *graph.outputs, *operands}


def _span(buffer: Any, shift: int) -> range:
    """Where its data lies, once the old file is shifted."""
    if buffer.Offset() > 1:
        return range(start := shift + buffer.Offset(), start + buffer.Size())
    start = 0 if buffer.DataIsNone() else shift + buffer._tab.Vector(buffer._tab.Offset(4))
    return range(start, start + buffer.DataLength())


def _zip_offsets(content: Content) -> Iterator[int]:
    """Where an appended zip states positions in the file. Weights may look like the end of one by chance."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            position = archive.start_dir
    except zipfile.BadZipFile:
        return
    while content[position : position + 4] == _DIRECTORY_ENTRY:
        yield position + 42
        position += 46 + sum(struct.unpack_from("<3H", content, position + 28))
    if content[position : position + 4] != _DIRECTORY_END:
        raise ModelError("its associated files are in a ZIP64 archive, which cannot be kept")
    yield position + 16
