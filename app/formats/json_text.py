"""Reads JSON as people really send it."""

import json
import re
from array import array
from itertools import accumulate
from typing import Any

import jiter

from opmatrix.validation.errors import ConfigError

MAX_DEPTH = 64

# Opening brackets become +1 and closing ones -1; quotes stay, and the rest goes.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
_QUOTED = re.compile(rb'"[^"]*"?')


def decode_json(text: bytes, field: str = "", max_depth: int = MAX_DEPTH) -> Any:
    """Takes a byte order mark, and the bare NaN that Python writes. Raises ConfigError, naming `field`."""
    if text.count(b"[") + text.count(b"{") > max_depth and (depth := _depth(text)) > max_depth:
        raise ConfigError(field, f"the JSON nests {depth} deep, and the limit is {max_depth} (--max-json-depth)")
    try:
        return jiter.from_json(text.decode(json.detect_encoding(text)).encode())
    except ValueError as error:
        raise ConfigError(field, f"not valid JSON: {error}" if text.strip() else "expected JSON, got nothing") from None


def _depth(text: bytes) -> int:
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    steps = _QUOTED.sub(b"", text.translate(_STEPS, _NOT_STRUCTURE).replace(b'""', b""))
    return max(accumulate(array("b", steps)), default=0)
