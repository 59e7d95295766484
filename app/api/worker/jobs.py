"""What the worker can be asked to do. A job is a method's name and its arguments."""

import mmap
import pickle
import socket
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

import numpy as np

from opmatrix.api.limits import check_graph
from opmatrix.api.worker.model_store import ModelStore
from opmatrix.api.worker.wire import LoadedModel, ModelCall, ModelOrder, StoredModel, WorkerOptions, WorkerStatus
from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.formats.reading import Shapes
from opmatrix.rewriting.result import Comparison
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import NoDeviceError, NotReadyError
from opmatrix.runtime.results import EngineStats
from opmatrix.validation.tensor import Call, Tensor

_MOST_BUILDS = 16
# Where each tensor starts in the lane's memory.
Offsets = Mapping[str, int]


class Jobs:
    def __init__(
        self, options: WorkerOptions, stored: Iterable[StoredModel], supervisor: socket.socket, status: WorkerStatus
    ) -> None:
        self.runs, self.loads = ThreadPoolExecutor(1, "runs"), ThreadPoolExecutor(1, "loads")
        self.builds, self._options = ThreadPoolExecutor(_MOST_BUILDS, "builds"), options
        self._status, self._reporting = status, threading.Lock()
        self._engine: Engine | None = None
        try:
            limits = {"max_plans": options.max_plans, "max_programs": options.max_programs}
            self._engine = Engine(options.device, cache_dir=options.cache_dir, **limits)
            self._engine.keep_builders(options.build_processes)
            if self._engine.info.kind != "cpu":
                from opmatrix.compiler.pipeline import prepare_to_compile

                prepare_to_compile()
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

    def queue_for(self, name: str) -> Executor | None:
        """Loads and builds have queues of their own, so that they hold up no run. A description waits in none."""
        if name == "describe":
            return None
        if name in ("load_model", "compare", "again"):
            return self.loads
        return self.builds if name in ("plan", "warm") else self.runs

    def again(self, memory: mmap.mmap, name: str, *arguments: object) -> object:
        """For two jobs of which either may have ended the last worker. They share one queue, and so take turns."""
        return getattr(self, "build_and_run" if name == "run" else name)(memory, *arguments)

    def describe(self, memory: mmap.mmap, subject: str, key: str = "") -> object:
        if subject == "device":
            return self.engine().info
        if subject == "models":
            return self._models.most_recent_first()
        return self._models.describe(key) if subject == "model" else self._models.named(key)

    def run(
        self, memory: mmap.mmap, subject: Call | ModelCall, inputs: Offsets, outputs: Offsets, may_build: bool = False
    ) -> tuple[float, ...]:
        """Gives the outcome's seconds. Raises NotReadyError if it is a job for `build_and_run`."""
        given, into = _views(memory, subject.inputs, inputs), _views(memory, subject.outputs, outputs)
        if isinstance(subject, Call):
            return self.engine().run(subject, given, into, may_build)[1:]
        resident = self._models.resident(subject.id, may_build)
        if not may_build and not resident.has_plan({name: each.shape for name, each in given.items()}, [*outputs]):
            raise NotReadyError
        return resident.run(given, [*outputs], into)[1:]

    def build_and_run(
        self, memory: mmap.mmap, subject: Call | ModelCall, inputs: Offsets, outputs: Offsets
    ) -> tuple[float, ...]:
        return self.run(memory, subject, inputs, outputs, may_build=True)

    def warm(self, memory: mmap.mmap, call: Call) -> None:
        self.engine().warm(call)

    def plan(
        self, memory: mmap.mmap, model_id: str, shapes: Shapes, wanted: list[str], is_fastest: bool
    ) -> dict[str, Tensor]:
        """The wanted tensors at these shapes."""
        resident = self._models.resident(model_id, may_load=True)
        tensors = resident.plan(shapes, wanted, partial(check_graph, self._options)).resident.layout.tensors
        if is_fastest:
            resident.prepare(shapes)
        self._models.report()
        return {name: tensors[name] for name in wanted}

    def load_model(self, memory: mmap.mmap, order: ModelOrder, start: int, size: int) -> LoadedModel:
        return self._models.load(order, memoryview(memory)[start : start + size])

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
