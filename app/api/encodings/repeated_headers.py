"""A client sends the same safetensors header again and again, with new values. It is read and validated once."""

from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import FIFOCache

from app.api.encodings.inputs import OperatorRun, embedded_config, operator_run, stated_inputs
from app.api.encodings.safetensors_file import header_bytes, read_safetensors
from app.runtime.arrays import NUMPY_TYPES, Array
from app.validation.tensor import Call
from app.validation.validator import Validator
from app.validation.verdict import Verdict

_MOST_KEPT, _LONGEST_KEPT = 512, 1 << 14


class _Known(NamedTuple):
    call: Call
    verdict: Verdict
    offsets: dict[str, int]


class SafetensorsRuns:
    def __init__(self, validator: Validator, max_depth: int) -> None:
        self._validator, self._max_depth = validator, max_depth
        self._known: FIFOCache[tuple[bytes, int], _Known] = FIFOCache(_MOST_KEPT)
        self._lock = Lock()

    def read(self, content: Array) -> OperatorRun:
        """Raises ConfigError or UnsupportedError."""
        key = (header_bytes(content), content.size)
        with self._lock:
            known = self._known.get(key)
        if known:
            inputs = {
                name: np.ndarray(tensor.shape, NUMPY_TYPES[tensor.dtype], content, known.offsets[name])
                for name, tensor in known.call.inputs.items()
            }
            return OperatorRun(known.call, known.verdict, inputs)
        file = read_safetensors(content)
        config = embedded_config(file, self._max_depth)
        run = operator_run(self._validator, config, file.arrays)
        # A tensor with `data` has values that took part in the checks, such as those that decide a shape.
        if len(key[0]) <= _LONGEST_KEPT and not any("data" in stated for *_, stated in stated_inputs(config["inputs"])):
            with self._lock:
                self._known[key] = _Known(run.call, run.verdict, file.offsets)
        return run
