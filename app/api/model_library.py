"""Checks, loads and finds models."""

import asyncio
import hashlib
import pickle
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec

from opmatrix.api.limits import check_run
from opmatrix.api.runnable_graph import runnable_graph
from opmatrix.api.settings import Settings
from opmatrix.api.threads import THREADS
from opmatrix.kernels.work import estimated_work
from opmatrix.models.check import check_model
from opmatrix.models.reading import read_model
from opmatrix.models.report import ModelReport
from opmatrix.runtime.worker.client import Lease, WorkerClient
from opmatrix.runtime.worker.model_store import LoadedModel
from opmatrix.validation.validator import Validator


class ModelFile(NamedTuple):
    content: bytes
    shapes: Mapping[str, tuple[int, ...]]

    def id(self) -> str:
        """The file's SHA-256. Given shapes make another graph of the same file, so they are hashed with that."""
        digest = hashlib.sha256(self.content).hexdigest()
        if not self.shapes:
            return digest
        return hashlib.sha256(msgspec.json.encode([digest, self.shapes], order="sorted")).hexdigest()


class ModelLibrary:
    def __init__(self, settings: Settings, validator: Validator, worker: WorkerClient) -> None:
        self._settings, self._validator, self._worker = settings, validator, worker
        self._readers = ThreadPoolExecutor(THREADS, "model-reader")

    async def check(self, file: ModelFile, target: str) -> ModelReport:
        checking = self._readers.submit(lambda: check_model(read_model(*file), self._validator, target))
        return await asyncio.wrap_future(checking)

    async def load(self, lease: Lease, file: ModelFile, target: str) -> LoadedModel:
        model_id, pickled_graph = await asyncio.wrap_future(self._readers.submit(self._prepare, file, target))
        return await lease.load_model(model_id, pickled_graph)

    async def find(self, model_id: str) -> LoadedModel:
        return self._worker.models.describe(model_id)

    async def loaded(self) -> list[LoadedModel]:
        """The most recently used first."""
        return self._worker.models.least_recent_first()[::-1]

    async def delete(self, lease: Lease, model_id: str) -> None:
        self._worker.models.describe(model_id)
        await lease.delete_model(model_id)

    def _prepare(self, file: ModelFile, target: str) -> tuple[str, bytes]:
        graph = runnable_graph(read_model(*file), self._validator, target)
        for step in graph.steps:
            check_run(self._settings, (*step.call.inputs.values(), *step.call.outputs.values()))
        check_run(self._settings, (), sum(estimated_work(step.call) for step in graph.giving(graph.outputs).steps))
        return file.id(), pickle.dumps(graph, pickle.HIGHEST_PROTOCOL)
