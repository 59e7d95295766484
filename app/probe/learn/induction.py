"""Finds the simplest clause that explains one answer, covers most like it, and is contradicted by none."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import gcd, inf, log
from typing import NamedTuple

import numpy as np

from opmatrix.probe.learn.clauses import Atom, Clause, value_in
from opmatrix.probe.learn.observations import Observation, Observations, as_mask, as_truths
from opmatrix.probe.learn.terms import DISCRETE, Term, paired

MOST_ATOMS = 4
# A clause is worth one more atom if it then covers e times as many answers.
_ATOM_COST = 1.0
# Two tests of one term are more often a roundabout way to single out a value.
_REPEAT_COST = 3.0
STEPS = (2, 3, 4, 5, 7, 8, 16, 32, 64)
# A single value may be singled out only up to here, or clauses would turn into a table of cases.
_SMALL = 16
_MOST_PAIRED = 24
_FINALISTS = 6
# The most branches that the search follows, at each depth.
_WIDEST = (40, 10, 3, 0)
_LEAST_NARROWING = 0.9


class _Candidate(NamedTuple):
    """`role` is 0 for a plain condition, 1 for a comparison that may serve as one, and 2 for other pairs of terms."""

    cost: float
    role: int
    atoms: tuple[Atom, ...]
    covered: int
    contradicting: int


def induced(seen: Observations, seed: Observation, eligible: int) -> Clause | None:
    """`eligible` holds the observations that no row explains.

    Answers with another reason have another cause, so a clause gains nothing by covering them too.
    """
    like, better = seen.alike(seed) & eligible, seen.better_than(seed.label)
    candidates = _candidates(seen, seed, like, better)
    found = _search(candidates, better, MOST_ATOMS) if better else []
    wide = [(widened(seen, Clause(seed.label, _ordered(each.atoms)), eligible), each.cost) for each in found]
    scores = {clause: log((seen.where(clause.atoms) & like).bit_count()) - cost for clause, cost in wide[::-1]}
    return max(reversed(scores), key=scores.__getitem__, default=None)


def _ordered(atoms: Sequence[Atom]) -> tuple[Atom, ...]:
    return tuple(sorted(atoms, key=lambda atom: (not atom.term.is_context, atom.term.text, atom.test)))


def widened(seen: Observations, clause: Clause, eligible: int) -> Clause:
    """Each atom takes in the further values that have been seen to give this answer, and never a better one."""
    like, better = seen.labelled[clause.label] & eligible, seen.better_than(clause.label)
    for atom in sorted(clause.atoms, key=lambda each: each.test == "in"):
        others = seen.where(each for each in clause.atoms if each != atom)
        against, value = seen.values(atom.term, others & better), atom.value
        if atom.test == "in":
            value |= seen.values(atom.term, others & like) - against
        elif atom.test == "%":
            value = gcd(*against) if len(against) > 2 else value
        elif atom.test in (">=", "<=") and against:
            found = seen.values(atom.term, others & like)
            above, below = (
                (each for each in found if each > max(against)),
                (each for each in found if each < min(against)),
            )
            value = min(above, default=value) if atom.test == ">=" else max(below, default=value)
        clause = clause.with_atom(atom, atom._replace(value=value))
    return clause


def enclosing(seen: Observations, members: int, among: int) -> tuple[Atom, ...]:
    """A few atoms that hold for all `members`, and for as few of the other observations as can be."""
    first, atoms = next(seen.among(members)), []
    for term in first.facts:
        values = seen.values(term, members)
        if term.kind in DISCRETE and not term.rule:
            atoms.append(Atom(term, "in", frozenset(values)))
        elif term.kind in ("int", "rank") and not term.each:
            # Shrinking has looked for the least of each number, but nothing for the greatest.
            atoms += [Atom(term, ">=", min(values)), *[Atom(term, "<=", max(values))] * (term.kind == "rank")]
    masks = {atom: mask for atom in atoms if (mask := seen.where([atom])) & members == members}
    chosen: list[Atom] = []
    while masks and len(chosen) < MOST_ATOMS - 1:
        atom = min(masks, key=lambda each: (masks[each] & among).bit_count() * (1 + each.term.cost / 10))
        if (masks[atom] & among & ~members).bit_count() > _LEAST_NARROWING * (among & ~members).bit_count():
            break
        chosen.append(atom)
        among &= masks.pop(atom)
    return tuple(chosen)


def _candidates(seen: Observations, seed: Observation, like: int, better: int) -> list[_Candidate]:
    distinct: dict[tuple[int, int], _Candidate] = {}
    grouped = sorted((term for term in seed.facts if term.group), key=lambda term: term.cost)[:_MOST_PAIRED]
    for term in (*seed.facts, *paired(grouped)):
        for atom, cost in _atoms(term, value_in(seed.facts, term)):
            mask = seen.where([atom])
            role = 0 if term.is_context else 2 if term.parts and term.sign != "==" else 1
            found = _Candidate(_ATOM_COST + term.cost + cost, role, (atom,), mask & like, mask & better)
            key = found.covered, found.contradicting
            if found.contradicting != better and found.cost < distinct.setdefault(key, found).cost:
                distinct[key] = found
    return sorted(distinct.values(), key=lambda each: (each.role, each.cost))


def _atoms(term: Term, value: float) -> Iterator[tuple[Atom, float]]:
    if term.kind in DISCRETE:
        # Two things are required to be equal, but hardly ever to differ.
        yield Atom(term, "in", frozenset([value])), 1.0 * (value is True and " == " in term.text)
        return
    yield Atom(term, ">=", value), 0.0
    if term.each:
        return
    yield Atom(term, "<=", value), 0.1 + 0.8 * bool(term.parts)
    if term.kind != "float" and not term.parts:
        if abs(value) <= _SMALL:
            yield Atom(term, "==", value), 0.3 if term.kind == "rank" else 1.0
        if term.kind == "int":
            yield from ((Atom(term, "%", step), 0.7) for step in STEPS if value % step)
            yield from [(Atom(term, "even", 2), 0.9)] * (value % 2 == 0)


def _search(candidates: Sequence[_Candidate], better: int, most: int) -> list[_Candidate]:
    """The best conjunctions that nothing contradicts, by branch and bound.

    Some atom must rule out each better answer, so it branches on the answer that the fewest atoms rule out.
    """
    best: list[tuple[float, _Candidate]] = []
    held = np.array([as_truths(each.contradicting, better.bit_length()) for each in candidates], bool)
    held = held.reshape(len(candidates), better.bit_length())[:, as_truths(better, better.bit_length())]
    held = held[:, np.argsort(-held.sum(axis=0), kind="stable")]
    candidates = [each._replace(contradicting=as_mask(row)) for each, row in zip(candidates, held, strict=True)]
    ruling_out = cache(lambda answer: np.flatnonzero(~held[:, answer]).tolist())

    def extend(so_far: _Candidate, tried: frozenset[int]) -> None:
        deeper, hardest = [], (so_far.contradicting & -so_far.contradicting).bit_length() - 1
        for at in ruling_out(hardest):
            added = candidates[at]
            contradicting, role = so_far.contradicting & added.contradicting, so_far.role + added.role
            if at in tried or role > 2 or (contradicting and len(so_far.atoms) + 1 == most):
                continue
            # A clause may narrow one of the matrix's rules, but no expression can name a second.
            if added.atoms[0].term.rule and any(atom.term.rule for atom in so_far.atoms):
                continue
            cost, covered = so_far.cost + added.cost + 0.5 * so_far.role * added.role, so_far.covered & added.covered
            cost += _REPEAT_COST * any(atom.term is added.atoms[0].term for atom in so_far.atoms)
            joined = _Candidate(cost, role, so_far.atoms + added.atoms, covered, contradicting)
            if contradicting:
                deeper.append((log(covered.bit_count()) - cost - _ATOM_COST, at, joined))
            elif (score := log(covered.bit_count()) - cost) > bound():
                best.append((score, joined))
                best.sort(key=lambda each: -each[0])
                del best[_FINALISTS:]
        for hope, at, joined in sorted(deeper, key=lambda each: -each[0])[: _WIDEST[len(so_far.atoms)]]:
            if hope > bound():
                extend(joined, tried := tried | {at})

    def bound() -> float:
        """Widening may still lift a clause that is a little behind."""
        return max(best[0][0] - 1.0, best[-1][0] if len(best) == _FINALISTS else -inf) if best else -inf

    extend(_Candidate(0.0, 0, (), -1, (1 << held.shape[1]) - 1), frozenset())
    return [each for _, each in best]
