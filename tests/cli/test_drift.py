import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from opmatrix.cli.main import main

ROOT = Path(__file__).parents[2]
COMMENT = "class AddKernel {\n/** @param[in] src0 Data types supported: F16/F32/S32 */\nvoid f(T src0);\n};\n"
CONFIG = """
matrix = "support_matrix.yaml"

[[generate]]
language = "c"
output = "out/support.h"
op = ["add"]
messages = true

[[generate]]
language = "python"
output = "out/old.py"
target = "v1"

[doxygen]
paths = "my include"
strict = true
allow_empty = false
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["init"])
    Path("my include").mkdir()
    Path("my include/add.h").write_text(COMMENT)
    Path("opmatrix.toml").write_text(CONFIG)
    capsys.readouterr()


def statuses(capsys, *words):
    capsys.readouterr()
    status = main(["drift", "--json", *words])
    return status, [(each["check"], each["status"]) for each in json.loads(capsys.readouterr().out)["checks"]]


def drop_integers():
    matrix = Path("support_matrix.yaml")
    matrix.write_text(matrix.read_text().replace("src0: S32", "src0: U8"))


def test_every_check_runs_whichever_fails_and_write_mends_them(capsys):
    assert statuses(capsys) == (1, [("lint", 0), ("generate", 1), ("generate", 1), ("doxygen", 0)])
    assert not Path("out").exists()
    assert main(["drift", "--write"]) == 0 and "softmax" not in Path("out/support.h").read_text()
    drop_integers()
    assert statuses(capsys, "doxygen", "lint") == (1, [("lint", 0), ("doxygen", 1)])
    assert main(["drift", "--write"]) == 0 and main(["drift"]) == 0
    assert capsys.readouterr().out.endswith("lint, generate, generate, doxygen passed.\n")


def test_a_table_of_pyproject_is_found_from_a_folder_below(capsys, monkeypatch):
    Path("opmatrix.toml").unlink()
    table = '[tool.opmatrix]\r\nmatrix = "support_matrix.yaml"\r\ndoxygen = {paths = ["my include"]}\r\n'
    Path("pyproject.toml").write_text(table, encoding="utf-8-sig")
    Path("my include/pyproject.toml").write_text("[tool.other]")
    monkeypatch.chdir("my include")
    assert statuses(capsys) == (0, [("lint", 0), ("doxygen", 0)])
    assert Path.cwd().name == "my include"


def test_a_check_that_cannot_run_is_no_pass_and_stops_no_other(capsys):
    Path("opmatrix.toml").write_text('matrix = "support_matrix.yaml"\ndoxygen = [{paths = "gone"}, {paths = "."}]')
    assert statuses(capsys) == (2, [("lint", 0), ("doxygen", 2), ("doxygen", 0)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("doxigen = {}", "did you mean 'doxygen'"),
        ('doxygen = {paths = ".", strikt = true}', "did you mean 'strict'"),
        ('doxygen = {paths = ".", strict = "no"}', "takes true or false"),
        ('doxygen = {paths = ".", write = true}', "key 'write'"),
        ('doxygen = {paths = [".", "--write"], target = true}', "takes a text or a number"),
        ('doxygen = ["."]', "a table of options"),
        ("doxygen = {}", "required: PATH"),
        ('generate = {language = "c"}', "needs `output`"),
        ('generate = {language = "rust", output = "a"}', "invalid choice"),
        ('probe = {adapter = "a", learn = true}', "key 'learn'"),
        ("probe = {", "is not TOML"),
    ],
)
def test_a_mistake_in_the_config_is_named_before_anything_runs(text, message, capsys):
    Path("opmatrix.toml").write_text(f'matrix = "support_matrix.yaml"\n{text}')
    assert main(["drift"]) == 2
    printed = capsys.readouterr()
    assert "opmatrix.toml" in printed.err and message in printed.err and not printed.out


def test_asking_for_nothing_is_no_pass(capsys):
    assert main(["drift", "probe"]) == main(["drift", "lnt"]) == 2
    Path("opmatrix.toml").write_text("")
    assert main(["drift"]) == 2
    Path("opmatrix.toml").unlink()
    assert main(["drift"]) == 2
    errors = capsys.readouterr().err
    assert all(text in errors for text in ("lists no probe", "'lint'", "path of a matrix", "found no opmatrix.toml"))


def test_the_hooks_fail_once_the_matrix_changes():
    hooks = {hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())}
    hooks["opmatrix-generate"]["args"] = shlex.split(
        "c --matrix support_matrix.yaml -o out/support.h --op add --messages"
    )
    chosen = [hooks[f"opmatrix-{name}"] for name in ("lint", "generate", "drift")]
    commands = [[*shlex.split(hook["entry"])[1:], *hook.get("args", [])] for hook in chosen]
    main(["drift", "--write"])
    assert [*map(main, commands)] == [0, 0, 0]
    matrix = Path("support_matrix.yaml")
    matrix.write_text(matrix.read_text().replace("src0: S32", "src0: F32"))
    assert [*map(main, commands)] == [1, 1, 1]


def test_the_actions_last_step_passes_its_inputs_as_text():
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    config = Path("opmatrix.toml").rename("a $(touch ran).toml")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "CONFIG": str(config), "CHECKS": "lint\ndoxygen"}
    done = subprocess.run(["bash", "-ec", step["run"]], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("lint, doxygen passed.\n") and not Path("ran").exists()
