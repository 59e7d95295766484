"""The servers that ours is timed beside, as factories for uvicorn."""

import gc
import json
import time
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel


class TensorBody(BaseModel):
    dtype: str
    shape: list[int]
    scale: float | list[float] | None = None
    zero_point: int | None = None
    axis: int | None = None


class ConfigBody(BaseModel):
    op: str
    target: str = "default"
    inputs: dict[str, TensorBody]
    outputs: dict[str, TensorBody] = {}
    attrs: dict[str, Any] = {}


def echo() -> FastAPI:
    """A plain async route that parses a config with pydantic and gives it back."""
    app = FastAPI()

    @app.post("/v1/validate")
    async def validate(config: ConfigBody) -> ConfigBody:
        return config

    return app


def echo_with_metrics() -> FastAPI:
    """The same, with the counter and the histogram that ours always keeps, in the cheapest kind of middleware."""
    from prometheus_client import Counter, Histogram

    count, seconds = Counter("requests", "Requests.").inc, Histogram("request_seconds", "Time.").observe
    inner: Any = echo()

    async def app(scope: Any, receive: Any, send: Any) -> None:
        began = time.perf_counter()
        await inner(scope, receive, send)
        count()
        seconds(time.perf_counter() - began)

    return app  # type: ignore[return-value]


def pytorch() -> FastAPI:
    """A straightforward server of safetensors bodies. Its route is async, which is faster here than a thread."""
    import torch
    from safetensors.torch import load, save

    app, device = FastAPI(), "cuda" if torch.cuda.is_available() else "cpu"

    @app.post("/v1/run")
    async def run(request: Request) -> Response:
        body = await request.body()
        header = json.loads(body[8 : 8 + int.from_bytes(body[:8], "little")])
        operator = getattr(torch, json.loads(header["__metadata__"]["config"])["op"])
        tensors = load(body)
        result = operator(tensors["src0"].to(device), tensors["src1"].to(device))
        return Response(save({"dst": result.cpu()}), media_type="application/x-safetensors")

    @app.get("/v1/device")
    async def describe_device() -> dict[str, str]:
        return {"name": torch.cuda.get_device_name() if device == "cuda" else "CPU"}

    return app


def opmatrix_app() -> FastAPI:
    """Our own app, to be served without our subclass of uvicorn's protocol."""
    from opmatrix.api.app import create_app
    from opmatrix.api.settings import Settings

    gc.set_threshold(50_000)  # As `opmatrix serve` does.
    return create_app(Settings(access_log=False))
