"""Is it supported?"""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Request, Response

from opmatrix.api.answers import JSON, Answer
from opmatrix.api.bodies import receive_json_text
from opmatrix.api.encodings.json_text import as_struct
from opmatrix.api.limits import check_limit
from opmatrix.api.openapi import CONFIG, Schemas, documented
from opmatrix.api.problems import Problem, problem_of
from opmatrix.api.service import Service
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.verdict import Finding, Verdict


class Batch(msgspec.Struct, forbid_unknown_fields=True):
    """A refusal's suggestions take most of its time; `suggestions: false` leaves them out."""

    configs: list[Annotated[Any, msgspec.Meta(extra_json_schema=CONFIG)]]
    suggestions: bool = True


class SpoiledResult(Verdict, frozen=True):
    """The result of an entry that is no config: unsupported, with the error that it would get alone."""

    error: Problem


class BatchResults(msgspec.Struct):
    """In the order of the configs. An entry that is no config also has `error`, a Problem."""

    results: list[Verdict]


def verdict_router(service: Service, schemas: Schemas) -> APIRouter:
    router, settings, validator = APIRouter(tags=["Verdicts"]), service.settings, service.validator

    def verdict(text: bytes) -> bytes:
        return validator.validate_to_json(service.decode(text))

    def result(config: object, suggestions: bool) -> bytes:
        try:
            return validator.validate_to_json(config, suggestions=suggestions)
        except ConfigError as error:
            failure = Finding("not-a-config", str(error), "/docs", error.field)
            return msgspec.json.encode(SpoiledResult(False, "", "", {}, [failure], [], [], problem_of(error)))

    def results(text: bytes) -> bytes:
        batch = as_struct(service.decode(text), Batch)
        check_limit(settings, "max_batch", len(batch.configs), "the batch has {} configs")
        return b'{"results":[%b]}' % b",".join([result(each, batch.suggestions) for each in batch.configs])

    @router.post(
        "/v1/validate", **documented("Say whether a config is supported", schemas.json(Verdict), schemas.config())
    )
    async def validate(request: Request) -> Response:
        text = await receive_json_text(request, settings)
        return Answer([await service.codecs.call(len(text), verdict, text)], JSON)

    example = {"configs": [each["value"] for each in schemas.config_examples().values()][:2]}
    body = schemas.json(Batch, example=example)

    @router.post("/v1/validate/batch", **documented("Give a verdict on each config", schemas.json(BatchResults), body))
    async def validate_batch(request: Request) -> Response:
        text = await receive_json_text(request, settings)
        return Answer([await service.codecs.call(len(text), results, text)], JSON)

    return router
