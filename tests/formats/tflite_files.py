"""Writes small .tflite files, and runs them on LiteRT's reference kernels."""

from dataclasses import dataclass, field

import flatbuffers
import numpy as np
import pytest
import tflite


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


@dataclass
class Op:
    """`options` is the name of the options table, and its fields."""

    name: str
    inputs: list
    outputs: list
    options: tuple = ("", {})
    custom: str = field(default="", kw_only=True)


def const(values, dtype="int32", **fields):
    data = np.asarray(values, dtype)
    return T(data.shape, dtype, data=data, **fields)


def tflite_file(*ops, outputs=None, signatures=None, code_fields=("DeprecatedBuiltinCode", "BuiltinCode")):
    """`signatures` are further subgraphs, each a list of nodes, by name."""
    b, buffers, codes = flatbuffers.Builder(), [], []
    buffers.append(_table(b, "Buffer"))

    def subgraph(ops, outputs=None):
        tensors = list(dict.fromkeys(each for op in ops for each in (*op.inputs, *op.outputs) if each))
        places, written = {each: at for at, each in enumerate(tensors)}, {each for op in ops for each in op.outputs}

        def indices(listed):
            return np.array([places.get(each, -1) for each in listed], np.int32)

        def operator(op):
            kind, fields = op.options
            table = {"OpcodeIndex": len(codes), "Inputs": indices(op.inputs), "Outputs": indices(op.outputs)}
            if kind:
                table["BuiltinOptionsType"] = getattr(tflite.BuiltinOptions, kind)
                table["BuiltinOptions"] = _table(b, kind, **fields)
            codes.append(_code(b, op, code_fields))
            return _table(b, "Operator", **table)

        def tensor(each):
            data = {} if each.data is None else {"Data": np.frombuffer(each.data.tobytes(), np.uint8)}
            buffers.append(_table(b, "Buffer", **data))
            return _tensor(b, places[each], len(buffers) - 1, each)

        return _table(
            b,
            "SubGraph",
            Tensors=[tensor(each) for each in tensors],
            Inputs=indices([each for each in tensors if each.data is None and each not in written]),
            Outputs=indices(outputs or ops[-1].outputs),
            Operators=[operator(op) for op in ops],
        )

    named = signatures or {}
    graphs = [subgraph(ops, outputs), *map(subgraph, named.values())]
    keys = [_table(b, "SignatureDef", SignatureKey=name, SubgraphIndex=at) for at, name in enumerate(named, 1)]
    fields = {"OperatorCodes": codes, "Subgraphs": graphs, "Buffers": buffers} | (
        {"SignatureDefs": keys} if keys else {}
    )
    b.Finish(_table(b, "Model", Version=3, **fields), b"TFL3")
    return bytes(b.Output())


def _code(b, op, code_fields):
    code = getattr(tflite.BuiltinOperator, op.name)
    numbers = {name: min(code, 127) if "Deprecated" in name else code for name in code_fields}
    custom = {"CustomCode": op.custom} if op.custom else {}
    return _table(b, "OperatorCode", Version=2 if op.name == "BROADCAST_TO" else 1, **numbers, **custom)


def _tensor(b, place, buffer, tensor):
    fields = {"Shape": np.array(tensor.shape, np.int32), "Type": getattr(tflite.TensorType, tensor.dtype.upper())}
    if tensor.scale is not None:
        scales = np.atleast_1d(tensor.scale).astype(np.float32)
        zeros = np.broadcast_to(tensor.zero_point, scales.shape).astype(np.int64)
        fields["Quantization"] = _table(
            b, "QuantizationParameters", Scale=scales, ZeroPoint=zeros, QuantizedDimension=tensor.axis
        )
    return _table(b, "Tensor", Buffer=buffer, Name=f"t{place}" if tensor.name is None else tensor.name, **fields)


def _table(b, kind, **fields):
    written = {name: _field(b, value) for name, value in fields.items()}
    getattr(tflite, f"{kind}Start")(b)
    for name, value in written.items():
        getattr(tflite, f"{kind}Add{name}")(b, value)
    return getattr(tflite, f"{kind}End")(b)


def _field(b, value):
    if isinstance(value, str):
        return b.CreateString(value)
    if isinstance(value, np.ndarray):
        b.Prep(16, value.nbytes)
        return b.CreateNumpyVector(value)
    if isinstance(value, list):
        b.StartVector(4, len(value), 4)
        for offset in reversed(value):
            b.PrependUOffsetTRelative(offset)
        return b.EndVector()
    return value


def litert(content, inputs):
    """Every tensor that the reference kernels compute, by name."""
    module = pytest.importorskip("ai_edge_litert.interpreter")
    interpreter = module.Interpreter(
        model_content=content,
        experimental_op_resolver_type=module.OpResolverType.BUILTIN_REF,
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
