"""The caller's end of a lane, which is shared memory and two pipes for one request at a time; and a pool of lanes."""

import asyncio
import mmap
import os
import pickle
import socket
import threading
import time
import weakref
from bisect import bisect_right, insort_left
from contextlib import ExitStack
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from opmatrix.api.errors import QueueFullError, TooLargeError, storing
from opmatrix.api.processes import SharedBytes, shared_file
from opmatrix.api.worker.wire import JOB_PLACE, REPLY_LENGTH, STAMP
from opmatrix.formats.arrays import Array
from opmatrix.kernels.plan import round_up
from opmatrix.runtime.errors import DeviceError

_ALIGNMENT = 128
_LEAST_CAPACITY = 1 << 18
_RECEIVE_BYTES = 1 << 16
_RETRY_SECONDS = 0.01
# The worker's stamp comes before it.
_FIRST_OFFSET = _ALIGNMENT
# Touching fresh pages costs more than copying into them, so idle lanes are kept, up to this much and this long.
_IDLE_BYTES, _IDLE_SECONDS = 1 << 30, 3.0
_capacity = attrgetter("capacity")


class Lane:
    """Tied to no event loop, since in-process test clients start one for each request."""

    def __init__(self) -> None:
        with storing("another request"):
            self._file = shared_file(0)
        # This end of the pipe for jobs, and of that for replies.
        self._pipes: tuple[int, ...] = ()
        self._map(_LEAST_CAPACITY)
        self._block: Array | None = None
        self._lent: list[weakref.ref[Array]] = []
        self.used = _FIRST_OFFSET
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

    def shared(self, array: Array) -> SharedBytes | None:
        return SharedBytes(array, self._file, start) if (start := self.offset_of(array)) else None

    def write(self, content: bytes | memoryview) -> int:
        start = self._reserve(len(content))
        self._memory[start : start + len(content)] = content
        return start

    def reset(self) -> None:
        if self.capacity <= max(_LEAST_CAPACITY, 2 * self.used):
            self.needed_at = time.monotonic()
        self._block, self.used = None, _FIRST_OFFSET

    async def exchange(self, worker_socket: socket.socket, start: int, end: int) -> Any:
        """Has the worker perform the job written at start:end. Raises OSError if it is not there, or goes away."""
        STAMP.pack_into(self._memory, 0, 0.0)
        self.unsettled = True
        try:
            if not self._pipes:
                await self._connect(worker_socket)
            os.write(self._pipes[0], JOB_PLACE.pack(len(self._memory), start, end))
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

    async def _connect(self, worker_socket: socket.socket) -> None:
        with ExitStack() as far_ends:
            far_jobs, jobs = os.pipe()
            self._pipes = (jobs,)
            far_ends.callback(os.close, far_jobs)
            replies, far_replies = os.pipe()
            self._pipes = (jobs, replies)
            far_ends.callback(os.close, far_replies)
            while True:
                try:
                    socket.send_fds(worker_socket, [b"\0"], [far_jobs, far_replies, self._file.fileno()])
                    return
                except BlockingIOError:  # Many callers wait for a worker that is starting.
                    await asyncio.sleep(_RETRY_SECONDS)

    def _disconnect(self) -> None:
        pipes, self._pipes = self._pipes, ()
        for descriptor in pipes:
            os.close(descriptor)

    def _reserve(self, size: int) -> int:
        start = self.used
        self.used += round_up(size, _ALIGNMENT)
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


class LanePool:
    def __init__(self, max_lanes: int, max_bytes: int) -> None:
        self.max_lanes, self._max_bytes = max_lanes, max_bytes
        self._lock = threading.Lock()
        self._idle: list[Lane] = []
        self._idle_bytes = 0
        self._sweeper: threading.Thread | None = None
        self._lent: set[Lane] = set()

    @property
    def waiting(self) -> int:
        return len(self._lent)

    def take(self, size: int) -> Lane:
        """A lane, if possible one whose pages already hold `size` bytes."""
        with self._lock:
            if len(self._lent) >= self.max_lanes:
                raise QueueFullError(f"{self.max_lanes} requests are waiting already (--max-queue)")
            lane = self._take_idle(size) or Lane()
            self._lent.add(lane)
            return lane

    def admit(self, lane: Lane, size: int) -> None:
        """Raises unless the lane may grow by `size` bytes."""
        if lane.used + size > self._max_bytes:
            raise TooLargeError(
                f"the request's tensors take {lane.used + size} bytes or more, and the limit is {self._max_bytes} "
                "(--max-queue-bytes)"
            )
        with self._lock:
            if size + sum(each.used for each in self._lent) > self._max_bytes:
                raise QueueFullError(f"waiting requests may hold {self._max_bytes} bytes together (--max-queue-bytes)")

    def give_back(self, lane: Lane) -> None:
        lane.reset()
        with self._lock:
            self._lent.remove(lane)
            if lane.unsettled or lane.capacity > _IDLE_BYTES:
                lane.close()
                return
            insort_left(self._idle, lane, key=_capacity)
            self._idle_bytes += lane.capacity
            while self._idle_bytes > _IDLE_BYTES or len(self._idle) > self.max_lanes:
                self._pop(0).close()
            if self._sweeper is None:
                self._sweeper = threading.Thread(target=self._sweep, name="lane-sweeper", daemon=True)
                self._sweeper.start()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._pop(0).close()

    def _sweep(self) -> None:
        """Closes the lanes that no request has needed lately; otherwise each burst would raise memory for good."""
        while True:
            time.sleep(_IDLE_SECONDS / 4)
            with self._lock:
                for index in reversed(range(len(self._idle))):
                    if time.monotonic() - self._idle[index].needed_at > _IDLE_SECONDS:
                        self._pop(index).close()
                if not self._idle:
                    self._sweeper = None
                    return

    def _take_idle(self, size: int) -> Lane | None:
        """The smallest lane that is large enough, or else the largest: small requests leave large lanes free."""
        fitting = bisect_right(self._idle, size, key=_capacity)
        for index in chain(range(fitting, len(self._idle)), reversed(range(fitting))):
            if not self._idle[index].in_sight:
                return self._pop(index)
        return None

    def _pop(self, index: int) -> Lane:
        self._idle_bytes -= self._idle[index].capacity
        return self._idle.pop(index)
