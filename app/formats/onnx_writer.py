"""Writes a changed model into a copy of its own .onnx file, so that all which the reader skips is kept."""

from collections.abc import Container, Iterator
from typing import Any

import onnx
from google.protobuf.message import Message
from onnx import helper, numpy_helper

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileModel, FileTensor
from opmatrix.formats.onnx_file import element_type
from opmatrix.formats.onnx_weights import without_weights

# Before this IR version every initializer is listed as an input, and none can be overridden.
_SEPARATE_INITIALIZERS = 4


def edited_onnx(original: FileModel, model: FileModel) -> bytes:
    """`original` is as it was read, and `model` has other nodes, tensors or versions. Raises ModelError."""
    proto: onnx.ModelProto = onnx.ModelProto.FromString(bytes(original.content))
    graph, old, new = proto.graph, original.graphs[0], model.graphs[0]
    if proto.training_info:
        raise ModelError("the model has training graphs, which would no longer fit it")
    read_before = {*_reads(graph)}
    del graph.node[:]
    graph.node.extend(node.record for node in new.nodes)
    read, written = {*_reads(graph)}, {name for node in new.nodes for name in node.outputs}
    unread = read_before - read - default_inputs(original) - {*new.inputs}
    gone = unread | ({name for node in old.nodes for name in node.outputs} - written)
    for listed, names in ((graph.initializer, unread), (graph.input, unread), (graph.value_info, gone)):
        _remove(listed, names)
    for each in (*graph.input, *graph.output, *graph.value_info):
        if (tensor := new.tensors.get(each.name)) and tensor is not old.tensors.get(each.name) and tensor.data is None:
            _restate(each.type, tensor)
    stored = {each.name for each in graph.initializer}
    for name, tensor in new.tensors.items():
        if tensor.data is not None and name in read and name not in stored:
            graph.initializer.append(numpy_helper.from_array(tensor.data, name))
            if model.version < _SEPARATE_INITIALIZERS:
                graph.input.append(helper.make_tensor_value_info(name, element_type(tensor.dtype), tensor.data.shape))
    if original.version < _SEPARATE_INITIALIZERS <= model.version:
        _remove(graph.input, stored)
    proto.ir_version = model.version
    for imported in proto.opset_import:
        if imported.domain in ("", "ai.onnx"):
            imported.version = model.opsets[""]
    if proto.ByteSize() > onnx.checker.MAXIMUM_PROTOBUF:
        raise ModelError("the fixed model would be past 2 GiB; save the original with external data first")
    return bytes(proto.SerializeToString())


def default_inputs(model: FileModel) -> frozenset[str]:
    """The initializers that a run may override."""
    proto: onnx.ModelProto = onnx.ModelProto.FromString(bytes(without_weights(model.content)[0]))
    inputs = {each.name for each in proto.graph.input if proto.ir_version >= _SEPARATE_INITIALIZERS}
    return frozenset(each.name for each in proto.graph.initializer if each.name in inputs)


def external_files(content: bytes) -> set[str]:
    """Where its weights lie, from the model's own folder."""
    entries = (each for tensor in _tensors(onnx.ModelProto.FromString(content)) for each in tensor.external_data)
    return {each.value for each in entries if each.key == "location"}


def _remove(listed: Any, names: Container[str]) -> None:
    for at in reversed([at for at, each in enumerate(listed) if each.name in names]):
        del listed[at]


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if isinstance(value, Message) else value:
                yield from _tensors(each)


def _reads(graph: onnx.GraphProto) -> Iterator[str]:
    yield from (each.name for each in graph.output)
    yield from (x.value for each in graph.quantization_annotation for x in each.quant_parameter_tensor_names)
    for node in graph.node:
        yield from node.input
        for attribute in node.attribute:
            for inner in (attribute.g, *attribute.graphs) if attribute.HasField("g") else attribute.graphs:
                yield from _reads(inner)


def _restate(kind: onnx.TypeProto, tensor: FileTensor) -> None:
    """A dimension that stays keeps its denotation."""
    if not kind.HasField("tensor_type") or not kind.tensor_type.elem_type:
        return
    kind.tensor_type.elem_type, dims = element_type(tensor.dtype), kind.tensor_type.shape.dim
    if tensor.shape is not None and len(dims) != len(tensor.shape):
        del dims[:]
        dims.extend(onnx.TensorShapeProto.Dimension() for _ in tensor.shape)
    for dim, size in zip(dims, tensor.shape or (), strict=False):
        if isinstance(size, int):
            dim.dim_value = size
        elif size:
            dim.dim_param = size
