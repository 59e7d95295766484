"""The Open Inference Protocol. A "model" there is a model's id or name, or an operator's name."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request, Response
from msgspec import Struct

from opmatrix.api.answers import JSON, Answer, json_answer, server_timing
from opmatrix.api.bodies import header, receive_shared, while_connected
from opmatrix.api.errors import UnknownModelError
from opmatrix.api.inference_messages import (
    JSON_LENGTH_HEADER,
    VERSION,
    InferenceRequest,
    InferenceResponse,
    TensorMetadata,
    datatype_of,
    tensor_metadata,
    write_response,
)
from opmatrix.api.limits import check_json_answer, check_json_size
from opmatrix.api.openapi import BINARY, Schemas, documented
from opmatrix.api.readiness import Readiness
from opmatrix.api.service import Service, perform
from opmatrix.api.worker.wire import MODEL_ID, LoadedModel
from opmatrix.formats.arrays import NUMPY_TYPES, Array, bytes_of
from opmatrix.matrix.model import InputOperand, Operator, OutputOperand
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import flat_items

Name = Annotated[str, Path(description="A model's id or name, or an operator's name.", examples=["add"])]
_EXAMPLE = {"inputs": [{"name": name, "datatype": "FP32", "shape": [2], "data": [1, 2]} for name in ("src0", "src1")]}


class ServerMetadata(Struct):
    name: str
    version: str
    extensions: list[str]


class ModelMetadata(Struct):
    """An operator takes many types and shapes: it shows those of its first row, with a shape of [-1]."""

    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


def inference_router(service: Service, readiness: Readiness, schemas: Schemas, version: str) -> APIRouter:
    router, operators = APIRouter(tags=["Open Inference Protocol"]), service.validator.matrix.operators
    anything: dict[str, Any] = {"application/json": {"schema": {}}}

    async def find(name: str, model: Callable[[str], Awaitable[LoadedModel]] | None = None) -> Operator | LoadedModel:
        try:
            return operators[name] if name in operators else await (model or service.models.find)(name)
        except UnknownModelError:
            if MODEL_ID.fullmatch(name):
                raise
            problem = unknown("operator", name, operators)
            raise HTTPException(404, f"{problem} No model has that name; one without goes by its whole id.") from None

    @router.get("/v2/", include_in_schema=False)
    @router.get("/v2", **documented("Describe the server", schemas.json(ServerMetadata)))
    async def server_metadata() -> Response:
        return json_answer(ServerMetadata("opmatrix", version, ["binary_tensor_data", "parameters"]))

    @router.get("/v2/health/live", **documented("Say that the server is alive", anything))
    async def server_live() -> Response:
        return json_answer({"live": True})

    @router.get("/v2/health/ready", **documented("Prove that the device can run a kernel", anything))
    async def server_ready() -> Response:
        await readiness.require()
        return json_answer({"live": True, "ready": True})

    @router.post("/v2/repository/index", **documented("List the loaded models and the operators", anything))
    async def repository_index() -> Response:
        loaded = (model.name or model.id for model in await service.models.loaded())
        names = dict.fromkeys([*loaded, *service.models.folder.names(), *operators])
        return json_answer([{"name": name, "version": VERSION, "state": "READY"} for name in names])

    @router.get(f"/v2/models/{{name}}/versions/{VERSION}", include_in_schema=False)
    @router.get("/v2/models/{name}", **documented("Describe a model or an operator", schemas.json(ModelMetadata)))
    async def model_metadata(name: Name) -> Response:
        return json_answer(_metadata(name, await find(name)))

    @router.get(f"/v2/models/{{name}}/versions/{VERSION}/config", include_in_schema=False)
    @router.get("/v2/models/{name}/config", **documented("Describe it as Triton's own tools expect", anything))
    async def model_config(name: Name) -> Response:
        metadata = _metadata(name, await find(name))
        sides = {
            side: [{"name": each.name, "data_type": f"TYPE_{each.datatype}", "dims": each.shape} for each in tensors]
            for side, tensors in (("input", metadata.inputs), ("output", metadata.outputs))
        }
        return json_answer({"name": name, "platform": metadata.platform, "max_batch_size": 0, **sides})

    @router.get(f"/v2/models/{{name}}/versions/{VERSION}/ready", include_in_schema=False)
    @router.get("/v2/models/{name}/ready", **documented("Say whether a model or an operator can run", anything))
    async def model_ready(name: Name) -> Response:
        await find(name)
        await readiness.require()
        return json_answer({"name": name, "ready": True})

    binary = {"application/octet-stream": BINARY}
    answer, body = schemas.json(InferenceResponse) | binary, schemas.json(InferenceRequest, example=_EXAMPLE) | binary

    @router.post(f"/v2/models/{{name}}/versions/{VERSION}/infer", include_in_schema=False)
    @router.post("/v2/models/{name}/infer", **documented("Run a model or an operator", answer, body))
    async def infer(request: Request, name: Name) -> Response:
        subject = name if name in operators else await find(name, service.models.find_for_run)
        assert not isinstance(subject, Operator)
        with service.worker.lease() as lease:
            content = await receive_shared(request, service.settings, lease)
            check_json_size(service.settings, size := _json_size(request, content))
            async with while_connected(request):
                call = service.codecs.call_if_large
                run, request_id, in_json = await call(size, service.decoder.inference_run, content, size, subject)
                run = await service.models.sized(lease, run)
                written = (tensor for output, tensor in flat_items(run.outputs) if output in in_json)
                elements = check_json_answer(service.settings, written)
                outputs, seconds = await perform(lease, run)
                text = await call(elements, write_response, name, request_id, outputs, in_json)
        parts = [bytes_of(outputs[output]).data for output in run.outputs if output not in in_json]
        if not parts:
            return Answer([text], JSON, headers=[server_timing(seconds)])
        headers = [server_timing(seconds), (JSON_LENGTH_HEADER, b"%d" % len(text))]
        return Answer([text, *parts], b"application/octet-stream", headers=headers)

    return router


def _json_size(request: Request, content: Array) -> int:
    if not (stated := header(request, JSON_LENGTH_HEADER)):
        return content.size
    if not stated.isdigit() or len(stated) > 18 or int(stated) > content.size:
        raise ConfigError("Inference-Header-Content-Length", f"expected a number up to the body's {content.size} bytes")
    return int(stated)


def _metadata(name: str, subject: Operator | LoadedModel) -> ModelMetadata:
    if isinstance(subject, Operator):
        sides = [[_operand(subject, each) for each in side] for side in (subject.inputs, subject.outputs)]
    else:
        sides = [[tensor_metadata(*each) for each in side.items()] for side in (subject.inputs, subject.outputs)]
    return ModelMetadata(name, [VERSION], "opmatrix", *sides)


def _operand(operator: Operator, operand: InputOperand | OutputOperand) -> TensorMetadata:
    column = operator.columns.index(operand.name)
    types = (row.types[column] for rows in operator.rows.values() for row in rows)
    datatype = next((datatype_of(dtype) for dtype in types if dtype and dtype in NUMPY_TYPES), "BYTES")
    return TensorMetadata(f"{operand.name}.0" if operand.variadic else operand.name, datatype, (-1,))
