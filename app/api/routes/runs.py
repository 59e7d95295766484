"""Runs an operator or a loaded model."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from opmatrix.api.answers import JSON, Answer, server_timing
from opmatrix.api.bodies import header, receive_json_text, receive_shared, while_connected
from opmatrix.api.decoding import ModelRun
from opmatrix.api.limits import check_json_answer, check_json_size
from opmatrix.api.openapi import BINARY, Schemas, documented
from opmatrix.api.service import Service, perform
from opmatrix.formats.tensors.outputs import RunAnswer
from opmatrix.formats.tensors.safetensors import MEDIA_TYPE, header_size
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import flat_items
from opmatrix.validation.verdict import Verdict

_TEXT = {"type": "string"}
_MODEL_PARAMETERS = [
    {"name": "id", "in": "path", "required": True, "description": "Its id, or its name.", "schema": _TEXT},
    {
        "name": "output",
        "in": "query",
        "description": "A tensor to answer with.",
        "schema": {"type": "array", "items": _TEXT},
    },
    {
        "name": "plan",
        "in": "query",
        "description": "Wait for the fastest plan of these shapes, which is otherwise made in the background.",
        "schema": {"type": "string", "enum": ["fastest"]},
    },
]
_SAFETENSORS = MEDIA_TYPE.encode()


def run_routes(service: Service, schemas: Schemas) -> list[Route]:
    settings, decoder, codecs = service.settings, service.decoder, service.codecs

    async def run_route(request: Request) -> Response:
        model_id = request.path_params.get("id")
        model = await service.models.find_for_run(model_id) if model_id else None
        wanted = request.query_params.getlist("output") if model else []
        if (plan := request.query_params.get("plan") if model else None) not in (None, "fastest"):
            raise ConfigError("plan", "expected `fastest`, or nothing")
        is_fastest = plan is not None
        is_binary = header(request, b"content-type").lower().startswith(_SAFETENSORS)
        with service.worker.lease() as lease:
            if is_binary:
                content = await receive_shared(request, settings, lease)
                check_json_size(settings, size := header_size(content))
            else:
                text = await receive_json_text(request, settings)
            async with while_connected(request):
                if is_binary:
                    run = await codecs.call_if_large(size, decoder.safetensors_run, content, model, wanted)
                else:
                    run = await codecs.call_if_large(len(text), decoder.json_run, text, model, wanted)
                run = await service.models.sized(lease, run, is_fastest)
                is_json = not is_binary and _SAFETENSORS not in header(request, b"accept").lower()
                elements = check_json_answer(settings, (tensor for _, tensor in flat_items(run.outputs) if is_json))
                outputs, seconds = await perform(lease, run)
                parts = [await codecs.call_if_large(elements, outputs.as_json)] if is_json else outputs.as_safetensors()
        return Answer(parts, JSON if is_json else _SAFETENSORS, headers=[server_timing(seconds)])

    binary = {MEDIA_TYPE: BINARY}
    answer, config = schemas.json(RunAnswer) | binary, schemas.config() | binary
    inputs = schemas.json(ModelRun, example={"inputs": {"input": {"data": [1, 2, 3]}}}) | binary
    return [
        schemas.plain_route(
            "/v1/run",
            run_route,
            documented("Run an operator", answer, config, schemas.json(Verdict)),
            description="Send a config with data, or a safetensors file with it in the metadata `config`.",
            tags=["Runs"],
            operationId="run_operator_v1_run_post",
        ),
        schemas.plain_route(
            "/v1/models/{id}/run",
            run_route,
            documented("Run a model", answer, inputs),
            parameters=_MODEL_PARAMETERS,
            tags=["Models"],
            operationId="run_model_v1_models__id__run_post",
        ),
    ]
