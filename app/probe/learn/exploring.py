"""Looks for answers that the clauses do not expect: pushes each number to its ends, under each pair of conditions."""

from collections.abc import Callable, Iterator
from itertools import combinations
from random import Random
from typing import Any

from opmatrix.probe.knobs import Config, Knob, aspect, is_size
from opmatrix.probe.learn.clauses import is_supported, is_worse
from opmatrix.probe.learn.explaining import Explainer
from opmatrix.probe.learn.inquiry import Inquiry
from opmatrix.probe.learn.lines import Line, Reach
from opmatrix.probe.learn.observations import Observation

_CANDIDATES = 6
# A condition that a knob has not met at all counts as this many pairs.
_SINGLE_WEIGHT = 30


class Explorer:
    def __init__(self, inquiry: Inquiry, explainer: Explainer, reach: Reach, rng: Random) -> None:
        self._inquiry, self._explainer, self._reach, self._rng = inquiry, explainer, reach, rng
        self._met: dict[Knob, set[Any]] = {}
        self._taken: dict[Any, list[Config]] = {}
        self._indexed = 0

    def explore(self, bases: int, more_for_a_clause: int) -> None:
        """From so many configs at most, and fewer once no new conditions turn up."""
        inquiry, count, idle = self._inquiry, 0, 0
        while count < bases + more_for_a_clause * sum(not each.rule for each in inquiry.clauses) and idle < 4:
            count += 1
            if self._explainer.is_spent or not (candidates := list(self._candidates())):
                return
            base = max(candidates, key=self._news)
            idle = 0 if self._news(base) else idle + 1
            # Small sizes leave room, and keep a limit on a product from hiding that on a factor.
            base = self._smallest(base) if count % 4 else base
            if self._holds(base):
                self._push_all(base, is_thorough=count % 4 == 0 or idle > 0)

    def _candidates(self) -> Iterator[Config]:
        """Supported configs with other choices, types and ranks, which the clauses expect to be supported too."""
        inquiry, rng = self._inquiry, self._rng
        seen = inquiry.seen
        for each in seen.among(seen.at_least("composed") & ~seen.with_data & -1 << self._indexed):
            for condition in (found for found in each.facts.items() if found[0].is_condition):
                self._taken.setdefault(condition, []).append(each.config)
        self._indexed = len(seen)
        # By condition, as the library may take few configs of some type or choice.
        for alike in rng.choices([*self._taken.values()], k=_CANDIDATES) if self._taken else ():
            config = rng.choice(alike)
            for knob in inquiry.knobs(config, numeric=False):
                if (options := inquiry.options(config, knob)) and rng.random() < 0.7:
                    config = self._if_supported(inquiry.changed(config, knob, rng.choice(options))) or config
            ranks = [knob for knob in inquiry.knobs(config, numeric=True) if aspect(knob) == "rank"]
            for knob in rng.sample(ranks, min(len(ranks), 1)):
                config = (
                    self._if_supported(inquiry.changed(config, knob, rng.choice((0, 1, 2, 3, 4, 4, 5, 6)))) or config
                )
            yield config

    def _if_supported(self, config: Config | None) -> Config | None:
        return config if config and is_supported(self._inquiry.expected(config)) else None

    def _conditions(self, config: Config) -> set[Any]:
        single = [each for each in self._inquiry.facts(config).items() if each[0].is_condition]
        return {*single, *combinations(single, 2)}

    def _news(self, config: Config) -> int:
        conditions, total = self._conditions(config), 0
        for knob in self._inquiry.knobs(config, numeric=True):
            fresh = conditions - self._met.get(knob, set())
            total += sum(1 if isinstance(each[0], tuple) else _SINGLE_WEIGHT for each in fresh)
        return total

    def _smallest(self, config: Config) -> Config:
        inquiry, allows = self._inquiry, self._allowing(config)
        for knob in inquiry.knobs(config, numeric=True):
            value = inquiry.value_of(config, knob)
            if type(value) is int and abs(value) > 1 and aspect(knob) != "rank" and (is_size(knob) or abs(value) > 4):
                line = Line(inquiry, config, knob, allows)
                low = line.at(floor := line.point(1))
                config = (
                    low
                    if low and allows(low)
                    else line.at(line.last(allows, floor, [2, 4][: abs(value) // 8])) or config
                )
        return config

    def _allowing(self, base: Config) -> Callable[[Config], bool]:
        label = self._inquiry.expected(base)
        return lambda config: not is_worse(self._inquiry.expected(config), label)

    def _holds(self, config: Config) -> bool:
        """Whether the answer is no worse than expected. If it is, that gets explained."""
        found = self._inquiry.ask(config)
        if surprise := self._surprise(found):
            self._explainer.settle(surprise)
        return found is not None and surprise is None and is_supported(found.label)

    def _surprise(self, found: Observation | None) -> Observation | None:
        return found if found and is_worse(found.label, self._inquiry.expected(found.config)) else None

    def _push_all(self, base: Config, is_thorough: bool) -> None:
        """Several ends go into one question where they fit together, and are asked singly only if that fails."""
        inquiry, allows, conditions = self._inquiry, self._allowing(base), self._conditions(base)
        ends: list[tuple[Line, int]] = []
        for knob in inquiry.knobs(base, numeric=True):
            if not is_thorough and conditions <= self._met.get(knob, set()):
                continue
            self._met.setdefault(knob, set()).update(conditions)
            line = Line(inquiry, base, knob, allows, alone=self._rng.random() < 0.3)
            for upward in (True, False):
                last, beyond = self._reach.farthest(line, upward, allows)
                while beyond is not None and (found := inquiry.ask(line.at(beyond))) and allows(found.config):
                    # That contradicted a clause, so the line may go further now.
                    self._explainer.settle()
                    last, beyond = self._reach.farthest(line, upward, allows) if allows(found.config) else (last, None)
                    beyond = None if beyond is not None and line.at(beyond) == found.config else beyond
                ends += [(line, last)] * (last != line.start)
        self._rng.shuffle(ends)
        while ends:
            together, packed = base, list[tuple[Line, int]]()
            for line, last in ends:
                is_apart = aspect(line.knob) in ("rank", "count") and packed
                moved = (
                    None
                    if is_apart or any(line is other for other, _ in packed)
                    else line.moved(together, line.value_at(last))
                )
                if moved and allows(moved) and all(inquiry.value_of(moved, a.knob) == a.value_at(b) for a, b in packed):
                    together = moved
                    packed.append((line, last))
                    if aspect(line.knob) in ("rank", "count"):
                        break
            ends = [each for each in ends if each not in packed] if packed else []
            if (found := inquiry.ask(together)) is None or self._surprise(found):
                for line, last in packed:
                    self._push(line, last)
            self._explainer.settle()

    def _push(self, line: Line, last: int) -> None:
        """If the end gets a worse answer than expected, finds the first point that does."""
        if self._surprise(self._inquiry.ask(line.at(last))):
            upward = last > line.start
            hints = [*self._reach.hints(line.knob, upward), *([line.value] if isinstance(line.value, float) else [])]
            good = line.last(lambda config: not self._surprise(self._inquiry.ask(config)), last, hints)
            self._reach.remember(line.knob, upward, line.value_at(good))
            self._explainer.settle(self._inquiry.ask(line.at(good + (1 if upward else -1))))
