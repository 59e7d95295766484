"""The private folder through which a worker, its supervisor and the HTTP processes find each other."""

import ctypes
import mmap
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class WorkerOptions:
    """`model_memory_bytes` is half of the device's memory when None."""

    device: str | None
    cache_dir: Path | None
    max_plans: int
    max_programs: int
    max_models: int
    model_memory_bytes: int | None
    deadline_seconds: float
    poll_seconds: float


class WorkerStatus(ctypes.Structure):
    """Shared memory, so that it can be read while the worker is busy or stuck.

    `heartbeat` is the monotonic time at which the worker was last between jobs, and 0 while it starts.
    """

    _fields_ = (
        ("heartbeat", ctypes.c_double),
        ("pid", ctypes.c_int64),
        ("restarts", ctypes.c_int64),
        ("programs_built", ctypes.c_int64),
        ("programs_cached", ctypes.c_int64),
        ("plans_cached", ctypes.c_int64),
        ("device_bytes", ctypes.c_int64),
    )


class WorkerFolder:
    """Jobs are pickled, so `path` must be closed to other users, as `tempfile` makes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.socket = str(path / "socket")
        self.models = path / "models"
        self.models.mkdir(exist_ok=True)
        with (path / "status").open("a+b") as file:
            file.truncate(ctypes.sizeof(WorkerStatus))
            self.status = WorkerStatus.from_buffer(mmap.mmap(file.fileno(), 0))
