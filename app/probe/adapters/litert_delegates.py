"""Which of a model's nodes XNNPACK and the GPU accelerator take, and whether the GPU computes them as the CPU does."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from ai_edge_litert.interpreter import OpResolverType

from opmatrix.probe.adapters.litert import Feeds, invoked, main_graph, short
from opmatrix.probe.adapters.serving import ModelAnswer

# The accelerator logs each node that it would have taken and that this setting names.
_EXCLUDED = "LITERT_GPU_DEBUG_EXCLUDE_NODES"
# Of the largest value. A GPU may compute in F16.
_TOLERANCE = 0.02
_REFUSALS = re.compile(r"GPU delegate:(.*)\n\w+ operations will run on the GPU", re.DOTALL)
_SHADER_ERROR = re.compile(r"Error while parsing WGSL: [\d:]* ?(.*)")


def on_xnnpack(content: bytes, feeds: Feeds) -> ModelAnswer:
    """A partition is a DELEGATE node, and holds what lies between that node's inputs and outputs."""
    try:
        # Not `_get_ops_details`, which in some releases fails on a type that NumPy lacks.
        graph = invoked(content, feeds, OpResolverType.BUILTIN)._interpreter
    except (RuntimeError, ValueError) as error:
        return ModelAnswer(False, reason=short(error))
    nodes = [{"inputs": graph.NodeInputs(at), "outputs": graph.NodeOutputs(at)} for at in range(graph.NumNodes())]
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
    """What the GPU takes is compiled and not run, since a software device may lack F16."""
    model, log = _last_compiled(content)
    if model is None:
        return ModelAnswer(False, reason=short(log.partition("ERROR: ")[2] or log))
    count = main_graph(content).OperatorsLength()
    if model.is_non_cpu_fully_accelerated():
        return ModelAnswer(True, frozenset(range(count)))
    reason = short(found[1]) if (found := _REFUSALS.search(log)) else ""
    if taken := _nodes_on_gpu(content, count) if count > 1 else frozenset():
        return ModelAnswer(True, taken, reason)
    try:
        invoked(content, feeds, OpResolverType.BUILTIN)
    except (RuntimeError, ValueError) as error:
        return ModelAnswer(False, reason=short(error))
    return ModelAnswer(True, reason=reason)


def gpu_mismatch(content: bytes, feeds: Feeds) -> str | None:
    """For a model that the GPU takes: what is wrong with its results, "" if nothing, or None if there is no telling.

    Only float32 is compared, since the CPU's kernels for other types leave out steps that the GPU's take.
    """
    model, log = _last_compiled(content)
    if error := _SHADER_ERROR.search(log):
        return f"its shader does not compile: {short(error[1])}"
    if not all(each.dtype == np.float32 and each.size for each in feeds.values()):
        return None
    try:
        cpu = invoked(content, feeds)
        expected = [cpu.get_tensor(each["index"]) for each in cpu.get_output_details()]
    except (RuntimeError, ValueError):
        return None
    return _difference(model, [*feeds.values()], expected) if all(x.dtype == np.float32 for x in expected) else None


def _difference(model: Any, inputs: list[Any], expected: list[Any]) -> str:
    try:
        given, results = model.create_input_buffers(0), model.create_output_buffers(0)
        for buffer, values in zip(given, inputs, strict=True):
            buffer.write(values.ravel())
        model.run_by_index(0, given, results)
        found = [buffer.read(each.size, np.float32) for buffer, each in zip(results, expected, strict=True)]
    except RuntimeError as error:
        return f"the run fails: {short(error)}"
    for actual, wanted in zip(found, (each.ravel() for each in expected), strict=True):
        actual, wanted = actual[np.isfinite(wanted)], wanted[np.isfinite(wanted)]
        tolerance = _TOLERANCE * np.abs(wanted).max(initial=_TOLERANCE)
        if (wrong := np.flatnonzero(~(np.abs(actual - wanted) <= tolerance))).size:
            return f"it gives {actual[wrong[0]]:g} where the CPU gives {wanted[wrong[0]]:g}"
    return ""


def _nodes_on_gpu(content: bytes, count: int) -> frozenset[int]:
    os.environ[_EXCLUDED] = ",".join(map(str, range(count)))
    try:
        return frozenset(map(int, re.findall(r"Excluding node (\d+)", _compiled(content)[1])))
    finally:
        del os.environ[_EXCLUDED]


def _compiled(content: bytes) -> tuple[Any, str]:
    """The model, or None if it does not load, and what the library said."""
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator

    with _captured_log() as log:
        try:
            both = HardwareAccelerator.GPU | HardwareAccelerator.CPU
            model, failure = CompiledModel.from_buffer(content, both, _environment()), ""
        except RuntimeError as error:
            model, failure = None, str(error)
        log.seek(0)
        lines = log.read().decode(errors="replace").splitlines(keepends=True)
    return model, "".join(line for line in lines if not line.startswith("INFO: ")) + failure


# A shader's errors are logged only the first time that it is compiled.
_last_compiled = lru_cache(maxsize=1)(_compiled)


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
