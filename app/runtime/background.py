"""Work that no request waits for. It is given up when the process exits."""

import atexit
import logging
import os
import threading
from collections.abc import Callable, Hashable


class Background:
    """One job at a time, the newest first, on a thread that ends when there is none.

    `interrupt` makes the job that is under way end soon.
    """

    def __init__(self, interrupt: Callable[[], None]) -> None:
        self._jobs: dict[Hashable, Callable[[], object]] = {}
        self._interrupt, self._lock, self._owner = interrupt, threading.Lock(), os.getpid()
        self._thread: threading.Thread | None = None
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

    def stop(self) -> None:
        """A driver crashes if it is unloaded under a thread, so the step that is under way is waited for."""
        if os.getpid() == self._owner:
            self._is_stopped = True
            self._interrupt()
            self.wait()

    def _work(self) -> None:
        while self._did_job():
            pass

    def _did_job(self) -> bool:
        with self._lock:
            if self._is_stopped or not self._jobs:
                self._thread = None
                if not self._is_stopped:
                    atexit.unregister(self.stop)
                return False
            job = self._jobs.popitem()[1]
        try:
            job()
        except Exception as error:
            if threading.main_thread().is_alive():
                logging.getLogger("opmatrix").warning("A faster plan could not be made, so runs are slower: %s", error)
        return True
