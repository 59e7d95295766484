"""The ways in which comments spell a data type or a group of them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType

_SHORT_NAMES = {"fp16": "F16", "fp32": "F32", "bf16": "BFLOAT16", "half": "F16", "float": "F32"}
_GROUP = re.compile(
    r"(?:(?:all[ \t]+)?(?:(?P<bits>\d{1,2})-bit[ \t]+)?(?P<kind>(?:non-)?quantized|floating[- ]point)|all)"
    r"(?:[ \t]+(?:data[ \t]+)?types)?(?![\w-])",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Item:
    """One name in a list. A `clipped` one leans on the name before it, as the 32 of F16/32 does.

    A `vague` one, such as "quantized", tells which of a tensor's types a condition means, but promises none.
    """

    start: int
    end: int
    types: frozenset[str]
    clipped: bool = False
    vague: bool = False


class TypeNames:
    """Standard types are read even where the matrix lacks them, so that promising one is drift."""

    def __init__(self, data_types: Mapping[str, DataType] = STANDARD_TYPES) -> None:
        self._data_types = data_types
        self._order = {name: index for index, name in enumerate({**data_types, **STANDARD_TYPES})}
        plain = {dtype.storage: name for name, dtype in STANDARD_TYPES.items() if not dtype.is_quantized}
        self._by_spelling = _SHORT_NAMES | plain | {name.lower(): name for name in reversed(self._order)}
        self.all = frozenset(data_types)

    def item_at(self, text: str, position: int, previous: Item | None = None) -> Item | None:
        if not (word := _WORD.match(text, position)):
            return None
        if name := self._by_spelling.get(word[0].lower()):
            return Item(position, word.end(), frozenset([name]))
        if group := _GROUP.match(text, position):
            members = self._members(group["kind"] or "", int(group["bits"] or 0))
            return Item(position, group.end(), members, vague=not group["bits"] and word[0].lower() != "all")
        if previous and word[0].isdigit():
            letters = text[previous.start : previous.end].rstrip("0123456789")
            if name := self._by_spelling.get((letters + word[0]).lower()):
                return Item(position, word.end(), frozenset([name]), clipped=True)
        return None

    def named_in(self, prose: str) -> bool:
        return any(word.lower() in self._by_spelling for word in _WORD.findall(prose))

    def in_order(self, types: Collection[str]) -> tuple[str, ...]:
        return tuple(sorted(types, key=self._order.__getitem__))

    def spelled(self, types: Collection[str], separator: str = "/") -> str:
        return "All" if len(types) > 1 and self.all == set(types) else separator.join(self.in_order(types))

    def _members(self, kind: str, bits: int) -> frozenset[str]:
        def belongs(dtype: DataType) -> bool:
            by_initial = {"": True, "q": dtype.is_quantized, "n": not dtype.is_quantized, "f": dtype.is_float}
            return by_initial[kind[:1].lower()] and bits in (0, dtype.bits)

        return frozenset(name for name, dtype in self._data_types.items() if belongs(dtype))
