"""Einstein sums, as matrix products of two operands at a time."""

import re
from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from opmatrix.compiler.builder import Builder, no_mapping
from opmatrix.compiler.lowering.elementwise import apply, cast, widened
from opmatrix.compiler.lowering.movement import counted, permute, pick
from opmatrix.compiler.lowering.reductions import matmul, reduce
from opmatrix.compiler.operation import FLOATS, Value

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")
_MOST_OPERANDS = 32


class _Term(NamedTuple):
    """A label for each axis. Those of an ellipsis are digits, which count from its end."""

    value: Value
    labels: str

    def sizes(self, labels: Sequence[str]) -> list[int]:
        return [self.value.shape[self.labels.index(each)] for each in labels]


def einsum(b: Builder, equation: str, operands: Sequence[Value]) -> Value:
    if len(operands) > _MOST_OPERANDS:
        raise no_mapping(f"an Einstein sum of more than {_MOST_OPERANDS} operands")
    given, wanted = _parsed(equation.replace(" ", ""), [each.rank for each in operands])
    sizes: dict[str, int] = {}
    for value, labels in zip(operands, given, strict=True):
        for label, size in zip(labels, value.shape, strict=True):
            if size != 1 and sizes.setdefault(label, size) != size:
                raise ValueError(f"an axis of its equation is both {sizes[label]} and {size} long")
    # What lies between products must not be rounded to a narrower float.
    values = [widened(b, each) for each in operands] if len(operands) > 2 else operands
    terms = [_distinct(b, value, labels) for value, labels in zip(values, given, strict=True)]
    while len(terms) > 1:

        def kept(pair: tuple[int, int]) -> set[str]:
            others = {*wanted}.union(*(each.labels for at, each in enumerate(terms) if at not in pair))
            return others & {*terms[pair[0]].labels, *terms[pair[1]].labels}

        pair = min(combinations(range(len(terms)), 2), key=lambda pair: prod(sizes[each] for each in kept(pair)))
        product = _product(b, terms[pair[0]], terms[pair[1]], kept(pair))
        terms[pair[0]] = product
        del terms[pair[1]]
    dst = _arranged(b, _summed(b, terms[0], {*wanted}), *([each] for each in wanted if each in sizes))
    return cast(b, dst, operands[0].dtype).viewed([sizes.get(each, 1) for each in wanted])


def _parsed(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    left, arrow, right = equation.partition("->")

    def spelled(term: str, rank: int, of_ellipsis: int | None = None) -> str:
        if not (found := _TERM.fullmatch(term)):
            raise ValueError(f"its equation is {equation[:200]!r}")
        count = rank - len(found[1] + found[3]) if of_ellipsis is None else of_ellipsis
        return found[1] + "".join(map(str, range(count)[::-1] if found[2] else ())) + found[3]

    terms = left.split(",")
    given = list(map(spelled, terms, ranks))
    if len(terms) != len(ranks) or list(map(len, given)) != list(ranks):
        raise ValueError(f"its equation {equation[:200]!r} does not fit operands of the ranks {list(ranks)}")
    every = "".join(given)
    once = "".join(sorted(each for each in every if each.isalpha() and every.count(each) == 1))
    wanted = spelled(right if arrow else "..." + once, 0, len({*filter(str.isdigit, every)}))
    if len({*wanted}) < len(wanted) or not {*wanted} <= {*every}:
        raise ValueError(f"the result of its equation {equation[:200]!r} repeats an axis, or has one of its own")
    return given, wanted


def _distinct(b: Builder, value: Value, labels: str) -> _Term:
    """Without axes of 1, which then broadcast, and with the diagonal of any two that have one label."""
    labels = "".join(label for label, size in zip(labels, value.shape, strict=True) if size != 1)
    value = value.viewed([size for size in value.shape if size != 1])
    while repeated := next((each for each in labels if labels.count(each) > 1), ""):
        pair = [labels.index(repeated), labels.rindex(repeated)]
        rest = [axis for axis in range(value.rank) if axis not in pair]
        size, flat = value.shape[pair[0]], permute(b, value, rest + pair)
        value = pick(b, flat.viewed((*flat.shape[:-2], size * size)), counted(b, size) * (size + 1), len(rest))
        labels = "".join(labels[axis] for axis in rest) + repeated
    return _Term(value, labels)


def _summed(b: Builder, term: _Term, kept: set[str]) -> _Term:
    axes = [axis for axis, label in enumerate(term.labels) if label not in kept]
    dst = reduce(b, "sum", term.value, axes, False, **({} if term.value.dtype in FLOATS else {"overflow": "wrap"}))
    return _Term(dst, "".join(each for each in term.labels if each in kept))


def _arranged(b: Builder, term: _Term, *groups: Sequence[str]) -> Value:
    """With an axis for each group of labels."""
    perm = [term.labels.index(label) for group in groups for label in group]
    value = term.value if perm == sorted(perm) else permute(b, term.value, perm)
    return value.viewed([prod(term.sizes(group)) for group in groups])


def _product(b: Builder, left: _Term, right: _Term, kept: set[str]) -> _Term:
    left, right = _summed(b, left, kept | {*right.labels}), _summed(b, right, kept | {*left.labels})
    shared = [each for each in left.labels if each in right.labels]
    batches, inner = [each for each in shared if each in kept], [each for each in shared if each not in kept]
    rows, columns = ([each for each in term.labels if each not in shared] for term in (left, right))
    first, is_turned = _arranged(b, left, batches, rows, inner), right.labels[-1:] in inner
    if first.dtype in FLOATS and inner:
        second = _arranged(b, right, batches, *((columns, inner) if is_turned else (inner, columns)))
        dst = matmul(b, first, second if batches else second.viewed(second.shape[1:]), transpose1=is_turned)
    else:
        terms = apply(
            b, "mul", _arranged(b, left, batches, rows, [], inner), _arranged(b, right, batches, [], columns, inner)
        )
        dst = reduce(b, "sum", terms, [3], False, overflow="wrap") if inner else terms
    return _Term(dst.viewed(left.sizes(batches + rows) + right.sizes(columns)), "".join(batches + rows + columns))
