"""One open device: its queue, its pooled buffers and its transfers, behind one lock."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from mmap import mmap
from typing import Any

from opmatrix.kernels.plan import SLACK_BYTES
from opmatrix.runtime.devices import Device
from opmatrix.runtime.errors import DeviceError, DeviceMemoryError
from opmatrix.runtime.launches import Launcher
from opmatrix.runtime.opencl import ImmediateAllocator, MemoryPool, cl
from opmatrix.runtime.transfers import StagedTransfers, Transfers

_MOST_IDLE_BYTES = 4 << 30
_IDLE_SHARE_OF_MEMORY = 16


class Connection:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.context = cl.Context([device.handle])
        self.queue = cl.CommandQueue(self.context)
        self.transfers = (Transfers if device.handle.host_unified_memory else StagedTransfers)(self.queue)
        self.launcher = Launcher(self.queue, device.traits.has_ptx)
        self._pool = MemoryPool(ImmediateAllocator(self.queue))
        self._most_idle = min(device.info.memory_bytes // _IDLE_SHARE_OF_MEMORY, _MOST_IDLE_BYTES)
        self._lock = threading.RLock()

    @property
    def allocated_bytes(self) -> int:
        return int(self._pool.managed_bytes)

    def allocate(self, size: int) -> Any:
        info = self.device.info
        if self._pool.alloc_size(self._pool.bin_number(size + SLACK_BYTES)) > info.largest_buffer_bytes:
            raise DeviceMemoryError(f"a tensor of {size} bytes is more than {info.name} holds in one buffer")
        # A CPU runtime promises any amount, and the system then kills the process that uses it.
        if self._pool.active_bytes + size > info.memory_bytes:
            raise DeviceMemoryError(f"the work needs more than the {info.memory_bytes} bytes of {info.name}")
        return self._pool.allocate(size + SLACK_BYTES)

    def part_of(self, buffer: Any, offset: int, size: int) -> Any:
        whole: Any = cl.Buffer.from_int_ptr(buffer.int_ptr)
        return whole.get_sub_region(offset, size + SLACK_BYTES)

    @contextmanager
    def pinning(self, memory: mmap) -> Iterator[None]:
        """Memory that the system will not pin is still copied, only more slowly."""
        with ExitStack() as pinned:
            with suppress(cl.Error):
                pinned.enter_context(self.transfers.pinning(memory))
            yield

    def trim(self) -> None:
        if self._pool.managed_bytes - self._pool.active_bytes > self._most_idle:
            self._pool.free_held()

    def __enter__(self) -> None:
        """Holds the device."""
        self._lock.acquire()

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
