"""Runs calls and graphs on one device."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from time import perf_counter

import numpy as np
from cachetools import LRUCache
from platformdirs import user_cache_path

from opmatrix.compiler.steps import Graph
from opmatrix.formats.arrays import Array
from opmatrix.kernels.nvidia import hopper
from opmatrix.kernels.nvidia.chains import chains_pay
from opmatrix.kernels.plan import LEAST_GROUP_SIZE, PlanTooLargeError, Traits
from opmatrix.kernels.planner import other_plans, plan_call
from opmatrix.runtime.connection import Connection
from opmatrix.runtime.devices import WHAT_TO_INSTALL, candidates
from opmatrix.runtime.errors import DeviceError, DeviceMemoryError, NoDeviceError
from opmatrix.runtime.executable import Executable, Prepared
from opmatrix.runtime.layout import lay_out
from opmatrix.runtime.opencl import cl
from opmatrix.runtime.programs import Programs
from opmatrix.runtime.results import EngineStats, Outcome
from opmatrix.validation.tensor import Call, Tensor

_PROBE_TENSOR = Tensor("F32", (1,))
_PROBE = Call("neg", {"src": _PROBE_TENSOR}, {"dst": _PROBE_TENSOR}, {})
# A plan counts against the cache's limit once more for each so many launches and bytes of tables.
_LAUNCHES_PER_PLAN, _TABLE_BYTES_PER_PLAN = 8, 16 << 10
_MOST_READY_CALLS, _MOST_READY_BYTES_EACH = 32, 2 << 20


class _ReadyCalls(LRUCache[Call, Executable]):
    """Recent small calls keep their buffers and bound arguments, since making them takes longer than the run."""

    def popitem(self) -> tuple[Call, Executable]:
        call, executable = super().popitem()
        executable.release()
        return call, executable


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
        problems, advice = [], ""
        for candidate in candidates(device or os.environ.get("OPMATRIX_DEVICE")):
            if unmet := candidate.unmet_requirements():
                problems.append(f"{candidate.info.name} lacks {' and '.join(unmet)}")
                continue
            advice = f" {WHAT_TO_INSTALL}"
            try:
                self.connection = Connection(candidate)
                self.info, self.traits = candidate.info, _proven_traits(self.connection, folder)
                self._call_traits = self.traits._replace(chains=False)
                self._programs = Programs(self.connection.context, candidate, self.traits, folder, max_programs)
                self._prepared: LRUCache[Call, Prepared] = LRUCache(max_plans, _weight)
                self._ready = _ReadyCalls(min(max_plans, _MOST_READY_CALLS))
                if self.run(_PROBE, {"src": np.ones(1, np.float32)}).outputs["dst"][0] == -1:
                    return
                problems.append(f"{candidate.info.name} computes wrong values")
            except (cl.Error, DeviceError) as error:
                problems.append(str(error))
        raise NoDeviceError(f"No OpenCL device can run a kernel: {'; '.join(problems)}.{advice}")

    def run(self, call: Call, inputs: Mapping[str, Array], into: Mapping[str, Array] | None = None) -> Outcome:
        with self.connection:
            if ready := self._ready.get(call):
                return ready.run(inputs, into=into)
            started = perf_counter()
            prepared = self._prepared.get(call)
            if prepared is None:
                prepared = self._prepare(Graph.of_call(call, {}), self._call_traits, for_any_shape=True)
                if _weight(prepared) <= self._prepared.maxsize:
                    self._prepared[call] = prepared
            build = perf_counter() - started
            executable = Executable(self.connection, prepared, {})
            if executable.device_bytes <= _MOST_READY_BYTES_EACH and self._ready.maxsize:
                self._ready[call] = executable
                outcome = executable.run(inputs, into=into)
            else:
                outcome = executable.run_once(inputs, into)
        return outcome._replace(build=build)

    def run_every_way(self, call: Call, inputs: Mapping[str, Array]) -> Iterator[Outcome]:
        """Runs the call as usual, and then with each plan that other sizes would get."""
        yield self.run(call, inputs)
        graph = Graph.of_call(call, {})
        for plan in other_plans(call, self._call_traits):
            yield self._placed(self._prepare(graph, plan.traits), graph).run_once(inputs)

    def _prepare(self, graph: Graph, traits: Traits, for_any_shape: bool = False) -> Prepared:
        """Builds what the graph launches, and with `for_any_shape` all that other shapes could.

        If a kernel turns out to take smaller work-groups than its launch has, all is planned again with those.
        """
        try:
            plans = {call: plan_call(call, traits) for call in dict.fromkeys(step.call for step in graph.steps)}
        except PlanTooLargeError as error:
            raise DeviceMemoryError(str(error)) from None
        layout = lay_out(graph, [plans[step.call] for step in graph.steps], traits)
        programs = {each.launch.program for each in (*layout.setup, *layout.launches)}
        programs.update(*(plan.programs for plan in plans.values() if for_any_shape))
        prepared = Prepared(self.connection, layout, self._programs.get(programs))
        limit = prepared.exceeded_group_limit()
        if limit is None:
            return prepared
        if limit < LEAST_GROUP_SIZE:
            raise DeviceError(f"{self.info.name} lacks work-groups of {LEAST_GROUP_SIZE} (a kernel has {limit})")
        return self._prepare(graph, traits.within(limit), for_any_shape)

    def load(self, graph: Graph, make_room: Callable[[int], None] = lambda size: None) -> "LoadedGraph":
        """Packs a graph's constants, and keeps them and its buffers on the device until it is released.

        Before any is allocated, `make_room` is told how many bytes they will take. It may refuse by raising.
        Other threads' runs go on while it plans and builds.
        """
        needed = graph.giving(graph.outputs)
        prepared = self._prepare(
            needed, self.traits if chains_pay([step.call for step in needed.steps]) else self._call_traits
        )
        make_room(prepared.layout.resident_bytes)
        return LoadedGraph(self, graph, self._placed(prepared, needed, is_resident=True))

    def run_once(self, graph: Graph, inputs: Mapping[str, Array], into: Mapping[str, Array] | None = None) -> Outcome:
        return self._placed(self._prepare(graph, self._call_traits), graph).run_once(inputs, into)

    def _placed(self, prepared: Prepared, graph: Graph, is_resident: bool = False) -> Executable:
        with self.connection:
            if is_resident:
                self.connection.memory.free_idle()
            executable = Executable(self.connection, prepared, graph.constants, is_resident)
            self.connection.transfers.finish()
            return executable

    def stats(self) -> EngineStats:
        return EngineStats(
            self._programs.built, len(self._programs), len(self._prepared), self.connection.memory.allocated_bytes
        )


class LoadedGraph:
    """Only what the graph's outputs need is resident. A run that wants any other value pays for it itself."""

    def __init__(self, engine: Engine, graph: Graph, resident: Executable) -> None:
        self._engine, self._graph, self.resident, self.device_bytes = engine, graph, resident, resident.device_bytes

    def run(
        self, inputs: Mapping[str, Array], wanted: Sequence[str] | None = None, into: Mapping[str, Array] | None = None
    ) -> Outcome:
        if wanted is None or all(name in self.resident.layout.tensors for name in wanted):
            return self.resident.run(inputs, wanted, into)
        return self._engine.run_once(self._graph.giving(wanted), inputs, into)

    def release(self) -> None:
        self.resident.release()


def _proven_traits(connection: Connection, folder: Path) -> Traits:
    """OpenCL promises nothing of Hopper's own instructions, so they are used only where they are seen to work."""
    traits = connection.device.traits
    if not traits.has_warpgroups:
        return traits
    plan, programs = hopper.probe_plan(traits), Programs(connection.context, connection.device, traits, folder, 1)
    layout = lay_out(Graph.of_call(hopper.PROBE, {}), [plan], traits._replace(chains=False))
    try:
        with connection:
            probe = Executable(connection, Prepared(connection, layout, programs.get(plan.programs)), {})
        if probe.run_once({}).outputs["count"][0] != hopper.TEAM:
            raise DeviceError("the probe kernel gave a wrong result")
    except DeviceError as error:
        logging.getLogger("opmatrix").warning(hopper.NOT_USED, connection.device.info.driver, error)
        return traits._replace(has_warpgroups=False)
    return traits


def _weight(prepared: Prepared) -> int:
    tables = sum(map(len, prepared.layout.tables.values()))
    return 1 + len(prepared.launches) // _LAUNCHES_PER_PLAN + tables // _TABLE_BYTES_PER_PLAN
