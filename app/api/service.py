"""What the routes work with."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from opmatrix.api.decoding import Decoder, ModelRequest, Run
from opmatrix.api.errors import QueueFullError, StorageError, TooLargeError, UnknownModelError
from opmatrix.api.limits import check_run
from opmatrix.api.model_folder import ModelFolder, id_of
from opmatrix.api.settings import Settings
from opmatrix.api.side_processes import SideProcesses
from opmatrix.api.worker.client import Lease, RunSeconds, WorkerClient
from opmatrix.api.worker.lanes import LanePool
from opmatrix.api.worker.wire import MODEL_ID, LoadedModel, ModelCall, ModelSummary, NamedModel, WorkerLink
from opmatrix.errors import OpmatrixError
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.rewriting.fixing import fix_and_compare
from opmatrix.rewriting.result import Comparison, FixedModel
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.results import DeviceInfo
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import load_validator

_MOST_SHAPES = 1024
_Read = TypeVar("_Read")
_log = logging.getLogger("opmatrix")


class ModelLibrary:
    """A model goes by its id, or by a name: that of a file in the folder, or one that its load gave it."""

    def __init__(self, settings: Settings, decoder: Decoder, worker: WorkerClient, target: str) -> None:
        self._settings, self._decoder, self._worker, self._target = settings, decoder, worker, target
        # A small file can describe much work, so every file is read in a side process first.
        self.readers, self.folder = SideProcesses(settings.max_queue_bytes), ModelFolder(settings.models)
        # An id is a hash of the model, so neither its description nor the outputs for some inputs ever change.
        self._seen: LRUCache[str, LoadedModel] = LRUCache(settings.max_models)
        self._outputs: LRUCache[object, Mapping[str, Tensor]] = LRUCache(_MOST_SHAPES)

    async def read(
        self, lease: Lease, reader: Callable[..., _Read], request: ModelRequest, *arguments: object
    ) -> _Read:
        content = request.content
        return await self.readers.call(content.size, reader, request, *arguments, shared=lease.shared(content))

    async def load(self, lease: Lease, request: ModelRequest, target: str) -> LoadedModel:
        order = await self.read(lease, self._decoder.model_order, request, target)
        model = self._seen[order.id] = await lease.load_model(order, request.content)
        return model

    async def fix(self, lease: Lease, file: ModelRequest, target: str, allow: bool, compare: bool) -> FixedModel:
        fix = partial(self.read, lease, self._decoder.fixed_model, file, target, allow)
        return await fix_and_compare(fix, partial(self._compared, lease, file) if compare else None, allow)

    async def _compared(self, lease: Lease, file: ModelRequest, fixed: bytes) -> Comparison:
        try:
            graphs = await self.read(lease, self._decoder.graphs_to_compare, file, fixed)
            return graphs if isinstance(graphs, Comparison) else await lease.compare(graphs)
        except (DeviceError, TooLargeError) as error:
            return Comparison.failed(error)

    async def start(self, device: DeviceInfo) -> None:
        """Loads the folder's models. Beside a GPU, a process also gets ready to read the first that is sent."""
        if device.kind != "cpu":
            await self.readers.call(0, self._decoder.prepare_to_read)
        for name in self.folder.names()[: self._settings.max_models]:
            try:
                await self.id_for(name)
            except (OpmatrixError, QueueFullError, StorageError, TooLargeError, UnknownModelError) as error:
                _log.warning("The model %r does not load: %s", name, error)

    async def id_for(self, name: str) -> str:
        """Loads a file of the folder if need be. Raises UnknownModelError."""
        if MODEL_ID.fullmatch(name):
            return name
        if not (path := self.folder.find(name)):
            if not (named := await self.named(name)) or named.path:
                raise UnknownModelError(name)
            return named.id
        name = self.folder.name_of(path)
        with suppress(FileNotFoundError):
            if (named := await self.named(name)) and named.id == id_of(path):
                return named.id
            with self._worker.lease() as lease:
                return (
                    await self.load(lease, ModelRequest(np.empty(0, np.uint8), {}, (), name, path), self._target)
                ).id
        raise UnknownModelError(name)

    async def named(self, name: str) -> NamedModel | None:
        found: NamedModel | None = await self._worker.describe("name", name)
        return found

    async def find(self, name: str) -> LoadedModel:
        model: LoadedModel = await self._worker.describe("model", await self.id_for(name))
        self._seen[model.id] = model
        return model

    async def find_for_run(self, name: str) -> LoadedModel:
        """The model may be gone by now, which the run itself finds out."""
        model_id = await self.id_for(name)
        return self._seen.get(model_id) or await self.find(model_id)

    async def sized(self, lease: Lease, run: Run, is_fastest: bool = False) -> Run:
        """The run with the sizes of its outputs, which for new shapes only a plan can tell."""
        if not isinstance(call := run.subject, ModelCall):
            return run
        started = perf_counter()
        shapes, model = {name: each.shape for name, each in call.inputs.items()}, self._seen.get(call.id)
        if is_fastest or not model or any(model.inputs[name].shape != shape for name, shape in shapes.items()):
            check_run(self._settings, call.inputs.values())
            key = call.id, *shapes.values(), *call.outputs
            if is_fastest or (outputs := self._outputs.get(key)) is None:
                outputs = self._outputs[key] = await lease.perform("plan", call.id, shapes, [*call.outputs], is_fastest)
            call = call._replace(outputs=outputs)
        check_run(self._settings, (*call.inputs.values(), *call.outputs.values()))
        return Run(call, run.inputs, call.outputs, planning_seconds=perf_counter() - started)

    async def loaded(self) -> list[ModelSummary]:
        """The most recently used first."""
        models: list[ModelSummary] = await self._worker.describe("models")
        return models

    async def delete(self, lease: Lease, model_id: str) -> None:
        self._seen.pop(model_id, None)
        await lease.perform("delete_model", model_id)


class Service:
    def __init__(self, settings: Settings, link: WorkerLink | None = None) -> None:
        """Joins the worker behind `link`, or has one of its own. Raises MatrixError or OSError."""
        self.settings, self.validator = settings, load_validator(settings.matrix)
        self.decoder, self.codecs = Decoder(settings, self.validator), SideProcesses(settings.max_queue_bytes)
        lanes = LanePool(settings.max_queue, settings.max_queue_bytes)
        self.worker = WorkerClient(settings.worker_options(), lanes, link)
        self.models = ModelLibrary(settings, self.decoder, self.worker, self.validator.target(None))

    def close(self) -> None:
        self.worker.stop()
        self.codecs.close()
        self.models.readers.close()


async def perform(lease: Lease, run: Run) -> tuple[Outputs, RunSeconds]:
    arrays, (queue, build, copy, kernel) = await lease.run(run.subject, run.inputs, run.subject.outputs)
    return Outputs(run.outputs, arrays, run.warnings), (queue, build + run.planning_seconds, copy, kernel)
