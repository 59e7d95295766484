"""A device's buffers. Those of a run are kept for the next one, for as long as runs of that size keep coming."""

import threading
from typing import Any

from opmatrix.kernels.plan import SLACK_BYTES
from opmatrix.runtime.errors import DeviceMemoryError
from opmatrix.runtime.opencl import ImmediateAllocator, MemoryPool, cl
from opmatrix.runtime.results import DeviceInfo

_MOST_IDLE_BYTES = 4 << 30
_IDLE_SHARE_OF_MEMORY = 16
_NEGLIGIBLE_BYTES = 8 << 20
_SWEEP_SECONDS = 0.5
# A pool rounds a size up to so many leading bits.
_NEARLY_EXACT_BITS = 12


class DeviceMemory:
    """Used only while `lock` is held."""

    def __init__(self, queue: cl.CommandQueue, info: DeviceInfo, lock: threading.RLock) -> None:
        self._info, self._lock = info, lock
        self._pooled = MemoryPool(ImmediateAllocator(queue))
        self._resident = MemoryPool(ImmediateAllocator(queue), _NEARLY_EXACT_BITS)
        self._resident.stop_holding()
        self._most_idle = min(info.memory_bytes // _IDLE_SHARE_OF_MEMORY, _MOST_IDLE_BYTES)
        # The most that one run has handed back since the last sweep; None while no sweep is due.
        self._largest_run: int | None = None

    @property
    def allocated_bytes(self) -> int:
        return self._pooled.managed_bytes + self._resident.managed_bytes

    def allocate(self, size: int, is_resident: bool = False) -> Any:
        """A resident buffer goes back to the driver as soon as it is released."""
        info, pool = self._info, self._resident if is_resident else self._pooled
        if pool.alloc_size(pool.bin_number(size + SLACK_BYTES)) > info.largest_buffer_bytes:
            raise DeviceMemoryError(f"a tensor of {size} bytes is more than {info.name} holds in one buffer")
        # A CPU runtime promises any amount, and the system then kills the process that uses it.
        if self._pooled.active_bytes + self._resident.active_bytes + size > info.memory_bytes:
            raise DeviceMemoryError(f"the work needs more than the {info.memory_bytes} bytes of {info.name}")
        return pool.allocate(size + SLACK_BYTES)

    def free_idle(self) -> None:
        self._pooled.free_held()

    def note_release(self, size: int) -> None:
        """Says that a run has released buffers of this size in all."""
        if self._idle_bytes > self._most_idle:
            self.free_idle()
        elif self._largest_run is not None:
            self._largest_run = max(self._largest_run, size)
        elif self._idle_bytes > _NEGLIGIBLE_BYTES:
            self._sweep_later(size)

    @property
    def _idle_bytes(self) -> int:
        return self._pooled.managed_bytes - self._pooled.active_bytes

    def _sweep_later(self, largest_run: int) -> None:
        self._largest_run = largest_run
        timer = threading.Timer(_SWEEP_SECONDS, self._sweep)
        timer.daemon = True
        timer.start()

    def _sweep(self) -> None:
        """Frees the idle buffers if they are far more than the latest runs used, however many small ones came."""
        with self._lock:
            largest_run, self._largest_run = self._largest_run or 0, None
            if self._idle_bytes > 2 * largest_run:
                self.free_idle()
            else:
                self._sweep_later(0)
