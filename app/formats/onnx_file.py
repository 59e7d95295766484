"""Reads an .onnx file."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence, Set
from copy import copy
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import AttributeProto, TensorProto, defs, helper

from opmatrix.formats.errors import MissingDataError, ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor, in_running_order
from opmatrix.formats.limits import OPERAND_BYTES, Allowance, checked_shape
from opmatrix.formats.model_file import DataFiles, ModelFile
from opmatrix.formats.onnx_weights import external_bytes, values_of, without_weights

_FOREIGN = "this is neither a .tflite file nor a whole .onnx file; it may be truncated, or of another format"


def read_onnx(file: ModelFile, needs_weights: bool = True) -> FileModel:
    content = file.content
    outline, raw_data = without_weights(content)
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(bytes(outline))
    except DecodeError:
        raise ModelError(_FOREIGN) from None
    # The operator sets follow the graph, so a file that is cut between two fields lacks them.
    if not model.HasField("graph") or (model.ir_version >= 3 and not model.opset_import):
        raise ModelError(_FOREIGN)
    allowance = Allowance(len(content))
    reader = _Reader(model.opset_import, allowance, file.data, needs_weights)
    overloads: dict[str, dict[str, onnx.FunctionProto]] = {}
    for each in model.functions:
        name = ":".join(filter(None, (_domain(each.domain), _text(each.name))))
        overloads.setdefault(name, {})[each.overload] = each
    functions = {name: _remembering(partial(reader.called, each)) for name, each in overloads.items()}
    graphs = [reader.graph(model.graph, raw_data)]
    return FileModel("onnx", content, graphs, functions, model.ir_version, reader.versions, file.data)


def defining_graph(node: FileNode, types: Sequence[tuple[str, int] | None]) -> FileGraph:
    """The function that ONNX defines the node by, given each input's type and rank."""
    schema: Any = defs.get_schema(node.op, node.version)
    versions = schema.context_dependent_function_opset_versions or schema.function_opset_versions
    version = max((each for each in versions if each <= node.version), default=min(versions))
    if schema.has_context_dependent_function:
        kinds = (
            helper.make_tensor_type_proto(element_type(x[0]), [None] * x[1]) if x else onnx.TypeProto() for x in types
        )
        given = node.record.SerializeToString(), [each.SerializeToString() for each in kinds]
        content = schema.get_context_dependent_function_with_opset_version(version, *given)
    else:
        content = schema.get_function_with_opset_version(version)
    function = onnx.FunctionProto.FromString(content)
    if not function.node:
        raise ValueError("its definition does not hold for these operands")
    function.attribute_proto.extend(
        each.default_value for each in schema.attributes.values() if each.default_value.name
    )
    return _Reader((), Allowance(0), DataFiles(), True).called({node.record.overload: function}, node)


def _remembering(body_of: Callable[[FileNode], FileGraph]) -> Callable[[FileNode], FileGraph]:
    """Each expansion counts against the file's limits, so whatever asks again must find the first one."""
    bodies: dict[int, tuple[FileGraph, FileNode]] = {}
    return lambda call: (bodies.get(id(call)) or bodies.setdefault(id(call), (body_of(call), call)))[0]


def type_of(code: int) -> str:
    try:
        name: str = helper.tensor_dtype_to_np_dtype(code).name
    except KeyError:
        return f"number {code}"
    return "string" if name == "object" else name


