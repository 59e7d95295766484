"""What `import opmatrix` gives, and what it leaves alone."""

import inspect
import pickle
import re
import runpy
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import opmatrix
from opmatrix.cli.main import main
from tests.interface.conftest import KEY
from tests.interface.examples import write_examples

ROOT = Path(__file__).parents[2]


def python(source, folder):
    done = subprocess.run([sys.executable, "-c", source], cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_pages_examples_print_what_their_comments_say(keyed_server, tmp_path, monkeypatch, capsys):
    expected = write_examples(tmp_path, keyed_server.url)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPMATRIX_API_KEY", KEY)
    runpy.run_path("examples.py")
    assert capsys.readouterr().out.splitlines() == expected


def test_verdicts_load_neither_opencl_nor_the_server_and_change_nothing(tmp_path):
    write_examples(tmp_path, "")
    source = """
import os, sys, warnings
environment, filters = dict(os.environ), list(warnings.filters)
import opmatrix
assert opmatrix.validate({"op": "neg", "inputs": {"src": {"dtype": "F32", "shape": [1]}}})
assert "numpy" not in sys.modules and warnings.filters == filters
import numpy  # It has filters of its own.
filters = list(warnings.filters)
assert opmatrix.check("model.onnx") and opmatrix.check("model.tflite")
from opmatrix import *
assert (os.environ, warnings.filters) == (environment, filters)
assert not {"pyopencl", "fastapi", "starlette"} & set(sys.modules)
"""
    python(source, tmp_path)


def test_a_check_pauses_the_collector_and_leaves_it_as_it_was(tmp_path):
    write_examples(tmp_path, "")
    source = """
import contextlib, gc, opmatrix
opmatrix.check("model.onnx")
passes = []
gc.collect()
gc.callbacks.append(lambda phase, _: passes.append(phase))
assert opmatrix.check("model.onnx", "all").results and passes.count("start") <= 1
for is_enabled in (False, True):
    gc.enable() if is_enabled else gc.disable()
    with contextlib.suppress(opmatrix.ModelError):
        opmatrix.check(b"no model")
    assert gc.isenabled() is is_enabled
"""
    python(source, tmp_path)


def test_the_validate_command_reads_no_model_format_and_searches_for_no_garbage(tmp_path):
    (tmp_path / "neg.json").write_text('{"op": "neg", "inputs": {"src": {"dtype": "F32", "shape": [1]}}}')
    source = """
import gc, sys
from opmatrix.cli.main import main
before = gc.get_stats()
assert main(["validate", "neg.json"]) == 0 and gc.get_stats() == before
assert not {"numpy", "onnx", "tflite", "httpx"} & set(sys.modules)
"""
    python(source, tmp_path)


@pytest.mark.parametrize("step", [1, -1])
def test_check_is_both_the_function_and_the_subpackage_in_any_order(step, tmp_path):
    write_examples(tmp_path, "")
    lines = [
        "from opmatrix import check",
        "import opmatrix; report = opmatrix.check('model.tflite')",
        "import opmatrix.check.text as tables",
        "from opmatrix.check.report import ModelReport",
        "import opmatrix.check",
    ]
    last = "assert check is opmatrix.check and type(check('model.tflite')) is type(report) is ModelReport"
    python("\n".join([*lines[::step], last, "tables.reports_text"]), tmp_path)


def test_a_forked_process_gets_verdicts_and_an_error_where_a_run_would_hang(tmp_path):
    write_examples(tmp_path, "")
    source = """
import os, signal, opmatrix

def in_child(*works):
    if not os.fork():
        signal.alarm(60)
        for work in works:
            try:
                print(bool(work()), flush=True)
            except opmatrix.DeviceError as error:
                print("spawn" in str(error) and "refused", flush=True)
        os._exit(0)
    os.wait()

in_child(lambda: opmatrix.run("neg", src=1.0))
model = opmatrix.load("model.onnx")
in_child(lambda: opmatrix.run("neg", src=1.0), lambda: model.run([1, 2, 3, 4]), lambda: opmatrix.check("model.onnx"))
print(model.run([1, 2, 3, 4])["y"].sum())
"""
    assert python(source, tmp_path).split() == ["True", "refused", "refused", "True", "-14.0"]


@pytest.mark.parametrize("name", ["validate", "check", "run", "load"])
def test_a_client_has_the_same_signatures_and_a_process_pool_can_take_each_call(name):
    local, remote = getattr(opmatrix, name), getattr(opmatrix.Client("127.0.0.1:1"), name)
    assert inspect.signature(local) == inspect.signature(remote)
    assert [pickle.loads(pickle.dumps(each)).__name__ for each in (local, remote)] == [name, name]


def test_every_exported_name_exists_and_no_other():
    assert all(getattr(opmatrix, name) for name in opmatrix.__all__) and set(opmatrix.__all__) <= set(dir(opmatrix))
    assert not hasattr(opmatrix, "valdate")


def test_the_command_prints_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"opmatrix {opmatrix.__version__}\n"


def test_the_project_declares_exactly_what_it_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    source = "\n".join(path.read_text() for path in (ROOT / "app").rglob("*.py"))
    found = re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$)", source, re.M)
    modules = {"".join(each) for each in found} - {*sys.stdlib_module_names, "opmatrix"}
    owners = packages_distributions() | {"google": ["protobuf"]}  # Many distributions share that namespace.
    imported = {name.lower().replace("_", "-") for module in modules for name in owners.get(module, [module])}

    def names(requirements):
        return {re.match(r"[\w-]+", each)[0] for each in requirements}

    optional = names(each for extra in project["optional-dependencies"].values() for each in extra)
    chosen_by_name_in_uvicorn = {"httptools", "uvloop"}
    assert imported - optional | chosen_by_name_in_uvicorn == names(project["dependencies"])


def test_one_except_clause_catches_every_public_exception():
    errors = [getattr(opmatrix, name) for name in opmatrix.__all__ if name.endswith("Error")]
    assert len(errors) > 1 and all(issubclass(each, opmatrix.OpmatrixError) for each in errors)
