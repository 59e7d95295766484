"""TFLite's indexing and recurrent operators beside LiteRT, on indices that are given at run time."""

from dataclasses import replace

import numpy as np
import pytest

from opmatrix.compiler.from_tflite.stablehlo import REDUCTIONS
from tests.compiler.running import error, graph_of, run
from tests.formats.onnx_files import floats
from tests.formats.tflite_files import Op, T, const, litert, tflite_file

S32, RNG = np.int32, np.random.default_rng(0)
X = floats(2, 3, 4)


def distance(*ops, inner=()):
    """Arrays among the operands become inputs of the model."""
    given = {}

    def operand(each):
        if not isinstance(each, np.ndarray | np.generic):
            return each
        given[name := f"in{len(given)}"] = np.asarray(each)
        scale = 0.1 if each.dtype == np.int8 else None
        return T(each.shape, each.dtype.name, scale, name=name)

    content = tflite_file(
        *(replace(op, inputs=[*map(operand, op.inputs)]) for op in ops), signatures=inner and {"inner": inner}
    )
    graph = graph_of(content)
    inputs = {name: given[name.partition("#")[0]] for name in graph.inputs}
    # This reference kernel leaves out the last neighbour, unlike the one that LiteRT runs.
    is_faulty = ops[0].name == "LOCAL_RESPONSE_NORMALIZATION"
    expected = litert(content, inputs, "BUILTIN_WITHOUT_DEFAULT_DELEGATES" if is_faulty else "BUILTIN_REF")
    return max(error(actual, expected[name]) for name, actual in run(graph, inputs).items())


def one(name, inputs, kind="", *, dst=None, **options):
    return Op(name, inputs, dst or [T()], (kind, options))


def weights(*shape):
    return const(RNG.normal(0, 0.5, shape), "float32")


