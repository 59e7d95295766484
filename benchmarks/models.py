"""Wall latency of whole models at batch 1, from arrays on the host to arrays on the host, beside other runtimes.

python -m benchmarks.models FOLDER [NAME...]
"""

import os
import statistics
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.warm_up import tune_afresh, warm_up
from opmatrix.check.report import UnsupportedModelError
from opmatrix.compiler.pipeline import compile_model
from opmatrix.compiler.steps import Graph
from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.reading import parse_shapes
from opmatrix.reference.numbers import meaning
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.loaded import LoadedGraph
from opmatrix.validation.validator import builtin_validator
from opmatrix.verify.graph_proof import wrong_steps

Arrays = Mapping[str, Array]
Run = Callable[[], Arrays]
CORES = len(os.sched_getaffinity(0))
THREADS = sorted({1, min(4, CORES), CORES})
COMPILED = ("compiled", "compiled and fused")


class Case(NamedTuple):
    """`computed` has every value of the graph as the device gave it."""

    path: Path
    graph: Graph
    inputs: Arrays
    computed: Arrays


class Peer(NamedTuple):
    """Each setting makes a run; the fastest that works counts. `gives_real` tells real outputs from stored ones."""

    settings: dict[str, Callable[[Case], Run]]
    gives_real: bool


def median_seconds(run: Callable[[], object], budget: float) -> float:
    def sample(seconds: float) -> list[float]:
        times: list[float] = []
        while not times or time.perf_counter() < started + seconds:
            before = time.perf_counter()
            run()
            times.append(time.perf_counter() - before)
        return times

    started = time.perf_counter()
    sample(budget / 4)
    return statistics.median(sample(budget))


def load_graph(path: Path, shapes: list[str]) -> Graph:
    try:
        graph = compile_model(path.read_bytes(), builtin_validator())
    except ModelError:
        graph = compile_model(path.read_bytes(), builtin_validator(), shapes=parse_shapes(shapes))
    return graph.giving(graph.outputs)


def random_inputs(graph: Graph) -> dict[str, Array]:
    rng, inputs = np.random.default_rng(0), {}
    for name, tensor in graph.inputs.items():
        dtype = NUMPY_TYPES[tensor.dtype]
        limits = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-2, 2)
        drawn = rng.uniform(*limits, tensor.shape)
        inputs[name] = drawn > 0 if dtype.kind == "b" else drawn.astype(dtype)
    return inputs


def check_steps(graph: Graph, computed: Arrays) -> None:
    """Every step's result is held against the NumPy reference, on the inputs that the device gave it."""
    if mismatch := next(wrong_steps(graph, computed), None):
        raise ValueError(mismatch)


def onnxruntime_run(threads: int, case: Case) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    session = onnxruntime.InferenceSession(case.path.read_bytes(), options, providers=["CPUExecutionProvider"])
    names = list(case.graph.outputs)
    return lambda: dict(zip(names, session.run(names, case.inputs), strict=True))


def litert_run(threads: int, case: Case) -> Run:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=case.path.read_bytes(), num_threads=threads)
    interpreter.allocate_tensors()
    inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()

    def run() -> Arrays:
        for each in inputs:
            interpreter.set_tensor(each["index"], case.inputs[each["name"]])
        interpreter.invoke()
        return {each["name"]: interpreter.get_tensor(each["index"]) for each in outputs}

    return run


def torch_run(setting: str, case: Case) -> Run:
    import torch

    from benchmarks.cuda_graphs import from_host_to_host
    from benchmarks.torch_network import Network

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.benchmark = True
    network: Any = Network(case.graph, device, fused="fused" in setting)
    network.check(case.computed)
    if "compiled" in setting:
        tune_afresh()
        network = network.compiled({name: torch.from_numpy(array).to(device) for name, array in case.inputs.items()})

    return partial(from_host_to_host(network, case.inputs), case.inputs)


def deviation(case: Case, outputs: Arrays, gives_real: bool) -> float:
    """How far a peer's outputs are from ours, as a share of the largest, or of the class labels."""
    shares = []
    for name, tensor in case.graph.outputs.items():
        ours = meaning(tensor, case.computed[name])
        theirs = (outputs[name] if gives_real else meaning(tensor, outputs[name])).reshape(ours.shape)
        is_label = tensor.dtype in ("S32", "S64")
        shares.append(np.mean(ours != theirs) if is_label else np.abs(ours - theirs).max() / max(np.abs(ours).max(), 1))
    return float(np.max(shares))


