"""A release is measured by how it differs from one that the matrix has."""

import pytest
import yaml

from opmatrix.validation.validator import load_validator
from tests.probe.learn.libraries import Library

RELEASES = """\
format: 1
dialect: onnx
targets:
  run-1.2: {summary: Release 1.2., opsets: {ai.onnx: 14}}
  run-1.6: {summary: Release 1.6., like: run-1.2}
operators:
  Relu:
    types: [{T: float32}, {T: [int8, int16, int32], only: run-1.6}]
  Floor:
    types: [{T: float32}]
    rules: [{id: by-hand, require: "X.rank != 5 or X.size > 1"}]
"""
AS_1_6 = """
open(__file__ + '.log', 'a').write(op + '\\n')
if c['opset'] != 14 or (op == 'Floor' and X['shape'] == [1] * 5): return False
if op == 'Floor': return X['dtype'] == 'float32'
"""
RELU = "return X['dtype'] in ('float32', 'int8', 'int16', 'int32'{})"


def measured(folder, release, like, body, **options):
    library = Library(folder, RELEASES, AS_1_6 + body)
    text = library.learn(
        f"run-{release}", like=like, version=f"{release}.3", ops=("Relu", "Floor"), sample=6, **options
    )
    return library.report, yaml.safe_load(text)


def test_it_is_like_the_likest_and_only_what_disagrees_is_learnt(tmp_path, capsys):
    report, learnt = measured(tmp_path, "1.4", "run-1.2", RELU.format(", 'int64'"))
    assert {"summary": "Release 1.4.", "like": "run-1.6"}.items() <= learnt["targets"]["run-1.4"].items()
    assert str(report).startswith("run-1.6 -> run-1.4\n1 operator differs. Rows: 1 gained, 0 lost.")
    assert "Learning 1 that disagree: Relu." in capsys.readouterr().err
    assert (tmp_path / "adapter.py.log").read_text().count("Floor") < 40


@pytest.mark.parametrize(
    ("release", "like", "body"),
    [("1.6", "run-1.6", RELU.format("")), ("1.0", "run-1.2", "return X['dtype'] == 'float32'")],
    ids=["the same", "older than all"],
)
def test_a_release_that_behaves_as_the_matrix_says_keeps_its_rules(tmp_path, release, like, body):
    report, learnt = measured(tmp_path, release, like, body)
    assert report and report.questions == 0 and "\nNo differences.\n" in str(report)
    assert learnt["operators"] == yaml.safe_load(RELEASES)["operators"]


def test_an_operator_that_runs_out_of_time_is_unknown_and_named(tmp_path):
    slow = "import time; time.sleep(0.2 * (X['dtype'] != 'float32'))\nreturn X['dtype'] == 'float32'"
    report, _ = measured(tmp_path, "2.0", "run-1.6", slow, budget=0.3)
    assert not report and "Relu" in report.out_of_time and "Time ran out for Relu" in str(report)
    config = {"op": "Relu", "opset": 14, "target": "run-2.0", "inputs": {"X": {"dtype": "int32", "shape": [2]}}}
    assert load_validator(tmp_path / "learnt.yaml").validate(config).outcome == "unknown"


def test_a_rule_stays_although_a_search_finds_an_exception_to_it(tmp_path):
    matrix = RELEASES.replace("X.rank != 5 or X.size > 1", "X.size <= 3000")
    body = "return c['opset'] == 14 and X['dtype'] in ('float32', 'float64') and math.prod(X['shape']) <= 3001"
    library = Library(tmp_path, matrix, body)
    learnt = yaml.safe_load(library.learn("run-2.0", like="run-1.6", version="2.0.0", ops=("Floor",), sample=6))
    assert "+ row X=float64" in str(library.report)
    assert learnt["operators"]["Floor"]["rules"] == [{"id": "by-hand", "require": "X.size <= 3000"}]
