"""Kernels with their arguments bound, and how they are queued."""

from collections.abc import Iterable
from typing import Any

from opmatrix.kernels.nvidia.launching import eventless_launch
from opmatrix.runtime.connection import Connection
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.opencl import BuiltProgram, cl
from opmatrix.runtime.walk import KeyedLaunch


class BoundKernel:
    """A launch with a kernel object of its own, so that its parameters are set once."""

    __slots__ = ("_queue", "eventless", "handle", "keys", "launch")

    def __init__(self, connection: Connection, keyed: KeyedLaunch, program: BuiltProgram) -> None:
        self.launch = launch = keyed.launch
        self._queue, self.keys, self.handle = connection.queue, keyed.arguments, cl.Kernel(program, launch.kernel)
        self.handle.set_arg(len(self.keys), launch.params)
        arguments = self._queue.int_ptr, self.handle.int_ptr, launch.groups, launch.group_size
        self.eventless = eventless_launch(*arguments) if connection.skips_events else None

    def bind(self, buffers: Iterable[Any]) -> None:
        for index, buffer in enumerate(buffers):
            self.handle.set_arg(index, buffer)

    def enqueue_watched(self) -> cl.Event:
        groups, size = self.launch.groups, self.launch.group_size
        return cl.enqueue_nd_range_kernel(self._queue, self.handle, (groups * size,), (size,))


def enqueue(kernels: Iterable[BoundKernel]) -> None:
    for kernel in kernels:
        if kernel.eventless is None:
            kernel.enqueue_watched()
        elif status := kernel.eventless():
            raise DeviceError(f"a launch failed with OpenCL status {status}")
