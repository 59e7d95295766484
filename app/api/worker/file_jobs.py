"""A run laid out ahead of time: a file of inputs opens the lane, and the outputs follow it with no gaps."""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from opmatrix.api.worker.lane import FIRST_OFFSET, aligned
from opmatrix.api.worker.wire import job_bytes
from opmatrix.validation.tensor import Call


class FileJob(NamedTuple):
    pickled: bytes
    outputs_offset: int
    outputs_size: int


def file_job(subject: Call | str, inputs: Mapping[str, int], file_size: int, outputs: Mapping[str, int]) -> FileJob:
    """`subject` is a call or a model's id. `inputs` are offsets in the file, and `outputs` sizes, in their order."""
    start = FIRST_OFFSET + aligned(file_size)
    sources = {name: FIRST_OFFSET + offset for name, offset in inputs.items()}
    places = dict(zip(outputs, accumulate(outputs.values(), initial=start), strict=False))
    method = "run_call" if isinstance(subject, Call) else "run_model"
    return FileJob(job_bytes(method, subject, sources, places), start, sum(outputs.values()))
