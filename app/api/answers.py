"""Responses that cost little to make."""

from collections.abc import Sequence

import msgspec
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

Header = tuple[bytes, bytes]
JSON = b"application/json"

_JOINED_BYTES = 1 << 16
_encode = msgspec.json.Encoder().encode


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
    return Answer((_encode(value),), JSON, status)


def server_timing(seconds: tuple[float, float, float, float]) -> Header:
    queue, build, copy, kernel = seconds
    milliseconds = (queue * 1e3, build * 1e3, copy * 1e3, kernel * 1e3)
    return b"server-timing", b"queue;dur=%.3f, build;dur=%.3f, copy;dur=%.3f, kernel;dur=%.3f" % milliseconds
