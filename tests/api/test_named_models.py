"""Models by name, and the folder of `--models`."""

import os

import onnx
import pytest

from benchmarks.serving.servers import opmatrix_server
from opmatrix import Client
from tests.api.samples import metric, offset_model, output, problem, run_model, wait_until
from tests.api.worker.faulty_driver import worker_of
from tests.formats.onnx_files import floats, node, onnx_file

OPEN = offset_model(shape=("batch", 4))


def infer(client, name, rows):
    tensor = {"name": "x", "datatype": "FP32", "shape": [rows, 4], "data": [1, 2, 3, 4] * rows}
    return client.post(f"/v2/models/{name}/infer", json={"inputs": [tensor]})


def test_a_name_goes_to_the_model_that_took_it_last(client):
    first, second = (client.post("/v1/models?name=net", content=offset_model(each)).json() for each in (1, 2))
    assert second["name"] == "net" and output(run_model(client, "net"), "y") == [-3, -4, -5, -6]
    problem(run_model(client, first["id"]), 404)
    assert client.delete("/v1/models/net").status_code == 204 and infer(client, "net", 1).status_code == 404


@pytest.mark.parametrize("name", ["add", "check", "a/b", ".hidden", "f" * 64])
def test_a_name_that_would_mean_something_else_is_refused(client, name):
    assert problem(client.post("/v1/models", params={"name": name}, content=OPEN))["field"] == "name"


def test_each_protocol_takes_shapes_from_the_inputs(client):
    client.post("/v1/models?name=open", content=OPEN)
    assert client.get("/v2/models/open").json()["inputs"][0]["shape"] == [-1, 4]
    assert [infer(client, "open", rows).json()["outputs"][0]["shape"] for rows in (2, 0)] == [[2, 4], [0, 4]]
    for x in ({"data": [[1, 2, 3, 4]] * 3}, {"data": [1, 2, 3, 4] * 3, "shape": [3, 4]}):
        assert run_model(client, "open", inputs={"x": x}).json()["outputs"]["y"]["shape"] == [3, 4]
    problem(run_model(client, "open", inputs={"x": {"data": [], "shape": [0, 2**31 - 1, 2**31 - 1, 9]}}))


def test_a_new_shape_is_held_to_the_limits(client):
    content = onnx_file([node("MatMul", "a b")], {"a": ("n", 1), "b": (1, "n")})
    inputs = {"a": {"data": [[1]] * 40_000}, "b": {"data": [[1] * 40_000]}}
    model_id = client.post("/v1/models", content=content).json()["id"]
    assert "--max-elements" in problem(run_model(client, model_id, inputs=inputs), 413)["detail"]


def test_loads_of_one_file_at_other_shapes_share_its_weights(client):
    content = onnx_file([node("Add", "x w")], {"x": ("n", 1, 1)}, {"w": floats(300, 100)})
    client.post("/v1/models?shape=n=1&output=y", content=content)
    before = metric(client, "model_bytes")
    client.post("/v1/models?shape=n=1&output=y&name=again", content=content)
    assert metric(client, "model_bytes") - before == 4 + 4 * 300 * 100


def test_a_folder_is_served_by_file_name_as_its_files_come_change_and_go(tmp_path):
    onnx.save(onnx.ModelProto.FromString(OPEN), tmp_path / "net.onnx", save_as_external_data=True, size_threshold=0)
    (tmp_path / "broken.onnx").write_bytes(b"no model")
    with opmatrix_server(f"--models={tmp_path}") as server, server.client() as client:
        wait_until(lambda: client.get("/readyz").is_success)
        listing = client.get("/v1/models").json()
        assert [each["name"] for each in listing["models"]] == ["net"] and listing["folder"] == ["broken", "net"]
        assert "'broken' does not load" in server.log.read_text() and problem(run_model(client, "broken"))
        worker_of(client).kill()
        assert Client(server.url).model("net.onnx").run([[1, 2, 3, 4]] * 2)["y"].tolist() == [[-2, -3, -4, -5]] * 2
        (tmp_path / "new").write_bytes(offset_model(2))
        os.replace(tmp_path / "new", tmp_path / "net.onnx")
        assert infer(client, "net", 1).json()["outputs"][0]["data"] == [-3, -4, -5, -6]
        (tmp_path / "net.onnx").unlink()
        for name in ("net", "..%2Fnet", "%00"):
            assert run_model(client, name).status_code == 404
