"""The device, as an HTTP process sees it."""

import os
import pickle
import socket
import time
import weakref
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from opmatrix.api.errors import DeadlineError, WorkerLostError
from opmatrix.api.processes import SharedBytes
from opmatrix.api.worker.lanes import Lane, LanePool
from opmatrix.api.worker.supervisor import Supervisor
from opmatrix.api.worker.wire import LoadedModel, ModelCall, ModelOrder, WorkerLink, WorkerOptions, WorkerStatus
from opmatrix.formats.arrays import NUMPY_TYPES, Array, byte_size
from opmatrix.rewriting.result import Comparison
from opmatrix.runtime.results import DeviceInfo
from opmatrix.validation.tensor import Call, Tensor

# A job that no worker began is sent again: it waited behind another's crash.
_ATTEMPTS = 6
_MOST_QUESTIONS, _MOST_QUESTION_BYTES = 256, 1 << 26

# Queue, build, copy and kernel.
RunSeconds = tuple[float, float, float, float]
# The outputs are views of the lane, which is not reused while one lives.
RunResult = tuple[dict[str, Array], RunSeconds]


class WorkerClient:
    """Joins the worker behind a link; without one, it starts a worker of its own when first needed."""

    def __init__(self, options: WorkerOptions, lanes: LanePool, link: WorkerLink | None = None) -> None:
        self.lanes, self._deadline = lanes, options.deadline_seconds
        self._question_lanes = LanePool(max(_MOST_QUESTIONS, lanes.max_lanes), _MOST_QUESTION_BYTES)
        self._supervisor: Supervisor | None = None
        if link is None:
            self._supervisor = Supervisor(options)
            weakref.finalize(self, self._supervisor.stop)
            link = self._supervisor.link
        self._socket, self.status = socket.socket(fileno=os.dup(link.socket)), WorkerStatus.mapped(link.status)
        self._device_of_worker: tuple[int, DeviceInfo] | None = None

    def start(self) -> None:
        if self._supervisor is not None:
            self._supervisor.start()

    def stop(self) -> None:
        self.lanes.close()
        self._question_lanes.close()
        if self._supervisor is not None:
            self._supervisor.stop()

    def lease(self) -> "Lease":
        return Lease(self, self.lanes)

    async def describe(self, subject: str, *arguments: object) -> Any:
        """Waits neither for a place in the queue nor behind a job."""
        with Lease(self, self._question_lanes) as lease:
            return await lease.perform("describe", subject, *arguments)

    async def device(self) -> DeviceInfo:
        if not self.status.pid or self._device_of_worker is None or self._device_of_worker[0] != self.status.pid:
            info = await self.describe("device")
            self._device_of_worker = self.status.pid, info
        return self._device_of_worker[1]

    async def perform(self, lane: Lane, method: str, *arguments: object) -> Any:
        self.start()
        pickled = pickle.dumps((method, *arguments), pickle.HIGHEST_PROTOCOL)
        start = lane.write(pickled)
        for _ in range(_ATTEMPTS):
            try:
                reply = await lane.exchange(self._socket, start, start + len(pickled))
            except OSError as error:
                self._device_of_worker = None
                if not lane.began_at:
                    cause = str(error)
                    continue
                loss = self._loss(time.monotonic() - lane.began_at)
                if isinstance(loss, DeadlineError) or method == "again" or self.status.overlap_at < lane.began_at:
                    raise loss from None
                return await self.perform(lane, "again", method, *arguments)
            if isinstance(reply, Exception):
                try:
                    raise reply
                finally:
                    del reply  # A cycle through the traceback would keep the lane's memory in sight.
            return reply
        raise WorkerLostError(f"the device worker cannot be reached ({cause}); the server's log says why")

    def _loss(self, seconds: float) -> Exception:
        if seconds >= self._deadline * 0.99:
            return DeadlineError(
                f"the run took more than {self._deadline:g} s (--deadline-seconds), so the device worker was restarted"
            )
        return WorkerLostError("the device worker ended during this request, and is being restarted; try again")


class Lease(AbstractContextManager["Lease"]):
    """One request's place in the queue, taken when it first needs memory or the device."""

    def __init__(self, client: WorkerClient, lanes: LanePool) -> None:
        self._client, self._lanes = client, lanes
        self._lane: Lane | None = None

    def __exit__(self, *_: object) -> None:
        if self._lane is not None:
            self._lanes.give_back(self._lane)

    def take_place(self) -> None:
        """For work that must be bounded with the queue although it needs no device."""
        self._room(0)

    def allocate(self, size: int) -> Array:
        """Bytes that the worker can read where they are: a tensor received into them is not copied again."""
        return self._room(size).allocate(size)[1]

    def shared(self, array: Array) -> SharedBytes | None:
        """Where another process finds an array that `allocate` gave."""
        return self._lane.shared(array) if self._lane else None

    async def perform(self, method: str, *arguments: object) -> Any:
        return await self._client.perform(self._room(0), method, *arguments)

    async def load_model(self, order: ModelOrder, content: Array) -> LoadedModel:
        start = self._room(0).offset_of(content) or self._room(content.size).write(content.data)
        model: LoadedModel = await self.perform("load_model", order, start, content.size)
        return model

    async def compare(self, pickled_graphs: bytes) -> Comparison:
        size = len(pickled_graphs)
        comparison: Comparison = await self.perform("compare", self._room(size).write(pickled_graphs), size)
        return comparison

    async def run(
        self, subject: Call | ModelCall, inputs: Mapping[str, Array], wanted: Mapping[str, Tensor]
    ) -> RunResult:
        sizes = [byte_size(tensor) for tensor in wanted.values()]
        lane = self._room(sum(sizes))
        sources = {
            name: (array.size and lane.offset_of(array)) or lane.write(array.tobytes())
            for name, array in inputs.items()
        }
        places, outputs = {}, {}
        for (name, tensor), size in zip(wanted.items(), sizes, strict=True):
            places[name], block = lane.allocate(size)
            outputs[name] = np.ndarray(tensor.shape, NUMPY_TYPES[tensor.dtype], block)
        sent_at = time.monotonic()
        build, copy, kernel = await self.perform("run", subject, sources, places)
        return outputs, (max(lane.began_at - sent_at, 0.0), build, copy, kernel)

    def _room(self, size: int) -> Lane:
        if self._lane is None:
            self._lane = self._lanes.take(size)
        self._lanes.admit(self._lane, size)
        return self._lane
