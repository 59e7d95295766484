"""Device time of one of our launches, from many back to back, with inputs and weights already on the card."""

from statistics import median
from time import perf_counter

from opmatrix.runtime.engine import Engine
from opmatrix.runtime.loaded import LoadedGraph
from opmatrix.runtime.opencl import cl

REPEATS = 5
_MOST_LAUNCHES = 100
_BATCH_SECONDS = 0.01


def launches_in_a_batch(seconds: float) -> int:
    return max(3, min(_MOST_LAUNCHES, int(_BATCH_SECONDS / seconds)))


class OpenCLTimer:
    """OpenCL has no graphs, so launches are queued behind long copies, which hide the host's time as a graph does."""

    def __init__(self, engine: Engine, repeats: int = REPEATS, blocker_bytes: int = 1 << 30) -> None:
        self._queue, self._repeats, self._blocker_bytes = engine.connection.queue, repeats, blocker_bytes
        self._blockers = [engine.connection.memory.allocate(blocker_bytes) for _ in range(2)]

    def seconds(self, loaded: LoadedGraph) -> float:
        count = launches_in_a_batch(max(self._behind_copies(loaded, 3) - self._behind_copies(loaded, 0), 1e-6) / 3)
        idle = median(self._behind_copies(loaded, 0) for _ in range(self._repeats))
        return (median(self._behind_copies(loaded, count) for _ in range(self._repeats)) - idle) / count

    def _behind_copies(self, loaded: LoadedGraph, count: int) -> float:
        self._queue.finish()
        started = perf_counter()
        for _ in range(4):
            cl.enqueue_copy(self._queue, *self._blockers, byte_count=self._blocker_bytes)
        self._queue.flush()
        # The first launch brings the weights back into the cache, as they are for the peer.
        for _ in range(count + 1):
            loaded.resident.enqueue()
        self._queue.finish()
        return perf_counter() - started
