"""`opmatrix check`, as a user types it."""

import json

import pytest

from opmatrix.cli.main import main
from tests.check.test_judge import residual_blocks
from tests.formats.onnx_files import node, onnx_file


@pytest.fixture
def check(tmp_path, capsys):
    def run(content, *options):
        path = tmp_path / "model"
        path.write_bytes(content)
        return main(["check", str(path), *options]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(("target", "status"), [("default", 0), ("acl-21.02", 3), ("acl-52.3", 1), ("acl-99", 2)])
def test_the_status_is_the_answer(check, target, status):
    assert check(onnx_file([node("ArgMax", "x")], {"x": (3,)}), "--target", target)[0] == status


def test_json_is_the_report(check):
    report = json.loads(check(residual_blocks(), "--target", "acl-52.3", "--json")[1])
    assert (report["supported"], report["target"]) == (False, "acl-52.3")
    assert report["nodes"][1].keys() >= {"name", "source_op", "supported", "failures"}


def test_targets_are_compared_side_by_side(check):
    status, out, _ = check(residual_blocks(), "--target", "default", "--target", "acl-52.3,acl-21.02", "--all")
    rows = [line.split() for line in out.splitlines()]
    assert status == 1
    assert ["acl-52.3", "no", "60%"] in [row[:3] for row in rows]
    assert ["1", "c", "ADD", "yes", "no", "(activation-needs-float)", "no"] in [row[:7] for row in rows]
    assert "Set activation to none." in out


def test_several_targets_in_json_are_several_reports(check):
    answer = json.loads(check(residual_blocks(), "--target", "default,acl-52.3", "--json")[1])
    assert (answer["supported"], [each["supported"] for each in answer["results"]]) == (False, [True, False])


def test_a_symbolic_input_needs_no_shape_and_the_report_says_what_depends_on_it(check):
    content = onnx_file([node("Relu", "x")], {"x": ("n", 3)})
    status, out, _ = check(content)
    assert (status, "1 node depends on open sizes: n (taken as 1)" in out) == (0, True)
    status, out, _ = check(content, "--shape", "x=2,3")
    assert (status, "open sizes" in out) == (0, False)


def test_a_name_is_shown_as_text(check):
    _, out, _ = check(onnx_file([node("Relu", "x", name="[bold]\x1b[2J")], {"x": (3,)}), "--all")
    assert r"[bold]\x1b[2J" in out
