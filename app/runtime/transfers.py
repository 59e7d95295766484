"""Copies between host arrays and device buffers, by way of pinned memory where the device has memory of its own."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import chain
from mmap import PAGESIZE, mmap
from typing import Any, NamedTuple

import numpy as np

from opmatrix.formats.arrays import Array, bytes_of
from opmatrix.kernels.nvidia.launching import eventless_copy
from opmatrix.kernels.plan import ceil_div, round_up
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.opencl import cl

_STAGING_BYTES = 64 << 20
_PIECE_BYTES = 1 << 20
# Up to this much, one thread has copied it before others would wake.
_MOST_INLINE_BYTES, _SHARED_PIECE_BYTES = 4 << 20, 2 << 20
_ALIGNMENT = 256
_MOST_THREADS = 8

# Arrays, each after its offset into a stretch of a buffer.
Parts = Iterable[tuple[int, Array]]


class Transfers:
    """Enqueues copies straight from and to the arrays, which must stay as they are until `finish`."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        # pyopencl waits for a copy as soon as its event is dropped.
        self._events: list[cl.Event] = []

    @contextmanager
    def pinning(self, memory: mmap) -> Iterator[None]:
        """Meanwhile, arrays made on this memory move as fast as they can."""
        yield

    def upload(self, buffer: Any, array: Array, offset: int = 0) -> None:
        self._write(buffer, bytes_of(array), offset)

    def copy(self, buffer: Any, source: Any, size: int) -> None:
        self._events.append(cl.enqueue_copy(self._queue, buffer, source, byte_count=size))

    def download(self, array: Array, buffer: Any, offset: int = 0) -> None:
        """`array` must be contiguous; it holds the values after `finish`."""
        self._read(bytes_of(array), buffer, offset)

    def upload_parts(self, buffer: Any, start: int, size: int, parts: Parts) -> None:
        """What lies between the parts of the stretch may be overwritten."""
        for offset, array in parts:
            self.upload(buffer, array, start + offset)

    def download_parts(self, buffer: Any, start: int, size: int, parts: Parts) -> None:
        for offset, array in parts:
            self.download(array, buffer, start + offset)

    def finish(self) -> None:
        self._queue.finish()
        self._events.clear()

    def _write(self, buffer: Any, content: Array, offset: int) -> None:
        self._events.append(cl.enqueue_copy(self._queue, buffer, content, dst_offset=offset, is_blocking=False))

    def _read(self, content: Array, buffer: Any, offset: int) -> None:
        self._events.append(cl.enqueue_copy(self._queue, content, buffer, src_offset=offset, is_blocking=False))


class _Piece(NamedTuple):
    """Bytes of an array, with their `place` in the staging memory and their `offset` in a buffer."""

    array: Array
    place: int
    offset: int
    is_shared: bool


