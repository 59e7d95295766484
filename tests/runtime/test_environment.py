"""opmatrix is a guest in its user's process."""

import subprocess
import sys

# NumPy and Ray set warning filters of their own.
GUEST = """
import importlib, os, pkgutil, sys, warnings
import numpy
sys.modules["ray"] = None

def state():
    return {*os.environ.items(), *warnings.filters}

before = state()
import opmatrix
for module in pkgutil.walk_packages(opmatrix.__path__, "opmatrix."):
    if not module.name.endswith("__main__"):
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            assert error.name.startswith("ray")
assert state() == before, state() ^ before

from opmatrix.runtime.engine import Engine
with warnings.catch_warnings(action="error"):
    assert Engine(cache_dir=os.getcwd()).stats().programs_built
assert state() == before, state() ^ before
"""


def test_importing_and_opening_a_device_change_no_variable_and_no_warning_filter(tmp_path):
    done = subprocess.run([sys.executable, "-c", GUEST], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
