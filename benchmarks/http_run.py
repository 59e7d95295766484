"""Times /v1/run end to end beside a FastAPI server on PyTorch, and what the worker process adds to a small run."""

import json
import socket
import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.util import find_spec

import numpy as np
from safetensors.numpy import load, save

from benchmarks.serving.servers import Server, opmatrix_server, uvicorn_server

SIZES = {"4 KB": 4 << 10, "64 KB": 64 << 10, "1 MB": 1 << 20, "16 MB": 16 << 20, "256 MB": 256 << 20}
SECONDS_PER_SIZE, LEAST_ROUNDS, SECONDS_PER_TURN = 3.0, 3, 0.05


class Client:
    """A bare socket with one buffer, so that the time is the server's and not a client library's."""

    def __init__(self, server: Server) -> None:
        self._socket = socket.create_connection(("127.0.0.1", server.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._buffer = bytearray(max(SIZES.values()))

    def ask(self, request: bytes) -> memoryview:
        self._socket.sendall(request)
        view, size = memoryview(self._buffer), 0
        while (start := self._buffer.find(b"\r\n\r\n", 0, size) + 4) < 4:
            size += self._receive(view[size:])
        head = bytes(view[:start])
        assert head.startswith(b"HTTP/1.1 200"), bytes(view[: min(size, 1000)])
        end = start + int(head.partition(b"content-length: ")[2].partition(b"\r")[0])
        while size < end:
            size += self._receive(view[size:])
        return view[start:end]

    def _receive(self, into: memoryview) -> int:
        if not (count := self._socket.recv_into(into)):
            raise ConnectionError("the server closed the connection")
        return count


def median_seconds(servers: Sequence[Server], size: int) -> list[float]:
    """An F32 addition whose two inputs have `size` bytes together. Servers take turns, so a busy spell slows all."""
    src0, src1 = np.random.default_rng(0).random((2, size // 8), np.float32)
    body = save({"src0": src0, "src1": src1}, {"config": json.dumps({"op": "add"})})
    head = "POST /v1/run HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/x-safetensors\r\n"
    request = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body
    clients = [Client(server) for server in servers]
    for client in clients:
        assert np.array_equal(load(bytes(client.ask(request)))["dst"], src0 + src1)
    times: list[list[float]] = [[] for _ in clients]
    stop_at = time.perf_counter() + SECONDS_PER_SIZE
    while time.perf_counter() < stop_at or len(times[0]) < LEAST_ROUNDS:
        for client, taken in zip(clients, times, strict=True):
            turn_ends = time.perf_counter() + SECONDS_PER_TURN
            while (began := time.perf_counter()) < turn_ends:
                client.ask(request)
                taken.append(time.perf_counter() - began)
    return [statistics.median(taken) for taken in times]


def device_of(server: Server) -> str:
    with server.client() as client:
        return str(client.get("/v1/device").raise_for_status().json()["name"])


def main() -> None:
    quiet = ("--no-access-log", "--timeout-keep-alive", "75")
    with ExitStack() as stack:
        ours = stack.enter_context(opmatrix_server("--no-access-log"))
        with uvicorn_server("without_worker", "--http", "opmatrix.api.protocol:SinkingProtocol", *quiet) as in_process:
            apart, together = median_seconds([ours, in_process], SIZES["4 KB"])
        print(f"| A 4 KB run on {device_of(ours)} | With the worker, us | In the HTTP process, us | Added, us |")
        print("|---|--:|--:|--:|")
        print(f"| add | {apart * 1e6:.0f} | {together * 1e6:.0f} | {(apart - together) * 1e6:.0f} |\n", flush=True)
        peers = [stack.enter_context(uvicorn_server("pytorch", *quiet))] if find_spec("torch") else []
        peer = f"PyTorch on {device_of(peers[0])}, ms" if peers else "PyTorch (not installed)"
        print(f"| Body | opmatrix, ms | {peer} | Ratio |\n|---|--:|--:|--:|")
        for name, size in SIZES.items():
            seconds, *theirs = median_seconds([ours, *peers], size)
            beside = f"{theirs[0] * 1e3:.3f} | {theirs[0] / seconds:.2f}" if theirs else " | "
            print(f"| {name} | {seconds * 1e3:.3f} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
