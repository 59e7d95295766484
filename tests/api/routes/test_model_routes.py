import hashlib

import numpy as np
import pytest
from safetensors.numpy import load, save

from tests.api.samples import (
    SAFETENSORS,
    client_for,
    load_model,
    masking_model,
    offset_model,
    output,
    problem,
    run_model,
)
from tests.formats.onnx_files import node, onnx_file

UNMAPPED = onnx_file([node("Det", "x")], {"x": [2, 2]})


def test_a_model_is_checked_node_by_node_on_a_target(client):
    report = client.post("/v1/models/check?target=acl-19.05", content=offset_model()).json()
    assert [(each["source_op"], each["supported"]) for each in report["nodes"]] == [("Add", True), ("Neg", None)]


def test_a_model_loads_under_its_hash_and_runs_in_both_encodings(client):
    loaded = client.post("/v1/models", content=offset_model()).json()
    assert loaded["id"] == hashlib.sha256(offset_model()).hexdigest() == load_model(client, offset_model())
    assert loaded["inputs"] == {"x": {"dtype": "F32", "shape": [1, 4]}}
    assert output(run_model(client, loaded["id"]), "y") == [-2, -3, -4, -5]
    body = save({"x": np.zeros((1, 4), np.float32)})
    response = client.post(f"/v1/models/{loaded['id']}/run?output=shifted", content=body, headers=SAFETENSORS)
    assert {name: each.tolist() for name, each in load(response.content).items()} == {"shifted": [[1, 1, 1, 1]]}


@pytest.mark.parametrize(
    "mask",
    [{"data": [True, False, True]}, {"data": [1, 0, 1], "dtype": "U8"}, {"data": [1, False, 1], "dtype": "bool"}],
)
def test_a_models_booleans_are_true_and_false_in_json(client, mask):
    loaded = client.post("/v1/models", content=masking_model()).json()
    assert loaded["inputs"]["mask"]["dtype"] == loaded["outputs"]["hidden"]["dtype"] == "BOOL"
    response = run_model(client, loaded["id"], inputs={"x": {"data": [1, 2, 3]}, "mask": mask})
    assert output(response, "y") == [1, -2, 3] and '"data":[false,true,false]' in response.text


@pytest.mark.parametrize("storage", [bool, np.uint8])
def test_any_byte_but_zero_is_true_in_a_binary_body(client, storage):
    body = save({"x": np.ones(3, np.float32), "mask": np.array([2, 0, 255], np.uint8).view(storage)})
    path = f"/v1/models/{load_model(client, masking_model())}/run?output=mask"
    mask = load(client.post(path, content=body, headers=SAFETENSORS).content)["mask"]
    assert (mask.dtype, mask.tobytes()) == (bool, b"\1\0\1")


def test_intermediate_tensors_are_given_by_name(client):
    model_id = load_model(client, offset_model())
    assert output(run_model(client, model_id, outputs=["y", "shifted"]), "shifted") == [2, 3, 4, 5]
    assert "did you mean 'shifted'" in problem(run_model(client, model_id, outputs=["shift"]))["detail"]


@pytest.mark.parametrize(
    ("inputs", "field"),
    [
        ({}, "inputs.x"),
        ({"z": {"data": [1]}}, "inputs.z"),
        ({"x": {"data": [1]}}, "inputs.x.data"),
        ({"x": {"data": [1, 2, 3, 4], "dtype": "U8"}}, "inputs.x.dtype"),
        ({"x": {"data": [1, 2, 3, 4], "shape": [2, 2]}}, "inputs.x.shape"),
    ],
)
def test_inputs_are_checked_against_the_model(client, inputs, field):
    assert problem(run_model(client, load_model(client, offset_model()), inputs=inputs))["field"] == field


def test_a_load_that_gives_shapes_is_described_at_those(client):
    content = offset_model(shape=("batch", 4))
    one, two = (client.post(f"/v1/models?shape=x={size},4", content=content).json() for size in (1, 2))
    assert one["id"] != two["id"] and two["outputs"]["y"]["shape"] == [2, 4]


def test_a_model_that_cannot_run_is_a_422_with_its_report(client):
    for query, content in (("", UNMAPPED), ("?target=acl-19.05", offset_model())):
        response = client.post(f"/v1/models{query}", content=content)
        assert response.status_code == 422 and not response.json()["nodes"][-1]["supported"]


@pytest.mark.parametrize("path", ["/v1/models", "/v1/models/check"])
@pytest.mark.parametrize("content", [b"", b"not a model", offset_model()[:40]])
def test_a_foreign_or_truncated_file_is_a_problem(client, path, content):
    problem(client.post(path, content=content))


def test_a_deleted_model_is_a_404_that_says_what_to_do(client):
    model_id = load_model(client, offset_model(9))
    assert client.get("/v1/models").json()["models"][0]["id"] == model_id
    assert client.delete(f"/v1/models/{model_id}").status_code == 204
    for response in (run_model(client, model_id), client.delete(f"/v1/models/{model_id}"), client.get("/v1/models/x")):
        assert "POST the file" in problem(response, 404)["detail"]


def test_the_least_recently_used_model_makes_room(client):
    size = client.post("/v1/models", content=offset_model()).json()["device_bytes"]
    with client_for(model_memory_bytes=2 * size) as small:
        first, second = load_model(small, offset_model(1)), load_model(small, offset_model(2))
        output(run_model(small, first), "y")
        third = load_model(small, offset_model(3))
        assert "evicted" in problem(run_model(small, second), 404)["detail"]
        too_large = small.post("/v1/models", content=offset_model(shape=(100 * size, 4)))
        assert "--model-memory-bytes" in problem(too_large, 413)["detail"]
        assert [each["id"] for each in small.get("/v1/models").json()["models"]] == [third, first]
