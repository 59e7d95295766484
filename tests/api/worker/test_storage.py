"""The server's temporary folder and shared memory."""

import resource
import shutil
import sys
from contextlib import contextmanager

import numpy as np
import psutil
import pytest

from benchmarks.serving.servers import opmatrix_server
from tests.api.samples import (
    addition,
    load_model,
    metric,
    offset_model,
    output,
    problem,
    run_file,
    run_model,
    wait_until,
)
from tests.api.worker.faulty_driver import worker_of
from tests.formats.onnx_files import node, onnx_file

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads or limits another process")
LARGE = np.ones(1 << 22, np.float32)


def test_a_temporary_folder_may_be_long_may_be_removed_and_is_left_empty_by_a_killed_server(tmp_path):
    (folder := tmp_path / ("long" * 50)).mkdir()
    with opmatrix_server("--workers=2", env={"TMPDIR": str(folder)}) as server, server.client() as client:
        before = load_model(client, offset_model())
        shutil.rmtree(folder)
        after = load_model(client, offset_model(2))
        worker_of(client).kill()
        assert [output(run_model(client, each), "y")[0] for each in (before, after)] == [-2, -3]
        assert client.get("/readyz").is_success and "opmatrix_requests_total{" in client.get("/metrics").text
        root = psutil.Process(server.process.pid)
        for process in (root, *root.children(recursive=True)):
            process.kill()
    assert not list(folder.iterdir())


@contextmanager
def small_files(process):
    before = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (1 << 20, before[1]))
    try:
        yield
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, before)


def shared_bytes(process):
    return sum(each.size for each in process.memory_maps() if "memfd:opmatrix" in each.path)


@linux_only
def test_a_failed_write_is_a_507_that_names_its_cause(server, client):
    model, worker = onnx_file([node("Add", "x w")], {"x": [LARGE.size]}, {"w": LARGE}), worker_of(client)
    wait_until(lambda: shared_bytes(worker) < LARGE.nbytes)
    with small_files(psutil.Process(server.process.pid)):
        assert "shared memory" in problem(run_file(client, {"op": "neg"}, src=LARGE), 507)["detail"]
    with small_files(worker):
        assert "TMPDIR): [Errno 27] File too large" in problem(client.post("/v1/models", content=model), 507)["detail"]
    assert output(client.post("/v1/run", json=addition())) == [4, 6] and worker_of(client) == worker


@linux_only
def test_an_idle_server_gives_shared_and_device_memory_back(server, client):
    processes = psutil.Process(server.process.pid), worker_of(client)
    for op, status in (("neg", 200), ("neg", 200), ("nope", 400), ("add", 400)):
        assert run_file(client, {"op": op}, src=LARGE).status_code == status
    assert min(map(shared_bytes, processes)) > LARGE.nbytes
    wait_until(lambda: max(map(shared_bytes, processes)) < 1 << 20)
    wait_until(lambda: metric(client, "device_bytes") < LARGE.nbytes)
