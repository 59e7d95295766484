"""What the installed onnxruntime does with a file of one node."""

from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from benchmarks.onnxruntime_agreement.files import File
from opmatrix.probe.adapters.onnxruntime import mismatch

CPU = "CPUExecutionProvider"
# A session of each provider, which keeps its device open.
_sessions: dict[str, Any] = {}


class Real(NamedTuple):
    """`reason` is for a refusal, and `mismatch` says how the values differ from the CPU provider's."""

    outcome: str
    reason: str = ""
    mismatch: str = ""


def real_outcome(file: File, provider: str = CPU) -> Real:
    """What NumPy cannot feed becomes the input's default."""
    onnxruntime.set_default_logger_severity(4)
    model, feeds = onnx.load_from_string(file.content), {}
    for name, array in file.feeds.items():
        if array.dtype.kind in "biuf" and array.dtype.type.__module__ == "numpy":
            feeds[name] = onnxruntime.OrtValue.ortvalue_from_numpy(np.asarray(array))
        else:
            model.graph.initializer.append(numpy_helper.from_array(array, name))
    content, falls_back = model.SerializeToString(), False
    try:
        try:
            session = _session(content, provider)
        except Exception as error:
            if not (falls_back := "fallback to CPU EP has been explicitly disabled" in str(error)):
                raise
            session = _session(content, provider, falls_back)
        found = session.run_with_ort_values(None, feeds)
    except Exception as error:
        return Real("refused", " ".join(str(error).split())[-200:])
    if falls_back:
        return Real("fallback")
    differences = []
    # The CPU provider may crash on an empty tensor.
    is_compared = provider != CPU and all(each.size for each in list(file.feeds.values())[:1])
    with suppress(Exception):  # It may lack the kernel, and NumPy the type.
        expected = _session(content, CPU).run_with_ort_values(None, feeds) if is_compared else []
        differences = [
            mismatch("y", ours.numpy(), theirs.numpy()) for ours, theirs in zip(found, expected, strict=False)
        ]
    is_native = _placed(file.content, provider) == [model.graph.node[0].op_type]
    return Real("native" if is_native else "emulated", "", next(filter(None, differences), ""))


def _placed(content: bytes, provider: str) -> list[str]:
    """The operators that run with the optimizer off, but for those that only move a GPU's data."""
    with TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.optimized_model_filepath = f"{folder}/placed.onnx"
        try:
            _session(content, provider, options=options)
        except Exception:
            return []
        ops = [node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node]
    return [op for op in ops if provider == CPU or not op.startswith(("Memcpy", "Transpose"))] or ops[:1]


def _session(content: bytes, provider: str, falls_back: bool = False, options: Any = None) -> Any:
    options = options or onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(provider != CPU and not falls_back)))
    session = onnxruntime.InferenceSession(content, options, [provider], enable_fallback=False)
    _sessions.setdefault(provider, session)
    return session
