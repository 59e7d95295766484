"""Keeps one worker process alive, and the files of its models for the next."""

import ctypes
import logging
import os
import pickle
import select
import socket
import subprocess
import threading
import time
from contextlib import suppress

from opmatrix.api.processes import child_process, shared_file
from opmatrix.api.worker.wire import LANE_DESCRIPTORS, MODEL_NOTE, StoredModel, WorkerLink, WorkerOptions, WorkerStatus

_log = logging.getLogger("opmatrix")
_WATCH_SECONDS = 0.05
_START_SECONDS = 120.0
_BACK_OFF_SECONDS = 0.5


class Supervisor:
    """The socket that opens lanes outlives each worker, so requests that arrive during a restart simply wait."""

    def __init__(self, options: WorkerOptions) -> None:
        self._options = options
        self._callers_end, self._workers_end = socket.socketpair()
        self._callers_end.setblocking(False)
        self._workers_end.setblocking(False)
        self._status_file = shared_file(ctypes.sizeof(WorkerStatus))
        self.link = WorkerLink(self._callers_end.fileno(), self._status_file.fileno())
        self._status = WorkerStatus.mapped(self.link.status)
        self._models: dict[bytes, StoredModel] = {}
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """Does nothing if it runs already."""
        with self._lock:
            if self._thread is None:
                self._stopping.clear()
                self._thread = threading.Thread(target=self._supervise, name="supervisor", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
            # The garbage collector may stop a forgotten supervisor from any thread, its own included.
            if self._thread is not None and self._thread is not threading.current_thread():
                self._thread.join()
            self._thread = None

    def _supervise(self) -> None:
        while not self._stopping.is_set():
            self._status.heartbeat = 0.0
            try:
                ending = self._run_worker()
            except OSError as error:
                ending = f"could not be started: {error}"
            if self._stopping.is_set():
                break
            _log.error("The device worker %s; starting another.", ending)
            self._status.restarts += 1
            if not self._status.heartbeat:
                self._stopping.wait(_BACK_OFF_SECONDS)
                self._turn_callers_away()
        while self._models:
            os.close(self._models.popitem()[1].descriptor)

    def _run_worker(self) -> str:
        """Returns how the worker ended."""
        link = WorkerLink(self._workers_end.fileno(), self.link.status)
        descriptors = [*link, *(model.descriptor for model in self._models.values())]
        with child_process("opmatrix.api.worker", descriptors) as (process, notes):
            self._status.pid = process.pid
            notes.sendall(pickle.dumps((link, self._options, list(self._models.values()))))
            is_late = self._is_late(process, notes)
            self._status.pid = 0
        return "ran past its deadline" if is_late else f"ended with status {process.returncode}"

    def _is_late(self, process: subprocess.Popen[bytes], notes: socket.socket) -> bool:
        """Takes the worker's notes until it ends, is late, or is to be stopped."""
        start_by, readable = time.monotonic() + _START_SECONDS, select.poll()
        readable.register(notes, select.POLLIN)
        while not self._stopping.is_set():
            if readable.poll(_WATCH_SECONDS * 1e3):
                if not self._take_note(notes):
                    break
            elif process.poll() is not None:
                break
            elif time.monotonic() > (
                beat + self._options.deadline_seconds if (beat := self._status.heartbeat) else start_by
            ):
                return True
        return False

    def _take_note(self, notes: socket.socket) -> bool:
        note, descriptors, _, _ = socket.recv_fds(notes, MODEL_NOTE.size, 1)
        if not note:
            return False
        model_id, description_at = MODEL_NOTE.unpack(note)
        if gone := self._models.pop(model_id, None):
            os.close(gone.descriptor)
        if descriptors:
            self._models[model_id] = StoredModel(descriptors[0], description_at)
        return True

    def _turn_callers_away(self) -> None:
        """A worker that cannot start must not keep its callers waiting for ever."""
        with suppress(BlockingIOError):
            while True:
                for descriptor in socket.recv_fds(self._workers_end, 1, LANE_DESCRIPTORS)[1]:
                    os.close(descriptor)
