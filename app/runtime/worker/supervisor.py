"""Keeps one worker process alive."""

import logging
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from opmatrix.runtime.worker.folder import WorkerFolder, WorkerOptions

_log = logging.getLogger("opmatrix")
_POLL_SECONDS = 0.05
_START_SECONDS = 120.0
_BACK_OFF_SECONDS = 0.5


class Supervisor:
    """The listening socket outlives each worker, so requests that arrive during a restart simply wait."""

    def __init__(self, folder: WorkerFolder, options: WorkerOptions) -> None:
        self._folder, self._options = folder, options
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """Does nothing if it runs already."""
        with self._lock:
            if self._thread is not None:
                return
            Path(self._folder.socket).unlink(missing_ok=True)
            listener = socket.socket(socket.AF_UNIX)
            listener.bind(self._folder.socket)
            listener.listen(socket.SOMAXCONN)
            listener.setblocking(False)
            self._stopping.clear()
            self._thread = threading.Thread(target=self._supervise, args=(listener,), name="supervisor", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
            # The garbage collector may stop a forgotten supervisor from any thread, its own included.
            if self._thread is not None and self._thread is not threading.current_thread():
                self._thread.join()
            self._thread = None

    def _supervise(self, listener: socket.socket) -> None:
        status = self._folder.status
        with listener:
            while not self._stopping.is_set():
                status.heartbeat = 0.0
                try:
                    ending = self._run_worker(listener)
                except OSError as error:
                    ending = f"could not be started: {error}"
                if self._stopping.is_set():
                    return
                _log.error("The device worker %s; starting another.", ending)
                status.restarts += 1
                if not status.heartbeat:
                    self._stopping.wait(_BACK_OFF_SECONDS)
                    _turn_away(listener)

    def _run_worker(self, listener: socket.socket) -> str:
        """Returns how the worker ended."""
        # -P and this path keep modules in the current directory out. A session of its own keeps Ctrl-C
        # away, so that requests can drain.
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "opmatrix.runtime.worker"],
            bufsize=0,
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        ) as process:
            try:
                assert process.stdin is not None
                process.stdin.write(pickle.dumps((listener.fileno(), self._folder.path, self._options)))
                return self._watch(process)
            finally:
                process.kill()

    def _watch(self, process: subprocess.Popen[bytes]) -> str:
        status, start_by = self._folder.status, time.monotonic() + _START_SECONDS
        status.pid = process.pid
        while process.poll() is None and not self._stopping.wait(_POLL_SECONDS):
            beat = status.heartbeat
            if time.monotonic() > (beat + self._options.deadline_seconds if beat else start_by):
                return "ran past its deadline"
        return f"ended with status {process.returncode}"


def _turn_away(listener: socket.socket) -> None:
    """A worker that cannot start must not keep its callers waiting for ever."""
    with suppress(OSError):
        while True:
            listener.accept()[0].close()
