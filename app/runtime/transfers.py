"""Copies between host arrays and device buffers, by way of pinned memory where the device has memory of its own."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from mmap import mmap
from typing import Any

import numpy as np

from opmatrix.formats.arrays import Array, bytes_of
from opmatrix.kernels.plan import ceil_div, round_up
from opmatrix.runtime.opencl import cl

_STAGING_BYTES = 64 << 20
_PIECE_BYTES = 1 << 20
# Up to this much, one thread has copied it before others would wake.
_MOST_INLINE_BYTES, _LEAST_SHARED_BYTES = 4 << 20, 2 << 20
_ALIGNMENT = 256
_MOST_THREADS = 8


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

    def finish(self) -> None:
        self._queue.finish()
        self._events.clear()

    def _write(self, buffer: Any, content: Array, offset: int) -> None:
        self._events.append(cl.enqueue_copy(self._queue, buffer, content, dst_offset=offset, is_blocking=False))

    def _read(self, content: Array, buffer: Any, offset: int) -> None:
        self._events.append(cl.enqueue_copy(self._queue, content, buffer, src_offset=offset, is_blocking=False))


class StagedTransfers(Transfers):
    """The bus moves pinned memory faster than one thread fills it, so several threads do, piece by piece."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        super().__init__(queue)
        self._pinned = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, _STAGING_BYTES)
        self._staging = self._mapped(self._pinned)
        self._used = 0
        self._pinned_memories: set[int] = set()
        self._arriving: list[tuple[cl.Event, Array, Array]] = []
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
            return
        content = bytes_of(array)
        if content.size <= _LEAST_SHARED_BYTES:
            staged = self._claim(content.size)
            staged[:] = content
            self._write(buffer, staged, offset)
            return
        for start in range(0, content.size, _STAGING_BYTES):
            part = content[start : start + _STAGING_BYTES]
            staged, share = self._claim(part.size), ceil_div(part.size, _MOST_THREADS)
            share = round_up(max(share, _LEAST_SHARED_BYTES), _ALIGNMENT)
            first, *pieces = (slice(at, at + share) for at in range(0, part.size, share))
            filling = [self._threads.submit(np.copyto, staged[piece], part[piece]) for piece in pieces]
            staged[first] = part[first]
            self._write(buffer, staged[first], offset + start)
            for piece, filled in zip(pieces, filling, strict=True):
                filled.result()
                self._write(buffer, staged[piece], offset + start + piece.start)

    def download(self, array: Array, buffer: Any, offset: int = 0) -> None:
        if id(array.base) in self._pinned_memories:
            self._read(array, buffer, offset)
            return
        content = bytes_of(array)
        for start in range(0, content.size, _PIECE_BYTES):
            piece = content[start : start + _PIECE_BYTES]
            staged = self._claim(piece.size)
            self._read(staged, buffer, offset + start)
            self._arriving.append((self._events[-1], staged, piece))

    def finish(self) -> None:
        arriving, self._arriving = self._arriving, []
        try:
            is_large = len(arriving) * _PIECE_BYTES > _MOST_INLINE_BYTES
            copies = []
            for event, staged, piece in arriving:
                event.wait()
                if is_large and piece.size == _PIECE_BYTES:
                    copies.append(self._threads.submit(np.copyto, piece, staged))
                else:
                    piece[:] = staged
            for copy in copies:
                copy.result()
        finally:
            self._used = 0
            super().finish()

    def _mapped(self, buffer: cl.Buffer) -> Array:
        flags: Any = cl.map_flags.READ | cl.map_flags.WRITE
        mapped: Array = cl.enqueue_map_buffer(self._queue, buffer, flags, 0, (buffer.size,), np.dtype("u1"))[0]
        return mapped

    def _claim(self, size: int) -> Array:
        if self._used + size > _STAGING_BYTES:
            self.finish()
        start = self._used
        self._used += round_up(size, _ALIGNMENT)
        return self._staging[start : start + size]
