"""Well-formed configs for an operator that the matrix itself defines."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any

import msgspec

from opmatrix.matrix import tree
from opmatrix.matrix.facts import facts_read
from opmatrix.matrix.model import Attribute, InputOperand, Matrix, Operator, OutputOperand
from opmatrix.matrix.operands import LAYOUT, axis_names
from opmatrix.probe.definitions import definitions
from opmatrix.probe.knobs import Config, elements, key_of, tensors_of, with_item, with_length
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator
from opmatrix.validation.verdict import Verdict

_SCALE = 0.5
# Scales and data are written out one by one.
_MOST_LISTED = 4096


class OwnSource:
    """Asks a copy of the operator that has only its definitions, in one type, so that any types can be tried."""

    MOST_ELEMENTS = 2**24

    def __init__(self, matrix: Matrix, operator: Operator, target: str) -> None:
        self._types, self._operator, self._target = matrix.data_types, operator, target
        self.definitions = definitions(operator, target)
        self._dtype = next(iter(matrix.data_types))
        row = replace(next(row for rows in operator.rows.values() for row in rows), types=(), requires=())
        rows = {target: (replace(row, types=(self._dtype,) * len(operator.columns)),)}
        bare = replace(operator, rows=rows, rules=tuple(self.definitions), warnings=())
        self._validator = Validator(replace(matrix, operators={operator.name: bare}))
        self._verdict = lru_cache(4096)(self._validate)
        read = [node for rule in self.definitions for node in (rule.when, rule.require)]
        facts = facts_read(*read, *(each.shape for each in operator.outputs))
        self._attrs = [name for name, each in operator.attrs.items() if name in facts or each.required]
        unstated = [each for each in operator.outputs if each.shape is None]
        # An output of which the matrix says nothing is given the first input's shape.
        self.free_outputs = [each.name for each in unstated if each.dims or f"{each.name}.shape" in facts]
        self._copied = [each.name for each in unstated if each.name not in self.free_outputs]

    def starts(self, operator: Operator) -> Iterator[Config]:
        """The example, then guesses. With all sizes alike, most sizes that must match do."""
        if example := operator.example:
            yield self._guess(2, 2, 1, dict(example.shapes), dict(example.attrs))
        for size, rank, number in product((2, 1, 4), (2, 4, 1, 3, 5, 0, 6), (1, 0, 2)):
            yield self._guess(rank, size, number, {}, {})

    def completed(self, config: Config) -> Config | None:
        verdict = self._verdict(self.geometry(config))
        if verdict is None or verdict.failures:
            return None
        outputs: dict[str, Any] = {}
        for name, inferred in verdict.outputs.items():
            stated = config["outputs"].get(name)
            if stated is not None and isinstance(inferred, list):
                outputs[name] = [stated[0] | {"shape": list(each.shape)} for each in inferred]
            elif stated is not None and not isinstance(inferred, list):
                outputs[name] = stated | {"shape": list(inferred.shape)}
        config = config | {"outputs": outputs}
        for path, tensor in tensors_of(config):
            fitted = self._fitted(config, path[1], tensor)
            if fitted is None or 0 in fitted["shape"]:
                return None
            if fitted is not tensor:
                config = with_item(config, path, fitted)
        return config

    def broken(self, config: Config) -> list[str]:
        """The ids of the definitions that it breaks."""
        verdict = self._verdict(self.geometry(config))
        return ["config"] if verdict is None else [failure.rule for failure in verdict.failures]

    def geometry(self, config: Config) -> bytes:
        """All that decides whether a config is well formed."""

        def plain(name: str, tensor: dict[str, Any]) -> dict[str, Any]:
            described = {"dtype": self._dtype, "shape": tensor["shape"]}
            if name in self._operator.with_values and elements(tensor) <= _MOST_LISTED:
                described["data"] = with_length(tensor.get("data") or [1], elements(tensor))
            return described

        inputs = {
            name: [plain(name, each) for each in operand] if isinstance(operand, list) else plain(name, operand)
            for name, operand in config["inputs"].items()
        }
        stated = config["outputs"]
        outputs = {name: {"shape": stated[name]["shape"]} for name in self.free_outputs if name in stated}
        for name in self._copied:
            outputs[name] = {"shape": next((each["shape"] for _, each in tensors_of(config, "inputs")), [])}
        attrs = {name: config["attrs"][name] for name in self._attrs if name in config["attrs"]}
        return key_of({"op": config["op"], "inputs": inputs, "outputs": outputs, "attrs": attrs})

    def _validate(self, geometry: bytes) -> Verdict | None:
        try:
            config = msgspec.json.decode(geometry) | {"target": self._target}
            return self._validator.validate(config, suggestions=False)
        except ConfigError:
            return None

    def _fitted(self, config: Config, name: str, tensor: dict[str, Any]) -> dict[str, Any] | None:
        """With the quantization that its type calls for, and data that fills its shape."""
        dtype, shape = self._types[tensor["dtype"]], tensor["shape"]
        if "data" in tensor or name in self._operator.with_values:
            if elements(tensor) > _MOST_LISTED:
                return None
            tensor = tensor | {"data": with_length(tensor.get("data") or [1], elements(tensor))}
        if not dtype.is_quantized:
            return tensor
        scale = tensor.get("scale", _SCALE)
        if dtype.quantization != "per_channel":
            offset = {"zero_point": tensor.get("zero_point", 0)} if dtype.quantization == "asymmetric" else {}
            is_in_range = dtype.lowest <= offset.get("zero_point", 0) <= dtype.highest
            return tensor | {"scale": scale} | offset if is_in_range else None
        dims = next(each.dims for each in self._operator.operands if each.name == name)
        names = dims.get("") or dims.get(config["attrs"].get(LAYOUT), ())
        axis = tensor.get("axis", names.index("filters") if "filters" in names else 0)
        axis = min(axis, len(shape) - 1)
        if axis < 0 or shape[axis] > _MOST_LISTED:
            return None
        return tensor | {"scale": with_length(scale if isinstance(scale, list) else [scale], shape[axis]), "axis": axis}

    def _guess(self, rank: int, size: int, number: int, shapes: dict[str, Any], attrs: dict[str, Any]) -> Config:
        def tensors(operand: InputOperand | OutputOperand) -> Any:
            shape = [size] * (len(axis_names(operand.dims)) if operand.dims else rank)
            if operand.variadic:
                return [{"dtype": self._dtype, "shape": each} for each in shapes.get(operand.name, [shape] * 2)]
            return {"dtype": self._dtype, "shape": shapes.get(operand.name, shape)}

        operator = self._operator
        inputs = {each.name: tensors(each) for each in operator.inputs if not each.optional or each.name in shapes}
        for name, each in operator.attrs.items():
            if name not in attrs and not each.optional:
                attrs[name] = guessed_value(each, rank, number) if each.required else each.default
                attrs[name] = next((v for by, choice, v in each.default_when if attrs.get(by) == choice), attrs[name])
        outputs = {each.name: tensors(each) for each in operator.outputs}
        listed = msgspec.json.decode(key_of({name: attrs[name] for name in operator.attrs if name in attrs}))
        return {"op": operator.name, "inputs": inputs, "attrs": listed, "outputs": outputs}


def guessed_value(attribute: Attribute, rank: int, number: int) -> Any:
    if attribute.type.item:
        item = [number] * 2 if attribute.type == tree.INT_LISTS else number
        return [item] * (len(attribute.fields) or rank)
    return {tree.INT: number, tree.FLOAT: float(number), tree.BOOL: False}.get(attribute.type)
