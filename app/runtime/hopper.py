"""Brings the lines of cl/hopper.h back into a built program, and finds out whether a driver takes them."""

import logging
import re
from collections.abc import Callable

import numpy as np

from opmatrix.kernels.plan import Program
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.opencl import cl

_MARK, _LINE = b"exit; // until sm_90a", b"// sm_90a: "
# A directive that belongs before the kernel's body.
_ENTRY_DIRECTIVE = re.compile(rb"\n\{\n(.*?)// sm_90a entry: ([^\n]*)", re.DOTALL)
_TEAM = 128
_NOT_USED = (
    "wgmma is not used, so products are slower: it needs NVIDIA's driver 570 (CUDA 12.8) or later, and this is %s. "
    "The cause: %s"
)


def retargeted(ptx: bytes) -> bytes | None:
    """NVIDIA's binaries are PTX. Gives None for one that needs nothing of Hopper."""
    if _MARK not in ptx:
        return None
    ptx = _ENTRY_DIRECTIVE.sub(rb"\n\2\n{\n\1", ptx, count=1)
    return ptx.replace(_MARK, b"").replace(_LINE, b"").replace(b".target sm_90", b".target sm_90a")


def driver_takes_hopper(queue: cl.CommandQueue, build: Callable[[Program], cl.Program]) -> bool:
    count = np.zeros(1, np.uint32)
    try:
        buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=count)
        kernel = cl.Kernel(build(Program.of("hopper_probe.cl")), "hopper_probe")
        kernel.set_arg(0, buffer)
        cl.enqueue_nd_range_kernel(queue, kernel, (_TEAM,), (_TEAM,))
        cl.enqueue_copy(queue, count, buffer)
        if count[0] != _TEAM:
            raise DeviceError("the probe kernel gave a wrong result")
    except (cl.Error, DeviceError) as error:
        logging.getLogger("opmatrix").warning(_NOT_USED, queue.device.driver_version, " ".join(str(error).split()))
        return False
    return True
