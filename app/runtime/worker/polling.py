"""Waking a process takes about as long as a small run, so each side looks for work a while before it sleeps."""

import asyncio
import os
import time
from collections.abc import Iterator

# One each for the worker and an HTTP process, and as many for their client and the driver.
_LEAST_CORES = 4
_MICROSECONDS = 500


def default_poll_microseconds() -> int:
    return _MICROSECONDS if (os.cpu_count() or 1) >= _LEAST_CORES else 0


def polls(seconds: float) -> Iterator[bool]:
    """Yields again and again for this long. In between, any process that waits for this core gets it."""
    stop_at = time.monotonic() + seconds
    while time.monotonic() < stop_at:
        yield True
        os.sched_yield()


class Vigil:
    """Keeps the event loop turning, so that it sees the next request without being woken."""

    def keep(self, seconds: float) -> None:
        """Takes the place of any earlier call."""
        self._polls = polls(seconds)
        self._turn(asyncio.get_running_loop(), self._polls)

    def _turn(self, loop: asyncio.AbstractEventLoop, own: Iterator[bool]) -> None:
        if own is self._polls and next(own, False):
            loop.call_soon(self._turn, loop, own)
