"""uvicorn's HTTP protocol, with a shorter way in for large bodies and a shorter way out for answers."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from opmatrix.api.bodies import BODY_SINK
from opmatrix.api.joined_writes import JoinedWrites


class SinkingProtocol(HttpToolsProtocol):
    """Hands each chunk to the request's sink, if it has one. Through ASGI it costs two more copies and a pause."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._writes = JoinedWrites(transport, self.loop)
        self.transport = cast(asyncio.Transport, self._writes)

    def on_response_complete(self) -> None:
        self._writes.flush()
        super().on_response_complete()

    def on_body(self, body: bytes) -> None:
        scope: Any = self.scope
        scope.get(BODY_SINK, super().on_body)(body)
