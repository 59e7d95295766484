"""Reads JSON as people really send it."""

import json
import re
from array import array
from itertools import accumulate
from typing import Any, TypeVar

import msgspec

from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError

MAX_DEPTH = 64

_Struct = TypeVar("_Struct", bound=msgspec.Struct)
_decode = msgspec.json.Decoder().decode
# Opening brackets become +1 and closing ones -1; quotes stay, and the rest goes.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
_QUOTED = re.compile(rb'"[^"]*"?')


def decode_json(text: bytes, field: str = "", max_depth: int = MAX_DEPTH) -> Any:
    """Raises ConfigError, naming `field`."""
    if text.count(b"[") + text.count(b"{") > max_depth and (depth := _depth(text)) > max_depth:
        raise ConfigError(field, f"the JSON nests {depth} deep, and the limit is {max_depth} (--max-json-depth)")
    try:
        try:
            return _decode(text)
        except msgspec.DecodeError:
            # The slower reader takes a byte order mark and a bare NaN, and gives the line of a real mistake.
            value = json.loads(text)
            msgspec.json.encode(value)  # Refuses half a surrogate pair, which no answer could quote.
            return value
    except (ValueError, RecursionError) as error:
        raise ConfigError(field, f"not valid JSON: {error}" if text.strip() else "expected JSON, got nothing") from None


def _depth(text: bytes) -> int:
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    steps = _QUOTED.sub(b"", text.translate(_STEPS, _NOT_STRUCTURE).replace(b'""', b""))
    return max(accumulate(array("b", steps)), default=0)


def as_struct(value: object, struct: type[_Struct], field: str = "") -> _Struct:
    """Decoded JSON as a struct. Raises ConfigError, naming the place under `field`."""
    try:
        return msgspec.convert(value, struct)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        place = field + place.rstrip("`")
        if found := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", problem, re.DOTALL):
            at_top, name = place == field, found[2][:80]
            known = struct.__struct_fields__
            problem = (
                "missing" if "missing" in found[1] else unknown("field", name, known) if at_top else "unknown field"
            )
            place += f".{name}"
        raise ConfigError(place.lstrip("."), problem[0].lower() + problem[1:]) from None
