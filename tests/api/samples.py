"""Small requests, and checks on answers, that the service's tests share."""

import json
import time

import numpy as np
from fastapi.testclient import TestClient
from onnx import TensorProto, helper
from safetensors.numpy import save

from opmatrix.api.app import create_app
from opmatrix.api.settings import Settings
from tests.formats.onnx_files import node, onnx_file

SAFETENSORS = {"content-type": "application/x-safetensors"}


def tensor(data, dtype="F32", shape=None, **fields):
    return {"dtype": dtype, "shape": list(np.shape(data)) if shape is None else shape, "data": data, **fields}


def addition(left=(1, 2), right=(3, 4), dtype="F32"):
    return {"op": "add", "inputs": {"src0": tensor(list(left), dtype), "src1": tensor(list(right), dtype)}}


def copying(data, dtype="F32", shape=None):
    return {"op": "concatenate", "inputs": {"src": [tensor(data, dtype, shape)]}, "attrs": {"axis": 0}}


def tiling(times):
    return {"op": "tile", "inputs": {"src": tensor([7], "U8")}, "attrs": {"multiples": [times]}}


def run_file(client, config, **arrays):
    return client.post("/v1/run", content=save(arrays, {"config": json.dumps(config)}), headers=SAFETENSORS)


def output(response, name="dst"):
    assert response.status_code == 200, response.text
    return response.json()["outputs"][name]["data"]


def problem(response, status=400):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
        response.text
    )
    assert response.json()["status"] == status
    return response.json()


def offset_model(offset=1, shape=(1, 4)):
    """y = -(x + offset), with the sum named `shifted`."""
    nodes = [node("Add", "x offset", "shifted"), node("Neg", "shifted")]
    return onnx_file(nodes, {"x": list(shape)}, {"offset": np.full(4, offset, np.float32)})


def masking_model():
    """y = x where mask, else -x; `hidden` is not mask."""
    nodes = [node("Neg", "x", "negated"), node("Where", "mask x negated"), node("Not", "mask", "hidden")]
    inputs = [
        helper.make_tensor_value_info(*each, [3]) for each in (("x", TensorProto.FLOAT), ("mask", TensorProto.BOOL))
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in ("y", "hidden")]
    graph = helper.make_graph(nodes, "masking", inputs, outputs)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]).SerializeToString()


def wait_until(condition):
    give_up_at = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.02)


def metric(client, name):
    return float(client.get("/metrics").text.partition(f"\nopmatrix_{name} ")[2].split()[0])


def load_model(client, content):
    response = client.post("/v1/models", content=content)
    assert response.status_code == 200, response.text
    return response.json()["id"]


def run_model(client, model_id, **fields):
    return client.post(f"/v1/models/{model_id}/run", json={"inputs": {"x": {"data": [1, 2, 3, 4]}}, **fields})


def client_for(**settings):
    """Outside a `with` block, its worker starts only if a request needs the device."""
    return TestClient(create_app(Settings(**{"access_log": False, **settings})))
