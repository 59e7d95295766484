"""Where the parts of a .tflite file point at one another, so that bytes can be cut from between them."""

import struct
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import tflite

from opmatrix.matrix.dialects.tflite_tables import UNIONS, names_of

# Enough for any alignment that a file has.
ALIGNMENT = 64
_UNIONS = UNIONS | {"Details": names_of(tflite.QuantizationDetails)}
_UNIONS |= dict.fromkeys(("ArraySegments", "ArrayIndices"), names_of(tflite.SparseIndexVector))


class Cut:
    """Of the whole blocks that lie in `unused` bytes of a file, and have none that are `used`."""

    def __init__(self, content: bytearray, unused: Iterable[range], used: Iterable[range]) -> None:
        self._content, self._is_cut = content, np.zeros(len(content) // ALIGNMENT + 1, bool)
        for each in unused:
            self._is_cut[-(-each.start // ALIGNMENT) : each.stop // ALIGNMENT] = True
        for each in used:
            self._is_cut[each.start // ALIGNMENT : -(-each.stop // ALIGNMENT)] = False
        try:
            self._offsets = [*_offsets(content)] if self._is_cut.any() else []
        except KeyError:  # What is newer than the schema may be an offset, which must then stay as it is.
            self._offsets, self._is_cut[:] = [], False
        self._before = ALIGNMENT * self._is_cut.cumsum()

    def moved(self, position: int) -> int:
        return position - int(self._before[position // ALIGNMENT])

    def rest(self) -> bytes:
        for position, target, sign in self._offsets:
            struct.pack_into("<i", self._content, position, sign * (self.moved(target) - self.moved(position)))
        is_kept = (~self._is_cut).repeat(ALIGNMENT)[: len(self._content)]
        return np.frombuffer(self._content, np.uint8)[is_kept].tobytes()


def set_fields(table: Any) -> Iterator[tuple[int, int]]:
    """The slot and the position of each."""
    vtable = table.Pos - struct.unpack_from("<i", table.Bytes, table.Pos)[0]
    count = struct.unpack_from("<H", table.Bytes, vtable)[0] // 2 - 2
    offsets = struct.unpack_from(f"<{count}H", table.Bytes, vtable + 4)
    return ((slot, table.Pos + offset) for slot, offset in enumerate(offsets) if offset)


@cache
def known_fields(kind: type) -> dict[int, tuple[str, bool]]:
    """By slot: its name, and whether it is an offset. Only the generated functions that add them say so."""
    prefix, module = f"{kind.__name__}Add", vars(sys.modules[kind.__module__])
    codes = {name.removeprefix(prefix): each.__code__ for name, each in module.items() if name.startswith(prefix)}
    return {
        next(each for each in code.co_consts if isinstance(each, int)): (name, "UOffsetTFlags" in code.co_names)
        for name, code in codes.items()
    }


def _offsets(content: bytearray) -> Iterator[tuple[int, int, int]]:
    """The position, the target and the sign of each. Raises KeyError for a field or a table that the schema lacks."""

    def offset(position: int, sign: int = 1) -> tuple[int, int, int]:
        return position, position + sign * struct.unpack_from("<i", content, position)[0], sign

    yield offset(0)
    records, seen = [tflite.Model.GetRootAs(content)], set[int]()
    while records:
        record = records.pop()
        yield offset(record._tab.Pos, -1)  # Tables share their vtables, which may lie anywhere.
        for slot, position in set_fields(record._tab):
            name, is_offset = known_fields(record.__class__)[slot]
            if not is_offset:
                continue
            yield (found := offset(position))
            # Tables may share their parts too, and each is followed once.
            if (target := found[1]) in seen or hasattr(record, f"{name}AsNumpy"):
                continue
            seen.add(target)
            if name in _UNIONS:
                records.append(vars(tflite)[_UNIONS[name][getattr(record, f"{name}Type")()]]())
                records[-1].Init(content, target)
            elif length := getattr(record, f"{name}Length", None):
                yield from (offset(target + 4 + 4 * at) for at in range(length()))
                records += map(getattr(record, name), range(length()))
            elif not isinstance(part := getattr(record, name)(), bytes):
                records.append(part)
