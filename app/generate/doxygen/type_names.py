"""The ways in which comments spell a data type or a group of them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType

_C_NAMES = {"F16": "half", "F32": "float"}
_FP_NAMES = {"F16": "FP16", "F32": "FP32"}
_GROUP = re.compile(
    r"(?:(?:all[ \t]+)?(?:(?P<bits>\d{1,2})-bit[ \t]+)?"
    r"(?P<kind>(?:non-)?quanti[sz]ed(?:[ \t]+a?symmetric)?|a?symmetric[ \t]+quanti[sz]ed|floating[- ]point)|all)"
    r"(?:[ \t]+(?:data[ \t]+)?types)?(?![\w-])",
    re.IGNORECASE,
)
_KIND = re.compile(r"(?:float(?:ing[- ]point|s)?|integers?)(?![\w-])", re.IGNORECASE)
_EXCEPT = re.compile(r"[ \t]++except[ \t]++")
_AND = re.compile(r"[ \t]*+[/,][ \t]*+|[ \t]++and[ \t]++")
_WORD = re.compile(r"\w+")
# With more than this many, the types that are left say it better.
_MOST_EXCEPTED = 4


@dataclass(frozen=True, slots=True)
class Item:
    """One name in a list. A `clipped` one leans on the name before it, as the 32 of F16/32 does.

    A `vague` one, such as "quantized", tells which of a tensor's types a condition means, but promises none.
    A `whole` one is "All", or "All except U64/S64".
    """

    start: int
    end: int
    types: frozenset[str]
    clipped: bool = False
    vague: bool = False
    whole: bool = False


class TypeNames:
    """Standard types are read even where the matrix lacks them, so that promising one is drift."""

    def __init__(self, data_types: Mapping[str, DataType] = STANDARD_TYPES, every: Collection[str] = ()) -> None:
        self._known = {**data_types, **STANDARD_TYPES, **data_types}
        self._order = {name: index for index, name in enumerate(self._known)}
        plain = {each.storage: name for name, each in reversed(self._known.items()) if not each.is_quantized}
        plain |= {each.storage: name for name, each in STANDARD_TYPES.items() if not each.is_quantized}
        self._by_spelling = (
            {"bf16": "BFLOAT16"}
            | {spelling.lower(): name for name, spelling in (*_C_NAMES.items(), *_FP_NAMES.items())}
            | {f"{storage}{suffix}": name for storage, name in plain.items() for suffix in ("", "_t")}
            | {name.lower(): name for name in reversed(self._order)}
        )
        self.all = frozenset(every or data_types)

    def item_at(self, text: str, position: int, previous: Item | None = None) -> Item | None:
        if not (word := _WORD.match(text, position)):
            return None
        if name := self._by_spelling.get(word[0].lower()):
            return Item(position, word.end(), frozenset([name]))
        if group := _GROUP.match(text, position):
            if not group["kind"]:
                return self._all_except(text, position, group.end())
            members = self._members(group["kind"], int(group["bits"] or 0))
            return Item(position, group.end(), members, vague=not group["bits"] and word[0].lower() != "all")
        if previous and word[0].isdigit():
            letters = text[previous.start : previous.end].rstrip("0123456789")
            if name := self._by_spelling.get((letters + word[0]).lower()):
                return Item(position, word.end(), frozenset([name]), clipped=True)
        return None

    def kind_at(self, text: str, position: int) -> Item | None:
        """In a condition, "float" means any width, and "integer" is understood."""
        kind = _KIND.match(text, position)
        return kind and Item(position, kind.end(), self._members(kind[0]), vague=True)

    def named_in(self, prose: str) -> bool:
        return any(word.lower() in self._by_spelling for word in _WORD.findall(prose))

    def in_order(self, types: Collection[str]) -> tuple[str, ...]:
        return tuple(sorted(types, key=self._order.__getitem__))

    def are_kin(self, one: str, other: str) -> bool:
        first, second = self._known[one], self._known[other]
        return (first.is_float, first.is_quantized) == (second.is_float, second.is_quantized)

    def spelled(self, types: Collection[str], separator: str = "/") -> str:
        return "All" if len(types) > 1 and self.all == set(types) else separator.join(self.in_order(types))

    def spelled_as_all(self, types: frozenset[str], separator: str = "/") -> str:
        """ "All", "All except U64/S64", or nothing if that is no shorter than the list."""
        excepted = self.all - types
        if not types <= self.all or len(excepted) > min(_MOST_EXCEPTED, len(types) // 2):
            return ""
        return "All" + f" except {separator.join(self.in_order(excepted))}" * bool(excepted)

    def spelled_like(self, name: str, model: str) -> str:
        """Beside `float` F16 is `half`, beside FP32 it is FP16, and beside int8 S16 is int16."""
        for style in (_C_NAMES, _FP_NAMES):
            if model in style.values():
                return style.get(name, name)
        if model.lower() in self._by_spelling and model.upper() not in self._known and model.islower():
            spelling = self._known[name].storage + "_t" * model.endswith("_t")
            return spelling if self._by_spelling.get(spelling) == name else name
        return name

    def in_groups(self, types: frozenset[str]) -> list[str]:
        """The names, with the quantized ones by their groups where there are many."""
        groups = []
        if len(types & self._members("quantized")) > 3:
            for words, bits in (("All Quantized", 0), ("8-bit Quantized", 8), ("16-bit Quantized", 16)):
                if len(members := self._members("quantized", bits)) > 1 and members <= types:
                    types -= members
                    groups.append(words)
        return [*self.in_order(types), *groups]

    def _all_except(self, text: str, start: int, end: int) -> Item:
        types, gap = self.all, _EXCEPT.match(text, end)
        while gap and (word := _WORD.match(text, gap.end())) and (name := self._by_spelling.get(word[0].lower())):
            types, end, gap = types - {name}, word.end(), _AND.match(text, word.end())
        return Item(start, end, types, whole=True)

    def _members(self, kind: str, bits: int = 0) -> frozenset[str]:
        kind = kind.lower()

        def belongs(dtype: DataType) -> bool:
            if kind[0] in "fi":
                return dtype.is_float if kind[0] == "f" else dtype.is_plain_integer
            fits = "symmetric" not in kind or ("asymmetric" in kind) == (dtype.quantization == "asymmetric")
            return (dtype.is_quantized and fits) != kind.startswith("non")

        return frozenset(name for name in self.all if belongs(each := self._known[name]) and bits in (0, each.bits))
