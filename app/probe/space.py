"""All the well-formed configs of one operator, and the steps from one to another."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any

from opmatrix.matrix import tree
from opmatrix.matrix.bounds import MAX_RANK
from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.model import Operator, Types
from opmatrix.probe import knobs
from opmatrix.probe.knobs import OPSET, TYPES, Config, Knob, aspect, is_size, key_of, tensors_of, with_item
from opmatrix.probe.mending import Edits, Mender, edited
from opmatrix.probe.sources import dialect_source
from opmatrix.probe.sources.own import OwnSource, guessed_value
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator
from opmatrix.validation.verdict import Verdict

_MOST_NON_ROWS = 3000
_MOST_KEPT = 5000
_MOST_ITEMS = 8
_MOST_GUESSES = 4
# Where a matrix states a limit beyond the usual reach, its two sides are still tried, up to here.
_MOST_STATED = 2**32


class Space:
    """In a dialect, `operator` is one version of an operator. `most_elements` bounds every tensor of every case."""

    def __init__(
        self,
        validator: Validator,
        operator: Operator,
        target: str,
        most_elements: int | None = None,
        capabilities: Sequence[str] | None = None,
    ) -> None:
        self.validator, self.operator, self.target = validator, operator, target
        dialect = validator.matrix.dialect
        self._own = None if dialect else OwnSource(validator.matrix, operator, target)
        self._source = self._own or dialect_source(dialect.name if dialect else "")
        self.is_dialect = self._own is None
        self.reach = most_elements or self._source.MOST_ELEMENTS
        self.most_elements = self.reach if most_elements or self.is_dialect else _MOST_STATED
        self.opsets: Sequence[int] = _opsets(validator, operator)
        self.rows = [row.types for row in operator.rows.get(target, ())]
        self._header = {"target": target} | ({} if capabilities is None else {"capabilities": list(capabilities)})
        defining = self._own.definitions if self._own else []
        self.definitions = frozenset(rule.id for rule in defining)
        self._forming = Mender(operator, defining, self.knobs)
        self._claiming = Mender(operator, operator.rules_for(target), self.knobs)
        self._fallback = validator.fallback(target)
        self._judged: tuple[Any, Any] = None, None
        self._completions: dict[bytes, Config | None] = {}
        self._formed: dict[tuple[bytes, Knob, Any], Edits | None] = {}

    @cached_property
    def starts(self) -> list[Config]:
        """Small and well formed. Empty if none was found."""
        given = (each | self._header for each in self._source.starts(self.operator))
        if self.is_dialect:
            return list(
                filter(None, (self.completed(each | {"opset": self.opsets[0]}) for each in given if self.opsets))
            )
        guesses = list(given)
        found: dict[tuple[int, ...], Config] = {}
        # Mending is tried only on a second pass, as a guess that needs none is the more natural.
        for mends in (False, True):
            for guess in guesses:
                config = self._well_formed(guess) if mends else self._source.completed(guess)
                typed = config and next(filter(None, (self._retyped(config, row) for row in self.rows)), config)
                if typed and len(found) < _MOST_GUESSES:
                    found.setdefault(tuple(len(each["shape"]) for _, each in tensors_of(typed, "inputs")), typed)
                if found and (mends or len(found) == _MOST_GUESSES):
                    break
            if found:
                break
        claimed = [self.claimed(each) for each in found.values()]
        return [each for each in claimed if each] or list(found.values())

    @cached_property
    def non_rows(self) -> list[Types]:
        """Rows with another type for all the tensors that share one, or for one alone. A format may allow only some."""
        signature, found = self.operator.signature, dict[Types, None]()
        variables = [each.variable for each in signature.operands] if signature else []
        rows = self.rows or list(dict.fromkeys(map(self.types_of, self.starts)))
        for is_shared in (True, False):
            for row in rows:
                keys: Sequence[Any] = row if is_shared else variables or range(len(row))
                for key, old in dict(zip(keys, row, strict=True)).items():
                    for name in self.validator.matrix.data_types if old or not signature else ():
                        found[tuple(name if at == key else each for at, each in zip(keys, row, strict=True))] = None
                if len(found) > 20 * _MOST_NON_ROWS:
                    break
        for row in self.rows:
            found.pop(row, None)
        allowed = [row for row in found if not signature or _is_allowed(row, signature)]
        first, rest = allowed[: _MOST_NON_ROWS // 2], allowed[_MOST_NON_ROWS // 2 :]
        return first + (rest if len(rest) <= len(first) else Random(0).sample(rest, len(first)))

    def verdict(self, config: Config) -> Verdict:
        """By the target's own rows and rules."""
        if config is not self._judged[0]:
            # With no fall-back to ask, the whole-model keys still hold for the adapter's model of one node.
            is_alone = not self.validator.matrix.targets[self.target].falls_back_to
            self._judged = config, self.validator.validate(config, suggestions=False, falls_back=is_alone)
        verdict: Verdict = self._judged[1]
        return verdict

    def final_verdict(self, config: Config) -> Verdict:
        """With the say of the target that it falls back to."""
        return self.validator.validate(config, suggestions=False) if self._fallback else self.verdict(config)

    def is_refused_by_fallback(self, config: Config) -> bool:
        if not self._fallback:
            return False
        library, target = self._fallback
        return library.validate(config | {"target": target}, suggestions=False).supported is False

    def has_data(self, config: Config) -> bool:
        """Whether it has values for our reference to compute with, which keep it small."""
        return not self.is_dialect and all("data" in tensor for _, tensor in tensors_of(config, "inputs"))

    def types_of(self, config: Config) -> Types:
        stated = {path[1]: tensor.get("dtype") for path, tensor in tensors_of(config)}
        return tuple(map(stated.get, self.operator.columns))

    def value_of(self, config: Config, knob: Knob) -> Any:
        return self.types_of(config) if knob == TYPES else knobs.value_of(config, knob)

    def knobs(self, config: Config) -> list[Knob]:
        """A tensor's presence and rank come before its sizes."""
        found = [TYPES, *[OPSET] * self.is_dialect]
        for operand in self.operator.inputs:
            found += [("inputs", operand.name, "present")] * (operand.optional and not operand.variadic)
            found += [("inputs", operand.name, "count")] * (operand.variadic and operand.name in config["inputs"])
        found += [("outputs", each.name, "present") for each in self.operator.outputs if each.optional and self._own]
        for path, tensor in tensors_of(config):
            found += self._tensor_knobs(path, tensor)
        for name, attribute in self.operator.attrs.items():
            value = config["attrs"].get(name)
            is_open = self._own and (attribute.optional or attribute.type in (tree.STRING, tree.DTYPE))
            if attribute.choices or type(value) in (bool, int, float) or is_open:
                found.append(("attrs", name))
            if isinstance(value, list):
                found += _items(("attrs", name), value)
        return found

    def options(self, config: Config, knob: Knob) -> Sequence[Any] | None:
        """Every value of a knob that has few. None for a number."""
        if len(knob) == 1:
            return self.rows if knob == TYPES else self.opsets
        if knob[0] != "attrs" or len(knob) > 2:
            return (False, True) if aspect(knob) in ("present", "constant", "static") else None
        attribute, value = self.operator.attrs[knob[1]], knobs.value_of(config, knob)
        if attribute.choices or attribute.type == tree.BOOL:
            return attribute.choices or (False, True)
        if attribute.type == tree.DTYPE:
            return list(self.validator.matrix.data_types)
        if attribute.type == tree.STRING:
            nodes = tree.walk(*(each for rule in self.operator.rules for each in (rule.when, rule.require)))
            texts = (node.value for node in nodes if isinstance(node, tree.Literal) and node.type == tree.STRING)
            return list(dict.fromkeys([attribute.default, *texts, "other"]))
        if not isinstance(value, int | float):
            rank = len(next(tensors_of(config))[1].get("shape") or ())
            return None, value or guessed_value(attribute, rank, 1)
        return None

    def changed(self, config: Config, knob: Knob, value: Any, *, alone: bool = False) -> Config | None:
        """None where that is malformed or too large. Whatever must match the knob follows it.
        So do tensors of the same shape, unless `alone`."""
        before = self.value_of(config, knob)
        if before == value:
            return config
        if knob == TYPES:
            return self._retyped(config, value)
        if before is None and knob not in self.knobs(config):
            return None
        for edits in self._edits(config, knob, value, alone):
            if found := self._well_formed(edited(config, edits), knob, before):
                return found
        return None

    def completed(self, draft: Config) -> Config | None:
        """For this target, with all that can be inferred. None where it is malformed or too large."""
        if (key := key_of(draft)) not in self._completions:
            if len(self._completions) > _MOST_KEPT:
                self._completions.clear()
            self._completions[key] = self._completed(draft)
        return self._completions[key]

    def spelled_out(self, config: Config) -> Config:
        """As an adapter gets it. A dialect's configs are kept without the attributes that have their defaults."""
        attrs = self.operator.attrs.values() if self.is_dialect else ()
        defaults = {each.name: each.default for each in attrs if each.default is not None}
        return config | {"attrs": defaults | config["attrs"]} if defaults else config

    def _completed(self, draft: Config) -> Config | None:
        config = self._source.completed(draft | self._header) if knobs.most_elements(draft) < 2**48 else None
        if config is None or knobs.most_elements(config) > self.most_elements:
            return None
        try:
            self.verdict(config)
        except ConfigError:
            return None
        return config

    def claimed(self, config: Config, pinned: Knob = ()) -> Config | None:
        """The config, or one near it in the same types, that the matrix claims."""

        def broken(draft: Config) -> list[str]:
            whole = draft if draft is config else self.completed(draft)
            return [failure.rule for failure in self.verdict(whole).failures] if whole else ["config"]

        if {"types", "capabilities"} & set(ids := broken(config)):
            return None
        edits = self._claiming.edits(config, broken, pinned) if ids else []
        return None if edits is None else self.completed(edited(config, edits)) if edits else config

    def _tensor_knobs(self, path: Knob, tensor: dict[str, Any]) -> Iterator[Knob]:
        shape, data = tensor.get("shape"), tensor.get("data")
        is_input = path[0] == "inputs"
        is_shaped = path[1] in self._own.free_outputs or is_input if self._own else is_input and data is None
        if is_shaped and shape is not None:
            yield (*path, "rank")
            yield from ((*path, "shape", axis) for axis in range(-len(shape), 0) if isinstance(shape[axis], int))
        if isinstance(data, list) and (self.is_dialect or path[1] in (self._own.with_values if self._own else ())):
            yield from _items((*path, "data"), data) if all(type(each) is int for each in data) else ()
        if is_shaped and is_input and shape and self._own and self.operator.is_symbolic:
            yield (*path, "static")
        if is_input:
            yield (*path, "constant")
        yield from (
            (*path, field)
            for field in ("scale", "zero_point", "axis", *tree.VALUE_FACTS)
            if _is_number(tensor.get(field))
        )

    def _edits(self, config: Config, knob: Knob, value: Any, alone: bool) -> Iterator[Edits]:
        """Ways to set a knob, the most natural first."""
        field = aspect(knob)
        if field == "present":
            yield from ([(knob[:-1], each)] for each in (self._newcomers(config, knob[1]) if value else [None]))
        elif field == "static":
            shape = knobs.value_of(config, path := (*knob[:-1], "shape"))
            yield [(path, [size or 2 for size in shape] if value else [None, *shape[1:]])]
        elif field == "count":
            if value > 0:
                yield [(knob[:-1], knobs.with_length(config["inputs"][knob[1]], value))]
        elif field == "rank" or is_size(knob):
            own = knob[:-1] if field == "rank" else knob[:-2]
            shape = knobs.value_of(config, (*own, "shape"))
            alike = [path for path, each in tensors_of(config) if path != own and self._is_alike(path, each, shape)]
            for paths in ([own, *alike], [own]) if alike and not alone else ([own],):
                shapes = [((*path, "shape"), knobs.value_of(config, (*path, "shape"))) for path in paths]
                if field != "rank" and value >= ("empty" not in self.operator.sizes):
                    yield [((*path, knob[-1]), value) for path, each in shapes if len(each) >= -knob[-1]]
                # Axes of 1 do not count for some libraries, but fit where others do not.
                for size in (2, 1) if len(shape) < value <= 10 else (1,):
                    if field == "rank" and 0 <= value <= MAX_RANK:
                        yield [(path, knobs.with_rank(shape, value, size)) for path, each in shapes if each == shape]
        else:
            yield [(knob, (value or None) if field == "constant" else value)]

    def _is_alike(self, path: Knob, tensor: dict[str, Any], shape: list[Any]) -> bool:
        """Whether one shape ends with the other, as operands that are combined element by element do."""
        other = tensor.get("shape")
        if not other or not shape or (*path, "rank") not in self._tensor_knobs(path, tensor):
            return False
        has_names = any(each.dims for each in self.operator.operands if each.name == path[1])
        return not has_names and bool(other[-len(shape) :] == shape[-len(other) :])

    def _newcomers(self, config: Config, name: str) -> Iterator[Any]:
        """Tensors for an optional input that was absent."""
        types, column = self.types_of(config), self.operator.columns.index(name)
        fitting = (row for row in self.rows if all(each in (None, row[at]) for at, each in enumerate(types)))
        dtype = next((row[column] for row in fitting if row[column]), None)
        known = [tensor for each in self.starts for path, tensor in tensors_of(each) if path[1:] == (name,)]
        first = next(tensors_of(config))[1]
        yield from (self._in_type(each, dtype or each["dtype"]) for each in known[:1])
        if self._own:
            dims = self.operator.operands[column].dims
            shapes = [[2] * len(next(iter(dims.values())))] if dims else [first["shape"], first["shape"][-1:], [2]]
            yield from ({"dtype": dtype or first["dtype"], "shape": shape} for shape in shapes)

    def _retyped(self, config: Config, types: Types) -> Config | None:
        """An input that the config lacks stays absent."""
        row = dict(zip(self.operator.columns, types, strict=True))
        for path, tensor in list(tensors_of(config)):
            if (dtype := row[path[1]]) != tensor.get("dtype"):
                fresh = dtype and self._in_type(tensor, dtype)
                config = with_item(config, path if dtype else path[:2], fresh)
        return self._well_formed(config)

    def _in_type(self, tensor: dict[str, Any], dtype: str) -> dict[str, Any]:
        """Stored values and their quantization mean something else in another type. A dialect sees to its own."""
        if self.is_dialect or dtype == tensor["dtype"]:
            return tensor | {"dtype": dtype}
        return {"dtype": dtype} | {name: tensor[name] for name in ("shape", "constant") if name in tensor}

    def _well_formed(self, config: Config, pinned: Knob = (), before: Any = None) -> Config | None:
        if self._own is None:
            edits = self._forming.edits(config, lambda each: [] if self.completed(each) else ["?"], pinned, before)
        else:
            # Many configs differ only in their types and choices, and are mended alike.
            key = self._own.geometry(config), pinned, key_of(before)
            if key not in self._formed:
                self._formed[key] = self._forming.edits(config, self._own.broken, pinned, before)
            edits = self._formed[key]
        return None if edits is None else self.completed(edited(config, edits))


def _opsets(validator: Validator, operator: Operator) -> range:
    """The operator sets of this version. The newest may have no end."""
    dialect, opsets = validator.matrix.dialect, operator.opsets
    if dialect is None:
        return range(0)
    newest = dialect.newest_opset(dialect.domain_of(operator.name)) or opsets.start
    return range(opsets.start, min(opsets.stop, max(newest, opsets.start) + 1))


def _is_allowed(row: Types, signature: Signature) -> bool:
    bound: dict[str, str] = {}
    return all(
        dtype in (signature.allowed.get(formal.variable) or [dtype])
        and bound.setdefault(formal.variable, dtype) == dtype
        for formal, dtype in zip(signature.operands, row, strict=True)
        if dtype
    )


def _items(path: Knob, items: list[Any]) -> list[Knob]:
    found: list[Knob] = []
    for index, item in enumerate(items if len(items) <= _MOST_ITEMS else ()):
        if isinstance(item, list):
            found += _items((*path, index), item)
        elif type(item) in (int, float):
            found.append((*path, index))
    return found


def _is_number(value: Any) -> bool:
    return value is not None and not (isinstance(value, list) and type(value[0]) is int)
