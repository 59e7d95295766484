"""Follows docs/tutorial.md: saves its files, applies its diff, and compares what each command prints."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parent.parent / "docs" / "tutorial.md"


def apply_diff(path, diff):
    before, after = ("".join(line[1:] for line in diff.splitlines(True) if line[0] in marks) for marks in (" ", " +"))
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_the_tutorial_does_what_it_says(tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("GITHUB_ACTIONS", None)
    said, printed = [], []
    for name, language, block in re.findall(r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if language == "diff":
            apply_diff(tmp_path / name, block)
        elif language != "console":
            (tmp_path / name).write_text(block)
        for command, output in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
            done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
            said.append((command, output, int(" validate " in command or "claimed but" in output)))
            printed.append((command, done.stdout + done.stderr, done.returncode))
    assert len(said) == 11
    assert printed == said
