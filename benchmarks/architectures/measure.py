"""Checks and times one architecture, on our side and on PyTorch's."""

from collections.abc import Callable, Iterator, Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch

import opmatrix
from benchmarks.architectures.networks import NETWORKS, Size, built, drawn_inputs, export
from benchmarks.cuda_graphs import Arrays, from_host_to_host
from benchmarks.models import median_seconds
from benchmarks.warm_up import tune_afresh

_REQUESTS = 16
# PyTorch's own F16 run may be this far from its F32 one, as a share of the largest output, and ours twice as far.
_USUAL_ERROR = 5e-3


def requests(name: str, size: Size) -> Iterator[Arrays]:
    drawn = [drawn_inputs(name, size, torch.float16) for _ in range(_REQUESTS)]
    return cycle([{key: each.numpy() for key, each in inputs.items()} for inputs in drawn])


def compiled_peer(name: str, example: Arrays) -> Callable[[Arrays], Arrays]:
    """Convolutions are fastest with their channels last."""
    tune_afresh()
    torch.compiler.reset()
    torch.backends.cudnn.benchmark = True
    module = torch.compile(built(name, torch.float16).cuda().to(memory_format=torch.channels_last), dynamic=False)

    def network(inputs: Mapping[str, Any]) -> dict[str, Any]:
        with torch.no_grad():
            return {str(at): each for at, each in enumerate(module(*inputs.values()))}

    return from_host_to_host(network, example)


def prepare(name: str, size: Size | None, folder: Path) -> None:
    """Fills the peer's caches for one size, or else exports the network and fills ours."""
    if size:
        compiled_peer(name, next(requests(name, size)))
        return
    export(name, torch.float16, path := folder / f"{name}.onnx")
    model = opmatrix.load(path)
    for each in NETWORKS[name].timed:
        model.prepare(next(requests(name, each)))


def errors(name: str, model: opmatrix.Model) -> tuple[float, float]:
    """How far we, and PyTorch in F16, are at worst from PyTorch in F32, as a share of the largest output."""
    narrow, wide = built(name, torch.float16).cuda(), built(name, torch.float16).float().cuda()
    first = NETWORKS[name].timed[0]
    found = []
    for size in (first, Size(3, 17, 5 * bool(first.past)), Size(2, 33)):
        inputs = drawn_inputs(name, size, torch.float16)
        on_device = [each.cuda() for each in inputs.values()]
        exact = wide(*(each.float() if each.is_floating_point() else each for each in on_device))
        arrays = {key: each.numpy() for key, each in inputs.items()}
        if size == first:
            model.prepare(arrays)
        ours = model.run(arrays).values()
        for expected, own, theirs in zip(exact, ours, narrow(*on_device), strict=True):
            apart = (each.float() - expected for each in (torch.tensor(own).cuda(), theirs))
            found.append([float(each.abs().max() / expected.abs().max()) for each in apart])
    own_worst, their_worst = np.max(found, 0)
    return own_worst, their_worst


def seconds(run: Callable[[Arrays], object], drawn: Iterator[Arrays]) -> float:
    return median_seconds(lambda: run(next(drawn)), 0.5)


def measured(name: str, folder: Path) -> Iterator[tuple[Size, float]]:
    """Prints a row for each size, and gives its ratio. Raises ValueError if our outputs are wrong."""
    with opmatrix.load(folder / f"{name}.onnx") as model:
        own_error, their_error = errors(name, model)
        if not own_error <= 2 * max(their_error, _USUAL_ERROR):
            raise ValueError(f"our outputs are {own_error:.1e} off, and PyTorch's {their_error:.1e}")
        for size in NETWORKS[name].timed:
            drawn = requests(name, size)
            model.prepare(next(drawn))
            theirs, ours = seconds(compiled_peer(name, next(drawn)), drawn), seconds(model.run, drawn)
            cells = [", ".join(map(str, filter(None, size))), f"{ours * 1e6:,.0f}", f"{theirs * 1e6:,.0f}"]
            cells += [f"{theirs / ours:.2f}", f"{own_error:.1e}", f"{their_error:.1e}"]
            print("|", " | ".join([name, *cells]), "|", flush=True)
            yield size, theirs / ours
