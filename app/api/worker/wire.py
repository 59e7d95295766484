"""What the worker shares with its supervisor and the HTTP processes.

A lane opens with one byte on the worker's socket, which carries the descriptors of its pipes and memory. The caller
writes tensors and a pickled job into the memory, and says where on one pipe. The worker stamps the memory when it
begins, and answers on the other. Closing a lane withdraws its job, unless that has begun.
"""

import ctypes
import mmap
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from struct import Struct
from typing import NamedTuple

import msgspec

from opmatrix.runtime.results import EngineStats
from opmatrix.validation.tensor import OpenlySized, Sizes, Tensor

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
    max_elements: int
    max_work: int
    build_processes: int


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
    """A file with no name: what was sent, and from `description_at` the pickled ModelOrder and LoadedModel."""

    descriptor: int
    description_at: int


class ModelOrder(NamedTuple):
    """What to load: the bytes that come with it, or a `path` in the server's own folder of models.

    Those with the same `source` differ only in shapes and names. `matrix` is a pickle, unless it is the shipped one.
    """

    id: str
    source: str
    name: str
    path: Path | None
    shapes: Mapping[str, tuple[int, ...]]
    outputs: Sequence[str]
    target: str
    matrix: bytes | None


class NamedModel(NamedTuple):
    id: str
    path: Path | None


class ModelSummary(msgspec.Struct, frozen=True):
    """`name` is empty if it has none. A size that the load left open is a symbol, or null."""

    id: str
    name: str
    inputs: dict[str, OpenlySized]
    outputs: dict[str, OpenlySized]
    device_bytes: int


class LoadedModel(ModelSummary, frozen=True):
    """`tensors` is every value that a run can be asked for. `sizes` are what each input may be in a run."""

    tensors: dict[str, OpenlySized]
    sizes: dict[str, Sizes]

    def summary(self) -> ModelSummary:
        return ModelSummary(self.id, self.name, self.inputs, self.outputs, self.device_bytes)


class ModelCall(NamedTuple):
    """A run of a loaded model, with the tensors that it is given and is to answer with."""

    id: str
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
