"""What waits behind a long job, and what does not."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.api.samples import addition, load_model, metric, offset_model, output, run_model, wait_until
from tests.api.worker.faulty_driver import faulty_server, unary, worker_of
from tests.formats.onnx_files import node, onnx_file


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("driver")


@pytest.fixture(scope="module")
def server(folder):
    with faulty_server(folder, "--max-queue=400") as started:
        yield started


@pytest.fixture(scope="module")
def client(server):
    with server.client() as connected:
        connected.timeout = 30
        yield connected


@contextmanager
def long_job(folder, request, *arguments, **options):
    (folder / "hold").touch()
    (folder / "begun").write_text("")
    with ThreadPoolExecutor() as threads:
        try:
            answer = threads.submit(request, *arguments, **options)
            wait_until((folder / "begun").read_text)
            yield
        finally:
            (folder / "hold").unlink()
        assert answer.result().is_success


def sent(server, path, config):
    connection, body = socket.create_connection(("127.0.0.1", server.port), timeout=60), json.dumps(config)
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    return connection


@pytest.mark.parametrize(
    ("path", "config"),
    [
        ("/v1/run", unary("neg")),
        ("/v2/models/neg/infer", {"inputs": [{"name": "src", "datatype": "FP32", "shape": [2], "data": [1, 2]}]}),
    ],
)
def test_runs_whose_client_has_gone_are_not_run(folder, server, client, path, config):
    with long_job(folder, client.post, "/v1/run", json=unary("neg")):
        with ExitStack() as connections:
            for _ in range(5):
                connections.enter_context(sent(server, path, config))
            wait_until(lambda: metric(client, "queue_length") == 6)
        wait_until(lambda: metric(client, "queue_length") == 1)
        client.get("/v1/models")  # The worker has seen the lanes close by the time it answers.
    assert output(client.post("/v1/run", json=addition())) == [4, 6]
    assert (folder / "begun").read_text() == "x"
    assert f'route="{path.replace("neg", "{name}")}",status="499"}} 5.0' in client.get("/metrics").text


def test_readiness_and_descriptions_do_not_wait_for_a_running_job(folder, client):
    model_id = load_model(client, offset_model())
    paths = [
        "/readyz",
        "/v1/device",
        "/v1/models",
        f"/v1/models/{model_id}",
        "/v2/health/ready",
        "/v2/models/add/ready",
    ]
    with long_job(folder, client.post, "/v1/run", json=unary("neg")):
        assert [client.get(path).status_code for path in paths] == [200] * len(paths)


def test_a_run_that_crashes_costs_the_load_beside_it_nothing(folder, client):
    beside = onnx_file([node("Abs", "slow")], {"slow": [1]})
    with ThreadPoolExecutor() as threads, long_job(folder, client.post, "/v1/models", content=beside):
        crashing = threads.submit(client.post, "/v1/run", json=unary("exp"))
        wait_until(lambda: (folder / "begun").read_text() == "xx")
    assert crashing.result().status_code == 503


def test_a_long_load_holds_up_no_run_and_neither_does_putting_the_model_back(folder, client):
    slow, other = onnx_file([node("Neg", "slow")], {"slow": [1]}), load_model(client, offset_model())
    assert run_model(client, other).is_success  # Puts it back on the device, if an earlier test ended the worker.
    with long_job(folder, client.post, "/v1/models", content=slow):
        assert output(run_model(client, other), "y") == [-2, -3, -4, -5]
    worker_of(client).kill()
    with long_job(folder, run_model, client, load_model(client, slow), inputs={"slow": {"data": [1]}}):
        assert output(client.post("/v1/run", json=addition())) == [4, 6]


def test_hundreds_of_runs_wait_for_a_worker_that_takes_none(server, client):
    (worker := worker_of(client)).suspend()
    with ExitStack() as stack:
        try:
            connections = [stack.enter_context(sent(server, "/v1/run", addition())) for _ in range(380)]
            wait_until(lambda: metric(client, "queue_length") == len(connections))
        finally:
            worker.resume()
        assert {each.recv(12) for each in connections} == {b"HTTP/1.1 200"}
