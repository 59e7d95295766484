"""All the well-formed configs of one operator, and the steps from one to another."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib import import_module
from itertools import islice
from random import Random
from typing import Any

from opmatrix.matrix import tree
from opmatrix.matrix.bounds import MAX_RANK
from opmatrix.matrix.model import Operator, Types
from opmatrix.probe import knobs
from opmatrix.probe.knobs import OPSET, TYPES, Config, Knob, aspect, is_size, key_of, tensors_of, with_item
from opmatrix.probe.mending import Edits, Mender, edited
from opmatrix.probe.sources import Source
from opmatrix.probe.sources.own import OwnSource, guessed_value
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import Validator
from opmatrix.validation.verdict import Verdict

_MOST_NON_ROWS = 3000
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
        dialect = getattr(validator.matrix, "dialect", None)
        self._own = None if dialect else OwnSource(validator.matrix, operator, target)
        self._source: Source = self._own or import_module(f"opmatrix.probe.sources.{dialect.name}")  # type: ignore
        self.is_dialect = self._own is None
        self.reach = most_elements or self._source.MOST_ELEMENTS
        self.most_elements = self.reach if most_elements or self.is_dialect else _MOST_STATED
        self.opsets: Sequence[int] = getattr(operator, "opsets", None) or ()
        self.rows = [row.types for row in operator.rows.get(target, ())]
        self._header = {"target": target} | ({} if capabilities is None else {"capabilities": list(capabilities)})
        defining = self._own.definitions if self._own else []
        self.definitions = frozenset(rule.id for rule in defining)
        self._forming = Mender(operator, defining, self.knobs)
        self._claiming = Mender(operator, operator.rules_for(target), self.knobs)
        self._formed: dict[tuple[bytes, Knob, Any], Edits | None] = {}

    @cached_property
    def starts(self) -> list[Config]:
        """Small and well formed. Empty if none was found."""
        given = (each | self._header for each in self._source.starts(self.operator))
        if self.is_dialect:
            fitting = (self._source.completed(each) for each in given if self._is_of_version(each))
            return [each | {"opset": self._nearest_opset(each)} for each in fitting if each]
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
        """Rows with one tensor in another type, or all the tensors that share a type."""
        names, found = list(self.validator.matrix.data_types), dict[Types, None]()
        rows = self.rows or [self.types_of(each) for each in self.starts[:1]]
        for is_shared in (True, False):
            for row in rows:
                for column, old in enumerate(row):
                    for name in names if old or not is_shared else ():
                        changes = [at == column or (is_shared and each == old) for at, each in enumerate(row)]
                        found[tuple(name if change else each for change, each in zip(changes, row, strict=True))] = None
                if len(found) > 20 * _MOST_NON_ROWS:
                    break
        for row in self.rows:
            found.pop(row, None)
        first, rest = list(islice(found, _MOST_NON_ROWS // 2)), list(found)[_MOST_NON_ROWS // 2 :]
        return first + (rest if len(rest) <= len(first) else Random(0).sample(rest, len(first)))

    def verdict(self, config: Config) -> Verdict:
        return self.validator.validate(config, suggestions=False)

    def types_of(self, config: Config) -> Types:
        stated = {path[1]: tensor.get("dtype") for path, tensor in tensors_of(config)}
        return tuple(map(stated.get, self.operator.columns))

    def value_of(self, config: Config, knob: Knob) -> Any:
        return self.types_of(config) if knob == TYPES else knobs.value_of(config, knob)

    def knobs(self, config: Config) -> list[Knob]:
        """A tensor's presence and rank come before its sizes."""
        found = [TYPES, *[OPSET] * (len(self.opsets) > 1)]
        for operand in self.operator.inputs:
            found += [("inputs", operand.name, "present")] * operand.optional
            found += [("inputs", operand.name, "count")] * (operand.variadic and operand.name in config["inputs"])
        for path, tensor in tensors_of(config):
            found += self._tensor_knobs(path, tensor)
        for name, attribute in self.operator.attrs.items():
            value = config["attrs"].get(name)
            if attribute.choices or type(value) in (bool, int, float) or (attribute.optional and self._own):
                found.append(("attrs", name))
            if isinstance(value, list):
                found += _items(("attrs", name), value)
        return found

    def options(self, config: Config, knob: Knob) -> Sequence[Any] | None:
        """Every value of a knob that has few. None for a number."""
        if len(knob) == 1:
            return self.rows if knob == TYPES else self.opsets
        if knob[0] != "attrs" or len(knob) > 2:
            return (False, True) if aspect(knob) in ("present", "constant") else None
        attribute, value = self.operator.attrs[knob[1]], knobs.value_of(config, knob)
        if attribute.choices or attribute.type == tree.BOOL:
            return attribute.choices or (False, True)
        if value is None or isinstance(value, list):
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

    def claimed(self, config: Config, pinned: Knob = ()) -> Config | None:
        """The config, or one near it in the same types, that the matrix claims."""

        def broken(draft: Config) -> list[str]:
            whole = draft if draft is config else self._completed(draft)
            return [failure.rule for failure in self.verdict(whole).failures] if whole else ["config"]

        if {"types", "capabilities"} & set(ids := broken(config)):
            return None
        edits = self._claiming.edits(config, broken, pinned) if ids else []
        return None if edits is None else self._completed(edited(config, edits)) if edits else config

    def _tensor_knobs(self, path: Knob, tensor: dict[str, Any]) -> Iterator[Knob]:
        shape, data = tensor.get("shape"), tensor.get("data")
        is_input = path[0] == "inputs"
        is_shaped = path[1] in self._own.free_outputs or is_input if self._own else is_input and data is None
        if is_shaped and shape is not None:
            yield (*path, "rank")
            yield from ((*path, "shape", axis) for axis in range(-len(shape), 0) if isinstance(shape[axis], int))
        if isinstance(data, list) and (self.is_dialect or path[1] in self.operator.with_values):
            yield from _items((*path, "data"), data) if all(type(each) is int for each in data) else ()
        if is_input and "constant" in Tensor.__struct_fields__:
            yield (*path, "constant")
        yield from ((*path, field) for field in ("scale", "zero_point", "axis") if field in tensor)

    def _edits(self, config: Config, knob: Knob, value: Any, alone: bool) -> Iterator[Edits]:
        """Ways to set a knob, the most natural first."""
        field = aspect(knob)
        if field == "present":
            yield from ([(knob[:-1], each)] for each in (self._newcomers(config, knob[1]) if value else [None]))
        elif field == "count":
            if value > 0:
                yield [(knob[:-1], knobs.with_length(config["inputs"][knob[1]], value))]
        elif field == "rank" or is_size(knob):
            own = knob[:-1] if field == "rank" else knob[:-2]
            shape = knobs.value_of(config, (*own, "shape"))
            alike = [path for path, each in tensors_of(config) if path != own and self._is_alike(path, each, shape)]
            for paths in ([own, *alike], [own]) if alike and not alone else ([own],):
                shapes = [((*path, "shape"), knobs.value_of(config, (*path, "shape"))) for path in paths]
                if field != "rank" and value > 0:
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
        known = [each["inputs"][name] for each in self.starts if isinstance(each["inputs"].get(name), dict)]
        first = next(tensors_of(config))[1]
        yield from (_in_type(each, dtype or each["dtype"]) for each in known[:1])
        if self._own:
            dims = self.operator.inputs[column].dims
            shapes = [[2] * len(next(iter(dims.values())))] if dims else [first["shape"], first["shape"][-1:], [2]]
            yield from ({"dtype": dtype or first["dtype"], "shape": shape} for shape in shapes)

    def _retyped(self, config: Config, types: Types) -> Config | None:
        """An input that the config lacks stays absent."""
        row = dict(zip(self.operator.columns, types, strict=True))
        for path, tensor in list(tensors_of(config)):
            if (dtype := row[path[1]]) != tensor.get("dtype"):
                fresh = dtype and (tensor | {"dtype": dtype} if self.is_dialect else _in_type(tensor, dtype))
                config = with_item(config, path if dtype else path[:2], fresh)
        return self._well_formed(config)

    def _well_formed(self, config: Config, pinned: Knob = (), before: Any = None) -> Config | None:
        if self._own is None:
            edits = self._forming.edits(config, lambda each: [] if self._completed(each) else ["?"], pinned, before)
        else:
            # Many configs differ only in their types and choices, and are mended alike.
            key = self._own.geometry(config), pinned, key_of(before)
            if key not in self._formed:
                self._formed[key] = self._forming.edits(config, self._own.broken, pinned, before)
            edits = self._formed[key]
        return None if edits is None else self._completed(edited(config, edits))

    def _completed(self, draft: Config) -> Config | None:
        config = self._source.completed(draft) if knobs.most_elements(draft) < 2**48 else None
        if config is None or knobs.most_elements(config) > self.most_elements:
            return None
        try:
            self.verdict(config)
        except ConfigError:
            return None
        return config

    def _is_of_version(self, config: Config) -> bool:
        return not self.opsets or config.get("opset", self.opsets[0]) <= self.opsets[-1]

    def _nearest_opset(self, config: Config) -> int:
        return int(max(config.get("opset", 0), *self.opsets[:1], 0))


def _items(path: Knob, items: list[Any]) -> list[Knob]:
    found: list[Knob] = []
    for index, item in enumerate(items if len(items) <= _MOST_ITEMS else ()):
        if isinstance(item, list):
            found += _items((*path, index), item)
        elif type(item) in (int, float):
            found.append((*path, index))
    return found


def _in_type(tensor: dict[str, Any], dtype: str) -> dict[str, Any]:
    """Stored values and their quantization mean something else in another type."""
    if dtype == tensor["dtype"]:
        return tensor
    return {"dtype": dtype} | {name: tensor[name] for name in ("shape", "constant") if name in tensor}
