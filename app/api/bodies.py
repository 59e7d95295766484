"""Receives request bodies, within the limits."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from app.api.limits import check_limit
from app.api.settings import Settings
from app.runtime.arrays import Array
from app.runtime.worker.client import Lease

# The key in the ASGI scope of a dictionary of the raw headers.
HEADERS = "opmatrix.headers"


def header(request: Request, name: bytes) -> bytes:
    value: bytes = request.scope[HEADERS].get(name, b"")
    return value


async def receive_json_text(request: Request, settings: Settings) -> bytes:
    """Whatever the Content-Type says: curl's default is a form, and some clients send none."""
    limit = "max_json_bytes" if settings.max_json_bytes <= settings.max_body_bytes else "max_body_bytes"
    return await _receive(request, settings, limit)


async def receive_shared(request: Request, settings: Settings, lease: Lease) -> Array:
    """The body as an array of bytes. A large one goes straight to memory that the worker reads."""
    declared = _declared_size(request, settings, "max_body_bytes")
    if declared is None:
        return np.frombuffer(await _receive(request, settings, "max_body_bytes"), np.uint8)
    first = _checked(await request.receive())
    if not first.get("more_body"):
        return np.frombuffer(first.get("body", b""), np.uint8)
    content, size = lease.allocate(declared), 0
    async for chunk in _chunks(request, first, settings):
        content.data[size : size + len(chunk)] = chunk
        size += len(chunk)
    return content[:size]


async def _receive(request: Request, settings: Settings, limit: str) -> bytes:
    declared = _declared_size(request, settings, limit)
    first = _checked(await request.receive())
    body: bytes = first.get("body", b"")
    if len(body) == declared:
        return body
    chunks, size = [], 0
    async for chunk in _chunks(request, first, settings):
        chunks.append(chunk)
        size += len(chunk)
        check_limit(settings, limit, size, "the body has {} bytes or more")
    return b"".join(chunks)


def _declared_size(request: Request, settings: Settings, limit: str) -> int | None:
    if not (declared := header(request, b"content-length")).isdigit():
        return None
    check_limit(settings, limit, size := int(declared), "the body has {} bytes")
    return size


async def _chunks(request: Request, message: Message, settings: Settings) -> AsyncIterator[Any]:
    yield message.get("body", b"")
    while message.get("more_body"):
        try:
            async with asyncio.timeout(settings.upload_stall_seconds):
                message = _checked(await request.receive())
        except TimeoutError:
            problem = f"the body paused for {settings.upload_stall_seconds:g} s (--upload-stall-seconds)"
            raise HTTPException(408, problem, {"connection": "close"}) from None
        yield message.get("body", b"")


def _checked(message: Message) -> Message:
    if message["type"] != "http.request":
        raise HTTPException(400, "the client went away before the end of the body")
    return message
