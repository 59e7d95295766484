"""Lends lanes to requests, and bounds how many of them, and how many bytes, may wait for the device."""

import threading
import time
from bisect import bisect_right, insort_left
from itertools import chain
from operator import attrgetter

from opmatrix.api.worker.errors import QueueFullError, TooLargeError
from opmatrix.api.worker.lane import Lane

# Touching fresh pages costs more than copying into them, so idle lanes are kept, up to this much and this long.
_IDLE_BYTES, _IDLE_SECONDS = 1 << 30, 3.0
_capacity = attrgetter("capacity")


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
