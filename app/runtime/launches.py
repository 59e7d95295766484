"""Kernels with their arguments bound, and how they are queued."""

import ctypes
import sys
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.layout import PlacedLaunch
from opmatrix.runtime.opencl import cl


class BoundKernel:
    """A launch with a kernel object of its own, so that its parameters are set once."""

    __slots__ = ("c_arguments", "handle", "launch", "slots")

    def __init__(self, placed: PlacedLaunch, program: cl.Program) -> None:
        self.launch = launch = placed.launch
        self.slots, self.handle = placed.slots, cl.Kernel(program, launch.kernel)
        self.handle.set_arg(len(placed.slots), launch.params)
        sizes = _c_size(launch.groups * launch.group_size), _c_size(launch.group_size)
        self.c_arguments = (ctypes.c_void_p(self.handle.int_ptr), 1, None, *sizes, 0, None, None)

    def group_limit(self, device: cl.Device) -> int:
        """It depends on the registers that the kernel was given, so it is known only after the build."""
        return self.handle.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)


class Launcher:
    """pyopencl asks for an event with every launch, and on NVIDIA's driver an event costs the device more than a small
    kernel does. There, launches that nobody waits for call the same OpenCL function on pyopencl's objects directly."""

    def __init__(self, queue: cl.CommandQueue, is_nvidia: bool) -> None:
        self._queue, self._c_queue = queue, ctypes.c_void_p(queue.int_ptr)
        self._skips_events = is_nvidia and sys.platform == "linux"

    def enqueue(self, kernels: Sequence[BoundKernel]) -> None:
        for kernel in kernels:
            if not self._skips_events:
                self.enqueue_watched(kernel)
            elif status := _c_enqueue()(self._c_queue, *kernel.c_arguments):
                raise DeviceError(f"a launch failed with OpenCL status {status}")

    def enqueue_watched(self, kernel: BoundKernel) -> cl.Event:
        groups, size = kernel.launch.groups, kernel.launch.group_size
        return cl.enqueue_nd_range_kernel(self._queue, kernel.handle, (groups * size,), (size,))


@lru_cache(maxsize=1024)
def _c_size(size: int) -> object:
    return ctypes.byref(ctypes.c_size_t(size))


@cache
def _c_enqueue() -> Any:
    # Looked up through pyopencl's extension, the symbol is that of the very loader which it uses.
    return ctypes.CDLL(sys.modules["pyopencl._cl"].__file__).clEnqueueNDRangeKernel
