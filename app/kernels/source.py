"""Reads kernels from the .cl files: their text with headers inlined, and the layout of their parameters."""

import re
import struct
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).parent / "cl"

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
_STRUCT = re.compile(r"typedef struct \{([^}]*)\} (\w+);")
_MEMBER = re.compile(r"(\w+) (\w+)(?:\[(\w+)\])?;")
_SCALARS = {"uint": "I", "int": "i", "float": "f", "long": "q", "ulong": "Q"}
_TYPES = {code: name for name, code in _SCALARS.items()}


class _Layout(NamedTuple):
    """A type as a flat row of scalars: their `struct` codes, their values if left out, and where members start."""

    name: str
    codes: str
    blank: tuple[float, ...]
    members: Mapping[str, tuple[int, "_Layout", bool]]


@cache
def source_text(file: str) -> str:
    """A whole program. Headers are inlined once each, so the cache key covers them and no driver needs a path."""
    seen: set[str] = set()

    def inlined(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        return _INCLUDE.sub(lambda match: inlined(match[1]), (FOLDER / name).read_text(encoding="utf-8"))

    return inlined(file)


@cache
def source_constant(file: str, name: str) -> int:
    """The number that a program defines under `name`."""
    return int(re.findall(rf"^#define {name} (\d+)$", source_text(file), re.MULTILINE)[0])


@cache
def _layout(file: str, name: str) -> _Layout:
    if name in _SCALARS:
        return _Layout(name, _SCALARS[name], (0,), {})
    body = next(body for body, found in _STRUCT.findall(source_text(file)) if found == name)
    codes, members = "", {}
    blank: tuple[float, ...] = ()
    for member_type, member, length in _MEMBER.findall(body):
        layout, count = _layout(file, member_type), source_constant(file, length) if length else 1
        members[member] = len(codes), layout, bool(length)
        codes += layout.codes * count
        blank += layout.blank * count
    return _Layout(name, codes, _divisor(1) if name == "Divisor" else blank, members)


@cache
def params_type(kernel: str) -> str:
    return kernel.title().replace("_", "") + "Params"


@cache
def is_linkable(file: str, kernel: str) -> bool:
    """Whether the kernel keeps to cl/link.h."""
    return _opening(kernel) in source_text(file)


def with_assignments(file: str, kernel: str, assignments: str) -> str:
    """The program's text, in which a linkable kernel begins by changing its parameters."""
    name = params_type(kernel)
    return source_text(file).replace(_opening(kernel), f"{name} given LINKED) {{ {name} params = given; {assignments}")


def _opening(kernel: str) -> str:
    return f"{params_type(kernel)} params LINKED) {{"


def packed_params(file: str, kernel: str, values: Mapping[str, Any]) -> bytes:
    """The struct that ends a kernel's arguments, laid out from its declaration. Members left out are zero."""
    layout = _layout(file, params_type(kernel))
    numbers = list(layout.blank)
    _fill(layout, values, numbers, 0)
    # Flat native alignment is OpenCL's layout, so long as a struct that holds a ulong comes first in its parent.
    return struct.pack(layout.codes + ("0Q" if "Q" in layout.codes else ""), *numbers)


def agreed_params(file: str, kernel: str, packed: Iterable[bytes]) -> dict[str, str]:
    """The scalars that are the same in all these structs, by their paths, as OpenCL C spells them."""
    layout = _layout(file, params_type(kernel))
    bits = struct.Struct(layout.codes.upper().replace("F", "I"))
    columns = zip(_paths(layout, ""), layout.codes, zip(*map(bits.unpack_from, packed), strict=True), strict=True)
    return {
        path: f"as_{_TYPES[code]}({found[0]}{'ul' if code in 'qQ' else 'u'})"
        for path, code, found in columns
        if len(set(found)) == 1
    }


def _paths(layout: _Layout, path: str) -> Iterator[str]:
    if not layout.members:
        yield path
    ends = [*(start for start, _, _ in layout.members.values()), len(layout.codes)][1:]
    for (name, (start, inner, is_array)), end in zip(layout.members.items(), ends, strict=True):
        for index in range((end - start) // len(inner.codes)):
            yield from _paths(inner, f"{path}.{name}" + f"[{index}]" * is_array)


def _fill(layout: _Layout, value: Any, numbers: list[float], at: int) -> None:
    if not layout.members:
        numbers[at] = value & 0xFFFFFFFF if layout.name == "uint" else value
    elif layout.name == "Divisor":
        numbers[at : at + 3] = _divisor(value)
    else:
        for name, member in value.items():
            start, inner, is_array = layout.members[name]
            if member and is_array:
                for index, item in enumerate(member):
                    if item:
                        _fill(inner, item, numbers, at + start + index * len(inner.codes))
            elif member:
                _fill(inner, member, numbers, at + start)


def _divisor(value: int) -> tuple[int, int, int]:
    """The value, with Granlund and Montgomery's round-up multiplier and shift: exact for dividends below 2^31."""
    shift = (value - 1).bit_length()
    return value, (((1 << shift) - value) << 32) // value + 1, shift
