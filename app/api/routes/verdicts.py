"""Is it supported?"""

import msgspec
from fastapi import APIRouter, Request, Response

from opmatrix.api.answers import JSON, Answer
from opmatrix.api.bodies import receive_json_text, while_connected
from opmatrix.api.decoding import Batch
from opmatrix.api.openapi import Schemas, documented
from opmatrix.api.service import Service
from opmatrix.validation.verdict import Verdict


class BatchResults(msgspec.Struct):
    """In the order of the configs. An entry that is no config also has `error`, a Problem."""

    results: list[Verdict]


def verdict_router(service: Service, schemas: Schemas) -> APIRouter:
    router, settings, decoder = APIRouter(tags=["Verdicts"]), service.settings, service.decoder

    @router.post(
        "/v1/validate", **documented("Say whether a config is supported", schemas.json(Verdict), schemas.config())
    )
    async def validate(request: Request) -> Response:
        text = await receive_json_text(request, settings)
        return Answer([await service.codecs.call_if_large(len(text), decoder.verdict, text)], JSON)

    example = {"configs": [each["value"] for each in schemas.config_examples().values()][:2]}
    body = schemas.json(Batch, example=example)

    @router.post("/v1/validate/batch", **documented("Give a verdict on each config", schemas.json(BatchResults), body))
    async def validate_batch(request: Request) -> Response:
        text = await receive_json_text(request, settings)
        async with while_connected(request):
            return Answer([await service.codecs.call_if_large(len(text), decoder.verdicts, text)], JSON)

    return router
