"""From what a request holds to checked arrays: values may be in the JSON, or in binary beside it."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

import msgspec
import numpy as np

from opmatrix.formats.arrays import BOOL, NUMPY_TYPES, Array
from opmatrix.formats.json_text import MAX_DEPTH, decode_json
from opmatrix.formats.tensors.json_data import arranges, nesting, read_data
from opmatrix.formats.tensors.safetensors import TensorFile
from opmatrix.matrix.attributes import MAX_LIST_LENGTH, Int32
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.matrix.model import InputOperand, Operator
from opmatrix.spelling import unknown
from opmatrix.validation.config import DataTypeNames
from opmatrix.validation.errors import ConfigError, converted
from opmatrix.validation.tensor import ArrayShape, Call, Scale, Sizes, Tensor
from opmatrix.validation.validator import Validator
from opmatrix.validation.verdict import Verdict

_BOOL, _BYTE = NUMPY_TYPES[BOOL], NUMPY_TYPES["U8"]
# Operators hold truth values in U8.
PLAIN_TYPES = {NUMPY_TYPES[name]: name for name, dtype in STANDARD_TYPES.items() if not dtype.is_quantized} | {
    _BOOL: "U8"
}
_TYPE_NAMES = DataTypeNames(STANDARD_TYPES)


class OperatorRun(NamedTuple):
    call: Call
    verdict: Verdict
    inputs: dict[str, Array]


class ModelInput(msgspec.Struct, forbid_unknown_fields=True):
    """The model decides all but `data`; what else is given is checked."""

    data: Any = None
    dtype: str | None = None
    shape: ArrayShape | None = None
    scale: Scale = None
    zero_point: Int32 | None = None
    axis: Int32 | None = None


_UNSTATED = ModelInput()


def embedded_config(file: TensorFile, max_depth: int = MAX_DEPTH) -> Any:
    if "config" not in file.metadata:
        raise ConfigError("config", "missing; put the config, as JSON, in the file's metadata under `config`")
    return decode_json(file.metadata["config"].encode(), "config", max_depth)


def operator_run(validator: Validator, config: Any, arrays: Mapping[str, Array]) -> OperatorRun:
    """`arrays` go by flat name, and supply what `config` leaves out. Raises ConfigError or UnsupportedError."""
    if arrays and isinstance(config, dict):
        validator.require_kernels(config.get("target"))
        _complete(validator.operator(config.get("op")), config, arrays)
    call, verdict = validator.accept(config)
    inputs = {
        name: _values(call.inputs[name], stated.get("data"), arrays.get(name), field)
        for name, field, stated in _stated_inputs(config["inputs"])
    }
    return OperatorRun(call, verdict, inputs)


def model_inputs(
    expected: Mapping[str, Tensor], sizes: Mapping[str, Sizes], stated: Mapping[str, Any], arrays: Mapping[str, Array]
) -> dict[str, Array]:
    """`sizes` are what each input may be. One that does not say what it is, is as `expected`."""
    for name in (*stated, *arrays):
        if name not in expected:
            raise ConfigError(f"inputs.{name[:80]}", unknown("input of the model", name, expected))
    inputs = {}
    for name, tensor in expected.items():
        field, array = f"inputs.{name}", arrays.get(name)
        if name not in stated and array is None:
            raise ConfigError(field, f"missing; the model takes {Tensor(tensor.dtype, tensor.shape)}")
        given = converted(stated[name], ModelInput, field) if name in stated else _UNSTATED
        if (allowed := sizes[name]) != tensor.shape or not tensor.is_static:
            tensor = msgspec.structs.replace(tensor, shape=_chosen_shape(tensor, allowed, given, array, field))
        if given is not _UNSTATED:
            _check_description(given, tensor, field)
        inputs[name] = _values(tensor, given.data, array, field)
    return inputs


def _chosen_shape(
    loaded: Tensor, allowed: Sizes, given: ModelInput, array: Array | None, field: str
) -> tuple[int, ...]:
    """The input's own if the model takes it. Flat values have the shape that it was loaded at, or the one that fits."""
    shape = given.shape if given.shape is not None else nesting(given.data) if array is None else array.shape
    if allowed is None:
        return loaded.shape if loaded.is_static and given.shape is None and shape == (loaded.size,) else shape
    if len(shape) == len(allowed) and all(
        own == size or not isinstance(own, int) for own, size in zip(allowed, shape, strict=True)
    ):
        return shape
    if given.shape is None and loaded.is_static and arranges(shape, loaded.shape):
        return loaded.shape
    for each in (loaded.shape or (), allowed) if given.shape is None else ():
        fixed = [size for size in each if isinstance(size, int)]
        if len(fixed) == len(each) - 1 and all(fixed):
            filled = tuple(size if isinstance(size, int) else prod(shape) // prod(fixed) for size in each)
            if prod(shape) and arranges(shape, filled):
                return filled
    if given.shape is None and array is None and given.data is None:
        raise ConfigError(f"{field}.data", "missing; a run needs each input's values")
    spelled = ", ".join("?" if size is None else str(size) for size in allowed)
    advice = "; state its `shape`, or nest its values" * (given.shape is None and array is None)
    raise ConfigError(f"{field}.shape", f"expected [{spelled}], but the tensor is {list(shape)}{advice}")


def _complete(operator: Operator, config: dict[str, Any], arrays: Mapping[str, Array]) -> None:
    """Fills the config in from the arrays. Whatever is malformed is left for the validator to name."""
    inputs = config.setdefault("inputs", {})
    if not isinstance(inputs, dict):
        return
    unused = dict(arrays)
    for operand in operator.inputs:
        if operand.variadic:
            _complete_list(operand, inputs.setdefault(operand.name, []), unused)
        elif operand.name in unused:
            _describe(operand, inputs.setdefault(operand.name, {}), unused.pop(operand.name))
    for name in unused:
        known = [f"{each.name}.0" if each.variadic else each.name for each in operator.inputs]
        if f"{name}.0" in known:
            raise ConfigError(f"inputs.{name}", f"expected a list of tensors, named {name}.0, {name}.1, ... in a file")
        if any(each.variadic and name.startswith(f"{each.name}.") for each in operator.inputs):
            raise ConfigError(f"inputs.{name[:80]}", "a list's tensors are numbered from 0, with no gaps")
        raise ConfigError(f"inputs.{name[:80]}", unknown(f"input of {operator.name}", name, known))


def _complete_list(operand: InputOperand, stated: object, unused: dict[str, Array]) -> None:
    if not isinstance(stated, list):
        raise ConfigError(f"inputs.{operand.name}", "expected a list of tensors")
    for index in range(MAX_LIST_LENGTH + 1):
        array = unused.pop(f"{operand.name}.{index}", None)
        if index == len(stated):
            if array is None:
                return
            stated.append({})
        if array is not None:
            _describe(operand, stated[index], array)


def _describe(operand: InputOperand, stated: object, array: Array) -> None:
    if isinstance(stated, dict):
        stated.setdefault("dtype", PLAIN_TYPES[array.dtype])
        stated.setdefault("shape", array.shape)
        if operand.decides_shape and array.size <= MAX_LIST_LENGTH:
            stated.setdefault("data", array.reshape(-1).tolist())


def _stated_inputs(inputs: Mapping[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each tensor of a valid config: its flat name, its field, and what is stated of it."""
    for name, stated in inputs.items():
        if isinstance(stated, list):
            yield from ((f"{name}.{index}", f"inputs.{name}[{index}]", each) for index, each in enumerate(stated))
        elif stated is not None:
            yield name, f"inputs.{name}", stated


def _values(tensor: Tensor, data: object, array: Array | None, field: str) -> Array:
    if array is None:
        return read_data(data, tensor.dtype, tensor.shape, f"{field}.data")
    storage = NUMPY_TYPES[tensor.dtype]
    if _BOOL in (both := {array.dtype, storage}) and both <= {_BOOL, _BYTE}:
        # Any byte but 0 is true, and kernels are given 1 for it.
        array = np.asarray(array.view(_BYTE) != 0).view(storage)
    if array.dtype != storage:
        raise ConfigError(
            f"{field}.dtype", f"{tensor.dtype} is stored as {storage}, but the tensor holds {array.dtype}"
        )
    if array.shape != tensor.shape:
        if not arranges(array.shape, tensor.shape):
            raise ConfigError(f"{field}.shape", f"expected {list(tensor.shape)}, but the tensor is {list(array.shape)}")
        array = array.reshape(tensor.shape)
    if data is not None and read_data(data, tensor.dtype, tensor.shape, f"{field}.data").tobytes() != array.tobytes():
        raise ConfigError(f"{field}.data", "differs from the tensor of the same name; give the values once")
    return array


def _check_description(given: ModelInput, tensor: Tensor, field: str) -> None:
    if given.dtype is not None:
        name = _TYPE_NAMES.canonical(given.dtype, f"{field}.dtype")
        if name not in (tensor.dtype, PLAIN_TYPES[NUMPY_TYPES[tensor.dtype]]):
            raise ConfigError(f"{field}.dtype", f"is {given.dtype}, but the model takes {tensor.dtype}")
    for part in ("shape", "scale", "zero_point", "axis"):
        stated, needed = getattr(given, part), getattr(tensor, part) or (0 if part == "zero_point" else None)
        if stated is not None and stated not in (needed, getattr(tensor, part)):
            seen, expected = (msgspec.json.encode(each).decode()[:80] for each in (stated, needed))
            raise ConfigError(f"{field}.{part}", f"is {seen}, but the model takes {expected}")
