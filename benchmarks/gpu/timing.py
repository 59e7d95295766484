"""Device time of one of PyTorch's launches, from many back to back, with inputs and weights already on the card."""

from collections.abc import Callable
from statistics import median
from typing import Any

import torch

from benchmarks.gpu.opencl_timing import REPEATS, launches_in_a_batch

_COPY_BYTES = 1 << 29


def torch_seconds(run: Callable[[], Any]) -> float:
    """Under a CUDA graph."""
    for _ in range(2):
        run()
    count = launches_in_a_batch(_event_seconds(run))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(count):
            run()
    graph.replay()
    return median(_event_seconds(graph.replay) for _ in range(REPEATS)) / count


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
