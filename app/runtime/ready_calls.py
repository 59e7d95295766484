"""Keeps the buffers and bound arguments of recent small calls, since making them takes longer than the run."""

from cachetools import LRUCache

from opmatrix.runtime.executable import Executable
from opmatrix.validation.tensor import Call

_MOST_CALLS, _MOST_BYTES_EACH = 32, 2 << 20


class ReadyCalls(LRUCache[Call, Executable]):
    def __init__(self, max_plans: int) -> None:
        super().__init__(min(max_plans, _MOST_CALLS))

    def keep(self, call: Call, executable: Executable) -> None:
        """Takes the executable over, and releases it at once if it is large."""
        if executable.device_bytes <= _MOST_BYTES_EACH and self.maxsize:
            self[call] = executable
        else:
            executable.release()

    def popitem(self) -> tuple[Call, Executable]:
        call, executable = super().popitem()
        executable.release()
        return call, executable
