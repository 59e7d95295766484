"""The small cases of `verify` as configs for an adapter, and its `outputs` held against the reference."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from opmatrix.formats.arrays import Array
from opmatrix.formats.tensors.json_data import read_data, write_data
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.matrix.model import Operator
from opmatrix.probe.knobs import Config, most_elements, tensors_of, with_item
from opmatrix.probe.space import Space
from opmatrix.probe.values.cases import Case, cases
from opmatrix.probe.values.comparison import compare
from opmatrix.reference import reference
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.tensor import Call, flat_items
from opmatrix.validation.validator import EXECUTED_TARGET, builtin_validator

_MOST_ELEMENTS = 300
# What overflows on the way is each library's own affair.
_LARGEST = 1e12


def cases_with_data(space: Space, seed: int) -> Iterator[Config]:
    """None unless the operator is one of ours. Only those that the matrix claims, with finite values."""
    ours = _counterpart(space)
    if ours is None:
        return
    names = dict(zip(ours.columns, space.operator.columns, strict=True))
    proven = {row.types for row in ours.rows[EXECUTED_TARGET]}
    for types in filter(proven.__contains__, space.rows):
        for case in cases(ours, types, seed, _MOST_ELEMENTS):
            configs = (_in_own_words(space, ours, names, each.config, each.inputs) for each in _forms(ours, case))
            yield from islice(filter(None, configs), 1)


def _forms(ours: Operator, case: Case) -> Iterator[Case]:
    """As it is, and then for a library that does not broadcast, with inputs of one shape."""
    yield case
    if ours.kind == "elementwise" and len({each.shape for each in case.inputs.values()}) > 1:
        arrays = dict(zip(case.inputs, map(np.array, np.broadcast_arrays(*case.inputs.values())), strict=True))
        inputs = {name: each | {"shape": [*arrays[name].shape]} for name, each in case.config["inputs"].items()}
        yield Case(case.config | {"inputs": inputs}, arrays)


def wrong_values(space: Space, config: Config, outputs: Mapping[str, Any]) -> str | None:
    """What is wrong with the outputs. None also where there is no reference for the config."""
    if (known := _expected(space, config)) is None:
        return None
    call, inputs, expected = known
    ours = builtin_matrix().operators[call.op]
    actual = {}
    try:
        for own, operand in zip(space.operator.outputs, ours.outputs, strict=True):
            if own.name not in outputs:
                return f"the answer's outputs lack {own.name}"
            given = outputs[own.name]
            for name, each in flat_items({operand.name: given}) if operand.variadic else [(operand.name, given)]:
                if (tensor := call.outputs.get(name)) is not None:
                    if isinstance(each, dict) and each.get("shape", [*tensor.shape]) != [*tensor.shape]:
                        return f"{own.name} has the shape {each['shape']}, expected {[*tensor.shape]}"
                    data = each.get("data") if isinstance(each, dict) else each
                    actual[name] = read_data(data, tensor.dtype, tensor.shape, f"outputs.{own.name}.data")
    except ConfigError as error:
        return str(error)
    if len(actual) < len(expected):
        return f"the answer has {len(actual)} outputs, expected {len(expected)}"
    mismatch = compare(call, actual, expected, inputs).mismatch
    return mismatch and mismatch.replace(ours.outputs[0].name, space.operator.outputs[0].name, 1)


def _counterpart(space: Space) -> Operator | None:
    """Our operator of the same name, if its tensors can be paired by position and it has all the attributes."""
    theirs = space.operator
    ours = None if space.is_dialect else builtin_matrix().operators.get(theirs.name)
    if ours is None or EXECUTED_TARGET not in ours.rows or not theirs.attrs.keys() <= ours.attrs.keys():
        return None
    forms = ([(type(each), each.variadic) for each in operator.operands] for operator in (ours, theirs))
    in_order = set(ours.columns) != set(theirs.columns) or ours.columns == theirs.columns
    return ours if next(forms) == next(forms) and in_order else None


def _in_own_words(
    space: Space, ours: Operator, names: Mapping[str, str], config: Config, arrays: Mapping[str, Array]
) -> Config | None:
    try:
        call, verdict = builtin_validator().accept(config)
    except (ConfigError, UnsupportedError):
        return None
    if any(call.attrs[name] != each.default for name, each in ours.attrs.items() if name not in space.operator.attrs):
        return None
    attrs = {name: call.attrs[name] for name in space.operator.attrs if call.attrs[name] is not None}
    stated = msgspec.json.decode(msgspec.json.encode(config | {"outputs": verdict.outputs, "attrs": attrs}))
    for path, _ in tensors_of(stated, "inputs"):
        data = msgspec.json.decode(write_data(arrays[".".join(map(str, path[1:]))]))
        stated = with_item(stated, (*path, "data"), data)
    whole = space.completed(stated | _renamed(stated, names))
    is_small = whole is not None and most_elements(whole) <= _MOST_ELEMENTS
    return whole if whole and is_small and space.verdict(whole) and _expected(space, whole) else None


def _expected(space: Space, config: Config) -> tuple[Call, dict[str, Array], dict[str, Array]] | None:
    ours = _counterpart(space)
    if ours is None or not all("data" in tensor for _, tensor in tensors_of(config, "inputs")):
        return None
    names = dict(zip(space.operator.columns, ours.columns, strict=True))
    translated = {"op": ours.name, "attrs": config["attrs"], **_renamed(config, names)}
    try:
        call, _ = builtin_validator().accept(translated)
        given = dict(flat_items(translated["inputs"]))
        inputs = {
            name: read_data(given[name]["data"], each.dtype, each.shape, name) for name, each in call.inputs.items()
        }
        expected = reference(call, inputs)
    except (ConfigError, UnsupportedError):
        return None
    floats = (each for each in (*inputs.values(), *expected.values()) if each.dtype.kind not in "iu")
    with np.errstate(invalid="ignore"):
        is_ordinary = all(np.all(np.abs(each.astype(np.float64)) < _LARGEST) for each in floats)
    return (call, inputs, expected) if is_ordinary else None


def _renamed(config: Config, names: Mapping[str, str]) -> Config:
    return {side: {names[name]: each for name, each in config[side].items()} for side in ("inputs", "outputs")}
