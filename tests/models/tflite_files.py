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


def tflite_file(*ops, outputs=None):
    tensors = list(dict.fromkeys(each for op in ops for each in (*op.inputs, *op.outputs) if each))
    written = [each for op in ops for each in op.outputs]
    b = flatbuffers.Builder()

    def indices(listed):
        return np.array([tensors.index(each) if each else -1 for each in listed], np.int32)

    def operator(place, op):
        kind, fields = op.options
        options = (
            {"BuiltinOptionsType": getattr(tflite.BuiltinOptions, kind), "BuiltinOptions": _table(b, kind, **fields)}
            if kind
            else {}
        )
        return _table(
            b, "Operator", OpcodeIndex=place, Inputs=indices(op.inputs), Outputs=indices(op.outputs), **options
        )

    graph = _table(
        b,
        "SubGraph",
        Tensors=[_tensor(b, place, each) for place, each in enumerate(tensors)],
        Inputs=indices([each for each in tensors if each.data is None and each not in written]),
        Outputs=indices(outputs or ops[-1].outputs),
        Operators=[operator(place, op) for place, op in enumerate(ops)],
    )
    stored = [{} if each.data is None else {"Data": np.frombuffer(each.data.tobytes(), np.uint8)} for each in tensors]
    buffers = [_table(b, "Buffer", **fields) for fields in ({}, *stored)]
    codes = [_code(b, op) for op in ops]
    b.Finish(_table(b, "Model", Version=3, OperatorCodes=codes, Subgraphs=[graph], Buffers=buffers), b"TFL3")
    return bytes(b.Output())


def _code(b, op):
    code = getattr(tflite.BuiltinOperator, op.name)
    custom = {"CustomCode": op.custom} if op.custom else {}
    return _table(
        b,
        "OperatorCode",
        DeprecatedBuiltinCode=min(code, 127),
        BuiltinCode=code,
        Version=2 if op.name == "BROADCAST_TO" else 1,
        **custom,
    )


def _tensor(b, place, tensor):
    fields = {"Shape": np.array(tensor.shape, np.int32), "Type": getattr(tflite.TensorType, tensor.dtype.upper())}
    if tensor.scale is not None:
        scales = np.atleast_1d(tensor.scale).astype(np.float32)
        zeros = np.broadcast_to(tensor.zero_point, scales.shape).astype(np.int64)
        fields["Quantization"] = _table(
            b, "QuantizationParameters", Scale=scales, ZeroPoint=zeros, QuantizedDimension=tensor.axis
        )
    return _table(b, "Tensor", Buffer=place + 1, Name=f"t{place}" if tensor.name is None else tensor.name, **fields)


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
