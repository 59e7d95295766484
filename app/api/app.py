"""Assembles the service."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route

from opmatrix import __version__
from opmatrix.api.answers import problem_answer
from opmatrix.api.gate import GUARDED_PATHS, Gate
from opmatrix.api.metrics import Metrics
from opmatrix.api.openapi import Schemas
from opmatrix.api.readiness import Readiness
from opmatrix.api.routes.inference import inference_router
from opmatrix.api.routes.matrix import matrix_router
from opmatrix.api.routes.models import model_router
from opmatrix.api.routes.operations import operations_router
from opmatrix.api.routes.pages import pages_router, with_missing_page
from opmatrix.api.routes.runs import run_routes
from opmatrix.api.routes.verdicts import batch_router, verdict_route
from opmatrix.api.service import Service
from opmatrix.api.settings import Settings
from opmatrix.site.report import read_report
from opmatrix.site.site import Site
from opmatrix.validation.errors import ConfigError


def create_app(settings: Settings | None = None) -> FastAPI:
    return app_for(Service(settings or Settings()))


def app_for(service: Service, metrics_tables: Sequence[int] = ()) -> FastAPI:
    settings, validator, worker = service.settings, service.validator, service.worker
    schemas, readiness = Schemas(validator.matrix), Readiness(worker)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        worker.start()
        starting = asyncio.create_task(readiness.start(settings.warm, bool(settings.models), service.models.start))
        if settings.warm:
            validator.compile_all()
        yield
        starting.cancel()
        await asyncio.wait([starting])
        service.close()

    app = FastAPI(
        title="opmatrix",
        summary="Says whether an operator or a model is supported, and runs it.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's pages load scripts from a CDN; ours is among the pages.
        redoc_url=None,
        # The gate keeps the logs and metrics. Looking for an OpenTelemetry provider takes as long as half a verdict.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        # FastAPI has handlers of its own for these. The gate answers every other error.
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), _answer_problem),
    )
    site = Site(validator, [read_report(path) for path in settings.report])
    routers = [
        batch_router(service, schemas),
        model_router(service, schemas),
        matrix_router(validator, schemas),
        operations_router(worker, readiness, schemas),
        inference_router(service, readiness, schemas, app.version),
        pages_router(site, validator, GUARDED_PATHS if settings.api_key else ()),
    ]
    # The busiest routes are tried first.
    app.router.routes[:0] = [verdict_route(service, schemas), *run_routes(service, schemas)]
    for router in routers:
        app.include_router(router)
    app.router.default = with_missing_page(site, app.router.default)
    paths = (route.path for router in [app.router, *routers] for route in router.routes if isinstance(route, Route))
    metrics = app.state.metrics = Metrics(worker, paths, metrics_tables)
    plain_document = app.openapi
    app.openapi = cache(lambda: schemas.complete(plain_document(), bool(settings.api_key)))  # type: ignore[method-assign]
    app.add_middleware(Gate, settings, metrics)
    return app


async def _answer_problem(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = ConfigError(str(first["loc"][-1]), first["msg"].lower())
    return problem_answer(request.scope, error)
