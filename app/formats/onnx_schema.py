"""What ONNX's own definitions say of a node."""

from collections.abc import Container, Mapping

import numpy as np
import onnx
from onnx import checker, defs, helper, numpy_helper, shape_inference

from opmatrix.formats.graph import FileGraph, FileNode, FileTensor
from opmatrix.formats.onnx_file import element_type, stated_tensor

# onnxruntime runs these in earlier operator sets too, with the operands and attributes of the one named.
_BORROWED = {"LayerNormalization": 17, "GroupNormalization": 21, "ThresholdedRelu": 10}
_REFUSALS = (checker.ValidationError, shape_inference.InferenceError, defs.SchemaError)


def require_well_formed(node: FileNode) -> None:
    """Raises ValueError. An attribute that the operator set lacks might change the meaning, so it is a fault."""
    context = checker.C.CheckerContext()
    context.ir_version, context.opset_imports = onnx.IR_VERSION, {"": _version(node)}
    try:
        if defs.has(node.full_op):
            node.record.ClearField("domain")  # The checker does not know it as ai.onnx.
            checker.check_node(node.record, context)
    except _REFUSALS as error:
        raise ValueError(str(error)) from None


def boolean_outputs(node: FileNode, booleans: Container[str]) -> list[str]:
    """Those of a well-formed node, given which tensors before it are boolean."""
    if node.attrs.get("to") in (onnx.TensorProto.BOOL, "BOOL") or np.asarray(node.attrs.get("value")).dtype == bool:
        return list(node.outputs)
    if not defs.has(node.full_op):
        return []
    schema = defs.get_schema(node.op, _version(node))
    kinds = {formal.type_str for formal, name in zip(schema.inputs, node.inputs, strict=False) if name in booleans}
    gives = [each.type_str in kinds or each.types == {"tensor(bool)"} for each in schema.outputs]
    return [name for place, name in enumerate(node.outputs) if gives[min(place, len(gives) - 1)]]


def inferred_outputs(node: FileNode, inputs: Mapping[str, FileTensor]) -> dict[str, FileTensor]:
    """Nothing where the definitions cannot tell. Raises ValueError where they refuse these inputs."""
    if not defs.has(node.full_op) or any(isinstance(each, FileGraph) for each in node.attrs.values()):
        return {}
    if (
        node.full_op == "STFT"
        and (signal := inputs.get(node.inputs[0] if node.inputs else ""))
        and len(signal.shape or ()) == 2
    ):
        # Exporters leave out the last axis of a real signal, and onnxruntime takes that.
        inputs = {**inputs, node.inputs[0]: signal._replace(shape=(*(signal.shape or ()), 1), data=None)}
    try:
        schema = defs.get_schema(node.op, _version(node))
        types = {name: helper.make_tensor_type_proto(element_type(x.dtype), x.shape) for name, x in inputs.items()}
        data = {name: numpy_helper.from_array(each.data) for name, each in inputs.items() if each.data is not None}
    except (defs.SchemaError, TypeError, ValueError):
        return {}
    try:
        found = shape_inference.infer_node_outputs(schema, node.record, types, data)
    except _REFUSALS as error:
        raise ValueError(str(error)) from None
    except (LookupError, RuntimeError, TypeError, ValueError):
        return {}
    value = next(iter(node.attrs.values()), None) if node.op == "Constant" else None
    return {name: _holding(stated_tensor(kind), value) for name, kind in found.items()}


def _holding(tensor: FileTensor, value: object) -> FileTensor:
    if not isinstance(value, np.ndarray | int | float | list) or tensor.dtype == "string":
        return tensor
    return tensor._replace(data=np.asarray(value, tensor.dtype))


def _version(node: FileNode) -> int:
    return max(node.version, _BORROWED.get(node.op, 1))
