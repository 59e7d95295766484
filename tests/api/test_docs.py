"""The examples and flags in the service's pages are the real ones."""

import json
import re

import pytest

from benchmarks.serving.servers import ROOT
from opmatrix.api.limits import flag
from opmatrix.api.settings import Settings


def page(name):
    return (ROOT / "docs" / name).read_text()


@pytest.mark.parametrize("source", re.findall(r"```python\n(.*?)```", page("clients.md"), re.DOTALL), ids=lambda _: "")
def test_a_python_client_prints_what_its_comment_says(server, capsys, source):
    exec(source.replace(":8000", f":{server.port}"), {})
    assert capsys.readouterr().out == source.rpartition("# ")[2]


def test_the_first_request_gets_the_answer_shown(client):
    request, answer = re.findall(r"-d '(.*?)'.*?```json\n(.*?)```", page("http.md"), re.DOTALL)[0]
    assert client.post("/v1/run", content=request).json() == json.loads(answer)


def test_every_setting_is_documented():
    text = page("serving.md").replace("--no-access-log", "--access-log")
    assert [name for name in Settings.model_fields if f"`{flag(name)}" not in text] == []
