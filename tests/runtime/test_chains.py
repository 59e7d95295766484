"""Small launches joined into one. Only NVIDIA's cards get chains, but a CPU can run them too, and so check them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.kernels import chains
from opmatrix.kernels.plan import Traits
from opmatrix.kernels.planner import plan_call
from opmatrix.reference import reference
from opmatrix.runtime import arena
from opmatrix.runtime.arrays import NUMPY_TYPES
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.graph import Graph, Step
from opmatrix.runtime.layout import lay_out
from opmatrix.runtime.walk import Walk
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.validator import builtin_validator
from opmatrix.verify.comparison import compare
from tests.runtime.guarded_buffers import guarded_buffers
from tests.runtime.other_devices import engine_with

CHAINING = Traits(is_gpu=True, has_ptx=False, compute_units=14, chains=True)
WEIGHTS = {"dtype": "QASYMM8", "scale": 0.002, "zero_point": 120}


class Network:
    """Collects steps, with random constants."""

    def __init__(self, **inputs):
        self.steps, self.constants, self.random = [], {}, np.random.default_rng(0)
        self.described, self.inputs = dict(inputs), list(inputs)

    def constant(self, **described):
        self.described[name := f"constant{len(self.constants)}"] = described
        self.constants[name] = self.drawn(described)
        return name

    def drawn(self, described):
        return self.random.integers(0, 256, described["shape"]).astype(NUMPY_TYPES[described["dtype"]])

    def add(self, op, inputs, dst=None, **attrs):
        operands = {
            name: [self.described[each] for each in value] if isinstance(value, list) else self.described[value]
            for name, value in inputs.items()
        }
        config = {"op": op, "inputs": operands, "attrs": attrs, "outputs": {"dst": dst} if dst else None}
        call, _ = builtin_validator().accept(config)
        values = [each for value in inputs.values() for each in (value if isinstance(value, list) else [value])]
        result, name = call.outputs["dst"], f"{op}{len(self.steps)}"
        self.described[name] = {key: getattr(result, key) for key in ("dtype", "shape", "scale", "zero_point")}
        self.steps.append(Step(call, dict(zip(call.inputs, values, strict=True)) | {"dst": name}))
        return name

    def graph(self, *outputs):
        tensors = {step.values[name]: each for step in self.steps for name, each in step.call.inputs.items()}
        tensors |= {step.values["dst"]: step.call.outputs["dst"] for step in self.steps}
        ends = ({name: tensors[name] for name in names} for names in (self.inputs, outputs))
        return Graph(tuple(self.steps), self.constants, *ends)


def steps_of(scale, zero_point=101):
    return {"dtype": "QASYMM8", "scale": scale, "zero_point": zero_point}


@pytest.fixture(scope="module")
def chaining():
    engine = Engine()
    return engine if engine.traits.chains else engine_with(CHAINING)


@pytest.fixture(scope="module")
def network(chaining):
    """Two branches, a link of several turns, a depth cut into parts, and a launch too large to be a link."""
    if "Portable Computing Language" in chaining.info.platform:
        pytest.skip("PoCL 3.1 does not finish building a chain of so many barriers")
    net = Network(x=steps_of(0.02) | {"shape": [1, 30, 30, 6]})
    first = net.add("conv2d", {"src": "x", "weights": net.constant(shape=[10, 3, 3, 6], **WEIGHTS)}, steps_of(0.05))
    filters = net.constant(shape=[3, 3, 10], **WEIGHTS)
    left = net.add(
        "depthwise_conv2d", {"src": first, "weights": filters}, steps_of(0.05), dilation=[2, 2], padding=[2] * 4
    )
    right = net.add("pool2d", {"src": first}, kind="max", window=[3, 3], padding=[1] * 4)
    both = net.add("stack", {"src": [left, right]}, steps_of(0.06), axis=4)
    many = net.add("tile", {"src": both}, multiples=[16, 1, 1, 1, 1])
    mean = net.add("reduce_mean", {"src": many}, steps_of(0.06), axes=[0])
    flat = net.add("reshape", {"src": mean}, shape=[1, -1])
    weights = net.constant(shape=[5, 28 * 28 * 20], **WEIGHTS)
    logits = net.add("fully_connected", {"src": flat, "weights": weights}, steps_of(1.0))
    net.add("softmax", {"src": net.add("add", {"src0": logits, "src1": logits}, steps_of(2.0))}, steps_of(1 / 256, 0))
    return net


def test_a_chained_graph_gives_every_value_right_on_each_run(chaining, network):
    graph = network.graph(network.steps[-1].values["dst"])
    loaded = chaining.load(graph)
    assert loaded.resident.launch_count <= 3
    for _ in range(3):
        inputs = {"x": network.drawn(network.described["x"])}
        values = graph.constants | loaded.run(inputs, list(graph.tensors())).outputs
        for step in graph.steps:
            given, found = (
                {name: values[step.values[name]].reshape(each.shape) for name, each in side.items()}
                for side in (step.call.inputs, step.call.outputs)
            )
            assert compare(step.call, found, reference(step.call, given)).mismatch is None, step.call.op
    loaded.release()


def test_a_chain_writes_nothing_past_its_buffers(chaining, network):
    with guarded_buffers(chaining):
        loaded = chaining.load(network.graph(network.steps[-1].values["dst"]))
        loaded.run({"x": network.drawn(network.described["x"])})
        loaded.release()


def test_a_link_reports_a_stray_index_and_the_next_run_is_right(chaining):
    net = Network(x={"dtype": "F32", "shape": [5]}, at={"dtype": "S32", "shape": [2]})
    result = net.add("gather", {"src": net.add("neg", {"src": "x"}), "indices": "at"}, axis=0)
    loaded, x = chaining.load(net.graph(result)), np.arange(5, dtype=np.float32)
    assert loaded.resident.launch_count == 1
    with pytest.raises(ConfigError, match="position 1 is out of range"):
        loaded.run({"x": x, "at": np.array([0, 5], np.int32)})
    assert loaded.run({"x": x, "at": np.array([4, 1], np.int32)}).outputs[result].tolist() == [-4, -1]
    loaded.release()


def sums(picks):
    net, names = Network(x={"dtype": "F32", "shape": [100]}), ["x"]
    for left, right in picks:
        names.append(net.add("add", {"src0": names[left % len(names)], "src1": names[right % len(names)]}))
    return net.graph(*names[1:])


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=2, max_size=12))
def test_a_link_comes_in_the_first_level_after_all_that_it_reads(picks):
    graph = sums(picks)
    walk = Walk(graph)
    for position, step in enumerate(graph.steps):
        walk.add(position, step, plan_call(step.call, CHAINING))
    offsets = {key: at for at, key in enumerate(graph.tensors(), 1)}
    level_of = {offsets["x"]: -1}
    for level, links in enumerate(arena.levels(walk.launches, offsets)):
        assert all(max(level_of[read] for read in link.offsets[1:3]) == level - 1 for link in links)
        level_of |= {link.offsets[0]: level for link in links}
    assert len(level_of) == len(offsets)


def test_a_graph_too_large_for_the_arena_is_launched_step_by_step(monkeypatch):
    graph = sums([(0, 0), (1, 1), (2, 2)])
    plans = [plan_call(step.call, CHAINING) for step in graph.steps]
    assert len(lay_out(graph, plans, CHAINING).launches) == 1
    monkeypatch.setattr(arena, "_MOST_BYTES", 1024)
    assert len(lay_out(graph, plans, CHAINING).launches) == 3


def test_the_rarest_kernels_stay_out_of_a_chain_with_too_many(monkeypatch):
    net, value = Network(x={"dtype": "F32", "shape": [100]}), "x"
    for op in ("neg", "abs", "neg", "exp", "abs", "neg"):
        value = net.add(op, {"src": value})
    plans = [plan_call(step.call, CHAINING) for step in net.steps]
    monkeypatch.setattr(chains, "_MOST_MEMBERS", 2)
    launches = lay_out(net.graph(value), plans, CHAINING).launches
    assert [placed.launch.kernel for placed in launches] == ["chain", "elementwise", "chain"]
