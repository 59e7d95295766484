"""Checks, loads and runs whole models."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from msgspec import Meta, Struct

from opmatrix.api.answers import json_answer
from opmatrix.api.bodies import receive_json_text, receive_shared
from opmatrix.api.encodings.inputs import model_inputs
from opmatrix.api.encodings.json_text import as_struct
from opmatrix.api.encodings.outputs import Outputs
from opmatrix.api.encodings.repeated_headers import HeaderKey, RepeatedHeaders
from opmatrix.api.encodings.safetensors_file import MEDIA_TYPE, read_safetensors
from opmatrix.api.model_library import ModelFile
from opmatrix.api.openapi import BINARY, Schemas, documented
from opmatrix.api.routes.matrix import TargetQuery
from opmatrix.api.routes.runs import (
    answer_contents,
    receive_safetensors,
    repeated_answer,
    run_answer,
    sends_safetensors,
    wants_safetensors,
)
from opmatrix.api.service import Service
from opmatrix.models.reading import parse_shapes
from opmatrix.models.report import ModelReport
from opmatrix.runtime.arrays import Array
from opmatrix.runtime.graph import chosen_tensors
from opmatrix.runtime.worker.client import Lease
from opmatrix.runtime.worker.model_store import LoadedModel
from opmatrix.validation.tensor import Tensor

ModelId = Annotated[str, Path(alias="id", description="The id that loading the model gave.")]
Shapes = Annotated[list[str], Query(default_factory=list, description="An input's shape, as `name=1,3,320,320`.")]
_INPUT_SCHEMA = {"type": "object", "properties": {"data": {"description": "Stored values, flat or nested."}}}


class ModelSummary(Struct):
    id: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    device_bytes: int


class Models(Struct):
    """The most recently used first."""

    models: list[ModelSummary]


class ModelRun(Struct, forbid_unknown_fields=True):
    """`outputs` names the tensors to answer with, intermediate ones included; the model's outputs if left out."""

    inputs: dict[str, Annotated[Any, Meta(extra_json_schema=_INPUT_SCHEMA)]]
    outputs: tuple[str, ...] = ()


def model_router(service: Service, schemas: Schemas) -> APIRouter:
    router, library, repeated = APIRouter(tags=["Models"]), service.models, RepeatedHeaders()
    file_body, report = {"application/octet-stream": BINARY}, schemas.json(ModelReport)

    async def receive_file(request: Request, lease: Lease, shapes: list[str]) -> ModelFile:
        given, content = parse_shapes(shapes), await receive_shared(request, service.settings, lease)
        lease.take_place()
        return ModelFile(content.tobytes(), given)

    def from_json(model: LoadedModel, text: bytes) -> tuple[Mapping[str, Array], tuple[str, ...]]:
        run = as_struct(service.decode(text), ModelRun)
        return model_inputs(model.inputs, run.inputs, {}), run.outputs

    def from_safetensors(model: LoadedModel, content: Array) -> tuple[Mapping[str, Array], dict[str, int]]:
        file = read_safetensors(content)
        return model_inputs(model.inputs, {}, file.arrays), file.offsets

    @router.post("/v1/models/check", **documented("Give a verdict on each node of a model", report, file_body))
    async def check_model(request: Request, shape: Shapes, target: TargetQuery = "") -> Response:
        """Send a .tflite or .onnx file as the body. No device is needed."""
        target = service.validator.target(target or None)
        with service.worker.lease() as lease:
            return json_answer(await library.check(await receive_file(request, lease, shape), target))

    @router.post("/v1/models", **documented("Load a model", schemas.json(ModelSummary), file_body, report))
    async def load_model(request: Request, shape: Shapes, target: TargetQuery = "") -> Response:
        """Send a .tflite or .onnx file as the body. Its id is the hash of its content."""
        target = service.validator.target(target or None)
        with service.worker.lease() as lease:
            return json_answer(_summary(await library.load(lease, await receive_file(request, lease, shape), target)))

    @router.get("/v1/models", **documented("List the loaded models", schemas.json(Models)))
    async def list_models() -> Response:
        return json_answer(Models([_summary(model) for model in await library.loaded()]))

    @router.get("/v1/models/{id}", **documented("Describe a model and all its tensors", schemas.json(LoadedModel)))
    async def describe_model(model_id: ModelId) -> Response:
        return json_answer(await library.find(model_id))

    @router.delete("/v1/models/{id}", status_code=204, **documented("Unload a model"))
    async def delete_model(model_id: ModelId) -> Response:
        with service.worker.lease() as lease:
            await library.delete(lease, model_id)
        return Response(status_code=204)

    run_body = schemas.json(ModelRun, example={"inputs": {"input": {"data": [1, 2, 3]}}}) | {MEDIA_TYPE: BINARY}

    @router.post(
        "/v1/models/{id}/run",
        dependencies=[Depends(_run_parameters)],
        **documented("Run a model", answer_contents(schemas), run_body),
    )
    async def run_model(request: Request) -> Response:
        model = await library.find(request.path_params["id"])
        named: tuple[str, ...] = ()
        offsets = None
        with service.worker.lease() as lease:
            if sends_safetensors(request):
                content, size = await receive_safetensors(request, service, lease)
                if known := repeated.find(key := HeaderKey.of(request.scope, content)):
                    return await repeated_answer(lease, known, content)
                inputs, offsets = await service.codecs.call(size, from_safetensors, model, content)
            else:
                text = await receive_json_text(request, service.settings)
                inputs, named = await service.codecs.call(len(text), from_json, model, text)
            output = [*request.query_params.getlist("output"), *named]
            wanted, binary = chosen_tensors(model.tensors, output) or model.outputs, wants_safetensors(request)
            result = await service.run_model(lease, model, inputs, wanted, {} if binary else wanted)
            outputs = Outputs(wanted, result.outputs)
            if offsets is not None:
                repeated.remember(key, model.id, offsets, outputs)
            return await run_answer(service, outputs, result, binary)

    return router


def _run_parameters(
    model_id: ModelId, output: Annotated[list[str], Query(default_factory=list, description="A tensor to answer with.")]
) -> None:
    """Declares them for the OpenAPI document; the gate calls the route with the request alone."""


def _summary(model: LoadedModel) -> ModelSummary:
    return ModelSummary(model.id, model.inputs, model.outputs, model.device_bytes)
