"""Signatures from TFLite's option tables. The format allows any type for any tensor."""

from collections.abc import Collection
from functools import cached_property
from types import MappingProxyType
from typing import Any

from opmatrix.matrix.dialects.signature import Dialect, Signature, Typing
from opmatrix.matrix.dialects.tflite_tables import (
    CHOICES,
    EMPTY_TABLE,
    FIXED_QUANTIZATION,
    TYPES,
    accessors,
    element_type,
    first_version,
    operands,
    options_table,
)
from opmatrix.matrix.spec import OPAQUE, AttributeSpec

_TYPINGS = {
    **{op: {"output": Typing("output_type")} for op in ("ARG_MAX", "ARG_MIN")},
    "SHAPE": {"output": Typing("out_type")},
    "UNIQUE": {"idx": Typing("idx_out_type")},
}


class Schema(Dialect):
    """A custom operator is CUSTOM:Name."""

    name, title, main_domain, opset_word = "tflite", "TFLite", "builtin", "operator version"
    quantizations = MappingProxyType({"int8": "asymmetric", "uint8": "asymmetric", "int16": "symmetric"})
    fixed_quantization = FIXED_QUANTIZATION

    def __init__(self) -> None:
        self.type_codes = {code: name.lower() for code, name in TYPES.items()}

    @cached_property
    def names(self) -> Collection[str]:
        return sorted(operands())

    def newest_opset(self, domain: str) -> None:
        return None

    def signatures(self, op: str) -> tuple[Signature, ...]:
        return (self._signature(op),) if op in operands() else ()

    def _signature(self, op: str) -> Signature:
        (inputs, outputs), kind = operands()[op], options_table(op)
        typed_by = _TYPINGS.get(op, {})
        fields = accessors(kind) if kind else {}
        attrs = {name: _attribute(kind, name, accessor) for name, accessor in fields.items()}
        attrs |= {typing.attribute: OPAQUE for typing in typed_by.values()}
        allowed = dict.fromkeys((each.name for each in (*inputs, *outputs)), tuple(self.data_types))
        return Signature(first_version(op), inputs, outputs, attrs, allowed, typed_by)


def _attribute(kind: Any, name: str, accessor: str) -> AttributeSpec:
    if accessor.endswith("AsNumpy"):
        is_float = element_type(kind, accessor) == "float32"
        return AttributeSpec(type="floats" if is_float else "ints", optional=True, bits=64)
    default = getattr(kind.GetRootAs(EMPTY_TABLE), accessor)()
    if name in CHOICES:
        return AttributeSpec(one_of=[*CHOICES[name].values()], default=CHOICES[name][default])
    if isinstance(default, bool):
        return AttributeSpec(type="bool", default=default)
    return AttributeSpec(type="int" if isinstance(default, int) else "float", default=default, bits=64)
