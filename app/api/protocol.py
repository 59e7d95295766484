"""uvicorn's HTTP protocol, with a shorter way in for large bodies and a shorter way out for answers.

It leans on uvicorn's internals, so that version is pinned. `benchmarks.http_run` measures what it gains.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from opmatrix.api.bodies import BODY_WRITER


class _JoinedWrites:
    """A transport whose writes go out together, uncopied, on the event loop's next turn.

    uvicorn writes an answer's head and each part of its body apart: a system call and a wake-up of the client each.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self._parts: list[bytes | memoryview] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, part: bytes | memoryview) -> None:
        if not self._parts:
            self._loop.call_soon(self._flush)
        self._parts.append(part)

    def _flush(self) -> None:
        parts, self._parts = self._parts, []
        if parts and not self.is_closing():
            self._transport.writelines(parts)

    def close(self) -> None:
        self._flush()
        self._transport.close()


class LargeBodyProtocol(HttpToolsProtocol):
    """Hands each chunk to the request's writer, if it has one. Through ASGI it costs two more copies and a pause."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _JoinedWrites(transport, self.loop))

    def on_body(self, body: bytes) -> None:
        scope: Any = self.scope
        scope.get(BODY_WRITER, super().on_body)(body)
