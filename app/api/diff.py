"""GET /v1/diff."""

from functools import lru_cache
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Response

from opmatrix.matrix.diff import diff_targets
from opmatrix.matrix.diff_text import as_markdown, as_text
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import Validator

_MEDIA_TYPES = {"json": "application/json", "text": "text/plain", "markdown": "text/markdown"}


def stated_target(validator: Validator, parameter: str, name: str | None) -> str:
    """The target that a query parameter must name."""
    targets = validator.matrix.targets
    if not name:
        raise ConfigError(parameter, f"missing; expected one of the targets {', '.join(targets)}")
    if name not in targets:
        raise ConfigError(parameter, unknown("target", name, targets))
    return name


def diff_router(validator: Validator) -> APIRouter:
    router, matrix = APIRouter(), validator.matrix
    names = list(matrix.targets)

    @lru_cache(maxsize=64)
    def written(before: str, after: str, format_: str) -> bytes:
        diff = diff_targets(matrix, before, after)
        if format_ == "json":
            return msgspec.json.encode(diff)
        return (as_text if format_ == "text" else as_markdown)(diff, matrix, matrix).encode()

    @router.get(
        "/v1/diff",
        summary="List the rows and rules gained and lost between two targets",
        tags=["Matrix"],
        response_class=Response,
        responses={200: {"description": "What differs.", "content": {kind: {} for kind in _MEDIA_TYPES.values()}}},
    )
    def diff(
        before: Annotated[str, Query(alias="from", description="A target.", examples=names[-3:][:1])],
        after: Annotated[str, Query(alias="to", description="The target to compare it with.", examples=names[-2:][:1])],
        format_: Annotated[str, Query(alias="format", json_schema_extra={"enum": list(_MEDIA_TYPES)})] = "json",
    ) -> Response:
        if format_ not in _MEDIA_TYPES:
            raise ConfigError("format", unknown("format", format_, _MEDIA_TYPES))
        body = written(stated_target(validator, "from", before), stated_target(validator, "to", after), format_)
        return Response(body, media_type=_MEDIA_TYPES[format_])

    return router
