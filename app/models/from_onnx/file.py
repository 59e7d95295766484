"""Parses an .onnx file, and reads its tensors and attributes. Nothing here opens a path."""

from collections.abc import Iterator
from math import prod
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from opmatrix.models.errors import ModelError
from opmatrix.models.importer import checked_shape, require_few_nodes
from opmatrix.models.operation import type_name
from opmatrix.runtime.arrays import Array

_FOREIGN = "this is neither a .tflite file nor a whole .onnx file; it may be truncated, or of another format"


def parse(content: bytes) -> onnx.ModelProto:
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(content)
    except DecodeError:
        raise ModelError(_FOREIGN) from None
    # The operator sets follow the graph, so a file that is cut between two fields lacks them.
    if not model.HasField("graph") or (model.ir_version >= 3 and not model.opset_import):
        raise ModelError(_FOREIGN)
    require_few_nodes(len(model.graph.node))
    for tensor in _tensors(model.graph):
        if tensor.data_location == TensorProto.EXTERNAL:
            raise ModelError(
                f"tensor {text(tensor.name)!r} points to external data, which is never opened; "
                "save the model as one file, with onnx.save(onnx.load(path), new_path)"
            )
    return model


def text(field: str | bytes) -> str:
    """Protobuf hands over a string that is not UTF-8 as bytes."""
    return field if isinstance(field, str) else field.decode(errors="replace")


def dtype_of(element_type: int) -> str:
    try:
        name = helper.tensor_dtype_to_np_dtype(element_type).name
    except KeyError:
        return f"number {element_type}"
    return "string" if name == "object" else type_name(name)


def to_array(tensor: TensorProto) -> Array:
    name = text(tensor.name)
    shape = checked_shape(name, tensor.dims)
    try:
        # No type packs more than eight elements into a byte. The count comes first, as unpacking trusts it.
        if prod(shape) <= 8 * tensor.ByteSize():
            return numpy_helper.to_array(tensor)
    except (KeyError, OverflowError, TypeError, ValueError):
        pass
    raise ModelError(f"the data of tensor {name!r} is not {list(shape)} values of type {dtype_of(tensor.data_type)}")


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: _attribute(each) for each in node.attribute}


def _attribute(attribute: AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    return to_array(value) if isinstance(value, TensorProto) else text(value) if isinstance(value, bytes) else value


def _tensors(graph: onnx.GraphProto) -> Iterator[TensorProto]:
    """All that the graph holds, in attributes and subgraphs too."""
    dense, sparse = [*graph.initializer], [*graph.sparse_initializer]
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if (
            attribute.HasField("t")
            or attribute.HasField("sparse_tensor")
            or attribute.tensors
            or attribute.sparse_tensors
        ):
            dense += [attribute.t, *attribute.tensors]
            sparse += [attribute.sparse_tensor, *attribute.sparse_tensors]
        for subgraph in [attribute.g, *attribute.graphs] if attribute.HasField("g") else attribute.graphs:
            yield from _tensors(subgraph)
    yield from dense
    yield from (part for each in sparse for part in (each.values, each.indices))
