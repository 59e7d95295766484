"""Runs calls and graphs on one device."""

import logging
import multiprocessing
import os
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Literal

import numpy as np
from cachetools import LRUCache
from platformdirs import user_cache_path

from opmatrix.compiler.steps import Graph
from opmatrix.formats.arrays import Array
from opmatrix.kernels.nvidia import hopper
from opmatrix.kernels.nvidia.chains import fastest_traits
from opmatrix.kernels.plan import LEAST_GROUP_SIZE, Plan, PlanTooLargeError, Program, Traits
from opmatrix.kernels.planner import other_plans, plan_call
from opmatrix.runtime.background import Background
from opmatrix.runtime.connection import Connection
from opmatrix.runtime.devices import WHAT_TO_INSTALL, candidates
from opmatrix.runtime.errors import DeviceError, DeviceMemoryError, NoDeviceError, NotReadyError
from opmatrix.runtime.executable import Executable, Prepared
from opmatrix.runtime.layout import Layout, lay_out
from opmatrix.runtime.loaded import LoadedGraph, MakeRoom, ResidentModel
from opmatrix.runtime.opencl import BuiltProgram, cl
from opmatrix.runtime.programs import Programs
from opmatrix.runtime.results import EngineStats, Outcome
from opmatrix.runtime.weights import Weights
from opmatrix.validation.tensor import Call, Tensor

if TYPE_CHECKING:
    from opmatrix.compiler.any_shape import AnyShapeModel

