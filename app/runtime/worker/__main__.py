"""The worker process: one job at a time, from whichever lane rings."""

import mmap
import os
import pickle
import selectors
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path

from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import DeviceError, NoDeviceError
from opmatrix.runtime.worker.errors import TooLargeError, UnknownModelError
from opmatrix.runtime.worker.folder import WorkerFolder, WorkerOptions
from opmatrix.runtime.worker.jobs import Jobs
from opmatrix.runtime.worker.model_store import ModelStore
from opmatrix.runtime.worker.polling import polls
from opmatrix.runtime.worker.wire import DOORBELL, STAMP, reply_frame
from opmatrix.validation.errors import ConfigError

_IDLE_SECONDS = 0.1
_Ready = list[tuple[selectors.SelectorKey, int]]


class _Caller:
    """The worker's end of a lane."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(True)
        self.connection = connection
        self._descriptors: list[int] = []
        self._memory: mmap.mmap | None = None
        self._jobs_seen, self._pinned = 0, ExitStack()

    def next_job(self) -> tuple[mmap.mmap, bytes]:
        """Raises ConnectionError once the lane is closed."""
        if self._descriptors:
            ring = self.connection.recv(DOORBELL.size)
        else:
            ring, self._descriptors, _, _ = socket.recv_fds(self.connection, DOORBELL.size, 1)
        if not ring or not self._descriptors:
            raise ConnectionError
        size, start, end = DOORBELL.unpack(ring)
        if self._memory is None or len(self._memory) != size:
            self._pinned.close()
            self._memory, self._jobs_seen = mmap.mmap(self._descriptors[0], size), 0
        STAMP.pack_into(self._memory, 0, time.monotonic())
        return self._memory, self._memory[start:end]

    def count_job(self, engine: Engine) -> None:
        """Pinning takes about as long as it saves on one job, so it waits until the memory is used again."""
        self._jobs_seen += 1
        if self._jobs_seen == 2 and self._memory is not None:
            self._pinned.enter_context(engine.connection.pinning(self._memory))

    def close(self) -> None:
        self._pinned.close()
        self.connection.close()
        for descriptor in self._descriptors:
            os.close(descriptor)


class _Worker:
    def __init__(self, listener: socket.socket, folder: WorkerFolder, options: WorkerOptions) -> None:
        self._listener, self._status = listener, folder.status
        self._idle_seconds = min(_IDLE_SECONDS, options.deadline_seconds / 4)
        self._poll_seconds = options.poll_seconds
        self._selector = selectors.DefaultSelector()
        self._selector.register(listener, selectors.EVENT_READ)
        self._retiring = False
        self._jobs: Jobs | NoDeviceError
        try:
            engine = Engine(
                options.device,
                cache_dir=options.cache_dir,
                max_plans=options.max_plans,
                max_programs=options.max_programs,
            )
            self._jobs = Jobs(engine, ModelStore(folder.models), options)
        except NoDeviceError as error:
            self._jobs = error

    def serve(self) -> None:
        signal.signal(signal.SIGTERM, self._retire)
        ready: _Ready = []
        while not self._retiring:
            self._report()
            ready = self._wait(self._poll_seconds if ready else 0.0)
            for key, _ in ready:
                if key.data is None:
                    self._accept()
                elif not self._retiring:
                    self._status.heartbeat = time.monotonic()
                    self._answer(key.data)

    def _wait(self, poll_seconds: float) -> _Ready:
        for _ in polls(poll_seconds):
            if ready := self._selector.select(0):
                return ready
        return self._selector.select(self._idle_seconds)

    def _retire(self, *_: object) -> None:
        self._retiring = True

    def _report(self) -> None:
        status = self._status
        status.heartbeat = time.monotonic()
        if isinstance(self._jobs, Jobs):
            stats = self._jobs.engine.stats()
            status.programs_built, status.programs_cached = stats.programs_built, stats.programs_cached
            status.plans_cached, status.device_bytes = stats.plans_cached, stats.device_bytes

    def _accept(self) -> None:
        with suppress(BlockingIOError):
            while True:
                caller = _Caller(self._listener.accept()[0])
                self._selector.register(caller.connection, selectors.EVENT_READ, caller)

    def _answer(self, caller: _Caller) -> None:
        try:
            caller.connection.sendall(reply_frame(self._perform(caller, *caller.next_job())))
        except ConnectionError:
            self._selector.unregister(caller.connection)
            caller.close()

    def _perform(self, caller: _Caller, memory: mmap.mmap, job: bytes) -> object:
        if isinstance(self._jobs, NoDeviceError):
            return self._jobs
        try:
            caller.count_job(self._jobs.engine)
            return self._jobs.perform(memory, job)
        except (ConfigError, TooLargeError, UnknownModelError) as error:
            return error
        except Exception as error:
            # A context that has failed or run out of memory cannot be trusted with the next request.
            traceback.print_exc()
            self._retire()
            return error if isinstance(error, DeviceError) else DeviceError(f"the device worker failed: {error!r}")


def _end_with_supervisor(folder: Path) -> None:
    """Standard input ends only when the server is gone without a word, as after SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main() -> None:
    descriptor, path, options = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_supervisor, args=(path,), daemon=True).start()
    listener = socket.socket(fileno=descriptor)
    listener.setblocking(False)
    _Worker(listener, WorkerFolder(path), options).serve()
    os._exit(0)  # A failed driver can hang in its own clean-up.


if __name__ == "__main__":
    main()
