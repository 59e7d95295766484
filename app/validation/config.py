"""Reads a config into typed values. What is not a config at all raises ConfigError; the rest gets a verdict."""

from collections.abc import Mapping
from math import prod
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct
from msgspec.structs import asdict, force_setattr

from opmatrix.matrix import tree
from opmatrix.matrix.attributes import MAX_LIST_LENGTH, Int32, value_type
from opmatrix.matrix.bounds import MAX_ELEMENTS
from opmatrix.matrix.document import Path
from opmatrix.matrix.dtypes import SPELLINGS, DataType
from opmatrix.matrix.model import InputOperand, Matrix, Operator
from opmatrix.matrix.structure import MISSING, StructureError, convert
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError, converted, field_at
from opmatrix.validation.tensor import FLOAT32_LEAST_NORMAL, UNSTATED, Output, Tensor

_MEMBERS: dict[str | int, str] = {"inputs": "input", "outputs": "output", "attrs": "attribute"}


class DataTypeNames:
    """Reads a data type's name in any letter case and any format's spelling, or its number among `codes`.

    BOOL is U8 in a matrix that has no type for truth values.
    """

    def __init__(self, data_types: Mapping[str, DataType], codes: Mapping[int, str] | None = None) -> None:
        self._data_types, self.codes = data_types, codes or {}
        plain = {dtype.storage: name for name, dtype in data_types.items() if not dtype.is_quantized}
        self._by_folded = {"bool": "U8"} if "U8" in data_types else {}
        for spelling, known in SPELLINGS.items():
            if known.storage in plain and not known.is_quantized:
                self._by_folded[spelling] = plain[known.storage]
        self._by_folded |= plain | {name.lower(): name for name in data_types}

    def canonical(self, name: str, field: str) -> str:
        if name in self._data_types:
            return name
        if name.lower() not in self._by_folded:
            # float64 is no misspelling of float16.
            is_odd = name.lower() not in SPELLINGS
            plain = [dtype.storage for dtype in self._data_types.values() if is_odd and not dtype.is_quantized]
            raise ConfigError(field, unknown("data type", name, [*self._data_types, *plain], is_odd))
        return self._by_folded[name.lower()]


def config_type(operator: Operator) -> type[Struct]:
    """The struct that one operator's configs convert to; msgspec derives their JSON Schema from it too."""
    many = Meta(min_length=1, max_length=MAX_LIST_LENGTH)
    inputs: list[Any] = [
        (each.name, Annotated[list[Tensor], many] if each.variadic else Tensor) if not each.optional
        else (each.name, Tensor | None, None)
        for each in operator.inputs
    ]  # fmt: skip
    outputs: list[Any] = [
        (each.name, Annotated[tuple[Output, ...], Meta(max_length=MAX_LIST_LENGTH)], ()) if each.variadic
        else (each.name, Output, UNSTATED)
        for each in operator.outputs
    ]  # fmt: skip
    attrs: list[Any] = [
        (each.name, value_type(each)) if each.required
        else (each.name, value_type(each) | None, None) if each.optional or each.default_when
        else (each.name, value_type(each), each.default)
        for each in operator.attrs.values()
    ]  # fmt: skip
    title = operator.name.title().replace("_", "")

    def section(name: str, fields: list[Any]) -> type[Struct]:
        return defstruct(title + name, fields, kw_only=True, forbid_unknown_fields=True)

    def defaulted(name: str, fields: list[Any]) -> Any:
        struct = section(name.title(), fields)
        if any(len(field) == 2 for field in fields):
            return name, struct
        return name, struct | None, None

    fields = [
        ("op", Literal[operator.name]),
        ("target", str | None, None),
        ("inputs", section("Inputs", inputs)),
        defaulted("outputs", outputs),
        defaulted("attrs", attrs),
        ("capabilities", list[str] | None, None),
    ]
    return section("Config", fields)


