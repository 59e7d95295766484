"""Starts the server's other processes, and makes the memory that they share."""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

# A thread that wants the interpreter waits this long for a busy one, at each system call. Python's default is 5 ms.
SWITCH_SECONDS = 0.0005


class SharedBytes(NamedTuple):
    """An array whose bytes are those of a `shared_file` from `start` on."""

    array: Any
    file: IO[bytes]
    start: int


@contextmanager
def child_process(
    module: str, descriptors: Collection[int] = ()
) -> Iterator[tuple[subprocess.Popen[bytes], socket.socket]]:
    """Runs a module whose standard input is the other end of the socket. That ends when this process does."""
    ours, theirs = socket.socketpair()
    with ours:
        # -P and this path keep modules in the current directory out. A session of its own keeps Ctrl-C away, so
        # that requests can drain. If a driver crashes it, the log shows where.
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-X", "faulthandler", "-m", module],
                stdin=theirs.fileno(),
                pass_fds=descriptors,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
            )
        try:
            yield process, ours
        finally:
            process.kill()
            process.wait()


def from_parent(when_orphaned: Callable[[], object]) -> Any:
    """In a child: what its parent has sent. After SIGKILL a parent cannot tell it to stop, so a thread watches."""

    def watch() -> None:
        with suppress(OSError):
            os.read(sys.stdin.fileno(), 1)
        when_orphaned()

    sent = pickle.load(sys.stdin.buffer)
    threading.Thread(target=watch, daemon=True).start()
    return sent


def shared_file(size: int) -> IO[bytes]:
    """On Linux a memfd, which needs no /dev/shm: that has 64 MB in a container."""
    file = open(os.memfd_create("opmatrix"), "r+b", 0) if sys.platform == "linux" else tempfile.TemporaryFile()  # noqa: SIM115
    file.truncate(size)
    return file
