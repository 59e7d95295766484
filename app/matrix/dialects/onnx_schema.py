"""Signatures from ONNX's own definitions."""

import struct
import sys
import threading
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

from opmatrix.matrix.dialects.signature import Dialect, Formal, Signature, Typing
from opmatrix.matrix.spec import OPAQUE, AttributeSpec

_EXTENSION = "onnx.onnx_cpp2py_export"
# TensorProto.DataType, from 1 on.
_TYPES = """float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 complex128
    bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2
    float6e2m3 float6e3m2"""
# For each kind of attribute that rules can read: its type here, and the field of AttributeProto that holds it.
_ATTRIBUTES: dict[str, tuple[Any, int]] = {
    "FLOAT": ("float", 2), "INT": ("int", 3), "STRING": ("string", 4),
    "FLOATS": ("floats", 7), "INTS": ("ints", 8), "STRINGS": ("strings", 9),
}  # fmt: skip
_CONSTANTS = {"float": "float32", "int": "int64", "string": "string"}
_VALUES = {f"value_{kind}{plural}": dtype for kind, dtype in _CONSTANTS.items() for plural in ("", "s")}
_LIKE_INPUT, _FLOAT_UNLESS_STATED = Typing("dtype", ("input",)), Typing("dtype", ("float32",))
# The schema has these only as C++: how the type of an output follows from an attribute.
_TYPINGS = {
    **{op: {"output": Typing("to")} for op in ("Cast", "BitCast")},
    **{op: {"output": _LIKE_INPUT} for op in ("Bernoulli", "EyeLike", "RandomNormalLike", "RandomUniformLike")},
    **{op: {"output": _FLOAT_UNLESS_STATED} for op in ("RandomNormal", "RandomUniform")},
    **{
        op: {"output": Typing("output_datatype", ("float32",))}
        for op in ("BlackmanWindow", "HammingWindow", "HannWindow", "MelWeightMatrix")
    },
    "Multinomial": {"output": Typing("dtype", ("int32",))},
    "Constant": {"output": Typing("value", implied=_VALUES)},
    "ConstantOfShape": {"output": Typing("value", ("float32",))},
    "QuantizeLinear": {"y": Typing("output_dtype", ("y_zero_point", "uint8"))},
    "DequantizeLinear": {"y": Typing("output_dtype", ("x_scale",))},
}


class Schema(Dialect):
    name, title, main_domain, opset_word = "onnx", "ONNX", "ai.onnx", "operator set"

    def __init__(self) -> None:
        self.type_codes = dict(enumerate(_TYPES.split(), 1))
        self._signatures: dict[str, tuple[Signature, ...]] = {}

    @cached_property
    def _definitions(self) -> Any:
        """The package takes a third of a second to import, and the extension that holds its schemas a hundredth."""
        package = find_spec("onnx")
        spec = package and PathFinder.find_spec(_EXTENSION, package.submodule_search_locations)
        # It cannot be loaded twice, so the package must find it here, and no other thread may be importing that.
        if spec and spec.loader and _EXTENSION not in sys.modules and threading.active_count() == 1:
            sys.modules[_EXTENSION] = extension = module_from_spec(spec)
            spec.loader.exec_module(extension)
        return import_module(_EXTENSION).defs

    @cached_property
    def names(self) -> Collection[str]:
        return sorted(self.full_name(each.domain, each.name) for each in self._definitions.get_all_schemas())

    def newest_opset(self, domain: str) -> int | None:
        known = self._definitions.schema_version_map().get("" if domain == self.main_domain else domain)
        return known[1] if known else None

    def signatures(self, op: str) -> tuple[Signature, ...]:
        if op not in self._signatures:
            domain, _, name = op.rpartition(":")
            found, version = [], self.newest_opset(domain) or 0
            while self._definitions.has_schema(name, version, domain):
                found.append(self._signature(op, self._definitions.get_schema(name, version, domain)))
                version = found[-1].since - 1
            if not found:
                return ()
            self._signatures[op] = tuple(reversed(found))
        return self._signatures[op]

    def _signature(self, op: str, schema: Any) -> Signature:
        taken, allowed = {*schema.attributes, "tensor"}, {}

        def formal(stated: Any, section: str, least: int) -> Formal:
            name = stated.name.rstrip(".")
            taken.add(name := f"{name}_{section}" if name in taken else name)
            variadic, mixed = stated.option.name == "Variadic", not stated.is_homogeneous
            variable = name if mixed or not stated.type_str.isidentifier() else stated.type_str
            types = {self.type_name(each) for each in stated.types if each.startswith("tensor(")}
            allowed[variable] = tuple(each for each in self.data_types if each in types)
            return Formal(name, variable, stated.option.name == "Optional" or (variadic and not least), variadic, mixed)

        inputs = tuple(formal(each, "input", each.min_arity) for each in schema.inputs)
        outputs = tuple(formal(each, "output", 1) for each in schema.outputs)
        typed_by = _TYPINGS.get(op, {})
        naming = [typing.attribute for typing in typed_by.values()]
        attrs = {
            name: _attribute(each) if each.type.name in _ATTRIBUTES and name not in naming else OPAQUE
            for name, each in sorted(schema.attributes.items())
        }
        signature = Signature(schema.since_version, inputs, outputs, attrs, allowed, typed_by, schema.deprecated)
        return replace(signature, has_body=schema.has_function or schema.has_context_dependent_function)


def _attribute(stated: Any) -> AttributeSpec:
    kind, number = _ATTRIBUTES[stated.type.name]
    values = [value for field, value in _fields(stated._default_value) if field == number]
    default = None if not values else values if kind.endswith("s") else values[0]
    optional = default is None and not stated.required
    return AttributeSpec(type=kind, default=default, optional=optional, bits=32 if "string" in kind else 64)


def _fields(message: bytes) -> Iterator[tuple[int, int | float | str]]:
    """Those of a serialized AttributeProto of numbers or text. To import protobuf would take longer than the answer."""
    stream = iter(message)

    def varint(byte: int) -> int:
        return byte if byte < 128 else byte - 128 + (varint(next(stream)) << 7)

    for first in stream:
        field, wire_type = divmod(varint(first), 8)
        if wire_type == 0:
            yield field, (varint(next(stream)) + (1 << 63)) % (1 << 64) - (1 << 63)
        else:
            raw = bytes(next(stream) for _ in range(4 if wire_type == 5 else varint(next(stream))))
            yield field, float(f"{struct.unpack('<f', raw)[0]:.7g}") if wire_type == 5 else raw.decode()
