"""python -m benchmarks.fix ADAPTER [--seed N] [--count N] [--op NAME] [--verbose]

Draws files of one node until `count` are refused, both by `check` and by the installed runtime that ADAPTER names:
litert, litert:xnnpack, litert:gpu, vela:ethos-u55, onnxruntime, onnxruntime:webgpu and so on. It fixes each, and asks
the runtime again. It fails if a file that was fixed without `allow` is invalid, or gives other values on the CPU.

Only nodes whose types the target has at all count: it takes a reshape, or a negation, of each of them.
"""

import sys
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import opmatrix
from benchmarks.fix_values import NO_ORIGINAL, fault_of, value_operands
from opmatrix.formats.graph import FileModel
from opmatrix.formats.reading import read_model
from opmatrix.probe.adapters import shipped
from opmatrix.probe.adapters.serving import CrashError, Isolated
from opmatrix.validation.validator import builtin_validator

# Its title, its content, and the inputs whose values matter.
File = tuple[str, bytes, dict[str, Any]]
Takes = Callable[[bytes, dict[str, Any]], bool | None]

_FLOATS_ON_A_GPU = 0.6


def tflite_runtime(adapter: str, seed: int) -> tuple[Iterator[File], Takes]:
    from benchmarks.tflite_agreement import files
    from benchmarks.tflite_agreement.__main__ import real_runtime

    runtime = real_runtime(adapter)[1]

    def takes(content: bytes, feeds: dict[str, Any]) -> bool:
        taken = runtime(files.File("", content, feeds))[0]
        return taken is not None and len(taken) == len(read_model(content).graphs[0].nodes)

    return files.drawn_files(seed), takes


def onnx_runtime(adapter: str, seed: int) -> tuple[Iterator[File], Takes]:
    """A device without F16 has no answer on files that need it."""
    from benchmarks.onnxruntime_agreement import files, real
    from benchmarks.onnxruntime_agreement.__main__ import described, newest_opset
    from opmatrix.probe.adapters.onnxruntime import LACKS_F16

    is_gpu, ask = adapter.lower().endswith(":webgpu"), Isolated(real.real_outcome)

    def takes(content: bytes, feeds: dict[str, Any]) -> bool | None:
        try:
            found = ask(files.File("", content, feeds), "WebGpuExecutionProvider" if is_gpu else real.CPU)
        except CrashError:
            return False
        return None if LACKS_F16 in found.reason else found.outcome in ("native", "emulated")

    drawn = files.drawn_files(seed, newest_opset(), _FLOATS_ON_A_GPU * is_gpu)
    return ((described(each), each.content, each.feeds) for each in drawn), takes


def types_of(target: str) -> set[str]:
    """Those on which it takes a reshape or a logical negation, in the file's words."""
    matrix, name = builtin_validator().matrix.library(target)
    assert matrix.dialect
    found = set()
    for dtype in matrix.dialect.data_types:
        tensor: dict[str, Any] = {"dtype": dtype, "shape": [1, 4]}
        is_quantized = matrix.dialect.name == "tflite" and dtype in ("int8", "uint8", "int16")
        tensor |= {"scale": 0.5} if is_quantized else {}
        shape: dict[str, Any] = {
            "dtype": "int32" if matrix.dialect.name == "tflite" else "int64",
            "shape": [2],
            "data": [1, 4],
        }
        shape["constant"] = True
        configs: dict[str, list[Any]] = {
            "tflite": [("RESHAPE", {"input": tensor, "shape": shape}, {"output": tensor})],
            "onnx": [("Reshape", {"data": tensor, "shape": shape}, {}), ("Not", {"X": tensor}, {})],
        }
        for op, inputs, outputs in configs[matrix.dialect.name]:
            if opmatrix.validate({"op": op, "inputs": inputs, "outputs": outputs}, name).supported:
                found.add(dtype)
    return found


def value_types(model: FileModel) -> set[str]:
    """Of the first operand that holds values, and of the results. Indices, sizes and biases go with any type."""
    graph = model.graphs[0]
    return {graph.tensors[name].dtype for name in (*value_operands(model)[:1], *graph.outputs)}


def main() -> int:
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("adapter")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--op", action="append")
    parser.add_argument("--verbose", action="store_true", help="also list the nodes that stay refused")
    arguments = parser.parse_args()
    if not (found := shipped(arguments.adapter, sys.executable)):
        sys.exit(f"no adapter {arguments.adapter} ships with opmatrix")
    is_onnx, target = arguments.adapter.startswith("onnx"), builtin_validator().target(found.target)
    files, takes = (onnx_runtime if is_onnx else tflite_runtime)(arguments.adapter, arguments.seed)
    dialect, types = builtin_validator().matrix.library(target)[0].dialect, types_of(target)
    assert dialect
    counts, seconds = Counter[str](), 0.0
    for title, content, feeds in files:
        model = read_model(content)
        if arguments.op and model.graphs[0].nodes[0].op not in arguments.op:
            continue
        if not all((dialect.type_name(each) or each) in types for each in value_types(model)):
            continue
        report = opmatrix.check(content, target)
        if report.supported is not False or takes(content, feeds) is not False:
            continue
        start = time.process_time()
        fixed = opmatrix.fix(content, target, compare=False)
        seconds += time.process_time() - start
        is_taken = bool(fixed.changes) and takes(fixed.content, feeds)
        if is_taken is None:
            continue
        fault = fault_of(content, fixed.content, feeds, arguments.seed) if fixed.changes else ""
        is_allowed = is_taken or (
            bool(fixed.offered) and takes(opmatrix.fix(content, target, allow=True, compare=False).content, feeds)
        )
        is_by_rule = all(each.rule not in ("types", "operator") for each in report.nodes[0].failures)
        counts.update(
            refused=1, taken=is_taken, allowed=bool(is_allowed), by_rule=is_by_rule, rule_taken=is_by_rule and is_taken
        )
        counts.update(
            changed=bool(fixed.changes), unchecked=fault == NO_ORIGINAL, faults=fault not in ("", NO_ORIGINAL)
        )
        counts.update(unconfirmed=bool(fixed.supported) and not is_taken)
        if fault or (fixed.supported and not is_taken):
            print(
                "not compared" if fault == NO_ORIGINAL else "FAULT" if fault else "not taken",
                title,
                *fixed.changes,
                fault,
                sep="\n  ",
            )
        elif arguments.verbose and not is_taken:
            print("offered" if is_allowed else "left", *{each.rule for each in report.nodes[0].failures}, title)
        if counts["refused"] == arguments.count:
            break

    def share(part: str, whole: str) -> str:
        return f"{counts[part]} of {counts[whole]} ({counts[part] / max(counts[whole], 1):.0%})"

    print(f"{target}: it takes {share('taken', 'refused')} after fix, and {share('allowed', 'refused')} with allow")
    print(f"  of those whose operator it has on their types: {share('rule_taken', 'by_rule')}")
    print(f"  said to be supported, and not taken: {counts['unconfirmed']}")
    print(f"  of {counts['changed']} changed files, {counts['faults']} are invalid or give other values", end="")
    print(f", and {counts['unchecked']} could not be compared; {1000 * seconds / counts['refused']:.0f} ms of CPU each")
    return counts["faults"] > 0


if __name__ == "__main__":
    sys.exit(main())
