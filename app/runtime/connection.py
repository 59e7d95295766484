"""One open device: its queue, its memory and its transfers, behind one lock."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from mmap import mmap
from typing import Any

from opmatrix.kernels.nvidia import launching
from opmatrix.kernels.plan import SLACK_BYTES
from opmatrix.runtime.devices import Device
from opmatrix.runtime.errors import DeviceError, DeviceMemoryError
from opmatrix.runtime.memory import DeviceMemory
from opmatrix.runtime.opencl import cl
from opmatrix.runtime.transfers import StagedTransfers, Transfers


class Connection:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.context = cl.Context([device.handle])
        self.queue = cl.CommandQueue(self.context)
        self.skips_events = device.traits.has_ptx and launching.IS_POSSIBLE
        is_unified = device.handle.host_unified_memory
        self.transfers = Transfers(self.queue) if is_unified else StagedTransfers(self.queue, self.skips_events)
        self._lock, self._opener = threading.RLock(), threading.get_ident()
        # Whether more than one thread has used it.
        self.is_shared = False
        self.memory = DeviceMemory(self.queue, device.info, self._lock)

    def part_of(self, buffer: Any, offset: int, size: int) -> Any:
        whole: Any = cl.Buffer.from_int_ptr(buffer.int_ptr)
        return whole.get_sub_region(offset, size + SLACK_BYTES)

    @contextmanager
    def pinning(self, memory: mmap) -> Iterator[None]:
        """Memory that the system will not pin is still copied, only more slowly.

        NVIDIA's driver crashes if memory is pinned or unpinned while another thread's commands are in the queue.
        """
        pinned = ExitStack()
        with self, suppress(cl.Error):
            self.queue.finish()
            pinned.enter_context(self.transfers.pinning(memory))
        try:
            yield
        finally:
            with self, pinned:
                self.queue.finish()

    def __enter__(self) -> None:
        """Holds the device."""
        self._lock.acquire()
        self.is_shared |= threading.get_ident() != self._opener

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Turns the driver's errors into ours. A failure leaves no copy in flight."""
        try:
            if error is not None:
                with suppress(cl.Error):
                    self.transfers.finish()
                if isinstance(error, cl.MemoryError):
                    raise DeviceMemoryError(f"{self.device.info.name} ran out of memory") from error
                if isinstance(error, cl.Error):
                    raise DeviceError(f"{self.device.info.name} failed: {error}") from error
        finally:
            self._lock.release()
