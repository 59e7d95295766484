"""What a learnt rule may speak of: expressions of the rule language, with their values in one config."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, zip_longest
from math import prod
from typing import Any, Literal, TypeGuard

from opmatrix.matrix import tree
from opmatrix.matrix.model import Attribute, InputOperand, Operator, OutputOperand

Kind = Literal["type", "choice", "flag", "opset", "rank", "int", "float"]
DISCRETE = ("type", "choice", "flag", "opset")
_MOST_ITEMS = 8
_MOST_BROADCAST = 3
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    """`name` goes into ids. `cost` is how far-fetched it is, beside a plain field. A flag's negation is `opposite`.

    It is defined where the term of `guard` is at least that number. With `each`, its value is the greatest over those
    tensors. Terms with a `group` are set directly by a config, and are paired: `parts` and `sign` then say how.
    A flag with a `rule` says that this rule of the matrix is broken.
    """

    text: str
    name: str
    kind: Kind
    cost: float = 0.0
    guard: tuple["Term", int] | None = None
    each: str = ""
    opposite: str = ""
    group: str = ""
    parts: tuple["Term", ...] = ()
    sign: str = ""
    rule: str = ""

    @property
    def is_context(self) -> bool:
        """Whether it has few values, and so may be the condition of another's limit."""
        return (self.kind in DISCRETE or self.kind == "rank") and not self.each and not self.parts

    @property
    def is_condition(self) -> bool:
        """Whether it is one that a config sets directly."""
        return self.is_context and self.cost < 0.45 and not self.rule and " " not in self.text


# One object for each term, so that they hash by identity. Each is spelt in one way: by position, then by keyword.
term = cache(Term)
OPSET = term("opset", "opset", "opset", 0.1)

Facts = dict[Term, Any]
Operand = InputOperand | OutputOperand
_Found = Iterator[tuple[Term, Any]]


def facts_of(operator: Operator, config: Mapping[str, Any]) -> Facts:
    """The terms that are defined in a complete config."""
    tensors = {**config["inputs"], **config.get("outputs", {})}
    facts: Facts = {OPSET: config["opset"]} if "opset" in config else {}
    for operand in operator.operands:
        reads_values = operator.signature is not None or operand.name in operator.with_values
        facts.update(_of_operand(operand, tensors.get(operand.name), reads_values))
    facts.update(_named_sizes(operator, config))
    single = {each.name: tensors[each.name] for each in operator.operands if isinstance(tensors.get(each.name), dict)}
    facts.update(_of_pairs(single))
    if len(operator.inputs) > 1:
        facts.update(_of_each("inputs", config["inputs"]))
        facts.update(_of_each("tensors", tensors))
        plain = [each.name for each in operator.inputs if each.name in single and not each.dims]
        if operator.signature is None:
            facts.update(_of_broadcasting({name: single[name] for name in plain[:_MOST_BROADCAST]}))
    for name, attribute in operator.attrs.items():
        value = config.get("attrs", {}).get(name, None if attribute.default_when else attribute.default)
        facts.update(_of_attribute(attribute, value))
        if attribute.type == tree.INT and value is not None and (attribute.role == "axis" or name == "axis"):
            facts.update(_of_axis(name, value, operator.inputs[0].name, single))
    return facts


def paired(terms: Sequence[Term]) -> Iterator[Term]:
    """The products and comparisons of two terms that a config sets."""
    for left, right in combinations(terms, 2):
        names, related = f"{left.name}-{right.name}", left.group == right.group
        cost = left.cost + right.cost + (0.6 if related else 1.2)
        if left.kind == right.kind == "int":
            yield term(f"{left.text} * {right.text}", f"{names}-product", "int", cost, parts=(left, right), sign="*")
        if left.kind == right.kind:
            for sign, other, word in (("==", "!=", "equals"), ("<=", ">", "within"), (">=", "<", "covers")):
                text, opposite = (f"{left.text} {each} {right.text}" for each in (sign, other))
                name, extra = f"{left.name}-{word}-{right.name}", 0.4 * (sign != "==")
                yield term(text, name, "flag", cost + extra, opposite=opposite, parts=(left, right), sign=sign)


def flag(text: str, name: str, cost: float = 0.0, opposite: str = "") -> Term:
    return term(text, name, "flag", cost, opposite=opposite or f"not {text}")


def _of_operand(operand: Operand, given: Any, reads_values: bool) -> _Found:
    name, cost = operand.name, 0.0 if isinstance(operand, InputOperand) else 0.3
    if operand.optional:
        yield flag(f"present({name})", name, cost), given is not None
    if isinstance(given, dict):
        yield from _of_tensor(name, name, given, cost + 0.05 * operand.optional, operand, reads_values)
    elif given:
        yield term(f"len({name})", f"{name}-count", "int", cost), len(given)
        yield from _of_tensor(f"{name}[0]", name, given[0], cost + 0.2, operand, False)
        if None not in (shapes := [_sizes(each) for each in given]):
            for text, word, value in _measures("item", [each for each in shapes if each is not None]):
                yield term(f"max({text} for item in {name})", f"{name}-{word}", "int", cost + 0.1), value


