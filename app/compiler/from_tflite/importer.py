"""Lowers TFLite's nodes on real values: quantized inputs are dequantized first, and quantized outputs quantized."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from opmatrix.check.trace import MAX_NESTING
from opmatrix.compiler.builder import Builder, Operands, no_mapping, unknown_operator
from opmatrix.compiler.from_tflite.operators import LOWERINGS
from opmatrix.compiler.from_tflite.recurrent import STATES
from opmatrix.compiler.importer import Importer
from opmatrix.compiler.lowering.elementwise import cast
from opmatrix.compiler.lowering.quantization import (
    Quantization,
    dequantize,
    dequantize_bias,
    quantize,
    quantized_tensor,
    requantize_to_s32,
)
from opmatrix.compiler.operation import FLOATS, NARROW_INTEGERS, Value, type_name
from opmatrix.compiler.program import Program
from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileNode, FileTensor
from opmatrix.formats.limits import checked_shape
from opmatrix.formats.reading import Shapes
from opmatrix.validation.tensor import Tensor

# The positions of the input, the weights and the bias.
_WEIGHTED = {
    "CONV_2D": (0, 1, 2),
    "DEPTHWISE_CONV_2D": (0, 1, 2),
    "FULLY_CONNECTED": (0, 1, 2),
    "TRANSPOSE_CONV": (2, 1, 3),
}


class TfliteImporter(Importer):
    def __init__(self, graph: FileGraph, program: Program) -> None:
        super().__init__(graph, program)
        self._builder, self._resized, self._depth = Builder(program, 0), False, 0
        self._storage = {name: _storage(tensor) for name, tensor in graph.tensors.items()}
        self._readers = Counter(name for node in graph.nodes for name in node.inputs)
        self._quantizations = {name: self._quantization(name, tensor) for name, tensor in graph.tensors.items()}

    def given(self, shapes: Shapes) -> Mapping[str, Tensor]:
        """A dimension that may vary has a size in the file too, which holds unless another is given."""
        nodes = self.graph.nodes
        # A node with no mapping may keep state in a tensor that has no value.
        states = {name for node in nodes if node.full_op not in LOWERINGS for name in node.inputs}
        states -= {name for node in nodes if node.full_op in LOWERINGS for name in node.inputs}
        states |= {name for name, tensor in self.graph.tensors.items() if _oddity(tensor)}
        states -= {"", *self.values, *self.graph.outputs, *(name for node in nodes for name in node.outputs)}
        given = {name: self._storage[name] for name in states}
        for name in self.graph.inputs:
            own = self._storage[name].shape
            shape = checked_shape(name, shapes.get(name, own))
            if len(shape) != len(own):
                raise ModelError(f"input {name!r} has the shape {list(own)}, so it needs {len(own)} sizes")
            self._resized |= shape != own
            given[name] = self._described(name, shape)
        return given

    def lower(self, builder: Builder, node: FileNode) -> Sequence[Value]:
        if node.full_op == "STABLEHLO_COMPOSITE":
            return self._decomposed(builder, node)
        if node.full_op not in LOWERINGS:
            raise unknown_operator(node)
        node = node._replace(inputs=tuple("" if self._is_state(node, at) else x for at, x in enumerate(node.inputs)))
        for name in filter(None, node.inputs + node.outputs):
            if oddity := _oddity(self.graph.tensors[name]):
                raise no_mapping(oddity)
        dst, inputs = node.outputs[0], [value and value.stored() for value in self.inputs_of(node)]
        dtype, is_boolean = self._storage[dst].dtype, dst in self.booleans
        if (node.op, dtype) == ("QUANTIZE", "S32") and (src := inputs[0]):
            given, wanted = self._quantizations[node.inputs[0]], self._quantizations[dst]
            if given and wanted:
                return [requantize_to_s32(builder, src, given, wanted)]
        # An output of narrow integers with no quantization takes the stored values as they are.
        passes_bytes = dtype in NARROW_INTEGERS and not is_boolean and not self._quantizations[dst]
        if not (passes_bytes or node.op == "CAST" or (node.op, dtype) == ("BATCH_MATMUL", "S32")):
            inputs = self._real(builder, node, inputs)
        last = self._storage[node.outputs[-1]]
        attrs = {**node.attrs, "dtype": dtype, "is_boolean": is_boolean, "last_dtype": last.dtype}
        results = LOWERINGS[node.op](builder, Operands(inputs, attrs, len(node.outputs)))
        listed = [results] if isinstance(results, Value) else results
        return [self._stored(builder, name, value) for name, value in zip(node.outputs, listed, strict=True)]

    def declared_outputs(self, node: FileNode, unmapped: bool) -> Mapping[str, Tensor]:
        names = () if self._resized else filter(None, node.outputs)
        return {name: self._described(name, self._storage[name].shape) for name in names}

    def _decomposed(self, builder: Builder, node: FileNode) -> list[Value]:
        """The nodes of the subgraph that it stands for are lowered in its place."""
        graph = self.program.lasting.graphs[node.attrs["decomposition_subgraph_index"]]
        if self._depth >= MAX_NESTING:
            raise ModelError(f"subgraphs nest more than {MAX_NESTING} deep, or without end")
        self.program.allowance.add_nodes(len(graph.nodes))
        inner = TfliteImporter(graph, self.program)
        inner._depth = self._depth + 1
        inner.values.update(zip(graph.inputs, self.inputs_of(node), strict=True))
        for each in graph.nodes:
            inner.values.update(zip(each.outputs, inner.lower(builder, each), strict=True))
        results = inner.inputs_of(node._replace(inputs=tuple(graph.outputs)))
        return [self._stored(builder, name, x.stored()) for name, x in zip(node.outputs, results, strict=True) if x]

    def _is_state(self, node: FileNode, place: int) -> bool:
        """Whether the input is a variable that only this node keeps."""
        name = node.inputs[place]
        return (
            place in STATES.get(node.op, ())
            and self._readers[name] == 1
            and self.graph.tensors[name].form == "variable"
        )

    def _quantization(self, name: str, tensor: FileTensor) -> Quantization | None:
        stated, stored = tensor.quantization, self._storage[name]
        if not stated or not stated.scales.any() or tensor.dtype == "bool":
            return None
        count, axis = stated.scales.size, stated.axis if len(stored.shape) > 1 else 0
        if stored.dtype not in NARROW_INTEGERS and (stored.dtype, count) != ("S32", 1):
            return None
        if count > 1 and (axis < 0 or stored.shape[axis : axis + 1] != (count,)):
            raise ModelError(f"tensor {name!r} of shape {list(stored.shape)} has {count} scales along axis {axis}")
        zero_point = self.program.constant(stated.zero_points.astype(np.int64)) if stated.zero_points.size else None
        return Quantization(self.program.constant(stated.scales), zero_point, axis)

    def _described(self, name: str, shape: tuple[int, ...]) -> Tensor:
        stored, quantization = Tensor(self._storage[name].dtype, shape), self._quantizations[name]
        return (quantization and quantized_tensor(self._builder, stored, quantization)) or stored

    def _real(self, builder: Builder, node: FileNode, inputs: list[Value | None]) -> list[Value | None]:
        # Only QUANTIZE heeds the scale of an S32 input: a bias has its own rule, and the rest are plain integers.
        quantizations = [
            self._quantizations[name] if value and (value.dtype != "S32" or node.op == "QUANTIZE") else None
            for name, value in zip(node.inputs, inputs, strict=True)
        ]
        src, weights, bias = _WEIGHTED.get(node.op, (0, 0, len(inputs)))
        if (data := inputs[src]) and (filters := inputs[weights]) and (data.dtype, filters.dtype) == ("F32", "U8"):
            # Early converters gave a float graph's int8 weights this type.
            inputs[weights] = cast(builder, filters, "S8")
        real = [
            dequantize(builder, value, quantization) if value and quantization else value
            for value, quantization in zip(inputs, quantizations, strict=True)
        ]
        counts = real[bias] if bias < len(real) else None
        first, second = quantizations[src], quantizations[weights]
        if counts and counts.dtype not in FLOATS and first and second:
            real[bias] = dequantize_bias(builder, counts, first, second)
        return real

    def _stored(self, builder: Builder, name: str, value: Value) -> Value:
        storage, quantization = self._storage[name].dtype, self._quantizations[name]
        if quantization and value.dtype in FLOATS:
            return quantize(builder, value, quantization, storage)
        if value.dtype != storage:
            raise ValueError(f"its inputs give {value.dtype}, but its output is {storage}")
        return value.described(self._described(name, value.shape))


def _storage(tensor: FileTensor) -> Tensor:
    shape = tuple(size for size in tensor.shape or () if isinstance(size, int))
    return Tensor(type_name(tensor.dtype if tensor.data is None else tensor.data.dtype.name), shape)


def _oddity(tensor: FileTensor) -> str | None:
    """Why no operator of ours can read the tensor, if none can."""
    if _storage(tensor).dtype not in NUMPY_TYPES:
        return f"the type {tensor.dtype}"
    if tensor.quantization and tensor.quantization.is_custom:
        return "a custom or blockwise quantization"
    return None if tensor.form == "dense" else f"a {tensor.form} tensor"
