import codecs
import json

import pytest

from tests.api.samples import addition, problem, tensor


def test_a_supported_config_gets_its_inferred_outputs(client):
    verdict = client.post("/v1/validate", json=addition()).json()
    assert (verdict["supported"], verdict["outputs"]) == (True, {"dst": {"dtype": "F32", "shape": [2]}})


def test_an_unsupported_config_is_a_200_whose_suggestions_are_supported(client):
    config = {"op": "add", "inputs": {"src0": tensor([1], "F32"), "src1": tensor([1], "F16")}}
    response = client.post("/v1/validate", json=config)
    assert (response.status_code, response.json()["supported"]) == (200, False)
    assert client.post("/v1/validate", json=response.json()["suggestions"][0]["config"]).json()["supported"]


@pytest.mark.parametrize("content_type", [None, "text/plain", "application/x-www-form-urlencoded"])
@pytest.mark.parametrize("prefix", [b"", codecs.BOM_UTF8])
def test_json_is_read_with_a_bom_and_under_any_content_type(client, content_type, prefix):
    body = prefix + json.dumps(addition(), indent=1).replace("\n", "\r\n").encode()
    headers = {"content-type": content_type} if content_type else {}
    assert client.post("/v1/validate", content=body, headers=headers).json()["supported"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"", "got nothing"),
        (b'{"op": "add",\n}', "line 2"),
        (b"[]", "a config is a JSON object"),
        (b'{"op": "addd"}', "did you mean 'add'"),
        (b'{"op": "add", "\\ud800": 1}', "not valid JSON"),
        (b'{"op": "\xff"}', "not valid JSON"),
        (b'{"op": ' + b"9" * 5000 + b"}", "not valid JSON"),
    ],
)
def test_what_is_no_config_is_a_problem(client, body, said):
    assert said in problem(client.post("/v1/validate", content=body))["detail"]


def test_a_bad_entry_spoils_only_its_own_result(client):
    bad_scale = {"op": "neg", "inputs": {"src": tensor([1], "QSYMM8", scale=float("nan"))}}
    body = json.dumps({"configs": [addition(), {"op": "nope"}, None, bad_scale, addition()]})
    results = client.post("/v1/validate/batch", content=body).json()["results"]
    assert [each["supported"] for each in results] == [True, None, False, False, True]
    assert (results[1]["error"]["field"], results[3]["error"]["field"]) == ("op", "inputs.src.scale")
    assert results[0] == client.post("/v1/validate", json=addition()).json()


def test_a_misspelt_batch_names_the_field(client):
    assert "did you mean 'configs'" in problem(client.post("/v1/validate/batch", json={"config": []}))["detail"]
