"""The worker's models. Each is also in a file that the supervisor holds open, so that it outlives the worker."""

import os
import pickle
import socket
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

from opmatrix.api.errors import TooLargeError, UnknownModelError, storing
from opmatrix.api.worker.wire import MODEL_NOTE, LoadedModel, ModelSummary, StoredModel, WorkerOptions, WorkerStatus
from opmatrix.compiler.steps import Graph
from opmatrix.runtime.engine import Engine, LoadedGraph

_IN_TMPDIR = "the model in its temporary folder (TMPDIR)"


@dataclass(slots=True)
class _Entry:
    """`resident` is None for a model that an earlier worker loaded, until it is run."""

    model: LoadedModel
    file: IO[bytes]
    resident: LoadedGraph | None = None


class ModelStore:
    """One thread loads, while others run and describe."""

    def __init__(
        self,
        engine: Callable[[], Engine],
        options: WorkerOptions,
        stored: Iterable[StoredModel],
        supervisor: socket.socket,
        status: WorkerStatus,
    ) -> None:
        self._engine, self._options, self._supervisor, self._status = engine, options, supervisor, status
        # The least recently used comes first.
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        # Held while a model runs or the entries change, so that none is released in the middle of a run.
        self._lock = threading.RLock()
        for descriptor, description_at in stored:
            (file := os.fdopen(descriptor, "rb")).seek(description_at)
            model: LoadedModel = pickle.load(file)
            self._entries[model.id] = _Entry(model, file)
        self._report()

    def describe(self, model_id: str) -> LoadedModel:
        return self._entry(model_id).model

    def most_recent_first(self) -> list[ModelSummary]:
        return [entry.model.summary() for entry in list(self._entries.values())][::-1]

    def needs_loading(self, model_id: str) -> bool:
        return (entry := self._entries.get(model_id)) is not None and entry.resident is None

    @contextmanager
    def using(self, model_id: str) -> Iterator[tuple[LoadedModel, LoadedGraph]]:
        entry = self._entry(model_id)
        resident = entry.resident or self._engine().load(_graph_in(entry.file))
        with self._lock:
            if self._entries.get(model_id) is not entry:
                resident.release()
                raise UnknownModelError(model_id)
            entry.resident = resident
            self._entries.move_to_end(model_id)
            yield entry.model, resident

    def load(self, model_id: str, pickled_graph: memoryview) -> LoadedModel:
        with self._lock:
            if model_id in self._entries:
                self._entries.move_to_end(model_id)
                return self.describe(model_id)
        with ExitStack() as on_failure:
            with storing(_IN_TMPDIR):
                # A cleaner may have removed the folder itself.
                os.makedirs(tempfile.gettempdir(), exist_ok=True)
                file = on_failure.enter_context(tempfile.TemporaryFile())
                file.write(pickled_graph)
                graph = _graph_in(file)
            resident = self._engine().load(graph, self._make_room)
            on_failure.callback(resident.release)
            inputs, outputs = dict(graph.inputs), dict(graph.outputs)
            model = LoadedModel(model_id, inputs, outputs, resident.device_bytes, graph.named_tensors())
            with storing(_IN_TMPDIR):
                file.seek(len(pickled_graph))
                pickle.dump(model, file)
                file.flush()
            on_failure.pop_all()
        with self._lock:
            note = MODEL_NOTE.pack(model_id.encode(), len(pickled_graph))
            socket.send_fds(self._supervisor, [note], [file.fileno()])
            self._entries[model_id] = _Entry(model, file, resident)
            self._report()
        return model

    def delete(self, model_id: str) -> None:
        with self._lock:
            entry = self._entry(model_id)
            del self._entries[model_id]
            self._supervisor.sendall(MODEL_NOTE.pack(model_id.encode(), 0))
            entry.file.close()
            if entry.resident:
                entry.resident.release()
            self._report()

    def _make_room(self, needed: int) -> None:
        budget = self._options.model_memory_bytes or self._engine().info.memory_bytes // 2
        if needed > budget:
            raise TooLargeError(
                f"the model needs {needed} bytes on the device, and the limit for all models is {budget} "
                "(--model-memory-bytes)"
            )
        with self._lock:
            while len(self._entries) >= self._options.max_models or needed + self._status.model_bytes > budget:
                self.delete(next(iter(self._entries)))

    def _entry(self, model_id: str) -> _Entry:
        if (entry := self._entries.get(model_id)) is None:
            raise UnknownModelError(model_id)
        return entry

    def _report(self) -> None:
        self._status.models_loaded = len(self._entries)
        self._status.model_bytes = sum(entry.model.device_bytes for entry in self._entries.values())


def _graph_in(file: IO[bytes]) -> Graph:
    """From a file and not from bytes, so that other threads get a turn at each read."""
    file.seek(0)
    graph: Graph = pickle.load(file)
    return graph