def lstm(is_coupled, has_peepholes, **options):
    def gates(*shape, count=4):
        return [None if is_coupled else weights(*shape), *(weights(*shape) for _ in range(count - 1))]

    batch = X.shape[bool(options.get("TimeMajor"))]
    peepholes, state = (
        gates(5, count=3) if has_peepholes else [None] * 3,
        [T((batch, 5), form="variable") for _ in "hc"],
    )
    operands = [X, *gates(5, 4), *gates(5, 5), *peepholes, *gates(5), None, None, *state]
    return one("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, "UnidirectionalSequenceLSTMOptions", **options)


BYTES, QUANTIZED = (X * 30).astype(np.int8), [T(dtype="int8", scale=0.1)]
CASES = [
    one("GATHER", [X, S32([[3, 0], [1, 1]])], "GatherOptions", Axis=2, BatchDims=1),
    one("GATHER", [X, S32([[[3], [0], [2]], [[1], [1], [0]]])], "GatherOptions", Axis=-1, BatchDims=-1),
    one("GATHER", [X, np.int16([2, 0])], "GatherOptions", Axis=1),
    one("GATHER_ND", [X, S32([[1, 2], [0, 0]])]),
    one("GATHER_ND", [BYTES, np.int64([[1, 2, 3]])], dst=QUANTIZED),
    one("SCATTER_ND", [S32([[4], [4]]), X, const([5, 3, 4])]),
    one(
        "SPARSE_TO_DENSE",
        [S32([[0, 1], [2, 2]]), const([3, 4]), np.float32([5, 6]), np.float32(-1)],
        "SparseToDenseOptions",
    ),
    one("SPARSE_TO_DENSE", [S32([0, 2]), const([4]), np.float32(5), np.float32(-1)], "SparseToDenseOptions"),
    *(one("DYNAMIC_UPDATE_SLICE", [X, floats(1, 2, 3), S32(starts)]) for starts in ([1, 0, 1], [7, -2, 3])),
    one("DYNAMIC_UPDATE_SLICE", [BYTES, BYTES[:, :1], S32([0, 2, 0])], dst=QUANTIZED),
    one("SEGMENT_SUM", [floats(4, 3), const([0, 0, 1, 2])]),
    *(
        one(f"UNSORTED_SEGMENT_{kind}", [X, S32([[3, -1, 0], [0, 3, 0]]), const(4)])
        for kind in ("SUM", "PROD", "MAX", "MIN")
    ),
    *(
        one("ONE_HOT", [S32([[0, 2], [-1, 3]]), const(3), np.float32(2), np.float32(-1)], "OneHotOptions", Axis=axis)
        for axis in (-1, 1)
    ),
    one("CUMSUM", [X, const(-2)], "CumsumOptions", Exclusive=True, Reverse=True),
    one("TOPK_V2", [np.round(X), const(3)], dst=[T(), T(dtype="int32")]),
    one("TOPK_V2", [BYTES, const(2)], dst=[*QUANTIZED, T(dtype="int16")]),
    one("REVERSE_SEQUENCE", [X, S32([2, 4])], "ReverseSequenceOptions", SeqDim=2, BatchDim=0),
    one("MATRIX_DIAG", [X]),
    one("MATRIX_SET_DIAG", [floats(2, 4, 3), floats(2, 3)]),
    one("SLICE", [X, S32([1, 0, 2]), const([1, 2, 2])]),
    one("STRIDED_SLICE", [X, S32([1, -1]), S32([0, 0]), const([1, 1])], "StridedSliceOptions", ShrinkAxisMask=3),
    one("STRIDED_SLICE", [X, S32([0, 1, 1]), const([1, 2, 3]), const([1, 1, 2])], "StridedSliceOptions", Offset=True),
    one("BITWISE_XOR", [S32([-9, 9]), S32([5, 3])], dst=[T(dtype="int32")]),
    *(one(name, [X, X**2]) for name in REDUCTIONS),
    one(
        "STABLEHLO_GATHER",
        [X, np.int64([[[2, 0], [1, 9], [0, 1]]])],
        "StablehloGatherOptions",
        dst=[T((2, 1, 3, 3))],
        OffsetDims=[0, 2],
        CollapsedSliceDims=[0],
        StartIndexMap=[2, 0],
        IndexVectorDim=2,
        SliceSizes=[1, 2, 3],
    ),
    one("RIGHT_SHIFT", [S32([-9, 9, -9, 70]), S32([1, 40, 40, -1])], dst=[T(dtype="int32")]),
    one(
        "LOCAL_RESPONSE_NORMALIZATION",
        [floats(1, 2, 3, 7)],
        "LocalResponseNormalizationOptions",
        Radius=2,
        Bias=1.5,
        Alpha=0.3,
        Beta=0.6,
    ),
    one(
        "CONV_3D",
        [floats(2, 5, 4, 4, 3), weights(3, 2, 2, 3, 4), weights(4)],
        "Conv3DOptions",
        StrideD=2,
        StrideH=1,
        StrideW=2,
        DilationDFactor=2,
        FusedActivationFunction=1,
    ),
    lstm(False, False, FusedActivationFunction=4, CellClip=0.4),
    lstm(False, True, FusedActivationFunction=1, TimeMajor=True),
    lstm(True, True, FusedActivationFunction=4),
    one(
        "UNIDIRECTIONAL_SEQUENCE_RNN",
        [X, weights(5, 4), weights(5, 5), weights(5), T((2, 5), form="variable")],
        "SequenceRNNOptions",
        FusedActivationFunction=4,
    ),
]


@pytest.mark.parametrize("op", CASES, ids=lambda op: op.name)
def test_an_operator_matches_litert(op):
    assert distance(op) < 1e-5


def test_a_strided_slice_may_end_a_constant_distance_from_a_computed_start():
    start, end = T((2,), "int32"), T((2,), "int32")
    ops = one("ABS", [S32([1, -1])], dst=[start]), one("ADD", [start, const([1, 2])], "AddOptions", dst=[end])
    assert distance(*ops, one("STRIDED_SLICE", [X, start, end, const([1, 1])], "StridedSliceOptions")) == 0


@pytest.mark.parametrize("name", REDUCTIONS)
def test_stablehlos_scatter_combines_as_its_subgraph_does(name):
    axes = {"UpdateWindowDims": [1, 2], "InsertedWindowDims": [0], "ScatterDimsToOperandDims": [0, 2]}
    operands = [X, S32([[1, 0], [1, 1], [2, 0], [0, 3]]), floats(4, 2, 2)]
    op = one(
        "STABLEHLO_SCATTER",
        operands,
        "StablehloScatterOptions",
        IndexVectorDim=1,
        UpdateComputationSubgraphIndex=1,
        **axes,
    )
    assert distance(op, inner=[one(name, [T(), T()])]) < 1e-6


def test_a_composite_runs_as_its_decomposition():
    middle = T(X.shape)
    inner = [one("ABS", [T(X.shape)], dst=[middle]), one("MUL", [middle, weights(4)], "MulOptions", dst=[T(X.shape)])]
    op = one("STABLEHLO_COMPOSITE", [X], "StableHLOCompositeOptions", dst=[T(X.shape)], DecompositionSubgraphIndex=1)
    graphs = (
        graph_of(tflite_file(replace(op, inputs=[T(X.shape)]), signatures={"inner": inner})),
        graph_of(tflite_file(*inner)),
    )
    whole, spelled = ([*run(graph, dict.fromkeys(graph.inputs, X)).values()] for graph in graphs)
    assert error(whole, spelled) == 0
