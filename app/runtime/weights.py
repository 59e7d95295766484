"""A model's constants on the device, packed as kernels read them. Each is there once, however many shapes use it."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from opmatrix.formats.arrays import Array, bytes_of
from opmatrix.kernels.fixed_params import FixedParams
from opmatrix.kernels.plan import Program
from opmatrix.runtime.arena import aligned_size
from opmatrix.runtime.connection import Connection
from opmatrix.runtime.launches import BoundKernel, enqueue
from opmatrix.runtime.layout import Layout
from opmatrix.runtime.opencl import BuiltProgram
from opmatrix.runtime.walk import Constant, Key, KeyedLaunch

# Other threads get the device between two pieces.
_PIECE_BYTES = 16 << 20
_MOST_BLOCK_BYTES = 1 << 30
_TURNED_COLUMNS, _LEAST_TURNED_VALUES = 16, 4096


class Held:
    """A constant's buffer, which lives as long as any executable refers to this."""

    __slots__ = ("__weakref__", "buffer", "size")

    def __init__(self, buffer: Any, size: int) -> None:
        self.buffer, self.size = buffer, size


class Weights:
    """Where launches are chained, the first graph's constants lie in one `block`, since a chain takes few buffers."""

    def __init__(self, connection: Connection, has_block: bool = False) -> None:
        self._connection, self._placing = connection, threading.Lock()
        self._held: WeakValueDictionary[bytes, Held] = WeakValueDictionary()
        self._offsets: dict[bytes, int] | None = None if has_block else {}
        self._in_block: list[Held] = []
        self._block_bytes = 0
        self.block: Any = None
        # Constants too, which programs hold in their code.
        self.fixed_params: FixedParams = {}

    @property
    def device_bytes(self) -> int:
        held = (each() for each in self._held.valuerefs())
        apart = sum(each.size for each in held if each) - sum(each.size for each in self._in_block)
        return apart + (self._block_bytes if self.block else 0)

    def offsets(self, constants: Iterable[Constant]) -> Mapping[bytes, int]:
        """Where each identity lies in the block. The first call decides."""
        if self._offsets is None:
            offsets, room = {}, min(_MOST_BLOCK_BYTES, self._connection.device.info.largest_buffer_bytes // 2)
            for each in sorted(set(constants), key=lambda each: (each.size, each.identity)):
                if self._block_bytes + aligned_size(each.size) <= room:
                    offsets[each.identity] = self._block_bytes
                    self._block_bytes += aligned_size(each.size)
            self._offsets = offsets
        return self._offsets

    def bytes_lacking(self, layout: Layout) -> int:
        lacking = {layout.constants[key] for key in layout.shared}
        apart = sum(x.size for x in lacking if x.identity not in self._held and x.identity not in (self._offsets or ()))
        return apart + (0 if self.block else self._block_bytes)

    def place(
        self, layout: Layout, arrays: Mapping[str, Array], programs: Mapping[Program, BuiltProgram]
    ) -> dict[Key, Held]:
        """Uploads and packs what the layout needs and the device lacks."""
        with self._placing:
            found = {key: held for key, each in layout.constants.items() if (held := self._held.get(each.identity))}
            # Equal constants are made once.
            making = {layout.constants[key].identity: key for key in layout.shared if key not in found}
            if making:
                made = self._made(layout, set(making.values()), found, arrays, programs)
                for identity, key in making.items():
                    self._held[identity] = made[key]
                    self._in_block += [made[key]] * (identity in (self._offsets or ()))
            return {key: self._held[layout.constants[key].identity] for key in layout.shared}

    def place_unpacked(self, layout: Layout, arrays: Mapping[str, Array]) -> dict[Key, Held]:
        """Those that no kernel has to make, and so can be there before any is built."""
        packed = {key for each in layout.setup for key in each.writes}
        return self.place(replace(layout, shared=[key for key in layout.shared if key not in packed]), arrays, {})

    def _made(
        self,
        layout: Layout,
        kept: set[Key],
        found: Mapping[Key, Held],
        arrays: Mapping[str, Array],
        programs: Mapping[Program, BuiltProgram],
    ) -> dict[Key, Held]:
        """What is only a step on the way is dropped after its last reader, so that few are there at once."""
        wanted, launches, last_use = set(kept), list[KeyedLaunch](), dict[Key, KeyedLaunch]()
        for each in reversed(layout.setup):
            if not wanted.isdisjoint(each.writes):
                launches.append(each)
                wanted.update(key for key in each.keys if key not in found)
                last_use = dict.fromkeys(each.keys, each) | last_use
        made: dict[Key, Held] = {}

        def buffer(key: Key, is_written: bool = False) -> Any:
            if key not in made:
                if key in found and not is_written:
                    return found[key].buffer
                made[key] = self._allocated(layout.constants[key], key in kept)
                if key in layout.tables:
                    self._upload(made[key].buffer, np.frombuffer(layout.tables[key], np.uint8))
                elif isinstance(key, str) and key in arrays:
                    self._upload(made[key].buffer, arrays[key])
            return made[key].buffer

        for each in reversed(launches):
            buffers = [None if key is None else buffer(key, key in each.writes) for key in each.arguments]
            with self._connection:
                (kernel := BoundKernel(self._connection, each, programs[each.launch.program])).bind(buffers)
                enqueue([kernel])
                self._connection.transfers.finish()
            for key in {*each.keys} - kept:
                if last_use[key] is each:
                    made.pop(key, None)
        for key in kept:
            buffer(key)
        return made

    def _allocated(self, constant: Constant, is_kept: bool) -> Held:
        connection, identity, size = self._connection, constant.identity, constant.size
        with connection:
            if not is_kept or (offset := (self._offsets or {}).get(identity)) is None:
                return Held(connection.memory.allocate(size, is_resident=True), size)
            self.block = self.block or connection.memory.allocate(self._block_bytes, is_resident=True)
            return Held(connection.part_of(self.block, offset, size), size)

    def _upload(self, buffer: Any, array: Array) -> None:
        """Rearranging the values, and reading them from the disk, need not hold the device."""
        rows = array.reshape(-1) if array.flags.c_contiguous else array
        step, offset = max(_PIECE_BYTES * len(rows) // rows.nbytes, 1), 0
        for start in range(0, len(rows), step):
            piece = bytes_of(_in_order(rows[start : start + step]))
            with self._connection:
                self._connection.transfers.upload(buffer, piece, offset)
                self._connection.transfers.finish()
            offset += piece.size


def _in_order(array: Array) -> Array:
    """A copy. NumPy would transpose a matrix row by row, and miss the cache at every element."""
    if array.ndim != 2 or abs(array.strides[0]) >= abs(array.strides[1]):
        return np.array(array, order="C")
    copy = np.empty(array.shape, array.dtype)
    columns = max(_TURNED_COLUMNS, _LEAST_TURNED_VALUES // len(array))
    for at in range(0, array.shape[1], columns):
        copy[:, at : at + columns] = array[:, at : at + columns]
    return copy
