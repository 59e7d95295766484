"""The caller's end of a lane: shared memory and two pipes, used by one request at a time."""

import asyncio
import mmap
import os
import pickle
import socket
import time
import weakref
from contextlib import ExitStack
from typing import Any

import numpy as np

from opmatrix.api.processes import shared_file
from opmatrix.api.worker.errors import storing
from opmatrix.api.worker.wire import DOORBELL, REPLY_LENGTH, STAMP
from opmatrix.formats.arrays import Array
from opmatrix.kernels.plan import round_up
from opmatrix.runtime.errors import DeviceError

_ALIGNMENT = 128
_LEAST_CAPACITY = 1 << 18
_RECEIVE_BYTES = 1 << 16
_DOOR_RETRY_SECONDS = 0.01
# The worker's stamp comes before it.
FIRST_OFFSET = _ALIGNMENT


def aligned(size: int) -> int:
    return round_up(size, _ALIGNMENT)


class Lane:
    """Tied to no event loop, since in-process test clients start one for each request."""

    def __init__(self) -> None:
        with storing("another request"):
            self._file = shared_file(0)
        # This end of the rings, and of the replies.
        self._pipes: tuple[int, ...] = ()
        self._map(_LEAST_CAPACITY)
        self._block: Array | None = None
        self._lent: list[weakref.ref[Array]] = []
        self.used = FIRST_OFFSET
        # When a request last needed about this much memory.
        self.needed_at = time.monotonic()
        # Whether the worker may yet write here: the caller gave up on a job, or it failed with copies under way.
        self.unsettled = False

    @property
    def capacity(self) -> int:
        return len(self._memory)

    @property
    def in_sight(self) -> bool:
        """Whether any view of the last request's bytes is alive, such as an answer still being sent."""
        self._lent = [block for block in self._lent if block() is not None]
        return bool(self._lent)

    @property
    def began_at(self) -> float:
        """When the worker began the last job, or 0 if it never did."""
        stamp: float = STAMP.unpack_from(self._memory)[0]
        return stamp

    def allocate(self, size: int) -> tuple[int, Array]:
        """The offset of fresh bytes, and a view of them."""
        start = self._reserve(size)
        if self._block is None:
            self._block = np.frombuffer(self._memory, np.uint8)
            self._lent.append(weakref.ref(self._block))
        return start, self._block[start : start + size]

    def offset_of(self, array: Array) -> int | None:
        """Where a contiguous array lies in this lane, if it does."""
        for reference in self._lent:
            if (block := reference()) is not None and array.base is block:
                return int(array.ctypes.data - block.ctypes.data)
        return None

    def write(self, content: bytes | memoryview) -> int:
        start = self._reserve(len(content))
        self._memory[start : start + len(content)] = content
        return start

    def reset(self) -> None:
        if self.capacity <= max(_LEAST_CAPACITY, 2 * self.used):
            self.needed_at = time.monotonic()
        self._block, self.used = None, FIRST_OFFSET

    async def exchange(self, door: socket.socket, start: int, end: int) -> Any:
        """Has the worker perform the job written at start:end. Raises OSError if it is not there, or goes away."""
        STAMP.pack_into(self._memory, 0, 0.0)
        self.unsettled = True
        try:
            if not self._pipes:
                await self._connect(door)
            os.write(self._pipes[0], DOORBELL.pack(len(self._memory), start, end))
            reply = await _receive(self._pipes[1])
        except OSError:
            self._disconnect()
            raise
        self.unsettled = isinstance(reply, DeviceError)
        return reply

    def close(self) -> None:
        """The memory itself goes with its last view."""
        self._disconnect()
        self._file.close()

    async def _connect(self, door: socket.socket) -> None:
        with ExitStack() as far_ends:
            far_rings, rings = os.pipe()
            self._pipes = (rings,)
            far_ends.callback(os.close, far_rings)
            replies, far_replies = os.pipe()
            self._pipes = (rings, replies)
            far_ends.callback(os.close, far_replies)
            while True:
                try:
                    socket.send_fds(door, [b"\0"], [far_rings, far_replies, self._file.fileno()])
                    return
                except BlockingIOError:  # Many callers wait for a worker that is starting.
                    await asyncio.sleep(_DOOR_RETRY_SECONDS)

    def _disconnect(self) -> None:
        pipes, self._pipes = self._pipes, ()
        for descriptor in pipes:
            os.close(descriptor)

    def _reserve(self, size: int) -> int:
        start = self.used
        self.used += aligned(size)
        if self.used > len(self._memory):
            # Earlier views keep the earlier mapping, of the same pages.
            self._map(self.used + self.used // 8)
            self._block = None
        return start

    def _map(self, capacity: int) -> None:
        with storing(f"{capacity} bytes in shared memory"):
            self._file.truncate(capacity)
            self._memory = mmap.mmap(self._file.fileno(), capacity)


async def _receive(replies: int) -> Any:
    loop, frame = asyncio.get_running_loop(), bytearray()
    is_whole: asyncio.Future[bool] = loop.create_future()

    def read() -> None:
        if is_whole.done():
            return
        frame.extend(chunk := os.read(replies, _RECEIVE_BYTES))
        if not chunk or len(frame) == REPLY_LENGTH.size + REPLY_LENGTH.unpack_from(frame)[0]:
            is_whole.set_result(bool(chunk))

    loop.add_reader(replies, read)
    try:
        if not await is_whole:
            raise ConnectionResetError("it closed the connection")
    finally:
        loop.remove_reader(replies)
    return pickle.loads(frame[REPLY_LENGTH.size :])
