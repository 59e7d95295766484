"""Runs a PyTorch network as fast as it goes, from arrays on the host to arrays on the host."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from opmatrix.formats.arrays import Array

Arrays = Mapping[str, Array]


def from_host_to_host(network: Callable[[Any], Any], example: Arrays) -> Callable[[Arrays], Arrays]:
    """On a GPU, one CUDA graph holds the copy from pinned memory, the network, and the copy back."""
    on_gpu = torch.cuda.is_available()
    device = "cuda" if on_gpu else "cpu"

    def on_host(tensor: Any) -> Any:
        return torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=on_gpu).copy_(tensor)

    def forward() -> Any:
        return network({name: tensor.to(device, non_blocking=True) for name, tensor in inputs.items()})

    def copying_back() -> None:
        for name, tensor in forward().items():
            outputs[name].copy_(tensor, non_blocking=True)

    inputs = {name: on_host(torch.from_numpy(array)) for name, array in example.items()}
    outputs = {name: on_host(tensor) for name, tensor in forward().items()}
    launch = _captured(copying_back) if on_gpu else copying_back
    sources, results = ({name: each.numpy() for name, each in side.items()} for side in (inputs, outputs))

    def run(arrays: Arrays) -> Arrays:
        for name, array in arrays.items():
            np.copyto(sources[name], array)
        launch()
        return {name: array.copy() for name, array in results.items()}

    return run


def _captured(work: Callable[[], None]) -> Callable[[], None]:
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        work()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        work()

    # The default keeps the weights alive, which a CUDA graph does not.
    def replay(_kept: object = work) -> None:
        graph.replay()
        torch.cuda.synchronize()

    return replay
