"""Why the server gave no result, beyond what the validator and the engine raise."""

from collections.abc import Iterator
from contextlib import contextmanager

from opmatrix.runtime.errors import DeviceError


class WorkerLostError(DeviceError):
    """The worker ended during the job."""


class DeadlineError(DeviceError):
    """The job ran past the deadline, so the worker was killed."""


class QueueFullError(Exception):
    """Too many requests, or too many bytes, are waiting already."""


class TooLargeError(Exception):
    """Past a limit, however long one waits."""


class StorageError(Exception):
    """The server's own disk or memory would not take a request's bytes."""


@contextmanager
def storing(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"the server cannot store {what}: {error}") from None


class UnknownModelError(Exception):
    def __str__(self) -> str:
        return (
            f"no model {self.args[0][:80]!r} is loaded: it never was, it was deleted, or it was evicted to make room "
            "for another. POST the file to /v1/models to load it."
        )
