"""Sends runs and models that never repeat from many clients. Checks every answer, and that the server does not age."""

import argparse
import asyncio
import json
import re
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
import numpy as np
import psutil
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load, save

from benchmarks.serving.servers import Server, opmatrix_server

SAFETENSORS = {"content-type": "application/x-safetensors"}
PERIODS, SAMPLES_PER_PERIOD = 6, 20
# Caches fill in the first period. A figure is flat if the last period's is within this of the second's.
LATENCY_SHARE, MEMORY_SHARE, MEMORY_MIB = 0.25, 0.05, 16
# Small caches, so that even a short soak spends most of its time past their limits.
SERVER_FLAGS = ("--no-access-log", "--max-plans=512", "--max-models=128")
RUN, LOAD, MODEL_RUN, HOST, DEVICE = "Run, ms", "Load, ms", "Model run, ms", "Host, MiB", "Device, MiB"
# Unlike the others, this time does not hold the wait for a busy client.
IN_WORKER = "Run in the worker, us"

# An operator, its attributes, and NumPy's answer. Inputs are small whole numbers, so every answer is exact.
OPERATORS: list[tuple[str, dict[str, Any], Callable[..., Any]]] = [
    ("add", {}, np.add),
    ("mul", {}, np.multiply),
    ("max", {}, np.maximum),
    ("matmul", {"transpose1": True}, lambda left, right: left @ right.swapaxes(-1, -2)),
]


class Shapes:
    """Every shape within the bounds once, in a random order, so that all periods get alike sizes."""

    def __init__(self, *bounds: int) -> None:
        self._bounds, self._order = bounds, iter(np.random.default_rng(0).permutation(np.prod(bounds)))

    def take(self) -> tuple[int, ...]:
        """Raises StopIteration rather than repeat one."""
        return tuple(int(index) + 1 for index in np.unravel_index(next(self._order), self._bounds))


def model_file(rows: int, weights: Any) -> bytes:
    nodes = [helper.make_node("MatMul", ["x", "w"], ["product"]), helper.make_node("Relu", ["product"], ["y"])]
    x, y = (
        helper.make_tensor_value_info(side, TensorProto.FLOAT, [rows, size])
        for side, size in zip("xy", weights.shape, strict=True)
    )
    graph = helper.make_graph(nodes, "soak", [x], [y], [numpy_helper.from_array(weights, "w")])
    return bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]).SerializeToString())


