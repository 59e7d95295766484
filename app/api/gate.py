"""What happens around every request, in one layer: its id, access, errors, metrics and the log."""

import itertools
import re
import secrets
from collections.abc import Awaitable, Sequence
from time import perf_counter

from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opmatrix.api.access import Access
from opmatrix.api.bodies import HEADERS
from opmatrix.api.logs import REQUEST_ID, AccessLog
from opmatrix.api.metrics import OTHER_ROUTE, Metrics
from opmatrix.api.problems import problem_answer, route_path
from opmatrix.api.settings import Settings

_is_safe_id = re.compile(rb"[\w.:=+/-]{1,128}").fullmatch


class Gate:
    """A POST to a route in `direct` skips FastAPI's routing, which takes longer than a verdict or a small run."""

    def __init__(self, app: ASGIApp, direct: Sequence[APIRoute], settings: Settings, metrics: Metrics) -> None:
        self._app, self._direct, self._metrics = app, direct, metrics
        self._access = Access(settings)
        self._log = AccessLog() if settings.access_log else None
        self._id_prefix, self._serials = secrets.token_hex(6).encode(), itertools.count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, path, status = perf_counter(), route_path(scope), 0
        headers = scope[HEADERS] = dict(scope["headers"])
        identifier = headers.get(b"x-request-id")
        if not identifier or not _is_safe_id(identifier):
            identifier = b"%b-%x" % (self._id_prefix, next(self._serials))
        scope[REQUEST_ID] = identifier

        def send_marked(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", identifier)]
            return send(message)

        route = self._direct_route(scope, path) if scope["method"] == "POST" else None
        try:
            self._access.check(scope, path, headers)
            if headers.get(b"content-encoding", b"identity") != b"identity":
                raise HTTPException(415, "compressed bodies are not read; send it with no Content-Encoding")
            answer = await route.endpoint(Request(scope, receive)) if route else self._app
            await answer(scope, receive, send_marked)
        except Exception as error:
            if not status:
                await problem_answer(scope, error)(scope, receive, send_marked)
        seconds = perf_counter() - began
        self._metrics.record(getattr(route or scope.get("route"), "path", OTHER_ROUTE), status, seconds)
        if self._log:
            self._log.record(scope, status, seconds)

    def _direct_route(self, scope: Scope, path: str) -> APIRoute | None:
        for route in self._direct:
            if found := route.path_regex.fullmatch(path):
                scope["path_params"] = found.groupdict()
                return route
        return None
