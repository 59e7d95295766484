"""Gathers what the comments say of each class or function."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from opmatrix.generate.doxygen.comments import Comment, read_comments
from opmatrix.generate.doxygen.layouts import ALL, layout_lists_in
from opmatrix.generate.doxygen.phrases import NOTE, Phrase, parameters_in, phrases_in
from opmatrix.generate.doxygen.tables import DocTable, tables_in
from opmatrix.generate.doxygen.type_names import TypeNames
from opmatrix.matrix.dtypes import KNOWN_TYPES, STANDARD_TYPES

# The other known types have names, such as "string", that are common in prose.
NAMES = TypeNames({name: each for name, each in KNOWN_TYPES.items() if each.bits}, STANDARD_TYPES)
_OPTIONAL = re.compile(r"\boptional\b|\b(?:can|may)\s++be\s++(?:null|nullptr)\b", re.IGNORECASE)


@dataclass(slots=True)
class Documented:
    """`directions` has each parameter in order, with all that its comments say of it: `in`, `out` or `in,out`."""

    owner: str
    place: str
    directions: dict[str, set[str]] = field(default_factory=dict)
    phrases: dict[str, Phrase] = field(default_factory=dict)
    optional: set[str] = field(default_factory=set)
    tables: list[tuple[str, DocTable]] = field(default_factory=list)
    layouts: dict[str, None] = field(default_factory=dict)


def read_documented(sources: Iterable[tuple[str, str]], skipped: list[str]) -> list[Documented]:
    """Takes each file's name and text. What cannot be used is added to `skipped`."""
    found: dict[str, Documented] = {}
    for file, text in sources:
        for comment in read_comments(text):
            tables = [table for table in tables_in(comment, NAMES) if not table.exempt]
            phrases = [] if comment.exempt else list(phrases_in(comment, NAMES))
            for table in tables:
                place = f"{file}:{table.line}"
                if table.problem or not table.owner:
                    skipped.append(f"{place}: {table.problem or 'it documents no class or function'}")
                if table.owner and table.written:
                    found.setdefault(table.owner, Documented(table.owner, place)).tables.append((place, table))
            for phrase in phrases:
                if phrase.problem or not comment.owner:
                    problem = phrase.problem or "it documents no class or function"
                    skipped.append(f"{file}:{comment.line_at(phrase.offset)}: {problem}")
            if comment.owner and not comment.exempt:
                _add(
                    found.setdefault(comment.owner, Documented(comment.owner, f"{file}:{comment.line}")),
                    comment,
                    phrases,
                )
    return [each for each in found.values() if each.tables or each.phrases]


def _add(documented: Documented, comment: Comment, phrases: list[Phrase]) -> None:
    for name, direction in parameters_in(comment).items():
        documented.directions.setdefault(name, set()).add("".join(direction.split()))
    for listed in layout_lists_in(comment):
        documented.layouts.update(dict.fromkeys(name for name in listed.names if name != ALL))
    for phrase in (each for each in phrases if each.claim):
        documented.phrases.setdefault(phrase.parameter, phrase)
        start = comment.body.rfind("param", 0, phrase.offset)
        if phrase.parameter != NOTE and _OPTIONAL.search(comment.body, start, phrase.end):
            documented.optional.add(phrase.parameter)
