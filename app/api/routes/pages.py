"""The generated pages, served."""

from collections.abc import Callable, Coroutine, Sequence
from functools import lru_cache, partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from opmatrix.api.answers import problem_of, route_path
from opmatrix.api.routes.matrix import stated_target
from opmatrix.site.links import Page
from opmatrix.site.search import INDEX_FILE
from opmatrix.site.site import STATIC_FOLDER, Site
from opmatrix.site.snippets import Server
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator

_PAGES_KEPT = 512
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def pages_router(site: Site, validator: Validator, guarded: Sequence[str]) -> APIRouter:
    """`guarded` are the paths that need a key. The app must leave /docs to this router: `FastAPI(docs_url=None)`."""

    class PageRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def handle_or_explain(request: Request) -> Response:
                try:
                    return await handle(request)
                except (ConfigError, HTTPException) as error:
                    if not _is_browser(request):
                        raise
                    return await run_in_threadpool(_problem_page, site, request, error)

            return handle_or_explain

    router, matrix = APIRouter(include_in_schema=False, route_class=PageRoute), validator.matrix
    rendered = lru_cache(maxsize=_PAGES_KEPT)(site.render)
    assets = {path.name: path for path in STATIC_FOLDER.iterdir()}
    get = partial(router.api_route, methods=["GET", "HEAD"])

    def server(request: Request) -> Server:
        return Server(str(request.base_url), tuple(guarded))

    def respond(request: Request, page: Page) -> HTMLResponse:
        return HTMLResponse(rendered(page, server(request)), headers=_HEADERS)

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
        if op in (operators := matrix.library(chosen(target))[0].operators):
            return respond(request, Page("operator", chosen(target), op))
        if not target and (member := site.topics.named(op)):
            return respond(request, site.topics.page_of(member))
        raise HTTPException(404, unknown("operator", op, operators))

    @get("/targets")
    def targets(request: Request) -> HTMLResponse:
        return respond(request, Page("targets", chosen("")))

    @get("/types")
    def types(request: Request) -> HTMLResponse:
        return respond(request, Page("types", chosen("")))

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
        page = site.render(Page("docs", chosen(target)), server(request), request.app.openapi())
        return HTMLResponse(page, headers=_HEADERS)

    @get("/static/{name}")
    def asset(name: str) -> Response:
        if name == INDEX_FILE:
            return Response(site.search_index, media_type="text/javascript", headers=_HEADERS)
        if name not in assets:
            raise HTTPException(404, unknown("static file", name, assets))
        return FileResponse(assets[name], headers=_HEADERS)

    return router


def with_missing_page(site: Site, not_found: ASGIApp) -> ASGIApp:
    """Answers an address that has no route: with a page for a browser, and otherwise as `not_found` does."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        respond = not_found
        if scope["type"] == "http" and _is_browser(request := Request(scope)):
            error = HTTPException(404, "there is no page at this address")
            respond = await run_in_threadpool(_problem_page, site, request, error)
        await respond(scope, receive, send)

    return answer


def _is_browser(request: Request) -> bool:
    return request.method in ("GET", "HEAD") and "text/html" in request.headers.get("accept", "")


def _problem_page(site: Site, request: Request, error: Exception) -> HTMLResponse:
    problem, path = problem_of(error), route_path(request.scope)
    asked = request.query_params.get(problem.field) or path.rstrip("/").rpartition("/")[2].removesuffix(".html")
    page = site.render_problem("../" * (path.count("/") - 1) or "./", problem.title, problem.detail, asked)
    return HTMLResponse(page, problem.status, _HEADERS | {"Vary": "Accept"})
