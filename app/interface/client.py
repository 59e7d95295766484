"""The public calls on a server."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct

from opmatrix.check.report import EVERY_TARGET, ModelReport, ModelReports
from opmatrix.interface.arguments import File
from opmatrix.interface.calls import Calls, Device
from opmatrix.interface.errors import ServerError
from opmatrix.interface.transport import Transport
from opmatrix.matrix.targets import Targets, TargetSummary
from opmatrix.rewriting.result import FixedModel
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.verdict import Verdict

if TYPE_CHECKING:
    from opmatrix.formats.arrays import Array
    from opmatrix.formats.tensors.outputs import Outputs
    from opmatrix.interface.model import Model

_NOT_FOUND = 404
_LOADS_PER_RUN = 3
_UNLOAD_SECONDS = 5.0


class Client(Calls):
    """The package's own calls, on the server at `url`, which chooses the matrix and the device.

    `api_key` is $OPMATRIX_API_KEY if left out, and `timeout` is in seconds. Threads and processes may share a client.
    """

    def __init__(self, url: str, api_key: str | None = None, *, timeout: float = 600.0) -> None:
        self._transport = Transport(url, api_key or os.environ.get("OPMATRIX_API_KEY", ""), timeout)

    def close(self) -> None:
        """Closes the connections. A later call opens another."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._transport.name!r})"

    def _validate(self, config: dict[str, Any], matrix: File | None) -> Verdict:
        _refuse_choices(matrix)
        # Not msgspec, which would write a NaN as null.
        return self._transport.verdict(json.dumps(config).encode())

    def _check(
        self, content: bytes, target: str | None, shapes: list[str], matrix: File | None
    ) -> ModelReport | ModelReports:
        _refuse_choices(matrix)
        is_several = "," in (target or "") or (target or "").strip() == EVERY_TARGET
        answer = ModelReports if is_several else ModelReport
        return self._transport.ask(answer, "POST", "/v1/models/check", content, _query(target, shapes))  # type: ignore[return-value]

    def _fix(
        self,
        content: bytes,
        target: str | None,
        shapes: list[str],
        allow: bool,
        compare: bool,
        matrix: File | None,
        device: Device,
    ) -> FixedModel:
        _refuse_choices(matrix, device)
        query = _query(target, shapes) | {"allow": allow, "compare": compare}
        return self._transport.ask(FixedModel, "POST", "/v1/models/fix", content, query)

    def _targets(self, matrix: File | None) -> list[TargetSummary]:
        _refuse_choices(matrix)
        return self._transport.ask(Targets, "GET", "/v1/targets").targets

    def _run(self, config: dict[str, Any], arrays: Mapping[str, Array], matrix: File | None, device: Device) -> Outputs:
        _refuse_choices(matrix, device)
        return self._transport.run("/v1/run", arrays, {"config": json.dumps(config)})

    def _load(
        self,
        content: bytes,
        target: str | None,
        shapes: list[str],
        outputs: list[str],
        matrix: File | None,
        device: Device,
    ) -> Model:
        from opmatrix.interface.model import Model

        _refuse_choices(matrix, device)
        resident = _Resident(self._transport, content, _query(target, shapes) | {"output": outputs})
        described = self._transport.ask(_Description, "GET", resident.path)
        return Model(resident, described.inputs, described.outputs, described.tensors)


class _Loaded(Struct):
    id: str


class _Listing(Struct):
    models: list[_Loaded]


class _Description(Struct):
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    tensors: dict[str, Tensor]


class _Resident:
    """All who load one file share it on the server, so only whoever put it there unloads it."""

    def __init__(self, transport: Transport, content: bytes, query: Mapping[str, Any]) -> None:
        self._transport, self._content, self._query = transport, content, query
        self._unload: weakref.finalize[..., _Resident] | None = None
        self._load()

    def run(self, inputs: Mapping[str, Array], wanted: Sequence[str]) -> Mapping[str, Array]:
        for _ in range(_LOADS_PER_RUN):
            try:
                return self._transport.run(f"{self.path}/run", inputs, {}, {"output": wanted})
            except ServerError as error:
                if error.status != _NOT_FOUND:
                    raise
            self._load()  # It was evicted or unloaded, or the server was restarted.
        raise ServerError(f"{self._transport.name} keeps evicting the model; raise its --max-models", _NOT_FOUND)

    def release(self) -> None:
        if self._unload:
            self._unload()

    def _load(self) -> None:
        before = self._transport.ask(_Listing, "GET", "/v1/models").models
        loaded = self._transport.ask(_Loaded, "POST", "/v1/models", self._content, self._query)
        self.path = f"/v1/models/{loaded.id}"
        if loaded not in before and not self._unload:
            self._unload = weakref.finalize(self, _unload, self._transport, self.path, os.getpid())


def _unload(transport: Transport, path: str, owner: int) -> None:
    """On a connection of its own, since the garbage collector may call it in the middle of another request."""
    if os.getpid() == owner:
        with suppress(ServerError):  # Then the server evicts it when it needs the room.
            transport.send_alone("DELETE", path, _UNLOAD_SECONDS)


def _query(target: str | None, shapes: list[str]) -> dict[str, Any]:
    return {"shape": shapes} if target is None else {"shape": shapes, "target": str(target)}


def _refuse_choices(matrix: File | None, device: Device = None) -> None:
    if matrix is not None or device is not None:
        raise ConfigError("", "the server chooses the matrix and the device; give them to `opmatrix serve`")
