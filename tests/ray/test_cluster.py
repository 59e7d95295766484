"""Two replicas on a local Ray cluster, beside one plain server."""

import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

from benchmarks.serving.servers import opmatrix_server
from tests.acl_data import measured_results
from tests.api.samples import client_for, load_model, offset_model, output, problem, run_file, run_model

pytestmark = [pytest.mark.ray, pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")]


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # Without this file Ray asks the clouds' metadata addresses where it runs, even with usage stats off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        local_only = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_ADDRESS": "local",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps the node on loopback.
            "CUDA_VISIBLE_DEVICES": "",  # Both replicas share the CPU, so that one GPU does not leave one waiting.
        }
        with opmatrix_server("--ray-replicas=2", env=local_only) as server, server.client() as client:
            give_up_at = time.monotonic() + 180
            while len(replicas_answering(client)) < 2:
                assert time.monotonic() < give_up_at, server.log.read_text()
                time.sleep(0.5)
            yield client
            started = psutil.Process(server.process.pid).children(recursive=True)
        for process in started:  # Ray's agents outlive their node by minutes.
            with suppress(psutil.NoSuchProcess):
                process.kill()


def replica_of(response):
    """Each replica is the parent of its own worker."""
    return psutil.Process(response.json()["worker_pid"]).parent()


def replicas_answering(client):
    return {replica_of(response) for response in (client.get("/v1/device") for _ in range(12)) if response.is_success}


def test_runs_and_models_give_the_same_answers_as_one_server(cluster):
    with client_for() as single:
        for case in measured_results()[::60]:
            assert (
                cluster.post("/v1/run", json=case["config"]).json()
                == single.post("/v1/run", json=case["config"]).json()
            )
        large = np.arange(1 << 20, dtype=np.float32)
        assert run_file(cluster, {"op": "neg"}, src=large).content == run_file(single, {"op": "neg"}, src=large).content
        model_id = load_model(cluster, offset_model())
        assert model_id == load_model(single, offset_model())
        assert run_model(cluster, model_id).json() == run_model(single, model_id).json()
    assert cluster.get("/operators/add").is_success
    problem(cluster.get("/healthz", headers={"host": "evil.example"}), 403)


def test_a_deleted_model_is_gone_from_every_replica(cluster):
    model_id = load_model(cluster, offset_model(5))
    assert model_id in {each["id"] for each in cluster.get("/v1/models").json()["models"]}
    assert cluster.delete(f"/v1/models/{model_id}").status_code == 204
    assert {run_model(cluster, model_id).status_code for _ in range(8)} == {404}


def test_killing_each_replica_loses_no_model(cluster):
    models = {offset: load_model(cluster, offset_model(offset)) for offset in range(10, 14)}
    replicas = set()
    while len(replicas) < 2:
        replicas |= replicas_answering(cluster)
    for replica in replicas:
        replica.kill()
        for offset, model_id in models.items():
            assert output(run_model(cluster, model_id), "y") == [-(x + offset) for x in (1, 2, 3, 4)]
