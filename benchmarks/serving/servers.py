"""Starts a server on a free loopback port, and stops it."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

ROOT = Path(__file__).parent.parent.parent
_START_SECONDS = 120


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def client(self) -> httpx.Client:
        return httpx.Client(base_url=self.url, timeout=_START_SECONDS, trust_env=False)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port


def opmatrix_server(*flags: str, env: Mapping[str, str] | None = None) -> AbstractContextManager[Server]:
    return _server(["-m", "opmatrix", "serve", *flags], env or {})


def uvicorn_server(factory: str, *flags: str) -> AbstractContextManager[Server]:
    """`factory` is a function of benchmarks.serving.peers."""
    return _server(["-m", "uvicorn", f"benchmarks.serving.peers:{factory}", "--factory", *flags], {})


def _server(arguments: Sequence[str], env: Mapping[str, str]) -> AbstractContextManager[Server]:
    port = free_port()
    return running([sys.executable, *arguments, "--port", str(port)], port, cwd=ROOT, env={**os.environ, **env})


@contextmanager
def running(
    command: Sequence[str | Path], port: int, start_seconds: float = _START_SECONDS, **popen_options: Any
) -> Iterator[Server]:
    """`command` must serve on `port`."""
    with (
        tempfile.NamedTemporaryFile(suffix=".log") as log,
        subprocess.Popen(command, stdout=log, stderr=log, **popen_options) as process,
    ):
        try:
            server = Server(port, process, Path(log.name))
            _await_answer(server, start_seconds)
            yield server
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()


def _await_answer(server: Server, seconds: float) -> None:
    give_up_at = time.monotonic() + seconds
    with server.client() as client:
        while server.process.poll() is None and time.monotonic() < give_up_at:
            with suppress(httpx.TransportError):
                client.get("/healthz")
                return
            time.sleep(0.05)
    raise RuntimeError(f"the server did not start:\n{server.log.read_text()}")
