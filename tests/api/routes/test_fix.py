import opmatrix
from tests.rewriting import twins


def test_a_server_fixes_and_compares_as_this_process_does(client):
    with opmatrix.Client(str(client.base_url)) as remote:
        fixed = remote.fix(twins.minimum(), "onnxruntime")
    assert fixed.content == opmatrix.fix(twins.minimum(), "onnxruntime", compare=False).content
    assert fixed.supported and fixed.comparison.within_tolerance
    file = client.post("/v1/models/fix?target=onnxruntime&format=file&compare=false", content=twins.minimum())
    assert file.content == fixed.content


def test_what_cannot_be_fixed_is_a_bad_request(client):
    assert client.post("/v1/models/fix?target=all", content=twins.minimum()).json()["field"] == "target"
    assert client.post("/v1/models/fix?target=litert", content=b"no model").status_code == 400
