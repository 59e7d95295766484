"""Loads each seeded graph on a device, and judges every step of several runs."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.random import Generator

from opmatrix.compiler.steps import Graph
from opmatrix.formats.arrays import Array
from opmatrix.probe.values.comparison import compare
from opmatrix.probe.values.patterns import Values
from opmatrix.reference import own_elements, reference
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.loaded import LoadedGraph
from opmatrix.site.report import GraphProof
from opmatrix.verify.networks import NETWORKS

# A later run meets what the one before left in the buffers and counters.
_RUNS = 3


def prove_graphs(engine: Engine, ops: Collection[str], seed: int) -> Iterator[GraphProof]:
    """Those that hold any of the operators."""
    for position, (name, network) in enumerate(NETWORKS.items()):
        graph = network(rng := np.random.default_rng([seed, position]))
        if any(step.call.op in ops for step in graph.steps):
            yield prove_graph(engine, name, graph, rng)


def prove_graph(engine: Engine, name: str, graph: Graph, rng: Generator) -> GraphProof:
    """Stops at the first failure."""
    launches = 0
    try:
        loaded = engine.load(graph)
        try:
            launches = loaded.resident.launch_count
            failure = next(_mismatches(loaded, graph, rng), None)
        finally:
            loaded.release()
    except Exception as error:
        # Whatever goes wrong in a planner or a driver is this graph's failure, not the end of the run.
        failure = f"{type(error).__name__}: {error}"
    return GraphProof(name, len(graph.steps), launches, failure is None, failure)


def _mismatches(loaded: LoadedGraph, graph: Graph, rng: Generator) -> Iterator[str]:
    for run in range(_RUNS):
        inputs = {name: Values().draw(rng, tensor) for name, tensor in graph.inputs.items()}
        # Reading values on the way changes the timing, so the outputs are those of a run that reads nothing else.
        outputs = loaded.run(inputs).outputs
        values = {**loaded.run(inputs, list(graph.tensors())).outputs, **inputs, **outputs}
        yield from (f"in run {run + 1}, {mismatch}" for mismatch in wrong_steps(graph, values))


def wrong_steps(graph: Graph, computed: Mapping[str, Array]) -> Iterator[str]:
    """A step is judged on the inputs that the device gave it, so that rounding does not add up along the graph."""
    values = {**graph.constants, **computed}
    for position, step in enumerate(graph.steps):
        call = step.call
        given = {name: values[step.values[name]] for name in call.inputs}
        found = {name: values[step.values[name]].reshape(each.shape) for name, each in call.outputs.items()}
        if mismatch := compare(call, found, reference(call, given), own_elements(call, given)).mismatch:
            yield f"step {position + 1} ({step.call.op}): {mismatch}"