def element_type(name: str) -> int:
    """Raises TypeError or ValueError for a name that `type_of` does not give."""
    return TensorProto.STRING if name == "string" else helper.np_dtype_to_tensor_dtype(np.dtype(name))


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
    def __init__(
        self, opsets: Iterable[onnx.OperatorSetIdProto], allowance: Allowance, files: DataFiles, needs_weights: bool
    ) -> None:
        self.versions = dict(sorted((_domain(each.domain), each.version) for each in opsets))
        self._allowance, self._files, self._needs_weights = allowance, files, needs_weights

    def graph(self, graph: onnx.GraphProto, raw_data: Mapping[int, memoryview] = {}) -> FileGraph:
        """`raw_data` is what was left out of the initializers, by their places."""
        if graph.sparse_initializer:
            raise ModelError("the model has sparse initializers, which are not read; save it with dense ones")
        stated = (*graph.value_info, *graph.output, *graph.input)
        self._allowance.charge(OPERAND_BYTES * (1 + len(stated) + len(graph.initializer)))
        tensors = {_text(each.name): stated_tensor(each.type) for each in stated}
        constants = {
            _text(each.name): self._constant(each, raw_data.get(at)) for at, each in enumerate(graph.initializer)
        }
        # Before IR version 4, every initializer is listed as an input too.
        inputs = [name for name in dict.fromkeys(_text(each.name) for each in graph.input) if name not in constants]
        outputs = list(dict.fromkeys(_text(each.name) for each in graph.output))
        nodes = self._nodes(graph.node, {*inputs, *constants})
        return FileGraph(_text(graph.name), nodes, tensors | constants, inputs, outputs)

    def called(self, overloads: Mapping[str, onnx.FunctionProto], call: FileNode) -> FileGraph:
        """The function's body, with the call's attributes, and without the inputs that the call leaves out."""
        if call.record.overload not in overloads:
            raise ModelError(f"node {call.name!r} calls an overload of {call.full_op} that the model lacks")
        function = copy(overloads[call.record.overload])
        self._allowance.charge(OPERAND_BYTES + function.ByteSize())
        absent = {name for name, given in zip_longest(function.input, call.inputs) if not given}
        self._bind(function.node, {x.name: x for x in (*function.attribute_proto, *call.record.attribute)}, absent)
        inputs, outputs = list(map(_text, function.input)), list(map(_text, function.output))
        reader = _Reader(function.opset_import, self._allowance, self._files, self._needs_weights)
        return FileGraph(call.name, reader._nodes(function.node, {*inputs}), {}, inputs, outputs)

    def _bind(self, nodes: Iterable[onnx.NodeProto], given: Mapping[str, AttributeProto], absent: Set[str]) -> None:
        for node in nodes:
            for at, name in enumerate(node.input):
                if name in absent:
                    node.input[at] = ""
            for at, attribute in reversed(list(enumerate(node.attribute))):
                if source := given.get(attribute.ref_attr_name):
                    self._allowance.charge(source.ByteSize())
                    name = _text(attribute.name)
                    attribute.CopyFrom(source)
                    attribute.name = name
                elif attribute.ref_attr_name:
                    del node.attribute[at]
                else:
                    self._bind(attribute.g.node, given, absent)

    def _constant(self, tensor: TensorProto, raw: memoryview | None = None) -> FileTensor:
        name = _text(tensor.name)
        stated = FileTensor(type_of(tensor.data_type), shape := checked_shape(name, tensor.dims))
        if tensor.data_location == TensorProto.EXTERNAL:
            try:
                raw = external_bytes(name, tensor, self._files)
            except MissingDataError:
                if self._needs_weights:
                    raise
                return stated._replace(form="external")
        if (data := values_of(tensor, raw)) is None:
            raise ModelError(f"the data of tensor {name!r} is not {list(shape)} values of type {stated.dtype}")
        return stated._replace(data=data)

    def _nodes(self, nodes: Sequence[onnx.NodeProto], given: Container[str]) -> Sequence[FileNode]:
        self._allowance.add_nodes(len(nodes))
        return in_running_order([self._node(*each) for each in enumerate(nodes)], given)

    def _node(self, position: int, node: onnx.NodeProto) -> FileNode:
        self._allowance.charge(OPERAND_BYTES * (len(node.input) + len(node.output)))
        domain, inputs, outputs = _domain(node.domain), tuple(map(_text, node.input)), list(map(_text, node.output))
        while outputs and not outputs[-1]:
            outputs.pop()
        stated = (each for each in node.attribute if not each.ref_attr_name)
        attrs = {_text(each.name): self._value(helper.get_attribute_value(each)) for each in stated}
        name, version = _text(node.name) or next(filter(None, outputs), f"#{position}"), self.versions.get(domain, 1)
        return FileNode(name, _text(node.op_type), domain, max(version, 1), inputs, tuple(outputs), attrs, node)

    def _value(self, value: Any) -> Any:
        match value:
            case list():
                return [self._value(each) for each in value]
            case onnx.GraphProto():
                # These go by their places, and may repeat.
                return self.graph(value)._replace(outputs=[_text(each.name) for each in value.output])
            case TensorProto():
                return self._constant(value).data
        return _text(value) if isinstance(value, bytes) else value


def _text(field: str | bytes) -> str:
    """Protobuf hands over a string that is not UTF-8 as bytes."""
    return field if isinstance(field, str) else field.decode(errors="replace")


def _domain(field: str | bytes) -> str:
    return "" if field == "ai.onnx" else _text(field)
