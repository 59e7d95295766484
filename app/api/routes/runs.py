"""Runs an operator or a loaded model."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from opmatrix.api.answers import JSON, Answer, server_timing
from opmatrix.api.bodies import header, receive_json_text, receive_shared, while_connected
from opmatrix.api.decoding import ModelRun
from opmatrix.api.limits import check_json_answer, check_json_size
from opmatrix.api.openapi import BINARY, Schemas, documented
from opmatrix.api.routes.models import ModelId
from opmatrix.api.service import Service, perform
from opmatrix.api.worker.wire import LoadedModel
from opmatrix.formats.tensors.outputs import RunAnswer
from opmatrix.formats.tensors.safetensors import MEDIA_TYPE, header_size
from opmatrix.validation.tensor import flat_items
from opmatrix.validation.verdict import Verdict

_SAFETENSORS = MEDIA_TYPE.encode()


def run_router(service: Service, schemas: Schemas) -> APIRouter:
    router = APIRouter()
    settings, decoder, codecs = service.settings, service.decoder, service.codecs

    async def answer_run(request: Request, model: LoadedModel | None, wanted: list[str]) -> Response:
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
                if is_binary or _SAFETENSORS in header(request, b"accept").lower():
                    outputs, seconds = await perform(lease, run)
                    return Answer(outputs.as_safetensors(), _SAFETENSORS, headers=[server_timing(seconds)])
                elements = check_json_answer(settings, (tensor for _, tensor in flat_items(run.outputs)))
                outputs, seconds = await perform(lease, run)
                return Answer(
                    [await codecs.call_if_large(elements, outputs.as_json)], JSON, headers=[server_timing(seconds)]
                )

    binary = {MEDIA_TYPE: BINARY}
    answer, config = schemas.json(RunAnswer) | binary, schemas.config() | binary
    inputs = schemas.json(ModelRun, example={"inputs": {"input": {"data": [1, 2, 3]}}}) | binary

    @router.post("/v1/run", tags=["Runs"], **documented("Run an operator", answer, config, schemas.json(Verdict)))
    async def run_operator(request: Request) -> Response:
        """Send a config with data, or a safetensors file with the config as JSON in its metadata under `config`."""
        return await answer_run(request, None, [])

    @router.post(
        "/v1/models/{id}/run",
        tags=["Models"],
        dependencies=[Depends(_run_parameters)],
        **documented("Run a model", answer, inputs),
    )
    async def run_model(request: Request) -> Response:
        model = await service.models.find_for_run(request.path_params["id"])
        return await answer_run(request, model, request.query_params.getlist("output"))

    return router


def _run_parameters(
    model_id: ModelId, output: Annotated[list[str], Query(default_factory=list, description="A tensor to answer with.")]
) -> None:
    """Declares them for the OpenAPI document; the gate calls the route with the request alone."""
