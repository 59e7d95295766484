"""Holds a claim against the rows: for each type of the parameters that it mentions, not only as a set of names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from opmatrix.generate.doxygen.claims import Claim, Context, Term, types_in
from opmatrix.matrix.model import Types

# For some parameters, the combinations of their types, and whether a documented row gives each.
Projection = Callable[[Sequence[str]], Mapping[Types, bool]]


class Case(NamedTuple):
    """The types that a parameter takes in one context. `documented` is None if only undocumented rows have that."""

    context: Context
    taken: frozenset[str]
    documented: frozenset[str] | None


@dataclass(slots=True)
class Drift:
    """`offered` are the types on which a claim and the undocumented rows differ."""

    promised: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)
    offered: set[str] = field(default_factory=set)
    contexts: list[Case] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.promised or self.missing or self.offered)


def cases(mentioned: Sequence[str], projection: Projection) -> Iterator[Case]:
    """`projection` puts the described parameter first. A context with an absent tensor says nothing of types."""
    grouped: dict[Types, dict[str | None, bool]] = {}
    for types, is_documented in projection(mentioned).items():
        if None not in types[1:]:
            grouped.setdefault(types[1:], {})[types[0]] = is_documented
    for context, found in grouped.items():
        documented = frozenset(dtype for dtype, is_documented in found.items() if dtype and is_documented)
        taken = frozenset(filter(None, found))
        yield Case(dict(zip(mentioned, context, strict=True)), taken, documented if any(found.values()) else None)


def uncovered(claim: Claim, case: Case) -> frozenset[str]:
    """The types that are taken in a context, and that no alternative gives there."""
    return case.taken.difference(*(term.types(case.context) for term in claim.holding(case.context)))


def drift_of(claim: Claim, projection: Projection) -> Drift:
    drift = Drift()
    met: dict[int, set[str]] = {term.start: set() for term in claim.terms}
    for case in cases(claim.mentioned, projection):
        holding, promised = claim.holding(case.context), set[str]()
        for term in holding:
            types = term.types(case.context)
            met[term.start] |= types & case.taken
            if _is_promised(term, holding) and types.isdisjoint(case.taken):
                promised |= types
        missing = uncovered(claim, case)
        if case.documented is not None and (promised or missing & case.documented):
            drift.promised |= promised
            drift.missing |= missing & case.documented
            drift.contexts.append(case)
        drift.offered |= missing if case.documented is None or not promised else set()
        drift.offered |= promised if case.documented is None else set()
    for term in claim.terms:
        drift.promised |= types_in(*term.items) - met[term.start]
    drift.offered -= drift.missing
    return drift


def _is_promised(term: Term, holding: list[Term]) -> bool:
    """Whether the alternative must be met wherever it holds. A plain list need only be met somewhere.

    "Same as @p x or S32 if @p x is QASYMM8" leaves open whether QASYMM8 will do too, so either reading passes.
    """
    if term.is_conditional:
        return not (term.condition and term.condition.only)
    others = [each for each in holding if each is not term]
    is_noted = term.end > term.core_end and bool(others)
    return bool(term.reference) and not is_noted and not any(each.is_conditional for each in others)
