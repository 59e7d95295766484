"""Writes the draft."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from opmatrix.generate.draft.documented import NAMES, read_documented
from opmatrix.generate.draft.naming import free_name
from opmatrix.generate.draft.operators import Drafted, drafted_operator

_HEADER = """\
# Drafted from doc comments, so it says what they promise. Measure it with `opmatrix probe --learn`, or check the rows
# against the code. Then add shapes and rules.
format: 1

operators:"""
_PLAIN = re.compile(r"(?!(?:null|true|false)\Z)[a-z_]\w*", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, slots=True)
class Draft:
    """`text` is empty if no comment was usable. `skipped` says what was left out, where it is and why."""

    text: str
    skipped: list[str]


def draft_matrix(sources: Iterable[tuple[str, str]]) -> Draft:
    """Takes each file's name and text. A class or a function becomes an operator, and a binding to it."""
    skipped: list[str] = []
    every = read_documented(sources, skipped)
    layouts = dict.fromkeys(layout for documented in every for layout in documented.layouts)
    operators, bindings, names = [_HEADER], ["bindings:", "  drafted:", "    entries:"], set[str]()
    for documented in every:
        if operator := drafted_operator(documented, skipped):
            names.add(name := free_name(documented.owner, names))
            operators += _operator(name, operator, list(documented.layouts), layouts)
            bindings.append(f"      - {_binding(documented.owner, name, operator)}")
    return Draft("\n".join([*operators, *bindings, ""]) if names else "", skipped)


def _operator(name: str, operator: Drafted, layouts: list[str], every_layout: Iterable[str]) -> Iterator[str]:
    columns = [*operator.inputs, *operator.outputs]
    yield f"  {name}:"
    yield from [f"    # {operator.guessed}"] * bool(operator.guessed)
    for side, names in (("inputs", operator.inputs), ("outputs", operator.outputs)):
        described = ", ".join(f"{each}: {{{'optional: true' * (each in operator.optional)}}}" for each in names)
        yield f"    {side}: " + (f"[{', '.join(names)}]" if operator.optional.isdisjoint(names) else f"{{{described}}}")
    # The library's other layouts of that rank are choices that a rule refuses, so that a probe tries them.
    others = [each for each in every_layout if each not in layouts and len(each) in map(len, layouts)]
    if layouts:
        yield f"    attrs: {{layout: {{one_of: [{', '.join([*layouts, *others])}]}}}}"
    yield "    types:"
    for cells in _merged(columns, operator):
        yield f"      - {{{', '.join(f'{column}: {cell}' for column, cell in zip(columns, cells, strict=True))}}}"
    if others:
        allowed = f"in {layouts}" if layouts[1:] else f"== {layouts[0]!r}"
        yield f'    rules: [{{id: documented-layouts, require: "layout {allowed}"}}]'
    yield ""


def _binding(owner: str, name: str, operator: Drafted) -> str:
    by_tensor: dict[str, list[str]] = {}
    for parameter, tensor in operator.parameters.items():
        if parameter != tensor:
            by_tensor.setdefault(tensor, []).append(_scalar(parameter))
    parameters = ", ".join(f"{tensor}: {_listed(names)}" for tensor, names in by_tensor.items())
    renamed = f", parameters: {{{parameters}}}" * bool(parameters)
    return f"{{names: {_scalar(owner)}, operators: {name}, rows: all{renamed}}}"


def _scalar(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)


def _listed(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]" if names[1:] else names[0]


def _merged(columns: list[str], operator: Drafted) -> Iterator[list[str]]:
    """With `same` where a tensor follows one that varies, and a list where rows differ in one cell."""
    leaders = [name for name in columns if len(operator.types(name)) > 1]

    def cell(row: dict[str, str | None], at: int) -> tuple[str, ...]:
        dtype = row[columns[at]]
        leader = next((name for name in columns[:at] if row[name] == dtype and name in leaders), None)
        if dtype and leader and columns[at] in leaders:
            return ("same" if leader == columns[0] else f"same as {leader}",)
        return (dtype or "none",)

    rows = [tuple(cell(row, at) for at in range(len(columns))) for row in operator.rows]
    for at in reversed(range(len(columns))):
        groups: dict[tuple[tuple[str, ...], ...], tuple[str, ...]] = {}
        for cells in rows:
            key = (*cells[:at], cells[at] if cells[at][0].islower() or " " in cells[at][0] else (), *cells[at + 1 :])
            groups[key] = tuple(dict.fromkeys([*groups.get(key, ()), *cells[at]]))
        rows = [(*key[:at], types, *key[at + 1 :]) for key, types in groups.items()]
    for cells in rows:
        yield ["All" if NAMES.all == set(types) else _listed(types) for types in cells]
