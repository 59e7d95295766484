"""How an .onnx file says what a rewrite builds, in the operator set that it has."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from onnx import defs, helper, numpy_helper

from opmatrix.formats.arrays import Array
from opmatrix.formats.graph import FileNode, FileTensor
from opmatrix.formats.onnx_file import element_type
from opmatrix.rewriting.builder import Builder, Pairs
from opmatrix.rewriting.values import Node, Open, UnfitError, Value, open_axes, require


@cache
def schema_of(op: str, version: int) -> defs.OpSchema:
    if not defs.has(op, version) or (schema := defs.get_schema(op, version)).deprecated:
        raise UnfitError
    return schema


class OnnxBuilder(Builder):
    format, channel_axis, index_type = "onnx", 1, "int64"

    def formals(self, op: str, version: int | None = None) -> Sequence[str]:
        return [each.name for each in schema_of(op, version or self.version).inputs]

    def data_places(self, node: Node) -> list[int]:
        """Those whose type the result has, or else the first one's."""
        schema = schema_of(node.op, node.version)
        kinds = [schema.inputs[min(at, len(schema.inputs) - 1)].type_str for at in range(len(node.inputs))]
        main = schema.outputs[0].type_str
        main = main if main in kinds and not main.startswith("tensor") else kinds[0]
        return [at for at, kind in enumerate(kinds) if kind == main and node.inputs[at]]

    def native(self, op: str) -> str:
        return op

    def node(self, op: str, inputs: Sequence[Value | None], outputs: Sequence[Value], attrs: Mapping[str, Any]) -> Node:
        attrs = {**attrs, "to": element_type(outputs[0].dtype)} if op == "Cast" else attrs
        require(attrs.keys() <= schema_of(op, self.version).attributes.keys())
        return Node(op, self.version, tuple(inputs), tuple(outputs), attrs)

    def reducing(self, axes: Sequence[int]) -> dict[str, Any]:
        return {"axes": list(axes), "keepdims": 1}

    def copy(self, x: Value, y: Value) -> Value:
        return self.emit("Identity", [x], y)

    @staticmethod
    def file_node(node: Node, names: Mapping[Value, str], name: str) -> FileNode:
        inputs, outputs = (tuple(names[x] if x else "" for x in side) for side in (node.inputs, node.outputs))
        domain, _, op = node.op.rpartition(":")
        if node.source:
            record = type(node.source.record)()
            record.CopyFrom(node.source.record)
            record.input[:], record.output[:] = inputs, outputs
        else:
            record, formals = helper.make_node(op, inputs, outputs, name), schema_of(op, node.version).attributes
            for key, value in node.attrs.items():
                value = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
                kind: Any = int(formals[key].type)  # type: ignore[call-overload]
                record.attribute.append(helper.make_attribute(key, value, attr_type=kind))
        return FileNode(name or outputs[0], op, domain, node.version, inputs, outputs, node.attrs, record)

    @staticmethod
    def file_tensor(value: Value) -> FileTensor:
        shape = value.sizes and tuple(
            (size.symbol if isinstance(size.symbol, str) else None) if isinstance(size, Open) else size
            for size in value.sizes
        )
        return FileTensor(value.dtype, shape, value.data)

    def _reshape(self, x: Value, y: Value) -> Value:
        """A 0 keeps the input's own size, so that several may be open."""
        kept = [axis for axis in open_axes(y.shape) if x.shape[axis : axis + 1] == y.shape[axis : axis + 1]]
        require(len(open_axes(y.shape)) - len(kept) <= 1 and 0 not in y.shape)
        sizes = [0 if axis in kept else -1 if isinstance(size, Open) else size for axis, size in enumerate(y.shape)]
        return self.emit("Reshape", [x], y, shape=sizes)

    def _slice(self, x: Value, cuts: Mapping[int, range], y: Value) -> Value:
        steps = [cut.step for cut in cuts.values()]
        bounds = {"starts": [cut[0] for cut in cuts.values()], "ends": [cut[-1] + 1 for cut in cuts.values()]}
        return self.emit("Slice", [x], y, **bounds, axes=list(cuts), steps=steps if max(steps) > 1 else None)

    def _pad(self, x: Value, pairs: Pairs, filling: Array | None, y: Value) -> Value:
        pads = np.transpose(pairs).ravel().tolist()
        if filling is not None and "constant_value" in self.formals("Pad"):
            return self.emit("Pad", [x], y, pads=pads, constant_value=x.holding(filling.reshape(())))
        return self.emit("Pad", [x], y, pads=pads, value=None if filling is None else float(filling.item()))
