"""Reads kernels from the .cl files: their text with headers inlined, and the layout of their parameters."""

import re
import struct
from collections.abc import Mapping
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "cl"

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
_STRUCT = re.compile(r"typedef struct \{([^}]*)\} (\w+);")
_MEMBER = re.compile(r"(\w+) (\w+)(?:\[(\w+)\])?;")
_SCALARS = {"uint": "I", "int": "i", "float": "f", "long": "q", "ulong": "Q"}

Members = list[tuple[str, str, int | None]]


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
def _members(file: str, struct_name: str) -> Members:
    body = next(body for body, name in _STRUCT.findall(source_text(file)) if name == struct_name)
    declared = _MEMBER.findall(body)
    return [(type_, name, source_constant(file, length) if length else None) for type_, name, length in declared]


def params_type(kernel: str) -> str:
    return kernel.title().replace("_", "") + "Params"


def packed_params(file: str, kernel: str, values: Mapping[str, Any]) -> bytes:
    """The struct that ends a kernel's arguments, laid out from its declaration. Members left out are zero."""
    codes: list[str] = []
    numbers: list[float] = []
    _flatten(file, params_type(kernel), values, codes, numbers)
    # Flat native alignment is OpenCL's layout, so long as a struct that holds a ulong comes first in its parent.
    return struct.pack("".join(codes) + ("0Q" if "Q" in codes else ""), *numbers)


def _flatten(file: str, type_: str, value: Any, codes: list[str], numbers: list[float]) -> None:
    if type_ in _SCALARS:
        codes.append(_SCALARS[type_])
        numbers.append((value or 0) & 0xFFFFFFFF if type_ == "uint" else value or 0)
        return
    if type_ == "Divisor":
        value = _divisor(value or 1)
    unused = set(value or ())
    for member_type, name, length in _members(file, type_):
        unused.discard(name)
        member = value.get(name) if value else None
        for item, _ in zip_longest(member or (), range(length)) if length else ((member, 0),):
            _flatten(file, member_type, item, codes, numbers)
    assert not unused, f"{type_} has no member {unused}"


def _divisor(value: int) -> dict[str, int]:
    """Granlund and Montgomery's round-up multiplier, which is exact for dividends below 2^31."""
    shift = (value - 1).bit_length()
    return {"value": value, "magic": (((1 << shift) - value) << 32) // value + 1, "shift": shift}
