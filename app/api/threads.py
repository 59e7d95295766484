"""Keeps long work off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from opmatrix.runtime.worker.errors import QueueFullError

_Result = TypeVar("_Result")
# Below this many bytes or elements, the work takes little longer than handing it to a thread.
_INLINE_SIZE = 1 << 15
# Each thread may hold a large body decoded, and Python runs one at a time anyway.
THREADS = 2


class CodecThreads:
    def __init__(self, max_waiting: int) -> None:
        self._threads = ThreadPoolExecutor(THREADS, "codec")
        self._max_waiting, self._waiting = max_waiting, 0

    async def call(self, size: int, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """`size` is the bytes to decode or the elements to encode. Small work is done at once."""
        if size <= _INLINE_SIZE:
            return function(*arguments)
        if self._waiting and self._waiting + size > self._max_waiting:
            raise QueueFullError(f"waiting JSON may hold {self._max_waiting} bytes together (--max-queue-bytes)")
        self._waiting += size
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)
        finally:
            self._waiting -= size