class StagedTransfers(Transfers):
    """The bus moves pinned memory faster than one thread fills it, so several threads do, piece by piece."""

    def __init__(self, queue: cl.CommandQueue, skips_events: bool = False) -> None:
        super().__init__(queue)
        self._pinned = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, _STAGING_BYTES)
        self._staging = self._mapped(self._pinned)
        self._used, self._address = 0, self._staging.ctypes.data
        self._eventless = [eventless_copy(queue.int_ptr, each) for each in (False, True) if skips_events]
        self._pinned_memories: set[int] = set()
        self._arriving_pieces: list[tuple[cl.Event, _Piece]] = []
        self._arriving_parts: list[tuple[int, Array]] = []
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))

    @contextmanager
    def pinning(self, memory: mmap) -> Iterator[None]:
        """A driver pins the memory of a buffer that it has mapped. No kernel ever sees that buffer."""
        buffer = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR, hostbuf=memory)
        mapping: Any = self._mapped(buffer).base
        self._pinned_memories.add(id(memory))
        try:
            yield
        finally:
            self._pinned_memories.remove(id(memory))
            mapping.release().wait()
            buffer.release()

    def upload(self, buffer: Any, array: Array, offset: int = 0) -> None:
        if id(array.base) in self._pinned_memories:
            self._write(buffer, array, offset)
        elif array.nbytes <= _PIECE_BYTES:
            self.upload_parts(buffer, offset, array.nbytes, [(0, array)])
        else:
            for pieces in self._in_pieces(array, offset):
                filling = [self._threads.submit(self._fill, x.place, x.array) if x.is_shared else None for x in pieces]
                for piece, filled in zip(pieces, filling, strict=True):
                    filled.result() if filled else self._fill(piece.place, piece.array)
                    self._move(buffer, piece.offset, piece.array.size, piece.place, is_upload=True)

    def download(self, array: Array, buffer: Any, offset: int = 0) -> None:
        if id(array.base) in self._pinned_memories:
            self._read(array, buffer, offset)
        elif array.nbytes <= _PIECE_BYTES:
            self.download_parts(buffer, offset, array.nbytes, [(0, array)])
        else:
            for piece in chain.from_iterable(self._in_pieces(array, offset)):
                self._read(self._staged(piece.place, piece.array), buffer, piece.offset)
                self._arriving_pieces.append((self._events[-1], piece))
                # The system maps fresh pages now, while the device works.
                piece.array[::PAGESIZE] = 0

    def upload_parts(self, buffer: Any, start: int, size: int, parts: Parts) -> None:
        place = self._claim(size)
        for offset, array in parts:
            self._fill(place + offset, array)
        self._move(buffer, start, size, place, is_upload=True)

    def download_parts(self, buffer: Any, start: int, size: int, parts: Parts) -> None:
        place = self._claim(size)
        self._move(buffer, start, size, place, is_upload=False)
        self._arriving_parts += [(place + offset, array) for offset, array in parts]

    def finish(self) -> None:
        pieces, parts, self._arriving_pieces, self._arriving_parts = self._arriving_pieces, self._arriving_parts, [], []
        copies = [self._threads.submit(self._take, event, piece) for event, piece in pieces if piece.is_shared]
        try:
            for event, piece in pieces:
                if not piece.is_shared:
                    self._take(event, piece)
            for copy in copies:
                copy.result()
        finally:
            if copies:
                wait(copies)
            self._used = 0
            super().finish()
        for place, array in parts:
            array[...] = self._staged(place, array)

    def _in_pieces(self, array: Array, offset: int) -> Iterator[list[_Piece]]:
        """As much at a time as the staging memory holds. This thread copies the first piece, or all of a few."""
        content = bytes_of(array)
        for start in range(0, content.size, _STAGING_BYTES):
            part = content[start : start + _STAGING_BYTES]
            place, is_shared = self._claim(part.size), part.size > _MOST_INLINE_BYTES
            count = min(ceil_div(part.size, _SHARED_PIECE_BYTES if is_shared else _PIECE_BYTES), _MOST_THREADS)
            size = round_up(ceil_div(part.size, count), _ALIGNMENT)
            yield [
                _Piece(part[at : at + size], place + at, offset + start + at, is_shared and at > 0)
                for at in range(0, part.size, size)
            ]

    def _take(self, event: cl.Event, piece: _Piece) -> None:
        event.wait()
        piece.array[...] = self._staged(piece.place, piece.array)

    def _staged(self, place: int, like: Array) -> Array:
        return np.ndarray(like.shape, like.dtype, self._staging, place)

    def _fill(self, place: int, array: Array) -> None:
        self._staged(place, array)[...] = array

    def _move(self, buffer: Any, offset: int, size: int, place: int, is_upload: bool) -> None:
        if self._eventless:
            if status := self._eventless[is_upload](buffer.int_ptr, offset, size, self._address + place):
                raise DeviceError(f"a copy failed with OpenCL status {status}")
        elif is_upload:
            self._write(buffer, self._staging[place : place + size], offset)
        else:
            self._read(self._staging[place : place + size], buffer, offset)

    def _mapped(self, buffer: cl.Buffer) -> Array:
        flags: Any = cl.map_flags.READ | cl.map_flags.WRITE
        mapped: Array = cl.enqueue_map_buffer(self._queue, buffer, flags, 0, (buffer.size,), np.dtype("u1"))[0]
        return mapped

    def _claim(self, size: int) -> int:
        if self._used + size > _STAGING_BYTES:
            self.finish()
        start = self._used
        self._used += round_up(size, _ALIGNMENT)
        return start
