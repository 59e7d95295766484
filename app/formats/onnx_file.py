"""Reads an .onnx file. Nothing here opens a path."""

from collections.abc import Container, Iterable, Sequence
from math import prod
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, numpy_helper

from opmatrix.formats.arrays import Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor, in_running_order
from opmatrix.formats.limits import OPERAND_BYTES, Allowance, checked_shape

_FOREIGN = "this is neither a .tflite file nor a whole .onnx file; it may be truncated, or of another format"


def read_onnx(content: bytes) -> FileModel:
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(content)
    except DecodeError:
        raise ModelError(_FOREIGN) from None
    # The operator sets follow the graph, so a file that is cut between two fields lacks them.
    if not model.HasField("graph") or (model.ir_version >= 3 and not model.opset_import):
        raise ModelError(_FOREIGN)
    allowance = Allowance(len(content))
    functions = [_Reader(each.opset_import, allowance).function(each) for each in model.functions]
    main = _Reader(model.opset_import, allowance).graph(model.graph)
    return FileModel("onnx", content, [main], {each.name: each for each in functions})


def type_of(element_type: int) -> str:
    try:
        name: str = helper.tensor_dtype_to_np_dtype(element_type).name
    except KeyError:
        return f"number {element_type}"
    return "string" if name == "object" else name


def stated_tensor(kind: onnx.TypeProto) -> FileTensor:
    """Some exporters write -1 for a size that varies."""
    if not kind.HasField("tensor_type"):
        return FileTensor("", None, form=(kind.WhichOneof("value") or "untyped").removesuffix("_type"))
    tensor = kind.tensor_type
    sizes = tuple(
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else _text(dim.dim_param) or None
        for dim in tensor.shape.dim
    )
    return FileTensor(type_of(tensor.elem_type), sizes if tensor.HasField("shape") else None)


class _Reader:
    def __init__(self, operator_sets: Iterable[onnx.OperatorSetIdProto], allowance: Allowance) -> None:
        self._versions = dict(sorted((_domain(each.domain), each.version) for each in operator_sets))
        self._allowance = allowance

    def graph(self, graph: onnx.GraphProto) -> FileGraph:
        if graph.sparse_initializer:
            raise ModelError("the model has sparse initializers, which are not read; save it with dense ones")
        stated = (*graph.value_info, *graph.output, *graph.input)
        self._allowance.charge(OPERAND_BYTES * (1 + len(stated) + len(graph.initializer)))
        tensors = {_text(each.name): stated_tensor(each.type) for each in stated}
        constants = {
            _text(each.name): FileTensor(type_of(each.data_type), tuple(each.dims), _array(each))
            for each in graph.initializer
        }
        # Before IR version 4, every initializer is listed as an input too.
        inputs = [name for name in dict.fromkeys(_text(each.name) for each in graph.input) if name not in constants]
        outputs = list(dict.fromkeys(_text(each.name) for each in graph.output))
        nodes = self._nodes(graph.node, {*inputs, *constants})
        return FileGraph(_text(graph.name), nodes, tensors | constants, inputs, outputs)

    def function(self, function: onnx.FunctionProto) -> FileGraph:
        self._allowance.charge(OPERAND_BYTES)
        name = ":".join(filter(None, (_domain(function.domain), _text(function.name))))
        inputs, outputs = list(map(_text, function.input)), list(map(_text, function.output))
        return FileGraph(name, self._nodes(function.node, {*inputs}), {}, inputs, outputs)

    def _nodes(self, nodes: Sequence[onnx.NodeProto], given: Container[str]) -> Sequence[FileNode]:
        self._allowance.add_nodes(len(nodes))
        return in_running_order([self._node(*each) for each in enumerate(nodes)], given)

    def _node(self, position: int, node: onnx.NodeProto) -> FileNode:
        """In a function, an attribute that its caller gives stays the record that names it."""
        self._allowance.charge(OPERAND_BYTES * (len(node.input) + len(node.output)))
        domain, inputs, outputs = _domain(node.domain), tuple(map(_text, node.input)), list(map(_text, node.output))
        while outputs and not outputs[-1]:
            outputs.pop()
        attrs = {
            _text(each.name): each if each.ref_attr_name else self._value(helper.get_attribute_value(each))
            for each in node.attribute
        }
        name, version = _text(node.name) or next(filter(None, outputs), f"#{position}"), self._versions.get(domain, 1)
        return FileNode(name, _text(node.op_type), domain, max(version, 1), inputs, tuple(outputs), attrs, node)

    def _value(self, value: Any) -> Any:
        match value:
            case list():
                return [self._value(each) for each in value]
            case onnx.GraphProto():
                return self.graph(value)
            case TensorProto():
                return _array(value)
        return _text(value) if isinstance(value, bytes) else value


def _text(field: str | bytes) -> str:
    """Protobuf hands over a string that is not UTF-8 as bytes."""
    return field if isinstance(field, str) else field.decode(errors="replace")


def _domain(field: str | bytes) -> str:
    return "" if field == "ai.onnx" else _text(field)


def _array(tensor: TensorProto) -> Array:
    name = _text(tensor.name)
    if tensor.data_location == TensorProto.EXTERNAL:
        raise ModelError(
            f"tensor {name!r} points to external data, which is never opened; "
            "save the model as one file, with onnx.save(onnx.load(path), new_path)"
        )
    shape = checked_shape(name, tensor.dims)
    try:
        # No type packs more than eight elements into a byte. The count comes first, as unpacking trusts it.
        if prod(shape) <= 8 * tensor.ByteSize():
            return numpy_helper.to_array(tensor)
    except (KeyError, OverflowError, TypeError, ValueError):
        pass
    raise ModelError(f"the data of tensor {name!r} is not {list(shape)} values of type {type_of(tensor.data_type)}")
