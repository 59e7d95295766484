"""Lowers TFLite's nodes on real values: quantized inputs are dequantized first, and quantized outputs quantized."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from opmatrix.models.builder import Builder, Operands, no_mapping
from opmatrix.models.errors import ModelError
from opmatrix.models.from_tflite.file import FileTensor, Subgraph, read_file
from opmatrix.models.from_tflite.operators import LOWERINGS, summed_products
from opmatrix.models.importer import Importer, Shapes, SourceNode, checked_shape, require_known_inputs
from opmatrix.models.lowering.elementwise import cast
from opmatrix.models.lowering.quantization import (
    Quantization,
    dequantize,
    dequantize_bias,
    quantize,
    quantized_tensor,
    requantize_to_s32,
)
from opmatrix.models.model import Model
from opmatrix.models.operation import FLOATS, NARROW_INTEGERS, Value
from opmatrix.models.program import Program
from opmatrix.validation.tensor import Tensor

# The positions of the input, the weights and the bias.
_WEIGHTED = {
    "CONV_2D": (0, 1, 2),
    "DEPTHWISE_CONV_2D": (0, 1, 2),
    "FULLY_CONNECTED": (0, 1, 2),
    "TRANSPOSE_CONV": (2, 1, 3),
}


def read_tflite(content: bytes, shapes: Shapes) -> Model:
    """A shape applies to the input of that name in every subgraph."""
    program, models = Program(len(content)), []
    subgraphs = read_file(content, program.charge)
    require_known_inputs(shapes, [name for each in subgraphs for name in each.inputs])
    for subgraph in subgraphs:
        program = program.sibling()
        program.expect_nodes(len(subgraph.nodes))
        models.append(replace(TfliteImporter(program, subgraph).read(shapes), name=subgraph.name))
    return replace(models[0], name="", others=tuple(models[1:]))


class TfliteImporter(Importer):
    format = "tflite"

    def __init__(self, program: Program, subgraph: Subgraph) -> None:
        super().__init__(program)
        self._file = subgraph
        self._builder = Builder(self.program, 0)
        self._quantizations = {name: self._quantization(tensor) for name, tensor in self._file.tensors.items()}
        self._resized = False
        self.booleans = {name for name, tensor in self._file.tensors.items() if tensor.is_boolean}

    def read(self, shapes: Shapes) -> Model:
        """A dimension that may vary has a size in the file too, which holds unless another is given."""
        file = self._file
        written = {name for node in file.nodes for name in node.outputs}
        # A node with no mapping may keep state in a tensor that has no value.
        states = {name for node in file.nodes if node.op not in LOWERINGS for name in node.inputs}
        states -= {*file.outputs, *(name for node in file.nodes if node.op in LOWERINGS for name in node.inputs)}
        for name, tensor in file.tensors.items():
            if name not in written and (tensor.data is not None or tensor.oddity or name in states):
                value = self.program.value(tensor.stored) if tensor.data is None else self.program.constant(tensor.data)
                self.values[name] = value
        for name in file.inputs:
            own = file.tensors[name].stored.shape
            shape = checked_shape(name, shapes.get(name, own))
            if len(shape) != len(own):
                raise ModelError(f"input {name!r} has the shape {list(own)}, so it needs {len(own)} sizes")
            self._resized |= shape != own
            self.values[name] = self.program.value(self._described(name, shape))
        if odd := next((name for name in file.outputs if name not in written and file.tensors[name].oddity), None):
            raise ModelError(f"nothing computes the model's output {odd!r}")
        return self.lowered(file.nodes, file.inputs, file.outputs)

    def lower(self, builder: Builder, node: SourceNode) -> Sequence[Value]:
        if node.op not in LOWERINGS:
            raise no_mapping(node.op)
        tensors = self._file.tensors
        for name in filter(None, node.inputs + node.outputs):
            if tensors[name].oddity:
                raise no_mapping(tensors[name].oddity)
        dst = tensors[node.outputs[0]]
        inputs = [value and value.stored() for value in self.inputs_of(node)]
        # An output of narrow integers with no quantization takes the stored values as they are.
        passes_bytes = not dst.scales.size and not dst.is_boolean and dst.stored.dtype in NARROW_INTEGERS
        if dst.stored.dtype == "S32" and (counts := self._counts(builder, node, inputs)):
            return [counts]
        if node.op != "CAST" and not passes_bytes:
            inputs = self._real(builder, node, inputs)
        attrs = {**node.details, "dtype": dst.stored.dtype, "is_boolean": dst.is_boolean}
        results = LOWERINGS[node.op](builder, Operands(inputs, attrs, len(node.outputs)))
        listed = [results] if isinstance(results, Value) else results
        return [self._stored(builder, name, value) for name, value in zip(node.outputs, listed, strict=True)]

    def declared_outputs(self, node: SourceNode, unmapped: bool) -> Mapping[str, Tensor]:
        names = () if self._resized else filter(None, node.outputs)
        return {name: self._described(name, self._file.tensors[name].stored.shape) for name in names}

    def _quantization(self, tensor: FileTensor) -> Quantization | None:
        if not tensor.scales.size:
            return None
        zero_point = self.program.constant(tensor.zero_points.astype(np.int64)) if tensor.zero_points.size else None
        return Quantization(self.program.constant(tensor.scales), zero_point, tensor.axis)

    def _described(self, name: str, shape: tuple[int, ...]) -> Tensor:
        stored, quantization = Tensor(self._file.tensors[name].stored.dtype, shape), self._quantizations[name]
        return (quantization and quantized_tensor(self._builder, stored, quantization)) or stored

    def _counts(self, builder: Builder, node: SourceNode, inputs: list[Value | None]) -> Value | None:
        """The S32 outputs that quantized inputs give, which are too fine to go by way of F32."""
        operands, names = Operands(inputs, node.details, 1), (node.inputs[0], node.outputs[0]) if node.inputs else ()
        if node.op == "BATCH_MATMUL" and operands[0].dtype == operands[1].dtype == "S8":
            return summed_products(builder, operands)
        quantizations = [each for name in names if (each := self._quantizations.get(name))]
        if node.op == "QUANTIZE" and len(quantizations) == 2:
            return requantize_to_s32(builder, operands[0], *quantizations)
        return None

    def _real(self, builder: Builder, node: SourceNode, inputs: list[Value | None]) -> list[Value | None]:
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
        storage, quantization = self._file.tensors[name].stored.dtype, self._quantizations[name]
        if quantization and value.dtype in FLOATS:
            return quantize(builder, value, quantization, storage)
        if value.dtype != storage:
            raise ValueError(f"its inputs give {value.dtype}, but its output is {storage}")
        return value.described(self._described(name, value.shape))
