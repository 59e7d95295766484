"""Spells a matrix's names and texts in C++, where a name may be a keyword or a macro, and a text end a comment."""

import re
from collections.abc import Hashable, Iterable

from opmatrix.matrix.model import Matrix

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const consteval constexpr constinit const_cast continue contract_assert co_await co_return co_yield
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if
    inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public
    register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq
"""
# The lower-case macros of C libraries, compilers and windows.h. Upper-case names get a prefix, so they need no list.
_MACROS = """
    alloca assert assert_perror complex errno far i386 interface linux major math_errhandling max min minor mips near
    offsetof pascal sched_priority setjmp sigsetjmp small sparc stderr stdin stdout strdupa strndupa sun unix
"""
_MACRO_FAMILIES = re.compile(r"(hto[bl]e\d+|[bl]e\d+toh|(va|pthread|sa|si|sigev)_\w*[^_]|st_[acm]time)")
_RESERVED = frozenset((_KEYWORDS + _MACROS).split())


class Names:
    """Gives each thing in one scope its own name: the wanted one, with `_` added until it is free."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._given: dict[Hashable, str] = {}

    def __call__(self, wanted: str, thing: Hashable = None) -> str:
        key = (wanted, thing)
        if key not in self._given:
            name = wanted
            while name in self._taken or name in _RESERVED or _MACRO_FAMILIES.fullmatch(name):
                name += "_"
            self._taken.add(name)
            self._given[key] = name
        return self._given[key]


class HeaderNames:
    """The names that a whole header shares. Enumerators start with `k`, which no macro does."""

    def __init__(self, matrix: Matrix) -> None:
        attributes = (attribute for operator in matrix.operators.values() for attribute in operator.attrs.values())
        choices = dict.fromkeys(choice for attribute in attributes for choice in attribute.choices)
        enumerator, title = Names(), Names()
        self.data_types = {name: f"k{name}" for name in matrix.data_types}
        self.choices = {choice: enumerator(f"k{_camel_case(choice)}", choice) for choice in choices}
        self.titles = {name: title(_camel_case(name), name) for name in matrix.operators}

    def data_type(self, name: str | None) -> str:
        return f"DataType::{self.data_types[name] if name else 'kNone'}"

    def choice(self, name: str) -> str:
        return f"Choice::{self.choices[name]}"


def _camel_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[_.-]", name))


def is_namespace(text: str) -> bool:
    return all(re.fullmatch(r"[A-Za-z]\w*", part, re.ASCII) and Names()(part) == part for part in text.split("::"))


def string_literal(text: str) -> str:
    """`?` is escaped because of trigraphs, and anything but printable ASCII is written as its UTF-8 bytes."""
    escaped = re.sub(r'[\\"?]', r"\\\g<0>", text)
    return '"' + "".join(chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in escaped.encode()) + '"'


def comment_text(text: str) -> str:
    """One line that neither ends a comment, nor opens one, nor is a doxygen command or markup."""
    printable = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return re.sub(r"[\\@<>&#$%]", r"\\\g<0>", re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", printable))
