"""What the worker shares with its supervisor and the HTTP processes.

A lane opens with one byte on the worker's socket, which carries the descriptors of its pipes and memory. The caller
writes tensors and a pickled job into the memory, and says where on one pipe. The worker stamps the memory when it
begins, and answers on the other. Closing a lane withdraws its job, unless that has begun.
"""

import ctypes
import mmap
import re
from pathlib import Path
from struct import Struct
from typing import NamedTuple

import msgspec

from opmatrix.runtime.results import EngineStats
from opmatrix.validation.tensor import Tensor

MODEL_ID = re.compile("[0-9a-f]{64}")
# The pipe for jobs, the pipe for replies, and the memory.
LANE_DESCRIPTORS = 3
# The memory's size, and where the job starts and ends in it.
JOB_PLACE = Struct("QQQ")
# At the start of the memory: the monotonic time at which the worker began the job, or 0.
STAMP = Struct("d")
# Comes before a reply: the pickle of the job's result, or of the exception that it raised.
REPLY_LENGTH = Struct("Q")
# To the supervisor: a model's id, and where its description starts in its file. With no file, the model is gone.
MODEL_NOTE = Struct("64sQ")


class WorkerLink(NamedTuple):
    """Descriptors that outlive each worker: an end of the socket that opens lanes, and a WorkerStatus's memory."""

    socket: int
    status: int


class WorkerOptions(NamedTuple):
    """`model_memory_bytes` is half of the device's memory when None."""

    device: str | None
    cache_dir: Path | None
    max_plans: int
    max_programs: int
    max_models: int
    model_memory_bytes: int | None
    deadline_seconds: float


class WorkerStatus(ctypes.Structure):
    """Shared memory, so that it can be read while the worker is busy or stuck.

    `heartbeat` is the monotonic time at which the oldest running job began, or else about now. It is 0 at start.
    `overlap_at` is when a run or a load last began beside another.
    """

    _COUNTS = ("pid", "restarts", "models_loaded", "model_bytes", *EngineStats._fields)
    _TIMES = ("heartbeat", "overlap_at")
    _fields_ = (*((name, ctypes.c_double) for name in _TIMES), *((name, ctypes.c_int64) for name in _COUNTS))

    @classmethod
    def mapped(cls, descriptor: int) -> "WorkerStatus":
        return cls.from_buffer(mmap.mmap(descriptor, 0))


class StoredModel(NamedTuple):
    """A file with no name: the pickled graph, and from `description_at` the pickled LoadedModel."""

    descriptor: int
    description_at: int


class ModelSummary(msgspec.Struct, frozen=True):
    id: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    device_bytes: int


class LoadedModel(ModelSummary, frozen=True):
    """`tensors` is every value that a run can be asked for."""

    tensors: dict[str, Tensor]

    def summary(self) -> ModelSummary:
        return ModelSummary(self.id, self.inputs, self.outputs, self.device_bytes)
