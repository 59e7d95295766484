"""uvicorn's HTTP protocol, with a shorter way in for large bodies."""

from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.api.bodies import BODY_SINK


class SinkingProtocol(HttpToolsProtocol):
    """Hands each chunk to the request's sink, if it has one. Through ASGI it costs two more copies and a pause."""

    def on_body(self, body: bytes) -> None:
        scope: Any = self.scope
        scope.get(BODY_SINK, super().on_body)(body)
