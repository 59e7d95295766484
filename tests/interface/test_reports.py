"""Reports on several targets, in this process and from a server."""

import httpx
import numpy as np
import pytest

import opmatrix
from opmatrix.site.model_report import written_report
from tests.check.test_reports import detector
from tests.interface.conftest import KEY


def test_all_targets_answer_alike_here_and_on_a_server(remote):
    reports = opmatrix.check(detector(), "all")
    assert remote.check(detector(), "all") == reports
    assert (reports["onnxruntime"].reads_file, reports["onnxruntime"].nodes) == (False, [])
    assert (reports["ethos-u55"].target, reports["ethos-u55"].loads) == ("ethos-u55-5.2", True)


def test_a_list_of_targets_gives_a_list_of_reports(calls):
    assert [*calls.check(detector(), ["acl"])] == [calls.check(detector(), "acl")]
    with pytest.raises(opmatrix.ConfigError, match="unknown target 'nope'"):
        calls.check(detector(), ["acl", "nope"])


@pytest.mark.parametrize("format_", ["html", "markdown", "text"])
def test_a_server_writes_the_report_that_the_command_does(keyed_server, format_):
    query, headers = (
        {"format": format_, "name": "a.tflite", "target": ["default", "acl"]},
        {"authorization": f"Bearer {KEY}"},
    )
    answer = httpx.post(f"{keyed_server.url}/v1/models/check", content=detector(), params=query, headers=headers)
    assert answer.text == written_report("a.tflite", opmatrix.check(detector(), "default,acl"), format_)


def test_a_server_runs_the_nodes_before_a_custom_operator(remote):
    with remote.load(detector(), outputs="scores") as model:
        assert model.run(np.float32([[1, -2, 3, -4]]))["scores"].tolist() == [[-1, 2, -3, 4]]
    with pytest.raises(opmatrix.ConfigError, match="did you mean 'scores'"):
        remote.load(detector(), outputs=["score"])


def test_the_targets_of_a_matrix_are_listed():
    (target,) = opmatrix.targets(matrix=b"format: 1\ndialect: onnx\ntargets: {rt: }\noperators: {Abs: {types: [{}]}}")
    assert (target.name, target.formats, target.operators) == ("rt", ["onnx"], ["Abs"])
