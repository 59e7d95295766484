"""The worker process. Its main thread only listens, so it sees a job withdrawn, and describes, while others work."""

import gc
import logging
import mmap
import os
import pickle
import selectors
import signal
import socket
import sys
import threading
import time
from concurrent.futures import Executor, Future
from contextlib import ExitStack, suppress
from typing import Any

from opmatrix.api.errors import StorageError, TooLargeError, UnknownModelError
from opmatrix.api.logs import log_as_json
from opmatrix.api.processes import SWITCH_SECONDS, from_parent
from opmatrix.api.worker.jobs import Jobs
from opmatrix.api.worker.wire import JOB_PLACE, LANE_DESCRIPTORS, REPLY_LENGTH, STAMP, WorkerStatus
from opmatrix.check.report import UnsupportedModelError
from opmatrix.formats.errors import ModelError
from opmatrix.runtime.errors import DeviceError, NoDeviceError, NotReadyError
from opmatrix.validation.errors import ConfigError

_log = logging.getLogger("opmatrix")
_BEAT_SECONDS = 0.1
_REFUSALS = (
    ConfigError,
    ModelError,
    NoDeviceError,
    StorageError,
    TooLargeError,
    UnknownModelError,
    UnsupportedModelError,
)


class _Caller:
    """The worker's end of a lane."""

    def __init__(self, jobs: int, replies: int, file: int) -> None:
        self.jobs, self._replies, self._file = jobs, replies, file
        self.memory = mmap.mmap(file, 0)
        self.job: Future[None] | None = None
        self.pinned = ExitStack()
        self.pinned_size = self._used_size = 0

    def next_job(self) -> tuple[Any, ...] | None:
        """None once the lane is closed."""
        if not (place := os.read(self.jobs, JOB_PLACE.size)):
            return None
        size, start, end = JOB_PLACE.unpack(place)
        if len(self.memory) != size:
            self.memory = mmap.mmap(self._file, size)
        job: tuple[Any, ...] = pickle.loads(self.memory[start:end])
        return job

    def pin_if_reused(self, jobs: Jobs) -> None:
        """Pinning takes about as long as it saves on one job, so it waits until the memory is used again."""
        size = len(self.memory)
        if size == self._used_size != self.pinned_size:
            self.pinned.close()
            self.pinned.enter_context(jobs.engine().connection.pinning(self.memory))
            self.pinned_size = size
        self._used_size = size

    def answer(self, reply: object) -> None:
        pickled = pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)
        frame = memoryview(REPLY_LENGTH.pack(len(pickled)) + pickled)
        with suppress(BrokenPipeError):
            while frame:
                frame = frame[os.write(self._replies, frame) :]

    def close(self) -> None:
        for descriptor in (self.jobs, self._replies, self._file):
            os.close(descriptor)
        del self.memory, self.job  # A withdrawn job stays in its queue, and must hold nothing there.


class _Worker:
    def __init__(self, worker_socket: socket.socket, jobs: Jobs, status: WorkerStatus, deadline_seconds: float) -> None:
        self._socket, self._jobs, self._status = worker_socket, jobs, status
        self._beat_seconds = min(_BEAT_SECONDS, deadline_seconds / 4)
        self._selector = selectors.DefaultSelector()
        self._selector.register(worker_socket, selectors.EVENT_READ)
        self._began: dict[_Caller, float] = {}
        self._retiring, self._submitting = False, threading.Lock()

    def serve(self) -> None:
        """Jobs that have not begun when it returns are sent to the next worker."""
        signal.signal(signal.SIGTERM, self._retire)
        while not self._retiring:
            self._beat()
            self._jobs.report()
            for key, _ in self._selector.select(self._beat_seconds):
                self._listen(key.data) if key.data else self._admit()
        self._jobs.runs.shutdown()
        self._jobs.loads.shutdown()
        self._jobs.builds.shutdown()

    def _retire(self, *_: object) -> None:
        self._retiring, self._status.pid = True, 0

    def _beat(self) -> None:
        self._status.heartbeat = min([time.monotonic(), *self._began.values()])

    def _admit(self) -> None:
        descriptors = socket.recv_fds(self._socket, 1, LANE_DESCRIPTORS)[1]
        try:
            caller = _Caller(*descriptors)
        except (TypeError, OSError):  # This process may open no more files. The caller tries again.
            for descriptor in descriptors:
                os.close(descriptor)
        else:
            self._selector.register(caller.jobs, selectors.EVENT_READ, caller)

    def _listen(self, caller: _Caller) -> None:
        if (job := caller.next_job()) is None:
            self._selector.unregister(caller.jobs)
            self._close_when_idle(caller)
        elif queue := self._jobs.queue_for(job[0]):
            self._submit(queue, caller, *job)
        else:
            self._perform(caller, *job, pins=False)

    def _submit(self, queue: Executor, caller: _Caller, *job: Any) -> None:
        with self._submitting:
            caller.job = queue.submit(self._perform, caller, *job, pins=queue is self._jobs.runs)

    def _close_when_idle(self, caller: _Caller) -> None:
        """A job may hand itself on to another queue."""
        with self._submitting:
            job = caller.job
        if job is None or job.cancel() or (job.done() and caller.job is job):
            self._close(caller)
        else:
            job.add_done_callback(lambda _: self._close_when_idle(caller))

    def _close(self, caller: _Caller) -> None:
        if caller.pinned_size and not self._retiring:
            self._jobs.runs.submit(caller.pinned.close)
        caller.close()

    def _perform(self, caller: _Caller, name: str, *arguments: object, pins: bool) -> None:
        if self._retiring:
            return
        self._began[caller] = began = time.monotonic()
        STAMP.pack_into(caller.memory, 0, began)
        if name != "describe" and len(self._began) > 1:
            self._status.overlap_at = time.monotonic()
        self._beat()
        try:
            if pins:
                caller.pin_if_reused(self._jobs)
            reply = getattr(self._jobs, name)(caller.memory, *arguments)
        except NotReadyError:
            del self._began[caller]
            STAMP.pack_into(caller.memory, 0, 0.0)
            self._submit(self._jobs.builds, caller, "build_and_run", *arguments)
            return
        except _REFUSALS as error:
            reply = error
        except Exception as error:
            # A context that has failed or run out of memory cannot be trusted with the next request.
            _log.exception("The device worker failed.")
            self._retire()
            reply = error if isinstance(error, DeviceError) else DeviceError(f"the device worker failed: {error!r}")
        del self._began[caller]
        self._jobs.report()
        caller.answer(reply)
        del reply  # A cycle through an error's traceback would keep the lane's memory.


def main() -> None:
    link, options, stored = from_parent(lambda: os._exit(0))
    supervisor, status = socket.socket(fileno=sys.stdin.fileno()), WorkerStatus.mapped(link.status)
    log_as_json()
    sys.setswitchinterval(SWITCH_SECONDS)
    jobs = Jobs(options, stored, supervisor, status)
    gc.freeze()
    _Worker(socket.socket(fileno=link.socket), jobs, status, options.deadline_seconds).serve()
    os._exit(0)  # A failed driver can hang in its own clean-up.


if __name__ == "__main__":
    main()
