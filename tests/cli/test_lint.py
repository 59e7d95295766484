import json

import pytest

from opmatrix.cli.main import main
from opmatrix.matrix.loader import BUILTIN_PATH
from tests.matrix.small_matrices import SMALL


def test_problems_are_printed_with_their_lines_and_exit_with_1(tmp_path, capsys):
    (path := tmp_path / "m.yaml").write_text(SMALL + "type_sets: {Spare: [F16]}\n")
    assert main(["lint", str(path)]) == 1
    assert capsys.readouterr().out.startswith(f"{path}:10: unused: the type set Spare is never used\n")
    assert main(["lint", "--matrix", str(path), "--json"]) == 1
    assert [(each["line"], each["kind"]) for each in json.loads(capsys.readouterr().out)["problems"]] == [
        (10, "unused")
    ]


def test_a_file_that_cannot_be_read_exits_with_2(tmp_path, capsys):
    path = tmp_path / "m.yaml"
    assert main(["lint", str(path)]) == 2
    path.write_text("format: 1\noperators: [\n")
    assert main(["lint", str(path)]) == 2
    assert f"{path}:3: not valid YAML" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("entry", "lacks"),
    [
        ("tan: {family: float-function", "define op_tan in kernels/cl/real_operations.h, and no reference"),
        ("sort: {family: movement, outputs: {dst: {shape: src.shape}}", "no kernel: write plan_sort"),
    ],
)
def test_an_operator_of_ours_with_no_kernel_or_reference_is_one_clear_error(tmp_path, capsys, entry, lacks):
    added = f"  {entry}, summary: New., formula: new, example: {{shapes: {{src: [2]}}}}}}\n"
    (path := tmp_path / "matrix.yaml").write_text(BUILTIN_PATH.read_text() + added)
    assert main(["lint", str(path)]) == 1
    problem, count = capsys.readouterr().out.splitlines()
    assert "not-implemented" in problem and lacks in problem and count.endswith("1 problem.")


def test_an_integer_row_needs_an_integer_expression(tmp_path, capsys):
    text = BUILTIN_PATH.read_text().replace("  sin: {", "  sin: {types: [{src: S32, dst: same}], ")
    (path := tmp_path / "matrix.yaml").write_text(text)
    assert main(["lint", str(path)]) == 1
    assert "define op_sin in kernels/cl/whole_operations.h" in capsys.readouterr().out
