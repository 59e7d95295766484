"""Whether the device can run a kernel, and the warm-up that comes before it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import numpy as np
from starlette.exceptions import HTTPException

from opmatrix.api.errors import QueueFullError, StorageError
from opmatrix.api.worker.client import WorkerClient
from opmatrix.formats.arrays import Array
from opmatrix.interface.inputs import operator_run
from opmatrix.runtime.errors import DeviceError, NoDeviceError
from opmatrix.runtime.results import DeviceInfo
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.examples import example_config
from opmatrix.validation.validator import EXECUTED_TARGET, builtin_validator

_log = logging.getLogger("opmatrix")
_COMMON_TYPES = ("F32", "F16", "QASYMM8", "QASYMM8_SIGNED")
_PROBE_SECONDS = 0.1


class Readiness:
    def __init__(self, worker: WorkerClient) -> None:
        self._worker = worker
        self._probes, self._warming, self._sum_was_wrong = 0, False, False
        self._probing: asyncio.Task[str | None] | None = None

    async def start(self, warm: bool, has_models: bool, start_models: Callable[[DeviceInfo], Awaitable[None]]) -> None:
        """Says in the log which device was chosen."""
        self._warming = warm or has_models
        try:
            info = await self._worker.device()
            _log.info("Running on %s (%s).", info.name, info.platform)
            await start_models(info)
            if warm:
                await self._warm_up()
        except (DeviceError, QueueFullError) as error:
            _log.warning("Validation and the pages work, but runs do not: %s", error)
        finally:
            self._warming = False

    async def require(self) -> None:
        """Raises a 503 unless a kernel gives the right sum. It does not wait behind other jobs for that."""
        if self._warming:
            raise HTTPException(503, "warming up", {"retry-after": "1"})
        # A worker describes its device only once that has run a kernel.
        await self._worker.device()
        # No key guards this, so one probe at most waits for the device.
        if (probing := self._probing) is None or probing.done():
            probing = self._probing = asyncio.create_task(self._probe())
            await asyncio.wait([probing], timeout=_PROBE_SECONDS)
        if probing.done() and (failure := probing.result()):
            raise HTTPException(503, failure)
        if self._sum_was_wrong:
            raise HTTPException(503, "the device gave a wrong sum")

    async def _probe(self) -> str | None:
        """Says why it could not be run."""
        self._probes += 1
        term = self._probes % 1000  # A new sum each time, which no stale buffer can hold.
        inputs = {name: {"dtype": "F32", "shape": [2], "data": [term, 0.5]} for name in ("src0", "src1")}
        try:
            total = (await self._run({"op": "add", "inputs": inputs}))["dst"]
        except (DeviceError, QueueFullError, StorageError) as error:
            return str(error)
        self._sum_was_wrong = not np.array_equal(total, [2 * term, 1])
        return None

    async def _warm_up(self) -> None:
        for config in _common_configs():
            try:
                with self._worker.lease() as lease:
                    await lease.perform("warm", operator_run(builtin_validator(), config, {}).call)
            except NoDeviceError:
                raise
            except (ConfigError, UnsupportedError, DeviceError, QueueFullError) as error:
                _log.warning("The warm-up skipped a row of %s: %s", config["op"], error)
        _log.info("Warm, with %d programs.", self._worker.status.programs_cached)

    async def _run(self, config: dict[str, Any]) -> dict[str, Array]:
        run = operator_run(builtin_validator(), config, {})
        with self._worker.lease() as lease:
            return (await lease.run(run.call, run.inputs, run.call.outputs))[0]


def _common_configs() -> Iterator[dict[str, Any]]:
    """Each operator's example, in its first row for each common type."""
    matrix = builtin_validator().matrix
    for operator in (each for each in matrix.operators.values() if EXECUTED_TARGET in each.rows):
        rows = [row.types for row in operator.rows[EXECUTED_TARGET]]
        firsts = {next((types for types in rows if dtype in types), rows[0]): None for dtype in _COMMON_TYPES}
        yield from filter(None, (example_config(matrix, operator, EXECUTED_TARGET, types) for types in firsts))
