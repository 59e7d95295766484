"""Finds the phrases in a comment that state a parameter's types, such as "Data types supported: F16/F32"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from opmatrix.generate.doxygen.claims import Claim, UnreadableError, read_claim
from opmatrix.generate.doxygen.comments import NEWLINE, Comment
from opmatrix.generate.doxygen.type_names import TypeNames

# Stands for the parameter of a phrase that is outside every @param.
NOTE = "@note"
_TYPES, _LAYOUTS = r"data\s*+types?", r"\s++and\s++(?:data\s++)?layouts?"
LABEL = re.compile(
    rf"""\b(?:(?:{_TYPES}(?P<layouts>{_LAYOUTS})?\s++supported | supported\s++(?:{_TYPES}|types(?=:(?!:)))(?:\s++are\b)?
               | (?P<shape>shape\s++and\s++)?{_TYPES}(?=:(?!:)))\b
             \s*+(?P<colon>:)?\s*+)++""",
    re.IGNORECASE | re.VERBOSE,
)
# A sentence of its own, which "Data layouts supported: same as @p src" is not.
_BARE = re.compile(r"(?:^|[.)])\s*+(?=(same\s++as\s++[@\\]p\s++\w++)[ \t]*+(?:[.,(\r\n]|$))", re.IGNORECASE)
_PARAMETER = re.compile(r"[@\\]param\s*+(?:\[(?P<direction>[^\]\r\n]{0,16})\])?\s*+(?P<name>\w++)")
# As in doxygen, a parameter's description ends at a blank line or at the next section.
_SECTION = re.compile(
    rf"[@\\](?:t?param|returns?|retval|note|warning|attention|deprecated|see|throws?)\b|(?>{NEWLINE})[ \t]*+{NEWLINE}"
)


@dataclass(frozen=True, slots=True)
class Phrase:
    """A `bare` one has no label; a `shared` one speaks of layouts or shapes too. Without a claim, see `problem`.

    The description that it stands in stops at `end`.
    """

    offset: int
    end: int
    parameter: str
    claim: Claim | None = None
    problem: str = ""
    bare: bool = False
    shared: bool = False


def parameters_in(comment: Comment) -> dict[str, str]:
    """Each @param in order, with its direction as written: "in", "out", "in,out" or none."""
    return {each["name"]: (each["direction"] or "").lower() for each in _PARAMETER.finditer(comment.body)}


def phrases_in(comment: Comment, names: TypeNames) -> Iterator[Phrase]:
    body = comment.body
    starts = [0, *(section.start() for section in _SECTION.finditer(body))]
    for start, end in zip(starts, [*starts[1:], len(body)], strict=True):
        heading = _PARAMETER.match(body, start, end)
        parameter = heading["name"] if heading else NOTE
        labelled = False
        for label in LABEL.finditer(body, start, end):
            phrase = Phrase(label.start(), end, parameter, shared=bool(label["layouts"] or label["shape"]))
            phrase = _read(phrase, body, label.end(), names)
            # Without a colon or a type after them, the words are only prose.
            if label["colon"] or phrase.claim:
                labelled = True
                yield phrase
        if heading and not labelled and (bare := _BARE.search(body[heading.end() : end])):
            offset = heading.end() + bare.start(1)
            yield _read(Phrase(offset, end, parameter, bare=True), body, offset, names)


def _read(phrase: Phrase, body: str, start: int, names: TypeNames) -> Phrase:
    try:
        if claim := read_claim(body, start, phrase.end, names):
            return replace(phrase, claim=claim)
    except UnreadableError as error:
        return replace(phrase, problem=str(error))
    words = " ".join(body[start : min(phrase.end, start + 200)].split()[:4])
    return replace(phrase, problem=f"expected a data type, found {words!r}")
