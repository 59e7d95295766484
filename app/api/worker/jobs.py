"""What the worker can be asked to do. A job is a method's name and its arguments."""

import mmap
import socket
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from opmatrix.api.worker.model_store import ModelStore
from opmatrix.api.worker.wire import LoadedModel, ModelSummary, StoredModel, WorkerOptions, WorkerStatus
from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import NoDeviceError
from opmatrix.runtime.graph import DeviceInfo, Outcome
from opmatrix.validation.tensor import Call, Tensor

# Where each tensor starts in the lane's memory.
Offsets = Mapping[str, int]
# Build, copy and kernel; a plain tuple is the cheapest to pickle.
Seconds = tuple[float, float, float]


class Jobs:
    def __init__(
        self, options: WorkerOptions, stored: Iterable[StoredModel], supervisor: socket.socket, status: WorkerStatus
    ) -> None:
        self.runs, self.loads = ThreadPoolExecutor(1, "runs"), ThreadPoolExecutor(1, "loads")
        self._status, self._reporting = status, threading.Lock()
        self._engine: Engine | None = None
        try:
            self._engine = Engine(
                options.device,
                cache_dir=options.cache_dir,
                max_plans=options.max_plans,
                max_programs=options.max_programs,
            )
        except NoDeviceError as error:
            self._why_no_engine = str(error)
        self._models = ModelStore(self.engine, options, stored, supervisor, status)

    def engine(self) -> Engine:
        if self._engine is None:
            raise NoDeviceError(self._why_no_engine)
        return self._engine

    def report(self) -> None:
        if self._engine is None:
            return
        with self._reporting:
            status, stats = self._status, self._engine.stats()
            status.programs_built, status.programs_cached = stats.programs_built, stats.programs_cached
            status.plans_cached, status.device_bytes = stats.plans_cached, stats.device_bytes

    def queue_for(self, name: str, subject: object = None, *_: object) -> Executor | None:
        """Loads have a queue of their own, so that a large one holds up no run. A description waits in neither."""
        if name.startswith("describe"):
            return None
        is_load = name == "load_model" or (isinstance(subject, str) and self._models.needs_loading(subject))
        return self.loads if is_load else self.runs

    def describe_device(self, memory: mmap.mmap) -> DeviceInfo:
        return self.engine().info

    def describe_model(self, memory: mmap.mmap, model_id: str) -> LoadedModel:
        return self._models.describe(model_id)

    def describe_models(self, memory: mmap.mmap) -> list[ModelSummary]:
        return self._models.most_recent_first()

    def run_call(self, memory: mmap.mmap, call: Call, inputs: Offsets, outputs: Offsets) -> Seconds:
        into = _views(memory, call.outputs, outputs)
        return _seconds(self.engine().run(call, _views(memory, call.inputs, inputs), into))

    def run_model(self, memory: mmap.mmap, model_id: str, inputs: Offsets, outputs: Offsets) -> Seconds:
        with self._models.using(model_id) as (model, resident):
            into = _views(memory, model.tensors, outputs)
            return _seconds(resident.run(_views(memory, model.tensors, inputs), list(outputs), into))

    def load_model(self, memory: mmap.mmap, model_id: str, start: int, size: int) -> LoadedModel:
        return self._models.load(model_id, memoryview(memory)[start : start + size])

    def delete_model(self, memory: mmap.mmap, model_id: str) -> None:
        self._models.delete(model_id)


def _views(memory: mmap.mmap, tensors: Mapping[str, Tensor], offsets: Offsets) -> dict[str, Array]:
    return {
        name: np.ndarray(tensors[name].shape, NUMPY_TYPES[tensors[name].dtype], memory, offset)
        for name, offset in offsets.items()
    }


def _seconds(outcome: Outcome) -> Seconds:
    return outcome.timings.build, outcome.timings.copy, outcome.timings.kernel
