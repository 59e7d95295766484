import json
import os
import re
import subprocess
import sys

import msgspec
import pytest

from opmatrix.cli.main import main
from opmatrix.matrix.loader import BUILTIN_PATH
from opmatrix.site.report import Report
from tests.site.own_matrix import TEXT


@pytest.fixture
def docs(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.yaml").write_text(TEXT)
    return lambda *words: (main(["docs", "site", "--matrix", "own.yaml", *words]), *capsys.readouterr())


def test_two_runs_give_the_same_bytes_and_load_no_opencl(tmp_path):
    script = "import sys; from opmatrix.cli.main import main; sys.exit(main(sys.argv[1:]) or 'pyopencl' in sys.modules)"
    # One catalogue in a dialect stands for all of them.
    matrix = tmp_path / "matrix.yaml"
    matrix.write_text(re.sub(r"(?m)^include:.*(\n .*)*", "include: catalogue/ethos-u.yaml", BUILTIN_PATH.read_text()))
    written = []
    for seed in "12":
        folder = tmp_path / seed
        subprocess.run(
            [sys.executable, "-c", script, "docs", folder, "--matrix", matrix],
            env=os.environ | {"PYTHONHASHSEED": seed},
            check=True,
        )
        written.append({path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()})
    assert len(written[0]) > 2 * 57
    assert written[0] == written[1]


def test_markdown_is_written_instead_of_html(docs, tmp_path):
    status, out, _ = docs("--format", "markdown", "--json")
    assert status == 0
    assert {name[-3:] for name in json.loads(out)["files"]} == {".md"}
    assert (tmp_path / "site/operators/rope.md").read_text().startswith("# rope on npu-1")


def test_the_page_of_a_deleted_operator_goes_and_the_users_own_files_stay(docs, tmp_path):
    docs()
    (tmp_path / "site/operators/notes.html").write_text("mine")
    (tmp_path / "own.yaml").write_text(TEXT.partition("  gate:")[0])
    assert docs()[0] == 0
    assert sorted(path.name for path in (tmp_path / "site/operators").iterdir()) == ["notes.html", "rope.html"]


def test_a_file_of_the_users_own_is_replaced_only_by_force(docs, tmp_path):
    index = tmp_path / "site/index.html"
    index.parent.mkdir()
    index.write_text("mine")
    status, _, error = docs()
    assert (status, index.read_text(), list(index.parent.iterdir())) == (2, "mine", [index])
    assert "--force" in error
    assert docs("--force")[0] == 0
    assert "rope" in index.read_text()


def test_a_report_that_is_none_or_for_another_matrix_is_named(docs, tmp_path):
    (tmp_path / "other.json").write_bytes(msgspec.json.encode(Report("0", "card", "", "", 0, True, [])))
    status, _, error = docs("--report", "other.json")
    assert status == 0
    assert "other.json was made for another matrix" in error
    status, _, error = docs("--report", "own.yaml")
    assert status == 2
    assert "own.yaml: not a report" in error
