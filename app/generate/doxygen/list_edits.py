"""Corrects a list of types with as little change as will do."""

import re
from collections.abc import Iterable, Sequence

from opmatrix.generate.doxygen.claims import Claim, Term, types_in
from opmatrix.generate.doxygen.type_names import Item, TypeNames

_PLAIN_SEPARATOR = re.compile(r" ?[/,] ?")


def corrected_list(claim: Claim, raw: str, wanted: frozenset[str], names: TypeNames, in_table: bool = False) -> str:
    """The text of a claim without references, whose right names keep their order, spelling and notes."""
    items, separator = claim.items, ", " if in_table else "/"
    if len(items) > 1 and _PLAIN_SEPARATOR.fullmatch(last := raw[items[-2].end : items[-1].start]):
        separator = last if len(claim.terms[-1].items) > 1 or claim.terms[-2].end == items[-2].end else separator
    plain = [term for term in claim.terms if term.end == term.core_end and not term.is_conditional]
    was_whole = len(items) == 1 and items[0].whole
    is_plain = len(plain) == len(claim.terms)
    if is_plain and (was_whole or wanted == names.all) and (whole := names.spelled_as_all(wanted, separator)):
        return whole
    if is_plain and was_whole:
        return names.spelled(wanted, separator)
    missing = wanted - types_in(*items)
    # New names go where no note would cover them, and into a noted list too if that repeats the plain one.
    usual = types_in(*(item for term in plain for item in term.items))
    repeating = [term for term in claim.terms if usual and not term.is_conditional and types_in(*term.items) > usual]
    added: dict[Item | None, list[str]] = {}
    for terms in (plain, *([term] for term in repeating)):
        hosts = [item for term in terms for item in term.items if item.types & wanted]
        if in_table:
            for name in names.in_groups(missing):
                host = _host(name, hosts, names) if name in missing else next(reversed(hosts), None)
                added.setdefault(host, []).append(name)
            break
        # Of the names that follow one host, its own kind comes first.
        ordered = names.in_order(missing)
        for name in sorted(ordered, key=lambda name: not any(names.are_kin(name, each) for each in usual & wanted)):
            host = _host(name, hosts, names)
            model = host or items[0]
            added.setdefault(host, []).append(names.spelled_like(name, raw[model.start : model.end]))

    def kept(item: Item) -> tuple[int, int, str]:
        is_right = item.types <= wanted and not item.clipped and not (item.whole and added.get(item))
        spelled = [raw[item.start : item.end]] if is_right else names.in_order(item.types & wanted)
        return item.start, item.end, separator.join([*spelled, *added.get(item, [])])

    pieces = [(claim.start, claim.start, separator.join(added.get(None, [])))]
    for term in claim.terms:
        listed = _joined(raw, map(kept, term.items))
        pieces.append((term.start, term.end, listed and listed + raw[term.core_end : term.end]))
    return _joined(raw, pieces)


def corrected_items(items: Sequence[Item], raw: str, wanted: frozenset[str], names: TypeNames) -> str:
    """The same for a bare run of names, such as those of a condition."""
    term = Term(items[0].start, items[-1].end, items[-1].end, tuple(items))
    return corrected_list(Claim((term,)), raw, wanted, names)


def _host(name: str, items: list[Item], names: TypeNames) -> Item | None:
    """The name to follow: a namesake, as QASYMM8 is of QASYMM8_SIGNED, or a lesser one of its kind, or the last."""
    namesakes = [item for item in items if item.types == {name.partition("_")[0]}]
    kin = [item for item in items if all(names.are_kin(name, other) for other in item.types)]
    lesser = [item for item in kin if names.in_order({name, *item.types})[-1] == name]
    return next(reversed(namesakes or lesser or kin or items), None)


def _joined(raw: str, pieces: Iterable[tuple[int, int, str]]) -> str:
    """The new texts of consecutive spans, each after the separator that stood before it. Empty ones drop out."""
    parts: list[str] = []
    previous_end = 0
    for start, end, text in pieces:
        if text:
            parts += [raw[previous_end:start] or ", ", text] if parts else [text]
        previous_end = end
    return "".join(parts)