class ConfigReader:
    """Turns one operator's configs into the keyword arguments of its generated validate()."""

    def __init__(self, matrix: Matrix, operator: Operator, names: DataTypeNames) -> None:
        self._operator, self._names, self._type = operator, names, config_type(operator)
        self._data_types = matrix.data_types
        self._operands = [(each.name, each.variadic, isinstance(each, InputOperand)) for each in operator.operands]
        self._decide_shape = operator.with_values
        self._type_attributes = [name for name, each in operator.attrs.items() if each.type == tree.DTYPE]

    def read(self, raw: Mapping[str, Any]) -> dict[str, Any]:
        try:
            config = convert(raw, self._type, self._keys_of)
        except StructureError as error:
            raise self._explained(error) from None
        arguments = asdict(config.inputs)
        if config.outputs is not None:
            arguments.update(asdict(config.outputs))
        for name, variadic, is_input in self._operands:
            value = arguments.get(name)
            if value is None or value is UNSTATED:
                continue
            for index, tensor in enumerate(value) if variadic else ((None, value),):
                try:
                    self._normalize(tensor)
                    if is_input and tensor.data is not None:
                        # The structs are still this reader's own, so they may be changed in place.
                        force_setattr(tensor, "data", _shape_values(tensor) if name in self._decide_shape else None)
                except ConfigError as error:
                    place = f"{'inputs' if is_input else 'outputs'}.{name}{'' if index is None else f'[{index}]'}"
                    raise ConfigError(f"{place}.{error.field}", error.problem) from None
        if config.attrs is not None:
            arguments.update(asdict(config.attrs))
            for name in self._type_attributes:
                if (value := arguments[name]) is not None:
                    spelling = self._names.codes.get(value, str(value))
                    arguments[name] = self._names.canonical(spelling, f"attrs.{name}")
        if config.capabilities is not None:
            arguments["capabilities"] = config.capabilities
        return arguments

    def _normalize(self, tensor: Tensor | Output) -> None:
        """Gives each description one spelling, so that equal tensors compare equal."""
        dtype, shape, scale = tensor.dtype, tensor.shape, tensor.scale
        if dtype is not None and dtype not in self._data_types:
            force_setattr(tensor, "dtype", dtype := self._names.canonical(dtype, "dtype"))
        if shape is not None and prod(shape) > MAX_ELEMENTS:
            raise ConfigError("shape", f"its size overflows the limit of {MAX_ELEMENTS} elements")
        if scale is None and tensor.axis is None:
            return
        quantization = self._data_types[dtype].quantization if dtype else None
        if quantization == "per_channel" or (quantization is None and isinstance(scale, tuple)):
            if isinstance(scale, float):
                force_setattr(tensor, "scale", (scale,))
            force_setattr(tensor, "axis", _channel_axis(tensor))
        elif isinstance(scale, tuple):
            if len(scale) == 1:
                force_setattr(tensor, "scale", scale[0])
                force_setattr(tensor, "axis", None)
        elif tensor.axis is not None and quantization is not None:
            force_setattr(tensor, "axis", None)

    def _keys_of(self, path: Path) -> str:
        if len(path) != 1:
            return "field of a tensor" if path else "field"
        return f"{_MEMBERS[path[0]]} of {self._operator.name}"

    def _explained(self, error: StructureError) -> ConfigError:
        operator, path, problem = self._operator, error.path, error.problem
        if problem == MISSING:
            problem = f"missing, and {operator.name} needs it"
            if path == ("attrs",):
                path = ("attrs", next(each.name for each in operator.attrs.values() if each.required))
        elif len(path) == 2 and path[0] == "attrs" and (attribute := operator.attrs.get(str(path[1]))):
            problem = f"expected [{', '.join(attribute.fields)}]" if attribute.fields else problem
        elif "scale" in path[2:]:
            problem = f"expected a finite number above zero (at least {FLOAT32_LEAST_NORMAL}), or a list"
        return ConfigError(field_at(path), problem)


def _channel_axis(tensor: Tensor | Output) -> int | None:
    shape, axis, scale = tensor.shape, tensor.axis, tensor.scale
    if axis is not None and shape is not None:
        if not -len(shape) <= axis < len(shape):
            raise ConfigError("axis", f"{axis} is no axis of the shape {list(shape)}")
        return axis % len(shape)
    if axis is None and isinstance(scale, tuple):
        fitting = [index for index, size in enumerate(shape or ()) if size == len(scale)]
        if shape is None or (len(fitting) > 1 and len(scale) > 1):
            raise ConfigError("axis", "missing, and the shape does not tell which axis the scales lie along")
        return fitting[0] if fitting else 0
    return axis


def _shape_values(tensor: Tensor) -> tuple[int, ...]:
    values = converted(tensor.data, tuple[Int32, ...], "data")
    if len(values) != tensor.size:
        raise ConfigError("data", f"has {len(values)} values, but the shape {list(tensor.shape)} holds {tensor.size}")
    return values
