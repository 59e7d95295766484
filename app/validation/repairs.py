"""Small changes that might mend one failure. They are read off the rule's tree, so no operator needs its own."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from opmatrix.matrix import english, tree
from opmatrix.matrix.dtypes import DataType
from opmatrix.matrix.facts import facts_read
from opmatrix.matrix.model import InputOperand, Matrix, Operator, Rule
from opmatrix.matrix.operands import LAYOUT
from opmatrix.validation.lost_values import lost_values
from opmatrix.validation.python_prelude import Failure
from opmatrix.validation.tensor import UNSTATED, Output, Tensor

Arguments = Mapping[str, Any]
Described = Tensor | Output
Retypings = tuple[tuple[str, str | None], ...]

_ROWS_TRIED = 8
_RANKINGS_KEPT = 256
_LISTS = (list, tuple)


class Repair(NamedTuple):
    """A `lossy` one names a type that cannot hold every value of the tensor."""

    change: str
    arguments: Arguments
    lossy: bool = False


class Repairs:
    """One operator's on one target. What depends on types or rules alone is worked out once."""

    def __init__(self, matrix: Matrix, operator: Operator, target: str) -> None:
        self._operator, self._target, self._types = operator, target, matrix.data_types
        self._quantizes = bool(quantizations := matrix.dialect.quantizations if matrix.dialect else {})
        if quantizations:
            quantized = {
                name: dataclasses.replace(self._types[name], quantization=how) for name, how in quantizations.items()
            }
            self._types = {**self._types, **quantized}
        self._columns = operator.columns
        self._rules = {rule.id: rule for rule in operator.rules}
        self._facts = cache(lambda rule_id: facts_read(self._rules[rule_id].require, self._rules[rule_id].when))
        self._terms = cache(lambda rule_id: list(tree.walk(self._rules[rule_id].require)))
        self._nearest_rows = lru_cache(_RANKINGS_KEPT)(self._ranked_rows)

    def of(self, failure: Failure, arguments: Arguments) -> Iterator[Repair]:
        rule = self._rules.get(failure.rule)
        if failure.rule in ("types", "capabilities"):
            yield from self._other_rows(arguments)
        elif rule is None:
            name = failure.rule.removesuffix("-shape")
            unshaped = _edited(arguments, name, lambda output: replace(output, shape=None))
            yield Repair(f"Leave out {name}'s shape, to have it inferred.", unshaped)
            if isinstance(arguments.get(name), _LISTS):
                others = {key: value for key, value in arguments.items() if key != name}
                yield Repair(f"Leave out {name}, to have it inferred.", others)
        elif failure.field.endswith(".constant") and failure.field.startswith("inputs."):
            name = failure.field.split(".")[1]
            wanted = not all(isinstance(each, Tensor) and each.constant for each in _tensors(arguments.get(name)))
            change = f"Make {name} a constant." if wanted else f"Give {name} at run time, not as a constant."
            yield Repair(change, _edited(arguments, name, partial(replace, constant=wanted)))
        elif rule.each:
            if failure.field.endswith((".dtype", ".scale")):
                yield from self._fitting_quantization(failure.field.split(".")[1], arguments)
        else:
            yield from self._demanded_values(rule, arguments)
            for fact in self._facts(rule.id):
                if fact in self._operator.attrs:
                    yield from self._other_values(fact, arguments)
            if any(fact.endswith(".dtype") for fact in self._facts(rule.id)):
                yield from self._other_rows(arguments)

    def _other_rows(self, arguments: Arguments) -> Iterator[Repair]:
        stated = tuple([stated_types(arguments.get(name)) for name in self._columns])
        capabilities = arguments.get("capabilities")
        lacking = frozenset() if capabilities is None else self._required() - set(capabilities)
        for change, retypings, lossy in self._nearest_rows(stated, lacking):
            repaired = dict(arguments)
            for name, dtype in retypings:
                if isinstance(operand := arguments[name], _LISTS):
                    repaired[name] = [self._retyped(name, dtype, arguments, each) for each in operand]
                else:
                    repaired[name] = self._retyped(name, dtype, arguments, operand)
            yield Repair(change, repaired, lossy)

    def _required(self) -> frozenset[str]:
        return frozenset(name for row in self._operator.rows[self._target] for name in row.requires)

    def _ranked_rows(
        self, stated: tuple[tuple[str, ...], ...], lacking: frozenset[str]
    ) -> list[tuple[str, Retypings, bool]]:
        """For the nearest rows: the change in words, the operands that it retypes, and whether values are lost.

        Those that lose none come first. A list of tensors may state several types.
        """
        have = dict(zip(self._columns, stated, strict=True))

        @cache
        def loss(name: str, want: str | None) -> str:
            return max(lost_values(self._types[each], self._types[want]) for each in have[name]) if want else ""

        def is_lossy(retypings: Retypings) -> bool:
            return any(want is None or loss(name, want) for name, want in retypings)

        def distance(retypings: Retypings) -> float:
            return sum(self._type_distance(have[name][0], want) for name, want in retypings)

        def change(retypings: Retypings) -> str:
            uses: dict[tuple[str | None, str], list[str]] = {}
            for name, want in retypings:
                uses.setdefault((want, loss(name, want)), []).append(name)
            return " ".join(_use(want, names, lost) for (want, lost), names in uses.items())

        options = dict.fromkeys(
            tuple((name, want) for name, want in zip(have, row.types, strict=True) if have[name] not in ((), (want,)))
            for row in self._operator.rows[self._target]
            if lacking.isdisjoint(row.requires)
        )
        ranked = sorted(filter(None, options), key=distance)
        keeping, lossy = ([each for each in ranked if is_lossy(each) == wanted] for wanted in (False, True))
        return [(change(each), each, is_lossy(each)) for each in keeping[:_ROWS_TRIED] + lossy[:_ROWS_TRIED]]

    def _type_distance(self, stated: str, wanted: str | None) -> float:
        """Prefers a type of the same kind, and then one that loses no bits."""
        if stated == wanted:
            return 0
        if wanted is None:
            return 2
        have, want = self._types[stated], self._types[wanted]
        if self._quantizes and have.is_float and want.is_integer:
            # As a converter does: to the narrowest signed type that has a scale.
            return 2 + (not want.is_quantized) + want.bits / 64 + (want.encoding == "uint") / 256
        other_kind = (have.is_float, have.is_quantized) != (want.is_float, want.is_quantized)
        loses_meaning = other_kind and not want.is_float
        return 1 + other_kind / 4 + loses_meaning / 2 + (want.bits < have.bits) / 2 + abs(want.bits - have.bits) / 256

    def _retyped(self, name: str, dtype: str | None, arguments: Arguments, tensor: Described) -> Described | None:
        """The tensor in another type, with a quantization that covers the same real values."""
        if dtype is None or dtype == tensor.dtype:
            return tensor if dtype else None
        want = self._types[dtype]
        if not want.is_quantized:
            return replace(tensor, dtype=dtype, scale=None, zero_point=None, axis=None)
        scale, zero_point = max(_scales(tensor) or [_widest_scale(arguments)]), 0
        have = self._types.get(tensor.dtype or "")
        if have and have.is_quantized and tensor.scale is not None:
            # A wider type with no zero point needs one more bit, for values that lie all on one side of zero.
            spare = want.bits > have.bits and have.quantization == "asymmetric" != want.quantization
            scale *= 2.0 ** (have.bits + spare - want.bits)
            first = tensor.zero_point[0] if isinstance(tensor.zero_point, tuple) else tensor.zero_point or 0
            zero_point = int((first - _middle(have)) * 2.0 ** (want.bits - have.bits))
        if want.quantization == "per_channel":
            axis = tensor.axis or self._filters_axis(name, arguments)
            count = tensor.shape[axis] if tensor.shape and -len(tensor.shape) <= axis < len(tensor.shape) else 1
            count = count if isinstance(count, int) and count else 1
            scales = _scales(tensor) if len(_scales(tensor)) == count else (scale,) * min(count, 1 << 16)
            return replace(tensor, dtype=dtype, scale=scales, zero_point=None, axis=axis)
        offset = min(max(zero_point + _middle(want), want.lowest), want.highest)
        stored = offset if want.quantization == "asymmetric" else None
        return replace(tensor, dtype=dtype, scale=min(max(scale, 1e-30), 1e30), zero_point=stored, axis=None)

    def _filters_axis(self, name: str, arguments: Arguments) -> int:
        """The axis that a rule wants a tensor's scales along, else the first."""
        operand = next(each for each in self._operator.operands if each.name == name)
        axes = operand.dims.get("") or operand.dims.get(self._value(LAYOUT, arguments)) if operand.dims else ()
        for rule in self._operator.rules:
            match rule.require:
                case tree.Binary(
                    operator="==", left=tree.Field(name="axis"), right=tree.Part(owner=owner, name=part)
                ) if owner.name == name and axes and part.removesuffix("_axis") in axes:
                    return axes.index(part.removesuffix("_axis"))
        return 0

    def _fitting_quantization(self, name: str, arguments: Arguments) -> Iterator[Repair]:
        first_type = _tensors(arguments.get(self._columns[0]) or UNSTATED)[0].dtype
        if any(each.name == name and each.variadic for each in self._operator.outputs) and not arguments.get(name):
            return
        tensors = _tensors(arguments.get(name) or UNSTATED)
        if any(len(_scales(tensor)) > 1 for tensor in tensors):
            for dtype in self._types.values():
                if dtype.quantization == "per_channel" and dtype.name != tensors[0].dtype:
                    retype = partial(self._retyped, name, dtype.name, arguments)
                    have = self._types[tensors[0].dtype or first_type or dtype.name]
                    is_centred = have.bits == dtype.bits and (tensors[0].zero_point or 0) == _middle(have)
                    loss = "" if have.is_quantized and is_centred else lost_values(have, dtype)
                    yield Repair(_use(dtype.name, [name], loss), _edited(arguments, name, retype), bool(loss))

        def refitted(tensor: Described) -> Described | None:
            return self._retyped(name, tensor.dtype or first_type, arguments, replace(tensor, dtype=None))

        repaired = _edited({**arguments, name: arguments.get(name, UNSTATED)}, name, refitted)
        for tensor in _tensors(repaired[name])[:1]:
            if tensor.scale is None:
                yield Repair(f"Leave out {name}'s scale and zero point.", repaired)
            else:
                yield Repair(f"Give {name} a quantization that fits its values; this config shows the form.", repaired)

    def _demanded_values(self, rule: Rule, arguments: Arguments) -> Iterator[Repair]:
        """Sets what the requirement spells out, such as `dst.scale == 0.5` or `not present(bias)`."""
        repaired, changes = arguments, []
        for node in self._terms(rule.id):
            match node:
                case tree.Binary(
                    operator="==",
                    left=tree.Field(tensor=tree.Reference(name=name), name="scale" | "zero_point" as field),
                    right=tree.Literal(value=value),
                ) if field == "zero_point" or (isinstance(value, float) and value > 0):
                    repaired = _edited({name: UNSTATED, **repaired}, name, partial(replace, **{field: value}))
                    changes.append(f"{name}'s {tree.FIELDS[field].english} to {value}")
                case tree.Apply(
                    function="same_quantization", arguments=(tree.Reference(name=name), tree.Reference(name=other))
                ) if (source := arguments.get(other)) is not None:
                    copy = partial(replace, scale=source.scale, zero_point=source.zero_point)
                    repaired = _edited({name: UNSTATED, **repaired}, name, copy)
                    changes.append(f"{name}'s scale and zero point to those of {other}")
                case tree.Apply(function="present", arguments=(tree.Reference(name=name),)) if arguments.get(name):
                    yield Repair(f"Leave out {name}.", {**arguments, name: None})
        if changes:
            yield Repair(f"Set {english.listed(changes, 'and')}.", repaired)

    def _value(self, name: str, arguments: Arguments) -> Any:
        attribute = self._operator.attrs.get(name)
        return arguments.get(name, attribute.default if attribute else None)

    def _other_values(self, name: str, arguments: Arguments) -> Iterator[Repair]:
        attribute, current = self._operator.attrs[name], self._value(name, arguments)
        values = attribute.choices or ((not current,) if attribute.type == tree.BOOL else (attribute.default,))
        # One other choice shows the way; the whole list is in the failure's message.
        value = next((value for value in values if value not in (current, None)), None)
        if name == LAYOUT and value is not None:
            yield Repair(
                f"Use the {value} layout, with the tensors transposed to it.",
                self._transposed(arguments, current, str(value)),
            )
        elif value is not None:
            spelled = (
                list(value) if isinstance(value, tuple) else str(value).lower() if isinstance(value, bool) else value
            )
            yield Repair(f"Set {name} to {spelled}.", {**arguments, name: value})

    def _transposed(self, arguments: Arguments, layout: str, wanted: str) -> Arguments:
        repaired: Arguments = {**arguments, LAYOUT: wanted}
        for operand in self._operator.operands:
            if layout in operand.dims and arguments.get(operand.name) is not None:
                order = [operand.dims[layout].index(axis) for axis in operand.dims[wanted]]
                repaired = _edited(repaired, operand.name, partial(_permuted, order))
            elif not isinstance(operand, InputOperand) and operand.name in arguments:
                repaired = _edited(repaired, operand.name, lambda output: replace(output, shape=None))
        return repaired


