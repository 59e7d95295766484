"""Receives request bodies, within the limits."""

import asyncio
import io
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

from opmatrix.api.limits import check_limit
from opmatrix.api.settings import Settings
from opmatrix.api.worker.client import Lease
from opmatrix.formats.arrays import Array

# Keys in the ASGI scope: a dictionary of the raw headers, and a function that takes the body's next chunk.
HEADERS, BODY_WRITER = "opmatrix.headers", "opmatrix.body_writer"


def header(request: Request, name: bytes) -> bytes:
    value: bytes = request.scope[HEADERS].get(name, b"")
    return value


async def receive_json_text(request: Request, settings: Settings) -> bytes:
    """Whatever the Content-Type says: curl's default is a form, and some clients send none."""
    limit = "max_json_bytes" if settings.max_json_bytes <= settings.max_body_bytes else "max_body_bytes"
    return await receive_bytes(request, settings, limit)


async def receive_shared(request: Request, settings: Settings, lease: Lease) -> Array:
    """The body as an array of bytes. A large one goes straight to memory that the worker reads."""
    declared = _declared_size(request, settings, "max_body_bytes")
    if declared is None:
        return np.frombuffer(await receive_bytes(request, settings, "max_body_bytes"), np.uint8)
    first = _checked(await request.receive())
    if not first.get("more_body"):
        return np.frombuffer(first.get("body", b""), np.uint8)
    content, size = lease.allocate(declared), 0
    memory = content.data

    def store(chunk: bytes) -> int:
        nonlocal size
        memory[size : size + len(chunk)] = chunk
        size += len(chunk)
        return size

    request.scope[BODY_WRITER] = store
    try:
        await _receive_rest(request, settings, first, store)
    finally:
        del request.scope[BODY_WRITER]
    return content[:size]


async def receive_bytes(request: Request, settings: Settings, limit: str) -> bytes:
    declared = _declared_size(request, settings, limit)
    first = _checked(await request.receive())
    body: bytes = first.get("body", b"")
    if len(body) == declared:
        return body
    received = io.BytesIO()

    def store(chunk: bytes) -> int:
        received.write(chunk)
        check_limit(settings, limit, received.tell(), "the body has {} bytes or more")
        return received.tell()

    await _receive_rest(request, settings, first, store)
    return received.getvalue()


@asynccontextmanager
async def while_connected(request: Request) -> AsyncIterator[None]:
    """For work after the body has been read: it is cancelled when the client goes away."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        cancellation.reschedule(0)

    try:
        async with asyncio.timeout(None) as cancellation:
            watching = asyncio.create_task(watch())
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        raise ClientDisconnect from None


async def _receive_rest(request: Request, settings: Settings, message: Message, store: Callable[[bytes], int]) -> None:
    """`store` returns the size so far, which shows progress even when chunks reach it from the protocol directly."""
    size = store(message.get("body", b""))
    while message.get("more_body"):
        try:
            async with asyncio.timeout(settings.upload_stall_seconds):
                message = _checked(await request.receive())
            size = store(message.get("body", b""))
        except TimeoutError:
            before, size = size, store(b"")
            if size == before:
                problem = f"the body paused for {settings.upload_stall_seconds:g} s (--upload-stall-seconds)"
                raise HTTPException(408, problem, {"connection": "close"}) from None


def _declared_size(request: Request, settings: Settings, limit: str) -> int | None:
    if not (declared := header(request, b"content-length")).isdigit():
        return None
    check_limit(settings, limit, size := int(declared), "the body has {} bytes")
    return size


def _checked(message: Message) -> Message:
    if message["type"] != "http.request":
        raise ClientDisconnect
    return message
