"""A run's tensors, from arrays, numbers and descriptions to stated fields with arrays beside them.

No array is converted to another type. Python's numbers have none, so they are given one.
"""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.interface.arguments import plain, quantized_type, tensor_fields
from opmatrix.interface.inputs import PLAIN_TYPES
from opmatrix.matrix.bounds import MAX_RANK
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.matrix.model import Operator
from opmatrix.validation.errors import ConfigError, converted
from opmatrix.validation.tensor import ArrayShape, Tensor, flat_items
from opmatrix.validation.validator import EXECUTED_TARGET, builtin_validator

_SEQUENCES = (list, tuple, range)
_DESCRIPTION = "{'data': array, 'scale': 0.5, 'zero_point': 3}"


class _Numbers(NamedTuple):
    """A tensor given as Python's numbers, with no type."""

    operand: str
    field: str
    stated: dict[str, Any]
    values: list[Any]


class Operands:
    """Gathers tensors. `stated` is a config's `inputs`, and `arrays` go by flat name."""

    def __init__(self) -> None:
        self.stated: dict[str, Any] = {}
        self.arrays: dict[str, Array] = {}
        self._untyped: list[_Numbers] = []

    @classmethod
    def of_operator(cls, op: object, sources: Iterable[object]) -> "Operands":
        """One source may describe a tensor whose values are in a later one."""
        operands = cls()
        for source in sources:
            if not isinstance(source, (dict, Mapping)):
                raise ConfigError("inputs", "expected tensors by name, as in src0=a or {'src0': a}")
            for name, tensor in source.items():
                if tensor is not None:
                    operands._add_operand(op, str(name), tensor)
        for name, stated in flat_items(operands.stated):
            if stated.get("scale") is not None and name in operands.arrays:
                stated.setdefault("dtype", quantized_type(operands.arrays[name].dtype.name, stated["scale"]))
        if operands._untyped:
            operands._choose_types(builtin_validator().operator(op))
        return operands

    @classmethod
    def of_model(cls, tensors: Mapping[str, object]) -> "Operands":
        operands = cls()
        for name, tensor in tensors.items():
            operands._add(str(name), tensor, is_typed=True)
        return operands

    def _add_operand(self, op: object, name: str, tensor: object) -> None:
        if isinstance(tensor, (np.ndarray, Mapping, Tensor)):
            return self._add(name, tensor)
        if not isinstance(tensor, list | tuple) or not any(isinstance(each, Mapping | Tensor) for each in tensor):
            operator = builtin_validator().operator(op)
            if name in operator.attrs and name not in operator.columns:
                raise ConfigError(f"inputs.{name}", f"is an attribute of {op}; give it as attrs={{{name!r}: ...}}")
            is_variadic = any(each.name == name and each.variadic for each in operator.inputs)
            if not is_variadic or not isinstance(tensor, list | tuple):
                return self._add(name, tensor)
        if not isinstance(listed := self.stated.setdefault(name, []), list):
            raise ConfigError(f"inputs.{name}", "is given both as one tensor and as a list")
        listed += [{} for _ in tensor[len(listed) :]]
        for index, each in enumerate(tensor):
            self._add(name, each, index)
        return None

    def _add(self, operand: str, tensor: object, index: int | None = None, is_typed: bool = False) -> None:
        name = operand if index is None else f"{operand}.{index}"
        field = f"inputs.{operand}" if index is None else f"inputs.{operand}[{index}]"
        if type(tensor) is np.ndarray:
            return self._add_array(name, tensor, field)
        stated = self.stated.setdefault(operand, {}) if index is None else self.stated[operand][index]
        if isinstance(stated, list):
            raise ConfigError(field, "is given both as one tensor and as a list")
        fields = tensor_fields(tensor)
        data = fields.pop("data", None)
        stated |= plain(fields, field)
        if data is None:
            return None
        shape, values = _unnested(data, field)
        if not all(issubclass(kind, int | float | str | None) for kind in set(map(type, values))):
            return self._add_array(name, data, field)
        if "data" in stated:
            raise ConfigError(field, "its values are given twice")
        stated["data"] = _nested_lists(data, len(shape), field)
        if not is_typed:
            stated.setdefault("shape", shape)
            if "dtype" not in stated:
                self._untyped.append(_Numbers(operand, field, stated, values))
        return None

    def _add_array(self, name: str, data: object, field: str) -> None:
        if name in self.arrays:
            raise ConfigError(field, "its values are given twice")
        self.arrays[name] = _stored(data, field)

    def _choose_types(self, operator: Operator) -> None:
        """As in NumPy, numbers take the type of a tensor beside them, where the operator has a row for that."""
        known = {name.partition(".")[0]: PLAIN_TYPES[array.dtype] for name, array in self.arrays.items()}
        truths = {name.partition(".")[0] for name, array in self.arrays.items() if array.dtype == bool}
        known |= {name: each["dtype"] for name, each in self.stated.items() if "dtype" in each}
        # Fractions go first, so that whole numbers beside them are floats too.
        for numbers in sorted(self._untyped, key=lambda each: not _has_floats(each.values)):
            allowed = _allowed_types(operator, numbers.operand, known)
            beside = [dtype for name, dtype in known.items() if name not in truths and dtype in PLAIN_TYPES.values()]
            choices = _types_for(numbers.values, beside)
            dtype = next((each for each in choices if each in allowed), choices[0])
            known[numbers.operand] = numbers.stated["dtype"] = dtype
            if set(map(type, numbers.values)) == {bool}:
                truths.add(numbers.operand)
            _check_whole_numbers(numbers)