def _of_tensor(
    text: str, name: str, tensor: Mapping[str, Any], cost: float, operand: Operand, reads_values: bool
) -> _Found:
    if tensor.get("dtype"):
        yield term(f"{text}.dtype", name, "type", cost), tensor["dtype"]
    if isinstance(operand, InputOperand):
        yield flag(f"{text}.constant", f"{name}-constant", cost), bool(tensor.get("constant"))
    scale = tensor.get("scale")
    scales = scale if isinstance(scale, list) else [scale] * (scale is not None)
    yield (count := term(f"{text}.scale_count", f"{name}-scale-count", "int", cost + 0.5)), len(scales)
    if scales:
        yield term(f"{text}.scale", f"{name}-scale", "float", cost, (count, 1), group="scales"), scales[0]
        if isinstance(zero_point := tensor.get("zero_point") or 0, int):
            yield term(f"{text}.zero_point", f"{name}-zero-point", "int", cost, (count, 1)), zero_point
    if _are_integers(data := tensor.get("data")) and reads_values:
        yield from _of_list(f"{text}.values", name, data, cost + 0.2)
    if (shape := _sizes(tensor)) is None:
        return
    rank = term(f"{text}.rank", f"{name}-rank", "rank", cost)
    yield rank, len(shape)
    yield term(f"{text}.size", f"{name}-size", "int", cost + 0.15), prod(shape)
    if shape:
        yield term(f"max({text}.shape)", f"{name}-sizes", "int", cost + 0.25, (rank, 1)), max(shape)
        yield term(f"min({text}.shape)", f"{name}-sizes", "int", cost + 0.35, (rank, 1)), min(shape)
    if operand.dims:
        return
    reads_data = reads_values and data is not None
    ones = next((axis for axis, size in enumerate(shape) if size != 1), len(shape))
    yield term(f"{text}.trimmed_rank", f"{name}-trimmed-rank", "int", cost + 0.7), max(len(shape) - ones, 1)
    for axis in range(min(len(shape), _MOST_ITEMS)):
        # Both ends, as a limit may be on the batch or on the channels of any rank.
        for index, word in ((-1 - axis, f"{_ORDINALS[axis]}-last" if axis else "last"), (axis, _ORDINALS[axis])):
            extra, group = 0.1 + 0.1 * axis + 0.02 * (index >= 0), text if -4 <= index <= 1 and not reads_data else ""
            size = term(
                f"{text}.shape[{index}]", f"{name}-{word}-axis", "int", cost + extra, (rank, axis + 1), group=group
            )
            yield size, shape[index]


def _named_sizes(operator: Operator, config: Mapping[str, Any]) -> _Found:
    tensors = {**config["inputs"], **config.get("outputs", {})}
    for operand in operator.operands:
        if operand.dims and (tensor := tensors.get(operand.name)) and (shape := _sizes(tensor)) is not None:
            name, cost = operand.name, 0.05 * operand.optional if isinstance(operand, InputOperand) else 0.3
            axes = operand.dims.get(config.get("attrs", {}).get("layout"), next(iter(operand.dims.values())))
            for axis, size in zip(axes, shape, strict=False):
                yield term(f"{name}.{axis}", f"{name}-{axis}", "int", cost, group=name), size


def _of_pairs(tensors: Mapping[str, Mapping[str, Any]]) -> _Found:
    for (left, one), (right, other) in combinations(tensors.items(), 2):
        if (shape := _sizes(one)) is not None and (other_shape := _sizes(other)) is not None:
            for field, same in (("shape", shape == other_shape), ("rank", len(shape) == len(other_shape))):
                text, opposite = (f"{left}.{field} {sign} {right}.{field}" for sign in ("==", "!="))
                yield flag(text, f"{left}-{right}-same-{field}", 0.5, opposite), same
        if one.get("scale") is not None and other.get("scale") is not None:
            same = (one["scale"], one.get("zero_point") or 0) == (other["scale"], other.get("zero_point") or 0)
            yield flag(f"same_quantization({left}, {right})", f"{left}-{right}-same-quantization", 0.3), same


