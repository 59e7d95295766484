"""Turns answers that no clause explains into clauses: shrinks one, guesses its cause, and tries to refute the guess."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from math import isqrt
from random import Random
from typing import Any

from opmatrix.probe.knobs import OPSET, TYPES, Config, Knob, aspect, is_size
from opmatrix.probe.learn.clauses import Atom, Clause, is_worse, value_in
from opmatrix.probe.learn.induction import induced
from opmatrix.probe.learn.inquiry import Inquiry
from opmatrix.probe.learn.lines import Line, Reach, Test
from opmatrix.probe.learn.multiples import round_configs
from opmatrix.probe.learn.observations import Observation

# Past these, what is left stays unexplained: a library that needs more follows no simple rules.
_MOST_GUESSES = 20
_MOST_FAILURES = 4
_MOST_CLAUSES = 40
_MOST_HANGS = 150
_MOST_ROWS_TRIED = 40
_MOST_FACTORED = 64


class Explainer:
    """Each of its `guesses` must survive a change of each knob, and twice `walks` configs that differ in more."""

    def __init__(self, inquiry: Inquiry, reach: Reach, walks: int, guesses: int) -> None:
        self._inquiry, self._seen, self._reach, self._walks = inquiry, inquiry.seen, reach, walks
        self._seeds: dict[Clause, Observation] = {}
        self._passed_over, self._guesses_left = 0, guesses
        self.failures: list[Observation] = []
        self.explanations = 0

    @property
    def is_spent(self) -> bool:
        return (
            len(self.failures) >= _MOST_FAILURES
            or sum(not clause.rule for clause in self._inquiry.clauses) >= _MOST_CLAUSES
            or self._guesses_left <= 0
            or self._inquiry.hangs >= _MOST_HANGS
        )

    def settle(self, first: Observation | None = None) -> None:
        """Explains all that it can."""
        while not self.is_spent and (waiting := self._inquiry.unexplained() & ~self._passed_over):
            is_first = first and waiting >> first.index & 1
            observation = first if first and is_first else self._seen[(waiting & -waiting).bit_length() - 1]
            before = len(self._seen)
            if not self._explain(seed := self._shrunk(observation)):
                self.failures.append(seed)
                # Its neighbours show how far what is unknown reaches.
                for config, _ in self._variations(seed.config, Clause(seed.label, ())):
                    self._inquiry.ask(config)
                since = (1 << len(self._seen)) - (1 << before)
                self._passed_over |= 1 << observation.index | since | self._seen.alike(seed) * bool(seed.reason)

    def reconsider(self) -> None:
        """A clause that was guessed from few answers may have a better rival by now."""
        inquiry = self._inquiry
        for clause in [each for each in inquiry.clauses if not each.rule]:
            seed = self._seeds[clause]
            if clause in inquiry.clauses and inquiry.eligible() >> seed.index & 1 and not self.is_spent:
                rival = induced(self._seen, seed, inquiry.eligible())
                # A clause that has gone since may have hidden the values that refute this one.
                is_doubted = rival != clause or self._sharper(clause, seed) or self._is_too_wide(clause, seed)
                if is_doubted and clause in inquiry.clauses:
                    inquiry.clauses.remove(clause)
                    self._explain(seed)
        self._prune()
        self.settle()

    def _explain(self, seed: Observation) -> bool:
        inquiry, survivors = self._inquiry, set()
        self.explanations += 1
        self._guesses_left -= 1
        for _ in range(_MOST_GUESSES):
            self._guesses_left -= 1
            if not inquiry.eligible() >> seed.index & 1:
                return True
            if (clause := induced(self._seen, seed, inquiry.eligible())) is None:
                return False
            if clause in survivors:
                inquiry.clauses.append(clause)
                self._seeds[clause] = seed
                self._prune()
                # A rule that was found earns back what it usually takes.
                self._guesses_left += 2
                return True
            if self._is_too_wide(clause, seed):
                continue
            asked = len(self._seen)
            seed = self._sharper(clause, seed) or seed
            if len(self._seen) == asked and self._survives(clause, seed):
                survivors.add(clause)
        return False

    def _prune(self) -> None:
        """Drops each clause that explains nothing that the others do not, the narrowest first."""
        inquiry = self._inquiry
        learnt = [clause for clause in inquiry.clauses if not clause.rule]
        for clause in sorted(learnt, key=lambda each: (inquiry.explained_by(each).bit_count(), -len(each.atoms))):
            if not inquiry.explained_by(clause) & inquiry.unexplained(clause):
                inquiry.clauses.remove(clause)

    def _is_open(self, label: str) -> Test:
        """Whether the clauses so far expect a better answer for a config."""
        return lambda config: is_worse(label, self._inquiry.expected(config))

    def _gets(self, label: str) -> Test:
        def test(config: Config) -> bool:
            found = self._inquiry.ask(config) if is_open(config) else None
            return found is not None and found.label == label

        is_open = self._is_open(label)
        return test

    def _shrunk(self, observation: Observation) -> Observation:
        """With each integer as near to 1 as keeps the answer. Only what causes it then stands out."""
        inquiry, config = self._inquiry, observation.config
        is_open, gets = self._is_open(observation.label), self._gets(observation.label)
        knobs = sorted(inquiry.knobs(config, numeric=True), key=lambda knob: aspect(knob) in ("rank", "count"))
        # The smaller go first, so that a product is left to one factor.
        for knob in sorted(knobs, key=lambda knob: (aspect(knob) == "rank", abs(inquiry.value_of(config, knob) or 0))):
            value = inquiry.value_of(config, knob)
            if type(value) is not int or abs(value) <= 1:
                continue
            line = Line(inquiry, config, knob, is_open)
            floor = line.point(1 if value > 0 else -1)
            step = 1 if floor < line.start else -1
            if floor != line.start and not ((low := line.at(floor)) and is_open(low)):
                floor = line.last(is_open, floor, [line.value_at(line.start - step)])
            if floor != line.start and not ((low := line.at(floor)) and gets(low)):
                floor = line.last(gets, floor, [value, *(each + 1 for each in self._reach.hints(knob, True))])
            config = line.at(floor) or config
        return inquiry.ask(config) or observation

    def _is_too_wide(self, clause: Clause, seed: Observation) -> bool:
        """Whether a round value gets a better answer than the clause says. Bisection would step over those."""
        answers = map(self._inquiry.ask, round_configs(self._inquiry, clause, seed.config))
        return any(each and self._seen.better_than(clause.label) >> each.index & 1 for each in answers)

    def _sharper(self, clause: Clause, seed: Observation) -> Observation | None:
        """Narrows the gap between a bound and the nearest better answer. Gives a new seed if it finds one."""
        for atom in clause.atoms:
            nearest = self._nearest_better(clause, atom) if atom.test in (">=", "<=") else None
            if nearest is None or abs(nearest - atom.value) <= (atom.term.kind != "float"):
                continue
            if found := self._along_a_line(clause, atom, seed, nearest) or self._between(clause, atom, seed, nearest):
                return found
        return None

    def _nearest_better(self, clause: Clause, atom: Atom) -> Any:
        others = self._seen.where(each for each in clause.atoms if each != atom)
        values = self._seen.values(atom.term, others & self._seen.better_than(clause.label))
        return min(values, key=lambda value: abs(value - atom.value), default=None)

    def _along_a_line(self, clause: Clause, atom: Atom, seed: Observation, nearest: Any) -> Observation | None:
        inquiry, rest, gets = self._inquiry, clause.with_atom(atom, None), self._gets(clause.label)
        now = value_in(seed.facts, atom.term)
        low, high = sorted((nearest, now))

        def is_in_gap(config: Config) -> bool:
            facts = inquiry.facts(config)
            value = value_in(facts, atom.term)
            return value is not None and low <= value <= high and value != nearest and rest.holds(facts)

        for knob in inquiry.knobs(seed.config, numeric=True):
            if isinstance(inquiry.value_of(seed.config, knob), float) != isinstance(now, float):
                continue
            line = Line(inquiry, seed.config, knob, self._is_open(clause.label))
            for step in (-1, 1):
                near = line.at(line.start + step)
                if near and is_in_gap(near) and value_in(inquiry.facts(near), atom.term) != now:
                    beyond = next(line.ends(step > 0), line.start) + step
                    edge = line.last(is_in_gap, beyond, [line.value_at(line.point(nearest) - step)])
                    hints = [line.value, line.value_at(edge)]
                    if (last := line.last(gets, edge + step, hints)) != line.start:
                        return inquiry.ask(line.at(last))
        return None

    def _between(self, clause: Clause, atom: Atom, seed: Observation, nearest: int) -> Observation | None:
        """No one factor of a product may reach a value in the gap, where two together do."""
        inquiry, now, found = self._inquiry, value_in(seed.facts, atom.term), None
        if atom.test != ">=" or not (atom.term.sign == "*" or atom.term.text.endswith(".size")):
            return None

        def value_with(config: Config | None) -> Any:
            return config and value_in(inquiry.facts(config), atom.term)

        values = {knob: inquiry.value_of(seed.config, knob) for knob in inquiry.knobs(seed.config, numeric=True)}
        factors = {
            knob: value
            for knob, value in values.items()
            if type(value) is int and value_with(inquiry.changed(seed.config, knob, 2 * value)) == 2 * now
        }
        low, high, is_open = nearest, min(now, atom.value), self._is_open(clause.label)
        while high - low > 1:
            tries = islice(self._factored(seed.config, factors, now, low, high), 50 * _MOST_FACTORED)
            fitting = (each for each in tries if each and low < (value_with(each) or 0) < high and is_open(each))
            if (answer := inquiry.ask(next(fitting, None))) is None:
                break
            if answer.label == clause.label:
                found, high = answer, value_in(answer.facts, atom.term)
            else:
                low = value_in(answer.facts, atom.term)
        return found

    def _factored(
        self, config: Config, factors: dict[Knob, int], now: int, low: int, high: int
    ) -> Iterator[Config | None]:
        middle = (low + high) // 2
        for one, other in combinations(sorted(factors, key=lambda knob: -factors[knob])[:3], 2):
            unit = max(now // (factors[one] * factors[other]), 1)
            targets = range(
                max(low // unit + 1, middle // unit - _MOST_FACTORED),
                min(-(-high // unit), middle // unit + _MOST_FACTORED),
            )
            for target in sorted(targets, key=lambda each: abs(each * unit - middle)):
                divisors = [each for each in range(isqrt(target), 0, -1) if target % each == 0][:8]
                for first in (each for divisor in divisors for each in (divisor, target // divisor)):
                    half = self._inquiry.changed(config, one, 1)
                    half = half and self._inquiry.changed(half, other, target // first)
                    yield half and self._inquiry.changed(half, one, first)

    def _survives(self, clause: Clause, seed: Observation) -> bool:
        """Asks about configs that only this clause would explain, and about other choices beside them."""
        inquiry, is_open = self._inquiry, self._is_open(clause.label)
        numeric = replace(
            clause, atoms=tuple(atom for atom in clause.atoms if atom.test != "in" or atom.term.kind == "flag")
        )
        for config, is_choice in self._variations(seed.config, clause):
            if (numeric if is_choice else clause).holds(facts := inquiry.facts(config)) and is_open(config):
                found = inquiry.ask(config)
                if found and self._seen.better_than(clause.label) >> found.index & 1 and clause.holds(facts):
                    return False
        return True

    def _variations(self, config: Config, clause: Clause) -> Iterator[tuple[Config, bool]]:
        """Each says whether it tells of other choices than the seed's."""
        inquiry, rng, is_open = self._inquiry, Random(len(clause.atoms)), self._is_open(clause.label)
        # The knobs on which it depends whether the clause holds.
        causes: dict[Knob, Any] = {}
        for knob in (*inquiry.knobs(config, numeric=False), *inquiry.knobs(config, numeric=True)):
            options = inquiry.options(config, knob)
            if options is None:
                line = Line(inquiry, config, knob, is_open)
                changes = (line.moved(config, value) for value in _other_values(line))
            else:
                changes = (inquiry.changed(config, knob, each) for each in _telling(knob, options))
            for count, changed in enumerate(changes):
                if changed and not clause.holds(inquiry.facts(changed)) and knob not in (TYPES, OPSET):
                    causes[knob] = inquiry.value_of(config, knob)
                if changed:
                    yield changed, options is not None
                if options is None and count and knob not in causes:
                    break
        taken = self._seen.indices(self._seen.better_than(clause.label))
        for index in (*rng.sample(taken, min(self._walks, len(taken))), *self._unwitnessed(clause)):
            moved = self._seen[index].config
            for knob, value in causes.items():
                if knob in inquiry.space(moved).knobs(moved):
                    moved = inquiry.changed(moved, knob, value) or moved
            yield moved, True
        for _ in range(self._walks):
            moved = config
            for _ in range(3):
                knob = rng.choice(inquiry.knobs(moved, numeric=rng.random() < 0.6) or [TYPES])
                options = inquiry.options(moved, knob) or _other_values(Line(inquiry, moved, knob))
                step = inquiry.changed(moved, knob, rng.choice(options)) if options else None
                moved = step if step and clause.holds(inquiry.facts(step)) and is_open(step) else moved
            yield moved, False

    def _unwitnessed(self, clause: Clause) -> Iterator[int]:
        """For each type or choice that the clause has not been tried on, a better answer that has it."""
        seen, better = self._seen, self._seen.better_than(clause.label)
        for atom in clause.atoms:
            if atom.term.kind in ("type", "choice"):
                others = [each for each in clause.atoms if each != atom]
                fitting = better & seen.where(each for each in others if each.term.is_context)
                for value in sorted(seen.values(atom.term, fitting) - seen.values(atom.term, seen.where(others))):
                    having = seen.where([Atom(atom.term, "in", frozenset([value]))])
                    yield (fitting & having).bit_length() - 1


def _other_values(line: Line) -> list[Any]:
    """First one that is smaller, if there is any, and one that is larger."""
    value = line.value
    if value is None:
        return []
    if isinstance(value, float):
        return [value / 2 - (value == 0), value * 2 + (value == 0), value * 64 + 3]
    below, above, second = (line.value_at(line.start + step) for step in (-1, 1, 2))
    if aspect(line.knob) in ("rank", "count"):
        return [below, above, second, value + 3]
    others = (below, above, second, 2 * value + 3, 64 * (value // 64 + 2), 1, 0)
    return [each for each in dict.fromkeys(others) if each != value and (each > 0 or not is_size(line.knob))]


def _telling(knob: Knob, options: Sequence[Any]) -> Sequence[Any]:
    """All of a few options. Of many rows, enough to have each type in each column."""
    if knob != TYPES or len(options) <= _MOST_ROWS_TRIED:
        return options
    return list(dict.fromkeys({(at, dtype): key for key in options for at, dtype in enumerate(key)}.values()))