def _stored(data: Any, field: str) -> Array:
    """The same values in the same type, in this machine's byte order and with no gaps."""
    if type(data) is not np.ndarray and np.ma.is_masked(data):
        raise ConfigError(field, "has masked values, which no operator skips; fill them in first")
    try:
        array = np.asarray(data, order="C")
    except ValueError as error:
        raise ConfigError(field, f"is neither an array nor a dict such as {_DESCRIPTION}: {error}") from None
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype not in PLAIN_TYPES:
        advice = "convert it first, as with .astype('float32')" if array.dtype.kind == "f" else "expected real numbers"
        raise ConfigError(f"{field}.dtype", f"no tensor is stored as {array.dtype}; {advice}")
    if not array.size or array.ndim > MAX_RANK:
        converted(array.shape, ArrayShape, f"{field}.shape")
    return array


def _unnested(data: object, field: str) -> tuple[list[int], list[Any]]:
    """The shape that nested lists have if they are not ragged, and their items."""
    shape: list[int] = []
    values: list[Any] = [data]
    while values and isinstance(values[0], _SEQUENCES) and len(shape) <= MAX_RANK:
        if not all(isinstance(each, _SEQUENCES) and len(each) == len(values[0]) for each in values):
            raise ConfigError(f"{field}.data", f"is ragged: its items at depth {len(shape)} differ in length")
        shape.append(len(values[0]))
        values = list(chain.from_iterable(values))
    return shape, values


def _nested_lists(data: Any, depth: int, field: str) -> Any:
    if depth > 1:
        return [_nested_lists(each, depth - 1, field) for each in data]
    return plain(list(data) if depth else data, field)


def _has_floats(values: list[Any]) -> bool:
    return not all(isinstance(value, int) for value in values)


def _allowed_types(operator: Operator, operand: str, known: Mapping[str, str]) -> set[str | None]:
    rows = [row.types for row in operator.rows.get(EXECUTED_TARGET, ())]
    for column, name in enumerate(operator.columns):
        if name in known:
            rows = [types for types in rows if types[column] == known[name]]
    return {types[column] for column, name in enumerate(operator.columns) if name == operand for types in rows}


def _types_for(values: list[Any], beside: list[str]) -> list[str]:
    """The likeliest first."""
    if _has_floats(values):
        return [*(dtype for dtype in beside if STANDARD_TYPES[dtype].is_float), "F32"]
    if set(map(type, values)) == {bool}:
        return ["U8"]
    fits = min(values, default=0) >= -(2**31) and max(values, default=0) < 2**31
    return [*beside, *["S32"] * fits, "S64", "F32"]


def _check_whole_numbers(numbers: _Numbers) -> None:
    """A fraction is rounded wherever it is written, but a whole number was meant exactly."""
    if not (dtype := STANDARD_TYPES[numbers.stated["dtype"]]).is_float:
        return
    # Every float type holds the small ones, and the largest are refused for their range when they are read.
    for value in (each for each in numbers.values if type(each) is int and 256 < abs(each) < 2**128):
        with np.errstate(over="ignore"):
            rounded = float(NUMPY_TYPES[dtype.name].type(float(value)))
        if rounded != value:
            raise ConfigError(f"{numbers.field}.data", f"{dtype.name} cannot hold {value}; write {value}.0 to round it")
