"""The generated pages, served."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from opmatrix.api.routes.matrix import stated_target
from opmatrix.site.links import Page
from opmatrix.site.report import Report
from opmatrix.site.site import STATIC_FOLDER, Site
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator

_PAGES_KEPT = 512
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def pages_router(validator: Validator, reports: Sequence[Report] = ()) -> APIRouter:
    """The app must leave /docs to this router: `FastAPI(docs_url=None)`."""
    router, matrix = APIRouter(include_in_schema=False), validator.matrix
    site = Site(validator, reports)
    rendered = lru_cache(maxsize=_PAGES_KEPT)(site.render)
    assets = {path.name: path for path in STATIC_FOLDER.iterdir()}
    get = partial(router.api_route, methods=["GET", "HEAD"])

    def respond(request: Request, page: Page) -> HTMLResponse:
        return HTMLResponse(rendered(page, str(request.base_url)), headers=_HEADERS)

    def chosen(target: str) -> str:
        return validator.target(target or None)

    @get("/")
    def overview(request: Request, target: str = "") -> HTMLResponse:
        return respond(request, Page("overview", chosen(target)))

    @get("/operators")
    def operators() -> RedirectResponse:
        return RedirectResponse("./")

    @get("/operators/{op}")
    def operator(request: Request, op: str, target: str = "") -> HTMLResponse:
        if op not in (operators := matrix.library(chosen(target))[0].operators):
            raise HTTPException(404, unknown("operator", op, operators))
        return respond(request, Page("operator", chosen(target), op))

    @get("/compare")
    def compare(request: Request, baseline: Annotated[str, Query(alias="from")] = "", to: str = "") -> HTMLResponse:
        stated = [stated_target(validator, *each) for each in (("from", baseline), ("to", to)) if each[1]]
        names = list(matrix.library(stated[0] if stated else None)[0].targets)
        baseline, to = chosen(baseline or names[-1]), chosen(to or names[0])
        if to not in names:
            raise ConfigError("to", f"{baseline} and {to} are about different operators, so they cannot be compared")
        return respond(request, Page("compare", to, baseline=baseline))

    @get("/try")
    def try_it(request: Request, op: str = "", target: str = "") -> HTMLResponse:
        library = validator.library(target or None)[0]
        name = library.operator(op or next(iter(library.matrix.operators), None)).name
        return respond(request, Page("try", chosen(target), name))

    @get("/check")
    def check(request: Request, target: str = "") -> HTMLResponse:
        return respond(request, Page("check", chosen(target)))

    @get("/docs")
    def api_reference(request: Request, target: str = "") -> HTMLResponse:
        page = site.render(Page("docs", chosen(target)), str(request.base_url), request.app.openapi())
        return HTMLResponse(page, headers=_HEADERS)

    @get("/static/{name}")
    def asset(name: str) -> FileResponse:
        if name not in assets:
            raise HTTPException(404, unknown("static file", name, assets))
        return FileResponse(assets[name], headers=_HEADERS)

    return router
