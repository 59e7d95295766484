import json

import pytest

from opmatrix.cli.main import main
from tests.site.own_matrix import TEXT


@pytest.fixture
def diff(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.yaml").write_text(TEXT)
    (tmp_path / "new.yaml").write_text(TEXT.replace("[F32, INT4]", "F32"))
    return lambda *words: (main(["diff", *words]), "".join(capsys.readouterr()))


def test_targets_are_compared_as_text_markdown_and_json(diff):
    status, text = diff("acl-19.05", "acl-21.02")
    assert status == 0
    assert "~ types src: F16/F32/QASYMM8 -> All" in text
    assert (
        "| row | gained | src0=QSYMM16, src1=QSYMM16, dst=S32 |"
        in diff("acl-19.05", "acl-21.02", "--format", "markdown")[1]
    )
    assert json.loads(diff("acl-19.05", "acl-21.02", "--json")[1])["to"] == "acl-21.02"


def test_files_are_compared_on_every_target_or_on_one(diff):
    def targets(*words):
        return [(each["from_target"], each["to_target"]) for each in json.loads(diff(*words, "--json")[1])["operators"]]

    assert targets("old.yaml", "new.yaml") == [("npu-1", "npu-1"), ("npu-2", "npu-2")]
    assert targets("old.yaml", "new.yaml", "--target", "npu-2") == [("npu-2", "npu-2")]
    assert targets("old.yaml:npu-1", "new.yaml:npu-2") == [("npu-1", "npu-2")]
    assert targets("npu-1", "npu-2", "--matrix", "old.yaml") == [("npu-1", "npu-2")]


def test_check_fails_on_a_loss_alone(diff):
    assert diff("old.yaml", "new.yaml", "--check")[0] == 1
    assert diff("new.yaml", "old.yaml", "--check")[0] == 0


def test_a_file_saved_on_windows_is_the_same_matrix(diff, tmp_path):
    (tmp_path / "saved.yaml").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert diff("old.yaml", "saved.yaml") == (0, "old.yaml -> saved.yaml\nNo differences.\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["acl-19.5", "default"], "did you mean 'acl-19.05'"),
        (["gone.yaml", "old.yaml"], "there is no file 'gone.yaml'"),
        (["old.yaml:npu-3", "new.yaml"], "old.yaml: unknown target 'npu-3'"),
    ],
)
def test_a_wrong_side_is_named(diff, words, message):
    status, text = diff(*words)
    assert status == 2
    assert message in text
