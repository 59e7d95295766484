"""Builds examples/tinyops with CMake, and plants drift in its code, its docs and its matrix."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from opmatrix.cli.main import main

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")

EXAMPLE = Path(__file__).parent.parent / "examples" / "tinyops"
COMMAND = Path(sys.executable).parent / "opmatrix"
ENVIRONMENT = {**os.environ, "PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}


class Library:
    def __init__(self, folder):
        self.folder = shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("build"))
        self.saved = {}

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def build(self):
        return self.run("cmake", "--build", "build")

    def edit(self, name, old, new):
        path = self.folder / name
        text = path.read_text()
        assert old in text
        self.saved.setdefault(path, text)
        path.write_text(text.replace(old, new, 1))

    def drift(self, capsys):
        """What each check that fails prints."""
        self.build()
        status = main(["drift", "--json", "--config", str(self.folder / "opmatrix.toml")])
        checks = json.loads(capsys.readouterr().out)["checks"]
        assert [each["check"] for each in checks] == ["lint", "doxygen", "probe"]
        assert status == max(each["status"] for each in checks) <= 1, checks
        return {each["check"]: each["output"] for each in checks if each["status"]}


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("example") / "tiny ops")
    library.run("cmake", "-B", "build", f"-Dopmatrix_DIR={library.run(COMMAND, '--cmake-dir').strip()}")
    return library


@pytest.fixture
def library(configured):
    yield configured
    while configured.saved:
        path, text = configured.saved.popitem()
        path.write_text(text)


def test_as_it_is_nothing_has_drifted(library, capsys):
    assert library.drift(capsys) == {}


def test_a_lost_kernel_and_a_wrong_result_are_caught(library, capsys):
    library.edit("src/tinyops.c", "case TINYOPS_F32: arg_max_f32", "case TINYOPS_S16: arg_max_f32")
    library.edit("src/tinyops.c", "sums[at] = a[at] + b[at]", "sums[at] = a[at] + b[0]")
    [(check, output)] = library.drift(capsys).items()
    assert check == "probe" and "arg_max: claimed but refused" in output and "add: wrong values" in output


def test_a_comment_that_promises_more_is_caught(library, capsys):
    library.edit("include/tinyops.h", "S8/F32", "S8/S16/F32")
    [(check, output)] = library.drift(capsys).items()
    assert check == "doxygen" and "tinyops_add src0" in output and "S16" in output


def test_a_row_with_no_kernel_and_no_comment_is_caught(library, capsys):
    library.edit("support_matrix.yaml", "src0: [S8, F32]", "src0: [S8, S16, F32]")
    found = library.drift(capsys)
    assert list(found) == ["doxygen", "probe"] and "no kernel" in found["probe"]


def test_the_header_follows_an_included_file_and_nothing_else(library):
    (more := library.folder / "more rules.yaml").write_text("format: 1\n")
    library.edit("support_matrix.yaml", "format: 1\n", "format: 1\ninclude: [more rules.yaml]\n")
    assert "support.h" in library.build() and "support.h" not in library.build()
    more.write_text("format: 1\noperators: {add: {rules: [{id: small, require: src0.size < 9}]}}\n")
    library.build()
    assert "OPMATRIX_RULE_SMALL" in (library.folder / "build/tinyops_support_include/support.h").read_text()
