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


def test_all_gives_a_line_to_each_target_that_reads_the_file(check, validator):
    status, out, _ = check(residual_blocks(), "--target", "all")
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line}
    for name, outline in validator.matrix.outlines.items():
        assert rows[name][0] in ("yes", "no", "unknown") if outline.dialect != "onnx" else name not in rows
    assert (status, rows["default"]) == (1, ["yes", "100%", "-", "0"])
    assert "read .onnx files, and this is a .tflite file" in " ".join(out.split())


def test_a_written_report_has_names_as_text_and_never_replaces_the_model(check, tmp_path):
    content = onnx_file([node("<b>|*x*:Op", "x", name="<script>")], {"x": (3,)})
    assert check(content, "--target", "all", "-o", str(tmp_path / "report.html"))[:2] == (1, "")
    html, markdown = (tmp_path / "report.html").read_text(), check(content, "--format", "markdown")[1]
    assert ("&lt;script&gt;" in html, "<script>" in html, str(tmp_path) in html) == (True, False, False)
    assert "| no mapping | 1 &#60;b>&#124;\\*x\\*:Op (node 0) |" in markdown
    assert (check(content, "-o", str(tmp_path / "model"))[0], (tmp_path / "model").read_bytes()) == (2, content)


def test_targets_lists_the_catalogue_with_its_evidence(capsys, validator):
    assert main(["targets"]) == 0
    rows = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()[1:]}
    assert [*rows] == validator.matrix.target_names
    assert validator.matrix.outlines["onnxruntime-1.32"].evidence.version in rows["onnxruntime-1.32"]
