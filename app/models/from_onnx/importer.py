"""Lowers ONNX's nodes. The format keeps quantization in operators, so a tensor has it only on its way between them."""

from collections.abc import Mapping, Sequence

import onnx
from onnx import TensorProto, checker, defs, helper, numpy_helper, shape_inference

from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_RANK
from opmatrix.models.builder import LONGEST_LIST, Builder, Operands, RefusedNodeError, no_mapping
from opmatrix.models.errors import ModelError
from opmatrix.models.from_onnx.file import attributes, dtype_of, parse, text, to_array
from opmatrix.models.from_onnx.operators import COPYING, LOWERINGS, PREDICATES
from opmatrix.models.importer import Importer, Shapes, SourceNode, checked_shape, require_known_inputs
from opmatrix.models.model import Model
from opmatrix.models.operation import Value, same_meaning
from opmatrix.models.program import OPERAND_BYTES, Program
from opmatrix.models.report import NEWER_OPSET
from opmatrix.runtime.arrays import NUMPY_TYPES
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.verdict import Finding

_STANDARD = ("", "ai.onnx")
# The newest operator sets that the lowerings were written against.
_NEWEST = {"": min(29, defs.onnx_opset_version()), "com.microsoft": 1}
# onnxruntime runs these in earlier operator sets too, with the operands and attributes of the one named.
_BORROWED = {"LayerNormalization": 17, "GroupNormalization": 21, "ThresholdedRelu": 10}
_INFERENCE_FAILS = (
    checker.ValidationError,
    shape_inference.InferenceError,
    defs.SchemaError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


class OnnxImporter(Importer):
    format = "onnx"

    def __init__(self, content: bytes) -> None:
        super().__init__(Program(len(content)))
        self._model = parse(content)
        graph = self._model.graph
        imports = sorted((each.version, text(each.domain)) for each in self._model.opset_import)
        self._versions = {"" if domain in _STANDARD else domain: version for version, domain in imports}
        self._opset = max(self._versions.get("", 1), 1)
        self._declared = {text(each.name): each.type for each in (*graph.value_info, *graph.output)}
        self._symbols: dict[str | bytes, int] = {}

    def read(self, shapes: Shapes) -> Model:
        graph = self._model.graph
        self.program.expect_nodes(len(graph.node))
        self.program.charge(OPERAND_BYTES * (len(graph.initializer) + len(graph.input) + len(graph.output)))
        for tensor in graph.initializer:
            self._define(text(tensor.name), self.program.constant(to_array(tensor)), tensor.data_type)
        if graph.sparse_initializer:
            raise ModelError("the model has sparse initializers, which are not read; save it with dense ones")
        # Before IR version 4, every initializer is listed as an input too.
        inputs = {text(each.name): each.type for each in graph.input if text(each.name) not in self.values}
        require_known_inputs(shapes, list(inputs))
        for name in sorted(inputs, key=lambda name: name not in shapes):
            value = self.program.value(self._input(name, inputs[name], shapes.get(name)))
            self._define(name, value, inputs[name].tensor_type.elem_type)
        outputs = list(dict.fromkeys(text(each.name) for each in graph.output))
        return self.lowered([self._source(*each) for each in enumerate(graph.node)], list(inputs), outputs)

    def lower(self, builder: Builder, node: SourceNode) -> Sequence[Value]:
        domain = node.op.rpartition(":")[0]
        if domain in _NEWEST and (version := self._versions.get(domain, 1)) > _NEWEST[domain]:
            said = f"operator set {version} of {domain or 'ONNX'} is newer than {_NEWEST[domain]}, the newest known"
            raise RefusedNodeError(Finding(NEWER_OPSET, f"Not checked: {said}.", "/operators"))
        if node.op not in LOWERINGS:
            raise no_mapping(node.op)
        inputs = self.inputs_of(node)
        if defs.has(node.op):
            self._check(node.details)
        quantized = [value.tensor for value in inputs[: None if node.op == "Concat" else 1] if value]
        if node.op not in COPYING or not all(
            each.axis is None and same_meaning(each, quantized[0]) for each in quantized
        ):
            inputs = [value and value.stored() for value in inputs]
        attrs = attributes(node.details)
        if node.op == "CastLike" and node.inputs[1] in self.booleans:
            attrs["to"] = TensorProto.BOOL
        count = max((place + 1 for place, name in enumerate(node.outputs) if name), default=1)
        results = LOWERINGS[node.op](builder, Operands(inputs, attrs, count, self._opset))
        if self._gives_booleans(node, attrs):
            self.booleans.update(node.outputs)
        elif node.op == "Dropout" and self._opset >= 10:
            self.booleans.update(node.outputs[1:])
        return [results] if isinstance(results, Value) else results

    def declared_outputs(self, node: SourceNode, unmapped: bool) -> Mapping[str, Tensor]:
        inferred = self._inferred(node) if unmapped else {}
        found = [*inferred.items(), *((name, self._declared.get(name)) for name in node.outputs)]
        return {name: tensor for name, kind in reversed(found) if kind and (tensor := self._tensor(kind))}

    def _define(self, name: str, value: Value, element_type: int) -> None:
        self.values[name] = value
        if element_type == TensorProto.BOOL:
            self.booleans.add(name)

    def _source(self, position: int, node: onnx.NodeProto) -> SourceNode:
        self.program.charge(OPERAND_BYTES * len(node.input))
        if node.domain in _STANDARD:
            node.ClearField("domain")
        op = f"{text(node.domain)}:{text(node.op_type)}" if node.domain else text(node.op_type)
        inputs, outputs = tuple(map(text, node.input)), list(map(text, node.output))
        while outputs and not outputs[-1]:
            outputs.pop()
        return SourceNode(
            text(node.name) or next(filter(None, outputs), f"#{position}"), op, inputs, tuple(outputs), node
        )

    def _check(self, node: onnx.NodeProto) -> None:
        """An attribute that the operator set does not define might change the meaning, so it is not passed over."""
        context = checker.C.CheckerContext()
        context.ir_version, context.opset_imports = (
            onnx.IR_VERSION,
            {"": max(self._opset, _BORROWED.get(node.op_type, 1))},
        )
        try:
            checker.check_node(node, context)
        except (checker.ValidationError, shape_inference.InferenceError) as error:
            raise ValueError(str(error)) from None

    def _gives_booleans(self, node: SourceNode, attrs: Mapping[str, object]) -> bool:
        if node.op in ("Cast", "CastLike", "Constant", "ConstantOfShape"):
            return attrs.get("to") == TensorProto.BOOL or getattr(attrs.get("value"), "dtype", None) == "bool"
        source = node.inputs[node.op == "Where"]
        return node.op in PREDICATES or (source in self.booleans and node.op not in ("Shape", "Size"))

    def _input(self, name: str, kind: onnx.TypeProto, given: tuple[int, ...] | None) -> Tensor:
        if not kind.HasField("tensor_type"):
            raise ModelError(f"input {name!r} is no tensor, and only tensors are read")
        dims = kind.tensor_type.shape.dim if kind.tensor_type.HasField("shape") else None
        sizes = [self._size(dim) for dim in dims or ()]
        spelled = ", ".join(
            str(size or text(dim.dim_param) or "?") for dim, size in zip(dims or (), sizes, strict=True)
        )
        if given is None and (dims is None or None in sizes):
            example = ",".join("N" if size is None else str(size) for size in sizes) or "1,3,320,320"
            raise ModelError(
                f"input {name!r} has {'no shape' if dims is None else f'symbolic dimensions, [{spelled}]'}; "
                f"give its sizes with --shape {name}={example} (over HTTP, the query parameter `shape`)"
            )
        if given is not None and dims is not None:
            fixed = [dim.dim_value if dim.dim_value > 0 else None for dim in dims]
            if len(given) != len(fixed) or any(own not in (None, size) for own, size in zip(fixed, given, strict=True)):
                raise ModelError(f"input {name!r} is [{spelled}] in the file, so it cannot be {list(given)}")
            self._symbols.update({dim.dim_param: size for dim, size in zip(dims, given, strict=True) if dim.dim_param})
        shape = checked_shape(name, [size or 0 for size in sizes] if given is None else given)
        return Tensor(dtype_of(kind.tensor_type.elem_type), shape)

    def _size(self, dim: onnx.TensorShapeProto.Dimension) -> int | None:
        """Some exporters write -1 for a size that varies."""
        return dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else self._symbols.get(dim.dim_param)

    def _tensor(self, kind: onnx.TypeProto) -> Tensor | None:
        sizes = [self._size(dim) for dim in kind.tensor_type.shape.dim]
        shape = tuple(size for size in sizes if size is not None and size <= MAX_DIMENSION)
        if not kind.tensor_type.HasField("shape") or len(shape) != len(sizes) or len(shape) > MAX_RANK:
            return None
        return Tensor(dtype_of(kind.tensor_type.elem_type), shape)

    def _inferred(self, node: SourceNode) -> Mapping[str, onnx.TypeProto]:
        """ONNX's own inference, for a node with no mapping."""
        values = {name: value for name in node.inputs if (value := self.values.get(name))}
        if len(values) < len({*node.inputs} - {""}) or any(each.HasField("g") for each in node.details.attribute):
            return {}
        try:
            schema = defs.get_schema(node.op, self._opset)
            types = {
                name: helper.make_tensor_type_proto(self._element_type(name, each), each.shape)
                for name, each in values.items()
            }
            small = {name: each for name, each in values.items() if each.constant and each.tensor.size <= LONGEST_LIST}
            self.program.charge(8 * sum(each.tensor.size for each in small.values()))
            data = {name: numpy_helper.from_array(self.program.data(each)) for name, each in small.items()}
            return shape_inference.infer_node_outputs(schema, node.details, types, data)
        except _INFERENCE_FAILS:
            return {}

    def _element_type(self, name: str, value: Value) -> int:
        return TensorProto.BOOL if name in self.booleans else helper.np_dtype_to_tensor_dtype(NUMPY_TYPES[value.dtype])
