import json
import re
import time

from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from opmatrix.api import readiness
from opmatrix.api.app import create_app
from opmatrix.api.settings import Settings
from tests.api.samples import addition, client_for, offset_model, output, problem
from tests.sampling import OWN_OPERATORS


def test_a_run_says_where_its_time_went(client):
    timing = client.post("/v1/run", json=addition()).headers["server-timing"]
    assert re.findall(r"(\w+);dur=\d+\.\d+", timing) == ["queue", "build", "copy", "kernel"]


def test_a_request_id_is_answered_and_logged(client, server):
    assert client.get("/healthz", headers={"x-request-id": "mine-1"}).headers["x-request-id"] == "mine-1"
    assert "<" not in client.get("/healthz", headers={"x-request-id": "<b>"}).headers["x-request-id"]
    (line,) = [json.loads(each) for each in server.log.read_text().splitlines() if "mine-1" in each]
    assert (line["request_id"], line["path"], line["status"]) == ("mine-1", "/healthz", 200)


def test_metrics_count_by_route_and_not_by_path():
    client = client_for()
    for op in ("add", "sub"):
        client.get(f"/v1/operators/{op}")
    families = {each.name: each for each in text_string_to_metric_families(client.get("/metrics").text)}
    (sample,) = families["opmatrix_requests"].samples
    assert (sample.labels, sample.value) == ({"route": "/v1/operators/{op}", "status": "200"}, 2)
    times = {
        (each.name.rpartition("_")[2], each.labels.get("le")): each.value
        for each in families["opmatrix_request_seconds"].samples
    }
    assert times["count", None] == times["bucket", "+Inf"] == times["bucket", "60.0"] == 2 and times["sum", None] > 0


def test_added_middleware_runs_on_the_busiest_routes_too():
    app, seen = create_app(Settings(access_log=False)), []

    def recording(inner):
        async def middleware(scope, receive, send):
            seen.append(scope["path"])
            await inner(scope, receive, send)

        return middleware

    app.add_middleware(recording)
    paths = ["/v1/validate", "/v1/validate/batch", "/v1/run", "/v1/models/x/run"]
    assert [TestClient(app).post(path).status_code for path in paths] == [400, 400, 400, 404] and seen == paths


def test_the_device_is_ready_and_named(client, engine):
    assert client.get("/readyz").status_code == 200
    assert client.get("/v1/device").json()["name"] == engine.info.name


def test_with_no_device_runs_say_what_to_install_and_the_rest_works(monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    with client_for() as client:
        for response in (client.post("/v1/run", json=addition()), client.get("/readyz"), client.get("/v1/device")):
            assert "install" in problem(response, 503)["detail"].lower()
        assert client.post("/v1/validate", json=addition()).json()["supported"]
        assert client.post("/v1/models/check", content=offset_model()).json()["supported"]
        assert client.get("/").status_code == client.get("/healthz").status_code == 200


def test_a_warm_server_builds_nothing_for_a_common_run(monkeypatch):
    configs = list(readiness._common_configs())
    assert {each["op"] for each in configs} == set(OWN_OPERATORS)
    monkeypatch.setattr(readiness, "_common_configs", lambda: (each for each in configs if each["op"] == "add"))
    with client_for(warm=True) as client:
        while client.get("/readyz").status_code == 503:
            time.sleep(0.2)
        before = client.get("/v1/device").json()["programs_cached"]
        assert output(client.post("/v1/run", json=addition(dtype="F16"))) == [4, 6]
        assert client.get("/v1/device").json()["programs_cached"] == before


def test_an_in_process_client_needs_no_lifespan():
    client = client_for()
    assert [output(client.post("/v1/run", json=addition())) for _ in range(2)] == [[4, 6], [4, 6]]
