"""A client sends the same safetensors header again and again, with new values. What follows from it is kept."""

from collections.abc import Mapping
from threading import Lock
from typing import NamedTuple

from cachetools import FIFOCache
from starlette.types import Scope

from opmatrix.api.encodings.outputs import Outputs
from opmatrix.api.encodings.safetensors_file import header_bytes, in_file_order
from opmatrix.api.worker.file_jobs import FileJob, file_job
from opmatrix.formats.arrays import Array
from opmatrix.validation.tensor import Call

_MOST_KEPT, _LONGEST_KEPT = 512, 1 << 15


class HeaderKey(NamedTuple):
    """All that decides a run, but for its values."""

    path: str
    query: bytes
    header: bytes
    file_size: int

    @classmethod
    def of(cls, scope: Scope, content: Array) -> "HeaderKey":
        return cls(scope["path"], scope["query_string"], header_bytes(content), content.size)


class KnownRun(NamedTuple):
    """The answer is `answer_header`, and then the job's outputs."""

    job: FileJob
    answer_header: bytes


class RepeatedHeaders:
    def __init__(self) -> None:
        self._known: FIFOCache[HeaderKey, KnownRun] = FIFOCache(_MOST_KEPT)
        self._lock = Lock()

    def find(self, key: HeaderKey) -> KnownRun | None:
        with self._lock:
            return self._known.get(key)

    def remember(self, key: HeaderKey, subject: Call | str, offsets: Mapping[str, int], outputs: Outputs) -> None:
        """For a run that passed every check and limit, none of which read its values."""
        sizes = {name: array.nbytes for name, array in in_file_order(outputs.arrays)}
        known = KnownRun(file_job(subject, offsets, key.file_size, sizes), bytes(outputs.as_safetensors()[0]))
        if sum(map(len, (key.query, key.header, known.job.pickled, known.answer_header))) <= _LONGEST_KEPT:
            with self._lock:
                self._known[key] = known
