"""Writes small .tflite files, and runs them on LiteRT's reference kernels."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.matrix.dialects.tflite_tables import accessors, first_version, options_table


@dataclass(eq=False)
class T:
    """A tensor. One without data that no node writes is an input."""

    shape: tuple = ()
    dtype: str = "float32"
    scale: object = None
    zero_point: object = 0
    axis: int = 0
    data: object = None
    name: str | None = None
    form: str = "dense"


@dataclass
class Op:
    """`options` is the name of the options table, and its fields. Another operator's table is left out."""

    name: str
    inputs: list
    outputs: list
    options: tuple = ("", {})
    custom: str = field(default="", kw_only=True)


def const(values, dtype="int32", **fields):
    data = np.asarray(values, dtype)
    return T(data.shape, dtype, data=data, **fields)


def tflite_file(*ops, outputs=None, signatures=None):
    """`signatures` are further subgraphs, each a list of nodes, by name."""
    graphs = [_graph("", ops, outputs), *(_graph(name, each) for name, each in (signatures or {}).items())]
    return write_tflite(FileModel("tflite", b"", graphs, {}))


def _graph(title, ops, outputs=None):
    tensors = list(dict.fromkeys(each for op in ops for each in (*op.inputs, *op.outputs) if each))
    names = {each: f"{f't{at}' if each.name is None else each.name}#{at}" for at, each in enumerate(tensors)}
    written = {each for op in ops for each in op.outputs}

    def named(listed):
        return tuple(names.get(each, "") for each in listed)

    def node(op):
        (kind, fields), table, attrs = op.options, options_table(op.name), {}
        if table and kind == table.__name__:
            attrs = {name: fields.get(each.removesuffix("AsNumpy")) for name, each in accessors(table).items()}
        name, domain = (op.custom, op.name) if op.custom else (op.name, "")
        return FileNode("", name, domain, first_version(name), named(op.inputs), named(op.outputs), attrs, None)

    inputs = named(each for each in tensors if each.data is None and each.form == "dense" and each not in written)
    stated = {names[each]: _tensor(each) for each in tensors}
    return FileGraph(title, list(map(node, ops)), stated, inputs, named(outputs or ops[-1].outputs))


def _tensor(tensor):
    quantization = None
    if tensor.scale is not None:
        scales = np.atleast_1d(tensor.scale)
        quantization = FileQuantization(scales, np.broadcast_to(tensor.zero_point, scales.shape), tensor.axis, False)
    return FileTensor(tensor.dtype, tuple(tensor.shape), tensor.data, tensor.form, quantization)


def litert(content, inputs, kernels="BUILTIN_REF"):
    """Every tensor that the reference kernels compute, by name."""
    module = pytest.importorskip("ai_edge_litert.interpreter")
    interpreter = module.Interpreter(
        model_content=content,
        experimental_op_resolver_type=module.OpResolverType[kernels],
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    for each in interpreter.get_input_details():
        interpreter.set_tensor(each["index"], inputs[each["name"]].astype(each["dtype"]))
    interpreter.invoke()
    named = [each for each in interpreter.get_tensor_details() if each["name"] and "Scratch" not in each["name"]]
    return _Tensors(interpreter, {each["name"]: each["index"] for each in reversed(named)})


@dataclass
class _Tensors:
    interpreter: object
    indices: dict

    def __getitem__(self, name):
        return self.interpreter.get_tensor(self.indices[name])
