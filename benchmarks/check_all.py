"""Times `check --target all` beside one run of Vela on the same .tflite file, and as a model grows tenfold."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import numpy as np

import opmatrix
from benchmarks.model_loading import deep, model_file
from benchmarks.serving.servers import opmatrix_server
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileQuantization, FileTensor
from opmatrix.formats.reading import read_model
from opmatrix.formats.tflite_writer import write_tflite

LEAST_AS_PROCESS, LEAST_OVER_HTTP, MOST_RATIO = 2, 20, 12


def varied(content: bytes, turn: int) -> bytes:
    """The file with every scale moved a little, so that no node is one that was asked about before."""
    changed = bytearray(content)
    start = np.frombuffer(content, np.uint8).ctypes.data
    for tensor in read_model(content).graphs[0].tensors.values():
        if tensor.quantization and (scales := tensor.quantization.scales).size:
            # A bias has the product of two scales.
            factor = (1 + (turn + 1) / 4096) ** (2 if tensor.dtype == "int32" else 1)
            np.frombuffer(changed, np.float32, scales.size, scales.ctypes.data - start)[:] = scales * factor
    assert changed != content, "expected a quantized model"
    return bytes(changed)


def tflite_chain(count: int, width: int) -> bytes:
    """No two nodes have the same scales, so none is answered from memory."""

    def tensor(at: int) -> FileTensor:
        scales = np.array([0.05 + at * 1e-7], np.float32)
        return FileTensor(
            "int8", (1, 4, 4, width), quantization=FileQuantization(scales, np.zeros(1, np.int64), 0, False)
        )

    ops, attrs = ("ADD", "MUL", "SUB"), {"fused_activation_function": "NONE"}
    nodes = [FileNode("", ops[at % 3], "", 2, (f"v{at}",) * 2, (f"v{at + 1}",), attrs, None) for at in range(count)]
    tensors = {f"v{at}": tensor(at) for at in range(count + 1)}
    return write_tflite(FileModel("tflite", b"", [FileGraph("chain", nodes, tensors, ["v0"], [f"v{count}"])], {}))


def process_seconds(command: Sequence[str | Path], statuses: Sequence[int]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode in statuses and done.stdout, done.stderr.decode()
    return time.perf_counter() - started


def beside_vela(content: bytes, repeats: int) -> bool:
    vela = shutil.which("vela", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if not vela:
        sys.exit("vela is not installed; it comes with ethos-u-vela")
    theirs, ours, served = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        for turn in range(repeats):
            (path := Path(folder, "model.tflite")).write_bytes(varied(content, turn))
            ours.append(
                process_seconds([sys.executable, "-m", "opmatrix", "check", path, "--target", "all"], (0, 1, 3))
            )
            theirs.append(
                process_seconds([vela, path, "--accelerator-config", "ethos-u55-128", "--output-dir", folder], (0,))
            )
    with opmatrix_server() as server, server.client() as client:
        for turn in range(repeats, 5 * repeats):
            body, started = varied(content, turn), time.perf_counter()
            answer = client.post("/v1/models/check?target=all", content=body).raise_for_status()
            served.append(time.perf_counter() - started)
    count, base = sum(each["reads_file"] for each in answer.json()["results"]), median(theirs)
    print(f"Seconds on the clock. Vela answers for one target, and we for {count}. No file is asked about twice.\n")
    print("| Run | First | Median | Times faster |\n|---|--:|--:|--:|")
    for name, times in (("Vela, as a process", theirs), ("opmatrix, as a process", ours), ("Over HTTP", served)):
        print(f"| {name} | {times[0]:.3f} | {median(times):.3f} | {base / median(times):.1f} |")
    return base >= LEAST_AS_PROCESS * median(ours) and base >= LEAST_OVER_HTTP * median(served)


def is_linear(counts: Sequence[int]) -> bool:
    files: dict[str, Callable[[int, int], bytes]] = {
        "tflite": tflite_chain,
        "onnx": lambda count, width: model_file(deep, count, width),
    }
    passed = True
    print("\n| Format | Nodes | Processor seconds, all targets | Times the row above |\n|---|--:|--:|--:|")
    for name, file in files.items():
        opmatrix.check(file(30, 8), "all")
        before = 0.0
        for count in counts:
            content, started = file(count, 16), time.process_time()
            reports = opmatrix.check(content, "all")
            took = time.process_time() - started
            assert len(reports["default"].nodes) == count
            print(f"| {name} | {count:,} | {took:.2f} | {f'{took / before:.1f}' if before else ''} |", flush=True)
            passed, before = passed and (not before or took <= MOST_RATIO * before), took
            del reports
    return passed


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", help="a quantized .tflite file, such as DeepLab")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--nodes", type=int, nargs="*", default=[500, 5_000, 50_000], help="each ten times the last")
    arguments = parser.parse_args()
    is_faster = not arguments.model or beside_vela(arguments.model.read_bytes(), arguments.repeats)
    return 0 if (not arguments.nodes or is_linear(arguments.nodes)) and is_faster else 1


if __name__ == "__main__":
    sys.exit(main())
