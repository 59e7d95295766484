"""Signatures from TFLite's option tables. The format allows any type for any tensor."""

import re
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import tflite

from opmatrix.matrix.dialects.signature import Dialect, Formal, Signature, Typing
from opmatrix.matrix.document import read_document
from opmatrix.matrix.spec import OPAQUE, AttributeSpec


def names_of(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if not name.startswith("_")}


TYPES = names_of(tflite.TensorType)
# The generated classes do not say which fields are enumerations.
CHOICES = {
    "padding": names_of(tflite.Padding),
    "fused_activation_function": names_of(tflite.ActivationFunctionType),
    "mode": names_of(tflite.MirrorPadMode),
    "weights_format": names_of(tflite.FullyConnectedOptionsWeightsFormat),
    **dict.fromkeys(("out_type", "output_type", "in_data_type", "out_data_type", "quantized_bias_type"), TYPES),
    **dict.fromkeys(("idx_out_type", "key_dtype", "value_dtype"), TYPES),
}
_OPERANDS = Path(__file__).with_name("tflite_operands.yaml")
# A table with no field set, from which each accessor reads its default.
_EMPTY_TABLE = bytes([8, 0, 0, 0, 4, 0, 4, 0, 4, 0, 0, 0])
_TYPINGS = {
    **{op: {"output": Typing("output_type")} for op in ("ARG_MAX", "ARG_MIN")},
    "SHAPE": {"output": Typing("out_type")},
    "UNIQUE": {"idx": Typing("idx_out_type")},
}


class Schema(Dialect):
    """A custom operator is CUSTOM:Name."""

    name, title, main_domain, opset_word = "tflite", "TFLite", "builtin", "operator version"

    def __init__(self) -> None:
        self.type_codes = {code: name.lower() for code, name in TYPES.items()}

    @cached_property
    def _operands(self) -> dict[str, tuple[str, str]]:
        """Each operator's tensors, and the name of its options table."""
        table = read_document(_OPERANDS.read_bytes(), _OPERANDS.name).data
        listed = ((tensors, each) for tensors, ops in table.items() for each in re.findall(r"(\w+)(?:\((\w+)\))?", ops))
        return {op: (tensors, options or op.replace("_", "")) for tensors, (op, options) in listed}

    @cached_property
    def names(self) -> Collection[str]:
        return sorted(self._operands)

    def newest_opset(self, domain: str) -> None:
        return None

    def signatures(self, op: str) -> tuple[Signature, ...]:
        return (self._signature(op),) if op in self._operands else ()

    def _signature(self, op: str) -> Signature:
        tensors, options = self._operands[op]
        inputs, outputs = (tuple(map(_formal, side.split())) for side in tensors.split("->"))
        kind = next((each for name, each in vars(tflite).items() if name.lower() == f"{options}options".lower()), None)
        typed_by = _TYPINGS.get(op, {})
        fields = accessors(kind) if kind else {}
        attrs = {name: _attribute(kind, name, accessor) for name, accessor in fields.items()}
        attrs |= {typing.attribute: OPAQUE for typing in typed_by.values()}
        allowed = dict.fromkeys((each.name for each in (*inputs, *outputs)), tuple(self.data_types))
        return Signature(1, inputs, outputs, attrs, allowed, typed_by)


@cache
def accessors(kind: type) -> dict[str, str]:
    """Those of an options table that read a number or a vector of numbers, by the name of their field."""
    codes = {name: member.__code__ for name, member in vars(kind).items() if hasattr(member, "__code__")}
    return {
        re.sub("(?<=.)(?=[A-Z])", "_", name.removesuffix("AsNumpy")).lower(): name
        for name, code in codes.items()
        if code.co_argcount == 1 and "String" not in code.co_names and not name.endswith(("Length", "IsNone"))
    }


def _formal(written: str) -> Formal:
    name = written.rstrip("*?")
    return Formal(name, name, "?" in written, "*" in written, "**" in written)


def _attribute(kind: Any, name: str, accessor: str) -> AttributeSpec:
    if accessor.endswith("AsNumpy"):
        is_float = "Float32Flags" in getattr(kind, accessor).__code__.co_names
        return AttributeSpec(type="floats" if is_float else "ints", optional=True, bits=64)
    default = getattr(kind.GetRootAs(_EMPTY_TABLE), accessor)()
    if name in CHOICES:
        return AttributeSpec(one_of=[*CHOICES[name].values()], default=CHOICES[name][default])
    if isinstance(default, bool):
        return AttributeSpec(type="bool", default=default)
    return AttributeSpec(type="int" if isinstance(default, int) else "float", default=default, bits=64)
