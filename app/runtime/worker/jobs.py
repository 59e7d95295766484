"""What the worker can be asked to do. A job is a method's name and its arguments."""

import mmap
import pickle
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import numpy as np

from opmatrix.runtime.arrays import NUMPY_TYPES, Array
from opmatrix.runtime.engine import Engine, LoadedGraph
from opmatrix.runtime.graph import DeviceInfo, Graph, Outcome
from opmatrix.runtime.worker.errors import TooLargeError, UnknownModelError
from opmatrix.runtime.worker.folder import WorkerOptions
from opmatrix.runtime.worker.model_store import LoadedModel, ModelStore, named_tensors
from opmatrix.validation.tensor import Call, Tensor

# Where each tensor starts in the lane's memory.
Offsets = Mapping[str, int]
# Build, copy and kernel; a plain tuple is the cheapest to pickle.
Seconds = tuple[float, float, float]

_LONGEST_REMEMBERED = 1 << 14
_unpickle_repeated = lru_cache(maxsize=512)(pickle.loads)


class Jobs:
    def __init__(self, engine: Engine, store: ModelStore, options: WorkerOptions) -> None:
        self.engine, self._store, self._max_models = engine, store, options.max_models
        self._budget = options.model_memory_bytes or engine.info.memory_bytes // 2
        self._resident: dict[str, LoadedGraph] = {}

    def perform(self, memory: mmap.mmap, job: bytes) -> object:
        name, *arguments = (_unpickle_repeated if len(job) <= _LONGEST_REMEMBERED else pickle.loads)(job)
        return getattr(self, name)(memory, *arguments)

    def describe_device(self, memory: mmap.mmap) -> DeviceInfo:
        return self.engine.info

    def run_call(self, memory: mmap.mmap, call: Call, inputs: Offsets, outputs: Offsets) -> Seconds:
        into = _views(memory, call.outputs, outputs)
        return _seconds(self.engine.run(call, _views(memory, call.inputs, inputs), into))

    def run_model(self, memory: mmap.mmap, model_id: str, inputs: Offsets, outputs: Offsets) -> Seconds:
        tensors = self._store.describe(model_id).tensors
        if model_id not in self._resident:  # An earlier worker loaded it.
            self._resident[model_id] = self.engine.load(self._store.graph(model_id))
        self._store.mark_used(model_id)
        into = _views(memory, tensors, outputs)
        return _seconds(self._resident[model_id].run(_views(memory, tensors, inputs), list(outputs), into))

    def load_model(self, memory: mmap.mmap, model_id: str, start: int, size: int) -> LoadedModel:
        with suppress(UnknownModelError):
            model = self._store.describe(model_id)
            self._store.mark_used(model_id)
            return model
        pickled = memory[start : start + size]
        graph: Graph = pickle.loads(pickled)
        resident = self.engine.load(graph)
        if (needed := resident.device_bytes) > self._budget:
            resident.release()
            raise TooLargeError(
                f"the model needs {needed} bytes on the device, and the limit for all models is {self._budget} "
                "(--model-memory-bytes)"
            )
        self._make_room(memory, needed)
        model = LoadedModel(model_id, dict(graph.inputs), dict(graph.outputs), named_tensors(graph), needed)
        self._store.add(model, pickled)
        self._store.mark_used(model_id)
        self._resident[model_id] = resident
        return model

    def delete_model(self, memory: mmap.mmap, model_id: str) -> None:
        self._store.remove(model_id)
        if resident := self._resident.pop(model_id, None):
            resident.release()

    def _make_room(self, memory: mmap.mmap, needed: int) -> None:
        models = self._store.least_recent_first()
        while len(models) >= self._max_models or needed + sum(each.device_bytes for each in models) > self._budget:
            self.delete_model(memory, models.pop(0).id)


def _views(memory: mmap.mmap, tensors: Mapping[str, Tensor], offsets: Offsets) -> dict[str, Array]:
    return {
        name: np.ndarray(tensors[name].shape, NUMPY_TYPES[tensors[name].dtype], memory, offset)
        for name, offset in offsets.items()
    }


def _seconds(outcome: Outcome) -> Seconds:
    return outcome.timings.build, outcome.timings.copy, outcome.timings.kernel
