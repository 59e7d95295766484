"""Corrects a claim with as little change as will do."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from opmatrix.generate.doxygen.claims import Claim, types_in
from opmatrix.generate.doxygen.type_names import Item, TypeNames

_PLAIN_SEPARATOR = re.compile(r" ?[/,] ?")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def applied(text: str, edits: Iterable[Edit], offset: int = 0) -> str:
    """`text` starts at `offset` of the source that the edits were made for."""
    parts, position = [], 0
    for start, end, replacement in sorted(edits):
        parts += [text[position : start - offset], replacement]
        position = end - offset
    return "".join([*parts, text[position:]])


def corrected_list(claim: Claim, raw: str, wanted: frozenset[str], names: TypeNames, separator: str = "/") -> str:
    """The text of a claim without references, whose right names keep their order, spelling and notes."""
    items = [item for term in claim.terms for item in term.items]
    if len(items) > 1 and _PLAIN_SEPARATOR.fullmatch(last := raw[items[-2].end : items[-1].start]):
        separator = last
    plain = [term for term in claim.terms if term.end == term.core_end]
    if len(plain) == len(claim.terms) and wanted == names.all:
        return names.spelled(wanted, separator)
    # New names go where no note would cover them: after their namesake, as QASYMM8_SIGNED after QASYMM8, or last.
    hosts = [item for term in plain for item in term.items if item.types & wanted]
    added: dict[Item | None, list[str]] = {}
    for name in names.in_order(wanted - types_in(*items)):
        namesakes = (item for item in hosts if item.types == {name.partition("_")[0]})
        added.setdefault(next(namesakes, hosts[-1] if hosts else None), []).append(name)

    def kept(item: Item) -> tuple[int, int, str]:
        is_right = item.types <= wanted and not item.clipped
        spelled = [raw[item.start : item.end]] if is_right else names.in_order(item.types & wanted)
        return item.start, item.end, separator.join([*spelled, *added.get(item, [])])

    pieces = [(claim.start, claim.start, separator.join(added.get(None, [])))]
    for term in claim.terms:
        listed = _joined(raw, map(kept, term.items))
        pieces.append((term.start, term.end, listed and listed + raw[term.core_end : term.end]))
    return _joined(raw, pieces)


def corrected_condition(
    claim: Claim, wanted: frozenset[str], types_of: Callable[[str], frozenset[str]], names: TypeNames
) -> Edit | None:
    """Mends "Same as @p x, or S32 if @p x is QASYMM8" by naming more types in its condition, where that is enough."""
    if len(claim.terms) != 2 or not claim.terms[0].reference or not (condition := claim.terms[1].condition):
        return None
    leader, exception = claim.terms
    end = condition[-1].end
    extra = types_of(leader.reference) - wanted - types_in(*condition)
    widened = replace(exception, condition=(*condition, Item(end, end, extra)))
    surely, possibly = replace(claim, terms=(leader, widened)).promised(types_of)
    if not extra or not surely <= wanted <= possibly or condition[-1].clipped or len(condition[-1].types) > 1:
        return None
    return Edit(end, end, "/" + "/".join(names.in_order(extra)))


def _joined(raw: str, pieces: Iterable[tuple[int, int, str]]) -> str:
    """The new texts of consecutive spans, each after the separator that stood before it. Empty ones drop out."""
    parts: list[str] = []
    previous_end = 0
    for start, end, text in pieces:
        if text:
            parts += [raw[previous_end:start] or ", ", text] if parts else [text]
        previous_end = end
    return "".join(parts)
