"""Runs calls and graphs on one device."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
from cachetools import LRUCache
from platformdirs import user_cache_path

from app.kernels.plan import PlanTooLargeError
from app.kernels.planner import plan_call
from app.runtime.arrays import Array
from app.runtime.connection import Connection
from app.runtime.devices import WHAT_TO_INSTALL, candidates
from app.runtime.errors import DeviceError, DeviceMemoryError, NoDeviceError
from app.runtime.executable import Executable, Prepared
from app.runtime.graph import EngineStats, Graph, Outcome, Step
from app.runtime.layout import lay_out
from app.runtime.opencl import cl
from app.runtime.programs import Programs
from app.validation.tensor import Call, Tensor

_PROBE_TENSOR = Tensor("F32", (1,))
_PROBE = Call("neg", {"src": _PROBE_TENSOR}, {"dst": _PROBE_TENSOR}, {})
# A plan counts against the cache's limit once more for each so many launches and bytes of tables.
_LAUNCHES_PER_PLAN, _TABLE_BYTES_PER_PLAN = 8, 16 << 10


class Engine:
    """Safe to share between threads. Open it in a spawned process, never a forked one: no driver survives a fork."""

    def __init__(
        self,
        device: str | None = None,
        *,
        cache_dir: Path | None = None,
        max_plans: int = 4096,
        max_programs: int = 1024,
    ) -> None:
        """Takes the best device that can really run a kernel, among those that `device` names. Raises NoDeviceError."""
        folder = Path(cache_dir or os.environ.get("OPMATRIX_CACHE_DIR") or user_cache_path("opmatrix")) / "programs"
        problems = []
        for candidate in candidates(device or os.environ.get("OPMATRIX_DEVICE")):
            try:
                self.connection = Connection(candidate)
                self.info, self._traits = candidate.info, candidate.traits
                self._programs = Programs(self.connection.context, candidate, folder, max_programs)
                self._prepared: LRUCache[Call, Prepared] = LRUCache(max_plans, _weight)
                if self.run(_PROBE, {"src": np.ones(1, np.float32)}).outputs["dst"][0] == -1:
                    return
                problems.append(f"{candidate.info.name} computes wrong values")
            except (cl.Error, DeviceError) as error:
                problems.append(str(error))
        raise NoDeviceError(f"No OpenCL device can run a kernel: {'; '.join(problems)}. {WHAT_TO_INSTALL}")

    def run(self, call: Call, inputs: Mapping[str, Array], into: Mapping[str, Array] | None = None) -> Outcome:
        with self.connection.exclusive():
            started = perf_counter()
            prepared = self._prepared.get(call)
            if prepared is None:
                step = Step(call, {name: name for name in (*call.inputs, *call.outputs)})
                prepared = self._prepare(Graph((step,), {}, call.inputs, call.outputs))
                if _weight(prepared) <= self._prepared.maxsize:
                    self._prepared[call] = prepared
            build = perf_counter() - started
            executable = Executable(self.connection, prepared, {})
            try:
                outcome = executable.run(inputs, into=into)
            finally:
                executable.release()
        return Outcome(outcome.outputs, replace(outcome.timings, build=build))

    def load(self, graph: Graph) -> "LoadedGraph":
        """Packs a graph's constants, and keeps them and its buffers on the device until it is released."""
        return LoadedGraph(graph, self._executable)

    def _executable(self, graph: Graph) -> Executable:
        with self.connection.exclusive():
            executable = Executable(self.connection, self._prepare(graph), graph.constants)
            self.connection.transfers.finish()
            return executable

    def stats(self) -> EngineStats:
        return EngineStats(
            self._programs.built, len(self._programs), len(self._prepared), self.connection.allocated_bytes
        )

    def _prepare(self, graph: Graph) -> Prepared:
        try:
            plans = [plan_call(step.call, self._traits) for step in graph.steps]
        except PlanTooLargeError as error:
            raise DeviceMemoryError(str(error)) from None
        return Prepared(lay_out(graph, plans), self._programs.get({each for plan in plans for each in plan.programs}))


class LoadedGraph:
    """Only what the graph's outputs need is resident. A run that wants any other value pays for it itself."""

    def __init__(self, graph: Graph, make: Callable[[Graph], Executable]) -> None:
        self._graph, self._make = graph, make
        self.resident = make(graph.giving(graph.outputs))

    @property
    def device_bytes(self) -> int:
        return self.resident.device_bytes

    def run(
        self, inputs: Mapping[str, Array], wanted: Sequence[str] | None = None, into: Mapping[str, Array] | None = None
    ) -> Outcome:
        if wanted is None or self.resident.computes(wanted):
            return self.resident.run(inputs, wanted, into)
        executable = self._make(self._graph.giving(wanted))
        try:
            return executable.run(inputs, wanted, into)
        finally:
            executable.release()

    def release(self) -> None:
        self.resident.release()


def _weight(prepared: Prepared) -> int:
    tables = sum(map(len, prepared.layout.tables.values()))
    return 1 + len(prepared.launches) // _LAUNCHES_PER_PLAN + tables // _TABLE_BYTES_PER_PLAN
