"""Each limit just under and far over. The server has a cap on its memory, and each request one on its time."""

import json
import socket
import time
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from safetensors.numpy import load

from benchmarks.serving.servers import opmatrix_server
from tests.api.samples import SAFETENSORS, addition, load_model, metric, offset_model, output, problem, run_file, tiling

BINARY = {"accept": "application/x-safetensors"}
LIMITS = {
    "body-bytes": 2_000_000,
    "json-bytes": 100_000,
    "json-depth": 8,
    "json-elements": 1000,
    "batch": 10,
    "elements": 3_000_000,
    "work": 8_000_000,
    "queue": 2,
    "queue-bytes": 8_000_000,
    "plans": 3,
    "programs": 3,
    "models": 2,
}


@pytest.fixture(scope="module")
def server():
    flags = [f"--max-{name}={value}" for name, value in LIMITS.items()]
    with opmatrix_server(*flags, env={"OPMATRIX_UPLOAD_STALL_SECONDS": "2"}) as started:
        with started.client() as client:
            client.get("/v1/device")
        process = psutil.Process(started.process.pid)
        if hasattr(process, "rlimit"):
            process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + (1 << 30),) * 2)
        yield started


@pytest.fixture(scope="module")
def client(server):
    with server.client() as connected:
        connected.timeout = 30
        yield connected


def refused(response, flag, status=413):
    return flag in problem(response, status)["detail"]


def upload_begun(server, size):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    head = f"POST /v1/run HTTP/1.1\r\nHost: localhost\r\nContent-Type: {SAFETENSORS['content-type']}\r\n"
    connection.sendall(f"{head}Content-Length: {size}\r\n\r\nx".encode())
    return connection


def test_body_bytes(client, server):
    assert run_file(client, {"op": "neg"}, src=np.ones(499_900, np.float32)).is_success
    with upload_begun(server, 10**15) as connection:
        assert b" 413 " in connection.recv(1000)
    unstated = (bytes(1 << 20) for _ in range(20))
    assert refused(client.post("/v1/models/check", content=unstated), "--max-body-bytes")


def test_json_bytes(client):
    assert client.post("/v1/validate", content=json.dumps(addition()).ljust(100_000)).is_success
    assert refused(client.post("/v1/validate", content=b" " * 10_000_000), "--max-json-bytes")
    assert refused(run_file(client, {"op": " " * 1_000_000}), "--max-json-bytes")


def test_json_depth(client):
    assert client.post("/v1/validate", json=addition([[[[[1]]]]])).is_success
    assert refused(client.post("/v1/validate", content=b"[" * 90_000), "--max-json-depth", 400)


def test_batch_length(client):
    assert len(client.post("/v1/validate/batch", json={"configs": [addition()] * 10}).json()["results"]) == 10
    assert refused(client.post("/v1/validate/batch", json={"configs": [0] * 30_000}), "--max-batch")


def test_elements(client):
    assert len(output(client.post("/v1/run", json=tiling(1000)))) == 1000
    assert refused(client.post("/v1/run", json=tiling(2_000_000)), "--max-json-elements")
    assert load(client.post("/v1/run", json=tiling(2_999_999), headers=BINARY).content)["dst"].sum() == 7 * 2_999_999
    assert refused(client.post("/v1/run", json=tiling(2_000_000_000), headers=BINARY), "--max-elements")
    assert refused(client.post("/v1/models", content=offset_model(shape=(100_000_000, 4))), "--max-elements")


def test_work(client):
    under, over = np.ones((190, 190), np.float16), np.ones((700, 700), np.float16)
    assert (load(run_file(client, {"op": "matmul"}, src0=under, src1=under).content)["dst"] == 190).all()
    assert refused(run_file(client, {"op": "matmul"}, src0=over, src1=over), "--max-work")


def test_queue_bytes(client):
    wide = tiling(990_000)
    wide["inputs"]["src"]["dtype"] = "U64"
    assert client.post("/v1/run", json=wide, headers=BINARY).is_success
    assert refused(
        client.post("/v1/run", json=wide | {"attrs": {"multiples": [2_900_000]}}, headers=BINARY), "queue-bytes"
    )


def test_queue_length_and_stalled_uploads(client, server):
    with ExitStack() as stack:
        for waiting in (1, 2):
            assert output(client.post("/v1/run", json=addition())) == [4, 6]
            stalled = stack.enter_context(upload_begun(server, 1000))
            while metric(client, "queue_length") < waiting:
                time.sleep(0.01)
        for response in [client.post("/v1/run", json=addition()) for _ in range(20)]:
            assert refused(response, "--max-queue", 429) and response.headers["retry-after"] == "1"
        assert client.post("/v1/validate", json=addition()).is_success
        assert b" 408 " in stalled.recv(1000)
    assert output(client.post("/v1/run", json=addition())) == [4, 6]


def test_cached_plans_programs_and_models(client):
    for size, dtype in enumerate(["U8", "S16", "S32", "F16", "F32"] * 2, 1):
        assert output(client.post("/v1/run", json=addition([1] * size, [2], dtype))) == [3] * size
        load_model(client, offset_model(size))
    assert [metric(client, name) for name in ("plans_cached", "programs_cached", "models_loaded")] == [3, 3, 2]
