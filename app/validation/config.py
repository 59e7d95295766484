"""Reads a config into typed values. What is not a config at all raises ConfigError; the rest gets a verdict."""

from collections.abc import Mapping
from functools import cached_property, reduce
from math import prod
from operator import getitem
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct
from msgspec.structs import asdict, force_setattr

from opmatrix.matrix import tree
from opmatrix.matrix.attributes import MAX_LIST_LENGTH, Int32, value_type
from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_ELEMENTS
from opmatrix.matrix.document import Path
from opmatrix.matrix.dtypes import SPELLINGS, DataType
from opmatrix.matrix.facts import fields_read, lists_zero_points
from opmatrix.matrix.model import InputOperand, Matrix, Operator
from opmatrix.matrix.structure import MISSING, StructureError, convert
from opmatrix.spelling import unknown
from opmatrix.validation.constants import stored_values, value_facts, whole_values
from opmatrix.validation.errors import ConfigError, converted, field_at
from opmatrix.validation.tensor import FLOAT32_LEAST_NORMAL, UNSTATED, OpenOutput, OpenTensor, Output, Tensor

_MEMBERS: dict[str | int, str] = {"inputs": "input", "outputs": "output", "attrs": "attribute"}
_TOO_LARGE = f"its size overflows the limit of {MAX_ELEMENTS} elements"


class DataTypeNames:
    """Reads a data type's name in any letter case and any format's spelling, or its number among `codes`.

    BOOL is U8 in a matrix that has no type for truth values.
    """

    def __init__(self, data_types: Mapping[str, DataType], codes: Mapping[int, str] | None = None) -> None:
        self._data_types, self.codes = data_types, codes or {}
        plain = {dtype.storage: name for name, dtype in data_types.items() if not dtype.is_quantized}
        self._by_folded = {"bool": "U8"} if "U8" in data_types else {}
        for spelling, known in SPELLINGS.items():
            # In a format, which numbers its types, one that is quantized goes by the type that it stores.
            if known.storage in plain and (codes or not known.is_quantized):
                self._by_folded[spelling] = plain[known.storage]
        self._by_folded |= plain | {name.lower(): name for name in data_types}

    def canonical(self, name: str, field: str) -> str:
        if name in self._data_types:
            return name
        if name.lower() not in self._by_folded:
            # float64 is no misspelling of float16.
            is_odd = name.lower() not in SPELLINGS
            plain = [dtype.storage for dtype in self._data_types.values() if is_odd and not dtype.is_quantized]
            problem = unknown("data type", name, [*self._data_types, *plain], is_odd)
            raise ConfigError(field, problem, "type" if is_odd else "real type")
        return self._by_folded[name.lower()]