_PROBE_TENSOR = Tensor("F32", (1,))
_PROBE = Call("neg", {"src": _PROBE_TENSOR}, {"dst": _PROBE_TENSOR}, {})
# A plan counts against the cache's limit once more for each so many launches and bytes of tables.
_LAUNCHES_PER_PLAN, _TABLE_BYTES_PER_PLAN = 8, 16 << 10
_MOST_READY_CALLS, _MOST_READY_BYTES_EACH = 32, 2 << 20
_MOST_RECENT_PLANS = 128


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
                self.background, self._builds_stall = Background(self._programs.builders.stop), candidate.is_nvidia
                self._prepared: LRUCache[Call, Prepared] = LRUCache(max_plans, _weight)
                self._recent_plans = lru_cache(_MOST_RECENT_PLANS)(lambda call, traits, taken: plan_call(call, traits))
                self._ready = _ReadyCalls(min(max_plans, _MOST_READY_CALLS))
                if self.run(_PROBE, {"src": np.ones(1, np.float32)}).outputs["dst"][0] == -1:
                    return
                problems.append(f"{candidate.info.name} computes wrong values")
            except (cl.Error, DeviceError) as error:
                problems.append(str(error))
        raise NoDeviceError(f"No OpenCL device can run a kernel: {'; '.join(problems)}.{advice}")

    def run(
        self, call: Call, inputs: Mapping[str, Array], into: Mapping[str, Array] | None = None, may_build: bool = True
    ) -> Outcome:
        """Other threads' runs go on while it builds. Raises NotReadyError if it would have to, and may not."""
        with self.connection:
            if (ready := self._ready.get(call)) and ready.is_fastest:
                return ready.run(inputs, into=into)
            prepared = self._prepared.get(call)
            if prepared and prepared.faster and all(each in self._programs for each in prepared.faster):
                prepared = None
            if ready and prepared:
                return ready.run(inputs, into=into)
        started = perf_counter()
        if prepared is None:
            traits = self._call_traits._replace(is_built=self._programs.__contains__)
            prepared = self._prepare(Graph.of_call(call, {}), traits, for_any_shape=True, may_build=may_build)
            self._build_later(prepared.faster)
        shared = (
            Weights(self.connection).place(prepared.layout, {}, prepared.programs) if prepared.layout.shared else {}
        )
        build = perf_counter() - started
        with self.connection:
            # Whichever thread made it, no two executables may share its kernels.
            if stale := self._ready.pop(call, None):
                stale.release()
            if _weight(prepared) <= self._prepared.maxsize:
                self._prepared[call] = prepared
            executable = Executable(self.connection, prepared, shared)
            if executable.device_bytes <= _MOST_READY_BYTES_EACH and self._ready.maxsize:
                self._ready[call] = executable
                outcome = executable.run(inputs, into=into)
            else:
                outcome = executable.run_once(inputs, into)
        return outcome._replace(build=build)

    def warm(self, call: Call) -> None:
        """Builds all that the fastest plan of any shape of it could launch."""
        self._built(plan_call(call, self._call_traits).programs, set())

    def run_every_way(self, call: Call, inputs: Mapping[str, Array]) -> Iterator[Outcome]:
        """Runs the call with its fastest plan, and then with each that other sizes would get."""
        self.warm(call)
        yield self.run(call, inputs)
        graph = Graph.of_call(call, {})
        for plan in other_plans(call, self._call_traits):
            yield self._placed(self._prepare(graph, plan.traits), graph, Weights(self.connection), False).run_once(
                inputs
            )

    def load(self, graph: Graph, make_room: MakeRoom = lambda size: None) -> LoadedGraph:
        """Keeps a graph's fastest plan on the device, with its constants packed, until it is released."""
        weights = Weights(self.connection, self.traits.chains)
        return LoadedGraph(
            self, lambda: graph, weights, self.place(graph.giving(graph.outputs), weights, "fastest", make_room)
        )

    def run_once(self, graph: Graph, inputs: Mapping[str, Array]) -> Outcome:
        return self.place(graph.giving(graph.outputs), Weights(self.connection), "quick").run_once(inputs)

    def load_model(
        self, model: "AnyShapeModel", make_room: MakeRoom = lambda size: None, weights: Weights | None = None
    ) -> ResidentModel:
        """`weights` are those of another that has the same compiler."""
        return ResidentModel(self, model, make_room, weights or Weights(self.connection, self.traits.chains))

    def place(
        self,
        graph: Graph,
        weights: Weights,
        plan: Literal["fastest", "quick", "first"],
        make_room: MakeRoom = lambda size: None,
        others: Sequence[Graph] = (),
    ) -> Executable:
        """Other threads' runs go on while it plans, builds and uploads.

        A `quick` plan makes do with the programs in memory where it can. A model's `first` is the fastest if that has
        been built before, and else builds as few as it can. It also builds what the `others` cannot do without,
        and uploads the weights meanwhile.
        """
        traits = self._traits_for(graph)
        if plan == "first":
            traits, needed, spare = self._first_programs(graph, traits, weights, others)
            with ThreadPoolExecutor(1) as pool:
                building = pool.submit(self._built, needed, spare, is_model=True)
                layout = _laid_out(graph, self._plans(graph, traits), traits, weights)
                make_room(layout.resident_bytes + weights.bytes_lacking(layout))
                _held_meanwhile = weights.place_unpacked(layout, graph.constants)
            building.result()
        elif plan == "quick":
            traits = traits._replace(is_built=self._programs.__contains__)
        else:
            traits = self._fastest_traits(graph)
        prepared = self._prepare(graph, traits, weights)
        make_room(prepared.layout.resident_bytes + weights.bytes_lacking(prepared.layout))
        return self._placed(prepared, graph, weights, is_resident=True)

    def fastest_programs(self, graph: Graph, weights: Weights) -> set[Program]:
        traits = self._fastest_traits(graph)
        return _launched(_laid_out(graph, self._plans(graph, traits), traits, weights))

    def build_idly(self, programs: Collection[Program]) -> None:
        """For a job in the background."""
        self._programs.get_idly(programs)

    def keep_builders(self, count: int) -> None:
        """For a server: with a driver whose builds hold up runs, so many processes stand ready to do them."""
        if self._builds_stall:
            self.connection.is_shared = True
            self._programs.builders.keep(count)

    def _built(self, needed: Set[Program], spare: Set[Program], is_model: bool = False) -> dict[Program, BuiltProgram]:
        """Other processes take a second to start, which pays for a model's many programs or to keep others' runs going.

        Where they do the building, nobody waits for the `spare` ones. A pool's process leaves the cores to its peers.
        """
        if not self._builds_stall or (not self.connection.is_shared and multiprocessing.parent_process()):
            return self._programs.get(needed | spare)
        built = self._programs.get(needed, "apart" if self.connection.is_shared else "anywhere" if is_model else "here")
        self._build_later(spare)
        return built

    def _build_later(self, programs: Set[Program]) -> None:
        if missing := frozenset(each for each in programs if each not in self._programs):
            self._programs.order(missing)  # The job may have to wait its turn.
            self.background.submit(missing, partial(self._programs.get_idly, missing))

    def _traits_for(self, graph: Graph) -> Traits:
        return self.traits if len(graph.steps) > 1 else self._call_traits

    def _fastest_traits(self, graph: Graph) -> Traits:
        """Other plans keep to one size of work-group, so that their programs serve every shape."""
        return fastest_traits(self._traits_for(graph), [step.call for step in graph.steps])

    def _first_programs(
        self, graph: Graph, traits: Traits, weights: Weights, others: Sequence[Graph]
    ) -> tuple[Traits, set[Program], set[Program]]:
        """The traits to plan with, the programs to wait for, and those that other shapes may yet need."""
        is_stored, chosen, spare = cache(self._programs.is_stored), set[Program](), set[Program]()
        sparing = traits._replace(is_built=lambda program: program in chosen or is_stored(program))
        is_known = all(map(is_stored, fastest := self.fastest_programs(graph, weights)))
        for each in (graph, *others) if others or not is_known else ():
            own = sparing._replace(chains=self._traits_for(each).chains)
            with suppress(PlanTooLargeError):
                for call in dict.fromkeys(step.call for step in each.steps):
                    plan = plan_call(call, own)
                    chosen.update(launch.program for launch in plan.launches)
                    spare.update(plan.programs - plan.choices if others else ())
        if is_known:
            return self._fastest_traits(graph), chosen | fastest, spare
        return traits._replace(is_built=chosen.__contains__), chosen, spare

    def _prepare(
        self,
        graph: Graph,
        traits: Traits,
        weights: Weights | None = None,
        for_any_shape: bool = False,
        may_build: bool = True,
    ) -> Prepared:
        """Builds what the graph launches, and with `for_any_shape` what other shapes could not do without.

        If a kernel turns out to take smaller work-groups than its launch has, all is planned again with those.
        """
        layout = _laid_out(graph, plans := self._plans(graph, traits), traits, weights)
        needed, spare = (
            _launched(layout),
            set[Program]().union(*(x.programs - x.choices for x in plans if for_any_shape)),
        )
        if not may_build and not all(
            each in self._programs for each in (needed if self._builds_stall else needed | spare)
        ):
            raise NotReadyError
        built = self._built(needed, spare)
        kinds = {(x.launch.program, x.launch.kernel, x.launch.group_size) for x in (*layout.setup, *layout.launches)}
        limits = ((self._programs.group_limit(each, built[each], kernel), size) for each, kernel, size in kinds)
        limit = min((limit for limit, size in limits if limit < size), default=None)
        if limit is None:
            return Prepared(
                self.connection, layout, built, set[Program]().union(*(x.faster for x in plans)), _lacks_chains(traits)
            )
        if limit < LEAST_GROUP_SIZE:
            raise DeviceError(f"{self.info.name} lacks work-groups of {LEAST_GROUP_SIZE} (a kernel has {limit})")
        return self._prepare(graph, traits.within(limit), weights, for_any_shape, may_build)

    def _plans(self, graph: Graph, traits: Traits) -> list[Plan]:
        """One for each step. What layers or shapes share is planned once, until there are more programs."""
        planned = plan_call if len(graph.steps) == 1 else partial(self._recent_plans, taken=self._programs.taken)
        try:
            return [planned(step.call, traits) for step in graph.steps]
        except PlanTooLargeError as error:
            raise DeviceMemoryError(str(error)) from None

    def _placed(self, prepared: Prepared, graph: Graph, weights: Weights, is_resident: bool) -> Executable:
        if is_resident:
            with self.connection:
                self.connection.memory.free_idle()
        shared = weights.place(prepared.layout, graph.constants, prepared.programs)
        with self.connection:
            executable = Executable(self.connection, prepared, shared, weights.block, is_resident)
            self.connection.transfers.finish()
            return executable

    def stats(self) -> EngineStats:
        return EngineStats(
            self._programs.built, len(self._programs), len(self._prepared), self.connection.memory.allocated_bytes
        )


