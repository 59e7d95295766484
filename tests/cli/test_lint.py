import json

from opmatrix.cli.main import main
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
