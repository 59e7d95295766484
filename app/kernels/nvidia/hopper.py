"""Brings the lines of cl/hopper.h back into a built program, and finds out whether a driver takes them."""

import re

from opmatrix.kernels.plan import Plan, Program, Traits
from opmatrix.validation.tensor import Call, Tensor

_MARK, _LINE = b"exit; // until sm_90a", b"// sm_90a: "
# A directive that belongs before the kernel's body.
_ENTRY_DIRECTIVE = re.compile(rb"(\.entry .*?)\n\{\n(.*?)// sm_90a entry: ([^\n]*)", re.DOTALL)

# The work-items of four warps, which every tile for tensor cores has.
TEAM = 128
PROBE = Call("hopper_probe", {}, {"count": Tensor("U32", (1,))}, {})
NOT_USED = (
    "wgmma is not used, so products are slower: it needs NVIDIA's driver 570 (CUDA 12.8) or later, and this is %s. "
    "The cause: %s"
)


def retargeted(ptx: bytes) -> bytes | None:
    """NVIDIA's binaries are PTX. Gives None for one that needs nothing of Hopper."""
    if _MARK not in ptx:
        return None
    ptx = _ENTRY_DIRECTIVE.sub(rb"\1\n\3\n{\n\2", ptx, count=1)
    return ptx.replace(_MARK, b"").replace(_LINE, b"").replace(b".target sm_90", b".target sm_90a")


def probe_plan(traits: Traits) -> Plan:
    """Computes PROBE, whose count is TEAM if the driver takes all that kernels ask of Hopper."""
    plan = Plan(traits)
    plan.launch(Program.of("hopper_probe.cl"), TEAM, ["count"], [], {"items": TEAM}, group_size=TEAM)
    return plan