class Soak:
    def __init__(self, server: Server, seconds: float) -> None:
        self._server, self._seconds = server, seconds
        self._small = [Shapes(3, 3, 3, 4, 40, 120) for _ in OPERATORS]
        self._large, self._models = Shapes(16, 20_000), Shapes(16, 128, 128)
        self.outcomes = Counter[str]()
        # By figure and period.
        self.samples: defaultdict[tuple[str, int], list[float]] = defaultdict(list)

    async def run(self, clients: int, kills: int) -> None:
        self._began = time.monotonic()
        await asyncio.gather(self._kill(kills), self._sample_memory(), *map(self._ask, range(clients)))

    def _period(self) -> int:
        return int((time.monotonic() - self._began) / self._seconds * PERIODS)

    def _connect(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(base_url=self._server.url, timeout=300, trust_env=False, verify=False)

    async def _ask(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        async with self._connect() as client:
            while self._period() < PERIODS:
                kind = rng.choice(["model", "json", "safetensors", "large"], p=[0.05, 0.3, 0.63, 0.02])
                try:
                    await (self._model(client, rng) if kind == "model" else self._operator(client, rng, kind))
                except httpx.TransportError as error:
                    self.outcomes[f"FAILED: no answer, {error!r}"] += 1

    async def _operator(self, client: httpx.AsyncClient, rng: np.random.Generator, kind: str) -> None:
        op, attrs, reference = OPERATORS[index := rng.integers(len(OPERATORS))]
        shape = (self._large if kind == "large" else self._small[index]).take()
        arrays = {name: rng.integers(-9, 9, shape).astype(np.float32) for name in ("src0", "src1")}
        config: dict[str, Any] = {"op": op, "attrs": attrs}
        # This one client process could not write and read large JSON as fast as the server.
        if kind == "json" and arrays["src0"].size < 2000:
            inputs = {name: {"dtype": "F32", "shape": shape, "data": each.tolist()} for name, each in arrays.items()}
            response = await self._post(client, RUN, "/v1/run", json.dumps(config | {"inputs": inputs}).encode())
        else:
            response = await self._post(
                client, RUN, "/v1/run", save(arrays, {"config": json.dumps(config)}), SAFETENSORS
            )
        self._check(response, "dst", reference(*arrays.values()))

    async def _model(self, client: httpx.AsyncClient, rng: np.random.Generator) -> None:
        """Half of the models are deleted, and the others evicted in time."""
        rows, depth, width = self._models.take()
        weights = rng.integers(-3, 4, (depth, width)).astype(np.float32)
        if (loaded := await self._post(client, LOAD, "/v1/models", model_file(rows, weights))) is None:
            return
        path = f"/v1/models/{loaded.json()['id']}"
        for _ in range(3):
            x = rng.integers(-9, 9, (rows, depth)).astype(np.float32)
            response = await self._post(client, MODEL_RUN, f"{path}/run", save({"x": x}), SAFETENSORS)
            self._check(response, "y", np.maximum(x @ weights, 0))
        if rng.integers(2):
            await client.delete(path)

    async def _post(
        self, client: httpx.AsyncClient, figure: str, path: str, body: bytes, headers: dict[str, str] | None = None
    ) -> httpx.Response | None:
        """None for an error, which is counted."""
        response = await client.post(path, content=body, headers=headers)
        if response.is_success:
            self.samples[figure, self._period()].append(response.elapsed.total_seconds() * 1e3)
            if figure == RUN:
                _, *working = re.findall(r"dur=([\d.]+)", response.headers["server-timing"])
                self.samples[IN_WORKER, self._period()].append(sum(map(float, working)) * 1e3)
            return response
        is_expected = response.status_code == 503 and self.outcomes["worker killed"]
        self.outcomes[f"{'' if is_expected else 'FAILED: '}{response.status_code} {response.text[:200]}"] += 1
        return None

    def _check(self, response: httpx.Response | None, name: str, expected: Any) -> None:
        if response is not None:
            is_json = response.headers["content-type"] == "application/json"
            values = response.json()["outputs"][name]["data"] if is_json else load(response.content)[name].ravel()
            self.outcomes["right numbers" if np.array_equal(values, expected.ravel()) else "FAILED: wrong numbers"] += 1

    async def _kill(self, kills: int) -> None:
        for _ in range(kills):
            await asyncio.sleep(self._seconds / (kills + 1))
            for process in psutil.Process(self._server.process.pid).children():
                with suppress(psutil.NoSuchProcess):
                    if "opmatrix.api.worker" in process.cmdline():
                        process.kill()
                        self.outcomes["worker killed"] += 1

    async def _sample_memory(self) -> None:
        root = psutil.Process(self._server.process.pid)
        async with self._connect() as client:
            while (period := self._period()) < PERIODS:
                device = await client.get("/v1/device")
                with suppress(psutil.Error):
                    if device.is_success:
                        memories = [each.memory_info() for each in (root, *root.children(recursive=True))]
                        self.samples[HOST, period].append(sum(each.rss for each in memories) / 2**20)
                        self.samples[DEVICE, period].append(device.json()["device_bytes"] / 2**20)
                await asyncio.sleep(self._seconds / PERIODS / SAMPLES_PER_PERIOD)


def report(soak: Soak) -> bool:
    print("| Outcome | Count |\n|---|--:|")
    for name, count in (+soak.outcomes).most_common():
        print(f"| {name} | {count:,} |")
    periods, passed = range(PERIODS), not any(name.startswith("FAILED") for name in soak.outcomes)
    print(
        f"\n| Median in period | {' | '.join(str(each + 1) for each in periods)} | Flat |\n|---|{'--:|' * PERIODS}---|"
    )
    for figure in (RUN, IN_WORKER, LOAD, MODEL_RUN, HOST, DEVICE):
        medians = [statistics.median(soak.samples[figure, period] or [float("nan")]) for period in periods]
        share, slack = (MEMORY_SHARE, MEMORY_MIB) if figure in (HOST, DEVICE) else (LATENCY_SHARE, 0)
        passed &= (flat := medians[-1] <= medians[1] * (1 + share) + slack)
        print(f"| {figure} | {' | '.join(f'{each:.1f}' for each in medians)} | {'yes' if flat else 'NO'} |")
    for name, figure in (("Runs", RUN), ("Models", LOAD)):
        print(f"| {name}, in all | {' | '.join(f'{len(soak.samples[figure, each]):,}' for each in periods)} | |")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--kills", type=int, default=0, help="of the device worker; a new one hides any ageing")
    parser.add_argument("--workers", default="1", help="HTTP processes")
    arguments = parser.parse_args()
    with opmatrix_server(*SERVER_FLAGS, "--workers", arguments.workers) as server:
        soak = Soak(server, arguments.seconds)
        asyncio.run(soak.run(arguments.clients, arguments.kills))
        print(server.log.read_text(), file=sys.stderr)
    return 0 if report(soak) else 1


if __name__ == "__main__":
    sys.exit(main())
