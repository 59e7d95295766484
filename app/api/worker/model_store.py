"""The worker's models. Each is also in a file that the supervisor holds open, so that it outlives the worker."""

import mmap
import os
import pickle
import socket
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import IO

from opmatrix.api.errors import TooLargeError, UnknownModelError, storing
from opmatrix.api.worker.wire import (
    MODEL_NOTE,
    LoadedModel,
    ModelOrder,
    ModelSummary,
    NamedModel,
    StoredModel,
    WorkerOptions,
    WorkerStatus,
)
from opmatrix.formats.errors import ModelError
from opmatrix.formats.model_file import ModelFile
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import NotReadyError
from opmatrix.runtime.loaded import ResidentModel
from opmatrix.validation.validator import Validator, builtin_validator

_IN_TMPDIR = "the model in its temporary folder (TMPDIR)"


@dataclass(slots=True)
class _Entry:
    """`file` starts with the `size` bytes that were sent. An earlier worker's model is `resident` once it is run."""

    order: ModelOrder
    model: LoadedModel
    file: IO[bytes]
    size: int
    resident: ResidentModel | None = None


class ModelStore:
    """Threads may share it. A model's memory is freed when the last run that has it is done."""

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
        self._lock, self._loading = threading.RLock(), threading.Lock()
        for descriptor, description_at in stored:
            (file := os.fdopen(descriptor, "rb")).seek(description_at)
            order, model = pickle.load(file)
            self._entries[order.id] = _Entry(order, model, file, description_at)
        self.report()

    def describe(self, model_id: str) -> LoadedModel:
        return self._entry(model_id).model

    def named(self, name: str) -> NamedModel | None:
        orders = (entry.order for entry in list(self._entries.values()))
        return next((NamedModel(each.id, each.path) for each in orders if each.name == name), None)

    def most_recent_first(self) -> list[ModelSummary]:
        return [entry.model.summary() for entry in list(self._entries.values())][::-1]

    def resident(self, model_id: str, may_load: bool) -> ResidentModel:
        """Raises NotReadyError if it would have to be put back on the device, and may not."""
        with self._lock:
            entry = self._entry(model_id)
            self._entries.move_to_end(model_id)
        if entry.resident is None:
            if not may_load:
                raise NotReadyError
            with self._loading:
                entry.resident = entry.resident or self._placed(entry.order, entry.file, entry.size)
        return entry.resident

    def load(self, order: ModelOrder, content: memoryview) -> LoadedModel:
        with self._lock:
            if order.id in self._entries:
                self._entries.move_to_end(order.id)
                return self.describe(order.id)
        with self._loading, ExitStack() as on_failure:
            with storing(_IN_TMPDIR):
                # A cleaner may have removed the folder itself.
                os.makedirs(tempfile.gettempdir(), exist_ok=True)
                file = on_failure.enter_context(tempfile.TemporaryFile())
                file.write(content)
                file.flush()
            resident = self._placed(order, file, len(content))
            inputs, outputs, tensors, sizes = resident.model.description
            model = LoadedModel(order.id, order.name, inputs, outputs, resident.device_bytes, tensors, sizes)
            with storing(_IN_TMPDIR):
                pickle.dump((order, model), file)
                file.flush()
            on_failure.pop_all()
        with self._lock:
            if order.name and (earlier := self.named(order.name)):
                self.delete(earlier.id)
            while len(self._entries) >= self._options.max_models:
                self.delete(next(iter(self._entries)))
            socket.send_fds(self._supervisor, [MODEL_NOTE.pack(order.id.encode(), len(content))], [file.fileno()])
            self._entries[order.id] = _Entry(order, model, file, len(content), resident)
            self.report()
        return model

    def delete(self, model_id: str) -> None:
        with self._lock:
            entry = self._entry(model_id)
            del self._entries[model_id]
            self._supervisor.sendall(MODEL_NOTE.pack(model_id.encode(), 0))
            entry.file.close()
            self.report()

    def report(self) -> None:
        self._status.models_loaded, self._status.model_bytes = len(self._entries), _bytes_of(self._residents())

    def _placed(self, order: ModelOrder, file: IO[bytes], size: int) -> ResidentModel:
        """Loads of one file that differ in their shapes or names have the same weights."""
        from opmatrix.compiler.any_shape import AnyShapeModel
        from opmatrix.compiler.pipeline import ModelCompiler

        entries = list(self._entries.values())
        if twin := next((x.resident for x in entries if x.resident and x.order.source == order.source), None):
            compiler = twin.model.compiler
        else:
            try:
                sent = b"" if order.path else memoryview(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ))
                read = ModelFile.at(order.path) if order.path else ModelFile.of(sent)
            except OSError as error:
                raise ModelError(f"the model cannot be read: {error.strerror}") from None
            except ValueError:
                raise UnknownModelError(order.id) from None
            compiler = ModelCompiler(read, _validator(order.matrix), order.target, order.outputs)
        model, make_room = AnyShapeModel(compiler, order.shapes), partial(self._make_room, order.id)
        return self._engine().load_model(model, make_room, twin.weights if twin else None)

    def _make_room(self, model_id: str, needed: int) -> None:
        """The plans that can be made again go before any model does."""
        budget = self._options.model_memory_bytes or self._engine().info.memory_bytes // 2
        with self._lock:
            own = entry.resident if (entry := self._entries.get(model_id)) else None
            if (least := needed + (own.least_bytes if own else 0)) > budget:
                raise TooLargeError(
                    f"the model needs {least} bytes on the device, and the limit for all models is {budget} "
                    "(--model-memory-bytes)"
                )

            def lacks_room() -> bool:
                return needed + _bytes_of(self._residents()) > budget

            if not lacks_room():
                return
            for each in list(self._entries):
                if lacks_room() and (resident := self._entries[each].resident):
                    resident.drop_plans()
                    del resident
            for each in list(self._entries):
                if lacks_room() and each != model_id:
                    self.delete(each)

    def _residents(self) -> list[ResidentModel]:
        return [entry.resident for entry in list(self._entries.values()) if entry.resident]

    def _entry(self, model_id: str) -> _Entry:
        if (entry := self._entries.get(model_id)) is None:
            raise UnknownModelError(model_id)
        return entry


def _bytes_of(models: list[ResidentModel]) -> int:
    return sum(each.plan_bytes for each in models) + sum(each.device_bytes for each in {x.weights for x in models})


@lru_cache(maxsize=1)
def _validator(matrix: bytes | None) -> Validator:
    return Validator(pickle.loads(matrix)) if matrix else builtin_validator()
