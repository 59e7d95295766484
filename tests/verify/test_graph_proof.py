"""Faults that only a loaded graph can have, planted. Those of chains are in tests/runtime/test_chains.py."""

import numpy as np
import pytest

from opmatrix.probe.values.patterns import Values
from opmatrix.reference import reference
from opmatrix.runtime import layout
from opmatrix.verify.graph_proof import prove_graphs
from opmatrix.verify.networks import NETWORKS
from tests.runtime.other_devices import engine_with


def test_every_graph_passes_on_the_device(matrix, engine):
    proofs = list(prove_graphs(engine, matrix.operators, 0))
    assert [(proof.name, proof.failure) for proof in proofs] == [(name, None) for name in NETWORKS]


@pytest.mark.parametrize("name", NETWORKS)
def test_no_step_saturates_or_repeats_one_value(name):
    graph = NETWORKS[name](rng := np.random.default_rng(0))
    values = {**graph.constants, **{name: Values().draw(rng, each) for name, each in graph.inputs.items()}}
    for step in graph.steps:
        result = reference(step.call, {name: values[step.values[name]] for name in step.call.inputs})["dst"]
        assert np.isfinite(result).all() and len(np.unique(result)) > 3, step.call.op
        values[step.values["dst"]] = result


def test_a_buffer_that_is_reused_too_early_is_caught(engine, monkeypatch):
    def the_latest(free, slot_bytes, size):
        slot_bytes += [0] * (len(slot_bytes) < 3)
        slot_bytes[-1] = max(slot_bytes[-1], size)
        return len(slot_bytes) - 1

    unchained = engine_with(engine.traits._replace(chains=False))
    monkeypatch.setattr(layout, "_claim", the_latest)
    [proof] = prove_graphs(unchained, ["sub"], 0)
    assert not proof.passed and "values are wrong" in proof.failure


def test_work_that_is_skipped_at_load_is_caught(engine, monkeypatch):
    monkeypatch.setattr("opmatrix.runtime.weights.enqueue", lambda kernels: None)
    [proof] = prove_graphs(engine, ["permute"], 1)
    assert not proof.passed and "step 1 (permute)" in proof.failure
