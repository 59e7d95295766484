import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.api.samples import load_model, masking_model, offset_model

both_encodings = pytest.mark.parametrize("binary", [False, True], ids=["json", "binary"])


@pytest.fixture
def standard(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}", network_timeout=120) as connected:
        yield connected


def inputs(binary, **arrays):
    return [
        triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype)).set_data_from_numpy(array, binary)
        for name, array in arrays.items()
    ]


def test_the_client_finds_the_server_and_its_models(standard, client):
    model_id = load_model(client, offset_model())
    assert standard.is_server_live() and standard.is_server_ready()
    assert "binary_tensor_data" in standard.get_server_metadata()["extensions"]
    assert (
        standard.is_model_ready(model_id, "1") and standard.is_model_ready("add") and not standard.is_model_ready("x")
    )
    assert standard.get_model_metadata(model_id)["inputs"][0].items() >= {"datatype": "FP32", "shape": [1, 4]}.items()
    assert [each["name"] for each in standard.get_model_metadata("add")["inputs"]] == ["src0", "src1"]
    assert standard.get_model_config(model_id)["output"] == [{"name": "y", "data_type": "TYPE_FP32", "dims": [1, 4]}]
    assert {model_id, "add"} <= {each["name"] for each in standard.get_model_repository_index()}


@both_encodings
def test_the_client_runs_a_model(standard, client, binary):
    x, outputs = (
        np.ones((1, 4), np.float32),
        [triton.InferRequestedOutput("y", binary), triton.InferRequestedOutput("shifted")],
    )
    result = standard.infer(load_model(client, offset_model()), inputs(binary, x=x), outputs=outputs, request_id="7")
    assert (result.as_numpy("y") == -2).all() and (result.as_numpy("shifted") == 2).all()
    assert (result.get_response()["id"], "data" in result.get_output("y")) == ("7", not binary)


@both_encodings
def test_the_client_runs_a_quantized_operator(standard, binary):
    half = {"dtype": "QASYMM8", "scale": 0.5}
    config = {"inputs": {"src0": half, "src1": half}, "outputs": {"dst": {"scale": 0.25}}}
    stored = np.array([[1, 2, 3]], np.uint8)
    result = standard.infer("add", inputs(binary, src0=stored, src1=stored), parameters={"config": json.dumps(config)})
    assert result.as_numpy("dst").tolist() == [[4, 8, 12]]
    assert result.get_output("dst")["parameters"]["scale"] == 0.25


@both_encodings
def test_the_client_sends_and_gets_booleans(standard, client, binary):
    model_id, mask = load_model(client, masking_model()), np.array([True, False, True])
    assert [each["datatype"] for each in standard.get_model_metadata(model_id)["inputs"]] == ["FP32", "BOOL"]
    outputs = [triton.InferRequestedOutput(name, binary) for name in ("y", "hidden")]
    result = standard.infer(model_id, inputs(binary, x=np.ones(3, np.float32), mask=mask), outputs=outputs)
    assert result.as_numpy("y").tolist() == [1, -1, 1]
    assert (result.as_numpy("hidden").dtype, result.as_numpy("hidden").tolist()) == (bool, [False, True, False])
    sides = {"src0": np.ones(3, np.int32), "src1": np.zeros(3, np.int32)}
    assert standard.infer("select", inputs(binary, condition=mask, **sides)).as_numpy("dst").tolist() == [1, 0, 1]


def negation(**fields):
    return {"inputs": [{"name": "src", "datatype": "FP32", "shape": [1], "data": [2], "parameters": None}], **fields}


@pytest.mark.parametrize(
    "fields",
    [
        {"id": None, "parameters": None, "outputs": None},
        {"parameters": {"config": None, "binary_data_output": None, "priority": 1}, "outputs": []},
        {"outputs": [{"name": "dst", "parameters": None}]},
        {"outputs": [{"name": "dst", "parameters": {"content_type": "np", "classification": 0}}]},
    ],
)
def test_optional_fields_may_be_null_and_unknown_parameters_are_passed_over(client, fields):
    answer = client.post("/v2/models/neg/infer", json=negation(**fields)).json()
    assert (answer["model_version"], answer["outputs"][0]["data"]) == ("1", [-2])


@pytest.mark.parametrize("parameters", [{"classification": 3}, {"shared_memory_region": "out"}])
def test_an_extension_that_would_change_the_answer_is_refused(client, parameters):
    response = client.post("/v2/models/neg/infer", json=negation(outputs=[{"name": "dst", "parameters": parameters}]))
    assert response.status_code == 400 and next(iter(parameters)) in response.json()["error"]


def test_a_large_json_request_gets_a_large_json_answer(standard):
    src = np.arange(200_000, dtype=np.float32)
    result = standard.infer("neg", inputs(False, src=src), outputs=[triton.InferRequestedOutput("dst", False)])
    np.testing.assert_array_equal(result.as_numpy("dst"), -src)


def test_the_client_shows_why_it_was_refused(standard):
    with pytest.raises(InferenceServerException, match=r"\[422\].*broadcast"):
        standard.infer("add", inputs(True, src0=np.ones(2, np.float32), src1=np.ones(3, np.float32)))
    with pytest.raises(InferenceServerException, match="did you mean 'add'"):
        standard.infer("addd", inputs(True, src0=np.ones(2, np.float32)))


@pytest.mark.parametrize(("size", "tail"), [(8, b"1234"), (4, b"1234"), (8, b"123456789")])
def test_binary_sizes_must_add_up(client, size, tail):
    described = {"name": "src", "datatype": "FP32", "shape": [2], "parameters": {"binary_data_size": size}}
    text = json.dumps({"inputs": [described]}).encode()
    headers = {"inference-header-content-length": str(len(text))}
    response = client.post("/v2/models/neg/infer", content=text + tail, headers=headers)
    assert response.status_code == 400 and "the body has" in response.json()["error"]
