"""Every error as an RFC 9457 answer."""

import logging
from collections.abc import Mapping
from http.client import responses

import msgspec
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Scope

from opmatrix.api.answers import Problem, json_answer
from opmatrix.api.logs import request_id
from opmatrix.api.worker.errors import (
    DeadlineError,
    QueueFullError,
    StorageError,
    TooLargeError,
    UnknownModelError,
    WorkerLostError,
)
from opmatrix.check.report import UnsupportedModelError
from opmatrix.formats.errors import ModelError
from opmatrix.runtime.errors import DeviceError, DeviceMemoryError, NoDeviceError
from opmatrix.validation.errors import ConfigError, UnsupportedError

MEDIA_TYPE = "application/problem+json"

_log = logging.getLogger("opmatrix")
# Nobody receives it. It is nginx's number, for the log and the metrics.
_CLIENT_GONE = 499
# An error takes the first of its classes that is listed.
_STATUSES: dict[type[Exception], int] = {
    ConfigError: 400,
    ModelError: 400,
    RequestValidationError: 400,
    UnknownModelError: 404,
    TooLargeError: 413,
    UnsupportedError: 422,
    UnsupportedModelError: 422,
    QueueFullError: 429,
    ClientDisconnect: _CLIENT_GONE,
    WorkerLostError: 503,
    NoDeviceError: 503,
    DeadlineError: 504,
    DeviceMemoryError: 507,
    StorageError: 507,
    MemoryError: 507,
    DeviceError: 502,
}
# FastAPI looks a handler up by class, and has its own for two of these.
HANDLED_ERRORS: tuple[type[Exception], ...] = (Exception, HTTPException, *_STATUSES)


def problem_of(error: Exception) -> Problem:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    detail, field = str(error), ""
    if isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
    elif isinstance(error, ConfigError):
        field = error.field
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = str(first["loc"][-1])
        detail = f"{field}: {first['msg'].lower()}"
    elif isinstance(error, MemoryError):
        detail = "the server ran out of memory"
    elif status == 500:
        detail = "the server failed; its log has the cause, under this answer's X-Request-Id"
    return Problem("about:blank", responses.get(status, ""), status, detail, field)


def problem_answer(scope: Scope, error: Exception) -> Response:
    problem = problem_of(error)
    if problem.status >= 500:
        cause = error if problem.status == 500 else None
        _log.error("%s", error, exc_info=cause, extra={"request_id": request_id(scope)})
    if route_path(scope).startswith("/v2"):
        problem.error = problem.detail
    elif isinstance(error, UnsupportedError | UnsupportedModelError):
        return json_answer(error.verdict if isinstance(error, UnsupportedError) else error.report, problem.status)
    headers: Mapping[str, str] | None = error.headers if isinstance(error, HTTPException) else None
    if isinstance(error, QueueFullError | WorkerLostError):
        headers = {"retry-after": "1"}
    return Response(msgspec.json.encode(problem), problem.status, headers, MEDIA_TYPE)


def route_path(scope: Scope) -> str:
    """The path without the prefix that the app is mounted at."""
    path: str = scope["path"]
    root = scope.get("root_path")
    return path[len(root) :] if root and path.startswith(f"{root}/") else path
