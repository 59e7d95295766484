"""Stray accesses and races can give right values on a real device. The simulator reports them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from opmatrix.kernels.source import FOLDER

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind (apt install oclgrind)")

# Optimizing and inlining produce LLVM constructs that Oclgrind cannot interpret.
BUILD_OPTIONS = "-cl-opt-disable -Dalways_inline="

FAULTY_PROGRAM = """
import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue, buffer = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 8)
source = "kernel void faulty(global int *out) { out[0] = out[get_global_id(0)] = get_global_id(0); }"
cl.Program(context, source).build().faulty(queue, (3,), (3,), buffer).wait()
"""


def simulated(folder, *arguments, device=()):
    """What Python printed, and what Oclgrind found. Its findings leave the exit status at 0."""
    log = folder / "oclgrind.log"
    command = ["oclgrind", "--data-races", "--max-errors", "10", "--log", log, "--build-options", BUILD_OPTIONS]
    environment = os.environ | {"OPMATRIX_CACHE_DIR": str(folder), "PYOPENCL_NO_CACHE": "1"}
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [*command, *device, sys.executable, *arguments], capture_output=True, text=True, env=environment, cwd=root
    )
    assert done.returncode == 0, log.read_text() + done.stderr
    return done.stdout, log.read_text()


def test_a_planted_race_and_stray_write_are_reported(tmp_path):
    _, findings = simulated(tmp_path, "-c", FAULTY_PROGRAM)
    assert "data race" in findings
    assert "Invalid write" in findings


def sample_in_work_groups_of_128(folder, part):
    return simulated(folder, "-m", "tests.kernels.oclgrind_sample", part, device=["--max-wgsize", "128"])


def test_a_sample_of_every_kernel_runs_clean(tmp_path):
    launched, findings = sample_in_work_groups_of_128(tmp_path, "few")
    assert findings == ""
    sources = "".join(path.read_text() for path in FOLDER.glob("*.cl"))
    # The simulator runs no PTX, and knows no order between work-groups.
    assert {*launched.split(), "hopper_probe", "chain"} == set(
        re.findall(r"^kernel .*?void\s+(\w+)\(", sources, re.MULTILINE)
    )


@pytest.mark.exhaustive
def test_the_kernels_other_types_and_operators_run_clean(tmp_path):
    launched, findings = sample_in_work_groups_of_128(tmp_path, "rest")
    assert launched and findings == ""


@pytest.mark.parametrize(
    ("option", "value", "named"),
    [
        ("--local-mem-size", "16384", "32768 bytes of local memory (it has 16384)"),
        ("--max-wgsize", "16", "work-groups of 32"),
    ],
)
def test_a_requirement_that_a_device_misses_is_named(option, value, named):
    command = ["oclgrind", option, value, sys.executable, "-m", "opmatrix", "devices", "--device", "oclgrind"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"lacks {named}" in done.stderr and "Install" not in done.stderr
