"""What the worker can be asked to do. A job is a method's name and its arguments."""

import mmap
import pickle
import socket
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from opmatrix.api.worker.model_store import ModelStore
from opmatrix.api.worker.wire import LoadedModel, StoredModel, WorkerOptions, WorkerStatus
from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.rewriting.result import Comparison
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import NoDeviceError
from opmatrix.runtime.results import EngineStats
from opmatrix.validation.tensor import Call, Tensor

# Where each tensor starts in the lane's memory.
Offsets = Mapping[str, int]


class Jobs:
    def __init__(
        self, options: WorkerOptions, stored: Iterable[StoredModel], supervisor: socket.socket, status: WorkerStatus
    ) -> None:
        self.runs, self.loads = ThreadPoolExecutor(1, "runs"), ThreadPoolExecutor(1, "loads")
        self._status, self._reporting = status, threading.Lock()
        self._engine: Engine | None = None
        try:
            limits = {"max_plans": options.max_plans, "max_programs": options.max_programs}
            self._engine = Engine(options.device, cache_dir=options.cache_dir, **limits)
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
            for name, count in zip(EngineStats._fields, self._engine.stats(), strict=True):
                setattr(self._status, name, count)

    def queue_for(self, name: str, subject: object = None, *_: object) -> Executor | None:
        """Loads have a queue of their own, so that a large one holds up no run. A description waits in neither."""
        if name == "describe":
            return None
        is_load = name in ("load_model", "compare") or (
            isinstance(subject, str) and self._models.needs_loading(subject)
        )
        return self.loads if is_load or name == "again" else self.runs

    def again(self, memory: mmap.mmap, name: str, *arguments: object) -> object:
        """For two jobs of which either may have ended the last worker. They share one queue, and so take turns."""
        return getattr(self, name)(memory, *arguments)

    def describe(self, memory: mmap.mmap, subject: str, model_id: str = "") -> object:
        if subject == "device":
            return self.engine().info
        return self._models.describe(model_id) if subject == "model" else self._models.most_recent_first()

    def run(self, memory: mmap.mmap, subject: Call | str, inputs: Offsets, outputs: Offsets) -> tuple[float, ...]:
        """Runs a call, or the model with this id. Gives the outcome's seconds."""
        if isinstance(subject, Call):
            into = _views(memory, subject.outputs, outputs)
            return self.engine().run(subject, _views(memory, subject.inputs, inputs), into)[1:]
        with self._models.using(subject) as (model, resident):
            into = _views(memory, model.tensors, outputs)
            return resident.run(_views(memory, model.tensors, inputs), list(outputs), into)[1:]

    def load_model(self, memory: mmap.mmap, model_id: str, start: int, size: int) -> LoadedModel:
        return self._models.load(model_id, memoryview(memory)[start : start + size])

    def compare(self, memory: mmap.mmap, start: int, size: int) -> Comparison:
        """Of two pickled graphs. Neither is kept, so no loaded model is evicted."""
        from opmatrix.rewriting.comparison import compared

        graphs, engine = pickle.loads(memoryview(memory)[start : start + size]), self.engine()
        return compared(graphs, lambda graph, inputs: engine.run_once(graph, inputs).outputs)

    def delete_model(self, memory: mmap.mmap, model_id: str) -> None:
        self._models.delete(model_id)


def _views(memory: mmap.mmap, tensors: Mapping[str, Tensor], offsets: Offsets) -> dict[str, Array]:
    return {
        name: np.ndarray(tensors[name].shape, NUMPY_TYPES[tensors[name].dtype], memory, offset)
        for name, offset in offsets.items()
    }
