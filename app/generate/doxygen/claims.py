"""Reads what a phrase claims: alternatives such as "Same as @p input, or S32 if @p input is QASYMM8"."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from opmatrix.generate.doxygen.type_names import Item, TypeNames


def _words(pattern: str) -> re.Pattern[str]:
    """A space in the pattern stands for any white space, so that a claim may be wrapped anywhere."""
    return re.compile(pattern.replace(" ", r"\s++"), re.IGNORECASE)


_MENTION = r"(?:[@\\][pa] )"
_REFERENCE = _words(
    rf"(?:(?:the )?same (?:as|of) {_MENTION}?|as {_MENTION}|(?:should|must) match {_MENTION})`?(\w++)`?(?: data type)?"
)
_SLASH = _words(r"\s*+[/|]\s*+")
_SEPARATOR = _words(r"\s*+[/|,]\s*+(?:(?:or|and) )?| (?:or|and) ")
_JOINER = _words(r"\s*+[/|,;&]?\s*+(?:(?:or|and|(otherwise|else)|also could be|also) )*+")
_CONDITION = _words(rf"\s*+(\()?\s*+(?:only )?(?:(?:if|when) (?:{_MENTION}?\w++ (?:type )?is )?|(for) )")
_CONDITION_END = _words(r"\s*+\)"), _words(rf" (?:{_MENTION}\w++|inputs?|types)\b"), _words("")
_EXCEPT = _words(rf",? except for {_MENTION}?\w++ of ")
_INSTEAD = _words(r" types? where \w++ should be of ")
_TYPE_WORD = _words(r"(?: type\b)?")
_PARENTHESES = re.compile(r"[ \t]*+\((?:[^()]|\([^()]{0,200}+\)){0,400}+\)")
_PROSE = re.compile(
    r"[ \t]++(?:for|if|when|with|only)\b(?:(?![ \t](?:and|or|if|when)\s)(?:[^,;.()\r\n]|\.\w)){0,400}+"
    r"(?:[ \t]and[ \t]\d++[ \t]offset)?"
)
_REST_OF_SENTENCE = re.compile(r"(?:\s*+,\s*+)?[^.\r\n]{0,400}+")
# What follows a claim may be a note, but nothing that carries the list on or takes from it.
_CARRIES_ON = re.compile(
    r"[ \t]*+[a-z/|+&<>=-]|\s*+[,;]?\s*+(?:or|and|except|but|unless|otherwise)\b|[ \t,;]*+[A-Z\d_]{2,}\b"
)


class UnreadableError(Exception):
    """Says why a phrase or a table was not understood."""


@dataclass(frozen=True, slots=True)
class Term:
    """One alternative: a list of `items` or a `reference` up to `core_end`, then its condition or notes."""

    start: int
    core_end: int
    end: int
    items: tuple[Item, ...] = ()
    reference: str = ""
    condition: tuple[Item, ...] = ()


@dataclass(frozen=True, slots=True)
class Claim:
    """`exclusive`: a conditional alternative replaces the reference ("except", "otherwise"), and is no addition."""

    terms: tuple[Term, ...]
    exclusive: bool = False

    @property
    def start(self) -> int:
        return self.terms[0].start

    @property
    def end(self) -> int:
        return self.terms[-1].end

    @property
    def references(self) -> list[str]:
        return [term.reference for term in self.terms if term.reference]

    def promised(self, types_of: Callable[[str], frozenset[str]]) -> tuple[frozenset[str], frozenset[str]]:
        """The types promised on every reading, and on some.

        They differ for "Same as @p x or S32 if @p x is QASYMM8", which leaves open whether QASYMM8 will do too.
        """
        listed = types_in(*(item for term in self.terms for item in term.items))
        diverted = types_in(*(item for term in self.terms if term.items for item in term.condition))
        shared: frozenset[str] = frozenset()
        for term in (term for term in self.terms if term.reference):
            types = types_of(term.reference)
            shared |= types & types_in(*term.condition) if term.condition else types
        surely = listed | (shared - diverted)
        return surely, surely if self.exclusive else listed | shared


def types_in(*items: Item) -> frozenset[str]:
    return frozenset().union(*(item.types for item in items))


def read_claim(text: str, position: int, end: int, names: TypeNames) -> Claim | None:
    """The claim that starts at `position`, or None if none does. Raises UnreadableError if it ends in doubt."""
    claim = _Reader(text, end, names).claim(position)
    if claim and (rest := _REST_OF_SENTENCE.match(text, claim.end, end)):
        unnoted = _PARENTHESES.sub("", rest[0])
        if _CARRIES_ON.match(unnoted) or names.named_in(unnoted):
            raise UnreadableError(f"cannot read {' '.join(rest[0].split())[:60]!r}")
    return claim


@dataclass(frozen=True, slots=True)
class _Reader:
    text: str
    end: int
    names: TypeNames

    def claim(self, position: int) -> Claim | None:
        terms: list[Term] = []
        exclusive, term = False, self._term(position)
        while term:
            terms.append(term)
            if exception := self._exception(term.end):
                exclusive, term = True, exception
            elif (joiner := self._match(_JOINER, term.end)) and (term := self._next_term(joiner)):
                exclusive |= bool(joiner[1])
        if not terms:
            return None
        last = terms[-1]
        note = self.text[last.core_end : last.end]
        if not last.condition and _PARENTHESES.fullmatch(note) and not self.names.named_in(note):
            # A closing remark is about the whole claim, so it outlives the last alternative.
            terms[-1] = replace(last, end=last.core_end)
        return Claim(tuple(terms), exclusive)

    def _match(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        return pattern.match(self.text, position, self.end)

    def _next_term(self, joiner: re.Match[str]) -> Term | None:
        """White space alone joins only single types on one line: a new line may well start with "All"."""
        term = self._term(joiner.end())
        if term and not joiner[0].strip() and (joiner[0].strip(" \t") or len(types_in(*term.items[:1])) != 1):
            return None
        return term

    def _items(self, position: int, separator: re.Pattern[str]) -> tuple[Item, ...]:
        items: list[Item] = []
        while position < self.end and (item := self.names.item_at(self.text, position, items[-1] if items else None)):
            items.append(item)
            if not (gap := self._match(separator, item.end)):
                break
            position = gap.end()
        return tuple(items)

    def _term(self, position: int) -> Term | None:
        if reference := self._match(_REFERENCE, position):
            term = Term(position, reference.end(), reference.end(), reference=reference[1])
        elif (items := self._items(position, _SLASH)) and not any(item.vague for item in items):
            term = Term(position, items[-1].end, items[-1].end, items)
        else:
            return None
        while qualified := self._with_condition(term) or self._with_note(term):
            term = qualified
        return term

    def _with_condition(self, term: Term) -> Term | None:
        if term.condition or not (opening := self._match(_CONDITION, term.end)):
            return None
        condition = self._items(opening.end(), _SEPARATOR if opening[1] else _SLASH)
        ending = _CONDITION_END[0 if opening[1] else 1 if opening[2] else 2]
        closing = self._match(ending, condition[-1].end) if condition else None
        return replace(term, end=closing.end(), condition=condition) if closing else None

    def _with_note(self, term: Term) -> Term | None:
        note = self._match(_PARENTHESES, term.end) or self._match(_PROSE, term.end)
        return replace(term, end=note.start() + len(note[0].rstrip())) if note else None

    def _exception(self, position: int) -> Term | None:
        """ACL's ", except for input of QASYMM8 type where biases should be of S32 type"."""
        if not (opening := self._match(_EXCEPT, position)) or not (condition := self._items(opening.end(), _SEPARATOR)):
            return None
        if not (instead := self._match(_INSTEAD, condition[-1].end)) or not (
            items := self._items(instead.end(), _SLASH)
        ):
            return None
        closing = self._match(_TYPE_WORD, items[-1].end)
        return Term(items[0].start, items[-1].end, closing.end() if closing else self.end, items, condition=condition)
