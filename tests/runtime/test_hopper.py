import numpy as np

from opmatrix.kernels.plan import Traits
from opmatrix.runtime import hopper
from tests.kernels.running import config, run, tensor
from tests.runtime.other_devices import engine_with

PTX = b""".target sm_90, texmode_independent
.entry gemm(.param .u64 dst)
.reqntid 128, 1, 1
{
    exit; // until sm_90a
    // sm_90a entry: .maxnreg 96
    // sm_90a: wgmma.fence.sync.aligned;
}
"""


def test_hidden_lines_come_back_and_a_directive_moves_before_the_body():
    assert (
        hopper.retargeted(PTX).split()
        == (
            b".target sm_90a, texmode_independent .entry gemm(.param .u64 dst) .reqntid 128, 1, 1 .maxnreg 96 "
            b"{ wgmma.fence.sync.aligned; }"
        ).split()
    )


def test_a_program_that_needs_nothing_of_hopper_is_left_alone():
    assert hopper.retargeted(b".target sm_90\n.entry add()\n{\n}\n") is None


def test_a_driver_that_refuses_the_probe_is_logged_and_still_computes(monkeypatch, caplog):
    monkeypatch.setattr("opmatrix.runtime.programs.retargeted", lambda ptx: b"no program")
    engine = engine_with(Traits(is_gpu=False, has_ptx=False, compute_units=2, has_warpgroups=True))
    assert not engine.traits.has_warpgroups
    assert "wgmma is not used" in caplog.text and "CUDA 12.8" in caplog.text
    product = config("matmul", {"src0": tensor("F32", [[1, 2]]), "src1": tensor("F32", [[3], [4]])})
    assert np.array_equal(run(engine, product), [[11]])