def measure_peer(peer: Peer, case: Case, budget: float) -> tuple[float | None, str]:
    """The best time, and its cell in the table."""
    timed, problem = [], ""
    for setting, make in peer.settings.items():
        try:
            run = make(case)
            if not np.isfinite(apart := deviation(case, run(), peer.gives_real)):
                raise ValueError("its output is not finite")
            timed.append((median_seconds(run, budget), f"{setting}, {apart:.1%} apart"))
            del run  # Its threads would spin beside the next.
        except Exception as error:
            problem = f"{type(error).__name__}: {' '.join(str(error).split())[:70]}"
            print(f"{case.path.name}, {setting}: {problem}", file=sys.stderr)
    if not timed:
        return None, f"failed ({problem})"
    seconds, setting = min(timed)
    return seconds, f"{seconds * 1e6:,.0f} ({setting})"


def computed_case(path: Path, graph: Graph, loaded: LoadedGraph) -> Case:
    inputs = random_inputs(graph)
    return Case(path, graph, inputs, loaded.run(inputs, list(graph.tensors())).outputs | loaded.run(inputs).outputs)


def compile_for(path: Path, shapes: list[str], setting: str) -> None:
    graph = load_graph(path, shapes)
    torch_run(setting, computed_case(path, graph, Engine().load(graph)))


def row(engine: Engine, path: Path, arguments: Namespace) -> str:
    graph = load_graph(path, arguments.shape)
    loaded = engine.load(graph)
    try:
        case = computed_case(path, graph, loaded)
        check_steps(graph, case.computed)
        ours = median_seconds(lambda: loaded.run(case.inputs), arguments.seconds)
        launches = loaded.resident.launch_count
    finally:
        loaded.release()
    on_cpu = onnxruntime_run if path.suffix == ".onnx" else litert_run
    settings = ["eager", "fused", *COMPILED] if engine.info.kind == "gpu" else ["eager"]
    peers = [
        Peer({f"{count} thread{'s' * (count > 1)}": partial(on_cpu, count) for count in THREADS}, gives_real=False),
        Peer({setting: partial(torch_run, setting) for setting in settings}, gives_real=True),
    ]
    times, cells = zip(*(measure_peer(peer, case, arguments.seconds) for peer in peers), strict=True)
    best = min(filter(None, times), default=0)
    ratio = f"{best / ours:.2f}x{'' if all(times) else ' (one peer)'}" if best else ""
    steps = sum(step.call.op != "reshape" for step in graph.steps)
    return f"{steps} | {launches} | {ours * 1e6:,.0f} | {' | '.join(cells)} | {ratio}"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of .tflite and .onnx files")
    parser.add_argument("names", nargs="*", help="only the files with one of these in their name")
    parser.add_argument("--shape", action="append", help="for a model with symbolic dimensions")
    parser.add_argument("--seconds", type=float, default=0.2, help="how long each contender is timed")
    arguments = parser.parse_args()
    arguments.shape = arguments.shape or ["input=1,3,320,320"]
    files = (path for path in sorted(arguments.folder.iterdir()) if path.suffix in (".tflite", ".onnx"))
    paths = [path for path in files if any(name in path.name for name in arguments.names or [""])]
    engine = Engine()
    if engine.info.kind == "gpu":
        largest_first = sorted(paths, key=lambda path: -path.stat().st_size)
        warm_up(compile_for, [(path, arguments.shape, setting) for path in largest_first for setting in COMPILED])
    print(f"Median wall time in us, on {engine.info.name} and {CORES} CPU cores.\n")
    print(
        "| Model | Steps | Launches | opmatrix | onnxruntime or LiteRT, CPU | PyTorch F16 | Fastest peer / opmatrix |"
    )
    print("|---|---|---|---|---|---|---|")
    for path in paths:
        try:
            cells = row(engine, path, arguments)
        except (ModelError, UnsupportedModelError, ValueError) as error:
            cells = f"| | not run: {str(error)[:160]} | | |"
        print(f"| {path.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
