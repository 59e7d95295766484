"""Corrects a phrase. Small changes are tried first, and each is read back and held against the rows again."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from opmatrix.generate.doxygen.claims import Claim, UnreadableError, read_claim, types_in
from opmatrix.generate.doxygen.comments import Comment, undecorated
from opmatrix.generate.doxygen.drift import Case, cases, drift_of, uncovered
from opmatrix.generate.doxygen.edits import Edit, applied
from opmatrix.generate.doxygen.list_edits import corrected_items, corrected_list
from opmatrix.generate.doxygen.phrases import Phrase, parameters_in
from opmatrix.generate.doxygen.support import Support, UnboundError
from opmatrix.generate.doxygen.type_names import TypeNames
from opmatrix.matrix.type_lines import exception_clauses

_MENTION = re.compile(r"[@\\][pa](?=\s)")
_NAME = re.compile(r"(?<=[@\\][pa] )\w++|\b\w++(?= is )")


@dataclass(frozen=True, slots=True)
class _Wording:
    """A claim's text, as it stands or after some edits, and how that reads."""

    text: str
    claim: Claim


class PhraseCorrector:
    def __init__(self, phrase: Phrase, claim: Claim, comment: Comment, support: Support, names: TypeNames) -> None:
        self._phrase, self._claim, self._comment, self._support, self._names = phrase, claim, comment, support, names
        self._text = comment.raw[claim.start : claim.end]
        self._projection = partial(support.projection, phrase.parameter)
        self._wanted = support.types(phrase.parameter)
        self._mention = found[0] if (found := _MENTION.search(self._text)) else "@p"

    def edit(self) -> Edit:
        start, end = self._claim.start, self._claim.end
        right = [each for each in self._attempts() if not drift_of(each.claim, self._projection)]
        text = max(right, key=self._is_exact).text if right else self._as_list()
        if self._phrase.bare:
            text = f"Data types supported: {text}"
        return Edit(start, end, " " * (self._comment.raw[start - 1] == ":" and text[:4] != self._text[:4]) + text)

    def _attempts(self) -> Iterator[_Wording]:
        wording = self._read(self._text)
        wording = wording and self._edited(wording, self._with_declared_names)
        if wording is None:
            return
        leader = next((term for term in wording.claim.terms if term.reference), None)
        if leader and not self._is_worth_stating(leader.reference):
            return
        for steps in ([self._with_right_conditions], [self._with_right_lists, self._with_right_conditions]):
            attempt: _Wording | None = wording
            for step in (*steps, self._with_exceptions):
                if attempt := attempt and self._edited(attempt, step):
                    yield attempt
        plain = leader and self._read(wording.text[leader.start : leader.core_end])
        if plain and (relation := self._edited(plain, self._with_exceptions)):
            yield relation

    def _read(self, text: str) -> _Wording | None:
        """With what follows it in the comment, which could otherwise run into it."""
        body = undecorated(text) + self._comment.body[self._claim.end : self._phrase.end]
        try:
            claim = read_claim(body, 0, len(body), self._names)
            if claim is None or claim.end != len(text):
                return None
            self._projection(claim.mentioned)
        except (UnreadableError, UnboundError):
            return None
        return _Wording(text, claim)

    def _edited(self, wording: _Wording, step: Callable[[_Wording], Iterable[Edit]]) -> _Wording | None:
        return self._read(applied(wording.text, step(wording)))

    def _cases(self, claim: Claim) -> list[Case]:
        return list(cases(claim.mentioned, self._projection))

    def _is_exact(self, wording: _Wording) -> bool:
        """Whether each type that a condition brings in is taken wherever the condition holds."""
        claim = wording.claim
        return all(
            types_in(*term.items) <= case.taken
            for case in self._cases(claim)
            for term in claim.holding(case.context)
            if term.condition and not term.condition.only
        )

    def _is_worth_stating(self, leader: str) -> bool:
        """Whether the parameter has the leader's type at all, and is never barred by it."""
        found = list(cases([leader], self._projection))
        return any(case.context[leader] in case.taken for case in found) and all(case.taken for case in found)

    def _declared(self, name: str) -> str:
        """Comments often refer to `input` where the parameter has been renamed."""
        declared, tensors = parameters_in(self._comment), self._support.subject(name)
        same = (each for each in declared if each != self._phrase.parameter and self._support.tensors(each) == tensors)
        return name if name in declared else next(same, name)

    def _with_declared_names(self, wording: _Wording) -> Iterator[Edit]:
        for word in _NAME.finditer(wording.text):
            if word[0] in wording.claim.mentioned:
                yield Edit(*word.span(), self._declared(word[0]))

    def _with_right_lists(self, wording: _Wording) -> Iterator[Edit]:
        text, claim = wording.text, wording.claim
        if not claim.references:
            yield Edit(0, len(text), corrected_list(claim, text, self._wanted, self._names))
            return
        for term in claim.terms:
            if kept := types_in(*term.items) & self._wanted:
                yield Edit(term.start, term.core_end, corrected_items(term.items, text, kept, self._names))

    def _with_right_conditions(self, wording: _Wording) -> Iterator[Edit]:
        found = self._cases(wording.claim)
        for term in wording.claim.terms:
            if not (condition := term.condition) or len(condition.subjects) > 1 or condition.negated:
                continue
            named, holds, needed = types_in(*condition.items), set(), set()
            for case in found:
                dtype, types = case.context[condition.subjects[0]], term.types(case.context)
                holds |= {dtype} if types & case.taken else set()
                needed |= {dtype} if types & uncovered(wording.claim, case) else set()
            has = {case.context[condition.subjects[0]] for case in found}
            right = ((named & holds) | needed or holds) if (named & has) - holds else named | needed
            if right and right != named:
                text = corrected_items(condition.items, wording.text, frozenset(filter(None, right)), self._names)
                yield Edit(condition.items[0].start, condition.items[-1].end, text)

    def _with_exceptions(self, wording: _Wording) -> Iterator[Edit]:
        """Adds ", S32 when @p src is QASYMM8" for what is left over."""
        claim = wording.claim
        if not claim.references or len(set(map(self._support.subject, claim.mentioned))) > 1:
            return
        leader, found = claim.references[0], self._cases(claim)
        left: dict[str, tuple[frozenset[str], bool]] = {}
        for case in found:
            if dtype := case.context[leader]:
                left[dtype] = (missing := uncovered(claim, case)), case.taken != missing
        is_plain = not any(term.is_conditional for term in claim.terms)
        if text := exception_clauses(left, f"{self._mention} {leader}", self._names.spelled, is_plain):
            yield Edit(claim.end, claim.end, text)

    def _as_list(self) -> str:
        text = self._names.spelled(self._wanted)
        if not self._claim.references:
            return text
        name = self._claim.references[0]
        leader, found = f"{self._mention} {self._declared(name)}", list(cases([name], self._projection))
        if self._phrase.shared:
            return f"{text} (the rest as for {leader})"
        if all(case.taken for case in found):
            return text
        is_linked = all(case.taken <= {case.context[name]} for case in found)
        return text + f" (matching {leader})" * is_linked + f", for other types of {leader} this must be absent"
