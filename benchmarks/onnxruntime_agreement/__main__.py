"""python -m benchmarks.onnxruntime_agreement [--provider WebGpu] [--seed N] [--count N] [MODEL ...]

Holds `opmatrix.check` against the installed onnxruntime, on drawn files or on the models named. "Unknown" is wrong.
For a release in another environment, put its site-packages first on PYTHONPATH.
"""

import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import opmatrix
from benchmarks.onnxruntime_agreement.files import FIRST_OPSET, File, drawn_files
from benchmarks.onnxruntime_agreement.real import CPU, Real, real_outcome
from opmatrix.probe.adapters.onnxruntime import LACKS_F16, ask_model
from opmatrix.probe.adapters.serving import CrashError, Isolated

GOAL = 0.99
# A GPU takes few of ONNX's types, so an even draw would mostly ask what it plainly lacks.
_FLOATS_ON_A_GPU = 0.6


def newest_opset() -> int:
    def loads(opset: int) -> bool:
        text = f'<ir_version: 7, opset_import: ["": {opset}]> g (float[1] x) => (float[1] y) {{y = Neg(x)}}'
        content = onnx.parser.parse_model(text).SerializeToString()
        return real_outcome(File("", content, {"x": np.ones(1, np.float32)})).outcome != "refused"

    return min(next(opset for opset in count(FIRST_OPSET) if not loads(opset)) - 1, onnx.defs.onnx_opset_version())


def described(file: File) -> str:
    model = onnx.load_from_string(file.content)
    return f"set {model.opset_import[0].version}: " + " ".join(onnx.printer.to_text(model.graph).split())[:400]


def agrees_on_files(files: Iterable[File], most: int, provider: str, target: str, matrix: Path | None) -> bool:
    """Files that need F16 are passed over on a device without it."""
    asked, right, outcomes, warned = Counter[str](), Counter[str](), Counter[tuple[str, bool]](), Counter[bool]()
    ask = Isolated(real_outcome)
    for file in files:
        try:
            real = ask(file, provider)
        except CrashError as error:
            real = Real("refused", str(error))
        if LACKS_F16 in real.reason:
            continue
        report = opmatrix.check(file.content, target=target, matrix=matrix)
        node = report.nodes[0]
        agrees = report.supported is (real.outcome not in ("fallback", "refused"))
        asked[file.source] += 1
        right[file.source] += agrees
        outcomes[real.outcome, real.outcome == node.outcome] += 1
        warned[bool(node.warnings)] += bool(real.mismatch)
        if real.outcome != node.outcome or (real.mismatch and not node.warnings):
            print("WRONG" if not agrees else "values" if real.mismatch else "outcome", described(file))
            print(f"  real: {' '.join(real)}\n  ours: {node.outcome}", *(each.message for each in report.causes[:1]))
        if asked.total() == most:
            break
    ask.close()
    print(f"{target} ({onnxruntime.__version__}): {right.total()} of {asked.total()} agree")
    for source in asked:
        print(f"  {source}: {right[source]} of {asked[source]}")
    for outcome in sorted({outcome for outcome, _ in outcomes}):
        same, other = outcomes[outcome, True], outcomes[outcome, False]
        print(f"  really {outcome}: {same} of {same + other} with that outcome")
    if provider != CPU:
        print(f"  other values than the CPU's: {warned[True]} of {warned.total()} with a warning")
    return right.total() >= GOAL * asked.total()


def agrees_on_model(path: Path, provider: str, target: str, matrix: Path | None) -> bool:
    real, report = ask_model(path.read_bytes(), provider), opmatrix.check(path, target=target, matrix=matrix)
    nodes, taken = [each for each in report.nodes if not each.graph], real.taken or ()
    wrong = [each for at, each in enumerate(nodes) if real.loads and each.supported is not (at in taken)]
    loads = all(each.outcome not in ("refused", "unknown") for each in report.nodes)
    agrees = loads == real.loads and report.supported is (len(taken) == len(nodes))
    said = f"it takes {len(taken)} of {len(nodes)} nodes" if real.loads else f"it does not load: {real.reason}"
    print(f"{path.name}: {said}; the verdict {'agrees' if agrees else 'is WRONG'}; {len(wrong)} nodes are wrong")
    for each in wrong:
        print(f"  {each.name}: {each.source_op} is not {each.outcome}")
    return agrees and len(wrong) <= (1 - GOAL) * len(nodes)


def main() -> int:
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--provider", default="CPU")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1500)
    parser.add_argument("--matrix", type=Path)
    arguments = parser.parse_args()
    provider = f"{arguments.provider}ExecutionProvider"
    family = "onnxruntime" + f"-{arguments.provider.lower()}" * (provider != CPU)
    where = provider, f"{family}-{'.'.join(onnxruntime.__version__.split('.')[:2])}", arguments.matrix
    if arguments.models:
        return sum(not agrees_on_model(path, *where) for path in arguments.models) > 0
    files = drawn_files(arguments.seed, newest_opset(), _FLOATS_ON_A_GPU * (provider != CPU))
    return not agrees_on_files(files, arguments.count, *where)


if __name__ == "__main__":
    sys.exit(main())
