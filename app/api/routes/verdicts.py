"""Is it supported?"""

import msgspec
from fastapi import APIRouter, Request, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from opmatrix.api.answers import JSON, Answer
from opmatrix.api.bodies import receive_json_text, while_connected
from opmatrix.api.decoding import Batch
from opmatrix.api.openapi import Schemas, documented
from opmatrix.api.service import Service
from opmatrix.validation.verdict import Verdict


class BatchResults(msgspec.Struct):
    """In the order of the configs. An entry that is no config also has `error`, a Problem."""

    results: list[Verdict]


class _Validate:
    """An ASGI app, which Starlette wraps in less than it does a function."""

    def __init__(self, service: Service) -> None:
        self._settings, self._codecs, self._verdict = service.settings, service.codecs, service.decoder.verdict

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        text = await receive_json_text(Request(scope, receive), self._settings)
        await Answer([await self._codecs.call_if_large(len(text), self._verdict, text)], JSON)(scope, receive, send)


def verdict_route(service: Service, schemas: Schemas) -> Route:
    described = documented("Say whether a config is supported", schemas.json(Verdict), schemas.config())
    return schemas.plain_route(
        "/v1/validate", _Validate(service), described, tags=["Verdicts"], operationId="validate_v1_validate_post"
    )


def batch_router(service: Service, schemas: Schemas) -> APIRouter:
    router, settings, decoder = APIRouter(tags=["Verdicts"]), service.settings, service.decoder
    example = {"configs": [each["value"] for each in schemas.config_examples().values()][:2]}
    body = schemas.json(Batch, example=example)

    @router.post("/v1/validate/batch", **documented("Give a verdict on each config", schemas.json(BatchResults), body))
    async def validate_batch(request: Request) -> Response:
        text = await receive_json_text(request, settings)
        async with while_connected(request):
            return Answer([await service.codecs.call_if_large(len(text), decoder.verdicts, text)], JSON)

    return router
