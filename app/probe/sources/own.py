"""Well-formed configs for an operator that the matrix itself defines."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any

import msgspec

from opmatrix.matrix import tree
from opmatrix.matrix.facts import facts_read
from opmatrix.matrix.model import Attribute, InputOperand, Matrix, Operator, OutputOperand, Row
from opmatrix.matrix.operands import LAYOUT, axis_names
from opmatrix.probe.definitions import definitions
from opmatrix.probe.knobs import Config, elements, key_of, tensors_of, with_item, with_length
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import Validator
from opmatrix.validation.verdict import Verdict

_SCALE = 0.5
_FACTS = {"least": 0.0, "greatest": 1.0, "channel_sum": 1.0}
# Scales and data are written out one by one.
_MOST_LISTED = 4096


class OwnSource:
    """Asks a copy of the operator that has only its definitions, in one type, so that any types can be tried."""

    MOST_ELEMENTS = 2**24

    def __init__(self, matrix: Matrix, operator: Operator, target: str) -> None:
        self._types, self._operator, self._target = matrix.data_types, operator, target
        self.definitions = definitions(operator, target)
        self._dtype = next(iter(matrix.data_types))
        row = replace(Row((), (), operator.place), requires=(), outcome="native")
        rows = {target: (replace(row, types=(self._dtype,) * len(operator.columns)),)}
        bare = replace(operator, rows=rows, rules=tuple(self.definitions), warnings=(), declined={})
        versioned = {operator.name: {bare.opsets: bare}}
        self._validator = Validator(replace(matrix, operators={operator.name: bare}, versioned=versioned))
        self._verdict = lru_cache(4096)(self._validate)
        read = [node for rule in self.definitions for node in (rule.when, rule.require)]
        shapes = [each.shape for each in operator.outputs]
        facts = facts_read(*read, *shapes)
        self._attrs = [name for name, each in operator.attrs.items() if name in facts or each.required]
        ruled = [node for rule in operator.rules_for(target) for node in tree.walk(rule.when, rule.require)]
        fields = [node for node in ruled if isinstance(node, tree.Field)]
        valued = facts_read(*(node for node in (*fields, *tree.walk(*shapes)) if getattr(node, "name", "") == "values"))
        self.with_values = [
            each.name
            for each in operator.inputs
            if each.decides_shape or (each.name in operator.with_values and f"{each.name}.shape" in valued)
        ]
        # A constant states the facts about its values that any rule reads.
        self._facts = {each.name: _FACTS[each.name] for each in fields if each.name in _FACTS}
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
                outputs[name] = [stated[0] | _shape_of(each) for each in inferred]
            elif stated is not None and not isinstance(inferred, list):
                outputs[name] = stated | _shape_of(inferred)
        config = config | {"outputs": outputs}
        for path, tensor in tensors_of(config):
            fitted = self._fitted(config, path[1], tensor)
            if fitted is None or (0 in fitted["shape"] and "empty" not in self._operator.sizes):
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
            if name in self.with_values and elements(tensor) <= _MOST_LISTED:
                described["data"] = with_length(tensor.get("data") or [1], elements(tensor))
            return described

        inputs = {
            name: [plain(name, each) for each in operand] if isinstance(operand, list) else plain(name, operand)
            for name, operand in config["inputs"].items()
        }
        stated = config["outputs"]
        outputs: dict[str, Any] = {
            name: {"shape": stated[name]["shape"]} for name in self.free_outputs if name in stated
        }
        first: dict[str, Any] = {"shape": next((each["shape"] for _, each in tensors_of(config, "inputs")), [])}
        for name in stated.keys() - outputs.keys():
            described = first if name in self._copied else {}
            outputs[name] = [described] * (name in self._copied) if isinstance(stated[name], list) else described
        attrs = {name: config["attrs"][name] for name in self._attrs if name in config["attrs"]}
        return key_of({"op": config["op"], "inputs": inputs, "outputs": dict(sorted(outputs.items())), "attrs": attrs})

    def _validate(self, geometry: bytes) -> Verdict | None:
        try:
            config = msgspec.json.decode(geometry) | {"target": self._target}
            return self._validator.validate(config, suggestions=False)
        except ConfigError:
            return None

    def _fitted(self, config: Config, name: str, tensor: dict[str, Any]) -> dict[str, Any] | None:
        """With the quantization that its type calls for, and data that fills its shape."""
        dtype, shape = self._types[tensor["dtype"]], tensor["shape"]
        if "data" in tensor or name in self.with_values:
            if elements(tensor) > _MOST_LISTED:
                return None
            tensor = tensor | {"data": with_length(tensor.get("data") or [1], elements(tensor))}
        if self._facts:
            stated = {name: tensor.get(name, usual) for name, usual in self._facts.items() if tensor.get("constant")}
            tensor = {name: value for name, value in tensor.items() if name not in _FACTS} | stated
            if stated.get("least", -math.inf) > stated.get("greatest", math.inf):
                return None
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
        if axis < 0 or not isinstance(shape[axis], int) or not 0 < shape[axis] <= _MOST_LISTED:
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
                attrs[name] = guessed_value(each, rank, number, self._dtype) if each.required else each.default
                attrs[name] = next((v for by, choice, v in each.default_when if attrs.get(by) == choice), attrs[name])
        outputs = {each.name: tensors(each) for each in operator.outputs}
        listed = msgspec.json.decode(key_of({name: attrs[name] for name in operator.attrs if name in attrs}))
        return {"op": operator.name, "inputs": inputs, "attrs": listed, "outputs": outputs}


def guessed_value(attribute: Attribute, rank: int, number: int, dtype: str = "") -> Any:
    values = {tree.INT: number, tree.FLOAT: float(number), tree.INTS: [number] * 2, tree.DTYPE: dtype or None}
    values |= {tree.BOOL: False, tree.STRING: "", tree.OPAQUE: {}}
    if item := attribute.type.item:
        return [values[item]] * (len(attribute.fields) or rank)
    return values.get(attribute.type)


def _shape_of(tensor: Tensor) -> dict[str, Any]:
    return {"shape": list(tensor.shape or ())}
