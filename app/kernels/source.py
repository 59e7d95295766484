"""Reads kernels from the .cl files: their text with headers inlined, and the layout of their parameters."""

import re
import struct
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).parent / "cl"

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
_STRUCT = re.compile(r"typedef struct \{([^}]*)\} (\w+);")
_MEMBER = re.compile(r"(\w+) (\w+)(?:\[(\w+)\])?;")
_SCALARS = {"uint": "I", "int": "i", "float": "f", "long": "q", "ulong": "Q"}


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


def packed_params(file: str, kernel: str, values: Mapping[str, Any]) -> bytes:
    """The struct that ends a kernel's arguments, laid out from its declaration. Members left out are zero."""
    layout = _layout(file, params_type(kernel))
    numbers = list(layout.blank)
    _fill(layout, values, numbers, 0)
    # Flat native alignment is OpenCL's layout, so long as a struct that holds a ulong comes first in its parent.
    return struct.pack(layout.codes + ("0Q" if "Q" in layout.codes else ""), *numbers)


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
