"""Writes clauses as the rules and warnings of a matrix file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from opmatrix.probe.learn.bisection import roundest
from opmatrix.probe.learn.clauses import UNKNOWN, WRONG, Atom, Clause
from opmatrix.probe.learn.folding import TypeSets, named
from opmatrix.probe.learn.inquiry import Inquiry
from opmatrix.probe.learn.observations import as_mask
from opmatrix.probe.learn.terms import OPSET, Term

_LONGEST_ID = 60
_LONGEST_REASON = 120
_MOST_LISTED = 6
# Of a clause's atoms, the first of these kinds is what the rule requires. The others say when.
_REQUIRED_FIRST = ("float", "int", "rank", "flag", "choice", "type", "opset")


@dataclass(frozen=True, slots=True)
class Statement:
    """A rule, or for wrong values a warning. One that `narrows` a rule of the matrix tells only its `when`.

    In a dialect it holds in `opsets`, and `names` are the operands and attributes that it reads.
    """

    entry: dict[str, Any]
    narrows: str = ""
    opsets: range = range(0)
    names: frozenset[str] = frozenset()


class Wording:
    """`alone` holds the observations that only each clause explains. Types are listed in `order`."""

    def __init__(self, inquiry: Inquiry, alone: Mapping[Clause, int], order: Sequence[str], sets: TypeSets) -> None:
        self._inquiry, self._alone, self.order, self.sets = inquiry, alone, order, sets
        self.seen, self.eligible, self.opsets = inquiry.seen, inquiry.in_supported_rows(), inquiry.opsets

    def statements(self, clauses: Sequence[Clause]) -> list[Statement]:
        """Clauses that bound one term under the same conditions become one rule."""
        groups: dict[Any, list[Clause]] = {}
        for clause in clauses:
            limit = _required(clause)
            merges = limit.test in (">=", "<=", "==") and clause.label not in (WRONG, UNKNOWN)
            key = (clause.label, limit.term, frozenset(clause.atoms) - {limit}) if merges else clause
            groups.setdefault(key, []).append(clause)
        return [statement for group in groups.values() for statement in self._statements(group)]

    def _statements(self, group: list[Clause]) -> Iterator[Statement]:
        clause, limit = _with_exact_ranks(group[0]), _required(group[0])
        conditions = [atom for atom in clause.atoms if atom != limit and atom.term is not OPSET]
        when = self._guards(clause) + [self._holds(atom, clause) for atom in conditions]
        name, require = self._requirement(group)
        name += "".join(f"-{'and' if at else 'for'}-{self._hint(atom, clause)}" for at, atom in enumerate(conditions))
        entry: dict[str, Any] = {"each": limit.term.each, "when": " and ".join(when), "require": require}
        if clause.label == WRONG:
            name = "wrong-values"
            when.append(self._holds(limit, clause))
            entry = {"when": " and ".join(when), "effect": "It computes wrong values."}
        elif clause.label == UNKNOWN:
            name = "unexplained"
            entry |= {
                "outcome": UNKNOWN,
                "because": "Only some of these are supported, and no rule was found for which.",
            }
        else:
            entry |= {"outcome": clause.label, "because": self._reason(group)}
        operators = (space.operator for space in self._inquiry.spaces)
        words = re.findall(r"(?<![.'\w])\w+", f"{entry['when']} {entry.get('require')}")
        names = frozenset(name for each in operators for name in (*each.columns, *each.attrs) if name in words)
        for opsets in self._ranges(clause):
            whole = {key: value for key, value in ({"id": as_id(name)} | entry).items() if value}
            yield Statement(whole, limit.term.rule, opsets, names)

    def _requirement(self, group: list[Clause]) -> tuple[str, str]:
        """A name for it, and its expression."""
        limits = {_required(clause): clause for clause in group}
        first = next(iter(limits))
        text, name = first.term.text, first.term.name
        if first.term is OPSET:
            return "not-implemented", "False"
        if first.test == "in":
            if first.term.kind == "flag":
                return (
                    f"no-{name}" if True in first.value else name,
                    first.term.opposite if True in first.value else text,
                )
            return f"no-{self._hint(first, group[0])}", self._membership(first, group[0], False)
        if first.test in ("%", "even"):
            is_even = first.test == "even"
            return (
                f"{name}-{'odd' if is_even else f'multiple-of-{first.value}'}",
                f"{text} % {first.value} == {is_even:d}",
            )
        upper, lower = (
            next(
                (
                    self._bound(atom, limits[atom])
                    for atom in sorted(limits, key=lambda atom: sign * atom.value)
                    if atom.test == test
                ),
                None,
            )
            for test, sign in ((">=", 1), ("<=", -1))
        )
        holes = sorted(atom.value for atom in limits if atom.test == "==")
        if lower and upper and lower[1] == upper[1]:
            return f"{name}-fixed", f"{text} == {lower[1]!r}"
        if holes and upper:
            known = self.seen.values(first.term, self.eligible)
            least = int(lower[1] if lower else min(known))
            if upper[1] - least < _MOST_LISTED + len(holes):
                return f"{name}-values", f"{text} in {[n for n in range(least, int(upper[1]) + 1) if n not in holes]}"
        parts = [f"{text} != {holes[0]}" if len(holes) == 1 else f"{text} not in {holes}"] if holes else []
        if upper:
            parts.insert(0, (f"{lower[1]!r} {lower[0]} " if lower else "") + f"{text} {upper[0]} {upper[1]!r}")
        elif lower:
            parts.insert(0, f"{text} {lower[0].replace('<', '>')} {lower[1]!r}")
        kind = "values" if holes else "bounds" if lower and upper else "limit" if upper else "minimum"
        return f"{name}-{kind}", " and ".join(parts)

    def _bound(self, atom: Atom, clause: Clause) -> tuple[str, float]:
        """`<=` and the last value that is taken, or `<` and the first that is not. Where no config lies between what
        was seen of the two, a round number does, if there is one."""
        others = self.seen.where(each for each in clause.atoms if each != atom)
        sign = 1 if atom.test == ">=" else -1
        better = self.seen.values(atom.term, others & ~self.seen.where([atom]) & self.seen.better_than(clause.label))
        near = atom.value if atom.term.kind == "float" else atom.value - sign
        nearest = max(better, key=lambda value: sign * value, default=near)
        limit = roundest(type(near)(nearest), near) if abs(near - nearest) * 8 < abs(near) else near
        if isinstance(limit, int) and abs(near - nearest) * 8 < abs(near) and limit % 100 and limit & (limit - 1):
            limit = nearest
        return "<" if limit == atom.value else "<=", limit

    def _holds(self, atom: Atom, clause: Clause) -> str:
        term = atom.term
        if term.kind == "flag":
            return term.text if True in atom.value else term.opposite
        if atom.test == "in":
            return self._membership(atom, clause, True)
        if atom.test in ("%", "even"):
            return f"{term.text} % {atom.value} {'!=' if atom.test == '%' else '=='} 0"
        return f"{term.text} {atom.test} {atom.value!r}"

    def _membership(self, atom: Atom, clause: Clause, holds: bool) -> str:
        """By the shorter of the values that are in it and those that are not."""
        text, inside, outside = atom.term.text, atom.value, self._outside(atom, clause)
        options = [(inside, holds)] + [(outside, not holds)] * bool(outside)
        spellings = []
        for values, is_in in options:
            names = sorted(map(repr, values))
            if atom.term.kind == "type":
                names = [name for name in self.order if name in values]
                # A set may also hold types that no row has.
                barred = (inside | outside) - values
                fitting = [name for name, each in self.sets.items() if values <= set(each) and barred.isdisjoint(each)]
                if len(values) > 1 and fitting:
                    smallest = min(fitting, key=lambda name: len(self.sets[name]))
                    spellings.append((1, f"{text} {'in' if is_in else 'not in'} {smallest}"))
            if len(names) == 1:
                spellings.append((1, f"{text} {'==' if is_in else '!='} {names[0]}"))
            else:
                spellings.append((len(names), f"{text} {'in' if is_in else 'not in'} [{', '.join(names)}]"))
        return min(spellings, key=lambda each: each[0])[1]

    def _outside(self, atom: Atom, clause: Clause) -> frozenset[Any]:
        return frozenset(self.seen.values(atom.term, self.eligible) - atom.value)

    def _hint(self, atom: Atom, clause: Clause) -> str:
        """The part of an id that tells of an atom."""
        term = atom.term
        if term.kind == "flag":
            return term.name if True in atom.value else f"no-{term.name}"
        if atom.test != "in":
            return f"rank-{atom.value}" if term.kind == "rank" and atom.test == "==" else term.name
        names = named(atom.value, self.order, self.sets) if term.kind == "type" else sorted(atom.value)
        if len(names) > 2:
            return f"some-{term.name}-types" if term.kind == "type" else f"other-{term.name}"
        return "-or-".join(names) if names != ["none"] else f"{term.name}-none"

    def _guards(self, clause: Clause) -> list[str]:
        """A rule that is undefined is broken, so it says where its terms exist, unless they always do."""
        least: dict[Term, int] = {}
        for atom in clause.atoms:
            for term in atom.term.parts or (atom.term,):
                if term.guard:
                    least[term.guard[0]] = max(least.get(term.guard[0], 0), term.guard[1])
        stated = [atom for atom in clause.atoms if atom.test in ("==", ">=")]
        return [
            f"{term.text} >= {number}"
            for term, number in least.items()
            if self.seen.where([Atom(term, "<=", number - 1)])
            and not any(atom.term is term and atom.value >= number for atom in stated if atom != _required(clause))
        ]

    def _ranges(self, clause: Clause) -> list[range]:
        """The runs of operator sets in which it holds and all that it names exists."""
        if not self.opsets:
            return [range(0)]
        kept = set(self.opsets)
        for atom in clause.atoms:
            if atom.term is OPSET:
                kept &= atom.value
            for term in atom.term.parts or (atom.term,):
                kept &= self._opsets_with(term)
        return runs(kept)

    def _opsets_with(self, term: Term) -> set[int]:
        if term is OPSET:
            return set(self.opsets)
        found = self.seen.values(OPSET, as_mask(~np.isnan(self.seen.column(term))))
        return {
            opset
            for table in self._inquiry.tables
            if found.intersection(table.form.opsets)
            for opset in table.form.opsets
        }

    def _reason(self, group: list[Clause]) -> str:
        """The library's own, if it gives nearly all of them one reason, which then tells nothing of a single config."""
        mask = 0
        for clause in group:
            mask |= self._alone[clause]
        reasons = Counter(" ".join(each.reason.split()) for each in self.seen.among(mask))
        if mask & self._inquiry.faults:
            # A rule with no reason tells only that validate() refuses.
            return next(self.seen.among(mask & self._inquiry.faults)).reason
        reason, count = next(iter(reasons.most_common(1)), ("", 0))
        is_general = count > 1 and count >= 0.9 * reasons.total()
        return (
            reason if is_general and " " in reason and len(reason) <= _LONGEST_REASON and reason.isprintable() else ""
        )


def runs(numbers: Collection[int]) -> list[range]:
    grouped = groupby(enumerate(sorted(numbers)), key=lambda each: each[1] - each[0])
    return [range(run[0][1], run[-1][1] + 1) for run in (list(members) for _, members in grouped)]


def _with_exact_ranks(clause: Clause) -> Clause:
    """A third axis and at most three of them are just three."""
    guards = {term.guard for atom in clause.atoms for term in atom.term.parts or (atom.term,)}
    for atom in clause.atoms:
        if atom.test == "<=" and (atom.term, atom.value) in guards and atom != _required(clause):
            clause = clause.with_atom(atom, atom._replace(test="=="))
    return clause


def _required(clause: Clause) -> Atom:
    def order(atom: Atom) -> tuple[bool, bool, int, float]:
        term, size = atom.term, abs(atom.value) if atom.test in (">=", "<=") else 2
        return not term.rule, not term.each, _REQUIRED_FIRST.index("int" if term.parts else term.kind), -size

    return min(clause.atoms, key=order, default=Atom(OPSET, "in", frozenset()))


def as_id(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:_LONGEST_ID].strip("-")
