"""The commands in a Python that, like Windows's, lacks Unix's modules and calls and does not default to UTF-8."""

import json
import os
import subprocess
import sys

from opmatrix.cli.main import COMMANDS
from tests.api.samples import addition, offset_model

LIKE_WINDOWS = """
import json, os, signal, socket, sys
for name in ("resource", "fcntl", "pwd", "grp", "termios", "uvloop"):
    sys.modules[name] = None
for module, names in (
    (os, "fork register_at_fork memfd_create sched_getaffinity sched_yield fchmod killpg setsid O_NONBLOCK"),
    (signal, "SIGKILL SIGHUP SIGPIPE SIGSTOP SIGALRM alarm pause"),
    (socket, "AF_UNIX send_fds recv_fds"),
):
    for name in names.split():
        vars(module).pop(name, None)

from opmatrix.cli.main import main

def status(line):
    try:
        return main(line.split())
    except SystemExit as ending:
        return ending.code

statuses = {line: status(line) for line in sys.argv[1:]}
print("\\n" + json.dumps(statuses))
"""


def test_all_but_serving_works_and_that_is_refused_in_one_line(tmp_path):
    (tmp_path / "add.json").write_text(json.dumps(addition()))
    (tmp_path / "model.onnx").write_bytes(offset_model())
    working = [
        *(f"{command} --help" for command in COMMANDS),
        "validate add.json",
        "check model.onnx --all",
        "diff acl-19.05 acl-21.02",
        "init my.yaml",
        "lint --matrix my.yaml",
        "docs site --matrix my.yaml",
        "generate cpp --matrix my.yaml -o support.hpp",
        "generate python --matrix my.yaml",
    ]
    legacy = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-c", LIKE_WINDOWS, *working, "serve"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | legacy, capture_output=True, encoding="cp1252")
    assert "Traceback" not in done.stderr, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == dict.fromkeys(working, 0) | {"serve": 2}
    assert done.stderr.splitlines()[-1].startswith("opmatrix serve: the server does not run on Windows")
