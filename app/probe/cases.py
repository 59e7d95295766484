"""The configs that a library is asked about: those that the matrix calls for, whatever the seed, and random ones."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, product
from math import prod
from random import Random
from typing import Any

from opmatrix.matrix.facts import facts_read
from opmatrix.probe.boundaries import boundary
from opmatrix.probe.definitions import numbers_in
from opmatrix.probe.knobs import OPSET, TYPES, Config, Knob, aspect, is_size, key_of, most_elements
from opmatrix.probe.space import Space

_DRAWN = 300
_MOST_SETTINGS = 24
# Far cases of one operator, over all its rows.
_FAR_CASES = 1500
# A dialect has several versions of each operator, and real libraries behind it.
_DIALECT_SHARE = 6
_FARTHEST_RANK, _FARTHEST_COUNT = 9, 300
_FARTHEST_STATED = 2**30
_RARE = ("constant", "static")
_FLOATS = (0.0, 1.0, -1.0, 0.5, 1e-6, 1e6, -1e6)


def cases(space: Space, seed: int, sample: int | None = None) -> Iterator[Config]:
    """No config comes twice. A `sample` is that many random ones, and no others."""
    if not space.starts:
        return
    count = sample or _DRAWN // (_DIALECT_SHARE if space.is_dialect else 1)
    seen: set[bytes] = set()
    for config in chain(() if sample else _systematic(space), islice(drawn(space, seed), count)):
        if (key := key_of(config)) not in seen:
            seen.add(key)
            yield config


def drawn(space: Space, seed: int) -> Iterator[Config]:
    """Without end. They depend on the seed and the operator alone."""
    rng = Random(f"{seed} {space.operator.name} {list(space.opsets[:1])}")
    stated = _stated(space)
    while True:
        config = rng.choice(space.starts)
        for knob in space.knobs(config):
            if (options := space.options(config, knob)) and rng.random() < (0.3 if aspect(knob) in _RARE else 1):
                config = space.changed(config, knob, rng.choice(options)) or config
        numbers = _numbers(space, config)
        for _ in range(rng.randint(1, 4) if numbers else 0):
            knob = rng.choice(_numbers(space, config) or numbers)
            value = _random_value(space, config, knob, stated, rng)
            case = None if value is None else space.changed(config, knob, value, alone=rng.random() < 0.3)
            config = case if case and most_elements(case) <= space.reach else config
        if space.non_rows and rng.random() < (0.1 if space.rows else 1):
            config = space.changed(config, TYPES, rng.choice(space.non_rows)) or config
        yield (space.claimed(config) if rng.random() < 0.5 else None) or config


def likely(space: Space) -> Iterator[Config]:
    """Configs that a library may well take, the plainest first, whatever the seed."""
    first = space.starts[0]
    yield from chain(
        space.starts[:1], _in_rows(space, first, space.rows[:8]), space.starts[1:], settings(space, first)[1:9]
    )
    for size in (4, 8, 16, 32, 64):
        config = first
        for knob in filter(is_size, reversed(space.knobs(first))):
            larger = space.changed(config, knob, size)
            config = larger if larger and most_elements(larger) <= space.reach else config
            yield config
    yield from drawn(space, 0)


def settings(space: Space, start: Config) -> list[Config]:
    """The start with every combination of choices and optional inputs, or each alone and some combinations."""
    knobs = {knob: space.options(start, knob) for knob in space.knobs(start) if len(knob) > 1}
    choices = {knob: options for knob, options in knobs.items() if options and aspect(knob) not in _RARE}
    chosen: list[Iterable[tuple[Knob, Any]]] = [[(knob, each)] for knob in choices for each in choices[knob]]
    if prod(map(len, choices.values())) <= _MOST_SETTINGS:
        chosen += [zip(choices, values, strict=True) for values in product(*choices.values())]
    else:
        rng = Random(0)
        chosen += [[(knob, rng.choice(choices[knob])) for knob in choices] for _ in range(_MOST_SETTINGS // 2)]
    constants = [knob for knob in knobs if aspect(knob) == "constant"]
    chosen += [[(knob, not space.value_of(start, knob))] for knob in knobs if aspect(knob) in _RARE]
    chosen += [[(knob, True) for knob in constants[first:]] for first in (0, 1)]
    found = [start]
    for changes in chosen:
        config = start
        for knob, value in changes:
            config = space.changed(config, knob, value) or config
        found.append(config)
    return list({key_of(each): each for each in found}.values())


def _in_rows(space: Space, config: Config, rows: Iterable[Any]) -> Iterator[Config]:
    """Where the matrix does not claim one, also the nearest config that it does."""
    for row in rows:
        if case := space.changed(config, TYPES, row):
            yield from _and_claimed(space, case)


def _systematic(space: Space) -> Iterator[Config]:
    first = _made_small(space, space.starts[0])
    variants = settings(space, first)
    yield from space.starts
    for config in _with_and_without_optionals(space, variants):
        yield from _in_rows(space, config, space.rows)
        yield from filter(None, (space.changed(config, TYPES, row) for row in space.non_rows))
    for opset in space.opsets[1:]:
        yield from _in_rows(space, space.changed(first, OPSET, opset) or first, space.rows)
    budget = _FAR_CASES // (_DIALECT_SHARE if space.is_dialect else 1)
    for config in (*variants[1:], *space.starts[1:]):
        yield from _and_claimed(space, config)
        yield from _in_rows(space, config, _some(space.rows, budget // (len(variants) + len(space.starts)), config))
    far: list[Config] = []
    met: set[Knob] = set()
    for config in _bases(space, variants):
        for knob in _numbers(space, config):
            if knob not in met or (aspect(knob) == "rank" and not space.is_dialect):
                met.add(knob)
                yield from _nearby(space, config, knob)
            far += _farthest(space, config, knob)
    yield from far
    for config in far:
        retyped = (space.changed(config, TYPES, row) for row in _some(space.rows, budget // len(far) + 1, config))
        yield from filter(None, retyped)


def _made_small(space: Space, config: Config) -> Config:
    """An example may be large, which would leave no room for one size to grow."""
    small = max(space.reach >> 16, 32)
    for knob in filter(is_size, space.knobs(config)):
        smaller = (space.changed(config, knob, size) for size in (2, 4, 16) if size < space.value_of(config, knob))
        alike = (each for each in smaller if each and _broken(space, each) == _broken(space, config))
        config = next(alike, config) if most_elements(config) > small else config
    return config


def _with_and_without_optionals(space: Space, variants: list[Config]) -> list[Config]:
    def given(config: Config) -> int:
        return len(config["inputs"])

    return [max([*variants, *space.starts], key=given), min([*variants, *space.starts], key=given)]


def _bases(space: Space, variants: list[Config]) -> Iterator[Config]:
    """The claimed configs from which each number is pushed: each setting, and types that differ in their rules."""
    rules = space.operator.rules_for(space.target)
    typed = [rule for rule in rules if any(".dtype" in fact for fact in facts_read(rule.when)) and not rule.each]
    types = space.validator.matrix.data_types
    forms = {tuple(each and types[each].quantization for each in row): row for row in reversed(space.rows)}
    rows = _some(space.rows if typed else [*forms.values()], _MOST_SETTINGS, variants[0])
    retyped = (space.changed(variants[0], TYPES, row) for row in rows)
    others = (_made_small(space, each) for each in space.starts[1:3])
    for config in (*variants, *others, *filter(None, retyped)):
        yield space.claimed(config) or config


def _nearby(space: Space, config: Config, knob: Knob) -> Iterator[Config]:
    """Small values, and those around the numbers in the rules."""
    now = space.value_of(config, knob)
    stated = _stated(space)
    values: list[Any]
    if isinstance(now, float):
        values = [*_FLOATS, *map(float, stated), *(float(f"{each * by:.3g}") for each in stated for by in (0.99, 1.01))]
    elif aspect(knob) == "rank":
        values = [*range(_FARTHEST_RANK)]
    else:
        values = [*range(-4, 6), 7, 8, 16, 17]
        values += [int(each) + step for each in stated if abs(each) <= space.reach for step in (-1, 0, 1)]
    for value in dict.fromkeys(values):
        if aspect(knob) != "count" or value <= _FARTHEST_COUNT:
            yield from filter(None, (space.changed(config, knob, value, alone=alone) for alone in (False, True)))


def _farthest(space: Space, config: Config, knob: Knob) -> Iterator[Config]:
    """A far value, and if the matrix's verdict changes on the way there, both sides of that boundary."""
    now, here = space.value_of(config, knob), _broken(space, config)
    for value in _far_values(space, config, knob):
        case = space.changed(config, knob, value)
        if case is None or most_elements(case) > space.reach:
            continue
        yield case
        if _broken(space, case) == here and is_size(knob):
            case = _past_stated_limit(space, config, knob) or case
        if _broken(space, case) != here:
            sides = boundary(space, case, knob, now, lambda each: _broken(space, each) != here)
            yield from filter(None, (space.changed(case, knob, side) for side in sides))
        return


