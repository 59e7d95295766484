"""How a .tflite file says what a rewrite builds."""

from collections.abc import Mapping, Sequence
from typing import Any

from opmatrix.formats.arrays import Array
from opmatrix.formats.graph import FileNode, FileTensor
from opmatrix.matrix.dialects.tflite_tables import default_options, first_version, operands
from opmatrix.rewriting.builder import Builder, Pairs
from opmatrix.rewriting.values import Node, Value, open_axes, stated_size

_NAMES = {
    "Concat": "CONCATENATION",
    "Max": "MAXIMUM",
    "Min": "MINIMUM",
    "Sigmoid": "LOGISTIC",
    "Where": "SELECT_V2",
    "Not": "LOGICAL_NOT",
    "And": "LOGICAL_AND",
    "Or": "LOGICAL_OR",
    "ReduceSum": "SUM",
    "ReduceMean": "MEAN",
    "ReduceMax": "REDUCE_MAX",
}
_DATA = {"input", "input1", "input2", "inputs", "filter", "bias", "alpha", "constant_values", "update", "updates"}
_DATA |= {"value", "on_value", "off_value", "diagonal"}


class TfliteBuilder(Builder):
    format, channel_axis, index_type = "tflite", -1, "int32"

    def formals(self, op: str, version: int | None = None) -> Sequence[str]:
        return [each.name for each in operands()[op][0]] if op in operands() else []

    def data_places(self, node: Node) -> list[int]:
        formals = self.formals(node.op) or [""]
        return [at for at, x in enumerate(node.inputs) if x and formals[min(at, len(formals) - 1)] in _DATA]

    def native(self, op: str) -> str:
        return _NAMES.get(op, op.upper())

    def node(self, op: str, inputs: Sequence[Value | None], outputs: Sequence[Value], attrs: Mapping[str, Any]) -> Node:
        """No kernel reads the version, and every runtime has the first. Only a dilation is ignored by one that old."""
        attrs = {} if op == "CAST" else default_options(op) | dict(attrs)  # Its options repeat the tensors' types.
        is_dilated = op == "DEPTHWISE_CONV_2D" and max(attrs["dilation_h_factor"], attrs["dilation_w_factor"]) > 1
        if self.formals(op)[len(inputs) :] == ["bias"] and op != "TRANSPOSE_CONV":
            inputs = [*inputs, None]
        return Node(op, 2 if is_dilated else first_version(op), tuple(inputs), tuple(outputs), attrs)

    def reducing(self, axes: Sequence[int]) -> dict[str, Any]:
        return {"axis": list(axes), "keep_dims": True}

    @staticmethod
    def file_node(node: Node, names: Mapping[Value, str], name: str) -> FileNode:
        inputs, outputs = (tuple(names[x] if x else "" for x in side) for side in (node.inputs, node.outputs))
        domain, _, op = node.op.rpartition(":")
        return FileNode(outputs[0], op, domain, node.version, inputs, outputs, node.attrs, None)

    @staticmethod
    def file_tensor(value: Value) -> FileTensor:
        shape = tuple(map(stated_size, value.shape))
        return FileTensor(value.dtype, shape, value.data, "dense", value.quantization, open_axes(value.shape))

    def _slice(self, x: Value, cuts: Mapping[int, range], y: Value) -> Value:
        """SLICE would make its result dynamic wherever a size is open."""
        whole = [cuts.get(axis, range(stated_size(size))) for axis, size in enumerate(x.shape)]
        mask = sum(1 << axis for axis in open_axes(x.shape) if axis not in cuts)
        bounds = {"begin": [cut[0] for cut in whole], "end": [cut[-1] + 1 for cut in whole]}
        steps = [cut.step if len(cut) > 1 else 1 for cut in whole]
        return self.emit("STRIDED_SLICE", [x], y, **bounds, strides=steps, begin_mask=mask, end_mask=mask)

    def _pad(self, x: Value, pairs: Pairs, filling: Array | None, y: Value) -> Value:
        value = None if filling is None else x.holding(filling.reshape(()))
        return self.emit("PADV2" if value else "PAD", [x], y, paddings=pairs, constant_values=value)
