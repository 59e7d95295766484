"""Answers that cost little to make, and every error as an RFC 9457 problem."""

import logging
from collections.abc import Mapping, Sequence
from http.client import responses

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from opmatrix.api.errors import (
    DeadlineError,
    QueueFullError,
    StorageError,
    TooLargeError,
    UnknownModelError,
    WorkerLostError,
)
from opmatrix.api.logs import request_id
from opmatrix.check.report import UnsupportedModelError
from opmatrix.formats.errors import ModelError
from opmatrix.runtime.errors import DeviceError, DeviceMemoryError, NoDeviceError
from opmatrix.validation.errors import ConfigError, UnsupportedError

Header = tuple[bytes, bytes]
JSON = b"application/json"
PROBLEM_TYPE = "application/problem+json"

_JOINED_BYTES = 1 << 16
_log = logging.getLogger("opmatrix")
# Nobody receives it. It is nginx's number, for the log and the metrics.
_CLIENT_GONE = 499
# An error takes the first of its classes that is listed.
_STATUSES: dict[type[Exception], int] = {
    ConfigError: 400,
    ModelError: 400,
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


class Problem(msgspec.Struct, omit_defaults=True):
    """RFC 9457. `field` is the place at fault. Under /v2, `error` repeats `detail`, as that protocol asks."""

    type: str
    title: str
    status: int
    detail: str
    field: str = ""
    error: str = ""


class Answer(Response):
    """A body in parts. Large ones go to the socket from where they lie, such as the worker's shared memory."""

    def __init__(
        self, parts: Sequence[bytes | memoryview], media_type: bytes, status: int = 200, headers: Sequence[Header] = ()
    ) -> None:
        size = sum(map(len, parts))
        self._parts = parts if size > _JOINED_BYTES else (b"".join(parts),)
        self.status_code, self.background = status, None
        self.raw_headers = [(b"content-length", b"%d" % size), (b"content-type", media_type), *headers]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        for part in self._parts[:-1]:
            await send({"type": "http.response.body", "body": part, "more_body": True})
        await send({"type": "http.response.body", "body": self._parts[-1]})


def json_answer(value: object, status: int = 200) -> Answer:
    return Answer((msgspec.json.encode(value),), JSON, status)


def server_timing(seconds: tuple[float, float, float, float]) -> Header:
    milliseconds = tuple(each * 1e3 for each in seconds)
    return b"server-timing", b"queue;dur=%.3f, build;dur=%.3f, copy;dur=%.3f, kernel;dur=%.3f" % milliseconds


def problem_of(error: Exception) -> Problem:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    detail, field = str(error), ""
    if isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
    elif isinstance(error, ConfigError):
        field = error.field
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
    return Response(msgspec.json.encode(problem), problem.status, headers, PROBLEM_TYPE)


def route_path(scope: Scope) -> str:
    """The path without the prefix that the app is mounted at."""
    path: str = scope["path"]
    root = scope.get("root_path")
    return path[len(root) :] if root and path.startswith(f"{root}/") else path
