"""opmatrix as users install it: from a wheel, from its git URL, and by the Dockerfile's steps."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.serving.servers import free_port, running
from tests.interface.examples import write_examples

pytestmark = pytest.mark.packaging

CHECKOUT = Path(__file__).parents[2]
CONFIG = {
    "op": "conv2d",
    "inputs": {
        "src": {"dtype": "QASYMM8", "shape": [1, 1, 1, 2], "scale": 0.5, "zero_point": 10, "data": [12, 14]},
        "weights": {
            "dtype": "QSYMM8_PER_CHANNEL",
            "shape": [2, 1, 1, 2],
            "scale": [1, 2],
            "axis": 0,
            "data": [1, 2, 3, 4],
        },
    },
    "outputs": {"dst": {"scale": 1.0}},
}
EXPECTED = [5, 22]
# Under --strict an ignore that is not needed is an error, so each line with one must be refused.
TYPES = """
from typing import Any, assert_type

from numpy.typing import NDArray

import opmatrix
from opmatrix import check
from opmatrix.check.report import ModelReport

assert_type(opmatrix.__version__, str)
assert_type(check("model.onnx"), ModelReport)
assert_type(opmatrix.check(b"").supported, bool | None)
assert_type(opmatrix.validate({}), opmatrix.Verdict)
assert_type(opmatrix.run("neg", src=[1.0])["dst"], NDArray[Any])
assert_type(opmatrix.load("model.onnx").inputs["x"].shape, tuple[int, ...])
assert_type(opmatrix.Client("").load("model.onnx").run({"x": 1}), opmatrix.Outputs)
opmatrix.check(1)  # type: ignore[call-overload]
opmatrix.validate({}, targt="")  # type: ignore[call-arg]
opmatrix.lod  # type: ignore[attr-defined]
"""


@contextmanager
def serving(command, port, **options):
    with running(command, port, start_seconds=60, **options) as server, server.client() as client:
        yield client


def assert_serves(client):
    assert "Data types supported" in client.get("/operators/conv2d").text
    assert client.post("/v1/validate", json=CONFIG).json()["supported"] is True
    assert client.post("/v1/run", json=CONFIG).json()["outputs"]["dst"]["data"] == EXPECTED


def built_wheel(folder):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl")).as_uri()


def installed(folder, url):
    subprocess.run(["uv", "venv", "--quiet", "venv"], cwd=folder, check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "-p", "venv", f"opmatrix[cpu] @ {url}"], cwd=folder, check=True)
    return folder / "venv/bin/opmatrix"


def test_an_install_from_git_has_every_committed_file_and_runs(tmp_path):
    opmatrix = installed(tmp_path, f"git+{CHECKOUT.as_uri()}")
    (package,) = tmp_path.glob("venv/lib/*/site-packages/opmatrix")
    committed = subprocess.check_output(["git", "ls-tree", "-r", "--name-only", "HEAD:app"], cwd=CHECKOUT, text=True)
    assert "py.typed" in committed.split()
    assert [name for name in committed.splitlines() if not (package / name).is_file()] == []
    environment = {**os.environ, "PYTHONPATH": ""}
    answer = subprocess.check_output(
        [opmatrix, "run", "-", "--json"], input=json.dumps(CONFIG).encode(), env=environment
    )
    assert json.loads(answer)["outputs"]["dst"]["data"] == EXPECTED


def test_a_wheel_works_and_type_checks_beside_a_users_own_app(tmp_path):
    opmatrix, port = installed(tmp_path, built_wheel(tmp_path)), free_port()
    # An empty vendor folder makes this a machine with no OpenCL driver of its own.
    (tmp_path / "vendors").mkdir()
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text(TYPES)
    environment = {**os.environ, "OPENCL_VENDOR_PATH": str(tmp_path / "vendors"), "PYTHONPATH": str(tmp_path)}
    options, python = {"cwd": tmp_path, "env": environment}, tmp_path / "venv/bin/python"
    expected = write_examples(tmp_path, f"http://127.0.0.1:{port}")

    def answer(*command):
        stdin = json.dumps(CONFIG).encode()
        return json.loads(
            subprocess.run(
                [opmatrix, *command, "--json"], input=stdin, stdout=subprocess.PIPE, check=True, **options
            ).stdout
        )

    assert answer("validate", "-")["supported"] is True
    assert answer("run", "-")["outputs"]["dst"]["data"] == EXPECTED
    with serving([opmatrix, "serve", "--port", str(port)], port, **options) as client:
        assert_serves(client)
        assert "Intel" in client.get("/v1/device").text
        assert subprocess.check_output([python, "examples.py"], text=True, **options).splitlines() == expected
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "examples.py", "app"]
    subprocess.run(mypy, check=True, **options)


def replayed_dockerfile(root):
    """Runs the build steps with the image's own folders moved under `root`; gives the instructions that remain."""
    text = re.sub(r"(?<![\w.])(/opt/|/home/|/etc/OpenCL/)", rf"{root}\1", (CHECKOUT / "Dockerfile").read_text())
    image = {"ENV": {}}
    for instruction, arguments in re.findall(r"^([A-Z]+) (.*)$", text, re.MULTILINE):
        if instruction == "RUN":
            subprocess.run(arguments, shell=True, check=True)
        elif instruction == "COPY":
            *sources, destination = arguments.split()
            Path(destination).mkdir(parents=True, exist_ok=True)
            for source in (CHECKOUT / name for name in sources):
                shutil.copytree(source, destination, dirs_exist_ok=True) if source.is_dir() else shutil.copy(
                    source, destination
                )
        elif instruction == "ENV":
            image["ENV"].update(pair.split("=") for pair in arguments.split())
        else:
            image[instruction] = arguments
    return image


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("apt-get"), reason="the image's steps need root on Debian")
def test_the_dockerfiles_steps_give_a_healthy_server_on_pocl_that_needs_a_key():
    with tempfile.TemporaryDirectory() as root:
        Path(root).chmod(0o755)
        image, port = replayed_dockerfile(root), free_port()
        vendors = shutil.copy("/etc/OpenCL/vendors/pocl.icd", f"{root}/etc/OpenCL/vendors").removesuffix("/pocl.icd")
        user, group = map(int, image["USER"].split(":"))
        environment = {**image["ENV"], "OPMATRIX_PORT": str(port), "OPENCL_VENDOR_PATH": vendors}
        options = {"user": user, "group": group, "cwd": "/", "env": environment}
        command, health_check = json.loads(image["CMD"]), json.loads(image["HEALTHCHECK"].partition("CMD ")[2])
        assert user != 0

        refused = subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
        assert refused.returncode == 2 and "OPMATRIX_API_KEY" in refused.stderr
        assert subprocess.run(health_check, capture_output=True, **options).returncode != 0

        environment["OPMATRIX_API_KEY"] = key = os.urandom(16).hex()
        with serving(command, port, **options) as client:
            assert subprocess.run(health_check, **options).returncode == 0
            assert client.post("/v1/run", json=CONFIG).status_code == 401
            client.headers["Authorization"] = f"Bearer {key}"
            assert_serves(client)
            assert "Portable Computing Language" in client.get("/v1/device").text
