"""Reads what a phrase claims: alternatives such as "Same as @p input, or S32 if @p input is QASYMM8"."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from opmatrix.generate.doxygen.type_names import Item, TypeNames

# What a condition is about when it names no parameter: the operator's first input, or its first two.
INPUTS = ("@first", "@second")
MAX_TERMS = 64
# The type of each parameter that a claim mentions, or None where it is absent.
Context = Mapping[str, str | None]


def _words(pattern: str) -> re.Pattern[str]:
    """A space in the pattern stands for any white space, so that a claim may be wrapped anywhere."""
    return re.compile(pattern.replace(" ", r"\s++"), re.IGNORECASE)


_MENTION = r"(?:[@\\][pa] )"
_REFERENCE = _words(
    rf"(?:(?:the )?same (?:as|of)(?:\s*+{_MENTION}| )|as {_MENTION}|(?:should|must) match {_MENTION})"
    r"`?(\w++)`?(?: data type)?"
)
_SLASH = _words(r"\s*+[/|]\s*+")
_SEPARATOR = _words(r"\s*+[/|,]\s*+(?:(?:or|and) )?| (?:or|and) ")
_JOINER = _words(r"\s*+[/|,;&]?\s*+(?:(?:or|and|(otherwise|else)|also could be|also) )*+")
_BESIDE = _words(r"\b(?:or|also)\b")
_OTHERWISE = _words(r" otherwise(?=\s*+(?:[.;)]|\Z))")
_CONDITION = _words(
    r"\s*+(?P<bracket>\()?\s*+(?P<only>only )?(?:(?P<suffixed>for)|(?:if|when)"
    rf"(?: (?:(?P<both>both(?: inputs)? are)|(?:the )?{_MENTION}?`?(?P<subject>\w++)`?(?:'s)?"
    r" (?:tensor )?(?:(?:data )?type )?(?:is|are|==)))?) (?P<negated>not )?(?:of (?:data )?(?:type )?|an? )?"
)
_SUBJECT_AFTER = _words(rf" (?:{_MENTION}(\w++)|(input|src|weights)\b|inputs\b)")
_CLAUSE_END = _words(r"(?=\s*+(?:[.,;)]|\Z)|[\t\x20]*+[\r\n]| (?:or|and|otherwise|else)\b)")
_ASIDE = _words(r"(?:\s*+(?P<bracket>\()|\. )(?P<beside>(?:or|also) )?")
_CLOSING = _words(r"\s*+\)")
_EXCEPT = _words(rf",? except for {_MENTION}?(\w++) of ")
_INSTEAD = _words(r" types? where \w++ should be of ")
_TYPE_WORD = _words(r"(?: (?:data )?types?\b)?")
_PARENTHESES = re.compile(r"[ \t]*+\((?:[^()]|\([^()]{0,200}+\)){0,400}+\)")
_PROSE = re.compile(
    r"[ \t]++(?:for|if|when|with|only)\b(?:(?![ \t](?:and|or|if|when)\s)(?:[^,;.()\r\n]|\.\w)){0,400}+"
    r"(?:[ \t]and[ \t]\d++[ \t]offset)?"
)
_CONDITIONAL_NOTE = _words(r"[\s(]*+(?:only )?(?:if|when|for)\b")
_KIND_WORD = _words(r"\b(?:quanti[sz]ed|floating)\b")
_REST_OF_SENTENCE = re.compile(r"(?:\s*+,\s*+)?[^.\r\n]{0,400}+")
# What follows a claim may be a note, but nothing that carries the list on or takes from it.
_CARRIES_ON = re.compile(
    r"[ \t]*+[a-z/|+&<>=-]|\s*+[,;]?\s*+(?:or|and|except|but|unless|otherwise)\b|[ \t,;]*+[A-Z\d_]{2,}\b"
)


class UnreadableError(Exception):
    """Says why a phrase or a table was not understood."""


@dataclass(frozen=True, slots=True)
class Condition:
    """Each of `subjects` has one of the types. With `only`, it allows its alternative, and does not promise it."""

    subjects: tuple[str, ...]
    items: tuple[Item, ...]
    only: bool = False
    negated: bool = False

    def holds(self, context: Context) -> bool:
        types = types_in(*self.items)
        return all(context[subject] in types for subject in self.subjects) != self.negated


@dataclass(frozen=True, slots=True)
class Term:
    """One alternative: a list of `items` or a `reference` up to `core_end`, then its condition or notes.

    It holds `otherwise` where no earlier one does, or `instead` of the earlier ones, or, after "or" or "also",
    perhaps `beside` them.
    """

    start: int
    core_end: int
    end: int
    items: tuple[Item, ...] = ()
    reference: str = ""
    condition: Condition | None = None
    otherwise: bool = False
    instead: bool = False
    beside: bool = False

    @property
    def is_conditional(self) -> bool:
        return self.otherwise or self.condition is not None

    def types(self, context: Context) -> frozenset[str]:
        return frozenset(filter(None, [context[self.reference]])) if self.reference else types_in(*self.items)


@dataclass(frozen=True, slots=True)
class Claim:
    terms: tuple[Term, ...]

    @property
    def start(self) -> int:
        return self.terms[0].start

    @property
    def end(self) -> int:
        return self.terms[-1].end

    @property
    def items(self) -> list[Item]:
        return [item for term in self.terms for item in term.items]

    @property
    def references(self) -> list[str]:
        return [term.reference for term in self.terms if term.reference]

    @property
    def mentioned(self) -> list[str]:
        """The parameters that it refers to, then those that its conditions are about."""
        subjects = (name for term in self.terms if term.condition for name in term.condition.subjects)
        return list(dict.fromkeys([*self.references, *subjects]))

    def holding(self, context: Context) -> list[Term]:
        """The alternatives that apply where the mentioned parameters have these types."""
        terms: list[Term] = []
        for term in self.terms:
            if (not term.condition or term.condition.holds(context)) and not (term.otherwise and terms):
                terms = [term] if term.instead else [*terms, term]
        return terms


def types_in(*items: Item) -> frozenset[str]:
    return items[0].types if len(items) == 1 else frozenset().union(*(item.types for item in items))


def read_claim(text: str, position: int, end: int, names: TypeNames) -> Claim | None:
    """The claim that starts at `position`, or None if none does. Raises UnreadableError if it ends in doubt."""
    claim = _Reader(text, end, names).claim(position)
    if claim and (rest := _REST_OF_SENTENCE.match(text, claim.end, end)):
        unnoted = _PARENTHESES.sub("", rest[0])
        if _CARRIES_ON.match(unnoted) or names.named_in(unnoted):
            raise UnreadableError(f"cannot read {_quoted(rest[0])}")
    return claim


def _quoted(words: str) -> str:
    return repr(" ".join(words.split())[:60])


@dataclass(frozen=True, slots=True)
class _Reader:
    text: str
    end: int
    names: TypeNames

    def claim(self, position: int) -> Claim | None:
        terms: list[Term] = []
        term = self._term(position)
        while term:
            terms.append(term)
            if len(terms) > MAX_TERMS:
                raise UnreadableError(f"expected {MAX_TERMS} alternatives at most")
            term = self._exception(term.end) or self._aside(term.end) or self._next_term(terms)
        if not terms:
            return None
        last = terms[-1]
        note = self.text[last.core_end : last.end]
        if not last.condition and _PARENTHESES.fullmatch(note) and not self.names.named_in(note):
            # A closing remark is about the whole claim, so it outlives the last alternative.
            terms[-1] = replace(last, end=last.core_end)
        leader = next((term.reference for term in terms if term.reference), INPUTS[0])
        return Claim(tuple(_about(leader, term) for term in terms))

    def _match(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        return pattern.match(self.text, position, self.end)

    def _next_term(self, earlier: list[Term]) -> Term | None:
        if not (joiner := self._match(_JOINER, earlier[-1].end)) or not (term := self._term(joiner.end())):
            return None
        # White space alone joins only single types on one line: a new line may well start with "All".
        if not joiner[0].strip() and (joiner[0].strip(" \t") or len(types_in(*term.items[:1])) != 1):
            return None
        if trailing := self._match(_OTHERWISE, term.end):
            term = replace(term, end=trailing.end())
        # After a condition that is not about types, "otherwise" says nothing that can be checked.
        is_rest = bool(joiner[1] or trailing) and all(each.condition for each in earlier)
        return replace(term, otherwise=is_rest, beside=bool(_BESIDE.search(joiner[0])))

    def _aside(self, position: int) -> Term | None:
        """Types with a condition on types, in brackets or as the next sentence: "(S32 if quantized)"."""
        if not (opening := self._match(_ASIDE, position)) or not (items := self._items(opening.end(), _SLASH)):
            return None
        term = self._with_condition(Term(items[0].start, items[-1].end, items[-1].end, items))
        if term is None or any(item.vague for item in items):
            return None
        if not (closing := self._match(_CLOSING if opening["bracket"] else _CLAUSE_END, term.end)):
            return None
        return replace(term, end=closing.end(), beside=bool(opening["beside"]))

    def _items(self, position: int, separator: re.Pattern[str], of_condition: bool = False) -> tuple[Item, ...]:
        items: list[Item] = []
        while position < self.end:
            item = self.names.kind_at(self.text, position) if of_condition else None
            item = item or self.names.item_at(self.text, position, items[-1] if items else None)
            if item is None or item.end > self.end:
                break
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
        if not (items := self._condition_items(opening.end(), bool(opening["bracket"]))):
            return None
        subject, end = opening["subject"], self._after(_TYPE_WORD, items[-1].end)
        if opening["suffixed"] and (after := self._match(_SUBJECT_AFTER, end)):
            subject, end = after[1] or after[2], after.end()
        elif opening["suffixed"] and not self._match(_CLAUSE_END, end):
            return None
        if opening["bracket"]:
            if not (closing := self._match(_CLOSING, end)):
                return None
            end = closing.end()
        subjects = INPUTS if opening["both"] else (subject,) if subject and subject != "it" else ()
        return replace(
            term, end=end, condition=Condition(subjects, items, *map(bool, opening.group("only", "negated")))
        )

    def _condition_items(self, position: int, in_brackets: bool) -> tuple[Item, ...]:
        """After "or", "and" or a comma they go on, unless those types have a condition or a note of their own."""
        items = self._items(position, _SLASH, of_condition=True)
        more: tuple[Item, ...] = ()
        while items and (gap := self._match(_SEPARATOR, (more or items)[-1].end)):
            run = self._items(gap.end(), _SLASH, of_condition=True)
            if not run or len(items) + len(more) > MAX_TERMS:
                break
            if not in_brackets and any(self._match(each, run[-1].end) for each in (_PROSE, _CONDITION, _OTHERWISE)):
                break
            more += run
            # "S32 if x is U8, F32" has two alternatives, and "S32 if x is U8, S8 or F32" has one.
            if in_brackets or gap[0].strip() != ",":
                items, more = items + more, ()
        return items

    def _with_note(self, term: Term) -> Term | None:
        note = self._match(_PARENTHESES, term.end) or self._match(_PROSE, term.end)
        if note is None or self._aside(term.end):
            return None
        if _CONDITIONAL_NOTE.match(note[0]) and (self.names.named_in(note[0]) or _KIND_WORD.search(note[0])):
            raise UnreadableError(f"cannot read the condition {_quoted(note[0])}")
        return replace(term, end=note.start() + len(note[0].rstrip()))

    def _exception(self, position: int) -> Term | None:
        """ACL's ", except for input of QASYMM8 type where biases should be of S32 type"."""
        if not (opening := self._match(_EXCEPT, position)):
            return None
        types = self._items(opening.end(), _SEPARATOR, of_condition=True)
        if not types or not (instead := self._match(_INSTEAD, types[-1].end)):
            return None
        if not (items := self._items(instead.end(), _SLASH)):
            return None
        condition, core_end = Condition((opening[1],), types), items[-1].end
        return Term(items[0].start, core_end, self._after(_TYPE_WORD, core_end), items, "", condition, instead=True)

    def _after(self, pattern: re.Pattern[str], position: int) -> int:
        return match.end() if (match := self._match(pattern, position)) else position


def _about(leader: str, term: Term) -> Term:
    if term.condition and not term.condition.subjects:
        return replace(term, condition=replace(term.condition, subjects=(leader,)))
    return term
