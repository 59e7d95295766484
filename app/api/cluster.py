"""The same app on Ray Serve: a replica for each device, a front that routes by model, and a catalogue of model files.

Ray does all scheduling. It sends a request that names a model to a replica that has reported holding it.
"""

import asyncio
import re
import signal
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

import ray
from cachetools import LRUCache
from ray import serve
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Scope

from opmatrix.api.answers import problem_answer, route_path
from opmatrix.api.app import app_for
from opmatrix.api.bodies import HEADERS, receive_bytes
from opmatrix.api.decoding import ModelRequest
from opmatrix.api.errors import UnknownModelError, WorkerLostError
from opmatrix.api.gate import Access
from opmatrix.api.service import ModelLibrary, Service
from opmatrix.api.settings import Settings
from opmatrix.api.worker.client import Lease
from opmatrix.api.worker.wire import MODEL_ID, LoadedModel, ModelSummary, NamedModel

_NAME = "opmatrix"
_NAMES_MODEL = re.compile(f"/v[12]/models/({MODEL_ID.pattern})")
_FORWARDED = ("type", "method", "scheme", "path", "root_path", "query_string", "headers", "client", "server")
_ATTEMPTS = 3
_CATALOGUE_BYTES = 8 << 30


class Catalogue:
    """Each loaded model's file, for any replica that lacks it. It uses no device, so no driver can crash it."""

    def __init__(self, max_models: int) -> None:
        least_charge = _CATALOGUE_BYTES // max_models
        self._models: LRUCache[str, tuple[LoadedModel, ModelRequest]] = LRUCache(
            _CATALOGUE_BYTES, lambda entry: min(max(entry[1].content.size, least_charge), _CATALOGUE_BYTES)
        )

    async def add(self, model: LoadedModel, file: ModelRequest) -> None:
        if model.name and (earlier := await self.named(model.name)):
            del self._models[earlier.id]
        self._models[model.id] = model, file

    async def named(self, name: str) -> NamedModel | None:
        return next((NamedModel(each.id, file.path) for each, file in self._models.values() if each.name == name), None)

    async def holds(self, model_id: str) -> bool:
        return self._models.get(model_id) is not None  # Unlike `in`, this counts as a use.

    async def file(self, model_id: str) -> ModelRequest | None:
        return self._models[model_id][1] if model_id in self._models else None

    async def remove(self, model_id: str) -> bool:
        return self._models.pop(model_id, None) is not None

    async def loaded(self) -> list[ModelSummary]:
        return [model.summary() for model, _ in self._models.values()]


class _ClusterLibrary(ModelLibrary):
    """The catalogue says which models exist; this replica's device is a cache of them."""

    def __init__(self, service: Service, catalogue: Any, report: Callable[[str], Awaitable[object]]) -> None:
        super().__init__(service.settings, service.decoder, service.worker, service.validator.target(None))
        self._catalogue, self._report = catalogue, report

    async def load(self, lease: Lease, request: ModelRequest, target: str) -> LoadedModel:
        model = await super().load(lease, request, target)
        await self._catalogue.add.remote(model, request)
        await self._report(model.id)
        return model

    async def named(self, name: str) -> NamedModel | None:
        found: NamedModel | None = await self._catalogue.named.remote(name)
        return found

    async def find(self, name: str) -> LoadedModel:
        model_id = await self.id_for(name)
        if not await self._catalogue.holds.remote(model_id):
            raise UnknownModelError(model_id)
        await self._report(model_id)
        with suppress(UnknownModelError):
            return await super().find(model_id)
        if (file := await self._catalogue.file.remote(model_id)) is None:
            raise UnknownModelError(model_id)
        with self._worker.lease() as lease:
            return await super().load(lease, file, self._target)

    find_for_run = find

    async def loaded(self) -> list[ModelSummary]:
        return list(await self._catalogue.loaded.remote())

    async def delete(self, lease: Lease, model_id: str) -> None:
        if not await self._catalogue.remove.remote(model_id):
            raise UnknownModelError(model_id)
        with suppress(UnknownModelError):
            await super().delete(lease, model_id)


class Replica:
    async def __init__(self, settings: Settings, catalogue: Any) -> None:  # type: ignore[misc]
        async def hold(model_id: str) -> str:
            return model_id

        report = serve.multiplexed(max_num_models_per_replica=settings.max_models)(hold)
        service = Service(settings)
        service.models = _ClusterLibrary(service, catalogue, report)
        self._app = app_for(service)
        self._running = AsyncExitStack()
        await self._running.enter_async_context(self._app.router.lifespan_context(self._app))

    async def __del__(self) -> None:
        await self._running.aclose()

    async def answer(self, scope: Scope, body: bytes) -> tuple[Message, bytes]:
        sent: list[Message] = []
        unread = asyncio.Queue[Message]()
        unread.put_nowait({"type": "http.request", "body": body})

        async def send(message: Message) -> None:
            sent.append(message)

        await self._app(scope, unread.get, send)
        return sent[0], b"".join(message.get("body", b"") for message in sent[1:])


class Front:
    def __init__(self, settings: Settings, replicas: Any) -> None:
        self._settings, self._access, self._replicas = settings, Access(settings), replicas

    async def __call__(self, request: Request) -> Response:
        scope = request.scope
        try:
            scope[HEADERS] = dict(scope["headers"])
            self._access.check(scope, route_path(scope), scope[HEADERS])  # Before a stranger's body is read.
            start, body = await self._forward(scope, await receive_bytes(request, self._settings, "max_body_bytes"))
        except Exception as error:
            return problem_answer(scope, error)
        response = Response(body, start["status"])
        response.raw_headers = start["headers"]
        return response

    async def _forward(self, scope: Scope, body: bytes) -> tuple[Message, bytes]:
        named = _NAMES_MODEL.match(route_path(scope))
        replicas = self._replicas.options(multiplexed_model_id=named[1]) if named else self._replicas
        for _ in range(_ATTEMPTS):  # Any request may be repeated, so one whose replica died goes to another.
            with suppress(ray.exceptions.RayActorError):
                answer: tuple[Message, bytes] = await replicas.answer.remote(
                    {key: scope.get(key) for key in _FORWARDED}, body
                )
                return answer
        raise WorkerLostError("replicas ended during this request, and are being restarted; try again")


def serve_on_ray(settings: Settings, replicas: int) -> None:
    """Serves until interrupted, on the cluster that RAY_ADDRESS names or else on a local one."""
    ray.init(include_dashboard=False)
    gpus = int(ray.cluster_resources().get("GPU", 0) > 0)
    queue = settings.max_queue

    def deployment(actor: type, num_gpus: int = 0, **options: int) -> Any:
        return serve.deployment(ray_actor_options={"num_cpus": 0, "num_gpus": num_gpus}, **options)(actor)

    catalogue = deployment(Catalogue, max_ongoing_requests=queue).bind(settings.max_models * replicas)
    # A replica takes more than its own queue holds, so that it can refuse with a 429 and still give verdicts.
    devices = deployment(Replica, gpus, num_replicas=replicas, max_ongoing_requests=2 * queue).bind(settings, catalogue)
    front = deployment(Front, max_ongoing_requests=2 * queue * replicas).bind(settings, devices)
    serve.start(http_options={"host": settings.host, "port": settings.port})
    try:
        serve.run(front, name=_NAME, route_prefix="/")
        while True:
            signal.pause()
    finally:
        serve.delete(_NAME)
