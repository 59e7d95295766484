"""A guess at a rule: the conditions under which the library gives one answer."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from opmatrix.probe.learn.terms import Facts, Term

WRONG, UNKNOWN = "wrong-values", "unknown"
# What a library may answer, from best to worst. Of the clauses that hold, the worst decides.
LABELS = ("native", "emulated", "composed", WRONG, "fallback", "refused", UNKNOWN)
SIGNS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, ">=": operator.ge, "<=": operator.le, "*": operator.mul,
    "%": lambda value, step: value % step > 0, "even": lambda value, _: value % 2 == 0,
}  # fmt: skip


def is_worse(label: str, other: str) -> bool:
    return LABELS.index(label) > LABELS.index(other)


def is_supported(label: str) -> bool:
    return is_worse("fallback", label)


def value_in(facts: Facts, term: Term) -> Any:
    """None where it is not defined."""
    if not term.parts:
        return facts.get(term)
    left, right = (facts.get(part) for part in term.parts)
    return None if left is None or right is None else SIGNS[term.sign](left, right)


class Atom(NamedTuple):
    """`in` takes a frozenset, and `%` holds for what is no multiple."""

    term: Term
    test: Literal["in", "==", ">=", "<=", "%", "even"]
    value: Any

    def holds(self, facts: Facts) -> bool:
        found = value_in(facts, self.term)
        return found is not None and bool(
            found in self.value if self.test == "in" else SIGNS[self.test](found, self.value)
        )


@dataclass(frozen=True, slots=True)
class Clause:
    """Where all atoms hold, the answer is `label` or worse. `rule` names the one of the matrix that it stands for."""

    label: str
    atoms: tuple[Atom, ...]
    rule: str = ""

    def holds(self, facts: Facts) -> bool:
        return all(atom.holds(facts) for atom in self.atoms)

    def with_atom(self, old: Atom, new: Atom | None) -> "Clause":
        atoms = (new if atom == old else atom for atom in self.atoms)
        return Clause(self.label, tuple(filter(None, atoms)))
