"""Sends mixed runs from many clients while the device worker is killed, and checks every answer and the memory."""

import argparse
import asyncio
import json
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
import numpy as np
import psutil
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load, save

from benchmarks.serving.servers import Server, opmatrix_server

SAFETENSORS = {"content-type": "application/x-safetensors"}
WEIGHTS = (np.arange(64 * 16).reshape(64, 16) % 7 - 3).astype(np.float32)
# Memory is flat if its last third is within this of its middle third.
GROWTH_SHARE, GROWTH_BYTES = 0.1, 32 << 20

# An operator, its attributes, and NumPy's answer. Inputs are small whole numbers, so every answer is exact.
OPERATORS: list[tuple[str, dict[str, Any], Callable[..., Any]]] = [
    ("add", {}, np.add),
    ("mul", {}, np.multiply),
    ("max", {}, np.maximum),
    ("matmul", {"transpose1": True}, lambda left, right: left @ right.T),
]


def model_file() -> bytes:
    nodes = [helper.make_node("MatMul", ["x", "w"], ["product"]), helper.make_node("Relu", ["product"], ["y"])]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [4, size]) for name, size in (("x", 64), ("y", 16)))
    graph = helper.make_graph(nodes, "soak", [x], [y], [numpy_helper.from_array(WEIGHTS, "w")])
    return bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]).SerializeToString())


@dataclass
class Soak:
    server: Server
    model_id: str
    seconds: float
    outcomes: Counter[str] = field(default_factory=Counter)
    memory: list[tuple[int, int]] = field(default_factory=list)

    async def run(self, clients: int, kills: int) -> None:
        stop_at = time.monotonic() + self.seconds
        await asyncio.gather(self._kill(kills), self._sample(stop_at), *(self._ask(n, stop_at) for n in range(clients)))

    def _connect(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(base_url=self.server.url, timeout=300, trust_env=False, verify=False)

    async def _ask(self, seed: int, stop_at: float) -> None:
        rng = np.random.default_rng(seed)
        async with self._connect() as client:
            while time.monotonic() < stop_at:
                try:
                    response, name, expected = await self._request(client, rng)
                    self.outcomes[outcome(response, name, expected)] += 1
                except httpx.TransportError as error:
                    self.outcomes[f"FAILED: no answer, {error!r}"] += 1

    async def _request(self, client: httpx.AsyncClient, rng: np.random.Generator) -> tuple[httpx.Response, str, Any]:
        kind = rng.choice(["model", "json", "safetensors", "large"], p=[0.25, 0.35, 0.38, 0.02])
        if kind == "model":
            x = rng.integers(-9, 9, (4, 64)).astype(np.float32)
            path = f"/v1/models/{self.model_id}/run"
            return await client.post(path, content=save({"x": x}), headers=SAFETENSORS), "y", np.maximum(x @ WEIGHTS, 0)
        op, attrs, reference = OPERATORS[rng.integers(len(OPERATORS))]
        shape = (int(rng.integers(1, 17)), int(rng.integers(1, 20000 if kind == "large" else 40)))
        arrays = {name: rng.integers(-9, 9, shape).astype(np.float32) for name in ("src0", "src1")}
        config: dict[str, Any] = {"op": op, "attrs": attrs}
        if kind == "json":
            inputs = {name: {"dtype": "F32", "shape": shape, "data": each.tolist()} for name, each in arrays.items()}
            response = await client.post("/v1/run", json=config | {"inputs": inputs})
        else:
            body = save(arrays, {"config": json.dumps(config)})
            response = await client.post("/v1/run", content=body, headers=SAFETENSORS)
        return response, "dst", reference(*arrays.values())

    async def _kill(self, kills: int) -> None:
        for _ in range(kills):
            await asyncio.sleep(self.seconds / (kills + 1) * random.uniform(0.9, 1.0))
            for process in psutil.Process(self.server.process.pid).children():
                with suppress(psutil.NoSuchProcess):
                    if "opmatrix.runtime.worker" in process.cmdline():
                        process.kill()
                        self.outcomes["worker killed"] += 1

    async def _sample(self, stop_at: float) -> None:
        root = psutil.Process(self.server.process.pid)
        async with self._connect() as client:
            while time.monotonic() < stop_at:
                await asyncio.sleep(self.seconds / 200)
                device = await client.get("/v1/device")
                with suppress(psutil.Error):
                    if device.is_success:
                        host = sum(process.memory_info().rss for process in (root, *root.children(recursive=True)))
                        self.memory.append((host, device.json()["device_bytes"]))


def outcome(response: httpx.Response, name: str, expected: Any) -> str:
    media_type = response.headers["content-type"]
    if media_type == "application/problem+json" and response.status_code in (429, 503):
        return f"{response.status_code}: {response.json()['detail']}"
    if not response.is_success:
        return f"FAILED: {response.status_code} {response.text[:200]}"
    is_json = media_type == "application/json"
    values = response.json()["outputs"][name]["data"] if is_json else load(response.content)[name].ravel()
    return "right numbers" if np.array_equal(values, expected.ravel()) else "FAILED: wrong numbers"


def report(soak: Soak) -> bool:
    print("| Outcome | Count |\n|---|--:|")
    for name, count in soak.outcomes.most_common():
        print(f"| {name} | {count:,} |")
    print("\n| Median memory, MiB | First third | Middle | Last | Flat |\n|---|--:|--:|--:|---|")
    passed = not any(name.startswith("FAILED") for name in soak.outcomes)
    for name, samples in zip(("Host", "Device"), zip(*soak.memory, strict=True), strict=True):
        first, middle, last = (statistics.median(third.tolist()) for third in np.array_split(samples, 3))
        passed &= (flat := last <= middle * (1 + GROWTH_SHARE) + GROWTH_BYTES)
        print(
            f"| {name} | {first / 2**20:.1f} | {middle / 2**20:.1f} | {last / 2**20:.1f} | {'yes' if flat else 'NO'} |"
        )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--workers", default="1", help="HTTP processes")
    arguments = parser.parse_args()
    with opmatrix_server("--no-access-log", "--workers", arguments.workers) as server, server.client() as client:
        model_id = client.post("/v1/models", content=model_file()).raise_for_status().json()["id"]
        soak = Soak(server, model_id, arguments.seconds)
        asyncio.run(soak.run(arguments.clients, arguments.kills))
    return 0 if report(soak) else 1


if __name__ == "__main__":
    sys.exit(main())
