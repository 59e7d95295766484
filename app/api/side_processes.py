"""Keeps long work off the event loop. A thread would not do: decoding JSON holds the interpreter from start to end."""

import asyncio
import gc
import mmap
import os
import pickle
import socket
import struct
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from io import BufferedRWPair
from queue import Empty, LifoQueue
from typing import Any, TypeVar

from opmatrix.api.errors import QueueFullError, WorkerLostError
from opmatrix.api.processes import SharedBytes, child_process

_Result = TypeVar("_Result")
# Each may hold a large body decoded.
_PROCESSES = 2
# Up to this many bytes or elements, the work takes a few milliseconds.
_INLINE_SIZE = 1 << 17
_YOUNG_OBJECTS = 1_000_000
# Before each question: where its shared bytes start in the file that comes along, and how many they are.
_PLACE = struct.Struct("QQ")


class _SideProcess:
    def __init__(self) -> None:
        self.resources = ExitStack()
        self.process, self.connection = self.resources.enter_context(child_process(__name__))
        self.channel = self.resources.enter_context(self.connection.makefile("rwb"))


class SideProcesses:
    """Each starts when it is first needed. Functions, arguments and results are pickled."""

    def __init__(self, max_waiting: int) -> None:
        self._threads = ThreadPoolExecutor(_PROCESSES, "side-process")
        self._idle: LifoQueue[_SideProcess] = LifoQueue()
        self._max_waiting, self._waiting = max_waiting, 0

    async def call_if_large(self, size: int, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Small work is done here and now."""
        return function(*arguments) if size <= _INLINE_SIZE else await self.call(size, function, *arguments)

    async def call(
        self, size: int, function: Callable[..., _Result], *arguments: Any, shared: SharedBytes | None = None
    ) -> _Result:
        """`size` is the bytes to decode or the elements to encode. Cancelled before its turn, it is never done.

        A `shared` array among the arguments is read where it lies.
        """
        if self._waiting and self._waiting + size > self._max_waiting:
            raise QueueFullError(f"waiting bodies may hold {self._max_waiting} bytes together (--max-queue-bytes)")
        self._waiting += size
        try:
            result: _Result = await asyncio.wrap_future(self._threads.submit(self._ask, (function, arguments), shared))
        finally:
            self._waiting -= size
        if isinstance(result, Exception):
            try:
                raise result
            finally:
                del result  # A cycle through the traceback would keep the body in memory.
        return result

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().resources.close()

    def _ask(self, question: object, shared: SharedBytes | None) -> Any:
        try:
            side = self._take()
            with ExitStack() as on_failure:
                on_failure.push(side.resources)
                place = _PLACE.pack(shared.start, shared.array.nbytes) if shared else bytes(_PLACE.size)
                socket.send_fds(side.connection, [place], [shared.file.fileno()] if shared else [])
                _send(side.channel, question, shared and shared.array)
                result = pickle.load(side.channel)
                on_failure.pop_all()
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            return WorkerLostError(f"the process that reads large requests ended ({error}); it may have lacked memory")
        self._idle.put(side)
        return result

    def _take(self) -> _SideProcess:
        with suppress(Empty):
            while (side := self._idle.get_nowait()).process.poll() is not None:
                side.resources.close()
            return side
        return _SideProcess()


def _send(channel: BufferedRWPair, message: object, left_out: object = None) -> None:
    pickle.dump(message, channel, pickle.HIGHEST_PROTOCOL, buffer_callback=lambda x: memoryview(x).obj is not left_out)
    channel.flush()


def _question(connection: socket.socket, channel: BufferedRWPair) -> Any:
    """Raises EOFError once the server is gone."""
    place, descriptors, *_ = socket.recv_fds(connection, _PLACE.size, 1)
    buffers = []
    for descriptor in descriptors:
        start, size = _PLACE.unpack(place)
        buffers.append(memoryview(mmap.mmap(descriptor, start + size, access=mmap.ACCESS_READ))[start:])
        os.close(descriptor)
    return pickle.load(channel, buffers=buffers)


def _perform(function: Callable[..., Any], arguments: tuple[Any, ...]) -> object:
    try:
        return function(*arguments)
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        return error


def main() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
    connection = socket.socket(fileno=sys.stdin.fileno())
    with suppress(EOFError, ConnectionError), connection.makefile("rwb") as channel:
        while True:
            _send(channel, _perform(*_question(connection, channel)))
            gc.collect(1)


if __name__ == "__main__":
    main()
