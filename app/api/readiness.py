"""Whether the device can run a kernel, and the warm-up that comes before it."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
from starlette.exceptions import HTTPException

from opmatrix.api.encodings.inputs import operator_run
from opmatrix.runtime.arrays import Array
from opmatrix.runtime.errors import DeviceError, NoDeviceError
from opmatrix.runtime.worker.client import WorkerClient
from opmatrix.runtime.worker.errors import QueueFullError
from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.examples import example_config
from opmatrix.validation.validator import EXECUTED_TARGET, builtin_validator

_log = logging.getLogger("opmatrix")
_COMMON_TYPES = ("F32", "F16", "QASYMM8", "QASYMM8_SIGNED")


class Readiness:
    def __init__(self, worker: WorkerClient) -> None:
        self._worker = worker
        self._probes, self._probing, self._warming = 0, False, False
        self._last_failure: str | None = None

    async def start(self, warm: bool) -> None:
        """Says in the log which device was chosen."""
        self._warming = warm
        try:
            with self._worker.lease() as lease:
                info = await lease.describe_device()
            _log.info("Running on %s (%s).", info.name, info.platform)
            if warm:
                await self._warm_up()
        except (DeviceError, QueueFullError) as error:
            _log.warning("Validation and the pages work, but runs do not: %s", error)
        finally:
            self._warming = False

    async def require(self) -> None:
        """Raises a 503 unless a kernel gives the right sum."""
        if self._warming:
            raise HTTPException(503, "warming up", {"retry-after": "1"})
        # No key guards this, so one probe at most waits for the device; others get the last one's result.
        if not self._probing:
            self._probing = True
            try:
                self._last_failure = await self._probe()
                self._probes += 1
            finally:
                self._probing = False
        elif not self._probes:
            raise HTTPException(503, "the device worker is starting", {"retry-after": "1"})
        if self._last_failure:
            raise HTTPException(503, self._last_failure)

    async def _probe(self) -> str | None:
        term = self._probes % 1000  # A new sum each time, which no stale buffer can hold.
        inputs = {name: {"dtype": "F32", "shape": [2], "data": [term, 0.5]} for name in ("src0", "src1")}
        try:
            total = (await self._run({"op": "add", "inputs": inputs}))["dst"]
        except (DeviceError, QueueFullError) as error:
            return str(error)
        return None if np.array_equal(total, [2 * term, 1]) else "the device gave a wrong sum"

    async def _warm_up(self) -> None:
        for config in _common_configs():
            try:
                await self._run(config)
            except NoDeviceError:
                raise
            except (ConfigError, UnsupportedError, DeviceError, QueueFullError) as error:
                _log.warning("The warm-up skipped a row of %s: %s", config["op"], error)
        _log.info("Warm, with %d programs.", self._worker.status.programs_cached)

    async def _run(self, config: dict[str, Any]) -> dict[str, Array]:
        run = operator_run(builtin_validator(), config, {})
        with self._worker.lease() as lease:
            return (await lease.run_call(run.call, run.inputs)).outputs


def _common_configs() -> Iterator[dict[str, Any]]:
    """Each operator's example, in its first row for each common type."""
    matrix = builtin_validator().matrix
    for operator in matrix.operators.values():
        rows = [row.types for row in operator.rows[EXECUTED_TARGET]]
        firsts = {next((types for types in rows if dtype in types), rows[0]): None for dtype in _COMMON_TYPES}
        yield from filter(None, (example_config(matrix, operator, EXECUTED_TARGET, types) for types in firsts))
