"""Logs are lines of JSON on standard error."""

import asyncio
import logging
import sys
import time
from contextlib import suppress

import msgspec
from starlette.types import Scope

REQUEST_ID = "opmatrix.request_id"


def request_id(scope: Scope) -> str:
    value: bytes = scope.get(REQUEST_ID, b"")
    return value.decode()


class _RequestLine(msgspec.Struct, gc=False):
    time: float
    level: str
    request_id: str
    method: str
    path: str
    status: int
    duration_ms: float
    client: str | None


class AccessLog:
    """Writes once for each turn of the event loop, and not through `logging`, which costs more than a verdict."""

    def __init__(self) -> None:
        self._lines: list[_RequestLine] = []
        self._encoder = msgspec.json.Encoder()

    def record(self, scope: Scope, status: int, seconds: float) -> None:
        client, milliseconds = scope.get("client"), int(seconds * 1e6) / 1e3
        line = _RequestLine(
            time.time(), "info", request_id(scope), scope["method"], scope["path"], status, milliseconds,
            client[0] if client else None,
        )  # fmt: skip
        self._lines.append(line)
        if len(self._lines) == 1:
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        lines, self._lines = self._lines, []
        with suppress(OSError):  # A closed pipe or a full disk must not stop the service.
            sys.stderr.write(self._encoder.encode_lines(lines).decode())


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": record.created, "level": record.levelname.lower(), "message": record.getMessage()}
        if identifier := getattr(record, "request_id", None):
            line["request_id"] = identifier
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return msgspec.json.encode(line).decode()


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for name in ("opmatrix", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)
