"""Folds combinations of types into the few rows that a person would write. No combination is in two of them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from math import prod

from opmatrix.matrix.model import Types
from opmatrix.matrix.spec import Names

TypeSets = Mapping[str, Sequence[str]]
# For each column: its types, or the earlier column that it is the same as.
Box = list[list[str | None] | int]
# Past this many columns that may be the same as another, the rest always are.
_MOST_TIES = 4


def folded(
    combinations: Collection[Types], columns: Sequence[str], order: Sequence[str], sets: TypeSets, ties: bool = True
) -> list[dict[str, Names]]:
    """Types are listed in `order`. With `ties`, a cell may be `same`."""
    rank = {None: -1} | {name: at for at, name in enumerate(order)}
    left, rows = set(combinations), []
    for first in sorted(left, key=lambda types: (None in types, len(set(types)), [rank[each] for each in types])):
        if first in left:
            boxes = (_grown(box, left, order, step) for box in _starts(first, ties) for step in (1, -1))
            box = max(boxes, key=lambda box: prod(len(cell) for cell in box if isinstance(cell, list)))
            left.difference_update(_members(box))
            rows.append({name: _cell(cell, columns, order, sets) for name, cell in zip(columns, box, strict=True)})
    return rows


def named(types: Collection[str], order: Sequence[str], sets: TypeSets) -> list[str]:
    """The shortest way found to list them: by the sets that fit, or as a set less a few."""
    left, names = set(types), []
    for name, members in sorted(sets.items(), key=lambda each: -len(each[1])):
        if len(members) > 1 and left.issuperset(members):
            names.append(name)
            left.difference_update(members)
    spellings = [names + [each for each in order if each in left]]
    for name, members in sets.items():
        if len(spellings[0]) > 3 and set(members) > set(types):
            surplus = set(members).difference(types)
            inner = {key: each for key, each in sets.items() if surplus.issuperset(each)}
            spellings.append([name, *(f"-{each}" for each in named(surplus, order, inner))])
    return min(spellings, key=lambda each: len(each) + any(name.startswith("-") for name in each))


def _starts(types: Types, ties: bool) -> Iterator[Box]:
    """The combination alone, in each way that its equal cells can be tied, most ties first."""
    tied = [at for at, dtype in enumerate(types) if ties and dtype and types.index(dtype) < at]
    for loose in product((False, True), repeat=min(len(tied), _MOST_TIES)):
        free = {at for at, is_free in zip(tied, loose, strict=False) if is_free}
        leaders = [at for at in range(len(types)) if at not in tied or at in free]
        yield [
            [dtype] if at in leaders else max(each for each in leaders if each < at and types[each] == dtype)
            for at, dtype in enumerate(types)
        ]


def _grown(start: Box, allowed: set[Types], order: Sequence[str], step: int) -> Box:
    box = list(start)
    for at in range(len(box))[::step]:
        if box[at] != [None] and isinstance(box[at], list):
            box[at] = [each for each in order if allowed.issuperset(_members([*box[:at], [each], *box[at + 1 :]]))]
    return box


def _members(box: Box) -> Iterator[Types]:
    for chosen in product(*(cell if isinstance(cell, list) else [None] for cell in box)):
        yield tuple(chosen[cell if isinstance(cell, int) else at] for at, cell in enumerate(box))


def _cell(cell: list[str | None] | int, columns: Sequence[str], order: Sequence[str], sets: TypeSets) -> Names:
    if isinstance(cell, int):
        return f"same as {columns[cell]}" if cell else "same"
    names = named([each for each in cell if each], order, sets) or ["none"]
    return names[0] if len(names) == 1 else names