def _far_values(space: Space, config: Config, knob: Knob) -> list[Any]:
    """Farthest first. A size or a count is a multiple of its old value, so that what divided it still does."""
    now = space.value_of(config, knob)
    if isinstance(now, float):
        return [1e9, 1e3]
    if aspect(knob) in ("rank", "count"):
        return [_FARTHEST_RANK, 6] if aspect(knob) == "rank" else [_FARTHEST_COUNT, 20]
    room = 2 ** max(space.reach // max(most_elements(config), 1), 1).bit_length() // 2
    if not is_size(knob):
        room = space.reach
    return [max(now, 1) * factor for shift in (0, 2, 5, 9, 14, 19) if (factor := room >> shift) > 1]


def _past_stated_limit(space: Space, config: Config, knob: Knob) -> Config | None:
    for number in sorted(int(each) for each in _stated(space) if space.reach / 64 < each <= _FARTHEST_STATED):
        if (case := space.changed(config, knob, number + 1)) and _broken(space, case) != _broken(space, config):
            return case
    return None


def _random_value(space: Space, config: Config, knob: Knob, stated: list[float], rng: Random) -> Any:
    now, chance = space.value_of(config, knob), rng.random()
    if now is None:
        return None
    if isinstance(now, float):
        return rng.choice([*_FLOATS, *map(float, stated), float(f"{10 ** rng.uniform(-4, 4):.2e}")])
    if aspect(knob) == "rank":
        return rng.randint(0, _FARTHEST_RANK - 2)
    if chance < 0.5 or aspect(knob) == "count":
        return rng.randint(1 if is_size(knob) else -3, 9)
    if chance < 0.6 and stated:
        return int(min(rng.choice(stated), space.reach)) + rng.randint(-1, 1)
    room = space.reach // max(most_elements(config), 1) * max(now, 1) if is_size(knob) else space.reach
    return int(max(room, 2) ** rng.random()) + 1


def _and_claimed(space: Space, config: Config) -> Iterator[Config]:
    yield config
    if claimed := space.claimed(config):
        yield claimed


def _stated(space: Space) -> list[float]:
    return [number for rule in space.operator.rules_for(space.target) for number in numbers_in(rule)]


def _numbers(space: Space, config: Config) -> list[Knob]:
    return [knob for knob in space.knobs(config) if space.options(config, knob) is None]


def _broken(space: Space, config: Config) -> tuple[Any, ...]:
    verdict = space.verdict(config)
    return verdict.outcome, *(each.rule for each in (*verdict.failures, *verdict.warnings))


def _some(rows: list[Any], count: int, config: Config) -> list[Any]:
    """Other ones for each config, so that all are met."""
    return rows if len(rows) <= count else Random(key_of(config)).sample(rows, max(count, 1))
