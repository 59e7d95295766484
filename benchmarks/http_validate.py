"""Times /v1/validate beside a FastAPI route that echoes, /v1/validate/batch, and the command. Needs wrk."""

import json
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

CONFIGS, BATCH, ROUNDS, SECONDS = 4000, 10_000, 3, 2
WRK_SCRIPT = """
local requests, at = {}, 0
function init()
  for body in io.lines(%s) do
    requests[#requests + 1] = wrk.format("POST", "/v1/validate", {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  at = at %% #requests + 1
  return requests[at]
end
"""


def config(index: int) -> dict[str, Any]:
    """Each is distinct: convolutions and additions in turn."""
    height, channels = 8 + index // 100, 1 + index % 100
    src = {"dtype": "F32", "shape": [1, height, 56, channels]}
    if index % 2:
        return {"op": "add", "inputs": {"src0": src, "src1": {"dtype": "F32", "shape": [channels]}}}
    weights, bias = {"dtype": "F32", "shape": [64, 3, 3, channels]}, {"dtype": "F32", "shape": [64]}
    attrs = {"stride": [1, 1], "padding": [1, 1, 1, 1]}
    return {"op": "conv2d", "inputs": {"src": src, "weights": weights, "bias": bias}, "attrs": attrs}


def processor_seconds(server: Server) -> float:
    times = psutil.Process(server.process.pid).cpu_times()
    return times.user + times.system


def rates(server: Server, script: Path) -> tuple[float, float]:
    """Requests a second, by the clock and by the server's processor time."""
    before = processor_seconds(server)
    command = ["wrk", "-t1", "-c32", f"-d{SECONDS}s", "-s", str(script), server.url]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in report, report
    count, rate = re.findall(r"(\d+) requests in.*Requests/sec: *([\d.]+)", report, re.DOTALL)[0]
    return float(rate), int(count) / (processor_seconds(server) - before)


def compare(label: str, ours: Server, theirs: Server, script: Path) -> None:
    rounds = [(*rates(ours, script), *rates(theirs, script)) for _ in range(ROUNDS)]
    our, our_cpu, their, their_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"| {label} | {our:,.0f} | {their:,.0f} | {our / their:.2f} | {our_cpu / their_cpu:.2f} |", flush=True)


def batch_row(server: Server, refused: int, suggestions: bool) -> str:
    configs, taken = [config(index) for index in range(BATCH)], []
    for each in configs[:refused]:
        each["outputs"] = {"dst": {"dtype": "U8"}}
    body = json.dumps({"configs": configs, "suggestions": suggestions})
    with server.client() as client:
        results = client.post("/v1/validate/batch", content=body).json()["results"]
        assert [each["supported"] for each in results] == [index >= refused for index in range(BATCH)]
        before = processor_seconds(server)
        for _ in range(25):
            began = time.perf_counter()
            client.post("/v1/validate/batch", content=body).raise_for_status()
            taken.append(time.perf_counter() - began)
    by_clock, by_processor = BATCH / statistics.median(taken), BATCH * len(taken) / (processor_seconds(server) - before)
    work = f"/v1/validate/batch, {refused / BATCH:.0%} refused{'' if suggestions else ', no suggestions'}"
    return f"| {work} | {by_clock:,.0f} configs a second ({by_processor:,.0f} by processor time) |"


def command_seconds() -> float:
    command, body, taken = [sys.executable, "-m", "opmatrix", "validate", "-"], json.dumps(config(0)).encode(), []
    for _ in range(11):
        began = time.perf_counter()
        subprocess.run(command, input=body, cwd=ROOT, check=True, capture_output=True)
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bodies, script = Path(folder, "bodies"), Path(folder, "script.lua")
        bodies.write_text("\n".join(json.dumps(config(index)) for index in range(CONFIGS)))
        script.write_text(WRK_SCRIPT % json.dumps(str(bodies)))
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
