import json

import pytest

from opmatrix.cli.main import main
from opmatrix.matrix.loader import load_matrix

HEADER = """\
/** Valid data type configurations:
 * |src0 |Bias (opt.) |dst0 |dst1 |
 * |:----|:-----------|:----|:----|
 * |F16  |F16         |F16  |S32  |
 * |F32  |F32         |F32  |S32  |
 * |S32  |nullptr     |S32  |S32  |
 * |U8   |S32         |F32  |U8   |
 */
class GPUTopK {};

class Copy {
    /** Valid data type configurations:
     * |in  |target |
     * |:---|:------|
     * |All |All    |
     */
    void configure();
};
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_starter_lints_clean_and_replaces_nothing_unasked(tmp_path):
    path = tmp_path / "support_matrix.yaml"
    assert main(["init"]) == 0 and main(["lint", str(path)]) == 0
    path.write_text("mine")
    assert main(["init"]) == 2 and path.read_text() == "mine"
    assert main(["init", "--force"]) == 0 and list(load_matrix(path).operators) == ["add", "softmax"]


def test_a_draft_has_the_rows_of_the_tables_and_agrees_with_them(tmp_path):
    (tmp_path / "lib.h").write_text(HEADER)
    assert main(["init", "own.yaml", "--from", "."]) == 0
    top_k, copy = load_matrix(tmp_path / "own.yaml").operators.values()
    assert (top_k.name, top_k.columns) == ("gpu_top_k", ("src0", "bias_opt", "dst0", "dst1"))
    assert [each.optional for each in top_k.inputs] == [False, True]
    assert {row.types for row in top_k.rows["default"]} == {
        ("F16", "F16", "F16", "S32"),
        ("F32", "F32", "F32", "S32"),
        ("S32", None, "S32", "S32"),
        ("U8", "S32", "F32", "U8"),
    }
    assert (copy.columns, len(copy.rows["default"])) == (("in_2", "target_2"), 17)
    assert main(["lint", "own.yaml"]) == 0
    assert main(["doxygen", "--matrix", "own.yaml", "--check", "--strict", "lib.h"]) == 0


def test_a_row_that_cannot_be_read_is_listed_and_not_guessed(tmp_path, capsys):
    (tmp_path / "lib.h").write_text(HEADER.replace("|U8   |S32", "|U7   |S32"))
    assert main(["init", "--from", "lib.h", "--json"]) == 0
    [note] = json.loads(capsys.readouterr().out)["skipped"]
    assert note.startswith("lib.h:1: line 7: ") and "U7" in note
    assert len(load_matrix(tmp_path / "support_matrix.yaml").operators["gpu_top_k"].rows["default"]) == 3


def test_sources_without_a_table_give_no_file(tmp_path):
    (tmp_path / "lib.h").write_text("// Nothing here.\n")
    assert main(["init", "--from", "lib.h"]) == 3 and main(["init", "--from", "missing.h"]) == 2
    assert not (tmp_path / "support_matrix.yaml").exists()
