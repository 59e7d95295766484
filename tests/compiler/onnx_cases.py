"""ONNX's own node test cases. `python -m tests.compiler.onnx_cases` prints the table of docs/models.md."""

import textwrap
import warnings
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import onnx
from onnx import numpy_helper

from opmatrix.check.report import UnsupportedModelError
from opmatrix.compiler.from_onnx.nested import DEFINED
from opmatrix.compiler.from_onnx.operators import LOWERINGS
from opmatrix.formats.errors import ModelError
from tests.compiler.running import graph_of, run
from tests.formats.onnx_files import onnxruntime_tensors

MAPPED = [*LOWERINGS, *DEFINED]
# The inputs that decide a shape or an attribute, or that only exist to compute one. The cases pass them at run time.
STATIC_INPUTS = {
    "ConstantOfShape": [0],
    "CumProd": [1],
    "CumSum": [1],
    "AffineGrid": [1],
    "CenterCropPad": [1],
    **{f"{name}Window": [0] for name in ("Blackman", "Hamming", "Hann")},
    "Col2Im": [1, 2],
    "Compress": [1],
    "DFT": [1, 2],
    "MaxUnpool": [2],
    "NonZero": [0],
    "OneHot": [1],
    "STFT": [1, 3],
    "Dropout": [1, 2],
    "Expand": [1],
    "Pad": [1, 3],
    "Range": [0, 1, 2],
    "Reshape": [1],
    "Resize": [1, 2, 3],
    "Slice": [1, 2, 3, 4],
    "Split": [1],
    "Squeeze": [1],
    "Tile": [1],
    "TopK": [1],
    "Unsqueeze": [1],
    "Upsample": [1],
    "QuantizeLinear": [1, 2],
    "DequantizeLinear": [1, 2],
    "QLinearConv": [1, 2, 4, 5, 6, 7],
    "QLinearMatMul": [1, 2, 4, 5, 6, 7],
    **{name: [1] for name in LOWERINGS if name.startswith("Reduce")},
}
# This case counts what a last window reaches past the padding, unlike onnxruntime and ONNX's own cases in 2-D.
DISPUTED = {"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"}
# Two steps of the narrow floats, where the cases' own 1e-3 is less than one.
RELATIVE = {"float16": 2e-3, "bfloat16": 1.6e-2}


@cache
def all_cases():
    """Those of a single node, with or without a mapping."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases()
    return [case for case in cases if len(case.model.graph.node) == 1 and "_expanded" not in case.name]


@cache
def cases_by_operator():
    found = defaultdict(list)
    for case in all_cases():
        if (op := case.model.graph.node[0].op_type) in MAPPED:
            found[op].append(case)
    return found


def prepared(case, static=STATIC_INPUTS):
    """The case's model, with static inputs as initializers, its other inputs, and what it should give."""
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    node, (given, expected) = model.graph.node[0], case.data_sets[0]
    inputs = {each.name: _array(value) for each, value in zip(model.graph.input, given, strict=True)}
    for place in static.get(node.op_type, ()):
        if place < len(node.input) and isinstance(inputs.get(node.input[place]), np.ndarray | np.generic):
            name = node.input[place]
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(inputs.pop(name)), name))
    return model, inputs, {each.name: _array(value) for each, value in zip(model.graph.output, expected, strict=True)}


def refusal(case, engine, static=STATIC_INPUTS):
    """Why the case is refused, or None if it passes. A wrong answer raises AssertionError."""
    model, inputs, expected = prepared(case, static)
    try:
        graph = graph_of(model.SerializeToString())
    except UnsupportedModelError as refused:
        return refused.report.nodes[0].failures[0].message
    except ModelError as refused:
        return str(refused)
    if case.name in DISPUTED:
        model.ir_version = 10
        expected = onnxruntime_tensors(model.SerializeToString(), inputs)
    for name, actual in run(graph, inputs, engine=engine).items():
        wanted = np.asarray(expected[name])
        assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape), case.name
        if wanted.dtype.kind in "iub":
            np.testing.assert_array_equal(actual, wanted, case.name)
        else:
            ours, theirs = actual.astype(np.float64), wanted.astype(np.float64)
            rtol = max(case.rtol, RELATIVE.get(wanted.dtype.name, 0))
            # The expected values were summed in F32 too, so one near zero carries the rounding of the largest.
            atol = case.atol + 1e-6 * np.abs(theirs).max(where=np.isfinite(theirs), initial=0)
            np.testing.assert_allclose(ours, theirs, rtol, atol, err_msg=case.name)
    return None


def kind_of(reason):
    """The kind of thing that a refusal names, or None if it is none that we expect."""
    kinds = {
        "empty tensor": ("an empty tensor",),
        "type": ("the type ", "a cast from ", "does not take", "a power of "),
        "3-D window": ("a window of 3 dimensions",),
        "adaptive sampling": ("a number of samples",),
        "training": ("training mode",),
        "not a tensor": ("is no tensor",),
    }
    return next((kind for kind, phrases in kinds.items() if any(phrase in reason for phrase in phrases)), None)


def _array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def table(engine):
    rows, complete, totals = ["| Operator | Pass | Refused |", "|---|---|---|"], [], Counter()
    for op, cases in sorted(cases_by_operator().items()):
        reasons = Counter(kind_of(reason) for case in cases if (reason := refusal(case, engine)))
        passed = len(cases) - reasons.total()
        totals.update(passed=passed, refused=reasons.total())
        if reasons:
            rows.append(
                f"| {op} | {passed} | {', '.join(f'{count} {kind}' for kind, count in reasons.most_common())} |"
            )
        else:
            complete.append(f"{op} ({passed})")
    summary = f"With onnx {onnx.__version__}, {totals['passed']} cases pass and {totals['refused']} are refused."
    return "\n".join([summary, "", *rows, "", textwrap.fill(f"Every case passes for {', '.join(complete)}.", 120)])


if __name__ == "__main__":
    from opmatrix.runtime.engine import Engine

    print(table(Engine()))
