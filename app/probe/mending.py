"""Searches near a config for one that breaks no rule, changing only what the broken rules read."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from math import prod
from typing import Any

from opmatrix.matrix import tree
from opmatrix.matrix.facts import facts_read
from opmatrix.matrix.model import Operator, Rule
from opmatrix.probe.definitions import numbers_in
from opmatrix.probe.knobs import Config, Knob, aspect, is_size, tensors_of, value_of, with_item, with_length, with_rank
from opmatrix.probe.sources.own import guessed_value

# Items to replace, each by its path.
Edits = list[tuple[Knob, Any]]
# The ids of the rules that a config breaks.
Broken = Callable[[Config], Sequence[str]]

_MOST_TRIES = 250
_MOST_STEPS = 6


def edited(config: Config, edits: Edits) -> Config:
    for path, value in edits:
        config = with_item(config, path, value)
    return config


class Mender:
    """`knobs` lists a config's knobs. Without `rules`, as for a format's own checks, any size is suspect."""

    def __init__(self, operator: Operator, rules: Sequence[Rule], knobs: Callable[[Config], list[Knob]]) -> None:
        self._operator, self._knobs = operator, knobs
        self._order = {rule.id: position for position, rule in enumerate(rules)}
        self._numbers = {rule.id: numbers_in(rule) for rule in rules}
        shapes = facts_read(*(output.shape for output in operator.outputs))
        self._facts = {f"{output.name}-shape": shapes for output in operator.outputs}
        for rule in rules:
            facts = facts_read(rule.require, rule.when)
            facts += [fact.replace("tensor.", f"{name}.") for fact in facts for name in rule.each]
            reads_output = any(f"{output.name}.shape" in facts for output in operator.outputs)
            self._facts[rule.id] = facts + shapes * reads_output

    def edits(self, config: Config, broken: Broken, pinned: Knob = (), before: Any = None) -> Edits | None:
        """Each step mends the first broken rule. `pinned` was just changed from `before`, and stays as it is."""
        tries, kept = _MOST_TRIES, value_of(config, pinned) if pinned else None

        def progress(ids: Sequence[str]) -> tuple[int, int]:
            return min(self._order.get(each, len(self._order) - (each == "config") * 999) for each in ids), -len(ids)

        def search(config: Config, ids: Sequence[str], steps: int) -> Edits | None:
            nonlocal tries
            promising = []
            for move in self._moves(config, ids[0], pinned, before):
                moved = edited(config, move)
                if pinned and value_of(moved, pinned) != kept:
                    continue
                if (tries := tries - 1) < 0:
                    return None
                if not (left := broken(moved)):
                    return move
                if progress(left) > progress(ids):
                    promising.append((move, moved, left))
                    if len(left) < len(ids):
                        promising.reverse()
                        break
            for move, moved, left in promising if steps else ():
                if (rest := search(moved, left, steps - 1)) is not None:
                    return move + rest
            return None

        return search(config, ids, _MOST_STEPS) if (ids := broken(config)) else []

    def _moves(self, config: Config, rule: str, pinned: Knob, before: Any) -> Iterator[Edits]:
        facts = self._facts.get(rule)
        knobs = [
            (knob, value_of(config, knob))
            for knob in self._knobs(config)
            if knob != pinned and (is_size(knob) if facts is None else _is_read(knob, facts))
        ]
        now: Any = value_of(config, pinned) if pinned else None
        is_count = type(now) is int and type(before) is int and aspect(pinned) not in ("rank", "count")
        numbers = [(knob, value) for knob, value in knobs if _is_stored_number(knob, value)]
        if is_count:
            yield from _following(numbers, pinned, before, now)
        if aspect(pinned or ("",)) == "rank" and before is not None:
            yield from self._with_rank(config, pinned, before, now)
        if facts is None:
            return
        yield from self._other_forms(config, knobs, facts)
        literals = self._numbers.get(rule, [])
        sizes = [size for _, tensor in tensors_of(config, "inputs") for size in tensor.get("shape") or () if size]
        seen = [value for _, value in numbers if isinstance(value, int)] + [now] * is_count
        derived = [each for a in seen for b in seen if b > 1 for each in (a * b, a // b)]
        nearby = [each + step for each in literals for step in (0, -1, 1)]
        for candidate in dict.fromkeys(chain(seen, literals, (1, 0, -1), sizes, nearby, [prod(seen)], derived)):
            for knob, value in numbers:
                is_whole = isinstance(candidate, int) or isinstance(value, float)
                if candidate != value and is_whole and (candidate > 0 or not is_size(knob)):
                    yield [(knob, type(value)(candidate))]
        for literal in literals:
            alike = [(knob, literal) for knob, value in numbers if type(value) is type(literal) and literal > 0]
            yield from (alike, [each for each in alike if each[0][0] == "attrs"])

    def _with_rank(self, config: Config, pinned: Knob, before: int, now: int) -> Iterator[Edits]:
        """Other tensors of the old rank, and lists with an item for each axis, take the new one."""
        others: Edits = [
            ((*path, "shape"), with_rank(tensor["shape"], now, value_of(config, (*pinned[:-1], "shape", 0)) or 1))
            for path, tensor in tensors_of(config, "inputs")
            if len(tensor.get("shape") or ()) == before and "data" not in tensor
        ]
        lists: Edits = [
            (("attrs", name), [*range(now)] if sorted(value) == [*range(before)] else with_length(value, now))
            for name, value in config["attrs"].items()
            if isinstance(value, list) and len(value) == before
        ]
        yield from filter(None, (others, lists, others + lists))

    def _other_forms(self, config: Config, knobs: list[tuple[Knob, Any]], facts: list[str]) -> Iterator[Edits]:
        """Another choice, whole shape or whole list, and the absence of what is optional."""
        shapes = [each["shape"] for _, each in tensors_of(config, "inputs") if all(each.get("shape") or [0])]
        first = shapes[0] if shapes else []
        for knob, value in knobs:
            if aspect(knob) == "rank":
                path, own = (*knob[:-1], "shape"), value_of(config, (*knob[:-1], "shape"))
                ranks = [with_rank(own, rank, 1) for rank in (value - 1, value + 1, 1, 2, 3, 4) if rank >= 0]
                yield from ([(path, shape)] for shape in (*shapes, *ranks) if shape != own)
            elif aspect(knob) == "constant":
                yield [(knob, None if value else True)]
            elif aspect(knob) == "present" and value:
                yield [(knob[:-1], None)]
        for name, attribute in self._operator.attrs.items():
            if name in facts:
                value, options = config["attrs"].get(name), list[Any](attribute.choices)
                if attribute.type == tree.BOOL:
                    options = [not value]
                elif attribute.type.item or value is None:
                    options = [guessed_value(attribute, rank, n) for rank in (len(first), 1) for n in (1, 0)]
                if attribute.type == tree.INTS and not attribute.fields:
                    options += [first, [*range(len(first))], [prod(first)], *([size] for size in first)]
                options += [None] * attribute.optional
                yield from ([(("attrs", name), option)] for option in options if option != value)


def _following(numbers: list[tuple[Knob, Any]], pinned: Knob, before: int, now: int) -> Iterator[Edits]:
    """What equalled the changed number, or was a multiple or a part of it, keeps up with it."""
    equal = [knob for knob, value in numbers if value == before and knob[:-1] != pinned[:-1]]
    yield from filter(None, [[(knob, now) for knob in equal if knob[-1] == pinned[-1] and is_size(knob)]])
    yield from ([(knob, now)] for knob in equal)
    yield from filter(None, [[(knob, now) for knob in equal if is_size(knob)]])
    for knob, value in numbers:
        if before and isinstance(value, int) and value * now % before == 0 and value * now // before > 0:
            yield [(knob, value * now // before)]
        if isinstance(value, int) and value + now - before > 0:
            yield [(knob, value + now - before)]


def _is_stored_number(knob: Knob, value: Any) -> bool:
    return type(value) in (int, float) and len(knob) > 1 and aspect(knob) not in ("rank", "count")


def _is_read(knob: Knob, facts: list[str]) -> bool:
    if knob[0] == "attrs" or len(knob) == 1:
        return knob[-1 if len(knob) == 1 else 1] in facts
    if aspect(knob) in ("present", "constant", *tree.VALUE_FACTS):
        return any(fact.startswith(f"{knob[1]}.") for fact in facts) or aspect(knob) == "present"
    return f"{knob[1]}.{'quantization' if aspect(knob) in ('scale', 'zero_point', 'axis') else 'shape'}" in facts
