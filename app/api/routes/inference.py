"""The Open Inference Protocol. A "model" there is a loaded model's id, or an operator's name."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request, Response
from msgspec import Struct

from opmatrix.api.answers import JSON, Answer, json_answer, server_timing
from opmatrix.api.bodies import header, receive_shared
from opmatrix.api.encodings.inference import (
    JSON_LENGTH_HEADER,
    InferenceRequest,
    InferenceResponse,
    TensorMetadata,
    datatype_of,
    read_inputs,
    tensor_metadata,
    write_response,
)
from opmatrix.api.encodings.inputs import OperatorRun, model_inputs, operator_run
from opmatrix.api.encodings.json_text import as_struct
from opmatrix.api.encodings.outputs import Outputs
from opmatrix.api.openapi import BINARY, Schemas, documented
from opmatrix.api.readiness import Readiness
from opmatrix.api.service import Service
from opmatrix.matrix.model import Input, Operator, Output
from opmatrix.runtime.arrays import NUMPY_TYPES, Array
from opmatrix.runtime.graph import chosen_tensors
from opmatrix.runtime.worker.client import Lease, RunResult
from opmatrix.runtime.worker.model_store import MODEL_ID, LoadedModel
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError

Name = Annotated[str, Path(description="A loaded model's id, or an operator's name.", examples=["add"])]
_VERSION = "1"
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


class _Inference:
    def __init__(self, service: Service) -> None:
        self._service, self._operators = service, service.validator.matrix.operators

    async def find(self, name: str) -> Operator | LoadedModel:
        if MODEL_ID.fullmatch(name):
            return await self._service.models.find(name)
        if name not in self._operators:
            raise HTTPException(404, f"{unknown('operator', name, self._operators)} A model goes by its whole id.")
        return self._operators[name]

    async def infer(self, request: Request, name: str) -> Response:
        subject, service = await self.find(name), self._service
        with service.worker.lease() as lease:
            content = await receive_shared(request, service.settings, lease)
            service.check_json_size(size := _json_size(request, content))
            asked, arrays = await service.codecs.call(size, self._read, content, size)
            if isinstance(subject, Operator):
                run = await service.codecs.call(size, self._operator_run, name, asked, arrays)
                outputs, result = await self._run_operator(lease, run, asked)
            else:
                outputs, result = await self._run_model(lease, subject, asked, arrays)
            elements = sum(array.size for array in asked.in_json(result.outputs).values())
            parts = await service.codecs.call(elements, write_response, name, asked, outputs)
        headers = [server_timing(result.seconds)]
        if len(parts) == 1:
            return Answer(parts, JSON, headers=headers)
        return Answer(
            parts, b"application/octet-stream", headers=[*headers, (JSON_LENGTH_HEADER, b"%d" % len(parts[0]))]
        )

    def _read(self, content: Array, size: int) -> tuple[InferenceRequest, dict[str, Array]]:
        asked = as_struct(self._service.decode(content[:size].tobytes()), InferenceRequest)
        return asked, read_inputs(asked, content[size:])

    def _operator_run(self, op: str, asked: InferenceRequest, arrays: dict[str, Array]) -> OperatorRun:
        config = self._service.decode(asked.parameters.config.encode(), "parameters.config")
        if not isinstance(config, dict) or config.setdefault("op", op) != op:
            raise ConfigError("parameters.config", f"expected a JSON object: a config of {op}")
        return operator_run(self._service.validator, config, arrays)

    async def _run_operator(self, lease: Lease, run: OperatorRun, asked: InferenceRequest) -> tuple[Outputs, RunResult]:
        wanted = chosen_tensors(run.call.outputs, asked.output_names()) or run.call.outputs
        result = await self._service.run_operator(lease, run, asked.in_json(wanted))
        return Outputs(wanted, result.outputs, run.verdict.warnings), result

    async def _run_model(
        self, lease: Lease, model: LoadedModel, asked: InferenceRequest, arrays: dict[str, Array]
    ) -> tuple[Outputs, RunResult]:
        wanted = chosen_tensors(model.tensors, asked.output_names()) or model.outputs
        inputs = model_inputs(model.inputs, {}, arrays)
        result = await self._service.run_model(lease, model, inputs, wanted, asked.in_json(wanted))
        return Outputs(wanted, result.outputs), result


def inference_router(service: Service, readiness: Readiness, schemas: Schemas, version: str) -> APIRouter:
    router, inference = APIRouter(tags=["Open Inference Protocol"]), _Inference(service)
    anything: dict[str, Any] = {"application/json": {"schema": {}}}

    @router.get("/v2", **documented("Describe the server", schemas.json(ServerMetadata)))
    async def server_metadata() -> Response:
        return json_answer(ServerMetadata("opmatrix", version, ["binary_tensor_data", "parameters"]))

    @router.get("/v2/health/live", **documented("Say that the server is alive", anything))
    async def server_live() -> Response:
        return json_answer({"live": True})

    @router.get("/v2/health/ready", **documented("Prove that the device can run a kernel", anything))
    async def server_ready() -> Response:
        await readiness.require()
        return json_answer({"ready": True})

    @router.post("/v2/repository/index", **documented("List the loaded models and the operators", anything))
    async def repository_index() -> Response:
        names = [*(model.id for model in await service.models.loaded()), *service.validator.matrix.operators]
        return json_answer([{"name": name, "version": _VERSION, "state": "READY"} for name in names])

    @router.get(f"/v2/models/{{name}}/versions/{_VERSION}", include_in_schema=False)
    @router.get("/v2/models/{name}", **documented("Describe a model or an operator", schemas.json(ModelMetadata)))
    async def model_metadata(name: Name) -> Response:
        return json_answer(_metadata(name, await inference.find(name)))

    @router.get(f"/v2/models/{{name}}/versions/{_VERSION}/config", include_in_schema=False)
    @router.get("/v2/models/{name}/config", **documented("Describe it as Triton's own tools expect", anything))
    async def model_config(name: Name) -> Response:
        metadata = _metadata(name, await inference.find(name))
        sides = {
            side: [{"name": each.name, "data_type": f"TYPE_{each.datatype}", "dims": each.shape} for each in tensors]
            for side, tensors in (("input", metadata.inputs), ("output", metadata.outputs))
        }
        return json_answer({"name": name, "platform": metadata.platform, "max_batch_size": 0, **sides})

    @router.get(f"/v2/models/{{name}}/versions/{_VERSION}/ready", include_in_schema=False)
    @router.get("/v2/models/{name}/ready", **documented("Say whether a model or an operator can run", anything))
    async def model_ready(name: Name) -> Response:
        await inference.find(name)
        await readiness.require()
        return json_answer({"name": name, "ready": True})

    binary = {"application/octet-stream": BINARY}
    answer, body = schemas.json(InferenceResponse) | binary, schemas.json(InferenceRequest, example=_EXAMPLE) | binary

    @router.post(f"/v2/models/{{name}}/versions/{_VERSION}/infer", include_in_schema=False)
    @router.post("/v2/models/{name}/infer", **documented("Run a model or an operator", answer, body))
    async def infer(request: Request, name: Name) -> Response:
        return await inference.infer(request, name)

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
    return ModelMetadata(name, [_VERSION], "opmatrix", *sides)


def _operand(operator: Operator, operand: Input | Output) -> TensorMetadata:
    column = operator.columns.index(operand.name)
    types = (row.types[column] for rows in operator.rows.values() for row in rows)
    datatype = next((datatype_of(dtype) for dtype in types if dtype and dtype in NUMPY_TYPES), "BYTES")
    return TensorMetadata(f"{operand.name}.0" if operand.variadic else operand.name, datatype, (-1,))
