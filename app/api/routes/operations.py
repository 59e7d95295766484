"""Health, readiness, metrics and the device."""

from dataclasses import asdict, dataclass

from fastapi import APIRouter, Request, Response
from msgspec import Struct
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from opmatrix.api.answers import json_answer
from opmatrix.api.openapi import Schemas, documented
from opmatrix.api.readiness import Readiness
from opmatrix.api.worker.client import WorkerClient
from opmatrix.runtime.results import DeviceInfo


class Health(Struct):
    status: str


@dataclass(frozen=True, slots=True)
class Device(DeviceInfo):
    """The device that was chosen, and the state of the worker that owns it."""

    worker_pid: int
    worker_restarts: int
    programs_built: int
    programs_cached: int
    device_bytes: int


def operations_router(worker: WorkerClient, readiness: Readiness, schemas: Schemas) -> APIRouter:
    router = APIRouter(tags=["Operations"])

    @router.head("/healthz", include_in_schema=False)
    @router.get("/healthz", **documented("Say that the server is alive", schemas.json(Health)))
    async def health() -> Response:
        return json_answer(Health("ok"))

    @router.head("/readyz", include_in_schema=False)
    @router.get("/readyz", **documented("Prove that the device can run a kernel", schemas.json(Health)))
    async def ready() -> Response:
        await readiness.require()
        return json_answer(Health("ready"))

    @router.get("/metrics", **documented("Give metrics for Prometheus", {"text/plain": {"schema": {"type": "string"}}}))
    async def expose_metrics(request: Request) -> Response:
        return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)

    @router.get("/v1/device", **documented("Describe the device that runs requests", schemas.json(Device)))
    async def describe_device() -> Response:
        info, status = await worker.device(), worker.status
        usage = {name: getattr(status, name) for name in ("programs_built", "programs_cached", "device_bytes")}
        return json_answer(Device(**asdict(info), worker_pid=status.pid, worker_restarts=status.restarts, **usage))

    return router
