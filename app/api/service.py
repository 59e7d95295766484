"""What the routes work with."""

from cachetools import LRUCache

from opmatrix.api.decoding import Decoder, ModelFile, Run
from opmatrix.api.errors import TooLargeError
from opmatrix.api.settings import Settings
from opmatrix.api.side_processes import SideProcesses
from opmatrix.api.worker.client import Lease, RunSeconds, WorkerClient
from opmatrix.api.worker.lanes import LanePool
from opmatrix.api.worker.wire import LoadedModel, ModelSummary, WorkerLink
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.rewriting.fixing import went_too_far, with_comparison
from opmatrix.rewriting.result import Comparison, FixedModel
from opmatrix.runtime.errors import DeviceError
from opmatrix.validation.tensor import flat_items
from opmatrix.validation.validator import load_validator


class ModelLibrary:
    def __init__(self, settings: Settings, decoder: Decoder, worker: WorkerClient) -> None:
        self._decoder, self._worker = decoder, worker
        # A small file can describe much work, so every file is read in a side process.
        self.readers = SideProcesses(settings.max_queue_bytes)
        # An id is a hash of the model, so its description never changes.
        self._seen: LRUCache[str, LoadedModel] = LRUCache(settings.max_models)

    async def load(self, lease: Lease, file: ModelFile, target: str) -> LoadedModel:
        model_id, pickled_graph = await self.readers.call(len(file.content), self._decoder.model_graph, file, target)
        model = self._seen[model_id] = await lease.load_model(model_id, pickled_graph)
        return model

    async def fix(self, lease: Lease, file: ModelFile, target: str, allow: bool, compare: bool) -> FixedModel:
        for is_exact in (False, True):
            fixed = await self.readers.call(len(file.content), self._decoder.fixed_model, file, target, allow, is_exact)
            if compare and fixed.changes:
                fixed = with_comparison(fixed, await self._compared(lease, file, fixed.content))
            if not went_too_far(fixed, allow):
                break
        return fixed

    async def _compared(self, lease: Lease, file: ModelFile, fixed: bytes) -> Comparison:
        try:
            graphs = await self.readers.call(len(file.content), self._decoder.graphs_to_compare, file, fixed)
            return graphs if isinstance(graphs, Comparison) else await lease.compare(graphs)
        except (DeviceError, TooLargeError) as error:
            return Comparison.failed(error)

    async def find(self, model_id: str) -> LoadedModel:
        model: LoadedModel = await self._worker.describe("model", model_id)
        self._seen[model_id] = model
        return model

    async def find_for_run(self, model_id: str) -> LoadedModel:
        """The model may be gone by now, which the run itself finds out."""
        return self._seen.get(model_id) or await self.find(model_id)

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
        self.models = ModelLibrary(settings, self.decoder, self.worker)

    def close(self) -> None:
        self.worker.stop()
        self.codecs.close()
        self.models.readers.close()


async def perform(lease: Lease, run: Run) -> tuple[Outputs, RunSeconds]:
    wanted = dict(flat_items(run.outputs)) if isinstance(run.subject, str) else run.subject.outputs
    arrays, seconds = await lease.run(run.subject, run.inputs, wanted)
    return Outputs(run.outputs, arrays, run.warnings), seconds
