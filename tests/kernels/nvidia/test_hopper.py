import re

import numpy as np

from opmatrix.kernels.nvidia import hopper
from opmatrix.kernels.plan import Traits
from opmatrix.runtime.programs import Programs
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


def test_a_driver_that_runs_the_probe_keeps_wgmma(monkeypatch, caplog):
    def without_ptx(programs, program):
        text = with_ptx(programs, program).replace("CHUNKS 13000", "CHUNKS 128")
        text = text.replace("CLAIM_LOCAL_MEMORY(memory, CHUNKS);", "local uint4 memory[CHUNKS];")
        return re.sub(r"NEEDS_SM_90A;|LIMIT_REGISTERS\(32\);|.*wgmma.fence.*", "", text)

    with_ptx = Programs._text
    monkeypatch.setattr(Programs, "_text", without_ptx)
    assert engine_with(Traits(is_gpu=False, has_ptx=False, compute_units=2, has_warpgroups=True)).traits.has_warpgroups
    assert not caplog.text
