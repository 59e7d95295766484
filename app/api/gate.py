"""What happens around every request, in one layer: its id, access, errors, metrics and the log."""

import hmac
import itertools
import re
import secrets
from collections.abc import Awaitable, Mapping
from functools import lru_cache
from time import perf_counter
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opmatrix.api.answers import problem_answer, route_path
from opmatrix.api.bodies import HEADERS
from opmatrix.api.logs import REQUEST_ID, AccessLog
from opmatrix.api.metrics import Metrics
from opmatrix.api.settings import Settings, is_loopback

# Everything that uses the device or takes a model.
GUARDED_PATHS = ("/v1/run", "/v1/models", "/v1/device", "/v2/models", "/v2/repository")
_is_safe_id = re.compile(rb"[\w.:=+/-]{1,128}").fullmatch


class Access:
    """On loopback, a page on another site could reach the server through a browser; Host and Origin give it away."""

    def __init__(self, settings: Settings) -> None:
        self._key = settings.api_key.get_secret_value().encode() if settings.api_key else b""
        self._allowed = {_host_name(each.encode()) for each in settings.allowed_host}
        self._checks_names = "*" not in self._allowed and (is_loopback(settings.host) or bool(self._allowed))
        self._is_known = lru_cache(maxsize=256)(self._know)

    def check(self, scope: Scope, path: str, headers: Mapping[bytes, bytes]) -> None:
        if self._checks_names:
            for header in (b"host", b"origin"):
                if (value := headers.get(header)) and not self._is_known(value) and not _names_server(value, scope):
                    seen = f"the {header.decode().title()} {value[:80].decode('latin-1')!r}"
                    raise HTTPException(403, f"{seen} is foreign to this server; if it is yours, use --allowed-host")
        if self._key and path.startswith(GUARDED_PATHS):
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            offered = (token.strip() if scheme.lower() == b"bearer" else b"", headers.get(b"x-api-key", b""))
            if not any(hmac.compare_digest(each, self._key) for each in offered):
                problem = "the API key is wrong" if any(offered) else "this route needs the server's API key"
                advice = "send `Authorization: Bearer KEY` or `X-API-Key: KEY`"
                raise HTTPException(401, f"{problem}; {advice}", {"www-authenticate": "Bearer"})

    def _know(self, value: bytes) -> bool:
        name = _host_name(value)
        return bool(name) and (name in self._allowed or is_loopback(name))


def _names_server(value: bytes, scope: Scope) -> bool:
    """The address that the request arrived at: a health probe's, or the made-up one of an in-process client."""
    return (server := scope.get("server")) is not None and _host_name(value) == server[0]


def _host_name(value: bytes) -> str:
    text = value.decode("latin-1")
    try:
        return urlsplit(text if "://" in text else f"//{text}").hostname or ""
    except ValueError:
        return ""


class Gate:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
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

        try:
            self._access.check(scope, path, headers)
            if headers.get(b"content-encoding", b"identity") != b"identity":
                raise HTTPException(415, "compressed bodies are not read; send it with no Content-Encoding")
            await self._app(scope, receive, send_marked)
        except Exception as error:
            if not status:
                await problem_answer(scope, error)(scope, receive, send_marked)
        seconds = perf_counter() - began
        self._metrics.record(getattr(scope.get("route"), "path", path), status, seconds)
        if self._log:
            self._log.record(scope, status, seconds)
