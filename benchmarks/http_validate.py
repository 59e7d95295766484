"""Times /v1/validate beside a FastAPI route that echoes, /v1/validate/batch, and the command. Needs wrk."""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.serving.servers import ROOT, Server, opmatrix_server, uvicorn_server

BATCH, ROUNDS, SECONDS = 10_000, 5, 2
# Every request has sizes of its own: wrk fills the two templates in turn from a counter.
WRK_SCRIPT = """
local templates, count = {%s, %s}, 0
function init(arguments) count = tonumber(arguments[1]) end
function request()
  count = count + 1
  local sizes = {HEIGHT = 8 + math.floor(count / 1000), CHANNELS = 1 + count %% 1000}
  local body = templates[1 + count %% 2]:gsub('"(%%u%%u%%u+)"', sizes)
  return wrk.format("POST", "/v1/validate", {["Content-Type"] = "application/json"}, body)
end
"""
# More than any round sends.
_firsts = itertools.count(0, 200_000)


def config(index: int, sizes: tuple[object, object] | None = None) -> dict[str, Any]:
    """Each is distinct: convolutions and additions in turn."""
    height, channels = sizes or (8 + index // 100, 1 + index % 100)
    src = {"dtype": "F32", "shape": [1, height, 56, channels]}
    if index % 2:
        return {"op": "add", "inputs": {"src0": src, "src1": {"dtype": "F32", "shape": [channels]}}}
    weights, bias = {"dtype": "F32", "shape": [64, 3, 3, channels]}, {"dtype": "F32", "shape": [64]}
    attrs = {"stride": [1, 1], "padding": [1, 1, 1, 1]}
    return {"op": "conv2d", "inputs": {"src": src, "weights": weights, "bias": bias}, "attrs": attrs}


def processor_seconds(server: Server) -> float:
    """With its side processes, which read the batches."""
    root = psutil.Process(server.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (root, *root.children()))


def rates(server: Server, script: Path) -> tuple[float, float]:
    """Requests a second, by the clock and by the server's processor time."""
    before = processor_seconds(server)
    command = ["wrk", "-t1", "-c32", f"-d{SECONDS}s", "-s", str(script), server.url, "--", str(next(_firsts))]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in report, report
    count, rate = re.findall(r"(\d+) requests in.*Requests/sec: *([\d.]+)", report, re.DOTALL)[0]
    return float(rate), int(count) / (processor_seconds(server) - before)


def compare(label: str, ours: Server, theirs: Server, script: Path) -> None:
    rounds = [(*rates(ours, script), *rates(theirs, script)) for _ in range(ROUNDS)]
    our, our_cpu, their, their_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"| {label} | {our:,.0f} | {their:,.0f} | {our / their:.2f} | {our_cpu / their_cpu:.2f} |", flush=True)


def batch_row(server: Server, refused: int, suggestions: bool) -> str:
    def body() -> str:
        first = next(_firsts) // 20
        configs = [config(first + index) for index in range(BATCH)]
        for each in configs[:refused]:
            each["outputs"] = {"dst": {"dtype": "U8"}}
        return json.dumps({"configs": configs, "suggestions": suggestions})

    taken = []
    with server.client() as client:
        results = client.post("/v1/validate/batch", content=body()).json()["results"]
        assert [each["supported"] for each in results] == [index >= refused for index in range(BATCH)]
        before = processor_seconds(server)
        for _ in range(15):
            content, began = body(), time.perf_counter()
            client.post("/v1/validate/batch", content=content).raise_for_status()
            taken.append(time.perf_counter() - began)
    by_clock, by_processor = BATCH / statistics.median(taken), BATCH * len(taken) / (processor_seconds(server) - before)
    work = f"/v1/validate/batch, {refused / BATCH:.0%} refused{'' if suggestions else ', no suggestions'}"
    return f"| {work} | {by_clock:,.0f} configs a second ({by_processor:,.0f} by processor time) |"


def command_seconds() -> float:
    """With the bytecode that an installed package has, and that a checkout may lack. The first run writes it."""
    command, body, taken = [sys.executable, "-m", "opmatrix", "validate", "-"], json.dumps(config(0)).encode(), []
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(12):
            began = time.perf_counter()
            subprocess.run(command, input=body, cwd=ROOT, env=environment, check=True, capture_output=True)
            taken.append(time.perf_counter() - began)
    return statistics.median(taken[1:])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.lua")
        templates = (json.dumps(json.dumps(config(index, ("HEIGHT", "CHANNELS")))) for index in range(2))
        script.write_text(WRK_SCRIPT % tuple(templates))
        print("| /v1/validate, with metrics | opmatrix, a second | FastAPI echo | Ratio | Ratio by processor time |")
        print("|---|--:|--:|--:|--:|")
        with opmatrix_server() as ours, uvicorn_server("echo_with_metrics") as theirs:
            compare("Access logs on", ours, theirs, script)
        with opmatrix_server("--no-access-log") as ours:
            with uvicorn_server("echo_with_metrics", "--no-access-log") as theirs:
                compare("Access logs off", ours, theirs, script)
            batches = [batch_row(ours, *each) for each in ((0, True), (BATCH // 4, True), (BATCH // 4, False))]
    print("\n| Work | Measured |\n|---|--:|")
    print("\n".join(batches))
    print(f"| `opmatrix validate`, whole process | {command_seconds():.3f} s |")


if __name__ == "__main__":
    main()
