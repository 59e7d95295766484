"""Checks and loads whole models."""

import re
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from msgspec import Struct

from opmatrix.api.answers import Answer, json_answer
from opmatrix.api.bodies import receive_shared, while_connected
from opmatrix.api.decoding import ModelRequest
from opmatrix.api.openapi import BINARY, Schemas, documented
from opmatrix.api.routes.matrix import TargetQuery
from opmatrix.api.service import Service
from opmatrix.api.worker.client import Lease
from opmatrix.api.worker.wire import MODEL_ID, LoadedModel, ModelSummary
from opmatrix.check.report import ModelReport
from opmatrix.compiler.pipeline import named_targets
from opmatrix.formats.reading import parse_shapes
from opmatrix.rewriting.fixing import one_target
from opmatrix.rewriting.result import FixedModel
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError

ModelId = Annotated[str, Path(alias="id", description="The id that loading the model gave, or its name.")]
Shapes = Annotated[
    list[str], Query(default_factory=list, description="An input's shape, as `name=1,3,320,320`, or a symbol's size.")
]
Outputs = Annotated[list[str], Query(default_factory=list, description="Load only what computes this tensor.")]
Name = Annotated[str, Query(description="What to call it besides its id. An earlier model of that name is unloaded.")]
_NAME = re.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
_SEVERAL_TARGETS = "One of /v1/targets. With several, or `all`, the answer is `{supported, results: [report, ...]}`."
_MEDIA_TYPES = {
    "json": "application/json",
    **{name: f"text/{kind}; charset=utf-8" for name, kind in (("text", "plain"), ("markdown",) * 2, ("html",) * 2)},
}
_FIX_FORMATS = ("json", "file")


class Models(Struct):
    """The most recently used first. `folder` names the files of `--models`, loaded or not."""

    models: list[ModelSummary]
    folder: list[str]


def model_router(service: Service, schemas: Schemas) -> APIRouter:
    router, library = APIRouter(tags=["Models"]), service.models
    file_body, report = {"application/octet-stream": BINARY}, schemas.json(ModelReport)

    async def receive_file(request: Request, lease: Lease, shapes: list[str]) -> ModelRequest:
        given, content = parse_shapes(shapes), await receive_shared(request, service.settings, lease)
        lease.take_place()
        return ModelRequest(content, given)

    answers = report | {media_type: dict[str, object]() for media_type in [*_MEDIA_TYPES.values()][1:]}

    @router.post("/v1/models/check", **documented("Give a verdict on each node of a model", answers, file_body))
    async def check_model(
        request: Request,
        shape: Shapes,
        target: Annotated[list[str], Query(default_factory=list, description=_SEVERAL_TARGETS)],
        format_: Annotated[str, Query(alias="format", json_schema_extra={"enum": [*_MEDIA_TYPES]})] = "json",
        name: Annotated[str, Query(max_length=256, description="The model's, for a written report.")] = "model",
    ) -> Response:
        """Send a .tflite or .onnx file as the body. No device is needed."""
        if format_ not in _MEDIA_TYPES:
            raise ConfigError("format", unknown("format", format_, _MEDIA_TYPES))
        named_targets(service.validator, targets := ",".join(target))
        with service.worker.lease() as lease:
            file = await receive_file(request, lease, shape)
            async with while_connected(request):
                text = await library.read(lease, service.decoder.model_report, file, targets, format_, name)
        return Answer([text], _MEDIA_TYPES[format_].encode())

    fixes = schemas.json(FixedModel) | file_body

    @router.post("/v1/models/fix", **documented("Rewrite a model for a target", fixes, file_body))
    async def fix_model(
        request: Request,
        shape: Shapes,
        target: Annotated[list[str], Query(default_factory=list, description="One of /v1/targets.")],
        allow: Annotated[
            bool, Query(description="Also change results past the tolerance, or inputs and outputs.")
        ] = False,
        compare: Annotated[bool, Query(description="Run both files, where our kernels can.")] = True,
        format_: Annotated[str, Query(alias="format", json_schema_extra={"enum": [*_FIX_FORMATS]})] = "json",
    ) -> Response:
        """Send a .tflite or .onnx file as the body. The new one is `content`, or with `format=file` the answer."""
        if format_ not in _FIX_FORMATS:
            raise ConfigError("format", unknown("format", format_, _FIX_FORMATS))
        named = one_target(service.validator, ",".join(target))
        with service.worker.lease() as lease:
            file = await receive_file(request, lease, shape)
            async with while_connected(request):
                fixed = await library.fix(lease, file, named, allow, compare and (format_ == "json" or not allow))
        return json_answer(fixed) if format_ == "json" else Answer([fixed.content], b"application/octet-stream")

    @router.post("/v1/models", **documented("Load a model", schemas.json(ModelSummary), file_body, report))
    async def load_model(
        request: Request, shape: Shapes, output: Outputs, target: TargetQuery = "", name: Name = ""
    ) -> Response:
        """Send a .tflite or .onnx file as the body, or a tar archive of one and its external data."""
        if name and (not _NAME.fullmatch(name) or MODEL_ID.fullmatch(name)):
            raise ConfigError(
                "name", "expected up to 128 letters, digits, `.`, `_` and `-`, the first a letter or a digit"
            )
        if name and (
            name in ("check", "fix") or name in service.validator.matrix.operators or library.folder.find(name)
        ):
            raise ConfigError("name", f"{name!r} is taken, by an operator, a route or a file of --models")
        target = service.validator.target(target or None)
        with service.worker.lease() as lease:
            file = await receive_file(request, lease, shape)
            async with while_connected(request):
                return json_answer(
                    (await library.load(lease, file._replace(outputs=output, name=name), target)).summary()
                )

    @router.get("/v1/models", **documented("List the loaded models", schemas.json(Models)))
    async def list_models() -> Response:
        return json_answer(Models(await library.loaded(), library.folder.names()))

    @router.get("/v1/models/{id}", **documented("Describe a model and all its tensors", schemas.json(LoadedModel)))
    async def describe_model(model_id: ModelId) -> Response:
        return json_answer(await library.find(model_id))

    @router.delete("/v1/models/{id}", status_code=204, **documented("Unload a model"))
    async def delete_model(model_id: ModelId) -> Response:
        with service.worker.lease() as lease:
            await library.delete(lease, await library.id_for(model_id))
        return Response(status_code=204)

    return router
