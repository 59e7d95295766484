"""Shrinks a disagreement to a smallest config, and finds what sets that apart from the configs that agree.

Hypothesis would shrink the random choices behind a config. Here most cases are not drawn, one that shrinks must keep
its own cause and not slip to a smaller one, and the steps that fail are what names the cause.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, cast

from opmatrix.probe.boundaries import boundary
from opmatrix.probe.findings import Condition, Finding, spelled_types
from opmatrix.probe.judging import FAULTS, Judgement, Kind
from opmatrix.probe.knobs import OPSET, TYPES, Config, Knob, aspect, elements, is_size, key_of, tensors_of, value_of
from opmatrix.probe.space import Space

Step = Callable[[Config], Config | None]

# A fault costs a new process or a wait, so one that this many other values of a choice share is taken for all.
_ENOUGH_FAULTS = 4
_ROUNDS = 3


class Shrinker:
    """Moves a case towards `anchor`, on which library and matrix agree, and then makes it small.

    Its `neighbours` differ from it in one knob, and agree. Any later step must leave them agreeing, so that a limit
    that one choice has does not turn into a lower one that another has.
    """

    def __init__(
        self, space: Space, ask: Callable[[Config], Judgement], anchor: Config, config: Config, found: Judgement
    ) -> None:
        self._space, self._ask, self._anchor, self._found = space, ask, anchor, found
        self._answers = {key_of(config): found}
        self.config = config
        self._neighbours: dict[Knob, Config] = {}

    def finding(self, known: Iterable[Finding]) -> Finding:
        """A number that one of the `known` findings needs to be a multiple stays one."""
        aligned = (each for finding in known for each in finding.conditions if each.no_multiple_of)
        self._approach_in_numbers({_place(each.knob): each.no_multiple_of or 1 for each in aligned})
        self._approach_in_choices()
        for _ in range(_ROUNDS):
            if not [step for step in self._smaller() if self._take(step)]:
                break
        found = self._judged(self.config)
        conditions = (*self._choices(), *([] if found.result == "values" else self._bounds()))
        return Finding(self.config["op"], cast(Kind, found.result), self.config, found.about, conditions, found.reason)

    def _approach_in_numbers(self, steps: Mapping[Knob, int]) -> None:
        space, nearest = self._space, dict[Knob, Any]()
        for _ in range(_ROUNDS):
            start, nearest = self.config, {}
            for knob in self._numbers():
                self._move(self._set(knob, self._goal(knob), self.config))
            for knob in self._numbers():
                if (goal := self._goal(knob)) != space.value_of(self.config, knob) is not None:
                    self._gather(knob)
                    step = steps.get(_place(knob), 1)
                    step = 1 if value_of(self.config, knob) % step else step
                    nearest[knob], bad = boundary(space, self.config, knob, goal, self._shows, step)
                    self._move(space.changed(self.config, knob, bad))
            if self.config == start:
                break
        for knob, value in nearest.items():
            self._note_neighbour(knob, value)

    def _approach_in_choices(self) -> None:
        choices = [knob for knob in self._space.knobs(self.config) if self._space.options(self.config, knob)]
        for knob in choices:
            self._take(partial(self._set, knob, self._space.value_of(self._anchor, knob)))
        for knob in choices:
            self._note_neighbour(knob, self._space.value_of(self._anchor, knob))

    def _gather(self, knob: Knob) -> None:
        """Puts a tensor's elements along its longest axis, so that a limit on their number shows exactly."""
        shape = value_of(self.config, knob[:-1]) if is_size(knob) else []
        if shape and all(isinstance(size, int) for size in shape) and shape[knob[-1]] == max(shape):
            config: Config | None = self.config
            for axis in range(-len(shape), 0):
                config = config and (config if axis == knob[-1] else self._set((*knob[:-1], axis), 1, config) or config)
            self._move(config and self._set(knob, elements({"shape": shape}), config))

    def _smaller(self) -> Iterator[Step]:
        for path, _ in tensors_of(self.config, "inputs"):
            yield partial(self._longest_last, path)
        for knob in self._space.knobs(self.config):
            now = self._space.value_of(self.config, knob)
            if aspect(knob) == "present" and now:
                yield partial(self._set, knob, False)
            elif (is_size(knob) or aspect(knob) in ("rank", "count")) and now is not None and now > 1:
                for value in range(1, min(now, 3 if is_size(knob) else 5)):
                    if self._space.value_of(self.config, knob) == now:
                        yield partial(self._set, knob, value)

    def _longest_last(self, path: Knob, config: Config) -> Config | None:
        shape = value_of(config, (*path, "shape"))
        if not shape or not all(isinstance(size, int) for size in shape) or shape[-1] == max(shape):
            return None
        shorter = self._set((*path, "shape", shape.index(max(shape)) - len(shape)), shape[-1], config)
        return shorter and self._set((*path, "shape", -1), max(shape), shorter)

    def _take(self, step: Step) -> bool:
        """Takes a step if the disagreement stays, and its neighbours, stepped alike, still agree."""
        config = step(self.config)
        if config is None or config == self.config:
            return False
        neighbours = {knob: step(each) for knob, each in self._neighbours.items()}
        if not all(each and each != config and self._clears(each) for each in neighbours.values()):
            return False
        if is_taken := self._move(config):
            self._neighbours = cast(dict[Knob, Config], neighbours)
        return is_taken

    def _bounds(self) -> Iterator[Condition]:
        numbers, found = self._numbers(), dict[Knob, Condition]()
        changes = {
            cause: {
                knob: good
                for knob in numbers
                if (good := value_of(each, knob)) not in (None, value_of(self.config, knob))
            }
            for cause, each in self._neighbours.items()
            if self._space.options(self.config, cause) is None
        }
        for cause, changed in changes.items():
            # A step may have moved the size to another axis.
            own = [knob for knob in changed if knob[:2] == cause[:2] and is_size(knob) == is_size(cause)]
            # A neighbour that agrees only because another number had to follow shows nothing of its own.
            if own and not (is_size(cause) and any(each and each.keys() < changed.keys() for each in changes.values())):
                knob = cause if cause in own else own[0]
                found[knob] = self._bound(knob, value_of(self.config, knob), changed[knob])
        yield from found.values()

    def _bound(self, knob: Knob, bad: Any, good: Any) -> Condition:
        if isinstance(good, int) and good > 1 and aspect(knob) != "rank":
            multiples, others = (
                [self._set(knob, times * good + more, self.config) for times in (2, 3)] for more in (0, good // 2)
            )
            if all(each and self._clears(each) for each in multiples) and all(
                each and self._shows(each) for each in others
            ):
                return Condition(knob, no_multiple_of=good)
        if bad < good:
            return Condition(knob, most=bad)
        return Condition(self._counted(knob, bad) if is_size(knob) else knob, least=bad)

    def _counted(self, knob: Knob, size: int) -> Knob:
        """The tensor's `size`, if two rows of half the length show that the number of elements is what counts."""
        path, space = knob[:-2], self._space
        if size < 8 or elements(value_of(self.config, path)) != size:
            return knob
        wide = self._set((*path, "rank"), max(value_of(self.config, (*path, "rank")), 2), self.config)
        wide = wide and space.changed(wide, (*path, "shape", -2 if knob[-1] == -1 else -1), 2)
        over, under = (wide and self._set(knob, half, wide) for half in ((size + 1) // 2, (size - 1) // 2))
        return (*path, "size") if over and under and self._shows(over) and self._clears(under) else knob

    def _choices(self) -> Iterator[Condition]:
        """The values of each choice under which the disagreement stays, unless it does under all that can be tried."""
        space = self._space
        numeric = [each for cause, each in self._neighbours.items() if space.options(self.config, cause) is None]
        for knob in space.knobs(self.config):
            now, options = space.value_of(self.config, knob), space.options(self.config, knob)
            is_row = knob == TYPES and self._found.about == "types"
            showing, is_cause = [now], is_row
            for option in space.non_rows if is_row else options or ():
                if self._found.result in FAULTS and len(showing) > _ENOUGH_FAULTS and not is_cause:
                    break
                config = self._set(knob, option, self.config)
                if config is None or space.value_of(config, knob) in showing:
                    continue
                others = (self._set(knob, option, each) for each in numeric)
                if self._shows(config) and not any(each and self._shows(each) for each in others):
                    showing.append(space.value_of(config, knob))
                elif not is_cause and (self._shows(config) or self._clears(config)):
                    # A value that fails even in the anchor has a cause of its own.
                    is_cause = knob in self._neighbours or self._is_sound(self._set(knob, option, self._anchor))
            if is_cause or (knob == TYPES and self._found.result == "values"):
                order = [*(options or ()), *showing]
                showing.sort(key=order.index)
                yield Condition(
                    knob, among=tuple(map(partial(spelled_types, space), showing) if knob == TYPES else showing)
                )
            elif knob == OPSET:
                yield Condition(knob, among=tuple(sorted(showing)))

    def _numbers(self) -> list[Knob]:
        """Ranks first, as they decide which sizes there are. Large numbers last, when all else is settled."""
        knobs = [each for each in self._space.knobs(self.config) if self._space.options(self.config, each) is None]
        return sorted(
            knobs, key=lambda each: (aspect(each) not in ("count", "rank"), abs(value_of(self.config, each)) > 99)
        )

    def _goal(self, knob: Knob) -> Any:
        goal, now = value_of(self._anchor, knob), value_of(self.config, knob)
        return goal if type(goal) is type(now) or now is None else type(now)(1)

    def _note_neighbour(self, knob: Knob, value: Any) -> None:
        neighbour = self._set(knob, value, self.config)
        if (
            neighbour
            and neighbour != self.config
            and neighbour not in self._neighbours.values()
            and self._clears(neighbour)
        ):
            self._neighbours[knob] = neighbour

    def _set(self, knob: Knob, value: Any, config: Config) -> Config | None:
        is_missing = value is None and (knob[0] != "attrs" or value not in (self._space.options(config, knob) or ()))
        return None if is_missing else self._space.changed(config, knob, value)

    def _move(self, config: Config | None) -> bool:
        if config is None or not self._shows(config):
            return False
        self.config = config
        return True

    def _is_sound(self, config: Config | None) -> bool:
        return config is None or not self._judged(config).disagrees or not self._neighbours

    def _shows(self, config: Config) -> bool:
        return self._judged(config).is_like(self._found)

    def _clears(self, config: Config) -> bool:
        """Whether it is free of the disagreement, and not merely because the matrix does not claim it."""
        judgement = self._judged(config)
        if judgement.result in ("unknown", "unanswered") or judgement.is_like(self._found):
            return False
        return judgement.is_claimed or not self._found.is_claimed or self._found.result in FAULTS

    def _judged(self, config: Config) -> Judgement:
        if (key := key_of(config)) not in self._answers:
            self._answers[key] = self._ask(config)
        return self._answers[key]


def _place(knob: Knob) -> Knob:
    """The same for one axis of any tensor, as their sizes may be tied."""
    return knob[-2:] if is_size(knob) else knob