def _use(dtype: str | None, names: list[str], loss: str) -> str:
    if dtype is None:
        return f"Leave out {', '.join(names)}."
    return f"Use {dtype} for {english.listed(names, 'and')}{f', which changes values {loss}' if loss else ''}."


def _permuted(order: list[int], tensor: Described) -> Described:
    if tensor.shape is None or len(tensor.shape) != len(order):
        return tensor
    axis = order.index(tensor.axis) if tensor.axis in order else tensor.axis
    return replace(tensor, shape=tuple(tensor.shape[position] for position in order), axis=axis)


def _tensors(operand: Any) -> list[Described]:
    return list(operand) if isinstance(operand, _LISTS) else [operand] if operand else []


def stated_types(operand: Any) -> tuple[str, ...]:
    if isinstance(operand, _LISTS):
        return tuple(dict.fromkeys(each.dtype for each in operand if each.dtype))
    return (operand.dtype,) if operand and operand.dtype else ()


def _edited(arguments: Arguments, name: str, edit: Callable[[Any], Any]) -> Arguments:
    operand = arguments.get(name)
    if operand is None:
        return arguments
    return {**arguments, name: [edit(each) for each in operand] if isinstance(operand, _LISTS) else edit(operand)}


def _scales(tensor: Described) -> tuple[float, ...]:
    return tensor.scale if isinstance(tensor.scale, tuple) else (tensor.scale,) if tensor.scale else ()


def _widest_scale(arguments: Arguments) -> float:
    described = (each for value in arguments.values() for each in _tensors(value) if isinstance(each, Described))
    return max((scale for tensor in described for scale in _scales(tensor)), default=1.0)


def _middle(dtype: DataType) -> int:
    return (dtype.lowest + dtype.highest + 1) // 2
