"""The caller's end of a lane: shared memory and a socket, used by one request at a time."""

import asyncio
import mmap
import os
import pickle
import socket
import sys
import tempfile
import time
import weakref
from typing import IO, Any

import numpy as np

from opmatrix.kernels.plan import round_up
from opmatrix.runtime.arrays import Array
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.worker.polling import polls
from opmatrix.runtime.worker.wire import DOORBELL, REPLY_LENGTH, STAMP

_ALIGNMENT = 128
_LEAST_CAPACITY = 1 << 18
_RECEIVE_BYTES = 1 << 12
# The worker's stamp comes before it.
FIRST_OFFSET = _ALIGNMENT


def aligned(size: int) -> int:
    return round_up(size, _ALIGNMENT)


def _anonymous_file() -> IO[bytes]:
    # A memfd needs no /dev/shm, which is 64 MB in a container, and leaves nothing behind after a crash.
    if sys.platform == "linux":
        return open(os.memfd_create("opmatrix-lane"), "r+b", buffering=0)
    return tempfile.TemporaryFile()


class Lane:
    """Tied to no event loop, since in-process test clients start one for each request."""

    def __init__(self) -> None:
        self._file = _anonymous_file()
        self._socket: socket.socket | None = None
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

    async def exchange(self, address: str, start: int, end: int, poll_seconds: float) -> Any:
        """Has the worker perform the job written at start:end. Raises OSError if it is not there, or goes away."""
        STAMP.pack_into(self._memory, 0, 0.0)
        ring = DOORBELL.pack(len(self._memory), start, end)
        self.unsettled = True
        try:
            if self._socket is None:
                self._socket = socket.socket(socket.AF_UNIX)
                self._socket.setblocking(False)
                self._socket.connect(address)
                socket.send_fds(self._socket, [ring], [self._file.fileno()])
            else:
                self._socket.send(ring)
            reply = await _receive(self._socket, poll_seconds)
        except OSError:
            self._disconnect()
            raise
        self.unsettled = isinstance(reply, DeviceError)
        return reply

    def close(self) -> None:
        """The memory itself goes with its last view."""
        self._disconnect()
        self._file.close()

    def _disconnect(self) -> None:
        if self._socket is not None:
            self._socket.close()
        self._socket = None

    def _reserve(self, size: int) -> int:
        start = self.used
        self.used += aligned(size)
        if self.used > len(self._memory):
            # Earlier views keep the earlier mapping, of the same pages.
            self._map(self.used + self.used // 8)
            self._block = None
        return start

    def _map(self, capacity: int) -> None:
        self._file.truncate(capacity)
        self._memory = mmap.mmap(self._file.fileno(), capacity)


async def _receive(connection: socket.socket, poll_seconds: float) -> Any:
    frame = b""
    for _ in polls(poll_seconds):
        try:
            frame = connection.recv(_RECEIVE_BYTES)
            break
        except BlockingIOError:
            await asyncio.sleep(0)  # Other clients are served meanwhile.
    while len(frame) < REPLY_LENGTH.size or len(frame) < REPLY_LENGTH.size + REPLY_LENGTH.unpack_from(frame)[0]:
        chunk = await asyncio.get_running_loop().sock_recv(connection, _RECEIVE_BYTES + len(frame))
        if not chunk:
            raise ConnectionResetError("it closed the connection")
        frame += chunk
    return pickle.loads(frame[REPLY_LENGTH.size :])
