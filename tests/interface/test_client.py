import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import opmatrix
from benchmarks.serving.servers import free_port
from opmatrix import Client, ServerError
from tests.api.samples import addition, offset_model
from tests.interface.conftest import KEY


@pytest.fixture
def http(keyed_server):
    with keyed_server.client() as client:
        client.headers["authorization"] = f"Bearer {KEY}"
        yield client


def loaded(http):
    return {each["id"] for each in http.get("/v1/models").json()["models"]}


def test_a_model_is_unloaded_by_whoever_put_it_there_and_reloaded_by_whoever_needs_it(remote, http):
    before = loaded(http)
    first, second = remote.load(offset_model(17)), remote.load(offset_model(17))
    remote.load(offset_model(17)).close()
    assert len(loaded(http) - before) == 1
    first.close()
    assert not loaded(http) - before
    assert second.run([0, 0, 0, 0])["y"].tolist() == [[-17] * 4]
    del second
    assert not loaded(http) - before


def test_a_wrong_key_or_a_missing_server_is_explained_without_the_secrets(keyed_server):
    absent = f"http://me:hidden@127.0.0.1:{free_port()}/"
    for url, key, status, said in (
        (keyed_server.url, "hidden", 401, "API key"),
        (keyed_server.url, "hidden\nkey", None, "line break"),
        (absent, "hidden", None, "no answer from"),
    ):
        with pytest.raises(ServerError, match=said) as error:
            Client(url, key).run(addition())
        assert error.value.status == status and "hidden" not in str(error.value)
    assert "hidden" not in repr(Client(absent, "hidden"))


def test_the_server_chooses_the_matrix_and_the_device(remote):
    with pytest.raises(opmatrix.ConfigError, match="server chooses"):
        remote.validate(addition(), matrix="mine.yaml")
    with pytest.raises(opmatrix.ConfigError, match="server chooses"):
        remote.run(addition(), device=0)


@pytest.mark.parametrize(
    ("status", "media_type", "expected"),
    [
        (200, "application/json", ServerError),
        (502, "text/html", ServerError),
        (429, "application/problem+json", ServerError),
        (503, "application/problem+json", opmatrix.NoDeviceError),
        (504, "application/problem+json", opmatrix.DeviceError),
        (507, "application/problem+json", opmatrix.DeviceMemoryError),
    ],
)
def test_each_other_answer_is_one_of_our_exceptions(status, media_type, expected):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(status)
            self.send_header("content-type", media_type)
            self.end_headers()
            self.wfile.write(b'{"detail": "why"}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server, Client(f"127.0.0.1:{server.server_port}") as client:
        for call in (client.validate, client.run):
            threading.Thread(target=server.handle_request, daemon=True).start()
            with pytest.raises(expected) as error:
                call(addition())
            assert error.type is expected


def test_forked_processes_that_share_a_client_get_their_own_answers(keyed_server):
    source = f"""
import multiprocessing, opmatrix, sys
client = opmatrix.Client({keyed_server.url!r}, {KEY!r})
model = client.load(sys.stdin.buffer.read())
def first(n):
    return float(model.run([n] * 4)["y"][0, 0])
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(first, range(40), 1) == [first(n) for n in range(40)] == [-n - 23 for n in range(40)]
"""
    subprocess.run([sys.executable, "-c", source], input=offset_model(23), check=True, timeout=120)
