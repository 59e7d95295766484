"""A device, and each kernel on it, may take smaller work-groups than the 256 that plans ask for by default."""

import numpy as np
import pytest

from opmatrix.kernels.plan import Traits
from opmatrix.kernels.planner import plan_call
from opmatrix.probe.values.cases import cases
from opmatrix.runtime import executable
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.programs import Programs
from opmatrix.verify.graph_proof import prove_graphs
from opmatrix.verify.proof import prove_row
from tests.kernels.running import config, run, tensor
from tests.runtime.guarded_buffers import guarded_buffers
from tests.runtime.other_devices import engine_with
from tests.sampling import OWN_OPERATORS

GPU = Traits(is_gpu=True, has_ptx=False, compute_units=14)
HOPPER = Traits(is_gpu=True, has_ptx=True, compute_units=132, has_warpgroups=True, chains=True)


@pytest.mark.parametrize("op", OWN_OPERATORS)
def test_no_plan_passes_the_limit(validator, op):
    rows = [row.types for row in OWN_OPERATORS[op].rows["default"]]
    for types in {next((each for each in rows if dtype in each), rows[0]) for dtype in ("F16", "QASYMM8")}:
        for case in list(cases(OWN_OPERATORS[op], types, 0))[::3]:
            call, _ = validator.accept(case.config)
            for traits, limit in ((HOPPER, 192), (HOPPER, 64), (GPU, 32)):
                assert all(launch.group_size <= limit for launch in plan_call(call, traits.within(limit)).launches)


@pytest.mark.parametrize(
    ("op", "dtype", "limit"),
    [("permute", "U8", 32), ("permute", "F32", 64), ("softmax", "F32", 32), ("matmul", "QASYMM8", 64)],
)
def test_plans_for_small_work_groups_give_the_reference_result(validator, op, dtype, limit):
    engine = engine_with(GPU.within(limit))
    types = next(row.types for row in OWN_OPERATORS[op].rows["default"] if row.types[0] == dtype)
    with guarded_buffers(engine):
        assert prove_row(validator, engine.run_every_way, op, types, 0).failure is None


def test_launches_are_fitted_to_a_limit_that_only_one_kernel_has(engine, monkeypatch):
    launched, launch = set(), executable.enqueue

    def record(kernels):
        launched.update((each.handle.function_name, each.launch.group_size) for each in kernels)
        launch(kernels)

    def limit(programs, program, built, kernel):
        return 96 if kernel == "elementwise" else 256

    monkeypatch.setattr(executable, "enqueue", record)
    monkeypatch.setattr(Programs, "group_limit", limit)
    engine, values = engine_with(engine.traits._replace(chains=False)), np.arange(1000)
    assert np.array_equal(run(engine, config("neg", {"src": tensor("F32", values)})), -values)
    assert np.array_equal(run(engine, config("tile", {"src": tensor("F32", values)}, multiples=[2]))[1000:], values)
    assert [proof.failure for proof in prove_graphs(engine, ["sub"], 0)] == [None]
    assert launched == {("elementwise", 64), ("remap", 256)}


def test_a_kernel_that_takes_too_few_work_items_is_refused_with_the_number(monkeypatch):
    monkeypatch.setattr(Programs, "group_limit", lambda *kernel: 8)
    with pytest.raises(DeviceError, match=r"lacks work-groups of 32 \(a kernel has 8\)"):
        Engine()
