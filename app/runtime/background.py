"""Work that no request waits for. It is given up when the process exits."""

import atexit
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress


class Background:
    """One job at a time, the newest first, on a thread that ends when there is none."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Callable[[], object]] = {}
        self._lock, self._owner = threading.Lock(), os.getpid()
        self._thread: threading.Thread | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False

    def submit(self, key: Hashable, job: Callable[[], object]) -> None:
        """In place of any waiting job with this key."""
        with self._lock:
            self._jobs[key] = job
            if self._thread is None and not self._is_stopped:
                self._thread = threading.Thread(target=self._work, name="background", daemon=True)
                atexit.register(self.stop)
                self._thread.start()

    def wait(self) -> None:
        while thread := self._thread:
            thread.join()

    def in_process(self, module: str, task: object) -> None:
        """For a job: has a module read the task, and waits for its end. Unlike a thread, it can be ended at once."""
        command = [sys.executable, "-P", "-m", module]
        settings = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with suppress(OSError):
            with self._lock:
                self.require_running()
                quiet = subprocess.DEVNULL
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=settings)
                self._process = process
            with process:
                assert process.stdin
                pickle.dump(task, process.stdin)
                process.stdin.flush()
                process.wait()
        self.require_running()

    def require_running(self) -> None:
        if self._is_stopped:
            raise SystemExit

    def stop(self) -> None:
        """A driver crashes if it is unloaded under a thread, so the step that is under way is waited for."""
        if os.getpid() == self._owner:
            with self._lock:
                self._is_stopped = True
                if self._process:
                    self._process.kill()
            self.wait()

    def _work(self) -> None:
        while self._did_job():
            pass

    def _did_job(self) -> bool:
        with self._lock:
            if self._is_stopped or not self._jobs:
                self._thread = None
                atexit.unregister(self.stop)
                return False
            job = self._jobs.popitem()[1]
        try:
            job()
        except (Exception, SystemExit) as error:
            if not self._is_stopped and threading.main_thread().is_alive():
                logging.getLogger("opmatrix").warning("A faster plan could not be made, so runs are slower: %s", error)
        return True
