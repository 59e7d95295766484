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
    return _server(["-m", "app", "serve", *flags], env or {})


def uvicorn_server(factory: str, *flags: str) -> AbstractContextManager[Server]:
    """`factory` is a function of benchmarks.serving.peers."""
    return _server(["-m", "uvicorn", f"benchmarks.serving.peers:{factory}", "--factory", *flags], {})


@contextmanager
def _server(arguments: Sequence[str], env: Mapping[str, str]) -> Iterator[Server]:
    port = free_port()
    command = [sys.executable, *arguments, "--port", str(port)]
    with (
        tempfile.NamedTemporaryFile(suffix=".log") as log,
        subprocess.Popen(command, cwd=ROOT, env={**os.environ, **env}, stdout=log, stderr=log) as process,
    ):
        try:
            server = Server(port, process, Path(log.name))
            _await_answer(server)
            yield server
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()


def _await_answer(server: Server) -> None:
    give_up_at = time.monotonic() + _START_SECONDS
    with server.client() as client:
        while server.process.poll() is None and time.monotonic() < give_up_at:
            with suppress(httpx.TransportError):
                client.get("/healthz")
                return
            time.sleep(0.05)
    raise RuntimeError(f"the server did not start:\n{server.log.read_text()}")
