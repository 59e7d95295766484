"""Times /v1/run end to end beside a FastAPI server on PyTorch. No request has the shape or values of another."""

import json
import socket
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from math import prod

import numpy as np
from safetensors.numpy import load

from benchmarks.serving.servers import Server, opmatrix_server, uvicorn_server
from opmatrix.formats.tensors.safetensors import write_safetensors

SIZES = {"4 KB": 4 << 10, "64 KB": 64 << 10, "1 MB": 1 << 20, "16 MB": 16 << 20, "256 MB": 256 << 20}
SECONDS_PER_SIZE, WARM_REQUESTS, LEAST_REQUESTS, MOST_REQUESTS = 4.0, 3, 7, 2000
# Servers take turns, so that a busy spell slows all. A turn has so many bytes of requests, and at most so many.
TURN_BYTES, TURN_REQUESTS = 32 << 20, 50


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


def new_shapes(elements: int) -> Iterator[tuple[int, ...]]:
    """No two alike, each with up to a tenth more than so many elements."""
    rng, seen = np.random.default_rng(0), set()
    while True:
        outer = tuple(rng.integers(1, 5, rng.integers(6)).tolist())
        shape = (*outer, int(elements * rng.uniform(1, 1.1)) // prod(outer))
        if shape not in seen and prod(shape) >= elements:
            seen.add(shape)
            yield shape


def new_requests(size: int) -> Iterator[tuple[bytes, np.ndarray]]:
    """F32 additions whose two inputs have about `size` bytes together, each with its answer."""
    values = np.random.default_rng(0).random(size // 3 + MOST_REQUESTS * 2, np.float32)
    for start, shape in enumerate(new_shapes(size // 8)):
        src0, src1 = values[start : start + 2 * prod(shape)].reshape(2, *shape)
        parts = write_safetensors({"src0": src0, "src1": src1}, {"config": json.dumps({"op": "add"})})
        head = "POST /v1/run HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/x-safetensors\r\n"
        yield b"".join([f"{head}Content-Length: {sum(map(len, parts))}\r\n\r\n".encode(), *parts]), src0 + src1


def median_seconds(servers: Sequence[Server], size: int) -> list[float]:
    """Each server gets each request once. The last answer of every turn is checked."""
    clients, requests = [Client(server) for server in servers], new_requests(size)
    times: list[list[float]] = [[] for _ in clients]
    while len(times[0]) < MOST_REQUESTS and (
        len(times[0]) < WARM_REQUESTS + LEAST_REQUESTS or sum(map(sum, times)) < SECONDS_PER_SIZE
    ):
        turn = [next(requests) for _ in range(np.clip(TURN_BYTES // size, 1, TURN_REQUESTS))]
        for client, taken in zip(clients, times, strict=True):
            for request, _ in turn:
                began = time.perf_counter()
                answer = client.ask(request)
                taken.append(time.perf_counter() - began)
            assert np.array_equal(load(bytes(answer))["dst"], turn[-1][1])
    return [statistics.median(taken[WARM_REQUESTS:]) for taken in times]


def device_of(server: Server) -> str:
    with server.client() as client:
        return str(client.get("/v1/device").raise_for_status().json()["name"])


def main() -> None:
    quiet = ("--no-access-log", "--timeout-keep-alive", "75")
    with ExitStack() as stack:
        ours = stack.enter_context(opmatrix_server("--no-access-log"))
        others = {"Ours on uvicorn's own protocol": stack.enter_context(uvicorn_server("opmatrix_app", *quiet))}
        if find_spec("torch"):
            peer = stack.enter_context(uvicorn_server("pytorch", *quiet))
            others[f"PyTorch on {device_of(peer)}"] = peer
        print(f"| Body | opmatrix on {device_of(ours)}, ms |{''.join(f' {name}, ms | Ratio |' for name in others)}")
        print(f"|---|--:|{'--:|--:|' * len(others)}")
        for name, size in SIZES.items():
            seconds, *theirs = median_seconds([ours, *others.values()], size)
            beside = "".join(f" {each * 1e3:.3f} | {each / seconds:.2f} |" for each in theirs)
            print(f"| {name} | {seconds * 1e3:.3f} |{beside}", flush=True)


if __name__ == "__main__":
    main()
