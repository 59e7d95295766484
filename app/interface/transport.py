"""Requests to a server, and its errors as the exceptions that they were there."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import httpx
import msgspec

from opmatrix.check.report import ModelReport, UnsupportedModelError
from opmatrix.formats.errors import ModelError
from opmatrix.interface.errors import ServerError
from opmatrix.runtime.errors import DeviceError, DeviceMemoryError, NoDeviceError
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.verdict import Verdict

if TYPE_CHECKING:
    from opmatrix.formats.arrays import Array
    from opmatrix.formats.tensors.outputs import Outputs

_T = TypeVar("_T")
# Bytes, whole or in parts.
Body = bytes | Sequence[bytes | memoryview]
_Query = Mapping[str, Any] | None

_CONNECT_SECONDS = 10.0
_PIECE_BYTES = 1 << 20
# Well before the server's five seconds, so that no request goes out on a connection that it is closing.
_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=2.0)
_TAKE_A_MODEL = ("/v1/models", "/v1/models/check", "/v1/models/fix")
_DEVICE_ERRORS = {502: DeviceError, 503: NoDeviceError, 504: DeviceError, 507: DeviceMemoryError}


class _Problem(msgspec.Struct):
    detail: str
    field: str = ""


class Transport:
    """`name` is the URL without any password."""

    def __init__(self, url: str, api_key: str, timeout: float) -> None:
        self._url = (url if "://" in url else f"http://{url}").strip().rstrip("/")
        self._key, self._timeout = api_key.strip(), timeout
        try:
            self.name = str(httpx.URL(self._url).copy_with(userinfo=b""))
        except httpx.InvalidURL as error:
            raise ServerError(f"not a server's URL: {error}") from None
        if not self._key.isprintable():
            raise ServerError("the API key holds a line break or another control character")
        # By process, since two that shared a connection across a fork would read each other's answers.
        self._pools: dict[int, httpx.Client] = {}
        weakref.finalize(self, _close, self._pools)

    def __reduce__(self) -> tuple[Any, ...]:
        return Transport, (self._url, self._key, self._timeout)

    def close(self) -> None:
        _close(self._pools)

    def ask(self, answer: type[_T], method: str, path: str, body: Body = b"", query: _Query = None) -> _T:
        response = self._send(method, path, body, "application/octet-stream", query)
        with self._reading(response):
            return msgspec.json.decode(response.content, type=answer)

    def verdict(self, config: bytes) -> Verdict:
        response = self._send("POST", "/v1/validate", config, "application/json", None)
        with self._reading(response):
            return Verdict.from_json(response.content)

    def run(self, path: str, arrays: Mapping[str, Array], metadata: Mapping[str, str], query: _Query = None) -> Outputs:
        from opmatrix.formats.tensors.outputs import Outputs
        from opmatrix.formats.tensors.safetensors import MEDIA_TYPE, write_safetensors

        response = self._send("POST", path, b"".join(write_safetensors(arrays, metadata)), MEDIA_TYPE, query)
        with self._reading(response):
            return Outputs.from_safetensors(response.content)

    def send_alone(self, method: str, path: str, timeout: float) -> None:
        with self._new_pool(timeout) as pool, self._reaching():
            pool.request(method, self._url + path)

    def _send(self, method: str, path: str, body: Body, media_type: str, query: _Query) -> httpx.Response:
        pool = self._pools.get(os.getpid()) or self._pools.setdefault(os.getpid(), self._new_pool(self._timeout))
        with self._reaching():
            headers = {"content-type": media_type}
            parts = [body] if isinstance(body, bytes) else body
            if (size := sum(map(len, parts))) > _PIECE_BYTES:
                headers["content-length"] = str(size)
            content = _pieces(parts) if size > _PIECE_BYTES else b"".join(parts)
            response = pool.request(method, self._url + path, content=content, params=query, headers=headers)
        if response.is_success:
            return response
        raise self._error(path, response)

    def _new_pool(self, timeout: float) -> httpx.Client:
        headers = {b"authorization": f"Bearer {self._key}".encode()} if self._key else {}
        seconds = httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS))
        return httpx.Client(headers=headers, timeout=seconds, limits=_LIMITS)

    def _error(self, path: str, response: httpx.Response) -> Exception:
        status, takes_model = response.status_code, path in _TAKE_A_MODEL
        with self._reading(response):
            if response.headers.get("content-type", "").startswith("application/problem+json"):
                problem = msgspec.json.decode(response.content, type=_Problem)
            elif takes_model:
                return UnsupportedModelError(msgspec.json.decode(response.content, type=ModelReport))
            else:
                return UnsupportedError(msgspec.json.decode(response.content, type=Verdict))
        if status == httpx.codes.BAD_REQUEST:
            if takes_model and not problem.field:
                return ModelError(problem.detail)
            return ConfigError(problem.field, problem.detail.removeprefix(f"{problem.field}: "))
        if status in _DEVICE_ERRORS:
            # A worker that was lost comes back, which a missing device does not.
            return (DeviceError if "retry-after" in response.headers else _DEVICE_ERRORS[status])(problem.detail)
        return ServerError(f"{self.name} answered {status}: {problem.detail}", status)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServerError(f"no answer from {self.name}: {error}") from None

    @contextmanager
    def _reading(self, response: httpx.Response) -> Iterator[None]:
        try:
            yield
        except (msgspec.DecodeError, ConfigError, KeyError):
            seen = f"{response.status_code} {response.headers.get('content-type', '')}".strip()
            problem = f"{self.name} answered {seen}; is it an opmatrix server, and no older than this client?"
            raise ServerError(problem, response.status_code) from None


def _pieces(parts: Sequence[bytes | memoryview]) -> Iterator[bytes]:
    """Whenever the socket takes only some of a piece, httpx copies all the rest."""
    return (bytes(part[at : at + _PIECE_BYTES]) for part in parts for at in range(0, len(part), _PIECE_BYTES))


def _close(pools: dict[int, httpx.Client]) -> None:
    if pool := pools.pop(os.getpid(), None):
        pool.close()
