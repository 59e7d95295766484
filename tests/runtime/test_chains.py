"""Small launches joined into one. Only NVIDIA's cards get chains, but a CPU can run them too, and so check them."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.cli.main import main
from opmatrix.kernels.nvidia import chains
from opmatrix.kernels.plan import Traits
from opmatrix.kernels.planner import plan_call
from opmatrix.runtime import arena
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.layout import lay_out
from opmatrix.runtime.walk import Walk
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Tensor
from opmatrix.verify.graph_proof import prove_graph
from opmatrix.verify.networks import NETWORKS, Network
from tests.runtime.guarded_buffers import guarded_buffers
from tests.runtime.other_devices import engine_with
from tests.verify.stand_ins import device

CHAINING = Traits(is_gpu=True, has_ptx=False, compute_units=14, chains=True)


def network(**inputs):
    return Network(np.random.default_rng(0), **inputs)


@pytest.fixture(scope="module")
def chaining(engine):
    return engine if engine.traits.chains else engine_with(CHAINING)


@pytest.mark.parametrize(("name", "most_launches"), [("quantized", 5), ("floats", 3), ("tangled", 1)])
def test_a_chained_graph_gives_every_value_right_and_writes_nothing_past_its_buffers(
    engine, chaining, name, most_launches
):
    if "Portable Computing Language" in chaining.info.platform and name != "tangled":
        pytest.skip("PoCL 3.1 does not finish building a chain of so many barriers")
    if name == "floats" and not engine.traits.chains:
        pytest.skip("a CPU runtime takes over a minute to build this chain")
    rng = np.random.default_rng(0)
    with guarded_buffers(chaining):
        proof = prove_graph(chaining, name, NETWORKS[name](rng), rng)
    assert proof.failure is None
    assert proof.launches <= most_launches


def test_verify_fails_a_device_whose_chains_run_out_of_order(chaining, monkeypatch, capsys):
    in_order = arena.levels
    monkeypatch.setattr(arena, "levels", lambda *stretch: in_order(*stretch)[::-1])
    monkeypatch.setattr("opmatrix.cli.verify.Engine", lambda device: chaining)
    monkeypatch.setattr(Engine, "run_every_way", staticmethod(device()))
    assert main(["verify", "--op", "sub", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert all(row["passed"] for row in report["rows"]) and not report["passed"]
    assert [(graph["launches"], "values are wrong" in graph["failure"]) for graph in report["graphs"]] == [(1, True)]


def test_a_link_reports_a_stray_index_and_the_next_run_is_right(chaining):
    net = network(x=Tensor("F32", (5,)), at=Tensor("S32", (2,)))
    result = net.add("gather", {"src": net.add("neg", {"src": "x"}), "indices": "at"}, axis=0)
    loaded, x = chaining.load(net.graph(result)), np.arange(5, dtype=np.float32)
    assert loaded.resident.launch_count == 1
    with pytest.raises(ConfigError, match="position 1 is out of range"):
        loaded.run({"x": x, "at": np.array([0, 5], np.int32)})
    assert loaded.run({"x": x, "at": np.array([4, 1], np.int32)}).outputs[result].tolist() == [-4, -1]
    loaded.release()


def sums(picks):
    net, names = network(x=Tensor("F32", (100,))), ["x"]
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
        assert all(max(level_of[read] for read in link.offsets[2:4]) == level - 1 for link in links)
        level_of |= {link.offsets[0]: level for link in links}
    assert len(level_of) == len(offsets)


@given(st.lists(st.lists(st.integers(1, 40), min_size=1, max_size=3), min_size=1, max_size=6))
def test_every_group_has_one_ticket_and_no_queue_goes_back_a_level(groups):
    """A group that took a later level first would wait for work that nobody is free to take."""
    traits = CHAINING._replace(has_ptx=True, compute_units=5)
    launch = plan_call(sums([(0, 0)]).steps[0].call, traits).launches[0]
    levels = [[chains.Link(launch._replace(groups=x), [513] * 7) for x in level] for level in groups]
    (chain,) = chains.chains([levels], traits)
    words, (_, turns, start) = np.frombuffer(chain.records, np.uint32), np.frombuffer(chain.launch.params, np.uint32)
    done, arrivals, awaited = {}, [0] * len(groups), {}
    for queue in words[start // 4 :].reshape(turns, -1, 2).swapaxes(0, 1).tolist():
        order = []
        for place, first in (ticket for ticket in queue if ticket[0] % 16 == 0):
            _, step, count, level, awaited[level] = words[place // 4 :][:5].tolist()
            done.setdefault(place, []).extend(range(first, count, step))
            arrivals[level] += 1
            order.append(level)
        assert order == sorted(order)
    assert [sorted(done[place]) for place in sorted(done)] == [[*range(x)] for level in groups for x in level]
    assert [awaited[level] for level in range(len(groups))] == [0, *arrivals[:-1]]


def test_a_graph_too_large_for_the_arena_is_launched_step_by_step(monkeypatch):
    graph = sums([(0, 0), (1, 1), (2, 2)])
    plans = [plan_call(step.call, CHAINING) for step in graph.steps]
    assert len(lay_out(graph, plans, CHAINING).launches) == 1
    monkeypatch.setattr(arena, "_MOST_BYTES", 1024)
    assert len(lay_out(graph, plans, CHAINING).launches) == 3


def test_the_rarest_kernels_stay_out_of_a_chain_with_too_many(monkeypatch):
    net, value = network(x=Tensor("F32", (100,))), "x"
    for op in ("neg", "abs", "neg", "exp", "abs", "neg"):
        value = net.add(op, {"src": value})
    plans = [plan_call(step.call, CHAINING) for step in net.graph(value).steps]
    monkeypatch.setattr(chains, "_MOST_MEMBERS", 2)
    launches = lay_out(net.graph(value), plans, CHAINING).launches
    assert [placed.launch.kernel for placed in launches] == ["chain", "elementwise", "chain"]
