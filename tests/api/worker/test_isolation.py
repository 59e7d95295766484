"""What happens to requests when the worker or the server is stopped or killed."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchmarks.serving.servers import opmatrix_server
from tests.api.samples import addition, client_for, load_model, offset_model, output, problem, run_model, wait_until
from tests.api.worker.faulty_driver import faulty_server, unary, worker_of


def is_queued(client):
    """Each HTTP process has a queue of its own, so each question may go to another."""
    return "opmatrix_queue_length 0" not in client.get("/metrics", headers={"connection": "close"}).text


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    with faulty_server(tmp_path_factory.mktemp("driver"), "--deadline-seconds=4") as server, server.client() as client:
        yield client


@pytest.mark.parametrize(
    ("op", "status", "said"), [("exp", 503, "ended during"), ("sin", 504, "--deadline-seconds"), ("log", 507, "full")]
)
def test_a_fault_costs_its_own_request_alone(faulty, op, status, said):
    model_id, before = load_model(faulty, offset_model()), worker_of(faulty)
    with ThreadPoolExecutor() as threads:
        failing = threads.submit(faulty.post, "/v1/run", json=unary(op))
        wait_until(lambda: is_queued(faulty) or failing.done())
        behind = threads.submit(run_model, faulty, model_id)
        assert (
            faulty.post("/v1/validate", json=addition()).json()["supported"] and faulty.get("/operators/add").is_success
        )
        assert said in problem(failing.result(), status)["detail"]
        assert output(behind.result(), "y") == [-2, -3, -4, -5]
    assert worker_of(faulty) != before


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGSTOP])
def test_a_worker_lost_while_idle_costs_no_request(faulty, sent):
    worker_of(faulty).send_signal(sent)
    assert output(faulty.post("/v1/run", json=addition())) == [4, 6]


def test_a_worker_that_cannot_start_is_a_503(monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with client_for() as client:
        assert "cannot be reached" in problem(client.post("/v1/run", json=addition()), 503)["detail"]


@pytest.mark.parametrize("processes", [1, 2])
def test_sigterm_drains(processes):
    with (
        opmatrix_server(f"--workers={processes}") as server,
        server.client() as client,
        ThreadPoolExecutor() as threads,
    ):
        (worker := worker_of(client)).suspend()
        in_flight = threads.submit(client.post, "/v1/run", json=addition())
        wait_until(lambda: is_queued(client))
        server.process.terminate()
        wait_until(lambda: "Shutting down" in server.log.read_text())
        worker.resume()
        assert output(in_flight.result()) == [4, 6]
        assert server.process.wait(60) == 0
    assert has_ended(worker)


def test_http_processes_share_one_worker_and_end_with_a_killed_server():
    with opmatrix_server("--workers=2") as server, server.client() as client:
        wait_until(lambda: server.log.read_text().count("startup complete") == 2)
        client.headers["connection"] = "close"
        model_id, runs, processes = load_model(client, offset_model()), 0, set()
        while len(processes) < 2:
            response, runs = run_model(client, model_id), runs + 1
            assert output(response, "y") == [-2, -3, -4, -5] and runs < 5000
            processes.add(response.headers["x-request-id"].partition("-")[0])
        counted = f'opmatrix_requests_total{{route="/v1/models/{{id}}/run",status="200"}} {runs}.0'
        wait_until(lambda: counted in client.get("/metrics").text)
        next(
            each for each in psutil.Process(server.process.pid).children() if "opmatrix.api.server" in each.cmdline()
        ).kill()
        wait_until(lambda: server.log.read_text().count("startup complete") == 3)
        assert counted in client.get("/metrics").text
        children = psutil.Process(server.process.pid).children(recursive=True)
        assert sum("opmatrix.api.worker" in each.cmdline() for each in children) == 1
        server.process.kill()
        wait_until(lambda: all(map(has_ended, children)))


def test_servers_share_a_program_cache_and_survive_its_damage(tmp_path):
    def programs_built(client):
        assert output(client.post("/v1/run", json=addition())) == [4, 6]
        return client.get("/v1/device").json()["programs_built"]

    with client_for(cache_dir=tmp_path) as first, client_for(cache_dir=tmp_path) as second:
        assert programs_built(first) > 0
        before = second.get("/v1/device").json()["programs_built"]
        assert programs_built(second) == before
        entries = [each for each in tmp_path.rglob("*") if each.is_file()]
        for entry in entries:
            entry.write_bytes(entry.read_bytes()[:100])
        worker_of(second).kill()
        assert programs_built(second) > 0
    with client_for(cache_dir=entries[0]) as unwritable:  # A file, which even root cannot use as a folder.
        assert programs_built(unwritable) > 0