def _lacks_chains(traits: Traits) -> bool:
    """A chain is built only for the fastest plan."""
    return traits.chains and traits.is_built is not None


def _laid_out(graph: Graph, plans: Sequence[Plan], traits: Traits, weights: Weights | None) -> Layout:
    traits = traits._replace(chains=False) if _lacks_chains(traits) else traits
    return lay_out(graph, plans, traits, *((weights.offsets, weights.fixed_params) if weights else ()))


def _launched(layout: Layout) -> set[Program]:
    return {each.launch.program for each in (*layout.setup, *layout.launches)}


def _proven_traits(connection: Connection, folder: Path) -> Traits:
    """OpenCL promises nothing of Hopper's own instructions, so they are used only where they are seen to work."""
    traits = connection.device.traits
    if not traits.has_warpgroups:
        return traits
    plan, programs = hopper.probe_plan(traits), Programs(connection.context, connection.device, traits, folder, 1)
    layout = lay_out(Graph.of_call(hopper.PROBE, {}), [plan], traits._replace(chains=False))
    try:
        with connection:
            probe = Executable(connection, Prepared(connection, layout, programs.get(plan.programs)))
        if probe.run_once({}).outputs["count"][0] != hopper.TEAM:
            raise DeviceError("the probe kernel gave a wrong result")
    except DeviceError as error:
        logging.getLogger("opmatrix").warning(hopper.NOT_USED, connection.device.info.driver, error)
        return traits._replace(has_warpgroups=False)
    return traits


def _weight(prepared: Prepared) -> int:
    tables = sum(map(len, prepared.layout.tables.values()))
    return 1 + len(prepared.launches) // _LAUNCHES_PER_PLAN + tables // _TABLE_BYTES_PER_PLAN
