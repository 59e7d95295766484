"""The public calls on a server."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from msgspec import Struct

from opmatrix.check.report import EVERY_TARGET, ModelReport, ModelReports
from opmatrix.formats.errors import ModelError
from opmatrix.interface.arguments import File
from opmatrix.interface.calls import Calls, Device
from opmatrix.interface.errors import ServerError
from opmatrix.interface.transport import Body, Transport
from opmatrix.interface.uploads import Upload
from opmatrix.matrix.targets import Targets, TargetSummary
from opmatrix.rewriting.result import FixedModel
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import OpenlySized, Sizes, Tensor, as_tensor
from opmatrix.validation.verdict import Verdict

if TYPE_CHECKING:
    from opmatrix.formats.arrays import Array
    from opmatrix.formats.model_file import ModelFile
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

    def model(self, name: str) -> Model:
        """One that the server has, by its name or its id. Closing it leaves it there."""
        return _Resident(self._transport, f"/v1/models/{quote(name, safe='')}").model()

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
        self, file: ModelFile, target: str | None, shapes: list[str], matrix: File | None
    ) -> ModelReport | ModelReports:
        _refuse_choices(matrix)
        is_several = "," in (target or "") or (target or "").strip() == EVERY_TARGET
        answer = ModelReports if is_several else ModelReport
        upload = Upload(file, needs_weights=False)

        def ask(body: Body) -> ModelReport | ModelReports:
            return self._transport.ask(answer, "POST", "/v1/models/check", body, _query(target, shapes))  # type: ignore[return-value]

        # Few verdicts need the values of weights, which are then sent after all.
        if upload.has_only_weights_apart:
            with suppress(ModelError):
                found = ask(bytes(file.content))
                reports = found.results if isinstance(found, ModelReports) else [found]
                if not any("external data" in cause.message for each in reports for cause in each.causes):
                    return found
        return ask(upload.body())

    def _fix(
        self,
        file: ModelFile,
        target: str | None,
        shapes: list[str],
        allow: bool,
        compare: bool,
        matrix: File | None,
        device: Device,
    ) -> FixedModel:
        _refuse_choices(matrix, device)
        query = _query(target, shapes) | {"allow": allow, "compare": compare}
        return self._transport.ask(
            FixedModel, "POST", "/v1/models/fix", Upload(file, needs_weights=False).body(), query
        )

    def _targets(self, matrix: File | None) -> list[TargetSummary]:
        _refuse_choices(matrix)
        return self._transport.ask(Targets, "GET", "/v1/targets").targets

    def _run(self, config: dict[str, Any], arrays: Mapping[str, Array], matrix: File | None, device: Device) -> Outputs:
        _refuse_choices(matrix, device)
        return self._transport.run("/v1/run", arrays, {"config": json.dumps(config)})

    def _load(
        self,
        file: ModelFile,
        target: str | None,
        shapes: list[str],
        outputs: list[str],
        name: str,
        matrix: File | None,
        device: Device,
    ) -> Model:
        _refuse_choices(matrix, device)
        query = _query(target, shapes) | {"output": outputs} | ({"name": name} if name else {})
        return _Resident(self._transport, "", Upload(file, needs_weights=True), query).model()


class _Loaded(Struct):
    id: str


class _Listing(Struct):
    models: list[_Loaded]


class _Description(Struct):
    name: str
    inputs: dict[str, OpenlySized]
    outputs: dict[str, OpenlySized]
    tensors: dict[str, OpenlySized]
    sizes: dict[str, Sizes]


class _Resident:
    """All who load one file share it on the server, so only whoever put it there unloads it, unless it has a name."""

    def __init__(
        self, transport: Transport, path: str, upload: Upload | None = None, query: Mapping[str, Any] = {}
    ) -> None:
        self._transport, self._path, self._upload, self._query = transport, path, upload, query
        self._unload: weakref.finalize[..., _Resident] | None = None
        if upload:
            self._load(upload)

    def model(self) -> Model:
        from opmatrix.compiler.steps import ModelDescription
        from opmatrix.interface.model import Model

        found = self._transport.ask(_Description, "GET", self._path)
        inputs, outputs, tensors = (
            {name: as_tensor(each) for name, each in side.items()}
            for side in (found.inputs, found.outputs, found.tensors)
        )
        return Model(self, ModelDescription(inputs, outputs, tensors, found.sizes), found.name)

    def run(self, inputs: Mapping[str, Array], wanted: Mapping[str, Tensor], **query: str) -> Outputs:
        for _ in range(_LOADS_PER_RUN):
            try:
                return self._transport.run(f"{self._path}/run", inputs, {}, {"output": list(wanted), **query})
            except ServerError as error:
                if error.status != _NOT_FOUND or not self._upload:
                    raise
            self._load(self._upload)  # It was evicted or unloaded, or the server was restarted.
        raise ServerError(f"{self._transport.name} keeps evicting the model; raise its --max-models", _NOT_FOUND)

    def prepare(self, inputs: Mapping[str, Array]) -> None:
        self.run(inputs, {}, plan="fastest")

    def release(self) -> None:
        if self._unload:
            self._unload()

    def _load(self, upload: Upload) -> None:
        before = self._transport.ask(_Listing, "GET", "/v1/models").models
        loaded = self._transport.ask(_Loaded, "POST", "/v1/models", upload.body(), self._query)
        self._path = f"/v1/models/{loaded.id}"
        if loaded not in before and not self._unload and "name" not in self._query:
            self._unload = weakref.finalize(self, _unload, self._transport, self._path, os.getpid())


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
