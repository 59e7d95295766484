"""What the library answers for each combination of types, in each operator set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from opmatrix.matrix.model import Operator, Types
from opmatrix.probe.learn.clauses import LABELS, WRONG, is_supported, is_worse

_MOST_ABSENT = 4


@dataclass(frozen=True, slots=True)
class Form:
    """The columns of an operator's rows in some operator sets: its tensors, or in a dialect its type variables.

    `operands` names each column's tensors, and `allowed` its types where a format states them. A key has a type for
    each column, and None where all its tensors are absent. Outside a dialect, the one operator set is 0.
    """

    opsets: range
    operands: tuple[tuple[str, ...], ...]
    columns: tuple[str, ...]
    optional: tuple[int, ...]
    allowed: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, operator: Operator, opsets: range) -> "Form":
        signature = operator.signature
        by_column: dict[str, tuple[str, ...]] = {} if signature else {name: (name,) for name in operator.columns}
        for formal in signature.operands if signature else ():
            by_column[formal.variable] = (*by_column.get(formal.variable, ()), formal.name)
        omittable = {each.name for each in operator.operands if each.optional}
        allowed = signature.allowed if signature else {}
        # A variable of one type tells nothing, unless it is the only one.
        by_column = {name: each for name, each in by_column.items() if len(allowed.get(name, "..")) > 1} or by_column
        optional = tuple(at for at, names in enumerate(by_column.values()) if omittable.issuperset(names))
        types = tuple(allowed[name] for name in by_column if allowed)
        return cls(opsets, tuple(by_column.values()), tuple(by_column), optional, types)

    def key(self, types: Mapping[str, str | None]) -> Types:
        """From the types of tensors."""
        return tuple(next(filter(None, map(types.get, names)), None) for names in self.operands)

    def by_operand(self, key: Types) -> dict[str, str | None]:
        return {name: dtype for names, dtype in zip(self.operands, key, strict=True) for name in names}

    def narrower(self, key: Types) -> Iterator[Types]:
        """The keys that a row also stands for, as they only leave out optional tensors."""
        present = [at for at in self.optional if key[at]]
        for count in {*range(1, _MOST_ABSENT), len(present)} - {0}:
            for absent in combinations(present, count):
                yield tuple(None if at in absent else dtype for at, dtype in enumerate(key))


class RowTable:
    """Of one form. A row's label is the best that any config in it got, and holds until the next set that was tried."""

    def __init__(self, form: Form) -> None:
        self.form = form
        self.tried: dict[Types, dict[int, str]] = {}
        self.supported: dict[Types, None] = {}
        self._wider: dict[Types, list[Types]] = {}

    def note(self, key: Types, opset: int, label: str) -> bool:
        """Whether that changes the row's label."""
        label = LABELS[0] if label == WRONG else label
        before, known = self._own_label(key, opset), self.tried.setdefault(key, {})
        known[opset] = min(label, known.get(opset, label), key=LABELS.index)
        if is_supported(label) and key not in self.supported:
            self.supported[key] = None
            for narrower in self.form.narrower(key):
                self._wider.setdefault(narrower, []).append(key)
        return known[opset] != before

    def label(self, key: Types, opset: int) -> str | None:
        labels = (self._own_label(each, opset) for each in (key, *self._wider.get(key, ())))
        return min(filter(None, labels), key=LABELS.index, default=None)

    def takes(self, key: Types, opset: int) -> bool:
        return is_supported(self.label(key, opset) or "refused")

    def unsettled(self, key: Types, hints: Sequence[int]) -> int | None:
        """An operator set to try next, where the row's label changes somewhere between two that were."""
        known = self.tried.get(key, {})
        for low, high in pairwise(sorted(known)):
            if known[low] != known[high] and high - low > 1:
                near = (each for hint in hints for each in (hint, hint - 1) if low < each < high)
                return next(near, (low + high) // 2)
        return None

    def rows(self) -> dict[Types, dict[int, str]]:
        """Each row's label by operator set, but for what a wider row says as well."""
        found: dict[Types, dict[int, str]] = {}
        for key in self.tried:
            for opset in self.form.opsets:
                own = self._own_label(key, opset)
                wider = filter(None, (self._own_label(each, opset) for each in self._wider.get(key, ())))
                if own and not any(is_supported(each) or not is_worse(each, own) for each in wider):
                    found.setdefault(key, {})[opset] = own
        return found

    def _own_label(self, key: Types, opset: int) -> str | None:
        if not (known := self.tried.get(key)):
            return None
        return known.get(opset) or known[max((each for each in known if each < opset), default=min(known))]
