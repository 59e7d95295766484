"""python -m benchmarks.first_use [MODEL...]

What the first use costs on a server with empty caches, and how long small runs take meanwhile: an int8 convolution,
then each model's load, its new shapes, and the wait for its fastest plan. A model's first open size is taken for a
batch, and its others for a length. Times are a client's, over HTTP.
"""

import sys
import threading
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

import numpy as np

import opmatrix
from benchmarks.serving.servers import opmatrix_server
from opmatrix.formats.arrays import NUMPY_TYPES, Array

# The goals, in seconds.
CONVOLUTION, LOAD, NEW_SHAPE, OTHER_RUNS = 2.0, 5.0, 0.05, 0.05
_SIZES = [(1 + turn % 4, 5 + 7 * turn) for turn in range(1, 17)]


def timed(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started


@contextmanager
def other_runs(url: str) -> Iterator[list[float]]:
    """The times of another client's additions, of ever new values."""
    times, done = list[float](), threading.Event()

    def add() -> None:
        with opmatrix.Client(url) as client:
            client.run("add", src0=[0.5], src1=[0.5])
            for turn in count():
                term = np.full(1, turn, np.float32)
                times.append(timed(lambda: client.run("add", src0=term, src1=term)))  # noqa: B023
                if done.wait(0.005):
                    return

    (thread := threading.Thread(target=add)).start()
    while not times and thread.is_alive():
        sleep(0.01)
    try:
        yield times
    finally:
        done.set()
        thread.join()


def convolve(client: opmatrix.Client, size: int) -> None:
    def quantized(*shape: int) -> dict[str, Any]:
        return {"data": np.random.default_rng(size).integers(-128, 128, shape, np.int8), "scale": 0.02}

    tensors = {"src": quantized(1, size, size, 64), "weights": quantized(64, 3, 3, 64)}
    client.run("conv2d", tensors, outputs={"dst": {"scale": 2.0, "zero_point": 0}})


def inputs_for(model: opmatrix.Model, batch: int, length: int) -> dict[str, Array]:
    """A cache has `length` entries too, so a mask over both has twice as many."""

    def size(axis: int, stated: object) -> int:
        return stated if isinstance(stated, int) else batch if axis == 0 else length * (1 + ("total" in str(stated)))

    shapes = {name: [size(*each) for each in enumerate(tensor.shape)] for name, tensor in model.inputs.items()}
    return {name: np.ones(shapes[name], NUMPY_TYPES[tensor.dtype]) for name, tensor in model.inputs.items()}


def main() -> int:
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    paths, met = parser.parse_args().models, list[bool]()
    print("| What | ms | Goal | Programs built | Slowest other run, ms |\n|---|--:|--:|--:|--:|")
    with (
        TemporaryDirectory() as folder,
        opmatrix_server("--no-access-log", env={"OPMATRIX_CACHE_DIR": folder, "CUDA_CACHE_PATH": folder}) as server,
        server.client() as plain,
        opmatrix.Client(server.url) as client,
    ):

        def measure(what: str, goal: float | None, work: Callable[[], float]) -> None:
            with other_runs(server.url) as others:
                before, seconds = plain.get("/v1/device").json()["programs_built"], work()
            built = plain.get("/v1/device").json()["programs_built"] - before
            met.append(seconds <= (goal or seconds) and max(others) <= OTHER_RUNS)
            cells = [
                what,
                f"{seconds * 1e3:,.0f}",
                f"{goal * 1e3:,.0f}" if goal else "",
                built,
                f"{max(others) * 1e3:.0f}",
            ]
            print("|", " | ".join(map(str, cells)), "|", flush=True)

        def use(path: Path) -> None:
            loaded: list[opmatrix.Model] = []
            measure(f"{path.stem}: load", LOAD, lambda: timed(lambda: loaded.append(client.load(path))))
            with loaded[0] as model:
                drawn = [inputs_for(model, *each) for each in _SIZES]
                distinct = {tuple(array.shape for array in each.values()): each for each in drawn}.values()
                if len(distinct) > 1:
                    times: list[float] = []

                    def new_shapes() -> float:
                        times.extend(timed(lambda: model.run(each)) for each in distinct)  # noqa: B023
                        return median(times)

                    measure(f"{path.stem}: a new shape, median", NEW_SHAPE, new_shapes)
                    print(f"| {path.stem}: the slowest of {len(times)} | {max(times) * 1e3:,.0f} | | | |")
                measure(f"{path.stem}: its fastest plan", None, lambda: timed(lambda: model.prepare(drawn[0])))

        measure("A first int8 convolution", CONVOLUTION, lambda: timed(lambda: convolve(client, 56)))
        measure("The same at another size", NEW_SHAPE, lambda: timed(lambda: convolve(client, 7)))
        for path in paths:
            use(path)
        print(f"\nOn {plain.get('/v1/device').json()['name']}. {sum(met)} of {len(met)} rows meet their goals.")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
