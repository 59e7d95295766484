import pytest
from fastapi.testclient import TestClient

from tests.api.samples import addition, client_for, problem


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000"}, 200),
        ({"host": "[::1]:8000", "origin": "http://127.0.0.1:8000"}, 200),
        ({"host": "evil.example"}, 403),
        ({"host": "127.0.0.1.evil.example"}, 403),
        ({"host": "[bad"}, 403),
        ({"origin": "https://evil.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_on_loopback_a_foreign_host_or_origin_is_refused(client, headers, status):
    assert client.post("/v1/validate", json=addition(), headers=headers).status_code == status


def test_a_proxys_name_can_be_allowed():
    client = client_for(allowed_host=["GPU.example"])
    assert client.get("/healthz", headers={"host": "gpu.example:443", "origin": "https://gpu.example"}).is_success
    assert "--allowed-host" in problem(client.get("/healthz", headers={"host": "other.example"}), 403)["detail"]


def test_the_key_guards_the_device_and_models_and_nothing_else():
    client = client_for(host="0.0.0.0", api_key="secret")
    guarded = {"/v1/run", "/v1/device", "/v2/repository/index"}
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method in operations if "ready" not in path or "models" in path else ():
            response = client.request(method, path, headers={"host": "gpu.example"})
            assert (response.status_code == 401) == (path in guarded or "/models" in path), path
    for headers, status in (
        ({"authorization": "bearer secret"}, 200),
        ({"x-api-key": "secret"}, 200),
        ({"authorization": "Bearer secre"}, 401),
        ({b"x-api-key": b"\xff"}, 401),
    ):
        assert client.get("/v1/models", headers=headers).status_code == status


@pytest.mark.parametrize("root", ["/gpu", "/v1"])
def test_the_key_holds_behind_a_prefix(root):
    client = TestClient(client_for(api_key="secret").app, root_path=root)
    assert client.post(f"{root}/v1/validate", json=addition()).json()["supported"]
    assert client.post(f"{root}/v1/run", json=addition()).status_code == 401
