"""Assembles the service."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.routing import APIRoute
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from opmatrix.api.decoding import Decoder
from opmatrix.api.diff import diff_router
from opmatrix.api.gate import Gate
from opmatrix.api.metrics import Metrics
from opmatrix.api.model_library import ModelLibrary
from opmatrix.api.openapi import Schemas
from opmatrix.api.pages import pages_router
from opmatrix.api.problems import HANDLED_ERRORS, problem_answer
from opmatrix.api.readiness import Readiness
from opmatrix.api.routes.inference import inference_router
from opmatrix.api.routes.matrix import matrix_router
from opmatrix.api.routes.models import model_router
from opmatrix.api.routes.operations import operations_router
from opmatrix.api.routes.runs import run_router
from opmatrix.api.routes.verdicts import verdict_router
from opmatrix.api.service import Service
from opmatrix.api.settings import Settings
from opmatrix.api.side_processes import SideProcesses
from opmatrix.api.worker.client import WorkerClient
from opmatrix.api.worker.lane_pool import LanePool
from opmatrix.api.worker.wire import WorkerLink
from opmatrix.site.report import read_report
from opmatrix.validation.validator import load_validator

_DIRECT_PATHS = ("/v1/validate", "/v1/validate/batch", "/v1/run", "/v1/models/{id}/run")


class _GatedApp(FastAPI):
    """The gate stands before FastAPI's own middleware, so that direct routes pay for none of it."""

    gate: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.gate(scope, receive, send)


def create_service(settings: Settings, link: WorkerLink | None = None) -> Service:
    """Joins the worker behind `link`, or has one of its own. Raises MatrixError or OSError."""
    validator = load_validator(settings.matrix)
    decoder, codecs = Decoder(settings, validator), SideProcesses(settings.max_queue_bytes)
    worker = WorkerClient(settings.worker_options(), LanePool(settings.max_queue, settings.max_queue_bytes), link)
    return Service(settings, validator, decoder, codecs, worker, ModelLibrary(settings, decoder, worker))


def create_app(settings: Settings | None = None) -> FastAPI:
    return app_for(create_service(settings or Settings()))


def app_for(service: Service, metrics_tables: Sequence[int] = ()) -> FastAPI:
    settings, validator, worker = service.settings, service.validator, service.worker
    schemas, readiness = Schemas(validator.matrix), Readiness(worker)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        worker.start()
        starting = asyncio.create_task(readiness.start(settings.warm))
        validator.compile_all()
        yield
        starting.cancel()
        await asyncio.wait([starting])
        worker.stop()
        service.codecs.close()
        service.models.readers.close()

    async def answer_problem(request: Request, error: Exception) -> Response:
        return problem_answer(request.scope, error)

    app = _GatedApp(
        title="opmatrix",
        summary="Says whether an operator or a model is supported, and runs it.",
        version=_version(),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's pages load scripts from a CDN; ours is among the pages.
        redoc_url=None,
        exception_handlers=dict.fromkeys(HANDLED_ERRORS, answer_problem),
    )
    routers = [
        verdict_router(service, schemas),
        run_router(service, schemas),
        model_router(service, schemas),
        matrix_router(validator, schemas),
        diff_router(validator),
        operations_router(worker, readiness, schemas),
        inference_router(service, readiness, schemas, app.version),
        pages_router(validator, [read_report(path) for path in settings.report]),
    ]
    for router in routers:
        app.include_router(router)
    paths = (route.path for router in [app.router, *routers] for route in router.routes if isinstance(route, Route))
    metrics = app.state.metrics = Metrics(worker, paths, metrics_tables)
    plain_document = app.openapi
    app.openapi = cache(lambda: schemas.complete(plain_document(), bool(settings.api_key)))  # type: ignore[method-assign]
    app.gate = Gate(super(_GatedApp, app).__call__, _direct_routes(routers), settings, metrics)
    return app


def _direct_routes(routers: list[APIRouter]) -> list[APIRoute]:
    routes = (route for router in routers for route in router.routes if isinstance(route, APIRoute))
    return [route for route in routes if route.path in _DIRECT_PATHS]


def _version() -> str:
    try:
        return version("opmatrix")
    except PackageNotFoundError:  # Run from a checkout that is not installed.
        return "0"
