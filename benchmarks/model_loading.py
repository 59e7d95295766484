"""Times loading, from an ONNX file's bytes to a model on the device, as the nodes grow tenfold."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from statistics import median
from time import process_time

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from opmatrix.compiler.pipeline import compile_model
from opmatrix.runtime.engine import Engine
from opmatrix.validation.validator import builtin_validator

MOST_RATIO = 12
Network = Callable[[int], Iterator[NodeProto]]


def deep(nodes: int) -> Iterator[NodeProto]:
    """Each node reads the one before, and every other one a constant of its own."""
    for at in range(nodes):
        inputs = [f"v{at}", f"w{at}"] if at % 2 else [f"v{at}"]
        yield helper.make_node("Add" if at % 2 else "Abs", inputs, [f"v{at + 1}"])


def wide(nodes: int) -> Iterator[NodeProto]:
    """Half of the nodes read the input, and all their values are alive until the others add them up."""
    half = nodes // 2
    for at in range(half):
        yield helper.make_node("Mul", ["v0", f"w{at}"], [f"branch{at}"])
    for at in range(half):
        yield helper.make_node("Add", [f"v{at and half + at}", f"branch{at}"], [f"v{half + at + 1}"])


def model_file(network: Network, count: int, width: int) -> bytes:
    nodes, rng = list(network(count)), np.random.default_rng(width)
    names = [name for node in nodes for name in node.input if name.startswith("w")]
    weights = [numpy_helper.from_array(rng.random(width, np.float32), name) for name in names]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [2, width]) for name in ("v0", nodes[-1].output[0]))
    graph = helper.make_graph(nodes, "loading", [x], [y], weights)
    return bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]).SerializeToString())


def seconds(engine: Engine, content: bytes) -> tuple[float, float]:
    """Processor time for reading the file into a graph, and for putting that on the device."""
    started = process_time()
    graph = compile_model(content, builtin_validator())
    read = process_time()
    loaded = engine.load(graph)
    done = process_time()
    loaded.release()
    return read - started, done - read


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[500, 5_000, 50_000], help="each ten times the last")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    engine, passed = Engine(), True
    print(f"Median processor time in seconds, on {engine.info.name}, with programs built. No model is loaded twice.\n")
    print("| Model | Nodes | Reading | To the device | In all | Times the row above |\n|---|--:|--:|--:|--:|--:|")
    for network in (deep, wide):
        seconds(engine, model_file(network, 100, 16))
        before = 0.0
        for count in arguments.nodes:
            times = [seconds(engine, model_file(network, count, 17 + turn)) for turn in range(arguments.repeats)]
            reading, placing, total = map(median, (*zip(*times, strict=True), map(sum, times)))
            ratio = f"{total / before:.1f}" if before else ""
            print(f"| {network.__name__} | {count:,} | {reading:.2f} | {placing:.2f} | {total:.2f} | {ratio} |")
            passed, before = passed and (not before or total <= MOST_RATIO * before), total
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
