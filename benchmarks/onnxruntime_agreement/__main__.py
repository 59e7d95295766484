"""python -m benchmarks.onnxruntime_agreement [--seed N] [--count N] [MODEL ...]

Holds `opmatrix.check` against the installed onnxruntime, on drawn files or on the models named. "Unknown" is wrong.
"""

import sys
from argparse import ArgumentParser
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import opmatrix
from benchmarks.onnxruntime_agreement.files import FIRST_OPSET, File, drawn_files

GOAL = 0.99
_PROVIDERS = ["CPUExecutionProvider"]


def real_outcome(file: File) -> tuple[str, str]:
    """With the reason for a refusal. What NumPy cannot feed becomes the input's default."""
    onnxruntime.set_default_logger_severity(4)
    model, feeds = onnx.load_from_string(file.content), {}
    for name, array in file.feeds.items():
        if array.dtype.kind in "biuf" and array.dtype.type.__module__ == "numpy":
            feeds[name] = onnxruntime.OrtValue.ortvalue_from_numpy(np.asarray(array))
        else:
            model.graph.initializer.append(numpy_helper.from_array(array, name))
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), providers=_PROVIDERS).run_with_ort_values(None, feeds)
    except Exception as error:
        return "refused", " ".join(str(error).split())[-200:]
    if len(model.graph.node) > 1:
        return "runs", ""
    with TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.optimized_model_filepath = f"{folder}/placed.onnx"
        try:
            onnxruntime.InferenceSession(file.content, options, _PROVIDERS)
        except Exception:
            return "emulated", ""
        placed = [node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node]
    return "native" if placed == [model.graph.node[0].op_type] else "emulated", ""


def newest_opset() -> int:
    def loads(opset: int) -> bool:
        text = f'<ir_version: 7, opset_import: ["": {opset}]> g (float[1] x) => (float[1] y) {{y = Neg(x)}}'
        content = onnx.parser.parse_model(text).SerializeToString()
        return real_outcome(File("", content, {"x": np.ones(1, np.float32)}))[0] != "refused"

    return min(next(opset for opset in count(FIRST_OPSET) if not loads(opset)) - 1, onnx.defs.onnx_opset_version())


def whole_model(path: Path) -> File:
    """A batch that varies is 1, and any other size 32."""
    content, feeds = path.read_bytes(), {}
    graph = onnx.load_from_string(content).graph
    for each in graph.input:
        shape = [dim.dim_value or (32 if axis else 1) for axis, dim in enumerate(each.type.tensor_type.shape.dim)]
        if all(each.name != constant.name for constant in graph.initializer):
            feeds[each.name] = np.ones(shape, helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type))
    return File(path.name, content, feeds)


def described(file: File) -> str:
    model = onnx.load_from_string(file.content)
    if len(model.graph.node) > 1:
        return file.source
    return f"set {model.opset_import[0].version}: " + " ".join(onnx.printer.to_text(model.graph).split())[:400]


def main() -> int:
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1500)
    parser.add_argument("--matrix", type=Path)
    arguments = parser.parse_args()
    target = "onnxruntime-" + ".".join(onnxruntime.__version__.split(".")[:2])
    files = (
        map(whole_model, arguments.models)
        if arguments.models
        else islice(drawn_files(arguments.seed, newest_opset()), arguments.count)
    )
    asked, right, outcomes = Counter[str](), Counter[str](), Counter[tuple[str, bool]]()
    pool = ProcessPoolExecutor(1)
    for file in files:
        try:
            real, reason = pool.submit(real_outcome, file).result()
        except BrokenProcessPool:
            real, reason, pool = "refused", "the process died", ProcessPoolExecutor(1)
        report = opmatrix.check(file.content, target=target, matrix=arguments.matrix)
        agrees = report.supported is (real != "refused")
        outcome = report.nodes[0].outcome
        asked[file.source] += 1
        right[file.source] += agrees
        outcomes[real, agrees and real in ("runs", "refused", outcome)] += 1
        if not agrees or real not in ("runs", "refused", outcome):
            ours = next((cause.message for cause in report.causes), "")
            print("outcome" if agrees else "WRONG", described(file))
            print(f"  real: {real} {reason}\n  ours: {outcome} {ours}")
    pool.shutdown()
    print(f"{target} ({onnxruntime.__version__}): {right.total()} of {asked.total()} agree")
    for source in asked:
        print(f"  {source}: {right[source]} of {asked[source]}")
    for real in sorted({real for real, _ in outcomes}):
        same, other = outcomes[real, True], outcomes[real, False]
        print(f"  really {real}: {same} of {same + other} with that outcome")
    return right.total() < (1 if arguments.models else GOAL) * asked.total()


if __name__ == "__main__":
    sys.exit(main())
