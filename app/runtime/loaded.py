"""Graphs and models that stay on the device. Dropping one frees its memory."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING

from opmatrix.compiler.collector import collector_paused
from opmatrix.compiler.steps import Graph
from opmatrix.formats.arrays import Array
from opmatrix.formats.reading import Shapes
from opmatrix.runtime.executable import Executable
from opmatrix.runtime.results import Outcome
from opmatrix.runtime.weights import Weights

if TYPE_CHECKING:
    from opmatrix.compiler.any_shape import AnyShapeModel
    from opmatrix.runtime.engine import Engine

# Is told how many more bytes are about to be taken, and may refuse by raising.
MakeRoom = Callable[[int], None]

# Of one model. Their buffers may also take only so many bytes, and such a share of the device's.
_MOST_PLANS, _MOST_PLAN_BYTES, _PLANS_SHARE_OF_MEMORY = 256, 2 << 30, 16


class LoadedGraph:
    """Only what the graph's outputs need is resident. A run that wants any other value pays for it itself.

    Unless it `is_fastest`, it runs with the programs that were at hand.
    """

    def __init__(self, engine: "Engine", graph: Callable[[], Graph], weights: Weights, resident: Executable) -> None:
        """The `graph` takes far more memory than the plan does, so it may be made again when it is needed."""
        self._engine, self._graph, self._weights, self.resident = engine, graph, weights, resident
        self._improving, self.runs = threading.Lock(), 0

    @property
    def device_bytes(self) -> int:
        return self.resident.device_bytes + self._weights.device_bytes

    @property
    def is_fastest(self) -> bool:
        return self.resident.is_fastest

    def run(
        self, inputs: Mapping[str, Array], wanted: Sequence[str] | None = None, into: Mapping[str, Array] | None = None
    ) -> Outcome:
        resident = self.resident
        if wanted is not None and not resident.layout.tensors.keys() >= {*wanted}:
            resident = self._engine.place(self._graph().giving(wanted), self._weights, "quick")
        return resident.run(inputs, wanted, into)

    def improve(self, make_room: MakeRoom, graph: Graph | None = None) -> None:
        with self._improving:
            if not self.is_fastest:
                graph = graph or self._graph()
                self.resident = self._engine.place(graph.giving(graph.outputs), self._weights, "fastest", make_room)

    def improve_later(self, make_room: MakeRoom) -> None:
        """It may be dropped meanwhile, and is not kept alive for this."""
        engine, reference = self._engine, weakref.ref(self)

        def job() -> None:
            if (loaded := reference()) and not loaded.is_fastest:
                graph = loaded._graph()
                programs, loaded = engine.fastest_programs(graph, loaded._weights), None
                engine.build_idly(programs)
                if loaded := reference():
                    loaded.improve(make_room, graph)

        if not self.is_fastest:
            engine.background.submit(reference, job)

    def release(self) -> None:
        self.resident.release()
        self._weights = Weights(self._engine.connection)


class ResidentModel:
    """A model's weights, and a plan for each of the shapes that came last. Threads may share it."""

    def __init__(self, engine: "Engine", model: "AnyShapeModel", make_room: MakeRoom, weights: Weights) -> None:
        self._engine, self.model, self._make_room = engine, model, make_room
        self.weights, self._lock = weights, threading.Lock()
        # The least recently used comes first. `_first` is never dropped, so that the weights are not.
        self._plans: OrderedDict[object, LoadedGraph] = OrderedDict()
        self._first: LoadedGraph | None = None
        if graph := model.first:
            graph, model.first = graph.giving(graph.outputs), None
            others = list(model.other_graphs())
            first = self._add(graph, engine.place(graph, self.weights, "first", make_room, others))
            if model.is_sized:
                first.improve_later(make_room)

    @property
    def plan_bytes(self) -> int:
        return sum(each.resident.device_bytes for each in list(self._plans.values()))

    @property
    def device_bytes(self) -> int:
        return self.weights.device_bytes + self.plan_bytes

    @property
    def least_bytes(self) -> int:
        """What stays after `drop_plans`."""
        return self._first.device_bytes if self._first else 0

    def drop_plans(self) -> None:
        with self._lock:
            self._plans = OrderedDict((key, each) for key, each in self._plans.items() if each is self._first)

    def has_plan(self, shapes: Shapes, wanted: Sequence[str]) -> bool:
        return self._key(shapes, wanted) in self._plans

    def plan(self, shapes: Shapes, wanted: Sequence[str], vet: Callable[[Graph], None] | None = None) -> LoadedGraph:
        """`vet` may refuse a new graph by raising. Raises ConfigError for shapes that the model does not take."""
        with self._lock:
            if plan := self._plans.get(key := self._key(shapes, wanted)):
                self._plans.move_to_end(key)
                return plan
        return self._new_plan(shapes, wanted, vet)

    def run(
        self, inputs: Mapping[str, Array], wanted: Sequence[str], into: Mapping[str, Array] | None = None
    ) -> Outcome:
        """A shape that comes again is worth its fastest plan; a decoder's may never do."""
        started = perf_counter()
        plan = self.plan({name: array.shape for name, array in inputs.items()}, wanted)
        build = perf_counter() - started
        outcome = plan.run(inputs, wanted, into)
        plan.runs += 1
        if plan.runs == 2:
            plan.improve_later(self._make_room)
        return outcome._replace(build=build) if plan.runs == 1 else outcome

    def prepare(self, shapes: Shapes) -> None:
        self.plan(shapes, ()).improve(self._make_room)

    @collector_paused()
    def _new_plan(self, shapes: Shapes, wanted: Sequence[str], vet: Callable[[Graph], None] | None) -> LoadedGraph:
        graph = self.model.graph(shapes, self._outputs(wanted))
        if vet:
            vet(graph)
        return self._add(graph, self._engine.place(graph, self.weights, "quick", self._make_room))

    def _outputs(self, wanted: Sequence[str]) -> Sequence[str]:
        """One plan gives any of the model's own outputs."""
        own = self.model.description.outputs
        return [*own] if own.keys() >= {*wanted} else sorted({*wanted})

    def _key(self, shapes: Shapes, wanted: Sequence[str]) -> object:
        return frozenset(shapes.items()), *self._outputs(wanted)

    def _add(self, graph: Graph, resident: Executable) -> LoadedGraph:
        shapes, wanted = {name: each.shape for name, each in graph.inputs.items()}, [*graph.outputs]
        plan = LoadedGraph(self._engine, partial(self.model.graph, shapes, wanted), self.weights, resident)
        most_bytes = min(self._engine.info.memory_bytes // _PLANS_SHARE_OF_MEMORY, _MOST_PLAN_BYTES)
        with self._lock:
            plans = self._plans
            plan = plans.setdefault(self._key(shapes, wanted), plan)
            self._first = self._first or plan
            while len(plans) > _MOST_PLANS or (len(plans) > 2 and self.plan_bytes > most_bytes):
                del plans[next(key for key, each in plans.items() if each is not self._first)]
        return plan
