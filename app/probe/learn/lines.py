"""Moves one number of a config, as far as the clauses allow or to where the library's answer changes."""

from collections.abc import Callable, Iterator, Sequence
from math import lcm
from typing import Any

from opmatrix.probe.knobs import Config, Knob, aspect, elements, is_size, value_of
from opmatrix.probe.learn.bisection import from_ordinal, last_true, ordinal
from opmatrix.probe.learn.inquiry import Inquiry

Test = Callable[[Config], bool]

_INT32_MAX = 2**31 - 1
_SMALL_ENDS = (65535, 32767, 4096, 255, 127, 17, 9, 4, 3, 2, 1, 0)
_LOW_ENDS = (-32768, -128, -9, -4, -3, -2, -1, 0, 1, 2, 3, 4)
_HINTS_KEPT = 3


class Line:
    """The configs that differ from one in a knob, and in what must follow it. Its points are whole numbers.

    Where a clause wants a multiple, or two numbers equal, it keeps to the configs for which `keeps` stays true.
    """

    def __init__(
        self, inquiry: Inquiry, config: Config, knob: Knob, keeps: Test | None = None, alone: bool = False
    ) -> None:
        self._inquiry, self.config, self.knob, self._alone = inquiry, config, knob, alone
        self.value = inquiry.value_of(config, knob)
        self._is_float = isinstance(self.value, float)
        self.step, self._partner = 1, ()
        if keeps and not self._is_float:
            self._fit(keeps)
        self.start = self.point(self.value)

    def point(self, value: Any) -> int:
        """Rounded toward the start."""
        if self._is_float:
            return ordinal(float(value))
        return int(self.value // self.step + int((value - self.value) / self.step))

    def value_at(self, point: int) -> Any:
        return from_ordinal(point) if self._is_float else point * self.step + self.value % self.step

    def at(self, point: int) -> Config | None:
        return self.moved(self.config, self.value_at(point))

    def moved(self, config: Config, value: Any) -> Config | None:
        found = self._inquiry.changed(config, self.knob, value, self._alone)
        return found and self._inquiry.changed(found, self._partner, value) if self._partner else found

    def last(self, holds: Test, beyond: int, hints: Sequence[Any] = ()) -> int:
        """The last point toward `beyond` at which `holds` still does. `hints` are likely values."""

        def is_true(point: int) -> bool:
            return (config := self.at(point)) is not None and holds(config)

        return last_true(is_true, self.start, beyond, [self.point(each) for each in hints])

    def ends(self, upward: bool) -> Iterator[int]:
        """Far points to try, the farthest first."""
        points = dict.fromkeys(self.point(each) for each in (self._high_ends() if upward else self._low_ends()))
        return (each for each in points if (each > self.start if upward else each < self.start))

    def _high_ends(self) -> list[Any]:
        space, field = self._inquiry.space(self.config), aspect(self.knob)
        if self._is_float:
            return [1e10, 1e3, 1.0]
        if field in ("rank", "count"):
            return [12, 9, 6, 5, 4] if field == "rank" else [300, 20, 4]
        stated = max(self._inquiry.stated.numbers, default=0)
        reach = min(max(space.reach, 4 * int(stated)), space.most_elements)
        if is_size(self.knob):
            room = reach // max(elements(value_of(self.config, self.knob[:-2])), 1) * max(self.value, 1)
        else:
            room = reach * (1 if space.is_dialect else 16)
        far = [min(room, _INT32_MAX) >> shift for shift in (0, 2, 5, 9, 14)]
        return [*far, *(each for each in _SMALL_ENDS if each < far[-1] or (each < room and not is_size(self.knob)))]

    def _low_ends(self) -> list[Any]:
        field = aspect(self.knob)
        if self._is_float:
            return [1e-7, 1e-3] if field == "scale" else [-1e7, -1.0, 0.0]
        if is_size(self.knob) or field in ("rank", "count"):
            return [*range(field != "rank", 5)]
        return [*_LOW_ENDS]

    def _fit(self, keeps: Test) -> None:
        inquiry, name = self._inquiry, self.knob[1]
        atoms = [atom for clause in inquiry.clauses for atom in clause.atoms]
        moduli = sorted({atom.value for atom in atoms if atom.test in ("%", "even")} | inquiry.stated.moduli)
        equalities = [*inquiry.stated.equalities, *(atom.term.text for atom in atoms if " == " in atom.term.text)]
        related = " ".join(text for text in equalities if name in text)
        if not (moduli or related) or self._goes_on(keeps) is not False:
            return
        others = (each for each in inquiry.knobs(self.config, numeric=True) if each != self.knob and each[1] in related)
        partners = [each for each in others if inquiry.value_of(self.config, each) == self.value]
        for self._partner in ((), *partners):
            for self.step in dict.fromkeys((1, *moduli, lcm(*moduli))):
                if self._goes_on(keeps):
                    return
        self.step, self._partner = 1, ()

    def _goes_on(self, keeps: Test) -> bool | None:
        """For two steps in either direction. None if it is malformed both ways."""
        found = None
        for step in (self.step, -self.step):
            if (near := self.moved(self.config, self.value + step)) is not None:
                if keeps(near) and (far := self.moved(self.config, self.value + 2 * step)) and keeps(far):
                    return True
                found = False
        return found


class Reach:
    """Finds how far lines go. It remembers where each knob's line ended before, as the next is likely to end there."""

    def __init__(self) -> None:
        self._hints: dict[tuple[Knob, bool], list[Any]] = {}
        self._malformed: dict[tuple[Knob, bool, int], int] = {}

    def hints(self, knob: Knob, upward: bool) -> list[Any]:
        return self._hints.setdefault((knob, upward), [])

    def remember(self, knob: Knob, upward: bool, value: Any) -> None:
        hints = self.hints(knob, upward)
        hints[:] = list(dict.fromkeys([value, *hints]))[:_HINTS_KEPT]

    def farthest(self, line: Line, upward: bool, allows: Test) -> tuple[int, int | None]:
        """The last point that is allowed, and the next one if the line goes on."""
        for end in line.ends(upward):
            # To find that a config cannot be mended takes long.
            if self._malformed.get(key := (line.knob, upward, end), 0) > 2:
                continue
            if (config := line.at(end)) is None:
                self._malformed[key] = self._malformed.get(key, 0) + 1
                continue
            self._malformed[key] = -(2**30)
            if allows(config):
                return end, None
            last = line.last(allows, end, self.hints(line.knob, upward))
            self.remember(line.knob, upward, line.value_at(last))
            return last, last + (1 if upward else -1)
        return line.start, None
