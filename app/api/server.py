"""Serves the app with uvicorn, in this process or in several that share its port and its worker."""

import gc
import logging
import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import uvicorn

from opmatrix.api.app import app_for
from opmatrix.api.logs import log_as_json
from opmatrix.api.metrics import TABLE_BYTES
from opmatrix.api.processes import SWITCH_SECONDS, child_process, from_parent, shared_file
from opmatrix.api.protocol import LargeBodyProtocol
from opmatrix.api.service import Service
from opmatrix.api.settings import Settings
from opmatrix.api.worker.supervisor import Supervisor
from opmatrix.api.worker.wire import WorkerLink

_log = logging.getLogger("opmatrix")
# Longer than the 60 s for which common proxies keep an idle connection, so that they close it first.
_KEEP_ALIVE_SECONDS = 75
_WATCH_SECONDS = 0.5


def serve(settings: Settings, listener: socket.socket) -> None:
    """Serves until SIGTERM or Ctrl-C. `listener` is bound to the settings' address."""
    log_as_json()
    _allow_many_files()
    # uvicorn drains on SIGTERM and then raises it again; as an exception, it lets the clean-up happen.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    supervisor = Supervisor(settings.worker_options())
    supervisor.start()
    try:
        with suppress(KeyboardInterrupt):
            if settings.workers == 1:
                listener.close()  # uvicorn listens on every address that the host's name stands for.
                _serve_here(settings, supervisor.link, (), None)
            else:
                _serve_in_processes(settings, supervisor.link, listener)
    finally:
        supervisor.stop()


def _serve_here(settings: Settings, link: WorkerLink, tables: Sequence[int], listener: socket.socket | None) -> None:
    config = uvicorn.Config(
        app_for(Service(settings, link), tables),
        host=settings.host,
        port=settings.port,
        root_path=settings.root_path.rstrip("/"),
        lifespan="on",
        http=LargeBodyProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=round(settings.deadline_seconds + settings.upload_stall_seconds) + 1,
    )
    # Requests make many short-lived containers and few cycles; by default, collection takes a third of a batch's time.
    gc.freeze()
    gc.set_threshold(50_000)
    sys.setswitchinterval(SWITCH_SECONDS)
    server = uvicorn.Server(config)
    server.run([listener] if listener else None)
    if not server.started:
        sys.exit("opmatrix serve: the server did not start; the log above says why")


def _serve_in_processes(settings: Settings, link: WorkerLink, listener: socket.socket) -> None:
    """uvicorn's own way to start several cannot hand them descriptors."""
    files = [shared_file(TABLE_BYTES) for _ in range(settings.workers)]
    tables, running = [file.fileno() for file in files], dict[int, tuple[subprocess.Popen[bytes], ExitStack]]()
    _log.info("Serving on %s port %d, in %d processes.", *listener.getsockname()[:2], settings.workers)
    try:
        while True:
            for index in range(settings.workers):
                if index in running and running[index][0].poll() is not None:
                    _log.error("An HTTP process ended with status %d; starting another.", running[index][0].returncode)
                    running.pop(index)[1].close()
                if index not in running:
                    resources, inherited = ExitStack(), [*link, *tables, listener.fileno()]
                    process, channel = resources.enter_context(child_process(__name__, inherited))
                    running[index] = process, resources
                    channel.sendall(pickle.dumps((settings, link, tables[index:] + tables[:index], listener.fileno())))
            time.sleep(_WATCH_SECONDS)
    finally:
        listener.close()
        for process, _ in running.values():
            process.terminate()
        for process, resources in running.values():
            with resources:
                process.wait()


def _allow_many_files() -> None:
    """A waiting request holds five descriptors, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 10240 if hard == resource.RLIM_INFINITY else hard), hard))


def main() -> None:
    settings, link, tables, listener = from_parent(lambda: os.kill(os.getpid(), signal.SIGTERM))
    log_as_json()
    _serve_here(settings, link, tables, socket.socket(fileno=listener))


if __name__ == "__main__":
    main()
