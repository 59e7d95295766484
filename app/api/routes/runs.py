"""Runs one operator."""

from typing import Any

from fastapi import APIRouter, Request, Response

from opmatrix.api.answers import JSON, Answer, server_timing
from opmatrix.api.bodies import header, receive_json_text, receive_shared
from opmatrix.api.encodings.inputs import OperatorRun, embedded_config, operator_run, stated_inputs
from opmatrix.api.encodings.outputs import Outputs, RunAnswer
from opmatrix.api.encodings.repeated_headers import HeaderKey, KnownRun, RepeatedHeaders
from opmatrix.api.encodings.safetensors_file import MEDIA_TYPE, header_size, read_safetensors
from opmatrix.api.openapi import BINARY, Schemas, documented
from opmatrix.api.service import Service
from opmatrix.runtime.arrays import Array
from opmatrix.runtime.worker.client import Lease, RunResult
from opmatrix.validation.verdict import Verdict

_SAFETENSORS = MEDIA_TYPE.encode()


def sends_safetensors(request: Request) -> bool:
    return header(request, b"content-type").lower().startswith(_SAFETENSORS)


def wants_safetensors(request: Request) -> bool:
    return sends_safetensors(request) or _SAFETENSORS in header(request, b"accept").lower()


async def receive_safetensors(request: Request, service: Service, lease: Lease) -> tuple[Array, int]:
    """The file, and the size of its header."""
    content = await receive_shared(request, service.settings, lease)
    service.check_json_size(size := header_size(content))
    return content, size


async def run_answer(service: Service, outputs: Outputs, result: RunResult, as_safetensors: bool) -> Response:
    headers = [server_timing(result.seconds)]
    if as_safetensors:
        return Answer(outputs.as_safetensors(), _SAFETENSORS, headers=headers)
    text = await service.codecs.call(sum(array.size for array in result.outputs.values()), outputs.as_json)
    return Answer([text], JSON, headers=headers)


async def repeated_answer(lease: Lease, known: KnownRun, content: Array) -> Response:
    outputs, seconds = await lease.run_file(known.job, content)
    return Answer((known.answer_header, outputs), _SAFETENSORS, headers=(server_timing(seconds),))


def answer_contents(schemas: Schemas) -> dict[str, Any]:
    return schemas.json(RunAnswer) | {MEDIA_TYPE: BINARY}


def run_router(service: Service, schemas: Schemas) -> APIRouter:
    router, repeated = APIRouter(tags=["Runs"]), RepeatedHeaders()

    def from_json(text: bytes) -> OperatorRun:
        return operator_run(service.validator, service.decode(text), {})

    def from_safetensors(content: Array) -> tuple[OperatorRun, dict[str, int] | None]:
        """With the inputs' offsets, unless one has `data`: values that the checks read, as those that give a shape."""
        file = read_safetensors(content)
        config = embedded_config(file, service.settings.max_json_depth)
        run = operator_run(service.validator, config, file.arrays)
        if any("data" in stated for *_, stated in stated_inputs(config["inputs"])):
            return run, None
        return run, {name: file.offsets[name] for name in run.inputs}

    body = schemas.config() | {MEDIA_TYPE: BINARY}

    @router.post("/v1/run", **documented("Run an operator", answer_contents(schemas), body, schemas.json(Verdict)))
    async def run_operator(request: Request) -> Response:
        """Send a config with data, or a safetensors file with the config as JSON in its metadata under `config`."""
        with service.worker.lease() as lease:
            if sends_safetensors(request):
                content, size = await receive_safetensors(request, service, lease)
                if known := repeated.find(key := HeaderKey.of(request.scope, content)):
                    return await repeated_answer(lease, known, content)
                run, offsets = await service.codecs.call(size, from_safetensors, content)
            else:
                text = await receive_json_text(request, service.settings)
                run, offsets = await service.codecs.call(len(text), from_json, text), None
            binary = wants_safetensors(request)
            result = await service.run_operator(lease, run, {} if binary else run.call.outputs)
            outputs = Outputs(run.verdict.outputs, result.outputs, run.verdict.warnings)
            if offsets is not None:
                repeated.remember(key, run.call, offsets, outputs)
            return await run_answer(service, outputs, result, binary)

    return router
