"""Spells a matrix's names and texts in C and C++, where a name may be a keyword or macro, and a text end a comment."""

import re
from collections.abc import Hashable, Iterable

from opmatrix.matrix.model import Operator

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const consteval constexpr constinit const_cast continue contract_assert co_await co_return co_yield
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if
    inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public
    register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq
    int32_t int64_t size_t uint16_t uint32_t uint64_t
"""
# The lower-case macros of C libraries, compilers and windows.h. Upper-case names get a prefix, so they need no list.
_MACROS = """
    alloca assert assert_perror complex errno far i386 interface linux major math_errhandling max min minor mips near
    offsetof pascal sched_priority setjmp sigsetjmp small sparc stderr stdin stdout strdupa strndupa sun unix
"""
_MACRO_FAMILIES = re.compile(r"(hto[bl]e\d+|[bl]e\d+toh|(va|pthread|sa|si|sigev)_\w*[^_]|st_[acm]time)")
_RESERVED = frozenset((_KEYWORDS + _MACROS).split())


class Names:
    """Gives each thing in one scope its own name: the wanted one, with `_` added until it is free.

    A name that starts with `prefix` may be one of the header's own, which end in no `_`.
    """

    def __init__(self, taken: Iterable[str] = (), prefix: str = "") -> None:
        self._taken, self._prefix = set(taken), prefix
        self._given: dict[Hashable, str] = {}

    def __call__(self, wanted: str, thing: Hashable = None) -> str:
        key = (wanted, thing)
        if key not in self._given:
            name = wanted + "_" * bool(self._prefix and wanted.startswith(f"{self._prefix}_"))
            while name in self._taken or name in _RESERVED or _MACRO_FAMILIES.fullmatch(name):
                name += "_"
            self._taken.add(name)
            self._given[key] = name
        return self._given[key]


def member_names(operator: Operator, prefix: str) -> Names:
    """What a caller sees of each operand and attribute, in either language."""
    names = Names(("failures", "supported", "warnings"), prefix)
    for name in (*operator.columns, *operator.attrs):
        names(name)
    return names


def is_namespace(text: str) -> bool:
    return all(re.fullmatch(r"[A-Za-z]\w*", part, re.ASCII) and Names()(part) == part for part in text.split("::"))


def string_literal(text: str) -> str:
    """`?` is escaped because of trigraphs, and `$` and anything but printable ASCII is written as its UTF-8 bytes."""
    escaped = re.sub(r'[\\"?]', r"\\\g<0>", text)
    spelled = (chr(byte) if 32 <= byte < 127 and chr(byte) != "$" else f"\\{byte:03o}" for byte in escaped.encode())
    return f'"{"".join(spelled)}"'


def comment_text(text: str) -> str:
    """One line that neither ends a comment, nor opens one, nor is a doxygen command or markup."""
    printable = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return re.sub(r"[\\@<>&#$%]", r"\\\g<0>", re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", printable))
