"""Which of a model's nodes XNNPACK and the GPU accelerator take."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from tempfile import TemporaryFile
from typing import IO, Any

from ai_edge_litert.interpreter import OpResolverType

from opmatrix.probe.adapters.litert import Feeds, ModelAnswer, invoked, main_graph, short


def on_xnnpack(content: bytes, feeds: Feeds) -> ModelAnswer:
    """A partition is a DELEGATE node, and holds what lies between that node's inputs and outputs."""
    try:
        nodes = invoked(content, feeds, OpResolverType.BUILTIN)._get_ops_details()
    except (RuntimeError, ValueError) as error:
        return ModelAnswer(False, reason=short(error))
    count, taken = main_graph(content).OperatorsLength(), set[int]()
    writers = {tensor: at for at, node in enumerate(nodes[:count]) for tensor in node["outputs"]}
    for partition in nodes[count:]:
        waiting, inputs = list(partition["outputs"]), {*partition["inputs"]}
        while waiting:
            if (tensor := waiting.pop()) not in inputs and (at := writers.get(tensor)) is not None and at not in taken:
                taken.add(at)
                waiting += list(nodes[at]["inputs"])
    return ModelAnswer(True, frozenset(taken))


def on_gpu(content: bytes, feeds: Feeds) -> ModelAnswer:
    """The model is compiled and not run."""
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator

    with _captured_log() as log:
        try:
            both = HardwareAccelerator.GPU | HardwareAccelerator.CPU
            model, failure = CompiledModel.from_buffer(content, both, _environment()), ""
        except RuntimeError as error:
            failure = str(error)
        log.seek(0)
        said = log.read().decode(errors="replace")
    if failure:
        return ModelAnswer(False, reason=short(said.partition("ERROR: ")[2] or failure))
    count = main_graph(content).OperatorsLength()
    if model.is_non_cpu_fully_accelerated():
        return ModelAnswer(True, frozenset(range(count)))
    return ModelAnswer(True, frozenset() if count == 1 else None, short(said.partition("GPU delegate:")[2]))


@cache
def _environment() -> Any:
    from ai_edge_litert.environment import Environment

    return Environment.create()


@contextmanager
def _captured_log() -> Iterator[IO[bytes]]:
    with TemporaryFile() as log:
        saved = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield log
        finally:
            os.dup2(saved, 2)
            os.close(saved)
