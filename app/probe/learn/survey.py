"""Finds the rows: tries each candidate on a config that the library is known to take in other types."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod

from opmatrix.matrix.model import Operator, Types
from opmatrix.matrix.rows import MAX_OPERATOR_ROWS
from opmatrix.probe.cases import drawn, settings
from opmatrix.probe.knobs import OPSET, TYPES, Config, aspect, is_size, tensors_of
from opmatrix.probe.learn.clauses import is_supported
from opmatrix.probe.learn.inquiry import Inquiry
from opmatrix.probe.learn.observations import Observation
from opmatrix.probe.learn.row_table import RowTable

# With more combinations than this, only the neighbours of supported ones are tried.
_MOST_TRIED_WHOLE = 2500
_MOST_TRIED_IN_EVERY_OPSET = 12
# With room for those that later questions turn up.
_MOST_ROWS = MAX_OPERATOR_ROWS - 150
_MOST_TEMPLATES = 5
_MOST_LOOKED_AGAIN = 40
_SECOND_CHANCES, _TRUSTED_CHANCES = 40, 16
# The sizes that alignments divide, and the quantizations that functions with a known range are held to.
_ROUND_SIZES = (1, 64, 16, 840)
_USUAL_SCALES = (2.0**-8, 2.0**-7, 2.0**-15, 2.0**-4, 1.0)
_USUAL_ZERO_POINTS = (-128, 128, 127, 255)


class Survey:
    """Of one table. `templates` are the configs on which every candidate has been tried.

    Where the matrix is trusted, those are its rows, the types of `doubted` configs, and the neighbours of gained rows.
    """

    def __init__(self, inquiry: Inquiry, table: RowTable, breaks: list[int], doubted: Sequence[Config]) -> None:
        self._inquiry, self._table, self._form, self._breaks = inquiry, table, table.form, breaks
        self.spaces = [space for space in inquiry.spaces if (space.opsets or [0])[0] in self._form.opsets]
        self._claimed = dict.fromkeys(
            self._form.key(dict(zip(space.operator.columns, row, strict=True)))
            for space in self.spaces
            for row in space.rows
        )
        self._templates: list[Config] = []
        self._trusted = self._claimed if inquiry.trusts_rules else {}
        self._doubted = [inquiry.key(each) for each in doubted if self._trusted and inquiry.table(each) is table]

    def run(self) -> None:
        space = self.spaces[0]
        starts = [self._in_first_opset(each) for each in space.starts]
        if not starts:
            return
        variants = [*starts, *settings(space, starts[0])[1:]] if not space.is_dialect else starts
        template = self._first_taken(variants) or starts[0]
        self._try_all(template)
        if key := next(iter(self._table.supported), None):
            opset = next(each for each in self._form.opsets if self._table.takes(key, each))
            taken = [found for each in variants if (found := self._taken(self._typed(each, key, opset)))]
            # Optional tensors first, since a row that takes them holds without them too.
            for pick, among in ((max, taken), (min, taken), (max, variants)):
                self._try_all(pick([template, *among], key=lambda config: sum(map(bool, self._inquiry.key(config)))))
        self._second_look(variants)
        refused = [key for key, known in self._table.tried.items() if not all(map(is_supported, known.values()))]
        # A runtime may expand an operator in just the one operator set for which the format defines how.
        signature = self.spaces[0].operator.signature
        for key in refused if signature and signature.has_body and len(refused) <= _MOST_TRIED_IN_EVERY_OPSET else ():
            self._try_row(self._templates[0], key, everywhere=True)
        self._share_rows()

    def catch_up(self, novel: Sequence[Observation]) -> None:
        """A config that was taken in a row that had been refused may be taken in other such rows."""
        own = [each.config for each in novel if self._inquiry.table(each.config) is self._table]
        for config in own:
            self._try_row(config, self._inquiry.key(config))
            if len(self._templates) < _MOST_TEMPLATES:
                self._try_all(config, again=True)
        if own:
            self._share_rows()

    def _share_rows(self) -> None:
        """Random cases are drawn from a space's rows."""
        typed = [self._form.by_operand(key) for key in self._table.rows() if key in self._table.supported]
        for space in self.spaces if typed else ():
            fixed = dict(zip(space.operator.columns, space.types_of(space.starts[0]), strict=True))
            fixed |= _usual_types(space.operator)
            space.rows = [tuple((fixed | each).get(name) for name in space.operator.columns) for each in typed]

    def _second_look(self, variants: list[Config]) -> None:
        """A type may have limits of its own, which the templates break."""
        is_quantized = any("scale" in tensor for each in variants for _, tensor in tensors_of(each))
        if not (key := next(iter(self._table.supported), None)) or (self._form.allowed and not is_quantized):
            return
        opset, like = self._form.opsets[0], [*self._claimed, key]
        near = (each for one in like[:1] + like[-1:] for each in self._neighbours(one) if _ties(each) == _ties(one))
        for key in dict.fromkeys([*self._claimed, *islice(near, 0 if self._trusted else _MOST_LOOKED_AGAIN)]):
            if not self._table.takes(key, opset):
                self._rescue(key, variants)

    def _first_taken(self, variants: list[Config]) -> Config | None:
        """Tries a few likely rows on each variant, and then on stranger configs."""
        likely = list(islice(self._claimed, 3))
        for config in variants:
            for key in dict.fromkeys([*likely, self._inquiry.key(config)]):
                if taken := self._taken(self._typed(config, key, self._form.opsets[0])):
                    return taken
        self._try_all(variants[0])
        if self._table.supported:
            return variants[0]
        keys = list(islice(self._claimed, 6)) or [self._inquiry.key(variants[0])]
        return next(filter(None, (self._rescue(key, variants) for key in keys)), None)

    def _rescue(self, key: Types, variants: list[Config]) -> Config | None:
        """Looks for any config of a row that the library takes."""
        for config in islice(self._strangers(key, variants), _TRUSTED_CHANCES if self._trusted else None):
            if (taken := self._taken(config)) and (self._inquiry.key(taken) == key or not self._table.supported):
                if self._templates and len(self._templates) < _MOST_TEMPLATES:
                    self._try_all(taken, again=True)
                return taken
        return None

    def _strangers(self, key: Types, variants: list[Config]) -> Iterator[Config | None]:
        inquiry, space, opset = self._inquiry, self.spaces[0], self._form.opsets[0]
        typed = [found for each in variants if (found := self._typed(each, key, opset))]
        typed = [each for each in typed if inquiry.key(each) == key] or typed
        for config in typed:
            yield from (config, space.claimed(config))
        for config in typed[:1]:
            for knob in reversed([each for each in space.knobs(config) if aspect(each) == "constant"]):
                yield (config := inquiry.changed(config, knob, True) or config)
        for config, size in product(typed[:3], _ROUND_SIZES):
            sizes = [knob for knob in inquiry.knobs(config, numeric=True) if is_size(knob)]
            yield from (inquiry.changed(config, knob, size) for knob in sizes)
            for knob in sizes:
                yield (config := inquiry.changed(config, knob, size) or config)
        for config in typed[:1]:
            for knob in inquiry.knobs(config, numeric=True):
                if aspect(knob) == "rank":
                    yield from (inquiry.changed(config, knob, rank) for rank in range(7))
            for path, tensor in tensors_of(config):
                for scale, zero_point in product(_USUAL_SCALES, (0, *_USUAL_ZERO_POINTS)) if "scale" in tensor else ():
                    moved = inquiry.changed(config, (*path, "scale"), scale)
                    yield moved and (inquiry.changed(moved, (*path, "zero_point"), zero_point) if zero_point else moved)
        chances = _SECOND_CHANCES // (4 if space.is_dialect else 1)
        yield from (self._typed(each, key, opset) for each in islice(drawn(space, 0), chances))

    def _try_all(self, template: Config, again: bool = False) -> None:
        """Unless `again`, a template is skipped if an earlier one has the same columns."""
        columns = [[bool(dtype) for dtype in self._inquiry.key(each)] for each in (template, *self._templates)]
        if columns[0] in columns[1:] and not again:
            return
        self._templates.append(template)
        waiting = list(dict.fromkeys([*self._claimed, *self._table.supported, *self._candidates(template)]))
        met = set(waiting)
        for key in waiting:
            if len(self._table.supported) >= _MOST_ROWS:
                break
            self._try_row(template, key)
            if key in self._table.supported and key not in self._trusted:
                fresh = [each for each in self._neighbours(key) if each not in met]
                met.update(fresh)
                waiting += fresh

    def _candidates(self, template: Config) -> Iterator[Types]:
        if self._form.allowed and prod(map(len, self._form.allowed)) <= _MOST_TRIED_WHOLE:
            yield from product(*self._form.allowed)
            return
        yield from self._doubted
        for key in () if self._trusted else self._claimed or [self._inquiry.key(template)]:
            yield from (key, *self._neighbours(key))

    def _neighbours(self, key: Types) -> list[Types]:
        """With one column in another type, or all those that share a type."""
        types = self._form.allowed or [list(self.spaces[0].validator.matrix.data_types)] * len(key)
        found = dict.fromkeys(
            tuple(name if at == column or (is_shared and each == old) else each for at, each in enumerate(key))
            for is_shared in (True, False)
            for column, old in enumerate(key)
            for name in types[column]
        )
        return [each for each in found if all(a is None or a in b for a, b in zip(each, types, strict=True))]

    def _try_row(self, template: Config, key: Types, everywhere: bool = False) -> None:
        """In the first and the last operator set, and between them where those differ."""
        opsets, table = self._form.opsets, self._table
        key = tuple(own and dtype for own, dtype in zip(self._inquiry.key(template), key, strict=True))
        chosen = opsets if everywhere else dict.fromkeys((opsets[-1], opsets[0]))
        waiting = [each for each in chosen if not self._is_settled(key, each)]
        if not (waiting or table.unsettled(key, ())) or not (typed := self._typed(template, key, opsets[0])):
            return
        while waiting or (waiting := [each for each in [table.unsettled(key, self._breaks)] if each]):
            found = self._inquiry.ask(self._inquiry.changed(typed, OPSET, opset) if (opset := waiting.pop()) else typed)
            if found is None or self._inquiry.key(found.config) != key:
                return
            self._inquiry.note_row(found)
        known = table.tried[key]
        self._breaks += [
            each for each in known if known.get(each - 1, known[each]) != known[each] and each not in self._breaks
        ]

    def _is_settled(self, key: Types, opset: int) -> bool:
        own = self._table.tried.get(key, {}).get(opset)
        return (
            is_supported(own)
            if own
            else None in key and self._table.takes(key, opset) and key not in self._table.supported
        )

    def _typed(self, config: Config, key: Types, opset: int) -> Config | None:
        return self._inquiry.changed(config | {"opset": opset} if opset else config, TYPES, key)

    def _taken(self, config: Config | None) -> Config | None:
        found = self._inquiry.ask(config)
        return found.config if found and is_supported(found.label) else None

    def _in_first_opset(self, config: Config) -> Config:
        return config | {"opset": self._form.opsets[0]} if "opset" in config else config


def _ties(key: Types) -> list[int]:
    return [key.index(each) for each in key]


def _usual_types(operator: Operator) -> dict[str, str]:
    signature = operator.signature
    allowed = ((each.name, signature.allowed[each.variable]) for each in signature.operands) if signature else ()
    return {name: types[0] for name, types in allowed if types}
