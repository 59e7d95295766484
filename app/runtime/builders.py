"""Processes that build programs for this one.

NVIDIA's driver builds one program at a time in a process, and holds up its launches meanwhile. It keeps what it has
compiled in a cache of its own, so a binary that another process has loaded once then loads here at once. And on any
driver a process can be ended in the middle of a build, which a thread cannot.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from opmatrix.kernels.plan import Program

# A binary, and whether it had to be built. None if no process could give it.
Built = tuple[bytes, bool] | None

_COMMAND = ("-P", "-m", "opmatrix.runtime.build_process")
_IDLE_SECONDS = 10.0
_PROGRAMS_PER_START = 2


class Builders:
    """Each is sent `setting` as it starts. Up to `most` start when they are needed, and end when they are not."""

    def __init__(self, setting: object, most: int) -> None:
        self._setting, self._most, self._kept = setting, most, 0
        self._changed, self._owner = threading.Condition(), os.getpid()
        self._waiting: dict[Program, Future[Built]] = {}
        self._urgent: set[Program] = set()
        self._begun: dict[Program, Future[Built]] = {}
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._can_start, self.is_stopped = True, False

    def __len__(self) -> int:
        return len(self._processes)

    def keep(self, count: int) -> None:
        """So many are always ready, since one takes as long to start as a program does to build."""
        with self._changed:
            self._kept = min(count, self._most)
            self._start(self._kept)

    def submit(self, program: Program, is_urgent: bool) -> Future[Built]:
        """It may be cancelled until a process has taken it."""
        with self._changed:
            if begun := self._begun.get(program):
                return begun
            if program not in self._waiting or self._waiting[program].cancelled():
                self._waiting[program] = Future()
            future = self._waiting[program]
            self._urgent.update([program] * is_urgent)
            self._start(len(self._begun) + max(-(-len(self._urgent) // _PROGRAMS_PER_START), not self._begun))
            self._changed.notify_all()
            return future

    def stop(self) -> None:
        if os.getpid() == self._owner:
            with self._changed:
                self._can_start, self.is_stopped, processes = False, True, list(self._processes)
                self._changed.notify_all()
            for process in processes:
                process.kill()
                process.wait()

    def _start(self, wanted: int) -> None:
        while self._can_start and len(self._processes) < min(wanted, self._most):
            try:
                # A session of its own keeps Ctrl-C away. It ends with its input, however this process does.
                process = subprocess.Popen(
                    [sys.executable, *_COMMAND],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                    start_new_session=True,
                )
            except OSError:
                self._can_start = False
                break
            atexit.unregister(self.stop)
            atexit.register(self.stop)
            self._processes.add(process)
            threading.Thread(target=self._serve, args=[process], name="builder", daemon=True).start()
        while self._waiting and not self._processes:
            self._urgent.clear()
            if (future := self._waiting.popitem()[1]).set_running_or_notify_cancel():
                future.set_result(None)

    def _serve(self, process: subprocess.Popen[bytes]) -> None:
        program, has_started = None, False
        with suppress(OSError, EOFError, pickle.UnpicklingError), process:
            try:
                has_started = _ask(process, self._setting)
                while program := self._next(process):
                    self._finish(program, _ask(process, program))
            finally:
                process.kill()
        if program:
            self._finish(program, None)
        with self._changed:
            # A device may take no second process, or have no memory for one.
            self._can_start &= has_started
            self._processes.discard(process)
            self._start(bool(self._waiting))

    def _next(self, process: subprocess.Popen[bytes]) -> Program | None:
        with self._changed:
            while not self.is_stopped:
                if self._waiting:
                    program = min(self._waiting, key=lambda each: each not in self._urgent)
                    self._urgent.discard(program)
                    if (future := self._waiting.pop(program)).set_running_or_notify_cancel():
                        self._begun[program] = future
                        return program
                elif not self._changed.wait(_IDLE_SECONDS) and not self._waiting and len(self) > self._kept:
                    break
            self._processes.discard(process)
            return None

    def _finish(self, program: Program, built: Built) -> None:
        with self._changed:
            self._begun.pop(program).set_result(built)


def _ask(process: subprocess.Popen[bytes], question: object) -> Any:
    assert process.stdin and process.stdout
    pickle.dump(question, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)
