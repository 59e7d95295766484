"""Device time of one launch, from many back to back, with inputs and weights already on the card."""

from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

import torch

from opmatrix.runtime.engine import Engine, LoadedGraph
from opmatrix.runtime.opencl import cl

_REPEATS = 5
_MOST_LAUNCHES = 100
_BATCH_SECONDS = 0.01
_COPY_BYTES = 1 << 29
_BLOCKER_BYTES = 1 << 30


def _launches(seconds: float) -> int:
    return max(3, min(_MOST_LAUNCHES, int(_BATCH_SECONDS / seconds)))


class OpenCLTimer:
    """OpenCL has no graphs, so launches are queued behind long copies, which hide the host's time as a graph does."""

    def __init__(self, engine: Engine) -> None:
        self._queue = engine.connection.queue
        self._blockers = [engine.connection.memory.allocate(_BLOCKER_BYTES) for _ in range(2)]

    def seconds(self, loaded: LoadedGraph) -> float:
        count = _launches(max(self._behind_copies(loaded, 3) - self._behind_copies(loaded, 0), 1e-6) / 3)
        idle = median(self._behind_copies(loaded, 0) for _ in range(_REPEATS))
        return (median(self._behind_copies(loaded, count) for _ in range(_REPEATS)) - idle) / count

    def _behind_copies(self, loaded: LoadedGraph, count: int) -> float:
        self._queue.finish()
        started = perf_counter()
        for _ in range(4):
            cl.enqueue_copy(self._queue, *self._blockers, byte_count=_BLOCKER_BYTES)
        self._queue.flush()
        # The first launch brings the weights back into the cache, as they are for the peer.
        for _ in range(count + 1):
            loaded.resident.enqueue()
        self._queue.finish()
        return perf_counter() - started


def torch_seconds(run: Callable[[], Any]) -> float:
    """Under a CUDA graph."""
    for _ in range(2):
        run()
    count = _launches(_event_seconds(run))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(count):
            run()
    graph.replay()
    return median(_event_seconds(graph.replay) for _ in range(_REPEATS)) / count


def copy_bandwidth() -> float:
    """Bytes read plus bytes written per second, by the faster of the driver's copy and a PyTorch kernel."""
    src = torch.rand(_COPY_BYTES // 4, device="cuda")
    dst = torch.empty_like(src)
    return 2 * _COPY_BYTES / min(torch_seconds(lambda: dst.copy_(src)), torch_seconds(lambda: torch.neg(src, out=dst)))


def _event_seconds(run: Callable[[], Any]) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    run()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1000
