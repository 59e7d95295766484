"""The library's answers on one operator. A set of them is an integer with a bit for each, so that guesses are cheap."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opmatrix.probe.knobs import Config
from opmatrix.probe.learn.clauses import LABELS, SIGNS, WRONG, Atom, is_worse, value_in
from opmatrix.probe.learn.terms import Facts, Term

Column = NDArray[np.float64]


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    config: Config
    facts: Facts
    label: str
    reason: str
    index: int


class Observations(list[Observation]):
    def __init__(self) -> None:
        super().__init__()
        self.labelled = dict.fromkeys(LABELS, 0)
        self.with_data = self.compared = 0
        self._by_cause: dict[tuple[str, str], int] = {}
        self._columns: dict[Term, Column] = {}
        self._codes: dict[Any, int] = {False: 0, True: 1}

    def add(self, config: Config, facts: Facts, label: str, reason: str) -> Observation:
        self.labelled[label] |= 1 << len(self)
        cause = _cause(label, reason)
        self._by_cause[cause] = self._by_cause.get(cause, 0) | 1 << len(self)
        self.append(Observation(config, facts, label, reason, len(self)))
        return self[-1]

    def alike(self, observation: Observation) -> int:
        """Those with its label, for which the library gave the same reason."""
        return self._by_cause[_cause(observation.label, observation.reason)]

    def better_than(self, label: str) -> int:
        """Only an answer whose values were compared is better than wrong values."""
        better = sum(mask for other, mask in self.labelled.items() if is_worse(label, other))
        return better & self.compared if label == WRONG else better

    def at_least(self, label: str) -> int:
        return sum(mask for other, mask in self.labelled.items() if not is_worse(other, label))

    def column(self, term: Term) -> Column:
        """NaN where it is not defined, and a code for each name."""
        if term.parts:
            left, right = map(self.column, term.parts)
            return np.where(np.isnan(left + right), np.nan, SIGNS[term.sign](left, right))
        known = self._columns.get(term, np.empty(0))
        if len(known) < len(self):
            fresh = [self._number(each.facts.get(term, np.nan)) for each in self[len(known) :]]
            known = self._columns[term] = np.concatenate([known, np.array(fresh, np.float64)])
        return known

    def where(self, atoms: Iterable[Atom]) -> int:
        mask = (1 << len(self)) - 1
        for term, test, value in atoms:
            column = self.column(term)
            if test == "in":
                mask &= sum(as_mask(column == self._number(each)) for each in value)
            else:
                with np.errstate(invalid="ignore"):
                    mask &= as_mask(SIGNS[test](column, value))
        return mask

    def indices(self, mask: int) -> list[int]:
        return [*np.flatnonzero(as_truths(mask, len(self))).tolist()]

    def among(self, mask: int) -> Iterator[Observation]:
        return (self[index] for index in self.indices(mask))

    def values(self, term: Term, mask: int) -> set[Any]:
        return {value_in(each.facts, term) for each in self.among(mask)} - {None}

    def _number(self, value: Any) -> Any:
        return self._codes.setdefault(value, len(self._codes)) if isinstance(value, str) else value


def _cause(label: str, reason: str) -> tuple[str, str]:
    """A reason may quote the config's numbers, shapes and types."""
    return label, " ".join(re.findall(r"\b[A-Za-z]+\b", reason))


def as_mask(truths: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(truths, bitorder="little").tobytes(), "little")


def as_truths(mask: int, length: int) -> NDArray[np.bool_]:
    packed = np.frombuffer(mask.to_bytes(length // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").view(bool)
