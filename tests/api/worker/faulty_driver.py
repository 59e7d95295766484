"""A server whose driver misbehaves on request."""

import os

import psutil

from benchmarks.serving.servers import opmatrix_server
from tests.api.samples import addition

# A run of `sin` hangs, `exp` crashes, and `log` finds the memory full. `neg` of two values, and the load of a model
# whose input is `slow`, add a mark to the file `begun` and then last while the file `hold` exists.
_SITE_CUSTOMIZATION = """
import os, pathlib, sys, time
if "opmatrix.api.worker" in sys.orig_argv:
    from opmatrix.runtime.engine import Engine
    from opmatrix.runtime.errors import DeviceMemoryError
    folder, run, load = pathlib.Path(__file__).parent, Engine.run, Engine.load_model
    def last():
        with (folder / "begun").open("a") as begun:
            begun.write("x")
        while (folder / "hold").exists():
            time.sleep(0.01)
    def faulty_run(self, call, *arguments):
        if call.op == "sin":
            time.sleep(1000)
        if call.op == "exp":
            time.sleep(0.5)
            os._exit(1)
        if call.op == "log":
            raise DeviceMemoryError("the device's memory is full")
        if call.op == "neg" and call.inputs["src"].size == 2 and not arguments[2:] == (True,):
            last()
        return run(self, call, *arguments)
    def slow_load(self, model, *arguments):
        if "slow" in model.description.inputs:
            last()
        return load(self, model, *arguments)
    Engine.run, Engine.load_model = faulty_run, slow_load
"""


def faulty_server(folder, *flags):
    (folder / "sitecustomize.py").write_text(_SITE_CUSTOMIZATION)
    return opmatrix_server(*flags, env={"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])})


def unary(op):
    return {"op": op, "inputs": {"src": addition()["inputs"]["src0"]}}


def worker_of(client):
    return psutil.Process(client.get("/v1/device").json()["worker_pid"])