def config_type(operator: Operator) -> type[Struct]:
    """The struct that one operator's configs convert to; msgspec derives their JSON Schema from it too."""
    many = Meta(min_length=1, max_length=MAX_LIST_LENGTH)
    is_open = operator.sizes or lists_zero_points(operator)
    tensor: Any = OpenTensor if is_open else Tensor
    output: Any = OpenOutput if is_open else Output
    inputs: list[Any] = [
        (each.name, Annotated[list[tensor], Meta(max_length=MAX_LIST_LENGTH)], []) if each.may_be_empty
        else (each.name, Annotated[list[tensor], many] if each.variadic else tensor) if not each.optional
        else (each.name, tensor | None, None)
        for each in operator.inputs
    ]  # fmt: skip
    outputs: list[Any] = [
        (each.name, Annotated[tuple[output, ...], Meta(max_length=MAX_LIST_LENGTH)], ()) if each.variadic
        else (each.name, output | None, None) if each.optional
        else (each.name, output, UNSTATED)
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
        self._decide_shape, self._lists_zero_points = operator.with_values, lists_zero_points(operator)
        self._is_open = bool(operator.sizes) or self._lists_zero_points
        self._type_attributes = [name for name, each in operator.attrs.items() if each.type == tree.DTYPE]

    def read(self, raw: Mapping[str, Any]) -> dict[str, Any]:
        try:
            config = convert(raw, self._type, self._keys_of)
        except StructureError as error:
            raise self._explained(error, raw) from None
        arguments = asdict(config.inputs)
        if config.outputs is not None:
            arguments.update(asdict(config.outputs))
        for name, variadic, is_input in self._operands:
            value = arguments.get(name)
            if value is None or value is UNSTATED:
                continue
            for index, tensor in enumerate(value) if variadic else ((None, value),):
                try:
                    # The structs are still this reader's own, so they may be changed in place.
                    if self._is_open:
                        self._normalize_open(tensor)
                    if is_input and tensor.data is not None:
                        self._read_data(name, tensor)
                    if not self._is_open:
                        self._normalize(tensor)
                except ConfigError as error:
                    place = f"{'inputs' if is_input else 'outputs'}.{name}{'' if index is None else f'[{index}]'}"
                    raise ConfigError(f"{place}.{error.field}", error.problem, error.unknown) from None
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
            raise ConfigError("shape", _TOO_LARGE)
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

    def _normalize_open(self, tensor: Any) -> None:
        """A type need not be a quantized one to have scales, and one scale may come with an axis."""
        if tensor.dtype is not None and tensor.dtype not in self._data_types:
            force_setattr(tensor, "dtype", self._names.canonical(tensor.dtype, "dtype"))
        if tensor.shape is None and isinstance(tensor, Tensor) and not self._operator.is_symbolic:
            raise ConfigError("shape", f"missing, and {self._operator.name} needs it")
        for axis, size in enumerate(tensor.shape or ()):
            if (not size or isinstance(size, str)) and (problem := self._size_problem(size)):
                raise ConfigError(f"shape[{axis}]", problem)
        if prod(size for size in tensor.shape or () if size and isinstance(size, int)) > MAX_ELEMENTS:
            raise ConfigError("shape", _TOO_LARGE)
        if isinstance(tensor.zero_point, tuple):
            if not self._lists_zero_points:
                raise ConfigError(
                    "zero_point", f"expected one integer, since no rule of {self._operator.name} reads more"
                )
            if len(tensor.zero_point) not in (1, len(tensor.scale) if isinstance(tensor.scale, tuple) else 1):
                raise ConfigError(
                    "zero_point", f"has {len(tensor.zero_point)} items; expected 1, or one for each scale"
                )
            if len(set(tensor.zero_point)) == 1:
                force_setattr(tensor, "zero_point", tensor.zero_point[0])
        if tensor.scale is None:
            return
        scales = tensor.scale if isinstance(tensor.scale, tuple) else (tensor.scale,)
        per_channel = len(scales) > 1 or (tensor.dtype and self._data_types[tensor.dtype].quantization == "per_channel")
        force_setattr(tensor, "scale", scales if per_channel else scales[0])
        if per_channel:
            force_setattr(tensor, "axis", _channel_axis(tensor))

    def _size_problem(self, size: object) -> str:
        op, sizes = self._operator.name, self._operator.sizes
        if size == 0 and "empty" not in sizes:
            return f"{op} takes no axis of size 0; expected a size from 1 to {MAX_DIMENSION}"
        if (size is None or isinstance(size, str)) and "symbolic" not in sizes:
            return f"{op} takes no symbolic or unknown size; expected a number up to {MAX_DIMENSION}"
        return ""

    def _read_data(self, name: str, tensor: Tensor) -> None:
        """Keeps of the data what rules read."""
        kept = None
        if not self._operator.is_symbolic and name in self._decide_shape:
            kept = _shape_values(tensor)
        reads_values = self._operator.is_symbolic and "values" in self._fields
        reads_facts = not self._fields.isdisjoint(tree.VALUE_FACTS)
        if reads_values or reads_facts:
            dtype = self._data_types[self._names.canonical(tensor.dtype, "dtype")]
            if dtype.is_float or dtype.is_integer or dtype.encoding == "bool":
                values = stored_values(tensor)
                kept = whole_values(values) if reads_values and not dtype.is_float else kept
                for fact, value in value_facts(tensor, values).items() if reads_facts else ():
                    force_setattr(tensor, fact, value)
        force_setattr(tensor, "data", kept)

    @cached_property
    def _fields(self) -> set[str]:
        return fields_read(self._operator)

    def _keys_of(self, path: Path) -> str:
        if len(path) != 1:
            return "field of a tensor" if path else "field"
        return f"{_MEMBERS[path[0]]} of {self._operator.name}"

    def _explained(self, error: StructureError, raw: Any) -> ConfigError:
        operator, path, problem = self._operator, error.path, error.problem
        if problem == MISSING:
            problem = f"missing, and {operator.name} needs it"
            if path == ("attrs",):
                path = ("attrs", next(each.name for each in operator.attrs.values() if each.required))
        elif len(path) == 2 and path[0] == "attrs" and (attribute := operator.attrs.get(str(path[1]))):
            problem = f"expected [{', '.join(attribute.fields)}]" if attribute.fields else problem
        elif path[-2:-1] == ("shape",) and path[0] != "attrs":
            problem = self._size_problem(reduce(getitem, path, raw)) or problem
        elif "scale" in path[2:]:
            problem = f"expected a finite number above zero (at least {FLOAT32_LEAST_NORMAL}), or a list"
        elif len(path) == 2 and error.unlisted:
            return ConfigError(field_at(path), problem, "member")
        return ConfigError(field_at(path), problem, "choice" if error.unlisted == "choice" else None)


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
