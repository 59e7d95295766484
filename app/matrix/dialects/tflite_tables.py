"""The names in TFLite's schema. Adapters import this in other environments, so it needs only the `tflite` package."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import tflite

from opmatrix.matrix.dialects.signature import Formal


def names_of(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if not name.startswith("_")}


# With those that LiteRT has and the package, as of 2.18, lacks.
OPERATORS = names_of(tflite.BuiltinOperator) | {209: "STABLEHLO_CASE"}
TYPES = names_of(tflite.TensorType) | {19: "INT2", 20: "UINT4", 21: "FLOAT8_E4M3FN", 22: "FLOAT8_E5M2"}
# A node has its options in one of two fields, as the first ran out of numbers.
UNIONS = {field: names_of(getattr(tflite, field)) for field in ("BuiltinOptions", "BuiltinOptions2")}
# The generated classes do not say which fields are enumerations.
CHOICES = {
    "padding": names_of(tflite.Padding),
    "fused_activation_function": names_of(tflite.ActivationFunctionType),
    "mode": names_of(tflite.MirrorPadMode),
    "weights_format": names_of(tflite.FullyConnectedOptionsWeightsFormat),
    "kernel_type": names_of(tflite.LSTMKernelType),
    "combiner": names_of(tflite.CombinerType),
    "type": names_of(tflite.LSHProjectionType),
    "reduce_function": names_of(tflite.ReduceWindowFunction),
    **dict.fromkeys(("out_type", "output_type", "in_data_type", "out_data_type", "quantized_bias_type"), TYPES),
    **dict.fromkeys(("idx_out_type", "key_dtype", "value_dtype"), TYPES),
}
# A table with no field set, from which each accessor reads its default.
EMPTY_TABLE = bytes([8, 0, 0, 0, 4, 0, 4, 0, 4, 0, 0, 0])
# The types whose values share a byte, the first in its lowest bits.
PACKED_BITS = {"int4": 4, "uint4": 4, "int2": 2}
_UNIT = {"int8": (1 / 256, -128), "uint8": (1 / 256, 0), "int16": (1 / 32768, 0)}
_SIGNED_UNIT = {"int8": (1 / 128, 0), "uint8": (1 / 128, 128), "int16": (1 / 32768, 0)}
# The scale and zero point, by type, that the format's specification fixes for an output.
FIXED_QUANTIZATION = {
    "LOGISTIC": _UNIT,
    "SOFTMAX": _UNIT,
    "TANH": _SIGNED_UNIT,
    "L2_NORMALIZATION": _SIGNED_UNIT,
    "LOG_SOFTMAX": {"int8": (1 / 16, 127), "uint8": (1 / 16, 255)},
}


@cache
def operands() -> dict[str, tuple[tuple[Formal, ...], ...]]:
    """The inputs and the outputs of each operator."""
    return {
        op: tuple(tuple(map(_formal, side.split())) for side in tensors.split("->"))
        for op, (tensors, _) in _listed().items()
    }


@cache
def options_table(op: str) -> Any:
    """The generated class, or None if the operator has none."""
    title = _listed().get(op, ("", ""))[1] or op.replace("_", "")
    names = (name for union in UNIONS.values() for name in union.values())
    return next((getattr(tflite, name) for name in names if name.lower() == f"{title}options".lower()), None)


@cache
def default_options(op: str) -> dict[str, Any]:
    """All but those that are vectors."""
    kind = options_table(op)
    listed = accessors(kind).items() if kind else ()
    found = {name: getattr(kind.GetRootAs(EMPTY_TABLE), each)() for name, each in listed if "AsNumpy" not in each}
    return {name: CHOICES.get(name, {}).get(value, value) for name, value in found.items()}


def first_version(op: str) -> int:
    """BROADCAST_TO's first had another operator's number, and was withdrawn."""
    return 2 if op == "BROADCAST_TO" else 1


@cache
def accessors(kind: type) -> dict[str, str]:
    """Those of an options table that read a number or a vector of numbers, by the name of their field."""
    codes = {name: member.__code__ for name, member in vars(kind).items() if hasattr(member, "__code__")}
    return {
        re.sub("(?<=.)(?=[A-Z])", "_", name.removesuffix("AsNumpy")).lower(): name
        for name, code in codes.items()
        if code.co_argcount == 1 and "String" not in code.co_names and not name.endswith(("Length", "IsNone"))
    }


def element_type(kind: type, accessor: str) -> str:
    """NumPy's name for the elements of a vector."""
    flags = next(name for name in getattr(kind, accessor).__code__.co_names if re.fullmatch(r"(\w+\d|Bool)Flags", name))
    return str(flags.removesuffix("Flags").lower())


@cache
def _listed() -> dict[str, tuple[str, str]]:
    table = tomllib.loads(Path(__file__).with_name("tflite_operands.toml").read_text("utf-8"))
    named = ((tensors, each) for tensors, ops in table.items() for each in re.findall(r"(\w+)(?:\((\w+)\))?", ops))
    return {op: (tensors, options) for tensors, (op, options) in named}


def _formal(written: str) -> Formal:
    name = written.rstrip("*?")
    return Formal(name, name, "?" in written, "*" in written, "**" in written)
