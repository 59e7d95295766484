"""Puts questions on one operator to a library, each once, and keeps what the answers and the clauses so far say."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import msgspec
from cachetools import LRUCache

from opmatrix.matrix import tree
from opmatrix.matrix.model import Types
from opmatrix.probe.adapter import Answer
from opmatrix.probe.judging import is_undecided, mismatch_in
from opmatrix.probe.knobs import OPSET, TYPES, Config, Knob, key_of
from opmatrix.probe.learn.clauses import LABELS, UNKNOWN, WRONG, Atom, Clause, is_supported, is_worse
from opmatrix.probe.learn.observations import Observation, Observations
from opmatrix.probe.learn.row_table import Form, RowTable
from opmatrix.probe.learn.stated import StatedTerms
from opmatrix.probe.learn.terms import Facts, facts_of
from opmatrix.probe.space import Space
from opmatrix.validation.fallback import asks_fallback, is_folded

Ask = Callable[[Config], Answer]
_FAULTS = {"crash": "The library crashes on it.", "hang": "The library hangs on it."}


class Inquiry:
    """`clauses` starts with the matrix's own rules. One that an answer contradicts leaves it, for good.

    If it `trusts_rules`, an answer that is unsupported in another way contradicts none of them, and takes its outcome.
    A hang then says nothing. Nor does an exception to a rule that only a search finds, such as at a rounded boundary.
    """

    def __init__(self, spaces: Sequence[Space], ask: Ask, trusts_rules: bool = False) -> None:
        self.spaces, self._ask, self.trusts_rules = spaces, ask, trusts_rules
        self._target = spaces[0].validator.matrix.targets[spaces[0].target]
        self.otherwise: str = self._target.otherwise
        self.seen = Observations()
        self.tables: list[RowTable] = []
        self._by_opset: dict[int, tuple[Space, RowTable]] = {}
        for _, group in groupby(spaces, key=lambda space: id(space.operator.signature)):
            opsets = {opset: space for space in group for opset in space.opsets or [0]}
            table = RowTable(Form.of(opsets[min(opsets)].operator, range(min(opsets), max(opsets) + 1)))
            self.tables.append(table)
            self._by_opset |= {opset: (space, table) for opset, space in opsets.items()}
        # A format lists no values for an attribute that is text, but its samples have some.
        self._texts: dict[Knob, list[str]] = {}
        for space in spaces if spaces[0].is_dialect else ():
            for name, value in (each for start in space.starts for each in start["attrs"].items()):
                if name in space.operator.attrs and space.operator.attrs[name].type == tree.STRING:
                    self._texts.setdefault(("attrs", name), []).append(value)
        self.stated = StatedTerms(spaces)
        self.clauses = [
            Clause(label, (Atom(term, "in", frozenset([True])),), term.rule) for term, label in self.stated.rules
        ]
        self.contradicted: dict[str, Observation] = {}
        # The supported answers in rows that had not been known as supported.
        self.novel: list[Observation] = []
        self.hangs = 0
        # The observations of crashes and hangs.
        self.faults = 0
        self._asked: dict[bytes, Observation | None] = {}
        self._changed = LRUCache[tuple[bytes, Knob, bytes, bool], Config | None](4096)
        self._facts = lru_cache(512)(self._read_facts)
        self._by_row: dict[tuple[Types, int], int] = {}
        self._row_masks: dict[str, int] | None = None

    @property
    def opsets(self) -> list[int]:
        return [opset for opset in self._by_opset if opset]

    @property
    def questions(self) -> int:
        return len(self._asked)

    def space(self, config: Config) -> Space:
        return self._by_opset[config.get("opset", 0)][0]

    def table(self, config: Config) -> RowTable:
        return self._by_opset[config.get("opset", 0)][1]

    def key(self, config: Config) -> Types:
        space = self.space(config)
        return self.table(config).form.key(dict(zip(space.operator.columns, space.types_of(config), strict=True)))

    def value_of(self, config: Config, knob: Knob) -> Any:
        return self.key(config) if knob == TYPES else self.space(config).value_of(config, knob)

    def changed(self, config: Config, knob: Knob, value: Any, alone: bool = False) -> Config | None:
        """As a space does, but types go by a row's key, and any operator set may be chosen."""
        space = self.space(config)
        if knob == OPSET:
            moved = config | {"opset": value}
            return moved if self.table(moved) is self.table(config) else self.space(moved).completed(moved)
        if knob == TYPES:
            types = dict(zip(space.operator.columns, space.types_of(config), strict=True))
            wanted = self.table(config).form.by_operand(value)
            value = tuple(old and wanted.get(name, old) for name, old in types.items())
        if (key := (key_of(config), knob, key_of(value), alone)) not in self._changed:
            self._changed[key] = space.changed(config, knob, value, alone=alone)
        return self._changed[key]

    def options(self, config: Config, knob: Knob) -> Sequence[Any] | None:
        if knob == TYPES:
            table, opset = self.table(config), config.get("opset", 0)
            return [key for key in table.supported if table.takes(key, opset)]
        options = self.opsets if knob == OPSET else self.space(config).options(config, knob)
        return list(dict.fromkeys([*self._texts[knob], *options[:-1]])) if options and knob in self._texts else options

    def knobs(self, config: Config, *, numeric: bool) -> list[Knob]:
        space = self.space(config)
        own = [knob for knob in space.knobs(config) if len(knob) > 1]
        chosen = [knob for knob in own if (space.options(config, knob) is None) == numeric]
        return chosen if numeric else [*chosen, TYPES, *[OPSET] * (len(self.opsets) > 1)]

    def facts(self, config: Config) -> Facts:
        return self._facts(key_of(config))

    def ask(self, config: Config | None, *, is_plain: bool = False) -> Observation | None:
        """None where there is no config, or the library holds it for malformed. One that `is_plain` is of no search."""
        if config is None:
            return None
        if (text := key_of(config)) not in self._asked or (is_plain and self.trusts_rules and not self._asked[text]):
            self._asked[text] = self._observed(config, self._ask(self.space(config).spelled_out(config)), is_plain)
        return self._asked[text]

    def note_row(self, observation: Observation) -> None:
        """Takes the answer for one on its types, as every supported one is."""
        config = observation.config
        if self.table(config).note(self.key(config), config.get("opset", 0), observation.label):
            self._row_masks = None

    def expected(self, config: Config, without: Clause | None = None) -> str:
        """The label that the rows and clauses give."""
        label = self.table(config).label(self.key(config), config.get("opset", 0)) or "refused"
        if is_supported(label):
            facts = self.facts(config)
            for clause in self.clauses:
                if is_worse(clause.label, label) and clause is not without and clause.holds(facts):
                    label = clause.label
        return label

    def in_supported_rows(self) -> int:
        return sum(mask for label, mask in self._masks().items() if is_supported(label))

    def eligible(self) -> int:
        """The observations in supported rows that got worse than their row's label."""
        masks = self._masks().items()
        return sum(mask & ~self.seen.at_least(label) for label, mask in masks if is_supported(label))

    def explained_by(self, clause: Clause) -> int:
        return self.seen.where(clause.atoms) & (-1 if clause.label == UNKNOWN else self.seen.labelled[clause.label])

    def unexplained(self, without: Clause | None = None) -> int:
        mask = self.eligible()
        for clause in self.clauses:
            if clause is not without:
                mask &= ~self.explained_by(clause)
        return mask

    def _observed(self, config: Config, answer: Answer, is_plain: bool) -> Observation | None:
        self.hangs += answer.fault == "hang"
        facts, space, row = self.facts(config), self.space(config), (self.key(config), config.get("opset", 0))
        is_too_slow = answer.fault == "hang" and self.trusts_rules
        if is_too_slow or (not answer.supported and is_undecided(space.verdict(config))):
            return None
        if answer.fault in _FAULTS:
            is_warned = any(clause.rule and clause.label == WRONG and clause.holds(facts) for clause in self.clauses)
            label, reason = WRONG if is_warned else "refused", _FAULTS[answer.fault]
        elif answer.supported is None or answer.outcome == UNKNOWN:
            return None
        else:
            label, reason = answer.outcome or (LABELS[0] if answer.supported else self.otherwise), answer.reason
            if answer.supported and (mismatch := mismatch_in(space, config, answer)) is not None:
                self.seen.compared |= 1 << len(self.seen)
                label, reason = (WRONG, mismatch) if mismatch else (label, reason)
        if self._target.falls_back_to and is_folded(self._target.graph, config["op"], config):
            return None
        if label == "refused" and space.is_refused_by_fallback(config):
            # The fall-back's own data says that, so the answer tells at most that the target does not take it.
            if asks_fallback(self._target.graph, "native", config["op"]):
                return None
            is_stated = any(clause.label == label and clause.holds(facts) for clause in self.clauses)
            label = label if is_stated and self.table(config).takes(*row) else self.otherwise
        if self.trusts_rules and self.table(config).takes(*row):
            stated = {x.label for x in self.clauses if x.rule and x.holds(facts)} & {"fallback", "refused"}
            if stated and is_supported(label) and not is_plain:
                return None
            label = label if is_supported(label) else max(stated, key=LABELS.index, default=label)
        observation = self.seen.add(config, facts, label, reason)
        self.faults |= bool(answer.fault) << observation.index
        self.seen.with_data |= space.has_data(config) << observation.index
        self._by_row[row] = self._by_row.get(row, 0) | 1 << observation.index
        if is_supported(label):
            if not self.table(config).takes(*row):
                self.novel.append(observation)
            self.note_row(observation)
        if self._row_masks is not None:
            self._row_masks[self.table(config).label(*row) or "refused"] |= 1 << observation.index
        for clause in list(self.clauses):
            # A written warning may be of a fault that shows only on other data.
            is_moot = clause.label == UNKNOWN or (clause.label == WRONG and clause.rule)
            if not is_moot and clause.holds(facts) and self.seen.better_than(clause.label) >> observation.index:
                self.clauses.remove(clause)
                self.contradicted |= {clause.rule: observation} if clause.rule else {}
        return observation

    def _masks(self) -> dict[str, int]:
        """The observations by the label of their row."""
        if self._row_masks is None:
            self._row_masks = dict.fromkeys(LABELS, 0)
            for (key, opset), mask in self._by_row.items():
                self._row_masks[self._by_opset[opset][1].label(key, opset) or "refused"] |= mask
        return self._row_masks

    def _read_facts(self, text: bytes) -> Facts:
        config = msgspec.json.decode(text)
        space = self.space(config)
        return facts_of(space.operator, config) | self.stated.facts(space, config)