def _of_broadcasting(inputs: Mapping[str, Mapping[str, Any]]) -> _Found:
    """A format's schema says how its inputs broadcast, but a matrix that was drafted from comments does not."""
    shapes = {name: shape for name, each in inputs.items() if (shape := _sizes(each)) is not None}
    for (left, one), (right, other) in combinations(shapes.items(), 2):
        sizes, pair = list(zip_longest(one[::-1], other[::-1], fillvalue=1)), f"{left}.shape, {right}.shape"
        can = f"broadcastable({pair})"
        yield flag(can, f"{left}-{right}-broadcast", 0.6), all(1 in each or each[0] == each[1] for each in sizes)
        fits = all(theirs in (1, own) for own, theirs in sizes)
        # Some libraries overlook outer axes of size 1.
        for result, word, holds in (
            (f"broadcast({pair}) == {left}.shape", "shape", fits and len(other) <= len(one)),
            (f"product(broadcast({pair})) == {left}.size", "size", fits),
        ):
            text = f"{can} and {result}"
            yield flag(text, f"{right}-broadcasts-to-{left}-{word}", 0.5, f"not ({text})"), holds


def _of_each(each: str, operands: Mapping[str, Any]) -> _Found:
    shapes = [_sizes(one) for given in operands.values() for one in (given if isinstance(given, list) else [given])]
    if shapes and None not in shapes:
        for text, word, value in _measures("tensor", [shape for shape in shapes if shape is not None]):
            yield term(text, word, "int", 0.3 if each == "inputs" else 0.5, each=each), value


def _measures(tensor: str, shapes: Sequence[Sequence[int]]) -> Iterator[tuple[str, str, int]]:
    yield f"{tensor}.rank", "rank", max(map(len, shapes))
    yield f"{tensor}.size", "size", max(map(prod, shapes))
    yield f"max({tensor}.shape + [1])", "sizes", max(max([*shape, 1]) for shape in shapes)


def _of_attribute(attribute: Attribute, value: Any) -> _Found:
    name = attribute.name
    if attribute.optional:
        yield flag(f"present({name})", name, 0.2), value is not None
    if value is None:
        return
    if attribute.type == tree.BOOL:
        yield flag(name, name), bool(value)
    elif attribute.type in (tree.INT, tree.FLOAT):
        yield term(name, name, "int" if attribute.type == tree.INT else "float", group="attrs"), value
    elif attribute.type in (tree.CHOICE, tree.STRING, tree.DTYPE):
        yield term(name, name, "type" if attribute.type == tree.DTYPE else "choice"), value
    elif attribute.fields:
        for field, item in zip(attribute.fields, value, strict=True):
            yield term(f"{name}.{field}", f"{name}-{field}", "int", group=name), item
        yield term(f"max({name})", name, "int", 0.2), max(value)
        yield term(f"min({name})", name, "int", 0.3), min(value)
    elif attribute.type == tree.INTS:
        yield from _of_list(name, name, value, 0.0)
    elif attribute.type == tree.INT_LISTS:
        yield (length := term(f"len({name})", f"{name}-length", "int", 0.3)), len(value)
        if value:
            for end in (max, min):
                text = f"{end.__name__}({end.__name__}(pair) for pair in {name})"
                yield term(text, name, "int", 0.1, (length, 1)), end(map(end, value))
        for index, pair in enumerate(value[:_MOST_ITEMS]):
            yield term(f"max({name}[{index}])", f"{name}-{index}", "int", 0.4, (length, index + 1)), max(pair)


def _of_list(text: str, name: str, items: Sequence[int], cost: float) -> _Found:
    length = term(f"len({text})", f"{name}-length", "int", cost + 0.3)
    yield length, len(items)
    if items:
        yield term(f"max({text})", name, "int", cost + 0.1, (length, 1)), max(items)
        yield term(f"min({text})", name, "int", cost + 0.15, (length, 1)), min(items)
        yield term(f"{text}[-1]", f"{name}-last", "int", cost + 0.35, (length, 1)), items[-1]
    for index, item in enumerate(items[:_MOST_ITEMS]):
        group = text * (index < 2)
        yield term(f"{text}[{index}]", f"{name}-{index}", "int", cost + 0.3, (length, index + 1), group=group), item


def _of_axis(name: str, axis: int, tensor: str, tensors: Mapping[str, Mapping[str, Any]]) -> _Found:
    shape = _sizes(tensors[tensor]) if tensor in tensors else None
    if shape and -len(shape) <= axis < len(shape):
        guard, position = (term(f"{tensor}.rank", f"{tensor}-rank", "rank", 0.0), 1), f"{name} % {tensor}.rank"
        yield term(position, name, "int", 0.3, guard), axis % len(shape)
        yield (
            term(f"{tensor}.rank - {position}", f"{name}-from-the-end", "int", 0.4, guard),
            len(shape) - axis % len(shape),
        )
        yield term(f"{tensor}.shape[{name}]", f"size-along-{name}", "int", 0.2, guard), shape[axis]


def _sizes(tensor: Mapping[str, Any]) -> list[int] | None:
    shape = tensor.get("shape")
    return list(shape) if shape is not None and all(type(size) is int for size in shape) else None


def _are_integers(data: Any) -> TypeGuard[Sequence[int]]:
    return isinstance(data, list | tuple) and len(data) <= _MOST_ITEMS and all(type(item) is int for item in data)
